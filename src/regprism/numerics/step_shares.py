"""Each step's share of a coefficient, and the least that its errors allow it to be."""

import numpy as np

from regprism.numerics import Floats
from regprism.numerics.inference import t_quantile


def covariances_with_total(values: Floats, sides: Floats, total: Floats) -> Floats:
    """Of each step with T, the sum of the parts, from variances that are known already.

    `values` (levels) are the m_k; `sides` (..., cuts, 2) are the variances of the parts summed
    below and above each cut; `total` (..., 1) is T's. The two sides add up to T, which gives
    cov(above, T). Those of neighbouring cuts differ by m_k cov(I_k, T), and the I_k add up to 1.
    """
    above = (total + sides[..., 1] - sides[..., 0]) / 2
    parts = -np.diff(np.concatenate([total, above, 0 * total], axis=-1))
    nearest_zero = np.abs(values).argmin()
    indicators = parts / np.where(np.arange(len(values)) == nearest_zero, np.inf, values)
    indicators[..., nearest_zero] = -indicators.sum(axis=-1)
    return np.asarray(-np.cumsum(indicators, axis=-1)[..., :-1] * np.diff(values))


def least_shares(
    steps: Floats,
    variances: Floats,
    covariances: Floats,
    total_variance: Floats,
    df: Floats,
    confidence: float,
) -> Floats:
    """Fieller's lower limits of each step over their sum, along the last axis.

    They hold together (Bonferroni), since a report picks the largest step. NaN where the sum may
    be 0, so that a share could be anything.
    """
    total = steps.sum(axis=-1, keepdims=True)
    t = t_quantile(df, 1 - 2 * (1 - confidence) / max(steps.shape[-1], 2))
    is_away_from_zero = np.abs(total) / t > np.sqrt(total_variance)
    # In units of the total, so that no square overflows.
    unit = np.where(is_away_from_zero, total, np.nan)
    shares, squared = steps / unit, (t / unit) ** 2
    # The shares s that pass satisfy (step - s total)^2 <= t^2 var(step - s total).
    a = 1 - squared * total_variance
    b = shares - squared * covariances
    c = shares**2 - squared * variances
    root = np.sqrt(np.maximum(b**2 - a * c, 0))
    return np.asarray((b - root) / np.where(a > 0, a, np.nan))
