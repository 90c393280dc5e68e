"""Excel and OpenDocument workbooks."""

import re
import struct
import zlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from difflib import get_close_matches
from functools import partial
from zipfile import BadZipFile

import fastexcel
import numpy as np
import polars as pl

from regprism.errors import Fix, InputError, Problem
from regprism.parallel import on_all_cores
from regprism.prose import quoted
from regprism.reading.dates import dating_of
from regprism.reading.files.distinct import DistinctCells, with_distinct
from regprism.reading.files.file import File, FileSettings
from regprism.reading.files.header import HEAD_ROWS, find_header
from regprism.reading.files.kinds import (
    CODE,
    LARGEST_EXACT,
    THOUSANDS,
    WHOLE,
    in_memory,
)
from regprism.reading.files.sparse import ScatteredError, closed_up
from regprism.reading.files.totals import MAX_FOOTER_ROWS, STRAY_GAP, Row, find_footer
from regprism.reading.files.workbook_extras import merges_in, with_times_as_text
from regprism.reading.frames import unmistakable, with_changed
from regprism.reading.source import InMemory, unnamed

_STAMP = (
    r"^\d{4}-\d\d-\d\d[ T]\d\d:\d\d:\d\d"  # how the library spells a date, a time or a duration
)
_MARCH_1900 = datetime(1900, 3, 1)
_STORED = rf"^{WHOLE}(?:\.[0-9]*[1-9])?$"  # how it spells a number: 05.2 and 5.20 were typed
_DAMAGE = (fastexcel.FastExcelError, BadZipFile, LookupError, ValueError, struct.error, zlib.error)


@dataclass(frozen=True)
class _Sheet:
    name: str
    text: pl.DataFrame
    numbers: pl.DataFrame
    first_column: int


def read_workbook(file: File, settings: FileSettings) -> InMemory:
    with file.open() as stream:
        content = stream.read()  # from bytes the library goes by the contents, not the suffix
    try:
        content = with_times_as_text(closed_up(content))
        sheets = fastexcel.read_excel(content).sheet_names
        sheet = _first_table(content, _candidates(sheets, settings.sheet, file))
    except ScatteredError:
        raise InputError(
            f"{file} has a sheet whose cells are scattered over thousands of rows and columns. "
            "Copy the table to a new workbook."
        ) from None
    except _DAMAGE as error:
        raise InputError(
            f"{file} cannot be read as a workbook ({str(error).splitlines()[0]}). It may be cut "
            "short, a zip archive, or locked with a password: save a plain copy as .xlsx."
        ) from error
    head = _rows(sheet.text.head(HEAD_ROWS + (settings.header_row or 0)))
    header = find_header(head, f'Sheet "{sheet.name}" of {file}', settings.header_row)
    rows, notes = _data_rows(sheet.text, header.body)
    if others := [other for other in sheets if other != sheet.name]:
        notes.insert(0, f'Sheet "{sheet.name}" was read; `sheet` can choose {quoted(others)}.')
    # For each column, the row from which each of its cells is read.
    origins = dict.fromkeys(header.names, rows)
    if any(column.has_nulls() for column in sheet.text[rows]):
        merged = _merged_origins(content, sheet, header.names, header.body)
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
    return replace(held, doubts={**held.doubts, **doubts})


def _candidates(sheets: list[str], sheet: str | int | None, file: File) -> list[str]:
    if sheet is None:
        return sheets
    wanted = str(sheet).strip().casefold()
    named = [name for name in sheets if name.strip().casefold() == wanted]
    numbered = [name for number, name in enumerate(sheets, 1) if str(number) == wanted]
    if found := (named + numbered if isinstance(sheet, str) else numbered + named):
        return found[:1]
    raise InputError(
        f'{file} has no sheet "{sheet}". Counting from 1, it has {quoted(sheets, 30)}.',
        *(Fix(f'Read "{n}"', {"sheet": n}) for n in get_close_matches(str(sheet), sheets, 3, 0)),
    )


def _first_table(content: bytes, names: list[str]) -> _Sheet:
    """The first visible sheet that is more than a cover page."""
    kinds: list[fastexcel.DType] = ["string", "float"]
    sheets = []
    for name in names:
        (cells, about), (numbers, _) = on_all_cores(partial(_load, content, name), kinds)
        text, distinct = with_distinct(cells)
        if any(_may_hold_thousands(text[name]) for name in distinct.holding(f"^{THOUSANDS}$")):
            # The library takes a typed "1.234" for a fraction. Only stored numbers are booleans.
            stored, _ = _load(content, name, "boolean")
            numbers = pl.DataFrame(
                [each.set(stored[each.name].is_null(), None) for each in numbers]
            )
        first_column = min((each.absolute_index for each in about.selected_columns), default=0)
        sheets.append(_Sheet(name, text, numbers, first_column))
        filled = (max(each.count(), _digits_in(text[each.name])) for each in numbers)
        if about.visible == "visible" and text.width > 1 and any(count > 2 for count in filled):
            return sheets[-1]
    return max(sheets, key=lambda sheet: sum(column.count() for column in sheet.text))


def _digits_in(text: pl.Series) -> int:
    return int(text.head(HEAD_ROWS).str.contains(r"^-?[0-9][0-9.,]*$").sum())


def _load(
    content: bytes, name: str, kind: fastexcel.DType
) -> tuple[pl.DataFrame, fastexcel.ExcelSheet]:
    """Every cell of a sheet as one type, null where it cannot be."""
    book = fastexcel.read_excel(content)
    sheet = book.load_sheet(name, header_row=None, skip_rows=0, dtypes=kind)
    return sheet.to_polars(), sheet


def _may_hold_thousands(text: pl.Series) -> bool:
    dotted = text.filter(text.str.contains(r"^-?[0-9]*\.[0-9]+$"))
    return dotted.str.contains(f"^{THOUSANDS}$").all()


def _data_rows(text: pl.DataFrame, body: int) -> tuple[pl.Series, list[str]]:
    """The numbers of the rows that are neither blank nor a footer, and notes."""
    used = text.select(pl.any_horizontal(pl.all().is_not_null())).to_series().arg_true()
    used = used.filter(used >= body)
    # The last rows that are used, each with the blank ones above it that show if it is a stray.
    above = (range(max(row - STRAY_GAP, body), row + 1) for row in used.tail(MAX_FOOTER_ROWS))
    last = sorted({row for rows in above for row in rows})
    footer, notes = find_footer(_rows(text[last, :]), _rows(text.slice(body, HEAD_ROWS)))
    return used.filter(used < last[-footer]) if footer else used, notes


def _merged_origins(
    content: bytes, sheet: _Sheet, names: Sequence[str], body: int
) -> dict[str, pl.Series]:
    origins: dict[str, list[int]] = {}
    for column, first, last in merges_in(content, sheet.name):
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


def _rows(text: pl.DataFrame) -> list[Row]:
    return [[cell or "" for cell in row] for row in text.iter_rows()]
