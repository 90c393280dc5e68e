"""Residuals that resemble their neighbours in x, as those of a time series do."""

from dataclasses import dataclass

import numpy as np

from regprism.numerics import Floats
from regprism.numerics.orthogonal import orthonormal_basis
from regprism.numerics.polynomial.points import Points

FEWEST_LEVELS = 16
# From 0, in steps that shrink towards 1.
CORRELATIONS = np.tanh(np.linspace(0, 4, 101))


@dataclass(frozen=True)
class Lagged:
    """Fits of every degree to the mean at each x, under AR(1) errors of each correlation."""

    levels: Points
    rss: Floats  # correlations x degrees, of the innovations
    deviance: Floats  # likewise: -2 log-likelihood
    restricted: Floats  # and REML's

    @classmethod
    def of(cls, points: Points, degree: int) -> "Lagged | None":
        levels = points.by_level()
        count = len(levels)
        if count < max(FEWEST_LEVELS, degree + 6):
            return None
        root = np.sqrt(levels.weights)
        basis = orthonormal_basis(levels.x, degree, levels.weights).T * root
        effects = basis @ (root * levels.y)
        residuals = root * levels.y - effects @ basis
        size = np.linalg.norm(residuals)
        if size <= 1e-12 * np.linalg.norm(effects):
            return None
        rows = np.vstack([basis, residuals / size])
        lag, ends = rows[:, 1:] @ rows[:, :-1].T, rows[:, [0, -1]]
        rho, plain = CORRELATIONS[:, None, None], np.eye(len(rows))
        lower = np.linalg.cholesky(plain - rho * (lag + lag.T) + rho**2 * (plain - ends @ ends.T))
        squares = (np.append(effects, size) @ lower) ** 2
        rss = np.cumsum(squares[:, ::-1], axis=1)[:, -2::-1]
        stationary = -np.log(1 - CORRELATIONS[:, None] ** 2)
        spent = 2 * np.cumsum(np.log(lower.diagonal(axis1=1, axis2=2)[:, :-1]), axis=1)
        spare = count - np.arange(1, degree + 2)
        return cls(
            levels, rss, count * np.log(rss) + stationary, spare * np.log(rss) + stationary + spent
        )

    def evidence(self, degree: int) -> float:
        """The likelihood ratio for a positive correlation."""
        return float(self.restricted[0, degree] - self.restricted[:, degree].min())

    def estimates(self, degree: int) -> tuple[float, float]:
        """The correlation, and the variance at weight 1."""
        best = int(self.restricted[:, degree].argmin())
        rho = float(CORRELATIONS[best])
        return rho, float(self.rss[best, degree]) / (len(self.levels) - degree - 1) / (1 - rho**2)


def correlated_products(columns: Floats, rho: float) -> Floats:
    """columns' R columns, where R is rho to the distance between rows. Its inverse is banded."""
    from scipy.linalg import solveh_banded

    bands = np.empty((2, len(columns)))
    bands[0], bands[1], bands[1, [0, -1]] = -rho, 1 + rho**2, 1
    products: Floats = (1 - rho**2) * columns.T @ solveh_banded(bands, columns, check_finite=False)
    return products
