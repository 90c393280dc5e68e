"""The sheet of pictures: Excel's own charts, heat maps as shaded cells, and field maps."""

from collections.abc import Sequence
from io import BytesIO
from typing import Any

import numpy as np

from regprism.document import Bars, Chart, HeatMap
from regprism.report.cells import write_text
from regprism.report.grid import measured
from regprism.report.look import FAINT, INK, MUTED, RULE, Shading
from regprism.report.native import caption_of, lay_out
from regprism.report.native.chart import Box, CellRange, Drawing, NativeChart, NativeSeries
from regprism.report.rounding import Rounding
from regprism.report.scales import AxisScale
from regprism.report.trimming import MOST_COLUMNS
from regprism.report.workbook.styles import Styles, height_of

WIDTH, HEIGHT = 10.0, 5.0  # inches
NAMES, CELL, CELLS = 42, 12, 9  # in digits, a first column and those of a heat map; and how many
PAGE = NAMES + CELLS * CELL  # a little wider than a chart
PIXELS = 96  # in an inch
ROW = 18  # points
PAGE_ROWS = 58
POSITIONS = {"ctr": "center", "l": "left", "r": "right", "t": "above", "b": "below"} | {
    "inBase": "inside_base",
    "outEnd": "outside_end",
}
NONE = {"none": True}


class Pictures:
    """Fills one sheet with charts from the top down, and another with the cells behind them."""

    def __init__(self, book: Any, styles: Styles, sheet: Any, cells: Any) -> None:
        self._book, self._styles, self._sheet, self._cells = book, styles, sheet, cells
        self._row = self._cells_row = 0

    def write(self, charts: Sequence[Chart]) -> None:
        self._sheet.set_column(0, 0, NAMES)
        self._sheet.set_column(1, MOST_COLUMNS, CELL)
        self._sheet.set_default_row(ROW)
        self._cells.set_column(0, 40, 16)
        breaks = [0]
        for chart in charts:
            first = self._row
            self._paragraph(chart.title, self._styles.heading, PAGE / 1.35)
            self._paragraph(f"{caption_of(chart)} {chart.remark}".strip(), self._styles.caption)
            if isinstance(chart, HeatMap):
                (self._shaded if chart.numbers else self._image)(chart)
            else:
                rows = len(chart.categories) if isinstance(chart, Bars) else 0
                for drawing in lay_out(chart, Box(0, 0, WIDTH, max(HEIGHT, 1.5 + 0.25 * rows))):
                    self._drawing(drawing, chart.title)
            if first and self._row > breaks[-1] + PAGE_ROWS:
                breaks.append(first)
        self._sheet.set_h_pagebreaks(breaks[1:])

    def _paragraph(self, text: str, style: Any, width: float = PAGE) -> None:
        self._sheet.set_row(self._row, 1.25 * height_of(text, width))
        self._sheet.merge_range(self._row, 0, self._row, CELLS, "", style)
        write_text(self._sheet, self._row, 0, text, style)
        self._row += 1

    def _pass(self, inches: float) -> None:
        self._row += int(inches * 72 / ROW) + 2

    def _shaded(self, chart: HeatMap) -> None:
        """Real numbers: marks and brackets are part of a cell's format."""
        sheet, styles, shade = self._sheet, self._styles, Shading.of(chart).under_text
        corner = " / ".join(filter(None, [chart.y_axis, chart.x_axis]))
        for place, name in enumerate([corner, *chart.columns]):
            write_text(sheet, self._row, place, name, styles.header("center" if place else "left"))
        sheet.set_row(self._row, max(ROW, *(height_of(name, CELL) for name in chart.columns)))
        form, shaded = Rounding.of(chart.values, chart.format, digits=2).excel, measured(chart)
        for row, name in enumerate(chart.rows):
            self._row += 1
            write_text(sheet, self._row, 0, name, styles.text)
            sheet.set_row(self._row, max(ROW, height_of(name, NAMES)))
            for place in np.flatnonzero(~np.isnan(chart.values[row])).tolist():
                colour = shade(shaded[row, place])
                before, after = ("", "") if colour else ("[", "]")
                after += chart.marks[row][place] if chart.marks else ""
                look = {"bg_color": colour} if colour else {}
                style = styles.of(num_format=_between(form, before, after), align="center", **look)
                sheet.write_number(self._row, place + 1, chart.values[row, place], style)
        self._row += 2

    def _image(self, chart: HeatMap) -> None:
        from regprism.report.figures import to_png

        png, height = to_png(chart, 0.85 * WIDTH)
        options = {"image_data": BytesIO(png), "description": chart.title}
        self._sheet.insert_image(self._row, 0, "picture.png", options)
        self._pass(height)

    def _drawing(self, drawing: Drawing, title: str) -> None:
        for native in drawing.charts:
            write_text(self._cells, self._cells_row, 0, native.title or title, self._styles.bold)
            native.write_cells(self._cells, self._cells_row + 1)
            chart = _chart(self._book, native, self._cells.name, self._cells_row + 1)
            options = {**_offset(native.frame), "description": native.title or title}
            self._sheet.insert_chart(self._row, 0, chart, options)
            self._cells_row += native.rows + 3
        if rule := drawing.rule:  # a text box without width is the only line that XlsxWriter draws
            size = {"width": 1, "height": round(rule.height * PIXELS)}
            look = {"line": NONE, "fill": {"color": MUTED}}
            self._sheet.insert_textbox(self._row, 0, "", _offset(rule) | size | look)
        self._pass(max(native.frame.bottom for native in drawing.charts))
        if drawing.key:
            self._paragraph("   ".join(drawing.key), self._styles.text)


