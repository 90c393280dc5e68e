"""A scatter as a native chart, with its names placed as on the page."""

from dataclasses import replace
from typing import Any

from pptx.enum.text import PP_ALIGN

from regprism.document import Scatter
from regprism.report.labelling import Label, place_labels
from regprism.report.look import RULE, line_height, series_colours
from regprism.report.scales import scatter_scales
from regprism.report.slides.charts import AXIS_ROOM, SIZE, legend_room, scale_room
from regprism.report.slides.deck import Box, Deck, add_text, content_box, measure
from regprism.report.slides.native import NativeChart, Tag, Trace
from regprism.report.text import fit

LABEL_SIZE = 10
KEY_WIDTH = 4.6
MANY_POINTS = 500


def add_scatter(deck: Deck, chart: Scatter) -> None:
    room = content_box(chart.caption)
    native, labels, key = _laid_out(chart, room)
    if key:
        names = [name for series in chart.series for name in series.labels]
        width = KEY_WIDTH if len(key) > 25 else min(max(map(measure(11), names)) + 0.5, KEY_WIDTH)
        native, labels, key = _laid_out(chart, replace(room, width=room.width - width))
    _add_series(native, chart, labels)
    _add_guides(native, chart)
    slide = deck.slide(chart.title, chart.caption)
    native.add_to(slide, chart.title)
    _add_corners(slide, native, chart)
    if key:
        _add_key(slide, replace(room, left=room.left + native.frame.width, width=width), key)


def _laid_out(chart: Scatter, frame: Box) -> tuple[NativeChart, list[Label], list[str]]:
    x, y = (scale.divided(12).snapped() for scale in scatter_scales(chart))
    names = list(dict.fromkeys(series.name for series in chart.series))
    top, left = legend_room(names), scale_room(y, SIZE) + 0.5
    plot = Box(left, top, frame.width - left - 0.4, frame.height - top - AXIS_ROOM)
    area = (plot.width, plot.height)
    labels, key = place_labels(chart, x, y, area, LABEL_SIZE, measure(LABEL_SIZE))
    size = LABEL_SIZE if labels else SIZE
    native = NativeChart("scatter", frame, plot, size, y, chart.y_axis, x, chart.x_axis)
    native.legend, native.grid = len(names) > 1, not chart.corners
    return native, labels, key


def _add_series(native: NativeChart, chart: Scatter, labels: list[Label]) -> None:
    last = {series.name: index for index, series in enumerate(chart.series)}
    for at, (series, colour) in enumerate(zip(chart.series, series_colours(chart), strict=True)):
        if not len(series.values):
            continue
        x, y = native.numbers(chart.x_axis, series.x), native.numbers(series.name, series.values)
        trace = Trace(y, x, colour, in_legend=last[series.name] == at)
        if series.line:
            native.traces.append(replace(trace, line=2.25))
            for side, edge in [("lower", series.lower), ("upper", series.upper)]:
                if len(edge):
                    values = native.numbers(f"{series.name}: {side} limit", edge)
                    native.traces.append(Trace(values, x, colour, line=0.5, in_legend=False))
        else:
            tags = [_tag(label, native.frame) for label in labels if label.series == at]
            size = 3 if len(series.values) > MANY_POINTS else 7
            errors = native.errors(series)
            native.traces.append(replace(trace, errors=errors, marker=size, tags=tags))


def _tag(label: Label, frame: Box) -> Tag:
    across, up = (label.centre - label.point).tolist()
    if not label.needs_leader and abs(up) < 1e-6:
        return Tag(label.index, label.lines, "r" if across > 0 else "l")
    if not label.needs_leader and abs(across) < 1e-6:
        return Tag(label.index, label.lines, "t" if up > 0 else "b")
    return Tag(label.index, label.lines, "ctr", (across / frame.width, -up / frame.height))


def _add_guides(native: NativeChart, chart: Scatter) -> None:
    assert native.along
    across, up = [native.along.low, native.along.high], [native.values.low, native.values.high]
    guides: list[tuple[Any, Any]] = [(across, across)] if chart.diagonal else []
    if chart.x_guide is not None:
        guides.append(([chart.x_guide] * 2, up))
    if chart.y_guide is not None:
        guides.append((across, [chart.y_guide] * 2))
    for ends_x, ends_y in guides:
        x, y = native.numbers("Guide", ends_x), native.numbers("Guide", ends_y)
        native.traces.append(Trace(y, x, RULE, line=1, in_legend=False))


def _add_corners(slide: Any, native: NativeChart, chart: Scatter) -> None:
    plot, width, height = native.plot, native.plot.width / 2 - 0.08, line_height(LABEL_SIZE)
    for index, name in enumerate(chart.corners):
        right, low = index % 2, index // 2
        left = native.frame.left + plot.left + 0.08 + right * width
        top = native.frame.top + plot.top + 0.05 + low * (plot.height - height - 0.1)
        align = PP_ALIGN.RIGHT if right else PP_ALIGN.LEFT
        add_text(slide, Box(left, top, width, height), [name], LABEL_SIZE, align, bold=True)


def _add_key(slide: Any, box: Box, key: list[str]) -> None:
    """In one column if that leaves it readable, or else in two."""
    columns = 1 if len(key) * line_height(8) <= box.height else 2
    each, width = -(-len(key) // columns), box.width / columns
    size = min(11, int(box.height / each / line_height(1)))
    for index in range(columns):
        entries = key[index * each : (index + 1) * each]
        lines = [fit(entry, width - 0.1, 1, measure(size))[0] for entry in entries]
        add_text(slide, replace(box, left=box.left + index * width, width=width), lines, size)
