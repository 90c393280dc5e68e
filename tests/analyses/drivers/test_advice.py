"""The coefficients, the dissatisfiers, and what the report makes of them."""

import numpy as np
import polars as pl
import pytest
import statsmodels.api as sm
from scipy import optimize

import regprism
from regprism.document import Bars, HeatMap, Scatter


@pytest.mark.parametrize("controls", [None, "x2"])
def test_coefficients_are_in_the_datas_units_with_the_fit_they_keep(ratings, controls):
    frame = ratings(effects=(0.8, 0.5, 0.3, -0.15, 0)).with_columns(
        pl.col("x1") * 10 + 100, -pl.col("x3"), w=np.linspace(0.5, 2, 400)
    )
    result = regprism.drivers(frame, "y", "x*", controls=controls, weights="w", bootstrap=0)
    terms = result.coefficients.filter(method="ols")["term"].to_list()
    x, y, w = sm.add_constant(frame[terms[1:]].to_numpy()), *frame["y", "w"].to_numpy().T
    ols, predicted = sm.WLS(y, x, w).fit(), result.predict(frame)
    found = {}
    for (method,), rows in result.coefficients.group_by("method"):
        found[method] = rows["estimate"].to_numpy()
        kept = 1 - w @ (y - x @ found[method]) ** 2 / ols.centered_tss
        assert rows["r_squared"][0] == pytest.approx(kept)
        assert ols.rsquared - 0.06 < kept <= ols.rsquared + 1e-12
        column = "fitted" if method == "ols" else method
        assert predicted[column].to_numpy() == pytest.approx(x @ found[method])
    assert found["ols"] == pytest.approx(ols.params)
    lower = [-np.inf if term in ("Intercept", "x3", controls) else 0 for term in terms]
    upper = [0 if term == "x3" else np.inf for term in terms]
    bounded = optimize.lsq_linear(x * np.sqrt(w)[:, None], y * np.sqrt(w), (lower, upper), "bvls")
    assert found["signed"] == pytest.approx(bounded.x, abs=1e-7)
    assert found["ols"][terms.index("x4")] < 0 == found["signed"][terms.index("x4")]


def test_dissatisfiers_by_hand():
    frame = {
        "y": [1, 1, 1, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 3, 3, 3],
        "staff": [0, 0, 1, 0] + [1] * 16,
        "wait": [9, 5, 9, 5, 9] + [5] * 12 + [1, 1, 1],
    }
    table = regprism.drivers(frame, "y", bootstrap=0, scale=(0, 9)).dissatisfiers
    low = table.filter(end="low")
    assert low["threshold", "direction"].rows() == [(0, "or less"), (9, "or more")]
    assert low["reach"].to_list() == pytest.approx([2 / 3, 2 / 3])
    assert low["noise"].to_list() == pytest.approx([1 / 17, 1 / 17])
    assert low["shapley"].to_list() == pytest.approx([1.5 / 3 - 1 / 17] * 2)
    assert low["cumulative"].max() == pytest.approx(1 - 2 / 17)
    assert low["key"].all()
    assert table.filter("key", end="high")["term", "reach", "noise"].rows() == [("wait", 1, 0)]


def test_enhancers_mirror_dissatisfiers(ratings):
    frame = ratings()
    upright, mirrored = (
        regprism.drivers(each, "y", bootstrap=0).dissatisfiers for each in (frame, frame * -1)
    )
    figures = ["shapley", "reach", "noise", "cumulative", "key"]
    assert upright.filter(end="high")[figures].equals(mirrored.filter(end="low")[figures])


@pytest.mark.parametrize(("usual_wait", "fix"), [(4.1, "wait"), (1.9, "staff")])
def test_advice_is_the_right_way_round_for_a_driver_that_does_harm(usual_wait, fix):
    rng = np.random.default_rng(0)
    means = {"staff": 3.2, "wait": usual_wait, "decor": 3.6, "music": 3.6}
    x = {k: np.clip(np.round(rng.normal(mean, 1, 600)), 1, 5) for k, mean in means.items()}
    y = x["staff"] - x["wait"] + 0.2 * x["decor"] + rng.normal(size=600)
    document = regprism.drivers({"y": y, **x}, "y").document
    (advice,) = (finding for finding in document.findings if finding.startswith("Fix first"))
    assert advice.split('"')[1] == fix
    assert ('"wait"' in advice) == ("lower is better" in advice) == (fix == "wait")
    assert any('Higher values of "wait"' in finding for finding in document.findings)


