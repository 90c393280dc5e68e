"""Shares in each resample, for every segment and for everyone else, from the same draws."""

from dataclasses import dataclass
from functools import cached_property, partial
from typing import Self

import numpy as np
from scipy import special

from regprism.analyses.drivers.fit.shapley import SIDE_WORK, ShapleyValues, cross_products, game_of
from regprism.analyses.drivers.fit.units import ResamplingUnits, UnitSums
from regprism.analyses.drivers.recipe import Players
from regprism.numerics import Floats, ratio
from regprism.numerics.importance import bootstrap
from regprism.numerics.importance.comparing import Resampled
from regprism.numerics.importance.pieces import Advance, triangle
from regprism.numerics.importance.sampled import ERROR_CONFIDENCE
from regprism.numerics.importance.shapley import Shapley, is_exact, shapley_nearby, shares, work
from regprism.numerics.inference import t_quantile
from regprism.outline import MOST_UNBANDED
from regprism.parallel import on_all_cores
from regprism.survey import Segment, SegmentSums, Survey

# Resamples, which with their anchor fill whole vectors. Those of a sketch share its orderings.
MOST_AT_ONCE, MOST_IN_A_SKETCH = 1023, 127
MOST_CELLS_AT_ONCE = 4_000_000
CUT_RESAMPLES = 127
SMALL_SEGMENT = 0.02  # of the weight: everyone else then moves almost as everyone does


@dataclass(frozen=True)
class Draws:
    """What the resamples showed of one segment. None where there are too few units to tell."""

    own: Resampled | None = None
    rest: Resampled | None = None
    mean_moves: Floats | None = None  # (resamples, Players.terms)
    cut_values: Floats | None = None  # (resamples, players, cuts)


@dataclass(frozen=True)
class ResamplingPlan:
    resamples: int
    cut_resamples: int  # so many of them are also scored at each cut
    exact: bool
    exact_cuts: bool
    work: float

    @classmethod
    def of(cls, survey: Survey, players: Players, resamples: int) -> "ResamplingPlan":
        with_cuts = game_of(players, cross_products(players, survey.everyone, cuts=True))
        game, small = with_cuts.with_responses([0]), _small(survey)
        rests = sum(bool(segment.rest) for segment in survey.segments if segment.index not in small)
        repeats = resamples * (len(survey.segments) + rests + bool(small))
        at_cuts = min(resamples, CUT_RESAMPLES)
        if survey.recipe.segments or not 2 < len(survey.recipe.levels) <= MOST_UNBANDED:
            at_cuts = 0
        exact = is_exact(game, SIDE_WORK / max(repeats, 1), nearby=True)
        exact_cuts = is_exact(with_cuts, 0, nearby=True)
        total = repeats * work(game, exact, True) + at_cuts * work(with_cuts, exact_cuts, True)
        return cls(resamples, at_cuts, exact, exact_cuts, total)


class Replicates:
    """The game of some rows, and how far its Shapley values moved in each resample so far."""

    def __init__(self, players: Players, cross: Floats, exact: bool, rng: np.random.Generator):
        self.players, self.exact, self.rng = players, exact, rng.spawn(1)[0]
        self.anchor = game_of(players, cross.mean(axis=0, keepdims=True))
        self.batches: list[Floats] = []

    def add(self, totals: Floats, advance: Advance) -> None:
        """totals: (resamples, entries) of the units' sums."""
        columns = len(self.players.terms) + self.anchor.responses
        game = game_of(self.players, bootstrap.centred(totals[:, : triangle(columns + 1)]))
        self.batches.append(shapley_nearby(game, self.anchor, self.exact, self.rng, advance))

    @cached_property
    def moves(self) -> Floats:
        """(resamples, players, responses)."""
        return np.concatenate(self.batches)


