"""Data that are read again on every pass must prove that each pass saw the same rows."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import ClassVar

import numpy as np
import polars as pl

from regprism.errors import InputError
from regprism.reading.source import Merge, PerBatch, Source, Sum

# Hashing every cell would cost as much as the analysis, and a row that is lost, added or moved
# shifts those after it. So past the first rows only some are hashed.
ALL_HASHED_ROWS = 4096
HASHED_EVERY = 61


@dataclass(frozen=True)
class Trace:
    """What a pass saw, however its rows fell into batches."""

    rows: int
    hashes: Mapping[str, int] = field(default_factory=dict)  # of cells with their row numbers

    @classmethod
    def of(cls, batch: pl.DataFrame, start: int) -> "Trace":
        early = np.arange(start, min(ALL_HASHED_ROWS, start + batch.height))
        first = -(-max(start, ALL_HASHED_ROWS) // HASHED_EVERY) * HASHED_EVERY
        rows = np.append(early, np.arange(first, start + batch.height, HASHED_EVERY))
        odd = (2 * rows + 1).astype(np.uint64)
        hashes = dict(
            zip(batch.columns, (odd @ _hashed(batch[rows - start])).tolist(), strict=True)
        )
        return cls(batch.height, hashes)

    def __add__(self, later: "Trace") -> "Trace":
        hashes = {name: (own + later.hashes[name]) % 2**64 for name, own in self.hashes.items()}
        return Trace(self.rows + later.rows, hashes)


@dataclass(frozen=True, kw_only=True)
class Reread(Source):
    """A source that is read again on every pass."""

    computed: ClassVar[bool] = False  # a query may give other cells; a file shows that it changed
    seen: dict[str | None, int] = field(default_factory=dict)  # the rows, and each column's hash

    @abstractmethod
    def one_pass(self, columns: Sequence[str], per_batch: PerBatch[Sum], merge: Merge[Sum]) -> Sum:
        """`reduce`, unchecked."""

    def reduce(self, columns: Sequence[str], per_batch: PerBatch[Sum], merge: Merge[Sum]) -> Sum:
        traced = partial(_traced, self.computed, per_batch)
        total: tuple[Sum, Trace] = self.one_pass(columns, traced, partial(_merged, merge))
        self.check(total[1])
        return total[0]

    def check(self, trace: Trace) -> None:
        if (rows := self.seen.setdefault(None, trace.rows)) != trace.rows:
            raise changed_between_passes(f"{rows:,} rows, and then {trace.rows:,}")
        for name, hashed in trace.hashes.items():
            if self.seen.setdefault(name, hashed) != hashed:
                raise changed_between_passes(f'other values of "{name}", or another order')


def changed_between_passes(how: str) -> InputError:
    return InputError(
        f"The data are read more than once, and did not stay the same: they gave {how}. Seed any "
        "sampling and keep the order after a join or a grouping, or save the rows to a file."
    )


def _hashed(rows: pl.DataFrame) -> np.ndarray:
    """Alike for whole numbers and floats, as a batch's type may depend on its other rows."""
    alike = rows.lazy().with_columns(pl.selectors.numeric().cast(pl.Float64).fill_nan(None))
    hashes = alike.select(pl.all().hash() * pl.all().is_not_null())
    return hashes.collect(engine="in-memory").to_numpy()


def _traced(
    hashed: bool, per_batch: PerBatch[Sum], batch: pl.DataFrame, start: int
) -> tuple[Sum, Trace]:
    return per_batch(batch, start), Trace.of(batch, start) if hashed else Trace(batch.height)


def _merged(
    merge: Merge[Sum], left: tuple[Sum, Trace], right: tuple[Sum, Trace]
) -> tuple[Sum, Trace]:
    return merge(left[0], right[0]), left[1] + right[1]
