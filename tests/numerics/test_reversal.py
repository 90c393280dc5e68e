"""The signs of a reversed scale, against pandas and under noise."""

import numpy as np
import pandas as pd
from numpy.testing import assert_allclose

from regprism.numerics.reversal import RatingSummary, against_the_rest, mirrored_alone


def ratings(rng, loading, columns=12, rows=100):
    values = loading * rng.normal(size=rows) + rng.normal(size=(columns, rows))
    return np.where(rng.random(values.shape) < 0.2, np.nan, values.round())


def test_correlations_are_of_the_rows_that_have_both_answers():
    sample = ratings(np.random.default_rng(0), 1)
    frame, pairs = pd.DataFrame(sample.T), np.triu_indices(12, 1)
    both = frame.notna().T.astype(int) @ frame.notna().astype(int)
    expected = np.arctanh(frame.corr().to_numpy()[pairs]) * np.sqrt(both.to_numpy()[pairs] - 3)
    assert_allclose(RatingSummary.of(sample).fisher_z[pairs], expected)


def test_the_reversed_columns_are_found_and_no_others():
    rng = np.random.default_rng(0)
    for count in (1, 2, 5) * 10:
        turned = rng.permutation(12) < count
        samples = ratings(rng, 1.2), ratings(rng, 1.2) * np.where(turned, -1, 1)[:, None]
        assert (against_the_rest(*map(RatingSummary.of, samples), 1) == turned).all()


def test_a_weak_correlate_is_reversed_if_its_mean_is_mirrored_and_not_if_it_only_fell():
    rng, middles = np.random.default_rng(0), np.zeros(12)
    before, after = (ratings(rng, 0.5, rows=150) + 1 for _ in "ab")
    fallen, turned = after.copy(), after.copy()
    fallen[0], turned[0] = after[0] - 2, -after[0]
    found = [
        mirrored_alone(RatingSummary.of(before), RatingSummary.of(each), middles).nonzero()[0]
        for each in (fallen, turned)
    ]
    assert [each.tolist() for each in found] == [[], [0]]


def test_noise_is_seldom_taken_for_a_reversal():
    rng = np.random.default_rng(0)
    pairs = ([RatingSummary.of(ratings(rng, 0, 30, 50)) for _ in "ab"] for _ in range(500))
    assert sum(against_the_rest(*pair, 1).any() for pair in pairs) < 5
