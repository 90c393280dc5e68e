"""A display table written out as text, for the terminal, the page and the slides."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Any

import numpy as np

from regprism.document import HeatMap, Table
from regprism.report.rounding import Rounding, roundings
from regprism.report.text import visible, width

WIDEST_NUMBER = 32
WIDEST_WORD = 16  # of a header


@dataclass(frozen=True)
class Written:
    """One column, with a cell and a mark (often empty) for each row."""

    header: str
    group: str
    cells: list[str]
    marks: list[str]
    is_text: bool
    is_marked: bool

    def least_width(self, text: int) -> int:
        """In characters, if words in the cells may be wrapped down to a width of `text`."""
        cells = max(map(width, self.cells), default=0)
        word = max(map(width, self.header.split()), default=1)
        return max(min(cells, text if self.is_text else WIDEST_NUMBER), min(word, WIDEST_WORD))


def written(table: Table, rows: int | None = None) -> list[Written]:
    """The table's columns, cut to the first so many rows."""
    columns = []
    for column, rounding in zip(table.columns, roundings(table.columns), strict=True):
        cells = [rounding(value) for value in column.values[:rows]]
        marks = [visible(mark) for mark in column.marks[:rows]] or [""] * len(cells)
        header, group = visible(column.header), visible(column.group)
        columns.append(Written(header, group, cells, marks, column.format == "text", any(marks)))
    return columns


def heat_cells(chart: HeatMap) -> list[list[str]]:
    """Each value with its mark. The colour carries the size, so two digits are enough."""
    rounding = Rounding.of(chart.values, chart.format, digits=2)
    marks = chart.marks or [[""] * len(chart.columns)] * len(chart.rows)
    forms = np.where(np.isnan(measured(chart)) & ~np.isnan(chart.values), "[{}]", "{}").tolist()
    return [
        [form.format(rounding(value)) + mark for form, value, mark in zip(*row, strict=True)]
        for row in zip(forms, chart.values.tolist(), marks, strict=True)
    ]


def measured(chart: HeatMap) -> np.ndarray[Any, Any]:
    """The values that are shaded. A predicted cell is not, so that it cannot pass for one."""
    return np.where(chart.predicted, np.nan, chart.values) if len(chart.predicted) else chart.values


def row_count(table: Table) -> int:
    return len(table.columns[0].values) if table.columns else 0


def spans(columns: Sequence[Written]) -> list[tuple[str, range]]:
    """Each group's heading, with the positions of its columns."""
    runs = groupby(range(len(columns)), lambda position: columns[position].group)
    return [(group, range((run := list(members))[0], run[-1] + 1)) for group, members in runs]


def folds(widths: Sequence[float], room: float) -> list[list[int]]:
    """Deal columns into parts that fit the room, evenly, each led by the first column.

    >>> folds([10, 5, 5, 5, 5], 25)
    [[0, 1, 2], [0, 3, 4]]
    """

    def dealt(limit: float) -> list[list[int]]:
        parts, used = [[0]], widths[0]
        for position in range(1, len(widths)):
            if len(parts[-1]) > 1 and used + widths[position] > limit:
                parts.append([0])
                used = widths[0]
            parts[-1].append(position)
            used += widths[position]
        return parts

    fewest = len(dealt(room))
    trials = (dealt(room * percent / 100) for percent in range(50, 101, 5))
    return next(parts for parts in trials if len(parts) <= fewest)
