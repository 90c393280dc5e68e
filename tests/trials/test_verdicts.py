"""Each verdict of trend and series follows its own figures, and is withheld under noise."""

import polars as pl
import pytest
from scipy import stats
from statsmodels.stats.multitest import multipletests
from trials import analyse, network, split_plot, trial

import regprism

NAMES = {"entry": "entry", "site": "site", "block": "rep"}


def of_trend(sign, **options):
    plots = trial(effect=0.4, soil=0).with_columns(y=sign * pl.col("y"))
    return analyse(plots, block="rep", method="none", lower_is_better=sign < 0, **options)


def of_series(sign, **options):
    plots = network(effect=0.6, local=0.5).with_columns(y=sign * pl.col("y"))
    return regprism.series(plots, "y", **NAMES, lower_is_better=sign < 0, **options)


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize(
    ("run", "beats"),
    [(of_trend, pl.col("beats_checks")), (of_series, pl.col("standing") == "ahead")],
)
def test_an_entry_beats_the_checks_only_if_its_whole_interval_does(run, beats, sign):
    middling = run(sign).means["entry"][14:16].to_list()
    means = run(sign, checks=middling).means.filter(~pl.col("check"))
    least = pl.min_horizontal(sign * pl.col("difference_ci_lower", "difference_ci_upper"))
    assert means.select(beats == (least > 0)).to_series().all()
    doubtful = (sign * pl.col("difference") > 0) & (pl.col("difference_p_value") < 0.5) & ~beats
    assert means.filter(beats).height and means.filter(doubtful).height


@pytest.mark.parametrize("run", [of_trend, of_series])
def test_pairs_are_adjusted_for_their_number(run):
    pairs = run(1).comparisons
    wanted = multipletests(pairs["p_value"], method="fdr_bh")[1]
    assert pairs["p_adjusted"].to_numpy() == pytest.approx(wanted)


@pytest.mark.parametrize("run", [of_trend, of_series])
def test_near_the_best_is_whatever_is_not_shown_to_be_behind(run):
    result = run(1)
    best, *near = result.means.filter("near_best")["entry"]
    pairs = result.comparisons.filter(entry=best)
    assert near == pairs.filter(pl.col("p_value") >= 0.05)["other"].to_list()
    assert near and pairs["p_value"].is_between(0.01, 0.05).any()


@pytest.mark.parametrize(("column", "side"), [("ahead_at", 1), ("behind_at", -1)])
def test_verdicts_on_sites_share_their_error_rate(column, side):
    result = regprism.series(network(sites=10, local=1), "y", **NAMES)
    count, df = result.means.height, result.model["df_residual"][0]
    variance = pl.col("std_error") ** 2
    error = (variance * (1 - 2 / count) + variance.mean().over("trial") / count).sqrt()
    cells = result.cells.join(result.means.select("entry", column), "entry").with_columns(
        t=side * pl.col("difference") / error,
        named=pl.col(column).fill_null("").str.split("; ").list.contains(pl.col("site")),
    )
    alone, shared = stats.t.isf([0.05 / 2, 0.05 / 2 / 10], df)
    assert cells["named"].any() and cells["t"].is_between(alone, shared).any()
    assert (cells["named"] == (cells["t"] > shared)).all()


def test_unrelated_trials_are_seldom_called_contrary():
    tables = (network(sites=30, reps=1, effect=0, seed=seed).drop("rep") for seed in range(10))
    found = [regprism.series(each, "y", entry="entry", site="site").trials for each in tables]
    assert sum(each["contrary"].any() for each in found) <= 1


def test_trials_that_are_alike_are_not_called_noisy_or_out_of_scale():
    trials = regprism.series(network(sites=12), "y", **NAMES).trials
    assert not (trials["noisy"] | trials["out_of_scale"] | trials["contrary"]).any()


def test_a_clean_trial_seldom_has_an_outlier():
    found = [analyse(trial(soil=0, seed=seed), method="none") for seed in range(40)]
    assert sum(each.model["n_outliers"][0] > 0 for each in found) <= 4


def test_factors_are_shown_at_the_confidence_asked_for():
    options = {"block": "rep", "factors": "dose", "method": "none"}
    tests = pl.concat(analyse(split_plot(seed=seed), **options).anova for seed in range(12))
    assert (tests["significant"] == (tests["p_value"] <= 0.05)).all()
    assert tests["significant"].mean() < 0.15 < tests["p_value"].is_between(0.05, 0.5).mean()


@pytest.mark.parametrize(("soil", "alike"), [(0, False), (1, True)])
def test_neighbours_are_alike_only_where_trend_was_left_in(soil, alike):
    assert analyse(trial(24, 12, soil=soil), method="none").distances["alike"][0] == alike
