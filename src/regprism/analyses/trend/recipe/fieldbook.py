"""The user's file as columns with roles: traits, positions, entries, blocks and covariates."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from regprism.codebook.cleaning import Cleaning
from regprism.errors import Fix, InputError
from regprism.prose import counted, listed, quoted
from regprism.reading import cells
from regprism.reading.names import Names, as_list, find, folded, in_natural_order, items, match
from regprism.reading.source import Source
from regprism.recipe.rows import read_rows
from regprism.recipe.segments import Segmenting

LOST_PLOT_CODES = frozenset({-9, -99, -999, -9999})


@dataclass(frozen=True)
class Roles:
    """Column names."""

    traits: list[str]
    row: str | None
    col: str | None
    entry: str | None
    blocks: list[str]
    covariates: list[str]
    by: Segmenting | None

    @classmethod
    def of(cls, source: Source, y: Names, given: Mapping[str, Any]) -> "Roles":
        names, by = source.names, Segmenting.of(given.get("by"), source)
        row, col, entry = (
            None if given.get(key) is None else find(given[key], names)
            for key in ("row", "col", "entry")
        )
        if row == col:
            raise InputError(
                "Name the two columns that give each plot's place in the field, with `row` and "
                "`col`. A single line of plots needs only one of them."
            )
        blocks = match(given.get("block"), names)
        grouping = [*blocks, *(by.columns if by else ())]
        layout = [name for name in (row, col, entry, *grouping) if name is not None]
        adjusting = match(given.get("covariates"), names, [*layout, *match(y, names, names)])
        traits = match(y, names, [*layout, *adjusting])
        if not traits:
            raise InputError("`y` matches no column that is free to be a trait. Name the trait.")
        if both := [name for name in traits if name in (*layout, *adjusting)]:
            raise InputError(f"{quoted(both)} cannot be the trait and also describe the plots.")
        if entry in grouping:
            raise InputError(f'"{entry}" cannot name the entries and also the blocks or trials.')
        return cls(traits, row, col, entry, blocks, adjusting, by)

    @property
    def block_keys(self) -> list[str]:
        return [f"block{level}" for level in range(len(self.blocks))]

    @property
    def covariate_keys(self) -> list[str]:
        return [f"covariate{number}" for number in range(len(self.covariates))]

    @property
    def described(self) -> dict[str, str]:
        """The user's name for each of `read_plots`'s columns that a plot cannot do without."""
        named = {"row": self.row, "col": self.col, "entry": self.entry}
        named |= zip(self.block_keys, self.blocks, strict=True)
        named |= zip(self.covariate_keys, self.covariates, strict=True)
        return {key: name for key, name in named.items() if name is not None}


@dataclass(frozen=True)
class FieldBook:
    roles: Roles
    cleaning: Cleaning
    plots: pl.DataFrame  # as from `read_plots`
    traits: Mapping[str, pl.Series | InputError]  # one that cannot be read spoils no other
    labels: Mapping[str, str]
    entries: list[str]  # in their natural order
    checks: list[str]
    lower_is_better: list[str]  # traits
    notes: list[str]

    @classmethod
    def read(cls, source: Source, y: Names, given: Mapping[str, Any]) -> "FieldBook":
        """`given` holds the call's options."""
        roles, checks = Roles.of(source, y, given), given.get("checks")
        cleaning = Cleaning.of(source, given, [*roles.traits, *roles.covariates])
        plots, notes = read_plots(source, cleaning, roles)
        traits: dict[str, pl.Series | InputError] = {}
        for name in roles.traits:
            try:
                rows = read_rows(source, cleaning, [name])
                traits[name] = values = _as_numbers(rows.frame[name], name)
                if name not in cleaning.recode:
                    _refuse_lost_plot_codes(name, values.to_numpy())
                notes += rows.notes
            except InputError as error:
                traits[name] = error
        entries = in_natural_order(plots["entry"].drop_nulls().unique())
        spellings = Counter(map(str.lower, entries))
        if alike := [name for name in entries if spellings[name.lower()] > 1]:
            notes.append(
                f"The entries {quoted(alike)} differ only in case, and are kept apart. "
                "If they are one entry, spell it one way."
            )
        if as_list(checks) and roles.entry is None:
            raise InputError("`checks` names entries, so it needs `entry` too.")
        found = _checks(checks, entries) if as_list(checks) else []
        lower = roles.traits if given.get("lower_is_better") else []
        if unplaced := plots["segment"].null_count():
            notes.append(f'Left out {counted(unplaced, "plot")} without "{roles.by}".')
        return cls(roles, cleaning, plots, traits, source.labels, entries, found, lower, notes)

    @cached_property
    def trials(self) -> dict[str, pl.Series]:
        """The rows of `plots` in each segment, or all of them under an empty name."""
        by = self.roles.by
        trials = by.rows(self.plots["segment"]) if by else {"": self.every_row}
        if not any(map(len, trials.values())):
            lacking = f'has a value in "{by}"' if self.plots.height else "is in the data"
            raise InputError(f"No plot {lacking}.")
        return trials

    @property
    def every_row(self) -> pl.Series:
        return pl.int_range(self.plots.height, eager=True)

    @cached_property
    def is_one_field(self) -> bool:
        """Whether the segments lie side by side, with no position in two of them."""
        places = self.plots.select("segment", "row", "col").drop_nulls().unique()
        return places.height == places.n_unique(["row", "col"])

    def sown(self, rows: pl.Series, trait: str) -> pl.DataFrame:
        """Those rows of `plots`, with the trait in `y`."""
        values = self.traits[trait]
        if isinstance(values, InputError):
            raise values
        return self.plots[rows].with_columns(y=values[rows])


