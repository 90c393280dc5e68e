"""A synthetic tracker whose truth is not the model: latent qualities, cut into ratings."""

from functools import cache

import numpy as np
import polars as pl

import regprism

SLOPES = np.array([0.4, 0.3, 0.25, 0.2, 0.1])
SHIFTS = np.array([-0.35, 0.0, 0.2, -0.15, 0.1])
DRIVERS = [f"x{k + 1}" for k in range(len(SLOPES))]


def tracker(n=500, seed=0, shifts=SHIFTS, drift=-0.1, loyalty=0.6):
    """The same `n` people in waves "W1" and "W2". A rare kind, `keen`, is happier."""
    rng = np.random.default_rng([seed, 3])
    lasting, keen = rng.normal(size=(7, n)), rng.random(n) < 0.2
    waves = []
    for later in (0, 1):
        z = loyalty**0.5 * lasting + (1 - loyalty) ** 0.5 * rng.normal(size=(7, n))
        quality = 0.6 * z[0] + 0.8 * z[1:6] + later * np.asarray(shifts)[:, None] + 0.5 * keen
        seen = quality + 0.5 * rng.normal(size=quality.shape)
        x = 1 + np.digitize(seen, [-1.9, -1.3, -0.6, 0.4])
        y = 1 + np.digitize(SLOPES @ quality + 0.8 * z[6] + later * drift, [-2, -1.2, -0.4, 0.8])
        columns = {"wave": f"W{later + 1}", "person": np.arange(n), "keen": keen, "y": y}
        waves.append(pl.DataFrame(columns | dict(zip(DRIVERS, x, strict=True))))
    return pl.concat(waves)


@cache
def truth():
    """The change, each contribution and what is unexplained, by plain least squares."""
    everyone = tracker(1_000_000, seed=10**6)
    later, x = (everyone["wave"] == "W2").to_numpy(), everyone[DRIVERS].to_numpy()
    y, terms = everyone["y"].to_numpy(), np.column_stack([x, later, np.ones(len(x))])
    *slopes, unexplained, _ = np.linalg.solve(terms.T @ terms, terms.T @ y)
    moves = x[later].mean(axis=0) - x[~later].mean(axis=0)
    return np.array([y[later].mean() - y[~later].mean(), *(slopes * moves), unexplained])


def drawn(n, seed, weights=False, gaps=False, panel=False):
    """About `n` rows a wave. With weights the keen answer more; with gaps the unhappy skip more."""
    rng, data = np.random.default_rng([seed, 4]), tracker(4 * n, seed)
    if not panel:
        data = data.filter((pl.col("person") < 2 * n) == (pl.col("wave") == "W1"))
    chance = np.where(data["keen"], 1, 0.375) if weights else np.full(data.height, 0.5)
    luck = rng.random(4 * n)[data["person"]] * (2 if panel else 1)
    data = data.with_columns(w=1 / chance).filter(luck < chance)
    if gaps:
        skips = rng.random((len(DRIVERS), data.height)) < 0.34 - 0.06 * data["y"].to_numpy()
        data = data.with_columns(
            pl.when(~pl.Series(skip)).then(name) for name, skip in zip(DRIVERS, skips, strict=True)
        )
    return data, {"weights": "w" if weights else None, "cluster": "person" if panel else None}


def coverage(runs, n=600, **setting):
    """How often each interval holds the truth."""
    covered = []
    for seed in range(runs):
        data, options = drawn(n, seed, **setting)
        result = regprism.change(data, "y", DRIVERS, between="wave", seed=seed, **options)
        ends = pl.concat(t["ci_lower", "ci_upper"] for t in (result.changes, result.contributions))
        lower, upper = ends.to_numpy().T
        covered.append((lower <= truth()) & (truth() <= upper))
    return np.mean(covered, axis=0)
