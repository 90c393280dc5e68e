"""Adjusted means, and the precision of their differences."""

from dataclasses import dataclass

import numpy as np

from regprism.numerics import Bools, Floats, Ints
from regprism.numerics.field.design import Design, TrialFit


@dataclass(frozen=True)
class Means:
    """Each entry's mean had it been sown on every plot. NaN where the design cannot tell."""

    estimates: Floats
    covariance: Floats
    known: Bools
    plot_weights: Floats  # in that mean: every replicate counts the same

    @classmethod
    def of(cls, design: Design, fit: TrialFit) -> "Means":
        known, replicate = fit.comparable, design.blocks[0]
        counted = known[design.entry] | ~known.any()
        weights = counted / np.maximum(np.bincount(replicate, counted), 1)[replicate]
        weights /= weights.sum()
        shares = np.bincount(design.entry, weights)
        estimates = weights @ design.y + fit.effects - shares @ fit.effects
        with_mean = fit.covariance @ shares
        covariance = fit.covariance - with_mean - with_mean[:, None]
        covariance += shares @ with_mean + fit.residual_variance * (weights @ weights)
        estimates[~known] = covariance[~known] = covariance[:, ~known] = np.nan
        return cls(estimates, covariance, known, weights)

    @property
    def errors(self) -> Floats:
        return np.sqrt(self.covariance.diagonal())

    def difference_errors(self, first: Ints, second: Ints) -> Floats:
        variances = self.covariance.diagonal()
        total = variances[first] + variances[second] - 2 * self.covariance[first, second]
        return np.asarray(np.sqrt(np.maximum(total, 0)))

    def sed(self, among: Bools | bool = True) -> tuple[float, float, float]:
        """The errors of all differences: their root mean square, least and greatest."""
        chosen = self.known & among
        if chosen.sum() < 2:
            return np.nan, np.nan, np.nan
        covariance = self.covariance if chosen.all() else self.covariance[np.ix_(chosen, chosen)]
        squares = covariance.diagonal() + covariance.diagonal()[:, None] - 2 * covariance
        np.fill_diagonal(squares, squares.sum() / (squares.size - len(squares)))
        typical, least, most = np.sqrt(np.maximum([squares[0, 0], squares.min(), squares.max()], 0))
        return typical, least, most

    def against(self, checks: Bools) -> tuple[Floats, Floats]:
        """Each entry less the mean of the checks, and that difference's error."""
        chosen = checks & self.known
        if not chosen.any():
            return np.full(len(chosen), np.nan), np.full(len(chosen), np.nan)
        with_checks = self.covariance[:, chosen].mean(axis=1)
        variances = self.covariance.diagonal() - 2 * with_checks + with_checks[chosen].mean()
        return self.estimates - self.estimates[chosen].mean(), np.sqrt(np.maximum(variances, 0))

    def own_variances(self) -> Floats:
        """By entry, without what all share: the best v for var(a - b) = v_a + v_b."""
        variances, count = np.full(len(self.known), np.nan), int(self.known.sum())
        if count > 1:
            known = self.covariance[np.ix_(self.known, self.known)]
            centred = known.diagonal() - 2 * known.mean(axis=0) + known.mean()
            average = centred.sum() / (count - 1)
            fitted = (count * centred - average) / (count - 2) if count > 2 else average
            variances[self.known] = np.maximum(fitted, centred / 2)
        return variances

    def weights(self) -> Floats:
        """For combining trials: the diagonal of the inverse of the covariance."""
        weights = np.full(len(self.known), np.nan)
        if self.known.any() and (self.errors[self.known] > 0).all():
            known = self.covariance[np.ix_(self.known, self.known)]
            weights[self.known] = np.linalg.inv(known).diagonal()
        return weights
