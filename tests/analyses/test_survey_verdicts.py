"""Each verdict of a survey analysis is withheld under noise, and stands the right way round."""

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose
from polars.testing import assert_frame_equal
from scipy import stats
from statsmodels.stats.multitest import multipletests

import regprism


def noise(rows, drivers, parts=1, seed=0):
    """Synthetic: y follows x0 alone, and nothing differs between the parts."""
    rng = np.random.default_rng(seed)
    x = rng.integers(1, 6, (drivers, rows))
    y = np.clip(np.round(1.5 + 0.5 * x[0] + rng.normal(size=rows)), 1, 5)
    part = [f"shop {'ABCDEFGHIJKLMNOPQRSTUVWXYZ'[row % parts]}" for row in range(rows)]
    return pl.DataFrame({"y": y, "part": part} | {f"x{k}": each for k, each in enumerate(x)})


def adjusted(p_values):
    return multipletests(np.asarray(p_values), method="fdr_bh")[1]


def assert_adjusted(tables, level):
    """Each verdict is that of a table's tests together, where some alone would have passed."""
    for table in tables:
        assert_allclose(table["p_adjusted"], adjusted(table["p_value"]))
        assert table["clear"].to_list() == (adjusted(table["p_value"]) < level).tolist()
    assert any(table["clear"].sum() < (table["p_value"] < level).sum() for table in tables)


def test_a_gain_is_clear_only_where_its_interval_leaves_out_zero():
    gains = regprism.drivers(noise(300, 30), "y", "x*", bootstrap=0).gains.filter(metric="mean")
    assert gains["p_value"].is_between(0.05, 0.5).sum() > 5
    assert not gains.filter(pl.col("ci_lower") * pl.col("ci_upper") < 0)["clear"].any()
    assert gains.filter(term="x0")["clear"].all()
    assert gains["clear"].sum() <= 4


@pytest.mark.parametrize("metric", ["mean", "bottom2"])
def test_a_gain_that_does_harm_is_not_recommended(metric):
    """Most find it sweet enough: more would put them off, though less goes with a lower score."""
    rng = np.random.default_rng(0)
    sweet = rng.choice(5, 2000, p=[0.08, 0.08, 0.09, 0.65, 0.1])
    y = np.array([2.6, 2.8, 3.0, 3.6, 2.4])[sweet] + 0.7 * rng.normal(size=2000)
    data = {"y": np.clip(np.round(y), 1, 5), "sweet": sweet + 1, "box": rng.integers(1, 6, 2000)}
    result = regprism.drivers(data, "y", metric=metric, scale=(1, 5), bootstrap=50)
    gain = result.gains.filter(term="sweet", metric="mean").row(0, named=True)
    assert gain["clear"] and gain["estimate"] < 0 < result.importance["correlation"][0]
    report = result.document
    told = [*report.findings, *report.further, *(chart.title for chart in report.charts)]
    told += [words for _, words in report.highlights]
    assert not any("“sweet” one point" in text or "first: “sweet”" in text for text in told)


def test_the_drivers_together_are_clear_only_below_the_level():
    data = noise(1200, 4, parts=12).drop("x0")
    model = regprism.drivers(data, "y", "x*", by="part", bootstrap=0).model
    assert model["p_value"].is_between(0.05, 0.5).any()
    assert model["clear"].to_list() == (model["p_value"] < 0.05).to_list()


def test_segments_toplines_are_adjusted_for_their_number():
    data = noise(1000, 2, parts=20)
    model = regprism.drivers(data, "y", "x*", by="part", bootstrap=0, confidence=0.9).model
    alone = [
        stats.ttest_ind(data.filter(part=name)["y"], data.remove(part=name)["y"]).pvalue
        for name in model["segment"]
    ]
    assert model["topline_clear"].sum() <= (adjusted(alone) < 0.1).sum()
    assert (adjusted(alone) < 0.1).sum() < np.sum(np.array(alone) < 0.07)


def test_the_split_adjusts_its_coefficients_and_differences():
    result = regprism.split(noise(600, 20, parts=3), "y", "x*", by="part", confidence=0.8)
    assert_adjusted([result.overall.coefficients[1:]], 0.2)
    assert_adjusted([result.differences], 0.2)


def changes(surveys):
    return [regprism.change(data, "y", "x*", between="part", confidence=0.8) for data in surveys]


def test_change_adjusts_among_groups():
    results = changes(noise(400, 2, parts=8, seed=seed) for seed in range(3))
    assert_adjusted([result.changes for result in results], 0.2)


def test_change_adjusts_its_contributions_and_the_drivers_that_moved():
    data = noise(400, 30, parts=2)
    table = regprism.change(data, "y", "x*", between="part", confidence=0.8).contributions[:-1]
    before, after = (rows[table["term"].to_list()].to_numpy() for rows in data.partition_by("part"))
    alone = stats.ttest_ind(before, after, equal_var=False).pvalue
    assert table["moved"].sum() <= (adjusted(alone) < 0.2).sum() < (alone < 0.15).sum()
    assert_allclose(table["p_adjusted"], adjusted(table["p_value"]))


def test_change_adjusts_the_shifts_of_the_levels():
    results = changes(noise(400, 2, parts=2, seed=seed) for seed in range(3))
    assert_adjusted([result.shifts for result in results], 0.2)


@pytest.mark.parametrize("metric", ["nps", "top1", "top2", "bottom2"])
@pytest.mark.parametrize("levels", [None, "0,1,2,3,4,5,6,7,8,9,10"])
def test_a_metric_counts_from_the_good_end(metric, levels):
    data = noise(400, 3, parts=2).with_columns(y=2 * pl.col("y") - pl.col("x1") % 3)
    data = data.with_columns(pl.col("y").clip(0, 10))
    turned = data.with_columns(y=10 - pl.col("y"))
    calls = [(data, {}), (turned, {"lower_is_better": "y"})]
    common = {"y": "y", "x": "x*", "metric": metric, "levels": levels}
    upright, down = (regprism.drivers(rows, bootstrap=0, **common, **way) for rows, way in calls)
    assert_allclose(down.model["topline"], upright.model["topline"])
    assert_allclose(down.importance["share"], upright.importance["share"])
    upright, down = (regprism.change(rows, between="part", **common, **way) for rows, way in calls)
    assert_frame_equal(down.scores, upright.scores)
