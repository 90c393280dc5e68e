"""The client's presentation, emptied of its slides."""

from io import BytesIO
from pathlib import Path
from typing import Any
from zipfile import ZipFile

from pptx import Presentation
from pptx.opc.constants import CONTENT_TYPE
from pptx.opc.constants import RELATIONSHIP_TYPE as RELATION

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


def emptied(presentation: Any) -> Any:
    """Without its slides, or anything that lists or shows them."""
    lists = "p:sldIdLst/* | p:custShowLst | p:extLst/p:ext[*[local-name() = 'sectionLst']]"
    for element in presentation.element.xpath(lists):
        element.getparent().remove(element)
    gone = (
        *(RELATION.SLIDE, RELATION.VIEW_PROPS, RELATION.THUMBNAIL, RELATION.EXTENDED_PROPERTIES),
        *(RELATION.COMMENT_AUTHORS, RELATION.PRINTER_SETTINGS),
    )
    for relations in (presentation.part.rels, presentation.part.package._rels):
        for name in [name for name, each in relations.items() if each.reltype in gone]:
            relations.pop(name)
    return presentation
