"""Options, awkward series and the report."""

import pickle
import runpy
import tracemalloc

import numpy as np
import openpyxl
import polars as pl
import pytest
from conftest import ROOT
from numpy.testing import assert_allclose
from polars.testing import assert_frame_equal

import regprism
from regprism import InputError

BENCHMARK = runpy.run_path(str(ROOT / "benchmarks" / "series_coverage.py"))
NAMES = {"entry": "entry", "site": "site", "year": "year"}


def planted():
    """Star is best and Dud worst everywhere, and Local does well at site A alone."""
    rng = np.random.default_rng(0)
    worth = {"Star": 4, "Dud": -4, "Local": -1, "C1": 0, "C2": 0} | {f"G{k}": 0 for k in range(9)}
    rows = [
        (entry, site, year, rep, level + value + 6 * ((entry, site) == ("Local", "A")))
        for entry, value in worth.items()
        for site, level in {"A": 20, "B": 24, "C": 17, "D": 30}.items()
        for year in (2023, 2024)
        for rep in (1, 2, 3)
    ]
    plots = pl.DataFrame(rows, ["entry", "site", "year", "rep", "y"], orient="row")
    return plots.with_columns(pl.col("y") + 0.7 * rng.normal(size=len(rows)))


PLOTS = planted()
MEANS = PLOTS.group_by("entry", "site", "year", maintain_order=True).agg(pl.col("y").mean())
FIRST = (pl.col("site") == "A") & (pl.col("year") == 2023)
TIED = 20.0 + (pl.col("rep") - 2) * (pl.col("entry").rank("dense").cast(int) % 5 - 2)


def run(data=PLOTS, y="y", **options):
    block = {"block": "rep"} if "rep" in data.columns else {}
    return regprism.series(data, y, **NAMES | block | options)


def changed(data, where, value):
    return data.with_columns(y=pl.when(where).then(value).otherwise("y"))


def by_entry(result, column):
    return dict(result.means.select("entry", column).iter_rows())


@pytest.mark.parametrize("sign", [1, -1])
def test_the_report_leads_with_the_decision(sign):
    result = run(
        PLOTS.with_columns(y=50 + sign * pl.col("y")), checks=["C1", "C2"], lower_is_better=sign < 0
    )
    standing = by_entry(result, "standing")
    assert [standing[name] for name in ("Star", "Local", "G1", "Dud", "C1")] == [
        "ahead",
        "ahead in places",
        "level",
        "behind",
        "check",
    ]
    first, local, best, *_ = result.document.findings
    assert first.startswith("Only “Star” clearly beats the checks")
    assert local == "“Local” is shown to beat the checks only at “A”."
    assert best.startswith("“Star” ranks first") and "clearly ahead of every other" in best
    assert result.document.charts[0].categories[0] == "Star"
    assert "“Star” did better than the checks in all 8 trials" in result.document.charts[2].title
    assert result.means.sort("instability")["entry"][-1] == "Local"
    assert by_entry(result, "letters")["Star"] == "a"


def test_entries_that_do_not_differ_seldom_have_a_winner():
    rng = np.random.default_rng(0)
    found = [run(BENCHMARK["simulated"](rng, genetic=0, reps=1)[0].drop("rep")) for _ in range(8)]
    assert sum((each.means["standing"] == "ahead").sum() for each in found) <= 2


def test_intervals_hold_in_a_world_unlike_the_model():
    differences, cells = BENCHMARK["coverage"]({"odd": True}, 25)
    assert 0.92 <= differences <= 0.98 and 0.92 <= cells <= 0.98


def test_a_balanced_table_of_means_gives_the_analysis_of_variance():
    means = MEANS.filter(year=2023)
    y = means["y"].to_numpy().reshape(14, 4)
    left = y - y.mean(axis=0) - y.mean(axis=1, keepdims=True) + y.mean()
    within, between = (left**2).sum() / 39, 4 * y.mean(axis=1).var(ddof=1)
    result = run(means, year=None)
    wanted = {"entry": (between - within) / 4, "entry:trial": within}
    assert dict(result.variances[:, :2].iter_rows()) == pytest.approx(wanted, rel=1e-3)
    assert result.model["heritability"][0] == pytest.approx(1 - within / between, rel=1e-3)


def test_weights_carry_trends_means_over():
    each = regprism.trend(PLOTS, "y", entry="entry", block="rep", by=["site", "year"]).means
    two_steps = regprism.series(each, "unshrunk", entry="entry", site="segment", weights="weight")
    one_step = run(site=None, year=None, trial=["site", "year"])
    assert by_entry(two_steps, "estimate") == pytest.approx(
        by_entry(one_step, "estimate"), abs=0.03
    )


