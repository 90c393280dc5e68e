"""Excel and OpenDocument workbooks."""

from difflib import get_close_matches
from functools import partial

import fastexcel
import polars as pl

from regprism.errors import Fix, InputError
from regprism.parallel import on_all_cores
from regprism.prose import quoted
from regprism.reading.files.file import File, Settings
from regprism.reading.files.header import HEAD_ROWS, find_header
from regprism.reading.files.kinds import CODE, LARGEST_EXACT, THOUSANDS, in_memory
from regprism.reading.files.lines import Row
from regprism.reading.files.totals import MAX_FOOTER_ROWS, find_footer
from regprism.reading.frames import conformed, unmistakable
from regprism.reading.source import InMemory


def read_workbook(file: File, settings: Settings) -> InMemory:
    with file.open() as stream:
        content = stream.read()  # from bytes the library goes by the contents, not the suffix
    try:
        sheets = fastexcel.read_excel(content).sheet_names
        name, text, numbers = _first_table(content, _candidates(sheets, settings.sheet, file))
    except fastexcel.FastExcelError as error:
        raise InputError(
            f"{file} cannot be read as a workbook ({str(error).splitlines()[0]}). It may be cut "
            "short, a zip archive, or locked with a password: save a plain copy as .xlsx."
        ) from error
    where = f'Sheet "{name}" of {file}'
    header = find_header(
        _rows(text.head(HEAD_ROWS + (settings.header_row or 0))), where, settings.header_row
    )
    if any(map(_may_hold_thousands, text)):
        # The library takes a typed "1.234" for a fraction. Only stored numbers load as booleans.
        stored, _ = _load(content, name, "boolean")
        numbers = pl.DataFrame(list(map(_only_stored, numbers, stored)))
    text, numbers = text[header.body :], numbers[header.body :]
    used = text.select(pl.any_horizontal(pl.all().is_not_null())).to_series().arg_true()
    end = used[-1] + 1 if len(used) else 0
    last = _rows(text.head(end).tail(MAX_FOOTER_ROWS))
    footer, notes = find_footer(last, _rows(text.head(HEAD_ROWS)))
    used = used.filter(used < end - footer)
    columns = map(_merged, text[used], numbers[used])
    if len(sheets) > 1:
        others = quoted(other for other in sheets if other != name)
        notes.insert(0, f'Sheet "{name}" was read; `sheet` can choose {others} instead.')
    frame = pl.DataFrame(dict(zip(header.names, columns, strict=True)))
    spelled = InMemory(
        names=header.names, frame=pl.DataFrame(dict(zip(header.names, text[used], strict=True)))
    )
    return in_memory(frame, spelled.peek, header, notes, settings.decimal, "", str(file))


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
        *(
            Fix(f'Read "{name}"', {"sheet": name})
            for name in get_close_matches(wanted, sheets, 3, 0)
        ),
    )


def _first_table(content: bytes, sheets: list[str]) -> tuple[str, pl.DataFrame, pl.DataFrame]:
    """The first visible sheet that is more than a cover page, as text and as numbers."""
    kinds: list[fastexcel.DType] = ["string", "float"]
    loaded = []
    for name in sheets:
        (text, visible), (numbers, _) = on_all_cores(partial(_load, content, name), kinds)
        loaded.append(
            (name, pl.DataFrame({column.name: conformed(column) for column in text}), numbers)
        )
        if visible and text.width > 1 and any(column.count() > 2 for column in numbers):
            return loaded[-1]
    return max(loaded, key=lambda sheet: sum(column.count() for column in sheet[1]))


def _load(content: bytes, name: str, kind: fastexcel.DType) -> tuple[pl.DataFrame, bool]:
    """Every cell of a sheet as one type, null where it cannot be; and whether it is visible."""
    sheet = fastexcel.read_excel(content).load_sheet(
        name, header_row=None, skip_rows=0, dtypes=kind
    )
    return sheet.to_polars(), sheet.visible == "visible"


def _may_hold_thousands(text: pl.Series) -> bool:
    dotted = text.filter(text.str.contains(r"^-?[0-9]*\.[0-9]+$"))
    return len(dotted) > 0 and dotted.str.contains(f"^{THOUSANDS}$").all()


def _only_stored(numbers: pl.Series, stored: pl.Series) -> pl.Series:
    return numbers.set(stored.is_null(), None)


def _merged(text: pl.Series, numbers: pl.Series) -> pl.Series:
    """A column as numbers if it can be. The library's text keeps only nine decimals of one."""
    if text.str.contains(rf"{CODE}|^(?:true|false)$").any():
        return text
    fractional = (numbers != numbers.round()).fill_null(False)
    if numbers.null_count() == text.null_count():
        whole = not fractional.any() and (numbers.abs() < LARGEST_EXACT).all()
        return numbers.cast(pl.Int64) if whole else numbers
    return unmistakable(numbers).zip_with(fractional, text)


def _rows(text: pl.DataFrame) -> list[Row]:
    return [[cell or "" for cell in row] for row in text.iter_rows()]
