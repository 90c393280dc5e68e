"""The stored recipe, replayed on new rows."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import polars as pl

from regprism.codebook import USUAL_CODES
from regprism.errors import InputError
from regprism.numerics import Floats
from regprism.prose import listed, plain
from regprism.reading.names import find
from regprism.reading.source import Source
from regprism.rows.collecting import refuse_infinities, refuse_strays
from regprism.rows.free_text import is_stray
from regprism.rows.grid import ITEM, Grid, Stacked, stack
from regprism.runner import Parts
from regprism.survey.fit.survey import Survey
from regprism.survey.plan.reader import Answers, Tallies
from regprism.survey.plan.recipe import Recipe


def predict(parts: Parts[Any], new: Source) -> pl.DataFrame:
    """With several outcomes, each column's name starts with its outcome's."""
    predictors = {key.outcome: part.model for key, part in parts.done.items()}
    if "outcome" not in parts.keys:
        return pl.DataFrame(parts.first.model(new))
    columns = {}
    for outcome, predictor in predictors.items():
        for column in predictor(new):
            own = column.name in predictor.names
            columns[f"{outcome}_{column.name}" if own else column.name] = column
    return pl.DataFrame(columns)


@dataclass(frozen=True)
class Predictor:
    """Linear predictions. A row with a gap, an unknown category or an unfitted segment is null."""

    recipe: Recipe
    grid: Grid | None
    names: Sequence[str]
    models: Mapping[int, Floats]  # by segment

    @classmethod
    def of(
        cls, survey: Survey, names: Sequence[str], coefficients: Sequence[Floats]
    ) -> "Predictor":
        """`coefficients` is (1 + terms) x names for each segment, with the intercept first."""
        source = survey.source
        models = {
            segment.index: np.nan_to_num(model)
            for segment, model in zip(survey.segments, coefficients, strict=True)
        }
        grid = source.grid if isinstance(source, Stacked) else None
        return cls(replace(survey.recipe, design=None), grid, names, models)

    def __call__(self, source: Source) -> pl.DataFrame:
        reader = self.recipe.reader
        reader = replace(reader, cleaning=replace(reader.cleaning, decimal=source.decimal))
        needed = [*reader.drivers, *(reader.by.columns if reader.by else ())]
        wide = self.grid is not None and not set(needed) <= set(source.names)
        if self.grid and wide:
            cells = {name: row for name, row in self.grid.cells.items() if name in needed}
            source = stack(source, replace(self.grid, cells=cells))
        found_as = {name: find(name, source.names) for name in needed}
        source = source.naming(found_as[name] for name in reader.as_names if name in found_as)
        raw, found = source.collect(list(dict.fromkeys(found_as.values()))), Tallies()
        frame = pl.DataFrame({name: raw[column] for name, column in found_as.items()})
        answers = Answers(np.arange(frame.height), reader.predictors(frame, found))
        written_in = [name for name, each in reader.meanings.items() if each.stray_cells]
        refuse_strays(
            Counter(
                {
                    k: n
                    for k, n in found.strays.items()
                    if k[0] not in written_in or not is_stray(k[1], n)
                }
            )
        )
        self._refuse_codes(answers)
        x = self.recipe.encode(answers)
        refuse_infinities(
            {n: int(np.isinf(v).sum()) for n, v in zip(self.recipe.terms, x, strict=True)}
        )
        segment = self.recipe.segment_of(answers)
        predicted = np.full((frame.height, len(self.names)), np.nan)
        for index, coefficients in self.models.items():
            rows = np.flatnonzero(segment == index)
            terms = np.array([term[rows] for term in x], float)
            predicted[rows] = coefficients[0] + terms.T @ coefficients[1:]
        table = pl.DataFrame(dict(zip(self.names, predicted.T, strict=True)))
        return source.collect([ITEM]).hstack(table) if wide else table

    def _refuse_codes(self, answers: Answers) -> None:
        """A 99 among new ratings is no more a rating than it would have been in the fit."""
        for driver in self.recipe.drivers:
            if driver.meaning.kind != "quantity" and not driver.categories:
                values = answers.values(driver.name)
                low, high = driver.meaning.ends or (driver.low, driver.high)
                far = np.unique(values[(values < low - 1) | (values > high + 2)])
                if codes := [plain(value) for value in far if value in USUAL_CODES]:
                    raise InputError(
                        f'Column "{driver.name}" holds {listed(codes)}, but was fitted on '
                        f"{plain(driver.low)} to {plain(driver.high)}. Empty those cells, or fit "
                        "with that code in `na`.",
                        column=driver.name,
                    )
