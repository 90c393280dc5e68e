"""Checks, progress, places, units and steadiness: each found when planted, and not in noise."""

import runpy

import numpy as np
import polars as pl
import pytest
from conftest import ROOT

import regprism

BENCHMARK = runpy.run_path(str(ROOT / "benchmarks" / "series_verdicts.py"))
synthetic, analysed = BENCHMARK["synthetic"], BENCHMARK["analysed"]


def programme(seed=0, gain=0.0, years=6):
    """A table of means: ten entries join in each year, and stay for three."""
    rng, first = np.random.default_rng(seed), np.arange(10 * years) // 10
    table = synthetic(rng, gain * first + rng.normal(size=len(first)), 3, years, reps=1)
    age = pl.col("year") - pl.col("entry") // 10
    return table.filter(age.is_between(0, 2)).with_columns(pl.col("year") + 1997)


def test_elite_checks_are_not_shrunk_towards_the_candidates():
    bias, covered = BENCHMARK["against_elite_checks"](20)
    assert abs(bias) < 0.2 and covered > 0.9


def test_the_report_names_the_checks_and_those_that_beat_them():
    worth = np.r_[[-3] * 8, np.linspace(-3, 4, 30)]
    result = analysed(synthetic(np.random.default_rng(0), worth), checks=list("01234567"))
    document, ahead = result.document, result.means.filter(standing="ahead")["entry"]
    assert document.scope.endswith("The checks are 0, 1, 2, 3, 4, 5, 6 and 7.")
    (table,) = [table for table in document.tables if not table.appendix]
    assert table.columns[0].values == ahead.head(12).to_list()
    assert table.caption.startswith(f"The best 12 of {len(ahead)};")
    assert document.charts[0].caption.startswith(
        "The best 15 of 30 candidates, and the best 5 of 8 checks."
    )


def test_a_planted_gain_is_kept_in_the_means_and_reported():
    assert BENCHMARK["recovered"](programme(), 0.5) == pytest.approx([1, 1], abs=0.02)


@pytest.mark.parametrize(
    ("lower", "words"), [(False, "better: “y” rose"), (True, "worse: “y” rose")]
)
def test_the_report_gives_the_progress(lower, words):
    result = analysed(programme(gain=0.8), lower_is_better=lower)
    gain, error = result.model["genetic_gain", "genetic_gain_std_error"].row(0)
    assert abs(gain - 0.8) < 2 * error < 0.5
    assert any(f"Newer entries are {words} by" in each for each in result.document.findings)
    overall, within = result.variances["variance", "given_progress"].row(0)
    assert within < overall


def test_a_programme_without_progress_is_seldom_said_to_have_any():
    clear = [
        analysed(programme(seed, years=3)).model["genetic_gain_clear"][0] for seed in range(12)
    ]
    assert sum(clear) <= 2


@pytest.mark.parametrize(
    "name",
    [lambda y: f"{y}/{(y + 1) % 100:02}", lambda y: f"{y % 100:02}", lambda y: f"Y{y - 1996}"],
)
def test_years_count_however_they_are_typed(name):
    table = programme(gain=0.8)
    typed = table.with_columns(year=pl.Series([name(year) for year in table["year"]]))
    wanted = analysed(table).model["genetic_gain"][0]
    assert analysed(typed).model["genetic_gain"][0] == pytest.approx(wanted)


def test_a_few_latecomers_or_seasons_without_numbers_show_no_progress():
    table = synthetic(np.random.default_rng(0), np.zeros(20), years=2, reps=1)
    late = table.filter((pl.col("entry") > 1) | (pl.col("year") == 1))
    worded = programme(years=2).with_columns(
        year=pl.when(year=1997).then(pl.lit("wet")).otherwise(pl.lit("dry"))
    )
    assert [analysed(each).model["genetic_gain"][0] for each in (late, worded)] == [None, None]


def test_places_get_no_verdict_where_errors_are_unknown():
    table = synthetic(np.random.default_rng(0), np.zeros(30), reps=1, at_site=3)
    means = analysed(table).means
    assert means["ahead_at"].count() == means["behind_at"].count() == 0


def test_luck_in_one_trial_is_not_a_place():
    assert BENCHMARK["with_places"](10, 0.7, years=2, in_trial=1) <= 0.1
    assert BENCHMARK["with_places"](3, 0.7, years=2, at_site=2) == 1


def heights():
    plots = synthetic(np.random.default_rng(1), np.linspace(-2, 2, 15), sites=5)
    return plots.with_columns(y=100 + 5 * pl.col("y"))


def at_site_3(plots, value):
    return plots.with_columns(y=pl.when(site=3).then(value).otherwise("y"))


def test_a_trial_in_inches_is_named_and_not_converted():
    result = analysed(at_site_3(heights(), pl.col("y") / 2.54))
    (stray,) = result.trials.filter("out_of_scale").to_dicts()
    assert stray["site"] == "3" and stray["mean"] < 100
    assert stray["times_usual"] == pytest.approx(1 / 2.54, rel=0.2)
    assert f"Values at 3 0 are about {stray['times_usual']:.2f} times" in result.document.caveats[0]
    assert any('"3 0"' in note and "other units" in note for note in result.notes)


