"""The second reduction: each segment's moments, and the regressions that follow from them."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from regprism.numerics import Floats, Ints, least_squares
from regprism.numerics.least_squares import Regression
from regprism.numerics.moments import Moments, moments_of
from regprism.outline import MOST_UNBANDED, level_of
from regprism.progress import tracked
from regprism.survey.fit.gaps import Imputations
from regprism.survey.plan.gaps import AFFORDABLE_LOSS
from regprism.survey.plan.planning import Plan
from regprism.survey.plan.profile import Profile
from regprism.survey.plan.reader import Answers, Reader
from regprism.survey.plan.recipe import Batch, Recipe, complete


@dataclass(frozen=True)
class SegmentSums:
    """Of one segment, or of several together."""

    moments: tuple[Moments, ...]  # for each imputation; columns are terms, levels and y
    level_rows: Ints
    answered: Ints  # for each term, rows that were not imputed

    def __add__(self, other: "SegmentSums") -> "SegmentSums":
        moments = tuple(a + b for a, b in zip(self.moments, other.moments, strict=True))
        return SegmentSums(
            moments, self.level_rows + other.level_rows, self.answered + other.answered
        )

    def explaining(self, metric: Floats) -> "SegmentSums":
        change = np.eye(len(self.moments[0].cross))
        change[-1, -len(metric) :] = metric
        return replace(self, moments=tuple(moments.transformed(change) for moments in self.moments))

    @property
    def n(self) -> int:
        return self.moments[0].n

    @cached_property
    def fits(self) -> tuple[Regression, ...]:
        return tuple(least_squares.fit(moments, len(self.answered)) for moments in self.moments)

    @property
    def shares(self) -> Floats:
        """The weighted share of each level."""
        return self.moments[0].mean[len(self.answered) : -1]

    @property
    def correlations(self) -> Floats:
        """Of each term with the outcome."""
        imputed = [least_squares.correlations(one, len(self.answered)) for one in self.moments]
        return np.asarray(np.mean(imputed, axis=0))


def sums_by_segment(segments: int, levels: int, sets: Imputations) -> list[SegmentSums]:
    spans = [sets.base.span(segment) for segment in range(segments)]
    moments = [
        [moments_of(batch.take(span), levels) for span in tracked("Summing the rows", spans)]
        for batch in tracked("Summing the rows", sets)
    ]
    answered = np.outer([span.stop - span.start for span in spans], np.ones(len(sets.base.x), int))
    for term, rows, _ in sets.cells:
        answered[:, term] -= np.bincount(sets.base.segment[rows], minlength=segments)
    return [
        SegmentSums(imputed, np.bincount(sets.base.level[span], minlength=levels), count)
        for imputed, span, count in zip(zip(*moments, strict=True), spans, answered, strict=True)
    ]


def add_pairwise(left: list[Any], right: list[Any]) -> list[Any]:
    """A `merge` for lists of things that add."""
    return [a + b for a, b in zip(left, right, strict=True)]


@dataclass(frozen=True)
class EarlySums:
    """Moments taken during the profile, which spare a pass where the usual recipe holds.

    They are of the complete rows, with a term for each driver and a level for each outcome seen.
    """

    values: Floats
    moments: Moments
    level_rows: Ints

    @classmethod
    def of(cls, reader: Reader, answers: Answers, profile: Profile) -> "EarlySums | None":
        ticks = any(reader.meanings[name].options for name in reader.drivers)
        if ticks or reader.categorical or reader.not_applicable or reader.by:
            return None
        if profile.values is None or len(profile.values) > MOST_UNBANDED:
            return None
        rows = complete(answers, list(filter(profile.gaps, reader.drivers)))
        if len(rows) < (1 - AFFORDABLE_LOSS) * len(answers):
            return None
        values, y = np.array(sorted(profile.values)), rows.values(reader.outcome).astype(float)
        level, x = level_of(y, values.tolist()), list(map(rows.values, reader.drivers))
        nowhere = np.zeros(len(y), np.int8)
        batch = Batch(x, y, level, reader.weights_of(rows), nowhere, nowhere, None, rows.row)
        return cls(values, moments_of(batch, len(values)), np.bincount(level, None, len(values)))

    def __add__(self, other: "EarlySums") -> "EarlySums":
        values = np.union1d(self.values, other.values)
        left, right = self._with_levels(values), other._with_levels(values)
        return EarlySums(values, left.moments + right.moments, left.level_rows + right.level_rows)

    def serves(self, planned: Plan, recipe: Recipe) -> bool:
        all_kept = len(recipe.drivers) == len(planned.profile.ranges) - 1 == len(recipe.terms)
        levels = [level.high for level in recipe.levels.each]
        return all_kept and not planned.imputes and np.array_equal(self.values, levels)

    def _with_levels(self, values: Floats) -> "EarlySums":
        if len(values) == len(self.values):
            return self
        terms = len(self.moments.cross) - len(self.values) - 1
        at = np.searchsorted(values, self.values)
        change = np.eye(terms + len(values) + 1)[:, np.r_[:terms, terms + at, -1]]
        rows = np.bincount(at, self.level_rows, len(values)).astype(int)
        return replace(self, moments=self.moments.transformed(change), level_rows=rows)
