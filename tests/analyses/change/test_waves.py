"""The order of waves, and input that cannot be compared."""

import numpy as np
import polars as pl
import pytest
from trackers import DRIVERS, tracker

import regprism
from regprism import InputError

DATA = tracker(200)
LATER, ROW = pl.col("wave") == "W2", pl.int_range(pl.len())


def change(data=DATA, **options):
    return regprism.change(data, "y", DRIVERS, **{"between": "wave", **options})


@pytest.mark.parametrize(
    "names",
    [
        ["3Q16", "4Q16", "1Q17"],
        ["Q4 2016", "Q1 2017", "Q2 2017"],
        ["Q4'99", "Q1'00", "Q2'00"],
        ["FY23 Q4", "FY24 Q1", "FY24 Q2"],
        ["H2 2023", "H1 2024", "H2 2024"],
        ["November 2023", "Feb 2024", "Sept 2024"],
        ["Dec-23", "Jan-24", "Apr-24"],
        ["11/2023", "12/2023", "1/2024"],
        ["Autumn 2023", "Spring 2024", "Summer 2024"],
        ["Autumn 2023", "Winter 2023/24", "Spring 2024"],
        ["Wave 2 2023", "Wave 1 2024", "Wave 2 2024"],
        ["28/12/2023", "15/01/2024", "13/02/2024"],
        ["March", "April", "May"],
        ["Before", "During", "After"],
        ["W8", "W9", "W10"],
        ["9", "10", "11"],
        ["Sep-Oct 2023", "Nov-Dec 2023", "Jan-Feb 2024"],
        ["Oct-Nov 2023", "Dec-Jan 2024", "Feb-Mar 2024"],
        ["Dezember 2023", "Januar 2024", "März 2024"],
        ["2023年11月", "2023年12月", "2024年1月"],
        ["Pre-launch", "During launch", "Post-launch"],
        ["Wave 1 (pilot)", "Wave 2 (main)", "Wave 10"],
    ],
    ids=str,
)
def test_waves_come_in_order(names):
    result = change(DATA.with_columns(wave=pl.Series(np.resize(names[::-1], 400))))
    assert result.scores["wave"].to_list() == names
    assert result.changes["before", "after"].rows() == [tuple(names[:2]), tuple(names[1:])]


