"""Signs that rating scales run the other way in one of two samples.

A sample is columns x rows, with NaN for gaps.
"""

from dataclasses import dataclass

import numpy as np
from scipy import special

from regprism.numerics import Bools, Floats, ratio

CLEAR = 2.0  # standard errors, for a correlation to have a sign in one sample
BY_CHANCE = 0.002  # that any of all the correlations seems to change its sign
# A mirror image: most means are this many standard deviations apart, and turning the scales round
# leaves under a quarter of that distance.
FAR, LEFT_WHEN_TURNED = 0.8, 0.25
LEAST_MIRRORED = 3


@dataclass(frozen=True)
class RatingSummary:
    means: Floats
    variances: Floats
    fisher_z: Floats  # of each pair's correlation where both were answered, in standard errors

    @classmethod
    def of(cls, sample: Floats) -> "RatingSummary":
        given = ~np.isnan(sample)
        answers = given.sum(axis=1)
        means = ratio(np.where(given, sample, 0).sum(axis=1), answers, np.nan)
        x, ones = np.where(given, sample - means[:, None], 0), given.astype(float)
        n, sums = np.maximum(ones @ ones.T, 1), x @ ones.T
        squares = np.maximum(x**2 @ ones.T - sums**2 / n, 0)
        r = ratio(x @ x.T - sums * sums.T / n, np.sqrt(squares * squares.T), 0.0)
        z = np.arctanh(r.clip(-0.999, 0.999)) * np.sqrt(np.maximum(n - 3, 0))
        return cls(means, np.diag(squares / n), z)


def against_the_rest(one: RatingSummary, other: RatingSummary, comparisons: int) -> Bools:
    """The columns whose correlations with the others changed sign: the smaller of two camps."""
    count = len(one.means)
    tests = max(comparisons * count * (count - 1) / 2, 1)
    sizes = np.abs([one.fisher_z, other.fisher_z])
    sure = sizes.sum(axis=0) / np.sqrt(2) > -special.ndtri(BY_CHANCE / tests / 2)
    kept = np.sign(one.fisher_z * other.fisher_z) * (sure & (sizes.min(axis=0) > CLEAR))
    if not (kept < 0).any():
        return np.zeros(count, bool)
    camps = np.sign(np.linalg.eigh(kept)[1][:, -1].round(9))
    camps *= np.sign(camps.sum()) or camps[0] or 1  # in a tie, the first column is right
    return np.asarray((camps < 0) & (kept[:, camps > 0].sum(axis=1) < 0))


def mirrored_alone(one: RatingSummary, other: RatingSummary, middles: Floats) -> Bools:
    """Weak correlations that change sign are enough where the column's mean is mirrored too."""
    apart, turned = _distances(one, other, middles)
    products = one.fisher_z * other.fisher_z
    agreement = (products.sum(axis=1) - np.diag(products)) / np.sqrt(max(len(products) - 1, 1))
    return np.asarray((apart > FAR) & (turned < LEFT_WHEN_TURNED * apart) & (agreement < -CLEAR))


def all_mirrored(one: RatingSummary, other: RatingSummary, middles: Floats) -> bool:
    """If every scale is turned round, no correlation changes, but each mean crosses its middle."""
    distances = _distances(one, other, middles)
    apart, turned = distances[:, ~np.isnan(distances).any(axis=0)]
    if len(apart) < LEAST_MIRRORED:
        return False
    return bool(np.median(apart) > FAR and turned.mean() < LEFT_WHEN_TURNED * apart.mean())


def _distances(one: RatingSummary, other: RatingSummary, middles: Floats) -> Floats:
    """Between the means, as they are and with one turned about its middle; NaN if it has none."""
    gaps = np.abs([one.means - other.means, one.means + other.means - 2 * middles])
    return ratio(gaps, np.sqrt((one.variances + other.variances) / 2), np.nan)
