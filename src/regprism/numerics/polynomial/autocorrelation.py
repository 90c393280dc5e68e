"""Residuals that resemble their neighbours in x, as those of a time series do."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from regprism.numerics import Floats, row_products
from regprism.numerics.orthogonal import batches
from regprism.numerics.polynomial.points import Points
from regprism.parallel import on_all_cores

FEWEST_LEVELS = 12
# From 0, in steps that shrink towards 1.
CORRELATIONS = np.tanh(np.linspace(0, 4, 101))
# Before the data: half of the chance is on 0, and the rest is spread evenly.
PRIOR = np.append(1, np.diff(CORRELATIONS)) / 2
BLOCK = 16  # rows whose correlations are written out as a matrix; it divides a batch


@dataclass(frozen=True)
class AR1Fits:
    """Fits of every degree to the mean at each x, under AR(1) errors of each correlation."""

    levels: Points
    rss: Floats  # correlations x degrees, of the innovations
    deviance: Floats  # likewise: -2 log-likelihood
    restricted: Floats  # and REML's
    marginal: Floats  # by degree: -2 log-likelihood, averaged over the level and the correlation

    @classmethod
    def of(cls, points: Points, degree: int) -> "AR1Fits | None":
        levels = points.by_level
        count = len(levels)
        if count < max(FEWEST_LEVELS, degree + 6):
            return None
        newton = levels.newton(degree)
        # What a curve through the nodes leaves has the residuals' size, and so keeps their digits.
        pilot = newton.through(levels.y[newton.rows])

        def columns(rows: slice) -> Floats:
            root = np.sqrt(levels.weights[rows])
            basis = newton.at(levels.x[rows], root)
            return np.vstack([basis, root * levels.y[rows] - pilot @ basis])

        def products(rows: slice) -> Floats:
            both = columns(slice(rows.start, rows.stop + 1))
            own = both[:, : rows.stop - rows.start]
            return np.array([row_products(own, own), row_products(both[:, 1:], both[:, :-1])])

        plain, lag = np.sum(list(on_all_cores(products, batches(count))), axis=0)
        if plain[-1, -1] <= 1e-24 * (pilot @ plain[:-1, :-1] @ pilot):
            return None
        rho, ends = CORRELATIONS[:, None, None], columns(slice(0, count, count - 1))
        lower = np.linalg.cholesky(plain - rho * (lag + lag.T) + rho**2 * (plain - ends @ ends.T))
        squares = (np.append(pilot, 1) @ lower) ** 2
        rss = np.cumsum(squares[:, ::-1], axis=1)[:, -2::-1]
        stationary = -np.log(1 - CORRELATIONS[:, None] ** 2)
        log_determinants = 2 * np.cumsum(np.log(lower.diagonal(axis1=1, axis2=2)[:, :-1]), axis=1)
        df = count - np.arange(1, degree + 2)
        restricted = df * np.log(rss) + stationary + log_determinants - log_determinants[0]
        by_correlation = (count - 1) * np.log(rss) + stationary + log_determinants[:, :1]
        marginal = -2 * np.logaddexp.reduce(np.log(PRIOR)[:, None] - by_correlation / 2)
        return cls(levels, rss, count * np.log(rss) + stationary, restricted, marginal)

    def likelihood_ratio(self, degree: int) -> float:
        """The likelihood ratio for a positive correlation."""
        return float(self.restricted[0, degree] - self.restricted[:, degree].min())

    def estimates(self, degree: int) -> tuple[float, float]:
        """The correlation, and the variance at weight 1."""
        best = int(self.restricted[:, degree].argmin())
        rho = float(CORRELATIONS[best])
        return rho, float(self.rss[best, degree]) / (len(self.levels) - degree - 1) / (1 - rho**2)


def correlated_products(columns: Callable[[slice], Floats], count: int, rho: float) -> Floats:
    """C R C', where R is rho to the distance between rows, and `columns` gives some rows of C'.

    Blocks of rows meet each other only through their sums, faded towards either end.
    """
    steps = np.arange(BLOCK)
    within = rho ** np.abs(steps[:, None] - steps)

    def of_batch(rows: slice) -> tuple[Floats, Floats]:
        own = columns(rows)
        if short := -own.shape[1] % BLOCK:
            own = np.pad(own, [(0, 0), (0, short)])
        faded = (own.reshape(-1, BLOCK) @ within).reshape(own.shape)
        ends = np.array([faded[:, ::BLOCK], faded[:, BLOCK - 1 :: BLOCK]])
        return row_products(own, faded), ends

    inside, ends = zip(*on_all_cores(of_batch, batches(count)), strict=True)
    (heads, tails), apart = np.concatenate(ends, axis=2), 1
    while (fade := rho ** (BLOCK * apart)) > 1e-17:  # each tail takes in all those before it
        tails[:, apart:] += fade * tails[:, :-apart]
        apart *= 2
    between: Floats = rho * tails[:, :-1] @ heads[:, 1:].T
    return between + between.T + sum(inside)
