"""Which column plays which part, and how each is to be read."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import polars as pl

from regprism.codebook import kinds
from regprism.codebook.cleaning import Cleaning, codes_by_column, ranks
from regprism.codebook.meaning import Meaning
from regprism.codebook.wording import is_unordered
from regprism.errors import Fix, InputError
from regprism.prose import counted, quoted
from regprism.reading.names import (
    Names,
    PerColumn,
    as_list,
    assignments,
    find,
    folded,
    items,
    match,
)
from regprism.reading.source import Source, unnamed
from regprism.recipe.grid import RESPONDENT, Stacked
from regprism.recipe.reader import Reader
from regprism.recipe.segments import Segmenting

MAX_TERMS = 1000
PARTS = ("weights", "probability", "cluster", "strata")


def choose(
    source: Source,
    y: str,
    x: Names | None,
    controls: Names | None,
    options: Mapping[str, Any],
    outcomes: Sequence[str] = (),
) -> tuple[Reader, list[str]]:
    """The reader for `y`, one of a call's `outcomes`, and notes on what it decided."""
    names, notes = source.names, list[str]()
    outcome = source.grid.outcome if isinstance(source, Stacked) else find(y, names)
    parts = {part: find(options[part], names) for part in PARTS if options[part] is not None}
    if "weights" in parts and "probability" in parts:
        raise InputError(
            "Pass `weights` or `probability`, not both: one is 1 / the other.",
            Fix("Use the weights", {"probability": None}),
            Fix("Use the probabilities", {"weights": None}),
        )
    taken = parts_played(source, options)
    if outcome in taken:
        raise InputError(f'"{outcome}" cannot be both the outcome and {taken[outcome]}.')
    taken[outcome] = "the outcome"
    if isinstance(source, Stacked):
        parts.setdefault("cluster", RESPONDENT)
    excluded = match(options["exclude"], names)
    held = match(controls, names, taken)
    categorical = match(options["categorical"], names, taken)
    passed_over = {*taken, *held, *excluded, *outcomes}
    if x is not None:
        drivers = [name for name in match(x, names, passed_over) if name not in excluded]
    elif isinstance(source, Stacked):
        drivers = [name for name in source.grid.drivers if name not in passed_over]
    else:
        others = [name for name in names if name not in passed_over]
        drivers = _by_default(source, options, others, categorical, notes)
    _check_drivers(drivers, held, taken, parts)

    measured = [outcome, *drivers, *held]
    cleaning = Cleaning.of(source, options, measured)
    nps = str(options["levels"]).lower() == "nps"
    scale = {outcome: (0.0, 10.0)} if nps else {}
    scale |= _scales(options["scale"], names, drivers if nps else [outcome, *drivers])
    first = kinds.overview(source, measured)
    cleaning = _with_words_numbered(cleaning, first, categorical)
    notes += cleaning.notes
    if not kinds.holds_numbers(first[outcome], cleaning):
        raise _outcome_in_words(first[outcome], cleaning)
    categorical = [
        name
        for name in measured[1:]
        if name in categorical
        or not kinds.holds_numbers(first[name], cleaning)
        or (name not in scale and is_unordered(name, source.value_labels))
    ]
    unused = codes_by_column(options["not_applicable"], source, measured[1:])
    na = {**cleaning.na, outcome: [*cleaning.na.get(outcome, ()), *unused.pop(outcome, ())]}
    if is_unordered(outcome, source.value_labels):
        notes.append(f'The labels of "{outcome}" read like categories, but it is taken as a scale.')
    typed = set(map(folded, as_list(x) + as_list(controls)))
    reader = Reader(
        cleaning=replace(cleaning, na=na),
        meanings={n: _meaning(n, source, cleaning, n in categorical, scale) for n in measured},
        outcome=outcome,
        drivers=(*drivers, *held),
        controls=frozenset(held),
        named=frozenset(name for name in measured if folded(name) in typed),
        categorical=frozenset(categorical),
        not_applicable={n: c for n, c in unused.items() if n in measured and n not in categorical},
        scale=scale,
        weights=parts.get("weights") or parts.get("probability"),
        inverse_weights="probability" in parts,
        cluster=parts.get("cluster"),
        strata=parts.get("strata"),
        by=Segmenting.of(options["by"], source, options.get("between")),
    )
    return reader, notes + _unused_design(source, reader)


def _meaning(
    name: str,
    source: Source,
    cleaning: Cleaning,
    categorical: bool,
    scale: Mapping[str, tuple[float, float]],
) -> Meaning:
    answers = dict(cleaning.value_labels.get(name, {}))
    answers |= {
        new: answers.get(old, "") if isinstance(old, float) else old
        for old, new in cleaning.recode.get(name, {}).items()
        if isinstance(new, float)
    }
    label = source.labels.get(name) or name
    return Meaning(
        name=name,
        kind="category" if categorical else "rating",
        label=label,
        question=label,
        better=None if categorical else "high",
        ends=scale.get(name),
        answers=answers,
        priority=not categorical,
    )


def parts_played(source: Source, options: Mapping[str, Any]) -> dict[str, str]:
    """The columns of the design and of the segments, each with the option that names it."""
    by = Segmenting.of(options["by"], source, options.get("between"))
    parts = {find(options[p], source.names): f"`{p}`" for p in PARTS if options[p] is not None}
    return parts | dict.fromkeys(by.columns if by else (), "`by`")


