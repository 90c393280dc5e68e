"""Each segment's Shapley values: for the outcome, at each cut, and among everyone else."""

from dataclasses import dataclass

import numpy as np

from regprism.analyses.drivers.recipe import Players
from regprism.analyses.survey.fit.sums import Segment, Survey
from regprism.numerics.importance.game import Advance, Game, part_of
from regprism.numerics.importance.shapley import Shapley, is_exact, shapley, work

# Work is counted in matrix entries updated; a laptop does some 5e9 a second.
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
    own_work: tuple[float, float]  # in one segment: the outcome if it goes alone, and the cuts
    rest_work: float

    @classmethod
    def of(cls, survey: Survey, players: Players, max_error: float) -> "ShapleyPlan":
        with_cuts = players.game(players.cross(survey.everyone, cuts=True))
        alone, sets = with_cuts.with_responses([0]), with_cuts.sets
        repeats = sets * len(survey.segments)
        exact = is_exact(alone, MAIN_WORK / repeats if repeats > 1 else np.inf)
        exact_cuts = is_exact(with_cuts, SIDE_WORK / repeats)
        exact_rest = is_exact(alone, SIDE_WORK / repeats)
        own = sets * work(alone, exact) if exact and not exact_cuts else 0
        rest = sets * work(alone, exact_rest) if survey.recipe.segments else 0
        cuts = sets * work(with_cuts, exact_cuts)
        return cls(players, max_error, exact, exact_cuts, exact_rest, (own, cuts), rest)

    @property
    def work(self) -> float:
        """For one segment."""
        return sum(self.own_work) + self.rest_work

    def values(self, segment: Segment, seed: int, advance: Advance) -> ShapleyValues:
        rng = np.random.default_rng(seed)

        def of(game: Game, exact: bool, work: float) -> Shapley:
            return shapley(game, exact, self.max_error, rng, part_of(advance, work / self.work))

        with_cuts = self.players.game(self.players.cross(segment.sums, cuts=True))
        game = with_cuts.with_responses([0])
        together = of(with_cuts, self.exact_cuts, self.own_work[1])
        outcome, rest = together.of_responses(slice(1)), None
        if self.own_work[0]:
            outcome = of(game, True, self.own_work[0])
        if segment.rest:
            others = self.players.game(self.players.cross(segment.rest))
            rest = of(others, self.exact_rest, self.rest_work)
        return ShapleyValues(game, outcome, together.of_responses(slice(1, None)), rest)
