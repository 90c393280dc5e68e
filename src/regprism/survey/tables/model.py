"""The columns and notes that `split` and `drivers` have in common."""

from typing import Any

import numpy as np

from regprism.numerics import least_squares
from regprism.prose import quoted
from regprism.survey.fit.sums import Segment, Survey
from regprism.survey.plan.metrics import Metric
from regprism.survey.plan.recipe import Recipe


def model_row(survey: Survey, segment: Segment) -> dict[str, Any]:
    fits = segment.sums.fits
    r_squared = float(np.mean([fit.r_squared(fit.only_y) for fit in fits]))
    row = {
        "n": segment.sums.n,
        "n_dropped": segment.n_dropped,
        "n_effective": fits[0].moments.effective_n,
        "r_squared": r_squared,
        "adj_r_squared": 1 - (1 - r_squared) * (segment.sums.n - 1) / fits[0].df,
        "mean": fits[0].moments.mean[-1],
        "imputations": survey.imputations,
    }
    if survey.recipe.levels.nps:
        row["nps"] = np.array(Metric.of("nps", survey.recipe).contrast[:-1]) @ segment.sums.shares
    return row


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
