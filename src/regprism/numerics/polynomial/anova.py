"""The F tests of a polynomial: of all its powers, of each in turn, and of its lack of fit."""

import math
from typing import NamedTuple

import numpy as np
from scipy import special

from regprism.numerics.polynomial.error_model import ErrorModel
from regprism.numerics.polynomial.fit import PolynomialFit
from regprism.numerics.polynomial.points import Points


class AnovaRow(NamedTuple):
    source: str
    df: int
    sum_sq: float
    f_value: float = math.nan
    p_value: float = math.nan


def regression_test(fit: PolynomialFit, errors: ErrorModel) -> AnovaRow:
    """All the powers but the constant. It is Wald's test where the errors are not classical."""
    df, explained = len(fit.by_term), sum(fit.by_term.values())
    if not df or errors.is_classical:
        test = _f_test(explained, df, errors.variance, errors.df)
        return AnovaRow("regression", df, explained, *test)
    tested = np.array(fit.powers) > 0
    effects = (fit.directions @ fit.effects.astype(float))[tested]
    wald = effects @ np.linalg.lstsq(errors.covariance[np.ix_(tested, tested)], effects)[0]
    return AnovaRow("regression", df, explained, *_f_test(wald, df, 1, errors.df))


def sequential_anova(fit: PolynomialFit, points: Points, errors: ErrorModel) -> list[AnovaRow]:
    """Each power after those below it; then the residual, and its two parts if x repeats."""
    df = len(points) - len(fit.powers)
    variances = dict(zip(fit.powers, errors.covariance.diagonal(), strict=True))
    rows = [
        AnovaRow(f"degree {power}", 1, squares, *_f_test(squares, 1, variances[power], errors.df))
        for power, squares in fit.by_term.items()
    ]
    rows.append(AnovaRow("residual", df, fit.rss))
    if df_lack := df_lack_of_fit(fit, points):
        pure, df_pure = min(points.pure_error, fit.rss), df - df_lack
        variance = math.nan if fit.rss <= points.rounding else pure / df_pure
        test = _f_test(fit.rss - pure, df_lack, variance, df_pure)
        rows.append(AnovaRow("lack of fit", df_lack, fit.rss - pure, *test))
        rows.append(AnovaRow("pure error", df_pure, pure))
    return [*rows, AnovaRow("total", df + len(fit.by_term), fit.total)]


def df_lack_of_fit(fit: PolynomialFit, points: Points) -> int:
    """0 unless x repeats and has levels to spare."""
    levels = len(points.levels)
    return levels - len(fit.powers) if levels < len(points) else 0


def _f_test(squares: float, df: int, variance: float, df_error: float) -> tuple[float, float]:
    if not (df and variance > 0):
        return math.nan, math.nan
    f_value = squares / df / variance
    return f_value, float(special.fdtrc(df, df_error, f_value))