def _between(number_format: str, before: str, after: str) -> str:
    start, end = ("".join(f"\\{char}" for char in text) for text in (before, after))
    return f"{start}{number_format}{end};{start}-{number_format}{end}"


def _offset(box: Box) -> dict[str, Any]:
    return {"x_offset": round(box.left * PIXELS), "y_offset": round(box.top * PIXELS)}


def _chart(book: Any, native: NativeChart, sheet: str, top: int) -> Any:
    """`top` is the row of the headers of its cells."""
    subtypes = {"scatter": "straight_with_markers", "bar": "stacked" if native.stacked else None}
    chart = book.add_chart({"type": native.kind, "subtype": subtypes.get(native.kind)})
    for trace in native.traces:
        chart.add_series(_series(native, trace, sheet, top))
    frame, plot = native.frame, native.plot
    chart.set_size({"width": frame.width * PIXELS, "height": frame.height * PIXELS})
    across = {"x": plot.left / frame.width, "width": plot.width / frame.width}
    down = {"y": plot.top / frame.height, "height": plot.height / frame.height}
    chart.set_plotarea(
        {"layout": across | down, "border": NONE if native.grid else {"color": RULE}}
    )
    chart.set_chartarea({"border": NONE})
    title = {"name": _literal(native.title), "name_font": _font(native, INK)}
    chart.set_title(title if native.title else NONE)
    unlisted = [index for index, trace in enumerate(native.traces) if not trace.in_legend]
    legend = {"position": "top", "font": _font(native, INK), "delete_series": unlisted}
    chart.set_legend(legend if native.legend else NONE)

    values = _axis(native, native.values_title, native.values)
    along = _axis(native, native.along_title, native.along)
    if native.values_hidden:
        values |= {"visible": False, "major_gridlines": {"visible": False}}
    if native.kind == "bar":  # the first bar is on top, and the values stay at the bottom
        along |= {"reverse": True, "interval_unit": 1, "crossing": "max"}
        values |= {"label_position": "next_to"}
    x_axis, y_axis = (values, along) if native.kind == "bar" else (along, values)
    chart.set_x_axis(x_axis)
    chart.set_y_axis(y_axis)
    return chart


def _axis(native: NativeChart, title: str, scale: AxisScale | None) -> dict[str, Any]:
    axis = {
        "name": _literal(title) or None,
        "name_font": _font(native, MUTED),
        "num_font": _font(native, MUTED if scale else INK),
        "label_position": "low",
        "major_tick_mark": "none",
        "line": NONE if scale else {"color": RULE},
        "major_gridlines": {"visible": bool(scale and native.grid), "line": {"color": FAINT}},
    }
    if scale is None:
        return axis
    limits = {"min": scale.low, "max": scale.high, "major_unit": scale.step}
    return axis | limits | {"num_format": scale.excel}


def _series(native: NativeChart, trace: NativeSeries, sheet: str, top: int) -> dict[str, Any]:
    def cells(column: CellRange) -> str:
        return f"='{sheet}'!${column.letter}${top + 2}:${column.letter}${top + 1 + native.rows}"

    fill = {"color": trace.colour} if trace.colour else NONE
    series: dict[str, Any] = {
        "name": [sheet, top, trace.values.place],
        "categories": cells(trace.along),
        "values": cells(trace.values),
    }
    if native.kind == "bar":
        points = [{"fill": {"color": colour}} for colour in trace.fills]
        series |= {"fill": fill, "points": points, "gap": 45, "overlap": native.overlap}
    else:
        marker = {"type": "circle", "size": trace.marker, "fill": fill, "border": NONE}
        series["marker"] = marker if trace.marker else {"type": "none"}
        series["line"] = {"color": trace.colour, "width": trace.line} if trace.line else NONE
    if trace.errors:
        series["x_error_bars" if native.kind == "bar" else "y_error_bars"] = {
            "type": "custom",
            "plus_values": cells(trace.errors[0]),
            "minus_values": cells(trace.errors[1]),
            "end_style": 0,
            "line": {"color": INK if native.kind == "bar" else trace.colour},
        }
    if trace.tags:
        labels: list[dict[str, Any]] = [{"delete": True} for _ in trace.values.values]
        for tag in trace.tags:
            labels[tag.index] = {
                "value": _literal("\n".join(tag.lines)),
                "position": POSITIONS[tag.position],
                "font": _font(native, tag.colour),
            }
        series["data_labels"] = {"value": True, "custom": labels}
    return series


def _font(native: NativeChart, colour: str) -> dict[str, Any]:
    return {"name": "Arial", "size": native.size, "color": colour, "bold": False}


def _literal(text: str) -> str:
    """XlsxWriter takes text such as "Wow!A1" for a reference, unless an unseen joiner parts it."""
    return text.replace("!", "!\N{WORD JOINER}")