def in_blocks(names):
    return DATA.with_columns(wave=pl.Series(np.repeat(names, 400 // len(names) + 1)[:400]))


def mixed(names):
    return DATA.with_columns(wave=pl.Series(np.resize(names, 400)))


@pytest.mark.parametrize(
    ("data", "first"),
    [
        (in_blocks(["Pre-launch", "Launch"]), ["Pre-launch", "Launch"]),
        (in_blocks(["Q3", "Q4", "Q1", "Q2"]), ["Q3", "Q4", "Q1", "Q2"]),
        (
            in_blocks(["Autumn 2023", "Winter 2023", "Spring 2024"]),
            ["Autumn 2023", "Winter 2023", "Spring 2024"],
        ),
        (in_blocks(["Q1", "Q4"]), ["Q4", "Q1"]),
        (in_blocks(["Oct FY24", "Jan FY24"]), ["Oct FY24", "Jan FY24"]),
        (in_blocks(["Baseline", "Week 4", "Month 3"]), ["Baseline", "Week 4", "Month 3"]),
        (mixed(["Jan", "Dec", "Nov"]), ["Nov", "Dec", "Jan"]),
        (mixed(["1", "11", "12"]), ["11", "12", "1"]),
    ],
    ids=lambda each: str(each) if isinstance(each, list) else "",
)
def test_an_order_that_is_not_sure_is_asked_about(data, first):
    with pytest.raises(InputError, match="do not show their order") as caught:
        change(data)
    assert caught.value.options == {"order": first}
    assert change(data, order=first).scores["wave"].to_list() == first


@pytest.mark.parametrize(
    ("column", "names", "pairs"),
    [
        ("Welle", ["1", "2", "3"], 2),
        ("v1", ["2022", "2023", "2024"], 2),
        ("v1", ["W1", "W2", "W3"], 2),
        ("shop", ["1", "2", "3"], 3),
        ("Team", ["T1", "T2", "T3"], 3),
        ("job", ["Full time", "Part time", "None at all"], 3),
        ("state", ["New York", "New Jersey", "Ohio"], 3),
        ("customer", ["New", "Current", "Previous"], 3),
    ],
)
def test_values_are_waves_only_if_they_or_their_column_speak_of_time(column, names, pairs):
    data = mixed(names).rename({"wave": column})
    assert change(data, between=column, labels={column: "Month"}).changes.height == pairs


def test_compare_gives_the_order_that_the_names_do_not():
    result = change(mixed(["Launch", "Pilot"]), compare=["Pilot", "Launch"])
    assert result.changes["before", "after"].rows() == [("Pilot", "Launch")]


def test_a_job_keeps_its_order_and_places_a_new_wave_only_if_it_was_added_below(tmp_path):
    names = ["Pilot", "Launch", "Extension"]
    ordered = mixed(names[:2]).cast({"wave": pl.Enum(names[:2])})
    job = change(ordered).save(tmp_path / "job.toml")
    assert regprism.run(job, mixed(names[1::-1])).scores["wave"].to_list() == names[:2]
    assert regprism.run(job, in_blocks(names)).scores["wave"].to_list() == names
    with pytest.raises(InputError, match='does not say when "Extension"') as caught:
        regprism.run(job, mixed(names))
    assert caught.value.options == {"order": names}


def test_a_job_that_pins_two_old_waves_points_out_the_newer(tmp_path):
    pinned = change(compare=["W1", "W2"])
    later = regprism.run(pinned.save(tmp_path / "job.toml"), mixed(["W1", "W2", "W3"]))
    assert later.changes["before", "after"].rows() == [("W1", "W2")]
    assert any("the newer W3" in each for each in later.document.caveats)
    assert not any("newer" in each for each in pinned.document.caveats)


def test_each_file_is_a_wave_and_may_lack_a_question(tmp_path):
    DATA.filter(~LATER).drop("wave", "x5").write_csv(tmp_path / "tracker_dec_2024.csv")
    DATA.filter(LATER).drop("wave").write_csv(tmp_path / "tracker_apr_2025.csv")
    result = change(str(tmp_path / "tracker*.csv"), between="file")
    assert result.scores["wave"].to_list() == ["tracker_dec_2024", "tracker_apr_2025"]
    assert result.scores["estimate"].to_list() == pytest.approx(change().scores["estimate"])
    assert "x5" not in result.contributions["term"]


def test_a_column_called_file_is_just_a_column(tmp_path):
    DATA.rename({"wave": "File"}).write_csv(tmp_path / "both.csv")
    assert change(tmp_path / "both.csv", between="file").changes.equals(change().changes)


def reversed_later(*names, data=DATA):
    return data.with_columns(
        pl.when(LATER).then(6 - pl.col(n)).otherwise(n).alias(n) for n in names
    )


@pytest.mark.parametrize(
    ("names", "cause"),
    [
        (["y"], 'scale of "y" seems reversed between "W1" and "W2"'),
        (DRIVERS, 'scale of "y" seems reversed'),
        (["y", *DRIVERS], "every rating's mean is mirrored"),
    ],
)
def test_a_reversed_outcome_stops_the_run_and_no_fix_goes_on(names, cause):
    with pytest.raises(InputError, match=cause) as caught:
        change(reversed_later(*names))
    assert caught.value.options == {}
    assert change(reversed_later(*names), unreversed="*").changes.height == 1


def test_reversed_drivers_are_named_and_a_job_sees_them_too(tmp_path):
    job = change().save(tmp_path / "job.toml")
    with pytest.raises(InputError, match='scales of "x1" and "x3" seem reversed') as caught:
        regprism.run(job, reversed_later("x1", "x3"))
    result = change(reversed_later("x1", "x3"), **caught.value.options)
    assert result.contributions["term"].to_list() == ["x2", "x4", "x5", "Unexplained"]


def test_neither_a_true_collapse_nor_a_negative_question_is_a_reversal():
    data = tracker(200, shifts=[-1.2, -0.5, 0, -1, 0]).with_columns(x2=6 - pl.col("x2"))
    assert change(data).changes["estimate"][0] < -0.4


def test_an_ordered_category_keeps_its_order():
    names = pl.when(LATER).then(pl.lit("rival")).otherwise(pl.lit("us"))
    result = change(DATA.with_columns(wave=names.cast(pl.Enum(["us", "rival"]))))
    assert result.changes["before", "after"].row(0) == ("us", "rival")


def test_a_small_wave_is_named_and_passed_over():
    result = change(pl.concat([DATA, DATA[:12].with_columns(wave=pl.lit("W1b"))]))
    assert result.changes["before", "after"].rows() == [("W1", "W2")]
    assert result.model["n", "n_dropped"].row(0) == (400, 12)
    assert any('"W1b" (12 rows)' in note for note in result.notes)


def rescaled(name):
    return DATA.with_columns(pl.when(LATER).then(pl.col(name) * 2 - ROW % 2).otherwise(name))


@pytest.mark.parametrize(
    ("data", "options", "cause", "mended"),
    [
        (DATA.filter(LATER), {}, 'only one value, "W2"', False),
        (DATA, {"between": "wav"}, 'Did you mean "wave"', False),
        (DATA, {"between": "y"}, "both the outcome", False),
        (DATA, {"by": "wave"}, "both `between` and `by`", True),
        (DATA, {"compare": ["W1", "W3"]}, 'no rows of "W3"', True),
        (DATA, {"compare": ["W1"]}, "two different waves", True),
        (DATA, {"compare": ["W1", "w1"]}, "two different waves", True),
        (DATA[:220], {}, r'"W2" \(20 rows\)', True),
        (DATA[:202], {}, r'"W2" \(2 rows\)', False),
        (DATA, {"metric": "top3"}, "must be", False),
        (DATA.with_columns(y=pl.col("y") + ROW / 999), {"metric": "top2"}, "needs a rating", True),
        (rescaled("y"), {}, '"y" runs from 1 to 5 in "W1" but from 1 to 10 in "W2"', True),
        (rescaled("x2"), {}, '"x2" runs from', True),
        (DATA.with_columns(pl.col("y") - LATER), {}, 'but from 0 to 4 in "W2"', True),
        (tracker(1500).with_columns(wave=ROW), {}, "more than 1,000", False),
    ],
)
def test_the_cause_is_named_and_the_first_fix_works(data, options, cause, mended):
    with pytest.raises(InputError, match=cause) as caught:
        change(data, **options)
    if mended:
        assert change(data, **options | caught.value.options).changes.height == 1


def test_a_great_change_on_one_scale_is_not_taken_for_a_new_scale():
    for seed in range(10):
        result = change(tracker(60, seed, shifts=[0.8] * 5))
        assert result.changes["estimate"][0] > 0.3


def test_a_wave_within_one_cluster_cannot_be_tested():
    result = change(DATA.with_columns(unit=pl.when(LATER).then(ROW).otherwise(0)), cluster="unit")
    assert result.changes["p_value"].count() == result.contributions["p_value"].count() == 0
    assert "could not be tested" in result.document.findings[0]


def test_an_exact_fit_leaves_nothing_clearly_unexplained():
    table = change(tracker(600).with_columns(y="x1")).contributions
    assert table.filter("clear")["term"].to_list() == ["x1"]


def test_a_job_replays_on_the_next_wave(tmp_path):
    job = change(metric="top2").save(tmp_path / "job.toml")
    more = pl.concat([DATA, tracker(200, 1).filter(LATER).with_columns(wave=pl.lit("W3"))])
    assert regprism.run(job, more).changes.equals(change(more, metric="top2").changes)


def test_among_many_small_waves_an_answer_that_one_lacks_is_chance():
    rng, rows = np.random.default_rng(0), 40_000
    answers = rng.choice([1, 2, 3, 4, 5], (6, rows), p=[0.06, 0.19, 0.5, 0.19, 0.06])
    data = dict(zip(["y", *DRIVERS], answers, strict=True)) | {"wave": np.arange(rows) // 100}
    assert change(data).changes.height == 399


def test_groups_are_not_called_waves():
    stores = {
        "store": ["North"] * 6 + ["South"] * 6 + ["West"],
        "overall": [2, 3, 3, 4, 1, 5, 3, 4, 4, 5, 2, 1, 3],
        "service": [1, 2, 4, 5, 2, 4, 3, 4, 4, 5, 1, 3, 3],
    }
    with pytest.raises(regprism.InputError, match="Too few rows") as refusal:
        regprism.change(stores, "overall", between="store")
    assert "wave" not in str(refusal.value)
    notes = regprism.change(stores, "overall", between="store", min_n=6).notes
    (small,) = (note for note in notes if "too small" in note)
    assert "wave" not in small
