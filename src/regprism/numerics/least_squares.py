"""One weighted regression of every response in Z on the predictors, from their moments."""

from dataclasses import dataclass

import numpy as np

from regprism.numerics import Floats, Ints
from regprism.numerics.moments import Moments

JITTER = 1e-12  # lets Cholesky through a singular matrix
SINGULAR = 1e10  # of an inverse correlation, past which rounding decides the coefficients
ROUNDING = 1e-15  # a column that varies less than this, for its size, is constant


@dataclass(frozen=True)
class Regression:
    """Arrays span every term. One that is not estimable is NaN where shown, and 0 where used."""

    moments: Moments
    estimable: Ints  # predictors that are neither constant nor made of earlier ones
    inverse: Floats  # of the predictors' centred cross-products
    slopes: Floats  # predictors x responses

    @property
    def predictors(self) -> int:
        return len(self.slopes)

    @property
    def df(self) -> int:
        return self.moments.n - len(self.estimable) - 1

    @property
    def only_y(self) -> Floats:
        """The contrast that takes y from Z."""
        return np.eye(self.slopes.shape[1])[-1:]

    def shown(self, by_term: Floats) -> Floats:
        """Rows for the intercept and the predictors, with NaN for those not estimable."""
        kept = np.append(0, self.estimable + 1)
        values = np.full(by_term.shape, np.nan)
        values[kept] = by_term[kept]
        return values

    @property
    def coefficients(self) -> Floats:
        """(1 + predictors) x responses, the intercept first."""
        mean, p = self.moments.mean, self.predictors
        return self.shown(np.vstack([mean[p:] - mean[:p] @ self.slopes, self.slopes]))

    def sums_of_squares(self, contrasts: Floats) -> tuple[Floats, Floats]:
        """Explained and total, for each combination (a row of `contrasts`) of the responses."""
        cross, p = self.moments.cross, self.predictors
        explained = np.sum((cross[:p, p:] @ contrasts.T) * (self.slopes @ contrasts.T), axis=0)
        return explained, np.sum((contrasts @ cross[p:, p:]) * contrasts, axis=1)

    def r_squared(self, contrasts: Floats) -> Floats:
        explained, total = self.sums_of_squares(contrasts)
        size = contrasts**2 @ np.diag(self.moments.cross)[self.predictors :]
        return np.clip(explained / np.where(total > 1e-13 * size, total, np.nan), 0, 1)

    @property
    def vif(self) -> Floats:
        inflation = np.diag(self.inverse) * np.diag(self.moments.cross)[: self.predictors]
        return np.where(inflation > 0, inflation, np.nan)


def fit(moments: Moments, predictors: int) -> Regression:
    estimable = independent(moments, np.arange(predictors))
    block = np.ix_(estimable, estimable)
    spread = np.sqrt(np.diag(moments.cross)[estimable])
    scales = np.outer(spread, spread)
    correlation = moments.cross[block] / scales
    inverse = np.zeros((predictors, predictors))
    inverse[block] = np.linalg.inv(correlation) / scales
    slopes = np.zeros((predictors, len(moments.cross) - predictors))
    scaled = moments.cross[estimable, predictors:] / spread[:, None]
    slopes[estimable] = np.linalg.solve(correlation, scaled) / spread[:, None]
    return Regression(moments, estimable, inverse, slopes)


def varying(moments: Moments) -> Ints:
    """The columns that are not constant."""
    return np.flatnonzero(np.diag(moments.cross) > moments.weight * (ROUNDING * moments.mean) ** 2)


def independent(moments: Moments, predictors: Ints) -> Ints:
    """Predictors that add to those before them, judged on correlations so units do not matter."""
    kept = predictors[np.isin(predictors, varying(moments))]
    while True:
        spread = np.sqrt(np.diag(moments.cross)[kept])
        correlation = moments.cross[np.ix_(kept, kept)] / np.outer(spread, spread)
        root = np.linalg.cholesky(correlation + JITTER * np.eye(len(kept)))
        dependent = np.sum(np.linalg.inv(root) ** 2, axis=1) > SINGULAR
        if not dependent.any():
            return kept
        kept = np.delete(kept, np.argmax(dependent))


def made_of(fitted: Regression, predictor: int) -> Ints:
    """The estimable predictors that add up to one that is not; none if it is constant."""
    if predictor not in varying(fitted.moments):
        return np.array([], int)
    cross, p = fitted.moments.cross, fitted.predictors
    standardised = fitted.inverse @ cross[:p, predictor] * np.sqrt(np.diag(cross)[:p])
    return np.flatnonzero(np.abs(standardised) > 1e-5 * np.sqrt(cross[predictor, predictor]))


def meaning_otherwise(one: Regression, other: Regression) -> list[int]:
    """Predictors that stand in for a redundant one in just one of two fits."""
    differing = np.setxor1d(one.estimable, other.estimable)
    parts = (made_of(other if term in one.estimable else one, term) for term in differing)
    return sorted({int(part) for columns in parts for part in columns})


def correlations(moments: Moments, predictors: int) -> Floats:
    """Of each predictor with y; NaN for a constant."""
    spread = np.full(len(moments.cross), np.nan)
    columns = varying(moments)
    spread[columns] = np.sqrt(np.diag(moments.cross)[columns])
    return np.asarray(moments.cross[:predictors, -1] / spread[:predictors] / spread[-1]).clip(-1, 1)
