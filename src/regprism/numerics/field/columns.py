"""A mixed model's columns, rotated into waves, and the few products that REML needs of them."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from scipy.linalg import blas

from regprism.numerics import Floats, Ints
from regprism.numerics.field.grid import FieldGrids
from regprism.parallel import on_all_cores
from regprism.progress import progress

Step = Callable[[Floats], Floats]

CHUNK_NUMBERS = 1 << 16  # of a slice of the columns, so that it stays in the cache


class Columns(ABC):
    """X, of waves x columns. Without a field nothing is rotated, and the waves are the plots."""

    @staticmethod
    def of(
        values: Floats, ones: tuple[Ints, Ints], width: int, field: FieldGrids | None
    ) -> "Columns":
        """The first columns hold `values`, by cell. The rest are 0, but 1 at (cells, columns)."""
        lines = max(sum(grid.shape) for grid in field.grids) if field else 0
        # A product costs a row of X one step for each column, and a rotation a few for each line.
        if width > 120 + 1.5 * lines + values.shape[1]:
            return Sparse(values, ones, width, field)
        table = np.zeros((len(values), width))
        table[:, : values.shape[1]], table[ones] = values, 1
        return Dense(field.to_waves(table) if field else table)

    @abstractmethod
    def times(self, matrix: Floats) -> Floats:
        """X matrix."""

    @abstractmethod
    def against(self, matrix: Floats) -> Floats:
        """X' matrix."""

    @abstractmethod
    def gram(self, weights: Floats) -> Floats:
        """X' diag(weights)^2 X."""

    @abstractmethod
    def in_chunks(self, triangle: Floats) -> list[Floats]:
        """X triangle, for an upper triangle, a few columns at a time."""


class Dense(Columns):
    def __init__(self, table: Floats) -> None:
        self.table = table

    def times(self, matrix: Floats) -> Floats:
        return self.table @ matrix

    def against(self, matrix: Floats) -> Floats:
        return self.table.T @ matrix

    def gram(self, weights: Floats) -> Floats:
        scaled = self.table * weights[:, None]
        return scaled.T @ scaled

    def in_chunks(self, triangle: Floats) -> list[Floats]:
        return [blas.dtrmm(1.0, triangle, self.table.T, trans_a=1).T]


class Sparse(Columns):
    """With many entries it is cheaper to rotate back, and add up each entry's few plots."""

    def __init__(
        self, values: Floats, ones: tuple[Ints, Ints], width: int, field: FieldGrids | None
    ) -> None:
        from scipy.sparse import csr_array

        self.values, self.width = values, width
        self.ones = csr_array((np.ones(len(ones[0])), ones), shape=(len(values), width))
        self.adding = self.ones.T.tocsr()
        self.to_waves: Step = field.to_waves if field else np.asarray
        self.from_waves: Step = field.from_waves if field else np.asarray
        step = max(CHUNK_NUMBERS // len(values), 32)
        self.chunks = [slice(start, start + step) for start in range(0, width, step)]
        self.rotated = _each(self._rotated, self.chunks)

    def _rotated(self, chunk: slice) -> Floats:
        table, values = self.adding[chunk].T.toarray(order="C"), self.values[:, chunk]
        table[:, : values.shape[1]] = values
        return self.to_waves(table)

    def times(self, matrix: Floats) -> Floats:
        by_cell = self.ones @ matrix
        by_cell += self.values @ matrix[: self.values.shape[1]]
        return self.to_waves(by_cell)

    def against(self, matrix: Floats) -> Floats:
        by_cell = self.from_waves(matrix)
        sums = self.adding @ by_cell
        sums[: self.values.shape[1]] = self.values.T @ by_cell
        return np.asarray(sums)

    def gram(self, weights: Floats) -> Floats:
        gram, squared = np.empty((self.width, self.width)), weights[:, None] ** 2

        def fill(k: int) -> None:
            gram[:, self.chunks[k]] = self.against(self.rotated[k] * squared)

        _each(fill, range(len(self.chunks)))
        return gram

    def in_chunks(self, triangle: Floats) -> list[Floats]:
        parts = [triangle[:, chunk] for chunk in self.chunks]
        return _each(lambda part: self.times(np.ascontiguousarray(part)), parts)


def row_squares(chunks: Sequence[Floats], after: Step = np.asarray) -> Floats:
    """Each row's sum of squares over all the chunks, each `after` a step."""

    def of_chunk(chunk: Floats) -> Floats:
        stepped = after(chunk)
        return np.asarray(np.einsum("ij,ij->i", stepped, stepped))

    return np.asarray(sum(_each(of_chunk, chunks)))


def _each(work: Callable[[Any], Any], chunks: Sequence[Any]) -> list[Any]:
    return list(on_all_cores(progress("Solving the equations")(work), chunks))