def _refuse_lost_plot_codes(name: str, values: np.ndarray) -> None:
    """Field books mark a lost plot with -9, which must not be averaged in."""
    negative = np.unique(values[values < 0]).tolist()
    if negative and LOST_PLOT_CODES.issuperset(negative):
        codes = [int(code) for code in negative]
        raise InputError(
            f'"{name}" is {listed(codes, joiner="or")} in '
            f"{counted(int(np.sum(values < 0)), 'plot')}, and never negative otherwise.",
            Fix("That marks a lost plot", {"na": {name: codes}}),
            Fix("That is a real value", {"recode": {name: {code: code for code in codes}}}),
            column=name,
        )


def read_plots(source: Source, cleaning: Cleaning, roles: Roles) -> tuple[pl.DataFrame, list[str]]:
    """Everything but the traits, under our own column names, and notes.

    `row` and `col` are numbers; `row_label` and `col_label` are as in the file.
    """
    axes = {key: name for key, name in (("row", roles.row), ("col", roles.col)) if name is not None}
    peeked = source.peek(list(axes.values()))
    written = [name for name in axes.values() if not peeked[name].dtype.is_numeric()]
    naming = {"entry": roles.entry}
    naming |= zip(roles.block_keys, roles.blocks, strict=True)
    measured = [*roles.covariates, *(name for name in axes.values() if name not in written)]
    numbers = read_rows(source, cleaning, measured)
    by = list(dict.fromkeys(roles.by.columns)) if roles.by else []
    words = read_rows(source, cleaning, [], [*filter(None, naming.values()), *written, *by])
    count = max(len(numbers.positions), len(words.positions))

    columns = {
        key: pl.repeat("", count, eager=True) if name is None else words.frame[name]
        for key, name in naming.items()
    }
    columns["segment"] = pl.repeat("", count, eager=True)
    if roles.by:
        columns["segment"] = roles.by.names(source.collect(by)[words.positions], cleaning)
    for key, name in zip(roles.covariate_keys, roles.covariates, strict=True):
        columns[key] = _as_numbers(numbers.frame[name], name)
    for key in ("row", "col"):
        if key not in axes:
            label = position = pl.repeat(1.0, count, eager=True)
        elif axes[key] in written:
            label = words.frame[axes[key]]
            position = _positions(label, axes[key], cleaning.decimal)
            if cells.numbers(label, cleaning.decimal).equals(position):
                label = position
        else:
            label = position = numbers.frame[axes[key]]
        if label.dtype.is_float() and ((label % 1 == 0) & (label.abs() < 2**53)).all():
            label = label.cast(pl.Int64)
        columns |= {key: position, f"{key}_label": label}
    return pl.DataFrame(columns), [*numbers.notes, *words.notes]


def _as_numbers(column: pl.Series, name: str) -> pl.Series:
    if column.dtype.is_temporal():
        raise InputError(
            f'Column "{name}" holds dates or times. Give it as a number, such as days from sowing.',
            column=name,
        )
    return column


def _positions(labels: pl.Series, name: str, decimal: str) -> pl.Series:
    """Coordinates as people write them: 7, R07, or a letter as in a spreadsheet."""
    gaps = [word for word in labels.drop_nulls().unique() if cells.is_no_answer(word)]
    upper = labels.replace(gaps, None).str.to_uppercase() if gaps else labels.str.to_uppercase()
    numbers = cells.numbers(upper, decimal)
    unread = upper.filter(~numbers.is_finite().fill_null(False)).drop_nulls()
    if unread.is_empty():
        return numbers
    if upper.str.contains("^[A-Z]{1,2}$").all():
        places = {
            word: sum((ord(letter) - ord("@")) * 26**k for k, letter in enumerate(word[::-1]))
            for word in unread.unique()
        }
        return upper.replace_strict(places, default=None, return_dtype=pl.Float64)
    prefixes = upper.drop_nulls().str.extract(r"^([^0-9]+)[0-9]{1,15}$")
    if not prefixes.has_nulls() and prefixes.n_unique() == 1:
        return upper.str.extract("([0-9]+)$").cast(pl.Float64)
    odd = labels.filter(upper.is_in(unread.implode())).unique(maintain_order=True)
    raise InputError(
        f'Column "{name}" should give positions in the field, as in 7, R07 or G, but holds '
        f"{quoted(odd, most=4)}. Correct those cells, or give each its number with `recode`.",
        column=name,
    )


def _checks(checks: Names | None, entries: list[str]) -> list[str]:
    """The entries meant, whatever their case; "a,b" is two unless an entry has that name."""
    spelled = {folded(name): name for name in entries} | {name: name for name in entries}
    found = []
    for given in as_list(checks):
        typed = f"{given:.15g}" if isinstance(given, float) else str(given)
        for name in [typed] if folded(typed) in spelled else items(typed):
            if folded(name) not in spelled:
                raise InputError(
                    f'The check "{name}" is not an entry. The entries are {quoted(entries)}.'
                )
            found.append(spelled.get(name) or spelled[folded(name)])
    return list(dict.fromkeys(found))
