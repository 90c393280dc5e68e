"""Centred cross-products of the predictors and of Z = [level indicators, y], in mergeable form."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from typing import Any, Protocol

import numpy as np

from regprism.numerics import Floats, Ints, row_products

BLOCK_ROWS = 8200  # stays in cache; a power of two would make its rows evict each other


class WeightedRows(Protocol):
    @property
    def x(self) -> Sequence[Any]: ...  # an array for each predictor
    @property
    def y(self) -> Floats: ...
    @property
    def level(self) -> Ints: ...
    @property
    def weight(self) -> Floats: ...


@dataclass(frozen=True)
class Moments:
    """Columns are the predictors, an indicator for each level, and y.

    The mean is held as one real row (or 0, for small whole numbers) plus an offset,
    so a column near 1e9 loses no digits, and a constant one has exactly no variance.
    """

    n: int
    weight: float
    squared_weight: float
    origin: Floats
    offset: Floats
    cross: Floats  # weighted sums of products of deviations from the mean

    @property
    def mean(self) -> Floats:
        return self.origin + self.offset

    @property
    def effective_n(self) -> float:
        """Kish's: the size of an unweighted sample that is as precise."""
        return self.weight**2 / self.squared_weight

    def transformed(self, change: Floats) -> "Moments":
        """Of new columns, each a combination of the old: a row of `change`."""
        origin, offset = change @ self.origin, change @ self.offset
        return replace(self, origin=origin, offset=offset, cross=change @ self.cross @ change.T)

    def __add__(self, other: "Moments") -> "Moments":
        if not (self.n and other.n):
            return self if self.n else other
        weight = self.weight + other.weight
        shift = (other.origin - self.origin) + (other.offset - self.offset)
        between = np.outer(shift, shift * (self.weight * other.weight / weight))
        return Moments(
            self.n + other.n,
            weight,
            self.squared_weight + other.squared_weight,
            self.origin,
            self.offset + shift * (other.weight / weight),
            self.cross + other.cross + between,
        )


def moments_of(rows: WeightedRows, n_levels: int) -> Moments:
    size = len(rows.x) + n_levels + 1
    origin = np.zeros(size)
    if not len(rows.y):
        return Moments(0, 0.0, 0.0, origin, origin, np.zeros((size, size)))
    unweighted = (rows.weight == 1).all()
    sums = _whole_products(rows, origin) if unweighted and len(rows.y) > BLOCK_ROWS else None
    if sums is None:
        origin[: len(rows.x)] = [column[0] for column in rows.x]
        origin[-1] = rows.y[0]
        root_weight = None if unweighted else np.sqrt(rows.weight)
        sums = reduce(np.add, _products(rows, origin, root_weight, float))
    offset = sums[0, 1:] / sums[0, 0]
    cross = sums[1:, 1:] - np.outer(offset, sums[0, 1:])
    return Moments(len(rows.y), sums[0, 0], float(rows.weight @ rows.weight), origin, offset, cross)


def _whole_products(rows: WeightedRows, zero: Floats) -> Any:
    """Ratings' products are exact in single precision, and twice as fast. None if they are not."""
    if any(column.dtype.kind == "f" for column in rows.x) or (rows.y != np.rint(rows.y)).any():
        return None
    sums = np.zeros((len(zero) + 1, len(zero) + 1))
    with np.errstate(all="ignore"):
        for products in _products(rows, zero, None, np.float32):
            if not products.diagonal().max() < 2**24:  # which bounds every partial sum
                return None
            sums += products
    return sums


def _products(
    rows: WeightedRows, origin: Floats, root_weight: Floats | None, precision: Any
) -> Iterator[Any]:
    for span, block in blocks(rows, origin, precision):
        if root_weight is not None:
            block *= root_weight[span]
        yield row_products(block, block)


def blocks(
    rows: WeightedRows, origin: Floats, precision: Any = float
) -> Iterator[tuple[slice, Floats]]:
    """A reused buffer of [1, x, indicators, y] x rows, less `origin`."""
    n, height, first = len(rows.y), len(origin) + 1, len(rows.x) + 1
    levels = np.arange(height - first - 1, dtype=rows.level.dtype)[:, None]
    columns = [*zip(range(1, first), rows.x, origin, strict=False), (-1, rows.y, origin[-1])]
    buffer = np.empty(height * min(n, BLOCK_ROWS), precision)
    for start in range(0, n, BLOCK_ROWS):
        span = slice(start, min(start + BLOCK_ROWS, n))
        block = buffer[: height * (span.stop - start)].reshape(height, -1)
        block[0], block[first:-1] = 1, rows.level[span] == levels
        for at, column, shift in columns:
            if shift:
                np.subtract(column[span], shift, out=block[at])
            else:
                block[at] = column[span]
        yield span, block
