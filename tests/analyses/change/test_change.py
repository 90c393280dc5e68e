"""The scores, the changes and their split, against statsmodels and sums made by hand."""

import datetime
from itertools import combinations

import numpy as np
import polars as pl
import pytest
import statsmodels.api as sm
from numpy.testing import assert_allclose
from scipy import stats
from statsmodels.stats.multitest import multipletests
from statsmodels.stats.oaxaca import OaxacaBlinder
from surveys import assert_same, blanked, weights
from trackers import DRIVERS, coverage, drawn, tracker

import regprism
from regprism.reading import source
from regprism.survey.plan import profile

REGIONS = np.random.default_rng(1).choice(["east", "west", "north"], 800)
DATA = tracker(400).with_columns(w=weights(800), region=pl.Series(REGIONS))
LATER = (DATA["wave"] == "W2").to_numpy()
X, Y = DATA[DRIVERS].to_numpy().astype(float), DATA["y"].to_numpy().astype(float)


def change(data=DATA, **options):
    return regprism.change(data, "y", DRIVERS, **{"between": "wave", **options})


def test_the_split_is_statsmodels_pooled_two_fold():
    peer = OaxacaBlinder(Y, np.column_stack([~LATER, X]), 0, hasconst=False, swap=False)
    ours = change().changes["unexplained", "explained", "estimate"].row(0)
    assert_allclose(ours, peer.two_fold().params, rtol=0, atol=1e-10)


@pytest.mark.parametrize("weighted", [False, True])
def test_slopes_and_what_is_unexplained_are_the_pooled_regressions(weighted):
    w = DATA["w"].to_numpy() if weighted else np.ones(800)
    fit = sm.WLS(Y, sm.add_constant(np.column_stack([X, LATER])), w).fit(cov_type="HC3", use_t=True)
    table = change(weights="w" if weighted else None).contributions
    assert table["term"].to_list() == [*DRIVERS, "Unexplained"]
    assert_allclose(table["slope"][:-1], fit.params[1:-1])
    assert_allclose(table["mean_after"][:-1], np.average(X[LATER], 0, w[LATER]))
    last = table["estimate", "std_error", "p_value"].row(-1)
    assert_allclose(last, [fit.params[-1], fit.bse[-1], fit.pvalues[-1]], rtol=1e-8)


def test_the_change_has_welchs_error():
    test, row = stats.ttest_ind(Y[LATER], Y[~LATER], equal_var=False), change().changes
    assert row["estimate"][0] / row["std_error"][0] == pytest.approx(test.statistic)


def test_a_panel_has_the_paired_test():
    test, row = stats.ttest_rel(Y[LATER], Y[~LATER]), change(cluster="person").changes
    assert row["p_value"][0] == pytest.approx(test.pvalue)


def coefficients(y, x, w):
    """Of the columns of x, and last of the mark for the later wave."""
    terms = sm.add_constant(np.column_stack([x, LATER]))
    return np.linalg.solve(terms.T * w @ terms, terms.T * w @ y)[1:]


