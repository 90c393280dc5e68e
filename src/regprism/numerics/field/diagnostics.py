"""What the residuals still show: plots that stand out, and likeness between neighbours."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from regprism.numerics import Bools, Floats
from regprism.numerics.field.design import TrialFit
from regprism.numerics.field.grid import Axis, FieldGrids

FALSE_ALARM = 0.05  # the chance that a clean trial has any plot flagged
LONGEST_LAG = 10


def outliers(fit: TrialFit) -> Bools:
    """A Bonferroni test of each plot against what all the others predict for it."""
    tested, df = np.count_nonzero(~np.isnan(fit.standardized)), fit.residual_df
    if df < 2 or not tested:
        return np.zeros(len(fit.residuals), bool)
    t = special.stdtrit(df - 1, FALSE_ALARM / 2 / tested)
    # The same limit for a residual that is itself part of the error variance.
    return np.asarray(fit.standardized**2 > df * t**2 / (df - 1 + t**2))


def deletion_residuals(fit: TrialFit, own_errors: bool) -> Floats:
    """Each plot less what all the others predict for it.

    That is exact if the residuals are the plots' `own_errors`, and otherwise for even leverage.
    """
    if own_errors:
        squares = fit.standardized**2 * fit.residual_variance
        return np.asarray(squares / np.where(fit.residuals == 0, np.nan, fit.residuals))
    inflation = len(fit.residuals) / fit.residual_df
    return np.asarray(fit.standardized * np.sqrt(fit.residual_variance * inflation))


@dataclass(frozen=True)
class Variogram:
    """By rows apart and columns apart, from 0."""

    semivariance: Floats  # half the mean squared difference; NaN where there is no pair
    pairs: Floats

    @classmethod
    def of(cls, field: FieldGrids, values: Floats) -> "Variogram":
        """NaN values are passed over."""
        sums = np.zeros((2, LONGEST_LAG + 1, LONGEST_LAG + 1))
        for grid in field.grids:
            laid_out = grid.spread(values)
            present, level = np.isfinite(laid_out).astype(float), np.nan_to_num(laid_out)
            for down, (upper, lower) in enumerate(_pairs(grid.rows)):
                # Columns x columns, summed over the pairs of rows.
                squares = (level[upper] ** 2).T @ present[lower] + present[upper].T @ (
                    level[lower] ** 2
                )
                squares -= 2 * level[upper].T @ level[lower]
                for total, by_columns in zip(
                    sums, (squares, present[upper].T @ present[lower]), strict=True
                ):
                    total[down] += np.bincount(
                        _lags(grid.cols).ravel(), by_columns.ravel(), LONGEST_LAG + 2
                    )[:-1]
        sums[:, 0] /= 2  # within a row, each pair came in both orders
        sums[:, 0, 0] = 0
        return cls(sums[0] / 2 / np.where(sums[1] > 0, sums[1], np.nan), sums[1])


def _lags(axis: Axis) -> np.ndarray:
    """Lines x lines: how many steps apart, up to one past the longest lag."""
    steps = np.abs(axis.positions - axis.positions[:, None]) / axis.step
    lags = np.minimum(np.ceil(steps - 0.5), LONGEST_LAG + 1).astype(int)
    return np.asarray(np.maximum(lags, steps > 0))


def _pairs(axis: Axis) -> list[tuple[np.ndarray, ...]]:
    lags = _lags(axis)
    return [np.nonzero(np.triu(lags == lag)) for lag in range(LONGEST_LAG + 1)]
