"""Seeded simulations with a known truth. The tests run few rounds, and the benchmarks many."""

from collections import Counter
from types import SimpleNamespace

import numpy as np
from surveys import grid, ratings

import regprism


def role_rates(n, runs, weighted=False, planted=False, noise="logistic", seed=0):
    """How often each driver gets each role. Unless `planted`, all act alike at every cut."""
    rng = np.random.default_rng([seed, n, weighted, planted])
    counts = {}
    for _ in range(runs):
        latent = 0.5 * rng.normal(size=(n, 1)) + 0.87 * rng.normal(size=(n, 7))
        x = {
            "left_skewed": np.digitize(latent[:, 0], [-2.2, -1.7, -1.1, -0.3]) + 1,
            "right_skewed": np.digitize(latent[:, 1], [0.2, 0.9, 1.5, 2.1]) + 1,
            "binary": (latent[:, 2] > 0.8) * 1,
            "negative": 5 - np.digitize(latent[:, 3], [-1.3, -0.5, 0.3, 1.2]),
            "first": np.digitize(latent[:, 4], [-1.3, -0.5, 0.3, 1.2]) + 1,
            "second": np.digitize(latent[:, 5], [-1.3, -0.5, 0.3, 1.2]) + 1,
            "continuous": latent[:, 6],
        }
        z = np.array([(each - each.mean()) / each.std() for each in x.values()])
        slopes = np.tile([0.5, 0.45, 0.4, -0.4, 0.5, 0.5, 0.35], (4, 1))  # cuts x drivers
        if planted:
            slopes[:, 4], slopes[:, 5] = [0.8, 0.8, 0.5, 0.2], [0.2, 0.2, 0.5, 0.8]
        error = rng.logistic(size=n) if noise == "logistic" else 1.7 * rng.normal(size=n)
        y = 1 + np.sum(slopes @ z + error > np.array([[-4.2], [-2.7], [-0.8], [1.4]]), axis=0)
        w = rng.lognormal(0, 0.5 * weighted, n)
        result = regprism.split({"y": y, **x, "w": w}, "y", weights="w")
        for term, role in result.roles["term", "role"].rows():
            counts.setdefault(term, Counter())[role] += 1 / runs
    return counts


def worst_false_role(rates, among=None):
    return max(rates[term]["must-have"] + rates[term]["delighter"] for term in among or rates)


def gap_coverage(runs, missing="impute", n=500):
    """Unhappy people skip more. Coverage of the true steps, and the worst bias from full data."""
    everyone = ratings(400_000, drivers=3, seed=1)
    truth = grid(regprism.split(everyone, "y").steps)[1:]
    rng = np.random.default_rng(2)
    covered, errors = [], []
    for run in range(runs):
        full = everyone[run * n : (run + 1) * n]
        skips = rng.random((3, n)) < np.array([0.4, 0.35, 0.25, 0.1, 0.05])[full["y"] - 1]
        x = np.where(skips, np.nan, full.drop("y").to_numpy().T)
        data = {"y": full["y"], "a": x[0], "b": x[1], "c": x[2]}
        steps = regprism.split(data, "y", missing=missing, seed=run).steps
        covered.append(
            (grid(steps, "ci_lower")[1:] <= truth) & (truth <= grid(steps, "ci_upper")[1:])
        )
        errors.append(grid(steps)[1:] - grid(regprism.split(full, "y").steps)[1:])
    return SimpleNamespace(
        coverage=np.mean(covered),
        each=np.mean(covered, axis=0),
        bias=np.abs(np.mean(errors, axis=0)).max(),
    )
