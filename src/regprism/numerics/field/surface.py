"""A shrunken trend: written in plain polynomials, and simulated."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from regprism.numerics import Floats
from regprism.numerics.field.grid import FieldGrids, Term
from regprism.numerics.field.mixed import MixedModel


@dataclass(frozen=True)
class Trend:
    """Variances over the error variance: of each wave with its error, and of each bowl term."""

    field: FieldGrids
    waves: Floats
    bowl: dict[Term, float]

    @classmethod
    def of(cls, model: MixedModel, parameters: Floats) -> "Trend":
        variances = np.exp(model.variances(parameters)[0])
        variances /= variances[: model.size].min()  # the floor is error
        bowl = dict(zip(model.bowl, variances[model.size :], strict=False))
        return cls(model.design.field, variances[: model.size], bowl)

    def in_polynomials(self, surface: Floats) -> Iterator[tuple[Floats, Floats]]:
        """For each grid, by row and column degree: coefficients, and shrinkage.

        Shrinkage is the share of a term's variance that is error, so 1 removes the term.
        """
        field = self.field
        parts = zip(field.grids, field.parts(surface), field.parts(self.waves), strict=True)
        for which, (grid, heights, waves) in enumerate(parts):
            down, across = (axis.polynomials(len(axis)) for axis in (grid.rows, grid.cols))
            variances = (down.T @ grid.rows.waves) ** 2 @ waves @ (grid.cols.waves.T @ across) ** 2
            for term, variance in self.bowl.items():
                variances[term.row_degree, term.col_degree] += variance * (term.grid == which)
            yield down.T @ heights @ across, 1 / variances

    def simulate(self, count: int, random: np.random.Generator) -> Floats:
        """Plots x `count` fields like this one, sown to a single entry."""
        waves = random.standard_normal((len(self.waves), count))
        waves *= np.sqrt(self.waves)[:, None]
        bowl = self.field.columns(list(self.bowl)) * np.sqrt(list(self.bowl.values()))
        cells = self.field.from_waves(waves)
        cells += bowl @ random.standard_normal((len(bowl.T), count))
        return cells[self.field.cells]
