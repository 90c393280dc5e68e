import re
from dataclasses import replace
from zipfile import ZipFile

import pytest
from pptx import Presentation
from pptx.dml.color import RGBColor
from pptx.opc.constants import RELATIONSHIP_TYPE as RELATION
from pptx.opc.package import Part
from pptx.opc.packuri import PackURI
from pptx.oxml import parse_xml
from pptx.oxml.ns import nsdecls
from pptx.util import Inches

from regprism.errors import InputError
from regprism.report.exports import Export
from regprism.report.saving import check_destination, save

SECTIONS = """<p:extLst xmlns:p="http://schemas.openxmlformats.org/presentationml/2006/main">
<p:ext uri="{521415D9-36F7-43E2-AB2F-B90AF26B5E84}">
<s:sectionLst xmlns:s="http://schemas.microsoft.com/office/powerpoint/2010/main">
<s:section name="Sample" id="{00000000-0000-0000-0000-000000000001}"/>
</s:sectionLst></p:ext></p:extLst>"""


@pytest.fixture
def template():
    """4:3, with a sample slide that has notes and stands in a section."""
    presentation = Presentation()
    slide = presentation.slides.add_slide(presentation.slide_layouts[0])
    slide.shapes.title.text = slide.notes_slide.notes_text_frame.text = "Sample"
    presentation.element.append(parse_xml(SECTIONS))
    return presentation


@pytest.fixture
def deck_in(awkward, tmp_path):
    def saved(template, charts=2):
        if hasattr(template, "save"):
            template.save(tmp_path / "brand.pptx")
            template = tmp_path / "brand.pptx"
        document = replace(awkward, charts=awkward.charts[:charts])
        return Presentation(save(tmp_path / "a.pptx", document, Export("a", {}), template=template))

    return saved


def keep_layouts(template, *names):
    template.slides.element.clear()
    for layout in [each for each in template.slide_layouts if each.name not in names]:
        template.slide_layouts.remove(layout)


def assert_tidy(deck):
    for slide in deck.slides:
        assert all(shape.text_frame.text for shape in slide.placeholders)
        for shape in slide.shapes:
            assert 0 <= shape.left <= deck.slide_width - shape.width
            assert 0 <= shape.top <= deck.slide_height - shape.height


def test_a_template_gives_size_and_layouts_and_nothing_of_its_slides(template, deck_in, tmp_path):
    deck = deck_in(template, charts=5)
    assert (deck.slide_width, deck.slide_height) == (Inches(10), Inches(7.5))
    layouts = [slide.slide_layout.name for slide in deck.slides]
    assert layouts[:3] == ["Title Slide", "Title and Content", "Title Only"]
    assert_tidy(deck)
    assert_no_sample(tmp_path / "a.pptx")


def assert_no_sample(path):
    """No part holds the word, stands twice, or uses a link that it lacks."""
    with ZipFile(path) as package:
        parts = {name: package.read(name) for name in package.namelist()}
        assert len(parts) == len(package.namelist())
    assert [name for name, content in parts.items() if b"Sample" in content] == []
    for name, content in parts.items():
        folder, _, file = name.rpartition("/")
        links = re.findall(rb' Id="(\w+)"', parts.get(f"{folder}/_rels/{file}.rels", b""))
        assert set(re.findall(rb' r:\w+="(\w+)"', content)) <= set(links), name


def attach(owner, package, kind, content=b"<a>Sample</a>", content_type="application/xml"):
    name = PackURI(f"/extra/part{len(list(package.iter_parts()))}.xml")
    part = Part(name, content_type, package, content)
    return part, owner.relate_to(part, kind)


@pytest.mark.parametrize("link", ["hlinkClick", "hlinkHover", "zoom", "diagram", "unused", "notes"])
@pytest.mark.parametrize("home", ["master", "layout"])
def test_no_link_brings_a_templates_slide_along(template, deck_in, tmp_path, home, link):
    sheet = template.slide_master if home == "master" else template.slide_layouts[1]
    slide, owner, spaces = template.slides[0], sheet.part, nsdecls("a", "r")
    if link == "diagram":
        xml = f'<model {spaces}><a:hlinkClick r:id="rId1"/></model>'.encode()
        owner, _ = attach(owner, owner.package, RELATION.DIAGRAM_DATA, xml, "application/a+xml")
    if link == "notes":
        owner.relate_to(slide.notes_slide.part, RELATION.NOTES_SLIDE)
    name = owner.relate_to(slide.part, RELATION.SLIDE)
    if link.startswith("hlink"):
        jump = parse_xml(f'<a:{link} {spaces} r:id="{name}" tooltip="Sample"/>')
        sheet.element.xpath(".//p:sp//p:cNvPr")[0].append(jump)
    if link == "zoom":
        _, picture = attach(owner, owner.package, RELATION.IMAGE, b"A picture of Sample")
        zoom = f'<sldZm><a:blip r:embed="{picture}"/></sldZm>'
        sheet.shapes.element.append(
            parse_xml(f"<AlternateContent {spaces}>{zoom}</AlternateContent>")
        )
    deck_in(template)
    assert_no_sample(tmp_path / "a.pptx")


