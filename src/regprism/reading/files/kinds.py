"""Columns of text as what they hold: numbers, true and false, dates, or words and codes."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import polars as pl

from regprism.errors import InputError
from regprism.prose import quoted
from regprism.reading import cells
from regprism.reading.files import dates, marks
from regprism.reading.files.header import Header
from regprism.reading.files.totals import ends_in_sums, without_subtotals
from regprism.reading.frames import with_changed
from regprism.reading.source import InMemory, unnamed
from regprism.reading.streams import a_little_ahead

GAP = "NA"  # as R writes it; among words it stays, for it is also North America
LARGEST_EXACT = 10**15  # a longer whole number is an id, whose every digit counts
CODE = r"^(?:0[0-9]+|[0-9]{16,})$"
THOUSANDS = r"-?[1-9][0-9]{0,2}\.[0-9]{3}"  # or a fraction

_WHOLE = re.compile(r"-?(?:0|[1-9][0-9]{0,14})")
_FRACTION = re.compile(r"-?[0-9]*\.?[0-9]+[eE][-+]?[0-9]+|-?[0-9]*\.[0-9]+")
_THOUSANDS = re.compile(THOUSANDS)
_PADDED = re.compile(r"\.[0-9]*[1-9]0+$")  # line 12.10 may not be line 12.1
_WORDLESS = r"^[^\p{L}]+$"
_TRUTH = {"true": True, "false": False}


def likely_type(sample: Iterable[str], decimal: str | None) -> type[pl.DataType]:
    """The type that a parser may try on a column. Whatever needs thought is left as text."""
    values = set(sample) - {"", GAP}
    others = [value for value in values if not _WHOLE.fullmatch(value)]
    if values and not others:
        return pl.Int64
    sure = all(map(_FRACTION.fullmatch, others)) and not all(map(_THOUSANDS.fullmatch, others))
    if any(map(_PADDED.search, others)) and len({len(v.partition(".")[2]) for v in others}) > 1:
        return pl.String
    return pl.Float64 if sure and decimal != "," else pl.String


@dataclass(frozen=True)
class Kinds:
    """Decided once for a file, so that each of its batches is read alike."""

    file: str
    decimal: str
    decimals: Mapping[str, str]  # of the columns that show their own
    days: Mapping[str, str]
    timed: frozenset[str]
    doubts: Mapping[str, str]
    notes: tuple[str, ...]

    @classmethod
    def of(cls, frame: pl.DataFrame, decimal: str | None, separator: str, file: str) -> "Kinds":
        text = _text(frame)
        seen = {name: marks.evidence(column, separator) for name, column in text.items()}
        if separator:  # a workbook's typed numbers say nothing about its text
            point = marks.Evidence(frozenset("."))
            seen |= {column.name: point for column in frame if column.dtype == pl.Float64}
        found = marks.Marks(decimal, {}, {}) if decimal else marks.settle(seen, separator, file)
        doubts, notes = dict(found.doubts), list(found.notes)
        for name, mark in found.of_columns.items():
            # A column that stays text is read later with the file's mark, not its own.
            if mark != found.of_file and seen[name].open and _as_numbers(text[name], mark) is None:
                doubts[name] = marks.doubt(name, seen[name].open, file)
        formats = {name: dates.day_formats(column) for name, column in text.items()}
        days = {name: forms[0] for name, forms in formats.items() if len(forms) == 1}
        if unsure := [name for name, forms in formats.items() if len(forms) > 1]:
            notes.append(
                f"The dates in {quoted(unsure, 4)} are kept as text, since nothing shows whether "
                "the day or the month comes first. To use them as dates, save them as 2024-01-31."
            )
        timed = frozenset(
            name for name in days if text[name].str.contains(r"[1-9]0?:|:0?[1-9]").any()
        )
        return cls(file, found.of_file, found.of_columns, days, timed, doubts, tuple(notes))

    def typed(self, frame: pl.DataFrame) -> pl.DataFrame:
        text = _text(frame)
        typed = a_little_ahead(lambda name: self._typed(name, text[name]), text)
        return with_changed(frame, dict(zip(text, typed, strict=True)))

    def _typed(self, name: str, column: pl.Series) -> pl.Series:
        if name in self.days:
            return self._dated(name, column)
        numbers = _as_numbers(column, self.decimals.get(name, self.decimal))
        if numbers is not None:
            return numbers
        if column.drop_nulls()[0].lower() in (*_TRUTH, GAP.lower()):
            words = column.replace(GAP, None).str.to_lowercase()
            if words.is_in(list(_TRUTH)).all():
                return words == "true"
        return column

    def _dated(self, name: str, column: pl.Series) -> pl.Series:
        stamps = dates.as_dates(column, self.days[name])
        if stamps is None:
            raise InputError(
                f'The dates in column "{name}" of {self.file} change their form part of '
                "the way down. Save them all in one form, such as 2024-01-31."
            )
        return stamps if name in self.timed else dates.without_midnight(stamps)


def in_memory(
    frame: pl.DataFrame,
    header: Header,
    notes: Iterable[str],
    decimal: str | None,
    separator: str,
    file: str,
) -> InMemory:
    """The source for a whole table of cells. A workbook has no `separator`."""
    frame, subtotals = without_subtotals(frame)
    notes = [*notes, *subtotals]
    kinds = Kinds.of(frame, decimal, separator, file)
    typed = kinds.typed(frame)
    if ends_in_sums(typed):
        typed = kinds.typed(frame.head(-1))
        notes.append("The last row holds the sums of the rows above it, and is left out.")
    return InMemory(
        names=header.in_use(typed),
        frame=typed,
        labels=header.labels,
        decimal=kinds.decimal,
        doubts=kinds.doubts,
        notes=(*header.notes, *notes, *kinds.notes),
    )


def _text(frame: pl.DataFrame) -> dict[str, pl.Series]:
    return {name: unnamed(frame[name]) for name, kind in frame.schema.items() if kind == pl.String}


def _merges_codes(text: pl.Series, numbers: pl.Series) -> bool:
    padded = text.str.contains(_PADDED.pattern)
    return bool(
        padded.any() and numbers.filter(padded).is_in(numbers.filter(~padded).implode()).any()
    )


def _as_numbers(text: pl.Series, decimal: str) -> pl.Series | None:
    """The column as numbers, if that loses nothing."""
    filled = text.drop_nulls()
    if filled.is_empty():
        return text.cast(pl.Float64)
    if filled[0][0].isalpha() and filled[0].lower() not in ("na", "nan", "inf", "infinity"):
        return None
    text = text.set((text == GAP).fill_null(False), None)
    if text.str.contains(CODE).any():
        return None
    for kind in (pl.Int64, pl.Float64) if decimal == "." else (pl.Int64,):
        if (numbers := text.cast(kind, strict=False)).null_count() == text.null_count():
            return numbers if kind == pl.Int64 or not _merges_codes(text, numbers) else None
    if not text.str.contains(_WORDLESS).all():
        return None
    for part in (text.head(100), text):  # dates and phone numbers fail at once
        if (numbers := cells.numbers(part, decimal)).null_count() > part.null_count():
            return None
    return numbers
