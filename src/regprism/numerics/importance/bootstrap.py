"""The bootstrap, on sums: a resample is a weighted total of its units' cross-products.

A unit is what gets drawn: a row, a cluster, or a random block of either.
"""

from collections.abc import Sequence

import numpy as np

from regprism.numerics import Floats, Ints, ratio
from regprism.numerics.importance.game import diagonal
from regprism.numerics.importance.pieces import triangle

TIED = 1e-12
ROWS_AT_ONCE = 4096


def unit_sums(
    columns: Sequence[Floats], centre: Floats, weights: Floats, units: Ints, sums: Floats
) -> None:
    """Into (units, entries): packed cross-products of 1 and the columns less their centre."""
    from regprism.numerics.importance.kernels import add_products

    sums.fill(0)
    for start in range(0, len(weights), ROWS_AT_ONCE):
        span = slice(start, start + ROWS_AT_ONCE)
        values = np.ones((len(weights[span]), len(columns) + 1))
        values[:, 1:] = np.array([column[span] for column in columns], float).T - centre
        add_products(values, weights[span].astype(float), units[span].astype(np.intp), sums)


def centred(sums: Floats) -> Floats:
    """(sets, n, n): centred cross-products from totals of `unit_sums`."""
    index = np.arange(int(np.sqrt(2 * sums.shape[1])))
    entries = triangle(np.maximum.outer(index, index)) + np.minimum.outer(index, index)
    raw = np.moveaxis(np.ascontiguousarray(sums.T)[entries], -1, 0)  # sets lie side by side
    totals = raw[:, :1, 1:]
    cross = raw[:, 1:, 1:] - totals.swapaxes(1, 2) * ratio(totals, raw[:, :1, :1])
    # A column that is constant in a resample keeps only rounding error, which is no variance.
    varies = diagonal(cross) > 1e-11 * np.abs(diagonal(raw)[:, 1:])
    return np.asarray(cross * (varies[:, :, None] & varies[:, None, :]))


def means(sums: Floats, columns: int) -> Floats:
    """(sets, columns): the first columns' means less their centre, from such totals."""
    return ratio(sums[:, triangle(np.arange(1, columns + 1))], sums[:, :1])


def deal_into_blocks(strata: Ints, blocks: int, rng: np.random.Generator) -> Ints:
    """A random block for each unit, with every stratum spread evenly over the blocks."""
    order = np.lexsort((rng.random(len(strata)), strata))
    rounds = np.tile(np.arange(blocks), (-(-len(strata) // blocks), 1))
    dealt = np.empty(len(strata), np.intp)
    dealt[order] = rng.permuted(rounds, axis=1).ravel()[: len(strata)]
    return dealt


def multipliers(strata: Ints, resamples: int, rng: np.random.Generator) -> Floats:
    """(resamples, units): how much each unit counts in each resample (Rao and Wu's bootstrap).

    From a stratum of m units, m - 1 are drawn. A unit alone in its stratum counts twice or not
    at all, which gives it the variance of being centred on the grand mean.
    """
    units = len(strata)
    order = np.argsort(strata, kind="stable")
    sizes = np.unique(strata, return_counts=True)[1]
    size = np.repeat(sizes, sizes - 1)
    start = np.repeat(np.cumsum(sizes) - sizes, sizes - 1)
    picks = (rng.random((resamples, len(size))) * size).astype(np.intp)
    picks += start
    picks += np.arange(resamples)[:, None] * units
    counts = np.bincount(picks.ravel(), minlength=resamples * units).reshape(resamples, units)
    scaled: Floats = np.multiply(counts, np.repeat(sizes / np.maximum(sizes - 1, 1), sizes))
    alone = np.repeat(sizes == 1, sizes)
    scaled[:, alone] = 2.0 * rng.integers(2, size=(resamples, alone.sum()))
    return scaled if len(sizes) == 1 else scaled[:, np.argsort(order)]


def degrees_of_freedom(strata: Ints) -> int:
    """Of these units: their number, less the strata that hold several. 0 for a single unit."""
    shared = int(np.sum(np.bincount(strata) > 1))
    return min(len(strata) - shared, len(strata) - 1)


def recentred(draws: Floats, estimate: Floats, stretch: float) -> Floats:
    """Resampled Shapley values (resamples, players), stretched about the estimate as their mean.

    Noise adds a little to every driver, in the sample and again in each resample. Left in, that
    second helping pulls the intervals of strong drivers down, and lifts pure noise clear of zero.
    """
    return np.asarray(np.maximum(estimate + stretch * (draws - draws.mean(axis=0)), 0.0))


def percentile_interval(estimate: Floats, draws: Floats, confidence: float) -> Floats:
    """(2, players): the limits of all but the outermost draws, widened to hold the estimate."""
    ordered = np.sort(draws, axis=0)
    outside = max(int((1 - confidence) / 2 * (len(draws) + 1) + 1e-9) - 1, 0)
    lower, upper = ordered[outside], ordered[-1 - outside]
    return np.array([np.minimum(lower, estimate), np.maximum(upper, estimate)])


def ranks(values: Floats) -> Ints:
    """1 for the largest along the last axis. Ties share the better rank."""
    places, raised = np.ones_like(values, np.intp), values + TIED
    for rival in np.moveaxis(values[..., None], -2, 0):
        places += rival > raised
    return places
