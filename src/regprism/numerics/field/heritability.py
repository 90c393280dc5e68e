"""BLUPs and heritability from the means of fixed entries, without a second fit of the field."""

from dataclasses import dataclass

import numpy as np

from regprism.numerics import Bools, Floats
from regprism.numerics.field.means import AdjustedMeans
from regprism.numerics.field.reml import inverse_factor

SCORING_STEPS = 12


@dataclass(frozen=True)
class Shrunken:
    blups: Floats
    genetic_variance: float = np.nan
    heritability: float = np.nan  # Cullis's

    @classmethod
    def of(cls, means: AdjustedMeans, random: Bools) -> "Shrunken":
        """The `random` entries are drawn towards their mean, and the others follow."""
        random = random & means.known
        count = int(random.sum())
        if count < 2 or not (means.own_variances[random] > 0).all():
            return cls(np.full(len(random), np.nan))
        values = means.estimates[random] - means.estimates[random].mean()
        genetic = _genetic_variance(values, means.own_variances[random])
        total = means.among(random).copy()
        total[np.diag_indices(count)] += genetic
        inverse = inverse_factor(total)
        # With P the inverse less its part along the mean: P times the values, and P's trace.
        level, whitened = inverse.sum(axis=0), values @ inverse
        level /= np.linalg.norm(level)
        projected = np.zeros(len(random))
        projected[random] = inverse @ (whitened - level * (level @ whitened))
        trace = np.einsum("ij,ij", inverse, inverse) - ((inverse @ level) ** 2).sum()
        blups = means.estimates.copy()
        blups[means.known] -= means.among(means.known) @ projected[means.known]
        return cls(blups, genetic, genetic * trace / (count - 1))


def _genetic_variance(values: Floats, errors: Floats) -> float:
    """By REML, for independent values with those error variances."""
    variance, count = 0.0, len(values)
    for _ in range(SCORING_STEPS):
        weights = 1 / (errors + variance)
        squares = (values - weights @ values / weights.sum()) ** 2 * count / (count - 1)
        variance = max(float(weights**2 @ (squares - errors) / (weights @ weights)), 0.0)
    return variance
