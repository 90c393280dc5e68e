"""Key dissatisfiers (Conklin, Powaga and Lipovetsky 2004), and their mirror, key enhancers."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from regprism.numerics import Bools, Floats, Ints

TAIL = 0.15  # a driver fails, and a person is dissatisfied, in about the worst so many


@dataclass(frozen=True)
class KeyDrivers:
    """Per driver. The cumulative figures are for it and all that rank above it."""

    order: Ints  # the drivers, best first
    shapley: Floats
    reach: Floats  # P(it fails | dissatisfied)
    noise: Floats  # P(it fails | the rest)
    cumulative_reach: Floats
    cumulative_noise: Floats
    key: Bools

    @property
    def cumulative(self) -> Floats:
        return self.cumulative_reach - self.cumulative_noise


def nearest_tail(shares: Floats) -> int:
    """How many of these ordered shares make up about `TAIL`: at least one, and never all."""
    return int(np.abs(np.cumsum(shares)[:-1] - TAIL).round(12).argmin()) + 1


def tails(values: Floats, weights: Floats) -> Floats:
    """For the lowest and the highest `TAIL`: the last value inside, and the first outside."""
    distinct = np.unique(values)
    if len(distinct) < 2:
        return np.full((2, 2), np.nan)
    shares = np.bincount(np.searchsorted(distinct, values), weights) / weights.sum()
    low, high = nearest_tail(shares), nearest_tail(shares[::-1])
    return np.asarray(distinct[np.array([[low - 1, low], [-high, -high - 1]])])


def key_drivers(failures: Sequence[Bools], dissatisfied: Bools, weights: Floats) -> KeyDrivers:
    """Shapley values of v(M) = P(a failure in M | dissatisfied) - P(a failure in M | the rest).

    failures: (rows, drivers) for each imputation. Each person's failures share that person
    equally, which is the Shapley value of "any of them fails".
    """
    sides = np.stack([dissatisfied, ~dissatisfied]) * weights
    sides /= sides.sum(axis=1, keepdims=True) * len(failures)
    rates = np.sum([sides @ failed for failed in failures], axis=0)
    credit = np.sum([sides / np.maximum(f.sum(axis=1), 1) @ f for f in failures], axis=0)
    shapley = credit[0] - credit[1]
    order = np.argsort(-shapley.round(14), kind="stable")
    any_failed = (np.logical_or.accumulate(failed[:, order], axis=1) for failed in failures)
    cumulative = np.sum([sides @ failed for failed in any_failed], axis=0)
    success = np.r_[0.0, cumulative[0] - cumulative[1]].round(14)
    peak = success.argmax()
    rank = np.argsort(order)
    reach, noise = cumulative[:, rank]
    # A copy of the last key driver adds nothing, but is as much a key driver.
    key = shapley.round(14) >= shapley.round(14)[order[peak - 1]] if peak else rank < 0
    return KeyDrivers(order, shapley, rates[0], rates[1], reach, noise, key)
