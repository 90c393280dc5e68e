"""Values along ordered categories: in one plot, or in a small panel for each series."""

import math

import numpy as np
from matplotlib.axes import Axes

from regprism.document import Lines, Series
from regprism.report.figures.canvas import (
    GAP,
    LINE,
    SIZE,
    SMALL,
    Canvas,
    Names,
    label_room,
    scale_up,
    write_across,
)
from regprism.report.figures.fonts import measure
from regprism.report.look import BLUE, FAINT, INK, MUTED, RULE, series_colours
from regprism.report.readouts import point_figures
from regprism.report.rounding import floats
from regprism.report.scales import Array, AxisScale, value_scale
from regprism.report.text import fit_apart

HEIGHT = 2.8
PANEL_WIDTH = 1.5  # at least
PANEL_GAP = 0.18
MARKERS = "osD^vPX*"  # so that series differ in grey print too
_TICK = {"size": SMALL, "color": MUTED}


def draw_lines(canvas: Canvas, chart: Lines) -> None:
    if chart.panels:
        _panels(canvas, chart)
        return
    colours, count = series_colours(chart), len(chart.series)
    if count > 1:
        canvas.legend([(one.name, colours[at], MARKERS[at]) for at, one in enumerate(chart.series)])
    canvas.paragraph(chart.y_axis)
    scale = value_scale(chart).divided(7)
    left = label_room(scale.labels)
    width = canvas.width - left - 0.1
    names = Names.under(chart.categories, width)
    rises, figures = point_figures(chart)
    if 2 * label_room(figures) * len(figures) > width:
        figures = []
    canvas.y += LINE if figures else 0
    axes = canvas.axes(left, canvas.y + 0.05, width, HEIGHT)
    scale_up(axes, scale)
    write_across(axes, names.places, names.texts, rotation=names.rotation)
    axes.set_xlim(-0.5, len(chart.categories) - 0.5)
    if scale.low <= 0 <= scale.high:
        axes.axhline(0, color=RULE, clip_on=False)
    for at, series in enumerate(chart.series):
        dodge = (at - (count - 1) / 2) * 0.05 if len(series.lower) else 0
        _line(axes, series, colours[at], MARKERS[at], np.arange(len(series.values)) + dodge)
    for place, (rising, figure) in enumerate(zip(rises, figures, strict=False)):
        if figure:
            point, side = (place, chart.series[0].values[place]), "top" if rising else "bottom"
            offset = (4, -2 if rising else 2)
            axes.annotate(figure, point, offset, textcoords="offset points", va=side)
    canvas.y += HEIGHT + names.depth + 0.1
    canvas.axis_title(chart.x_axis, left, width)


def _panels(canvas: Canvas, chart: Lines) -> None:
    canvas.paragraph(chart.y_axis)
    count = len(chart.series)
    scale = value_scale(chart).divided(5)
    left = label_room(scale.labels, SMALL)
    room = canvas.width - left - 0.05 + PANEL_GAP
    fitting = min(4, max(1, int(room / (PANEL_WIDTH + PANEL_GAP))))
    abreast = math.ceil(count / math.ceil(count / fitting))
    width, height = room / abreast - PANEL_GAP, 1.2 if count <= 12 else 0.85
    names = Names.under(chart.categories, width, SMALL)
    all_titles = fit_apart([series.name for series in chart.series], width, 3, measure(SIZE))
    for first in range(0, count, abreast):
        row = chart.series[first : first + abreast]
        titles = all_titles[first : first + abreast]
        canvas.y += max(map(len, titles)) * LINE + 0.1
        # Names stand under each row of panels if they are small, and else only under the last.
        named = names.depth < 0.5 or first + abreast >= count
        # One set of axes holds the row, without ticks: axes and ticks take most of the time.
        axes = canvas.axes(0, canvas.y, canvas.width, height)
        axes.set(xlim=(0, canvas.width), ylim=(scale.low, scale.high))
        axes.set_axis_off()
        for at, (series, title) in enumerate(zip(row, titles, strict=True)):
            x = left + at * (width + PANEL_GAP)
            canvas.text(x, canvas.y - 0.04, title, va="bottom", color=INK)
            _panel(axes, series, scale, x, width)
            for place, name in zip(names.places, names.texts, strict=True) if named else ():
                middle = x + (place + 0.5) * width / len(chart.categories)
                style = {"ha": "center", "rotation": names.rotation, **_TICK}
                canvas.text(middle, canvas.y + height + 0.05, [name], **style)
        for share, label in zip(scale.share(scale.ticks), scale.labels, strict=True):
            y = canvas.y + (1 - share) * height
            canvas.text(left - GAP, y, [label], ha="right", va="center_baseline", **_TICK)
        canvas.y += height + 0.06 + (names.depth if named else 0)
    canvas.axis_title(chart.x_axis, left, canvas.width - left)


def _panel(axes: Axes, series: Series, scale: AxisScale, left: float, width: float) -> None:
    colours = [RULE if tick == 0 else FAINT for tick in scale.ticks]
    axes.hlines(scale.ticks, left, left + width, colours, zorder=1, clip_on=False)
    count = len(series.values)
    _line(axes, series, BLUE, "o", left + width * (np.arange(count) + 0.5) / count)


def _line(axes: Axes, series: Series, colour: str, marker: str, places: Array) -> None:
    if len(series.lower):
        axes.vlines(places, floats(series.lower), floats(series.upper), colour, lw=2.2, alpha=0.35)
    size = 4.5 if len(places) <= 30 else 2
    axes.plot(places, floats(series.values), color=colour, lw=1.4, marker=marker, ms=size, mew=0)
