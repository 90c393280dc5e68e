"""Tables, and heat maps as shaded tables, folded and paged to fit the slides."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

from pptx.oxml import parse_xml
from pptx.util import Inches

from regprism.document import HeatMap, Table
from regprism.report.grid import Written, folds, heat_cells, row_count, spans, written
from regprism.report.look import Shading, as_hex, ink_on, line_height
from regprism.report.slides.deck import ROOM, Box, Deck, content_box, measure
from regprism.report.templating import render
from regprism.report.text import fit, visible, wrap

MOST_ROWS = 60  # a deck is no place for more; the workbook has them all
MOST_COLUMNS = 40
PADDING = 0.16  # inches, both sides of a cell together
# To try in turn: the size of the text, and the most room for a column of names.
SQUEEZES = ((14, 4.6), (12, 4.6), (12, 3.0), (11, 3.0), (10, 4.6), (10, 2.4))
INDENT = 0.12  # keeps words off the numbers to their left
MOST_LINES = 8

Paint = Sequence[Sequence[tuple[str, str]]]  # rows x columns but the first: fill and ink


@dataclass(frozen=True)
class Cell:
    text: str
    align: str
    span: int = 1
    paint: tuple[str, str] | None = None


@dataclass(frozen=True)
class Row:
    cells: list[Cell]
    height: float


@dataclass(frozen=True)
class Page:
    heads: list[Row]
    body: list[Row]
    widths: list[float]
    size: int


def add_table(deck: Deck, table: Table) -> None:
    caption, count = visible(table.caption), row_count(table)
    if count > MOST_ROWS:
        caption += f" The first {MOST_ROWS} of {count:,} rows; a saved workbook has them all."
    if len(table.columns) > MOST_COLUMNS:
        caption += f" The first {MOST_COLUMNS} of {len(table.columns):,} columns are shown."
    _add_grid(deck, table.title, caption.strip(), written(table, MOST_ROWS)[:MOST_COLUMNS])


def add_heat_table(deck: Deck, chart: HeatMap) -> None:
    unmarked = [""] * len(chart.rows)
    columns = [Written("", "", list(chart.rows), unmarked, True, False)]
    for name, cells in zip(chart.columns, zip(*heat_cells(chart), strict=True), strict=True):
        columns.append(Written(name, chart.x_axis, list(cells), unmarked, False, False))
    colours = Shading.of(chart)(chart.values)
    paint = [[(as_hex(colour), ink_on(colour)) for colour in row] for row in colours]
    caption = f"{chart.legend}. {chart.caption}" if chart.legend else chart.caption
    _add_grid(deck, chart.title, caption, columns, paint)


def _add_grid(
    deck: Deck, title: str, caption: str, columns: list[Written], paint: Paint = ()
) -> None:
    """In the largest text that needs no more slides than the smallest would."""
    box = content_box(caption)
    layouts = (list(_pages(columns, paint, box.height, size, room)) for size, room in SQUEEZES)
    pages = min(layouts, key=len)
    for index, page in enumerate(pages):
        height = sum(row.height for row in [*page.heads, *page.body])
        spare = min((box.height - height) / len(page.body), 0.12)
        body = [replace(row, height=row.height + spare) for row in page.body]
        used = replace(box, width=sum(page.widths), height=height + spare * len(body))
        xml = render("table.xml", page=replace(page, body=body), emu=Inches)
        _place(deck.slide(title, caption, continued=index > 0), used, xml)


def _pages(
    columns: list[Written], paint: Paint, height: float, size: int, name_room: float
) -> Iterator[Page]:
    least = [_least(column, size, name_room) for column in columns]
    for places in folds(least, ROOM):
        part = [columns[place] for place in places]
        wanted = [_least(column, size, ROOM) for column in part]
        widths = _stretched([least[place] for place in places], wanted)
        heads = _heads(part, widths, size, centred=bool(paint))
        body = []
        for row in range(len(part[0].cells)):
            paints = [paint[row][place - 1] if paint and place else None for place in places]
            cells = [_cell(column, row, one) for column, one in zip(part, paints, strict=True)]
            body.append(_row(cells, widths, size))
        heights = [sum(head.height for head in heads), *(row.height for row in body)]
        for rows in folds(heights, height):
            yield Page(heads, [body[row - 1] for row in rows[1:]], widths, size)


def _place(slide: Any, box: Box, xml: str) -> None:
    """A whole table at once: cell by cell, python-pptx takes many times as long."""
    empty = slide.shapes.add_table(1, 1, *box.emu).element.xpath(".//a:tbl")[0]
    empty.getparent().replace(empty, parse_xml(xml))


def _least(column: Written, size: float, room: float) -> float:
    cells = max(map(measure(size), map(str.__add__, column.cells, column.marks)))
    bold = measure(size, bold=True)
    header = max([min(bold(column.header) / 2, 1.2), *map(bold, column.header.split())])
    return max(min(cells, room), min(header, 1.8), 0.3) + _padding(column.is_text) + 0.04


def _padding(is_text: bool) -> float:
    return PADDING + INDENT if is_text else PADDING


def _stretched(least: list[float], wanted: list[float]) -> list[float]:
    """Spare room goes first to text that would wrap, and then to every column."""
    share = min(1, (ROOM - sum(least)) / (sum(wanted) - sum(least) or 1))
    widths = [has + share * (wants - has) for has, wants in zip(least, wanted, strict=True)]
    extra = min((ROOM - sum(widths)) / len(widths), 0.8)
    return [width + extra for width in widths]


def _heads(columns: list[Written], widths: list[float], size: float, centred: bool) -> list[Row]:
    numbers = "ctr" if centred else "r"
    rows = [[Cell(column.header, "l" if column.is_text else numbers) for column in columns]]
    if any(column.group for column in columns):
        rows.insert(0, [Cell(group, "ctr", len(span)) for group, span in spans(columns)])
    return [_row(cells, widths, size, bold=True) for cells in rows]


def _cell(column: Written, row: int, paint: tuple[str, str] | None) -> Cell:
    mark = column.marks[row]
    if not mark and column.is_marked and not column.is_text:
        mark = "\N{NO-BREAK SPACE}"
    align = "l" if column.is_text else "ctr" if paint else "r"
    return Cell(column.cells[row] + mark, align, paint=paint)


def _row(cells: list[Cell], widths: list[float], size: float, bold: bool = False) -> Row:
    fitted, lines, place, inches = [], 1, 0, measure(size, bold)
    for cell in cells:
        room = sum(widths[place : place + cell.span]) - _padding(cell.align == "l")
        needed = len(wrap(cell.text, room, inches))
        if needed > MOST_LINES:
            cell = replace(cell, text=" ".join(fit(cell.text, room, MOST_LINES, inches)))
        fitted.append(cell)
        lines, place = max(lines, min(needed, MOST_LINES)), place + cell.span
    return Row(fitted, lines * line_height(size) + 0.06)
