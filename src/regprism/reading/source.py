"""Where rows come from. An analysis that needs only sums sees them only through `reduce`."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from functools import reduce
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import polars as pl

from regprism.errors import InputError, Problem
from regprism.parallel import on_all_cores
from regprism.progress import progress

Array = np.ndarray[Any, Any]
Sum = TypeVar("Sum")
PerBatch = Callable[[pl.DataFrame, int], Sum]
Merge = Callable[[Sum, Sum], Sum]

BATCH_ROWS = 1 << 18
MAX_HELD_CELLS = 500_000_000  # of a file that has to be in memory all at once: 4 GB of numbers


@dataclass(frozen=True, kw_only=True)
class Source(ABC):
    """Named columns of numbers, booleans, text, ordered categories (Enum), dates or times.

    Names are trimmed and distinct. A gap is null or NaN. A column that holds anything but plain
    numbers or clear dates arrives as text; in a stream that may vary by batch.
    """

    names: tuple[str, ...]
    labels: Mapping[str, str] = field(default_factory=dict)  # question text
    renamed: frozenset[str] = frozenset()  # the columns whose labels the user gave
    questions: Mapping[str, str] = field(default_factory=dict)  # the group's name above a column's
    value_labels: Mapping[str, Mapping[float, str]] = field(default_factory=dict)
    # Codes that the file declares missing. They stay in the data, for `not_applicable` to find.
    declared: Mapping[str, Sequence[float]] = field(default_factory=dict)
    weight: str | None = None  # the column that an SPSS file is weighted by
    index: frozenset[str] = frozenset()  # the columns that were pandas' index or R's row names
    decimal: str = "."  # of the numbers inside text columns
    date_format: str | None = None  # as the user gave it
    na_for_gaps: bool = False  # columns of numbers had NA for their gaps, as R writes them
    notes: list[str] = field(default_factory=list)  # reading adds what it meets on the way
    paths: tuple[Path, ...] = ()  # of every file that is read, also through standard input
    files: tuple[str, ...] = ()  # in order, if a last column was added to name each row's file
    sheet: str | None = None  # that was read, if a workbook has several
    pandas: bool = False  # results go back as pandas frames
    # Why a column cannot be trusted. `peek` gives a best guess; `collect` and `reduce` refuse.
    doubts: Mapping[str, Problem] = field(default_factory=dict)

    @property
    def described(self) -> dict[str, Any]:
        """All that is known of the columns, for a source that is built on this one."""
        return {each.name: getattr(self, each.name) for each in fields(Source)}

    def note(self, sentence: str) -> None:
        if sentence not in self.notes:
            self.notes.append(sentence)

    def naming(self, columns: Iterable[str]) -> "Source":
        """The source in which those columns are names, and so are spelled as the file has them."""
        return self

    @abstractmethod
    def peek(self, columns: Sequence[str]) -> pl.DataFrame:
        """Every row if they are in memory, otherwise the first batch."""

    @abstractmethod
    def collect(self, columns: Sequence[str]) -> pl.DataFrame:
        """Every row, for analyses that cannot work from sums."""

    @abstractmethod
    def reduce(self, columns: Sequence[str], per_batch: PerBatch[Sum], merge: Merge[Sum]) -> Sum:
        """Merge `per_batch(rows, start)` over at least one batch, earlier rows on the left.

        `start` counts the rows before the batch, so it is the same from every kind of source.
        Both functions pickle, leave their arguments unchanged, and may run on any thread.
        """


@dataclass(frozen=True, kw_only=True)
class Held(Source):
    """A source whose columns fit in memory."""

    def collect(self, columns: Sequence[str]) -> pl.DataFrame:
        return self.peek(columns)

    def reduce(self, columns: Sequence[str], per_batch: PerBatch[Sum], merge: Merge[Sum]) -> Sum:
        rows = self.collect(columns)
        size = min(BATCH_ROWS, max(-(-rows.height // 8), BATCH_ROWS // 4))  # work for every core
        with progress("Reading rows", rows.height) as advance:

            def of_batch(start: int) -> Sum:
                summed = per_batch(rows.slice(start, size), start)
                advance(size)
                return summed

            return reduce(merge, on_all_cores(of_batch, range(0, max(rows.height, 1), size)))


@dataclass(frozen=True, kw_only=True)
class InMemory(Held):
    frame: pl.DataFrame
    # The text of columns that were read as something else.
    spelled: Callable[[Sequence[str]], Iterable[pl.Series]] | None = None
    named: frozenset[str] = frozenset()

    def naming(self, columns: Iterable[str]) -> "InMemory":
        named = self.named.union(columns)
        wanted = list(named - self.named)
        if not (wanted and self.spelled):
            return self
        return replace(self, frame=self.frame.with_columns(self.spelled(wanted)), named=named)

    def peek(self, columns: Sequence[str]) -> pl.DataFrame:
        # Not `select`, which reads "*" and "^...$" as patterns.
        return pl.DataFrame([self.frame.get_column(name) for name in columns])


@dataclass(frozen=True, kw_only=True)
class OnDemand(Held):
    """Columns are loaded when first asked for, so that those not used cost nothing."""

    load: Callable[[Sequence[str]], Iterable[pl.Series]]
    loaded: dict[str, pl.Series] = field(default_factory=dict)

    def peek(self, columns: Sequence[str]) -> pl.DataFrame:
        if wanted := [name for name in columns if name not in self.loaded]:
            self.loaded.update(zip(wanted, self.load(wanted), strict=True))
        return pl.DataFrame([self.loaded[name].alias(name) for name in columns])


def all_declared(each: Iterable[Sequence[float]]) -> list[float]:
    """The declared codes of columns that are joined end to end."""
    return sorted({code for codes in each for code in codes})


def unnamed(column: pl.Series) -> pl.Series:
    """Many of a Series' methods look it up by name, and take a name such as ^a$ for a pattern."""
    return column.alias("")


def refuse_to_hold(what: str, cells: int) -> None:
    if cells > MAX_HELD_CELLS:
        raise InputError(
            f"{what} would have to be held in memory, and has about {cells:,} cells; the limit is "
            f"{MAX_HELD_CELLS:,}. Only survey analyses stream, from CSV or Parquet files. "
            "Save the data in one of those forms, or keep fewer rows."
        )
