"""What the report needs besides the tables, and one trait in one trial as it sees them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from regprism.prose import set_off
from regprism.runner import Part


@dataclass(frozen=True)
class FieldMap:
    """Replicates with coordinates of their own lie one below another."""

    row_axis: str
    col_axis: str
    rows: Sequence[str]
    cols: Sequence[str]
    cells: Sequence[int]  # of each row of `plots`, counted row by row
    shape: tuple[int, int]  # of the field, or of one replicate
    restarts: bool


@dataclass(frozen=True)
class TrendLabels:
    trait: str  # as it should be shown
    treatments: Mapping[str, str]  # likewise, by column; the entries come first
    levels: Sequence[Sequence[str]]  # of each, without the controls
    controls: Sequence[str]  # entries that stand outside the cross of the factors
    doses: Mapping[str, Sequence[float]]  # by column: its levels as numbers
    strata: Sequence[tuple[str, Sequence[str]]]  # why each is there, and its treatments' columns
    confidence: float
    lower_is_better: bool
    unreplicated: bool
    field: FieldMap | None
    offered: str | None  # a transformation, for a skewed trait
    has_families: bool


@dataclass(frozen=True)
class TrialView:
    part: Part[TrendLabels]
    name: str = ""  # among several

    @property
    def labels(self) -> TrendLabels:
        return self.part.labels

    @property
    def trait(self) -> str:
        return self.labels.trait

    @cached_property
    def model(self) -> dict[str, Any]:
        return self.part.table("model").row(0, named=True)

    @cached_property
    def plots(self) -> pl.DataFrame:
        return self.part.table("plots")

    @cached_property
    def ranked(self) -> pl.DataFrame:
        return self.part.table("means").drop_nulls("rank")

    @cached_property
    def tests(self) -> dict[str, dict[str, Any]]:
        return {row["source"]: row for row in self.part.table("anova").to_dicts()}

    @property
    def has_entries(self) -> bool:
        return self.ranked.height > 1

    @property
    def has_checks(self) -> bool:
        return "check" in self.ranked.columns

    @property
    def has_trend(self) -> bool:
        return bool(self.model["method"] != "none")

    @property
    def factors(self) -> list[str]:
        """The columns that are crossed with the entries."""
        return list(self.labels.treatments)[1:]

    @property
    def tested(self) -> str:
        """What the entries' test compares. That of random entries leaves out the checks."""
        if self.factors:
            return self.levels_of(next(iter(self.labels.treatments)))
        return "new entries" if self.model["random_entries"] and self.has_checks else "entries"

    @property
    def is_factorial(self) -> bool:
        return "factor_means" in self.part.tables

    @property
    def subject(self) -> str:
        """The trait, as a sentence names it."""
        return set_off(self.trait)

    @property
    def best_end(self) -> str:
        return "lowest" if self.labels.lower_is_better else "highest"

    @property
    def heading(self) -> str:
        """Over its column, beside other traits or trials."""
        return f"{self.name} (lower is better)" if self.labels.lower_is_better else self.name

    @property
    def checks(self) -> list[str]:
        return sorted(self.ranked.filter("check")["entry"]) if self.has_checks else []

    @property
    def candidates(self) -> pl.DataFrame:
        return self.ranked.filter(~pl.col("check"))

    @property
    def has_verdicts_on_checks(self) -> bool:
        return self.has_checks and bool(self.candidates["beats_checks"].count())

    def called(self, column: str) -> str:
        """A treatment, as a sentence names it."""
        return set_off(self.labels.treatments[column])

    def levels_of(self, column: str) -> str:
        named = self.factors or column in self.labels.doses
        return f"levels of {self.called(column)}" if named else "entries"

    def means_of(self, *columns: str) -> pl.DataFrame:
        return self.part.table("factor_means").filter(source=":".join(columns))

    @cached_property
    def decimals(self) -> int:
        """As many as the trait's spread warrants."""
        return max(1 - int(np.floor(np.log10(self.plots["y"].to_numpy().std() / 3))), 0)

    def number(self, value: float) -> str:
        plain = self.decimals < 7 and abs(value) < 1e9
        return f"{value:z,.{self.decimals}f}" if plain else f"{value:.4g}"
