"""Parquet files: the columns used, whole if the file is small and in slices if it is large."""

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

import polars as pl

from regprism.errors import InputError
from regprism.reading.files.file import File
from regprism.reading.frames import conformed, distinct_names
from regprism.reading.source import OnDemand, Source
from regprism.reading.streams import Stream

SLICE_CELLS = 1 << 24  # read at once: each slice reads the footer again, and any row group it cuts


@dataclass(frozen=True)
class ParquetTable:
    file: File
    scan: pl.LazyFrame
    names: tuple[str, ...]

    def read(
        self, columns: Sequence[str], start: int = 0, rows: int | None = None
    ) -> list[pl.Series]:
        positions = {name: position for position, name in enumerate(self.names)}
        chosen = self.scan.select(pl.nth([positions[name] for name in columns]))
        with _named_if_damaged(self.file):
            try:
                return list(map(conformed, chosen.slice(start, rows).collect()))
            finally:
                self.file.check_unchanged()


@dataclass(frozen=True, kw_only=True)
class ParquetStream(Stream):
    table: ParquetTable
    rows: int

    def batches(self, columns: Sequence[str]) -> Iterator[pl.DataFrame]:
        step = max(SLICE_CELLS // max(len(columns), 8), 1)
        row_group = self.table.read(columns[:1], 0, step)[0].chunk_lengths()[0]
        step -= step % max(row_group, 1)  # one that is cut would be decoded twice, and then copied
        for start in range(0, max(self.rows, 1), step):
            read = self.table.read(columns, start, step)
            yield pl.DataFrame(dict(zip(columns, read, strict=True)))


def open_parquet(file: File, most_cells: int) -> Source:
    """In memory up to `most_cells`: how well a file compresses says little about its size."""
    with _named_if_damaged(file):
        scan = pl.scan_parquet(file.content, glob=False, hive_partitioning=False)
        names, notes = distinct_names(scan.collect_schema().names())
        rows = scan.select(pl.len()).collect().item()
        about = json.loads(pl.read_parquet_metadata(file.content).get("pandas", "{}"))
    index = frozenset(name for name in names if name in about.get("index_columns", ()))
    table = ParquetTable(file, scan, names)
    if rows * len(names) <= most_cells:
        return OnDemand(names=names, notes=notes, index=index, load=table.read)
    return ParquetStream(names=names, notes=notes, index=index, rows=rows, table=table)


@contextmanager
def _named_if_damaged(file: File) -> Iterator[None]:
    try:
        yield
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
        raise InputError(
            f"{file} cannot be read as Parquet ({str(error).splitlines()[0]}). It may be cut "
            "short or damaged: write it again."
        ) from error
