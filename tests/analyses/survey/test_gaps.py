"""Missing answers."""

import numpy as np
import polars as pl
import pytest
import statsmodels.api as sm
from numpy.testing import assert_allclose
from simulations import gap_coverage
from surveys import assert_same, blanked, grid, ratings

import regprism
from regprism.analyses.survey.fit import variances
from regprism.reading import source
from regprism.recipe import profile

DATA = ratings(600)


def test_auto_drops_up_to_a_tenth_of_the_rows_and_otherwise_imputes():
    def first_blank(rows):
        return DATA.with_columns(x1=pl.when(pl.int_range(600) >= rows).then("x1"))

    few, many = (regprism.split(first_blank(rows), "y") for rows in (60, 61))
    assert few.model["n", "n_dropped", "imputations"].row(0) == (540, 60, 0)
    assert many.model["n", "n_dropped", "imputations"].row(0) == (600, 0, 20)
    assert_same(few, regprism.split(DATA[60:], "y"), ["parts"])


def test_a_driver_with_too_many_gaps_is_left_out_and_named():
    result = regprism.split(blanked(DATA, ["x2"], 0.7), "y")
    assert_same(result, regprism.split(DATA.drop("x2"), "y"))
    assert any("`max_missing`" in note and '"x2"' in note for note in result.notes)


def test_named_drivers_stay_when_complete_rows_are_asked_for():
    data, call = blanked(DATA, ["x2"], 0.7), {"y": "y", "missing": "drop"}
    assert regprism.split(data, x=["x1", "x2"], **call).model["n"][0] == data["x2"].count()
    assert regprism.split(data, x=["x1", "x2"], max_missing=0.5, **call).model["n"][0] == 600
    assert regprism.split(data, x="x*", **call).model["n"][0] == 600


def test_imputed_tables_add_up_and_follow_the_seed():
    data = blanked(DATA, ["x1", "x2", "x3"], 0.3)
    result = regprism.split(data, "y")
    assert_allclose(grid(result.parts).sum(axis=1), result.coefficients["estimate"])
    assert_same(result, regprism.split(data, "y"))
    assert result.parts["estimate"][9] != regprism.split(data, "y", seed=1).parts["estimate"][9]


def test_imputation_recovers_the_steps_when_gaps_depend_on_the_outcome():
    imputed, dropped = (gap_coverage(runs=60, missing=missing) for missing in ("impute", "drop"))
    assert 0.92 <= imputed.coverage <= 0.98
    assert imputed.bias < 0.015 < dropped.bias


def test_intervals_hold_when_whole_clusters_skip_a_question():
    covered = []
    for seed in range(100):
        rng, cluster = np.random.default_rng(seed), np.arange(720) // 12
        a, b, mood = rng.normal(size=(3, 60))[:, cluster] + [[0], [3], [0.7]] * rng.normal(
            size=(3, 720)
        )
        skipped = np.where(rng.random(60)[cluster] < 0.3, np.nan, a)
        data = {"y": 0.5 * a + 0.1 * b + 0.7 * mood, "a": skipped, "b": b, "c": cluster}
        row = regprism.split(data, "y", cluster="c").coefficients.row(1, named=True)
        covered.append(row["ci_lower"] < 0.5 < row["ci_upper"])
    assert np.mean(covered) >= 0.9


def test_rows_past_the_sample_are_imputed_from_it(monkeypatch):
    full = ratings(6000)
    data = blanked(full, ["x1", "x2"], 0.25)
    monkeypatch.setattr(profile, "SAMPLE_ROWS", 2000)
    result, truth = regprism.split(data, "y"), regprism.split(full, "y")
    monkeypatch.setattr(source, "BATCH_ROWS", 700)
    assert_same(regprism.split(data, "y"), result)
    assert result.model["n"][0] == 6000
    assert (
        (result.steps["estimate"] - truth.steps["estimate"]).abs() < 3 * result.steps["std_error"]
    ).all()


def test_with_many_segments_one_imputation_measures_everyone_else(monkeypatch):
    data = blanked(ratings(1050, drivers=2), ["x1"], 0.3).with_columns(g=pl.int_range(1050) % 21)
    quick = regprism.split(data, "y", by="g").differences
    monkeypatch.setattr(variances, "MANY_SEGMENTS", 100)
    assert_allclose(
        quick["std_error"], regprism.split(data, "y", by="g").differences["std_error"], rtol=0.03
    )


def test_a_categoricals_gaps_are_a_category():
    data = DATA.with_columns(g=pl.Series(["a", "b", None, "A "] * 150))
    result = regprism.split(data, "y", ["x1", "g"])
    assert result.coefficients["term"].to_list() == ["Intercept", "x1", "g: b", "g: (no answer)"]
    assert result.model["n", "imputations"].row(0) == (600, 0)


@pytest.mark.parametrize("extra", [{}, {"scale": (1, 5)}])
def test_not_applicable_is_use_and_the_rating_among_users(extra):
    data = blanked(DATA, ["x1"], 0.6, value=6)
    result = regprism.split(data, "y", ["x1", "x2"], not_applicable="x1=6", **extra)
    used, rating = (data["x1"] != 6).to_numpy(), data["x1"].to_numpy()
    x = np.column_stack([used * (rating - rating[used].mean()), used, data["x2"]])
    fit = sm.OLS(data["y"].to_numpy(), sm.add_constant(x)).fit(cov_type="HC3")
    assert result.coefficients["term"].to_list() == ["Intercept", "x1", "x1: used", "x2"]
    assert_allclose(result.coefficients["estimate"][1:], fit.params[1:])
    assert_allclose(result.coefficients["std_error"][1:], fit.bse[1:])
