"""The exact best subset of a form's powers, by BIC. The constant always stays."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal

import numpy as np

from regprism.numerics import Floats, Ints
from regprism.numerics.polynomial import Exact, Form
from regprism.numerics.polynomial.expansion import Expansion, precision
from regprism.numerics.polynomial.fit import FLOAT_DIGITS
from regprism.numerics.polynomial.points import Points

BATCH = 2048  # subsets carried side by side
SEARCH_DIGITS = 40  # beyond those that collinearity takes
TIE = 1e-13


@dataclass(frozen=True)
class Subset:
    powers: tuple[int, ...]  # without the constant
    rss: float
    criterion: float  # NaN for an exact fit

    @property
    def has_gaps(self) -> bool:
        return len(self.powers) < max(self.powers, default=0)


def best_hierarchical(expansion: Expansion, points: Points) -> Subset:
    """The best subset that holds every power below its highest. It is the same in every form."""
    return _best_prefix(expansion, points, range(1, expansion.degree + 1))


def best_subset(expansion: Expansion, points: Points, form: Form) -> Subset:
    if form == "orthogonal":  # each term adds the same, whatever the others
        sizes = np.abs(expansion.effects.astype(float))
        order = sorted(range(1, len(sizes)), key=lambda power: -sizes[power])
        return _best_prefix(expansion, points, order)
    with precision(expansion.digits):
        slopes = expansion.conversions[form][1:]
        estimates = slopes @ expansion.effects
        rss = float(expansion.left_by(expansion.effects)[-1])
        origin = float(expansion.mean) if form == "centered" else 0.0
        reach = Decimal(max(abs(end - origin) for end in points.ends))
    with precision(SEARCH_DIGITS):
        inflation = [
            (+row) @ (+row) * expansion.weight * reach ** (2 * power)
            for power, row in enumerate(slopes, 1)
        ]
    search = _Search(points, best_hierarchical(expansion, points))
    with precision(SEARCH_DIGITS + max((each.adjusted() for each in inflation), default=0)):
        covariance = (+slopes) @ (+slopes).T
        search.explore(covariance[None], +estimates[None], np.array([rss]), np.zeros(1, int))
    return search.best


def _best_prefix(expansion: Expansion, points: Points, order: Sequence[int]) -> Subset:
    with precision(expansion.digits):
        rss = expansion.left_by(expansion.effects[[0, *order]]).astype(float)
    size = int(np.argmin(_scores(points, rss, np.arange(len(rss)))))
    return _subset(points, order[:size], rss[size])


def _scores(points: Points, rss: Floats, sizes: Ints) -> Floats:
    """These order as BIC does. All exact fits have one residual, so that fewer terms win."""
    floor = max(points.rounding, 1e-300)
    scores: Floats = np.maximum(rss, floor) * float(len(points)) ** (sizes / len(points))
    return scores


def _subset(points: Points, powers: Sequence[int], rss: float) -> Subset:
    if rss <= points.rounding:
        return Subset(tuple(sorted(powers)), 0.0, math.nan)
    n = len(points)
    criterion = n * math.log(rss / n) + (len(powers) + 1) * math.log(n)
    return Subset(tuple(sorted(powers)), float(rss), criterion)


class _Search:
    """Branch and bound from the full model: each power, from the top, is dropped or kept."""

    def __init__(self, points: Points, start: Subset) -> None:
        self.points, self.best = points, start
        self.score = _scores(points, np.array([start.rss]), np.array([len(start.powers)]))[0]

    def explore(self, covariance: Exact, estimates: Exact, rss: Floats, kept: Ints) -> None:
        """For each subset so far: its open powers' estimates, and the kept powers as bits."""
        # Later drops only add to the residual, so these are lower bounds.
        scores = _scores(self.points, rss, np.bitwise_count(kept))
        hopeful = np.flatnonzero(scores < self.score * (1 - TIE))
        power = estimates.shape[1]
        if power == 0 and len(hopeful):
            at = np.argmin(scores)
            powers = [bit for bit in range(int(kept[at]).bit_length()) if kept[at] >> bit & 1]
            self.best, self.score = _subset(self.points, powers, rss[at]), scores[at]
            return
        for start in range(0, len(hopeful), BATCH):
            rows = hopeful[start : start + BATCH]
            c, b = covariance[rows], estimates[rows]
            # Forcing the last estimate to zero moves the others along their covariance with it.
            ratios = c[:, -1, :-1] / c[:, -1, -1:]
            without = c[:, :-1, :-1].copy()
            i, j = np.tril_indices(power - 1)  # only the lower triangle is ever read
            without[:, i, j] -= ratios[:, i] * c[:, -1, j]
            with precision(FLOAT_DIGITS):  # nothing cancels here
                short = +b[:, -1]
                cost = (short * short / +c[:, -1, -1]).astype(float)
            self.explore(
                np.concatenate([without, c[:, :-1, :-1]]),
                np.concatenate([b[:, :-1] - ratios * b[:, -1:], b[:, :-1]]),
                np.concatenate([rss[rows] + cost, rss[rows]]),
                np.concatenate([kept[rows], kept[rows] | 1 << power]),
            )
