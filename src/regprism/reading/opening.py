"""Whatever the user passed as `data`, as a Source."""

from collections.abc import Mapping
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

import polars as pl

from regprism.errors import Fix, InputError
from regprism.reading.chain import chained
from regprism.reading.dates import check_format
from regprism.reading.files.file import File, FileSettings, find_files, told_apart
from regprism.reading.frames import from_columns, from_pandas
from regprism.reading.source import Source
from regprism.reading.streams import LazyStream
from regprism.reading.typed import Typed

Data = Any  # a path or glob, a pandas, polars or Dask frame, or a mapping of columns

# Larger input is streamed.
MOST_TEXT_BYTES = 1 << 26
MOST_CELLS = 1 << 25


def open_source(
    data: Data,
    decimal: str | None = None,
    encoding: str | None = None,
    sheet: str | int | None = None,
    header_row: int | None = None,
    date_format: str | None = None,
    file_column: str | None = None,
) -> Source:
    """`file_column` names each row's file, unless it is a column already. Files may then differ."""
    settings = FileSettings(decimal, encoding, sheet, header_row, date_format)
    if date_format is not None:
        check_format(date_format)
    names = data if isinstance(data, list | tuple) and data else [data]
    if all(isinstance(name, str | PathLike) for name in names):
        files = told_apart([file for name in names for file in find_files(name)])
        parts = [_open(file, settings, len(files)) for file in files]
        stored = chained(parts, files, file_column)
        paths = tuple(file.content for file in files if isinstance(file.content, Path))
        stored = replace(stored, paths=paths)
    else:
        _refuse_layout(settings, "a frame")
        stored = replace(_of_frame(data), decimal=decimal or ".")
    return replace(Typed(stored=stored, **stored.described), date_format=date_format)


def preview_sheets(path: str | PathLike[str], rows: int = 8) -> dict[str, list[list[str]]]:
    """Each visible sheet of a workbook, with its first rows as text. Other files have none."""
    file = find_files(path)[0]
    if file.kind != "workbook":
        return {}
    from regprism.reading.files.sheets import first_rows

    return first_rows(file, rows)


def _of_frame(data: Data) -> Source:
    library = {kind.__module__.split(".")[0] for kind in type(data).__mro__}
    if isinstance(data, pl.LazyFrame):
        return LazyStream.of(data)
    if isinstance(data, pl.DataFrame):
        return from_columns([(column.name, column) for column in data])
    if "dask" in library and hasattr(data, "columns"):
        from regprism.reading.cluster import OnCluster

        return OnCluster.of(data)
    if "pandas" in library and hasattr(data, "columns"):
        return from_pandas(data)
    if isinstance(data, Mapping):
        return from_columns(list(data.items()))
    raise InputError(
        "The data must be a path, a pandas, polars or Dask frame, or a mapping of names to "
        f"columns, not {type(data).__name__}."
    )


def _refuse_layout(settings: FileSettings, what: str) -> None:
    for option, lacked in (("sheet", "sheets"), ("header_row", "rows above its data")):
        if getattr(settings, option) is not None:
            raise InputError(
                f"`{option}` does not apply to {what}, which has no {lacked}.",
                Fix(f"Leave out `{option}`", {option: None}),
            )


def _open(file: File, settings: FileSettings, share: int) -> Source:
    """One of `share` files, which have the memory for small input between them."""
    # Each reader is imported when needed: some take a tenth of a second to load.
    if file.kind == "workbook":
        from regprism.reading.files.workbook import read_workbook

        return read_workbook(file, settings)
    if file.kind in ("text", "gzip"):
        from regprism.reading.files.text import read_text, stream_text

        _refuse_layout(replace(settings, header_row=None), str(file))
        small = file.plain_size * share <= MOST_TEXT_BYTES
        return (read_text if small else stream_text)(file, settings)
    _refuse_layout(settings, str(file))
    if file.kind == "parquet":
        from regprism.reading.files.parquet import open_parquet

        source = open_parquet(file, MOST_CELLS // share)
    else:
        from regprism.reading.files.statistical import read_statistical

        source = read_statistical(file, settings.encoding)
    return replace(source, decimal=settings.decimal or ".")
