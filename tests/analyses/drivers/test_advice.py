"""The coefficients, the dissatisfiers, and the priorities."""

import numpy as np
import polars as pl
import pytest
import statsmodels.api as sm
from polars.testing import assert_frame_equal
from scipy import optimize

import regprism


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


@pytest.mark.parametrize(("usual_wait", "fix"), [(4.1, ["staff", "wait"]), (1.9, ["staff"])])
def test_advice_is_the_right_way_round_for_a_driver_that_does_harm(usual_wait, fix):
    rng = np.random.default_rng(0)
    means = {"staff": 3.2, "wait": usual_wait, "decor": 3.6, "music": 3.6}
    x = {k: np.clip(np.round(rng.normal(mean, 1, 600)), 1, 5) for k, mean in means.items()}
    y = x["staff"] - x["wait"] + 0.2 * x["decor"] + rng.normal(size=600)
    table = regprism.drivers({"y": y, **x}, "y").importance
    assert table.filter("priority_firm", priority="fix first")["term"].to_list() == fix
    assert table.filter(term="wait")["sign", "better"].row(0) == (-1, "low")


def test_each_corner_of_the_map_gets_its_own_priority():
    result = regprism.drivers(_four(np.random.default_rng(0)), "y", bootstrap=200)
    priorities = ["fix first", "keep up", "fix later", "fine as it is"]
    assert result.importance["priority"].to_list() == priorities
    assert result.model["clear"][0]
    assert result.importance["priority_firm"].all()


def _four(rng, means=(2.5, 3.9, 2.6, 3.8), rows=1500):
    names = ("staff", "price", "decor", "music")
    x = {
        k: np.clip(np.round(rng.normal(m, 1, rows)), 1, 5)
        for k, m in zip(names, means, strict=True)
    }
    y = x["staff"] + x["price"] + 0.3 * (x["decor"] + x["music"]) + rng.normal(size=rows)
    return pl.DataFrame({"y": np.clip(np.round((y - y.mean()) / 1.5 + 3), 1, 5), **x})


def test_a_priority_on_a_knife_edge_is_not_firm():
    frame = _four(np.random.default_rng(0), means=(2.5, 3.6, 2, 3))
    short = 1500 * 11 // 3 - int(frame["price"].sum())  # of two thirds of the scale, exactly
    frame = frame.with_columns(frame["price"].scatter((frame["price"] == 3).arg_true()[:short], 4))
    price = regprism.drivers(frame, "y", bootstrap=400).importance.row(1, named=True)
    assert (price["priority"], price["priority_firm"]) == ("keep up", False)
    assert 0.35 < price["priority_chance"] < 0.65


def test_the_chance_of_a_priority_is_that_of_resampling_the_rows():
    rng = np.random.default_rng(1)
    frame = _four(rng, means=(2.5, 3.75, 3.78, 3.1), rows=300)
    table = regprism.drivers(frame, "y").importance
    again = [frame[rng.integers(300, size=300)] for _ in range(60)]
    held = [
        regprism.drivers(each, "y", bootstrap=0)
        .importance["priority"]
        .eq_missing(table["priority"])
        for each in again
    ]
    assert table["priority_chance"].to_numpy() == pytest.approx(np.mean(held, axis=0), abs=0.17)
    assert table["priority_chance"].min() < 0.8


def test_only_a_firm_lead_counts(ratings):
    clear, close = (
        regprism.drivers(ratings(1000, effects), "y", bootstrap=200)
        for effects in ((0.7, 0.2, 0.1), (0.4, 0.4, 0.1))
    )
    assert clear.importance["leads"].to_list() == [True, False, False]
    assert clear.importance_by_cut.filter("leads", cut="3")["term"].to_list() == ["x1"]
    assert not close.importance_by_cut.filter(cut="3")["leads"].any()
    chances = close.importance_by_cut.group_by("cut").agg(pl.col("lead_chance").sum())
    assert chances["lead_chance"].to_list() == pytest.approx([1] * 4)


def test_two_clusters_make_nothing_firm():
    frame = _four(np.random.default_rng(0)).with_columns(site=np.arange(1500) % 2)
    table = regprism.drivers(frame, "y", cluster="site", bootstrap=50).importance
    assert not (table["priority_firm"] | table["leads"]).any()


def test_no_advice_where_the_coefficient_contradicts_the_correlation():
    rng = np.random.default_rng(0)
    a, own, other, noise = rng.normal(size=(4, 1500))
    latent = {"y": a - 0.45 * (0.85 * a + 0.5 * own) + 0.3 * other + 0.6 * noise, "a": a}
    latent |= {"echo": 0.85 * a + 0.5 * own - 0.5, "other": other}
    frame = pl.DataFrame({k: np.clip(np.round(3 + v), 1, 5) for k, v in latent.items()})
    result = regprism.drivers(frame, "y", bootstrap=0)
    fit = sm.OLS(frame["y"].to_numpy(), sm.add_constant(frame.drop("y").to_numpy())).fit()
    assert fit.tvalues[2] < -3 < 0 < result.importance["correlation"][1]
    assert result.importance["no_advice"].to_list() == [
        None,
        "coefficient contradicts correlation",
        None,
    ]
    assert result.importance["priority"].is_null().to_list() == [False, True, False]
    assert result.gains.filter(term="echo")["estimate"].count()