def test_a_poor_site_whose_entries_spread_as_usual_is_not():
    assert not analysed(at_site_3(heights(), pl.col("y") - 125)).trials["out_of_scale"].any()


def test_an_entry_with_three_trials_is_not_called_the_steadiest():
    table = synthetic(np.random.default_rng(0), np.linspace(3, 0, 12), sites=25, reps=1)
    level = pl.col("y").mean().over("site")
    table = table.with_columns(y=pl.when(entry=0).then(level + 3).otherwise("y"))
    for trials, named in ((3, False), (25, True)):
        means = analysed(table.filter((pl.col("entry") > 0) | (pl.col("site") < trials))).means
        assert means.sort("instability")["entry"][0] == "0"
        least = means.filter(varied="least").row(0, named=True)
        assert (least["entry"] == "0") == least["varied_clear"] == named


def test_a_year_without_the_trait_is_named():
    table = programme(years=3).with_columns(height=pl.when(pl.col("year") != 1997).then("y"))
    result = regprism.series(table, ["y", "height"], entry="entry", site="site", year="year")
    assert (
        "“height”: Nothing was recorded in 3 of 9 trials, which leaves no result for 1997."
        in result.document.caveats
    )


def test_another_trait_in_a_trials_column_is_refused_though_it_spreads_little():
    with pytest.raises(regprism.InputError, match="times larger"):
        analysed(at_site_3(heights(), pl.col("y") + 9000))


@pytest.mark.parametrize("reps", [1, 3])
def test_a_slipped_decimal_is_set_aside_and_named(reps):
    plots = synthetic(np.random.default_rng(0), np.linspace(3, 0, 15), reps=reps)
    slipped = (pl.col("entry") == 9) & (pl.col("site") == 2) & (pl.col("rep") == 0)
    typed = plots.with_columns(y=pl.when(slipped).then(10 * pl.col("y")).otherwise("y"))
    result = analysed(typed)
    (row,) = result.suspects.filter("set_aside").to_dicts()
    assert (row["entry"], row["site"], row["cause"]) == ("9", "2", "slipped decimal")
    assert typed["y"][row["record"] - 1] == row["value"]
    kept = analysed(typed, set_aside="none").means["entry"][0]
    assert row["changes_leader"] == (kept != result.means["entry"][0])
    assert "set aside" in result.document.findings[1] and "Set aside 1 value" in result.notes[0]
    wanted = analysed(plots.filter(~slipped)).means["estimate"]
    assert result.means["estimate"].to_list() == pytest.approx(wanted.to_list())


def test_a_transformed_trait_comes_back_in_its_own_units():
    plots = synthetic(np.random.default_rng(0), np.linspace(-2, 2, 12), reps=3)
    logs = plots.with_columns(y=(pl.col("y") - 20) / 2)
    sizes = logs.with_columns(pl.col("y").exp())
    skewed = analysed(sizes)
    assert any("transform='log'" in note for note in skewed.notes)
    assert skewed.means["varied"].count() == skewed.means["ahead_at"].count() == 0
    assert not skewed.trials["out_of_scale"].any()
    result, on_logs = analysed(sizes, transform="log"), analysed(logs)
    for column in ("entry", "standing", "varied"):
        assert result.means[column].to_list() == on_logs.means[column].to_list()
    for table in ("means", "cells"):
        shift = result.tables[table]["estimate"].log() - on_logs.tables[table]["estimate"]
        assert shift.std() < 1e-6
    assert result.means["estimate"].mean() == pytest.approx(sizes["y"].mean())
    assert result.trials["mean"].mean() == pytest.approx(sizes["y"].mean())
    assert result.means["ci_lower"].min() > 0


def test_relatives_lend_each_other_their_evidence():
    rng, family = np.random.default_rng(0), np.arange(120) // 10
    worth = rng.normal(size=12)[family] + 0.4 * rng.normal(size=120)
    table = synthetic(rng, worth, sites=2, reps=1, in_trial=1).with_columns(
        cross=pl.col("entry") // 10
    )
    errors = []
    for result in (analysed(table), analysed(table, family="cross")):
        means = result.means
        errors.append((means["estimate"] - pl.Series(worth[means["entry"].cast(int)])).var())
    assert errors[1] < 0.6 * errors[0]
    assert result.variances["source"].to_list()[:2] == ["entry", "family"]


def test_traits_without_a_winner_share_a_finding():
    table = synthetic(np.random.default_rng(0), np.zeros(8), reps=1)
    table = table.with_columns(a=pl.col("y") + 9 * (pl.col("entry") == 3), b=2 * pl.col("y"))
    result = regprism.series(table, ["y", "a", "b"], entry="entry", site="site", set_aside="none")
    assert result.document.findings[:2] == [
        "No entry is shown to beat the average entry in “y” or “b” (higher is better).",
        "Only 3 clearly beats the average entry in “a” (higher is better).",
    ]


def test_a_trial_that_was_pasted_twice_counts_once():
    plots = synthetic(np.random.default_rng(0), np.linspace(0, 2, 8))
    once, twice = analysed(plots), analysed(pl.concat([plots, plots.filter(site=1)]))
    assert twice.means.equals(once.means)
    assert [note for note in twice.notes if note not in once.notes] == [
        'Every row of "1 0" is repeated exactly, so each is counted once.'
    ]
