"""Columns of text as what they hold: numbers, true and false, or words and codes."""

import re
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import filterfalse

import polars as pl

from regprism.errors import Problem
from regprism.prose import quoted
from regprism.reading import cells
from regprism.reading.cells import NA
from regprism.reading.files import decimals
from regprism.reading.files.distinct import DistinctCells
from regprism.reading.files.header import Header
from regprism.reading.files.totals import ends_in_sums, without_subtotals
from regprism.reading.frames import unmistakable, with_changed
from regprism.reading.source import InMemory, unnamed
from regprism.reading.streams import a_little_ahead

LARGEST_EXACT = 10**15  # a longer whole number is an id, whose every digit counts
CODE = r"^(?:0[0-9]+|[0-9]{16,}|[0-9]+E[0-9]+)$"
THOUSANDS = r"-?[1-9][0-9]{0,2}\.[0-9]{3}"  # or a fraction
PADDED = r"\.[0-9]*[1-9]0+$"  # line 12.10 may not be line 12.1
WHOLE = r"-?(?:0|[1-9][0-9]*)"

_TRIMMED = rf"(?:{WHOLE}|(?:{WHOLE}|-?)\.(?:0|[0-9]*[1-9]))(?:[eE][-+][0-9]+)?"
_WORDLESS = r"^[^\p{L}]+$"
_WORD = r"(?i)^[^0-9]*[\p{L}--[aefilnrstuy]]"  # has a letter that NA, true or infinity has not
_TRUTH = {"true": True, "false": False}


def number_shape(sample: Iterable[str], decimal: str | None) -> str | None:
    """The pattern of a column's numbers, if it spells each number one way and needs no thought."""
    values = set(sample) - {"", NA}
    fractions = list(filterfalse(re.compile(WHOLE).fullmatch, values))
    if not fractions:
        return WHOLE if values else None
    if decimal == "," or all(re.fullmatch(THOUSANDS, value) for value in fractions):
        return None
    fixed = rf"(?:{WHOLE}|-?)\.[0-9]{{{len(fractions[0].partition('.')[2]) or 1}}}"
    fitting = (each for each in (_TRIMMED, fixed) if all(map(re.compile(each).fullmatch, values)))
    return next(fitting, None)


@dataclass(frozen=True)
class ColumnTypes:
    """Decided once for a file, so that each of its batches is read alike."""

    decimal: str
    decimals: Mapping[str, str]  # of the columns that show their own
    lists: frozenset[str]  # the columns of ticked boxes, such as 1,3
    shares: frozenset[str]  # the columns in which 40% stands beside 0.35
    doubts: Mapping[str, Problem]
    notes: Sequence[str]
    na_for_gaps: bool

    @classmethod
    def of(
        cls,
        frame: pl.DataFrame,
        distinct: DistinctCells,
        decimal: str | None,
        separator: str,
        file: str,
    ) -> "ColumnTypes":
        odd = distinct.holding(rf"[.,][0-9]|%$|^{NA}$")
        text = {name: unnamed(frame[name]) for name in odd}
        seen = {name: decimals.evidence(text[name], separator) for name in odd}
        if separator:  # a workbook's typed numbers say nothing about its text
            point = decimals.DecimalEvidence(frozenset("."))
            seen |= {column.name: point for column in frame if column.dtype == pl.Float64}
        found = (
            decimals.DecimalMarks(decimal, {}, {})
            if decimal
            else decimals.settle(seen, separator, file)
        )
        doubts = dict(found.doubts)
        for name, mark in found.of_columns.items():
            # A column that stays text is read later with the file's mark, not its own.
            if mark != found.of_file and seen[name].open and _as_numbers(text[name], mark) is None:
                doubts[name] = decimals.doubt(name, seen[name].open, file)
        lists = frozenset(name for name, column in seen.items() if column.lists and not decimal)
        gaps = any(cells.has_na_for_gaps(text[name]) for name in odd)
        shares = [n for n in odd if _mixes_shares(text[n], found.of_columns.get(n, found.of_file))]
        notes = [*found.notes]
        if shares:
            notes.append(f"Beside the fractions in {quoted(shares, 4)}, 40% is read as 0.4.")
        return cls(found.of_file, found.of_columns, lists, frozenset(shares), doubts, notes, gaps)

    def typed(
        self, frame: pl.DataFrame, distinct: DistinctCells, named: Collection[str] = ()
    ) -> pl.DataFrame:
        worded = {*named, *self.lists} | set(distinct.holding(_WORD)) - self.shares
        unsure = (n for n, kind in frame.schema.items() if kind == pl.String and n not in worded)
        text = {name: unnamed(frame[name]) for name in unsure}
        typed = a_little_ahead(lambda name: self._typed(name, text[name]), text)
        return with_changed(frame, dict(zip(text, typed, strict=True)))

    def _typed(self, name: str, column: pl.Series) -> pl.Series:
        decimal = self.decimals.get(name, self.decimal)
        if name in self.shares:
            fractions = unmistakable(cells.numbers(column, decimal) / 100)
            column = fractions.zip_with(column.str.ends_with("%") & fractions.is_not_null(), column)
        numbers = _as_numbers(column, decimal)
        if numbers is not None:
            return numbers
        if column.drop_nulls()[0].lower() in (*_TRUTH, NA.lower()):
            words = column.replace(NA, None).str.to_lowercase()
            if words.is_in(list(_TRUTH)).all():
                return words == "true"
        return column


