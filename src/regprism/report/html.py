"""A Document as one offline web page, or as a piece of a notebook."""

from typing import Any
from zlib import crc32

from markupsafe import Markup

from regprism.document import Chart, Document, Table
from regprism.report.grid import folds, row_count, spans, written
from regprism.report.templating import render
from regprism.report.text import visible
from regprism.report.trimming import pictures

# Shrunk to a phone, a picture's text could not be read, so each is laid out twice. In inches.
WIDTHS = {"wide": 8.5, "narrow": 3.75}
MOST_ROWS = 10_000  # of a table on a page
NOTEBOOK_ROWS = 60
MOST_PRINTED_COLUMNS = 15  # a wider table is folded, as paper cannot scroll


def to_page(document: Document) -> str:
    tables = [_table(table, MOST_ROWS) for table in document.tables]
    return render("page.html", **_content(document, WIDTHS, tables))


def to_fragment(document: Document) -> str:
    tables = [_table(table, table.terminal_rows or NOTEBOOK_ROWS) for table in document.tables]
    return render("report.html", **_content(document, {"only": WIDTHS["wide"]}, tables))


def _content(
    document: Document, widths: dict[str, float], tables: list[dict[str, Any]]
) -> dict[str, Any]:
    return {
        "title": visible(document.title),
        "scope": visible(document.scope),
        "findings": list(map(visible, document.findings)),
        "pictures": [_picture(at, chart, widths) for at, chart in enumerate(pictures(document))],
        "tables": [table for table in tables if table["shown"]],
        "notes": list(map(visible, document.notes)),
        "call": "\n".join(map(visible, document.call.splitlines())),
    }


def _picture(index: int, chart: Chart, widths: dict[str, float]) -> dict[str, Any]:
    from regprism.report.figures import to_svg

    salt = f"{index}-{crc32(chart.title.encode())}"
    drawings = {name: Markup(to_svg(chart, width, salt + name)) for name, width in widths.items()}
    return {"title": chart.title, "caption": chart.caption, "drawings": drawings}


def _table(table: Table, most: int) -> dict[str, Any]:
    columns = written(table, most)
    places = folds([1] * len(columns), MOST_PRINTED_COLUMNS) if columns else []
    parts = [[columns[place] for place in part] for part in places]
    return {
        "title": visible(table.title),
        "caption": visible(table.caption),
        "parts": [(part, spans(part) if any(one.group for one in part) else []) for part in parts],
        "shown": min(most, row_count(table)),
        "count": row_count(table),
    }
