"""Which row names the columns, among titles, group names, question text and units."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, islice, repeat, zip_longest
from typing import Any

import polars as pl

from regprism import words
from regprism.errors import Fix, InputError
from regprism.prose import counted, quoted
from regprism.reading import cells
from regprism.reading.files.totals import NUMBER, Row, filled, is_total, shown
from regprism.reading.frames import distinct_names

HEAD_ROWS = 200  # the rows that are studied to find the header
MAX_TITLE_ROWS = 60

_LEAST_ANSWERS = 6  # below a cell, to show that its column repeats a few
_UNIT = re.compile(
    r"[(\[].*[)\]]"
    r"|\S+ ?/ ?\S+"
    r"|(?!.*([^\W\d]{4}|[\u3000-\ud7ff])).*"  # too short for a word
)
_LONGEST_UNIT = 24  # letters, as in "days after sowing"


@dataclass(frozen=True)
class Header:
    names: tuple[str, ...]
    made_up: frozenset[str]  # the names of columns that had none
    labels: Mapping[str, str]
    questions: Mapping[str, str]
    body: int  # the first row of data
    notes: tuple[str, ...]

    @property
    def described(self) -> dict[str, Any]:
        """As fields of a Source. pandas and R give no name to the first column, their index."""
        index = self.made_up.intersection(self.names[:1])
        return {"labels": self.labels, "questions": self.questions, "index": index}

    def in_use(self, rows: pl.DataFrame) -> tuple[str, ...]:
        """The names, less those of columns with neither a name nor a value."""
        return tuple(name for name in self.names if name not in self.made_up or rows[name].count())


def find_header(rows: Sequence[Row], file: str, header_row: int | None) -> Header:
    head = _Head(rows)
    if not head.width:
        raise InputError(f"{file} is empty.")
    top = head.names_row() if header_row is None else header_row - 1
    if not any(rows[top] if top < len(rows) else ()):
        raise InputError(
            f"Row {top + 1} of {file} is empty, so it cannot be the `header_row`.",
            Fix(
                f"The names are in row {head.names_row() + 1}", {"header_row": head.names_row() + 1}
            ),
        )
    if header_row is None and _is_data(rows[top]):
        raise InputError(
            f"{file} starts with numbers ({quoted(rows[top], 3)}) where the names of its columns "
            "should be. Add a row of names.",
            Fix("Those are the names", {"header_row": top + 1}),
        )
    body = top + 1
    while body < min(top + 4, len(rows) - 1) and head.describes_columns(body):
        body += 1
    above = rows[top - 1] if top and filled(rows[top - 1]) > 1 else []
    groups = _groups(rows[top], above)
    given = _with_groups(rows[top], above, groups)
    names, notes = distinct_names(given)
    made_up = frozenset(name for name, text in zip(names, given, strict=True) if not text)
    below = rows[top + 1] if body > top + 1 and not is_total(rows[top + 1]) else []
    labels = _labels(names, rows[top], below)
    if titles := [row for row in rows[:top] if any(row)]:
        notes.append(
            f"The column names are in row {top + 1}; left out above them: {shown(titles)}."
        )
    if body > top + 1:
        extra = rows[top + 1 : body]
        notes.append(
            f"{counted(len(extra), 'row')} below the column names "
            f"{'holds' if len(extra) == 1 else 'hold'} no data: {shown(extra)}."
        )
    questions = {name: group for name, group in zip(names, groups, strict=True) if group}
    if _is_title(above, rows[top], given):
        questions = {}
    return Header(names, made_up, labels, questions, body, tuple(notes))


@dataclass(frozen=True)
class _Head:
    rows: Sequence[Row]

    @cached_property
    def width(self) -> int:
        return max(map(filled, self.rows), default=0)

    @cached_property
    def columns(self) -> list[Row]:
        return list(zip_longest(*self.rows, fillvalue=""))

    @cached_property
    def numeric(self) -> list[int]:
        """The columns that hold mostly numbers, judged well below any titles."""
        wide = [row for row in self.rows if filled(row) > min(1, self.width - 1)]
        columns = zip_longest(*wide[len(wide) // 2 :][-12:], fillvalue="")
        return [
            position
            for position, column in enumerate(columns)
            if 2 * sum(map(bool, map(NUMBER.fullmatch, column))) >= filled(column) > 0
        ]

    def has_words(self, index: int) -> bool:
        """Whether a row has words where numbers belong."""
        under = [cell for cell in self._in_numeric_columns(index) if not NUMBER.fullmatch(cell)]
        return not all(map(cells.is_no_answer, under))

    def is_heading(self, index: int) -> bool:
        """Whether a row has words, and only words, where numbers or other answers belong."""
        under = [cell for at, cell in self._telling(index) if at in self.numeric]
        if any(map(NUMBER.fullmatch, under)):
            return False
        if all(map(cells.is_no_answer, under)):
            return self._holds_no_answers(index)
        return cells.numbers(pl.Series(under)).is_null().all()

    def describes_columns(self, index: int) -> bool:
        """Whether a row under the names holds question text, units or totals."""
        row = self.rows[index]
        if any("ImportId" in cell for near in self.rows[index : index + 2] for cell in near[:1]):
            return True
        if {*row} - {""} == {"-"}:  # no column has a unit
            return True
        asks = 2 * sum(cell.endswith("?") for cell in row) > max(filled(row), 2)
        if not (asks or self.is_heading(index) or is_total(row)):
            return False
        # An answer comes again further down; a unit or a question does not.
        worded = [(at, cell) for at, cell in self._telling(index) if not NUMBER.fullmatch(cell)]
        again = any(
            cell in self.columns[at][index + 1 :] and not cells.is_no_answer(cell)
            for at, cell in worded
        )
        return not again and not (self._has_id(row) and len(self.numeric) < 2)

    def _holds_no_answers(self, index: int) -> bool:
        """Whether its cells are strangers to all the columns that repeat a few answers.

        One respondent may be alone in an answer, so a row of one word needs a further sign.
        """
        strangers: dict[str, set[str]] = {}
        for at, cell in self._telling(index):
            below = [other for other in self.columns[at][index + 1 :] if other]
            if len(below) >= max(2 * len(set(below)), _LEAST_ANSWERS):
                if cell in below:
                    return False
                strangers[cell] = set(below)
        elsewhere = {cell for row in self.rows[index + 1 :] for cell in row}
        if not strangers or any(
            cell in elsewhere or _is_answer(cell, others) for cell, others in strangers.items()
        ):
            return False
        known = any(words.ANY.says(cell, "subheading") for cell in strangers)
        return known or len(strangers) > 1 or self._lacks_ids(index)

    def _telling(self, index: int) -> list[tuple[int, str]]:
        """A row's cells and their places, but for tick boxes, whose heading is their one answer."""
        found = [(at, cell) for at, cell in enumerate(self.rows[index]) if cell]
        if not self._lacks_ids(index):
            return found
        return [(at, c) for at, c in found if {*self.columns[at][index + 1 :]} - {""} != {c}]

    def _lacks_ids(self, index: int) -> bool:
        """Whether a row starts empty, where each row below has a cell of its own."""
        below = [row[0] for row in self.rows[index + 1 : index + 21] if any(row)]
        return not self.columns[0][index] and all(below) and 2 * len(set(below)) > len(below) > 2

    def names_row(self) -> int:
        start = self._after_preamble()
        reach = range(start, min(start + MAX_TITLE_ROWS, len(self.rows)))
        used = [index for index in reach if any(self.rows[index])]
        top = next((index for index in used if self._is_wide(index)), used[0] if used else 0)
        if not self.has_words(top) and self._in_numeric_columns(top):
            # These are data already, under a header with many empty names.
            least = 1 if self.width <= 2 or NUMBER.fullmatch(self.rows[top][0]) else 2
            above = [i for i in used if i < top and filled(self.rows[i]) >= least]
            top = next(filter(self.is_heading, reversed(above)), top)
        while top + 2 < len(self.rows) and self._is_outdone(top):
            top += 1
        return top

    def _after_preamble(self) -> int:
        """Past details of the export, which a blank row parts from a header at least as wide."""
        start = widest = 0
        for index in range(1, min(MAX_TITLE_ROWS, len(self.rows) - 1)):
            widest = max(widest, filled(self.rows[index - 1]))
            if any(self.rows[index - 1]) or not self.is_heading(index):
                continue
            size, brief = filled(self.rows[index]), index <= min(10, len(self.rows) / 2)
            if (size > widest or (size == widest == 2 and brief)) and (widest <= 2 or brief):
                start = index
        return start

    def _is_wide(self, index: int) -> bool:
        row = self.rows[index]
        aside = row[0].startswith("# ") or (row[0].endswith(":") and filled(row) <= 2)
        return 2 * filled(row) > self.width and not aside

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


