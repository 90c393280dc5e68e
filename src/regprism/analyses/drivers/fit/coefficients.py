"""One segment's coefficients by each method, in the data's units."""

from dataclasses import dataclass

import numpy as np

from regprism.analyses.drivers.fit.importance import Importance
from regprism.analyses.drivers.fit.shapley import cross_products
from regprism.analyses.drivers.recipe import Players
from regprism.numerics import Floats, ratio
from regprism.numerics.importance import coefficients
from regprism.numerics.importance.game import SINGULAR, diagonal, partial_out, standardised

METHODS = ("ols", "ridge", "signed", "shapley")


@dataclass(frozen=True)
class Coefficients:
    """Means over the imputations."""

    estimates: Floats  # (1 + terms, methods)
    r_squared: Floats
    ridge_k: float


def fit_coefficients(fitted: Importance, signs: Floats) -> Coefficients:
    segment, players, shapley = fitted.segment, fitted.players, fitted.shapley.outcome.values[:, 0]
    sign = signs[players.terms]
    sign[: len(players.control_terms)] = 0
    estimates, fits, penalties = [], [], []
    for cross, fit in zip(cross_products(players, segment.sums), segment.sums.fits, strict=True):
        correlations, spread = standardised(cross), np.sqrt(diagonal(cross))
        rows = fit.moments.effective_n
        slopes, penalty = _standardised_slopes(correlations, players, sign, shapley, rows)
        ols = fit.slopes[players.terms, -1] * spread[:-1] / spread[-1]
        slopes = np.column_stack([ols, slopes])
        c, r = correlations[:-1, :-1], correlations[:-1, -1]
        fits.append([coefficients.r_squared(c, r, method) for method in slopes.T])
        in_units = np.empty_like(slopes)
        in_units[players.terms] = slopes * ratio(spread[-1:], spread[:-1])[:, None]
        mean = fit.moments.mean
        estimate = np.vstack([mean[-1] - mean[: len(slopes)] @ in_units, in_units])
        estimate[1 + players.terms[spread[:-1] == 0]] = np.nan
        estimate[:, 0] = fit.shown(estimate[:, 0])
        estimates.append(estimate)
        penalties.append(penalty)
    return Coefficients(
        np.mean(estimates, axis=0), np.mean(fits, axis=0), float(np.mean(penalties))
    )


def _standardised_slopes(
    correlations: Floats, players: Players, sign: Floats, shapley: Floats, rows: float
) -> tuple[Floats, float]:
    """(terms, 3) by ridge, signed and shapley, and the ridge's k. Controls are never held back."""
    held = len(players.control_terms)
    left = partial_out(correlations, held)
    c, r = left[:-1, :-1], left[:-1, -1]
    ridge, penalty = coefficients.ridge(c, r, left[-1, -1], max(rows - 1 - held, len(r) + 1))
    matched = np.full(len(r), np.nan)
    if not players.has_blocks:
        matched = coefficients.shapley_slopes(c, r, shapley)
    slopes = np.column_stack([ridge, coefficients.signed(c, r, sign[held:]), matched])
    if held:
        unexplained = correlations[:held, -1:] - correlations[:held, held:-1] @ slopes
        inverse = np.linalg.pinv(correlations[:held, :held], SINGULAR, hermitian=True)
        slopes = np.vstack([inverse @ unexplained, slopes])
    return slopes, penalty
