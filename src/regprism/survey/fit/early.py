"""Moments taken during the profile, for the usual recipe. Where that holds, a pass is spared."""

from dataclasses import dataclass, replace

import numpy as np

from regprism.numerics import Floats, Ints
from regprism.numerics.moments import Moments, moments_of
from regprism.survey.plan.gaps import AFFORDABLE_LOSS
from regprism.survey.plan.levels import MOST_UNBANDED, level_of
from regprism.survey.plan.planning import Plan
from regprism.survey.plan.profile import Profile
from regprism.survey.plan.reader import Answers, Reader
from regprism.survey.plan.recipe import Batch, Recipe, complete


@dataclass(frozen=True)
class EarlySums:
    """Of the complete rows, with a term for each driver and a level for each outcome seen."""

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
