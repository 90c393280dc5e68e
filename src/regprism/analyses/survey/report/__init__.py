"""What the reports on surveys share."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Generic, TypeVar

import numpy as np
import polars as pl

from regprism.analyses.runner import EVERYONE, Key, Part, Parts
from regprism.document import Document
from regprism.prose import counted, listed
from regprism.recipe.survey import Recipe

MOST_IN_DETAIL = 12  # segments that get tables of their own


@dataclass(frozen=True)
class Labels:
    """What a report needs besides the tables."""

    recipe: Recipe
    role_cuts: tuple[int, int] | None
    confidence: float

    @property
    def interval(self) -> str:
        return f"{100 * self.confidence:g}% interval"

    @property
    def role_ends(self) -> tuple[str, str]:
        assert self.role_cuts
        (low, high), levels = self.role_cuts, self.recipe.levels
        return f"avoiding {levels.span(0, low)}", f"reaching {levels.span(high + 1, -1)}"


Own = TypeVar("Own", bound=Labels)


@dataclass(frozen=True)
class Outcome(Generic[Own]):
    """All that was found for one outcome."""

    labels: Own
    everyone: Part[Own] | None  # None if only the segments could be fitted
    segments: Mapping[str, Part[Own]]  # empty without `by`

    @classmethod
    def each(cls, parts: Parts[Own]) -> "list[Outcome[Own]]":
        outcomes = []
        for name in parts.outcomes:
            segments = parts.segments_of(name)
            labels = next(iter(segments.values())).labels
            if "segment" in parts.keys:
                everyone = parts.overall.done.get(Key(name, EVERYONE)) if parts.overall else None
                outcomes.append(cls(labels, everyone, segments))
            else:
                outcomes.append(cls(labels, segments[EVERYONE], {}))
        return outcomes

    def across(self, table: str) -> pl.DataFrame:
        """The segments' tables of that name, end to end."""
        return pl.concat(
            (
                shown(part, table).with_columns(segment=pl.lit(name))
                for name, part in self.segments.items()
            ),
            how="diagonal_relaxed",
        )

    @property
    def largest(self) -> dict[str, Part[Own]]:
        """The segments with the most rows, in their usual order."""
        by_size = sorted(self.segments, key=lambda n: -self.segments[n].table("model")["n"][0])
        return {n: part for n, part in self.segments.items() if n in by_size[:MOST_IN_DETAIL]}

    @property
    def scope(self) -> str:
        whole = self.everyone if not self.segments else None
        return scope(self.labels.recipe, whole.table("model") if whole else self.across("model"))


def shown(part: Part[Own], name: str) -> pl.DataFrame:
    """One of its tables, with names added where two terms share their label."""
    table = part.table(name)
    if "term" not in table.columns:
        return table
    shared = pl.col("term").n_unique().over("label") > 1
    return table.with_columns(
        label=pl.when(shared).then(pl.format("{} ({})", "label", "term")).otherwise("label")
    )


def grid(part: Part[Own], table: str, column: str = "estimate") -> np.ndarray:
    """One column as terms x that table's levels, cuts or sides."""
    tidy = part.table(table)
    return tidy[column].cast(pl.Float64).to_numpy().reshape(tidy["term"].n_unique(), -1)


def one_after_another(parts: Parts[Own], describe: Callable[[Outcome[Own]], Document]) -> Document:
    """Each outcome's report in turn."""
    documents = dict(zip(parts.outcomes, map(describe, Outcome.each(parts)), strict=True))
    first, *others = documents.values()
    if not others:
        return first
    each = documents.items()
    return replace(
        first,
        title=f"The drivers of {listed(documents, most=3)}",
        scope=" ".join(document.scope for _, document in each),
        findings=[f"{name}: {said}" for name, d in each for said in d.findings],
        charts=[replace(c, title=f"{name}: {c.title}") for name, d in each for c in d.charts],
        tables=[replace(t, title=f"{name}: {t.title}") for name, d in each for t in d.tables],
    )


def scope(recipe: Recipe, model: pl.DataFrame) -> str:
    """Who was analysed."""
    reader, n, dropped = recipe.reader, int(model["n"].sum()), int(model["n_dropped"].sum())
    drivers = sum(not driver.control for driver in recipe.drivers)
    design = {"weighted": reader.weights, "clustered": reader.cluster, "stratified": reader.strata}
    details = [f'{how} by "{column}"' for how, column in design.items() if column]
    if reader.by:
        details.append(f'in {counted(model.height, "segment")} of "{reader.by.label}"')
    said = f"{counted(n, 'row')} of {n + dropped:,}" if dropped else counted(n, "row")
    said += f" analysed, {listed(details)}." if details else " analysed."
    said += f' The outcome is "{recipe.outcome_label}", with {counted(drivers, "driver")}.'
    return f"{said} Gaps in the drivers were imputed." if model["imputations"][0] else said
