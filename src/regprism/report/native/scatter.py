"""Scatters, with their names placed as on the page."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from regprism.document import Scatter
from regprism.report.labelling import Label, Placed, place_labels
from regprism.report.look import MANY_POINTS, MUTED, RULE, series_colours
from regprism.report.native.chart import (
    SIZE,
    Box,
    Drawing,
    NativeChart,
    NativeSeries,
    Tag,
    axis_room,
    legend_room,
    measure,
    scale_room,
)
from regprism.report.scales import equalised, scatter_scales

LABEL_SIZE = 11
KEY_SHARE = 0.3  # of the width, at most


def lay_scatter(chart: Scatter, room: Box) -> Drawing:
    native, placed = _framed(chart, room)
    if placed.key:
        columns = 1 + len(placed.key) // 25
        wanted = columns * (max(map(measure(LABEL_SIZE), placed.key)) + 0.3)
        narrower = replace(room, width=room.width - min(wanted, KEY_SHARE * room.width))
        native, placed = _framed(chart, narrower)
    _add_series(native, chart, placed.labels)
    _add_guides(native, chart)
    _add_loose_text(native, placed)
    return Drawing([native], key=placed.key)


def _framed(chart: Scatter, frame: Box) -> tuple[NativeChart, Placed]:
    names = list(dict.fromkeys(series.name for series in chart.series if len(series.values)))
    top = legend_room(names, frame)
    height = frame.height - top - axis_room(SIZE)
    x, y = scatter_scales(chart)
    if chart.equal:
        x, y = equalised(x, y, min(frame.width - 1.5, 1.6 * height), height)
    y = y.divided(height / 0.4).snapped()
    x = (replace(x, step=y.step) if chart.equal else x.divided(frame.width)).snapped()
    left = scale_room(y, SIZE) + 0.5
    width = frame.width - left - 0.4
    if chart.equal:
        unit = min(width / (x.high - x.low), height / (y.high - y.low))
        left += (width - unit * (x.high - x.low)) / 2
        width, height = unit * (x.high - x.low), unit * (y.high - y.low)
    placed = place_labels(chart, x, y, (width, height), LABEL_SIZE, measure(LABEL_SIZE))
    size = LABEL_SIZE if placed.labels or placed.corners else SIZE
    plot = Box(left, top, width, height)
    frame = replace(frame, height=plot.bottom + axis_room(SIZE))
    native = NativeChart("scatter", frame, plot, size, y, chart.y_axis, x, chart.x_axis)
    native.legend, native.grid = len(names) > 1, not chart.corners
    return native, placed


def _add_series(native: NativeChart, chart: Scatter, labels: Sequence[Label]) -> None:
    last = {series.name: index for index, series in enumerate(chart.series)}
    for at, (series, colour) in enumerate(zip(chart.series, series_colours(chart), strict=True)):
        if not len(series.values):
            continue
        x, y = native.numbers(chart.x_axis, series.x), native.numbers(series.name, series.values)
        trace = NativeSeries(y, x, colour, in_legend=last[series.name] == at)
        if series.line:
            native.traces.append(replace(trace, line=2.25))
            for side, edge in [("lower", series.lower), ("upper", series.upper)]:
                if len(edge):
                    values = native.numbers(f"{series.name}: {side} limit", edge)
                    native.traces.append(NativeSeries(values, x, colour, line=0.5, in_legend=False))
            continue
        tags = [tag for label in labels if label.series == at and (tag := _attached(label))]
        size = 3 if len(series.values) > MANY_POINTS else 5 if len(series.values) > 80 else 8
        native.traces.append(replace(trace, errors=native.errors(series), marker=size, tags=tags))
        if series.rays:
            rays = [[(0, 0), point] for point in zip(series.x, series.values, strict=True)]
            native.add_strokes(series.name, rays, colour, 0.75)


def _attached(label: Label) -> Tag | None:
    """A name that stands right beside its point belongs to it, and follows edits to the data."""
    across, up = (label.centre - label.point).tolist()
    if label.needs_leader or min(abs(across), abs(up)) > 1e-6:
        return None
    if abs(across) > abs(up):
        return Tag(label.index, label.lines, "r" if across > 0 else "l")
    return Tag(label.index, label.lines, "t" if up > 0 else "b")


def _add_loose_text(native: NativeChart, placed: Placed) -> None:
    """The other names with their leaders, and the corners' names."""
    x, y = native.along, native.values
    assert x

    def in_units(inches: Any) -> Any:
        shares = np.reshape(inches, (-1, 2)) / [native.plot.width, native.plot.height]
        return [x.low, y.low] + shares * [x.high - x.low, y.high - y.low]

    loose = [label for label in placed.labels if not _attached(label)]
    leaders = [in_units([one.point, one.anchor]) for one in loose if one.needs_leader]
    native.add_strokes("Leaders", leaders, MUTED, 0.5)
    corners = [(name, centre) for name, centre in placed.corners if name]
    tags = [Tag(at, label.lines, "ctr") for at, label in enumerate(loose)]
    tags += [Tag(at, [name], "ctr", MUTED) for at, (name, _) in enumerate(corners, len(tags))]
    centres = in_units([one.centre for one in loose] + [centre for _, centre in corners])
    native.add_tags("Names", centres[:, 0], centres[:, 1], tags)


def _add_guides(native: NativeChart, chart: Scatter) -> None:
    x, y = native.along, native.values
    assert x
    guides = []
    if chart.diagonal:
        guides.append([(end, end) for end in (max(x.low, y.low), min(x.high, y.high))])
    if chart.x_guide is not None:
        guides.append([(chart.x_guide, y.low), (chart.x_guide, y.high)])
    if chart.y_guide is not None:
        guides.append([(x.low, chart.y_guide), (x.high, chart.y_guide)])
    native.add_strokes("Guides", guides, MUTED if native.grid else RULE, 1)
