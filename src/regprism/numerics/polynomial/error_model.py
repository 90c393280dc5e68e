"""What the residuals show of the errors, and the degree and standard errors that follow.

The estimates stay least squares throughout.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy import special

from regprism.numerics import Floats, row_products
from regprism.numerics.orthogonal import batches
from regprism.numerics.polynomial.autocorrelation import AR1Fits, correlated_products
from regprism.numerics.polynomial.curve import LagrangeCurve
from regprism.numerics.polynomial.fit import PolynomialFit, fit_polynomial, penalty
from regprism.numerics.polynomial.points import SAMPLE, Points
from regprism.numerics.polynomial.variance_function import FittedVariance
from regprism.parallel import on_all_cores

# The choice of a degree heeds weaker signs than the errors do: heeding a false one costs it little.
UNEVEN, UNEVEN_IN_CHOICE = 0.001, 0.05  # p-values
CORRELATED, CORRELATED_IN_CHOICE = 6.63, 1.0  # likelihood ratios; the first is p = 0.005
CORRELATED_PENALTY = 1.25  # a false trend hides some of the correlation
NOISE_FREE = 1e-14  # the residual's share of the sum of squares
FEWEST_DF = 3
OUTLYING = 0.001  # a p-value
SLIGHT_LEVERAGE = 1e-4  # below it, a row's own residual will do for the fitted spread


@dataclass(frozen=True)
class ErrorModel:
    covariance: Floats  # of the fit's orthonormal terms
    df: float
    variance: float  # of one value of weight 1, if the spread is even
    spread: FittedVariance | None = None
    autocorrelation: float | None = None

    @property
    def is_classical(self) -> bool:
        return self.spread is None and self.autocorrelation is None

    def variance_at(self, x: Floats) -> Floats | float:
        return self.spread.at(x) if self.spread else self.variance


def degree_given_errors(fit: PolynomialFit, points: Points) -> int:
    """`fit` has the degree that independent, even errors would choose."""
    if not fit.degree or _is_noise_free(fit):
        return fit.degree
    degree, points = _under_likeliest_spread(fit, points)
    if ar1 := _ar1_fits(points, degree):
        penalties = np.array([penalty(len(ar1.levels), k) for k in range(degree + 1)])
        scores = ar1.deviance + penalties
        if scores.min() + CORRELATED_IN_CHOICE < scores[0].min() or points.is_series:
            return int((ar1.marginal + CORRELATED_PENALTY * penalties).argmin())
    return degree


def error_model(fit: PolynomialFit, points: Points, degree_revised: bool) -> ErrorModel:
    """`degree_revised`: weaker signs have changed the degree, so the errors heed them too."""
    df = len(points) - len(fit.powers)
    variance = np.nan if fit.rss <= points.rounding else fit.rss / df
    classical = ErrorModel(variance * np.eye(len(fit.powers)), df, variance)
    if np.isnan(variance) or _is_noise_free(fit):
        return classical
    spread = FittedVariance.of(
        points,
        fit.degree,
        UNEVEN_IN_CHOICE if degree_revised or _has_high_leverage(points) else UNEVEN,
    )
    ar1 = _ar1_fits(points, fit.degree, spread)
    if ar1 and ar1.likelihood_ratio(fit.degree) > (
        CORRELATED_IN_CHOICE if degree_revised else CORRELATED
    ):
        (rho, scale), count = ar1.estimates(fit.degree), len(ar1.levels)
        covariance = scale * _correlated_sandwich(fit, points, ar1.levels, rho, spread)
        # Satterthwaite's, for the variance of a long average.
        df_tests = max(count * (1 - rho) / (3 + rho), FEWEST_DF)
        if not spread and count == len(points):
            variance = scale
        return ErrorModel(covariance, df_tests, variance, spread, rho)
    if not spread:
        return classical
    covariance, df_tests = _uneven_sandwich(fit, points, spread)
    return ErrorModel(covariance, min(max(df_tests, FEWEST_DF), df), variance, spread)


def dominant_row(curve: LagrangeCurve, points: Points) -> int | None:
    """The row that holds most of the residual by itself, if chance cannot explain that."""
    df = len(points) - curve.basis.shape[1] - 1
    if len(points) > SAMPLE or df < FEWEST_DF:
        return None
    fitted, errors = curve.at(points.x, np.eye(curve.basis.shape[1]))
    squares = points.weights * (points.y - fitted) ** 2
    drops = squares / (1 - points.weights * errors**2).clip(min=1e-8)  # of the RSS, without the row
    row = int(drops.argmax())
    left = max(1 - drops[row] / squares.sum(), 0)
    p_value = len(points) * special.betainc(df / 2, 0.5, left)  # Bonferroni's
    return row if left < 0.5 and p_value < OUTLYING else None


def _correlated_sandwich(
    fit: PolynomialFit, points: Points, levels: Points, rho: float, spread: FittedVariance | None
) -> Floats:
    newton = points.newton(fit.degree)

    def columns(rows: slice) -> Floats:
        shape = spread.at(levels.x[rows]) if spread else 1.0
        return newton.at(levels.x[rows], shape * np.sqrt(levels.weights[rows]))

    terms = newton.through(LagrangeCurve.of(fit, points).basis.T)
    return terms @ correlated_products(columns, len(levels), rho) @ terms.T


def _uneven_sandwich(
    fit: PolynomialFit, points: Points, spread: FittedVariance
) -> tuple[Floats, float]:
    """Also Satterthwaite's degrees of freedom."""
    newton, curve = points.newton(fit.degree), LagrangeCurve.of(fit, points)
    series = newton.through(np.vstack([curve.heights, curve.basis.T]))

    def of_batch(rows: slice) -> tuple[Floats, float, float]:
        x, root = points.x[rows], np.sqrt(points.weights[rows])
        fitted, terms = np.vsplit(series @ newton.at(x, root), [1])
        squares, leverage = (
            (root * points.y[rows] - fitted[0]) ** 2,
            np.einsum("kr,kr->r", terms, terms),
        )
        # A residual hides the share of its error that is leverage: the fitted spread stands in.
        hidden, notable = leverage * squares, leverage > SLIGHT_LEVERAGE
        hidden[notable] = leverage[notable] * spread.at(x[notable])
        terms *= np.sqrt(squares + hidden)
        return row_products(terms, terms), hidden.sum(), hidden @ hidden

    sums = zip(*on_all_cores(of_batch, batches(len(points))), strict=True)
    covariance, total, squares = (np.sum(by_batch, axis=0) for by_batch in sums)
    return covariance, total**2 / squares


