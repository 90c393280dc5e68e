"""Errors and tests that allow for the variances having been estimated."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from regprism.numerics import Floats
from regprism.numerics.field.design import Test
from regprism.numerics.field.reml import Solution


@dataclass(frozen=True)
class Sensitivity:
    """How a fit responds to its parameters.

    With U the solution's basis and D_k the diagonal matrix of slopes, `changes[k]` is U' D_k U.
    These only correct the errors by a few percent, so single precision serves, at twice the speed.
    """

    solution: Solution
    basis: Floats
    changes: Floats  # parameters x columns x columns

    @classmethod
    def of(cls, solution: Solution) -> "Sensitivity":
        basis = solution.basis.astype(np.float32)
        changes = np.empty((len(solution.slopes), *solution.factor.shape), np.float32)
        for change, slopes in zip(changes, solution.slopes, strict=True):
            change[:] = _weighted_square(basis, slopes)
        return cls(solution, basis, changes)

    def uncertainty(self, prior_precision: Floats) -> Floats:
        """The covariance of the parameters, from the expected information."""
        slopes, products = self.solution.slopes, _traces_of_products(self.changes)
        information = ((slopes * (1 - 2 * self.solution.leverage)) @ slopes.T + products) / 2
        return np.linalg.inv(information + np.diag(prior_precision))

    def inflation(self, uncertainty: Floats, count: int) -> Floats:
        """The adjusted covariance of the last `count` coordinates, over the error variance.

        It is I + 2 sum_kl W_kl U' D_k (I - U U') D_l U, where W is `uncertainty`.
        """
        last = slice(len(self.solution.factor) - count, None)
        # The error variance scales every row alike, so it adds nothing.
        root = np.linalg.cholesky(uncertainty[1:, 1:]).T
        spread = ((root @ self.solution.slopes[1:]) ** 2).sum(axis=0)
        mixed = root.astype(np.float32) @ self.changes[1:, :, last].swapaxes(0, 1)
        mixed = mixed.reshape(len(root) * len(self.solution.factor), count)
        added = _weighted_square(self.basis[:, last], spread) - mixed.T @ mixed
        return np.asarray(np.eye(count) + 2 * added)

    def moments(self, uncertainty: Floats, count: int) -> tuple[float, float]:
        """How unsure the log variances of the last `count` coordinates are: together, and singly.

        These are Kenward and Roger's A1 / count^2 and A2 / count.
        """
        blocks = self.changes[:, -count:, -count:]
        traces = np.trace(blocks, axis1=1, axis2=2, dtype=float)
        together = traces @ uncertainty @ traces / count**2
        return float(together), float((uncertainty * _traces_of_products(blocks)).sum() / count)


def f_test(wald: float, count: int, together: float, singly: float) -> Test:
    """Scale a Wald statistic to the F distribution that has its mean and spread, to first order.

    This is exact for least squares and, unlike a match of higher order, always defined.
    """
    unevenness = 1 + singly - together
    f_value, df = wald / count / unevenness, 2 / together
    return Test(f_value, count, df, float(special.fdtrc(count / unevenness, df, f_value)))


def _traces_of_products(symmetric: Floats) -> Floats:
    """trace(A_k A_l) for each pair, summed row by row so that no digits are lost."""
    rows = symmetric.swapaxes(0, 1)
    return np.asarray((rows @ rows.swapaxes(1, 2)).sum(axis=0, dtype=float))


def _weighted_square(basis: Floats, weights: Floats) -> Floats:
    """U' diag(weights) U for an orthonormal U, as a symmetric product: half the work."""
    least = weights.min()
    above = np.flatnonzero(weights > least)
    scaled = basis[above]
    scaled *= np.sqrt(weights[above] - least).astype(basis.dtype)[:, None]
    square = scaled.T @ scaled
    square[np.diag_indices_from(square)] += least
    return np.asarray(square)
