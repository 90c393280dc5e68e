"""Errors and tests that allow for the variances having been estimated.

With U a solution's basis and D_k the diagonal matrix of a parameter's slopes, everything here
comes from U' D_k U. The tested coordinates are the last `count`, or `directions` among them.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import special
from scipy.linalg import lapack

from regprism.numerics import Floats
from regprism.numerics.field.design import Test
from regprism.numerics.field.reml import Solution

# The exact correction is worth its cost if that is slight, or if few degrees of freedom make it
# large. The cost is rows x columns^2.
SLIGHT_COST, BEARABLE_COST, FEW_DF = 4e6, 1e9, 150
FEW_EFFECTS = 100


@dataclass(frozen=True)
class Correction(ABC):
    solution: Solution
    count: int
    given: Floats | None  # the parameters' covariance, if it comes from another fit

    @staticmethod
    def of(solution: Solution, count: int, given: Floats | None = None) -> "Correction":
        rows, columns = len(solution.weights), len(solution.inverse)
        most = BEARABLE_COST if rows - columns < FEW_DF else SLIGHT_COST
        return (Exact if rows * columns**2 < most else Averaged)(solution, count, given)

    @cached_property
    def uncertainty(self) -> Floats:
        """W, the covariance of the parameters."""
        if self.given is not None:
            return self.given
        precision = self.solution.regression.variances.precision_at(self.solution.parameters)
        return np.linalg.inv(self.information() + np.diag(precision))

    def test(self, directions: Floats | None = None) -> Test:
        """Scale a Wald statistic to the F distribution with its mean and spread, to first order.

        This is exact for least squares and in the strata of a balanced design and, unlike a match
        of higher order, always defined. `directions` are orthonormal.
        """
        count = self.count if directions is None else directions.shape[1]
        together, singly = self.moments(directions)
        unevenness = 1 + singly - together
        f_value = self.wald(directions) / self.solution.variance / count / unevenness
        p_value = float(special.fdtrc(count / unevenness, 2 / together, f_value))
        return Test(f_value, count, 2 / together, p_value, max(2 / singly, 1))

    def _along(self, square: Floats, directions: Floats | None = None) -> Floats:
        start = square.shape[-1] - self.count
        last = square[..., start:, start:]
        return last if directions is None else directions.T @ last @ directions

    def _tested(self, directions: Floats | None) -> Floats:
        last = self.solution.coordinates[-self.count :]
        return last if directions is None else last @ directions

    @abstractmethod
    def information(self) -> Floats: ...

    @abstractmethod
    def covariance(self) -> Floats:
        """Of the last `count` coefficients, over the error variance."""

    def variances(self, columns: slice) -> Floats:
        """Of those coefficients, likewise."""
        return np.asarray((self.solution.inverse[columns] ** 2).sum(axis=1))

    @abstractmethod
    def wald(self, directions: Floats | None) -> float: ...

    @abstractmethod
    def moments(self, directions: Floats | None) -> tuple[float, float]:
        """How unsure the log variances of q coordinates are: together, and singly.

        These are Kenward and Roger's A1 / q^2 and A2 / q.
        """


class Exact(Correction):
    @cached_property
    def basis(self) -> Floats:
        return self.solution.basis()

    @cached_property
    def changes(self) -> Floats:
        """Parameters x columns x columns: U' D_k U."""
        return np.array([_weighted_square(self.basis, slopes) for slopes in self.solution.slopes])

    @cached_property
    def inflation(self) -> Floats:
        """Of the coordinates' covariance: I + 2 sum_kl W_kl U' D_k (I - U U') D_l U."""
        # The error variance scales every row alike, so it adds nothing.
        root, width = np.linalg.cholesky(self.uncertainty[1:, 1:]).T, len(self.solution.inverse)
        spread = ((root @ self.solution.slopes[1:]) ** 2).sum(axis=0)
        mixed = (root @ self.changes[1:].reshape(len(root), width**2)).reshape(-1, width)
        added = _weighted_square(self.basis, spread) - mixed.T @ mixed
        return np.asarray(np.eye(width) + 2 * added)

    def information(self) -> Floats:
        slopes, products = self.solution.slopes, _traces_of_products(self.changes)
        return np.asarray(((slopes * (1 - 2 * self.solution.leverage)) @ slopes.T + products) / 2)

    def covariance(self) -> Floats:
        inverse = self._along(self.solution.inverse)
        return np.asarray(inverse @ self._along(self.inflation) @ inverse.T)

    def variances(self, columns: slice) -> Floats:
        inverse = self.solution.inverse[columns]
        return np.asarray(np.vecdot(inverse @ self.inflation, inverse))

    def wald(self, directions: Floats | None) -> float:
        tested = self._tested(directions)
        return float(tested @ np.linalg.solve(self._along(self.inflation, directions), tested))

    def moments(self, directions: Floats | None) -> tuple[float, float]:
        blocks = self._along(self.changes, directions)
        traces, count = np.trace(blocks, axis1=1, axis2=2), blocks.shape[1]
        singly = (self.uncertainty * _traces_of_products(blocks)).sum() / count
        return float(traces @ self.uncertainty @ traces / count**2), float(singly)


