"""Values that cannot be right, found before any fit: in a fit, outliers mask each other.

A value is judged against whatever excuses it best: its trial, its entry or its neighbours. So an
entry that died, or a patch that drowned, stays.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from regprism.numerics import Bools, Floats, Ints

# Set on real trials with typing errors planted in them: see benchmarks/fieldbooks.py.
FEWEST_PLOTS = 12  # for a trial's deciles to mean something
SKEWED = 5  # the ninth decile over the first
PILED = 0.15  # of the values lie at the end of a score or a percentage
FAR, FAR_TIMES_FOLD = 2, 10  # in standard deviations
LONE_FOLD = 5  # for an entry's only plot
ON_SCALE, PAST_PERCENT = 0.95, 150  # a stand can pass 100% a little
FEWEST_MEANS = 5
DOUBTFUL_MADS, IMPOSSIBLE_MADS, LEAST_FOLD = 6, 10, 1.5  # in a table of means

DECILES_APART, MAD_TO_SD = 2.563, 1.4826  # of a normal distribution


class Outlier(NamedTuple):
    place: int  # among the values
    expected: float
    impossible: bool


@dataclass(frozen=True)
class TraitScreen:
    """One trait in some trials. Every array is by value, and codes count from 0."""

    y: Floats  # none is NaN
    trial: Ints  # no code is skipped
    treatment: Ints
    replicate: Ints
    block: Ints  # the innermost
    row: Floats  # NaN without a position
    col: Floats

    @cached_property
    def is_skewed(self) -> bool:
        """Whether the usual trial has a long upper tail, as counts and diseases have."""
        low, middle, high = self._deciles[:, self._deciles[2] > 0]
        long_tailed = (high >= SKEWED * low) & (high - middle > middle - low)
        return bool(self.y.min() >= 0 and 2 * long_tailed.sum() > len(low))

    def outliers(self) -> list[Outlier]:
        """In the order of the values."""
        low, _, high = self._deciles
        passed_over = (high >= SKEWED * low) | self._piled
        if 2 * passed_over.sum() > len(low):
            # Means that lie about zero, such as deviations, can still be judged by their table.
            return list(self._in_tables()) if np.median(low) < 0 else []
        found = {outlier.place: outlier for outlier in self._in_tables()}
        for trial in np.flatnonzero((low > 0) & (high > low) & ~self._piled).tolist():
            found |= {outlier.place: outlier for outlier in self._in_plots(trial)}
        return sorted(found.values())

    def off_scale(self, is_percentage: bool, is_score: bool) -> list[Outlier]:
        """However skewed a trait is, it has no 999 percent, and no 55 on a scale of 1 to 9."""
        y, off = self.y, np.zeros(len(self.y), bool)
        if is_percentage and np.mean(y <= 100) >= ON_SCALE:
            off = y > PAST_PERCENT
        elif is_score and np.mean(np.isin(y, np.arange(1, 10))) >= ON_SCALE:
            doubled = np.isin(y, [*range(11, 100, 11), 999])  # a key struck twice, or a code
            off = doubled & (doubled | (y <= 9)).all()
        expected = self._deciles[1, self.trial] if off.any() else y
        return [
            Outlier(place, float(expected[place]), True) for place in np.flatnonzero(off).tolist()
        ]

    @cached_property
    def _of_trial(self) -> list[Ints]:
        return _members(self.trial)

    @cached_property
    def _of_treatment(self) -> list[Ints]:
        return _members(self.treatment)

    @cached_property
    def _deciles(self) -> Floats:
        """The first, the median and the ninth x trials."""
        ordered, sizes = self.y[np.lexsort([self.y, self.trial])], np.bincount(self.trial)
        places = np.cumsum(sizes) - sizes + np.outer([0.1, 0.5, 0.9], sizes - 1)
        return np.interp(places, np.arange(len(ordered)), ordered)

    @cached_property
    def _piled(self) -> Bools:
        """By trial. Where many plots are spotless or complete, the others lie far out by nature."""
        shares = [
            max(np.mean(y == y.min()), np.mean(y == y.max())) - 1 / len(y)
            for y in (self.y[own] for own in self._of_trial)
        ]
        return np.array(shares) >= PILED

    def _in_plots(self, trial: int) -> list[Outlier]:
        own, (low, median, high) = self._of_trial[trial], self._deciles[:, trial]
        if len(own) < FEWEST_PLOTS:
            return []
        found, spread = [], (high - low) / DECILES_APART
        for place in own[_is_impossible(self.y[own], median, median, spread)].tolist():
            y, side = self.y[place], np.sign(self.y[place] - median)
            kin = self._kin(place)
            siblings = self.y[kin[self.trial[kin] == trial]]
            elsewhere = self.y[kin] / self._deciles[1, self.trial[kin]].clip(min=1e-300)
            like = siblings if len(siblings) else median * elsewhere
            excuses = [median, *_leaning(like, side), *_leaning(self._around(place), side)]
            excuse = side * max(side * each for each in excuses)
            if side * (y - excuse) <= 0 or not _is_impossible(y, excuse, median, spread):
                continue
            may_have_died = 0 <= y < median and not len(kin)
            if len(siblings) or (_fold(y, excuse) > LONE_FOLD and not may_have_died):
                found.append(Outlier(place, float(np.median(like) if len(like) else median), True))
        return found

    def _kin(self, place: int) -> Ints:
        """The treatment's other values, in any trial."""
        kin = self._of_treatment[self.treatment[place]]
        return np.asarray(kin[kin != place])

    def _around(self, place: int) -> Floats:
        """The values of the eight neighbours, or else of the block."""
        own = self._of_trial[self.trial[place]]
        steps = [np.unique(axis[own], return_inverse=True)[1] for axis in (self.row, self.col)]
        distance = np.max([np.abs(step - step[own == place]) for step in steps], axis=0)
        near = distance == 1
        if (distance == 0).sum() > 1:  # coordinates restart
            near &= self.replicate[own] == self.replicate[place]
        if not near.any():
            near = (self.block[own] == self.block[place]) & (own != place)
        return np.asarray(self.y[own[near]])

    def _in_tables(self) -> list[Outlier]:
        """Among the trials that have one value for each treatment."""
        tables = [
            own
            for own in self._of_trial
            if len(own) >= FEWEST_MEANS and len(np.unique(self.treatment[own])) == len(own)
        ]
        if len(tables) < 2:
            return []
        level = self._deciles[1, self.trial]
        usual = _medians_of_others(self.y - level, self.treatment)
        residuals = self.y - level - usual
        judged = [own[~np.isnan(usual[own])] for own in tables]
        judged = [own for own in judged if len(own) >= FEWEST_MEANS]
        mads = [MAD_TO_SD * np.median(np.abs(residuals[own])) for own in judged]
        found = []
        for own, mad in zip(judged, mads, strict=True):
            # A small trial's own may be small by luck.
            spread = max(mad, float(np.median(mads)))
            for place in own[np.abs(residuals[own]) > DOUBTFUL_MADS * spread].tolist():
                found += self._in_table(place, level[place] + usual[place], spread)
        return found

    def _in_table(self, place: int, expected: float, spread: float) -> list[Outlier]:
        y, kin, medians = self.y[place], self._kin(place), self._deciles[1]
        median, side = medians[self.trial[place]], np.sign(y - expected)
        excuses = [median, expected]
        if (medians[self.trial[kin]] > 0).all():
            excuses += _leaning(median * self.y[kin] / medians[self.trial[kin]], side)
        excuse = side * max(side * each for each in excuses)
        if not side * (y - excuse) > DOUBTFUL_MADS * spread > 0:
            return []
        impossible = side * (y - excuse) > IMPOSSIBLE_MADS * spread
        return [Outlier(place, expected, bool(impossible and _fold(y, excuse) > LEAST_FOLD))]


