"""What the report needs besides the tables, and one trait's series as it sees them."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import polars as pl

from regprism.analyses.trials_report.wording import decimals_for
from regprism.prose import set_off
from regprism.runner import Part

MARK = pl.col("standing").replace_strict({"ahead": "*", "behind": "*"}, default="")


@dataclass(frozen=True)
class SeriesLabels:
    trait: str
    lower_is_better: bool
    confidence: float
    failed: list[str]  # trials that could not be analysed
    unrecorded: list[str]  # and those without a value
    is_skewed: bool  # and not transformed
    missing_years: list[str]  # in which no trial could be analysed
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

    @cached_property
    def checks(self) -> list[str]:
        return self.means.filter("check")["entry"].to_list()

    @property
    def benchmark(self) -> str:
        if len(self.checks) == 1:
            return f"the check {set_off(self.checks[0])}"
        return "the checks" if self.checks else "the average entry"

    @property
    def trait(self) -> str:
        """As a sentence has it."""
        return set_off(self.labels.trait)

    @property
    def better(self) -> str:
        return "lower" if self.labels.lower_is_better else "higher"

    @property
    def best(self) -> str:
        return "lowest" if self.labels.lower_is_better else "highest"

    def standing(self, standing: str) -> pl.DataFrame:
        return self.means.filter(standing=standing)

    def leaders(self, count: int) -> pl.DataFrame:
        """So many of the best entries, some of their places going to the best checks."""
        if self.means.height <= count:
            return self.means
        others = self.means.filter(~pl.col("check"))
        checks = self.means.filter("check").head(max(count // 4, count - others.height))
        return pl.concat([others.head(count - checks.height), checks]).sort("rank")

    def part_shown(self, shown: pl.DataFrame) -> str:
        """Which part of the entries those leaders are; empty if they are all."""
        if shown.height == self.means.height:
            return ""
        checks, all_checks = int(shown["check"].sum()), len(self.checks)
        others, all_others = shown.height - checks, self.means.height - all_checks
        if not all_checks:
            return f"The best {others} of {all_others:,} entries. "
        some = f"the best {checks} of {all_checks:,} checks"
        of_checks = self.benchmark if checks == all_checks else some
        of_others = "All" if others == all_others else f"The best {others} of"
        return f"{of_others} {all_others:,} candidates, and {of_checks}. "

    def decimals(self, error: float | None = None) -> int:
        """What an error warrants; by default, that of a difference between entries."""
        return decimals_for(error or self.model["sed"])

    def number(self, value: float, error: float | None = None) -> str:
        return f"{value:,.{self.decimals(error)}f}"
