"""Impossible values, outliers, blanks and slips in the coordinates."""

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal
from trials import analyse, augmented, network, trial, without

import regprism
from regprism import InputError

NUMBER = pl.int_range(pl.len())
PLOTS = trial(soil=0.5)
BLOCKS = {"row": None, "col": None, "block": "rep"}


def typed(plots, number, value, column="y"):
    return plots.with_columns(pl.when(number == NUMBER).then(value).otherwise(column).alias(column))


@pytest.mark.parametrize(
    ("value", "cause"),
    [
        (pl.col("y") * 10, "slipped decimal"),
        (pl.col("y") / 10, "slipped decimal"),
        (0.0, "lost plot written as 0"),
        (999.0, "code for no value"),
        (-pl.col("y"), "wrong sign"),
    ],
)
def test_an_impossible_value_counts_as_a_lost_plot_and_is_named(value, cause):
    result = analyse(typed(PLOTS, 20, value), block="rep")
    assert_frame_equal(result.means, analyse(without(PLOTS, 20), block="rep").means)
    (found,) = result.suspects.filter("set_aside").to_dicts()
    assert (found["record"], found["row"], found["col"], found["cause"]) == (21, 3, 5, cause)
    assert found["expected"] == pytest.approx(PLOTS["y"][20], rel=0.2)
    assert result.document.findings[1].startswith("1 impossible value was set aside")
    assert result.model["n_dropped"][0] == 1


def test_records_count_the_rows_of_the_data_whatever_is_filtered():
    result = analyse(typed(PLOTS, 50, 999.0), where="rep!=1", **BLOCKS)
    assert result.suspects.filter("set_aside")["record"].to_list() == [51]


@pytest.mark.parametrize("plots", [PLOTS, augmented()], ids=["replicated", "one plot"])
@pytest.mark.parametrize("factor", [0, 0.05, 2.5])
def test_an_entry_that_died_or_excels_is_kept(plots, factor):
    entry = pl.col("entry") == plots["entry"][2]
    result = analyse(plots.with_columns(y=pl.when(entry).then(factor * pl.col("y")).otherwise("y")))
    assert not result.suspects["set_aside"].any()


def test_a_patch_that_drowned_is_kept():
    patch = (pl.col("row") <= 2) & (pl.col("col") <= 2)
    plots = PLOTS.with_columns(y=pl.when(patch).then(pl.col("y") / 10).otherwise("y"))
    assert analyse(plots, method="none").suspects["set_aside"].sum() <= 1  # its outer corner


@pytest.mark.parametrize("kind", ["score", "count", "germination"])
def test_traits_that_are_extreme_by_nature_lose_nothing(kind):
    random = np.random.default_rng(0)
    y = {
        "score": random.choice([1, 2, 5], 96, p=[0.8, 0.17, 0.03]),
        "count": random.negative_binomial(0.7, 0.05, 96) + 1,
        "germination": random.choice([100, 98, 96, 40], 96, p=[0.6, 0.2, 0.17, 0.03]),
    }[kind]
    assert not analyse(PLOTS.with_columns(y=y), **BLOCKS).suspects["set_aside"].any()


@pytest.mark.parametrize(
    ("trait", "values", "slip", "gone"),
    [
        ("vigour score", [1, 1, 1, 2, 5], 55, [8]),
        ("cover %", [0, 0, 0, 5, 80], 999, [8]),
        ("vigour score", [1, 1, 1, 2, 5], 30, []),
        ("tillers", [1, 1, 1, 2, 5], 22, []),
    ],
)
def test_a_value_off_its_scale_goes_however_skewed_the_trait(trait, values, slip, gone):
    plots = typed(PLOTS.with_columns(y=np.random.default_rng(0).choice(values, 96)), 7, slip)
    result = analyse(plots.rename({"y": trait}), trait, **BLOCKS)
    assert result.suspects.filter("set_aside")["record"].to_list() == gone


MESSY = typed(typed(PLOTS, 20, 999.0), 40, pl.col("y") + 8)