def test_each_corner_of_the_map_gets_its_own_priority():
    rng = np.random.default_rng(0)
    means = {"staff": 2.5, "price": 3.9, "decor": 2.6, "music": 3.8}
    x = {k: np.clip(np.round(rng.normal(mean, 1, 1500)), 1, 5) for k, mean in means.items()}
    y = x["staff"] + x["price"] + 0.3 * (x["decor"] + x["music"]) + rng.normal(size=1500)
    result = regprism.drivers({"y": y, **x}, "y", bootstrap=200)
    priorities = ["fix first", "keep up", "fix later", "fine as it is"]
    assert result.importance["priority"].to_list() == priorities
    assert result.model["clear"][0]
    said = result.document.findings
    assert not any("chance" in finding for finding in said)
    for words, name in (("fix", "staff"), ("keep up", "price")):
        assert name in next(finding for finding in said if words in finding.lower())


def test_clustered_noise_seldom_beats_chance():
    def passes(seed):
        people = pl.DataFrame(np.random.default_rng(seed).normal(size=(100, 7)))
        rows = pl.concat([people.with_row_index("person")] * 10)
        return regprism.drivers(rows, "column_0", cluster="person", bootstrap=0).model["clear"][0]

    assert np.mean([passes(seed) for seed in range(60)]) <= 0.10


def test_noise_earns_no_advice():
    noise = pl.DataFrame(np.random.default_rng(0).integers(1, 6, (200, 7)))
    result = regprism.drivers(noise, "column_0")
    document = result.document
    assert (result.model["clear"][0], result.importance["priority"].count()) == (False, 0)
    assert any("no more than chance" in finding for finding in document.findings)
    assert not any(
        "Fix" in text for text in [*document.findings, *(c.title for c in document.charts)]
    )


def test_the_report_draws_the_tables(ratings):
    result = regprism.drivers(ratings().rename({"x1": "=1+1", "x2": "segment"}), "y", "*")
    bars, priorities, cuts, reach, *_ = result.document.charts
    assert [type(c) for c in (bars, priorities, cuts, reach)] == [Bars, Scatter, HeatMap, Bars]
    ranked = result.importance.sort("rank")
    assert list(bars.categories) == ranked["term"].to_list()
    assert list(bars.series[0].upper) == ranked["share_upper"].to_list()
    assert cuts.values[0] == pytest.approx(result.importance_by_cut.filter(term="=1+1")["share"])


@pytest.mark.parametrize(
    "call",
    [
        {"x": "x1"},
        {"x": "store"},
        {"x": ["x1", "store"], "controls": "x2", "bootstrap": 0},
        {"groups": {"all": "x*"}},
        {"levels": "1-3,4-5", "by": "store", "bootstrap": 20},
        {"by": "store", "where": "store=web"},
    ],
)
def test_awkward_calls_give_a_report_and_explain_their_nulls(ratings, call):
    frame = ratings().with_columns(store=pl.Series(["north", "south", "web", "web"] * 100))
    result = regprism.drivers(frame.to_pandas(), "y", **call)
    assert "Importance" in repr(result)
    assert "<svg" in result._repr_html_()
    assert any("null" in note or "Too few" in note for note in result.notes)
    totals = result.importance["share"].sum(), len(result.model)
    assert totals[0] == pytest.approx(totals[1])


def test_the_austin_file_gives_a_full_result(shared):
    path = shared / "data/surveys/austin_airport.csv"
    result = regprism.drivers(path, "Overall satisfaction", na=0)
    table = result.importance
    assert table["share_lower"].null_count() == 0 == table["error"].max()
    assert table["shapley"].sum() == pytest.approx(result.model["r_squared"][0])
    assert table.sort("rank")["term"][0] == "Ambience of airport"


def test_no_advice_where_the_controls_turn_a_link_round():
    rng = np.random.default_rng(0)
    group, (a, b, noise) = rng.integers(0, 2, 1000), rng.normal(size=(3, 1000))
    a = a + 2 * group
    data = {"y": a + 0.2 * b - 6 * group + noise, "a": a, "b": b, "group": group}
    result = regprism.drivers(data, "y", controls="group", bootstrap=0)
    first = result.importance.row(0, named=True)
    left = [sm.OLS(data[name], sm.add_constant(group)).fit().resid for name in "ay"]
    assert (first["sign"], first["correlation"]) == (-1, pytest.approx(np.corrcoef(left)[0, 1]))
    assert not any("lower" in said and '"a"' in said for said in result.document.findings)
