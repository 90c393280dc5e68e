"""Bars, dots and waterfalls."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import chain

import numpy as np

from regprism.document import Bars, Waterfall
from regprism.report.look import MUTED, RULE, bar_colours, line_height, series_colours
from regprism.report.native.chart import (
    Box,
    CellRange,
    Drawing,
    NativeChart,
    NativeSeries,
    Tag,
    axis_room,
    legend_room,
    measure,
    rejoined,
)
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
from regprism.report.scales import AxisScale, value_scale
from regprism.report.text import fit_apart
from regprism.report.trimming import rows_of

SIZES = (14, 12, 11, 10, 9, 8)
PAGED_SIZE = 11  # if even the smallest needs more than one slide
CUT_SIZE = 10  # of names that are cut short
NAME_SHARES = (0.4, 0.5)  # of the width, at most
MOST_LINES = 5
TALLEST_ROW = 0.9
SLACK = 1.12  # for wrapped names: if a wider font takes a line more, LibreOffice hides some


@dataclass(frozen=True)
class Lanes:
    """A row for each name, so many to a slide."""

    size: float
    stacks: list[list[str]]
    plot: Box  # of a full slide
    each: int

    @classmethod
    def of(cls, names: Sequence[str], room: Box, top: float, least: float = 0.0) -> "Lanes":
        """In the largest text that puts them all on one slide. A row's `least` grows with it."""

        def sized(size: float, share: float, lines: int = MOST_LINES) -> "Lanes":
            stacks = fit_apart(names, share * room.width, lines, measure(size))
            deepest = max(map(len, stacks))
            widest = max(measure(size)(line) for stack in stacks for line in stack)
            left = widest * (SLACK if deepest > 1 else 1) + 0.3
            row = max(deepest * line_height(size) + 0.02, least * max(size / CUT_SIZE, 1))
            depth = room.height - top - axis_room(size)
            each = min(max(int(depth / row), 1), len(names))
            height = min(depth, each * max(row, TALLEST_ROW))
            return cls(size, stacks, Box(left, top, room.width - left - 0.4, height), each)

        whole = (sized(size, share) for size in SIZES for share in NAME_SHARES)
        # A title may speak of the last row, so long names give way before any row does. A few of
        # them also give way before all the text is made small.
        cut = [sized(CUT_SIZE, max(NAME_SHARES), lines) for lines in (2, 1)]
        long = sum(stack != [name] for stack, name in zip(cut[-1].stacks, names, strict=True))
        few = 0 < 2 * long < len(names)
        tries = chain((lanes for lanes in whole if not few or lanes.size >= CUT_SIZE), cut)
        fitting = (lanes for lanes in tries if lanes.each == len(names))
        return next(fitting, None) or sized(PAGED_SIZE, max(NAME_SHARES))

    def chart(self, room: Box, count: int, scale: AxisScale, axis: str) -> NativeChart:
        plot = replace(self.plot, height=self.plot.height * count / self.each)
        frame = replace(room, height=plot.bottom + axis_room(self.size))
        return NativeChart("bar", frame, plot, self.size, scale, axis)

    def room_for(self, figures: Sequence[str]) -> float:
        return min(max(map(measure(self.size), figures), default=0) + 0.15, self.plot.width / 3)

    def widened(self, scale: AxisScale, figures: Sequence[str]) -> AxisScale:
        """With room for the figures after the longest bar."""
        share = self.room_for(figures) / (self.plot.width - self.room_for(figures))
        high = scale.high + (share * (scale.high - scale.low) if figures else 0)
        snapped = replace(scale, high=high).divided(self.plot.width / 0.9).snapped()
        return replace(snapped, high=high) if figures else snapped


def lay_bars(chart: Bars, room: Box) -> list[Drawing]:
    top = legend_room([series.name for series in chart.series], room)
    abreast = 1 if chart.stacked else len(chart.series)
    over_whisker = OVER_WHISKER if has_intervals(chart) and not chart.dots else 0
    lanes = Lanes.of(chart.categories, room, top, least=max(0.08 * abreast, over_whisker))
    figures = ["  ".join(filter(None, pair)) for pair in row_figures(chart)]
    if chart.stacked:
        figures = [figure and f"Total {figure}" for figure in figures]
    if chart.dots:  # their figures stand beyond the plot
        width = lanes.plot.width - lanes.room_for(figures)
        lanes = replace(lanes, plot=replace(lanes.plot, width=width))
    within = figures if abreast == 1 and not chart.dots else bar_figures(chart)[0]
    scale = value_scale(chart)
    if any(bar_figures(chart)):
        scale = with_room_at_tips(scale, chart, lanes.room_for(within) / lanes.plot.width)
        scale = replace(scale, high=value_scale(chart).high)
    scale = lanes.widened(scale, within)
    drawings = []
    for first in range(0, len(chart.categories), lanes.each):
        rows = slice(first, first + lanes.each)
        part = rows_of(chart, rows)
        native = lanes.chart(room, len(part.categories), scale, chart.axis)
        native.stacked, native.legend = chart.stacked, len(chart.series) > 1
        draw = _dots if chart.dots else _bars
        reach = f"{first + len(part.categories)} of {len(chart.categories)} rows"
        drawings.append(replace(draw(native, part, lanes.stacks[rows], figures[rows]), reach=reach))
    return drawings


