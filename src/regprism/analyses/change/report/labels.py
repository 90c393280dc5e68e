"""What the report needs besides the tables, and the one change that it tells of."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import polars as pl

from regprism.analyses.survey_report.labels import Spelling, SurveyLabels
from regprism.analyses.survey_report.metric import MetricWording
from regprism.analyses.survey_report.parts import shown
from regprism.prose import set_off
from regprism.runner import Part


@dataclass(frozen=True)
class ChangeLabels(SurveyLabels):
    in_time: bool  # the waves follow each other, and are not groups side by side
    newer: Sequence[str]  # the waves after the two that were asked for

    @property
    def between(self) -> str:
        return self.outline.between

    @property
    def noun(self) -> str:
        return "change" if self.in_time else "gap"

    def wave(self, name: str, spell: Spelling = set_off) -> str:
        return self.named(self.between, name, spell=spell)


@dataclass(frozen=True)
class Comparison:
    """One row of `changes`, with its rows of the other tables."""

    part: Part[ChangeLabels]
    row: dict[str, Any]

    @classmethod
    def each(cls, part: Part[ChangeLabels]) -> "list[Comparison]":
        """Those that are explained: the latest first or, among groups, the clearest."""
        changes = part.table("changes").drop_nulls("explained").reverse()
        if not part.labels.in_time:
            changes = changes.sort("p_value", nulls_last=True, maintain_order=True)
        return [cls(part, row) for row in changes.iter_rows(named=True)]

    @property
    def wording(self) -> MetricWording:
        return MetricWording.of(self.part)

    @property
    def waves(self) -> tuple[str, str]:
        return self.part.labels.wave(self.row["before"]), self.part.labels.wave(self.row["after"])

    @property
    def headings(self) -> tuple[str, str]:
        """The waves for a table or an axis, where nothing needs setting off."""
        before, after = (self.part.labels.wave(self.row[end], str) for end in ("before", "after"))
        return before, after

    @property
    def scores(self) -> tuple[float, float]:
        scores = dict(self.part.table("scores")["wave", "estimate"].rows())
        return scores[self.row["before"]], scores[self.row["after"]]

    @property
    def rose(self) -> bool:
        return bool(self.row["estimate"] * self.wording.unit > 0)

    @property
    def noun(self) -> str:
        if not (self.part.labels.in_time and self.row["clear"]):
            return self.part.labels.noun
        return "rise" if self.rose else "fall"

    def within(self, table: pl.DataFrame) -> pl.DataFrame:
        return table.filter(before=self.row["before"], after=self.row["after"])

    def table(self, name: str) -> pl.DataFrame:
        return self.within(shown(self.part, name))

    @property
    def drivers(self) -> pl.DataFrame:
        """Their contributions, largest first. `along` is the part of the change that each is."""
        rows = self.table("contributions").filter(source="drivers")
        rows = rows.with_columns(along=pl.col("estimate") / self.row["estimate"])
        return rows.sort(pl.col("estimate").abs(), descending=True, maintain_order=True)

    @property
    def at_one_mix(self) -> bool:
        """The drivers' changes are net of the sample's make-up."""
        return self.source("make-up") is not None

    @property
    def mostly_make_up(self) -> bool:
        own = self.source("make-up")
        return bool(own and own["clear"] and own["estimate"] / self.row["estimate"] > 0.5)

    def source(self, name: str) -> dict[str, Any] | None:
        return next(self.table("sources").filter(source=name).iter_rows(named=True), None)
