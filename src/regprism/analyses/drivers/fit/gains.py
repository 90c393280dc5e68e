"""Lifts: what a better rating would add to each metric."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import compress

import numpy as np

from regprism.numerics import Floats
from regprism.numerics.imputation import Pooled
from regprism.outline import Metric
from regprism.prose import listed, plain, quoted
from regprism.survey import Driver, ResponseModel, Segment, Survey, supported_metrics

MOST_ROWS = 20_000
SCENARIO = "scenario"


@dataclass(frozen=True)
class Lift:
    name: str
    label: str
    size: float
    points: Mapping[int, float]  # by term, in its own direction


@dataclass(frozen=True)
class Gains:
    """Of one segment. NaN for a lift that has no slope."""

    lifts: Sequence[Lift]
    metrics: Sequence[Metric]
    pooled: Pooled  # (lifts, metrics)
    share_lifted: Floats
    notes: list[str]


@dataclass(frozen=True)
class Lifts:
    """What is lifted and what is measured, which are the same in every segment."""

    model: ResponseModel
    lifts: Sequence[Lift]
    metrics: Sequence[Metric]
    notes: Sequence[str]

    @classmethod
    def of(cls, survey: Survey, scenario: Sequence[tuple[Driver, float]]) -> "Lifts":
        rated = [d for d in survey.recipe.drivers if d.meaning.priority and not d.control]
        lifts, notes = [Lift(d.name, d.label, 1.0, _towards_good([(d, 1.0)])) for d in rated], []
        if scenario:
            label = listed(f"{driver.label} {points:+g}" for driver, points in scenario)
            lifts.append(Lift(SCENARIO, label, np.nan, _towards_good(scenario)))
            moves = listed(f'"{driver.name}" by {plain(points)}' for driver, points in scenario)
            notes.append(f"The scenario, whose lift is null, moves {moves} towards the good end.")
        if not lifts:
            notes.append(
                "There are no gains: no driver is a rating. `scale` makes one of a quantity."
            )
        elif len(survey.rows_of()) > MOST_ROWS or not survey.whole:
            most = min(MOST_ROWS, len(survey.rows_of()))
            notes.append(f"Gains come from at most {most:,} of the rows.")
        model, metrics = ResponseModel(survey, MOST_ROWS), supported_metrics(survey.recipe)
        return cls(model, lifts, metrics, notes)

    def fit(self, segment: Segment) -> Gains:
        response, notes = self.model.of(segment), []
        movable = response.bases.keys() & response.columns if response.can_be_fitted else set()
        known = np.array([movable.issuperset(lift.points) for lift in self.lifts], bool)
        estimate, variance, df = np.full((3, len(self.lifts), len(self.metrics)), np.nan)
        lifted = np.full(len(self.lifts), np.nan)
        if known.any():
            points = [lift.points for lift in compress(self.lifts, known)]
            gain, lifted[known] = response.gains(points, self.metrics)
            estimate[known], variance[known], df[known] = gain.estimate, gain.variance, gain.df
        if self.lifts and not response.can_be_fitted:
            notes.append("Gains are null: there are too few rows or clusters.")
        elif not known.all():
            names = quoted(lift.name for lift in compress(self.lifts, ~known))
            notes.append(f"Gains are null for what has no slope of its own: {names}.")
        return Gains(self.lifts, self.metrics, Pooled(estimate, variance, df), lifted, notes)


def _towards_good(points: Sequence[tuple[Driver, float]]) -> dict[int, float]:
    """Upwards, where the good end is in doubt."""
    return {driver.terms[0]: by * (driver.meaning.sign or 1) for driver, by in points}