@pytest.mark.parametrize(
    ("asked", "gone"),
    [
        ("impossible", [20]),
        ("suspect", [20, 40]),
        ("none", []),
        ([41], [40]),
        (["impossible", 7], [6, 20]),
        ("21,41", [20, 40]),
    ],
)
def test_set_aside_overrides(asked, gone):
    result = analyse(MESSY, set_aside=asked, **BLOCKS)
    assert (result.suspects.filter("set_aside")["record"] - 1).to_list() == gone
    wanted = analyse(without(MESSY, *gone), set_aside="none", **BLOCKS)
    assert_frame_equal(result.means, wanted.means)
    assert 21 in result.suspects["record"]


def test_of_several_traits_a_record_goes_only_where_it_is_in_doubt():
    result = analyse(MESSY, ["y", "stand"], set_aside=[21], **BLOCKS)
    assert result.model["n"].to_list() == [95, 96]


@pytest.mark.parametrize("asked", [[0], [97], "all", ["none", "suspect"], [1.5]])
def test_a_senseless_record_is_refused(asked):
    with pytest.raises(InputError, match="set_aside"):
        analyse(PLOTS, set_aside=asked, **BLOCKS)


def test_a_job_carries_no_records(tmp_path):
    job = analyse(MESSY, set_aside=[41], **BLOCKS).save(tmp_path / "job.toml")
    assert regprism.run(job, PLOTS).model["n"][0] == PLOTS.height


def test_an_outliers_expected_value_is_what_the_other_plots_predict():
    plots = typed(PLOTS, 40, pl.col("y") + 8)
    (found,) = analyse(plots, **BLOCKS).suspects.to_dicts()
    predicted = analyse(without(plots, 40), **BLOCKS).predict(plots[40])["prediction"][0]
    assert found["expected"] == pytest.approx(predicted)


@pytest.mark.parametrize("lower", [False, True])
def test_whether_the_leader_depends_on_a_value_agrees_with_a_new_fit(lower):
    plots, verdicts = trial(soil=0), []
    options = BLOCKS | {"lower_is_better": lower}
    for number in range(12):
        for change in (-5, 5):
            changed = typed(plots, number, pl.col("y") + change)
            kept, gone = analyse(changed, **options), analyse(without(changed, number), **options)
            (said,) = kept.suspects.filter(record=number + 1)["changes_leader"]
            verdicts.append(said)
            assert said == (kept.means["entry"][0] != gone.means["entry"][0])
    assert 0 < sum(verdicts) < 12


TABLE = network(sites=6, entries=10, reps=1, effect=0.5).select("site", "entry", "y")


def means_of(table, **options):
    return regprism.series(table, "y", entry="entry", site="site", **options).means


@pytest.mark.parametrize("factor", [10, 0.1])
def test_a_slip_in_a_table_of_means_picks_no_winner(factor):
    for number in (0, 17, 33):
        slipped = typed(TABLE, number, pl.col("y") * factor)
        assert_frame_equal(means_of(slipped), means_of(without(TABLE, number)))


def test_an_entry_that_died_everywhere_stays_in_a_table_of_means():
    y = pl.col("y") * pl.col("site").rank("dense") * (pl.col("entry") != "G1")
    assert means_of(TABLE.with_columns(y=y), same_units=True)[-1]["entry", "n_trials"].row(0) == (
        "G1",
        6,
    )


def test_each_trait_of_a_long_book_is_judged_by_itself():
    long = typed(PLOTS, 20, 999.0).unpivot(["y", "stand"], index=["rep", "entry"])
    result = analyse(long, "value", by="variable", **BLOCKS)
    assert result.suspects.filter("set_aside")["segment", "record"].rows() == [("y", 21)]


@pytest.mark.parametrize(
    ("column", "value", "gone", "said"),
    [
        ("col", 2, [0, 1], "2 plots share a position"),
        ("row", 112, [0], '"row" is 112'),
        ("row", 1_000_000, [0], '"row" is 1000000'),
        ("col", pl.lit("1/2"), [0], '"col" is "1/2"'),
    ],
)
def test_a_slip_in_the_coordinates_costs_those_plots(column, value, gone, said):
    result = analyse(typed(PLOTS, 0, value, column), block="rep")
    assert_frame_equal(result.means, analyse(without(PLOTS, *gone), block="rep").means)
    assert any(said in note and PLOTS["entry"][0] in note for note in result.notes)
    assert "place in the field cannot be right" in result.document.findings[1]


