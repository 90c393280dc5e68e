import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import optimize

from regprism.numerics.importance import coefficients
from regprism.numerics.importance.exact import exact_shapley
from regprism.numerics.importance.game import Game


def standardised(x, y):
    x, y = ((a - a.mean(axis=0)) / a.std(axis=0) / np.sqrt(len(a)) for a in (x, y[:, 0]))
    return x, y, x.T @ x, x.T @ y


@given(seed=st.integers(0, 1000), columns=st.integers(1, 25))
def test_signed_is_bounded_least_squares(correlated, seed, columns):
    rng = np.random.default_rng(seed)
    x, y, c, r = standardised(*correlated(rng, 60, columns))
    signs = rng.choice([1, 1, -1, 0], columns)
    bounds = np.where(signs > 0, 0, -np.inf), np.where(signs < 0, 0, np.inf)
    expected = optimize.lsq_linear(x, y, bounds, method="bvls", tol=1e-14).x
    assert coefficients.signed(c, r, signs) == pytest.approx(expected, rel=1e-4, abs=1e-6)


def test_ridge_minimises_generalised_cross_validation(correlated):
    x, y, c, r = standardised(*correlated(np.random.default_rng(0), 40, 10))

    def criterion(k):
        hat = x @ np.linalg.solve(c + k * np.eye(10), x.T)
        return np.sum((y - hat @ y) ** 2) / (40 - 1 - np.trace(hat)) ** 2

    slopes, k = coefficients.ridge(c, r, 1.0, 39)
    assert criterion(k) <= min(map(criterion, np.geomspace(1e-4, 100, 300))) * (1 + 1e-6)
    assert slopes == pytest.approx(np.linalg.solve(c + k * np.eye(10), r))
    assert coefficients.r_squared(c, r, slopes) == pytest.approx(1 - np.sum((y - x @ slopes) ** 2))


@given(seed=st.integers(0, 1000), columns=st.integers(1, 12))
def test_no_nearby_slopes_come_closer_to_the_shapley_values(correlated, seed, columns):
    x, y, c, r = standardised(*correlated(np.random.default_rng(seed), 100, columns))
    values = exact_shapley(Game.of(np.cov(np.c_[x, y].T)[None], [1] * columns))[0, :, 0]

    def misfit(b):
        return b * (2 * r - c @ b) - values

    slopes = coefficients.shapley_slopes(c, r, values)
    polished = optimize.least_squares(misfit, slopes + 1e-3, gtol=1e-15).x
    assert np.sum(misfit(slopes) ** 2) <= np.sum(misfit(polished) ** 2) + 1e-12


def test_copies_of_a_driver_get_the_same_slope(correlated):
    x, y = correlated(np.random.default_rng(1), 100, 5)
    x, y, c, r = standardised(np.c_[x, x[:, 0]], y + 5 * x[:, :1])
    for slopes in (
        coefficients.ridge(c, r, 1.0, 99)[0],
        coefficients.signed(c, r, np.sign(r)),
    ):
        assert slopes[0] != 0
        assert slopes[5] == pytest.approx(slopes[0], rel=1e-4)
