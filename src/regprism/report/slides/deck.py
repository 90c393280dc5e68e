"""A presentation being filled, and the text on its slides. Lengths are inches."""

from collections.abc import Sequence
from copy import deepcopy
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from pptx.enum.shapes import MSO_CONNECTOR
from pptx.enum.text import MSO_ANCHOR
from pptx.opc.constants import RELATIONSHIP_TYPE
from pptx.oxml import parse_xml
from pptx.oxml.ns import nsdecls
from pptx.util import Inches, Pt

from regprism.report.look import INK, MUTED, line_height
from regprism.report.native.chart import Box, measure, rejoined
from regprism.report.slides.layouts import TITLES, Layouts, SlideLayout, kind_of
from regprism.report.slides.palette import TEXT_STYLE, Palette
from regprism.report.text import fit, visible, wrap

CAPTION_SIZE, MOST_CAPTION_LINES = 13, 4
FOOT_SIZE = 10
LARGEST_TITLE, LARGEST_COVER = 28, 44
SMALLEST = 11  # of titles and sentences
SPACING = 0.7  # after a paragraph, in font sizes
BULLET_ROOM = 0.45


class Deck:
    def __init__(self, presentation: Any, title: str) -> None:
        self.presentation, self._layouts = presentation, Layouts.of(presentation)
        self.palette, self.room = Palette.of(self._layouts.text), self._layouts.text.room
        properties = presentation.core_properties
        properties.title = visible(title)[:255]
        properties.author = properties.last_modified_by = properties.comments = ""
        properties.created = properties.modified = datetime.now(UTC)
        properties.revision = 1

    def save(self, path: Path) -> None:
        """python-pptx makes a notes master without listing it, which Keynote is said to refuse."""
        part = self.presentation.part
        link = part.relate_to(part.notes_master_part, RELATIONSHIP_TYPE.NOTES_MASTER)
        masters = f'<p:notesMasterIdLst {nsdecls("p", "r")}><p:notesMasterId r:id="{link}"/>'
        self.presentation.element.sldMasterIdLst.addnext(
            parse_xml(f"{masters}</p:notesMasterIdLst>")
        )
        self.presentation.save(path)

    def emu(self, *lengths: float) -> list[int]:
        return [Inches(length * self._layouts.text.zoom) for length in lengths]

    def place(self, box: Box) -> list[int]:
        return self.emu(box.left, box.top, box.width, box.height)

    def cover(self, title: str, lines: Sequence[str]) -> None:
        layout = self._layouts.cover
        slide, body = self._add(layout, title, LARGEST_COVER, with_body=bool(lines))
        if body is not None:
            self._sentences(body, layout.box(layout.body), lines, 18)
        elif lines:
            heading = layout.box(layout.title)
            box = replace(heading, top=heading.bottom, height=layout.slide.height - heading.bottom)
            ink = Palette.of(layout)
            self.text(slide, box, lines, size_for(lines, box, 18), palette=ink)

    def bullets(self, title: str, sentences: Sequence[str], box: Box, size: float) -> Any:
        """A slide of sentences in that part of the room, in that size or as much less as fits."""
        layout = self._layouts.text
        with_body = layout.has_large_body and bool(sentences)
        slide, body = self._add(layout, title, LARGEST_TITLE, with_body)
        if body is None:
            body = self._text_box(slide, box)
        else:
            inset = layout.inset(layout.body)
            outer = replace(box, left=box.left - inset, width=box.width + 2 * inset)
            body.left, body.top, body.width, body.height = self.place(outer)
        body.text_frame.vertical_anchor = MSO_ANCHOR.TOP
        self._sentences(body, box, sentences, size)
        return slide

    def slide(self, title: str, caption: str, foot: str = "") -> Any:
        """A slide whose content goes in `room_under(caption)`."""
        slide, _ = self._add(self._layouts.exhibit, title, LARGEST_TITLE, with_body=False)
        room = self.room_under(caption)
        if caption:
            lines = fit(caption, room.width, MOST_CAPTION_LINES, measure(CAPTION_SIZE))
            box = replace(self.room, height=room.top - self.room.top)
            self.text(slide, box, [rejoined(caption, lines)], CAPTION_SIZE, MUTED)
        if foot:
            self.text(slide, self.room.below(room.bottom - self.room.top), [foot], FOOT_SIZE, MUTED)
        return slide

    def room_under(self, caption: str) -> Box:
        lines = len(wrap(caption, self.room.width, measure(CAPTION_SIZE))) if caption else 0
        room = self.room.below(min(lines, MOST_CAPTION_LINES) * line_height(CAPTION_SIZE) + 0.12)
        return replace(room, height=room.height - line_height(FOOT_SIZE) - 0.03)

    def text(
        self,
        slide: Any,
        box: Box,
        paragraphs: Sequence[str],
        size: float,
        colour: str = INK,
        bold: bool = False,
        palette: Palette | None = None,
    ) -> None:
        shape = self._text_box(slide, box)
        self._write(shape, paragraphs, size)
        for font in shape.element.xpath(".//a:rPr"):
            font.set("b", str(int(bold)))
            font.append((palette or self.palette).element(colour))

    def rule(self, slide: Any, box: Box, colour: str, points: float) -> None:
        """A line from the box's top left to its bottom right."""
        ends = self.emu(box.left, box.top, box.right, box.bottom)
        shape = slide.shapes.add_connector(MSO_CONNECTOR.STRAIGHT, *ends)
        shape.element.remove(shape.element.xpath("p:style")[0])  # it would bring a shadow
        shape.line.width = Pt(self.palette.points(points))
        shape.element.xpath(".//a:ln")[0].append(self.palette.element(colour))

    def _add(
        self, layout: SlideLayout, title: str, largest: float, with_body: bool
    ) -> tuple[Any, Any]:
        """A titled slide with its number, and its body if asked for; no placeholder stays empty."""
        slide, body = self.presentation.slides.add_slide(layout.source), None
        for shape in list(slide.shapes):
            if kind_of(shape) in TITLES:
                self._title(shape, layout, visible(title) or " ", largest)
            elif with_body and body is None and _stands_for(shape, layout.body):
                body = shape
            else:
                shape.element.getparent().remove(shape.element)
        footers = (
            layout.placeholders(("ftr", "sldNum")) if len(self.presentation.slides) > 1 else []
        )
        for number, footer in enumerate(footers, 100):
            if footer.text_frame.text not in ("", "Footer"):
                copy = deepcopy(footer.element)
                copy.xpath(".//p:cNvPr")[0].set("id", str(number))
                slide.shapes.element.insert_element_before(copy, "p:extLst")
        return slide, body

    def _title(self, shape: Any, layout: SlideLayout, title: str, largest: float) -> None:
        own = int(layout.inherited(layout.title, f"{TEXT_STYLE}/@sz", 2800)) / 100 / layout.zoom
        capitals = layout.inherited(layout.title, f"{TEXT_STYLE}/@cap") == "all"
        box = layout.box(layout.title)
        width = box.width * (0.8 if capitals else 1)
        for size in range(max(round(min(own, largest)), SMALLEST), SMALLEST - 1, -1):
            most = max(int((box.height - 0.1) / line_height(size)), 1)
            if len(wrap(title, width, measure(size, bold=True))) <= most:
                break
        self._write(shape, [rejoined(title, fit(title, width, most, measure(size, True)))], size)
        self._keep_legible(shape)

    def _sentences(self, shape: Any, box: Box, sentences: Sequence[str], largest: float) -> None:
        size = size_for(sentences, box, largest)
        self._write(shape, sentences, size)
        for paragraph in shape.text_frame.paragraphs:
            paragraph.line_spacing, paragraph.space_before = 1.0, Pt(0)
            paragraph.space_after = Pt(self.palette.points(SPACING * size))
        self._keep_legible(shape)

    def _keep_legible(self, shape: Any) -> None:
        if not (self.palette.inherits and shape.is_placeholder):
            for font in shape.element.xpath(".//a:rPr"):
                font.append(self.palette.element(INK))

    def _text_box(self, slide: Any, box: Box) -> Any:
        shape = slide.shapes.add_textbox(*self.place(box))
        frame = shape.text_frame
        frame.word_wrap = True
        frame.margin_left = frame.margin_right = frame.margin_top = frame.margin_bottom = 0
        return shape

    def _write(self, shape: Any, paragraphs: Sequence[str], size: float) -> None:
        frame = shape.text_frame
        for index, text in enumerate(paragraphs):
            run = (frame.add_paragraph() if index else frame.paragraphs[0]).add_run()
            run.text, run.font.size = visible(text), Pt(self.palette.points(size))


def add_notes(slide: Any, notes: Sequence[str]) -> None:
    """For the speaker."""
    if said := [visible(note) for note in notes if note]:
        slide.notes_slide.notes_text_frame.text = "\n".join(said)


def depth_of(sentences: Sequence[str], width: float, size: float) -> float:
    """How far down a slide they reach."""
    lines = sum(len(wrap(visible(each), width - BULLET_ROOM, measure(size))) for each in sentences)
    return lines * line_height(size) + len(sentences) * SPACING * size / 72


def size_for(sentences: Sequence[str], box: Box, largest: float) -> float:
    sizes = range(int(largest), SMALLEST, -1)
    fitting = (size for size in sizes if depth_of(sentences, box.width, size) <= box.height)
    return next(fitting, SMALLEST)


def _stands_for(shape: Any, placeholder: Any) -> bool:
    return placeholder is not None and shape.element.ph_idx == placeholder.element.ph_idx
