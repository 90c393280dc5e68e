import numpy as np
import pytest

from regprism.numerics.importance import bootstrap


def unit_sums(columns, centre, weights, units, count):
    sums = np.full((count, (len(columns) + 1) * (len(columns) + 2) // 2), np.nan)
    bootstrap.unit_sums(columns, centre, weights, units, sums)
    return sums


def test_a_resample_of_sums_is_the_resample_of_rows():
    rng = np.random.default_rng(0)
    values, weights = rng.normal(size=(90, 4)), rng.uniform(1, 3, 90)
    units = rng.integers(20, size=90)
    counts = bootstrap.multipliers(np.zeros(20, int), 3, rng)
    found = bootstrap.centred(counts @ unit_sums(values.T, np.ones(4), weights, units, 20))
    for cross, count in zip(found, counts, strict=True):
        row_weights = weights * count[units]
        expected = np.cov(values.T, aweights=row_weights, ddof=0) * row_weights.sum()
        assert cross == pytest.approx(expected)


def test_a_column_constant_in_a_resample_has_no_variance():
    values = np.c_[[0.1, 0.1, 0.1, 0.7], [1.0, 2, 4, 3]]
    sums = unit_sums(values.T, np.zeros(2), np.full(4, 0.3), np.arange(4), 4)
    cross = bootstrap.centred(np.array([[1.0, 2, 3, 0], [0, 0, 0, 0]]) @ sums)
    assert (cross != 0).tolist() == [[[False, False], [False, True]], [[False] * 2] * 2]


def test_resampled_totals_have_the_design_variance():
    rng = np.random.default_rng(1)
    strata = rng.permutation(np.repeat([7, 3, 5, 9], [2, 3, 6, 1]))
    totals = rng.normal(size=12) + strata
    totals -= totals.mean()
    expected = sum(
        len(own) * own.var(ddof=1) if len(own) > 1 else own[0] ** 2
        for own in (totals[strata == each] for each in set(strata))
    )
    resampled = bootstrap.multipliers(strata, 40_000, rng) @ totals
    assert resampled.var() == pytest.approx(expected, rel=0.03)
    assert resampled.mean() == pytest.approx(0, abs=0.1)


def test_blocks_are_balanced_within_strata():
    strata = np.repeat([0, 1, 2], [103, 250, 47])
    blocks = bootstrap.deal_into_blocks(strata, 10, np.random.default_rng(2))
    for stratum in range(3):
        assert np.ptp(np.bincount(blocks[strata == stratum], minlength=10)) <= 2


def test_percentiles_and_tied_ranks():
    draws = np.arange(1.0, 1000)[:, None] * [1, 1]
    limits = bootstrap.percentile_interval(np.array([500.0, 2.0]), draws, 0.95)
    assert limits.tolist() == [[25, 2], [975, 975]]
    assert bootstrap.ranks(np.array([0.2, 0.5, 0.2 + 1e-15, 0.0])).tolist() == [2, 1, 2, 4]
