"""Entries side by side, each on its own trials alone: most of a large series is not sown."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from regprism.numerics import Bools, Floats, Ints
from regprism.numerics.series import TwoWay
from regprism.parallel import on_all_cores

Out = TypeVar("Out")

BATCH_NUMBERS = 1 << 18  # entries x places x places: about what a core's cache holds
FEWEST_SHARED = 1 << 18  # such numbers in all the batches, for threads to pay
PADDING = 1.15  # the most places of a batch, over the fewest trials of its entries


@dataclass(frozen=True, eq=False)
class EntryBatch:
    """Entries with about as many trials. Spare places hold a trial that stands apart from all."""

    entries: Ints
    n_trials: int  # of the series; also the number of the spare trial
    trials: Ints  # entries x places
    values: Floats  # less the trial's level; 0 in a spare place
    errors: Floats  # 1 in a spare place

    @property
    def sown(self) -> Bools:
        return self.trials < self.n_trials

    def own(self, by_trial: Floats) -> Floats:
        """From a value for each trial, to entries x places."""
        return np.append(by_trial, 0)[self.trials]

    def own_pairs(self, matrix: Floats) -> Floats:
        """From trials x trials, to entries x places x places."""
        return np.pad(matrix, (0, 1)).take(self._pairs)

    def by_trial(self, values: Floats) -> Floats:
        """From entries x ... x places, to entries x ... x trials."""
        spread = np.zeros((*values.shape[:-1], self.n_trials + 1))
        spread[np.arange(len(values))[:, None], ..., self.trials] = np.moveaxis(values, -1, 1)
        return spread[..., :-1]

    def times(self, values: Floats, matrix: Floats) -> Floats:
        """Entries x rows x places, times each entry's part of a trials x trials matrix."""
        if not self._is_mostly_sown:
            return values @ self.own_pairs(matrix)
        whole = self.by_trial(values).reshape(-1, self.n_trials) @ np.pad(matrix, [(0, 0), (0, 1)])
        whole = whole.reshape(*values.shape[:2], -1)
        return whole[np.arange(len(values))[:, None], :, self.trials].transpose(0, 2, 1)

    def total_of_products(self, left: Floats, right: Floats) -> Floats:
        """Of two arrays of entries x rows x places: the sum of left' right, trials x trials."""
        if not self._is_mostly_sown:
            return self.total_of_pairs(left.transpose(0, 2, 1) @ right)
        left, right = (self.by_trial(side).reshape(-1, self.n_trials) for side in (left, right))
        return left.T @ right

    def total(self, values: Floats) -> Floats:
        """From entries x places, to the sum in each trial."""
        sums = np.bincount(self.trials.ravel(), values.ravel(), self.n_trials + 1)
        return np.asarray(sums[:-1], float)

    def total_of_pairs(self, values: Floats) -> Floats:
        """From entries x places x places, to the sum in each pair of trials."""
        size = self.n_trials + 1
        sums = np.bincount(self._pairs.ravel(), values.ravel(), size * size)
        return np.asarray(sums.reshape(size, size)[:-1, :-1], float)

    @property
    def _is_mostly_sown(self) -> bool:
        """Then one product over all trials is quicker than gathering each entry's pairs."""
        return 2 * len(self.trials.T) > self.n_trials

    @property
    def _pairs(self) -> Ints:
        return self.trials[:, :, None] * (self.n_trials + 1) + self.trials[:, None, :]


def entry_batches(means: TwoWay, entries: Ints) -> Iterator[EntryBatch]:
    trials = means.values.shape[1]
    numbers = max(BATCH_NUMBERS, 8 * trials**2)  # each batch also costs a trials x trials sum
    counts = means.n_trials[entries]
    entries, counts = entries[np.argsort(counts, kind="stable")], np.sort(counts)
    start = 0
    while start < len(entries):
        alike = int(np.searchsorted(counts, PADDING * counts[start] + 2, "right"))
        widest = counts[alike - 1]
        end = min(alike, start + numbers // (widest * max(widest, trials // 8)))
        rows = entries[start:end, None]
        places = np.argsort(~means.sown[rows[:, 0]], axis=1, kind="stable")[:, : counts[end - 1]]
        sown = means.sown[rows, places]
        yield EntryBatch(
            rows[:, 0],
            trials,
            np.where(sown, places, trials),
            means.centred[rows, places],
            np.where(sown, means.errors[rows, places], 1),
        )
        start = end


def over_batches(work: Callable[[EntryBatch], Out], batches: Sequence[EntryBatch]) -> Iterator[Out]:
    numbers = sum(batch.trials.size * batch.trials.shape[1] for batch in batches)
    return on_all_cores(work, batches) if numbers >= FEWEST_SHARED else map(work, batches)
