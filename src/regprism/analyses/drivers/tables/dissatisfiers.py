"""The `dissatisfiers` table: whose failures mark the unhappy, and whose triumphs the happiest."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from regprism.analyses.drivers.tables.performance import ratings, signs
from regprism.analyses.survey.fit.sums import Segment, Survey
from regprism.numerics import Bools, Floats
from regprism.numerics.importance.dissatisfiers import key_drivers, nearest_tail, tails
from regprism.prose import quoted
from regprism.recipe.survey import Batch, Driver

ENDS = ("low", "high")
FIGURES = ("shapley", "reach", "noise", "cumulative", "cumulative_reach", "cumulative_noise")


@dataclass(frozen=True)
class Extremes:
    """What counts as each end, for the outcome and each driver. The same in every segment."""

    drivers: tuple[Driver, ...]  # without the controls
    levels: tuple[int, int]  # the last of the low end, and the first of the high end
    upward: Bools  # (ends, drivers): whether the end is the driver's high values
    edges: Floats  # (ends, drivers, 2): the last value inside the end, and the first outside

    @classmethod
    def of(cls, survey: Survey) -> "Extremes":
        drivers = tuple(driver for driver in survey.recipe.drivers if not driver.control)
        rows, shares = survey.rows_of(), survey.everyone.shares
        harms = signs(survey)[[driver.terms[0] for driver in drivers]] < 0
        edges = np.full((2, len(drivers), 2), np.nan)
        for index, driver in enumerate(drivers):
            if not driver.categories:
                values = ratings(driver, rows.x)
                given = ~np.isnan(values)
                edges[:, index] = tails(values[given], rows.weight[given])[
                    :: -1 if harms[index] else 1
                ]
        levels = nearest_tail(shares) - 1, len(shares) - nearest_tail(shares[::-1])
        return cls(drivers, levels, np.array([harms, ~harms]), edges)

    def table(self, survey: Survey, segment: Segment) -> tuple[pl.DataFrame, list[str]]:
        sets = survey.sample_of(segment)
        rows, notes = sets.base, []
        numeric = np.array([not driver.categories for driver in self.drivers])
        failures = list(zip(*map(self._inside, sets), strict=True))
        figures = np.full((len(FIGURES) + 1, len(self.drivers), len(ENDS)), np.nan)
        for end, people in enumerate((rows.level <= self.levels[0], rows.level >= self.levels[1])):
            if people.all() or not people.any():
                notes.append(
                    f"Dissatisfiers are null at the {ENDS[end]} end: all or none are there."
                )
                continue
            found = key_drivers(failures[end], people, rows.weight)
            cumulative = found.cumulative_reach, found.cumulative_noise
            each = found.shapley, found.reach, found.noise, np.subtract(*cumulative), *cumulative
            figures[:, numeric, end] = np.array([*each, found.key])[:, numeric]
        if not numeric.all():
            names = quoted(driver.name for driver in self.drivers if driver.categories)
            notes.append(f"A categorical has no bad end, so it is no dissatisfier (null): {names}.")
        if not survey.whole:
            notes.append(f"Dissatisfiers come from {len(survey.rows_of()):,} random rows.")
        table = {
            "term": [driver.name for driver in self.drivers for _ in ENDS],
            "label": [driver.label for driver in self.drivers for _ in ENDS],
            "end": ENDS * len(self.drivers),
            **{name: values.ravel() for name, values in zip(FIGURES, figures, strict=False)},
            "key": pl.Series(figures[-1].ravel(), nan_to_null=True).cast(pl.Boolean),
            "threshold": self.edges[..., 0].T.ravel(),
            "direction": np.where(self.upward, "or more", "or less").T.ravel().tolist(),
        }
        return pl.DataFrame(table), notes

    def _inside(self, batch: Batch) -> list[Bools]:
        """For each end, (rows, drivers). An imputed value counts as the answer nearest to it."""
        values = np.array(
            [batch.y * np.nan if d.categories else ratings(d, batch.x) for d in self.drivers]
        ).T
        return [
            np.where(upward, values > middle, values < middle)
            for upward, middle in zip(self.upward, self.edges.mean(axis=2), strict=True)
        ]
