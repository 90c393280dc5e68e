"""A Dask DataFrame, reduced where its partitions lie. Only sums travel."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, partial, reduce
from itertools import accumulate
from typing import Any

import polars as pl
from dask.base import compute
from dask.delayed import delayed

from regprism.errors import InputError
from regprism.progress import progress
from regprism.reading import source
from regprism.reading.files.file import File, find_files
from regprism.reading.files.parquet import open_parquet
from regprism.reading.frames import distinct_names, to_series
from regprism.reading.source import Merge, PerBatch, Sum
from regprism.reading.streams import Reread, changed_between_passes

FAN_IN = 8  # sums merged by one task
PEEKED_ROWS = 10_000


@dataclass(frozen=True, kw_only=True)
class OnCluster(Reread):
    frame: Any
    computed = True

    @classmethod
    def of(cls, frame: Any) -> "OnCluster":
        names, notes = distinct_names(list(frame.columns))
        return cls(names=names, notes=notes, frame=frame, pandas=True)

    @cached_property
    def heights(self) -> list[int]:
        """The rows in each partition, counted once on the workers."""
        return list(self._compute([_task(len, part) for part in self._partitions(self.names[:1])]))

    def peek(self, columns: Sequence[str]) -> pl.DataFrame:
        first = next((index for index, height in enumerate(self.heights) if height), 0)
        part = self._counted_partitions(columns)[first]
        rows = self._compute(_task(partial(_batch, tuple(columns), 0, PEEKED_ROWS), part))
        return pl.DataFrame(rows)

    def collect(self, columns: Sequence[str]) -> pl.DataFrame:
        raise InputError(
            "This analysis needs every row in memory, and a Dask DataFrame stays on its workers. "
            "Only the survey analyses work from sums. Pass data.compute() if it fits."
        )

    def one_pass(self, columns: Sequence[str], per_batch: PerBatch[Sum], merge: Merge[Sum]) -> Sum:
        # Wrapped once, so that what the functions hold is sent once and not with every task.
        job = delayed(_Job(tuple(columns), source.BATCH_ROWS, per_batch, merge), traverse=False)
        starts = accumulate(self.heights[:-1], initial=0)
        parts = list(zip(self._counted_partitions(columns), starts, self.heights, strict=True))
        filled = [(part, start) for part, start, height in parts if height] or [(parts[0][0], 0)]
        sums = [_task(_Job.sum_of, job, part, start) for part, start in filled]
        empty = [part for part, _, height in parts if not height]
        while len(sums) > 1:
            groups = (sums[at : at + FAN_IN] for at in range(0, len(sums), FAN_IN))
            sums = [_task(_Job.merged, job, *group) for group in groups]
        with progress("Reading rows on the workers"):
            total: Sum = self._compute([sums[0], *empty])[0]
        return total

    def _compute(self, tasks: Any) -> Any:
        try:
            return compute(tasks)[0]  # type: ignore[no-untyped-call]
        except InputError:
            raise
        except (ValueError, OSError) as error:
            for file in _local_parquet_files(self.frame):
                open_parquet(file, 0)  # names the one that is cut short, which Dask does not
            raise InputError(
                f"Dask cannot read the data ({error}). If it comes from files, regprism.columns "
                "on their pattern names the one that is damaged or has other columns."
            ) from error

    def _partitions(self, columns: Sequence[str]) -> list[Any]:
        chosen = [self.frame.columns[self.names.index(name)] for name in columns]
        # Dask's full optimiser joins small files, and more of them when fewer columns are chosen.
        return list(self.frame[chosen].simplify().to_delayed(optimize_graph=False))

    def _counted_partitions(self, columns: Sequence[str]) -> list[Any]:
        """Each fails unless it has the rows that were counted, by which all rows are numbered."""
        parts = self._partitions(columns)
        if len(parts) != len(self.heights):
            raise changed_between_passes(f"{len(self.heights)} partitions, and then {len(parts)}")
        return [_task(_of_height, *each) for each in zip(parts, self.heights, strict=True)]


@dataclass(frozen=True)
class _Job:
    columns: tuple[str, ...]
    batch_rows: int
    per_batch: PerBatch[Any]
    merge: Merge[Any]

    def sum_of(self, partition: Any, start: int) -> Any:
        sums = (
            self.per_batch(_batch(self.columns, at, self.batch_rows, partition), start + at)
            for at in range(0, max(len(partition), 1), self.batch_rows)
        )
        return reduce(self.merge, sums)

    def merged(self, *sums: Any) -> Any:
        return reduce(self.merge, sums)


def _of_height(partition: Any, height: int) -> Any:
    if len(partition) != height:
        raise changed_between_passes(f"{height:,} rows in a partition, and then {len(partition):,}")
    return partition


def _batch(columns: Sequence[str], start: int, rows: int, partition: Any) -> pl.DataFrame:
    part = partition.iloc[start : start + rows]
    return pl.DataFrame({name: to_series(part.iloc[:, at]) for at, name in enumerate(columns)})


def _task(function: Callable[..., Any], *arguments: Any) -> Any:
    return delayed(function)(*arguments)


def _local_parquet_files(frame: Any) -> list[File]:
    """Those that a frame is read from, if this machine sees them."""
    paths: list[Any] = []
    for step in frame.expr.walk():
        if type(step).__name__.startswith("ReadParquet"):
            paths += step.path if isinstance(step.path, list | tuple) else [step.path]
    with suppress(InputError):
        return [file for path in paths for file in find_files(str(path))]
    return []
