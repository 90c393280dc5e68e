"""Does a driver do more to avoid a bad outcome, or to earn a top one? There are two ways to tell.

Its slopes at the two ends of the outcome may differ, compared with the other drivers'. Or its own
line may bend, flattening among the better ratings or steepening there.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from regprism.numerics import Bools, Floats, Ints
from regprism.numerics.imputation import Pooled
from regprism.numerics.inference import benjamini_hochberg, two_sided
from regprism.numerics.response import Evaluation, Sampling, newton
from regprism.parallel import on_all_cores

SHARE_BELOW, SHARE_ABOVE = 0.15, 0.30
PRIOR_SD = 2.5
SIGNIFICANCE = 0.05
ENDS_LEVEL, BENDS_LEVEL = 0.015, 0.04  # false discovery rates, whose sum errs in about 5%
# Of the stronger side to the weaker. Skew alone parts a rating's two ends somewhat.
ENDS_RATIO, BENDS_RATIO = 2.0, 1.5
MANY_ROWS = 10_000  # worth two threads, and a start from a tenth of them
MANY_TERMS = 80  # likewise worth two threads


@dataclass(frozen=True)
class EndSlopes:
    """Logistic slopes on the standardised terms, at the bad end's cut and at the good end's."""

    slopes: Floats  # terms x 2
    covariance: Floats  # terms x 2 x 2
    df: int


@dataclass(frozen=True)
class Bends:
    """Coefficients of the response model, towards a better outcome."""

    slope: Pooled
    square: Pooled


def end_cuts(shares: Floats) -> tuple[int, int]:
    """The two distinct cuts nearest to 15% below and 30% above; a cut is its lower level."""
    below = np.cumsum(shares)[:-1]
    distance = np.abs(below - SHARE_BELOW)[:, None] + np.abs(1 - below - SHARE_ABOVE)
    distance[np.tril_indices(len(below))] = np.inf
    low, high = np.argwhere(distance <= distance.min() + 1e-9)[-1]
    return int(low), int(high)


def end_slopes(
    sets: Iterable[Floats], above: Bools, sampling: Sampling, judged: list[int]
) -> EndSlopes:
    """Fit each imputed set (terms x rows) at both cuts (`above`: 2 x rows), and pool them."""
    weight = sampling.weight
    each_end = on_all_cores if len(weight) > MANY_ROWS or len(judged) > MANY_TERMS else map
    slopes, covariances = [], []
    starts: list[Floats | None] = [None, None]
    for x in sets:
        fit = partial(_at_one_cut, _standardised(x, weight), sampling)
        coefficients, variances, scores = zip(
            *each_end(fit, [*zip(above, starts, strict=True)]), strict=True
        )
        starts = list(coefficients)
        between = np.einsum("ji,ji->j", *scores)
        slopes.append(np.column_stack(coefficients)[1:])
        covariances.append(np.array([[variances[0], between], [between, variances[1]]]).T)
    mean, covariance = np.mean(slopes, axis=0), np.mean(covariances, axis=0)
    if (m := len(slopes)) > 1:
        deviations = np.array(slopes) - mean
        covariance += np.einsum("mja,mjb->jab", deviations, deviations) * (1 + 1 / m) / (m - 1)
    return EndSlopes(mean[judged], covariance[judged], sampling.df(len(mean) + 1))


def judge(ends: Callable[[bool], EndSlopes], bends: Callable[[bool], Bends]) -> dict[str, Any]:
    """The columns of the roles. A verdict is -1 for a must-have, 1 for a delighter, or 0.

    Both arguments fit on the printed values if told to, and otherwise on normal scores. A skewed
    rating that acts evenly on one does not on the other, so a route must show its role on both.
    """
    by_ends, linked, figures = _by_ends(ends(True))
    if by_ends.any():
        by_ends *= by_ends == _by_ends(ends(False))[0]
    by_bend, sloping, bend_figures = _by_bend(bends(False))
    if by_bend.any():
        by_bend *= by_bend == _by_bend(bends(True))[0]
    linked |= sloping
    verdict = np.sign(by_ends + by_bend) * linked  # routes that disagree show nothing
    route = np.array([None, "ends", "bend", "both"])[(by_ends != 0) + 2 * (by_bend != 0)]
    role = np.where(linked, np.array(["must-have", "steady", "delighter"])[verdict + 1], "unclear")
    verdicts = {"role": role, "route": np.where(verdict, route, np.array(None)), "linked": linked}
    return figures | bend_figures | verdicts


def _by_ends(ends: EndSlopes) -> tuple[Ints, Bools, dict[str, Floats]]:
    """Put the two ends on one scale by the typical driver, then test each driver against it."""
    low, high = ends.slopes.T

    def variance(of_low: float, of_high: float) -> Floats:
        mix = np.array([of_low, of_high])
        return np.asarray(np.maximum(ends.covariance @ mix @ mix, 0))

    scale = _typical_ratio(low, high, np.abs(low + high) / np.sqrt(variance(1, 1)))
    direction = np.where(scale * low + high < 0, -1, 1)
    low, high = direction * scale * low, direction * high
    p_value = two_sided(Pooled(high - low, variance(-scale, 1), ends.df))
    linked = two_sided(Pooled(high + low, variance(scale, 1), ends.df)) < SIGNIFICANCE
    adjusted = benjamini_hochberg(p_value)
    shown = linked & (adjusted < ENDS_LEVEL) & _lopsided(low, high, ENDS_RATIO)
    figures = {"effect_low": low, "effect_high": high, "difference": high - low}
    figures |= {"std_error": variance(-scale, 1) ** 0.5, "p_value": p_value, "p_adjusted": adjusted}
    return np.where(low > high, -1, 1) * shown, linked, figures


def _by_bend(bends: Bends) -> tuple[Ints, Bools, dict[str, Floats]]:
    bend, slope = bends.square.estimate, np.abs(bends.slope.estimate)
    adjusted = benjamini_hochberg(two_sided(bends.square))
    # The line's slopes a standard deviation below the mean, and above it.
    shown = (adjusted < BENDS_LEVEL) & _lopsided(slope - 2 * bend, slope + 2 * bend, BENDS_RATIO)
    figures = {"bend": bend, "bend_std_error": bends.square.variance**0.5}
    linked = two_sided(bends.slope) < SIGNIFICANCE
    return np.where(bend < 0, -1, 1) * shown, linked, figures | {"bend_p_adjusted": adjusted}


def _lopsided(one: Floats, other: Floats, ratio: float) -> Bools:
    return np.asarray(np.maximum(one, other) >= ratio * np.minimum(one, other))


def _typical_ratio(low: Floats, high: Floats, evidence: Floats) -> float:
    """The weighted median of high / low: one delighter must not make the rest must-haves."""
    # As angles, so that a low slope just under zero counts as a large ratio, not a negative one.
    direction = np.where(low + high < 0, -1, 1)
    angles = np.arctan2(direction * high, direction * low)
    order = np.argsort(angles)
    middles = np.cumsum(evidence[order]) - evidence[order] / 2
    angle = np.interp(evidence.sum() / 2, middles, angles[order])
    return float(np.tan(angle)) if 0 < angle < np.pi / 2 else 1.0


def _standardised(x: Floats, weight: Floats) -> Floats:
    design = np.empty((len(x) + 1, x.shape[1]))
    design[0] = 1
    terms = np.subtract(x, x[:, :1], out=design[1:])
    terms -= (terms @ weight / weight.sum())[:, None]
    spread = np.sqrt(np.einsum("ji,ji,i->j", terms, terms, weight) / weight.sum())
    terms /= np.where(spread > 0, spread, 1)[:, None]
    return design


def _logistic(
    design: Floats, event: Bools, weight: Floats, start: Floats | None
) -> tuple[Floats, Floats, Floats]:
    """Under a weak ridge: coefficients, the information, and weighted residuals."""
    ridge = np.append(1e-12, np.full(len(design) - 1, PRIOR_SD**-2))
    sign, scaled, last = np.where(event, 1.0, -1.0), np.empty_like(design), list[Floats]()

    def evaluate(coefficients: Floats) -> Evaluation:
        odds_against = np.exp(np.minimum(-sign * (coefficients @ design), 700))

        def derivatives() -> tuple[Floats, Floats]:
            miss = odds_against / (1 + odds_against)
            np.multiply(design, np.sqrt(weight * miss * (1 - miss)), out=scaled)
            last[:] = scaled @ scaled.T + np.diag(ridge), weight * sign * miss
            return design @ last[1] - ridge * coefficients, last[0]

        return weight @ np.log1p(odds_against) + ridge @ coefficients**2 / 2, derivatives

    some = slice(None, None, 10)
    if start is None and len(event) > MANY_ROWS and 0 < event[some].mean() < 1:
        start = _logistic(design[:, some].copy(), event[some], weight[some], None)[0]
    if start is None:
        start = np.zeros(len(design))
        start[0] = np.log((weight @ event) / (weight @ ~event))
    return newton(evaluate, start, within=0.001), last[0], last[1]


def _at_one_cut(
    design: Floats, sampling: Sampling, cut: tuple[Bools, Floats | None]
) -> tuple[Floats, Floats, Floats]:
    """Coefficients, and the slopes' variances and scores (slopes x rows or clusters).

    A variance is the sandwich's, raised to the model's: the sandwich collapses near separation.
    """
    coefficients, information, pull = _logistic(design, cut[0], sampling.weight, cut[1])
    inverse = np.linalg.inv(information)
    scores = sampling.by_unit(inverse[1:] @ design * pull)
    sandwich = np.einsum("ji,ji->j", scores, scores)
    return coefficients, np.maximum(sandwich, np.diag(inverse)[1:]), scores
