"""Where the table lies among titles, extra header rows, totals and footnotes.

Text files and spreadsheets alike arrive here as rows of trimmed text, with "" for an empty cell.
"""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import zip_longest

import polars as pl

from regprism.data import cells
from regprism.data.frames import distinct_names
from regprism.data.source import unnamed
from regprism.errors import InputError
from regprism.prose import counted, quoted

Row = Sequence[str]

HEAD_ROWS = 200  # the rows that are studied to find the header
MAX_TITLE_ROWS = 60
MAX_FOOTER_ROWS = 30

_NUMBER = re.compile(r"[-+\u2212]?[.,]?\d[\d.,]*(?:[eE][-+]?\d+)?")
_TOTAL = re.compile(
    r"(?i)(?:(?:grand|overall|trial|column) )?(?:(?:sub)?totals?|sum|means?|average|avg|median"
    r"|summe|gesamt|mittelwert|moyenne|totale|totaal|promedio):?"
)
# Max and SD are also a person and a state, so these count only next to a total or a blank row.
_STATISTIC = re.compile(
    r"(?i)(?:n|count|min(?:imum)?|max(?:imum)?|s\.?[de]\.?[dm]?|st(?:d|d?\.? ?dev)\.?|lsd|cv)"
    r"(?: ?\(?[\d.,]*%?\)?)?:?"
)
_SAYS_NOTHING = ("", "Response", "Open-Ended Response")  # SurveyMonkey's second header row


@dataclass(frozen=True)
class Header:
    names: tuple[str, ...]
    made_up: frozenset[str]  # the names of columns that had none
    labels: Mapping[str, str]
    body: int  # the first row of data
    notes: tuple[str, ...]

    def in_use(self, rows: pl.DataFrame) -> tuple[str, ...]:
        """The names, less those of columns with neither a name nor a value."""
        return tuple(name for name in self.names if name not in self.made_up or rows[name].count())


def find_header(rows: Sequence[Row], file: str) -> Header:
    head = _Head(rows)
    if not head.width:
        raise InputError(f"{file} is empty.")
    top = head.names_row()
    if _is_data(rows[top]):
        raise InputError(
            f"{file} starts with numbers ({quoted(rows[top], 3)}) where the names of its columns "
            "should be. Add a row of names."
        )
    body = top + 1
    while body < min(top + 4, len(rows) - 1) and head.describes_columns(body):
        body += 1
    above = rows[top - 1] if top and _filled(rows[top - 1]) > 1 else []
    given = _with_groups(rows[top], above)
    names, notes = distinct_names(given)
    made_up = frozenset(name for name, text in zip(names, given, strict=True) if not text)
    questions = rows[top + 1] if body > top + 1 and not _is_total(rows[top + 1]) else []
    labels = {
        name: " ".join(text.split())
        for name, text in zip(names, questions, strict=False)
        if text not in ("", name) and "ImportId" not in text
    }
    if titles := [row for row in rows[:top] if any(row)]:
        notes.append(
            f"The column names are in row {top + 1}; left out above them: {_shown(titles)}."
        )
    if body > top + 1:
        extra = rows[top + 1 : body]
        notes.append(
            f"{counted(len(extra), 'row')} below the column names "
            f"{'holds' if len(extra) == 1 else 'hold'} no data: {_shown(extra)}."
        )
    return Header(names, made_up, labels, body, tuple(notes))


def find_footer(last: Sequence[Row], first: Sequence[Row]) -> tuple[int, list[str]]:
    """How many of the `last` rows are totals, footnotes or blank, given the `first` data rows."""
    earlier = [row for row in (*first, *last) if _filled(row) > 1]
    if not earlier:
        return 0, []
    end = len(last)
    while end and _is_footer(last[end - 1], last[: end - 1], first):
        end -= 1
    dropped = [row for row in last[end:] if any(row)]
    return len(last) - end, [f"Left out below the data: {_shown(dropped)}."] if dropped else []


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


