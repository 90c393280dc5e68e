"""Every fit of `drivers`, segment by segment."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from regprism.analyses.drivers.fit.coefficients import Coefficients, fit_coefficients
from regprism.analyses.drivers.fit.dissatisfiers import Dissatisfiers, Tails
from regprism.analyses.drivers.fit.gains import (
    GainModel,
    Gains,
    Lift,
    Scenario,
    fit_gains,
    gain_notes,
)
from regprism.analyses.drivers.fit.importance import Importance, ImportancePlan
from regprism.analyses.drivers.fit.performance import Performance, contradictions, signs
from regprism.analyses.drivers.fit.ratings import rating_scores, tabulated
from regprism.analyses.drivers.options import DriversOptions
from regprism.analyses.drivers.recipe import Players, rated_drivers
from regprism.lazy import Lazy
from regprism.numerics import Bools
from regprism.outline import Metric
from regprism.parallel import both, one_blas_thread
from regprism.progress import tracked
from regprism.survey import Roles, Survey, Toplines, fit_roles, outcome_scores, toplines


@dataclass(frozen=True, kw_only=True)
class DriversFit:
    """Of one segment. Importance and coefficients explain the metric, and the rest the outcome."""

    metric: Metric
    scores: dict[str, Any]  # of the outcome
    topline: dict[str, Any]  # of the metric
    ratings: Toplines  # each one's mean, and then its top box
    importance: Importance
    coefficients: Coefficients
    performance: Performance
    contradicted: Bools  # for each term
    gain_model: GainModel
    gains: Gains  # of one point on each rating
    group_gains: Gains  # and on all the ratings of each group
    scenario: Gains
    tails: Tails
    dissatisfiers: Callable[[], Dissatisfiers]  # nothing else needs these two, so they wait
    roles: Callable[[], Roles]


def fit_drivers(
    survey: Survey, metric: Metric, players: Players, scenario: Scenario, options: DriversOptions
) -> tuple[list[DriversFit], list[str]]:
    """Each segment's fits, and notes on how they were made."""
    explained = survey if metric.name == "mean" else survey.explaining(np.array(metric.contrast))
    groups = [
        Lift.by_one(player.name, player.label, player.drivers)
        for player in players.each
        if len(rated_drivers(player.drivers)) == len(player.drivers) > 1
    ]
    of_ratings, fits = partial(rating_scores, tabulated(survey.recipe.drivers)), []
    with one_blas_thread():
        plan = ImportancePlan.of(explained, players, options)
        of_gains = partial(fit_gains, survey, options.confidence)
        shared, gains = both(plan.fit, of_gains, at_once=plan.wide)
        importance, notes = shared
        scores = outcome_scores(survey)
        scored = toplines(survey, metric, of_ratings, options.confidence)
        contradicted = contradictions(survey, options.confidence)
        tails, roles = Tails.of(survey), Lazy(partial(fit_roles, survey))
        outcome_signs, metric_signs = signs(survey), signs(explained)
        for k, segment in enumerate(tracked("Fitting", survey.segments)):
            (topline, ratings), (model, singles) = scored[k], gains[k]
            fit = DriversFit(
                metric=metric,
                scores=scores[k],
                topline=topline,
                ratings=ratings,
                importance=importance[k],
                coefficients=fit_coefficients(importance[k], metric_signs),
                performance=Performance.of(survey, segment, players, outcome_signs),
                contradicted=contradicted[k],
                gain_model=model,
                gains=singles,
                group_gains=model.gains(groups),
                scenario=model.gains([Lift.of(scenario)] if scenario else []),
                tails=tails,
                dissatisfiers=partial(tails.fit, survey, segment),
                roles=partial(_of_segment, roles, k),
            )
            fits.append(fit)
    return fits, [*notes, *gain_notes(survey, scenario)]


def _of_segment(roles: Callable[[], list[Roles]], index: int) -> Roles:
    return roles()[index]
