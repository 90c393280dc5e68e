"""A tidy table on a sheet, whole and unrounded."""

from typing import Any

import numpy as np
import polars as pl

from regprism.progress import progress
from regprism.report.cells import write_verbatim
from regprism.report.exports import flat
from regprism.report.rounding import Rounding, floats
from regprism.report.text import width
from regprism.report.workbook.styles import WIDEST_TEXT, Styles

MOST_ROWS = 1_048_575  # under the header; a longer table goes on to another sheet
BATCH = 10_000


def write_tidy(sheet: Any, styles: Styles, table: pl.DataFrame) -> None:
    def write_string(row: int, place: int, text: str) -> None:
        write_verbatim(sheet, row, place, text)

    columns, writers = flat(table), []
    for place, column in enumerate(columns):
        if column.dtype == pl.String:
            longest = max(map(width, column.head(BATCH).drop_nulls().unique()), default=0)
            number_format, room = "General", min(longest, WIDEST_TEXT)
        else:
            number_format, room = _numbers(column)
        room = max(room + 2, width(column.name) + 4)
        sheet.set_column(place, place, room, styles.of(num_format=number_format))
        write_verbatim(sheet, 0, place, column.name, styles.header("left"))
        by_type: dict[Any, Any] = {pl.String: write_string, pl.Boolean: sheet.write_boolean}
        writers.append(by_type.get(column.dtype.base_type(), sheet.write_number))
    sheet.freeze_panes(1, 0)
    sheet.repeat_rows(0)
    sheet.autofilter(0, 0, table.height, table.width - 1)
    fractional = pl.selectors.float()
    finite = pl.DataFrame(columns).with_columns(pl.when(fractional.is_finite()).then(fractional))
    with progress(f"Writing {sheet.name}", table.height) as advance:
        for start in range(0, table.height, BATCH):
            batch = finite.slice(start, BATCH)
            for row, values in enumerate(batch.iter_rows(), start + 1):
                for place, value in enumerate(values):
                    if value is not None:
                        writers[place](row, place, value)
            advance(batch.height)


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
