"""Centred cross-products of the predictors and of Z = [level indicators, y], in mergeable form."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from regprism.numerics import Floats, Ints

BLOCK_ROWS = 8200  # stays in cache; a power of two would make its rows evict each other


class Observations(Protocol):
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

    The mean is held as one real row plus an offset, so a column near 1e9 loses no digits, and a
    constant one has exactly no variance.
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

    def __add__(self, other: "Moments") -> "Moments":
        if not (self.n and other.n):
            return self if self.n else other
        weight = self.weight + other.weight
        apart = (other.origin - self.origin) + (other.offset - self.offset)
        between = np.outer(apart, apart * (self.weight * other.weight / weight))
        return Moments(
            self.n + other.n,
            weight,
            self.squared_weight + other.squared_weight,
            self.origin,
            self.offset + apart * (other.weight / weight),
            self.cross + other.cross + between,
        )


def moments_of(rows: Observations, n_levels: int) -> Moments:
    size = len(rows.x) + n_levels + 1
    origin, sums = np.zeros(size), np.zeros((size + 1, size + 1))
    if not len(rows.y):
        return Moments(0, 0.0, 0.0, origin, origin, sums[1:, 1:])
    origin[: len(rows.x)] = [column[0] for column in rows.x]
    origin[-1] = rows.y[0]
    root_weight = None if (rows.weight == 1).all() else np.sqrt(rows.weight)
    for span, block in blocks(rows, origin):
        if root_weight is not None:
            block *= root_weight[span]
        sums += block @ block.T
    offset = sums[0, 1:] / sums[0, 0]
    cross = sums[1:, 1:] - np.outer(offset, sums[0, 1:])
    return Moments(len(rows.y), sums[0, 0], float(rows.weight @ rows.weight), origin, offset, cross)


def blocks(rows: Observations, origin: Floats) -> Iterator[tuple[slice, Floats]]:
    """[1, predictors, indicators, y] less `origin`, as (columns x rows) in a reused buffer."""
    n, predictors = len(rows.y), len(rows.x)
    width = min(n, BLOCK_ROWS)
    buffer = np.empty((len(origin) + 1, width))
    positions = np.arange(width)
    for start in range(0, n, BLOCK_ROWS):
        span = slice(start, min(start + BLOCK_ROWS, n))
        block = buffer[:, : span.stop - start]
        block[0] = 1
        if predictors:
            shifted = block[1 : predictors + 1]
            np.stack([column[span] for column in rows.x], out=shifted)
            shifted -= origin[:predictors, None]
        indicators = block[predictors + 1 : -1]
        indicators[:] = 0
        indicators[rows.level[span], positions[: block.shape[1]]] = 1
        np.subtract(rows.y[span], origin[-1], out=block[-1])
        yield span, block
