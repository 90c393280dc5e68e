"""The workbook's cell styles."""

from functools import cache
from typing import Any

from regprism.report.look import FAINT, INK, MUTED
from regprism.report.text import wrap

ROW_HEIGHT = 13  # points, for a line of text
TALLEST_ROW = 409  # that Excel allows
WIDEST_TEXT = 60  # of a column, in digits


class Styles:
    def __init__(self, book: Any) -> None:
        self.of = cache(lambda **settings: book.add_format({"valign": "top", **settings}))
        self.heading = self.of(bold=True, font_size=12, font_color=INK, text_wrap=True)
        self.bold = self.of(bold=True)
        self.text = self.of(text_wrap=True)
        self.caption = self.of(text_wrap=True, font_color=MUTED)

    def header(self, align: str) -> Any:
        placing = {"align": align, "valign": "bottom", "text_wrap": True}
        return self.of(bold=True, bg_color=FAINT, bottom=1, **placing)


def height_of(text: str, width: float) -> float:
    """Of a row that shows the text whole, in a column so many digits wide."""
    return min(TALLEST_ROW, ROW_HEIGHT * len(wrap(text, width - 1)) + 2)
