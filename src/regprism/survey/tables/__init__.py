"""The tables that the survey analyses share."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import polars as pl

from regprism.errors import InputError
from regprism.numerics.inference import benjamini_hochberg
from regprism.runner import Labels, Part, Prepared
from regprism.survey.fit.sums import Survey
from regprism.survey.plan.choice.replay import spelled_out


def prepared(
    survey: Survey, parts: Sequence[Part[Labels]], confidence: float, notes: Sequence[str] = ()
) -> Prepared[Labels]:
    """One outcome's `parts`, one for each fitted segment. They were fitted in the same passes."""
    fitted: dict[str, Part[Labels] | InputError] = dict(survey.unfit)
    for segment, part in zip(survey.segments, parts, strict=True):
        if survey.recipe.segments and segment.rest is None:
            alone = "Too few other rows can be fitted to compare with, so differences are null."
            part = replace(part, notes=[*part.notes, alone])
        fitted[segment.name] = part
    names = survey.recipe.segments.names if survey.recipe.segments else fitted
    return Prepared(
        {name: partial(found, fitted[name]) for name in names},
        [*survey.notes, *notes],
        partial(with_adjusted_differences, confidence),
        inferred=spelled_out(survey.recipe, survey.source, imputed=survey.imputations > 0),
    )


def found(part: Part[Labels] | InputError) -> Part[Labels]:
    if isinstance(part, InputError):
        raise part
    return part


def with_adjusted_differences(
    confidence: float, parts: dict[str, Part[Labels]]
) -> dict[str, Part[Labels]]:
    """Every segment's differences from the rest are corrected together."""
    if not all("differences" in part.tables for part in parts.values()):
        return parts
    tables = [part.stored("differences") for part in parts.values()]
    adjusted = benjamini_hochberg(np.concatenate([each["p_value"].to_numpy() for each in tables]))
    pieces = np.split(adjusted, np.cumsum([each.height for each in tables])[:-1])
    tested = (
        table.hstack([pl.Series("p_adjusted", own), pl.Series("clear", own < 1 - confidence)])
        for table, own in zip(tables, pieces, strict=True)
    )
    return {
        name: part.with_table("differences", table)
        for (name, part), table in zip(parts.items(), tested, strict=True)
    }
