import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from xml.etree import ElementTree
from zipfile import ZipFile

import matplotlib
import numpy as np
import pytest
from matplotlib import pyplot
from matplotlib.backends.backend_agg import RendererAgg
from PIL import Image

import regprism
from regprism.document import Bars, Document, HeatMap, Scatter, Series, Waterfall
from regprism.report.exports import Export
from regprism.report.figures import sheet, write_sheet
from regprism.report.saving import save
from regprism.report.trimming import pictures


@pytest.fixture(autouse=True)
def without_windows():
    matplotlib.use("agg")
    yield
    pyplot.close("all")


def holding(*charts):
    return Document(title="T", scope="", findings=[], charts=charts)


def texts_of(figure):
    texts = [*figure.texts, *(text for axes in figure.axes for text in axes.texts)]
    return [text for text in texts if text.get_text()]


def collisions(figure):
    """By matplotlib's own measure: texts that touch another or pass the edge."""
    texts, renderer = texts_of(figure), RendererAgg(1, 1, figure.dpi)
    boxes = np.array([text.get_window_extent(renderer).padded(-0.5).extents for text in texts])
    low, high = boxes[:, :2], boxes[:, 2:]
    touching = np.triu(((low[:, None] < high) & (high[:, None] > low)).all(axis=2), 1)
    outside = ((low < 0) | (high > figure.bbox.size)).any(axis=1)
    pairs = [(texts[a].get_text(), texts[b].get_text()) for a, b in np.argwhere(touching)]
    return pairs + [texts[at].get_text() for at in np.flatnonzero(outside)]


@pytest.mark.parametrize("which", ["awkward", "crowded"])
def test_no_text_overlaps_or_is_cut_off(request, which):
    assert collisions(sheet(request.getfixturevalue(which))) == []


def test_a_hundred_segments_do_not_collide(make_document):
    document = make_document(["a"], [f"Region number {number}" for number in range(100)])
    assert collisions(sheet(document)) == []


def test_text_is_as_typed_in_an_svg(awkward, tmp_path):
    write_sheet(awkward, tmp_path / "a.svg")
    drawn = {node.text for node in ElementTree.parse(tmp_path / "a.svg").findall(".//{*}text")}
    assert drawn >= set(awkward.charts[0].categories)


def test_parts_stack_from_zero_and_equal_names_stay_apart():
    parts = [Series("1", [2, -1]), Series("2", [-3, None]), Series("3", [4, -2])]
    chart = Bars(title="T", categories=["a", "a"], series=parts, axis="", stacked=True)
    (axes,) = sheet(holding(chart)).axes
    spans = [
        [tuple(path.get_extents().intervalx) for path in bars.get_paths()]
        for bars in axes.collections[1:]
    ]
    assert spans == [[(0, 2), (-1, 0)], [(-3, 0), (0, 0)], [(2, 6), (-3, -1)]]
    assert axes.lines[-1].get_xydata().tolist() == [[3, 0], [-3, 1]]
    assert [label.get_text() for label in axes.texts[:2]] == ["a", "a"]


def test_a_biplot_has_one_scale_and_a_corners_name_covers_no_point():
    series = [Series("", [0, 0.02, 0.5], [0, 0.3, 9], rays=True)]
    common = {"title": "T", "series": series, "x_axis": "", "y_axis": ""}
    figure = sheet(
        holding(
            Scatter(equal=True, **common),
            Scatter(corners=["A", "B", "Fix it later", "D"], format="percent", **common),
        )
    )
    biplot, quadrants = figure.axes
    across, up = np.diff(biplot.transData.transform([(0, 0), (1, 1)]), axis=0)[0]
    assert across == pytest.approx(up)
    points = quadrants.transData.transform(np.transpose([series[0].x, series[0].values]))
    boxes = [text.get_window_extent().padded(2) for text in quadrants.texts[-4:]]
    assert [box.count_contains(points) for box in boxes] == [0] * 4


def test_a_field_map_stars_its_marked_plots():
    marks = [["", "", ""], ["", "", "*"]]
    cells = {"rows": ["1", "2"], "columns": list("123"), "values": np.ones((2, 3)), "marks": marks}
    _, field = sheet(holding(HeatMap(title="T", legend="", numbers=False, **cells))).axes
    assert field.collections[0].get_offsets().tolist() == [[2, 1]]


def test_every_crowded_point_is_named_or_in_the_key():
    x, y = np.random.default_rng(0).normal(size=(2, 35)) ** 3
    names = [f"Availability of item {number}" for number in range(35)]
    chart = Scatter(title="T", series=[Series("", y, x, labels=names)], x_axis="", y_axis="")
    figure = sheet(holding(chart))
    text = "".join(text.get_text().replace("\n", " ") + " " for text in texts_of(figure))
    assert [name for name in names if f"{name} " not in text] == []
    assert collisions(figure) == []


def test_a_million_points_are_thinned_but_the_outlier_stays():
    x, y = np.random.default_rng(0).normal(size=(2, 1_000_000))
    y[123_456] = 50
    (chart,) = pictures(holding(Scatter(title="", series=[Series("", y, x)], x_axis="", y_axis="")))
    assert len(chart.series[0].x) < 6_000
    assert 50 in chart.series[0].values
    assert "of 1,000,000 points" in chart.caption


