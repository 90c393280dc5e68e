"""Slopes that trade a little fit for being readable.

Everything here is standardised: C holds the drivers' correlations, r those with the outcome.
"""

import numpy as np

from regprism.numerics import Floats, ratio
from regprism.numerics.importance.game import SINGULAR

RIDGE_GRID = 121  # points, in each of two passes


def r_squared(c: Floats, r: Floats, slopes: Floats) -> float:
    """The share of variance that any slopes explain: b'(2r - Cb)."""
    return float(slopes @ (2 * r - c @ slopes))


def ridge(c: Floats, r: Floats, variance: float, df: float) -> tuple[Floats, float]:
    """(C + kI)^-1 r, and the k that minimises generalised cross-validation.

    `variance` is the outcome's, and `df` the rows, left after the constant and any controls.
    """
    values, vectors = np.linalg.eigh(c)
    values, vectors = values[values > SINGULAR], vectors[:, values > SINGULAR]
    along = vectors.T @ r
    explained = along**2 / values
    unexplained = max(variance - explained.sum(), 0.0)
    low, high = -9.0, 4.0
    for _ in range(2):
        exponents, spacing = np.linspace(low, high, RIDGE_GRID, retstep=True)
        kept = values / (values + 10 ** exponents[:, None])
        criterion = (unexplained + (1 - kept) ** 2 @ explained) / (df - kept.sum(axis=1)) ** 2
        best = exponents[criterion.argmin()]
        low, high = best - spacing, best + spacing
    return vectors @ (along / (values + 10**best)), float(10**best)


def signed(c: Floats, r: Floats, signs: Floats) -> Floats:
    """Least squares with each slope zero or of its given sign. A sign of 0 leaves it free.

    An active-set method: step towards the optimum of the slopes in play as far as their signs
    allow, drop those that reach zero, and at each optimum bring in those that would help.
    Importing SciPy's would add a tenth to the time of a whole command.
    """
    # A trace of ridge makes the optimum unique, and splits it equally between copies.
    c = c + SINGULAR * np.eye(len(r))
    slopes = np.zeros(len(r))
    playing = signs * r >= 0
    for _ in range(10 * len(r) + 10):
        target = np.zeros(len(r))
        target[playing] = np.linalg.solve(c[np.ix_(playing, playing)], r[playing])
        crossing = signs * target < 0
        if crossing.any():
            reach = np.where(crossing, ratio(np.abs(slopes), np.abs(slopes - target)), np.inf)
            slopes += reach.min() * (target - slopes)
            playing &= reach > reach.min()
            slopes[~playing] = 0.0
            continue
        slopes = target
        gain = np.where(playing, 0.0, signs * (r - c @ slopes))
        if gain.max() <= 1e-13:
            break
        playing |= gain >= gain.max() * (1 - 1e-9)
    return slopes


def shapley_slopes(c: Floats, r: Floats, shapley: Floats) -> Floats:
    """The b minimising sum_j (b_j (2r - Cb)_j - shapley_j)^2, by damped Newton steps.

    The search starts where each slope times its correlation is the Shapley value, which picks
    the minimum whose signs are nearest to the correlations'. SciPy's solvers leave out the
    misfit's curvature: they stop at 1e-9, and in small samples sometimes at another minimum.
    """

    def misfit(b: Floats) -> Floats:
        return b * (2 * r - c @ b) - shapley

    slopes = np.sign(r) * ratio(shapley, np.maximum(np.abs(r), np.sqrt(shapley)))
    unit = max(float(shapley.sum()), SINGULAR) * np.eye(len(r))
    damping, gap = 1e-3, misfit(slopes)
    for _ in range(500):
        jacobian = np.diag(2 * r - c @ slopes) - slopes[:, None] * c
        curvature = jacobian.T @ jacobian - c * np.add.outer(gap, gap)
        try:
            np.linalg.cholesky(damped := curvature + damping * unit)
        except np.linalg.LinAlgError:  # the step would not lead downhill
            damping *= 10
            continue
        step = np.linalg.solve(damped, -jacobian.T @ gap)
        if np.abs(step).max() < 1e-11:
            break
        after = misfit(slopes + step)
        if after @ after <= gap @ gap * (1 + 1e-12):
            slopes, gap, damping = slopes + step, after, max(damping / 10, 1e-9)
        else:
            damping *= 10
    return slopes
