"""Bars, dots and lines as native charts, on as many slides as they need."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from regprism.document import Bars, Lines
from regprism.report.look import PALE_BLUE, line_height, series_colours
from regprism.report.rounding import Rounding, floats
from regprism.report.scales import Scale, totals, value_scale
from regprism.report.slides.deck import Box, Deck, content_box, measure
from regprism.report.slides.native import NativeChart, Range, Tag, Trace
from regprism.report.text import fit_apart, wrap
from regprism.report.trimming import rows_of

SIZE = 12
AXIS_ROOM = 0.65  # for tick labels and a title
NAME_ROOM = 4.8
FIGURE_ROOM = 0.08  # for the number after the longest bar, as a share of the axis
MOST_PANELS = 8  # on a slide


def add_bars(deck: Deck, chart: Bars) -> None:
    count, frame = len(chart.categories), content_box(chart.caption)
    size = SIZE if count <= 15 else 11 if count <= 20 else 10
    stacks = fit_apart(chart.categories, NAME_ROOM, 2, measure(size))
    left = max(measure(size)(line) for stack in stacks for line in stack) + 0.3
    top = legend_room([series.name for series in chart.series])
    abreast = 1 if chart.stacked else len(chart.series)
    row = max(max(map(len, stacks)) * line_height(size) + 0.025, 0.11 * abreast)
    room = frame.height - top - AXIS_ROOM
    each = evenly(count, int(room / row))
    scale = value_scale(chart)
    if chart.stacked or (abreast == 1 and not chart.dots):
        scale = replace(scale, high=scale.high + FIGURE_ROOM * (scale.high - scale.low))
    scale = scale.divided(12).snapped()
    figures = list(map(Rounding.of(totals(chart), chart.format), totals(chart)))
    for first in range(0, count, each):
        rows = slice(first, first + each)
        part = rows_of(chart, rows)
        height = min(room / each, 0.8) * len(part.categories)
        plot = Box(left, top, frame.width - left - 1.0, height)
        used = replace(frame, height=top + height + AXIS_ROOM)
        native = NativeChart("bar", used, plot, size, scale, chart.axis, stacked=chart.stacked)
        native.legend = len(chart.series) > 1
        if chart.dots:
            native = _dots(native, part, stacks[rows], figures[rows])
        else:
            _bars(native, part, stacks[rows], figures[rows])
        native.add_to(deck.slide(chart.title, chart.caption, continued=first > 0), chart.title)


def _bars(native: NativeChart, chart: Bars, stacks: list[list[str]], figures: list[str]) -> None:
    names = native.texts("", list(map(_rejoined, chart.categories, stacks)))
    columns = [native.numbers(series.name, series.values) for series in chart.series]
    for series, values, colour in zip(chart.series, columns, series_colours(chart), strict=True):
        errors = native.errors(series)
        fill = PALE_BLUE if errors and len(columns) == 1 else colour
        native.traces.append(Trace(values, names, fill, errors))
    if chart.stacked or len(columns) == 1:
        _add_figures(native, chart, names, figures)


def _add_figures(native: NativeChart, chart: Bars, names: Range, figures: list[str]) -> None:
    """Each row's number, on an unseen bar that carries it clear of the parts or the interval."""
    span, first = native.values.high - native.values.low, chart.series[0]
    if chart.stacked:
        lengths = np.full(len(figures), FIGURE_ROOM / 2 * span)
        tags = [Tag(at, [f"Total {text}"], "inBase") for at, text in enumerate(figures) if text]
    else:
        ends = [first.values, first.upper] if len(first.upper) else [first.values]
        lengths = np.fmax.reduce(floats(ends), initial=0) + span / 200
        tags = [Tag(at, [text], "outEnd") for at, text in enumerate(figures) if text]
    # Left in the legend under a blank name: LibreOffice would remove another entry in its place.
    native.traces.append(Trace(native.numbers(" ", lengths), names, tags=tags))


