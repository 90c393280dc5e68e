"""The figures written on bars, lines and waterfalls, in pictures and in Office alike."""

from dataclasses import dataclass, replace

import numpy as np

from regprism.document import Bars, Chart, Lines, Waterfall
from regprism.report.look import BLUE, INK, ORANGE, paled
from regprism.report.rounding import Rounding, floats
from regprism.report.scales import Array, AxisScale, matrix, totals

MOST_FIGURES = 24
OVER_WHISKER = 0.27  # inches of a row, for a figure to stand over its interval
POST = 0.004  # half the width of the mark at a waterfall's start and end, as a share of the axis


def row_figures(chart: Bars) -> list[tuple[str, str]]:
    """Each row's figure, where one sums the row up, and its mark."""
    marks = chart.marks or [""] * len(chart.categories)
    if is_joined(chart):
        figures = [
            f"{old} \N{RIGHTWARDS ARROW} {new}" for old, new in _written(matrix(chart).T, chart)
        ]
    elif len(chart.series) == 1 or chart.stacked:
        (figures,) = _written(totals(chart)[None], chart)
    else:
        figures = [""] * len(marks)
    return list(zip(figures, marks, strict=True))


def is_joined(chart: Bars) -> bool:
    """Two dots without intervals stand on one line, which leads from the first to the second."""
    return chart.dots and len(chart.series) == 2 and not has_intervals(chart)


def bar_figures(chart: Bars) -> list[list[str]]:
    """For each series, a figure at the tip of each bar, unless many stand side by side."""
    few = matrix(chart).size <= MOST_FIGURES and not has_intervals(chart)
    if (few or len(chart.series) == 1) and not (chart.stacked or chart.dots):
        return _written(matrix(chart), chart)
    return [[] for _ in chart.series]


def with_room_at_tips(scale: AxisScale, chart: Bars, share: float) -> AxisScale:
    """With that share of its length free past the longest bar, on either side of zero."""
    values, room = np.nan_to_num(matrix(chart)), share * (scale.high - scale.low)
    low = min(scale.low, values.min() - room) if values.min() < 0 else scale.low
    return replace(scale, low=low, high=max(scale.high, max(values.max(), 0) + room), spare=(0, 0))


def point_figures(chart: Lines) -> tuple[Array, list[str]]:
    """For a lone short line: whether it rises after each point, and the figure to put beside it.

    A figure stands to the right of its point, on the side that the line does not take.
    """
    values = floats(chart.series[0].values)
    if len(chart.series) > 1 or chart.panels or len(values) > MOST_FIGURES / 2:
        return np.empty(0), []
    return np.append(np.diff(values) > 0, False), _written(values[None], chart)[0]


def has_intervals(chart: Bars) -> bool:
    return any(len(series.lower) for series in chart.series)


def _written(values: Array, chart: Chart) -> list[list[str]]:
    whole = chart.format == "percent" and (np.abs(values) >= 0.1).any()
    rough = isinstance(chart, Bars) and has_intervals(chart) and not chart.dots
    # Beside intervals, bars near zero must not add decimals to the others.
    telling = np.nan_to_num(np.abs(values)).max(keepdims=True) if rough else values
    rounding = Rounding.of(telling, chart.format, digits=2 if whole or rough else 3)
    if chart.format == "number" and (np.abs(values) < 1000).all() and (values % 1).any():
        rounding = Rounding("number", max(rounding.decimals, 1))
    return [list(map(rounding, row)) for row in values]


@dataclass(frozen=True)
class Steps:
    """A waterfall's rows, with its start and end. Those are posts, as its axis has no zero."""

    names: list[str]
    lows: Array
    highs: Array
    levels: Array  # where each row but the last leaves off
    colours: list[str]
    figures: list[str]
    scale: AxisScale

    @classmethod
    def of(cls, chart: Waterfall) -> "Steps":
        (first, start), (last, end) = chart.start, chart.end
        steps = np.nan_to_num(floats(chart.steps.values))
        levels = start + np.concatenate([[0], steps.cumsum()])
        scale = AxisScale.around([levels, [end]], chart.format)
        post = POST * (scale.high - scale.low)
        ends = np.array(
            [[start - post, *levels[:-1], end - post], [start + post, *levels[1:], end + post]]
        )
        finer = chart.format == "percent" or (np.abs(steps) >= 10).any()
        rounding = Rounding.of(steps, chart.format, digits=3 if finer else 2)
        sizes = list(map(rounding, np.abs(steps)))
        signs = np.where(steps > 0, "+", "\N{MINUS SIGN}")
        signed = [
            size if size == rounding(0) else f"{sign}{size}"
            for sign, size in zip(signs, sizes, strict=True)
        ]
        colours = paled([BLUE if step > 0 else ORANGE for step in steps], chart.steps.pale)
        return cls(
            [first, *chart.categories, last],
            ends.min(axis=0),
            ends.max(axis=0),
            levels,
            [INK, *colours, INK],
            [rounding(start), *signed, rounding(end)],
            scale,
        )
