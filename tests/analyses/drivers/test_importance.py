import json
import pickle
from itertools import permutations

import numpy as np
import polars as pl
import pytest
import statsmodels.api as sm
from hypothesis import given
from hypothesis import strategies as st
from polars.testing import assert_frame_equal

import regprism
from regprism import InputError
from regprism.numerics import roles


def by_every_ordering(y, players, weights=None, held=()):
    """Shapley values from statsmodels' fits. A player is a list of columns."""
    fits = {}

    def r_squared(members):
        if members not in fits:
            x = np.column_stack([np.ones(len(y)), *held, *(c for m in members for c in players[m])])
            fits[members] = sm.WLS(np.asarray(y, float), x, 1 if weights is None else weights).fit()
        return fits[members].rsquared

    orders = list(permutations(range(len(players))))
    gains = np.zeros(len(players))
    for order in orders:
        for at, player in enumerate(order):
            gains[player] += r_squared(frozenset(order[: at + 1])) - r_squared(
                frozenset(order[:at])
            )
    return gains / len(orders)


@pytest.mark.parametrize("case", ["mobi_importance", "mobi_groups", "bank_weighted"])
def test_matches_relaimpo(shared, case):
    reference = json.loads((shared / "reference/surveys.json").read_text())[case]
    options = {
        k: reference[k] for k in ("groups", "controls", "weights", "missing") if k in reference
    }
    path = shared / "data/surveys" / reference["file"]
    result = regprism.drivers(path, reference["y"], reference["x"], bootstrap=0, **options)
    assert result.model["r_squared"][0] == pytest.approx(reference["r_squared"], abs=1e-9)
    for measure in reference.keys() & {"shapley", "johnson", "pratt", "first", "last"}:
        found = dict(result.importance["term", measure].rows())
        assert found == pytest.approx(reference[measure], abs=1e-9)


def test_groups_categories_controls_and_weights_match_brute_force(ratings):
    rng = np.random.default_rng(1)
    frame = ratings().with_columns(
        store=pl.Series(rng.choice(["north", "south", "web"], 400)), w=rng.uniform(0.3, 3, 400)
    )
    result = regprism.drivers(
        frame,
        "y",
        ["x1", "x2", "x3", "x4", "store"],
        groups=["pair=x1,x3"],
        controls="x5",
        weights="w",
        bootstrap=0,
    )
    stores = [frame["store"] == name for name in ("south", "web")]
    players = [[frame["x1"], frame["x3"]], [frame["x2"]], [frame["x4"]], stores]
    settings = frame["w"].to_numpy(), [frame["x5"]]
    table = result.importance
    assert table["term"].to_list() == ["pair", "x2", "x4", "store"]
    assert table["shapley"].to_numpy() == pytest.approx(
        by_every_ordering(frame["y"], players, *settings)
    )
    assert table["pratt"].sum() == pytest.approx(table["shapley"].sum())
    assert table["sign"].to_list() == [1, 1, 1, None]
    assert table["mean"][1] == pytest.approx(np.average(frame["x2"], weights=frame["w"]))
    assert table["johnson"].count() == 0
    assert any("Johnson" in note for note in result.notes)
    for cut in range(1, 5):
        found = result.importance_by_cut.filter(cut=str(cut))["shapley"].to_numpy()
        assert found == pytest.approx(by_every_ordering(frame["y"] > cut, players, *settings))


def test_not_applicable_is_one_player_of_two_columns(ratings):
    frame = ratings(effects=(0.6, 0.4, 0.2))
    unused = np.random.default_rng(2).random(400) < 0.3
    coded = frame.with_columns(frame["x1"].set(pl.Series(unused), 6))
    table = regprism.drivers(coded, "y", not_applicable={"x1": 6}, bootstrap=0).importance
    players = [[coded["x1"], unused], [frame["x2"]], [frame["x3"]]]
    assert table["shapley"].to_numpy() == pytest.approx(by_every_ordering(frame["y"], players))
    assert table["mean"][0] == pytest.approx(frame["x1"].filter(~unused).mean())


