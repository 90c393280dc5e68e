"""How the drivers are rated, and the one topline of a file."""

import numpy as np
import polars as pl
import pytest
import statsmodels.api as sm
from numpy.testing import assert_allclose
from polars.testing import assert_frame_equal
from surveys import blanked, weights

import regprism
from regprism.document import HeatMap

DRIVERS = ["x1", "x2", "x3", "x4", "x5"]


@pytest.fixture(scope="module")
def survey(ratings):
    """A few rows have gaps, so the fit drops them."""
    frame = blanked(ratings(900), DRIVERS, 0.01)
    shops = pl.Series(["north", "south", "web"] * 300)
    return frame.with_columns(w=weights(900), shop=shops, site=np.arange(900) % 45)


def drivers(data, **options):
    return regprism.drivers(data, "y", DRIVERS, **{"bootstrap": 0, **options})


def weighted_mean(values, frame):
    return (values * frame["w"]).sum() / frame["w"].filter(values.is_not_null()).sum()


@pytest.mark.parametrize("missing", ["auto", "impute", "drop"])
def test_ratings_are_the_plain_table_of_the_answers(survey, missing):
    survey = survey.with_columns(x5=6 - pl.col("x5"))
    table = drivers(survey, weights="w", missing=missing, lower_is_better="x5").ratings
    rows = survey.drop_nulls() if missing == "drop" else survey
    good = [rows[name] <= 2 if name == "x5" else rows[name] >= 4 for name in DRIVERS]
    assert table["n"].to_list() == [rows[name].count() for name in DRIVERS]
    assert_allclose(table["mean"], [weighted_mean(rows[name], rows) for name in DRIVERS])
    assert_allclose(table["top2"], [100 * weighted_mean(box.cast(int), rows) for box in good])


def test_a_short_scale_has_its_best_answer_and_a_measurement_no_box(survey):
    frame = survey.with_columns(x1=pl.col("x1").clip(2, 4) - 1, x2=pl.col("x2") * 19.5)
    result = drivers(frame, scale={"x1": (1, 3), "x2": (0, 100)})
    assert result.ratings["top2"][0] == pytest.approx(100 * (frame["x1"] == 3).mean())
    assert result.ratings["top2", "mean"].row(1) == (None, pytest.approx(frame["x2"].mean()))
    assert sum("top2" in note for note in result.notes) == 2


@pytest.mark.parametrize("design", [{}, {"weights": "w"}, {"cluster": "site"}])
def test_a_segment_that_rates_one_driver_worse_is_found_and_told(survey, design):
    frame = survey.with_columns(x4=(pl.col("x4") - (pl.col("shop") == "web")).clip(1, 5))
    result = drivers(frame, by="shop", **design)
    assert set(result.ratings.filter("clear")["term"]) == {"x4"}
    row = result.ratings.filter(term="x4", segment="web").row(0, named=True)
    rows = frame.drop_nulls("x4")
    in_web = sm.add_constant((rows["shop"] == "web").cast(float).to_numpy())
    w = rows["w"].to_numpy() if "weights" in design else 1.0
    fit = sm.WLS(100.0 * (rows["x4"] >= 4).to_numpy(), in_web, w).fit(cov_type="HC1")
    assert row["clear"] and row["difference"] == pytest.approx(fit.params[1])
    report = result.document
    told = [*report.findings, *report.further]
    assert any(said.startswith("x4 is rated worse in “web”") for said in told)
    _, picture = (c for c in report.charts if isinstance(c, HeatMap) and not c.appendix)
    assert picture.marks[picture.rows.index("x4")][2] == "▼"
    assert sum(map(any, picture.marks)) == 1


def test_the_test_of_a_rating_is_that_of_two_proportions(survey):
    table = drivers(survey.filter(pl.col("shop") != "web"), by="shop").ratings
    north, south = (survey.filter(shop=name)[DRIVERS] >= 4 for name in ("north", "south"))
    expected = [
        sm.stats.ttest_ind(*(s[n].drop_nulls().cast(float) for s in (north, south)))[1]
        for n in DRIVERS
    ]
    assert_allclose(table.filter(segment="north")["p_value"], expected, atol=0.02)


def test_random_halves_seldom_differ_in_anything_that_a_report_compares(ratings):
    def differs(seed):
        frame = ratings(200, seed=seed).with_columns(half=np.arange(200) % 2)
        result = drivers(frame, by="half", confidence=0.7, bootstrap=40)
        verdicts = result.model["topline_clear"], result.ratings["clear"]
        return any(clear.any() for clear in (*verdicts, result.differences["clear"]))

    assert 0.05 < np.mean([differs(seed) for seed in range(25)]) <= 0.36


@pytest.mark.parametrize("options", [{}, {"by": "shop", "weights": "w", "cluster": "site"}])
def test_a_stream_counts_every_row(survey, monkeypatch, options):
    held = drivers(survey, **options)
    monkeypatch.setattr("regprism.survey.plan.profile.SAMPLE_ROWS", 500)
    monkeypatch.setattr("regprism.reading.source.BATCH_ROWS", 170)
    streamed = drivers(survey, **options)
    assert_frame_equal(streamed.ratings, held.ratings)
    toplines = pl.selectors.contains("topline")
    assert_frame_equal(streamed.model.select(toplines), held.model.select(toplines))


@pytest.mark.parametrize("missing", ["auto", "drop"])
def test_one_file_gives_one_topline_in_every_analysis(survey, missing):
    data = survey.with_columns(y=2 * pl.col("y") - pl.col("site") % 2)
    rows = data.drop_nulls() if missing == "drop" else data
    nps = weighted_mean(100 * (rows["y"] >= 9).cast(int) - 100 * (rows["y"] <= 6).cast(int), rows)
    options = {"weights": "w", "missing": missing, "levels": "nps"}
    ranked = drivers(data, metric="nps", **options)
    split = regprism.split(data, "y", DRIVERS, **options)
    for result in (ranked, split):
        model = result.model.row(0, named=True)
        assert (model["n"], model["n_topline"]) == (data.drop_nulls().height, rows.height)
        assert (model["nps"], model["mean"]) == pytest.approx((nps, weighted_mean(rows["y"], rows)))
        assert result.document.scope.startswith(f"{rows.height} responses")
    assert ranked.model["topline"][0] == pytest.approx(nps)
    scores = regprism.change(data, "y", DRIVERS, between="shop", metric="nps", **options).scores
    by_shop = drivers(data, metric="nps", by="shop", **options).model
    assert dict(by_shop["segment", "topline"].rows()) == pytest.approx(
        dict(scores["wave", "estimate"].rows())
    )


def test_an_answer_that_only_dropped_rows_gave_counts_as_itself(ratings):
    frame = ratings().filter(pl.col("y") != 4)
    rare = frame.head(3).with_columns(y=4.0, x1=None)
    frame = pl.concat([frame, rare], how="vertical_relaxed")
    model = drivers(frame, metric="top1", scale=(1, 5)).model
    assert model["n"][0] == frame.height - 3
    assert model["topline"][0] == pytest.approx(100 * (frame["y"] == 5).mean())
