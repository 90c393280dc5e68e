"""Weights, clusters, strata, segments and stacking."""

import json

import numpy as np
import polars as pl
import pytest
import statsmodels.api as sm
from numpy.testing import assert_allclose
from scipy import stats
from statsmodels.stats.multitest import multipletests
from surveys import assert_same, blanked, fitted, grid, ratings, weights

import regprism
from regprism.survey.fit import scores, variances
from regprism.survey.fit.toplines import SegmentMeans
from regprism.survey.plan import profile

ROW = pl.int_range(600)
DATA = ratings(600).with_columns(
    w=weights(600),
    psu=ROW // 6 % 20,
    stratum=pl.when(ROW < 594).then(ROW // 120).otherwise(9),  # the last has a lone cluster
    g=pl.Series(np.random.default_rng(5).choice(["a", "b", "c"], 600)),
)


def influence(rows):
    """Each row's share of the coefficients' error, and 0 outside `rows`."""
    x, w = (
        sm.add_constant(DATA.select("^x.$").to_numpy().astype(float)),
        DATA["w"].to_numpy() * rows,
    )
    y, transfer = DATA["y"].to_numpy(), np.linalg.solve(x.T * w @ x, x.T * w)
    return (transfer * (y - x @ transfer @ y)).T


def linearised(scores, cluster, strata):
    stratum = DATA["stratum"].to_numpy() * strata
    unit = DATA["psu"].to_numpy() if cluster else np.arange(600)
    variance = 0
    for h in set(stratum):
        totals = np.array(
            [scores[(stratum == h) & (unit == u)].sum(0) for u in set(unit[stratum == h])]
        )
        variance += totals[0] ** 2 if len(totals) == 1 else len(totals) * totals.var(0, ddof=1)
    return np.sqrt(variance)


@pytest.mark.parametrize(("cluster", "strata"), [(True, False), (False, True), (True, True)])
def test_design_errors_equal_the_textbook_sum(cluster, strata):
    design = {"cluster": "psu" if cluster else None, "strata": "stratum" if strata else None}
    result = regprism.split(DATA, "y", "x*", weights="w", by="g", where="x1!=1", **design)
    kept, inside = (DATA["x1"] != 1).to_numpy(), (DATA["g"] == "b").to_numpy()
    own, rest = influence(kept & inside), influence(kept & ~inside)
    errors = result.coefficients.filter(segment="b")["std_error"]
    assert_allclose(errors, linearised(own, cluster, strata), rtol=1e-9)
    errors = result.differences.filter(segment="b")["std_error"]
    assert_allclose(errors, linearised(own - rest, cluster, strata)[1:], rtol=1e-9)


def test_design_degrees_of_freedom_are_clusters_less_strata_less_slopes():
    result = regprism.split(DATA, "y", "x*", cluster="psu", strata="stratum")
    row = result.coefficients.row(4, named=True)
    assert result.model["df"][0] == 100 - 6 - 4
    assert row["p_value"] == pytest.approx(
        2 * stats.t.sf(abs(row["estimate"] / row["std_error"]), 90)
    )


def test_segments_equal_separate_runs_and_are_tested_against_the_rest():
    data = DATA.with_columns(g=pl.when(ROW < 8).then(pl.lit("tiny")).otherwise("g"))
    result = regprism.split(data, "y", "x*", weights="w", by="g")
    assert result.model["segment"].to_list() == ["a", "b", "c"]
    assert any('"tiny"' in note and "8 rows" in note for note in result.notes)
    own, rest = (regprism.split(data, "y", "x*", weights="w", where=w) for w in ("g=a", "g!=a"))
    assert_allclose(result.steps.filter(segment="a")["std_error"], own.steps["std_error"])
    apart, own, rest = result.differences.filter(segment="a"), own.coefficients, rest.coefficients
    assert_allclose(apart["estimate"], (own["estimate"] - rest["estimate"])[1:])
    assert_allclose(apart["std_error"], np.hypot(own["std_error"], rest["std_error"])[1:])
    adjusted = multipletests(result.differences["p_value"], method="fdr_bh")[1]
    assert_allclose(result.differences["p_adjusted"], adjusted)
    predicted = result.predict(data)["fitted"]
    assert predicted.null_count() == 8


def test_a_level_that_a_segment_lacks_is_zero_there():
    data = DATA.filter((pl.col("g") != "a") | (pl.col("y") > 1))
    result = regprism.split(data, "y", "x*", by="g")
    lacking = result.indicators.filter(segment="a", level="1")
    assert (lacking["estimate"] == 0).all()
    assert lacking["p_value"].null_count() == 5
    assert any(note.startswith('In "a": Nobody gave 1') for note in result.notes)


def test_a_segment_without_the_reference_category_is_not_compared_on_the_others():
    kind = pl.when(pl.col("g") == "a").then(1 + ROW % 2).otherwise(ROW % 5 % 3 * (ROW % 2))
    data = DATA.with_columns(kind=kind)
    apart = regprism.split(data, "y", ["x1", "kind"], categorical="kind", by="g").differences
    assert apart["estimate"].is_null().to_list() == [False, True, True] + [False] * 6


def test_a_question_that_one_segment_was_not_asked_is_not_invented():
    data = DATA.with_columns(x1=pl.when(pl.col("g") != "a").then("x1"))
    result = regprism.split(data, "y", "x*", by="g")
    assert_same(result, regprism.split(data, "y", ["x2", "x3", "x4"], by="g"))
    assert any('"x1" (in "a")' in note for note in result.notes)


def test_probability_is_one_over_the_weight_and_rows_without_one_go():
    data = blanked(DATA, ["w"], 0.1).with_columns(p=1 / pl.col("w"))
    result = regprism.split(data, "y", "x*", probability="p")
    assert_same(result, regprism.split(data, "y", "x*", weights="w"), rtol=1e-7)
    assert result.model["n_dropped"][0] == data["w"].null_count()


def test_a_stacked_grid_equals_the_long_file():
    long = ratings(450, drivers=3).with_columns(
        person=pl.int_range(450) // 3, item=pl.Series(["A, Inc", "B", "C"] * 150)
    )
    wide = {"age": np.arange(150) % 40, "x1, NET": np.ones(150), "NET, B": np.ones(150)}
    for (item,), rows in long.group_by("item", maintain_order=True):
        wide[item] = rows["y"] if item != "B" else rows["y"].cast(str).replace("5", "5 - Love it")
        wide |= {f"x{j}, {item}": rows[f"x{j}"] for j in (1, 2, 3)}
    long = long.with_columns(pl.col("y").cast(str).replace("5", "5 - Love it"))
    for call in ({}, {"by": "item"}, {"where": "item!=C"}):
        result = regprism.split(wide, "{item}", stack="{driver}, {item}", **call)
        assert_same(result, regprism.split(long, "y", "x*", cluster="person", **call), rtol=1e-7)
    assert_allclose(result.predict(wide)["fitted"], result.predict(long)["fitted"])


@pytest.mark.parametrize(
    ("case", "options"),
    [
        ("bank_weighted", {"weights": "weight"}),
        ("ess_design", {"probability": "prob", "cluster": "psu", "strata": "stratum"}),
    ],
)
def test_estimates_and_errors_match_r(shared, case, options):
    r = json.loads((shared / "reference/surveys.json").read_text())[case]
    file = shared / "data/surveys" / r["file"]
    result = regprism.split(file, r["y"], r["x"], missing="drop", **options)
    assert result.model["n"][0] == r["n"]
    assert result.levels["level"].to_list() == list(r["indicators"])
    for column in ("estimate", "std_error"):
        expected = [level[column] for level in r["indicators"].values()]
        assert_allclose(grid(result.indicators, column).T, expected, rtol=1e-6)
        if "coefficients" in r:
            assert_allclose(result.coefficients[column], r["coefficients"][column], rtol=1e-6)


class MeanOfY:
    imputation, segments, size = 0, (0, 1, 2), 1

    def scores(self, rows, segment):
        return (rows.weight * (rows.y - 3))[None]


@pytest.mark.parametrize(("cluster", "strata"), [(True, False), (False, True), (True, True)])
def test_any_linearised_statistic_gets_the_textbook_sum(cluster, strata):
    design = {"cluster": "psu" if cluster else None, "strata": "stratum" if strata else None}
    survey = fitted(DATA, weights="w", by="g", **design)
    ((variance, _),) = scores.linearised(survey, [MeanOfY()])
    each = (DATA["w"] * (DATA["y"] - 3)).to_numpy()[:, None]
    assert_allclose(np.sqrt(variance), linearised(each, cluster, strata))


@pytest.mark.parametrize("sampled", [600, 200])
def test_a_metric_is_explained_as_if_it_were_the_outcome(monkeypatch, sampled):
    monkeypatch.setattr(profile, "SAMPLE_ROWS", sampled)
    options = {"weights": "w", "cluster": "psu", "by": "g"}
    top = fitted(DATA, **options).explaining(np.array([0, 0, 0, 1.0, 1, 0]))
    plain = fitted(DATA.with_columns(y=pl.col("y") > 3), **options)
    one, other = (variances.estimate(s, s.everyone.fits[0].only_y)[0].own for s in (top, plain))
    assert_allclose([one.estimate, one.variance], [other.estimate, other.variance])
    for one, other in zip(top.segments, plain.segments, strict=True):
        assert_allclose(one.rest.fits[0].slopes[:, -1], other.rest.fits[0].slopes[:, -1])


@pytest.mark.parametrize("weighted", [None, "one"])
def test_a_plain_mean_has_its_usual_error(weighted):
    survey, scoring = fitted(DATA.with_columns(one=1), weights=weighted), lambda rows: [rows.y]
    means = SegmentMeans.of(survey, scoring)
    mean, variance, df = np.ravel([means.mean, *means.variances(survey, scoring)])
    assert (mean, variance, df) == pytest.approx((DATA["y"].mean(), DATA["y"].var() / 600, 599))


@pytest.mark.parametrize("design", [{}, {"strata": "h"}, {"cluster": "c", "strata": "h"}])
def test_small_segments_share_one_pass_over_everyone(monkeypatch, design):
    row = pl.int_range(3000)
    data = ratings(3000, drivers=2).with_columns(
        g=pl.when(row % 5 > 0).then(row % 30).otherwise(99),
        c=row // 60,
        h=row // 600,
        w=weights(3000),
    )
    # Slopes differ by cluster, so a segment's errors go with everyone else's.
    data = data.with_columns(y=pl.col("y") + pl.col("c") % 3 * pl.col("x1"))
    quick = regprism.split(data, "y", "x*", by="g", weights="w", **design).differences
    monkeypatch.setattr(variances, "MANY_SEGMENTS", 100)
    exact = regprism.split(data, "y", "x*", by="g", weights="w", **design).differences
    assert_allclose(quick["std_error"], exact["std_error"], rtol=0.02)
    assert (quick["std_error"] != exact["std_error"]).sum() == 48