@given(order=st.permutations(range(5)), unit=st.sampled_from([1e-9, -3.0, 1e6]))
def test_order_and_units_change_nothing(ratings, order, unit):
    frame = ratings(150)
    moved = frame.select("y", *(f"x{k + 1}" for k in order)).reverse()
    moved = moved.with_columns(pl.col("x1") * unit, pl.col("x2") + 1e9)
    scale = {"x1": sorted([unit, 5 * unit]), "x2": (1e9 + 1, 1e9 + 5)}  # or they are no ratings
    before = regprism.drivers(frame, "y", bootstrap=0)
    after = regprism.drivers(moved, "y", scale=scale, bootstrap=0)
    for name, columns in {
        "importance": ["term", "shapley", "rank", "johnson", "pratt", "first", "last"],
        "dissatisfiers": ["term", "end", "shapley", "cumulative", "key"],
    }.items():
        assert_frame_equal(
            before.tables[name][columns], after.tables[name][columns], check_row_order=False
        )


@pytest.mark.parametrize("drivers", [5, 33])
@pytest.mark.parametrize("gaps", [False, True])
def test_copies_share_equally_and_a_constant_scores_zero(ratings, drivers, gaps):
    frame = ratings(effects=np.linspace(1.5, 0, drivers) / drivers)
    if gaps:
        frame = frame.with_columns(frame["x1"].scatter(range(0, 400, 4), None))
    result = regprism.drivers(frame.with_columns(copy="x1", flat=3), "y", "*", bootstrap=40)
    rows = {row["term"]: row for row in result.importance.iter_rows(named=True)}
    for measure in ("shapley", "rank", "johnson", "pratt", "first", "last"):
        assert rows["copy"][measure] == pytest.approx(rows["x1"][measure], abs=1e-9)
    assert rows["flat"]["shapley"] == rows["flat"]["share_upper"] == 0
    for measure in ("shapley", "johnson", "pratt"):
        assert result.importance[measure].sum() == pytest.approx(result.model["r_squared"][0])
    assert any('"copy" duplicates "x1"' in note for note in result.notes)


def test_many_drivers_are_sampled_to_the_error_asked_for(ratings):
    frame = ratings(effects=np.linspace(0.1, 0, 34))
    rough, fine = (regprism.drivers(frame, "y", bootstrap=0, max_error=e) for e in (1e-3, 1e-4))
    assert 0 < fine.importance["error"].max() <= 1e-4 < rough.importance["error"].max() <= 1e-3
    assert fine.importance_by_cut["error"].max() <= 1e-4
    assert (rough.importance["shapley"] - fine.importance["shapley"]).abs().max() < 1e-3
    assert any("sampled orderings" in note for note in rough.notes)


def test_the_outcome_stays_exact_when_the_cuts_are_sampled(ratings, monkeypatch):
    frame = ratings(effects=np.linspace(0.2, 0, 22))
    exact = regprism.drivers(frame, "y", bootstrap=0)
    monkeypatch.setattr("regprism.analyses.drivers.fit.shapley.SIDE_WORK", 0)
    mixed = regprism.drivers(frame, "y", bootstrap=0)
    assert_frame_equal(mixed.importance, exact.importance)
    assert exact.importance_by_cut["error"].max() == 0 < mixed.importance_by_cut["error"].min()
    assert_frame_equal(
        *(each.importance_by_cut["term", "cut", "shapley"] for each in (mixed, exact)), abs_tol=2e-3
    )


def test_with_gaps_means_are_of_the_answers_given(ratings):
    frame = ratings()
    gappy = frame.with_columns(frame["x2"].clone().scatter(range(0, 400, 3), None))
    result, whole = (regprism.drivers(each, "y", bootstrap=0) for each in (gappy, frame))
    assert result.importance["n_answered"].to_list() == [400, 266, 400, 400, 400]
    assert result.importance["mean"][1] == pytest.approx(gappy["x2"].mean())
    assert (result.importance["share"] - whole.importance["share"]).abs().max() < 0.06


