from itertools import combinations
from math import factorial

import numpy as np
import pytest


def _correlated(rng, rows, columns, responses=1):
    mixing = rng.normal(size=(columns, columns)) * (rng.random((columns, columns)) < 3 / columns)
    x = rng.normal(size=(rows, columns)) @ (np.eye(columns) + mixing) + rng.normal(size=(rows, 1))
    y = x @ rng.normal(0.5, 1, size=(columns, responses))
    return x, y + y.std(axis=0) * rng.normal(size=y.shape) / 2


def _by_definition(players, worth):
    """Shapley values from the textbook sum over subsets."""
    subsets = [s for size in range(players + 1) for s in combinations(range(players), size)]
    worths = {frozenset(s): worth(s) for s in subsets}
    return np.array(
        [
            sum(
                factorial(len(s)) * factorial(players - len(s) - 1) * (worths[s | {j}] - value)
                for s, value in worths.items()
                if j not in s
            )
            / factorial(players)
            for j in range(players)
        ]
    )


@pytest.fixture(scope="session")
def correlated():
    """Synthetic drivers with tangled correlations of both signs, and responses to them."""
    return _correlated


@pytest.fixture(scope="session")
def by_definition():
    return _by_definition