def _bars(native: NativeChart, chart: Bars, stacks: list[list[str]], figures: list[str]) -> Drawing:
    labels = list(map(rejoined, chart.categories, stacks))
    if len(chart.series) > 1 and not chart.stacked:  # no one bar can carry the row's mark
        labels = [f"{name}  {mark}".strip() for name, mark in zip(labels, figures, strict=True)]
    names = native.texts("", labels)
    columns = [native.numbers(series.name, series.values) for series in chart.series]
    each = zip(chart.series, columns, bar_colours(chart), bar_figures(chart), strict=True)
    for series, values, fills, own in each:
        usual, errors = max(fills, key=fills.count), native.errors(series)
        texts = figures if len(columns) == 1 and not chart.stacked else own
        raised = ["\N{NO-BREAK SPACE}"] if errors else []  # a blank line lifts it over the whisker
        tags = [Tag(at, [text, *raised], "outEnd") for at, text in enumerate(texts) if text]
        native.traces.append(NativeSeries(values, names, usual, errors, tags=tags, fills=fills))
    if chart.stacked:
        _add_figures(native, names, figures)
    if chart.guide is None:
        return Drawing([native])
    frame, plot = native.frame, native.plot
    left = frame.left + plot.left + plot.width * float(native.values.share(chart.guide))
    return Drawing([native], rule=Box(left, frame.top + plot.top, 0, plot.height))


def _add_figures(native: NativeChart, names: CellRange, figures: Sequence[str]) -> None:
    """Each row's figure, on an unseen bar that is stacked after its parts."""
    lengths = np.full(len(figures), (native.values.high - native.values.low) / 25)
    tags = [Tag(at, [text], "inBase") for at, text in enumerate(figures) if text]
    # Left in the legend under a blank name: LibreOffice would remove another entry in its place.
    native.traces.append(NativeSeries(native.numbers(" ", lengths), names, tags=tags))


def _dots(bars: NativeChart, chart: Bars, stacks: list[list[str]], figures: list[str]) -> Drawing:
    """Office has no dot plot: this is a scatter, whose names are labels of unseen points."""
    count, scale = len(stacks), bars.values
    native = replace(bars, kind="scatter", values=AxisScale(0, count, step=1), values_hidden=True)
    native.along, native.along_title, native.values_title = scale, chart.axis, ""
    native.texts("", chart.categories)
    places = count - 0.5 - np.arange(count)
    dodge = 0 if is_joined(chart) else 0.7
    if not dodge:
        links = np.array([[series.values, places] for series in chart.series]).transpose(2, 0, 1)
        native.add_strokes("Change", links, RULE, 2)
    colours = zip(chart.series, series_colours(chart), bar_colours(chart), strict=True)
    for at, (series, usual, fills) in enumerate(colours):
        y = places - dodge * ((at + 0.5) / len(chart.series) - 0.5)
        for index, colour in enumerate(sorted(set(fills), key=lambda fill: fill != usual)):
            x = np.where(np.array(fills) == colour, floats(series.values), np.nan)
            along, values = native.numbers(series.name, x), native.numbers(series.name, y)
            native.traces.append(NativeSeries(values, along, colour, marker=8, in_legend=not index))
            if len(series.lower):  # LibreOffice draws no error bars along x
                ends = np.array([[series.lower, y], [series.upper, y]]).transpose(2, 0, 1)
                native.add_strokes(f"{series.name}: interval", ends[~np.isnan(x)], colour, 1.5)
    if chart.guide is not None:
        native.add_strokes("Guide", [[(chart.guide, 0), (chart.guide, count)]], MUTED, 1)
    names = [Tag(at, lines, "l") for at, lines in enumerate(stacks)]
    inside = (scale.high - scale.low) / 1e6  # a point that rounding puts outside loses its label
    native.add_tags("Names", [scale.low + inside] * count, places, names)
    after = [Tag(at, [text], "r") for at, text in enumerate(figures) if text]
    native.add_tags("Figures", [scale.high - inside] * count, places, after)
    return Drawing([native])


def lay_waterfall(chart: Waterfall, room: Box) -> Drawing:
    """Each bar floats on an unseen one. Bars stack away from zero, so one across it is two."""
    steps = Steps.of(chart)
    lanes = Lanes.of(steps.names, room, top=0.15)
    lanes = replace(lanes, each=len(steps.names))
    # A figure's bar starts at zero when its row lies below that.
    scale = replace(steps.scale, high=max(steps.scale.high, 0))
    native = lanes.chart(room, lanes.each, lanes.widened(scale, steps.figures), chart.axis)
    native.stacked = True
    names = native.texts("", list(map(rejoined, steps.names, lanes.stacks)))
    low, high = steps.lows, steps.highs
    native.traces.append(
        NativeSeries(native.numbers("From", low.clip(min=0) + high.clip(max=0)), names)
    )
    sides = {
        "Above zero": high.clip(min=0) - low.clip(min=0),
        "Below zero": low.clip(max=0) - high.clip(max=0),
    }
    for name, lengths in sides.items():
        native.traces.append(
            NativeSeries(native.numbers(name, lengths), names, fills=steps.colours)
        )
    _add_figures(native, names, steps.figures)
    return Drawing([native])
