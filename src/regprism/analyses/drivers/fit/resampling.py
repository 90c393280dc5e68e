"""Shares in each resample, for every segment and for everyone else, from the same draws."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial

import numpy as np
from scipy import special

from regprism.analyses.drivers.fit.shapley import SIDE_WORK, ShapleyValues
from regprism.analyses.drivers.fit.units import ResamplingUnits, SegmentSums
from regprism.analyses.drivers.recipe import Players
from regprism.analyses.survey.fit.sums import Segment, Sums, Survey
from regprism.numerics import Floats
from regprism.numerics.importance import bootstrap
from regprism.numerics.importance.comparing import Resampled
from regprism.numerics.importance.game import Advance, Game, part_of, ratio, unwatched
from regprism.numerics.importance.pieces import triangle
from regprism.numerics.importance.sampled import ERROR_CONFIDENCE
from regprism.numerics.importance.shapley import Shapley, is_exact, shapley_nearby, shares, work
from regprism.numerics.inference import t_quantile
from regprism.parallel import on_all_cores
from regprism.recipe.levels import MOST_UNBANDED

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


@dataclass
class Subset:
    """A game of some rows, and how far its resamples have moved from it so far."""

    anchor: Game
    exact: bool
    rng: np.random.Generator
    moves: list[Floats] = field(default_factory=list)  # of the Shapley values
    means: list[Floats] = field(default_factory=list)  # of the terms

    def add(self, players: Players, totals: Floats, advance: Advance = unwatched) -> None:
        """totals: (resamples, entries) of the units' sums."""
        columns = len(players.terms) + self.anchor.responses
        game = players.game(bootstrap.centred(totals[:, : triangle(columns + 1)]))
        self.moves.append(shapley_nearby(game, self.anchor, self.exact, self.rng, advance))
        self.means.append(bootstrap.means(totals, len(players.terms)))


