"""Where the plots lie, and the orthogonal polynomials on their rows and columns."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np

from regprism.numerics import Floats, Ints
from regprism.numerics.orthogonal import orthonormal_basis


class Term(NamedTuple):
    """R_i(row) C_j(col) on one of a trial's grids."""

    row_degree: int
    col_degree: int
    grid: int = 0


@dataclass(frozen=True)
class Axis:
    """The distinct coordinates of the rows, or of the columns, ascending."""

    positions: Floats
    _known: list[Floats] = field(default_factory=list)  # polynomials, to ever higher degrees

    def __len__(self) -> int:
        return len(self.positions)

    @cached_property
    def step(self) -> float:
        """The usual distance between neighbours."""
        gaps = np.sort(np.diff(self.positions))
        return float(gaps[(len(gaps) - 1) // 2]) if len(gaps) else 1.0

    @cached_property
    def share(self) -> Floats:
        """How far across the field each line lies, from one edge (0) to the other (1)."""
        from_edge = self.positions - self.positions[0] + self.step / 2
        return np.asarray(from_edge / (from_edge[-1] + self.step / 2))

    def polynomials(self, degree: int) -> Floats:
        """Lines x degrees up to that one, orthonormal."""
        degree = min(degree, len(self) - 1)
        if not self._known or self._known[-1].shape[1] <= degree:
            self._known.append(orthonormal_basis(self.share, degree))
        return self._known[-1][:, : degree + 1]

    @cached_property
    def waves(self) -> Floats:
        """The same polynomials, in a coordinate that is squeezed towards the edges.

        Plain polynomials swing fastest at the edges. These swing evenly, as soil does.
        """
        if np.ptp(np.diff(self.positions, append=self.positions[-1] + self.step)):
            return orthonormal_basis(-np.cos(np.pi * self.share), len(self) - 1)
        cosines = np.cos(np.pi * np.outer(self.share, np.arange(len(self))))  # on even steps
        return np.asarray(cosines / np.linalg.norm(cosines, axis=0))


@dataclass(frozen=True)
class PlotGrid:
    """A rectangle of cells, each of which holds one plot or none."""

    rows: Axis
    cols: Axis
    plots: Ints  # which of the trial's plots lie here
    cells: Ints  # and where, counted row by row

    @classmethod
    def of(cls, row: Floats, col: Floats, plots: Ints) -> "PlotGrid":
        rows, i = np.unique(row[plots], return_inverse=True)
        cols, j = np.unique(col[plots], return_inverse=True)
        return cls(Axis(rows), Axis(cols), plots, i * len(cols) + j)

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.rows), len(self.cols)

    @property
    def size(self) -> int:
        return len(self.rows) * len(self.cols)

    def spread(self, values: Floats) -> Floats:
        """The trial's values by plot as rows x columns, NaN where there is no plot."""
        laid_out = np.full(self.size, np.nan)
        laid_out[self.cells] = values[self.plots]
        return laid_out.reshape(self.shape)


@dataclass(frozen=True)
class FieldGrids:
    """A trial's grids: one, or one per replicate. Their cells are counted end to end."""

    grids: Sequence[PlotGrid]

    @cached_property
    def starts(self) -> Ints:
        return np.cumsum([0, *(grid.size for grid in self.grids)])

    @property
    def size(self) -> int:
        return int(self.starts[-1])

    @cached_property
    def cells(self) -> Ints:
        """The cell of each plot."""
        cells = np.empty(sum(len(grid.plots) for grid in self.grids), int)
        for grid, start in zip(self.grids, self.starts, strict=False):
            cells[grid.plots] = start + grid.cells
        return cells

    def parts(self, values: Floats) -> list[Floats]:
        """Values by cell, as a view for each grid: rows x columns x any further axes."""
        return [
            values[start : start + grid.size].reshape(grid.shape + values.shape[1:])
            for grid, start in zip(self.grids, self.starts, strict=False)
        ]

    def columns(self, terms: Sequence[Term]) -> Floats:
        """Cells x terms."""
        values = np.zeros((self.size, len(terms)))
        for which, part in enumerate(self.parts(values)):
            if own := [(k, i, j) for k, (i, j, grid) in enumerate(terms) if grid == which]:
                grid, (k, i, j) = self.grids[which], np.transpose(own)
                down, across = grid.rows.polynomials(i.max()), grid.cols.polynomials(j.max())
                part[:, :, k] = down[:, None, i] * across[:, j]
        return values

    def terms(self, degrees: Sequence[tuple[int, int]]) -> list[Term]:
        """Those degrees on every grid that has enough rows and columns for them."""
        return [
            Term(i, j, which)
            for i, j in degrees
            for which, grid in enumerate(self.grids)
            if i < len(grid.rows) and j < len(grid.cols)
        ]

    def to_waves(self, values: Floats) -> Floats:
        """Cells x columns as waves x columns: a rotation, by two small matrix products."""
        return self._rotated(values, [(g.rows.waves.T, g.cols.waves.T) for g in self.grids])

    def from_waves(self, values: Floats) -> Floats:
        return self._rotated(values, [(g.rows.waves, g.cols.waves) for g in self.grids])

    def _rotated(self, values: Floats, rotations: Sequence[tuple[Floats, Floats]]) -> Floats:
        flat = values.reshape(self.size, -1)
        rotated = np.empty(flat.shape)
        for part, out, (down, across) in zip(
            self.parts(flat), self.parts(rotated), rotations, strict=True
        ):
            np.matmul(across, (down @ part.reshape(len(down), -1)).reshape(part.shape), out=out)
        return rotated.reshape(values.shape)