def test_advice_follows_the_outcomes_good_end():
    frame = _four(np.random.default_rng(0))
    upright = regprism.drivers(frame, "y", bootstrap=0)
    turned = regprism.drivers(
        frame.with_columns(y=6 - pl.col("y")), "y", lower_is_better=True, bootstrap=0
    )
    for name, columns in {
        "importance": ["priority", "score", "better"],
        "dissatisfiers": upright.dissatisfiers.columns,
        "roles": upright.roles.columns,
    }.items():
        assert_frame_equal(
            turned.tables[name][columns], upright.tables[name][columns], abs_tol=1e-4
        )
    boxes = pl.col("metric") != "mean"
    assert_frame_equal(turned.gains.filter(boxes), upright.gains.filter(boxes), abs_tol=1e-6)
    assert (turned.gains.filter(~boxes)["estimate"] < 0).all()


def test_a_fact_gets_no_advice_and_does_not_dwarf_the_ratings():
    rng = np.random.default_rng(0)
    frame = _four(rng).with_columns(distance=rng.integers(100, 3000, 1500))
    frame = frame.with_columns(pl.col("y") + pl.col("distance") / 300)
    result = regprism.drivers(frame, "y", bootstrap=0)
    assert result.importance["share"][4] > 0.7
    assert result.importance["no_advice"][4] == "not a rating"
    assert result.importance["priority"][0] == "fix first"
    assert result.importance["priority"][1] in ("fix first", "keep up")
    assert "distance" not in result.gains["term"]
    assert result.dissatisfiers.filter(term="distance")["shapley"].count() == 0


def test_clustered_noise_seldom_beats_chance():
    def passes(seed):
        people = pl.DataFrame(np.random.default_rng(seed).normal(size=(100, 7)))
        rows = pl.concat([people.with_row_index("person")] * 10)
        return regprism.drivers(rows, "column_0", cluster="person", bootstrap=0).model["clear"][0]

    assert np.mean([passes(seed) for seed in range(60)]) <= 0.10


def test_noise_earns_no_advice():
    noise = pl.DataFrame(np.random.default_rng(0).integers(1, 6, (200, 7)))
    result = regprism.drivers(noise, "column_0")
    assert (result.model["clear"][0], result.importance["priority"].count()) == (False, 0)
    assert not result.importance["leads"].any()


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
    assert first["priority"] is None


def _told(result):
    return [said for said in result.document.findings if "Fix " in said or "point better" in said]


def test_the_driver_that_is_nearly_all_is_fixed_first_though_its_score_is_the_middle_one():
    rng = np.random.default_rng(0)
    means = {"price": 2.4, "range": 2.6, "staff": 3.0, "parking": 3.4, "speed": 3.6}
    x = {name: np.clip(np.round(rng.normal(mean, 1, 600)), 1, 5) for name, mean in means.items()}
    y = np.clip(np.round(0.8 * x["staff"] + 0.1 * x["price"] + rng.normal(size=600)), 1, 5)
    result = regprism.drivers({"y": y, **x}, "y", bootstrap=100)
    assert _told(result)[0].startswith("Fix first: “staff”,")
    assert "keep up" not in result.importance["priority"]


def test_nothing_is_kept_up_where_all_is_rated_poorly():
    frame = _four(np.random.default_rng(0), means=(2.0, 2.9, 2.1, 2.5))
    priorities = regprism.drivers(frame, "y", bootstrap=0).importance["priority"]
    assert priorities.to_list() == ["fix first", "fix first", "fix later", "fix later"]


def test_the_largest_clear_gain_leads_however_well_it_is_rated():
    rng = np.random.default_rng(0)
    frame = _four(rng, means=(3.0, 4.0, 3.0, 3.0))
    y = frame["price"] * 0.9 + frame["staff"] * 0.15 - 1 + 0.7 * rng.normal(size=1500)
    result = regprism.drivers(frame.with_columns(y=y.round().clip(1, 5)), "y", bootstrap=100)
    assert result.importance["score"][1] > result.model["good_score"][0]
    assert _told(result)[0].startswith("Fix first: “price”,")


def _with_an_echo(seed):
    """The echo is rated low, and goes with the two drivers that act. It does nothing itself."""
    rng = np.random.default_rng(seed)
    a, b, own, *others, noise = rng.normal(size=(8, 800))
    latent = {"a": a, "b": b, "echo": 0.62 * (a + b) + 0.45 * own - 0.6}
    latent |= {f"other{k}": other + 0.5 for k, other in enumerate(others)}
    x = {name: np.clip(np.round(3 + values), 1, 5) for name, values in latent.items()}
    return {"y": np.clip(np.round(0.5 * (x["a"] + x["b"]) + 0.6 * noise), 1, 5), **x}


def test_importance_that_is_only_borrowed_is_not_to_be_fixed_first():
    results = [regprism.drivers(_with_an_echo(seed), "y", bootstrap=50) for seed in range(6)]
    table = pl.concat(result.importance for result in results)
    echo = table.filter(term="echo")
    assert (echo["share"] > 1 / 7).all()
    assert (echo["priority"] == "fix first").sum() <= 1
    assert table.filter("priority_firm", priority="fix first", term="a").height == 6


def test_a_group_has_a_gain_that_none_of_its_near_copies_shows_alone():
    rng = np.random.default_rng(0)
    frame = _four(rng, rows=300)
    copies = {name: frame["staff"].clone().scatter([k, k + 9], 3) for k, name in enumerate("ab")}
    result = regprism.drivers(
        frame.with_columns(**copies), "y", groups={"people": ["staff", "a", "b"]}, bootstrap=0
    )
    assert not result.gains.filter(pl.col("term").is_in(["staff", "a", "b"]), metric="mean")[
        "clear"
    ].any()
    assert result.importance.filter(term="people")["priority"][0] == "fix first"
