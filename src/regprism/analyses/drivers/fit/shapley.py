"""Each segment's Shapley values: for the outcome, at each cut, and among everyone else."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from regprism.analyses.drivers.recipe import Players
from regprism.numerics import Floats, Ints, least_squares
from regprism.numerics.importance.game import Game
from regprism.numerics.importance.pieces import Advance
from regprism.numerics.importance.shapley import Shapley, is_exact, shapley, work
from regprism.survey import Segment, SegmentSums, Survey

MAIN_WORK = 1.5e11  # for exact values of the outcome, over all imputations and segments
SIDE_WORK = 2e9  # for exact values at the cuts, or for everyone else, or in the resamples


def game_of(players: Players, cross: Floats) -> Game:
    """From cross-products (sets, n, n) of the players' terms, then the responses."""
    return Game.of(cross, players.widths, len(players.control_terms))


def cross_products(players: Players, sums: SegmentSums, cuts: bool = False) -> Floats:
    """For each imputation: the players' terms, the outcome and, if asked, being above each cut."""
    terms, levels = len(players.terms), len(sums.level_rows)
    contrasts = np.zeros((terms + (levels if cuts else 1), terms + levels + 1))
    contrasts[np.arange(terms + 1), np.append(players.terms, -1)] = 1
    if cuts:
        above = np.triu(np.ones((levels - 1, levels)), 1)
        contrasts[terms + 1 :, terms:-1] = above * (smaller_sides(sums) > 0)[:, None]
    by_imputation = []
    for moments in sums.moments:
        varying = least_squares.varying(moments)
        by_imputation.append(
            contrasts[:, varying] @ moments.cross[np.ix_(varying, varying)] @ contrasts.T[varying]
        )
    return np.array(by_imputation)


def smaller_sides(sums: SegmentSums) -> Ints:
    """For each cut, the rows on the side that has fewer."""
    below = np.cumsum(sums.level_rows)[:-1]
    return np.minimum(below, sums.n - below)


@dataclass(frozen=True)
class ShapleyValues:
    game: Game  # of the outcome alone
    outcome: Shapley
    cuts: Shapley
    rest: Shapley | None


@dataclass(frozen=True)
class ShapleyPlan:
    """Which values are exact. That is settled once for the call, by its size."""

    players: Players
    max_error: float
    exact: bool
    exact_cuts: bool
    exact_rest: bool
    work: float  # in all the segments

    @classmethod
    def of(cls, survey: Survey, players: Players, max_error: float) -> "ShapleyPlan":
        with_cuts = game_of(players, cross_products(players, survey.everyone, cuts=True))
        alone, repeats = with_cuts.with_responses([0]), with_cuts.sets * len(survey.segments)
        exact = is_exact(alone, MAIN_WORK / repeats if repeats > 1 else np.inf)
        exact_cuts = is_exact(with_cuts, SIDE_WORK / repeats)
        exact_rest = is_exact(alone, SIDE_WORK / repeats)
        per_set = work(with_cuts, exact_cuts)
        if exact and not exact_cuts:
            per_set += work(alone, exact)
        if survey.recipe.segments:
            per_set += work(alone, exact_rest)
        return cls(players, max_error, exact, exact_cuts, exact_rest, per_set * repeats)

    def values(self, segment: Segment, seed: int, advance: Advance) -> ShapleyValues:
        players, rng = self.players, np.random.default_rng(seed)
        score = partial(shapley, max_error=self.max_error, rng=rng, advance=advance)
        with_cuts = game_of(players, cross_products(players, segment.sums, cuts=True))
        game, together = with_cuts.with_responses([0]), score(with_cuts, self.exact_cuts)
        outcome, rest = together.of_responses(slice(1)), None
        if self.exact and not self.exact_cuts:
            outcome = score(game, exact=True)
        if segment.rest:
            rest = score(game_of(players, cross_products(players, segment.rest)), self.exact_rest)
        return ShapleyValues(game, outcome, together.of_responses(slice(1, None)), rest)