class Averaged(Correction):
    """One inflation for all entries, from how far the estimates move with the parameters.

    Its expectation is the mean of the exact inflations, and it needs no product over the rows.
    """

    @cached_property
    def inflation(self) -> float:
        shifts = self.solution.shifts[:, -self.count :]
        return float(1 + 2 * np.vdot(self.uncertainty, shifts @ shifts.T) / shifts.shape[1])

    def information(self) -> Floats:
        """The average information, scaled to the expected for each term with few effects.

        Otherwise a stratum that happens to vary little would seem to have no degrees of freedom.
        """
        solution, plots = self.solution, len(self.solution.regression.y)
        average, scales = solution.information, np.ones(len(solution.slopes))
        for k, slopes in enumerate(solution.slopes[1:, plots:], 1):
            if 0 < len(rows := np.flatnonzero(slopes)) <= FEW_EFFECTS and average[k, k] > 0:
                basis = solution.inverse[solution.regression.random[rows]]
                basis *= solution.weights[plots + rows, None]
                expected = ((np.eye(len(rows)) - basis @ basis.T) ** 2).sum() / 2
                scales[k] = np.sqrt(expected / average[k, k])
        return np.asarray(average * np.outer(scales, scales))

    def covariance(self) -> Floats:
        covariance = square_of(self._along(self.solution.inverse))
        covariance *= self.inflation
        return covariance

    def wald(self, directions: Floats | None) -> float:
        tested = self._tested(directions)
        return float(tested @ tested) / self.inflation

    def moments(self, directions: Floats | None) -> tuple[float, float]:
        solution, width = self.solution, len(self.solution.inverse)
        if directions is None:
            leverage = solution.leverage - solution.leverage_before(width - self.count)
        else:
            tested = solution.regression.times(solution.inverse[:, -self.count :] @ directions)
            leverage = (tested**2).sum(axis=1) * solution.weights**2
        count = leverage.sum()
        traces = solution.slopes @ leverage / count
        together = float(traces @ self.uncertainty @ traces)
        # As for coordinates that lie at random among the rows.
        return together, together + (self.inflation - 1) / 2 * count / (len(leverage) - width)


def square_of(triangle: Floats) -> Floats:
    """T T', for an upper triangle."""
    if not len(triangle):
        return triangle.copy()
    upper = lapack.dlauum(triangle)[0]
    square = upper.T + upper
    np.fill_diagonal(square, upper.diagonal())
    return np.asarray(square)


def _traces_of_products(symmetric: Floats) -> Floats:
    """trace(A_k A_l) for each pair."""
    flat = symmetric.reshape(len(symmetric), -1)
    return flat @ flat.T


def _weighted_square(basis: Floats, weights: Floats) -> Floats:
    """U' diag(weights) U for an orthonormal U, as a symmetric product: half the work."""
    least = weights.min()
    above = np.flatnonzero(weights > least)
    scaled = basis[above]
    scaled *= np.sqrt(weights[above] - least)[:, None]
    square = scaled.T @ scaled
    square[np.diag_indices_from(square)] += least
    return np.asarray(square)
