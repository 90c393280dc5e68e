"""The split against the paper, statsmodels and its own identities."""

import json

import numpy as np
import polars as pl
import pytest
import statsmodels.api as sm
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from surveys import assert_same, grid, ratings, weights

import regprism
from regprism.numerics import moments
from regprism.reading import source
from regprism.survey.plan import profile

seeds = st.integers(0, 10_000)


def test_the_demo_gives_the_papers_equation_8(examples):
    result = regprism.split(examples / "bank.csv", "overall")
    printed = [1.664, 0.155, 0.150, 0.123, 0.005, -0.012, 0.044, 0.137, -0.012]
    assert_allclose(result.coefficients["estimate"], printed, atol=0.005)
    agrees = result.parts.group_by("level").agg(pl.col("sign_agrees").all())
    assert agrees.filter("sign_agrees")["level"].to_list() == ["5"]
    assert "At level 5 all the parts" in " ".join(result.document.further)


def test_the_demo_gives_the_papers_tables(examples, shared):
    paper = json.loads((shared / "reference/lipovetsky_tables.json").read_text())
    result = regprism.split(examples / "bank.csv", "overall")
    total = grid(result.coefficients)
    explained = [*grid(result.cuts, "r_squared")[0], result.model["r_squared"][0]]
    ours = {
        "table1_levels_1_to_5": grid(result.indicators),
        "table2_levels_1_to_5_then_total": np.hstack([grid(result.parts), total]),
        "table3_lower_upper_for_cuts_1_to_4_then_total": np.hstack([grid(result.cuts), total]),
        "table3_r_squared": explained,
    }
    for name, values in ours.items():
        assert_allclose(values, paper[name], atol=0.005, rtol=0)


def responses(y, level, values):
    """Each table's responses, written out row by row."""
    marks = [(level == k) * 1.0 for k in range(len(values))]
    parts = [value * mark for value, mark in zip(values, marks, strict=True)]
    cuts = range(1, len(values))
    return {
        "coefficients": [y],
        "indicators": marks,
        "parts": parts + [y - sum(parts)] * (not np.allclose(y, sum(parts))),
        "cuts": [side for k in cuts for side in (sum(parts[:k]), sum(parts[k:]))],
        "steps": [(values[k] - values[k - 1]) * sum(marks[k:]) for k in cuts],
    }


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize(
    ("points", "shift", "levels", "tops"),
    [
        (5, 0, None, [1, 2, 3, 4]),
        (2, 2, None, [3]),
        (5, -3.5, None, [-2.5, -1.5, -0.5, 0.5]),
        (5, 0, "1-2,3,4-5", [2, 3]),
        (11, -1, "nps", [6, 8]),
    ],
)
def test_every_figure_equals_statsmodels(weighted, points, shift, levels, tops):
    data = ratings(300, points=points).with_columns(pl.col("y") + shift)
    w = weights(300) if weighted else np.ones(300)
    result = regprism.split(data.with_columns(w=w), "y", "x*", weights="w", levels=levels)
    y, x = data["y"].to_numpy().astype(float), sm.add_constant(data.drop("y").to_numpy())
    level = np.searchsorted(tops, y)
    values = [np.average(y[level == k], weights=w[level == k]) for k in range(len(tops) + 1)]
    assert_allclose(result.levels["value"], values)
    expected = responses(y, level, values)
    if levels == "nps":
        expected["nps"] = [100.0 * (level == 2) - 100.0 * (level == 0)]
    for name, each in expected.items():
        fits = [sm.WLS(response, x, w).fit(cov_type="HC3", use_t=True) for response in each]
        theirs = {
            "estimate": [fit.params for fit in fits],
            "std_error": [fit.bse for fit in fits],
            "p_value": [fit.pvalues for fit in fits],
            "ci_lower": [fit.conf_int()[:, 0] for fit in fits],
        }
        if name == "cuts":
            theirs["r_squared"] = [[fit.rsquared] * 5 for fit in fits]
        for column, figures in theirs.items():
            assert_allclose(grid(result.tables[name], column).T, figures, rtol=1e-8, atol=1e-12)


def test_correlation_and_vif():
    from statsmodels.stats.outliers_influence import variance_inflation_factor

    data = ratings()
    table = regprism.split(data, "y").coefficients[1:]
    x = sm.add_constant(data.drop("y").to_numpy().astype(float))
    assert_allclose(table["correlation"], np.corrcoef(data.to_numpy().T)[0, 1:])
    assert_allclose(table["vif"], [variance_inflation_factor(x, j) for j in range(1, 5)])


@given(seeds, st.sampled_from([None, 3, "1-2,3,4-5"]), st.booleans())
def test_parts_cuts_and_steps_add_up(seed, levels, continuous):
    data = ratings(120, seed=seed).with_columns(w=weights(120, seed))
    if continuous and not isinstance(levels, str):
        data = data.with_columns(y=pl.col("y") + pl.col("w").log())
    result = regprism.split(data, "y", weights="w", levels=levels)
    total, parts = grid(result.coefficients)[:, 0], grid(result.parts)
    between = parts[:, : result.levels.height].sum(axis=1)
    start = np.eye(5)[0]
    assert_allclose(parts.sum(axis=1), total, atol=1e-10)
    assert_allclose(grid(result.cuts).reshape(5, -1, 2).sum(axis=2).T - between, 0, atol=1e-10)
    first = result.levels["value"][0]
    assert_allclose(grid(result.steps).sum(axis=1) + first * start, between, atol=1e-10)
    assert_allclose(grid(result.indicators).sum(axis=1), start, atol=1e-10)