def _dots(
    bars: NativeChart, chart: Bars, stacks: list[list[str]], figures: list[str]
) -> NativeChart:
    """PowerPoint has no dot plot: this is a scatter, whose names are labels of unseen points."""
    count, scale = len(stacks), bars.values
    native = replace(bars, kind="scatter", values=Scale(0, count, step=1), values_hidden=True)
    native.along, native.along_title, native.values_title = scale, chart.axis, ""
    native.texts("", chart.categories)
    places = count - 0.5 - np.arange(count)
    for at, (series, colour) in enumerate(zip(chart.series, series_colours(chart), strict=True)):
        dodge = 0.7 * ((at + 0.5) / len(chart.series) - 0.5)
        x = native.numbers(series.name, series.values)
        y = native.numbers(series.name, places - dodge)
        native.traces.append(Trace(y, x, colour, marker=7))
        if len(series.lower):  # a broken line, as LibreOffice draws no error bars along x
            ends = floats([series.lower, series.upper, [None] * count]).T
            x = native.numbers(f"{series.name}: interval", ends.ravel())
            y = native.numbers(
                "Place", np.where(np.isnan(ends), np.nan, places[:, None] - dodge).ravel()
            )
            native.traces.append(Trace(y, x, colour, line=1.25, in_legend=False))
    margins = {"Names": (scale.low, [Tag(at, lines, "l") for at, lines in enumerate(stacks)])}
    if len(chart.series) == 1:
        tags = [Tag(at, [text], "r") for at, text in enumerate(figures) if text]
        margins["Values"] = (scale.high, tags)
    for header, (edge, tags) in margins.items():
        x, y = native.numbers("Edge", [edge] * count), native.numbers(header, places)
        native.traces.append(Trace(y, x, tags=tags, in_legend=False))
    return native


def add_lines(deck: Deck, chart: Lines) -> None:
    if chart.panels:
        _add_panels(deck, chart)
        return
    frame, scale = content_box(chart.caption), value_scale(chart).divided(9).snapped()
    top, left = legend_room([series.name for series in chart.series]), scale_room(scale, SIZE) + 0.5
    width = frame.width - left - 0.2
    bottom = _names_room(chart.categories, width, SIZE) + 0.35
    plot = Box(left, top, width, frame.height - top - bottom)
    native = NativeChart("line", frame, plot, SIZE, scale, chart.y_axis, along_title=chart.x_axis)
    native.legend = len(chart.series) > 1
    _lines(native, chart)
    native.add_to(deck.slide(chart.title, chart.caption), chart.title)


def _add_panels(deck: Deck, chart: Lines) -> None:
    axes = [("Up", chart.y_axis), ("Across", chart.x_axis)]
    caption = " ".join([chart.caption, *(f"{way}: {name}." for way, name in axes if name)]).strip()
    room, scale = content_box(caption), value_scale(chart).divided(6).snapped()
    each = evenly(len(chart.series), MOST_PANELS)
    abreast = math.ceil(each / math.ceil(each / 4))
    width, height = room.width / abreast, room.height / math.ceil(each / abreast)
    size = 10 if each > 3 else SIZE
    left = scale_room(scale, size)
    bottom = min(_names_room(chart.categories, width - left - 0.2, size), height / 3)
    titles = fit_apart([series.name for series in chart.series], 0.75 * width, 2, measure(size))
    top = min(max(map(len, titles)) * line_height(size) + 0.25, height / 2)
    plot = Box(left, top, width - left - 0.2, height - top - bottom)
    for index, series in enumerate(chart.series):
        if index % each == 0:
            slide = deck.slide(chart.title, caption, continued=index > 0)
        row, column = divmod(index % each, abreast)
        frame = Box(room.left + column * width, room.top + row * height, width, height)
        title = _rejoined(series.name, titles[index])
        native = NativeChart("line", frame, plot, size, scale, title=title)
        _lines(native, replace(chart, series=[series]))
        native.add_to(slide, series.name)


def _lines(native: NativeChart, chart: Lines) -> None:
    names = native.texts(chart.x_axis, chart.categories)
    columns = [native.numbers(series.name, series.values) for series in chart.series]
    for series, values, colour in zip(chart.series, columns, series_colours(chart), strict=True):
        native.traces.append(Trace(values, names, colour, native.errors(series), marker=6, line=2))


def evenly(count: int, most: int) -> int:
    """How many to put on each slide, so that the last is not left nearly empty."""
    return math.ceil(count / math.ceil(count / max(most, 1)))


def legend_room(names: Sequence[str]) -> float:
    if len(names) < 2:
        return 0.15
    widest = max(map(measure(SIZE), names)) + 0.45
    abreast = max(1, int(10.5 / widest))
    return 0.25 + math.ceil(len(names) / abreast) * (line_height(SIZE) + 0.06)


def scale_room(scale: Scale, size: float) -> float:
    return max(map(measure(size), scale.labels)) + 0.2


def _names_room(names: Sequence[str], width: float, size: float) -> float:
    """PowerPoint wraps the names under an axis if whole words fit, and else slants them."""
    each, inches = width / len(names) - 0.05, measure(size)
    if all(inches(word) <= each for name in names for word in name.split()):
        lines = max(len(wrap(name, each, inches)) for name in names)
        return min(lines * line_height(size), 1.5) + 0.2
    return min(max(map(inches, names)), 1.5) + 0.2


def _rejoined(name: str, lines: list[str]) -> str:
    """The name for PowerPoint to wrap: as typed, unless it had to be shortened."""
    return " ".join(lines) if any("…" in line for line in lines) else name
