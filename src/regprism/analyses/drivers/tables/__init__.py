"""All the tidy tables of each segment, and the notes that go with them."""

from collections.abc import Iterator, Sequence

import polars as pl

from regprism.analyses.drivers.fit import Fitted
from regprism.analyses.drivers.tables.coefficients import Coefficients, readable_coefficients
from regprism.analyses.drivers.tables.dissatisfiers import Extremes
from regprism.analyses.drivers.tables.gains import Gains
from regprism.analyses.drivers.tables.importance import (
    by_cut_table,
    differences_table,
    importance_table,
)
from regprism.analyses.drivers.tables.performance import Standing, signs
from regprism.analyses.drivers.tables.priorities import contradictions
from regprism.analyses.drivers.tables.toplines import toplines
from regprism.progress import progress
from regprism.survey.plan.metrics import Metric
from regprism.survey.tables.model import model_row, rank_notes
from regprism.survey.tables.roles import role_tables


def tabulate(
    fits: Sequence[Fitted], metric: Metric, extremes: Extremes, gains: Gains
) -> Iterator[tuple[dict[str, pl.DataFrame], list[str], Coefficients]]:
    """The fits explain the metric. Signs, roles, dissatisfiers and gains are of the outcome."""
    survey, explained = gains.model.survey, fits[0].survey
    outcome_signs, metric_signs = signs(survey), signs(explained)
    scores = toplines(explained, metric, fits[0].confidence)
    against = contradictions(survey, fits[0].confidence)
    each = zip(fits, survey.segments, role_tables(survey), scores, against, strict=True)
    with progress("Making the tables", len(fits)) as advance:
        for fit, segment, roles, topline, contradicted in each:
            coefficients = readable_coefficients(fit, metric_signs)
            standing = Standing.of(survey, segment, fit.players, outcome_signs)
            importance, notes, lines = importance_table(fit, standing, contradicted)
            model = model_row(explained, fit.segment) | {
                "mean": segment.sums.moments[0].mean[-1],
                "r_squared_drivers": fit.shapley.outcome.values.sum(),
                "ridge_k": coefficients.ridge_k,
                "p_value": fit.p_value,
                "clear": fit.beats_chance,
            }
            made = {
                "model": (pl.DataFrame([model | topline | lines]), _rank_notes(fit)),
                "importance": (importance, notes),
                "gains": gains.table(segment),
                "importance_by_cut": by_cut_table(fit),
                "coefficients": coefficients.table(fit),
                "dissatisfiers": extremes.table(survey, segment),
                "roles": roles,
            }
            if survey.recipe.segments:
                made["differences"] = differences_table(fit)
            notes = [note for _, own in made.values() for note in own]
            yield {name: table for name, (table, _) in made.items()}, notes, coefficients
            advance(1)


def _rank_notes(fit: Fitted) -> list[str]:
    notes = rank_notes(fit.survey.recipe, fit.segment, "its ols coefficient and role are null")
    if notes:
        notes.append(
            "Copies of a driver share its importance equally. A constant has none, and its other "
            "figures are null."
        )
    return notes
