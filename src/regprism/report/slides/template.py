"""The client's presentation, emptied of its slides."""

from copy import deepcopy
from io import BytesIO
from pathlib import Path
from typing import Any
from zipfile import ZipFile

from lxml.etree import QName, XPath  # type: ignore[import-untyped]
from pptx import Presentation
from pptx.opc.constants import CONTENT_TYPE
from pptx.opc.constants import RELATIONSHIP_TYPE as RELATION
from pptx.opc.oxml import serialize_part_xml
from pptx.opc.package import XmlPart
from pptx.oxml import parse_xml
from pptx.oxml.ns import namespaces, nsdecls, qn
from pptx.oxml.xmlchemy import OxmlElement

from regprism.errors import InputError
from regprism.report.slides.layouts import Layouts
from regprism.report.slides.palette import Palette

MOST_BYTES = 500_000_000  # unpacked

_KEPT_SETTINGS = {
    "sldMasterIdLst",
    "sldSz",
    "notesSz",
    "embeddedFontLst",
    "kinsoku",
    "defaultTextStyle",
    "extLst",
    "sldGuideLst",
}
_KEPT_PARTS = {
    RELATION.OFFICE_DOCUMENT,
    RELATION.SLIDE_MASTER,
    RELATION.THEME,
    RELATION.FONT,
    RELATION.TABLE_STYLES,
    RELATION.PRES_PROPS,
}
_PRIVATE_PARTS = ("/slide", "/notesSlide", "/comments", "/customXml", "/tags")  # by kind of link
_LINKS = XPath(".//@r:*", namespaces=namespaces("r"))
_LINKING_TO = XPath(".//*[@r:* = $name]", namespaces=namespaces("r"))
_JUMPS = XPath(".//*[contains(@action, 'hlinksldjump') or contains(@action, 'customshow')]")
_PICTURES_OF_SLIDES = XPath(  # PowerPoint's "zooms"
    ".//*[local-name() = 'AlternateContent']"
    "[.//*[local-name() = 'sldZm' or local-name() = 'sectionZm' or local-name() = 'summaryZm']]"
)


def open_template(path: Path) -> Any:
    """A .pptx or .potx without its slides. Refused unless it has a layout that we can use."""
    if not path.is_file():
        raise InputError(f'There is no file "{path}" to take as the `template`.')
    try:
        presentation = Presentation(_as_presentation(path))
        for master in presentation.slide_masters:
            _hand_down_styles(master)
        Palette.of(Layouts.of(presentation).text)
        return emptied(presentation)
    except InputError:
        raise
    except Exception as error:  # a damaged file can fail anywhere in three libraries
        raise InputError(
            f'The `template` "{path}" cannot be read as a presentation. In PowerPoint, save it '
            "as .pptx or .potx, without a password."
        ) from error


def _as_presentation(path: Path) -> BytesIO:
    """A .potx differs from a .pptx in one declared type, which python-pptx insists on."""
    kinds = CONTENT_TYPE.PML_TEMPLATE_MAIN.encode(), CONTENT_TYPE.PML_PRESENTATION_MAIN.encode()
    copy = BytesIO()
    with ZipFile(path) as source, ZipFile(copy, "w") as target:
        if sum(entry.file_size for entry in source.infolist()) > MOST_BYTES:
            raise InputError(
                f'The `template` "{path}" unpacks to over {MOST_BYTES // 10**6} MB. '
                "Delete its sample slides, and save it again."
            )
        for name in source.namelist():
            part = source.read(name)
            target.writestr(name, part.replace(*kinds) if name == "[Content_Types].xml" else part)
    return copy


def _hand_down_styles(master: Any) -> None:
    """LibreOffice saves a master's styles on its sample text, from which no slide inherits."""
    if master.element.xpath("p:txStyles"):
        return
    for text in master.element.xpath(".//p:sp[.//p:ph]/p:txBody[not(a:lstStyle/*)]"):
        font, paragraph = text.find(".//{*}rPr"), text.find(".//{*}pPr")
        if font is not None:
            level = OxmlElement("a:lvl1pPr") if paragraph is None else deepcopy(paragraph)
            level.append(default := deepcopy(font))
            level.tag, default.tag = qn("a:lvl1pPr"), qn("a:defRPr")
            text.insert(1, styles := OxmlElement("a:lstStyle"))
            styles.append(level)
            text[2:] = [child for child in text[2:] if child.tag != styles.tag]


def emptied(presentation: Any) -> Any:
    """With its masters, their layouts and what those show, and nothing else.

    The file and the presentation keep only what is listed, since programs add parts of their own:
    thumbnails, properties, comments, revisions, custom XML.
    """
    for element in presentation.element.xpath("* | p:extLst/p:ext/*"):
        if QName(element).localname not in _KEPT_SETTINGS:
            _remove(element)
    part, package = presentation.part, presentation.part.package
    for links in (package._rels, part.rels):
        for name in [name for name, link in links.items() if link.reltype not in _KEPT_PARTS]:
            links.pop(name)
    for each in package.iter_parts():  # lazily, so that it never follows a link that was cut
        if each.content_type == CONTENT_TYPE.PML_PRES_PROPS:
            each.blob = f"<p:presentationPr {nsdecls('p')}/>".encode()
        if each.rels and each is not part:
            _cut_links(each)
    return presentation


def _cut_links(part: Any) -> None:
    """Take out of a master, a layout or a drawing on one whatever leads to a slide or to data."""
    cut = {name for name, link in part.rels.items() if link.reltype.endswith(_PRIVATE_PARTS)}
    is_parsed = isinstance(part, XmlPart)
    if is_parsed or part.content_type.endswith("+xml"):
        root = part._element if is_parsed else parse_xml(part.blob)
        linked = _links_in(root)
        for element in _PICTURES_OF_SLIDES(root) + _JUMPS(root):
            _remove(element)
        for name in cut:
            for element in _LINKING_TO(root, name=name):
                _remove(element)
        cut |= linked - _links_in(root)
        if not is_parsed:
            part.blob = serialize_part_xml(root)
    for name in cut & set(part.rels):
        part.rels.pop(name)


def _links_in(root: Any) -> set[str]:
    return set(_LINKS(root))


def _remove(element: Any) -> None:
    """With the extension that it alone fills."""
    parent = element.getparent()
    parent.remove(element)
    if QName(parent).localname == "ext" and len(parent) == 0:
        _remove(parent)
