"""Which sheet of a workbook holds the data, and its cells."""

import struct
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from difflib import get_close_matches
from zipfile import BadZipFile

import fastexcel
import polars as pl

from regprism.errors import Fix, InputError
from regprism.parallel import on_all_cores
from regprism.prose import counted, quoted
from regprism.reading.files.distinct import DistinctCells, with_distinct
from regprism.reading.files.file import File
from regprism.reading.files.kinds import THOUSANDS
from regprism.reading.files.sparse import ScatteredError, closed_up
from regprism.reading.files.workbook_extras import with_times_as_text

# A summary, a list of codes or a map of the field is smaller beside its data; a wave is seldom so.
RIVAL_SHARE = 0.2  # of the largest table's cells
LEAST_RIVAL_ROWS = 10
COPIED_SHARE = 0.95  # of the rows of an extract from the largest table, in which a few were edited

_DAMAGE = (fastexcel.FastExcelError, BadZipFile, LookupError, ValueError, struct.error, zlib.error)


@dataclass(frozen=True)
class Worksheet:
    name: str
    text: pl.DataFrame
    numbers: pl.DataFrame  # the same cells, null where there is no number
    first_column: int
    others: list[str]  # the names of the workbook's other sheets
    content: bytes  # of the workbook


@dataclass(frozen=True)
class _SheetText:
    text: pl.DataFrame
    distinct: DistinctCells
    first_column: int
    visible: bool

    @property
    def table(self) -> pl.DataFrame:
        """The rows with several cells, which a cover page lacks."""
        if self.text.width < 2:
            return self.text.clear()
        return self.text.filter(pl.sum_horizontal(pl.all().is_not_null()) > 1)


def read_sheet(file: File, wanted: str | int | None) -> Worksheet:
    with _opened(file) as (content, sheets):
        names = sheets if wanted is None else [_named(sheets, wanted, file)]
        # Most often the first is the one, so its numbers are read meanwhile.
        jobs: list[tuple[str, fastexcel.DType]] = [(name, "string") for name in names]
        (numbers, _), *loaded = on_all_cores(
            lambda job: _load(content, *job), [(names[0], "float"), *jobs]
        )
        texts = {name: _tidied(*each) for name, each in zip(names, loaded, strict=True)}
        name = _likeliest(texts, file) if len(names) > 1 else names[0]
        if name != names[0]:
            numbers, _ = _load(content, name, "float")
        sheet = texts[name]
        dotted = sheet.distinct.holding(f"^{THOUSANDS}$")
        if any(_may_hold_thousands(sheet.text[column]) for column in dotted):
            # The library takes a typed "1.234" for a fraction. Only stored numbers are booleans.
            stored, _ = _load(content, name, "boolean")
            numbers = pl.DataFrame(
                [each.set(stored[each.name].is_null(), None) for each in numbers]
            )
    others = [other for other in sheets if other != name]
    return Worksheet(name, sheet.text, numbers, sheet.first_column, others, content)


def first_rows(file: File, rows: int) -> dict[str, list[list[str]]]:
    with _opened(file) as (content, sheets):
        texts = {name: _tidied(*_load(content, name, "string", rows)) for name in sheets}
    return {name: as_rows(sheet.text) for name, sheet in texts.items() if sheet.visible}


def as_rows(text: pl.DataFrame) -> list[list[str]]:
    return [[cell or "" for cell in row] for row in text.iter_rows()]


@contextmanager
def _opened(file: File) -> Iterator[tuple[bytes, list[str]]]:
    """A workbook as the library can read it, and the names of its sheets."""
    with file.open() as stream:
        content = stream.read()  # from bytes the library goes by the contents, not the suffix
    try:
        content = with_times_as_text(closed_up(content))
        yield content, fastexcel.read_excel(content).sheet_names
    except InputError:
        raise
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


def _named(sheets: list[str], sheet: str | int, file: File) -> str:
    wanted = str(sheet).strip().casefold()
    named = [name for name in sheets if name.strip().casefold() == wanted]
    numbered = [name for number, name in enumerate(sheets, 1) if str(number) == wanted]
    if found := (named + numbered if isinstance(sheet, str) else numbered + named):
        return found[0]
    raise InputError(
        f'{file} has no sheet "{sheet}". Counting from 1, it has {quoted(sheets, 30)}.',
        *(Fix(f'Read "{n}"', {"sheet": n}) for n in get_close_matches(str(sheet), sheets, 3, 0)),
    )


def _likeliest(sheets: Mapping[str, _SheetText], file: File) -> str:
    """The largest visible table, unless another could as well be the data."""
    tables = {name: sheet.table for name, sheet in sheets.items() if sheet.visible}
    sizes = {name: _filled(table) for name, table in tables.items() if table.height > 1}
    if not sizes:
        return max(sheets, key=lambda name: _filled(sheets[name].text))
    largest, *others = sorted(sizes, key=lambda name: -sizes[name])
    rivals = [name for name in others if _is_rival(tables[name], tables[largest])]
    if not rivals:
        return largest
    raise InputError(
        f"{file} has several sheets that could hold the data: {quoted([largest, *rivals])}. "
        "Choose one.",
        *(
            Fix(f'Read "{name}" (about {counted(tables[name].height - 1, "row")})', {"sheet": name})
            for name in (largest, *rivals)
        ),
    )


def _is_rival(table: pl.DataFrame, largest: pl.DataFrame) -> bool:
    if table.height < min(LEAST_RIVAL_ROWS, largest.height):
        return False
    if table.width == largest.width:
        copied = table.hash_rows().is_in(largest.hash_rows().implode()).sum()
        if copied > COPIED_SHARE * table.height and _are_distinct(table):
            return False
        if table.row(0) == largest.row(0):
            return True
    return _filled(table) >= RIVAL_SHARE * _filled(largest)


def _are_distinct(table: pl.DataFrame) -> bool:
    """Rows of a few ratings are met again by chance, in any wave."""
    return table.n_unique() > COPIED_SHARE * table.height


def _filled(table: pl.DataFrame) -> int:
    return sum(column.count() for column in table)


def _load(
    content: bytes, name: str, kind: fastexcel.DType, rows: int | None = None
) -> tuple[pl.DataFrame, fastexcel.ExcelSheet]:
    """Every cell of a sheet as one type, null where it cannot be."""
    book = fastexcel.read_excel(content)
    sheet = book.load_sheet(name, header_row=None, skip_rows=0, n_rows=rows, dtypes=kind)
    return sheet.to_polars(), sheet


def _tidied(cells: pl.DataFrame, about: fastexcel.ExcelSheet) -> _SheetText:
    first_column = min((column.absolute_index for column in about.selected_columns), default=0)
    return _SheetText(*with_distinct(cells), first_column, about.visible == "visible")


def _may_hold_thousands(text: pl.Series) -> bool:
    dotted = text.filter(text.str.contains(r"^-?[0-9]*\.[0-9]+$"))
    return dotted.str.contains(f"^{THOUSANDS}$").all()
