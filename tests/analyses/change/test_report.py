"""What the reader of a change is told."""

import numpy as np
import polars as pl
import pytest
from trackers import DRIVERS, tracker

import regprism
from regprism.document import Waterfall

LATER = pl.col("wave") == "W2"
ONE_FALLS = tracker(1500, shifts=[-0.7, 0, 0, 0, 0], drift=0)


def report(data, **options):
    return regprism.change(data, "y", DRIVERS, **{"between": "wave", **options}).document


def waterfalls(document):
    return [chart for chart in document.charts if isinstance(chart, Waterfall)]


def test_a_fall_is_told_with_its_cause_and_drawn_to_the_later_score():
    document, scores = report(ONE_FALLS), ONE_FALLS.group_by("wave").mean().sort("wave")["y"]
    assert document.findings[0] == f"“y” fell from {scores[0]:.2f} in W1 to {scores[1]:.2f} in W2."
    assert document.findings[1].startswith("Worse ratings")
    assert document.findings[2].startswith("x1 (down from")
    assert document.findings[3].startswith("Fewer people give 5")
    (chart,) = waterfalls(document)
    assert chart.start[1] + sum(chart.steps.values) == pytest.approx(scores[1]) == chart.end[1]
    assert not dict(zip(chart.categories, chart.steps.pale, strict=True))["x1"]


def test_a_fall_is_a_fall_whichever_wave_is_named_first():
    assert " fell from " in report(ONE_FALLS, compare=["W2", "W1"]).findings[0]


def test_a_change_within_chance_says_so_first_and_tells_no_story():
    document = report(tracker(300, shifts=[0] * 5, drift=0))
    assert "within chance" in document.findings[0]
    assert not any(name in said for name in DRIVERS for said in document.findings)
    assert not waterfalls(document)


def test_what_no_driver_accounts_for_is_called_unexplained():
    said = report(tracker(1500, shifts=[0] * 5, drift=0.4)).findings[1]
    assert "not shown to account" in said
    assert "clearly unexplained" in said


def resampled(data):
    """The keen rate everything higher, and the later wave has far fewer of them."""
    return data.filter((pl.col("keen") != LATER) | (pl.col("person") % 6 == 0))


def test_a_change_in_who_answered_is_put_down_to_the_sample_and_not_to_the_ratings():
    document = report(resampled(tracker(4000, shifts=[0] * 5, drift=0)), controls="keen")
    assert document.findings[1].startswith("A different mix of people in the sample")
    assert "not shown to account for any more" in document.findings[2]
    (chart,) = waterfalls(document)
    assert (chart.title, chart.categories[0]) == (document.findings[1][:-1], "Sample make-up")
    assert chart.start[1] + sum(chart.steps.values) == pytest.approx(chart.end[1])


def test_a_rating_that_truly_fell_is_named_beside_a_change_in_who_answered():
    data = resampled(tracker(4000, shifts=[-0.7, 0, 0, 0, 0], drift=0))
    said = report(data, controls="keen").findings
    assert said[2].startswith("Worse ratings")
    assert said[3].startswith("x1 (") and "lower, like for like" in said[3]


def test_groups_are_higher_or_lower_and_do_not_rise():
    brand = pl.when(LATER).then(pl.lit("Rival")).otherwise(pl.lit("Ours"))
    document = report(ONE_FALLS.with_columns(brand=brand), between="brand", metric="top2")
    assert document.findings[0].startswith("The share who give 4 or 5 is lower for “Rival” (")
    assert not any(word in " ".join(document.findings) for word in ("fell", "fall", "rose", "down"))


def test_only_a_segment_that_moved_otherwise_is_named():
    steady = tracker(1500, seed=1, shifts=[0] * 5, drift=0).with_columns(area=pl.lit("west"))
    data = pl.concat([ONE_FALLS.with_columns(area=pl.lit("east")), steady])
    (said,) = (each for each in report(data, by="area").findings if "by “area”" in each)
    assert said.startswith("The change differs by “area”: \u22120.")
    assert said.index("east") < said.index("west")
    alike = report(ONE_FALLS.with_columns(area=pl.col("person") % 2), by="area")
    assert "The change was not shown to differ by “area”." in alike.findings


def test_among_groups_the_clearest_gap_is_told_though_they_are_no_neighbours():
    brand = pl.when(pl.col("person") % 3 == 0).then(pl.lit("Middle"))
    brand = brand.when(LATER).then(pl.lit("Worst")).otherwise(pl.lit("Best"))
    said = report(ONE_FALLS.with_columns(brand=brand), between="brand").findings
    assert said[0].startswith("“y” is lower for “Worst” (") and "than for “Best”" in said[0]
    assert any("all 3 pairs this is the clearest" in each for each in said)


def test_random_groups_seldom_differ():
    rng = np.random.default_rng(0)
    groups = (ONE_FALLS[:200].with_columns(shop=rng.permutation(200) % 4) for _ in range(30))
    results = [regprism.change(data, "y", DRIVERS, between="shop") for data in groups]
    assert sum(r.changes["clear"].any() or r.contributions["moved"].any() for r in results) <= 4


def test_the_body_names_a_wave_or_a_driver_that_is_missing_but_no_group_of_a_few():
    data = pl.concat([ONE_FALLS, ONE_FALLS[:9].with_columns(wave=pl.lit("W3"))])
    data = data.with_columns(x5=pl.when(pl.col("wave") != "W1").then("x5"))
    assert report(data).caveats == ["Left out: W3 (too few answers); x5 (not asked in W1)."]
    brand = pl.when(pl.int_range(pl.len()) == 0).then(pl.lit("my own shop")).when(LATER)
    data = ONE_FALLS.with_columns(brand=brand.then(pl.lit("Rival")).otherwise(pl.lit("Ours")))
    text = regprism.change(data, "y", DRIVERS, between="brand").to_text(appendix=True)
    assert "1 group of a few people" in text
    assert "my own shop" not in text


def test_the_latest_wave_comes_first_though_the_first_store_missed_one():
    rng = np.random.default_rng(0)
    cells = [(store, f"W{k}") for store in "AB" for k in range(1, 7) if (store, k) != ("A", 3)]
    store, wave = np.repeat(cells, 30, axis=0).T
    y, x = rng.integers(1, 6, (2, len(wave)))
    data = {"store": store, "wave": wave, "y": y, "x": x}
    tables = regprism.change(data, "y", ["x"], between="wave", by="store").document.tables
    (changes,) = (table for table in tables if table.title == "Changes by segment")
    (after,) = (column.values for column in changes.columns if column.header == "To")
    assert list(dict.fromkeys(after)) == ["W6", "W5", "W4", "W3", "W2"]


def test_the_base_gives_the_two_waves_that_are_compared():
    data = ONE_FALLS.filter(~LATER | (pl.int_range(pl.len()) % 3 > 0))
    later = data.filter(LATER).height
    assert f"The responses compared are 1,500 in W1 and {later:,} in W2." in report(data).method
