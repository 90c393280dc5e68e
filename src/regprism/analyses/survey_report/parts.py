"""A report's material: the parts of one outcome, and views of their tables."""

from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import wraps
from typing import Any, Generic, TypeVar, cast

import numpy as np
import polars as pl

from regprism.analyses.survey_report.labels import Own, Spelling
from regprism.analyses.survey_report.ordering import own_order
from regprism.prose import set_off
from regprism.runner import EVERYONE, Key, Part, Parts

MOST_IN_DETAIL = 12  # segments that get tables of their own
View = TypeVar("View", bound=Callable[..., Any])


@dataclass(frozen=True)
class OutcomeParts(Generic[Own]):
    """All that was found for one outcome."""

    labels: Own
    everyone: Part[Own] | None  # None if only the segments could be fitted
    segments: Mapping[str, Part[Own]]  # empty without `by`

    @classmethod
    def each(cls, parts: Parts[Own]) -> "list[OutcomeParts[Own]]":
        outcomes = []
        whole = parts.overall if "segment" in parts.keys else parts
        for name in dict.fromkeys([*(whole.outcomes if whole else ()), *parts.outcomes]):
            everyone = whole.done.get(Key(name, EVERYONE)) if whole else None
            segments = {} if whole is parts else parts.segments_of(name)
            segments = {each: segments[each] for each in own_order(segments) or segments}
            first = next(filter(None, [*segments.values(), everyone]))
            outcomes.append(cls(first.labels, everyone, segments))
        shared = Counter(outcome.labels.outcome for outcome in outcomes)
        return [
            outcome._numbered(place) if shared[outcome.labels.outcome] > 1 else outcome
            for place, outcome in enumerate(outcomes, 1)
        ]

    def _numbered(self, place: int) -> "OutcomeParts[Own]":
        """To tell it from another outcome of the same label."""
        outline = self.labels.outline
        meaning = replace(outline.outcome, label=f"{self.labels.outcome} ({place})")

        def renamed(part: Part[Own]) -> Part[Own]:
            own = replace(part.labels.outline, outcome=meaning)
            return replace(part, labels=replace(part.labels, outline=own))

        segments = {name: renamed(part) for name, part in self.segments.items()}
        everyone = renamed(self.everyone) if self.everyone else None
        labels = replace(self.labels, outline=replace(outline, outcome=meaning))
        return OutcomeParts(labels, everyone, segments)

    @property
    def first(self) -> Part[Own]:
        return self.everyone or next(iter(self.segments.values()))

    @property
    def model(self) -> pl.DataFrame:
        """Of everyone, or else of each segment."""
        return self.everyone.table("model") if self.everyone else self.across("model")

    def across(self, table: str) -> pl.DataFrame:
        """The segments' tables of that name, end to end."""
        named = (
            shown(part, table).with_columns(segment=pl.lit(name))
            for name, part in self.segments.items()
        )
        return pl.concat(named, how="diagonal_relaxed")

    @property
    def largest(self) -> dict[str, Part[Own]]:
        """The segments with the most rows, in their usual order."""
        by_size = sorted(self.segments, key=lambda n: -self.segments[n].table("model")["n"][0])
        return {n: part for n, part in self.segments.items() if n in by_size[:MOST_IN_DETAIL]}

    @property
    def by(self) -> str:
        return self.labels.outline.by

    def segment(self, *names: str, spell: Spelling = set_off) -> str:
        return self.labels.named(self.by, *names, spell=spell)


def once(view: View) -> View:
    """Keep a view of a part with the part, as cached_property would: a report asks many times."""

    @wraps(view)
    def kept(part: Part[Any], *arguments: str) -> Any:
        views, key = vars(part).setdefault("views", {}), (view.__module__, view.__name__, arguments)
        if key not in views:
            views[key] = view(part, *arguments)
        return views[key]

    return cast(View, kept)


@once
def shown(part: Part[Own], name: str) -> pl.DataFrame:
    """One of its tables, with names added where two terms share their label."""
    table = part.table(name)
    if "term" not in table.columns or table["term"].n_unique() == table["label"].n_unique():
        return table
    shared = pl.col("term").n_unique().over("label") > 1
    return table.with_columns(
        label=pl.when(shared).then(pl.format("{} ({})", "label", "term")).otherwise("label")
    )


@once
def roles_told(part: Part[Own]) -> pl.DataFrame:
    """The roles of what can be advised on: a trip's length is nobody's must-have."""
    rated = [driver.name for driver in part.labels.outline.drivers if driver.meaning.priority]
    roles = shown(part, "roles")
    return roles.filter(pl.col("term").is_in(rated)) if rated else roles


@once
def grid(part: Part[Own], table: str, column: str = "estimate") -> np.ndarray:
    """One column as terms x that table's levels, cuts or sides."""
    tidy = part.table(table)
    return tidy[column].cast(pl.Float64).to_numpy().reshape(tidy["term"].n_unique(), -1)
