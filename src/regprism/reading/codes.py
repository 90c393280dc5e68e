"""A code that the user types, and the cells that it means."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from regprism.errors import InputError
from regprism.prose import plain
from regprism.reading import cells
from regprism.reading.dates import DateForm, dating_of, resembles_a_date
from regprism.reading.names import folded
from regprism.reading.source import Array, Source, unnamed

Code = float | str  # a number, or a word, which matches whatever its case and spacing
BLANK = ""  # the code of an empty cell


def shown(code: object) -> str:
    return plain(code) if isinstance(code, float) else str(code)


def as_typed(codes: Iterable[object]) -> list[Any]:
    """Codes as people type them: 6, not 6.0."""
    return [int(c) if isinstance(c, float) and c.is_integer() else c for c in codes]


def number_in(typed: Any) -> float | None:
    try:
        return number if math.isfinite(number := float(typed)) else None
    except (TypeError, ValueError):
        return None


def code_of(typed: Any, source: Source, column: str) -> Code:
    """What was typed, as a number if it is one or is the label of one, unless it is a name."""
    if (number := number_in(typed)) is not None:
        unusual = isinstance(typed, str) and typed != plain(number)  # 3.10, 007
        return typed if unusual and _holds_text(source, column, typed) else number
    labels = source.value_labels.get(column, {}).items()
    return next(
        (float(code) for code, label in labels if folded(label) == folded(typed) != BLANK),
        str(typed).removesuffix(" 00:00:00"),
    )


def _holds_text(source: Source, column: str, text: str) -> bool:
    cells = source.peek([column])[column]
    return cells.dtype == pl.String and bool((cells == text).any())


def date_form(source: Source, column: str, codes: Sequence[Code]) -> DateForm | None:
    """How to read the codes that are dates: as the column's own cells are."""
    if not any(resembles_a_date(shown(code)) for code in codes):
        return None
    stored = source.naming([column]).peek([column])[column]
    if stored.dtype.is_temporal():
        stored = pl.Series([shown(code) for code in codes])
    dating = dating_of(stored, source.date_format)
    return dating.forms[0] if dating and len(dating.forms) == 1 else None


@dataclass(frozen=True)
class StoredCells:
    """Some cells of one column, read in each way that a code may need."""

    column: pl.Series
    decimal: str
    form: DateForm | None = None

    @cached_property
    def numbers(self) -> pl.Series:
        column = unnamed(self.column)
        if column.dtype == pl.Duration:
            return column.dt.total_microseconds() / 1e6
        if column.dtype.is_numeric() or column.dtype in (pl.Null, pl.Boolean):
            return column.cast(pl.Float64)
        return cells.numbers(_as_text(self.column), self.decimal)

    @cached_property
    def spelled(self) -> pl.Series:
        """As people would type them: 5, not 5.0."""
        if not (self.column.dtype.is_float() or self.column.dtype == pl.Duration):
            text = _as_text(self.column).str.strip_chars().str.replace_all(r"\s+", " ")
            return text.replace("", None)
        numbers = self.numbers if self.column.dtype == pl.Duration else unnamed(self.column)
        return numbers.fill_nan(None).replace(-0.0, 0.0).cast(pl.String).str.strip_suffix(".0")

    @cached_property
    def _words(self) -> pl.Series:
        return self.spelled.str.to_lowercase().fill_null(BLANK)

    def as_name(self, code: Code) -> Code:
        """A number as a word, if it is one of several spellings: line 3.1 is not line 3.10."""
        if isinstance(code, str) or self.column.dtype != pl.String:
            return code
        spellings = self.spelled.filter(self.are([code])).unique().to_list()
        names = not any(" " in each or each.endswith(".0") for each in spellings)
        return plain(code) if names and len(spellings) > 1 and plain(code) in spellings else code

    def are(self, codes: Sequence[Code]) -> Array:
        """Which cells are one of `codes`, as a number, as a word or as a date."""
        found = np.zeros(len(self.column), bool)
        if numbers := [code for code in codes if isinstance(code, float)]:
            found |= _among(self.numbers, numbers)
        words = [folded(code) for code in codes if isinstance(code, str)]
        if self.column.dtype.is_numeric():
            found |= np.isnan(self.numbers.to_numpy()) if BLANK in words else False
        elif words:
            found |= _among(self._words, words)
        if self.form:
            dates = self.column if self.column.dtype.is_temporal() else self.form.read(self.column)
            asked = self.form.read(pl.Series([shown(code) for code in codes], dtype=pl.String))
            spelled, wanted = (StoredCells(each, ".").spelled for each in (dates, asked))
            found |= _among(spelled, wanted.drop_nulls().to_list())
        return found


def _among(cells: pl.Series, values: Sequence[Code]) -> Array:
    found = cells.eq_missing(values[0]) if len(values) == 1 else cells.is_in(values)
    return found.fill_null(False).to_numpy()


def _as_text(column: pl.Series) -> pl.Series:
    if column.dtype.is_nested() or column.dtype in (pl.Object, pl.Binary):
        raise InputError(
            f'Column "{column.name}" holds {column.dtype} values, not numbers or text.',
            column=column.name,
        )
    if isinstance(column.dtype, pl.Datetime):
        return unnamed(column).dt.to_string("%F %T%.f").str.strip_suffix(" 00:00:00")
    return unnamed(column).cast(pl.String)
