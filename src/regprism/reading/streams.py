"""Sources that are read a batch at a time, on every pass, in bounded memory.

Each pass must prove that it saw the same rows as the others.
"""

from abc import abstractmethod
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import partial, reduce
from itertools import accumulate, chain
from typing import ClassVar

import numpy as np
import polars as pl

from regprism.errors import InputError
from regprism.parallel import CORES, Item, Out, one_blas_thread
from regprism.progress import progress
from regprism.reading import source
from regprism.reading.frames import conformed, distinct_names, unmistakable
from regprism.reading.source import Merge, PerBatch, Source, Sum, refuse_to_hold, unnamed

BATCH_CELLS = 1 << 22  # so that a batch of a wide file is no larger than one of a narrow file
_QUEUED_ROWS = 1 << 16  # polars keeps a queue of frames this long
# Hashing every cell would cost as much as the analysis, and a row that is lost, added or moved
# shifts those after it. So past the first rows only some are hashed.
ALL_HASHED_ROWS = 4096
HASHED_EVERY = 61


@dataclass(frozen=True)
class Checksum:
    """What a pass saw, however its rows fell into batches."""

    rows: int
    hashes: Mapping[str, int] = field(default_factory=dict)  # of cells with their row numbers

    @classmethod
    def of(cls, batch: pl.DataFrame, start: int) -> "Checksum":
        early = np.arange(start, min(ALL_HASHED_ROWS, start + batch.height))
        first = -(-max(start, ALL_HASHED_ROWS) // HASHED_EVERY) * HASHED_EVERY
        rows = np.append(early, np.arange(first, start + batch.height, HASHED_EVERY))
        odd = (2 * rows + 1).astype(np.uint64)
        hashes = dict(
            zip(batch.columns, (odd @ _hashed(batch[rows - start])).tolist(), strict=True)
        )
        return cls(batch.height, hashes)

    def __add__(self, later: "Checksum") -> "Checksum":
        hashes = {name: (own + later.hashes[name]) % 2**64 for name, own in self.hashes.items()}
        return Checksum(self.rows + later.rows, hashes)


@dataclass(frozen=True, kw_only=True)
class Reread(Source):
    """A source that is read again on every pass."""

    computed: ClassVar[bool] = False  # a query may give other cells; a file shows that it changed
    seen: dict[str | None, int] = field(default_factory=dict)  # the rows, and each column's hash

    @abstractmethod
    def one_pass(self, columns: Sequence[str], per_batch: PerBatch[Sum], merge: Merge[Sum]) -> Sum:
        """`reduce`, unchecked."""

    def reduce(self, columns: Sequence[str], per_batch: PerBatch[Sum], merge: Merge[Sum]) -> Sum:
        checked = partial(_with_checksum, self.computed, per_batch)
        total: tuple[Sum, Checksum] = self.one_pass(columns, checked, partial(_merged, merge))
        self.check(total[1])
        return total[0]

    def check(self, checksum: Checksum) -> None:
        if (rows := self.seen.setdefault(None, checksum.rows)) != checksum.rows:
            raise changed_between_passes(f"{rows:,} rows, and then {checksum.rows:,}")
        for name, hashed in checksum.hashes.items():
            if self.seen.setdefault(name, hashed) != hashed:
                raise changed_between_passes(f'other values of "{name}", or another order')


@dataclass(frozen=True, kw_only=True)
class Stream(Reread):
    rows: int | None  # roughly, if known

    @abstractmethod
    def batches(self, columns: Sequence[str]) -> Iterator[pl.DataFrame]:
        """Every row in order, in at least one frame of bounded size."""

    def peek(self, columns: Sequence[str]) -> pl.DataFrame:
        return next(self._even_batches(columns))

    def collect(self, columns: Sequence[str]) -> pl.DataFrame:
        refuse_to_hold("The data", (self.rows or 0) * len(columns))
        held, cells = [], 0
        for batch in self.batches(columns):
            held.append(batch)
            refuse_to_hold("The data", cells := cells + batch.height * batch.width)
        rows = joined(held)
        self.check(Checksum.of(rows, 0) if self.computed else Checksum(rows.height))
        return rows

    def one_pass(self, columns: Sequence[str], per_batch: PerBatch[Sum], merge: Merge[Sum]) -> Sum:
        with one_blas_thread():
            sums = a_little_ahead(lambda batch: per_batch(*batch), self._numbered(columns))
            return reduce(merge, sums)

    def _numbered(self, columns: Sequence[str]) -> Iterator[tuple[pl.DataFrame, int]]:
        start = 0
        with progress("Reading rows", self.rows) as advance:
            for batch in self._even_batches(columns):
                yield batch, start
                start += batch.height
                advance(batch.height)

    def _even_batches(self, columns: Sequence[str]) -> Iterator[pl.DataFrame]:
        """Small frames joined and large ones cut, so that none is empty unless the data are."""
        most = min(source.BATCH_ROWS, max(BATCH_CELLS // max(len(columns), 1), 1))
        held: list[pl.DataFrame] = []
        height, started = 0, False
        for frame in chain.from_iterable(map(_in_chunks, self.batches(columns))):
            if 8 * height > most and 2 * frame.height > most:  # each is worth a batch of its own
                yield joined(held)
                held, height, started = [], 0, True
            held.append(frame)
            height += frame.height
            if 2 * height > most:
                pieces = -(-height // most)
                yield from joined(held).iter_slices(-(-height // pieces))
                held, height, started = [], 0, True
        if height or not started:
            yield joined(held)


@dataclass(frozen=True, kw_only=True)
class LazyStream(Stream):
    query: pl.LazyFrame
    computed = True

    @classmethod
    def of(cls, query: pl.LazyFrame) -> "LazyStream":
        names, notes = distinct_names(query.collect_schema().names())
        return cls(names=names, notes=notes, rows=None, query=query)

    def batches(self, columns: Sequence[str]) -> Iterator[pl.DataFrame]:
        chosen = self.query.select(pl.nth([self.names.index(name) for name in columns]))
        try:
            batches = chosen.collect_batches(chunk_size=_QUEUED_ROWS)
            for rows in chain(batches, [chosen.clear().collect()]):
                yield pl.DataFrame(dict(zip(columns, map(conformed, rows), strict=True)))
        except pl.exceptions.PolarsError as error:
            raise InputError(f"The LazyFrame cannot be computed: {error}") from error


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


def _with_checksum(
    hashed: bool, per_batch: PerBatch[Sum], batch: pl.DataFrame, start: int
) -> tuple[Sum, Checksum]:
    return per_batch(batch, start), Checksum.of(batch, start) if hashed else Checksum(batch.height)


def _merged(
    merge: Merge[Sum], left: tuple[Sum, Checksum], right: tuple[Sum, Checksum]
) -> tuple[Sum, Checksum]:
    return merge(left[0], right[0]), left[1] + right[1]


def _in_chunks(frame: pl.DataFrame) -> list[pl.DataFrame]:
    """Cut where its memory is, so that a large piece becomes an array without a copy."""
    lengths = frame.to_series().chunk_lengths() if frame.width else [0]
    return [frame.slice(*each) for each in zip(accumulate([0, *lengths]), lengths, strict=False)]


def a_little_ahead(work: Callable[[Item], Out], items: Iterable[Item]) -> Iterator[Out]:
    """`map` over threads, in order, with a few items waiting: enough while the next is read."""
    running: deque[Future[Out]] = deque()
    with ThreadPoolExecutor(CORES) as pool:
        for item in items:
            running.append(pool.submit(work, item))
            if len(running) > CORES + 2:
                yield running.popleft().result()
        yield from (future.result() for future in running)


def joined(frames: Sequence[pl.DataFrame]) -> pl.DataFrame:
    """Frames end to end. A column that is numbers in some and words in others becomes text."""
    frames = [frame for frame in frames if frame.height] or frames[:1]
    if len(frames) == 1:
        return frames[0]
    if all(frame.dtypes == frames[0].dtypes for frame in frames):
        return pl.concat(frames)
    return pl.DataFrame(
        {name: end_to_end([unnamed(frame[name]) for frame in frames]) for name in frames[0].columns}
    )


def end_to_end(parts: list[pl.Series]) -> pl.Series:
    """Columns as one, in their own type, as numbers, or as text that reads back the same."""
    kinds = {part.dtype for part in parts if part.count()} or {parts[0].dtype}
    if len(kinds) == 1:
        common = kinds.pop()
    elif all(kind.is_numeric() for kind in kinds):
        common = pl.Float64()
    elif all(kind in (pl.Date, pl.Datetime) for kind in kinds):
        common = pl.Datetime("us")
    else:
        common = pl.String()
    return pl.concat([_as(part, common) for part in parts])


def _as(part: pl.Series, kind: pl.DataType) -> pl.Series:
    if not part.count():
        return pl.Series(dtype=kind).clear(len(part))
    if kind == pl.String and part.dtype.is_float():
        return unmistakable(part)
    return part.cast(kind)
