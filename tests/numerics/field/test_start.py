"""The approach to a large field's variances, against a search from afar."""

import numpy as np
import polars as pl
import pytest
from trials import analyse, by_entry, trial

from regprism.numerics.field import mixed

PLOTS = trial(30, 20, 200)
ROW, COL, NUMBER = pl.col("row"), pl.col("col"), pl.int_range(pl.len())
FIELDS = {
    "randomised": PLOTS,
    "even": trial(30, 20, 200, soil=0),
    "a corner missing": PLOTS.filter((ROW > 12) | (COL > 8)),
    "restarting": PLOTS.with_columns(row=(ROW - 1) % 10),
    "not randomised": PLOTS.with_columns(entry=NUMBER % 200, y=pl.col("y") - pl.col("truth")),
}


@pytest.mark.parametrize("field", FIELDS)
def test_the_start_does_not_change_the_means(field, monkeypatch):
    near = analyse(FIELDS[field], block="rep")
    monkeypatch.setattr(mixed, "WORTH_APPROACHING", np.inf)
    far = analyse(FIELDS[field], block="rep")
    error = far.model["sed"][0]
    assert 0 < np.std(by_entry(near) - by_entry(far)) < 0.1 * error
    assert near.model["sed"][0] == pytest.approx(far.model["sed"][0], abs=0.05 * error)


def test_a_large_field_without_noise_gives_the_true_effects():
    plots = PLOTS.with_columns(y=pl.col("truth") + ROW * COL / 10)
    truth = plots.unique("entry").sort("entry")["truth"].to_numpy()
    assert np.ptp(by_entry(analyse(plots, block="rep")) - truth) < 1e-3
