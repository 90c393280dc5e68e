"""One segment's tidy tables, reshaped for reading."""

from collections.abc import Mapping, Set
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from regprism.analyses.runner import Part
from regprism.analyses.survey.report import Labels, shown

LEAST_PER_SIDE = 10  # rows, for a cut to be shown


@dataclass(frozen=True)
class Setting(Labels):
    """What a report needs besides the tables."""

    ends: tuple[int, int]  # the last level of the dissatisfied, and the first of the delighted
    scales: Mapping[str, Set[tuple[float, float]]]  # by player, the ends of its drivers' scales

    def people(self, end: str) -> str:
        """Those at the "low" or the "high" end of the outcome."""
        first, last = (0, self.ends[0]) if end == "low" else (self.ends[1], -1)
        return f"those at {self.recipe.levels.span(first, last)}"


@dataclass(frozen=True)
class View:
    setting: Setting
    tables: Mapping[str, pl.DataFrame]

    @classmethod
    def of(cls, part: Part[Setting]) -> "View":
        return cls(part.labels, {name: shown(part, name) for name in part.tables})

    @cached_property
    def order(self) -> np.ndarray:
        """The players, most important first."""
        return np.argsort(self.tables["importance"]["rank"].to_numpy(), kind="stable")

    @cached_property
    def ranked(self) -> pl.DataFrame:
        return self.tables["importance"][self.order]

    @cached_property
    def cut_shares(self) -> np.ndarray:
        """Ranked players x cuts."""
        shares = self.tables["importance_by_cut"]["share"].to_numpy()
        return np.asarray(shares.reshape(len(self.order), -1)[self.order])

    @cached_property
    def shown_cuts(self) -> dict[str, np.ndarray]:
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

    @property
    def beats_chance(self) -> bool:
        return bool(self.tables["model"]["clear"][0])

    @cached_property
    def scored(self) -> pl.DataFrame:
        """Ranked players that can be placed by their share and their score."""
        return self.ranked.drop_nulls("room")

    def with_priority(self, *priorities: str) -> pl.DataFrame:
        """Most room for gain first."""
        some = self.scored.filter(pl.col("priority").is_in(priorities))
        return some.sort("room", descending=True, maintain_order=True)

    @cached_property
    def on_one_scale(self) -> bool:
        """Whether the raw means compare: one scale, on which higher is better."""
        scales = {ends for term in self.scored["term"] for ends in self.setting.scales[term]}
        return len(scales) == 1 and bool((self.scored["sign"] == 1).fill_null(False).all())

    def extremes(self, end: str) -> pl.DataFrame:
        """The dissatisfiers ("low") or enhancers ("high"), in their ranking."""
        found = self.tables["dissatisfiers"].filter(pl.col("shapley").is_not_null(), end=end)
        return found.sort(pl.col("shapley").round(14), descending=True, maintain_order=True)
