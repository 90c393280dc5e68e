"""Excel and OpenDocument workbooks."""

import re
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime

import numpy as np
import polars as pl

from regprism.errors import Fix, Problem
from regprism.prose import quoted
from regprism.reading.dates import dating_of
from regprism.reading.files.distinct import DistinctCells
from regprism.reading.files.file import File, FileSettings
from regprism.reading.files.header import HEAD_ROWS, find_header
from regprism.reading.files.kinds import (
    CODE,
    LARGEST_EXACT,
    WHOLE,
    in_memory,
)
from regprism.reading.files.sheets import Worksheet, as_rows, read_sheet
from regprism.reading.files.totals import MAX_FOOTER_ROWS, STRAY_GAP, find_footer
from regprism.reading.files.workbook_extras import merges_in
from regprism.reading.frames import unmistakable, with_changed
from regprism.reading.source import InMemory, unnamed

_STAMP = (
    r"^\d{4}-\d\d-\d\d[ T]\d\d:\d\d:\d\d"  # how the library spells a date, a time or a duration
)
_MARCH_1900 = datetime(1900, 3, 1)
_STORED = rf"^{WHOLE}(?:\.[0-9]*[1-9])?$"  # how it spells a number: 05.2 and 5.20 were typed


def read_workbook(file: File, settings: FileSettings) -> InMemory:
    sheet = read_sheet(file, settings.sheet)
    head = as_rows(sheet.text.head(HEAD_ROWS + (settings.header_row or 0)))
    header = find_header(head, f'Sheet "{sheet.name}" of {file}', settings.header_row)
    rows, notes = _data_rows(sheet.text, header.body)
    if sheet.others:
        notes.insert(
            0, f'Sheet "{sheet.name}" was read; `sheet` can choose {quoted(sheet.others)}.'
        )
    # For each column, the row from which each of its cells is read.
    origins = dict.fromkeys(header.names, rows)
    if any(column.has_nulls() for column in sheet.text[rows]):
        merged = _merged_origins(sheet, header.names, header.body)
        origins |= {name: origin[rows] for name, origin in merged.items()}
        notes += [f"A merged cell counts in each of its rows: {quoted(merged)}."] if merged else []
    text = pl.DataFrame(
        {n: each[origins[n]] for n, each in zip(header.names, sheet.text, strict=True)}
    )
    distinct, doubts = DistinctCells.of(text), dict[str, Problem]()
    for name in distinct.holding(_STAMP):
        dated, doubt = _with_dates(unnamed(text[name]), name, settings.date_format)
        text = text.with_columns(dated.alias(name))
        doubts |= {name: doubt} if doubt else {}
    spellings = distinct.cells["cell"]
    worded = set(
        distinct.columns_of(spellings.str.contains(CODE) | ~spellings.str.contains(_STORED))
    )
    values = {
        name: _as_one(unnamed(text[name]), numbers[origins[name]], name in worded)
        for name, numbers in zip(header.names, sheet.numbers, strict=True)
    }
    frame = pl.DataFrame(values)
    whole = {name: column for name, column in values.items() if column.dtype.is_integer()}
    spelled = InMemory(names=header.names, frame=with_changed(text, whole)).peek
    held = in_memory(
        frame, DistinctCells.of(frame), spelled, header, notes, settings.decimal, "", str(file)
    )
    return replace(
        held, doubts={**held.doubts, **doubts}, sheet=sheet.name if sheet.others else None
    )


def _data_rows(text: pl.DataFrame, body: int) -> tuple[pl.Series, list[str]]:
    """The numbers of the rows that are neither blank nor a footer, and notes."""
    used = text.select(pl.any_horizontal(pl.all().is_not_null())).to_series().arg_true()
    used = used.filter(used >= body)
    # The last rows that are used, each with the blank ones above it that show if it is a stray.
    above = (range(max(row - STRAY_GAP, body), row + 1) for row in used.tail(MAX_FOOTER_ROWS))
    last = sorted({row for rows in above for row in rows})
    footer, notes = find_footer(as_rows(text[last, :]), as_rows(text.slice(body, HEAD_ROWS)))
    return used.filter(used < last[-footer]) if footer else used, notes


def _merged_origins(sheet: Worksheet, names: Sequence[str], body: int) -> dict[str, pl.Series]:
    origins: dict[str, list[int]] = {}
    for column, first, last in merges_in(sheet.content, sheet.name):
        if body <= first and 0 <= column - sheet.first_column < len(names):
            name = names[column - sheet.first_column]
            if name not in origins:
                origins[name] = list(range(sheet.text.height))
            origins[name][first : last + 1] = [first] * len(origins[name][first : last + 1])
    return {name: pl.Series(rows) for name, rows in origins.items()}


def _with_dates(
    text: pl.Series, name: str, date_format: str | None
) -> tuple[pl.Series, Problem | None]:
    """Stored dates, times and durations spelled as typed ones are; and any doubt about them."""
    stored = text.str.contains(_STAMP).fill_null(False)
    stamps = text.str.replace("T", " ").str.to_datetime("%F %T%.f", time_unit="us", strict=False)
    if (clocks := _as_clocks(stamps)) is not None:
        return clocks.zip_with(stored, text), None
    text = text.str.strip_suffix(" 00:00:00").zip_with(stored, text)
    typed = text.filter(~stored)
    dating = dating_of(typed)
    # Excel converts the dates that fit its own order of day and month, and leaves the others.
    if not (
        dating
        and re.fullmatch("%[dm].%[dm].%[Yy]", form := dating.forms[0].format)
        and (dating.readings[0].dt.day() > 12).all()
        and (stamps.dt.day() <= 12).all()
        and (stamps.dt.day() != stamps.dt.month()).any()
    ):
        return text, None
    if date_format:
        return text.str.replace(r"^(\d{4})-(\d\d)-(\d\d)", "$1-$3-$2").zip_with(stored, text), None
    return text, Problem(
        f'Column "{name}" mixes stored dates with typed ones such as "{typed.drop_nulls()[0]}". '
        "The spreadsheet seems to have swapped the day and the month in those that it converted.",
        name,
        (Fix("All were typed like that one, so swap them back", {"date_format": form}),),
    )


def _as_clocks(stamps: pl.Series) -> pl.Series | None:
    """Times and durations come as dates just after day zero, which in old Mac files is in 1904."""
    timed, years = (stamps.dt.time().to_physical() > 0).any(), stamps.dt.year()
    if timed and (years == 1904).all():
        hours = (stamps - datetime(1904, 1, 1)).dt.total_hours()
    elif (years <= 1900 if timed else stamps < _MARCH_1900).all():
        leap_day = (stamps >= _MARCH_1900).cast(int)  # which only Excel gives to 1900
        hours = (stamps - datetime(1899, 12, 31)).dt.total_hours() + 24 * leap_day
    else:
        return None
    return hours.cast(pl.String).str.zfill(2) + stamps.dt.to_string(":%M:%S%.f")


def _as_one(text: pl.Series, numbers: pl.Series, worded: bool) -> pl.Series:
    """A column as numbers if it can be. The library's text keeps only nine decimals of one."""
    values = numbers.to_numpy()
    fractional = np.nan_to_num(values) % 1 != 0
    if worded:
        fractional &= text.str.contains(_STORED).fill_null(False).to_numpy()
    elif numbers.null_count() == text.null_count():
        whole = not (fractional.any() or (np.abs(values) >= LARGEST_EXACT).any())
        return numbers.cast(pl.Int64) if whole else numbers
    return unmistakable(numbers).zip_with(pl.Series(fractional), text) if fractional.any() else text
