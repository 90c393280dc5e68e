"""Single precision, where it is used, against double."""

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose
from surveys import ratings, weights

import regprism
from regprism.numerics import sandwich

DATA = ratings(20_000, points=11).with_columns(w=1e6 * weights(20_000))


@pytest.mark.parametrize("shift", [0, 40, 10**9])
def test_whole_numbers_give_the_estimates_of_floats(shift):
    whole = DATA.with_columns(pl.col("x1") + shift)
    one, other = (regprism.split(each, "y", "x*").parts for each in (whole, whole.cast(float)))
    assert_allclose(one["estimate"], other["estimate"], rtol=1e-9)


@pytest.mark.parametrize("weighted", [None, "w"])
@pytest.mark.parametrize(
    "x1",
    [
        pl.col("x1"),
        pl.col("x1") * 1e-9,
        pl.col("x1") + 1e9,
        pl.col("x2") + pl.col("x1") / 1000,
        (pl.int_range(20_000) < 2).cast(float),
    ],
)
def test_errors_keep_six_digits(monkeypatch, x1, weighted):
    data = DATA.with_columns(x1=x1)
    double = regprism.split(data, "y", "x*", weights=weighted).cuts
    monkeypatch.setattr(sandwich, "MANY_ROWS", 0)
    single = regprism.split(data, "y", "x*", weights=weighted).cuts
    assert_allclose(single["std_error"], double["std_error"], rtol=1e-6)
    assert np.array_equal(single["estimate"], double["estimate"])
