"""The analysed rows as numeric batches, from memory, a stream or a cluster alike."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import polars as pl

from regprism.numerics import Floats
from regprism.parallel import one_blas_thread
from regprism.reading.source import Source, Sum
from regprism.survey.fit.gaps import Imputations, Imputer
from regprism.survey.plan.recipe import Recipe


@dataclass(frozen=True)
class Respondents:
    source: Source
    recipe: Recipe
    imputer: Imputer | None
    sample: Imputations  # a bounded random sample
    whole: bool  # the sample is every row
    metric: Floats | None  # the combination of [levels, y] that stands in for y

    @property
    def imputations(self) -> int:
        """0 if no gap was filled."""
        return len(self.sample) if self.imputer else 0

    def reduce(
        self, per_batch: Callable[[Imputations], Sum], merge: Callable[[Sum, Sum], Sum]
    ) -> Sum:
        """Like Source.reduce, over numeric batches. A gap gets the same values in every pass."""
        on_frame = partial(_on_frame, self.recipe, self.imputer, self.metric, per_batch)
        with one_blas_thread():
            if self.whole:
                return per_batch(self.sample)
            return self.source.reduce(self.recipe.reader.columns, on_frame, merge)


def _on_frame(
    recipe: Recipe,
    imputer: Imputer | None,
    metric: Floats | None,
    per_batch: Callable[[Imputations], Sum],
    frame: pl.DataFrame,
    start: int,
) -> Sum:
    batch = recipe.batch(recipe.reader.read(frame, start)[0])
    sets = imputer.complete(batch) if imputer else Imputations(batch)
    return per_batch(sets if metric is None else with_metric(sets, metric))


def with_metric(sets: Imputations, metric: Floats) -> Imputations:
    rows = sets.base
    return replace(sets, base=replace(rows, y=metric[rows.level] + metric[-1] * rows.y))
