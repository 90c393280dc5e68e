"""Where a curve's slope passes a given value, and how far from there it might.

The limits enclose the x at which the slope is not shown to differ from that value. For a quadratic
they are Fieller's.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from regprism.numerics import Bools, Floats
from regprism.numerics.polynomial.curve import LagrangeCurve

GRID = 400
OUTWARDS = np.geomspace(1e-3, 1e4, 60)  # beyond the data, in lengths of their range
FLAT = 1e-11  # a slope this small beside height / range is rounding


@dataclass(frozen=True)
class TurningPoint:
    x: float
    lower: float  # NaN where the data set no limit
    upper: float
    y: float
    is_maximum: bool
    is_clear: bool  # the slope is shown to be above the value on one side, and below on the other
    is_local: bool  # another x does better or, for a minimum, worse


def slope_signs(curve: LagrangeCurve, x: Floats, slope: float, scaled_covariance: Floats) -> Floats:
    """The sign of the curve's slope less `slope` where that is shown, and otherwise 0."""
    values, terms = curve.slopes(x)
    variances = (np.nan_to_num(scaled_covariance) @ terms * terms).sum(axis=0)  # 0 if perfect
    return np.where((values - slope) ** 2 > variances, np.sign(values - slope), 0)


def turns(
    curve: LagrangeCurve, levels: Floats, slope: float, scaled_covariance: Floats
) -> list[TurningPoint]:
    """Those within the data. The terms' covariance is scaled by the square of t."""
    low, high, is_perfect = levels[0], levels[-1], bool(np.isnan(scaled_covariance).any())
    spread = levels[:: len(levels) // GRID + 1]
    inside = np.union1d(np.linspace(low, high, GRID), spread)
    grid = np.hstack([low - (high - low) * OUTWARDS[::-1], inside, high + (high - low) * OUTWARDS])

    def excess(x: Floats) -> Floats:
        return curve.slopes(x)[0] - slope

    def shown(x: Floats) -> Floats:
        if is_perfect:
            return np.zeros(len(x))
        return slope_signs(curve, x, slope, scaled_covariance)

    def crossing(side: int, start: float, end: float) -> float:
        return _edge(lambda x: side * excess(x) <= 0, start, end)

    def limit(x: float, beyond: Floats, signs: Floats) -> tuple[float, float]:
        if not len(found := np.flatnonzero(signs)):
            return np.nan, 0
        before = beyond[found[0] - 1] if found[0] else x
        return _edge(lambda at: shown(at) != 0, before, beyond[found[0]]), signs[found[0]]

    with np.errstate(over="ignore", invalid="ignore"):  # far out, nothing is shown
        excesses, signs, found = excess(inside), shown(grid), []
        steep = np.abs(excesses) > FLAT * np.abs(curve.heights).max() / (high - low)
        places, rising = inside[steep], excesses[steep] > 0
        for k in np.flatnonzero(rising[1:] != rising[:-1]):
            side = 1 if rising[k] else -1
            x = crossing(side, places[k], places[k + 1])
            lower, left = limit(x, grid[grid < x][::-1], signs[grid < x][::-1])
            upper, right = limit(x, grid[grid > x], signs[grid > x])
            found.append((x, lower, upper, side > 0, is_perfect or (left, right) == (side, -side)))
    rivals = np.array([*(turn[0] for turn in found), low, high])
    heights = curve.at(rivals, scaled_covariance)[0]
    net = heights - slope * rivals
    return [
        TurningPoint(x, lower, upper, y, peaks, is_clear, own != (max if peaks else min)(net))
        for (x, lower, upper, peaks, is_clear), y, own in zip(found, heights, net, strict=False)
    ]


def _edge(holds: Callable[[Floats], Bools], start: float, end: float) -> float:
    """The first place from `start` at which something holds, as it does at `end`."""
    for _ in range(6):
        places = np.linspace(start, end, 257)
        first = int(np.append(holds(places[1:-1]), True).argmax())
        start, end = places[first], places[first + 1]
    return float(end)
