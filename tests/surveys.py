"""Synthetic surveys for the tests."""

import numpy as np
import polars as pl

from regprism.options.surveys import MetricOptions
from regprism.reading.opening import open_source
from regprism.survey import Request, fit_survey


def ratings(n=400, drivers=4, points=5, seed=0):
    """Correlated ratings from 1 to `points`: y, then x1, x2..."""
    rng = np.random.default_rng(seed)
    latent = 0.7 * rng.normal(size=(n, 1)) + 0.7 * rng.normal(size=(n, drivers))
    outcome = latent @ np.linspace(0.5, 0.1, drivers) + 0.7 * rng.normal(size=n)

    def rate(values):
        return np.digitize(values / values.std(), np.linspace(-1.5, 1.1, points - 1)) + 1

    columns = {f"x{j + 1}": rate(latent[:, j]) for j in range(drivers)}
    return pl.DataFrame({"y": rate(outcome), **columns})


def weights(n, seed=0):
    return np.random.default_rng([seed, 1]).lognormal(0, 0.5, n)


def blanked(frame, columns, share, seed=0, value=None):
    """`frame` with about that share of each column's cells set to `value`."""
    rng = np.random.default_rng([seed, 2])
    return frame.with_columns(
        pl.when(pl.Series(rng.random(frame.height) < share)).then(value).otherwise(name).alias(name)
        for name in columns
    )


def request(data, controls=None, **options):
    """A call that explains y by x*."""
    source = open_source(data)
    parsed = MetricOptions.parsed(
        {"y": "y", "x": "x*", "controls": controls} | options, source.names
    )
    return Request.of(source, parsed, parsed.controls)


def fitted(data, controls=None, **options):
    return fit_survey(request(data, controls, **options), "y", "by" in options)


def grid(table, column="estimate"):
    """A tidy table's column, as terms x levels or cuts."""
    return table[column].to_numpy().reshape(table["term"].n_unique(), -1)


def assert_same(left, right, tables=None, rtol=1e-9):
    from polars.testing import assert_frame_equal

    for name in tables or left.tables:
        assert_frame_equal(left.tables[name], right.tables[name], rel_tol=rtol, abs_tol=rtol / 100)
