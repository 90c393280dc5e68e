"""A Document as one offline web page, or as a piece of a notebook."""

from collections.abc import Mapping
from typing import Any
from zlib import crc32

from regprism.document import Chart, Document, Table
from regprism.progress import tracked
from regprism.report import outline
from regprism.report.grid import folds, row_count, spans, written
from regprism.report.templating import render
from regprism.report.text import visible

# Shrunk to a phone, a picture's text could not be read, so each is laid out twice. In inches.
WIDTHS = {"wide": 8.0, "narrow": 3.75}
ONE_WIDTH = {"only": WIDTHS["wide"]}
MOST_ROWS = 10_000  # of a table on a page
NOTEBOOK_ROWS = 60
PAPER_WIDTH = 118  # characters; a wider table is folded, as paper cannot scroll
TALLEST_ON_ONE_PAGE = 13  # inches; a taller picture is printed over several, not shrunk


def to_page(document: Document, for_phones: bool = True) -> str:
    return render("page.html", **_content(document, WIDTHS if for_phones else ONE_WIDTH))


def to_fragment(document: Document) -> str:
    return render("report.html", **_content(document, ONE_WIDTH, in_notebook=True))


def _content(
    document: Document, widths: Mapping[str, float], in_notebook: bool = False
) -> dict[str, Any]:
    def shown(index: int, exhibit: outline.Exhibit) -> dict[str, Any]:
        texts = {name: visible(getattr(exhibit, name)) for name in ("title", "caption", "remark")}
        if isinstance(exhibit, Chart):
            return texts | _picture(index, exhibit, widths)
        most = (exhibit.terminal_rows or NOTEBOOK_ROWS) if in_notebook else MOST_ROWS
        return texts | _table(exhibit, most)

    document = outline.annotated(document)
    body, appendix = outline.exhibits(document)
    laid_out = [shown(*each) for each in enumerate(tracked("Drawing the report", body + appendix))]
    sentences = {
        "findings": document.findings,
        "caveats": document.caveats,
        "method": document.method,
        "further": document.further,
        "notes": [
            *(f"{each.title}: {each.remark}" for each in body if each.remark),
            *document.notes,
        ],
        "call": document.call.splitlines(),
    }
    highlights = document.highlights[: outline.MOST_HIGHLIGHTS]
    return {name: list(map(visible, texts)) for name, texts in sentences.items()} | {
        "title": visible(document.title),
        "scope": visible(document.scope),
        "date": outline.today(),
        "highlights": [tuple(map(visible, pair)) for pair in highlights],
        "body": laid_out[: len(body)],
        "key": [shown(0, table) for table in outline.key(document)],
        "appendix": laid_out[len(body) :],
    }


def _picture(index: int, chart: Chart, widths: Mapping[str, float]) -> dict[str, Any]:
    from regprism.report.figures import to_svg

    salt = f"{index}-{crc32(chart.title.encode())}"
    drawn = {name: to_svg(chart, width, salt + name) for name, width in widths.items()}
    return {
        "drawings": {name: svg for name, (svg, _) in drawn.items()},
        "tall": min(height for _, height in drawn.values()) > TALLEST_ON_ONE_PAGE,
    }


def _table(table: Table, most: int) -> dict[str, Any]:
    columns = written(table, most)
    widths = [column.least_width(text=14) + 2 for column in columns]
    parts = [[columns[place] for place in part] for part in folds(widths, PAPER_WIDTH)]
    return {
        "parts": [(part, spans(part) if any(one.group for one in part) else []) for part in parts],
        "dense": sum(widths) + 2 * len(widths) > 0.85 * PAPER_WIDTH,
        "shown": min(most, row_count(table)),
        "count": row_count(table),
    }
