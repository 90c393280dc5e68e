"""A Document as one offline web page, or as a piece of a notebook."""

from typing import Any
from zlib import crc32

from regprism.document import Chart, Document, Table
from regprism.report.grid import folds, row_count, spans, written
from regprism.report.templating import render
from regprism.report.text import visible
from regprism.report.trimming import pictures

# Shrunk to a phone, a picture's text could not be read, so each is laid out twice. In inches.
WIDTHS = {"wide": 8.5, "narrow": 3.75}
MOST_ROWS = 10_000  # of a table on a page
NOTEBOOK_ROWS = 60
PAPER_WIDTH = 118  # characters; a wider table is folded, as paper cannot scroll
TALLEST_ON_ONE_PAGE = 13  # inches; a taller picture is printed over several, not shrunk


def to_page(document: Document) -> str:
    tables = [_table(table, MOST_ROWS) for table in filter(row_count, document.tables)]
    return render("page.html", **_content(document, WIDTHS, tables))


def to_fragment(document: Document) -> str:
    filled = filter(row_count, document.tables)
    tables = [_table(table, table.terminal_rows or NOTEBOOK_ROWS) for table in filled]
    return render("report.html", **_content(document, {"only": WIDTHS["wide"]}, tables))


def _content(
    document: Document, widths: dict[str, float], tables: list[dict[str, Any]]
) -> dict[str, Any]:
    return {
        "title": visible(document.title),
        "scope": visible(document.scope),
        "findings": list(map(visible, document.findings)),
        "pictures": [_picture(at, chart, widths) for at, chart in enumerate(pictures(document))],
        "tables": tables,
        "notes": list(map(visible, document.notes)),
        "call": "\n".join(map(visible, document.call.splitlines())),
    }


def _picture(index: int, chart: Chart, widths: dict[str, float]) -> dict[str, Any]:
    from regprism.report.figures import to_svg

    salt = f"{index}-{crc32(chart.title.encode())}"
    drawn = {name: to_svg(chart, width, salt + name) for name, width in widths.items()}
    return {
        "title": chart.title,
        "caption": chart.caption,
        "drawings": {name: svg for name, (svg, _) in drawn.items()},
        "tall": min(height for _, height in drawn.values()) > TALLEST_ON_ONE_PAGE,
    }


def _table(table: Table, most: int) -> dict[str, Any]:
    columns = written(table, most)
    widths = [column.least_width(text=14) + 2 for column in columns]
    parts = [[columns[place] for place in part] for part in folds(widths, PAPER_WIDTH)]
    return {
        "title": visible(table.title),
        "caption": visible(table.caption),
        "parts": [(part, spans(part) if any(one.group for one in part) else []) for part in parts],
        "dense": sum(widths) + 2 * len(widths) > 0.85 * PAPER_WIDTH,
        "shown": min(most, row_count(table)),
        "count": row_count(table),
    }
