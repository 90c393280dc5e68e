"""Centred cross-products of the predictors and of Z = [level indicators, y], in mergeable form."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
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

    def with_last(self, combination: Floats) -> "Moments":
        """With a combination of the last few columns in place of the last."""
        change = np.eye(len(self.cross))
        change[-1, -len(combination) :] = combination
        origin, offset = change @ self.origin, change @ self.offset
        return replace(self, origin=origin, offset=offset, cross=change @ self.cross @ change.T)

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
    for span, block in blocks(rows, origin, size + 1):
        block[-n_levels - 1 :] = 0
        add_responses(block[-n_levels - 1 :], rows, span, origin)
        if root_weight is not None:
            block *= root_weight[span]
        sums += block @ block.T
    offset = sums[0, 1:] / sums[0, 0]
    cross = sums[1:, 1:] - np.outer(offset, sums[0, 1:])
    return Moments(len(rows.y), sums[0, 0], float(rows.weight @ rows.weight), origin, offset, cross)


def blocks(rows: Observations, origin: Floats, height: int) -> Iterator[tuple[slice, Floats]]:
    """A reused (height x rows) buffer that starts with 1 and the predictors less `origin`."""
    n = len(rows.y)
    buffer = np.empty(height * min(n, BLOCK_ROWS))
    for start in range(0, n, BLOCK_ROWS):
        span = slice(start, min(start + BLOCK_ROWS, n))
        block = buffer[: height * (span.stop - start)].reshape(height, -1)
        block[0] = 1
        for term, column in enumerate(rows.x):
            np.subtract(column[span], origin[term], out=block[term + 1])
        yield span, block


def add_responses(to: Floats, rows: Observations, span: slice, origin: Floats) -> None:
    """Add Z, less `origin`, to a contiguous (responses x rows) array."""
    width = to.shape[1]
    np.add.at(to.reshape(-1), rows.level[span].astype(int) * width + np.arange(width), 1.0)
    to[-1] += rows.y[span] - origin[-1]
