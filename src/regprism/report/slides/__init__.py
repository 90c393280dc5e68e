"""A PowerPoint deck: the findings, a slide for each chart, the tables, and the notes."""

from io import BytesIO
from pathlib import Path

from regprism.document import Bars, Document, HeatMap, Lines, Scatter
from regprism.report.grid import row_count
from regprism.report.slides.charts import add_bars, add_lines
from regprism.report.slides.deck import Box, Deck, content_box
from regprism.report.slides.scatter import add_scatter
from regprism.report.slides.tables import add_heat_table, add_table
from regprism.report.trimming import pictures

FIELD_WIDTH = 10.0  # inches, before it is enlarged to fill the slide


def write_deck(document: Document, path: Path) -> None:
    deck = Deck()
    deck.cover(document.title, document.scope)
    deck.bullets("Findings", document.findings, (20, 18, 16))
    for chart in pictures(document):
        match chart:
            case Bars():
                add_bars(deck, chart)
            case Lines():
                add_lines(deck, chart)
            case Scatter():
                add_scatter(deck, chart)
            case HeatMap():
                (add_heat_table if chart.numbers else _add_field)(deck, chart)
    for table in filter(row_count, document.tables):
        add_table(deck, table)
    call = [f"To reproduce this report: {document.call}"] if document.call else []
    deck.bullets("Notes", [*document.notes, *call], (16, 14, 12))
    deck.presentation.save(path)


def _add_field(deck: Deck, chart: HeatMap) -> None:
    """PowerPoint has no chart of this kind, so it is a picture."""
    from regprism.report.figures import to_png

    png, height = to_png(chart, FIELD_WIDTH)
    room = content_box(chart.caption)
    zoom = min(room.width / FIELD_WIDTH, room.height / height)
    box = Box(room.left, room.top, FIELD_WIDTH * zoom, height * zoom)
    picture = deck.slide(chart.title, chart.caption).shapes.add_picture(BytesIO(png), *box.emu)
    picture.element.xpath(".//p:cNvPr")[0].set("descr", chart.title)
