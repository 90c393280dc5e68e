"""Shares in each resample, for every segment and for everyone else, from the same draws."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from scipy import special

from regprism.analyses.drivers.fit.shapley import SIDE_WORK, ShapleyValues
from regprism.analyses.drivers.fit.units import ResamplingUnits, SegmentSums
from regprism.analyses.drivers.recipe import Players
from regprism.analyses.survey.fit.sums import Sums, Survey
from regprism.numerics import Floats
from regprism.numerics.importance import bootstrap
from regprism.numerics.importance.comparing import Resampled
from regprism.numerics.importance.game import Advance, Game, ratio
from regprism.numerics.importance.sampled import ERROR_CONFIDENCE
from regprism.numerics.importance.shapley import Shapley, is_exact, shapley_nearby, shares, work
from regprism.numerics.inference import t_quantile

MOST_AT_ONCE = 127  # resamples, which with their anchor fill whole vectors
MOST_CELLS_AT_ONCE = 4_000_000


@dataclass
class Subset:
    """A segment or everyone outside it, and what its resamples have shown so far."""

    segment: int
    outside: bool
    estimate: Shapley
    anchor: Game
    effective_n: float
    moves: list[Floats] = field(default_factory=list)  # of the Shapley values, from the anchor's


@dataclass(frozen=True)
class Resampling:
    survey: Survey
    players: Players
    resamples: int
    exact: bool
    work: float

    @classmethod
    def plan(cls, survey: Survey, players: Players, resamples: int) -> "Resampling":
        game = players.game(players.cross(survey.everyone))
        repeats = resamples * sum(1 + bool(segment.rest) for segment in survey.segments)
        exact = is_exact(game, SIDE_WORK / max(repeats, 1), nearby=True)
        return cls(survey, players, resamples, exact, repeats * work(game, exact, nearby=True))

    def draw(
        self,
        units: ResamplingUnits,
        values: Sequence[ShapleyValues],
        confidence: float,
        advance: Advance,
    ) -> dict[tuple[int, bool], Resampled]:
        """By a segment's index, and whether it is for those outside it.

        The resamples are spread over the imputations. A subset that has too few units to
        resample is left out.
        """
        rng, subsets = np.random.default_rng([units.seed, 1]), self._subsets(values)
        spread = np.array_split(np.arange(self.resamples), len(self.survey.sample))
        cells = max(len(units.strata), units.segments * len(self.players.terms) ** 2)
        at_once = int(np.clip(MOST_CELLS_AT_ONCE // cells, 7, MOST_AT_ONCE))
        for sums, resamples in zip(units.sums(self.survey), spread, strict=True):
            for start in range(0, len(resamples), at_once):
                size = min(at_once, len(resamples) - start)
                totals = _totals(sums, bootstrap.multipliers(units.strata, size, rng))
                everyone = totals.sum(axis=0)
                for subset in subsets:
                    own = totals[subset.segment]
                    game = self.players.game(
                        bootstrap.centred(everyone - own if subset.outside else own)
                    )
                    subset.moves.append(shapley_nearby(game, subset.anchor, self.exact, rng))
                    advance(size / self.resamples / len(subsets))
        return {
            (subset.segment, subset.outside): _resampled(subset, df, confidence, rng)
            for subset, df in zip(subsets, _freedom(subsets, sums, units), strict=True)
            if df > 0
        }

    def _subsets(self, values: Sequence[ShapleyValues]) -> list[Subset]:
        def subset(index: int, outside: bool, estimate: Shapley, sums: Sums) -> Subset:
            anchor = self.players.game(self.players.cross(sums).mean(axis=0, keepdims=True))
            return Subset(index, outside, estimate, anchor, sums.moments[0].effective_n)

        subsets = []
        for segment, found in zip(self.survey.segments, values, strict=True):
            subsets.append(subset(segment.index, False, found.outcome, segment.sums))
            if segment.rest and found.rest:
                subsets.append(subset(segment.index, True, found.rest, segment.rest))
        return subsets


def _totals(sums: SegmentSums, counts: Floats) -> Floats:
    """(segments, resamples, entries)."""
    everywhere = counts.shape[1]
    return np.array(
        [(counts if len(at) == everywhere else counts[:, at]) @ own for at, own in sums]
    )


def _freedom(subsets: Sequence[Subset], sums: SegmentSums, units: ResamplingUnits) -> list[int]:
    """Degrees of freedom, from the units that each subset has rows in."""
    segments_in = np.bincount(np.concatenate([at for at, _ in sums]), minlength=len(units.strata))
    freedom = []
    for subset in subsets:
        inside = np.bincount(sums[subset.segment][0], minlength=len(units.strata))
        present = segments_in > inside if subset.outside else inside > 0
        freedom.append(bootstrap.degrees_of_freedom(units.strata[present]))
    return freedom


def _resampled(subset: Subset, df: int, confidence: float, rng: np.random.Generator) -> Resampled:
    moves = np.concatenate(subset.moves)[..., 0]
    # An estimate from sampled orderings carries that error too.
    sampling = subset.estimate.error[:, 0] / special.ndtri((1 + ERROR_CONFIDENCE) / 2)
    moves += sampling * rng.standard_normal(moves.shape)
    # With few units, the spread of the resamples is itself uncertain.
    stretch = t_quantile(df, confidence) / special.ndtri((1 + confidence) / 2)
    values = subset.estimate.values[:, 0]
    draws = shares(bootstrap.recentred(moves, values, stretch), axis=1)
    unexplained = max(subset.anchor.correlations[0, -1, -1] - values.sum(), 1e-6)
    rows, terms = subset.effective_n, subset.anchor.columns
    # The F test's noncentrality: what is explained beyond chance, against the noise.
    precision = max((rows - terms - 1) * values.sum() / unexplained - terms, 1.0)
    return Resampled(shares(values), draws, ratio(moves.mean(axis=0), values.sum()), df, precision)
