"""BLUPs and heritability from the means of fixed entries, without a second fit of the field."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import special

from regprism.numerics import Bools, Floats
from regprism.numerics.field.means import AdjustedMeans
from regprism.numerics.field.reml import inverse_factor

SCORING_STEPS = 12
STANDS_OUT = 0.01  # the chance of so wide a spread among checks that are like the entries


@dataclass(frozen=True)
class Shrunken:
    blups: Floats
    genetic_variance: float = np.nan
    heritability: float = np.nan  # Cullis's

    @classmethod
    def of(cls, means: AdjustedMeans, random: Bools) -> "Shrunken":
        """The `random` entries are drawn towards their mean, and the checks as beside BLUPs."""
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
        blups = with_shrunken_checks(replace(means, estimates=blups), random, genetic).estimates
        return cls(blups, genetic, genetic * trace / (count - 1))


def _genetic_variance(values: Floats, errors: Floats) -> float:
    """By REML, for independent values with those error variances."""
    variance, count = 0.0, len(values)
    for _ in range(SCORING_STEPS):
        weights = 1 / (errors + variance)
        squares = (values - weights @ values / weights.sum()) ** 2 * count / (count - 1)
        variance = max(float(weights**2 @ (squares - errors) / (weights @ weights)), 0.0)
    return variance


def with_shrunken_checks(means: AdjustedMeans, random: Bools, genetic: float) -> AdjustedMeans:
    """Beside the BLUPs of the `random` entries, the others with their luck taken out too.

    Each is drawn towards the checks' mean, and that towards the entries'. Where either stands out
    by more than the genetic variance explains, its own spread is the prior, so that elite
    checks stay elite.
    """
    if not random.any():
        return means
    checks, shares = np.flatnonzero(~random & means.known), (random & means.known).astype(float)
    if not (len(checks) and shares.any()):
        return means
    count, shares = len(checks), shares / shares.sum()
    estimates, covariance = np.nan_to_num(means.estimates), np.nan_to_num(means.covariance)
    own = (checks[:, None] == np.arange(len(shares))).astype(float)
    lead, apart = own.mean(axis=0, keepdims=True) - shares, own - own.mean(axis=0)
    centring = np.eye(count) - 1 / count

    def shrinkage(contrasts: Floats, expected: float, beyond: float) -> tuple[Floats, float]:
        errors = ((contrasts @ covariance) * contrasts).sum(axis=1)
        squares, prior = float(np.mean((contrasts @ estimates) ** 2)), max(expected, 1e-300)
        if squares > beyond * (expected + errors.mean()):
            prior = squares - float(errors.mean())
        return errors / (prior + errors), prior

    # Any lead of their mean is believed, since the entries are measured against it.
    of_lead, lead_prior = shrinkage(lead, genetic / count, 1)
    of_each, prior = shrinkage(
        apart, genetic, special.chdtri(max(count - 1, 1), STANDS_OUT) / count
    )
    taken = centring * of_each @ centring
    rows = own - of_lead * lead - taken @ apart
    estimates[checks] = rows @ estimates
    for side in (covariance, covariance.T):
        side[checks] = rows @ side
    covariance[np.ix_(checks, checks)] += of_lead**2 * lead_prior + prior * taken @ taken
    estimates[~means.known] = covariance[~means.known] = covariance[:, ~means.known] = np.nan
    return replace(means, estimates=estimates, covariance=covariance)
