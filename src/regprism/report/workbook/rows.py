"""The rows of tidy sheets, as XML that polars writes a batch at a time.

XlsxWriter makes everything else. It takes a Python call for each cell, which is eight times as
slow, and a tidy table may have millions.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from io import BytesIO
from pathlib import Path
from typing import Any
from zipfile import ZIP_DEFLATED, ZipFile

import polars as pl
from xlsxwriter.utility import xl_col_to_name

from regprism.progress import progress
from regprism.reading.streams import a_little_ahead
from regprism.report.cells import LONGEST_TEXT

BATCH_CELLS = 100_000
ZIP64_CELLS = 20_000_000  # a sheet this large may pass the 2 GB of a plain zip entry

# Excel spells a character that XML cannot hold as _x001B_, and text that looks so with _x005F_.
_ESCAPES = {"&": "&amp;", "<": "&lt;", ">": "&gt;"} | {
    chr(code): f"_x{code:04X}_" for code in [*range(9), *range(11, 32), 0xFFFE, 0xFFFF]
}
_LIKE_AN_ESCAPE = "_(x[0-9A-Fa-f]{4}_)"


@dataclass(frozen=True)
class Rows:
    """What goes under a sheet's header: numbers, booleans and text, and each column's style."""

    table: pl.DataFrame
    styles: Sequence[Any]

    def batch(self, start: int, count: int) -> bytes:
        number = (pl.int_range(pl.len()) + start + 2).cast(pl.String)
        cells = []
        for place, (kind, style) in enumerate(zip(self.table.dtypes, self.styles, strict=True)):
            rest, value = _cell(kind, pl.nth(place))
            opening = f'<c r="{xl_col_to_name(place)}{{}}" s="{style.xf_index}"'
            cells.append(pl.format(opening + rest, number, value))  # null for a gap
        row = [pl.format('<row r="{}">', number), *cells, pl.lit("</row>")]
        xml = pl.concat_str(row, ignore_nulls=True).str.join().cast(pl.Binary)
        return bytes(self.table.slice(start, count).select(xml).item())


def copy_with_rows(draft: BytesIO, sheets: Mapping[int, Rows], path: Path) -> None:
    """Copy a finished workbook to the path. The sheets with those indexes gain their rows."""
    parts = {f"xl/worksheets/sheet{index + 1}.xml": rows for index, rows in sheets.items()}
    with (
        ZipFile(draft) as source,
        ZipFile(path, "w", ZIP_DEFLATED, compresslevel=1) as copy,
        progress("Writing the rows", sum(rows.table.height for rows in parts.values())) as advance,
    ):
        for name in source.namelist():
            if name not in parts:
                copy.writestr(name, source.read(name))
                continue
            height, width = parts[name].table.shape
            with copy.open(name, "w", force_zip64=height * width > ZIP64_CELLS) as part:
                for xml, count in _filled(source.read(name), parts[name]):
                    part.write(xml)
                    advance(count)


def _filled(sheet: bytes, rows: Rows) -> Iterator[tuple[bytes, int]]:
    """The sheet in pieces, each with its number of rows."""
    height, width = rows.table.shape
    head, end, tail = sheet.partition(b"</sheetData>")
    extent = f'<dimension ref="A1:{xl_col_to_name(width - 1)}{height + 1}"'
    yield re.sub(rb'<dimension ref="[^"]*"', extent.encode(), head), 0
    step = BATCH_CELLS // width + 1
    batches = [(start, min(step, height - start)) for start in range(0, height, step)]
    yield from a_little_ahead(lambda batch: (rows.batch(*batch), batch[1]), batches)
    yield end + tail, 0


def _cell(kind: pl.DataType, value: pl.Expr) -> tuple[str, pl.Expr]:
    """The rest of a cell's XML, and what fills it. Text is never a formula or a number."""
    if kind == pl.String:
        text = value.str.slice(0, LONGEST_TEXT).str.replace_all(_LIKE_AN_ESCAPE, "_x005F_$1")
        xml = ' t="inlineStr"><is><t xml:space="preserve">{}</t></is></c>'
        return xml, text.str.replace_many(_ESCAPES)
    if kind == pl.Boolean:
        return ' t="b"><v>{}</v></c>', value.cast(pl.Int8)
    return "><v>{}</v></c>", pl.when(value.is_finite()).then(value) if kind.is_float() else value
