"""Scatter that is wider at some x than at others."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from regprism.numerics import Floats, Ints
from regprism.numerics.orthogonal import orthonormal_basis
from regprism.numerics.polynomial.points import SAMPLE, Points

FEWEST_RESIDUAL_DF = 10
FLEXIBLE_DEGREE = 8
ROUNDS = 3  # of reweighting
WIDEST = 1e6  # the greatest ratio of two variances


@dataclass(frozen=True)
class FittedVariance:
    """The variance of a value of weight 1, along x."""

    x: Floats
    logs: Floats

    @classmethod
    def of(cls, points: Points, degree: int, level: float) -> "FittedVariance | None":
        """None unless residuals from a curve of that degree are uneven at p < `level`."""
        rows = np.arange(len(points))
        if len(rows) > SAMPLE:
            sample = np.random.default_rng(0).choice(len(rows), SAMPLE, replace=False)
            rows = np.union1d(sample, [points.x.argmin(), points.x.argmax()])
            # With rows to spare, a bend that the curve misses need not pass for scatter.
            degree = max(degree, min(FLEXIBLE_DEGREE, len(np.unique(points.x[rows])) - 1))
        x, y, weights = points.x[rows], points.y[rows], points.weights[rows]
        levels, level_of, ranks = _ranked(x)
        if len(x) - degree - 1 < FEWEST_RESIDUAL_DF or len(levels) <= degree:
            return None
        scores = special.ndtri(ranks)
        squares, residual_df = _squared_residuals(x, y, weights, degree)
        if _p_value(squares[residual_df > 0], scores[level_of][residual_df > 0]) >= level:
            return None
        shapes = [np.vander(scores, 2), np.vander(scores, 3)]
        if levels[0] > 0 or levels[-1] < 0:
            shapes.append(np.vander(np.log(np.abs(levels)), 2))
        logs: Floats = np.zeros(len(levels))
        for _ in range(ROUNDS):
            fits = [_log_variance(shape, level_of, squares, residual_df) for shape in shapes]
            logs = min(fits, key=lambda fit: fit[0])[1]
            logs = logs.clip(min=logs.max() - np.log(WIDEST))
            variances = np.exp(logs - logs.mean())[level_of]
            squares, residual_df = _squared_residuals(x, y, weights / variances, degree)
            squares *= variances
        scale = np.average(squares / np.exp(logs[level_of]), weights=residual_df)
        return cls(levels, logs + np.log(scale))

    def at(self, x: Floats) -> Floats:
        return np.exp(np.interp(x, self.x, self.logs))


def _squared_residuals(x: Floats, y: Floats, weights: Floats, degree: int) -> tuple[Floats, Floats]:
    """Squares that each estimate the variance at weight 1; and 1 - leverage, or 0 if tiny."""
    root = np.sqrt(weights)
    basis = orthonormal_basis(x, degree, weights) * root[:, None]
    residual_df = 1 - (basis**2).sum(axis=1)
    residual_df[residual_df < 1e-8] = 0
    residuals = root * y - basis @ (root * y @ basis)
    return np.divide(
        residuals**2, residual_df, out=np.zeros(len(x)), where=residual_df > 0
    ), residual_df


def _p_value(squares: Floats, scores: Floats) -> float:
    """Whether the residuals' sizes follow the order of x. Ranks spare it from heavy tails."""
    rounded = (squares / squares.max()).round(12) if squares.any() else squares
    place, ranks = _ranked(rounded)[1:]
    sizes, terms = special.ndtri((1 + ranks) / 2)[place], min(len(np.unique(scores)), 3)
    if terms < 2 or len(ranks) < 3:
        return 1.0
    design = np.vander(scores, terms)
    unexplained = np.var(sizes - design @ np.linalg.lstsq(design, sizes)[0]) / sizes.var()
    return float(special.betainc((len(sizes) - terms) / 2, (terms - 1) / 2, min(unexplained, 1)))


def _ranked(values: Floats) -> tuple[Floats, Ints, Floats]:
    """The distinct values, which of them each value is, and their mid-ranks from 0 to 1."""
    levels, level_of, counts = np.unique(values, return_inverse=True, return_counts=True)
    return levels, level_of, (np.cumsum(counts) - counts / 2) / len(values)


def _log_variance(
    shape: Floats, level_of: Ints, squares: Floats, residual_df: Floats
) -> tuple[float, Floats]:
    """A gamma regression of the squares on the shape: its BIC, and its value at each level."""
    design, root = shape[level_of], np.sqrt(residual_df)
    solver = np.linalg.pinv(design * root[:, None]) * root
    squares = squares / squares.mean() + 1e-9
    coefficients = solver @ np.log(squares)
    for _ in range(12):
        coefficients += solver @ (squares / np.exp(design @ coefficients) - 1).clip(max=10)
    logs = design @ coefficients
    deviance = residual_df @ (logs + squares / np.exp(logs))
    return float(deviance + len(coefficients) * np.log(len(residual_df))), shape @ coefficients
