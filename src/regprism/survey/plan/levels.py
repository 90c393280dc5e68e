"""The outcome's levels: its own values, or bands of them."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from regprism.options.by_column import Span
from regprism.options.surveys import Banding
from regprism.outline import MOST_UNBANDED, Level, Levels
from regprism.prose import listed, plain
from regprism.reading.source import Array

DEFAULT_BANDS = 5
NPS_GROUPS = ("Detractors", "Passives", "Promoters")


def choose_levels(
    spec: Banding | None,
    sample: Array,
    values: Sequence[float] | None,
    ends: tuple[float, float],
    labels: Mapping[float, str],
    downwards: bool = False,
) -> tuple[Levels, list[str]]:
    """Levels from the option, a sample of the outcome, its `values` if few, and its extremes.

    With `downwards` the low end is the good one, from which NPS is counted.
    """
    if spec == "nps":
        bands = _bands([(0, 1), (2, 3), (4, 10)] if downwards else [(0, 6), (7, 8), (9, 10)])
        groups = zip(bands, NPS_GROUPS[::-1] if downwards else NPS_GROUPS, strict=True)
        return Levels(tuple(replace(band, label=group) for band, group in groups), nps=True), []
    if isinstance(spec, tuple):
        return Levels(_bands(spec)), []
    count = spec or DEFAULT_BANDS
    if values is not None and len(values) <= (spec or MOST_UNBANDED):
        names = _names(values)
        return Levels(
            tuple(Level(v, v, (names[v], names[v]), labels.get(v, "")) for v in values)
        ), []
    levels = _equal_bands(np.union1d(sample, ends), sample, count)
    return levels, [
        f"Cut the outcome into {len(levels)} bands of about equal count, never splitting ties: "
        f"{listed(levels.names, most=12)}. `levels` sets others."
    ]


def _equal_bands(distinct: Array, sample: Array, count: int) -> Levels:
    """Each band takes its share of the rows still left, so that a heap of ties costs no band."""
    below = np.searchsorted(np.sort(sample), distinct, side="right")
    tops: list[int] = []
    for left in range(count, 1, -1):
        first, done = (tops[-1] + 1, below[tops[-1]]) if tops else (0, 0)
        if first < len(distinct) - 1:
            last = max(len(distinct) - left, first)
            miss = np.abs(below[first : last + 1] - done - (len(sample) - done) / left)
            tops.append(first + int(np.argmin(miss)))
    highs = [*distinct[tops], distinct[-1]]
    lows = [distinct[0], *distinct[np.array(tops, int) + 1]]
    names = _names(highs, also=lows)
    bands = (
        Level(float(low), float(high), (names[low], names[high]))
        for low, high in zip(lows, highs, strict=True)
    )
    return Levels(tuple(bands))


def _bands(spans: Sequence[Span]) -> tuple[Level, ...]:
    return tuple(Level(float(low), float(high), (plain(low), plain(high))) for low, high in spans)


def _names(values: Sequence[float], also: Sequence[float] = ()) -> dict[float, str]:
    """The shortest spellings, of four digits or more, that tell `values` apart."""
    for digits in range(4, 18):
        names = {
            v: plain(v)
            if len(plain(v)) <= digits + 3 or v % 1 == 0
            else plain(float(f"{v:.{digits}g}"))
            for v in (*values, *also)
        }
        if len({names[v] for v in values}) == len(values):
            return names
    return {v: repr(float(v)) for v in (*values, *also)}
