"""One raw batch as answers: cleaned, but with no levels or categories fixed yet."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import polars as pl

from regprism.codebook import Meaning
from regprism.prose import plain
from regprism.reading import cells
from regprism.reading.codes import BLANK, Code
from regprism.reading.names import folded
from regprism.reading.source import Array
from regprism.rows.cleaning import Cleaning
from regprism.rows.lists import ticked
from regprism.rows.segments import Segmenting
from regprism.rows.tallies import Tally, counts

MAX_CATEGORIES = 200
MOST_OUTSIDE = 20
BLANKS = "blank"  # in `not_applicable`, the word for empty cells
NOT_APPLICABLE = "(not applicable)"  # a category


@dataclass(frozen=True)
class Answers:
    """Arrays of numbers with NaN for gaps, and Series of text with nulls."""

    row: Array  # each row's number in the source
    columns: Mapping[tuple[str, str], Any]  # by part ("value", "unused", "weight"...) and name

    def __len__(self) -> int:
        return len(self.row)

    def values(self, name: str) -> Any:
        return self.columns["value", name]

    def part(self, part: str) -> Any:
        """The weight, cluster, stratum or segment of each row; None if there is no such column."""
        return self.columns.get((part, ""))

    def gaps(self, name: str) -> Array:
        """Which rows gave no answer. "Did not use it" is an answer."""
        values = self.values(name)
        if isinstance(values, pl.Series):
            return values.is_null().to_numpy()
        unused = self.columns.get(("unused", name))
        return np.asarray(np.isnan(values) if unused is None else np.isnan(values) & ~unused)

    def take(self, rows: Array) -> "Answers":
        if rows.dtype == bool:
            if rows.all():
                return self
            rows = np.flatnonzero(rows)
        return Answers(self.row[rows], {key: each[rows] for key, each in self.columns.items()})

    @staticmethod
    def joined(pieces: Sequence["Answers"]) -> "Answers":
        def join(parts: list[Any]) -> Any:
            return pl.concat(parts) if isinstance(parts[0], pl.Series) else np.concatenate(parts)

        columns = {key: join([each.columns[key] for each in pieces]) for key in pieces[0].columns}
        return Answers(join([each.row for each in pieces]), columns)


@dataclass
class Tallies:
    """What reading counted on its way."""

    blanked: Tally = field(default_factory=Counter)
    strays: Tally = field(default_factory=Counter)
    outside: Tally = field(default_factory=Counter)  # the values nearest to `scale`, beyond it
    dropped: Counter[str] = field(default_factory=Counter)  # rows, by what they lack
    segments: Counter[str] = field(default_factory=Counter)  # rows, before any is dropped

    def __add__(self, other: "Tallies") -> "Tallies":
        return Tallies(*(mine + vars(other)[name] for name, mine in vars(self).items()))


@dataclass(frozen=True, kw_only=True)
class Reader:
    cleaning: Cleaning
    meanings: Mapping[str, Meaning]  # of the outcome and the drivers
    outcome: str
    drivers: tuple[str, ...]  # the controls among them, last
    controls: frozenset[str]
    named: frozenset[str]  # the drivers asked for by their full names
    categorical: frozenset[str]
    not_applicable: Mapping[str, Sequence[Code]]
    scale: Mapping[str, tuple[float, float]]
    weights: str | None
    inverse_weights: bool
    cluster: str | None
    strata: str | None
    by: Segmenting | None

    @property
    def columns(self) -> list[str]:
        parts = (self.weights, self.cluster, self.strata, *(self.by.columns if self.by else ()))
        named = [self.outcome, *self.drivers, *filter(None, parts), *self.cleaning.filters]
        return list(dict.fromkeys(named))

    @property
    def numeric(self) -> list[str]:
        return [name for name in (self.outcome, *self.drivers) if name not in self.categorical]

    @property
    def as_names(self) -> list[str]:
        """The columns whose cells name things, and so must keep their text."""
        by = zip(self.by.columns, self.by.periods, strict=True) if self.by else ()
        design = filter(None, (self.cluster, self.strata))
        return [*self.categorical, *design, *(name for name, period in by if not period)]

    def read(self, frame: pl.DataFrame, start: int) -> tuple[Answers, Tallies]:
        """The rows that meet `where` and have an outcome, a weight and a place in the design."""
        row, found = np.arange(start, start + frame.height), Tallies()
        if self.cleaning.where:
            kept = self.cleaning.kept(frame)
            frame, row = frame.filter(kept), row[kept]
        columns = self.predictors(frame, found) | self.design(frame)
        columns["value", self.outcome] = self._numbers(frame[self.outcome], found)
        lacking = {"no outcome": np.isnan(columns["value", self.outcome])}
        if self.weights:
            read = self.cleaning.numbers(frame[self.weights])
            found.strays += read.strays
            columns["weight", ""] = weight = read.values.astype(float, copy=False)
            lacking["no weight"] = np.isnan(weight)
            lacking["a weight of 0"] = (weight == 0) & (not self.inverse_weights)
        for part in ("cluster", "stratum", "segment"):
            if (part, "") in columns:
                noun = self.by.noun if self.by and part == "segment" else part
                lacking[f"no {noun}"] = columns[part, ""].is_null().to_numpy()
        if self.by:
            found.segments = counts(columns["segment", ""])
        usable = np.ones(len(row), bool)
        for reason, rows in lacking.items():
            if lost := int(np.count_nonzero(usable & rows)):
                found.dropped[reason] = lost
                usable &= ~rows
        return Answers(row, columns).take(usable), found

    def weights_of(self, answers: Answers) -> Array:
        weight: Array | None = answers.part("weight")
        if weight is None:
            return np.ones(len(answers))
        return 1 / weight if self.inverse_weights else weight

    def predictors(self, frame: pl.DataFrame, found: Tallies) -> dict[tuple[str, str], Any]:
        """The drivers and the segment: all that a prediction needs."""
        columns: dict[tuple[str, str], Any] = {}
        for name in self.drivers:
            column = frame[name]
            if name in self.categorical:
                columns["value", name] = self._categories(column, found)
                continue
            if options := self.meanings[name].options:
                ticks = ticked(self.cleaning.text(column), options, self.meanings[name].separator)
                columns["ticks", name] = np.column_stack(ticks)
                columns["value", name] = columns["ticks", name].any(axis=1).astype(float)
                continue
            if name in self.not_applicable:
                unused = columns["unused", name] = self._unused(column)
                column = column.clone().scatter(np.flatnonzero(unused), None)
            columns["value", name] = self._numbers(column, found)
        if self.by:
            columns["segment", ""] = self.by.names(frame, self.cleaning)
        return columns

    def design(self, frame: pl.DataFrame) -> dict[tuple[str, str], Any]:
        """Strata by name, and clusters by a hash that nests them in their stratum."""
        columns: dict[tuple[str, str], Any] = {}
        if self.strata:
            columns["stratum", ""] = self.cleaning.text(frame[self.strata])
        if self.cluster:
            names = self.cleaning.text(frame[self.cluster])
            if self.strata:
                names = columns["stratum", ""] + "\n" + names
            columns["cluster", ""] = names.hash().set(names.is_null(), None)
        return columns

    def _unused(self, column: pl.Series) -> Array:
        codes = self.not_applicable[column.name]
        return self.cleaning.holds(
            column, [*codes, BLANK] if BLANKS in map(folded, codes) else codes
        )

    def _numbers(self, column: pl.Series, found: Tallies) -> Array:
        read = self.cleaning.numbers(column)
        if read.blanked or read.strays:
            found.blanked.update(read.blanked)
            found.strays.update(read.strays)
        if column.name not in self.scale:
            return read.values
        low, high = self.scale[column.name]
        outside = (read.values < low) | (read.values > high)
        if not outside.any():
            return read.values
        found.blanked[column.name, outside_of(low, high)] += int(outside.sum())
        values = np.unique(read.values[outside])
        nearest = values[np.argsort(np.abs(values - high))[:MOST_OUTSIDE]].tolist()
        found.outside.update((column.name, repr(float(value))) for value in nearest)
        return np.where(outside, np.nan, read.values)

    def _categories(self, column: pl.Series, found: Tallies) -> pl.Series:
        names = self.cleaning.text(column)
        if column.name in self.not_applicable:
            names = names.set(pl.Series(self._unused(column)), NOT_APPLICABLE)
        if names.n_unique() > MAX_CATEGORIES:
            return names  # about to be refused
        blank = {name: n for name, n in counts(names).items() if cells.names_nothing(name)}
        blank.pop(NOT_APPLICABLE, None)
        found.blanked.update({(column.name, name): n for name, n in blank.items()})
        return names.set(names.is_in(list(blank)).fill_null(False), None) if blank else names


def outside_of(low: float, high: float) -> str:
    return f"values outside {plain(low)} to {plain(high)}"
