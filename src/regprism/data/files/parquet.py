"""Parquet files: read a column at a time if small, and a slice of rows at a time if large."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

import polars as pl

from regprism.data.files.file import File
from regprism.data.frames import conformed, distinct_names, from_columns
from regprism.data.source import Source
from regprism.data.streams import Stream
from regprism.errors import InputError

SLICE_CELLS = 1 << 23  # read at once; smaller slices decode the same row group again and again


@dataclass(frozen=True, kw_only=True)
class ParquetStream(Stream):
    file: File
    scan: pl.LazyFrame
    rows: int

    def batches(self, columns: Sequence[str]) -> Iterator[pl.DataFrame]:
        chosen = self.scan.select(pl.nth([self.names.index(name) for name in columns]))
        step = max(SLICE_CELLS // max(len(columns), 8), 1)
        for start in range(0, max(self.rows, 1), step):
            with _named_if_damaged(self.file):
                rows = chosen.slice(start, step).collect()
            yield pl.DataFrame(dict(zip(columns, map(conformed, rows), strict=True)))


def open_parquet(file: File, most_cells: int) -> Source:
    """In memory up to `most_cells`: how well a file compresses says little about its size."""
    with _named_if_damaged(file):
        scan = pl.scan_parquet(file.content, glob=False, hive_partitioning=False)
        names, notes = distinct_names(scan.collect_schema().names())
        rows = scan.select(pl.len()).collect().item()
        if rows * len(names) <= most_cells:
            return from_columns(list(scan.collect().to_dict().items()))
    return ParquetStream(names=names, notes=notes, rows=rows, file=file, scan=scan)


@contextmanager
def _named_if_damaged(file: File) -> Iterator[None]:
    try:
        yield
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
        raise InputError(
            f"{file} cannot be read as Parquet ({str(error).splitlines()[0]}). It may be cut "
            "short or damaged: write it again."
        ) from error
