"""What the rows of bars and of a waterfall say, in pictures and in Office alike."""

from dataclasses import dataclass

import numpy as np

from regprism.document import Bars, Waterfall
from regprism.report.look import BLUE, INK, ORANGE, paled
from regprism.report.rounding import Rounding, floats
from regprism.report.scales import Array, Scale, totals

POST = 0.004  # half the width of the mark at a waterfall's start and end, as a share of the axis


def row_figures(chart: Bars) -> list[tuple[str, str]]:
    """Each row's number, where one number sums the row up, and its mark."""
    marks = chart.marks or [""] * len(chart.categories)
    if len(chart.series) > 1 and not chart.stacked:
        return [("", mark) for mark in marks]
    values = totals(chart)
    whole = chart.format == "percent" and (np.abs(values) >= 0.1).any()
    rounding = Rounding.of(values, chart.format, digits=2 if whole else 3)
    return list(zip(map(rounding, values), marks, strict=True))


@dataclass(frozen=True)
class Steps:
    """A waterfall's rows, with its start and end. Those are posts, as its axis has no zero."""

    names: list[str]
    lows: Array
    highs: Array
    levels: Array  # where each row but the last leaves off
    colours: list[str]
    figures: list[str]
    scale: Scale

    @classmethod
    def of(cls, chart: Waterfall) -> "Steps":
        (first, start), (last, end) = chart.start, chart.end
        steps = np.nan_to_num(floats(chart.steps.values))
        levels = start + np.concatenate([[0], steps.cumsum()])
        scale = Scale.around([levels, [end]], chart.format)
        post = POST * (scale.high - scale.low)
        ends = np.array(
            [[start - post, *levels[:-1], end - post], [start + post, *levels[1:], end + post]]
        )
        rounding = Rounding.of(steps, chart.format, digits=3 if chart.format == "percent" else 2)
        signed = [f"+{rounding(step)}" if step > 0 else rounding(step) for step in steps]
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
