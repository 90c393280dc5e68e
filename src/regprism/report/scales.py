"""The range of a value axis, and the round numbers along it."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from regprism.document import Bars, Format, Lines, Scatter, Series
from regprism.report.rounding import Rounding, floats

Array = np.ndarray[Any, Any]

CORNER = 0.25  # of the points' range: the room for a corner's name


@dataclass(frozen=True)
class AxisScale:
    low: float
    high: float
    format: Format = "number"
    step: float = 0.0  # between ticks; set by `divided`
    spare: tuple[float, float] = (0, 0)  # room past the values, at each end

    @classmethod
    def around(cls, arrays: Iterable[Any], format: Format, zero: bool = False) -> "AxisScale":
        """Holds every value with a little to spare, but stops at zero if asked to reach it."""
        values = np.concatenate([[0.0] if zero else [], *map(floats, arrays)])
        known = values[~np.isnan(values)]
        low, high = (float(known.min()), float(known.max())) if known.size else (0.0, 0.0)
        alike = high - low <= 1e-12 * abs(high)
        margin = (abs(high) / 10 or 1.0) if alike else 0.05 * (high - low)
        below, above = (0 if zero and end == 0 and not alike else margin for end in (low, high))
        if format == "percent" and low >= 0:  # a share is never below 0, nor above the whole
            below, above = min(below, low), min(above, 1 - high) if high <= 1 else above
        return cls(low - below, high + above, format, spare=(0, 0) if alike else (below, above))

    def divided(self, most: float) -> "AxisScale":
        """With at most so many steps, each 1, 2 or 5 times a power of ten."""
        rough = (self.high - self.low) / max(most, 2)
        power = 10.0 ** math.floor(math.log10(rough))
        step = next(power * factor for factor in (1, 2, 5, 10) if power * factor >= rough * 0.999)
        if self.format == "integer" and step <= 1:
            return replace(self, step=1)
        scale = replace(self, step=step)
        return scale if len(scale.ticks) > 1 else self.divided(max(most, 2) * 1.2)

    def snapped(self) -> "AxisScale":
        """Ending on the ticks nearest past the values, as Office counts ticks from the end."""
        low = math.floor((self.low + self.spare[0]) / self.step + 1e-9)
        high = math.ceil((self.high - self.spare[1]) / self.step - 1e-9)
        return AxisScale(low * self.step, high * self.step, self.format, self.step)

    @property
    def ticks(self) -> list[float]:
        first = math.ceil(self.low / self.step - 1e-9)
        last = math.floor(self.high / self.step + 1e-9)
        return [count * self.step for count in range(first, last + 1)]

    @property
    def rounding(self) -> Rounding:
        decimals = -math.floor(math.log10(self.step) + 1e-9)
        if self.format == "percent":
            return Rounding("percent", max(0, decimals - 2))
        return Rounding("number", max(0, decimals))

    @property
    def labels(self) -> list[str]:
        return [self._ungrouped(self.rounding(tick)) for tick in self.ticks]

    @property
    def excel(self) -> str:
        return self._ungrouped(self.rounding.excel)

    def _ungrouped(self, text: str) -> str:
        """Four-digit numbers may be years."""
        return text.replace(",", "") if max(-self.low, self.high) < 10_000 else text

    def share(self, values: Any) -> Array:
        """How far along the axis each value lies, from 0 to 1."""
        return np.asarray((floats(values) - self.low) / (self.high - self.low))


def value_scale(chart: Bars | Lines) -> AxisScale:
    if isinstance(chart, Bars) and chart.stacked:
        parts = np.nan_to_num(matrix(chart))
        ends = [parts.clip(max=0).sum(axis=0), parts.clip(min=0).sum(axis=0)]
        return AxisScale.around([*ends, [chart.guide]], chart.format, zero=True)
    if isinstance(chart, Lines):
        return AxisScale.around(_extents(chart.series), chart.format, chart.zero)
    return AxisScale.around([*_extents(chart.series), [chart.guide]], chart.format, not chart.dots)


def scatter_scales(chart: Scatter) -> tuple[AxisScale, AxisScale]:
    across = [*(series.x for series in chart.series), [chart.x_guide]]
    up = [*_extents(chart.series), [chart.y_guide]]
    if any(series.rays for series in chart.series):
        across, up = [*across, [0]], [*up, [0]]
    if chart.diagonal:
        both = AxisScale.around([*across, *up], chart.format)
        return (replace(both, spare=(0, 0)),) * 2 if chart.corners else (both, both)
    x, y = AxisScale.around(across, "number"), AxisScale.around(up, chart.format)
    if chart.corners:  # their names need a strip free of points
        strip = 0.06 * (y.high - y.low)
        low = max(y.low - strip, 0) if y.format == "percent" and y.low >= 0 else y.low - strip
        # Nor may the upright line cross them.
        middle, reach = chart.x_guide or (x.low + x.high) / 2, CORNER * (x.high - x.low)
        # An axis that ends on a tick need not pass the one that holds the last point.
        left, right = min(x.low, middle - reach), max(x.high, middle + reach)
        needed = min(x.low + x.spare[0], middle - reach), max(x.high - x.spare[1], middle + reach)
        x = AxisScale(left, right, spare=(needed[0] - left, right - needed[1]))
        y = AxisScale(low, y.high + strip, y.format)
    return x, y


def equalised(
    x: AxisScale, y: AxisScale, width: float, height: float
) -> tuple[AxisScale, AxisScale]:
    """Widened so that a unit is as long on both axes of an area of that size."""
    per_inch = max((x.high - x.low) / width, (y.high - y.low) / height)

    def widened(scale: AxisScale, inches: float) -> AxisScale:
        middle, half = (scale.low + scale.high) / 2, per_inch * inches / 2
        return replace(scale, low=middle - half, high=middle + half)

    return widened(x, width), widened(y, height)


def matrix(chart: Bars) -> Array:
    """The values, series by categories."""
    return floats([series.values for series in chart.series])


def totals(chart: Bars) -> Array:
    """The sum of each category's parts; a gap where all of them are gaps."""
    parts = matrix(chart)
    return np.where(np.isnan(parts).all(axis=0), np.nan, np.nansum(parts, axis=0))


def _extents(series: Iterable[Series]) -> list[Any]:
    return [part for one in series for part in (one.values, one.lower, one.upper)]
