"""What the workbook library reads as empty: merged cells, and OpenDocument's times."""

import io
import re
import zipfile
from collections.abc import Iterator
from functools import reduce
from typing import NamedTuple
from xml.etree import ElementTree

_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
_OPENDOCUMENT = b"mimetypeapplication/vnd.oasis.opendocument"  # near the start of the file
_TIME = re.compile(rb'type="time" office:time-value="(-?)PT(\d+)H(\d\d)M([\d.]+)S"')


class Merge(NamedTuple):
    """Counted from 0."""

    column: int
    first_row: int
    last_row: int


def with_times_as_text(content: bytes) -> bytes:
    if _OPENDOCUMENT not in content[:100]:
        return content
    with zipfile.ZipFile(io.BytesIO(content)) as book:
        text = rb'type="string" office:string-value="\1\2:\3:\4"'
        xml, times = _TIME.subn(text, book.read("content.xml"))
        if not times:
            return content
        with zipfile.ZipFile(changed := io.BytesIO(), "w") as copy:
            for name in book.namelist():
                copy.writestr(name, xml if name == "content.xml" else book.read(name))
    return changed.getvalue()


def merges_in(content: bytes, sheet: str) -> list[Merge]:
    """The cells that are merged downwards."""
    book = zipfile.ZipFile(io.BytesIO(content)) if content.startswith(b"PK") else None
    if book and "xl/workbook.xml" in book.namelist():
        found = _of_excel(book, sheet)
    elif book and "content.xml" in book.namelist():
        found = _of_opendocument(book.read("content.xml"), sheet)
    else:
        found = _of_binary(content, sheet)
    return [merge for merge in found if merge.last_row > merge.first_row]


def _of_binary(content: bytes, sheet: str) -> Iterator[Merge]:
    """.xls and .xlsb. For .xlsx this would add half to the time, as it reads every cell again."""
    from python_calamine import CalamineWorkbook

    book = CalamineWorkbook.from_filelike(io.BytesIO(content))
    ranges = book.get_sheet_by_name(sheet, load_merged_cells=True).merged_cell_ranges
    return (Merge(column, first, last) for (first, column), (last, _) in ranges)


def _of_excel(book: zipfile.ZipFile, sheet: str) -> Iterator[Merge]:
    sheets = ElementTree.fromstring(book.read("xl/workbook.xml")).iterfind(".//{*}sheet")
    ours = next(each.attrib for each in sheets if each.get("name") == sheet)
    key = next(value for name, value in ours.items() if name.endswith("}id"))
    links = ElementTree.fromstring(book.read("xl/_rels/workbook.xml.rels"))
    target = next(link.attrib["Target"] for link in links if link.get("Id") == key)
    xml = book.read(target[1:] if target.startswith("/") else f"xl/{target}")
    ranges = re.findall(
        rb"mergeCell ref=.([A-Z]+)(\d+):[A-Z]+(\d+)", xml[xml.rfind(b"sheetData") :]
    )
    for letters, first, last in ranges:
        column = reduce(lambda number, letter: 26 * number + letter - ord("@"), letters, 0)
        yield Merge(column - 1, int(first) - 1, int(last) - 1)


def _of_opendocument(xml: bytes, sheet: str) -> Iterator[Merge]:
    def count(element: ElementTree.Element, what: str) -> int:
        return int(element.get(f"{_TABLE}number-{what}", 1))

    if not re.search(rb"rows-spanned=.(?!1\D)", xml):
        return
    tables = ElementTree.fromstring(xml).iter(f"{_TABLE}table")
    top = 0
    for row in next(t for t in tables if t.get(f"{_TABLE}name") == sheet).iter(
        f"{_TABLE}table-row"
    ):
        column = 0
        for cell in row:
            yield Merge(column, top, top + count(cell, "rows-spanned") - 1)
            column += count(cell, "columns-repeated")
        top += count(row, "rows-repeated")
