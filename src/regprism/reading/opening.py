"""Whatever the user passed as `data`, as a Source."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

import polars as pl

from regprism.errors import Fix, InputError
from regprism.prose import counted, quoted
from regprism.reading.dates import check_format
from regprism.reading.files.file import File, Settings, find_files, told_apart
from regprism.reading.frames import from_columns, from_pandas
from regprism.reading.source import Source, all_declared
from regprism.reading.streams import Chain, HeldChain, LazyStream, Stream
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
) -> Source:
    settings = Settings(decimal, encoding, sheet, header_row, date_format)
    _check(settings)
    names = data if isinstance(data, list | tuple) and data else [data]
    if all(isinstance(name, str | PathLike) for name in names):
        files = told_apart([file for name in names for file in find_files(name)])
        stored = _open(files[0], settings) if len(files) == 1 else _open_all(files, settings)
        paths = tuple(file.content for file in files if isinstance(file.content, Path))
        stored = replace(stored, paths=paths)
    else:
        _refuse_layout(settings, "a frame")
        stored = replace(_of_frame(data), decimal=decimal or ".")
    return replace(Typed(stored=stored, **stored.described), date_format=date_format)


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


def _check(settings: Settings) -> None:
    if settings.decimal not in (None, ".", ","):
        raise InputError(f'`decimal` must be "." or ",", not "{settings.decimal}".')
    if settings.header_row is not None and settings.header_row < 1:
        raise InputError(
            f"`header_row` counts from 1, so it cannot be {settings.header_row}.",
            Fix("The names are in the first row", {"header_row": 1}),
        )
    if settings.date_format is not None:
        check_format(settings.date_format)
    try:
        "a".encode(settings.encoding or "utf-8")
    except LookupError:
        raise InputError(
            f'There is no encoding "{settings.encoding}". Usual ones are utf-8, cp1252 and utf-16.'
        ) from None


def _refuse_layout(settings: Settings, what: str) -> None:
    for option, lacked in (("sheet", "sheets"), ("header_row", "rows above its data")):
        if getattr(settings, option) is not None:
            raise InputError(
                f"`{option}` does not apply to {what}, which has no {lacked}.",
                Fix(f"Leave out `{option}`", {option: None}),
            )


def _open(file: File, settings: Settings, share: int = 1) -> Source:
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


def _open_all(files: Sequence[File], settings: Settings) -> Source:
    """Files end to end. All are checked now, so that a bad one is not met after an hour."""
    parts = [_open(file, settings, len(files)) for file in files]
    first = parts[0]
    for file, part in zip(files, parts, strict=True):
        _check_alike(part, file, first, files[0])
    value_labels, notes = _value_labels(parts)
    described: dict[str, Any] = first.described | {
        "value_labels": value_labels,
        "declared": {
            name: all_declared(part.declared.get(name, ()) for part in parts)
            for name in first.names
        },
        "decimal": "," if any(part.decimal == "," for part in parts) else ".",
        "na_for_gaps": any(part.na_for_gaps for part in parts),
        "doubts": {name: why for part in parts for name, why in part.doubts.items()},
        "notes": [f"{counted(len(files), 'file')} were read as one, from {files[0]} on.", *notes],
    }
    streams = [part for part in parts if isinstance(part, Stream)]
    chain = Chain(parts=parts, rows=sum(part.rows or 0 for part in streams), **described)
    return chain if streams else HeldChain(chain=chain, **described)


def _check_alike(part: Source, file: File, first: Source, first_file: File) -> None:
    lacking = [name for name in first.names if name not in part.names]
    extra = [name for name in part.names if name not in first.names]
    if lacking or extra:
        verbs = (("lacks", lacking), ("adds", extra))
        has = [f"{verb} {quoted(names)}" for verb, names in verbs if names]
        raise InputError(
            f"The columns of {file} differ from those of {first_file}: it {' and '.join(has)}. "
            "Give the files the same columns, or leave that one out."
        )


def _value_labels(parts: Sequence[Source]) -> tuple[dict[str, dict[float, str]], list[str]]:
    labels: dict[str, dict[float, str]] = {}
    changed: dict[str, None] = {}
    for part in parts:
        for name, codes in part.value_labels.items():
            for code, label in codes.items():
                if labels.setdefault(name, {}).setdefault(code, label) != label:
                    changed[name] = None
    note = f"The files label the codes of {quoted(changed)} differently: check that they agree."
    return labels, [note] if changed else []
