"""`where`: its conditions on the data's columns, and a column against a bound."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import polars as pl

from regprism.errors import InputError
from regprism.options.values import BOUNDS, BOUNDS_IN_WORDS, Filter
from regprism.prose import listed, set_off
from regprism.reading.codes import BLANK, Code, StoredCells, code_of, shown
from regprism.reading.dates import DateForm, dating_of, period_of
from regprism.reading.names import find
from regprism.reading.source import Source
from regprism.rows.free_text import is_contact

_IN_WORDS = {"=": "is", "!=": "is not"} | {s: f"is {said}" for s, said in BOUNDS_IN_WORDS.items()}


@dataclass(frozen=True)
class Condition:
    column: str
    codes: tuple[Code, ...]
    sign: str  # =, != or one of BOUNDS, which takes one code
    typed: str
    label: str  # of the column
    singles_out: bool  # its values are ids or contacts

    def in_words(self, value_labels: Mapping[Any, str]) -> str:
        """For the report's reader: “Region” is “North” or “South”."""
        names = (value_labels.get(code) or shown(code) for code in self.codes)
        values = (set_off(name) if name else "blank" for name in names)
        return f"{set_off(self.label)} {_IN_WORDS[self.sign]} {listed(values, joiner='or')}"

    def on_numbers(self, numbers: pl.Series, bound: Code | None) -> pl.Series:
        if not isinstance(bound, float):
            raise self._unlike("numbers", "a number")
        return pl.Series(BOUNDS[self.sign](numbers, bound))

    def on_durations(self, spans: pl.Series) -> pl.Series:
        """The bound is in seconds, or as on a clock."""
        clock = DateForm("%H:%M", pl.Duration).read(pl.Series([shown(self.codes[0])]))
        bound = clock[0].total_seconds() if clock.count() else self.codes[0]
        return self.on_numbers(StoredCells(spans, ".").numbers, bound)

    def on_dates(self, dates: pl.Series, form: DateForm | None) -> pl.Series:
        """A date is compared as finely as the bound is written, so <=2024 takes all of 2024."""
        written = shown(self.codes[0])
        if dates.dtype == pl.Time:
            bound = DateForm("%H:%M", pl.Time).read(pl.Series([written]))
            if not bound.count() or bound.dtype != pl.Time:
                raise self._unlike("times of day", "a time such as 14:30")
            return pl.Series(BOUNDS[self.sign](dates, bound[0]))
        if re.fullmatch(r"\d{4}", written):
            return pl.Series(BOUNDS[self.sign](dates.dt.year(), int(written)))
        if form is None and (dating := dating_of(pl.Series([written]))) and len(dating.forms) == 1:
            form = dating.forms[0]
        bound = form.read(pl.Series([written])) if form else pl.Series([None])
        if not bound.count() or bound.dtype not in (pl.Date, pl.Datetime):
            raise self._unlike("dates", "a date such as 2024-06-30")
        local = dates.cast(pl.Datetime) if dates.dtype == pl.Date else dates
        periods = local.dt.replace_time_zone(None).dt.truncate(period_of(written))
        return pl.Series(BOUNDS[self.sign](periods, bound.cast(pl.Datetime)[0]))

    def _unlike(self, held: str, wanted: str) -> InputError:
        return InputError(
            f'Column "{self.column}" holds {held}, so `where` must compare it with {wanted}, '
            f'not with "{shown(self.codes[0])}".',
            column=self.column,
        )


def condition_of(asked: Filter, source: Source) -> Condition:
    column, sign, given = find(asked.column, source.names), asked.sign, list(asked.values)
    cells = StoredCells(source.peek([column])[column], source.decimal)
    if cells.column.dtype != pl.String and sign == "=" and len(given) == 1:
        bounded = re.fullmatch(r"([<>]=?) ?(.+)", str(given[0]))  # as in {"age": ">=18"}
        if bounded and cells.column.dtype != pl.Enum:
            sign, given = bounded[1], [bounded[2]]
    codes = [code_of(value, source, column) for value in given]
    if sign not in BOUNDS and cells.column.dtype == pl.String:
        codes = list(
            map(StoredCells(cells.column.alias("").unique(), source.decimal).as_name, codes)
        )
    typed = f"{asked.column}{sign}{','.join(map(str, given))}"
    label, singles_out = source.labels.get(column) or column, _singles_out(cells, codes, sign)
    return Condition(column, tuple(codes), sign, typed, label, singles_out)


def _singles_out(cells: StoredCells, codes: list[Code], sign: str) -> bool:
    if sign in BOUNDS or codes == [BLANK]:
        return False
    unique = 2 * cells.column.alias("").n_unique() > len(cells.column)
    return unique or any(is_contact(shown(code)) for code in codes)
