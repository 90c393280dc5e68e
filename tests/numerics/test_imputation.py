import numpy as np
import pytest
from numpy.testing import assert_allclose

from regprism.numerics.imputation import Draw, EmptyCells, pool


@pytest.mark.parametrize("worth_compiling", [0, 300])
def test_gaps_are_drawn_from_the_conditional_normal(monkeypatch, worth_compiling):
    monkeypatch.setattr("regprism.numerics.imputation.WORTH_COMPILING", worth_compiling)
    rng = np.random.default_rng(0)
    root = rng.normal(size=(5, 8))
    covariance, mean = root @ root.T, rng.normal(size=5)
    draw = Draw(mean[None], np.linalg.inv(covariance))
    for missing in ([2], [0, 3], [0, 1, 2, 4], [0, 1, 2, 3, 4]):
        seen, k = np.setdiff1d(range(5), missing), len(missing)
        values = np.tile(rng.normal(size=5), (k + 1, 1))
        values[:, missing] = np.nan
        noise = np.eye(k + 1, k, -1).ravel()  # none, then one unit for each gap
        drawn = (
            EmptyCells(np.isnan(values))
            .drawn(values, np.ones((k + 1, 1)), draw, noise)
            .reshape(-1, k)
        )
        slopes = covariance[np.ix_(missing, seen)] @ np.linalg.inv(covariance[np.ix_(seen, seen)])
        assert_allclose(drawn[0], mean[missing] + slopes @ (values[0] - mean)[seen])
        spread = drawn[1:] - drawn[0]
        left = covariance[np.ix_(missing, missing)] - slopes @ covariance[np.ix_(seen, missing)]
        assert_allclose(spread.T @ spread, left)


def test_rows_with_many_gaps_get_the_same_draws_compiled_or_not(monkeypatch):
    rng = np.random.default_rng(1)
    values = np.where(rng.random((90, 40)) < rng.random((90, 1)), np.nan, rng.normal(size=(90, 40)))
    values[:9] = values[9]  # so many alike share one factor
    root, missing = rng.normal(size=(40, 60)), np.isnan(values)
    job = (
        values,
        np.ones((90, 1)),
        Draw(np.ones((1, 40)), root @ root.T),
        rng.normal(size=missing.sum()),
    )
    compiled = EmptyCells(missing).drawn(*job)
    monkeypatch.setattr("regprism.numerics.imputation.WORTH_COMPILING", 10**9)
    assert_allclose(compiled, EmptyCells(missing).drawn(*job), atol=1e-10)


def test_rubins_rules_with_barnard_rubin_degrees_of_freedom():
    pooled = pool(np.array([1.0, 2, 3]), np.array([2.0, 4, 6]), df=9)
    # Within 4 and between 4/3 lose a quarter: the old df is 32, and the observed 10/12 x 9 x 3/4.
    assert_allclose([pooled.estimate, pooled.variance], [2, 16 / 3])
    assert_allclose(pooled.df, 1 / (1 / 32 + 1 / 5.625))
