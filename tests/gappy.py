"""Synthetic surveys whose gaps are not at random, and how the results hold up."""

from functools import cache

import numpy as np
import polars as pl
from simulations import World
from surveys import grid

import regprism

TERMS = [f"x{k}" for k in range(1, 9)]


def without(data, gaps):
    return data.with_columns(pl.when(~pl.Series(rows)).then(name) for name, rows in gaps.items())


def break_off(data, rng):
    """Some 7% stop partway, all of them from the unhappiest tenth."""
    unhappy = data["y"].to_numpy() + rng.random(data.height)
    chance = np.where(unhappy < np.quantile(unhappy, 0.1), 0.7, 0)
    last = np.where(rng.random(data.height) < chance, rng.integers(0, 8, data.height), 8)
    return without(data, {name: last <= k for k, name in enumerate(TERMS)})


def skip(data, rng):
    """The unhappy skip up to 40% of the questions."""
    chance = np.array([0.4, 0.35, 0.25, 0.1, 0.05])[data["y"] - 1]
    return without(data, {name: rng.random(data.height) < chance for name in data.columns[1:]})


def ballot(together):
    """Two versions of a questionnaire, with x1 or with x2. A share of people get both."""

    def gaps(data, rng):
        version, both = rng.random(data.height) < 0.5, rng.random(data.height) < together
        return without(data, {"x1": version & ~both, "x2": ~version & ~both})

    return gaps


@cache
def _truth(table, terms, **world):
    return regprism.split(World(**world).survey(400_000, 10**6), "y", terms).tables[table]


def coverage(gaps, n, runs, table="coefficients", missing="auto", **world):
    """How often the interval holds the truth for the drivers reported.

    Also the share of surveys that stopped, and went on with the first fixes.
    """
    made, covered, stops = World(**world), [], 0
    for seed in range(runs):
        data, options = gaps(made.survey(n, seed), np.random.default_rng(seed)), {}
        try:
            result = regprism.split(data, "y", missing=missing, seed=seed)
        except regprism.InputError as error:
            options, stops = error.options, stops + 1
            result = regprism.split(data, "y", missing=missing, seed=seed, **options)
        found = result.tables[table]
        truth = grid(_truth(table, tuple(result.coefficients["term"][1:]), **world))
        covered.extend(
            ((grid(found, "ci_lower") <= truth) & (truth <= grid(found, "ci_upper")))[1:]
        )
    return np.mean(covered), stops / runs


def share_of_a_skipped_category(n, runs, **world):
    """A category of pure noise, which the unhappy skip: 16% of everyone."""
    made, shares = World(**world), []
    for seed in range(runs):
        rng, data = np.random.default_rng(seed), made.survey(n, seed)
        unhappy = data["y"].to_numpy() + rng.random(n)
        skips = rng.random(n) < np.where(unhappy < np.quantile(unhappy, 0.25), 0.55, 0.03)
        data = without(data.with_columns(region=rng.choice(list("abcd"), n)), {"region": skips})
        result = regprism.drivers(data, "y", [*TERMS, "region"], bootstrap=0, seed=seed)
        shares.append(result.importance.filter(term="region")["share"].item())
    return np.mean(shares)
