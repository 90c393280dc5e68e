"""Gains: what a better rating would add to each metric, and how much of that is luck."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import compress

import numpy as np

from regprism.analyses.drivers.recipe import rated_drivers
from regprism.numerics import Floats, ratio
from regprism.numerics.imputation import Pooled
from regprism.numerics.inference import t_quantile
from regprism.numerics.shrinkage import posterior_means
from regprism.outline import Metric
from regprism.progress import tracked
from regprism.prose import listed, plain
from regprism.survey import Driver, FittedResponse, ResponseModel, Survey, supported_metrics

MOST_ROWS = 20_000
SCENARIO = "scenario"

Scenario = Sequence[tuple[Driver, float]]  # ratings, and their points towards the good end


@dataclass(frozen=True)
class Lift:
    name: str
    label: str
    size: float
    points: Mapping[int, float]  # by term, in its own direction

    @classmethod
    def by_one(cls, name: str, label: str, drivers: Sequence[Driver]) -> "Lift":
        return cls(name, label, 1.0, _towards_good([(driver, 1.0) for driver in drivers]))

    @classmethod
    def of(cls, scenario: Scenario) -> "Lift":
        label = listed(f"{driver.label} {points:+g}" for driver, points in scenario)
        return cls(SCENARIO, label, np.nan, _towards_good(scenario))


@dataclass(frozen=True)
class Gains:
    """In one segment. NaN for a lift that has no slope."""

    lifts: Sequence[Lift]
    metrics: Sequence[Metric]
    pooled: Pooled  # (lifts, metrics)
    expected: Floats  # likewise, with the luck of the sample taken out
    share_lifted: Floats


@dataclass(frozen=True)
class GainModel:
    """One segment's fit, which gives the gains of any lift."""

    fit: FittedResponse | None  # None with too few rows
    metrics: Sequence[Metric]
    confidence: float
    luck: Mapping[int, Floats] = field(default_factory=dict)  # by term: in a point that it moves

    def gains(self, lifts: Sequence[Lift]) -> Gains:
        estimate, variance, df = np.full((3, len(lifts), len(self.metrics)), np.nan)
        lifted = np.full(len(lifts), np.nan)
        movable = self.fit.response.bases.keys() & self.fit.response.columns if self.fit else set()
        known = np.array([movable.issuperset(lift.points) for lift in lifts], bool)
        if self.fit and known.any():
            points = [lift.points for lift in compress(lifts, known)]
            gain, lifted[known] = self.fit.gains(points, self.metrics)
            estimate[known], variance[known], df[known] = gain.estimate, gain.variance, gain.df
        pooled = Pooled(estimate, variance, df)
        return self._less_luck(Gains(lifts, self.metrics, pooled, estimate, lifted))

    def shrunk(self, singles: Gains) -> tuple["GainModel", Gains]:
        """From the gains of one point on each rating: a model that knows their luck, and them."""
        pooled, good = singles.pooled, [1 if m.higher_is_better else -1 for m in self.metrics]
        known = np.all(pooled.variance > 0, axis=1)
        if not (self.fit and known.any()):
            return self, singles
        expected = pooled.estimate.copy()
        lifts, errors = list(compress(singles.lifts, known)), np.sqrt(pooled.variance[known])
        expected[known] = good * posterior_means(
            good * pooled.estimate[known], errors, _correlation(self.fit, lifts)
        )
        luck = (pooled.estimate - self._within_limits(expected, pooled))[known]
        by_term = {
            term: own / self.fit.response.distance(term, points)
            for lift, own in zip(lifts, luck, strict=True)
            for term, points in lift.points.items()
        }
        model = replace(self, luck=by_term)
        return model, model._less_luck(singles)

    def _less_luck(self, gains: Gains) -> Gains:
        """A lift has each of its ratings' luck, in proportion to how far it moves them."""
        if not (self.fit and self.luck):
            return gains
        expected = gains.pooled.estimate.copy()
        for own, lift in zip(expected, gains.lifts, strict=True):
            for term in lift.points.keys() & self.luck:
                own -= self.luck[term] * self.fit.response.distance(term, lift.points[term])
        return replace(gains, expected=self._within_limits(expected, gains.pooled))

    def _within_limits(self, expected: Floats, pooled: Pooled) -> Floats:
        """What the other ratings suggest never overrules a gain's own interval."""
        reach = t_quantile(pooled.df, self.confidence) * np.sqrt(pooled.variance)
        return np.asarray(np.clip(expected, pooled.estimate - reach, pooled.estimate + reach))


def fit_gains(survey: Survey, confidence: float) -> list[tuple[GainModel, Gains]]:
    """For each segment: its model, and the gains of one point on each rating."""
    singles = [Lift.by_one(d.name, d.label, [d]) for d in rated_drivers(survey.recipe.drivers)]
    responses, metrics = ResponseModel(survey, MOST_ROWS), supported_metrics(survey.recipe)
    found = []
    for segment in tracked("Finding the gains", survey.segments):
        response = responses.of(segment) if singles else None
        fit = response.fitted() if response and response.can_be_fitted else None
        model = GainModel(fit, metrics, confidence)
        found.append(model.shrunk(model.gains(singles)))
    return found


def gain_notes(survey: Survey, scenario: Scenario) -> list[str]:
    """Those that hold in every segment."""
    if not rated_drivers(survey.recipe.drivers):
        return ["There are no gains: no driver is a rating. `scale` makes one of a quantity."]
    notes = []
    if scenario:
        moves = listed(f'"{driver.name}" by {plain(points)}' for driver, points in scenario)
        notes.append(f"The scenario, whose lift is null, moves {moves} towards the good end.")
    if len(survey.rows_of()) > MOST_ROWS or not survey.whole:
        most = min(MOST_ROWS, len(survey.rows_of()))
        notes.append(f"Gains come from at most {most:,} of the rows.")
    return notes


def _correlation(fit: FittedResponse, lifts: Sequence[Lift]) -> Floats:
    """Of the gains' errors, in any metric, by the delta method in one imputation.

    A gain is about how far its lift moves the probit's index, times the mean density at the cuts.
    """
    response, answers, parameters = fit.response, fit.response.answers[0], fit.parameters[0]
    weight, design = response.sampling.weight, response.design(answers)
    moves = np.zeros((len(lifts), len(parameters)))
    for own, lift in zip(moves, lifts, strict=True):
        for term, points in lift.points.items():
            by_row = response.bases[term].moves(points).take(answers[term], axis=1)
            own[response.columns[term]] = by_row @ weight
    slopes, cuts = np.split(parameters, [len(design)])
    distance = slopes @ design - cuts[:, None]
    density = np.exp(-(distance**2) / 2) * weight
    fall = distance * density / density.sum()
    of_log_density = np.append(-design @ fall.sum(axis=0), fall.sum(axis=1))
    gradient = moves + np.outer(moves @ parameters, of_log_density)
    by_model = fit.covariances[0]  # with few clusters the sandwich is singular
    covariance = gradient @ by_model @ gradient.T
    spread = np.sqrt(covariance.diagonal())
    correlation = ratio(covariance, np.outer(spread, spread), 0.0)
    np.fill_diagonal(correlation, 1)  # a lift may move nobody in this imputation
    return correlation


def _towards_good(points: Scenario) -> dict[int, float]:
    """Upwards, where the good end is in doubt."""
    return {driver.terms[0]: by * (driver.meaning.sign or 1) for driver, by in points}
