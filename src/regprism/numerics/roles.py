"""Does a driver act more at the bottom of the scale or at the top, compared with the others?"""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial

import numpy as np

from regprism.numerics import Bools, Floats, Ints
from regprism.numerics.inference import benjamini_hochberg, t_statistics
from regprism.parallel import on_all_cores

SHARE_BELOW, SHARE_ABOVE = 0.15, 0.30
PRIOR_SD = 2.5
SIGNIFICANCE = 0.05
LEAST_RATIO = 1.5
MANY_ROWS = 10_000  # worth two threads, and a start from a tenth of them


@dataclass(frozen=True)
class EndSlopes:
    """Logistic slopes on the standardised terms, at the low cut and at the high one."""

    slopes: Floats  # terms x 2
    covariance: Floats  # terms x 2 x 2


@dataclass(frozen=True)
class Roles:
    effect_low: Floats
    effect_high: Floats
    difference: Floats  # high less low
    std_error: Floats
    p_value: Floats
    p_adjusted: Floats
    role: list[str]


def end_cuts(shares: Floats) -> tuple[int, int]:
    """The two distinct cuts nearest to 15% below and 30% above; a cut is its lower level."""
    below = np.cumsum(shares)[:-1]
    distance = np.abs(below - SHARE_BELOW)[:, None] + np.abs(1 - below - SHARE_ABOVE)
    distance[np.tril_indices(len(below))] = np.inf
    low, high = np.argwhere(distance <= distance.min() + 1e-9)[-1]
    return int(low), int(high)


def end_slopes(
    sets: Iterable[Floats], above: Bools, weight: Floats, cluster: Ints | None
) -> EndSlopes:
    """Fit each imputed set (terms x rows) at both cuts (`above`: 2 x rows), and pool them."""
    weight = weight * (weight.sum() / (weight @ weight))  # adding up to the effective size
    member = None if cluster is None else np.unique(cluster, return_inverse=True)[1]
    each_end = on_all_cores if len(weight) > MANY_ROWS else map
    slopes, covariances = [], []
    starts: list[Floats | None] = [None, None]
    for x in sets:
        fit = partial(_at_one_cut, _standardised(x, weight), weight, member)
        coefficients, variances, scores = zip(
            *each_end(fit, [*zip(above, starts, strict=True)]), strict=True
        )
        starts = list(coefficients)
        between = np.einsum("ji,ji->j", *scores)
        slopes.append(np.column_stack(coefficients)[1:])
        covariances.append(np.array([[variances[0], between], [between, variances[1]]]).T)
    mean, covariance = np.mean(slopes, axis=0), np.mean(covariances, axis=0)
    if (m := len(slopes)) > 1:
        apart = np.array(slopes) - mean
        covariance += np.einsum("mja,mjb->jab", apart, apart) * (1 + 1 / m) / (m - 1)
    return EndSlopes(mean, covariance)


def judge(ends: EndSlopes, df: float) -> Roles:
    """Put the two ends on one scale by the typical driver, then test each driver against it."""
    low, high = ends.slopes.T

    def error(of_low: float, of_high: float) -> Floats:
        mix = np.array([of_low, of_high])
        return np.asarray(np.sqrt(np.maximum(ends.covariance @ mix @ mix, 0)))

    scale = _typical_ratio(low, high, np.abs(low + high) / error(1, 1))
    direction = np.where(scale * low + high < 0, -1, 1)
    effect_low, effect_high = direction * scale * low, direction * high
    test = t_statistics(effect_high - effect_low, error(-scale, 1), df, 0.95)
    adjusted = benjamini_hochberg(test["p_value"])
    effect = t_statistics(effect_low + effect_high, error(scale, 1), df, 0.95)["p_value"]
    lopsided = np.maximum(effect_low, effect_high) >= LEAST_RATIO * np.minimum(
        effect_low, effect_high
    )
    role = np.where(effect_low > effect_high, "must-have", "delighter")
    role = np.where(lopsided & (adjusted < SIGNIFICANCE), role, "steady")
    role = np.where(effect < SIGNIFICANCE, role, "unclear")
    return Roles(
        effect_low,
        effect_high,
        test["estimate"],
        test["std_error"],
        test["p_value"],
        adjusted,
        role.tolist(),
    )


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
    """Newton's method under a weak ridge: coefficients, inverse information, weighted residuals."""
    ridge = np.append(0, np.full(len(design) - 1, PRIOR_SD**-2))
    sign = np.where(event, 1.0, -1.0)

    def evaluate(coefficients: Floats) -> tuple[float, Floats]:
        odds_against = np.exp(np.minimum(-sign * (coefficients @ design), 700))
        loss = weight @ np.log1p(odds_against) + ridge @ coefficients**2 / 2
        return float(loss), odds_against / (1 + odds_against)

    some = slice(None, None, 10)
    if start is None and len(event) > MANY_ROWS and 0 < event[some].mean() < 1:
        start = _logistic(design[:, some].copy(), event[some], weight[some], None)[0]
    if start is None:
        start = np.zeros(len(design))
        start[0] = np.log((weight @ event) / (weight @ ~event))
    coefficients = start
    loss, miss = evaluate(coefficients)
    scaled = np.empty_like(design)
    for _ in range(100):
        pull = weight * sign * miss
        np.multiply(design, np.sqrt(weight * miss * (1 - miss)), out=scaled)
        inverse = np.linalg.inv(scaled @ scaled.T + np.diag(ridge + 1e-12))
        gradient = design @ pull - ridge * coefficients
        step = inverse @ gradient
        if gradient @ step < 1e-6:  # within a thousandth of a standard error, before this step
            return coefficients + step, inverse, pull
        while (trial := evaluate(coefficients + step))[0] > loss + 1e-9 * abs(loss):
            step /= 2
        coefficients, (loss, miss) = coefficients + step, trial
    return coefficients, inverse, pull


def _at_one_cut(
    design: Floats, weight: Floats, member: Ints | None, cut: tuple[Bools, Floats | None]
) -> tuple[Floats, Floats, Floats]:
    """Coefficients, and the slopes' variances and scores (slopes x rows or clusters).

    A variance is the sandwich's, raised to the model's: the sandwich collapses near separation.
    """
    coefficients, inverse, pull = _logistic(design, cut[0], weight, cut[1])
    scores = inverse[1:] @ design
    scores *= pull
    if member is not None:
        clusters = int(member.max()) + 1
        scores = np.array([np.bincount(member, each) for each in scores])
        scores *= np.sqrt(clusters / max(clusters - 1, 1))
    sandwich = np.einsum("ji,ji->j", scores, scores)
    return coefficients, np.maximum(sandwich, np.diag(inverse)[1:]), scores
