"""Each segment's Shapley values: for the outcome, at each cut, and among everyone else."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from regprism.analyses.drivers.recipe import Players
from regprism.numerics.importance.game import Game
from regprism.numerics.importance.pieces import Advance
from regprism.numerics.importance.shapley import Shapley, is_exact, shapley, work
from regprism.survey.fit.sums import Segment, Survey

MAIN_WORK = 1.5e11  # for exact values of the outcome, over all imputations and segments
SIDE_WORK = 2e9  # for exact values at the cuts, or for everyone else, or in the resamples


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
        with_cuts = players.game(players.cross(survey.everyone, cuts=True))
        alone, repeats = with_cuts.with_responses([0]), with_cuts.sets * len(survey.segments)
        exact = is_exact(alone, MAIN_WORK / repeats if repeats > 1 else np.inf)
        exact_cuts = is_exact(with_cuts, SIDE_WORK / repeats)
        exact_rest = is_exact(alone, SIDE_WORK / repeats)
        each = work(with_cuts, exact_cuts)
        if exact and not exact_cuts:
            each += work(alone, exact)
        if survey.recipe.segments:
            each += work(alone, exact_rest)
        return cls(players, max_error, exact, exact_cuts, exact_rest, each * repeats)

    def values(self, segment: Segment, seed: int, advance: Advance) -> ShapleyValues:
        players, rng = self.players, np.random.default_rng(seed)
        score = partial(shapley, max_error=self.max_error, rng=rng, advance=advance)
        with_cuts = players.game(players.cross(segment.sums, cuts=True))
        game, together = with_cuts.with_responses([0]), score(with_cuts, self.exact_cuts)
        outcome, rest = together.of_responses(slice(1)), None
        if self.exact and not self.exact_cuts:
            outcome = score(game, exact=True)
        if segment.rest:
            rest = score(players.game(players.cross(segment.rest)), self.exact_rest)
        return ShapleyValues(game, outcome, together.of_responses(slice(1, None)), rest)
