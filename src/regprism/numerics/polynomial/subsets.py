"""The exact best subset of a form's powers, by BIC. The constant always stays."""

import math
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from decimal import Decimal

import numpy as np

from regprism.numerics import Floats, Ints
from regprism.numerics.polynomial import Exact, Form
from regprism.numerics.polynomial.expansion import Expansion, precision
from regprism.numerics.polynomial.points import Points

BATCH = 4096  # subsets carried side by side
# Floats will do unless the data are all but exact, and so are some coefficients' zeros.
ALL_BUT_EXACT = 1e-10  # the residual over the explained sum of squares
CANCELLED = Decimal("1e-6")  # a coefficient over the parts that it is the sum of
AGREEMENT = 1e-7  # of floats with exact arithmetic, on the subset that they find best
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
        rss = float(expansion.rss_after(expansion.effects)[-1])
        origin = float(expansion.mean) if form == "centered" else 0.0
        reach = Decimal(max(abs(end - origin) for end in points.ends))
        # In units of that reach, the sizes show how collinear the powers are.
        scales = [expansion.weight.sqrt() * reach**power for power in range(expansion.degree + 1)]
        slopes = (expansion.conversions[form] * np.array(scales)[:, None])[1:, 1:]
        sizes = slopes.diagonal()
        full = _Candidates(
            (slopes / sizes)[..., None],
            (sizes**2)[:, None],
            (sizes * expansion.effects[1:])[:, None],
            np.array([rss]),
            np.zeros(1, int),
        )
        start = best_hierarchical(expansion, points)
        parts = (slopes * expansion.effects[1:])[:, : len(start.powers)]
        has_zeros = (np.abs(parts.sum(axis=1)) < CANCELLED * np.abs(parts).sum(axis=1)).any()
    if not has_zeros or rss > ALL_BUT_EXACT * (expansion.effects[1:].astype(float) ** 2).sum():
        with suppress(FloatingPointError), np.errstate(all="raise", under="ignore"):
            found = _search(full.converted(lambda values: values.astype(float)), points, start)
            with precision(expansion.digits):
                exact = full.rss_of(found.powers)
            if max(found.rss, exact) <= points.rounding or math.isclose(
                found.rss, exact, rel_tol=AGREEMENT
            ):
                return _subset(points, found.powers, exact)
    with precision(
        SEARCH_DIGITS + max((each.adjusted() for each in slopes.flat if each), default=0)
    ):
        return _search(full.converted(lambda values: +values), points, start)


def _best_prefix(expansion: Expansion, points: Points, order: Sequence[int]) -> Subset:
    with precision(expansion.digits):
        rss = expansion.rss_after(expansion.effects[[0, *order]]).astype(float)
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


@dataclass(frozen=True)
class _Candidates:
    """Subsets in the making, along the last axis, in floats or in Decimals.

    The estimates of the powers that are still open are `mixing` times independent `effects`, whose
    variances are `variances`. `mixing` is a unit upper triangle.
    """

    mixing: Exact
    variances: Exact
    effects: Exact
    rss: Floats
    kept: Ints  # the powers, as bits

    def converted(self, change: Callable[[Exact], Exact]) -> "_Candidates":
        changed = change(self.mixing), change(self.variances), change(self.effects)
        return _Candidates(*changed, self.rss, self.kept)

    def only(self, which: Ints) -> "_Candidates":
        return _Candidates(*(each[..., which] for each in vars(self).values()))

    def without_top(self) -> "_Candidates":
        cost = (self.effects[-1] ** 2 / self.variances[-1]).astype(float)
        lower = self.mixing[:-1, :-1], self.variances[:-1], self.effects[:-1]
        return _Candidates(*lower, self.rss + cost, self.kept)

    def with_top(self) -> "_Candidates":
        """Its effect is rotated into those below, as in Gentleman's Givens rotations."""
        top = len(self.effects)
        mixing, variances = self.mixing[:-1, :-1].copy(), self.variances[:-1].copy()
        effects = self.effects[:-1].copy()
        column, variance, effect = self.mixing[:-1, -1], self.variances[-1], self.effects[-1]
        for k in reversed(range(top - 1)):
            lead, column = column[k], column[:k]
            total = variances[k] + variance * lead * lead
            cosine, sine = variances[k] / total, variance * lead / total
            own = mixing[:k, k]
            column, mixing[:k, k] = column - lead * own, cosine * own + sine * column
            effect, effects[k] = cosine * effect - sine * effects[k], effects[k] + lead * effect
            variance, variances[k] = variance * cosine, total
        return _Candidates(mixing, variances, effects, self.rss, self.kept | 1 << top)

    def rss_of(self, powers: Sequence[int]) -> float:
        models = self
        for power in range(len(self.effects), 0, -1):
            models = models.with_top() if power in powers else models.without_top()
        return float(models.rss[0])


def _search(models: _Candidates, points: Points, best: Subset) -> Subset:
    """Branch and bound from the full model: each power, from the top, is dropped or kept."""

    def unpruned(rss: Floats, sizes: Ints) -> Ints:
        # Later drops only add to the residual, so these scores are lower bounds.
        bar = _scores(points, np.array([best.rss]), np.array([len(best.powers)]))
        return np.flatnonzero(_scores(points, rss, sizes) < bar * (1 - TIE))

    sizes = np.bitwise_count(models.kept)
    if not len(models.effects):
        at = np.argmin(_scores(points, models.rss, sizes))
        powers = [bit for bit in range(64) if int(models.kept[at]) >> bit & 1]
        return (
            _subset(points, powers, models.rss[at]) if at in unpruned(models.rss, sizes) else best
        )
    for start in range(0, len(sizes), BATCH):
        batch = models.only(np.arange(start, min(start + BATCH, len(sizes))))
        without, size = batch.without_top(), sizes[start : start + BATCH]
        pair = (
            without.only(unpruned(without.rss, size)),
            batch.only(unpruned(batch.rss, size + 1)).with_top(),
        )
        both = zip(vars(pair[0]).values(), vars(pair[1]).values(), strict=True)
        if len((joined := _Candidates(*(np.concatenate(each, axis=-1) for each in both))).rss):
            best = _search(joined, points, best)
    return best
