from dataclasses import replace
from io import BytesIO

import numpy as np
import pytest
from openpyxl import load_workbook
from pptx import Presentation
from pptx.enum.chart import XL_CHART_TYPE as KIND

from regprism.report.slides import write_deck


def deck_of(document, folder, **options):
    write_deck(document, folder / "deck.pptx", **options)
    return Presentation(folder / "deck.pptx")


@pytest.fixture(scope="module")
def deck(awkward, tmp_path_factory):
    return deck_of(awkward, tmp_path_factory.mktemp("slides"), appendix=True)


def charts_of(deck):
    return [shape.chart for slide in deck.slides for shape in slide.shapes if shape.has_chart]


def test_slides_are_wide_and_titled_by_findings(deck, awkward):
    assert deck.slide_width / deck.slide_height == pytest.approx(16 / 9, rel=1e-3)
    titles = [slide.shapes.title.text for slide in deck.slides]
    pictures = [chart.title for chart in awkward.charts]
    body = [
        awkward.title,
        "Findings",
        *pictures[:5],
        "Ranking",
        "Base and method",
        "Key to the labels",
    ]
    assert titles == [*body, "Appendix", "Further findings", *pictures[5:], "Parts", "Notes"]


def test_charts_are_native_and_hold_the_values_and_intervals(deck, awkward):
    charts, share = charts_of(deck), awkward.charts[0].series[0]
    kinds = {KIND.BAR_CLUSTERED, KIND.BAR_STACKED, KIND.LINE_MARKERS, KIND.XY_SCATTER}
    assert {chart.chart_type for chart in charts} >= kinds
    assert list(charts[0].plots[0].categories) == awkward.charts[0].categories
    assert list(charts[0].series[0].values) == list(share.values)
    above = np.array(charts[0].element.xpath(".//c:plus//c:v/text()"), dtype=float)
    assert share.values + above == pytest.approx(share.upper)


def test_each_embedded_workbook_holds_what_its_chart_shows_and_no_formula(deck):
    for chart in charts_of(deck):
        sheet = load_workbook(BytesIO(chart.part.chart_workbook.xlsx_part.blob)).active
        assert not any(cell.data_type == "f" for row in sheet for cell in row)
        for formula in chart.element.xpath(".//c:f"):
            cells = np.ravel(sheet[formula.text.split("!")[1].replace("$", "")])
            for point in formula.getparent().findall(".//{*}pt"):
                value, cached = cells[int(point.get("idx"))].value, point[0].text
                assert value == (cached if isinstance(value, str) else pytest.approx(float(cached)))


def test_all_ranges_of_a_chart_have_one_length(deck):
    """Or LibreOffice drops the shorter series."""
    for chart in charts_of(deck):
        assert len(set(chart.element.xpath(".//c:numCache/c:ptCount/@val"))) == 1


def test_a_table_shows_text_as_typed(deck, awkward):
    table = next(shape.table for shape in deck.slides[7].shapes if shape.has_table)
    assert [row.cells[0].text for row in table.rows] == ["Driver", *awkward.charts[0].categories]


def test_a_crowded_deck_stays_on_its_slides_and_on_one_scale(crowded, tmp_path):
    deck = deck_of(replace(crowded, notes=["A very long note. " * 600]), tmp_path, appendix=True)
    for slide in deck.slides:
        for shape in slide.shapes:
            assert 0 <= shape.left <= deck.slide_width - shape.width
            assert 0 <= shape.top <= deck.slide_height - shape.height
    slides = [slide for slide in list(deck.slides)[10:] if "Stacked" in slide.shapes.title.text]
    stacked = [shape.chart for slide in slides for shape in slide.shapes if shape.has_chart]
    names = [name for chart in stacked for name in chart.plots[0].categories]
    assert len(stacked) > 1
    assert names == crowded.charts[1].categories[:60]
    assert len({chart.value_axis.maximum_scale for chart in stacked}) == 1
