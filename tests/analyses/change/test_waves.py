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
        ["Wave 2 2023", "Wave 1 2024", "Wave 2 2024"],
        ["28/12/2023", "15/01/2024", "13/02/2024"],
        ["March", "April", "May"],
        ["Before", "During", "After"],
        ["W8", "W9", "W10"],
        ["9", "10", "11"],
        ["Acme", "Marshall", "Zenith"],
    ],
    ids=str,
)
def test_waves_come_in_order(names):
    result = change(DATA.with_columns(wave=pl.Series(np.resize(names[::-1], 400))))
    assert result.scores["wave"].to_list() == names
    assert result.changes["before", "after"].rows() == [tuple(names[:2]), tuple(names[1:])]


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
