"""Totals, subtotals and footnotes, which must not be analysed as rows of data."""

import re
from collections.abc import Sequence
from itertools import takewhile

import polars as pl

from regprism import words
from regprism.prose import counted, quoted
from regprism.reading import cells
from regprism.reading.files.distinct import DistinctCells
from regprism.reading.source import unnamed

Row = Sequence[str]  # trimmed text, with "" for an empty cell: how a file's edges are studied

NUMBER = re.compile(r"[-+\u2212]?[.,]?\d(?:[\d.,]|[\s'\u2019]\d{3})*(?:[eE][-+]?\d+)?")

MAX_FOOTER_ROWS = 30
STRAY_GAP = 10  # blank rows, past which a lone cell is no row of the table

_LEAST_COUNTS = 3  # numbers in columns of words, which no slip of a respondent's explains


def filled(row: Row) -> int:
    return len(row) - row.count("")


def shown(rows: Sequence[Row]) -> str:
    lines = (" ".join(" ".join(row).split()) for row in rows)
    return quoted((line if len(line) <= 40 else f"{line[:37]}..." for line in lines), 3)


def find_footer(last: Sequence[Row], first: Sequence[Row]) -> tuple[int, list[str]]:
    """How many of the `last` rows are totals, footnotes or blank, given the `first` data rows."""
    if not any(filled(row) > 1 for row in (*first, *last)):
        return 0, []
    end = len(last)
    while end and _is_footer(last[end - 1], last[: end - 1], first):
        end -= 1
    dropped = [row for row in last[end:] if any(row)]
    # Any other row may be a respondent's own words, which no report quotes.
    totals = [row for row in dropped if _names_a_statistic(row)]
    what = [shown(totals)] if totals else []
    if others := len(dropped) - len(totals):
        what.append(f"{counted(others, 'row')} of notes, counts or stray cells")
    return len(last) - end, [f"Left out below the data: {'; '.join(what)}."] if what else []


def is_total(row: Row) -> bool:
    return words.ANY.says(_label(row), "total", "subtotal")


def without_subtotals(frame: pl.DataFrame, distinct: DistinctCells) -> tuple[pl.Series, list[str]]:
    """The rows to keep. A spreadsheet closes the rows of North with Subtotal or North Total."""
    cells = distinct.cells["cell"]
    phrases = [*words.ANY.phrases("total"), *words.ANY.phrases("subtotal")]
    phrases += [phrase.capitalize() for phrase in phrases if not phrase.isascii()]
    hopeful = cells.filter(cells.str.contains_any(phrases, ascii_case_insensitive=True))
    groups = {cell: _group_closed_by(cell) for cell in hopeful.unique()}
    known = set(cells.filter(cells.is_in(list(filter(None, groups.values())))))
    groups = {cell: group for cell, group in groups.items() if group == "" or group in known}
    for name in distinct.columns_of(cells.is_in(list(groups))) if groups else ():
        text = unnamed(frame[name])
        group = text.replace_strict(groups, default=None, return_dtype=pl.String)
        closes = ((group == "") | (group == text.shift())).fill_null(False)
        if count := int(closes.sum()):
            return (~closes).arg_true(), [f"Left out {counted(count, 'row')} of subtotals."]
    return pl.int_range(frame.height, dtype=pl.UInt32, eager=True), []


def _group_closed_by(cell: str) -> str | None:
    """North, for North Total; "" for a bare Subtotal; None for any other cell."""
    if words.ANY.says(cell, "subtotal"):
        return ""
    group, _, last = cell.rpartition(" ")
    return group if group and words.ANY.says(last, "total", "subtotal") else None


def ends_in_sums(frame: pl.DataFrame) -> bool:
    """Whether each number in the last row is the sum of those above it, whatever its label."""
    telling = False
    for column in map(unnamed, frame) if frame.height else ():
        if column.dtype.is_numeric() and (last := column[-1]) is not None:
            above = column.head(-1).cast(pl.Float64).fill_nan(None)
            if not abs(above.sum() - last) <= 1e-6 * abs(last):
                return False
            telling |= last != 0 and (above != 0).sum() > 3
    return telling


def _is_footer(row: Row, before: Sequence[Row], first: Sequence[Row]) -> bool:
    if not any(row):
        return True
    if filled(row) == 1 and len(before) >= STRAY_GAP and not any(map(any, before[-STRAY_GAP:])):
        return True
    lead = next(filter(None, row))
    at = row.index(lead)
    others = [other for other in (*before, *(r for r in first if r != row)) if len(other) > at]
    column = [other[at] for other in others if other[at] and filled(other) > 1]
    if _holds_counts(row, [*before, *(other for other in first if other != row)]):
        return True
    if NUMBER.fullmatch(lead) or (lead in column and not words.ANY.says(lead, "subtotal")):
        return False  # a value of that column, such as the brand Total
    apart = bool(before) and not any(before[-1])
    if _is_summary(row, before, apart or 2 * sum(map(_is_number, column)) > len(column)):
        return True
    if at == 0 and (lead.startswith(("*", "```", "# ", "©")) or lead.endswith(":")):
        return filled(row) <= 2 and not any(map(_is_number, row))
    # A lone cell is a footnote if it stands apart, or is wordier than the column's own cells.
    wordiest = max((cell.count(" ") for cell in column), default=0)
    return at == 0 and filled(row) == 1 and (apart or lead.count(" ") > wordiest)


def _is_summary(row: Row, before: Sequence[Row], out_of_place: bool) -> bool:
    """The label Total is enough. One such as Mean yield or LSD 5% must be placed unlike data."""
    if is_total(row):
        return True
    if not _names_a_statistic(row):
        return False
    block = list(takewhile(lambda other: _names_a_statistic(other) or not any(other), before[::-1]))
    return out_of_place or any(is_total(other) or not any(other) for other in block)


def _holds_counts(row: Row, others: Sequence[Row]) -> bool:
    """Whether a row has only numbers, most of them in columns that hold none."""
    if not all(_is_number(cell) for cell in row if cell):
        return False
    worded = 0
    for at in (at for at, cell in enumerate(row) if cell):
        column = [other[at] for other in others if at < len(other) and other[at]]
        worded += len(column) > 4 and not any(
            cell[0].isdigit() or cell[-1].isdigit() for cell in column
        )
    return worded >= max(_LEAST_COUNTS, filled(row) / 2)


def _names_a_statistic(row: Row) -> bool:
    """Whether its label starts with such words. N must stand alone."""
    label = re.findall(r"[^\W_]+", _label(row))
    starts = ["".join(label[:count]) for count in (1, 2, 3)]
    return any(
        words.ANY.says(start, "total", "subtotal", "statistic")
        for start in starts
        if len(start) > 1 or len(label) == 1
    )


def _label(row: Row) -> str:
    """A row's first cell, if it has no other words."""
    first, *rest = [cell for cell in row if cell] or [""]
    return (
        first
        if all(_is_number(cell.strip("%$€£ ")) or cells.is_no_answer(cell) for cell in rest)
        else ""
    )


def _is_number(cell: str) -> bool:
    return bool(NUMBER.fullmatch(cell))
