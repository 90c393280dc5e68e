"""Charts on a slide: PowerPoint's own, or an image where it has none of the kind."""

from dataclasses import dataclass, replace
from io import BytesIO
from typing import Any

from pptx.enum.chart import XL_CHART_TYPE
from xlsxwriter import Workbook

from regprism.document import HeatMap
from regprism.report.look import MUTED, line_height
from regprism.report.native.chart import Box, Drawing, NativeChart, measure
from regprism.report.slides.deck import Deck
from regprism.report.slides.palette import Palette
from regprism.report.templating import render
from regprism.report.text import fit, wrap

FIELD_WIDTH = 8.5  # inches, before it is enlarged to fill the slide


@dataclass(frozen=True)
class Embedded:
    """All that python-pptx asks of a chart's data. Its own charts have no error bars."""

    chart: NativeChart
    palette: Palette

    def xml_bytes(self, _: XL_CHART_TYPE) -> bytes:
        return render("chart.xml", chart=self.chart, palette=self.palette).encode()

    @property
    def xlsx_blob(self) -> bytes:
        """The workbook behind "Edit Data"."""
        blob = BytesIO()
        with Workbook(blob, {"in_memory": True}) as book:
            sheet = book.add_worksheet("Sheet1")
            sheet.set_column(0, len(self.chart.columns), 18)
            self.chart.write_cells(sheet)
        return blob.getvalue()


def add_drawing(deck: Deck, drawing: Drawing, description: str, slide: Any) -> None:
    for chart in drawing.charts:
        data = Embedded(chart, deck.palette)
        shape = slide.shapes.add_chart(XL_CHART_TYPE.BAR_CLUSTERED, *deck.place(chart.frame), data)
        _describe(shape, chart.title or description)
    if drawing.rule:
        deck.rule(slide, drawing.rule, MUTED, 1)
    if drawing.key:
        frame = drawing.charts[0].frame
        box = replace(frame, left=frame.right, width=deck.room.right - frame.right)
        _add_key(deck, slide, box, list(drawing.key))


def add_field(deck: Deck, chart: HeatMap, room: Box, slide: Any) -> None:
    from regprism.report.figures import to_png

    png, height = to_png(chart, FIELD_WIDTH)
    zoom = min(room.width / FIELD_WIDTH, room.height / height)
    width = FIELD_WIDTH * zoom
    box = Box(room.left + (room.width - width) / 2, room.top, width, height * zoom)
    _describe(slide.shapes.add_picture(BytesIO(png), *deck.place(box)), chart.title)


def _describe(shape: Any, description: str) -> None:
    """For a screen reader."""
    shape.element.xpath(".//p:cNvPr")[0].set("descr", description)


def _add_key(deck: Deck, slide: Any, box: Box, key: list[str]) -> None:
    """In the largest text that holds every name whole; failing that, each on one line."""
    for columns, size in [(1, 11), (1, 9), (2, 9), (2, 8), (2, 7)]:
        each, width = -(-len(key) // columns), box.width / columns - 0.1
        lines = [len(wrap(entry, width, measure(size))) for entry in key]
        if max(sum(lines[:each]), sum(lines[each:])) * line_height(size) <= box.height:
            break
    else:
        key = [fit(entry, width, 1, measure(size))[0] for entry in key]
    for index in range(columns):
        column = replace(box, left=box.left + index * (width + 0.1), width=width)
        deck.text(slide, column, key[index * each : (index + 1) * each], size)
