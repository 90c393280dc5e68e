"""Whatever the user passed as `data`, as a Source."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields, replace
from os import PathLike
from pathlib import Path
from typing import Any

import polars as pl

from regprism.errors import InputError
from regprism.prose import counted, quoted
from regprism.reading.files.file import File, find_files
from regprism.reading.frames import from_columns
from regprism.reading.source import OnDemand, Source, all_declared
from regprism.reading.streams import Chain, LazyStream, Stream

Data = Any  # a path or glob, a pandas, polars or Dask frame, or a mapping of columns

# Larger input is streamed.
MOST_TEXT_BYTES = 1 << 26
MOST_CELLS = 1 << 25


def open_source(
    data: Data,
    decimal: str | None = None,
    encoding: str | None = None,
    sheet: str | int | None = None,
) -> Source:
    reader = _Reader(decimal, encoding, sheet)
    names = data if isinstance(data, list | tuple) and data else [data]
    if all(isinstance(name, str | PathLike) for name in names):
        files = [file for name in names for file in find_files(name)]
        paths = tuple(file.content for file in files if isinstance(file.content, Path))
        source = reader.open(files[0]) if len(files) == 1 else reader.open_all(files)
        return replace(source, paths=paths)
    if sheet is not None:
        raise InputError("--sheet applies to a workbook, and the data are not a file.")
    return replace(_of_frame(data), decimal=decimal or ".")


def _of_frame(data: Data) -> Source:
    library = {kind.__module__.split(".")[0] for kind in type(data).__mro__}
    if isinstance(data, pl.LazyFrame):
        return LazyStream.of(data)
    if isinstance(data, pl.DataFrame):
        return from_columns([(column.name, column) for column in data])
    if "dask" in library and hasattr(data, "columns"):
        from regprism.reading.cluster import OnCluster

        return OnCluster.of(data)
    if isinstance(data, Mapping) or ("pandas" in library and hasattr(data, "columns")):
        return from_columns(list(data.items()), pandas="pandas" in library)
    raise InputError(
        "The data must be a path, a pandas, polars or Dask frame, or a mapping of names to "
        f"columns, not {type(data).__name__}."
    )


@dataclass(frozen=True)
class _Reader:
    decimal: str | None
    encoding: str | None
    sheet: str | int | None

    def __post_init__(self) -> None:
        if self.decimal not in (None, ".", ","):
            raise InputError(f'--decimal must be "." or ",", not "{self.decimal}".')
        try:
            "a".encode(self.encoding or "utf-8")
        except LookupError:
            raise InputError(
                f'There is no encoding "{self.encoding}". Usual ones are utf-8, cp1252 and utf-16.'
            ) from None

    def open(self, file: File, share: int = 1) -> Source:
        """One of `share` files, which have the memory for small input between them."""
        # Each reader is imported when needed: some take a tenth of a second to load.
        if file.kind == "workbook":
            from regprism.reading.files.workbook import read_workbook

            return read_workbook(file, self.sheet, self.decimal)
        if self.sheet is not None:
            raise InputError(f"--sheet applies to a workbook, and {file} is not one.")
        if file.kind in ("text", "gzip"):
            from regprism.reading.files.text import read_text, stream_text

            small = file.plain_size * share <= MOST_TEXT_BYTES
            return (read_text if small else stream_text)(file, self.decimal, self.encoding)
        if file.kind == "parquet":
            from regprism.reading.files.parquet import open_parquet

            source = open_parquet(file, MOST_CELLS // share)
        else:
            from regprism.reading.files.statistical import read_statistical

            source = read_statistical(file, self.encoding)
        return replace(source, decimal=self.decimal or ".")

    def open_all(self, files: Sequence[File]) -> Source:
        """Files end to end. All are checked now, so that a bad one is not met after an hour."""
        parts = [self.open(file, len(files)) for file in files]
        first = parts[0]
        for file, part in zip(files, parts, strict=True):
            _check_alike(part, file, first, files[0])
        value_labels, notes = _value_labels(parts)
        whole = Chain(
            parts=parts,
            rows=sum(part.rows or 0 for part in parts if isinstance(part, Stream)),
            names=first.names,
            labels=first.labels,
            value_labels=value_labels,
            declared={
                name: all_declared(part.declared.get(name, ()) for part in parts)
                for name in first.names
            },
            decimal="," if any(part.decimal == "," for part in parts) else ".",
            doubts={name: why for part in parts for name, why in part.doubts.items()},
            notes=[f"{counted(len(files), 'file')} were read as one, from {files[0]} on.", *notes],
        )
        if any(isinstance(part, Stream) for part in parts):
            return whole
        shared = {field.name: getattr(whole, field.name) for field in fields(Source)}
        return OnDemand(load=whole.joined_columns, **shared)


def _check_alike(part: Source, file: File, first: Source, first_file: File) -> None:
    lacking = [name for name in first.names if name not in part.names]
    extra = [name for name in part.names if name not in first.names]
    if lacking or extra:
        has = [f"lacks {quoted(lacking)}"] * bool(lacking) + [f"adds {quoted(extra)}"] * bool(extra)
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
