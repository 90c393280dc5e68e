"""Every fit of `drivers`, segment by segment."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from regprism.analyses.drivers.fit.coefficients import Coefficients, fit_coefficients
from regprism.analyses.drivers.fit.dissatisfiers import Dissatisfiers, Tails
from regprism.analyses.drivers.fit.gains import Gains, Lifts
from regprism.analyses.drivers.fit.importance import Importance, fit_importance
from regprism.analyses.drivers.fit.performance import Performance, contradictions, signs
from regprism.analyses.drivers.options import DriversOptions
from regprism.analyses.drivers.recipe import Players
from regprism.numerics import Bools
from regprism.outline import Metric
from regprism.parallel import one_blas_thread
from regprism.progress import tracked
from regprism.survey import (
    Driver,
    Roles,
    Segment,
    Survey,
    fit_roles,
    toplines,
)


@dataclass(frozen=True)
class DriversFit:
    """Of one segment. Importance and coefficients explain the metric, and the rest the outcome."""

    segment: Segment
    topline: dict[str, Any]
    importance: Importance
    coefficients: Coefficients
    performance: Performance
    contradicted: Bools  # for each term
    gains: Gains
    dissatisfiers: Dissatisfiers
    roles: Roles


def fit_drivers(
    survey: Survey,
    metric: Metric,
    players: Players,
    scenario: Sequence[tuple[Driver, float]],
    options: DriversOptions,
) -> tuple[list[DriversFit], list[str]]:
    """Each segment's fits, and notes on how they were made."""
    explained = survey if metric.name == "mean" else survey.explaining(np.array(metric.contrast))
    lifts, confidence = Lifts.of(survey, scenario), options.confidence
    with one_blas_thread():
        importance, notes = fit_importance(explained, players, options)
        tails, roles = Tails.of(survey), fit_roles(survey)
        scores, against = (
            toplines(explained, metric, confidence),
            contradictions(survey, confidence),
        )
        outcome_signs, metric_signs = signs(survey), signs(explained)
        fits = [
            DriversFit(
                segment,
                scores[k],
                importance[k],
                fit_coefficients(importance[k], metric_signs),
                Performance.of(survey, segment, players, outcome_signs),
                against[k],
                lifts.fit(segment),
                tails.fit(survey, segment),
                roles[k],
            )
            for k, segment in enumerate(tracked("Finding the gains", survey.segments))
        ]
    return fits, [*notes, *lifts.notes]
