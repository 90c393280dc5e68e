import re
from dataclasses import replace
from datetime import UTC, datetime
from io import BytesIO

import numpy as np
import pytest
from openpyxl import load_workbook
from pptx import Presentation
from pptx.enum.chart import XL_CHART_TYPE as KIND

from regprism.document import Bars, Column, Document, HeatMap, Series, Table, Waterfall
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
    (bars,) = charts[0].series  # so each figure stands at its own bar's tip
    assert bars.points[0].data_label.text_frame.text.startswith(f"{share.values[0]:.0%}")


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


def prose_of(slide):
    return " ".join(shape.text_frame.text for shape in slide.shapes if shape.has_text_frame)


def spoken(deck):
    slides = [slide for slide in deck.slides if slide.has_notes_slide]
    return "\n".join(slide.notes_slide.notes_text_frame.text for slide in slides)


def holding(*charts, **fields):
    return Document(title="T", scope="", findings=[], charts=charts, **fields)


def test_a_deck_keeps_to_ten_slides_and_130_words_and_its_notes_keep_the_rest(crowded, tmp_path):
    method = [f"Step {number} {'went well ' * 20}." for number in range(6)]
    key = {f"Gate {at}": name for at, name in enumerate(crowded.charts[0].categories)}
    wordy = replace(crowded, findings=[f"{each} {each}" for each in crowded.findings], key=key)
    deck = deck_of(replace(wordy, method=method), tmp_path)
    prose = list(map(prose_of, deck.slides))
    assert len(prose) == 10
    assert max(len(text.split()) for text in prose) <= 130
    assert wordy.findings[0] in prose[1]
    assert wordy.caveats[0] in prose[1]
    assert all(each in " ".join(prose) + spoken(deck) for each in [*wordy.findings, *method])
    shown = next(shape.chart for shape in deck.slides[2].shapes if shape.has_chart).plots[0]
    assert f"The first {len(shown.categories)} of " in prose[2]


def test_what_is_for_the_analyst_is_only_in_the_speakers_notes(awkward, tmp_path):
    deck = deck_of(awkward, tmp_path)
    prose = " ".join(map(prose_of, deck.slides))
    for text in [*awkward.notes, *awkward.further, awkward.call, awkward.charts[0].remark]:
        assert text in spoken(deck)
        assert text not in prose


def test_a_long_table_of_the_body_runs_on_to_spare_slides(tmp_path):
    columns = [Column("Driver", [f"Driver {at}" for at in range(40)], "text")]
    columns += [Column(f"Level {level}", np.arange(40) / 7) for level in range(11)]
    deck = deck_of(holding(tables=[Table("Parts", columns, appendix=False)]), tmp_path)
    tables = [shape.table for slide in deck.slides for shape in slide.shapes if shape.has_table]
    names = [row.cells[0].text for table in tables for row in list(table.rows)[1:]]
    assert names == columns[0].values


@pytest.mark.parametrize("abreast", [1, 3])
def test_thirteen_whole_questions_fit_one_slide(crowded, tmp_path, abreast):
    names = crowded.charts[0].categories[:13]
    series = [Series(str(at), np.linspace(0.3, 0, 13)) for at in range(abreast)]
    bars = Bars(title="T", caption="How to read it.", categories=names, series=series, axis="Share")
    (chart,) = charts_of(deck_of(holding(bars), tmp_path, appendix=True))
    assert list(chart.plots[0].categories) == names


@pytest.mark.parametrize("start", [4.0, 0.1, -0.1, -4.0])
def test_a_waterfalls_bars_run_from_level_to_level_on_either_side_of_zero(tmp_path, start):
    steps = [0.3, -0.5, 0.1]
    chart = Waterfall(
        title="T",
        start=("Before", start),
        end=("After", start - 0.1),
        categories=list("abc"),
        steps=Series("", steps),
        axis="",
    )
    (native,) = charts_of(deck_of(holding(chart), tmp_path))
    base, above, below, _ = (np.array(series.values)[1:-1] for series in native.series)
    levels = start + np.cumsum([0, *steps])
    assert base + above == pytest.approx(np.maximum(levels[:-1], levels[1:]))
    assert base + below == pytest.approx(np.minimum(levels[:-1], levels[1:]))
    figures = native.element.xpath(".//c:dLbl//a:t/text()")
    assert figures == [
        f"{start:.2f}",
        "+0.30",
        "\N{MINUS SIGN}0.50",
        "+0.10",
        f"{start - 0.1:z.2f}",
    ]


def test_a_pair_of_dots_has_its_names_inside_the_axis_and_both_figures(tmp_path):
    series = [Series("Before", [3.98, 3.26]), Series("After", [3.06, 2.86])]
    chart = Bars(title="T", categories=["App", "Wait"], series=series, axis="", dots=True)
    (native,) = charts_of(deck_of(holding(chart), tmp_path))
    xpath = native.element.xpath
    assert xpath(".//c:dLbl//a:t/text()") == ["App", "Wait", "3.98 → 3.06", "3.26 → 2.86"]
    low, high = (float(xpath(f".//c:scaling/c:{end}/@val")[0]) for end in ("min", "max"))
    assert all(low < float(x) < high for x in xpath(".//c:ser[c:dLbls]/c:xVal//c:v/text()"))


def test_long_headers_turn_on_end_to_keep_a_heat_map_on_one_slide(tmp_path):
    trials = [f"20211{number:02}MDAYT_tani" for number in range(12)]
    heat = HeatMap(title="T", rows=list("abc"), columns=trials, values=np.eye(3, 12), legend="")
    shapes = deck_of(holding(heat), tmp_path).slides[2].shapes
    (table,) = [shape.table for shape in shapes if shape.has_table]
    assert [cell.text for cell in table.rows[0].cells][1:] == trials


def test_a_deck_is_dated_today_and_takes_every_colour_from_its_theme(deck):
    properties, now = deck.core_properties, datetime.now(UTC).replace(tzinfo=None)
    for moment in (properties.created, properties.modified):
        assert abs((now - moment).total_seconds()) < 3600
    parts = [each.part.blob for each in [*deck.slides, *charts_of(deck)]]
    assert not any(re.search(b"srgbClr|typeface", part) for part in parts)


def test_names_too_long_for_the_slide_are_cut_before_any_bar_is_lost(tmp_path):
    names = [f"Question {at}: {'and so on ' * 40}" for at in range(13)]
    bars = Bars(title="T", categories=names, series=[Series("", np.ones(13))], axis="")
    (chart,) = charts_of(deck_of(holding(bars), tmp_path, appendix=True))
    assert [name.split(":")[0] for name in chart.plots[0].categories] == [
        f"Question {at}" for at in range(13)
    ]


def test_a_key_that_would_only_add_the_questions_numbers_is_left_out(tmp_path):
    document = replace(holding(), key={"Staff are kind": "3. Staff are kind?"})
    titles = [slide.shapes.title.text for slide in deck_of(document, tmp_path).slides]
    assert "Key to the labels" not in titles
