"""Least squares on entries and further columns, and what such a model can estimate."""

from dataclasses import dataclass

import numpy as np

from regprism.numerics import Bools, Floats, Ints
from regprism.numerics.field.design import group_means

ALIASED = 1e-7  # the most that may be left of a column's length


@dataclass(frozen=True)
class Absorbed:
    """Group effects come out as means, so only the other columns need algebra."""

    groups: Ints
    kept: Bools  # the columns that neither the groups nor earlier columns explain
    basis: Floats  # plots x kept: orthonormal, and orthogonal to the groups
    inverse: Floats  # from coordinates in `basis` to the kept columns' coefficients
    means: Floats  # groups x kept
    shifts: Floats  # groups x others: how an arbitrary coefficient would move the effects

    @classmethod
    def of(cls, groups: Ints, columns: Floats) -> "Absorbed":
        means = group_means(columns, groups)
        # Which column adds what is settled on the small triangle.
        frame, triangle = np.linalg.qr(columns - means[groups])
        within = triangle.T
        lengths = np.linalg.norm(columns, axis=0)
        basis, kept = np.empty(within.shape), np.zeros(len(within), bool)
        rank = 0
        for k, column in enumerate(within):
            for _ in range(2):
                column = column - (basis[:rank] @ column) @ basis[:rank]
            if (length := np.linalg.norm(column)) > ALIASED * lengths[k]:
                basis[rank], kept[k] = column / length, True
                rank += 1
        basis = basis[:rank]
        coordinates = basis @ within.T
        inverse = np.linalg.inv(np.triu(coordinates[:, kept]))
        shifts = means[:, ~kept] - means[:, kept] @ inverse @ coordinates[:, ~kept]
        shifts = (shifts - shifts[0]) / np.where(lengths > 0, lengths, 1)[~kept]
        return cls(groups, kept, frame @ basis.T, inverse, means[:, kept], shifts)

    @property
    def residual_df(self) -> int:
        return len(self.groups) - len(self.means) - int(self.kept.sum())

    @property
    def leverage(self) -> Floats:
        return np.asarray(1 / np.bincount(self.groups)[self.groups] + (self.basis**2).sum(1))

    def solve(self, responses: Floats) -> tuple[Floats, Floats, Floats]:
        """Group effects, coordinates in `basis`, and residuals, of plots x responses."""
        means, coordinates, effects = self._estimates(responses)
        return effects, coordinates, responses - means[self.groups] - self.basis @ coordinates

    def explain(self, responses: Floats) -> tuple[Floats, Floats]:
        """Group effects, and each response's sum of squares that the model explains."""
        means, coordinates, effects = self._estimates(responses)
        return effects, np.bincount(self.groups) @ means**2 + (coordinates**2).sum(axis=0)

    def _estimates(self, responses: Floats) -> tuple[Floats, Floats, Floats]:
        """Group means, coordinates in `basis`, and group effects."""
        means, coordinates = group_means(responses, self.groups), self.basis.T @ responses
        return means, coordinates, means - self.means @ (self.inverse @ coordinates)

    def left(self, y: Floats) -> float:
        """The residual sum of squares."""
        return float((self.solve(y[:, None])[2] ** 2).sum())

    def covariance(self) -> Floats:
        """Of the group effects, over the error variance."""
        spread = self.means @ self.inverse
        covariance = spread @ spread.T
        covariance[np.diag_indices_from(covariance)] += 1 / np.bincount(self.groups)
        return covariance

    def comparable(self, group_of_entry: Ints) -> Bools:
        """The entries that are linked to one another, if they are most of them; else none."""
        shifts = self.shifts[group_of_entry]
        # Whatever most entries share is also the median.
        linked = (np.abs(shifts - np.median(shifts, axis=0)) < ALIASED).all(axis=1)
        return np.asarray(linked & (2 * linked.sum() > len(shifts)))
