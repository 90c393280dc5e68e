"""The one look of every format. No meaning rests on telling red from green."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from regprism.document import Bars, HeatMap, Lines, Scatter

INK = "#1d2733"
MUTED = "#596573"
RULE = "#aab3bd"
FAINT = "#e6e9ed"
WHITE = "#ffffff"
BLUE = "#1f6aa5"
PALE_BLUE = "#8fb8d9"

# Ours, then Okabe and Ito's.
SERIES = (BLUE, "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#444444", "#999999")
LEVELS = ("#e69f00", "#f2d68a", "#9fd0c7", "#4a9bc9", "#1f5c99", "#14284b")
SEQUENTIAL = ("#f1f6fa", "#c3daec", "#7fb0d6", "#3079b3", "#123f6b")
DIVERGING = ("#b35806", "#f0b267", "#f7f7f5", "#86b4d8", "#17588f")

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


def as_hex(colour: np.ndarray[Any, Any]) -> str:
    return "#" + colour.tobytes().hex()


def ink_on(colour: np.ndarray[Any, Any]) -> str:
    return WHITE if colour @ [0.299, 0.587, 0.114] < 135 else INK


def series_colours(chart: Bars | Lines | Scatter) -> list[str]:
    count = len(chart.series)
    if isinstance(chart, Bars) and chart.stacked:
        return [as_hex(colour) for colour in blend(LEVELS, np.linspace(0, 1, count))]
    if isinstance(chart, Lines) and chart.panels:
        return [BLUE] * count
    # In a scatter, points and a curve of one name belong together.
    owners = [one.name if isinstance(chart, Scatter) else at for at, one in enumerate(chart.series)]
    vivid = dict.fromkeys(o for o, one in zip(owners, chart.series, strict=True) if not one.muted)
    colours = dict(zip(vivid, SERIES, strict=False))
    return [RULE if one.muted else colours[o] for o, one in zip(owners, chart.series, strict=True)]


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
        margin = 0.0 if high > low else abs(high) / 2 or 1.0
        return cls(SEQUENTIAL, low - margin, high + margin)

    def __call__(self, values: np.ndarray[Any, Any]) -> np.ndarray[Any, Any]:
        """The colour of each value; white for a gap."""
        places = np.nan_to_num((values - self.low) / (self.high - self.low))
        return np.where(np.isnan(values)[..., None], np.uint8(255), blend(self.stops, places))
