import numpy as np
import pytest
from numpy.testing import assert_allclose

from regprism.numerics.selection import GeneticValues, chances

OPEN = np.full(2, -np.inf), np.full(2, np.inf)


def values(entries=12, seed=0):
    rng = np.random.default_rng(seed)
    blups, errors = rng.normal(5, 1, (entries, 2)), rng.uniform(0.3, 1, (entries, 2))
    return GeneticValues(blups, errors, np.ones(entries, bool))


def by_counting(found, weights, bounds, competing, keep):
    true = found.blups + found.errors * np.random.default_rng(9).normal(size=(60_000, 12, 2))
    within = ((bounds[0] <= true) & (true <= bounds[1])).all(axis=2) & competing
    index = np.where(within, true @ weights, -np.inf)
    return (within & (np.argsort(np.argsort(-index), axis=1) < keep)).mean(axis=0)


@pytest.mark.parametrize(
    ("weights", "high", "keep"),
    [((2, -1), np.inf, 3), ((2, -1), 5.2, 3), ((0, 1), 5.2, 2), ((1, 0), 4.0, 6), ((1, 0), 5, 12)],
)
def test_chances_are_those_of_brute_force(weights, high, keep):
    found, weights, competing = values(), np.array(weights, float), np.arange(12) != 4
    bounds = OPEN[0], np.array([np.inf, high])
    expected = by_counting(found, weights, bounds, competing, keep)
    ours = chances(found, weights, bounds, competing, keep, seed=0)
    assert_allclose(ours[competing], expected[competing], atol=0.025)


@pytest.mark.parametrize("seed", range(3))
def test_the_chances_add_up_to_the_places(seed):
    found = values(400, seed)
    ours = chances(found, np.array([1.0, 0.5]), OPEN, found.candidates, 40, seed)
    assert ours.sum() == pytest.approx(40, rel=0.02)


def test_entries_that_tie_share_their_places():
    found = GeneticValues(np.ones((10, 2)), np.zeros((10, 2)), np.ones(10, bool))
    assert_allclose(chances(found, np.ones(2), OPEN, found.candidates, 2, 0), 0.2, atol=0.02)


def test_a_lacking_trait_is_average_and_uncertain():
    blups = np.array([[1.0], [3.0], [np.nan], [100.0]])
    found = GeneticValues(blups, np.full((4, 1), 0.75), np.array([True, True, True, False]))
    assert found.genetic_sd == pytest.approx([1.25])
    index, error = found.index(found.per_unit(np.array([2.5])))
    assert_allclose(index[:3], [-2, 2, 0])
    assert_allclose(error[:3], [1.5, 1.5, 2.5])