def test_a_noisy_trial_counts_for_little_and_is_named():
    noise = pl.Series(np.random.default_rng(1).normal(0, 8, PLOTS.height))
    result = run(changed(PLOTS, FIRST, pl.col("y") + noise))
    assert result.trials.filter("noisy")["trial"].to_list() == ["A 2023"]
    assert "“A 2023” was too noisy" in result.document.findings[-1]
    without = run(leave_out="a 2023")
    assert by_entry(result, "estimate")["Star"] - by_entry(result, "estimate")["Dud"] == (
        pytest.approx(np.ptp(without.means["estimate"].to_numpy()), abs=0.3)
    )


def test_a_trial_that_runs_against_the_others_is_named():
    result = run(
        changed(MEANS, (pl.col("site") == "B") & (pl.col("year") == 2023), 50 - pl.col("y"))
    )
    assert result.trials.filter("contrary")["trial"].to_list() == ["B 2023"]


@pytest.mark.parametrize("value", [None, 0.0])
def test_a_trial_that_fails_is_named_and_the_rest_go_on(value):
    result = run(changed(PLOTS, FIRST, value))
    assert_frame_equal(result.means, run(PLOTS.filter(~FIRST)).means)
    assert "A 2023" in result.document.caveats[0]
    assert any(note.startswith('Trials left out: "A 2023"') for note in result.notes)


def test_a_trial_whose_blocks_are_its_entries_is_left_out():
    rep = pl.when(FIRST).then(pl.col("entry").rank("dense")).otherwise("rep")
    assert "A 2023" in run(PLOTS.with_columns(rep=rep)).document.caveats[0]


def test_an_unreplicated_trial_takes_the_usual_error():
    result = run(PLOTS.filter(~FIRST | (pl.col("rep") == 1)))
    assert result.trials["weight"].arg_min() == 0
    assert any('Nothing measures the error in "A 2023"' in note for note in result.notes)


def test_unsown_cells_are_predicted():
    lost = FIRST & (pl.col("entry") == "Local")
    result = run(PLOTS.filter(~lost))
    (cell,) = result.cells.filter(pl.col("observed").is_null()).iter_rows(named=True)
    assert 23 < cell["estimate"] < 26  # planted: 25; by main effects alone, under 21
    new = result.predict({"entry": ["Local", "Who"], "Site": ["a", "A"], "year": [2023, 2023]})
    assert new["estimate"].to_list() == [cell["estimate"], None] and new["note"][1]


APART = MEANS.with_columns(entry=pl.when(site="D").then(pl.col("entry") + "!x").otherwise("entry"))


@pytest.mark.parametrize(
    ("data", "options", "message", "trials"),
    [
        (changed(PLOTS, FIRST, 100 * pl.col("y")), {}, '"A 2023" are about .* larger', 7),
        (changed(MEANS, FIRST, pl.col("y") / 1000), {"leave_out": ["B 2023"]}, "smaller", 6),
        (APART, {}, "2 groups that share no entry", 6),
        (MEANS, {"leave_out": ["A 2023", "Z"]}, 'names "Z"', 7),
        (PLOTS, {"weights": "rep"}, "for a table of means", 8),
        (changed(PLOTS, FIRST & (pl.col("entry") == "G1"), -9), {}, "-9", 8),
    ],
)
def test_the_first_fix_works(data, options, message, trials):
    with pytest.raises(InputError, match=message) as refused:
        run(data, **options)
    assert run(data, **options | refused.value.options).trials.height == trials


def test_a_trial_out_of_scale_that_is_kept_is_named():
    result = run(changed(MEANS, FIRST, 100 * pl.col("y")), same_units=True)
    assert "A 2023" in result.document.caveats[0]


@pytest.mark.parametrize(
    ("data", "options", "message"),
    [
        (PLOTS.filter(FIRST), {}, 'two trials or more, and only "A 2023"'),
        (MEANS, {"site": None, "year": None}, "tell the trials apart"),
        (PLOTS.with_columns(y=TIED), {}, "every entry has the same mean"),
        (
            MEANS.with_columns(
                entry=pl.when(entry="Star")
                .then("entry")
                .otherwise(pl.int_range(pl.len()).cast(str))
            ),
            {},
            "too few entries",
        ),
        (
            pl.DataFrame({"entry": range(30_000), "site": [1, 2] * 15_000, "year": 1, "y": 1.0}),
            {},
            "limits",
        ),
    ],
)
def test_bad_input_is_explained(data, options, message):
    with pytest.raises(InputError, match=message):
        run(data, **options)


def test_a_trial_whose_entries_all_tie_is_kept_and_is_in_no_other_units():
    result = run(PLOTS.with_columns(y=pl.when(FIRST).then(TIED).otherwise("y")))
    assert result.trials.height == 8
    assert result.means.sort("rank")["entry"][0] == "Star"
    assert "units" not in str(result)