def _is_answer(cell: str, others: set[str]) -> bool:
    """Whether a cell could be one more answer in a column that holds the others."""
    carries_number = any(map(str.isdigit, cell)) and cells.numbers(pl.Series([cell])).count()
    if carries_number or cells.is_no_answer(cell):
        return True
    # Such as 65+ beside 18-24.
    if cell[0].isdigit() and any(other[0].isdigit() for other in others):
        return True
    return words.scale([cell, *others]) is not None


def _is_unit(text: str) -> bool:
    named = len(text) <= _LONGEST_UNIT and "?" not in text and words.ANY.mentions(text, "unit")
    return named or bool(_UNIT.fullmatch(text))


def _placeholders(upper: Row, lower: Row) -> set[str]:
    """What a survey tool writes under each question that has one column, such as Response."""
    times = Counter(upper)
    alone = Counter(
        cell
        for at, (cell, own) in enumerate(zip(lower, upper, strict=False))
        if own and times[own] == 1 and all(upper[at + 1 : at + 2])
    )
    repeated = {cell for cell, count in alone.items() if count > 1 and not _is_unit(cell)}
    brief = {cell for cell in repeated if cell.count(" ") < 4 and "?" not in cell}
    return {"", *brief, *(cell for cell in set(lower) if words.ANY.says(cell, "subheading"))}


