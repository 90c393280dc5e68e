"""Adjusted means, and the precision of their differences."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from regprism.numerics import Bools, Floats, Ints
from regprism.numerics.field.design import TrialDesign, TrialFit
from regprism.numerics.field.reml import inverse_factor


@dataclass(frozen=True)
class AdjustedMeans:
    """Each entry's mean had it been sown on every plot. NaN where the design cannot tell."""

    estimates: Floats
    covariance: Floats
    known: Bools
    plot_weights: Floats  # in that mean: every replicate counts the same

    @classmethod
    def of(cls, design: TrialDesign, fit: TrialFit) -> "AdjustedMeans":
        known, replicate = fit.comparable, design.blocks[0]
        counted = known[design.entry] | ~known.any()
        weights = counted / np.maximum(np.bincount(replicate, counted), 1)[replicate]
        weights /= weights.sum()
        shares = np.bincount(design.entry, weights)
        estimates = weights @ design.y + fit.effects - shares @ fit.effects
        with_mean = fit.covariance @ shares
        of_mean = fit.residual_variance * (weights @ weights)
        for codes, variance in zip(design.strata, fit.stratum_variances, strict=True):
            of_mean += variance * (np.bincount(codes, weights) ** 2).sum()
        covariance = fit.covariance - (with_mean - shares @ with_mean - of_mean)
        covariance -= with_mean[:, None]
        estimates[~known] = covariance[~known] = covariance[:, ~known] = np.nan
        return cls(estimates, covariance, known, weights)

    @property
    def errors(self) -> Floats:
        return np.sqrt(self.covariance.diagonal())

    def pair_variance(self, first: Ints, second: Ints) -> Floats:
        variances = self.covariance.diagonal()
        total = variances[first] + variances[second] - 2 * self.covariance[first, second]
        return np.asarray(np.maximum(total, 0))

    def contrast_variance(self, against: Floats) -> Floats:
        """Of each entry less a weighted sum of the entries."""
        chosen = against != 0
        with_sum = self.covariance[:, chosen] @ against[chosen]
        variances = self.covariance.diagonal() - 2 * with_sum + with_sum[chosen] @ against[chosen]
        return np.asarray(np.maximum(variances, 0))

    def averaged(self, shares: Floats) -> "AdjustedMeans":
        """Averages of these means, all of which are known: `shares` is averages x entries."""
        covariance, known = shares @ self.covariance @ shares.T, np.ones(len(shares), bool)
        return AdjustedMeans(shares @ self.estimates, covariance, known, self.plot_weights)

    def among(self, chosen: Bools) -> Floats:
        """The covariance of those means. It must not be changed."""
        return self.covariance if chosen.all() else self.covariance[chosen][:, chosen]

    @cached_property
    def sed(self) -> float:
        """The root mean square of the errors of all differences."""
        covariance, count = self.among(self.known), self.known.sum()
        if count < 2:
            return np.nan
        squares = 2 * (covariance.trace() - covariance.sum() / count) / (count - 1)
        return float(np.sqrt(np.maximum(squares, 0)))

    def sed_range(self) -> tuple[float, float]:
        if np.isnan(self.sed):
            return np.nan, np.nan
        covariance = self.among(self.known)
        halves = covariance.diagonal() / 2 - covariance
        halves += covariance.diagonal()[:, None] / 2
        np.fill_diagonal(halves, self.sed**2 / 2)
        least, most = np.sqrt(np.maximum([2 * halves.min(), 2 * halves.max()], 0))
        return least, most

    @cached_property
    def own_variances(self) -> Floats:
        """By entry, without what all share: the best v for var(a - b) = v_a + v_b."""
        variances, count = np.full(len(self.known), np.nan), int(self.known.sum())
        if count > 1:
            known, average = self.among(self.known), self.sed**2 / 2
            with_all = known.mean(axis=0)
            centred = known.diagonal() - 2 * with_all + with_all.mean()
            fitted = (count * centred - average) / (count - 2) if count > 2 else average
            variances[self.known] = np.maximum(fitted, centred / 2)
        return variances

    def weights(self) -> Floats:
        """For combining trials: the diagonal of the inverse of the covariance."""
        weights = np.full(len(self.known), np.nan)
        if self.known.any() and (self.errors[self.known] > 0).all():
            inverse = inverse_factor(self.among(self.known).copy())
            weights[self.known] = np.einsum("ij,ij->i", inverse, inverse)
        return weights