def in_memory(
    frame: pl.DataFrame,
    distinct: DistinctCells,
    spelled: Callable[[Sequence[str]], pl.DataFrame],
    header: Header,
    notes: Iterable[str],
    decimal: str | None,
    separator: str,
    file: str,
) -> InMemory:
    """The source for a whole table of cells. A workbook has no `separator`.

    `spelled` gives columns as the file spells them.
    """
    kept, subtotals = without_subtotals(frame, distinct)
    notes = [*notes, *subtotals]
    if subtotals:
        distinct = DistinctCells.of(frame := frame[kept])
    kinds = ColumnTypes.of(frame, distinct, decimal, separator, file)
    typed = kinds.typed(frame, distinct)
    if ends_in_sums(typed):
        frame, kept = frame.head(-1), kept.head(-1)
        typed = kinds.typed(frame, DistinctCells.of(frame))
        notes.append("The last row holds the sums of the rows above it, and is left out.")
    return InMemory(
        names=header.in_use(typed),
        frame=typed,
        spelled=lambda names: spelled(names)[kept],
        decimal=kinds.decimal,
        doubts=kinds.doubts,
        na_for_gaps=kinds.na_for_gaps,
        notes=[*header.notes, *notes, *kinds.notes],
        **header.described,
    )


def _mixes_shares(text: pl.Series, decimal: str) -> bool:
    """A spreadsheet stores 35% as 0.35, and may hold a 40% as text beside it."""
    typed = text.str.ends_with("%")
    if not typed.any() or typed.all():
        return False
    sizes = cells.numbers(text, decimal).abs().replace(0, None)
    percent, bare = (sizes.filter(each).median() for each in (typed, ~typed))
    if not (isinstance(percent, float) and isinstance(bare, float)):
        return False
    return bare < percent / (10 if bare < 1 else 30)


def _merges_codes(text: pl.Series, numbers: pl.Series) -> bool:
    padded = text.str.contains(PADDED)
    return bool(
        padded.any() and numbers.filter(padded).is_in(numbers.filter(~padded).implode()).any()
    )


def _as_numbers(text: pl.Series, decimal: str) -> pl.Series | None:
    """The column as numbers, if that loses nothing."""
    if not text.count():
        return text.cast(pl.Float64)
    text = text.set((text == NA).fill_null(False), None)
    if text.str.contains(CODE).any():
        return None
    if (numbers := text.cast(pl.Int64, strict=False)).count() == text.count():
        return numbers
    if (numbers := cells.plain_numbers(text, decimal)).count() == text.count():
        return None if decimal == "." and _merges_codes(text, numbers) else numbers
    if not text.str.contains(_WORDLESS).all():
        return None
    for part in (text.head(100), text):  # dates and phone numbers fail at once
        if (numbers := cells.numbers(part, decimal)).null_count() > part.null_count():
            return None
    return numbers
