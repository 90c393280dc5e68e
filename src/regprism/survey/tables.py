"""The tables, columns and notes that `split` and `drivers` have in common."""

from typing import Any

import numpy as np
import polars as pl

from regprism.numerics import least_squares
from regprism.prose import quoted
from regprism.survey.fit.roles import Roles
from regprism.survey.fit.survey import Segment, Survey
from regprism.survey.plan.recipe import Recipe

ROLE_FIGURES = ("effect_low", "effect_high", "difference", "std_error", "p_value", "p_adjusted")
ROLE_COLUMNS = {
    **dict.fromkeys(ROLE_FIGURES, pl.Float64),
    "role": pl.String,
    "route": pl.String,
    "linked": pl.Boolean,
    **dict.fromkeys(("bend", "bend_std_error", "bend_p_adjusted"), pl.Float64),
    "bend_visible": pl.Boolean,
}


def model_row(survey: Survey, segment: Segment, scores: dict[str, Any]) -> dict[str, Any]:
    """`scores` are the segment's `outcome_scores`."""
    fits = segment.sums.fits
    r_squared = float(np.mean([fit.r_squared(fit.only_y) for fit in fits]))
    return {
        "n": segment.sums.n,
        "n_dropped": segment.n_dropped,
        "n_effective": fits[0].moments.effective_n,
        "r_squared": r_squared,
        "adj_r_squared": 1 - (1 - r_squared) * (segment.sums.n - 1) / fits[0].df,
        "mean": scores["mean"],
        "imputations": survey.imputations,
        **scores,
    }


def rank_notes(recipe: Recipe, segment: Segment, consequence: str) -> list[str]:
    """Name each constant term, and what each redundant one duplicates."""
    fit, terms = segment.sums.fits[0], recipe.terms
    notes, constant = [], []
    for term in np.setdiff1d(np.arange(len(terms)), fit.estimable):
        if len(parts := least_squares.made_of(fit, term)):
            verb = "duplicates" if len(parts) == 1 else "is an exact combination of"
            notes.append(
                f'"{terms[term]}" {verb} {quoted(terms[k] for k in parts)}, so {consequence}.'
            )
        else:
            constant.append(terms[term])
    if constant:
        notes.append(f"Constant, so {consequence}: {quoted(constant, most=40)}.")
    return notes


def roles_table(recipe: Recipe, roles: Roles) -> pl.DataFrame:
    """A row for each driver but the controls."""
    drivers = [driver for driver in recipe.drivers if not driver.control]
    place = {term: at for at, term in enumerate(roles.judged)}
    table: dict[str, Any] = {"term": [d.name for d in drivers], "label": [d.label for d in drivers]}
    for name, kind in ROLE_COLUMNS.items():
        values = [*roles.figures[name].tolist(), None] if place else [None]
        table[name] = pl.Series(name, [values[place.get(d.terms[0], -1)] for d in drivers], kind)
    return pl.DataFrame(table)
