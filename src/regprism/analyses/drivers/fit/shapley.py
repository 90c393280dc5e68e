"""Each segment's Shapley values: for the outcome, at each cut, and among everyone else."""

from dataclasses import dataclass

import numpy as np

from regprism.analyses.drivers.recipe import Lineup
from regprism.analyses.survey.fit.sums import Segment, Survey
from regprism.numerics.importance.game import Advance, Game, part_of
from regprism.numerics.importance.shapley import Shapley, is_exact, shapley, work

# Work is counted in matrix entries updated; a laptop does some 5e9 a second.
MAIN_WORK = 1.5e11  # for exact values of the outcome, over all imputations and segments
SIDE_WORK = 2e9  # for exact values at the cuts, or for everyone else, or in the resamples


@dataclass(frozen=True)
class Scores:
    game: Game  # of the outcome alone
    outcome: Shapley
    cuts: Shapley
    rest: Shapley | None


@dataclass(frozen=True)
class Scoring:
    """Which values are exact. That is settled once for the call, by its size."""

    lineup: Lineup
    max_error: float
    exact: bool
    exact_cuts: bool
    exact_rest: bool
    own_work: tuple[float, float]  # in one segment: the outcome if it goes alone, and the cuts
    rest_work: float

    @classmethod
    def plan(cls, survey: Survey, lineup: Lineup, max_error: float) -> "Scoring":
        with_cuts = lineup.game(lineup.cross(survey.everyone, cuts=True))
        alone, sets = with_cuts.with_responses([0]), with_cuts.sets
        repeats = sets * len(survey.segments)
        exact = is_exact(alone, MAIN_WORK / repeats if repeats > 1 else np.inf)
        exact_cuts = is_exact(with_cuts, SIDE_WORK / repeats)
        exact_rest = is_exact(alone, SIDE_WORK / repeats)
        own = sets * work(alone, exact) * (exact and not exact_cuts)
        rest = sets * work(alone, exact_rest) * bool(survey.recipe.segments)
        cuts = sets * work(with_cuts, exact_cuts)
        return cls(lineup, max_error, exact, exact_cuts, exact_rest, (own, cuts), rest)

    @property
    def work(self) -> float:
        """For one segment."""
        return sum(self.own_work) + self.rest_work

    def score(self, segment: Segment, seed: int, advance: Advance) -> Scores:
        rng = np.random.default_rng(seed)

        def values(game: Game, exact: bool, work: float) -> Shapley:
            return shapley(game, exact, self.max_error, rng, part_of(advance, work / self.work))

        with_cuts = self.lineup.game(self.lineup.cross(segment.sums, cuts=True))
        game = with_cuts.with_responses([0])
        together = values(with_cuts, self.exact_cuts, self.own_work[1])
        outcome, rest = together.of_responses(slice(1)), None
        if self.own_work[0]:
            outcome = values(game, True, self.own_work[0])
        if segment.rest:
            others = self.lineup.game(self.lineup.cross(segment.rest))
            rest = values(others, self.exact_rest, self.rest_work)
        return Scores(game, outcome, together.of_responses(slice(1, None)), rest)
