"""What the columns of a field book are, by their names and their values."""

from collections.abc import Collection

import polars as pl

from regprism import words
from regprism.reading import cells
from regprism.words import FieldRole, named_role

MOST_DOSES, MOST_MARKS = 12, 4  # different values: of a dose, and of a column that marks checks
MOSTLY = 0.9  # of a trait's cells are numbers: the rest may be remarks
MOST_PLOTS_EACH = 8  # on average, of an entry in a trial that has no layout
YEARS = (1800, 2200)


SEVERAL = (FieldRole.FACTOR, FieldRole.DOSE, FieldRole.BLOCK, FieldRole.TRAIT)
PLACES = (FieldRole.SITE, FieldRole.YEAR, FieldRole.TRIAL)


def field_roles(frame: pl.DataFrame) -> dict[str, FieldRole]:
    """The columns that have a part in a trial. There are none if this is no field book."""
    lexicon = words.of(frame.columns)
    named = {name: named_role(name, lexicon) for name in frame.columns}
    if not {FieldRole.ENTRY, FieldRole.BLOCK, FieldRole.ROW} & set(named.values()):
        return {}
    found: dict[str, FieldRole] = {}
    # A name is a better guide to an entry or a site than its number.
    for column in sorted(frame, key=lambda column: column.dtype.is_numeric()):
        role = _role(column, named[column.name], lexicon)
        if role and (role in SEVERAL or role not in found.values()):
            found[column.name] = role
    found = {name: found[name] for name in frame.columns if name in found}
    factors = [name for name, role in found.items() if role is FieldRole.FACTOR]
    if factors and FieldRole.ENTRY not in found.values():
        found[factors[0]] = FieldRole.ENTRY
    if not _is_field_book(frame, found):
        return {}
    places = [name for name, role in found.items() if role in PLACES]
    return {
        name: role
        for name, role in found.items()
        if role is not FieldRole.TRAIT or _varies_within(frame, name, places)
    }


def _role(column: pl.Series, named: FieldRole | None, lexicon: words.Lexicon) -> FieldRole | None:
    name, values = column.name, column.alias("values").drop_nulls()
    if values.is_empty() or values.dtype.is_nested() or values.dtype.is_temporal():
        return None
    distinct = values.unique().cast(pl.String)
    numbers = cells.numbers(distinct).drop_nulls()
    is_numeric = len(numbers) >= MOSTLY * (len(distinct) - 1) and len(numbers) > 0
    is_marked = len(distinct) <= MOST_MARKS and any(lexicon.says(v, "check") for v in distinct)
    if is_marked and named not in (FieldRole.ENTRY, FieldRole.FACTOR):
        return FieldRole.CHECK
    is_dose = is_numeric and 1 < len(distinct) <= MOST_DOSES
    if is_dose and named in (None, FieldRole.FACTOR) and lexicon.mentions(name, "dose"):
        return FieldRole.DOSE
    if named is FieldRole.CHECK:
        return named if len(distinct) <= MOST_MARKS else None
    if named:
        return named
    if is_numeric and lexicon.mentions(name, "year") and numbers.is_between(*YEARS).all():
        return FieldRole.YEAR
    return FieldRole.TRAIT if is_numeric and not lexicon.mentions(name, "id") else None


def _is_field_book(frame: pl.DataFrame, found: dict[str, FieldRole]) -> bool:
    """A survey may have a line, a station or a year too, but not laid out as a trial's."""
    roles = set(found.values())
    is_located = {FieldRole.ROW, FieldRole.COL} <= roles
    if FieldRole.TRAIT not in roles:
        return False
    if not roles & {FieldRole.ENTRY, FieldRole.DOSE}:
        return is_located
    if is_located or FieldRole.PLOT in roles:
        return True
    parting = (FieldRole.ENTRY, FieldRole.DOSE, FieldRole.FACTOR, FieldRole.BLOCK, *PLACES)
    keys = [name for name, role in found.items() if role in parting]
    return len(keys) > 1 and frame.height <= MOST_PLOTS_EACH * _count(frame, keys)


def _varies_within(frame: pl.DataFrame, name: str, places: Collection[str]) -> bool:
    """A plot's width is the same throughout a trial, and a trait is not."""
    filled = frame.filter(frame[name].is_not_null())
    return _count(filled, [*places, name]) > (_count(filled, places) if places else 1)


def _count(frame: pl.DataFrame, names: Collection[str]) -> int:
    """Of their combinations. A name may look like a pattern."""
    return pl.DataFrame([frame[name].alias(str(k)) for k, name in enumerate(names)]).n_unique()
