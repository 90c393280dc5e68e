"""Points, curves with bands, and maps of named points."""

import math
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection

from regprism.document import Scatter, Series
from regprism.report.figures.canvas import (
    GAP,
    LINE,
    SMALL,
    Canvas,
    label_room,
    overhang,
    scale_across,
    scale_up,
)
from regprism.report.figures.fonts import measure
from regprism.report.labelling import Placed, place_labels
from regprism.report.look import INK, MANY_POINTS, MUTED, RULE, WHITE, line_height, series_colours
from regprism.report.rounding import floats
from regprism.report.scales import equalised, scatter_scales
from regprism.report.text import fit

KEY_WIDTH = 2.6  # at least, for a column of the key
KEY_GAP = 0.05  # between its entries
BACKING = {"fc": WHITE, "lw": 0, "pad": 0, "alpha": 0.8}  # for text that lies over a guide


def draw_scatter(canvas: Canvas, chart: Scatter) -> None:
    drawn = list(zip(chart.series, series_colours(chart), strict=True))
    entries = {
        one.name: (one.name, ink, "_" if one.line else "o") for one, ink in drawn if len(one.values)
    }
    if len(entries) > 1:
        canvas.legend([entry for name, entry in entries.items() if name])
    canvas.paragraph(chart.y_axis)
    named = any(any(series.labels) for series in chart.series)
    height = min(canvas.width, 4.6 if named else 3.2)
    x, y = scatter_scales(chart)
    left = label_room(y.divided(height / 0.45).labels) + (0.1 if chart.equal else 0)
    width = canvas.width - left - overhang(x)
    if chart.equal:
        x, y = equalised(x, y, width, height)
    y = y.divided(height / 0.45)
    axes = canvas.axes(left, canvas.y + 0.05, width, height)
    scale_across(axes, x, width, grid=not chart.corners)
    scale_up(axes, y, grid=not chart.corners)
    _guides(axes, chart)
    for series, colour in drawn:
        _series(axes, series, colour)
    placed = place_labels(chart, x, y, (width, height), SMALL, measure(SMALL))
    _labels(axes, placed, np.array([width, height]))
    canvas.y += height + GAP + LINE + 0.09
    canvas.axis_title(chart.x_axis, left, width)
    _key(canvas, placed.key)


def _guides(axes: Axes, chart: Scatter) -> None:
    style: dict[str, Any] = {"color": RULE, "lw": 1, "zorder": 1.8}
    if chart.x_guide is not None:
        axes.axvline(chart.x_guide, **style)
    if chart.y_guide is not None:
        axes.axhline(chart.y_guide, **style)
    if chart.diagonal:
        axes.plot(axes.get_xlim(), axes.get_xlim(), **style)
    if chart.corners:
        axes.spines[:].set(visible=True, color=RULE)


def _series(axes: Axes, series: Series, colour: str) -> None:
    x, y, lower, upper = map(floats, (series.x, series.values, series.lower, series.upper))
    if series.line:
        if len(lower):
            axes.fill_between(x, lower, upper, fc=colour, alpha=0.25, zorder=1.9)
        axes.plot(x, y, color=colour, lw=1.8, zorder=4)
        return
    if len(lower):
        axes.vlines(x, lower, upper, colour, lw=1, alpha=0.35)
    if series.rays:
        rays = [[(0, 0), point] for point in zip(x, y, strict=True)]
        axes.add_collection(LineCollection(rays, colors=colour, lw=0.7, alpha=0.6), False)
    many = len(x) > MANY_POINTS
    size, alpha = (2.5, 0.4) if many else (5.5, 0.85)
    axes.plot(x, y, "o", c=colour, ms=size, alpha=alpha, mew=0, rasterized=many, clip_on=False)


def _labels(axes: Axes, placed: Placed, area: Any) -> None:
    style: dict[str, Any] = {"transform": axes.transAxes, "zorder": 5}
    placing: dict[str, Any] = {"ha": "center", "va": "center", "size": SMALL, "bbox": BACKING}
    labels = placed.labels
    for name, centre in placed.corners:
        x, y = centre / area
        axes.text(x, y, name, color=MUTED, weight="bold", **placing, **style)
    for label in labels:
        x, y = label.centre / area
        axes.text(x, y, "\n".join(label.lines), ma=label.alignment, **placing, **style)
    leaders = [np.array([one.point, one.anchor]) / area for one in labels if one.needs_leader]
    axes.add_collection(LineCollection(leaders, colors=MUTED, lw=0.5, **style), False)


def _key(canvas: Canvas, key: list[str]) -> None:
    if not key:
        return
    abreast = max(1, int(canvas.width / KEY_WIDTH))
    width, each = canvas.width / abreast, math.ceil(len(key) / abreast)
    top, bottom = canvas.y + 0.08, canvas.y
    for column, first in enumerate(range(0, len(key), each)):
        y = top
        for entry in key[first : first + each]:
            lines = fit(entry, width - 0.15, 4, measure(SMALL))
            canvas.text(column * width, y, lines, size=SMALL, color=INK)
            y += len(lines) * line_height(SMALL) + KEY_GAP
        bottom = max(bottom, y)
    canvas.y = bottom
