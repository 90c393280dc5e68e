"""What the workbook library reads as empty: merged cells, and OpenDocument's times."""

import html
import io
import re
import zipfile
from collections.abc import Iterator
from functools import partial
from typing import NamedTuple
from xml.etree import ElementTree

from regprism.reading.files.sparse import column_number, ods_cells, rewritten

_TIME = re.compile(rb'type="time" office:time-value="(-?)PT(\d+)H(\d\d)M([\d.]+)S"')


class MergedCell(NamedTuple):
    """Counted from 0."""

    column: int
    first_row: int
    last_row: int


def with_times_as_text(content: bytes) -> bytes:
    as_text = partial(_TIME.sub, rb'type="string" office:string-value="\1\2:\3:\4"')
    return rewritten(content, r"content\.xml", as_text) if content.startswith(b"PK") else content


def merges_in(content: bytes, sheet: str) -> list[MergedCell]:
    """The cells that are merged downwards."""
    book = zipfile.ZipFile(io.BytesIO(content)) if content.startswith(b"PK") else None
    if book and "xl/workbook.xml" in book.namelist():
        found = _of_excel(book, sheet)
    elif book and "content.xml" in book.namelist():
        found = _of_opendocument(book.read("content.xml"), sheet)
    else:
        found = _of_binary(content, sheet)
    return [merge for merge in found if merge.last_row > merge.first_row]


def _of_binary(content: bytes, sheet: str) -> Iterator[MergedCell]:
    """.xls and .xlsb. For .xlsx this would add half to the time, as it reads every cell again."""
    from python_calamine import CalamineWorkbook

    book = CalamineWorkbook.from_filelike(io.BytesIO(content))
    ranges = book.get_sheet_by_name(sheet, load_merged_cells=True).merged_cell_ranges
    return (MergedCell(column, first, last) for (first, column), (last, _) in ranges)


def _of_excel(book: zipfile.ZipFile, sheet: str) -> Iterator[MergedCell]:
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
        yield MergedCell(column_number(letters), int(first) - 1, int(last) - 1)


def _of_opendocument(xml: bytes, sheet: str) -> Iterator[MergedCell]:
    for table in xml.split(b"</table:table>") if re.search(rb"rows-spanned=.(?!1\D)", xml) else ():
        name = re.search(rb'<table:table\s[^>]*?table:name="([^"]*)', table)
        if name and html.unescape(name[1].decode()) == sheet:
            for tag, rows, columns in ods_cells(table):
                if spanned := re.search(rb"rows-spanned=.(\d+)", tag[0]):
                    yield MergedCell(columns.start, rows.start, rows.start + int(spanned[1]) - 1)