class Resampling:
    """First `run`, and then ask for each segment's `draws`."""

    def __init__(
        self, plan: ResamplingPlan, survey: Survey, players: Players, units: ResamplingUnits
    ) -> None:
        self.plan, self.survey, self.players, self.units = plan, survey, players, units
        self.rng, self.small = np.random.default_rng([units.seed, 1]), _small(survey)

        def replicates(sums: SegmentSums) -> Replicates:
            return Replicates(players, cross_products(players, sums), plan.exact, self.rng)

        self.own = {segment.index: replicates(segment.sums) for segment in survey.segments}
        self.rests = {
            segment.index: replicates(segment.rest)
            for segment in survey.segments
            if segment.rest and segment.index not in self.small
        }
        self.everyone = replicates(survey.everyone)
        with_cuts = cross_products(players, survey.everyone, cuts=True)
        self.cuts = Replicates(players, with_cuts, plan.exact_cuts, self.rng)
        self.means: dict[int, list[Floats]] = {index: [] for index in self.own}  # of the terms

    def run(self, advance: Advance) -> Self:
        """The resamples are spread over the imputations."""
        survey, plan, strata = self.survey, self.plan, self.units.strata
        spread = np.array_split(np.arange(plan.resamples), len(survey.sample))
        fitting = MOST_CELLS_AT_ONCE // max(len(strata), len(self.players.terms) ** 2)
        at_once = np.clip(fitting, 7, MOST_AT_ONCE if plan.exact else MOST_IN_A_SKETCH)
        for sums, resamples in zip(self.units.sums(survey), spread, strict=True):
            together = _together(sums, len(strata))
            for start in range(0, len(resamples), at_once):
                counts = bootstrap.multipliers(strata, len(resamples[start:][:at_once]), self.rng)
                at_cuts = -(-len(counts) * plan.cut_resamples // plan.resamples)
                whole = counts[: None if survey.recipe.segments else at_cuts] @ together
                if at_cuts:
                    self.cuts.add(whole, advance)
                if self.small:
                    self.everyone.add(whole, advance)
                list(on_all_cores(partial(self._add, sums, counts, whole, advance), list(self.own)))
        self.units_of = [units for units, _ in sums]
        self.segments_in = np.bincount(np.concatenate(self.units_of), minlength=len(strata))
        return self

    def _add(
        self, sums: UnitSums, counts: Floats, whole: Floats, advance: Advance, segment: int
    ) -> None:
        units, cells = sums[segment]
        totals = (counts if len(units) == counts.shape[1] else counts[:, units]) @ cells
        self.own[segment].add(totals, advance)
        self.means[segment].append(bootstrap.means(totals, len(self.players.terms)))
        if segment in self.rests:
            self.rests[segment].add(whole - totals, advance)

    def draws(self, segment: Segment, found: ShapleyValues, confidence: float) -> Draws:
        """Once for each segment, as its replicates are let go."""
        index, strata, own, rest = segment.index, self.units.strata, None, None
        moves, means = self.own.pop(index).moves, np.concatenate(self.means.pop(index))
        inside = np.bincount(self.units_of[index], minlength=len(strata))
        if df := bootstrap.degrees_of_freedom(strata[inside > 0]):
            own = self._resampled(moves, found.outcome, segment.sums, df, confidence)
        rest_df = bootstrap.degrees_of_freedom(strata[self.segments_in > inside])
        if segment.rest and found.rest and rest_df > 0:
            if part := self.small.get(index):
                moves = (self.everyone.moves - part * moves) / (1 - part)
            else:
                moves = self.rests.pop(index).moves
            rest = self._resampled(moves, found.rest, segment.rest, rest_df, confidence)
        if own is None:
            return Draws(rest=rest)
        stretch, at_cuts = _stretch(df, confidence), None
        if self.plan.cut_resamples:
            at_cuts = bootstrap.recentred(self.cuts.moves[..., 1:], found.cuts.values, stretch)
        return Draws(own, rest, stretch * (means - means.mean(axis=0)), at_cuts)

    def _resampled(
        self, moves: Floats, estimate: Shapley, sums: SegmentSums, df: int, confidence: float
    ) -> Resampled:
        moves, values = np.asfortranarray(moves[..., 0]), estimate.values[:, 0]
        if estimate.error.any():  # an estimate from sampled orderings carries that error too
            sampling = estimate.error[:, 0] / special.ndtri((1 + ERROR_CONFIDENCE) / 2)
            moves = moves + sampling * self.rng.standard_normal(moves.shape)
        draws = shares(bootstrap.recentred(moves, values, _stretch(df, confidence)), axis=1)
        cross, slopes = sums.moments[0].cross[-1], sums.fits[0].slopes[:, -1]
        unexplained = max(float(1 - ratio(cross[: len(slopes)] @ slopes, cross[-1])), 1e-6)
        rows, terms = sums.moments[0].effective_n, sum(self.players.widths)
        # The F test's noncentrality: what is explained beyond chance, against the noise.
        precision = max((rows - terms - 1) * values.sum() / unexplained - terms, 1.0)
        noise = ratio(moves.mean(axis=0), values.sum())
        return Resampled(shares(values), draws, noise, df, float(precision))


def _small(survey: Survey) -> dict[int, float]:
    """The small segments' shares of the weight, by their index."""
    weight = survey.everyone.moments[0].weight
    parts = {segment.index: segment.sums.moments[0].weight / weight for segment in survey.segments}
    return {index: part for index, part in parts.items() if part < SMALL_SEGMENT}


def _together(sums: UnitSums, units: int) -> Floats:
    """(units, entries), over all segments."""
    if len(sums) == 1 and len(sums[0][0]) == units:
        return sums[0][1]
    together = np.zeros((units, sums[0][1].shape[1]))
    for at, cells in sums:
        together[at] += cells
    return together


def _stretch(df: int, confidence: float) -> float:
    """With few units, the spread of the resamples is itself uncertain."""
    return float(t_quantile(df, confidence) / special.ndtri((1 + confidence) / 2))