def test_two_trials_at_one_site_in_one_year_stay_apart():
    plots = PLOTS.with_columns(trial=pl.col("year") % 100, year=2024)
    result = run(plots)
    assert result.trials["trial"][:2].to_list() == ["A 2024 23", "A 2024 24"]
    assert_allclose(result.trials["mean"], run().trials["mean"])


def test_order_units_spelling_pandas_and_pickling_change_nothing():
    site = pl.when(rep=2).then(pl.col("site").str.to_lowercase()).otherwise("site")
    other = PLOTS.with_columns(site=site, y=1e6 * pl.col("y")).sample(
        fraction=1, shuffle=True, seed=0
    )
    result, plain = pickle.loads(pickle.dumps(run(other.to_pandas()))), run()
    for name in ("means", "cells"):
        for column in ("estimate", "std_error"):
            assert_allclose(
                result.tables[name][column] / 1e6, plain.tables[name][column], rtol=1e-6
            )


def test_segments_come_with_an_overall_result():
    result = run(PLOTS.with_columns(zone=pl.col("site").is_in(["A", "B"])), by="zone")
    assert_frame_equal(result.overall.means, run().means)
    north = result.means.filter(segment="true").drop("segment")
    assert_frame_equal(north, run(where="site=A,B").means)
    assert any(each.startswith("“true”: ") for each in result.document.findings)


def test_the_traits_of_a_long_book_are_not_mixed():
    long = PLOTS.with_columns(rust=40 - pl.col("y")).unpivot(["y", "rust"], index=[*NAMES, "rep"])
    result = run(long, "value", by="variable", lower_is_better=["rust"])
    assert result.overall is None
    assert result.means.filter(rank=1)["entry"].to_list() == ["Star", "Star"]
    assert len(result.document.findings) == 2


def test_several_traits_and_the_workbooks_sheets(tmp_path):
    data = PLOTS.with_columns(rust=40 - pl.col("y"), remark=pl.lit("tall"))
    result = run(data, ["y", "rust", "remark"], checks=["C1", "C2"], lower_is_better=["rust"])
    assert result.document.findings[:2] == [  # and no overall winner
        "Only “Star” clearly beats the checks in “y” (higher is better).",
        "Only “Star” clearly beats the checks in “rust” (lower is better).",
    ]
    assert not result.document.highlights
    (table,) = [table for table in result.document.tables if not table.appendix]
    shown = {column.header: column.values for column in table.columns}
    assert (shown["Better"], shown["Clearly ahead"]) == (["higher", "lower"], ["Star", "Star"])
    assert any('Not analysed: "remark"' in note for note in result.notes)
    names = openpyxl.load_workbook(result.save(tmp_path / "series.xlsx")).sheetnames
    assert names[2:-1] == list(result.tables)


def test_a_perfectly_additive_table_is_ranked():
    table = {"entry": list("abc") * 3, "site": np.repeat([1, 2, 3], 3), "y": range(9)}
    result = regprism.series(table, "y", entry="entry", site="site")
    assert_allclose(result.means["estimate"], [5, 4, 3], atol=0.01)
    assert "nan" not in str(result)


def test_memory_does_not_grow_with_the_square_of_the_entries():
    entry, site = np.divmod(np.arange(18_000), 3)
    rng = np.random.default_rng(0)
    y = rng.normal(size=6000)[entry] + rng.normal(size=len(entry))
    result = regprism.series(
        {"entry": entry, "site": site, "y": y}, "y", entry="entry", site="site"
    )
    tracemalloc.start()
    try:
        assert result.means["near_best"][0]
        assert tracemalloc.get_traced_memory()[1] < 6000**2
    finally:
        tracemalloc.stop()


def test_an_entry_seen_once_is_marked_and_gets_no_record_of_wins():
    plots = PLOTS.filter(FIRST | (pl.col("entry") != "Star"))
    plots = plots.with_columns(pl.col("y") + 6 * (pl.col("entry") == "Star"))
    charts = run(plots, checks=["C1", "C2"]).document.charts
    assert (charts[0].categories[0], charts[0].marks[0]) == ("Star", "(1 trial)")
    (title,) = (chart.title for chart in charts if "did better" in chart.title)
    assert "Star" not in title and title.endswith("8 trials")


@pytest.mark.parametrize("sparse", [False, True])
def test_a_biplot_of_mostly_predicted_cells_is_for_the_appendix(sparse):
    sown = (pl.col("entry").rank("dense") % 4 == pl.col("site").rank("dense") % 4) | (not sparse)
    charts = run(PLOTS.filter(sown | pl.col("entry").is_in(["C1", "C2"]))).document.charts
    assert [chart.appendix for chart in charts if "main pattern" in chart.title] == [sparse]