@dataclass(frozen=True)
class _Head:
    rows: Sequence[Row]

    @cached_property
    def width(self) -> int:
        return max(map(_filled, self.rows), default=0)

    @cached_property
    def numeric(self) -> list[int]:
        """The columns that hold mostly numbers, judged well below any titles."""
        wide = [row for row in self.rows if _filled(row) > min(1, self.width - 1)]
        columns = zip_longest(*wide[len(wide) // 2 :][-12:], fillvalue="")
        return [
            position
            for position, column in enumerate(columns)
            if 2 * sum(map(bool, map(_NUMBER.fullmatch, column))) >= _filled(column) > 0
        ]

    def has_words(self, index: int) -> bool:
        """Whether a row has words where numbers belong."""
        under = [cell for cell in self._in_numeric_columns(index) if not _NUMBER.fullmatch(cell)]
        return not all(map(cells.is_no_answer, under))

    def is_heading(self, index: int) -> bool:
        """Whether a row has words, and only words, where numbers belong."""
        under = self._in_numeric_columns(index)
        if any(map(_NUMBER.fullmatch, under)) or not self.has_words(index):
            return False
        return cells.numbers(pl.Series(under)).is_null().all()

    def describes_columns(self, index: int) -> bool:
        """Whether a row under the names holds question text, units or totals."""
        row = self.rows[index]
        if any("ImportId" in cell for near in self.rows[index : index + 2] for cell in near[:1]):
            return True
        if not (self.is_heading(index) or _is_total(row)):
            return False
        # An answer comes again further down; a unit or a question does not.
        words = {(at, cell) for at, cell in enumerate(row) if cell and not _NUMBER.fullmatch(cell)}
        words = {(at, cell) for at, cell in words if not cells.is_no_answer(cell)}
        again = not all(words.isdisjoint(enumerate(later)) for later in self.rows[index + 1 :])
        return not again and not (self._has_id(row) and len(self.numeric) < 2)

    def names_row(self) -> int:
        start = self._after_preamble()
        reach = range(start, min(start + MAX_TITLE_ROWS, len(self.rows)))
        filled = [index for index in reach if any(self.rows[index])]
        top = next((index for index in filled if self._is_wide(index)), filled[0] if filled else 0)
        if not self.has_words(top) and self._in_numeric_columns(top):
            # These are data already, under a header with many empty names.
            least = 1 if self.width <= 2 or _NUMBER.fullmatch(self.rows[top][0]) else 2
            above = [i for i in filled if i < top and _filled(self.rows[i]) >= least]
            top = next(filter(self.is_heading, reversed(above)), top)
        while top + 2 < len(self.rows) and self._is_outdone(top):
            top += 1
        return top

    def _after_preamble(self) -> int:
        """Past details of the export, which a blank row parts from a header at least as wide."""
        start = widest = 0
        for index in range(1, min(MAX_TITLE_ROWS, len(self.rows) - 1)):
            widest = max(widest, _filled(self.rows[index - 1]))
            if any(self.rows[index - 1]) or not self.is_heading(index):
                continue
            size, brief = _filled(self.rows[index]), index <= min(10, len(self.rows) / 2)
            if (size > widest or (size == widest == 2 and brief)) and (widest <= 2 or brief):
                start = index
        return start

    def _is_wide(self, index: int) -> bool:
        row = self.rows[index]
        aside = row[0].startswith("# ") or (row[0].endswith(":") and _filled(row) <= 2)
        return 2 * _filled(row) > self.width and not aside

    def _is_outdone(self, index: int) -> bool:
        """Whether the next row names more columns than this one, which then names groups."""
        row, below = self.rows[index : index + 2]
        if not (self.is_heading(index + 1) and self.describes_columns(index + 1)):
            return False
        if any("ImportId" in near[0] for near in self.rows[index + 1 : index + 3] if near):
            return False
        pairs = list(zip_longest(row, below, fillvalue=""))
        unnamed = any(lower and not upper for upper, lower in pairs[1:])
        return unnamed or len({*row} - {""}) < len({*below} - {""})

    def _has_id(self, row: Row) -> bool:
        """Whether a row starts like the data do, with a name that has a number in it."""
        return 0 not in self.numeric and any(map(str.isdigit, row[0]))

    def _in_numeric_columns(self, index: int) -> list[str]:
        row = self.rows[index]
        return [row[at] for at in self.numeric if at < len(row) and row[at]]


def _with_groups(names: Row, above: Row) -> list[str]:
    """Complete empty and repeated names from the row above, whose merged cells reach rightwards."""
    counts, group, completed = Counter(names), "", []
    for name, upper in zip(names, [*above, *[""] * len(names)], strict=False):
        group = upper or group
        if name in _SAYS_NOTHING:
            completed.append(upper or name)
        else:
            completed.append(f"{group}, {name}" if group and counts[name] > 1 else name)
    return completed


def _is_footer(row: Row, before: Sequence[Row], first: Sequence[Row]) -> bool:
    words = [cell for cell in row if cell]
    if not words:
        return True
    at = row.index(words[0])
    others = [*before, *(other for other in first if other != row)]
    if any(other[at : at + 1] == row[at : at + 1] for other in others):
        return False  # a value of that column, such as the brand Total
    if _is_total(row):
        return True
    if _is_total(row, _STATISTIC):
        above = [other for other in before if not _is_total(other, _STATISTIC)]
        return bool(above) and (_is_total(above[-1]) or not any(above[-1]))
    if _NUMBER.fullmatch(words[0]) or words[0] != row[0]:
        return False
    if words[0].startswith(("*", "```", "# ", "©")) or words[0].endswith(":"):
        return len(words) == 1 or (len(words) == 2 and not _NUMBER.fullmatch(words[1]))
    # A lone cell is a footnote if it stands apart, or is wordier than the column's own cells.
    wordiest = max((other[0].count(" ") for other in others if _filled(other) > 1), default=0)
    apart = bool(before) and not any(before[-1])
    return len(words) == 1 and (apart or words[0].count(" ") > wordiest)


def _is_total(row: Row, label: re.Pattern[str] = _TOTAL) -> bool:
    """Whether a row starts with such a label, and has no other words."""
    first, *rest = [cell for cell in row if cell] or [""]
    return bool(label.fullmatch(first)) and all(
        _NUMBER.search(cell) or cells.is_no_answer(cell) for cell in rest
    )


def _is_data(names: Row) -> bool:
    """Years or item numbers can be names; repeated or fractional numbers cannot."""
    filled = [name for name in names if name]
    if not all(map(_NUMBER.fullmatch, filled)):
        return False
    return len(set(filled)) < len(filled) or not all(map(str.isdigit, filled))


def _filled(row: Row) -> int:
    return len(row) - row.count("")


def _shown(rows: Sequence[Row]) -> str:
    lines = (" ".join(" ".join(row).split()) for row in rows)
    return quoted((line if len(line) <= 40 else f"{line[:37]}..." for line in lines), 3)
