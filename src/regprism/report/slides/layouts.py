"""The layouts of a presentation that a deck can use, and the room on them."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from regprism.errors import InputError
from regprism.report.native.chart import Box

EMU = 914_400  # in an inch
# Slides of any size are laid out as if they were at least this large, and no larger than need be.
LEAST_WIDTH, LEAST_HEIGHT = 10.0, 7.5
LEAST_ROOM = 5.5, 3.5  # for charts and tables

TITLES, BODIES = ("title", "ctrTitle"), ("obj", "body", "subTitle")
FOOTERS = ("dt", "ftr", "sldNum")


@dataclass(frozen=True)
class SlideLayout:
    """One of a presentation's layouts. Boxes are in our inches, each `zoom` real ones."""

    source: Any
    slide: Box
    zoom: float

    @cached_property
    def _boxes(self) -> dict[Any, Box]:
        """By each placeholder's element. Looked up once, as python-pptx is slow to."""
        boxes = {}
        for shape in self.source.placeholders:
            frames = shape.element.xpath("p:spPr/a:xfrm[a:off][a:ext]")
            frames += self._on_master(shape, "p:spPr/a:xfrm[a:off][a:ext]")
            if frames:
                lengths = frames[0].x, frames[0].y, frames[0].cx, frames[0].cy
                left, top, width, height = (length / EMU / self.zoom for length in lengths)
                across = self.inset(shape)
                boxes[shape.element] = Box(left + across, top, width - 2 * across, height)
        return boxes

    def placeholders(self, kinds: tuple[str, ...]) -> list[Any]:
        every = self.source.placeholders
        return [
            shape for shape in every if kind_of(shape) in kinds and shape.element in self._boxes
        ]

    @cached_property
    def title(self) -> Any:
        return next(iter(self.placeholders(TITLES)), None)

    @cached_property
    def body(self) -> Any:
        bodies = self.placeholders(BODIES)
        return max(
            bodies, key=lambda shape: self.box(shape).width * self.box(shape).height, default=None
        )

    def box(self, shape: Any) -> Box:
        """Where a placeholder's text may go."""
        return self._boxes[shape.element]

    def inset(self, shape: Any) -> float:
        return int(self.inherited(shape, "a:bodyPr/@lIns", EMU // 10)) / EMU / self.zoom

    def inherited(self, shape: Any, path: str, default: Any = None) -> Any:
        """A setting of a placeholder's text: its own, or else its master's."""
        found = shape.element.xpath(f"p:txBody/{path}") if shape is not None else []
        found += self._on_master(shape, f"p:txBody/{path}")
        style = f"p:txStyles/p:{_master_kind(shape)}Style/{path.removeprefix('a:lstStyle/')}"
        found += self.source.slide_master.element.xpath(style)
        return found[0] if found else default

    def _on_master(self, shape: Any, path: str) -> list[Any]:
        own = f"p:cSld/p:spTree/p:sp[p:nvSpPr/p:nvPr/p:ph/@type = '{_master_kind(shape)}']"
        return list(self.source.slide_master.element.xpath(f"{own}/{path}"))

    @cached_property
    def has_large_body(self) -> bool:
        return self.body is not None and _is_large(self.box(self.body))

    @cached_property
    def room(self) -> Box:
        """For a slide's content: its body's place, or else all that lies under its title."""
        if self.has_large_body:
            box = self.box(self.body)
        else:
            top, margin = self.box(self.title).bottom + 0.1, 0.05 * self.slide.width
            box = Box(margin, top, self.slide.width - 2 * margin, 0.92 * self.slide.height - top)
        tops = [self.box(footer).top for footer in self.placeholders(FOOTERS)]
        bottom = min([box.bottom, *(top for top in tops if top > 0.8 * self.slide.height)])
        return replace(box, height=bottom - box.top)


@dataclass(frozen=True)
class Layouts:
    cover: SlideLayout
    text: SlideLayout
    exhibit: SlideLayout  # its content goes in the text layout's room

    @classmethod
    def of(cls, presentation: Any) -> "Layouts":
        width, height = presentation.slide_width / EMU, presentation.slide_height / EMU
        zoom = min(width / LEAST_WIDTH, height / LEAST_HEIGHT)
        slide = Box(0, 0, width / zoom, height / zoom)
        sources = [each for master in presentation.slide_masters for each in master.slide_layouts]
        every = [SlideLayout(source, slide, zoom) for source in sources]
        titled = [layout for layout in every if layout.title is not None]
        usable = [layout for layout in titled if _is_large(layout.room)]
        if not usable:
            raise InputError(
                "The `template` has no layout with a title and room for a chart. In PowerPoint's "
                "View > Slide Master, add one such as Title and Content."
            )
        text = max(usable, key=_fitness_for_text)
        bare = (
            layout
            for layout in titled
            if layout.source.slide_master.part is text.source.slide_master.part
            and layout.box(layout.title) == text.box(text.title)
            and _content_count(layout) == 0
        )
        covers = (
            layout
            for layout in titled
            if kind_of(layout.title) == "ctrTitle" or layout.source.element.get("type") == "title"
        )
        return cls(next(covers, text), text, next(bare, text))


def kind_of(placeholder: Any) -> str:
    return str(placeholder.element.ph.get("type", "obj"))


def _master_kind(placeholder: Any) -> str:
    """Which of the master's placeholders it inherits from."""
    kind = "body" if placeholder is None else kind_of(placeholder)
    return "title" if kind in TITLES else kind if kind in FOOTERS else "body"


def _is_large(box: Box) -> bool:
    return box.width >= LEAST_ROOM[0] and box.height >= LEAST_ROOM[1]


def _content_count(layout: SlideLayout) -> int:
    return sum(kind_of(shape) not in TITLES + FOOTERS for shape in layout.source.placeholders)


def _fitness_for_text(layout: SlideLayout) -> tuple[bool, bool, bool, int]:
    kind = layout.source.element.get("type")
    is_cover = kind == "title" or kind_of(layout.title) == "ctrTitle"
    return not is_cover, layout.has_large_body, kind == "obj", -_content_count(layout)
