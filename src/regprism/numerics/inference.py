"""Tests and intervals from estimates and their errors."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from regprism.numerics import Floats, ratio
from regprism.numerics.imputation import Pooled


def t_quantile(df: ArrayLike, confidence: float) -> Any:
    """How many standard errors a two-sided interval reaches."""
    return special.stdtrit(df, (1 + confidence) / 2)


def t_statistics(
    estimate: ArrayLike, std_error: ArrayLike, df: ArrayLike, confidence: float
) -> dict[str, Floats]:
    """The five columns that every table of estimates has, flattened. NaN where undefined."""
    # The quantile is slow, so it is taken before `df` is broadcast.
    quantile = t_quantile(df, confidence)
    value, error, freedom, reach = (
        np.ravel(figure).astype(float)
        for figure in np.broadcast_arrays(estimate, std_error, df, quantile)
    )
    t = np.divide(value, error, out=np.full(value.shape, np.nan), where=error > 0)
    return {
        "estimate": value,
        "std_error": error,
        "p_value": 2 * special.stdtr(freedom, -np.abs(t)),
        "ci_lower": value - reach * error,
        "ci_upper": value + reach * error,
    }


def two_sided(pooled: Pooled) -> Floats:
    """p-values, without the cost of intervals."""
    t = ratio(np.abs(pooled.estimate), np.sqrt(pooled.variance), np.nan)
    return np.asarray(2 * special.stdtr(pooled.df, -t))


def benjamini_hochberg(p_values: Floats) -> Floats:
    """p-values adjusted for the false discovery rate. NaN stays, and is not counted as a test."""
    tested = np.flatnonzero(~np.isnan(p_values))
    descending = tested[np.argsort(-p_values[tested])]
    scaled = p_values[descending] * len(tested) / np.arange(len(tested), 0, -1)
    adjusted = np.full(len(p_values), np.nan)
    adjusted[descending] = np.minimum.accumulate(scaled)
    return adjusted
