"""The second stage of a series of trials: a table of entries x trials, with gaps."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from regprism.numerics import Bools, Floats, Ints


@dataclass(frozen=True)
class TwoWay:
    """Every entry and every trial has a value somewhere."""

    values: Floats  # entries x trials, NaN where not sown
    errors: Floats  # their variances; 0 if those are not known, and where not sown
    groupings: Mapping[str, Ints]  # such as each trial's site, numbered from 0

    @cached_property
    def sown(self) -> Bools:
        return ~np.isnan(self.values)

    @cached_property
    def n_trials(self) -> Ints:
        counts: Ints = self.sown.sum(axis=1)
        return counts

    @property
    def df(self) -> int:
        """What is left after entries and trials, if they are all linked."""
        return int(self.n_trials.sum()) - sum(self.values.shape) + 1

    @cached_property
    def levels(self) -> Floats:
        """Each trial's plain mean."""
        levels: Floats = np.nanmean(self.values, axis=0)
        return levels

    @cached_property
    def centred(self) -> Floats:
        """Less the trial's level; 0 where not sown."""
        return np.where(self.sown, self.values - self.levels, 0)
