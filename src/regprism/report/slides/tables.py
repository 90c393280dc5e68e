"""Tables, and heat maps as shaded tables, folded and paged to fit the slides."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import product
from typing import Any

from pptx.oxml import parse_xml

from regprism.document import HeatMap, Table
from regprism.report.grid import Written, folds, heat_cells, measured, row_count, spans, written
from regprism.report.look import Shading, line_height
from regprism.report.native.chart import Box, measure, rejoined
from regprism.report.slides.deck import Deck
from regprism.report.templating import render
from regprism.report.text import fit, fit_apart, visible

MOST_ROWS = 60  # a deck is no place for more; the workbook has them all
MOST_COLUMNS = 40
PADDING = 0.16  # inches, both sides of a cell together
INDENT = 0.12  # keeps words off the numbers to their left
GUTTER = 0.3  # between two blocks of one table
MOST_LINES = 8
LARGEST_UPRIGHT = 10  # text; larger headers on end would break within a word
# To try in turn: the size of the text, the most of the width for a column of words, and the
# blocks side by side.
SQUEEZES = (
    *((14, 0.4, 1), (12, 0.4, 1), (12, 0.25, 1), (11, 0.25, 1), (10, 0.4, 1), (10, 0.2, 1)),
    *((12, 0.4, 2), (10, 0.4, 2), (9, 0.4, 1), (9, 0.2, 1), (9, 0.4, 2)),
)

Paint = Sequence[Sequence[str]]  # rows x columns but the first


@dataclass(frozen=True)
class TableCell:
    text: str
    align: str
    span: int = 1
    paint: str = ""
    upright: bool = False


@dataclass(frozen=True)
class Row:
    cells: list[TableCell]
    height: float


@dataclass(frozen=True)
class TableBlock:
    """A table, or as much of one as fits its box."""

    heads: list[Row]
    body: list[Row]
    widths: list[float]
    size: int
    box: Box
    reach: str  # what has been shown by the end of it, as "20 of 33 rows"


def caption_of(table: Table) -> str:
    caption, count = visible(table.caption), row_count(table)
    if count > MOST_ROWS:
        caption += f" The first {MOST_ROWS} of {count:,} rows; a saved workbook has them all."
    if len(table.columns) > MOST_COLUMNS:
        caption += f" The first {MOST_COLUMNS} of {len(table.columns):,} columns are shown."
    return caption.strip()


def lay_out(exhibit: Table | HeatMap, room: Box) -> list[list[TableBlock]]:
    """The blocks of each slide, in the largest text that needs no more slides than the smallest."""
    if isinstance(exhibit, Table):
        columns, paint = written(exhibit, MOST_ROWS)[:MOST_COLUMNS], list[list[str]]()
    else:
        columns, shade = _heat_columns(exhibit), Shading.of(exhibit).under_text
        paint = [list(map(shade, row)) for row in measured(exhibit).tolist()]
    tried = []
    # A heat map's narrow cells may need their long headers turned on end.
    for upright, (size, share, abreast) in product([False, True] if paint else [False], SQUEEZES):
        box = replace(room, width=(room.width + GUTTER) / abreast - GUTTER)
        sized = [replace(column, header="") for column in columns] if upright else columns
        least = [_least(column, size, share * box.width) for column in sized]
        if (abreast > 1 and sum(least) > box.width) or (upright and size > LARGEST_UPRIGHT):
            continue
        blocks = list(_blocks(columns, paint, least, box, size, upright))
        tried.append([blocks[at : at + abreast] for at in range(0, len(blocks), abreast)])
        if len(tried[-1]) == 1:
            break
    return min(tried, key=len)


def add_page(deck: Deck, blocks: list[TableBlock], slide: Any) -> None:
    """Each block at once: cell by cell, python-pptx takes many times as long."""
    left = blocks[0].box.left
    for block in blocks:
        shape = slide.shapes.add_table(1, 1, *deck.place(replace(block.box, left=left)))
        empty = shape.element.xpath(".//a:tbl")[0]
        empty.getparent().replace(empty, parse_xml(render("table.xml", block=block, deck=deck)))
        left += block.box.width + GUTTER


def _heat_columns(chart: HeatMap) -> list[Written]:
    unmarked = [""] * len(chart.rows)
    columns = [Written("", "", list(chart.rows), unmarked, True, False)]
    for name, cells in zip(chart.columns, zip(*heat_cells(chart), strict=True), strict=True):
        columns.append(Written(name, chart.x_axis, list(cells), unmarked, False, False))
    return columns


def _blocks(
    columns: list[Written], paint: Paint, least: list[float], box: Box, size: int, upright: bool
) -> Iterator[TableBlock]:
    for places in folds(least, box.width):
        part = [columns[place] for place in places]
        has = [least[place] for place in places]
        wanted = has if upright else [_least(column, size, 0.6 * box.width) for column in part]
        widths = _stretched(has, wanted, box.width)
        heads = _heads(part, widths, size, centred=bool(paint))
        if upright:
            heads[-1] = _upright_head(part, widths[-1], size, box.height / 2.5)
        body = []
        for row in range(len(part[0].cells)):
            paints = [paint[row][place - 1] if paint and place else None for place in places]
            cells = [_cell(column, row, one) for column, one in zip(part, paints, strict=True)]
            body.append(_row(cells, widths, size))
        heights = [sum(head.height for head in heads), *(row.height for row in body)]
        pieces = folds(heights, box.height)
        spare = min((box.height - sum(heights[at] for at in rows)) / len(rows) for rows in pieces)
        for rows in pieces:
            airy = [replace(body[at - 1], height=heights[at] + min(spare, 0.16)) for at in rows[1:]]
            height = heights[0] + sum(row.height for row in airy)
            reach = f"{rows[-1]} of {len(body)} rows"
            if len(places) < len(columns) and rows[-1] == len(body):
                reach = f"{places[-1]} of {len(columns) - 1} columns"
            yield TableBlock(
                heads, airy, widths, size, replace(box, width=sum(widths), height=height), reach
            )


def _least(column: Written, size: float, room: float) -> float:
    cells = max(measure(size)(_cell(column, row, None).text) for row in range(len(column.cells)))
    bold = measure(size, bold=True)
    header = max([min(bold(column.header) / 2, 1.2), *map(bold, column.header.split())])
    return max(min(cells, room), min(header, 1.8), 0.3) + _padding(column.is_text) + 0.04


def _padding(is_text: bool) -> float:
    return PADDING + INDENT if is_text else PADDING


def _stretched(least: list[float], wanted: list[float], room: float) -> list[float]:
    """Spare room goes first to text that would wrap, and then to every column."""
    share = min(1, (room - sum(least)) / (sum(wanted) - sum(least) or 1))
    widths = [has + share * (wants - has) for has, wants in zip(least, wanted, strict=True)]
    extra = min((room - sum(widths)) / len(widths), 2)
    return [width + extra for width in widths]


def _heads(columns: list[Written], widths: list[float], size: float, centred: bool) -> list[Row]:
    numbers = "ctr" if centred else "r"
    rows = [[TableCell(column.header, "l" if column.is_text else numbers) for column in columns]]
    if any(column.group for column in columns):
        rows.insert(0, [TableCell(group, "ctr", len(span)) for group, span in spans(columns)])
    return [_row(cells, widths, size, bold=True) for cells in rows]


def _upright_head(columns: list[Written], width: float, size: float, most: float) -> Row:
    inches, lines = measure(size, bold=True), max(1, int((width - PADDING) / line_height(size)))
    stacks = fit_apart([column.header for column in columns], most, lines, inches)
    texts = map(rejoined, (column.header for column in columns), stacks)
    height = max(inches(line) for stack in stacks for line in stack) + 0.1
    return Row([TableCell(text, "l", upright=True) for text in texts], height)


def _cell(column: Written, row: int, paint: str | None) -> TableCell:
    mark = column.marks[row]
    if not mark and column.is_marked and not column.is_text:
        mark = "\N{NO-BREAK SPACE}"
    align = "l" if column.is_text else "r" if paint is None else "ctr"
    return TableCell(column.cells[row] + mark, align, paint=paint or "")


def _row(cells: list[TableCell], widths: list[float], size: float, bold: bool = False) -> Row:
    fitted, lines, place, inches = [], 1, 0, measure(size, bold)
    for cell in cells:
        room = sum(widths[place : place + cell.span]) - _padding(cell.align == "l")
        stack = fit(cell.text, room, MOST_LINES, inches)
        fitted.append(replace(cell, text=rejoined(cell.text, stack)) if len(stack) > 1 else cell)
        lines, place = max(lines, len(stack)), place + cell.span
    return Row(fitted, lines * line_height(size) + 0.06)
