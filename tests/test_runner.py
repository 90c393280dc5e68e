"""Outcomes and segments, which every analysis repeats over in the same way."""

import json
import pickle
from datetime import date, timedelta

import numpy as np
import polars as pl
import pytest
from conftest import ROOT
from polars.testing import assert_frame_equal
from surveys import ratings

import regprism
from regprism import InputError
from regprism.runner.running import Runner

ROW = pl.int_range(pl.len())
SURVEY = ratings(600).with_columns(
    y2=1 + pl.col("x1") // 2 + pl.col("y") // 2,
    side=pl.Series(["North", "north", "South", "North"] * 150),
    sex=pl.Series(["F", "M", "M"] * 200),
    day=pl.Series([date(2023, 10, 1) + timedelta(k // 3) for k in range(600)]),
)
TRIAL = pl.read_csv(ROOT / "examples/trial.csv").rename({"yield": "y"})
TRIALS = pl.concat(
    [
        TRIAL.with_columns(
            side=pl.when(ROW % 4 == 1).then(pl.lit("north")).otherwise(pl.lit("North"))
        ),
        TRIAL.with_columns(side=pl.lit("South"), y=pl.col("y").reverse()),
    ]
)
CALLS = {
    "split": (SURVEY, {"x": "x*"}),
    "drivers": (SURVEY, {"x": "x*", "bootstrap": 0}),
    "poly": (SURVEY, {"x": "x1", "degree": 1}),
    "trend": (TRIALS, {"row": "row", "col": "col", "entry": "entry", "block": "rep"}),
}
SURVEYS = ["split", "drivers"]


def call(analysis, data=None, y="y", **options):
    usual, settings = CALLS[analysis]
    return getattr(regprism, analysis)(usual if data is None else data, y, **settings | options)


@pytest.mark.parametrize("analysis", CALLS)
def test_a_segment_is_the_same_whatever_its_case(analysis):
    model = call(analysis, by="side").model
    assert model["segment"].to_list() == ["North", "South"]
    south = call(analysis, where="side=South").model
    assert model["n"][1] == south["n"][0]
    assert model["r_squared"][1] == pytest.approx(south["r_squared"][0])


@pytest.mark.parametrize("analysis", [*SURVEYS, "poly"])
def test_overall_is_the_call_without_segments(analysis):
    result, plain = call(analysis, by="side"), call(analysis)
    assert plain.overall is None
    for name, table in plain.tables.items():
        assert_frame_equal(result.overall.tables[name], table)
    exported = json.loads(pickle.loads(pickle.dumps(result)).to_json())
    assert exported["overall"]["tables"] == json.loads(plain.to_json())["tables"]


@pytest.mark.parametrize(
    ("by", "names"),
    [
        (["side", "sex"], ["North / F", "North / M", "South / F", "South / M"]),
        ("day:year", ["2023", "2024"]),
        ("day:Quarter", ["2023 Q4", "2024 Q1", "2024 Q2"]),
        ("day:month", [f"2023-{m}" for m in (10, 11, 12)] + [f"2024-0{m}" for m in (1, 2, 3, 4)]),
    ],
)
@pytest.mark.parametrize("analysis", ["split", "poly"])
def test_segments_from_several_columns_and_from_dates(analysis, by, names, tmp_path):
    SURVEY.write_csv(tmp_path / "survey.csv")
    result = call(analysis, tmp_path / "survey.csv", by=by)
    assert result.model["segment"].to_list() == names
    assert result.model["n"].sum() == 600
    assert result.predict(SURVEY)["fitted"].null_count() == 0


@pytest.mark.parametrize("analysis", SURVEYS)
def test_each_outcome_is_analysed_as_if_alone(analysis):
    result = call(analysis, y="y*", by="sex")
    assert result.model.columns[:2] == ["segment", "outcome"]
    for outcome in ("y", "y2"):
        alone = call(analysis, y=outcome, by="sex")
        for name, table in alone.tables.items():
            own = result.tables[name].filter(outcome=outcome).select(table.columns)
            assert_frame_equal(own, table, check_dtypes=False)
        fitted = result.predict(SURVEY)[f"{outcome}_fitted"]
        np.testing.assert_allclose(fitted, alone.predict(SURVEY)["fitted"])


def test_no_outcome_is_a_default_driver_of_another():
    result = regprism.split(SURVEY.select("y", "y2", "x1", "x2"), ["y", "y2"])
    assert set(result.coefficients["term"]) == {"Intercept", "x1", "x2"}


def test_an_outcome_that_fails_is_named_and_the_rest_go_on():
    result = call("split", SURVEY.with_columns(y2=3), ["y2", "y"])
    assert result.model["outcome"].to_list() == ["y"]
    assert any(n.startswith('Not analysed: "y2"') and "one value" in n for n in result.notes)


def test_a_problem_that_every_outcome_has_is_told_once_and_its_fix_works():
    coded = SURVEY.with_columns(x2=pl.when(ROW % 20 == 0).then(99).otherwise("x2"))
    with pytest.raises(InputError) as stopped:
        call("split", coded, "y*")
    assert [problem.column for problem in stopped.value.problems] == ["x2"]
    assert call("split", coded, "y*", **stopped.value.options).model.height == 2


@pytest.mark.parametrize("analysis", CALLS)
def test_the_cover_and_the_base_name_the_filter(analysis):
    document, data = call(analysis, where="side=South").document, CALLS[analysis][0]
    kept = data.filter(side="South").height
    said = f"Only where “side” is “South” ({kept} of {data.height} rows)."
    assert document.scope.endswith(said)
    assert document.method[0] == said
    assert "is all" not in " ".join(document.method)
    assert "Only where" not in call(analysis, by="side").document.scope


@pytest.mark.parametrize("analysis", SURVEYS)
def test_the_body_names_a_segment_or_an_outcome_that_is_missing(analysis):
    data = SURVEY.with_columns(side=pl.when(ROW < 9).then(pl.lit("Isles")).otherwise("side"), y3=1)
    assert "Left out: “Isles” (could not be analysed)." in str(call(analysis, data, by="side"))
    assert "Left out: y3 (could not be analysed)." in str(call(analysis, data, ["y", "y3"]))
    assert "Left out:" not in str(call(analysis, by="side"))


@pytest.mark.parametrize("analysis", SURVEYS)
def test_the_cover_claims_an_overall_result_only_if_there_is_one(analysis, monkeypatch):
    def only_by_segment(runner, outcomes, segmented):
        if not segmented:
            raise InputError("The segments do not go together.")
        return fit(runner, outcomes, segmented)

    assert "overall and by “side”" in call(analysis, by="side").document.scope
    fit = Runner._fit
    monkeypatch.setattr(Runner, "_fit", only_by_segment)
    assert "drivers, by “side”" in call(analysis, by="side").document.scope
