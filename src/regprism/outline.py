"""A survey as its report sees it: plain data, with no rows and no fit."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from regprism.codebook import Meaning
from regprism.options.surveys import band_name
from regprism.reading.source import Array

MOST_UNBANDED = 15  # values of an outcome that are each a level


@dataclass(frozen=True)
class Level:
    low: float
    high: float
    spelled: tuple[str, str]  # its two ends
    label: str = ""

    @property
    def name(self) -> str:
        return band_name(*self.spelled)


@dataclass(frozen=True)
class Levels:
    each: tuple[Level, ...]
    nps: bool = False

    def __len__(self) -> int:
        return len(self.each)

    @property
    def names(self) -> list[str]:
        return [level.name for level in self.each]

    @property
    def banded(self) -> bool:
        return any(level.low < level.high for level in self.each)

    def of(self, y: Array) -> Array:
        """Each value's level, from 0."""
        return level_of(y, [level.high for level in self.each])

    def outside(self, y: Array) -> Array:
        """The values that fall in no level."""
        lows, level = np.array([band.low for band in self.each]), self.of(y)
        return np.asarray(y[(y < lows[level]) | (y > self.each[-1].high)])

    def span(self, first: int, last: int) -> str:
        """The name of several levels together."""
        return band_name(self.each[first].spelled[0], self.each[last].spelled[1])

    def only(self, kept: Array) -> "Levels":
        return Levels(tuple(self.each[k] for k in np.flatnonzero(kept)), self.nps)


def level_of(y: Array, highs: Sequence[float]) -> Array:
    level = np.zeros(len(y), np.int8)
    for high in highs[:-1]:  # for so few edges, far quicker than a binary search
        level += (y > high).view(np.int8)
    return level


@dataclass(frozen=True)
class Metric:
    """The mean of a score that each level of the outcome has. Boxes count from the good end."""

    name: str
    contrast: tuple[float, ...]  # of the levels' indicators and then y; in points out of 100
    higher_is_better: bool
    box: tuple[int, int] | None = None  # its first and last level
    scale: tuple[tuple[float, float], ...] = ()  # each answer, and its score; none for the mean

    def values(self, y: Array) -> Array:
        """Each row's score, also for an answer that no row of the fit gave."""
        if not self.scale:
            return y
        answers, scores = np.array(self.scale).T
        return np.asarray(scores[np.searchsorted(answers[:-1], y)])


@dataclass(frozen=True)
class DriverOutline:
    name: str
    meaning: Meaning
    control: bool
    categories: tuple[str, ...]  # none if it is numeric; the first has no term

    @property
    def label(self) -> str:
        return self.meaning.label


@dataclass(frozen=True, kw_only=True)
class Outline:
    outcome: Meaning
    levels: Levels
    metric: Metric
    drivers: tuple[DriverOutline, ...]  # the controls among them, last
    offered: tuple[str, ...]  # the labels of columns that could be drivers too
    weighted: bool
    has_design: bool  # clusters or strata
    by: str  # the label of the segments' columns, if any
    between: str  # and that of the waves' column
