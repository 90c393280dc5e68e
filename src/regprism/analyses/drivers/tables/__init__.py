"""All the tidy tables of one segment, and the notes that go with them."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from regprism.analyses.drivers.tables.coefficients import readable_coefficients
from regprism.analyses.drivers.tables.dissatisfiers import Extremes
from regprism.analyses.drivers.tables.importance import Importance
from regprism.analyses.survey.tables.model import model_row, rank_notes
from regprism.analyses.survey.tables.roles import roles_table
from regprism.numerics import Floats
from regprism.prose import listed, quoted


@dataclass(frozen=True)
class Tabulated:
    tables: dict[str, pl.DataFrame]
    coefficients: Floats  # (1 + terms, methods)
    notes: list[str]


def tabulate(found: Importance, extremes: Extremes) -> Tabulated:
    survey, segment, lineup = found.survey, found.segment, found.lineup
    values = found.scores.outcome.values[:, 0]
    coefficients = readable_coefficients(survey, segment, lineup, values)
    dissatisfiers, dissatisfier_notes = extremes.table(survey, segment)
    roles, role_notes = roles_table(survey, segment)
    model = model_row(survey, segment) | {
        "r_squared_drivers": values.sum(),
        "ridge_k": coefficients.ridge_k,
    }
    tables = {
        "model": pl.DataFrame([model]),
        "importance": found.table(),
        "importance_by_cut": found.by_cut(),
        "coefficients": coefficients.table(survey.recipe),
        "dissatisfiers": dissatisfiers,
        "roles": roles,
    }
    notes = found.notes() + _term_notes(found, tables["importance"])
    if survey.recipe.segments:
        tables["differences"] = tests = found.differences()
        if found.own and found.rest and tests["p_value"].is_nan().any():
            notes.append("A share that is the same in every resample has a null test.")
    return Tabulated(tables, coefficients.estimates, notes + dissatisfier_notes + role_notes)


def _term_notes(found: Importance, importance: pl.DataFrame) -> list[str]:
    notes = rank_notes(found.survey.recipe, found.segment, "its ols coefficient and role are null")
    if notes:
        notes.append(
            "Copies of a driver share its importance equally. A constant has none, and its other "
            "figures are null."
        )
    if found.lineup.has_blocks:
        notes.append(
            "The shapley coefficients are null: they need a Shapley value for each term, and "
            "some terms are scored together."
        )
    lacking: dict[str, list[str]] = {}
    for figure in ("sign", "correlation", "mean", "score"):
        if (undefined := np.isnan(importance[figure].to_numpy())).any():
            lacking.setdefault(quoted(importance["term"].filter(undefined)), []).append(figure)
    return notes + [
        f"There is no one {listed(figures, joiner='or')} for {terms}, so that is null."
        for terms, figures in lacking.items()
    ]