def _is_impossible(y: Floats | float, expected: float, median: float, spread: float) -> Bools:
    distance = np.abs(y - expected) / (spread * max(1, expected / median))
    return np.asarray((distance > FAR) & (_fold(y, expected) > FAR_TIMES_FOLD / distance.clip(FAR)))


def _fold(y: Floats | float, expected: float) -> Floats:
    """How many times the smaller goes into the larger. Infinite unless both are positive."""
    smaller, larger = np.minimum(y, expected), np.maximum(y, expected)
    fold: Floats = np.divide(larger, smaller, out=np.full(np.shape(y), np.inf), where=smaller > 0)
    return fold


def _leaning(values: Floats, side: float) -> list[float]:
    """The median, if there is one. Of two in the middle, that on the given side."""
    return [float(side * np.sort(side * values)[len(values) // 2])] if len(values) else []


def _members(codes: Ints) -> list[Ints]:
    return np.split(np.argsort(codes, kind="stable"), np.cumsum(np.bincount(codes))[:-1])


def _medians_of_others(values: Floats, groups: Ints) -> Floats:
    """For each value, the median of the rest of its group. NaN for one that is alone."""
    order, sizes = np.lexsort([values, groups]), np.bincount(groups)
    start, others = (np.cumsum(sizes) - sizes)[groups], sizes[groups] - 1
    own = np.argsort(order) - start
    middle = np.array([(others - 1) // 2, others // 2])
    places = (start + middle + (middle >= own)).clip(0, len(values) - 1)
    return np.where(others > 0, values[order][places].mean(axis=0), np.nan)