def test_a_replicate_of_one_plot_is_a_slip():
    result = analyse(typed(PLOTS, 0, 11, "rep"), **BLOCKS)
    assert_frame_equal(result.means, analyse(without(PLOTS, 0), **BLOCKS).means)
    assert result.suspects["record", "cause"].rows() == [(1, "block of one plot")]
    assert any("recode={'rep': {'11': '1'}}" in note for note in result.notes)


def test_numbers_written_with_marks_are_offered_as_numbers():
    written = {3: "20,5", 9: "21.1?", 30: "19-20", 40: "dead"}
    cells = [written.get(number, str(y)) for number, y in enumerate(PLOTS["y"])]
    with pytest.raises(InputError, match=r"record 4, 10, 31 and 41") as asked:
        analyse(PLOTS.with_columns(y=pl.Series(cells)), **BLOCKS)
    taken, lost = (
        analyse(PLOTS.with_columns(y=pl.Series(cells)), **BLOCKS, **fix.options).plots["y"]
        for fix in asked.value.problems[0].fixes
    )
    assert (taken[[3, 9, 30]].to_list(), len(taken), len(lost)) == ([20.5, 21.1, 19.5], 95, 92)


def test_rust_scores_are_offered_by_their_severity_and_never_blanked():
    scores = {"0": 0, "TR": 2.5, "5R": 5, "20MS": 20, "60S": 60}
    cells = np.random.default_rng(0).choice(list(scores), 96)
    with pytest.raises(InputError) as asked:
        analyse(PLOTS.with_columns(y=cells), **BLOCKS)
    (fix,) = asked.value.problems[0].fixes
    found = analyse(PLOTS.with_columns(y=cells), **BLOCKS, **fix.options).plots["y"]
    assert found.to_list() == [scores[cell] for cell in cells]


def test_a_slip_names_its_trial():
    result = analyse(typed(network(), 100, pl.lit("12/13"), "col"), by="site", method="none")
    assert any(note.startswith('In "B": Left out 1 plot') for note in result.notes)
    assert result.model["n"].to_list() == [72, 71, 72, 72]


def test_a_trial_whose_coordinates_cannot_be_read_is_named_and_stops_no_other():
    col = pl.when(site="B").then(pl.format("{} east", "col")).otherwise("col")
    result = analyse(network(sites=3).with_columns(col=col), by="site", method="none")
    assert result.model["segment"].to_list() == ["A", "C"]
    assert any(note.startswith('Not analysed: "B". Column "col"') for note in result.notes)


COUNTS = network().with_columns(y=(pl.col("y") - 19).clip(0).round() * (pl.col("entry") != "G1"))
BLANKS = COUNTS.with_columns(pl.col("y").replace(0, None))


def test_blanks_in_a_count_from_1_are_asked_about():
    unscored = pl.when(pl.col("site") != "D").then("y")
    with pytest.raises(InputError, match="Does a blank mean 0") as asked:
        means_of(BLANKS.with_columns(y=unscored), block="rep")
    zero, missing = (fix.options for fix in asked.value.problems[0].fixes)
    found = means_of(BLANKS.with_columns(y=unscored), block="rep", **zero)
    assert_frame_equal(found, means_of(COUNTS.filter(pl.col("site") != "D"), block="rep"))
    assert "G1" not in means_of(BLANKS, block="rep", **missing)["entry"]


@pytest.mark.parametrize(
    "plots",
    [
        BLANKS.rename({"y": "vigour score"}),
        BLANKS.with_columns(pl.col("y") + 1),
        without(COUNTS, *range(0, 288, 4)),
        without(COUNTS.with_columns(pl.col("y") + 1), 1, 2, 3),
    ],
)
def test_other_blanks_are_lost_plots(plots):
    trait = plots.columns[-1]
    result = regprism.series(plots, trait, entry="entry", site="site", block="rep")
    assert result.model["n"][0] == plots[trait].count()