def test_drivers_that_explain_nothing_have_null_shares():
    frame = {"y": [1, 2, 1, 2] * 3, "a": [1, 1, 2, 2] * 3, "b": [5] * 12}
    result = regprism.drivers(frame, "y")
    assert result.importance["share"].count() == 0
    assert any("explain nothing" in note for note in result.notes)
    assert not result.model["clear"][0]


def test_the_result_pickles_and_repeats(ratings):
    result = regprism.drivers(ratings(), "y")
    assert (
        pickle.loads(pickle.dumps(result)).to_json() == regprism.drivers(ratings(), "y").to_json()
    )
    assert result.to_json() != regprism.drivers(ratings(), "y", seed=1).to_json()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"bootstrap": -1}, "`bootstrap` must be 0"),
        ({"bootstrap": 10**9}, "100,000"),
        ({"max_error": 0}, "`max_error` must be"),
        ({"groups": ["x1,x2"]}, "a name for each group"),
        ({"groups": {"a": ["x1", "x2"], "b": "x2,x3"}}, '"x2" is in the groups "a" and "b"'),
        ({"groups": {"a": "x9"}}, 'no column "x9"'),
        ({"groups": {"a": "y"}}, "holds none of the drivers"),
        ({"groups": {"x3": "x1,x2"}}, 'also called "x3"'),
    ],
)
def test_mistakes_are_named(ratings, options, message):
    with pytest.raises(InputError, match=message):
        regprism.drivers(ratings(), "y", **options)


def test_more_drivers_than_rows_is_refused(ratings):
    with pytest.raises(InputError, match="too few rows"):
        regprism.drivers(ratings(10, np.full(12, 0.2)), "y", "x*")


@pytest.mark.parametrize(
    ("drivers", "resamples", "message"), [(301, 0, "at most 300"), (300, 100_000, "too large")]
)
def test_jobs_past_the_limits_are_refused(drivers, resamples, message):
    values = np.random.default_rng(0).normal(size=(400, drivers + 1))
    with pytest.raises(InputError, match=message) as refusal:
        regprism.drivers(pl.DataFrame(values), "column_0", bootstrap=resamples)
    weakest = np.abs(np.corrcoef(values.T)[0]).argmin()
    assert refusal.value.options in ({"exclude": [f"column_{weakest}"]}, {"bootstrap": 0})


@pytest.mark.parametrize("options", [{"bootstrap": 1}, {"max_error": 2.0}])
def test_the_first_fix_works(ratings, options):
    with pytest.raises(InputError) as refusal:
        regprism.drivers(ratings(), "y", **options)
    assert regprism.drivers(ratings(), "y", **refusal.value.options).model["clear"][0]


def test_roles_are_fitted_once_and_only_when_asked_for(ratings, monkeypatch):
    calls, judge = [], roles.judge
    monkeypatch.setattr(roles, "judge", lambda *fits: calls.append(1) or judge(*fits))
    result = regprism.drivers(ratings().with_columns(x5=pl.col("x5") > 3), "y", "x*", bootstrap=0)
    assert result.importance.height and result.gains.height and not calls
    assert any("A bend is null" in note for note in result.notes)
    assert_frame_equal(pickle.loads(pickle.dumps(result)).roles, result.roles)
    assert len(calls) == 1


def test_a_pickled_result_has_its_tables_and_not_the_file(ratings):
    frame = ratings().with_columns(comment=pl.format("words of person {}", pl.int_range(pl.len())))
    stored = pickle.dumps(regprism.drivers(frame, "y", "x*", bootstrap=0).tables)
    assert b"words of person" not in stored
    assert pickle.loads(stored)["dissatisfiers"].height == 10
