"""Heat maps: tables of shaded numbers, and maps of a field."""

import math

import numpy as np
from matplotlib.axes import Axes

from regprism.document import HeatMap
from regprism.report.figures.canvas import (
    GAP,
    LINE,
    SIZE,
    SMALL,
    Canvas,
    Names,
    label_room,
    write_across,
    write_beside,
)
from regprism.report.figures.fonts import measure
from regprism.report.grid import heat_cells, measured
from regprism.report.look import INK, MUTED, RULE, WHITE, Shading, ink_on
from regprism.report.rounding import without_zero
from regprism.report.scales import AxisScale
from regprism.report.text import fit, fit_apart

WIDEST_CELL = 1.1
TALLEST_FIELD = 3.6
KEY_WIDTH = 2.6
DOT = 0.55  # of a cell, for one that is predicted


def draw_heat_map(canvas: Canvas, chart: HeatMap) -> None:
    shading = Shading.of(chart)
    _key(canvas, chart, shading)
    (_table if chart.numbers else _field)(canvas, chart, shading)


def _table(canvas: Canvas, chart: HeatMap, shading: Shading) -> None:
    down, across = chart.values.shape
    rows = Names.beside(chart.rows, canvas.width * (1 if across <= 8 else 0.8))
    width = min(canvas.width - rows.depth - 0.05, across * WIDEST_CELL)
    height = down * max(rows.row_height, 0.28 if down <= 15 else 0.21)
    columns = Names.under(chart.columns, width)
    canvas.axis_title(chart.x_axis, rows.depth, width)
    canvas.y += columns.depth
    axes = _shaded(canvas, chart, shading, rows, columns, (rows.depth, width, height))
    axes.hlines(np.arange(down + 1) - 0.5, -0.5, across - 0.5, WHITE, lw=1)
    axes.vlines(np.arange(across + 1) - 0.5, -0.5, down - 0.5, WHITE, lw=1)
    _numbers(axes, chart, shading, width / across - 0.03)
    canvas.y += height + 0.05


def _numbers(axes: Axes, chart: HeatMap, shading: Shading, room: float) -> None:
    """Print the fullest form of the cells that fits: whole, without zeros, or the marks alone."""
    whole = heat_cells(chart)
    short = [list(map(without_zero, row)) for row in whole]
    forms = [(whole, SIZE), (whole, SMALL), (short, SMALL), (short, 7), (chart.marks, 7), ([], 7)]
    cells, size = next(
        (cells, size)
        for cells, size in forms
        if all(measure(size)(cell) <= room for row in cells for cell in row)
    )
    colours = shading(measured(chart))
    for row, texts in enumerate(cells):
        for column, text in enumerate(texts):
            ink = ink_on(colours[row, column])
            axes.text(column, row, text, size=size, c=ink, ha="center", va="center_baseline")


def _field(canvas: Canvas, chart: HeatMap, shading: Shading) -> None:
    down, across = chart.values.shape
    names = [line for (line,) in fit_apart(chart.rows, 1.2, 1, measure(SIZE))]
    left = label_room(names) + (LINE + 0.05 if chart.y_axis else 0)
    width = min(canvas.width - left - 0.15, across * 1.4)
    height = min(TALLEST_FIELD, max(down * min(width / across, 0.6), down * 0.1, 0.8))
    places = range(0, down, math.ceil(1.15 * LINE * down / height))
    rows = Names(places, [names[at] for at in places], left)
    columns = Names.under(chart.columns, width)
    axes = _shaded(canvas, chart, shading, rows, columns, (left, width, height))
    axes.spines[:].set(visible=True, color=RULE)
    if len(chart.marks):
        row, column = np.nonzero(np.array(chart.marks) != "")
        axes.scatter(column, row, 90, WHITE, marker="*", edgecolors=INK, lw=0.7, clip_on=False)
    if len(chart.predicted):
        row, column = np.nonzero(np.asarray(chart.predicted) & ~np.isnan(chart.values))
        size = (DOT * 72 * min(width / across, height / down)) ** 2
        axes.scatter(column, row, size, shading(chart.values)[row, column] / 255, lw=0)
    elif np.isnan(chart.values).any():  # left white, a gap would pass for a value near zero
        axes.patch.set(hatch="////", edgecolor=RULE)
    title = fit(chart.y_axis, height + 0.2, 1, measure(SIZE))
    canvas.text(0.02, canvas.y + height / 2, title, rotation=90, va="center", color=MUTED)
    canvas.y += height + columns.depth + 0.04
    canvas.axis_title(chart.x_axis, left, width)


def _shaded(
    canvas: Canvas,
    chart: HeatMap,
    shading: Shading,
    rows: Names,
    columns: Names,
    box: tuple[float, float, float],
) -> Axes:
    (left, width, height), (down, across) = box, chart.values.shape
    axes = canvas.axes(left, canvas.y, width, height)
    values = measured(chart)
    opacity = np.where(np.isnan(values), 0, 255).astype(np.uint8)
    axes.imshow(np.dstack([shading(values), opacity]), aspect="auto", interpolation="none")
    ink = INK if chart.numbers else MUTED
    write_beside(axes, rows.places, rows.texts, ink)
    write_across(
        axes, columns.places, columns.texts, chart.numbers, color=ink, rotation=columns.rotation
    )
    axes.set(xlim=(-0.5, across - 0.5), ylim=(down - 0.5, -0.5))
    return axes


def _key(canvas: Canvas, chart: HeatMap, shading: Shading) -> None:
    canvas.paragraph(chart.legend)
    scale = AxisScale(shading.low, shading.high, chart.format).divided(6)
    scale = scale.divided(min(6, KEY_WIDTH / (label_room(scale.labels) + 0.05)))
    axes = canvas.axes(label_room(scale.labels) / 2, canvas.y, KEY_WIDTH, 0.1)
    colours = shading(np.linspace(scale.low, scale.high, 128)[None])
    axes.imshow(colours, aspect="auto", interpolation="none", extent=(scale.low, scale.high, 0, 1))
    write_across(axes, scale.ticks, scale.labels, size=SMALL)
    axes.set(xlim=(scale.low, scale.high), yticks=[])
    canvas.y += 0.1 + GAP + LINE + 0.08
