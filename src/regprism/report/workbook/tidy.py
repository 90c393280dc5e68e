"""A tidy table on a sheet, whole and unrounded."""

from typing import Any

import numpy as np
import polars as pl

from regprism.report.cells import write_verbatim
from regprism.report.exports import flat
from regprism.report.rounding import Rounding, floats
from regprism.report.text import width
from regprism.report.workbook.rows import Rows
from regprism.report.workbook.styles import WIDEST_TEXT, Styles

MOST_ROWS = 1_048_575  # under the header; a longer table goes on to another sheet
MEASURED_ROWS = 10_000  # that set the width of a column of text


def write_header(sheet: Any, styles: Styles, table: pl.DataFrame) -> Rows:
    """Lay out the columns, and return what is to go under them."""
    columns, looks = flat(table), []
    for place, column in enumerate(columns):
        number_format, room = _text(column) if column.dtype == pl.String else _numbers(column)
        looks.append(styles.of(num_format=number_format))
        sheet.set_column(place, place, max(room + 2, width(column.name) + 4), looks[-1])
        write_verbatim(sheet, 0, place, column.name, styles.header("left"))
    sheet.freeze_panes(1, 0)
    sheet.repeat_rows(0)
    sheet.autofilter(0, 0, table.height, table.width - 1)
    return Rows(pl.DataFrame(columns), looks)


def _text(column: pl.Series) -> tuple[str, int]:
    longest = max(map(width, column.head(MEASURED_ROWS).drop_nulls().unique()), default=0)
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
