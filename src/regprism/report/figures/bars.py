"""Horizontal bars, stacked bars, dots and waterfalls."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection

from regprism.document import Bars, Waterfall
from regprism.report.figures.canvas import (
    GAP,
    LINE,
    SIZE,
    SMALL,
    Canvas,
    Names,
    label_room,
    overhang,
    scale_across,
    write_beside,
)
from regprism.report.figures.fonts import measure
from regprism.report.look import INK, MUTED, RULE, WHITE, bar_colours, series_colours
from regprism.report.readouts import (
    OVER_WHISKER,
    Steps,
    bar_figures,
    has_intervals,
    is_joined,
    row_figures,
    with_room_at_tips,
)
from regprism.report.rounding import floats
from regprism.report.scales import AxisScale, matrix, totals, value_scale
from regprism.report.text import fit

THICKNESS = 0.7  # of a category's bars together, as a share of its row


def draw_bars(canvas: Canvas, chart: Bars) -> None:
    colours = series_colours(chart)
    marker = "o" if chart.dots else "s"
    entries = [(one.name, ink, marker) for one, ink in zip(chart.series, colours, strict=True)]
    if chart.stacked:
        canvas.legend([*entries, ("Total", WHITE, "D")])
    elif len(entries) > 1:
        canvas.legend(entries)

    abreast = 1 if chart.stacked else len(chart.series)
    least = (0.06 if chart.dots else 0.13) * abreast
    scale, after = value_scale(chart), row_figures(chart)
    if figures := [figure for own in bar_figures(chart) for figure in own]:
        least = (OVER_WHISKER if has_intervals(chart) else 0.2) * abreast
        scale = with_room_at_tips(scale, chart, label_room(figures) / (0.4 * canvas.width))
        after = [("", mark) for _, mark in after]
    axes = _rows(canvas, chart.categories, after, scale, chart.axis, least)
    if not chart.dots:
        axes.axvline(0, color=RULE, zorder=3, clip_on=False)
    if chart.guide is not None:
        axes.axvline(chart.guide, color=MUTED, zorder=3)
    (_stack if chart.stacked else _abreast)(axes, chart)


def draw_waterfall(canvas: Canvas, chart: Waterfall) -> None:
    steps = Steps.of(chart)
    scale, share = steps.scale, label_room(steps.figures) / (0.5 * canvas.width)
    scale = replace(scale, high=scale.high + share * (scale.high - scale.low))
    axes = _rows(canvas, steps.names, [("", "")] * len(steps.names), scale, chart.axis)
    places = np.arange(len(steps.names))
    axes.vlines(steps.levels, places[:-1], places[1:], RULE, lw=0.7, zorder=1.9)
    _rectangles(axes, steps.lows, steps.highs, places, THICKNESS, steps.colours, edge=0)
    for place, end, figure in zip(places.tolist(), steps.highs, steps.figures, strict=True):
        axes.text(end, place, f"\N{NO-BREAK SPACE}{figure}", va="center_baseline")


def _rows(
    canvas: Canvas,
    categories: Sequence[str],
    figures: Sequence[tuple[str, str]],
    scale: AxisScale,
    axis: str,
    least: float = 0.0,
) -> Axes:
    """Empty axes with a row for each category: its name on the left, its figure on the right."""
    count, (numbers, marks) = len(categories), zip(*figures, strict=True)
    stacks = [fit(mark, canvas.width / 6, 2, measure(SIZE)) for mark in marks]
    mark_room = label_room([line for stack in stacks for line in stack]) if any(marks) else 0
    names = Names.beside(categories, canvas.width - mark_room)
    width = canvas.width - names.depth - mark_room - max(label_room(numbers) + GAP, overhang(scale))
    row = max(names.row_height, 0.3 if count <= 15 else 0, least, LINE * max(map(len, stacks)))
    axes = canvas.axes(names.depth, canvas.y, width, row * count)
    write_beside(axes, names.places, names.texts, INK)
    axes.set_ylim(count - 0.5, -0.5)
    scale_across(axes, scale, width)
    for place, (number, stack) in enumerate(zip(numbers, stacks, strict=True)):
        x, y = canvas.width - mark_room - 0.02, canvas.y + (place + 0.5) * row
        canvas.text(x, y, [number], ha="right", va="center_baseline", color=INK)
        canvas.text(x + GAP + 0.03, y, stack, va="center_baseline", color=MUTED)
    canvas.y += row * count + GAP + LINE + 0.04
    canvas.axis_title(axis, names.depth, width)
    return axes


def _stack(axes: Axes, chart: Bars) -> None:
    parts, places = np.nan_to_num(matrix(chart)), np.arange(len(chart.categories))
    ends = np.where(parts < 0, parts.clip(max=0).cumsum(axis=0), parts.clip(min=0).cumsum(axis=0))
    for part, end, fills in zip(parts, ends, bar_colours(chart), strict=True):
        _rectangles(axes, end - part, end, places, THICKNESS, fills)
    axes.plot(totals(chart), places, "D", color=WHITE, mec=INK, mew=1, ms=5, zorder=4)


def _abreast(axes: Axes, chart: Bars) -> None:
    count, figures = len(chart.series), bar_figures(chart)
    thickness = 0 if is_joined(chart) else THICKNESS / count
    if not thickness:
        old, new = matrix(chart)
        axes.hlines(np.arange(len(old)), old, new, RULE, lw=1.6, zorder=3)
    for index, (series, fills) in enumerate(zip(chart.series, bar_colours(chart), strict=True)):
        places = np.arange(len(chart.categories)) + (index - (count - 1) / 2) * thickness
        values = floats(series.values)
        if chart.dots:
            axes.scatter(values, places, 30, fills, lw=0, zorder=4, clip_on=False)
        else:
            _rectangles(axes, 0 * places, np.nan_to_num(values), places, thickness, fills)
        for place, value, figure in zip(places, values, figures[index], strict=False):
            axes.text(
                np.nan_to_num(value),
                place,
                f"\N{NO-BREAK SPACE}{figure}\N{NO-BREAK SPACE}",
                size=SIZE if count == 1 else SMALL,
                ha="right" if value < 0 else "left",
                va="bottom" if len(series.lower) else "center_baseline",
            )
        if len(series.lower):
            ink = fills if chart.dots else INK
            axes.hlines(places, floats(series.lower), floats(series.upper), ink, lw=1.1, zorder=3)


def _rectangles(
    axes: Axes,
    starts: Any,
    ends: Any,
    places: Any,
    thickness: float,
    fills: Sequence[str],
    edge: float = 0.4,
) -> None:
    top, bottom = places - thickness / 2, places + thickness / 2
    corners = np.array([[starts, top], [ends, top], [ends, bottom], [starts, bottom]])
    shapes = list(corners.transpose(2, 0, 1))
    axes.add_collection(PolyCollection(shapes, fc=fills, ec=WHITE, lw=edge, zorder=2), False)
