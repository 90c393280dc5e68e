"""The best x, and what the data show of it: from the polynomial, or from curves that level off."""

import math
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from regprism.numerics.inference import t_quantile
from regprism.numerics.polynomial.curve import LagrangeCurve
from regprism.numerics.polynomial.dose_response import (
    PARAMETERS,
    RESOLUTION,
    DoseCurve,
    DoseResponse,
    dose_response,
    doses_show_turn,
    rss_ratio,
)
from regprism.numerics.polynomial.error_model import CORRELATED, ErrorModel, reweighted
from regprism.numerics.polynomial.fit import PolynomialFit, penalty
from regprism.numerics.polynomial.points import SAMPLE, Points
from regprism.numerics.polynomial.turns import TurningPoint, slope_signs, turns

Verdict = Literal["optimum", "plateau", "still gains", "never gains", "uncertain"]

MOST_DOSES = 12  # a trial seldom has more
FEWEST_REPLICATES = 1.5  # on average: two, with some plots lost
MOST_LEVELS = 64  # more are grouped, which keeps a fit to a few milliseconds
BEYOND_DOUBT = 0.999  # a turn that grouped means show so surely needs no other curve


@dataclass(frozen=True)
class Optimum:
    turns: list[TurningPoint]
    verdict: Verdict | None  # None where there is no cost, and nothing turns
    curve: DoseCurve | None = None  # if not the polynomial


def polynomial_optimum(
    curve: LagrangeCurve, points: Points, errors: ErrorModel, slope: float, confidence: float
) -> Optimum:
    if len(curve.nodes) == 1:
        return Optimum([], "uncertain" if slope else None)
    scaled = errors.covariance * t_quantile(errors.df, confidence) ** 2
    found = turns(curve, points.levels, slope, scaled) if len(curve.nodes) > 2 else []
    wanted = [turn for turn in found if not slope or turn.is_maximum == (slope > 0)]
    if any(turn.is_clear and not turn.is_local for turn in wanted):
        return Optimum(found, "optimum")
    if not slope:
        return Optimum(found, "uncertain" if found else None)
    gains = math.copysign(1, slope) * slope_signs(curve, np.linspace(*points.ends), slope, scaled)
    if gains[-1] > 0 and all(turn.is_local for turn in wanted):
        return Optimum(found, "still gains")
    return Optimum(found, "never gains" if (gains < 0).all() else "uncertain")


def optimum_of_any_shape(
    by_polynomial: Optimum,
    fit: PolynomialFit,
    curve: LagrangeCurve,
    points: Points,
    errors: ErrorModel,
    slope: float,
    confidence: float,
) -> Optimum:
    """A polynomial must fall as it rose, so on a plateau it finds a peak, and puts it too high."""
    levels = len(points.levels)
    is_trial = PARAMETERS <= levels <= MOST_DOSES and len(points) >= FEWEST_REPLICATES * levels
    may_level_off = PARAMETERS + 1 < levels <= (SAMPLE if by_polynomial.turns else MOST_DOSES)
    is_exact = fit.rss <= points.rounding and fit.degree < PARAMETERS
    if is_exact or (not slope and fit.degree < 2):
        return by_polynomial
    if not (is_trial or may_level_off):
        return by_polynomial
    points = reweighted(points, errors.spread)
    if levels > MOST_DOSES:
        few = _binned(points, min(MOST_DOSES, len(points) // 2))
        if any(_is_shown(turn, few, 0, BEYOND_DOUBT) for turn in by_polynomial.turns):
            return by_polynomial
        points = _binned(points, MOST_LEVELS)
    response = dose_response(points, slope, confidence)
    # A bend that the polynomial misses looks like a time series. In a real one, both miss.
    if errors.autocorrelation and not is_trial and _runs_on(response.curve, points):
        return by_polynomial
    rss = response.rss if is_trial else response.plateau_rss
    if rss <= _rival_rss(fit, curve, points, confidence):
        return _of_doses(response, points, slope)
    if not is_trial:
        return by_polynomial
    checked = [
        turn if _is_shown(turn, points, slope, confidence) else replace(turn, is_clear=False)
        for turn in by_polynomial.turns
    ]
    stands = by_polynomial.verdict != "optimum" or any(
        turn.is_clear and not turn.is_local for turn in checked
    )
    return Optimum(checked, by_polynomial.verdict if stands else "uncertain")


def _is_shown(turn: TurningPoint, points: Points, slope: float, confidence: float) -> bool:
    return doses_show_turn(points, turn.x, slope, 1 if turn.is_maximum else -1, confidence)


def _binned(points: Points, count: int) -> Points:
    """With x in at most so many groups of neighbouring levels, each at its mean."""
    if len(points.levels) <= count:
        return points
    group = np.searchsorted(points.levels, points.x) * count // len(points.levels)
    means = np.bincount(group, points.weights * points.x) / np.bincount(group, points.weights)
    return Points(means[group], points.y, points.weights)


def _rival_rss(
    fit: PolynomialFit, curve: LagrangeCurve, points: Points, confidence: float
) -> float:
    """The most that a dose curve may leave, if it is to fit about as well as the polynomial."""
    means, n = points.by_level, len(points)
    fitted = curve.at(means.x, np.eye(len(fit.powers)))[0]
    rss = points.pure_error + means.weights @ (means.y - fitted) ** 2
    total = rss + means.weights @ (fitted - np.average(fitted, weights=means.weights)) ** 2
    simpler = math.exp(max(penalty(n, fit.degree) - penalty(n, PARAMETERS - 1), 0) / n)
    return float((rss + RESOLUTION * total) * simpler * rss_ratio(n, confidence))


def _runs_on(curve: DoseCurve, points: Points) -> bool:
    """Whether neighbouring residuals are alike."""
    means = points.by_level
    residuals = (means.y - curve.at(means.x)) * np.sqrt(means.weights)
    lag = residuals[1:] @ residuals[:-1]
    return bool(lag > math.sqrt(CORRELATED / len(means)) * (residuals @ residuals))


def _of_doses(response: DoseResponse, points: Points, slope: float) -> Optimum:
    (low, high), verdict = points.ends, _verdict(response, points, slope)
    if not low < response.x < high and verdict in ("still gains", "never gains"):
        return Optimum([], verdict if slope else None)
    x = min(max(response.x, low), high)
    # Nothing is known below the lowest dose, but there is no dose below 0.
    lower = response.lower if response.lower > low else 0.0 if low == 0 else math.nan
    turn = TurningPoint(
        x,
        min(lower, x),
        max(response.upper, x) if response.upper < math.inf else math.nan,
        y=float(response.curve.at(np.array(x))),
        is_maximum=response.sign > 0,
        is_clear=verdict == "optimum",
        is_local=False,
    )
    return Optimum([turn], verdict, response.curve)


def _verdict(response: DoseResponse, points: Points, slope: float) -> Verdict:
    low, high = points.ends
    if low < response.lower and response.upper < high and (slope or response.falls):
        return "optimum"
    if response.first_step_loses:
        return "never gains"
    if not slope and response.bends and low < response.lower and response.x < high:
        return "plateau"
    return "still gains" if response.last_step_gains else "uncertain"
