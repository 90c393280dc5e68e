"""The tidy tables, whole and unrounded, a sheet each.

XlsxWriter takes a Python call for every cell, and these tables may have millions. So it writes
their headers, and polars then writes their rows straight into the file.
"""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from io import BytesIO
from pathlib import Path
from typing import Any
from zipfile import ZIP_DEFLATED, ZipFile

import numpy as np
import polars as pl
from xlsxwriter.utility import xl_col_to_name

from regprism.report.cells import LONGEST_TEXT, write_text
from regprism.report.exports import flat
from regprism.report.rounding import Rounding, floats
from regprism.report.text import width
from regprism.report.workbook.styles import Styles

MOST_ROWS = 1_048_575  # under the header; a longer table goes on to another sheet
BATCH = 50_000
WIDEST_TEXT = 60
ZIP64_CELLS = 20_000_000  # a sheet this large may pass the 2 GB of a plain zip entry

_ESCAPES = {"&": "&amp;", "<": "&lt;", ">": "&gt;"} | {
    chr(code): f"_x{code:04X}_" for code in [*range(9), *range(11, 32), 0xFFFE, 0xFFFF]
}


@dataclass(frozen=True)
class Rows:
    """What a sheet is still to be filled with."""

    table: pl.DataFrame
    styles: list[Any]


def write_header(sheet: Any, styles: Styles, table: pl.DataFrame) -> Rows:
    columns, chosen = flat(table), []
    for place, column in enumerate(columns):
        is_text = column.dtype == pl.String
        number_format, room = ("General", _text_width(column)) if is_text else _numbers(column)
        chosen.append(styles.of(num_format=number_format))
        sheet.set_column(place, place, max(room + 2, width(column.name) + 4), chosen[-1])
        write_text(sheet, 0, place, column.name, styles.header("left"))
    sheet.freeze_panes(1, 0)
    sheet.repeat_rows(0)
    sheet.autofilter(0, 0, table.height, table.width - 1)
    return Rows(pl.DataFrame(columns), chosen)


def fill(draft: BytesIO, waiting: Mapping[int, Rows], path: Path) -> None:
    """Copy the finished workbook to the path, adding the rows of each sheet, by its index."""
    parts = {f"xl/worksheets/sheet{index + 1}.xml": rows for index, rows in waiting.items()}
    with ZipFile(draft) as source, ZipFile(path, "w", ZIP_DEFLATED, compresslevel=1) as target:
        for name in source.namelist():
            if (rows := parts.get(name)) is None:
                target.writestr(name, source.read(name))
                continue
            height, across = rows.table.shape
            head, end, tail = source.read(name).partition(b"</sheetData>")
            extent = f'<dimension ref="A1:{xl_col_to_name(across - 1)}{height + 1}"'
            with target.open(name, "w", force_zip64=height * across > ZIP64_CELLS) as part:
                part.write(re.sub(rb'<dimension ref="[^"]*"', extent.encode(), head))
                part.writelines(_row_xml(rows))
                part.write(end + tail)


def _text_width(column: pl.Series) -> int:
    return min(max(map(width, column.head(BATCH).drop_nulls().unique()), default=0), WIDEST_TEXT)


def _numbers(column: pl.Series) -> tuple[str, int]:
    """A number format, and the width that it needs."""
    values = floats(column.cast(pl.Float64).to_numpy())
    known = values[~np.isnan(values)]
    whole = bool((known == known.round()).all())
    if column.name.startswith("p_") and not whole:
        return "[<0.0001]0.0E+00;0.0000", 8
    rounding = Rounding("integer") if whole else Rounding.of(known, "number", digits=4)
    largest = float(np.abs(known).max(initial=0))
    vanishing = np.count_nonzero(known[np.abs(known) < 0.1**rounding.decimals])
    if largest >= 1e11 or vanishing > len(known) / 10:
        return "General", 12  # fixed decimals would show the small values as zero
    return "0" if whole else rounding.excel, len(rounding(-largest))


def _row_xml(rows: Rows) -> Iterator[bytes]:
    for start in range(0, rows.table.height, BATCH):
        batch = rows.table.slice(start, BATCH)
        number = pl.int_range(start + 2, start + 2 + batch.height, eager=True).cast(pl.String)
        cells = [
            _cell_xml(xl_col_to_name(place), number, column, style.xf_index)
            for place, (column, style) in enumerate(zip(batch, rows.styles, strict=True))
        ]
        row = [pl.format('<row r="{}">', pl.lit(number)), *cells, pl.lit("</row>")]
        yield pl.select(pl.concat_str(row, ignore_nulls=True).str.join()).item().encode()


def _cell_xml(letter: str, number: pl.Series, column: pl.Series, style: int | None) -> pl.Expr:
    """Null for a gap, which needs no cell."""
    value, opening = pl.lit(column), f'<c r="{letter}{{}}" s="{style or 0}"'
    if column.dtype == pl.String:
        literal = value.str.slice(0, LONGEST_TEXT).str.replace_all(
            "_(x[0-9A-Fa-f]{4}_)", "_x005F_$1"
        )
        cell = ' t="inlineStr"><is><t xml:space="preserve">{}</t></is></c>'
        return pl.format(opening + cell, pl.lit(number), literal.str.replace_many(_ESCAPES))
    if column.dtype == pl.Boolean:
        return pl.format(opening + ' t="b"><v>{}</v></c>', pl.lit(number), value.cast(pl.Int8))
    finite = pl.when(value.is_finite()).then(value) if column.dtype.is_float() else value
    return pl.format(opening + "><v>{}</v></c>", pl.lit(number), finite)
