"""An Excel workbook: a summary, the pictures, the report's tables, then the tidy tables."""

import re
from collections.abc import Mapping, Sequence
from io import BytesIO
from pathlib import Path
from typing import Any

import polars as pl
from xlsxwriter import Workbook

from regprism.document import Column, Document, HeatMap, Table
from regprism.prose import quoted
from regprism.report import outline
from regprism.report.cells import write_text
from regprism.report.grid import row_count
from regprism.report.look import BLUE, RULE, Shading
from regprism.report.native import caption_of
from regprism.report.text import visible, wrap
from regprism.report.trimming import pictures
from regprism.report.workbook import tidy
from regprism.report.workbook.charts import Pictures
from regprism.report.workbook.display import write_display
from regprism.report.workbook.styles import Styles, height_of

LONGEST_NAME = 31  # of a sheet
SUMMARY_WIDTH = 90
OPTIONS = {
    "in_memory": True,
    "use_zip64": True,
    "default_format_properties": {"font_name": "Arial", "font_size": 10},
}


def write_workbook(document: Document, tables: Mapping[str, pl.DataFrame], path: Path) -> None:
    charts = pictures(document)
    shaded = [chart for chart in charts if isinstance(chart, HeatMap) and chart.numbers]
    drawn = [chart for chart in charts if not (isinstance(chart, HeatMap) and chart.numbers)]
    shown: list[Table | HeatMap] = [*filter(row_count, document.tables), *shaded]
    contents: dict[str, str] = {}  # what each sheet holds, by its name
    book = Workbook(packed := BytesIO(), OPTIONS)  # so that a full disk is a plain OSError
    book.set_properties({"title": visible(document.title)})
    styles, summary = Styles(book), _add_sheet(book, "Summary")
    if drawn:
        gallery = _add_sheet(book, "Pictures")
        contents["Pictures"] = "Pictures"
    for number, each in enumerate([*shown, *outline.key(document)], 1):
        sheet = _add_sheet(book, f"{number} {each.title.split(':')[0]}", landscape=True)
        if isinstance(each, HeatMap):
            _shade(sheet, write_display(sheet, styles, _as_table(each)), each)
        else:
            write_display(sheet, styles, each)
        contents[sheet.name] = f"{number} {visible(each.title)}"
    for name, frame in tables.items():
        for part, start in enumerate(range(0, frame.height or 1, tidy.MOST_ROWS), 1):
            sheet = _add_sheet(book, f"{name} {part}" if start else name, landscape=True)
            sheet.set_tab_color(RULE)
            tidy.write_tidy(sheet, styles, frame.slice(start, tidy.MOST_ROWS))
            which = f", from row {start + 1:,}" if start else ""
            contents[sheet.name] = f'The tidy table "{name}", unrounded{which}'
    if drawn:
        cells = _add_sheet(book, "Chart data", landscape=True)
        Pictures(book, styles, gallery, cells).write(drawn)
        contents[cells.name] = "The cells behind the pictures"
    _write_summary(summary, styles, document, contents)
    book.close()
    path.write_bytes(packed.getbuffer())


def _add_sheet(book: Any, name: str, landscape: bool = False) -> Any:
    allowed = re.sub(r"""[\[\]:*?/\\'"]""", "", visible(name))
    sheet = book.add_worksheet(wrap(allowed, LONGEST_NAME, _excel_length)[0])
    sheet.fit_to_pages(1, 0)
    if landscape:
        sheet.set_landscape()
    else:
        sheet.hide_gridlines(2)
    return sheet


def _excel_length(name: str) -> int:
    return len(name.encode("utf-16-le")) // 2


def _write_summary(
    sheet: Any, styles: Styles, document: Document, contents: Mapping[str, str]
) -> None:
    sheet.set_column(0, 0, SUMMARY_WIDTH)
    title = visible(document.title)
    write_text(sheet, 0, 0, title, styles.of(bold=True, font_size=16, text_wrap=True))
    sheet.set_row(0, 1.5 * height_of(title, SUMMARY_WIDTH / 1.6))
    row = _write_paragraphs(sheet, styles.caption, 1, [document.scope])
    warning = (
        f"It holds the rows of the data themselves, in {quoted(document.row_tables)}. "
        "Delete those sheets if they must not be shared."
    )
    sections = {
        "Findings": [*document.findings, *document.caveats],
        "Before you pass this workbook on": [warning] if document.row_tables else [],
        "Further findings": document.further,
        "Base and method": document.method,
        "Sheets": list(contents.values()),
        "Notes": document.notes,
        "To reproduce this report": document.call.splitlines(),
    }
    for heading, paragraphs in sections.items():
        if not paragraphs:
            continue
        write_text(sheet, row + 1, 0, heading, styles.heading)
        row += 2
        if heading == "Sheets":
            link = styles.of(font_color=BLUE, underline=1, text_wrap=True)
            for name, paragraph in contents.items():
                sheet.write_url(row, 0, f"internal:'{name}'!A1", link)
                row = _write_paragraphs(sheet, link, row, [paragraph])
        else:
            row = _write_paragraphs(sheet, styles.text, row, paragraphs)


def _write_paragraphs(sheet: Any, style: Any, first: int, paragraphs: Sequence[str]) -> int:
    """Returns the first row under them."""
    for row, paragraph in enumerate(map(visible, paragraphs), first):
        write_text(sheet, row, 0, paragraph, style)
        sheet.set_row(row, height_of(paragraph, SUMMARY_WIDTH) + 2)
    return first + len(paragraphs)


def _as_table(chart: HeatMap) -> Table:
    marks = list(zip(*chart.marks, strict=True)) or [()] * len(chart.columns)
    columns = [
        Column(name, values, chart.format, own, chart.x_axis)
        for name, values, own in zip(chart.columns, chart.values.T, marks, strict=True)
    ]
    names = Column(chart.y_axis, chart.rows, "text")
    return Table(chart.title, [names, *columns], caption_of(chart), remark=chart.remark)


def _shade(sheet: Any, top: int, chart: HeatMap) -> None:
    shading = Shading.of(chart)
    stops = {"min": shading.low, "mid": (shading.low + shading.high) / 2, "max": shading.high}
    scale: dict[str, Any] = {"type": "3_color_scale"}
    for name, value in stops.items():
        scale |= {f"{name}_type": "num", f"{name}_value": value}
        scale[f"{name}_color"] = shading.under_text(value)
    sheet.conditional_format(top, 1, top + len(chart.rows) - 1, len(chart.columns), scale)
