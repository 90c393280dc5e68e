"""One segment's tidy tables, reshaped for reading."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl
from scipy import special

from regprism.analyses.drivers.fit.performance import scale_ends
from regprism.analyses.drivers.recipe import Lineup
from regprism.numerics import Floats, Ints
from regprism.recipe.survey import Recipe

LEAST_PER_SIDE = 10  # rows, for a cut to be shown


@dataclass(frozen=True)
class Setting:
    """What a report needs besides the tables."""

    recipe: Recipe
    lineup: Lineup
    role_cuts: tuple[int, int] | None
    ends: tuple[int, int]  # the last level of the dissatisfied, and the first of the delighted
    confidence: float

    @property
    def interval(self) -> str:
        return f"{100 * self.confidence:g}% interval"

    def people(self, end: str) -> str:
        """Those at the "low" or the "high" end of the outcome."""
        first, last = (0, self.ends[0]) if end == "low" else (self.ends[1], -1)
        return f"those at {self.recipe.levels.span(first, last)}"


@dataclass(frozen=True)
class View:
    setting: Setting
    tables: Mapping[str, pl.DataFrame]

    @cached_property
    def order(self) -> Ints:
        """The players, most important first."""
        return np.argsort(self.tables["importance"]["rank"].to_numpy(), kind="stable")

    @cached_property
    def ranked(self) -> pl.DataFrame:
        return self.tables["importance"][self.order]

    @cached_property
    def cut_shares(self) -> Floats:
        """Ranked players x cuts."""
        shares = self.tables["importance_by_cut"]["share"].to_numpy()
        return shares.reshape(len(self.order), -1)[self.order]

    @cached_property
    def shown_cuts(self) -> dict[str, Floats]:
        """The shares at each cut that has rows enough on both sides, by the levels above it."""
        levels, rows = (
            self.setting.recipe.levels,
            self.tables["importance_by_cut"]["n_smaller_side"],
        )
        return {
            levels.span(cut + 1, -1): shares
            for cut, shares in enumerate(self.cut_shares.T)
            if rows[cut] >= LEAST_PER_SIDE
        }

    @property
    def has_intervals(self) -> bool:
        return bool(self.ranked["share_lower"].count())

    @cached_property
    def beats_chance(self) -> bool:
        """Whether the drivers explain more than as many columns of noise would, by an F test."""
        if not self.ranked["share"].count():
            return False
        model, lineup = self.tables["model"].row(0, named=True), self.setting.lineup
        terms, left = sum(lineup.widths), 1 - model["r_squared"]
        df = max(model["n_effective"] - len(lineup.terms) - 1, 1)
        f_value = model["r_squared_drivers"] / terms / (max(left, 1e-300) / df)
        return bool(special.fdtrc(terms, df, f_value) < 1 - self.setting.confidence)

    @cached_property
    def scored(self) -> pl.DataFrame:
        """Ranked players that have a good end, with a "priority" for each.

        One whose link runs against its sign, in this segment or given the controls, has none.
        """
        against = (pl.col("correlation") * pl.col("sign") < 0).fill_null(False)
        scored = self.ranked.filter(pl.col("score").is_not_null(), ~against)
        important = pl.col("share") >= 1 / self.ranked.height - 1e-12
        weak = pl.col("score") < pl.col("score").median() - 1e-12
        return scored.with_columns(
            room=pl.col("share") * (1 - pl.col("score")),
            priority=pl.when(important & (pl.col("share_lower") == 0))
            .then(pl.lit("uncertain"))
            .when(important & weak)
            .then(pl.lit("fix first"))
            .when(important)
            .then(pl.lit("keep up"))
            .when(weak)
            .then(pl.lit("fix later"))
            .otherwise(pl.lit("fine as it is")),
        )

    def with_priority(self, *priorities: str) -> pl.DataFrame:
        """Most room for gain first."""
        shown = self.scored.filter(pl.col("priority").is_in(priorities))
        return shown.sort("room", descending=True, maintain_order=True)

    @cached_property
    def on_one_scale(self) -> bool:
        """Whether the raw means compare: one scale, on which higher is better."""
        ends = scale_ends(self.setting.recipe)
        shown = set(self.scored["term"])
        players = [player for player in self.setting.lineup.players if player.name in shown]
        scales = {ends[driver.name] for player in players for driver in player.drivers}
        return len(scales) == 1 and bool((self.scored["sign"] == 1).fill_null(False).all())

    def extremes(self, end: str) -> pl.DataFrame:
        """The dissatisfiers ("low") or enhancers ("high"), in their ranking."""
        found = self.tables["dissatisfiers"].filter(pl.col("shapley").is_not_null(), end=end)
        return found.sort(pl.col("shapley").round(14), descending=True, maintain_order=True)