def _check_drivers(
    drivers: list[str], controls: list[str], taken: Mapping[str, str], parts: Mapping[str, str]
) -> None:
    if not drivers:
        raise InputError("There is no driver to analyse. Name the drivers' columns with `x`.")
    if len(drivers) + len(controls) > MAX_TERMS:
        raise InputError(
            f"There are {len(drivers):,} drivers; at most {MAX_TERMS:,} can be fitted."
        )
    for name in controls:
        if name in taken and name != parts.get("strata"):
            raise InputError(f'"{name}" is {taken[name]}, so it cannot also be a control.')
    for name in drivers:
        if name in taken and name != parts.get("strata"):
            raise InputError(
                f'"{name}" is {taken[name]}, so it cannot also be a driver.',
                Fix("Leave it out of the drivers", {"exclude": [name]}),
                column=name,
            )
        if name in controls:
            raise InputError(
                f'"{name}" cannot be both a driver and a control.',
                Fix("Keep it as a control", {"exclude": [name]}),
                column=name,
            )


def _by_default(
    source: Source,
    options: Mapping[str, Any],
    others: list[str],
    categorical: Sequence[str],
    notes: list[str],
) -> list[str]:
    cleaning = Cleaning.of(source, options, others)
    fixed = [each.column for each in cleaning.where if len(each.codes) == 1 and each.sign == "="]
    drivers: list[str] = []
    left: dict[str, list[str]] = {}
    for column in source.peek(others) if others else ():
        name = column.name
        numeric = isinstance(column.dtype, pl.Enum) or kinds.holds_numbers(column, cleaning)
        reason: str | None = "not numbers"
        if numeric:
            reason = kinds.bookkeeping(column, source.names, cleaning)
        elif column.dtype == pl.String and kinds.is_yes_or_no(column, cleaning):
            reason = None
        if name in fixed:
            reason = "fixed by `where`"
        if reason is None or name in categorical:
            drivers.append(name)
        else:
            left.setdefault(reason, []).append(name)
    notes.append(f"Took {counted(len(drivers), 'column')} as drivers: {quoted(drivers, most=40)}.")
    if left:
        reasons = (f"{quoted(columns)} ({reason})" for reason, columns in left.items())
        notes.append(f"Left out {'; '.join(reasons)}. To take one, name it in `x`.")
    return drivers


def _scales(
    spec: PerColumn | None, names: Sequence[str], measured: Sequence[str]
) -> dict[str, tuple[float, float]]:
    given = assignments(spec, names)
    bare = [end for name, value in given if name is None for end in items(value)]
    ranges = [(measured, bare)] if bare else []
    ranges += [(match(name, names), items(value)) for name, value in given if name is not None]
    scales: dict[str, tuple[float, float]] = {}
    for columns, ends in ranges:
        try:
            low, high = map(float, ends)
        except (TypeError, ValueError):
            low = high = math.nan
        if not low < high:
            raise InputError(
                "`scale` takes the lowest and the highest rating, as in 1 5 or 'Q7*=1,5', "
                f"not {' '.join(map(str, ends))}."
            )
        scales |= dict.fromkeys(columns, (low, high))
    return scales


def _with_words_numbered(
    cleaning: Cleaning, first: Mapping[str, pl.Series], categorical: Sequence[str]
) -> Cleaning:
    """Ordered categories as their ranks, and two words as 0 and 1, fixed for every batch."""
    recode = dict(cleaning.recode)
    for position, column in enumerate(first.values()):
        if column.name in recode or column.name in categorical:
            continue
        numbered = ranks(column, cleaning.decimal)
        if column.dtype == pl.String and not kinds.holds_numbers(column, cleaning):
            numbered = kinds.as_zero_and_one(kinds.answers_in(column, cleaning), position > 0)
        if numbered:
            recode[column.name] = numbered
    return replace(cleaning, recode=recode)


def _outcome_in_words(column: pl.Series, cleaning: Cleaning) -> InputError:
    words = [word for word, _ in kinds.answers_in(column, cleaning).most_common()]
    if len(words) == 1:
        return InputError(f'The outcome "{column.name}" has only one value, "{words[0]}".')
    return InputError(
        f'The outcome "{column.name}" holds {quoted(words)}, not numbers. If these are ratings, '
        "give their order with `recode`.",
        column=column.name,
    )


def _repeats(column: pl.Series) -> bool:
    values = unnamed(column).drop_nulls()
    return values.n_unique() < len(values)


def _unused_design(source: Source, reader: Reader) -> list[str]:
    suspects = [n for n in source.names if kinds.suspect_name(n) and n not in reader.columns]
    notes = []
    for column in source.peek(suspects) if suspects else ():
        kind = kinds.bookkeeping(column, source.names, reader.cleaning)
        if kind == "a weight" and not reader.weights:
            option = "probability" if "prob" in column.name.lower() else "weights"
            notes.append(
                f'"{column.name}" looks like a weight, but was not used; `{option}` uses it.'
            )
        elif kind == "an id" and not reader.cluster and _repeats(column):
            notes.append(
                f'"{column.name}" looks like an id, and it repeats. If one person gave several '
                "rows, pass it as `cluster`: the errors are too small without it."
            )
    return notes