def test_a_picture_says_what_it_leaves_out(crowded):
    assert pictures(crowded)[0].caption == "The first 60 of 200 rows are drawn."


def test_the_users_settings_neither_change_nor_apply(awkward):
    document = replace(awkward, charts=awkward.charts[:1])
    with matplotlib.rc_context({"font.size": 30, "text.usetex": True, "figure.autolayout": True}):
        before = dict(matplotlib.rcParams)
        figure = sheet(document)
        assert dict(matplotlib.rcParams) == before
        figure.canvas.draw()
        assert collisions(figure) == []


def test_the_users_settings_outlast_four_threads(awkward, tmp_path):
    document, before = replace(awkward, charts=awkward.charts[:1]), dict(matplotlib.rcParams)
    paths = [tmp_path / f"{number}.svg" for number in range(8)]
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(partial(write_sheet, document), paths))
    assert dict(matplotlib.rcParams) == before
    assert len({path.read_text() for path in paths}) == 1


def test_a_script_can_show_the_figure_and_a_notebook_shows_it_once(monkeypatch):
    assert sheet(holding()) is pyplot.gcf()
    pyplot.close("all")
    monkeypatch.setitem(sys.modules, "ipykernel", sys)
    assert sheet(holding())._repr_png_().startswith(b"\x89PNG")
    assert pyplot.get_fignums() == []


def test_a_png_is_drawn_without_opening_a_figure(awkward, tmp_path):
    write_sheet(replace(awkward, charts=awkward.charts[:1]), tmp_path / "a.png")
    assert pyplot.get_fignums() == []
    pixels = np.asarray(Image.open(tmp_path / "a.png").convert("RGB"))
    assert (pixels == [0x6D, 0x9E, 0xC4]).all(axis=2).mean() > 0.02  # the bars


@pytest.mark.parametrize("suffix", ["svg", "pptx", "xlsx"])
def test_one_category_of_gaps_is_drawn_without_a_nan(make_document, tmp_path, suffix):
    def emptied(chart):
        if isinstance(chart, Waterfall):
            return replace(chart, steps=Series("", [None]))
        if not hasattr(chart, "series"):
            return replace(chart, values=chart.values * np.nan)
        series = [replace(one, values=[None] * len(one.values)) for one in chart.series]
        guides = {name: np.nan for name in vars(chart) if name.endswith("guide")}
        return replace(chart, series=series, **guides)

    document = make_document(["a"], ["1"], points=1)
    gaps = replace(document, charts=list(map(emptied, document.charts)))
    path = save(tmp_path / f"gaps.{suffix}", gaps, Export("a", {}), appendix=True)
    if suffix == "svg":
        assert ">nan" not in path.read_text()
    else:
        with ZipFile(path) as deck:
            parts = [deck.read(name) for name in deck.namelist() if name.endswith(".xml")]
        assert not any(b">nan" in part or b'"nan"' in part for part in parts)


@pytest.mark.parametrize(
    ("analysis", "file", "options"),
    [
        ("split", "surveys/austin_airport.csv", {"y": "Overall satisfaction", "na": [0]}),
        ("drivers", "surveys/ecsi_mobi.csv", {"y": "CUSA1", "bootstrap": 0}),
        (
            "trend",
            "trials/stroup.nin.csv",
            {"y": "yield", "row": "row", "col": "col", "entry": "gen"},
        ),
        ("poly", "trials/stroup.nin.csv", {"y": "yield", "x": "col", "degree": 3}),
    ],
)
def test_nothing_collides_for_real_files(shared, analysis, file, options):
    result = getattr(regprism, analysis)(shared / "data" / file, **options)
    assert collisions(result.plot()) == []


def test_a_bars_figure_stands_at_its_tip_and_not_at_its_whiskers_end():
    series = Series("Gain", [0.3, -0.2], lower=[0.1, -0.9], upper=[0.9, 0.4])
    chart = Bars(title="", categories=["a", "b"], series=[series], axis="")
    (axes,) = (figure := sheet(holding(chart))).axes
    placed = {text.get_text().strip(): text.get_position()[0] for text in axes.texts}
    assert (placed["0.30"], placed["-0.20"]) == (0.3, -0.2)
    assert not collisions(figure)


@pytest.mark.parametrize("numbers", [True, False])
def test_a_predicted_cell_cannot_pass_for_a_measured_one(numbers):
    cells = {"values": np.array([[1.0, 2.0]]), "predicted": [[False, True]], "numbers": numbers}
    chart = HeatMap(title="", rows=["a"], columns=["x", "y"], legend="", **cells)
    figure = sheet(holding(chart))
    said = [text.get_text() for text in texts_of(figure)]
    assert figure.axes[-1].images[0].get_array()[0, :, 3].tolist() == [255, 0]
    assert "[2.0]" in said if numbers else len(figure.axes[-1].collections[-1].get_offsets()) == 1
    assert any("predicted" in text for text in said)
