"""An Excel workbook: a summary with links, the pictures, and each tidy table under its name."""

from collections.abc import Mapping, Sequence
from io import BytesIO
from pathlib import Path
from typing import Any

import polars as pl
from xlsxwriter import Workbook

from regprism.document import Document
from regprism.notes import marked
from regprism.prose import counted, quoted
from regprism.report.cells import write_text
from regprism.report.look import BLUE
from regprism.report.outline import shortened
from regprism.report.text import visible
from regprism.report.trimming import pictures
from regprism.report.workbook import tidy
from regprism.report.workbook.charts import Pictures
from regprism.report.workbook.styles import TALLEST_ROW, Styles, height_of

NAMES, TEXTS = 28, 90  # the widths of the summary's two columns
OPTIONS = {
    "in_memory": True,
    "use_zip64": True,
    "default_format_properties": {"font_name": "Arial", "font_size": 10},
}


def write_workbook(document: Document, tables: Mapping[str, pl.DataFrame], path: Path) -> None:
    contents: dict[str, str] = {}  # what each sheet holds, by its name
    book = Workbook(packed := BytesIO(), OPTIONS)  # so that a full disk is a plain OSError
    book.set_properties({"title": visible(document.title)})
    styles, summary = Styles(book), _add_sheet(book, "Summary")
    if charts := pictures(document):
        gallery = _add_sheet(book, "Pictures")
        contents[gallery.name] = "The report's charts, which can be edited and copied."
    for name, frame in tables.items():
        for part, start in enumerate(range(0, frame.height or 1, tidy.MOST_ROWS), 1):
            sheet = _add_sheet(book, f"{name} {part}" if start else name, is_table=True)
            tidy.write_tidy(sheet, styles, frame.slice(start, tidy.MOST_ROWS))
            more = f"The same, from row {start + 1:,}."
            contents[sheet.name] = more if start else _about(document, name, frame)
    if charts:
        cells = _add_sheet(book, "Chart data", is_table=True)
        Pictures(book, styles, gallery, cells).write(charts)
        contents[cells.name] = "The cells behind the charts."
    Summary(summary, styles).write(document, contents)
    book.close()
    path.write_bytes(packed.getbuffer())


def _add_sheet(book: Any, name: str, is_table: bool = False) -> Any:
    sheet = book.add_worksheet(name)
    sheet.fit_to_pages(1, 0)
    if is_table:
        sheet.set_landscape()
    else:
        sheet.hide_gridlines(2)
    return sheet


def _about(document: Document, name: str, table: pl.DataFrame) -> str:
    """What a tidy table holds, and the notes that belong beside it."""
    if name.startswith("overall_"):
        return f"As {name.removeprefix('overall_')}, without segments."
    notes = (note for note in document.notes if marked(note).table == name)
    return " ".join([document.about.get(name, f"{counted(table.height, 'row')}."), *notes])


class Summary:
    """Fills the first sheet from the top down."""

    def __init__(self, sheet: Any, styles: Styles) -> None:
        self._sheet, self._styles, self._row = sheet, styles, 0

    def write(self, document: Document, contents: Mapping[str, str]) -> None:
        self._sheet.set_column(0, 0, NAMES)
        self._sheet.set_column(1, 1, TEXTS)
        self._line(document.title, self._styles.of(bold=True, font_size=16, text_wrap=True), 1.6)
        self._line(document.scope, self._styles.caption)
        self._section("Findings", [*document.findings, *document.caveats])
        if document.row_tables:
            warning = (
                f"It holds the rows of the data themselves, in {quoted(document.row_tables)}. "
                "Delete those sheets if they must not be shared."
            )
            self._section("Before you pass this workbook on", [warning])
        self._pairs("Sheets", contents, linked=True)
        self._section("Further findings", document.further)
        self._section("Base and method", document.method)
        self._pairs("Key to the labels", shortened(document))
        self._section("Notes", [n for n in document.notes if marked(n).table not in contents])
        self._section("To reproduce this report", document.call.splitlines())

    def _section(self, heading: str, paragraphs: Sequence[str]) -> None:
        if paragraphs:
            self._heading(heading)
        for paragraph in paragraphs:
            self._line(paragraph, self._styles.text)

    def _pairs(self, heading: str, pairs: Mapping[str, str], linked: bool = False) -> None:
        link = self._styles.of(font_color=BLUE, underline=1, text_wrap=True)
        if pairs:
            self._heading(heading)
        for name, text in pairs.items():
            if linked:
                self._sheet.write_url(self._row, 0, f"internal:'{name}'!A1", link)
            write_text(self._sheet, self._row, 0, name, link if linked else self._styles.text)
            write_text(self._sheet, self._row, 1, text, self._styles.text)
            self._advance(max(height_of(visible(name), NAMES), height_of(visible(text), TEXTS)))

    def _heading(self, text: str) -> None:
        self._row += 1
        self._line(text, self._styles.heading, 1.2)

    def _line(self, text: str, style: Any, zoom: float = 1) -> None:
        """Across both columns, in type that is so many times the usual size."""
        self._sheet.merge_range(self._row, 0, self._row, 1, "", style)
        write_text(self._sheet, self._row, 0, text, style)
        self._advance(zoom * height_of(visible(text), (NAMES + TEXTS) / zoom))

    def _advance(self, height: float) -> None:
        self._sheet.set_row(self._row, min(height + 2, TALLEST_ROW))
        self._row += 1
