"""A tidy table on a sheet, whole and unrounded."""

from functools import partial
from typing import Any

import numpy as np
import polars as pl

from regprism.progress import tracked
from regprism.report.cells import write_verbatim
from regprism.report.exports import flat
from regprism.report.rounding import Rounding, floats
from regprism.report.text import width
from regprism.report.workbook.styles import WIDEST_TEXT, Styles

MOST_ROWS = 1_048_575  # under the header; a longer table goes on to another sheet
MEASURED_ROWS = 10_000  # that set the width of a column of text


def write_tidy(sheet: Any, styles: Styles, table: pl.DataFrame) -> None:
    for place, column in enumerate(tracked(f"Writing {sheet.name}", flat(table))):
        number_format, room = _numbers(column) if column.dtype.is_numeric() else _text(column)
        look = styles.of(num_format=number_format)
        sheet.set_column(place, place, max(room + 2, width(column.name) + 4), look)
        write_verbatim(sheet, 0, place, column.name, styles.header("left"))
        _write_values(sheet, place, column, look)
    sheet.freeze_panes(1, 0)
    sheet.repeat_rows(0)
    sheet.autofilter(0, 0, table.height, table.width - 1)


def _write_values(sheet: Any, place: int, column: pl.Series, look: Any) -> None:
    """A gap is an empty cell, and so is a number that Excel cannot hold."""
    writers = {pl.String: partial(write_verbatim, sheet), pl.Boolean: sheet.write_boolean}
    write = writers.get(column.dtype.base_type(), sheet.write_number)
    held = column.is_finite() if column.dtype.is_float() else column.is_not_null()
    for row, value in zip(held.arg_true() + 1, column.filter(held), strict=True):
        write(row, place, value, look)


def _text(column: pl.Series) -> tuple[str, int]:
    texts = column.head(MEASURED_ROWS).drop_nulls().unique().cast(pl.String)
    longest = max(map(width, texts), default=0)
    return "General", min(longest, WIDEST_TEXT)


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
