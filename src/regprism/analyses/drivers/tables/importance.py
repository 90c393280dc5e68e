"""One segment's tables of Shapley values: importance, importance_by_cut and differences."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from regprism.analyses.drivers.fit.performance import standings
from regprism.analyses.drivers.fit.shapley import Scores
from regprism.analyses.drivers.recipe import Lineup, smaller_sides
from regprism.analyses.survey.fit.sums import Segment, Survey
from regprism.numerics import Bools, Floats
from regprism.numerics.importance import bootstrap, measures
from regprism.numerics.importance.comparing import Resampled, compare
from regprism.numerics.importance.shapley import shares
from regprism.numerics.inference import t_statistics


@dataclass(frozen=True)
class Importance:
    survey: Survey
    segment: Segment
    lineup: Lineup
    scores: Scores
    own: Resampled | None
    rest: Resampled | None
    confidence: float

    def table(self) -> pl.DataFrame:
        game, outcome = self.scores.game, self.scores.outcome
        share_limits, rank_limits = self._intervals()
        undefined = np.full((1, game.players), np.nan)
        others = {
            "johnson": measures.johnson(game) if self._has_johnson else undefined,
            "pratt": measures.pratt(game),
            "first": measures.first(game),
            "last": measures.last(game),
        }
        stands = standings(self.survey, self.segment, self.lineup.players)
        return pl.DataFrame(
            {
                **self._names(),
                "shapley": outcome.values[:, 0],
                "share": self._shares,
                "share_lower": share_limits[0],
                "share_upper": share_limits[1],
                "rank": bootstrap.ranks(outcome.values[:, 0]),
                "rank_lower": _whole(rank_limits[0]),
                "rank_upper": _whole(rank_limits[1]),
                "error": outcome.error[:, 0],
                "sign": _whole(np.array([each.sign for each in stands])),
                **{name: by_set.mean(axis=0) for name, by_set in others.items()},
                "mean": np.array([each.mean for each in stands]),
                "n_answered": [each.n_answered for each in stands],
                "correlation": np.array([each.correlation for each in stands]),
                "score": np.array([each.score for each in stands]),
            }
        )

    def by_cut(self) -> pl.DataFrame:
        cuts, names = self.scores.cuts, self.survey.recipe.levels.names[:-1]
        unparted = np.where(self._parted, 1.0, np.nan)
        return pl.DataFrame(
            {
                **self._names(len(names)),
                "cut": names * len(self.lineup.players),
                "shapley": (cuts.values * unparted).ravel(),
                "share": shares(cuts.values).ravel(),
                "error": (cuts.error * unparted).ravel(),
                "n_smaller_side": np.tile(smaller_sides(self.segment.sums), len(cuts.values)),
            }
        )

    def differences(self) -> pl.DataFrame:
        """Each share less that of everyone else."""
        if self.own and self.rest:
            return pl.DataFrame(self._names() | compare(self.own, self.rest, self.confidence))
        theirs = shares(self.scores.rest.values[:, 0]) if self.scores.rest else np.nan
        untested = t_statistics(self._shares - theirs, np.nan, np.inf, self.confidence)
        return pl.DataFrame(self._names() | untested)

    def notes(self) -> list[str]:
        notes = []
        if np.isnan(self._shares).all():
            notes.append("The drivers explain nothing at all, so their shares are null.")
        if not self._parted.all():
            notes.append("Importance is null at a cut where nobody is on one side.")
        if np.isnan(shares(self.scores.cuts.values)[0, self._parted]).any():
            notes.append("Shares are null at a cut where the drivers explain nothing.")
        if not self._has_johnson:
            notes.append(
                "Johnson's weights are null: they are not defined with controls, groups, or a "
                "driver of several terms."
            )
        return notes

    @cached_property
    def _shares(self) -> Floats:
        return shares(self.scores.outcome.values[:, 0])

    @cached_property
    def _parted(self) -> Bools:
        return smaller_sides(self.segment.sums) > 0

    @property
    def _has_johnson(self) -> bool:
        return not (self.lineup.controls or self.lineup.has_blocks)

    def _names(self, repeats: int = 1) -> dict[str, list[str]]:
        players = [player for player in self.lineup.players for _ in range(repeats)]
        return {"term": [p.name for p in players], "label": [p.label for p in players]}

    def _intervals(self) -> tuple[Floats, Floats]:
        draws = self.own.draws[~np.isnan(self.own.draws[:, 0])] if self.own else np.empty(0)
        if not len(draws) or np.isnan(self._shares).all():
            return np.full((2, len(self._shares)), np.nan), np.full((2, len(self._shares)), np.nan)
        rank, ranks = bootstrap.ranks(self._shares), bootstrap.ranks(draws)
        return (
            bootstrap.percentile_interval(self._shares, draws, self.confidence),
            bootstrap.percentile_interval(rank.astype(float), ranks.astype(float), self.confidence),
        )


def _whole(values: Floats) -> pl.Series:
    return pl.Series(values, nan_to_null=True).cast(pl.Int64)