def _labels(names: Sequence[str], upper: Row, below: Row) -> dict[str, str]:
    """Question text takes the place of a name. A unit says nothing by itself, so it joins it."""
    idle = _placeholders(upper, below)
    texts = {
        name: " ".join(text.split())
        for name, text in zip(names, below, strict=False)
        if text not in idle and text != name and "ImportId" not in text
    }
    if 2 * sum(map(_is_unit, texts.values())) < len(texts):
        return texts
    units = {name: re.sub(r"^[(\[](.*)[)\]]$", r"\1", text) for name, text in texts.items()}
    return {
        name: f"{name} ({unit})" for name, unit in units.items() if not cells.names_nothing(unit)
    }


def _groups(names: Row, above: Row) -> list[str]:
    """The cell above each name. Merged cells reach rightwards."""
    groups = [""]
    for upper in islice(chain(above, repeat("")), len(names)):
        groups.append(" ".join(upper.split()) or groups[-1])
    return groups[1:]


def _is_title(above: Row, row: Row, names: Row) -> bool:
    """Whether the row above the names is a title or a detail of the export, and names no groups."""
    if len(above) < len(names) or any(map(NUMBER.fullmatch, above)) or above[0].endswith(":"):
        return True
    completes_names = list(row) != list(names)
    return not completes_names and not above[-1] and all(above[: filled(above)])


def _with_groups(names: Row, above: Row, groups: Row) -> list[str]:
    """Empty and repeated names, completed from the row above."""
    counts, idle, completed = Counter(names), _placeholders(above, names), []
    for name, upper, group in zip(names, chain(above, repeat("")), groups, strict=False):
        if name in idle:
            completed.append(upper or name)
        else:
            completed.append(f"{group}, {name}" if group and counts[name] > 1 else name)
    return completed


def _is_data(names: Row) -> bool:
    """Years or item numbers can be names; repeated or fractional numbers cannot."""
    given = [name for name in names if name]
    if not all(map(NUMBER.fullmatch, given)):
        return False
    return len(set(given)) < len(given) or not all(map(str.isdigit, given))
