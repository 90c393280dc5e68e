"""Horizontal bars, stacked bars and dots."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection

from regprism.document import Bars
from regprism.report.figures.canvas import (
    GAP,
    LINE,
    Canvas,
    Names,
    label_room,
    overhang,
    scale_across,
)
from regprism.report.look import INK, MUTED, PALE_BLUE, RULE, WHITE, series_colours
from regprism.report.rounding import Rounding, floats
from regprism.report.scales import matrix, totals, value_scale

THICKNESS = 0.7  # of a category's bars together, as a share of its row


def draw_bars(canvas: Canvas, chart: Bars) -> None:
    colours, count = series_colours(chart), len(chart.categories)
    marker = "o" if chart.dots else "s"
    entries = [(one.name, ink, marker) for one, ink in zip(chart.series, colours, strict=True)]
    if chart.stacked:
        canvas.legend([*entries, ("Total", WHITE, "D")])
    elif len(entries) > 1:
        canvas.legend(entries)

    names, scale = Names.beside(chart.categories, canvas.width), value_scale(chart)
    figures = _figures(chart)
    width = canvas.width - names.depth - max(label_room(figures) + GAP, overhang(scale))
    abreast = 1 if chart.stacked else len(chart.series)
    row = max(names.row_height, 0.3 if count <= 15 else 0, (0.06 if chart.dots else 0.13) * abreast)
    axes = canvas.axes(names.depth, canvas.y, width, row * count)
    axes.set_yticks(names.places, names.texts, color=INK)
    axes.set_ylim(count - 0.5, -0.5)
    scale_across(axes, scale, width)
    if not chart.dots:
        axes.axvline(0, color=RULE, zorder=3, clip_on=False)
    if chart.stacked:
        _stack(axes, chart, colours)
    else:
        _abreast(axes, chart, colours)
    for place, figure in enumerate(figures):
        x, y = canvas.width - 0.02, canvas.y + (place + 0.5) * row
        canvas.text(x, y, [figure], ha="right", va="center_baseline", color=MUTED)
    canvas.y += row * count + GAP + LINE + 0.04
    canvas.axis_title(chart.axis, names.depth, width)


def _figures(chart: Bars) -> list[str]:
    """The number at the end of each row, where one number sums the row up."""
    if len(chart.series) > 1 and not chart.stacked:
        return []
    values = totals(chart)
    return list(map(Rounding.of(values, chart.format), values))


def _stack(axes: Axes, chart: Bars, colours: list[str]) -> None:
    parts, places = np.nan_to_num(matrix(chart)), np.arange(len(chart.categories))
    ends = np.where(parts < 0, parts.clip(max=0).cumsum(axis=0), parts.clip(min=0).cumsum(axis=0))
    for part, end, colour in zip(parts, ends, colours, strict=True):
        _rectangles(axes, end - part, end, places, THICKNESS, colour)
    axes.plot(totals(chart), places, "D", color=WHITE, mec=INK, mew=1, ms=5, zorder=4)


def _abreast(axes: Axes, chart: Bars, colours: list[str]) -> None:
    count = len(chart.series)
    thickness = THICKNESS / count
    for index, (series, colour) in enumerate(zip(chart.series, colours, strict=True)):
        places = np.arange(len(chart.categories)) + (index - (count - 1) / 2) * thickness
        values = floats(series.values)
        if chart.dots:
            axes.plot(values, places, "o", color=colour, ms=5, mew=0, zorder=4)
        else:
            fill = PALE_BLUE if count == 1 and len(series.lower) else colour
            _rectangles(axes, 0 * places, np.nan_to_num(values), places, thickness, fill)
        if len(series.lower):
            ink = colour if chart.dots else INK
            axes.hlines(places, floats(series.lower), floats(series.upper), ink, lw=1.1, zorder=3)


def _rectangles(
    axes: Axes, starts: Any, ends: Any, places: Any, thickness: float, colour: str
) -> None:
    top, bottom = places - thickness / 2, places + thickness / 2
    corners = np.array([[starts, top], [ends, top], [ends, bottom], [starts, bottom]])
    shapes = list(corners.transpose(2, 0, 1))
    axes.add_collection(PolyCollection(shapes, fc=colour, ec=WHITE, lw=0.4, zorder=2), False)
