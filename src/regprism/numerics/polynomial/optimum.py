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
    is_maximum: bool
    is_clear: bool  # the slope is shown to be above the value on one side, and below on the other


def turns(
    curve: LagrangeCurve, levels: Floats, slope: float, scaled_covariance: Floats
) -> list[TurningPoint]:
    """Those within the data. The terms' covariance is scaled by the square of t."""
    low, high = levels[0], levels[-1]
    spread = levels[:: len(levels) // GRID + 1]
    inside = np.union1d(np.linspace(low, high, GRID), spread)
    grid = np.hstack([low - (high - low) * OUTWARDS[::-1], inside, high + (high - low) * OUTWARDS])

    def excess(x: Floats) -> Floats:
        return curve.slopes(x)[0] - slope

    def shown(x: Floats) -> Floats:
        """The sign of the excess where that is shown, and otherwise 0."""
        values, terms = curve.slopes(x)
        is_shown = (values - slope) ** 2 > (scaled_covariance @ terms * terms).sum(axis=0)
        return np.where(is_shown, np.sign(values - slope), 0)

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
            is_clear = (left, right) == (side, -side) or bool(np.isnan(scaled_covariance).any())
            found.append(TurningPoint(x, lower, upper, side > 0, is_clear))
    return found


def _edge(holds: Callable[[Floats], Bools], start: float, end: float) -> float:
    """The first place from `start` at which something holds, as it does at `end`."""
    for _ in range(6):
        places = np.linspace(start, end, 257)
        first = int(np.append(holds(places[1:-1]), True).argmax())
        start, end = places[first], places[first + 1]
    return float(end)