@given(seeds, st.sampled_from([-3, 20, 1e6]), st.sampled_from([1e-12, 0.5, 1e7]))
def test_steps_and_roles_ignore_the_origin_and_the_units(seed, origin, unit):
    data = ratings(300, seed=seed)
    moved = data.with_columns(pl.col("y") + origin, pl.col("x1") * unit, pl.col("x2") + 1e9)
    before, after = regprism.split(data, "y"), regprism.split(moved, "y")
    units = np.array([unit, 1, 1, 1])[:, None]
    for column in ("estimate", "std_error"):
        for name in ("steps", "coefficients"):
            expected = grid(before.tables[name], column)[1:]
            assert_allclose(grid(after.tables[name], column)[1:] * units, expected, rtol=1e-9)
    assert_same(before, after, ["roles"], rtol=1e-6)


@pytest.mark.parametrize(
    "design", [{}, {"cluster": "c"}, {"strata": "s"}, {"cluster": "c", "strata": "s"}]
)
def test_batch_size_changes_nothing(monkeypatch, design):
    row = pl.int_range(900)
    data = ratings(900).with_columns(w=weights(900), c=row % 61, s=row % 3, g=row // 400)
    call = {"weights": "w", "by": "g", **design}
    whole = regprism.split(data, "y", "x*", **call)
    monkeypatch.setattr(profile, "SAMPLE_ROWS", 500)
    monkeypatch.setattr(moments, "BLOCK_ROWS", 50)
    sampled = regprism.split(data, "y", "x*", **call)
    monkeypatch.setattr(source, "BATCH_ROWS", 77)
    batched = regprism.split(data, "y", "x*", **call)
    assert_same(sampled, batched)
    assert_same(whole, batched, set(whole.tables) - {"roles"})


def test_the_sample_is_full_when_the_usable_rows_come_last(monkeypatch):
    data = ratings(3000).with_columns(late=pl.int_range(3000) >= 2400)
    monkeypatch.setattr(profile, "SAMPLE_ROWS", 400)
    at_once = regprism.split(data, "y", "x*", where="late=true")
    monkeypatch.setattr(source, "BATCH_ROWS", 300)
    assert_same(regprism.split(data, "y", "x*", where="late=true"), at_once)
    assert "Roles come from at most 400 rows, drawn at random." in at_once.notes


def test_row_order_and_frame_type_change_nothing():
    data = ratings()
    result = regprism.split(data, "y")
    assert_same(result, regprism.split(data.reverse(), "y"), rtol=1e-7)
    from_pandas = regprism.split(data.to_pandas(), "y").parts
    assert type(from_pandas).__module__.startswith("pandas")
    assert_allclose(from_pandas["std_error"], result.parts["std_error"])


def test_equal_count_bands_never_split_ties():
    y = np.r_[np.zeros(150), np.arange(1, 101).repeat(2)]
    result = regprism.split({"y": y, "x": np.sin(np.arange(350))}, "y")
    assert result.levels["level"].to_list() == ["0", "1-25", "26-50", "51-75", "76-100"]
    assert result.levels["n"].to_list() == [150, 50, 50, 50, 50]


def test_intervals_of_bands_cover_the_part_for_the_bands_as_printed():
    rng = np.random.default_rng(0)

    def draw(n):
        x = rng.normal(size=n)
        return x, x + rng.normal(size=n)

    everyone_x, everyone_y = draw(400_000)
    order = np.argsort(everyone_y)
    sorted_y, slope_up_to = everyone_y[order], np.cumsum(everyone_x[order]) / len(order)
    covered = []
    for _ in range(150):
        x, y = draw(400)
        result = regprism.split({"x": x, "y": y}, "y")
        tops = np.sort(y)[np.cumsum(result.levels["n"].to_numpy())[:-1] - 1]
        slopes = np.diff([0, *slope_up_to[np.searchsorted(sorted_y, tops)], 0])
        target = slopes * result.levels["value"].to_numpy()
        low, high = (grid(result.parts, end)[1, :5] for end in ("ci_lower", "ci_upper"))
        covered.append((low <= target) & (target <= high))
    assert np.mean(covered, axis=0).min() >= 0.92


def test_predict_gives_the_fit_and_its_parts():
    data = ratings().with_columns(g=pl.Series(["a", "b", "c", "a"] * 100))
    result = regprism.split(data, "y", ["x*", "g"], levels=3)
    x = sm.add_constant(data.drop("y").to_dummies("g", drop_first=True).to_numpy().astype(float))
    predicted = result.predict(data.drop("y").select(pl.all().name.to_uppercase()))
    assert_allclose(predicted["fitted"], sm.OLS(data["y"].to_numpy(), x).fit().fittedvalues)
    assert_allclose(predicted.drop("fitted").sum_horizontal(), predicted["fitted"])
    awkward = data[:3].with_columns(g=pl.Series(["a", "new", "b"]), x1=pl.Series([1, 1, None]))
    assert result.predict(awkward)["fitted"].is_null().to_list() == [False, True, True]
