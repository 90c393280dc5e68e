"""The frozen recipe that turns answers into numeric batches, for fitting and for `predict`."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import polars as pl

from regprism.codebook import Meaning
from regprism.outline import Levels
from regprism.reading.names import in_natural_order
from regprism.reading.source import Array
from regprism.rows.tallies import by_usual_spelling
from regprism.survey.plan.reader import Answers, Reader


@dataclass(frozen=True)
class Groups:
    """The categories of a text column, in order. Case does not matter."""

    names: tuple[str, ...]

    @classmethod
    def seen(cls, rows: Counter[str], commonest_first: bool = False) -> "Groups":
        rows = by_usual_spelling(rows)
        names = in_natural_order(rows)
        if commonest_first and names:
            names.insert(0, names.pop(names.index(max(names, key=rows.__getitem__))))
        return cls(tuple(names))

    def of(self, column: pl.Series) -> Array:
        """Each row's category: -1 for a gap, or if unknown."""
        lowered = {name.lower(): index for index, name in enumerate(self.names)}
        index = column.str.to_lowercase().replace_strict(lowered, default=-1, return_dtype=pl.Int32)
        return index.fill_null(-1).to_numpy()


@dataclass(frozen=True, kw_only=True)
class Driver:
    """One column of the file, and the terms that stand for it.

    A numeric driver is one term. A categorical has one for each category but the first. An
    optional one has two: its rating, with those who did not use it at the users' mean, and use.
    A multi has one for each option; its `categories` are those, after a first for no tick.
    """

    name: str
    meaning: Meaning
    kind: Literal["numeric", "categorical", "optional", "multi"]
    control: bool
    terms: range
    low: float = np.nan  # its extremes
    high: float = np.nan
    users_mean: float = np.nan
    categories: Groups | None = None

    @property
    def label(self) -> str:
        return self.meaning.label

    def term_names(self, name: str) -> list[str]:
        if self.categories:
            return [f"{name}: {category}" for category in self.categories.names[1:]] or [name]
        return [name, f"{name}: used"] if self.kind == "optional" else [name]

    def ratings(self, x: Sequence[Array]) -> Array:
        """A numeric driver's values in a batch, with NaN for those who did not use it."""
        values = np.asarray(x[self.terms[0]], float)
        return np.where(x[self.terms[1]] > 0.5, values, np.nan) if len(self.terms) > 1 else values

    def encode(self, answers: Answers) -> list[Array]:
        if self.kind == "multi":
            return list(answers.columns["ticks", self.name].T)
        values = answers.values(self.name)
        if self.categories:
            index = self.categories.of(values)
            dummies = [index == k for k in range(1, max(len(self.categories.names), 2))]
            unknown = index < 0
            return (
                [np.where(unknown, np.nan, each) for each in dummies] if unknown.any() else dummies
            )
        if self.kind == "numeric":
            return [values]
        unused = answers.columns["unused", self.name]
        rating = np.where(unused, self.users_mean, values)
        return [rating, np.where(np.isnan(rating), np.nan, ~unused)]


@dataclass(frozen=True)
class Design:
    """Every sampling unit, whether or not its rows are analysed."""

    strata: pl.Series  # names
    units: Array  # in each stratum: clusters, or rows if there are none
    clusters: Array | None  # sorted keys
    stratum_of: Array  # each cluster


@dataclass(frozen=True)
class Batch:
    """Rows ready for algebra, sorted by segment and then by cluster."""

    x: Sequence[Array]  # one array for each term
    y: Array
    level: Array
    weight: Array
    segment: Array
    stratum: Array
    cluster: Array | None
    row: Array  # each row's number in the source

    def __len__(self) -> int:
        return len(self.y)

    def take(self, rows: slice | Array) -> "Batch":
        parts = {
            name: None if each is None else each[rows]
            for name, each in vars(self).items()
            if name != "x"
        }
        return Batch(x=[term[rows] for term in self.x], **parts)  # type: ignore[arg-type]

    def span(self, segment: int) -> slice:
        return slice(
            *np.searchsorted(self.segment, np.array([segment, segment + 1], self.segment.dtype))
        )


@dataclass(frozen=True, kw_only=True)
class Recipe:
    reader: Reader
    drivers: tuple[Driver, ...]  # the controls among them, last
    levels: Levels
    segments: Groups | None
    design: Design | None
    drops: tuple[str, ...]  # drivers in which a gap loses the row
    offered: tuple[str, ...]  # the labels of columns that a default `x` did not take

    @property
    def outcome(self) -> Meaning:
        return self.reader.meanings[self.reader.outcome]

    @property
    def terms(self) -> list[str]:
        return [term for driver in self.drivers for term in driver.term_names(driver.name)]

    @property
    def term_labels(self) -> list[str]:
        return [term for driver in self.drivers for term in driver.term_names(driver.label)]

    @property
    def control_terms(self) -> list[int]:
        return [term for driver in self.drivers if driver.control for term in driver.terms]

    @property
    def segment_count(self) -> int:
        """Without `by`, everyone is one segment."""
        return len(self.segments.names) if self.segments else 1

    def encode(self, answers: Answers) -> list[Array]:
        return [term for driver in self.drivers for term in driver.encode(answers)]

    def segment_of(self, answers: Answers) -> Array:
        if self.segments is None:
            return np.zeros(len(answers), np.int16)
        return self.segments.of(answers.part("segment")).astype(np.int16)

    def batch(self, answers: Answers) -> Batch:
        """The rows that are analysed. Gaps that are left in `x` are NaN, to be imputed."""
        answers = complete(answers, self.drops)
        y = answers.values(self.reader.outcome).astype(float, copy=False)
        stratum, cluster = self._place(answers)
        batch = Batch(
            self.encode(answers),
            y,
            self.levels.of(y),
            self.reader.weights_of(answers),
            self.segment_of(answers),
            stratum,
            cluster,
            answers.row,
        )
        keys: list[Any] = [cluster] if cluster is not None else [stratum] if self.design else []
        keys += [batch.segment] if self.segments else []
        return batch.take(np.lexsort(keys)) if keys else batch

    def _place(self, answers: Answers) -> tuple[Array, Array | None]:
        design = self.design
        if design is None:
            return np.zeros(len(answers), np.int8), None
        if design.clusters is None:
            return design.strata.search_sorted(answers.part("stratum")).to_numpy().astype(int), None
        cluster = np.searchsorted(design.clusters, answers.part("cluster").to_numpy())
        return design.stratum_of[cluster], cluster


def complete(answers: Answers, drivers: Sequence[str]) -> Answers:
    """The rows with no gap in those drivers."""
    if not drivers:
        return answers
    return answers.take(~np.logical_or.reduce([answers.gaps(name) for name in drivers]))
