"""A 16:9 deck in our look, and the text on its slides. Lengths are inches."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from pptx import Presentation
from pptx.enum.dml import MSO_THEME_COLOR
from pptx.enum.text import PP_ALIGN
from pptx.opc.constants import RELATIONSHIP_TYPE
from pptx.oxml import parse_xml
from pptx.util import Inches, Pt

from regprism.report.look import INK, MUTED, SERIES, line_height
from regprism.report.templating import render
from regprism.report.text import Measure, fit, visible, width, wrap

WIDTH, HEIGHT = 13.333, 7.5
MARGIN = 0.6
ROOM = WIDTH - 2 * MARGIN
TITLE_TOP, BODY_TOP, BODY_BOTTOM = 0.35, 1.35, 7.1
COVER, BULLETS, TITLE_ONLY = range(3)  # the layouts kept

# Near enough to Arial's widths, in font sizes.
_ADVANCES = (
    dict.fromkeys("ABCDEFGHKNOPQRSTUVXYZ&w", 0.72)
    | dict.fromkeys("MWm%@…", 0.92)
    | dict.fromkeys(" !'(),-./:;I[]fijlrt\"*", 0.31)
)


def measure(size: float, bold: bool = False) -> Measure:
    inches = size / 72 * (1.09 if bold else 1.02)
    return lambda text: inches * _advance(text)


@lru_cache(maxsize=10_000)
def _advance(text: str) -> float:
    return sum(_ADVANCES.get(char) or 0.556 * width(char) for char in text)


@dataclass(frozen=True)
class Box:
    left: float
    top: float
    width: float
    height: float

    @property
    def emu(self) -> tuple[int, ...]:
        return tuple(map(Inches, (self.left, self.top, self.width, self.height)))


class Deck:
    def __init__(self) -> None:
        self.presentation: Any = Presentation()
        self.presentation.slide_width, self.presentation.slide_height = (
            Inches(WIDTH),
            Inches(HEIGHT),
        )
        self.presentation.element.sldSz.attrib.pop("type")  # still says 4:3
        layouts = self.presentation.slide_layouts
        for layout in [layout for at, layout in enumerate(layouts) if at not in (0, 1, 5)]:
            layouts.remove(layout)
        _restyle(self.presentation.slide_master)

    def cover(self, title: str, scope: str) -> None:
        slide = self._add(COVER)
        _write_fitted(slide.shapes.title, title, (36, 28, 22), 2.2, bold=True)
        _write_fitted(slide.placeholders[1], scope, (18, 14), 2.6)
        properties = self.presentation.core_properties
        properties.title = visible(title)[:255]
        properties.author = properties.last_modified_by = properties.comments = ""

    def bullets(self, title: str, sentences: Sequence[str], sizes: Sequence[float]) -> None:
        """In the largest size that needs no more slides than the smallest would."""
        layouts = {size: _bullet_pages(sentences, size) for size in sizes}
        size = min(layouts, key=lambda size: len(layouts[size]))
        for index, page in enumerate(layouts[size]):
            body = self._titled(BULLETS, title, continued=index > 0).placeholders[1].text_frame
            for at, text in enumerate(page):
                _write_run(body.add_paragraph() if at else body.paragraphs[0], text, size)

    def slide(self, title: str, caption: str, continued: bool = False) -> Any:
        """A slide whose content goes in `content_box(caption)`."""
        slide = self._titled(TITLE_ONLY, title, continued)
        if caption:
            box = Box(MARGIN, BODY_TOP, ROOM, content_box(caption).top - BODY_TOP - 0.1)
            add_text(slide, box, [caption], 13)
        return slide

    def _titled(self, layout: int, title: str, continued: bool) -> Any:
        slide = self._add(layout)
        title = f"{title} (continued)" if continued else title
        _write_fitted(slide.shapes.title, title, (24, 20, 17), BODY_TOP - TITLE_TOP - 0.1, True)
        return slide

    def _add(self, layout: int) -> Any:
        return self.presentation.slides.add_slide(self.presentation.slide_layouts[layout])


def content_box(caption: str) -> Box:
    lines = len(wrap(caption, ROOM, measure(13))) if caption else 0
    top = BODY_TOP + min(lines, 10) * line_height(13) + 0.15
    return Box(MARGIN, top, ROOM, BODY_BOTTOM - top)


def add_text(
    slide: Any,
    box: Box,
    paragraphs: Sequence[str],
    size: float,
    align: PP_ALIGN = PP_ALIGN.LEFT,
    bold: bool = False,
) -> None:
    frame = slide.shapes.add_textbox(*box.emu).text_frame
    frame.word_wrap = True
    frame.margin_left = frame.margin_right = frame.margin_top = frame.margin_bottom = 0
    for index, text in enumerate(paragraphs):
        paragraph = frame.add_paragraph() if index else frame.paragraphs[0]
        paragraph.alignment = align
        font = _write_run(paragraph, text, size)
        font.color.theme_color, font.bold = MSO_THEME_COLOR.TEXT_2, bold


def _bullet_pages(sentences: Sequence[str], size: float) -> list[list[str]]:
    room, line = BODY_BOTTOM - BODY_TOP, line_height(size)
    most = int(room / line) - 1
    pages: list[list[str]] = []
    used = room
    for sentence in map(visible, sentences):
        lines = wrap(sentence, ROOM - 0.3, measure(size))
        for first in range(0, len(lines), most):  # once, unless it is longer than a slide
            passage = lines[first : first + most]
            needed = len(passage) * line + 0.14
            if used + needed > room:
                pages.append([])
                used = 0.0
            pages[-1].append(sentence if len(lines) <= most else " ".join(passage))
            used += needed
    return pages


def _write_fitted(
    shape: Any, text: str, sizes: Sequence[float], height: float, bold: bool = False
) -> None:
    """In the largest size that fits; shortened if none does."""
    text = visible(text)
    for size in sizes:
        inches, most = measure(size, bold), int(height / line_height(size))
        if len(wrap(text, ROOM, inches)) <= most:
            break
    else:
        text = " ".join(fit(text, ROOM, most, inches))
    _write_run(shape.text_frame.paragraphs[0], text, size)


def _write_run(paragraph: Any, text: str, size: float) -> Any:
    run = paragraph.add_run()
    run.text, run.font.size = text, Pt(size)
    return run.font


def _restyle(master: Any) -> None:
    """The look lives in the master and its theme, so slides that the user adds share it."""
    cover = master.slide_layouts[COVER]
    boxes = [
        (master.placeholders[0], Box(MARGIN, TITLE_TOP, ROOM, BODY_TOP - TITLE_TOP - 0.08), "b"),
        (master.placeholders[1], Box(MARGIN, BODY_TOP + 0.1, ROOM, BODY_BOTTOM - BODY_TOP), "t"),
        (cover.placeholders[0], Box(MARGIN, 1.4, ROOM, 2.2), "b"),
        (cover.placeholders[1], Box(MARGIN, 3.8, ROOM, 2.6), "t"),
    ]
    for shape, box, anchor in boxes:
        shape.left, shape.top, shape.width, shape.height = box.emu
        shape.element.txBody.bodyPr.attrib.update({"lIns": "0", "rIns": "0", "anchor": anchor})
    for footer in list(master.placeholders)[2:]:  # from 4:3 to 16:9
        footer.left, footer.width = footer.left * 4 // 3, footer.width * 4 // 3
    subtitle = cover.placeholders[1].element.xpath(".//a:lvl1pPr")[0]
    subtitle.set("algn", "l")
    colour = subtitle.find(".//{*}schemeClr")
    colour.clear()
    colour.set("val", "tx2")
    styles = master.element.xpath("p:txStyles")[0]
    master.element.replace(styles, parse_xml(render("master.xml")))

    theme = master.part.part_related_by(RELATIONSHIP_TYPE.THEME)
    xml = theme.blob.decode().replace('typeface="Calibri"', 'typeface="Arial"')
    accents = {f"accent{index + 1}": colour for index, colour in enumerate(SERIES[:6])}
    for name, colour in {"dk1": INK, "dk2": MUTED, **accents}.items():
        entry = f'<a:{name}><a:srgbClr val="{colour[1:]}"/></a:{name}>'
        xml = re.sub(f"<a:{name}>.*?</a:{name}>", entry, xml, flags=re.DOTALL)
    theme.blob = xml.encode()
