"""What every source does alike, once the use of its columns is known: dates, names and doubts."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

import polars as pl

from regprism.errors import InputError
from regprism.reading import cells
from regprism.reading.dates import (
    DateForm,
    dating_of,
    from_serial_dates,
    holds_serial_dates,
    strays_in,
)
from regprism.reading.frames import with_changed
from regprism.reading.source import Held, InMemory, Merge, PerBatch, Source, Sum, unnamed

Conversion = Callable[[pl.Series], pl.Series]


@dataclass(frozen=True, kw_only=True)
class Typed(Source):
    """A column's conversion is settled by its first rows, so that each batch is read alike."""

    stored: Source
    named: frozenset[str] = frozenset()
    conversions: dict[tuple[str, bool], Conversion | None] = field(default_factory=dict)
    converted: dict[tuple[str, bool], pl.Series] = field(default_factory=dict)

    def naming(self, columns: Iterable[str]) -> "Typed":
        named = self.named.union(columns)
        doubts = {name: doubt for name, doubt in self.doubts.items() if name not in named}
        return replace(self, stored=self.stored.naming(named), named=named, doubts=doubts)

    def peek(self, columns: Sequence[str]) -> pl.DataFrame:
        rows, changed = self.stored.peek(columns), {}
        if unsettled := self._unsettled(columns):
            self._settle(unsettled, rows)
        for name in columns:
            if (key := self._key(name)) in self.converted:
                changed[name] = self.converted[key]
            elif convert := self.conversions[key]:
                changed[name] = convert(rows[name])
                if isinstance(self.stored, Held):
                    self.converted[key] = changed[name]
        return with_changed(rows, changed)

    def collect(self, columns: Sequence[str]) -> pl.DataFrame:
        self._refuse_doubtful(columns)
        if isinstance(self.stored, Held):
            return self.peek(columns)
        return _converted(self.stored.collect(columns), self._conversions(columns))

    def reduce(self, columns: Sequence[str], per_batch: PerBatch[Sum], merge: Merge[Sum]) -> Sum:
        if isinstance(self.stored, Held):
            held = InMemory(names=self.names, frame=self.collect(columns))
            return held.reduce(columns, per_batch, merge)
        self._refuse_doubtful(columns)
        after = partial(_after_converting, self._conversions(columns), per_batch)
        return self.stored.reduce(columns, after, merge)

    def _refuse_doubtful(self, columns: Sequence[str]) -> None:
        if doubts := [self.doubts[name] for name in columns if name in self.doubts]:
            raise InputError.of(doubts)

    def _key(self, name: str) -> tuple[str, bool]:
        return name, name in self.named

    def _settle(self, columns: Sequence[str], rows: pl.DataFrame) -> None:
        numbers = rows.head(1).select(pl.selectors.numeric()).to_dicts()
        # Most columns start with a number that is too small to be a date.
        small = {name for row in numbers for name, cell in row.items() if cell and cell < 30_000}
        for name in columns:
            if name in self.named:
                self.conversions[name, True] = self._as_names(rows[name])
            else:
                self.conversions[name, False] = (
                    None if name in small else self._as_dates(rows[name])
                )

    def _unsettled(self, columns: Sequence[str]) -> list[str]:
        return [name for name in columns if self._key(name) not in self.conversions]

    def _conversions(self, columns: Sequence[str]) -> dict[str, Conversion]:
        if unsettled := self._unsettled(columns):
            self.peek(unsettled)
        return {name: each for name in columns if (each := self.conversions[self._key(name)])}

    def _as_dates(self, column: pl.Series) -> Conversion | None:
        if holds_serial_dates(column):
            self.note(f'The numbers in "{column.name}" are read as the dates of a spreadsheet.')
            return from_serial_dates
        dating = None if column.dtype == pl.Enum else dating_of(column, self.date_format)
        if dating is None or len(dating.strays):
            return None
        if len(dating.forms) > 1:
            self.note(
                f'The dates in "{column.name}" can be read in more than one way, and stay text '
                "unless `date_format` says which."
            )
            return None
        form, dates = dating.forms[0], dating.readings[0]
        if "%y" in form.format and (years := dates.dt.year().drop_nulls().sort())[0] < 2000:
            self.note(f'The two-digit years in "{column.name}" run from {years[0]} to {years[-1]}.')
        if isinstance(self.stored, Held):
            self.converted[self._key(column.name)] = dates
        return partial(_dates_if_all, form)

    def _as_names(self, column: pl.Series) -> Conversion | None:
        if column.dtype != pl.String:
            return _without_na if self.na_for_gaps else None
        text, gaps = unnamed(column), self.na_for_gaps
        if (text == cells.NA).any():
            gaps = gaps or any(map(cells.has_na_for_gaps, self.stored.peek(self.names)))
            self.note(
                f'NA in "{column.name}" is a gap, as it is among the numbers.'
                if gaps
                else f'NA in "{column.name}" is a name, as no column of numbers uses it for gaps.'
            )
        # pandas writes whole numbers so once a column has a gap.
        if text.count() and text.str.contains(rf"^(?:-?[0-9]+\.0|{cells.NA})$").all():
            return _without_point_zero
        return _without_na if gaps else None


def _dates_if_all(form: DateForm, column: pl.Series) -> pl.Series:
    """A late batch with other cells stays as it is, to be refused if dates are needed."""
    if column.dtype.is_temporal():
        return column
    dates = form.read(column)
    return column if len(strays_in(column, dates)) else dates


def _without_na(column: pl.Series) -> pl.Series:
    return unnamed(column).replace(cells.NA, None) if column.dtype == pl.String else column


def _without_point_zero(column: pl.Series) -> pl.Series:
    return _without_na(unnamed(column).cast(pl.String)).str.strip_suffix(".0")


def _converted(rows: pl.DataFrame, conversions: Mapping[str, Conversion]) -> pl.DataFrame:
    return with_changed(rows, {name: convert(rows[name]) for name, convert in conversions.items()})


def _after_converting(
    conversions: Mapping[str, Conversion],
    per_batch: PerBatch[Sum],
    rows: pl.DataFrame,
    start: int,
) -> Sum:
    return per_batch(_converted(rows, conversions), start)
