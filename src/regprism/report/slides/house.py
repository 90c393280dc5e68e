"""Our own template: 16:9, with the look in its master, so that slides added to it share that."""

import re
from typing import Any

from pptx import Presentation
from pptx.enum.dml import MSO_THEME_COLOR
from pptx.opc.constants import RELATIONSHIP_TYPE
from pptx.oxml import parse_xml
from pptx.util import Inches

from regprism.report.look import INK, NAVY, SERIES
from regprism.report.slides.template import emptied
from regprism.report.templating import render

WIDTH, HEIGHT = 13.333, 7.5
MARGIN = 0.7
KEPT = ("Title Slide", "Title and Content", "Title Only")


def house_template() -> Any:
    presentation: Any = emptied(Presentation())
    presentation.slide_width, presentation.slide_height = Inches(WIDTH), Inches(HEIGHT)
    presentation.element.sldSz.attrib.pop("type")  # still says 4:3
    master, layouts = presentation.slide_master, presentation.slide_layouts
    for layout in [layout for layout in layouts if layout.name not in KEPT]:
        layouts.remove(layout)
    title, body, *footers = master.placeholders
    _place(title, 0.35, 0.92, "b")
    _place(body, 1.4, 5.55, "t")
    for index, footer in enumerate(footers):
        width = (WIDTH - 2 * MARGIN) / len(footers)
        _place(footer, 7.0, 0.3, "ctr", MARGIN + index * width, width)
    master.element.replace(master.element.xpath("p:txStyles")[0], parse_xml(render("master.xml")))
    _style_cover(layouts[0])

    theme = master.part.part_related_by(RELATIONSHIP_TYPE.THEME)
    xml = theme.blob.decode().replace('typeface="Calibri"', 'typeface="Arial"')
    accents = {f"accent{index + 1}": colour for index, colour in enumerate(SERIES[:6])}
    for name, colour in {"dk1": INK, "dk2": NAVY, **accents}.items():
        entry = f'<a:{name}><a:srgbClr val="{colour[1:]}"/></a:{name}>'
        xml = re.sub(f"<a:{name}>.*?</a:{name}>", entry, xml, flags=re.DOTALL)
    theme.blob = xml.encode()
    return presentation


def _style_cover(cover: Any) -> None:
    cover.background.fill.solid()
    cover.background.fill.fore_color.theme_color = MSO_THEME_COLOR.TEXT_2
    title, subtitle, *_ = cover.placeholders
    _place(title, 1.4, 2.2, "b")
    _place(subtitle, 3.85, 2.6, "t")
    for shape, size in [(title, 40), (subtitle, 18)]:
        old = shape.element.xpath(".//a:lstStyle")[0]
        old.getparent().replace(old, parse_xml(render("cover.xml", size=size)))


def _place(
    shape: Any,
    top: float,
    height: float,
    anchor: str,
    left: float = MARGIN,
    width: float = WIDTH - 2 * MARGIN,
) -> None:
    shape.left, shape.top, shape.width, shape.height = map(Inches, (left, top, width, height))
    shape.element.txBody.bodyPr.attrib.update({"lIns": "0", "rIns": "0", "anchor": anchor})
