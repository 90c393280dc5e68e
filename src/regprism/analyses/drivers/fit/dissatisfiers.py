"""Key dissatisfiers: whose failures mark the unhappy, and whose triumphs the happiest."""

from dataclasses import dataclass

import numpy as np

from regprism.numerics import Bools, Floats
from regprism.numerics.importance.dissatisfiers import key_drivers, nearest_tail, tails
from regprism.prose import quoted
from regprism.survey import Batch, Driver, Segment, Survey

ENDS = ("low", "high")
FIGURES = ("shapley", "reach", "noise", "cumulative", "cumulative_reach", "cumulative_noise", "key")


@dataclass(frozen=True)
class Dissatisfiers:
    """Of one segment."""

    figures: dict[str, Floats]  # each (drivers, ends); `key` is 1 or 0
    notes: list[str]


@dataclass(frozen=True)
class Tails:
    """What counts as each end, for the outcome and each driver. The same in every segment."""

    drivers: tuple[Driver, ...]  # without the controls
    judged: Bools  # those that have a bad end
    levels: tuple[int, int]  # the level nearest the middle among the unhappy, and the delighted
    upward: Bools  # (ends, drivers): whether the end is the driver's high values
    edges: Floats  # (ends, drivers, 2): the last value inside the end, and the first outside

    @classmethod
    def of(cls, survey: Survey) -> "Tails":
        drivers = tuple(driver for driver in survey.recipe.drivers if not driver.control)
        rows, shares = survey.rows_of(), survey.everyone.shares
        way = np.array([0 if driver.categories else driver.meaning.sign for driver in drivers])
        # Age or distance is nobody's failure. It counts only where there is nothing else.
        facts = np.array([d.meaning.kind == "quantity" and not d.meaning.priority for d in drivers])
        judged = (way != 0) & ~(facts & np.any(way[~facts]))
        edges = np.full((2, len(drivers), 2), np.nan)
        for index in np.flatnonzero(judged):
            values = drivers[index].ratings(rows.x)
            given = ~np.isnan(values)
            edges[:, index] = tails(values[given], rows.weight[given])[:: way[index]]
        low, high = nearest_tail(shares) - 1, len(shares) - nearest_tail(shares[::-1])
        levels = (high, low) if survey.recipe.outcome.sign < 0 else (low, high)
        return cls(drivers, judged, levels, np.array([way < 0, way >= 0]), edges)

    def fit(self, survey: Survey, segment: Segment) -> Dissatisfiers:
        sets, way = survey.sample_of(segment), survey.recipe.outcome.sign
        rows, notes = sets.base, []
        failures = list(zip(*map(self._inside, sets), strict=True))
        figures = np.full((len(FIGURES), len(self.drivers), len(ENDS)), np.nan)
        for end, outward in enumerate((-way, way)):
            people = (rows.level - self.levels[end]) * outward >= 0
            if not way:
                notes.append("Dissatisfiers are null: the outcome's good end is in doubt.")
            elif people.all() or not people.any():
                notes.append(
                    f"Dissatisfiers are null at the {ENDS[end]} end: all or none are there."
                )
            else:
                found = key_drivers(failures[end], people, rows.weight)
                values = np.array([getattr(found, name) for name in FIGURES])
                figures[:, self.judged, end] = values[:, self.judged]
        if not self.judged.all():
            names = quoted(self.drivers[index].name for index in np.flatnonzero(~self.judged))
            notes.append(f"What has no bad end to avoid is no dissatisfier (null): {names}.")
        if not survey.whole:
            notes.append(f"Dissatisfiers come from {len(survey.rows_of()):,} random rows.")
        return Dissatisfiers(dict(zip(FIGURES, figures, strict=True)), notes)

    def _inside(self, batch: Batch) -> list[Bools]:
        """For each end, (rows, drivers). An imputed value counts as the answer nearest to it."""
        values = np.array(
            [batch.y * np.nan if d.categories else d.ratings(batch.x) for d in self.drivers]
        ).T
        return [
            np.where(upward, values > middle, values < middle)
            for upward, middle in zip(self.upward, self.edges.mean(axis=2), strict=True)
        ]
