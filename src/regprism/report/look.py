"""The one look of every format. No meaning rests on telling red from green."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import zip_longest
from typing import Any

import numpy as np

from regprism.document import Bars, HeatMap, Lines, Scatter


class Tint(str):
    """A colour faded towards white. Slides fade its base towards their own background instead."""

    base: str
    strength: float


def tint(colour: str, strength: float) -> Tint:
    if isinstance(colour, Tint):
        return tint(colour.base, colour.strength * strength)
    mixed = (round(255 - strength * (255 - channel)) for channel in bytes.fromhex(colour[1:]))
    faded = Tint("#" + bytes(mixed).hex())
    faded.base, faded.strength = colour, strength
    return faded


INK = "#1d2733"
MUTED, RULE, FAINT = tint(INK, 0.72), tint(INK, 0.36), tint(INK, 0.11)
WHITE = "#ffffff"
NAVY = "#14345a"
BLUE, ORANGE = "#1f6aa5", "#e69f00"
PALE = 0.4
UNDER_INTERVAL = 0.65  # the strength of a bar, so that its interval shows

# Ours, then Okabe and Ito's.
SERIES = (BLUE, ORANGE, "#009e73", "#cc79a7", "#56b4e9", "#d55e00", tint(INK, 0.85), tint(INK, 0.5))
SEQUENTIAL = ("#f1f6fa", "#c3daec", "#7fb0d6", "#3079b3", "#123f6b")
DIVERGING = ("#b35806", "#f0b267", "#f7f7f5", "#86b4d8", "#17588f")

MANY_POINTS = 500  # past this they are drawn small
LEADING = 1.22  # of a line of text, in font sizes


def line_height(size: float) -> float:
    """In inches, for a font size in points."""
    return size * LEADING / 72


def blend(stops: Sequence[str], places: Any) -> np.ndarray[Any, Any]:
    """Red, green and blue bytes at places from 0 to 1 along the stops."""
    channels = np.array([list(bytes.fromhex(stop[1:])) for stop in stops]).T
    along = np.linspace(0, 1, len(stops))
    mixed = [np.interp(places, along, channel) for channel in channels]
    return np.stack(mixed, axis=-1).round().astype(np.uint8)


def luminance(channels: Any) -> float:
    """From 0 to 1, for red, green and blue bytes."""
    return float(np.dot(channels, [0.299, 0.587, 0.114]) / 255)


def ink_on(colour: np.ndarray[Any, Any]) -> str:
    return WHITE if luminance(colour) < 0.53 else INK


def series_colours(chart: Bars | Lines | Scatter) -> list[str]:
    count = len(chart.series)
    if isinstance(chart, Bars) and chart.stacked:
        return [_level_colour(place) for place in np.linspace(1, -1, count)[::-1].round(9)]
    if isinstance(chart, Lines) and chart.panels:
        return [BLUE] * count
    # In a scatter, points and a curve of one name belong together.
    owners = [one.name if isinstance(chart, Scatter) else at for at, one in enumerate(chart.series)]
    vivid = dict.fromkeys(o for o, one in zip(owners, chart.series, strict=True) if not one.muted)
    colours = dict(zip(vivid, SERIES, strict=False))
    return [RULE if one.muted else colours[o] for o, one in zip(owners, chart.series, strict=True)]


def _level_colour(place: float) -> str:
    """From orange at -1, through grey, to blue at 1."""
    return tint(BLUE if place > 0 else ORANGE, 0.1 + 0.9 * abs(place)) if place else tint(INK, 0.2)


def bar_colours(chart: Bars) -> list[list[str]]:
    """For each series, the colour of each of its bars or dots."""
    colours = series_colours(chart)
    if len(colours) == 1 and len(chart.series[0].lower) and not chart.dots:
        colours = [tint(colours[0], UNDER_INTERVAL)]
    pairs = zip(colours, chart.series, strict=True)
    return [paled([colour] * len(chart.categories), series.pale) for colour, series in pairs]


def paled(colours: Sequence[str], pale: Sequence[bool]) -> list[str]:
    pairs = zip_longest(colours, pale)
    return [tint(colour, PALE) if is_pale else colour for colour, is_pale in pairs]


@dataclass(frozen=True)
class Shading:
    """The colours of a heat map, from `low` to `high`."""

    stops: Sequence[str]
    low: float
    high: float

    @classmethod
    def of(cls, chart: HeatMap) -> "Shading":
        known = chart.values[~np.isnan(chart.values)]
        low, high = (float(known.min()), float(known.max())) if known.size else (0.0, 0.0)
        if chart.diverging:
            reach = max(-low, high) or 1.0
            return cls(DIVERGING, -reach, reach)
        if chart.format == "percent":  # or 93% would look as far from 99% as 0% does from 100%
            low = min(low, 0)
        if high == low:
            low, high = min(low, 0), max(high, 0) or float(low == 0)
        return cls(SEQUENTIAL, low, high)

    def under_text(self, value: float) -> str:
        """A shade of the theme's colours on which ordinary text can be read; none for a gap."""
        if np.isnan(value):
            return ""
        place = (value - self.low) / (self.high - self.low)
        if self.stops is DIVERGING:
            return tint(BLUE if value > 0 else ORANGE, 0.6 * abs(2 * place - 1))
        return tint(BLUE, 0.04 + 0.56 * place)

    def __call__(self, values: np.ndarray[Any, Any]) -> np.ndarray[Any, Any]:
        """The colour of each value; white for a gap."""
        places = np.nan_to_num((values - self.low) / (self.high - self.low))
        return np.where(np.isnan(values)[..., None], np.uint8(255), blend(self.stops, places))
