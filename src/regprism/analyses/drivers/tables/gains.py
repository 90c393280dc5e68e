"""The `gains` table: what a better rating would add to each metric."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import compress

import numpy as np
import polars as pl

from regprism.numerics.inference import t_statistics
from regprism.prose import listed, plain, quoted
from regprism.survey.fit.sums import Segment, Survey
from regprism.survey.plan.metrics import Metric
from regprism.survey.plan.recipe import Driver
from regprism.survey.tables.response import FULL, ResponseModel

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
    """What is lifted and what is measured, which are the same in every segment."""

    model: ResponseModel
    lifts: Sequence[Lift]
    metrics: Sequence[Metric]
    confidence: float
    notes: Sequence[str]

    @classmethod
    def of(
        cls, survey: Survey, scenario: Sequence[tuple[Driver, float]], confidence: float
    ) -> "Gains":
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
        model, metrics = ResponseModel(survey, MOST_ROWS), Metric.supported(survey.recipe)
        return cls(model, lifts, metrics, confidence, notes)

    def table(self, segment: Segment) -> tuple[pl.DataFrame, list[str]]:
        response, notes = self.model.of(segment, FULL), []
        movable = response.curves.keys() & response.columns if response.can_be_fitted else set()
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
        tests = t_statistics(estimate, np.sqrt(variance), df, self.confidence)
        each = [lift for lift in self.lifts for _ in self.metrics]
        table = {
            "term": pl.Series("", [lift.name for lift in each], pl.String),
            "label": pl.Series("", [lift.label for lift in each], pl.String),
            "metric": pl.Series("", [m.name for m in self.metrics] * len(self.lifts), pl.String),
            "lift": np.array([lift.size for lift in each]),
            **tests,
            "clear": tests["p_value"] < 1 - self.confidence,
            "share_lifted": np.repeat(lifted, len(self.metrics)),
        }
        return pl.DataFrame(table), notes


def _towards_good(points: Sequence[tuple[Driver, float]]) -> dict[int, float]:
    """Upwards, where the good end is in doubt."""
    return {driver.terms[0]: by * (driver.meaning.sign or 1) for driver, by in points}
