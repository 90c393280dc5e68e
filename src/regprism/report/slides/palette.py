"""Our colours and text sizes in a presentation's own terms, so that slides follow its theme."""

from dataclasses import dataclass
from html import escape
from typing import Any

from pptx.opc.constants import RELATIONSHIP_TYPE
from pptx.oxml import parse_xml
from pptx.oxml.ns import nsdecls

from regprism.report.look import INK, SERIES, Tint, luminance
from regprism.report.slides.layouts import SlideLayout

TEXT_STYLE = "a:lstStyle/a:lvl1pPr/a:defRPr"


@dataclass(frozen=True)
class Palette:
    ink: tuple[str, str]  # the tag and the value of the colour of text
    dark: bool  # the background is
    inherits: bool  # placeholders' own text can be read on it
    zoom: float

    @classmethod
    def of(cls, layout: SlideLayout) -> "Palette":
        master = layout.source.slide_master
        theme = parse_xml(master.part.part_related_by(RELATIONSHIP_TYPE.THEME).blob)
        sheets = [layout.source.element, master.element]
        maps = [each for sheet in sheets for each in sheet.xpath(".//*[@bg1][@tx1]")]

        def is_light(colour: tuple[str, str]) -> bool:
            tag, value = colour
            if tag == "schemeClr":
                entry = theme.find(f".//{{*}}clrScheme/{{*}}{maps[0].get(value, value)}/*")
                value = _named(entry)[1]
            return luminance(list(bytes.fromhex(value))) > 0.5

        ink = _named(layout.inherited(layout.body, f"{TEXT_STYLE}/a:solidFill/*"))
        fills = [each for sheet in sheets for each in sheet.xpath(".//p:bg//*[@val]")]
        # Artwork may cover the background, and then only the colour of its text tells of it.
        art = any(not shape.is_placeholder for shape in [*layout.source.shapes, *master.shapes])
        if fills and not art and not is_light(ink) and not is_light(_named(fills[0])):
            return cls(("srgbClr", "FFFFFF"), True, False, layout.zoom)
        return cls(ink, is_light(ink), True, layout.zoom)

    def points(self, size: float) -> float:
        return max(round(2 * size * self.zoom) / 2, 1)

    def hundredths(self, size: float) -> int:
        return round(100 * self.points(size))

    def fill(self, colour: str, opacity: float = 1.0) -> str:
        """A tint is lighter on a light background, and see-through on a dark one."""
        if not colour:
            return "<a:noFill/>"
        base, strength = (colour.base, colour.strength) if isinstance(colour, Tint) else (colour, 1)
        tag, value = self.ink if base == INK else ("schemeClr", f"accent{SERIES.index(base) + 1}")
        changes: dict[str, float] = {}
        if self.dark:  # darkened, a colour would be muddy; let the background through instead
            opacity *= strength if base == INK else strength**0.6
        elif strength < 1:
            changes = {"lumMod": strength, "lumOff": 1 - strength}
        if opacity < 1:
            changes["alpha"] = opacity
        inner = "".join(f'<a:{name} val="{round(1e5 * by)}"/>' for name, by in changes.items())
        return f'<a:solidFill><a:{tag} val="{escape(value)}">{inner}</a:{tag}></a:solidFill>'

    def element(self, colour: str) -> Any:
        return parse_xml(f"<a:ln {nsdecls('a')}>{self.fill(colour)}</a:ln>")[0]


def _named(colour: Any) -> tuple[str, str]:
    if colour is not None and colour.tag.endswith("sysClr"):
        return "srgbClr", colour.get(
            "lastClr", "FFFFFF" if colour.get("val") == "window" else "000000"
        )
    if colour is not None and colour.tag.endswith(("schemeClr", "srgbClr")):
        return colour.tag.rpartition("}")[2], colour.get("val")
    return "schemeClr", "tx1"