def test_nor_does_anything_that_programs_keep_beside_the_slides(template, deck_in, tmp_path):
    part, package, spaces = template.part, template.part.package, nsdecls("p", "r")
    template.core_properties.subject = template.core_properties.keywords = "Sample"
    template.notes_master.placeholders[0].text_frame.text = "Sample"
    for kind in (RELATION.CUSTOM_PROPERTIES, RELATION.THUMBNAIL, "urn:labels"):
        attach(package, package, kind)
    for kind in (RELATION.CUSTOM_XML, RELATION.COMMENT_AUTHORS, "urn:revisions"):
        attach(part, package, kind)
    for owner in (template, template.slide_master):
        _, name = attach(owner.part, package, RELATION.TAGS)
        tags = f'<p:custDataLst {spaces}><p:tags r:id="{name}"/></p:custDataLst>'
        owner.element.append(parse_xml(tags))
    shows = f'<p:custShowLst {spaces}><p:custShow name="Sample" id="0"/></p:custShowLst>'
    template.element.append(parse_xml(shows))
    _, logo = attach(template.slide_master.part, package, RELATION.IMAGE, b"The logo")
    deck = deck_in(template)
    assert_no_sample(tmp_path / "a.pptx")
    assert deck.slide_master.part.related_part(logo).blob == b"The logo"


@pytest.mark.parametrize("own", [True, False])
def test_the_notes_master_is_listed_after_the_slide_masters(template, deck_in, own):
    deck = deck_in(template if own else None)
    (link,) = deck.element.xpath("*[2][self::p:notesMasterIdLst]/p:notesMasterId/@r:id")
    assert deck.part.related_part(link) is deck.part.notes_master_part


def test_a_potx_is_a_template_too(template, deck_in, tmp_path):
    template.save(tmp_path / "b.pptx")
    with ZipFile(tmp_path / "b.pptx") as source, ZipFile(tmp_path / "b.potx", "w") as target:
        for name in source.namelist():
            target.writestr(name, source.read(name).replace(b"presentation.main", b"template.main"))
    assert deck_in(tmp_path / "b.potx").slide_width == Inches(10)


@pytest.mark.parametrize("name", ["Title Only", "Two Content", "Title and Content"])
def test_one_plain_layout_is_enough(template, deck_in, awkward, name):
    keep_layouts(template, name)
    deck = deck_in(template)
    assert_tidy(deck)
    texts = [shape.text_frame.text for shape in deck.slides[1].shapes if shape.has_text_frame]
    assert "\n".join(awkward.findings[:5]) in texts


def test_small_slides_get_smaller_text(template, deck_in):
    def sizes(deck):
        chart = next(shape.chart for shape in deck.slides[2].shapes if shape.has_chart)
        return {int(size) for size in chart.element.xpath(".//@sz")}

    (usual,) = sizes(deck_in(template))
    for sheet in [template.slide_master, *template.slide_layouts]:
        for length in sheet.element.xpath(".//a:off | .//a:ext[@cx]"):
            length.attrib.update({name: str(int(value) // 2) for name, value in length.items()})
    template.slide_width, template.slide_height = Inches(5), Inches(3.75)
    deck = deck_in(template)
    assert sizes(deck) == {usual // 2}
    assert_tidy(deck)


def inks(deck):
    charts = [shape.chart for slide in deck.slides for shape in slide.shapes if shape.has_chart]
    path = ".//a:rPr/a:solidFill/* | .//a:defRPr/a:solidFill/*"
    return [colour for each in [*deck.slides, *charts] for colour in each.element.xpath(path)]


def test_on_a_dark_theme_faint_text_fades_towards_the_dark(template, deck_in):
    assert any(len(colour.findall("{*}lumOff")) for colour in inks(deck_in(template)))
    template.slide_master.element.xpath("p:clrMap")[0].attrib.update({"bg1": "dk1", "tx1": "lt1"})
    colours = inks(deck_in(template))
    assert {colour.get("val") for colour in colours} == {"tx1"}
    assert not any(len(colour.findall("{*}lumOff")) for colour in colours)


def test_a_background_painted_dark_gets_white_text(template, deck_in):
    template.slide_master.background.fill.solid()
    template.slide_master.background.fill.fore_color.rgb = RGBColor(10, 20, 40)
    deck = deck_in(template)
    assert {colour.get("val") for colour in inks(deck)} == {"FFFFFF"}
    title = deck.slides[1].shapes.title.text_frame.paragraphs[0].runs[0]
    assert title.font.color.rgb == RGBColor(255, 255, 255)


def test_styles_that_stand_only_on_the_masters_sample_text_are_followed(template, deck_in):
    master = template.slide_master
    master.element.remove(master.element.xpath("p:txStyles")[0])
    master.placeholders[1].text_frame.paragraphs[0].runs[0].font.color.rgb = RGBColor(255, 255, 0)
    assert {colour.get("val") for colour in inks(deck_in(template))} == {"FFFF00"}


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("absent.pptx", "no file"),
        ("text.pptx", "cannot be read as a presentation"),
        ("cut.pptx", "cannot be read as a presentation"),
        ("book.xlsx", "cannot be read as a presentation"),
        ("blank.pptx", "no layout"),
        ("a.pptx", "overwrite the input"),
    ],
)
def test_a_bad_template_is_refused_with_the_destination(template, awkward, tmp_path, name, message):
    template.save(tmp_path / "a.pptx")
    (tmp_path / "text.pptx").write_text("no deck")
    (tmp_path / "cut.pptx").write_bytes((tmp_path / "a.pptx").read_bytes()[:9000])
    save(tmp_path / "book.xlsx", replace(awkward, charts=[]), Export("a", {}))
    keep_layouts(template, "Blank", "Title Slide")
    template.save(tmp_path / "blank.pptx")
    with pytest.raises(InputError, match=message):
        check_destination(tmp_path / "a.pptx", template=tmp_path / name)
