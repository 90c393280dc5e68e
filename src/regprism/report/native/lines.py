"""Lines: in one plot, or in a small panel for each series."""

import math
from collections.abc import Sequence
from dataclasses import replace

from regprism.document import Lines
from regprism.report.look import line_height, series_colours
from regprism.report.native.chart import (
    SIZE,
    Box,
    Drawing,
    NativeChart,
    NativeSeries,
    Tag,
    legend_room,
    measure,
    rejoined,
    scale_room,
)
from regprism.report.readouts import point_figures
from regprism.report.scales import value_scale
from regprism.report.text import fit_apart, wrap

PANEL_WIDTH, PANEL_HEIGHT = 2.1, 1.45  # at least


def lay_lines(chart: Lines, room: Box) -> list[Drawing]:
    if chart.panels:
        return _panels(chart, room)
    scale = value_scale(chart).divided(9).snapped()
    rises, figures = point_figures(chart)
    top = legend_room([series.name for series in chart.series], room)
    left = scale_room(scale, SIZE) + 0.5
    width = room.width - left - 0.2
    bottom = min(_names_room(chart.categories, width, SIZE), room.height / 3) + 0.35
    plot = Box(left, top, width, room.height - top - bottom)
    native = NativeChart("line", room, plot, SIZE, scale, chart.y_axis, along_title=chart.x_axis)
    native.legend = len(chart.series) > 1
    _traced(native, chart)
    blank = "\N{NO-BREAK SPACE}"  # a blank line moves a figure off the line
    lines = (
        [blank, text] if up else [text, blank] for text, up in zip(figures, rises, strict=True)
    )
    tags = [Tag(at, own, "r") for at, own in enumerate(lines) if figures[at]]
    native.traces[0] = replace(native.traces[0], tags=tags)
    return [Drawing([native])]


def _panels(chart: Lines, room: Box) -> list[Drawing]:
    count = len(chart.series)
    most_abreast = int(room.width / PANEL_WIDTH)
    each = min(count, most_abreast * max(1, int(room.height / PANEL_HEIGHT)))
    down = math.ceil(each / most_abreast)
    abreast = math.ceil(each / down)
    width, height = room.width / abreast, room.height / down
    size = 10 if each > 3 else SIZE
    scale = value_scale(chart).divided(min(6, height / 0.4)).snapped()
    left = scale_room(scale, size)
    bottom = min(_names_room(chart.categories, width - left - 0.2, size), height / 3)
    titles = fit_apart([series.name for series in chart.series], 0.75 * width, 2, measure(size))
    top = min(max(map(len, titles)) * line_height(size) + 0.25, height / 2)
    plot = Box(left, top, width - left - 0.2, height - top - bottom)
    panels = []
    for index, series in enumerate(chart.series):
        row, column = divmod(index % each, abreast)
        frame = Box(room.left + column * width, room.top + row * height, width, height)
        title = rejoined(series.name, titles[index])
        native = NativeChart("line", frame, plot, size, scale, title=title)
        panels.append(_traced(native, replace(chart, series=[series])))
    return [
        Drawing(panels[first : first + each], reach=f"{first + each} of {count} panels")
        for first in range(0, count, each)
    ]


def _traced(native: NativeChart, chart: Lines) -> NativeChart:
    names = native.texts(chart.x_axis, chart.categories)
    columns = [native.numbers(series.name, series.values) for series in chart.series]
    for series, values, colour in zip(chart.series, columns, series_colours(chart), strict=True):
        native.traces.append(
            NativeSeries(values, names, colour, native.errors(series), marker=6, line=2)
        )
    return native


def _names_room(names: Sequence[str], width: float, size: float) -> float:
    """Office wraps the names under an axis if whole words fit, and else slants them."""
    each, inches = width / len(names) - 0.05, measure(size)
    if all(inches(word) <= each for name in names for word in name.split()):
        lines = max(len(wrap(name, each, inches)) for name in names)
        return min(lines * line_height(size), 1.5) + 0.2
    return min(max(map(inches, names)), 1.5) + 0.2
