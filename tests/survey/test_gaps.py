"""Missing answers."""

import ast

import numpy as np
import polars as pl
import pytest
import statsmodels.api as sm
from gappy import ballot, break_off, coverage, share_of_a_skipped_category, skip
from numpy.testing import assert_allclose
from surveys import assert_same, blanked, grid, ratings

import regprism
from regprism.numerics import imputation
from regprism.reading import source
from regprism.survey.fit import survey as fitting
from regprism.survey.fit.survey import Respondents
from regprism.survey.plan import profile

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
    world = {"slopes": (0.6, 0.4, 0.2)}
    auto, drop = (coverage(skip, 1500, 15, "steps", each, **world)[0] for each in ("auto", "drop"))
    assert drop < 0.85 < 0.9 < auto


def test_auto_keeps_the_unhappy_who_break_off():
    auto, drop = (coverage(break_off, 3000, 12, missing=each)[0] for each in ("auto", "drop"))
    assert drop < 0.9 < auto


@pytest.mark.parametrize("seed", range(3))
def test_drivers_never_asked_together_stop_the_run_and_each_fix_goes_on(seed):
    data = ballot(0)(DATA, np.random.default_rng(seed))
    with pytest.raises(regprism.InputError, match="cannot be told apart") as caught:
        regprism.split(data, "y")
    fitted = [regprism.split(data, "y", **fix.options) for fix in caught.value.problems[0].fixes]
    kept = [{"x1", "x2"} & set(each.coefficients["term"]) for each in fitted]
    assert sorted(map(sorted, kept)) == [["x1"], ["x1", "x2"], ["x2"]]


def test_the_note_on_a_routed_question_offers_what_keeps_it():
    data = blanked(DATA, ["x2"], 0.7)
    offer = "`not_applicable={'x2': ['blank']}`"
    assert any(offer in note for note in regprism.split(data, "y").notes)
    kept = regprism.split(data, "y", not_applicable={"x2": "blank"})
    assert_same(kept, regprism.split(data.fill_null(9), "y", not_applicable="x2=9"))
    assert kept.model["n", "imputations"].row(0) == (600, 0)


def test_the_offer_covers_gaps_that_were_codes_or_words():
    data = blanked(DATA, ["x2"], 0.4, value=0).cast({"x2": str})
    data = blanked(blanked(data, ["x2"], 0.3, 1, pl.lit("N/A")), ["x2"], 0.2, 2)
    (note,) = (n for n in regprism.split(data, "y", na=0).notes if "not_applicable" in n)
    offer = ast.literal_eval(note.split("`not_applicable=")[1].split("`")[0])
    kept = regprism.split(data, "y", na=0, not_applicable=offer)
    assert "x2: used" in kept.coefficients["term"]
    assert kept.model["n", "imputations"].row(0) == (600, 0)


def test_a_question_for_the_unhappy_alone_is_not_offered():
    data = DATA.with_columns(x2=pl.when(pl.col("y") < 3).then("x2"))
    assert not any("not_applicable" in note for note in regprism.split(data, "y").notes)


def test_no_rating_is_invented_for_those_whom_a_closed_question_sent_past_it():
    data = DATA.with_columns(called=pl.Series(["yes", "yes", "no"] * 200))
    data = data.with_columns(x2=pl.when(pl.col("called") == "yes").then("x2"))
    assert_same(regprism.split(data, "y"), regprism.split(data, "y", not_applicable="x2=blank"))


def test_rows_that_share_their_gaps_are_filled_as_any_others(monkeypatch):
    data = break_off(ratings(400, drivers=8), np.random.default_rng(0))
    monkeypatch.setattr(imputation, "WORTH_SHARING", 0)
    shared = regprism.split(data, "y", missing="impute")
    monkeypatch.setattr(imputation, "WORTH_SHARING", np.inf)
    assert_same(shared, regprism.split(data, "y", missing="impute"), rtol=1e-7)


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


def test_a_categorys_gaps_are_filled_and_do_not_become_a_driver():
    data = DATA.with_columns(g=pl.Series(["a", "b", None, "A "] * 150))
    result = regprism.split(data, "y", ["x1", "g"])
    assert result.coefficients["term"].to_list() == ["Intercept", "x1", "g: b"]
    assert result.model["n", "imputations"].row(0) == (600, 20)
    assert share_of_a_skipped_category(1000, 2) < 0.02


def test_a_categorys_blanks_can_be_a_category_of_their_own():
    data = DATA.with_columns(g=pl.Series(["a", "b", None, "A "] * 150))
    result = regprism.split(data, "y", ["x1", "g"], not_applicable="g=blank")
    assert result.coefficients["term"].to_list()[2:] == ["g: (not applicable)", "g: b"]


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


@pytest.mark.parametrize(
    ("data", "options", "passes"),
    [
        (DATA, {}, 1),
        (blanked(DATA, ["x1", "y"], 0.04), {"missing": "drop", "weights": "x4"}, 1),
        (blanked(DATA, ["x1"], 0.04), {"missing": "drop", "max_missing": 0.01}, 2),
        (DATA.sort("y"), {}, 1),
        (DATA, {"levels": "1-2,3,4-5"}, 2),
    ],
)
def test_the_first_pass_sums_too_where_it_can(monkeypatch, data, options, passes):
    expected, made = regprism.split(data, "y", "x*", **options), []
    reduce = Respondents.reduce
    monkeypatch.setattr(Respondents, "reduce", lambda *given: made.append(1) or reduce(*given))
    monkeypatch.setattr(source, "BATCH_ROWS", 170)
    monkeypatch.setattr(profile, "SAMPLE_ROWS", 200)
    result = regprism.split(data, "y", "x*", **options)
    assert_same(result, expected, ["model", "levels", "parts"])
    assert len(made) == passes


def test_more_gaps_than_can_be_filled_in_good_time_are_refused(monkeypatch):
    data = blanked(DATA, ["x1", "x2"], 0.3)
    gaps = data.select(pl.sum_horizontal(pl.all().is_null())).to_series()
    monkeypatch.setattr(fitting, "MAX_PAIRS_OF_GAPS", (gaps**2).sum())
    assert regprism.split(data, "y").model["imputations"][0] == 20
    monkeypatch.setattr(fitting, "MAX_PAIRS_OF_GAPS", (gaps**2).sum() - 1)
    with pytest.raises(regprism.InputError, match="filling them would take too long"):
        regprism.split(data, "y")
