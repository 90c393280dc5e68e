"""Charts laid out for Office to draw, on a slide or a sheet. Lengths are inches."""

from regprism.document import Bars, Chart, HeatMap, Lines, Scatter, Waterfall
from regprism.report.native.bars import lay_bars, lay_waterfall
from regprism.report.native.chart import Box, Drawing
from regprism.report.native.lines import lay_lines
from regprism.report.native.scatter import lay_scatter


def lay_out(chart: Chart, room: Box) -> list[Drawing]:
    """A trimmed chart, in as many parts as it needs to fit the room."""
    if isinstance(chart, Bars):
        return lay_bars(chart, room)
    if isinstance(chart, Waterfall):
        return [lay_waterfall(chart, room)]
    if isinstance(chart, Lines):
        return lay_lines(chart, room)
    assert isinstance(chart, Scatter), "Office has no heat map"
    return [lay_scatter(chart, room)]


def caption_of(chart: Chart) -> str:
    """With what Office's form of the chart has no other place for."""
    if isinstance(chart, HeatMap) and chart.numbers and chart.legend:
        return f"{chart.legend}. {chart.caption}".strip()
    if isinstance(chart, Lines) and chart.panels:
        axes = [("Up", chart.y_axis), ("Across", chart.x_axis)]
        return " ".join([chart.caption, *(f"{way}: {name}." for way, name in axes if name)]).strip()
    return chart.caption
