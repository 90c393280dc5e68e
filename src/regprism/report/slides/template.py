"""The client's presentation, emptied of its slides."""

from copy import deepcopy
from io import BytesIO
from pathlib import Path
from typing import Any
from zipfile import ZipFile

from pptx import Presentation
from pptx.opc.constants import CONTENT_TYPE
from pptx.opc.constants import RELATIONSHIP_TYPE as RELATION
from pptx.oxml.ns import qn
from pptx.oxml.xmlchemy import OxmlElement

from regprism.errors import InputError
from regprism.report.slides.layouts import Layouts
from regprism.report.slides.palette import Palette

MOST_BYTES = 500_000_000  # unpacked


def open_template(path: Path) -> Any:
    """A .pptx or .potx without its slides. Refused unless it has a layout that we can use."""
    if not path.is_file():
        raise InputError(f'There is no file "{path}" to take as the `template`.')
    try:
        presentation = Presentation(_as_presentation(path))
        for master in presentation.slide_masters:
            _hand_down_styles(master)
        Palette.of(Layouts.of(presentation).text)
    except InputError:
        raise
    except Exception as error:  # a damaged file can fail anywhere in three libraries
        raise InputError(
            f'The `template` "{path}" cannot be read as a presentation. In PowerPoint, save it '
            "as .pptx or .potx, without a password."
        ) from error
    return emptied(presentation)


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
    """Without its slides, or anything that lists or shows them."""
    lists = "p:sldIdLst/* | p:custShowLst | p:extLst/p:ext[*[local-name() = 'sectionLst']]"
    for element in presentation.element.xpath(lists):
        element.getparent().remove(element)
    gone = RELATION.SLIDE, RELATION.VIEW_PROPS, RELATION.COMMENT_AUTHORS, RELATION.PRINTER_SETTINGS
    part, package = presentation.part, presentation.part.package
    for name in [name for name, each in part.rels.items() if each.reltype in gone]:
        part.rels.pop(name)
    # The thumbnail and the file's properties tell of the old slides, too.
    for name, each in list(package._rels.items()):
        if "docProps" in each.target_ref and each.reltype != RELATION.CUSTOM_PROPERTIES:
            package.drop_rel(name)
    return presentation
