"""What the report needs besides the tables, and one trait's series as it sees them."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import polars as pl

from regprism.runner import Part

MARK = pl.col("standing").replace_strict({"ahead": "*", "behind": "*"}, default="")


@dataclass(frozen=True)
class SeriesLabels:
    trait: str
    lower_is_better: bool
    confidence: float
    failed: list[str]  # trials
    look_alikes: list[str]  # entries whose names differ only in case or punctuation
    spatial: bool  # a trend was taken out


@dataclass(frozen=True)
class SeriesView:
    part: Part[SeriesLabels]

    @property
    def labels(self) -> SeriesLabels:
        return self.part.labels

    @cached_property
    def model(self) -> dict[str, Any]:
        return self.part.table("model").row(0, named=True)

    @cached_property
    def means(self) -> pl.DataFrame:
        return self.part.table("means")

    @cached_property
    def trials(self) -> pl.DataFrame:
        return self.part.table("trials")

    @property
    def benchmark(self) -> str:
        checks = self.means["check"].sum()
        return "the checks" if checks > 1 else "the check" if checks else "the average entry"

    def standing(self, standing: str) -> pl.DataFrame:
        return self.means.filter(standing=standing)

    def leaders(self, count: int) -> pl.DataFrame:
        """So many of the best entries, some of their places going to the best checks."""
        checks = self.means.filter("check").head(count // 4)
        others = self.means.filter(~pl.col("check")).head(count - checks.height)
        return pl.concat([others, checks]).sort("rank")

    def number(self, value: float) -> str:
        """To the digits that the precision warrants."""
        return f"{value:,.{min(max(1 - math.floor(math.log10(self.model['sed'])), 0), 8)}f}"
