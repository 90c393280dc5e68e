"""A PowerPoint deck: ten slides at most for the client, and on request an appendix."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from regprism.document import Document, HeatMap, Table
from regprism.progress import tracked
from regprism.report import outline
from regprism.report.look import BLUE, INK, MUTED, line_height
from regprism.report.native import caption_of, lay_out
from regprism.report.native.chart import Box, measure
from regprism.report.slides import tables
from regprism.report.slides.charts import add_drawing, add_field
from regprism.report.slides.deck import Deck, add_notes, depth_of
from regprism.report.slides.house import house_template
from regprism.report.slides.template import open_template
from regprism.report.text import fit, visible

MOST_SLIDES = 10
MOST_WORDS = 130  # of prose on a slide
TILE_HEIGHT = 1.45
CAVEAT_SIZE, NOTE_SIZE = 14, 13


@dataclass(frozen=True)
class ExhibitSlides:
    """A chart or a table, laid out: each part fills a slide."""

    exhibit: outline.Exhibit
    caption: str
    parts: Sequence[tuple[Callable[[Any], None], str]]  # what fills the slide, and its reach

    @classmethod
    def of(cls, deck: Deck, exhibit: outline.Exhibit) -> "ExhibitSlides":
        caption = tables.caption_of(exhibit) if isinstance(exhibit, Table) else caption_of(exhibit)
        room = deck.room_under(caption)
        if isinstance(exhibit, HeatMap) and not exhibit.numbers:
            return cls(exhibit, caption, [(partial(add_field, deck, exhibit, room), "")])
        if isinstance(exhibit, HeatMap | Table):
            pages = tables.lay_out(exhibit, room)
            return cls(
                exhibit,
                caption,
                [(partial(tables.add_page, deck, each), each[-1].reach) for each in pages],
            )
        drawings = lay_out(exhibit, room)
        parts = [(partial(add_drawing, deck, each, exhibit.title), each.reach) for each in drawings]
        return cls(exhibit, caption, parts)

    def add_to(self, deck: Deck, count: int | None = None) -> None:
        """Its first so many parts."""
        parts = self.parts[:count]
        for number, (part, reach) in enumerate(parts, 1):
            title = f"{self.exhibit.title} (continued)" if number > 1 else self.exhibit.title
            foot = f"The first {reach} are shown." if number == len(parts) < len(self.parts) else ""
            part(slide := deck.slide(title, self.caption, foot))
            add_notes(slide, [self.exhibit.remark])


def write_deck(
    document: Document, path: Path, template: Path | None = None, appendix: bool = False
) -> None:
    deck = Deck(open_template(template) if template else house_template(), document.title)
    every_note, document = document.notes, outline.annotated(document)
    body, others = outline.exhibits(document)
    shown = [ExhibitSlides.of(deck, exhibit) for exhibit in tracked("Laying out the slides", body)]
    keys = [ExhibitSlides.of(deck, table) for table in outline.key(document)]
    counts = _slides_for([*shown, *keys], MOST_SLIDES - 3)
    call = [f"To reproduce this report: {document.call}"] if document.call else []

    deck.cover(document.title, [*filter(None, [document.scope]), outline.today()])
    unsaid = _add_answer(deck, document)
    for spread, count in zip(shown, counts, strict=False):
        spread.add_to(deck, count)
    method, more = _within(document.method or [document.scope], MOST_WORDS - 3)
    add_notes(deck.bullets("Base and method", method, deck.room, 18), [*more, *every_note, *call])
    for spread in keys:
        spread.add_to(deck, counts[-1])

    if appendix:
        deck.cover("Appendix", [])
        _add_sentences(deck, "Further findings", unsaid)
        for spread, count in zip([*shown, *keys], counts, strict=True):
            if count < len(spread.parts):
                spread.add_to(deck)
        for exhibit in tracked("Adding the appendix", others):
            ExhibitSlides.of(deck, exhibit).add_to(deck)
        _add_sentences(deck, "Notes", [*more, *document.notes, *call])
    deck.save(path)


def _slides_for(spreads: Sequence[ExhibitSlides], most: int) -> list[int]:
    """One each. A table may run on to those that are spare; of a chart, the start is enough."""
    counts, spare = [], most - len(spreads)
    for spread in spreads:
        more = min(len(spread.parts) - 1, spare) if isinstance(spread.exhibit, Table) else 0
        counts.append(1 + more)
        spare -= more
    return counts


def _add_answer(deck: Deck, document: Document) -> list[str]:
    """Returns the findings that it leaves unsaid, which also go in its notes."""
    highlights = document.highlights[: outline.MOST_HIGHLIGHTS]
    words = MOST_WORDS - 1 - _words([text for pair in highlights for text in pair])
    first = _words(document.findings[:1])
    caveats, more_caveats = _within(document.caveats, words - first)
    findings, more = _within(document.findings, words - _words(caveats))
    room = deck.room.below(TILE_HEIGHT) if highlights else deck.room
    depth = min(depth_of(caveats, room.width, CAVEAT_SIZE), room.height / 2)
    slide = deck.bullets("Findings", findings, replace(room, height=room.height - depth), 20)
    _add_tiles(deck, slide, highlights)
    if caveats:
        foot = room.below(room.height - depth)
        deck.rule(slide, replace(foot, height=0), MUTED, 0.5)
        deck.text(slide, foot.below(0.08), caveats, CAVEAT_SIZE, MUTED)
    unsaid = [*more_caveats, *more, *document.further]
    add_notes(slide, unsaid)
    return unsaid


def _add_tiles(deck: Deck, slide: Any, highlights: Sequence[tuple[str, str]]) -> None:
    width = deck.room.width / max(len(highlights), 2)
    figures = [visible(figure) for figure, _ in highlights]
    ink = INK if deck.palette.dark else BLUE
    widest = max(map(measure(1, bold=True), figures), default=0)
    size = min(36, max(16, int((width - 0.45) / (widest or 1))))
    for index, (figure, (_, label)) in enumerate(zip(figures, highlights, strict=True)):
        left, top = deck.room.left + index * width, deck.room.top + 0.1
        deck.rule(slide, Box(left + 0.02, top, 0, TILE_HEIGHT - 0.45), BLUE, 3)
        box = Box(
            left + 0.2, top + line_height(36) - line_height(size), width - 0.4, line_height(size)
        )
        deck.text(slide, box, fit(figure, box.width, 1, measure(size, True)), size, ink, bold=True)
        lines = fit(visible(label), box.width, 2, measure(14))
        deck.text(slide, replace(box, top=box.bottom, height=0.5), [" ".join(lines)], 14, MUTED)


def _add_sentences(deck: Deck, title: str, sentences: Sequence[str]) -> None:
    """On as many slides as they need. One too long for a slide runs on to the next."""
    most = MOST_WORDS - _words([title]) - 1
    pages: list[list[str]] = []
    for words in map(str.split, sentences):
        for passage in (" ".join(words[at : at + most]) for at in range(0, len(words), most)):
            grown = [*pages[-1], passage] if pages else []
            depth = depth_of(grown, deck.room.width, NOTE_SIZE)
            if grown and _words(grown) <= most and depth <= deck.room.height:
                pages[-1] = grown
            else:
                pages.append([passage])
    for index, page in enumerate(pages):
        deck.bullets(f"{title} (continued)" if index else title, page, deck.room, 16)


def _within(sentences: Sequence[str], words: int) -> tuple[list[str], list[str]]:
    """The first sentences, as many as have so many words between them, and the others."""
    count = sum(_words(sentences[: at + 1]) <= words for at in range(len(sentences)))
    return list(sentences[:count]), list(sentences[count:])


def _words(texts: Sequence[str]) -> int:
    return sum(len(text.split()) for text in texts)
