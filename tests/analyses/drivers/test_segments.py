import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import regprism


@pytest.fixture(scope="module")
def brands(ratings):
    """x1 leads for brands A and B, and x3 for C. D is too small to fit."""
    usual, odd = (0.6, 0.3, 0.1, 0.1), (0.1, 0.3, 0.6, 0.1)
    parts = {"A": (700, usual), "B": (700, usual), "C": (300, odd), "D": (5, usual)}
    return pl.concat(
        ratings(rows, effects, seed).with_columns(brand=pl.lit(name))
        for seed, (name, (rows, effects)) in enumerate(parts.items())
    )


def test_a_segment_equals_its_own_analysis(brands):
    apart = regprism.drivers(brands, "y", by="brand", bootstrap=0)
    alone, others = (
        regprism.drivers(brands, "y", where=[rule], bootstrap=0) for rule in ("brand=C", "brand!=C")
    )
    for name in ("importance", "importance_by_cut", "coefficients"):
        assert_frame_equal(
            apart.tables[name].filter(segment="C").drop("segment"), alone.tables[name]
        )
    expected = alone.importance["share"] - others.importance["share"]
    assert apart.differences.filter(segment="C")["estimate"].to_list() == pytest.approx(
        list(expected)
    )
    assert apart.differences["p_value"].count() == 0


def test_a_planted_difference_is_found_and_told(brands):
    result = regprism.drivers(brands, "y", by="brand")
    clear = result.differences.filter(pl.col("p_adjusted") < 0.01, segment="C")
    assert dict(clear.select("term", pl.col("estimate").sign()).rows()) == {"x1": -1, "x3": 1}
    assert clear["clear"].all()


def test_small_segments_are_compared_as_the_long_way_would(ratings, monkeypatch):
    frame = ratings(3000).with_columns(part=np.minimum(np.arange(3000) // 50, 2))
    short = regprism.drivers(frame, "y", by="part", bootstrap=200).differences
    monkeypatch.setattr("regprism.analyses.drivers.fit.resampling.SMALL_SEGMENT", 0)
    long = regprism.drivers(frame, "y", by="part", bootstrap=200).differences
    assert not short.equals(long)
    assert short["std_error"].to_numpy() == pytest.approx(long["std_error"].to_numpy(), rel=0.01)
    assert short["p_value"].to_numpy() == pytest.approx(long["p_value"].to_numpy(), abs=0.04)


def test_segments_that_are_alike_are_seldom_told_apart(ratings):
    alarms, p_values = [], []
    for seed in range(40):
        frame = ratings(700, np.linspace(0.3, 0, 10), seed)
        frame = frame.with_columns(part=np.repeat([1, 2, 3], [40, 100, 560]))
        tests = regprism.drivers(frame, "y", by="part", bootstrap=200).differences
        alarms.append(tests["p_adjusted"].min() < 0.05)
        p_values += tests["p_value"].to_list()
    assert np.mean(alarms) <= 0.125
    assert 0.02 < np.mean(np.array(p_values) < 0.05) < 0.08


def test_people_in_both_segments_make_a_paired_comparison(ratings):
    frame = ratings().with_row_index("person")
    again = frame.with_columns(frame["y"].clone().scatter(range(10), 3))
    waves = pl.concat([frame.with_columns(wave=1), again.with_columns(wave=2)])
    paired, unpaired = (
        regprism.drivers(waves, "y", "x*", by="wave", **options).differences["std_error"]
        for options in ({"cluster": "person"}, {})
    )
    assert (paired < unpaired / 2).all()


def test_a_cut_with_nobody_on_one_side_is_null(brands):
    frame = brands.filter((pl.col("brand") != "C") | (pl.col("y") > 1))
    result = regprism.drivers(frame, "y", by="brand", bootstrap=0)
    null = result.importance_by_cut.filter(pl.col("share").is_null())
    assert set(null["segment", "cut"].rows()) == {("C", "1")}
    assert any("nobody is on one side" in note for note in result.notes)
