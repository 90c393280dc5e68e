"""All the tidy tables of one segment, and the notes that go with them."""

from typing import Any

import polars as pl

from regprism.analyses.drivers.fit import Fitted
from regprism.analyses.drivers.tables.coefficients import Coefficients
from regprism.analyses.drivers.tables.dissatisfiers import Extremes
from regprism.analyses.drivers.tables.importance import (
    by_cut_table,
    differences_table,
    importance_table,
)
from regprism.analyses.survey.tables.model import model_row, rank_notes
from regprism.analyses.survey.tables.roles import roles_table


def tabulate(
    fit: Fitted, coefficients: Coefficients, extremes: Extremes
) -> tuple[dict[str, pl.DataFrame], list[str]]:
    survey, segment = fit.survey, fit.segment
    model = _model(fit, coefficients)
    made = {
        "model": (pl.DataFrame([model]), _rank_notes(fit)),
        "importance": importance_table(fit, model["clear"]),
        "importance_by_cut": by_cut_table(fit),
        "coefficients": coefficients.table(fit),
        "dissatisfiers": extremes.table(survey, segment),
        "roles": roles_table(survey, segment),
    }
    if survey.recipe.segments:
        made["differences"] = differences_table(fit)
    notes = [note for _, own in made.values() for note in own]
    return {name: table for name, (table, _) in made.items()}, notes


def _model(fit: Fitted, coefficients: Coefficients) -> dict[str, Any]:
    return model_row(fit.survey, fit.segment) | {
        "r_squared_drivers": fit.shapley.outcome.values.sum(),
        "ridge_k": coefficients.ridge_k,
        "p_value": fit.p_value,
        "clear": bool(fit.p_value < 1 - fit.confidence),
    }


def _rank_notes(fit: Fitted) -> list[str]:
    notes = rank_notes(fit.survey.recipe, fit.segment, "its ols coefficient and role are null")
    if notes:
        notes.append(
            "Copies of a driver share its importance equally. A constant has none, and its other "
            "figures are null."
        )
    return notes