def _under_likeliest_spread(fit: PolynomialFit, points: Points) -> tuple[int, Points]:
    """The degree, and the points reweighted for their spread if that earns its place."""
    count, pilots, level = len(points), {fit.degree}, UNEVEN
    if count <= SAMPLE:
        # A high degree bends to the widest scatter and hides it, so a line is tried too.
        pilots, level = {1, fit.degree}, UNEVEN_IN_CHOICE
    rivals, costs = [(fit, points)], [0.0]
    for spread in filter(None, (FittedVariance.of(points, pilot, level) for pilot in pilots)):
        even = reweighted(points, spread)
        rivals.append((fit_polynomial(even, None), even))
        costs.append(np.log(points.weights / even.weights).sum() + np.log(count))
    scores = [
        count * np.log(rival.rss or 1e-300) + penalty(count, rival.degree) for rival, _ in rivals
    ]
    fit, points = rivals[np.add(scores, costs).argmin()]
    return fit.degree, points


def _has_high_leverage(points: Points) -> bool:
    """Whether one row has so much leverage that its variance alone decides the errors."""
    if len(points) > SAMPLE:
        return False  # so many rows show any unevenness that matters
    offsets = points.weights * (points.x - np.average(points.x, weights=points.weights)) ** 2
    return bool(offsets.max() > max(0.2, 4 / len(points)) * offsets.sum())


def _is_noise_free(fit: PolynomialFit) -> bool:
    return fit.rss <= NOISE_FREE * float(fit.sums_of_squares[1:].sum())


def reweighted(points: Points, spread: FittedVariance | None) -> Points:
    return replace(points, weights=points.weights / spread.at(points.x)) if spread else points


def _ar1_fits(points: Points, degree: int, spread: FittedVariance | None = None) -> AR1Fits | None:
    """Many rows are sorted only if a stretch from their middle shows a correlation."""
    if len(points) > 2 * SAMPLE:
        middle = len(points.levels) // 2
        stretch = points.levels[max(middle - SAMPLE // 4, 0) : middle + SAMPLE // 4]
        rows = np.flatnonzero((points.x >= stretch[0]) & (points.x <= stretch[-1]))
        rows = rows[:: len(rows) // (2 * SAMPLE) + 1]
        few = Points(points.x[rows], points.y[rows], points.weights[rows])
        screened = AR1Fits.of(reweighted(few, spread), degree)
        if not screened or screened.likelihood_ratio(degree) <= CORRELATED:
            return None
    return AR1Fits.of(reweighted(points.by_level, spread), degree)
