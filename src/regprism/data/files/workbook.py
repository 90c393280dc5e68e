"""Excel and OpenDocument workbooks."""

from functools import partial

import fastexcel
import polars as pl

from regprism.data.files.file import File
from regprism.data.files.kinds import CODE, in_memory
from regprism.data.files.layout import HEAD_ROWS, MAX_FOOTER_ROWS, Row, find_footer, find_header
from regprism.data.frames import conformed
from regprism.data.source import InMemory
from regprism.errors import InputError
from regprism.parallel import on_all_cores
from regprism.prose import quoted


def read_workbook(file: File, sheet: str | int | None, decimal: str | None) -> InMemory:
    with file.open() as stream:
        content = stream.read()  # from bytes the library goes by the contents, not the suffix
    try:
        sheets = fastexcel.read_excel(content).sheet_names
        name, text, numbers = _first_table(content, _candidates(sheets, sheet, file))
    except fastexcel.FastExcelError as error:
        raise InputError(
            f"{file} cannot be read as a workbook ({str(error).splitlines()[0]}). It may be cut "
            "short, a zip archive, or locked with a password: save a plain copy as .xlsx."
        ) from error
    where = f'Sheet "{name}" of {file}'
    header = find_header(_rows(text.head(HEAD_ROWS)), where)
    text, numbers = text[header.body :], numbers[header.body :]
    used = text.select(pl.any_horizontal(pl.all().is_not_null())).to_series().arg_true()
    end = used[-1] + 1 if len(used) else 0
    last = _rows(text.head(end).tail(MAX_FOOTER_ROWS))
    footer, notes = find_footer(last, _rows(text.head(HEAD_ROWS)))
    used = used.filter(used < end - footer)
    columns = map(_merged, text[used], numbers[used])
    if len(sheets) > 1:
        others = quoted(other for other in sheets if other != name)
        notes.insert(0, f'Sheet "{name}" was read; --sheet can choose {others} instead.')
    frame = pl.DataFrame(dict(zip(header.names, columns, strict=True)))
    return in_memory(frame, header, notes, decimal, "", str(file))


def _candidates(sheets: list[str], sheet: str | int | None, file: File) -> list[str]:
    if sheet is None:
        return sheets
    wanted = str(sheet).strip().casefold()
    named = [name for name in sheets if name.strip().casefold() == wanted]
    numbered = [name for number, name in enumerate(sheets, 1) if str(number) == wanted]
    if found := (named + numbered if isinstance(sheet, str) else numbered + named):
        return found[:1]
    raise InputError(
        f'{file} has no sheet "{sheet}". Counting from 1, it has {quoted(sheets, 30)}.'
    )


def _first_table(content: bytes, sheets: list[str]) -> tuple[str, pl.DataFrame, pl.DataFrame]:
    """The first visible sheet that is more than a cover page, as text and as numbers."""
    loaded = []
    for name in sheets:
        (text, visible), (numbers, _) = on_all_cores(partial(_load, content, name), (True, False))
        loaded.append((name, pl.DataFrame([conformed(column) for column in text]), numbers))
        if visible and text.width > 1 and any(column.count() > 2 for column in numbers):
            return loaded[-1]
    return max(loaded, key=lambda sheet: sum(column.count() for column in sheet[1]))


def _load(content: bytes, name: str, as_text: bool) -> tuple[pl.DataFrame, bool]:
    book = fastexcel.read_excel(content)
    sheet = book.load_sheet(
        name, header_row=None, skip_rows=0, dtypes="string" if as_text else "float"
    )
    return sheet.to_polars(), sheet.visible == "visible"


def _merged(text: pl.Series, numbers: pl.Series) -> pl.Series:
    """A column as numbers if it can be. The library's text keeps only nine decimals of one."""
    if text.str.contains(rf"{CODE}|^(?:true|false)$").any():
        return text
    fractional = (numbers != numbers.round()).fill_null(False)
    if numbers.null_count() == text.null_count():
        whole = not fractional.any() and (numbers.abs() < 2**53).all()
        return numbers.cast(pl.Int64) if whole else numbers
    if text.str.contains(r"\.[0-9]{3},[0-9]").any():
        return text  # typed with points between thousands, which the library took for decimals
    # One more digit keeps a stored 1.234 from passing for a thousand beside a typed "2,5".
    exact = numbers.cast(pl.String).str.replace(r"\.[0-9]{3}$", "${0}0")
    return exact.zip_with(fractional, text)


def _rows(text: pl.DataFrame) -> list[Row]:
    return [[cell or "" for cell in row] for row in text.iter_rows()]
