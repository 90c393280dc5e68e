"""The test of all drivers together."""

import numpy as np
import polars as pl
import pytest
import statsmodels.api as sm
from surveys import blanked, fitted, ratings, weights

from regprism.reading import source
from regprism.survey.fit.joint import joint_p_values
from regprism.survey.plan import profile


def p_values(data, controls=None, **options):
    return joint_p_values(fitted(data, controls, **options))


def clustered(seed, clusters, size, terms, alike, slope=0.0):
    rng, cluster = np.random.default_rng(seed), np.arange(clusters * size) // size
    own = rng.normal(size=(terms + 1, len(cluster)))
    y, *x = (
        alike**0.5 * rng.normal(size=(terms + 1, clusters))[:, cluster] + (1 - alike) ** 0.5 * own
    )
    drivers = {f"x{j}": each for j, each in enumerate(x)}
    return pl.DataFrame({"y": y + slope * sum(x), "c": cluster, **drivers})


def test_a_simple_sample_gets_the_classical_test_beyond_its_controls():
    data = ratings(40).rename({"x1": "age"})
    y, x = data["y"].to_numpy(), sm.add_constant(data.drop("y").to_numpy())
    expected = sm.OLS(y, x).fit().compare_f_test(sm.OLS(y, x[:, :2]).fit())[1]
    assert p_values(data, "age") == [pytest.approx(expected)]


@pytest.mark.parametrize("shape", [(100, 10, 5, 1.0), (8, 30, 12, 0.5)])
def test_clustered_noise_seldom_passes_and_a_real_link_does(shape):
    noise = [p_values(clustered(seed, *shape), cluster="c") for seed in range(50)]
    assert np.mean(np.less(noise, 0.05)) <= 0.1
    real = [p_values(clustered(seed, *shape, slope=0.5), cluster="c") for seed in range(5)]
    assert np.median(real) < 0.05


@pytest.mark.parametrize("design", [{}, {"strata": "h"}, {"strata": "h", "cluster": "c"}])
def test_batches_change_nothing(monkeypatch, design):
    data = blanked(clustered(0, 60, 10, 3, 0.3), ["x1"], 0.2)
    data = data.with_columns(w=weights(600), h=pl.col("c") % 4, g=pl.int_range(600) % 2)
    monkeypatch.setattr(profile, "SAMPLE_ROWS", 300)
    whole = p_values(data, weights="w", by="g", **design)
    monkeypatch.setattr(source, "BATCH_ROWS", 170)
    assert p_values(data, weights="w", by="g", **design) == pytest.approx(whole)
    assert min(whole) > 0.01