@dataclass(frozen=True)
class Resampling:
    survey: Survey
    players: Players
    resamples: int
    cut_resamples: int  # the first so many are also scored at each cut
    exact: bool
    exact_cuts: bool
    work: float

    @classmethod
    def plan(cls, survey: Survey, players: Players, resamples: int) -> "Resampling":
        with_cuts = players.game(players.cross(survey.everyone, cuts=True))
        game, small = with_cuts.with_responses([0]), _small(survey)
        rests = sum(bool(each.rest) for each in survey.segments if each.index not in small)
        repeats = resamples * (len(survey.segments) + rests + bool(small))
        at_cuts = min(resamples, CUT_RESAMPLES)
        if survey.recipe.segments or not 2 < len(survey.recipe.levels) <= MOST_UNBANDED:
            at_cuts = 0
        exact = is_exact(game, SIDE_WORK / max(repeats, 1), nearby=True)
        exact_cuts = is_exact(with_cuts, 0, nearby=True)
        total = repeats * work(game, exact, True) + at_cuts * work(with_cuts, exact_cuts, True)
        return cls(survey, players, resamples, at_cuts, exact, exact_cuts, total)

    def draw(
        self,
        units: ResamplingUnits,
        values: Sequence[ShapleyValues],
        confidence: float,
        advance: Advance,
    ) -> list[Draws]:
        """For each segment. The resamples are spread over the imputations."""
        survey, rng = self.survey, np.random.default_rng([units.seed, 1])
        small = _small(survey)
        own = {each.index: self._subset(each.sums, rng) for each in survey.segments}
        rests = {
            each.index: self._subset(each.rest, rng)
            for each in survey.segments
            if each.rest and each.index not in small
        }
        everyone, cuts = (self._subset(survey.everyone, rng, cuts) for cuts in (False, True))

        def add(sums: SegmentSums, counts: Floats, whole: Floats, segment: int) -> None:
            at, cells = sums[segment]
            totals = (counts if len(at) == counts.shape[1] else counts[:, at]) @ cells
            own[segment].add(
                self.players, totals, part_of(advance, len(counts) / self.resamples / len(own))
            )
            if segment in rests:
                rests[segment].add(self.players, whole - totals)

        spread = np.array_split(np.arange(self.resamples), len(survey.sample))
        cells = max(len(units.strata), len(self.players.terms) ** 2)
        at_once = np.clip(MOST_CELLS_AT_ONCE // cells, 7, self._most_at_once)
        for sums, resamples in zip(units.sums(survey), spread, strict=True):
            together = _together(sums, len(units.strata))
            for start in range(0, len(resamples), at_once):
                counts = bootstrap.multipliers(units.strata, len(resamples[start:][:at_once]), rng)
                at_cuts = -(-len(counts) * self.cut_resamples // self.resamples)
                whole = counts[: None if survey.recipe.segments else at_cuts] @ together
                if at_cuts:
                    cuts.add(self.players, whole)
                if small:
                    everyone.add(self.players, whole)
                list(on_all_cores(partial(add, sums, counts, whole), list(own)))

        segments_in = np.bincount(np.concatenate([at for at, _ in sums]), minlength=len(together))

        def draws(segment: Segment, found: ShapleyValues) -> Draws:
            inside = np.bincount(sums[segment.index][0], minlength=len(together))
            moves, mine, rest = np.concatenate(own[segment.index].moves), None, None
            if df := bootstrap.degrees_of_freedom(units.strata[inside > 0]):
                mine = self._resampled(moves, found.outcome, segment.sums, df, confidence, rng)
            rest_df = bootstrap.degrees_of_freedom(units.strata[segments_in > inside])
            if segment.rest and found.rest and rest_df > 0:
                if part := small.get(segment.index):
                    moves = (np.concatenate(everyone.moves) - part * moves) / (1 - part)
                else:
                    moves = np.concatenate(rests[segment.index].moves)
                rest = self._resampled(moves, found.rest, segment.rest, rest_df, confidence, rng)
            if mine is None:
                return Draws(rest=rest)
            stretch, means = _stretch(df, confidence), np.concatenate(own[segment.index].means)
            at_cuts = None
            if cuts.moves:
                moves = np.concatenate(cuts.moves)[..., 1:]
                at_cuts = bootstrap.recentred(moves, found.cuts.values, stretch)
            return Draws(mine, rest, stretch * (means - means.mean(axis=0)), at_cuts)

        return [draws(*each) for each in zip(survey.segments, values, strict=True)]

    @property
    def _most_at_once(self) -> int:
        return MOST_AT_ONCE if self.exact else MOST_IN_A_SKETCH

    def _subset(self, sums: Sums, rng: np.random.Generator, cuts: bool = False) -> Subset:
        anchor = self.players.game(self.players.cross(sums, cuts).mean(axis=0, keepdims=True))
        return Subset(anchor, self.exact_cuts if cuts else self.exact, rng.spawn(1)[0])

    def _resampled(
        self,
        moves: Floats,
        estimate: Shapley,
        sums: Sums,
        df: int,
        confidence: float,
        rng: np.random.Generator,
    ) -> Resampled:
        moves, values = np.asfortranarray(moves[..., 0]), estimate.values[:, 0]
        if estimate.error.any():  # an estimate from sampled orderings carries that error too
            sampling = estimate.error[:, 0] / special.ndtri((1 + ERROR_CONFIDENCE) / 2)
            moves = moves + sampling * rng.standard_normal(moves.shape)
        draws = shares(bootstrap.recentred(moves, values, _stretch(df, confidence)), axis=1)
        cross, slopes = sums.moments[0].cross[-1], sums.fits[0].slopes[:, -1]
        unexplained = 1 - ratio(cross[: len(slopes)] @ slopes, cross[-1])
        rows, terms = sums.moments[0].effective_n, sum(self.players.widths)
        # The F test's noncentrality: what is explained beyond chance, against the noise.
        precision = max(
            (rows - terms - 1) * values.sum() / max(float(unexplained), 1e-6) - terms, 1.0
        )
        noise = ratio(moves.mean(axis=0), values.sum())
        return Resampled(shares(values), draws, noise, df, float(precision))


def _small(survey: Survey) -> dict[int, float]:
    """The small segments' shares of the weight, by their index."""
    weight = survey.everyone.moments[0].weight
    parts = {each.index: each.sums.moments[0].weight / weight for each in survey.segments}
    return {index: part for index, part in parts.items() if part < SMALL_SEGMENT}


def _together(sums: SegmentSums, units: int) -> Floats:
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
