import numpy as np
import polars as pl
import pytest


def _ratings(rows=400, effects=(0.6, 0.4, 0.2, 0.1, 0.0), seed=0):
    rng = np.random.default_rng(seed)
    latent = rng.normal(size=(rows, len(effects))) + 0.7 * rng.normal(size=(rows, 1))
    x = np.clip(np.round(3.2 + latent), 1, 5)
    y = np.clip(np.round(3.2 + (x - 3.2) @ effects + 0.8 * rng.normal(size=rows)), 1, 5)
    return pl.DataFrame({"y": y, **{f"x{k + 1}": column for k, column in enumerate(x.T)}})


@pytest.fixture(scope="session")
def ratings():
    """Makes a synthetic survey: y, and drivers x1, x2, ... that share a halo. All are 1 to 5."""
    return _ratings