@pytest.mark.parametrize("controls", [[], ["keen", "age"]], ids=str)
def test_contributions_and_their_errors_are_the_delta_methods_by_clusters(controls):
    data = DATA.with_columns(age=X[:, 0] + LATER + np.arange(800) % 7, unit=pl.col("person") // 8)
    c = data[["keen", "age"]].to_numpy().astype(float)[:, : len(controls)]

    def parts(w):
        *slopes, unexplained = coefficients(Y, np.column_stack([X, c]), w)
        make_up = coefficients(Y, c, w)[:-1] * coefficients(c, c[:, :0], w)[-1]
        return np.array([*(slopes[:5] * coefficients(X, c, w)[-1]), *make_up, unexplained])

    w, unit = data["w"].to_numpy(), data["unit"].to_numpy()
    nudged = np.array([(parts(w * (1 + 1e-6 * (unit == k))) - parts(w)) / 1e-6 for k in range(50)])
    table = change(data, weights="w", cluster="unit", controls=controls).contributions
    assert_allclose(table["estimate"], parts(w), atol=1e-12)
    assert_allclose(table["std_error"], np.sqrt(50 * nudged.var(axis=0, ddof=1)), rtol=1e-4)


def test_the_make_up_is_statsmodels_split_by_the_controls_alone():
    regions = np.column_stack([REGIONS == "east", REGIONS == "west"])
    peer = OaxacaBlinder(Y, np.column_stack([~LATER, regions]) * 1.0, 0, hasconst=False, swap=False)
    rest, make_up, _ = peer.two_fold().params
    sources = dict(change(controls="region").sources["source", "estimate"].rows())
    assert sources["make-up"] == pytest.approx(make_up)
    assert sources["drivers"] + sources["unexplained"] == pytest.approx(rest)


def test_a_control_keeps_its_part_from_a_driver_that_copies_it():
    table = change(DATA.with_columns(copy=pl.col("x1") * 10), controls="copy").contributions
    assert table["term"].to_list() == [*DRIVERS[1:], "copy", "Unexplained"]
    assert table["estimate"].sum() == pytest.approx(Y[LATER].mean() - Y[~LATER].mean())


def test_every_pair_of_groups_is_tested_and_all_are_adjusted_together():
    shop = np.arange(800) // 50
    result = change(DATA.with_columns(shop=shop), between="shop")
    pairs = list(combinations(range(16), 2))
    assert result.changes["before", "after"].rows() == [(str(a), str(b)) for a, b in pairs]
    means, spreads = (each(Y.reshape(16, 50), axis=1) for each in (np.mean, np.var))
    sd = np.sqrt(spreads / 49 * 50 + np.maximum(0.7 * spreads.mean() - spreads, 0))
    tests = [
        stats.ttest_ind_from_stats(means[a], sd[a], 50, means[b], sd[b], 50).pvalue
        for a, b in pairs
    ]
    assert_allclose(result.changes["p_value"], tests)
    assert_allclose(result.changes["p_adjusted"], multipletests(tests, method="fdr_bh")[1])
    explained = result.changes.sort("p_value")["explained"]
    assert explained[:45].count() == explained.count() == 45
    assert any("Only the clearest gaps" in note for note in result.notes)


def test_a_small_group_in_which_all_agree_is_no_surer_for_that():
    """With 9 in 10 content, that befalls one group of 30 in 24."""
    shop = np.repeat(["a", "b", "c"], [385, 385, 30])
    content = (np.arange(800) % 10 > 0) | (shop == "c")
    data = DATA.with_columns(shop=shop, y=np.where(content, 4 + Y % 2, 1 + Y % 3))
    assert not change(data, between="shop", metric="top2").changes["clear"].any()


def test_a_hundred_stores_in_twelve_months():
    data = tracker(2400).with_columns(
        store=pl.col("person") % 100, month=pl.int_range(4800) // 400 + 1
    )
    result = regprism.change(
        data, "y", "x1", between="month", by="store", min_n=4, compare=[11, 12]
    )
    assert (result.scores.height, result.differences["estimate"].count()) == (1200, 100)
    own, rest = (
        np.diff(data.filter(rows).group_by("month").agg(pl.mean("y")).sort("month")["y"])[-1]
        for rows in (pl.col("store") == 77, pl.col("store") != 77)
    )
    assert result.differences.filter(segment="77")["estimate"][0] == pytest.approx(own - rest)


@pytest.mark.parametrize(
    ("metric", "score"),
    [("mean", Y), ("top1", 100 * (Y == 5)), ("top2", 100 * (Y >= 4)), ("bottom2", 100 * (Y <= 2))],
)
def test_scores_are_the_topline_whatever_the_gaps_and_everything_adds_up(metric, score):
    gappy = blanked(DATA, [*DRIVERS, "region"], 0.01)
    result = change(gappy, weights="w", controls="region", metric=metric)
    w = DATA["w"].to_numpy()
    topline = [np.average(score[rows], weights=w[rows]) for rows in (~LATER, LATER)]
    assert_allclose(result.scores["estimate"], topline, rtol=1e-12)
    for table in (result.contributions, result.sources):
        assert table["estimate"].sum() == pytest.approx(topline[1] - topline[0], abs=1e-10)
    assert result.sources["source"].to_list() == ["drivers", "make-up", "unexplained"]
    shares = result.levels["share"].to_numpy().reshape(2, 5)
    assert_allclose(shares[1], np.bincount(Y[LATER].astype(int), w[LATER])[1:] / w[LATER].sum())
    assert_allclose(result.shifts["estimate"], shares[1] - shares[0], atol=1e-12)


def test_nps():
    y = np.clip(2 * Y + np.random.default_rng(0).integers(-2, 2, 800), 0, 10)
    score = 100 * (y >= 9) - 100 * (y <= 6)
    result = change(DATA.with_columns(y=y), metric="nps")
    assert_allclose(result.scores["estimate"], [score[~LATER].mean(), score[LATER].mean()])


def test_compare_keeps_waves_in_order_of_time_and_groups_as_they_are_named():
    assert change(compare=["w2", "W1"]).contributions.equals(change().contributions)
    forward, back = (
        change(between="region", compare=pair).contributions
        for pair in (["east", "west"], ["west", "east"])
    )
    assert back["before", "after"].row(0) == ("west", "east")
    assert_allclose(back["estimate"], -forward["estimate"])
    assert_allclose(back["std_error"], forward["std_error"])


def test_a_driver_that_a_wave_was_not_asked_is_left_out_only_there():
    first = tracker(1000, seed=1).filter(wave="W1").with_columns(wave=pl.lit("W0"), x5=None)
    result = change(pl.concat([first, DATA[first.columns]], how="vertical_relaxed"))
    earlier, later = (result.contributions.filter(before=wave) for wave in ("W0", "W1"))
    assert "x5" not in earlier["term"]
    assert_allclose(later["estimate"], change().contributions["estimate"])
    assert any('Not asked in "W0"' in note and '"x5"' in note for note in result.notes)


def test_a_tick_box_that_a_wave_lacked_is_not_taken_for_a_rise_in_ticks():
    ticked = pl.when(pl.col("wave") == "W2", pl.col("y") + pl.col("x1") > 8).then(pl.lit("Yes"))
    result = regprism.change(DATA.with_columns(app=ticked), "y", [*DRIVERS, "app"], between="wave")
    assert_allclose(result.contributions["estimate"], change().contributions["estimate"])
    assert any('Not asked in "W1"' in note and '"app"' in note for note in result.notes)


def test_each_segment_is_as_if_alone_and_is_tested_against_the_rest():
    result, east = change(by="region", weights="w"), pl.col("region") == "east"
    alone, rest = (change(DATA.filter(rows), weights="w") for rows in (east, ~east))
    own = result.contributions.filter(segment="east")
    assert_allclose(own["estimate", "std_error"], alone.contributions["estimate", "std_error"])
    apart = result.differences.filter(segment="east")["estimate", "std_error"].row(0)
    (a, a_error), (b, b_error) = (r.changes["estimate", "std_error"].row(0) for r in (alone, rest))
    assert_allclose(apart, [a - b, np.hypot(a_error, b_error)])
    assert_same(result.overall, change(weights="w"))


def test_files_batches_and_dask_give_what_memory_does(tmp_path, monkeypatch):
    dd = pytest.importorskip("dask.dataframe")
    data, options = blanked(DATA, ["x1"], 0.1), {"weights": "w", "cluster": "person"}
    monkeypatch.setattr(profile, "SAMPLE_ROWS", 500)
    whole = change(data, **options)
    for (wave,), rows in data.group_by("wave"):
        rows.write_parquet(tmp_path / f"{wave}.parquet")
    monkeypatch.setattr(source, "BATCH_ROWS", 177)
    assert_same(change(str(tmp_path / "*.parquet"), **options), whole, rtol=1e-7)
    on_dask = change(dd.from_pandas(data.to_pandas(), npartitions=3), **options)
    assert_allclose(on_dask.contributions["std_error"], whole.contributions["std_error"], rtol=1e-7)


def test_waves_may_be_a_dates_periods():
    days = np.where(LATER, datetime.date(2025, 1, 20), datetime.date(2024, 12, 5)).tolist()
    result = change(DATA.with_columns(day=pl.Series(days)), between="day:quarter")
    assert result.scores["wave"].to_list() == ["2024 Q4", "2025 Q1"]
    assert_allclose(result.contributions["estimate"], change().contributions["estimate"])


def test_intervals_cover_with_weights_and_a_panel():
    assert 0.92 <= coverage(120, n=400, weights=True, panel=True).mean() <= 0.98


def test_gaps_that_the_unhappy_leave_add_doubt_and_no_bias():
    gappy, full = (change(drawn(4000, 0, gaps=gaps)[0]).contributions for gaps in (True, False))
    assert ((gappy["estimate"] - full["estimate"]).abs() < full["std_error"]).all()
    assert 1 < (gappy["std_error"] / full["std_error"]).mean() < 1.4


def test_austin(shared):
    path = shared / "data/surveys/austin_airport.csv"
    result = regprism.change(path, "Overall satisfaction", between="Quarter", na=0)
    assert result.scores["wave"].to_list() == ["1Q15", "4Q16", "1Q17", "2Q17"]
    assert_allclose(result.scores["estimate"], [4.477612, 4.354167, 4.483871, 4.320588], atol=1e-6)
    assert "fell from 4.48 in 1Q17 to 4.32 in 2Q17" in result.document.findings[0]
