"""A display table on a sheet: real numbers, shown as the page shows them."""

import math
from typing import Any

from regprism.document import Table
from regprism.progress import tracked
from regprism.report.cells import write_text
from regprism.report.grid import Written, row_count, spans, written
from regprism.report.rounding import Rounding, is_gap, roundings
from regprism.report.text import visible, width
from regprism.report.workbook.styles import WIDEST_TEXT, Styles, height_of

MOST_ROWS = 50_000
CAPTION_WIDTH = 110


def write_display(sheet: Any, styles: Styles, table: Table) -> int:
    """Returns the row of the first values."""
    columns = written(table, MOST_ROWS)
    widths = [_width(column) for column in columns]
    for place, room in enumerate(widths):
        sheet.set_column(place, place, room)
    write_text(sheet, 0, 0, table.title, styles.title)
    caption = visible(f"{table.caption} {table.remark}".strip())
    if row_count(table) > MOST_ROWS:
        caption += f" The first {MOST_ROWS:,} rows; the tidy sheets have them all."
    _caption(sheet, styles, caption, widths)
    top = _headers(sheet, styles, columns, widths)
    _values(sheet, styles, top, table, columns)
    sheet.freeze_panes(top, 1)
    sheet.repeat_rows(2, top - 1)
    sheet.repeat_columns(0)
    sheet.fit_to_pages(math.ceil(sum(widths) / 190), 0)
    return top


def _width(column: Written) -> int:
    cells = max(map(width, column.cells)) + max(map(width, column.marks))
    header = max([min(width(column.header), 14), *map(width, column.header.split())])
    return min(max(cells, header, 6) + 3, WIDEST_TEXT)


def _caption(sheet: Any, styles: Styles, caption: str, widths: list[int]) -> None:
    """Merged over the first columns, and empty ones if need be, to about a page's width."""
    room, last = 0, -1
    while room < CAPTION_WIDTH - 20:
        last += 1
        room += widths[last] if last < len(widths) else 9
    sheet.merge_range(1, 0, 1, last, "", styles.caption)
    write_text(sheet, 1, 0, caption, styles.caption)
    sheet.set_row(1, height_of(caption, room) + 4)


def _headers(sheet: Any, styles: Styles, columns: list[Written], widths: list[int]) -> int:
    """Returns the first row under them."""
    row = 2
    if any(column.group for column in columns):
        heights, style = [], styles.header("center")
        for group, span in spans(columns):
            if len(span) > 1:
                sheet.merge_range(row, span[0], row, span[-1], "", style)
            write_text(sheet, row, span[0], group, style)
            heights.append(height_of(group, sum(widths[place] for place in span)))
        sheet.set_row(row, max(heights))
        row += 1
    for place, column in enumerate(columns):
        style = styles.header("left", min(place, 1)) if column.is_text else styles.header("right")
        write_text(sheet, row, place, column.header, style)
    sheet.set_row(row, max(map(height_of, (column.header for column in columns), widths)))
    return row + 1


def _values(sheet: Any, styles: Styles, top: int, table: Table, columns: list[Written]) -> None:
    looks = [
        _by_mark(styles, shown, rounding, indent=min(place, 1))
        for place, (shown, rounding) in enumerate(
            zip(columns, roundings(table.columns), strict=True)
        )
    ]
    wrapped = [shown.cells for shown in columns if _width(shown) == WIDEST_TEXT]
    for row in tracked(f"Writing {sheet.name}", range(len(columns[0].cells))):
        if wrapped:  # LibreOffice leaves a wrapped cell to spill over the row below
            sheet.set_row(top + row, max(height_of(cells[row], WIDEST_TEXT) for cells in wrapped))
        for place, shown in enumerate(columns):
            value, mark = table.columns[place].values[row], shown.marks[row]
            if is_gap(value):
                continue
            if shown.is_text or isinstance(value, str) or math.isinf(value):
                write_text(sheet, top + row, place, shown.cells[row] + mark, looks[place][mark])
            else:
                sheet.write_number(top + row, place, float(value), looks[place][mark])


def _by_mark(styles: Styles, column: Written, rounding: Rounding, indent: int) -> dict[str, Any]:
    """The style of a column's cells, for each mark that it has."""
    if column.is_text:
        return dict.fromkeys(column.marks, styles.of(text_wrap=True, align="left", indent=indent))
    widest = max(column.marks, key=len)
    return {
        mark: styles.of(num_format=_marked(rounding.excel, mark, widest), align="right")
        for mark in dict.fromkeys(column.marks)
    }


def _marked(number_format: str, mark: str, widest: str) -> str:
    """The mark is part of the format, so the cell stays a number; "_x" is a space as wide as x."""
    ending = "".join(f"\\{char}" for char in mark) + "".join(f"_{c}" for c in widest[len(mark) :])
    return ";".join(section + ending for section in number_format.split(";"))
