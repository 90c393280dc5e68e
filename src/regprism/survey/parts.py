"""What a survey hands on: its segments' parts to the runner, and its outline to the report."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import polars as pl

from regprism.errors import InputError
from regprism.numerics.inference import benjamini_hochberg
from regprism.outline import DriverOutline, Metric, Outline
from regprism.runner import Labels, Part, Prepared
from regprism.survey.census import census_of
from regprism.survey.fit.survey import Survey
from regprism.survey.plan.replay import spelled_out

# The tables that may set a segment against everyone else, and how those columns' names start.
COMPARED = {"differences": "", "ratings": "", "model": "topline_"}


def outline_of(survey: Survey, metric: Metric) -> Outline:
    recipe, reader = survey.recipe, survey.recipe.reader
    drivers = (
        DriverOutline(d.name, d.meaning, d.control, d.categories.names if d.categories else ())
        for d in recipe.drivers
    )
    return Outline(
        outcome=recipe.outcome,
        levels=recipe.levels,
        metric=metric,
        drivers=tuple(drivers),
        offered=recipe.offered,
        weighted=reader.weights is not None,
        has_design=bool(reader.cluster or reader.strata),
        by=reader.by.label if reader.by else "",
        between=reader.by.labels[-1] if reader.by and reader.by.waves else "",
    )


def by_segment(
    survey: Survey, parts: Sequence[Part[Labels]]
) -> dict[str, Part[Labels] | InputError]:
    """From a part for each fitted segment: every segment's, or why it has none."""
    fitted: dict[str, Part[Labels] | InputError] = dict(survey.unfit)
    for segment, part in zip(survey.segments, parts, strict=True):
        if survey.recipe.segments and segment.rest is None:
            alone = "Too few other rows can be fitted to compare with, so differences are null."
            part = replace(part, notes=[*part.notes, alone])
        fitted[segment.name] = part
    names = survey.recipe.segments.names if survey.recipe.segments else fitted
    return {name: fitted[name] for name in names}


def prepared(
    survey: Survey,
    parts: Mapping[str, Part[Labels] | InputError],
    confidence: float,
    notes: Sequence[str] = (),
) -> Prepared[Labels]:
    """One outcome's parts, by segment. They were fitted in the same passes."""
    return Prepared(
        {name: partial(_unless_failed, part) for name, part in parts.items()},
        [*survey.notes, *notes],
        partial(_with_adjusted_differences, confidence),
        inferred=spelled_out(survey.recipe, survey.source, imputed=survey.imputations > 0),
        census=census_of(survey),
    )


def _unless_failed(part: Part[Labels] | InputError) -> Part[Labels]:
    if isinstance(part, InputError):
        raise part
    return part


def _with_adjusted_differences(
    confidence: float, parts: dict[str, Part[Labels]]
) -> dict[str, Part[Labels]]:
    """Every segment's differences from the rest are corrected together, family by family.

    A family's verdicts stand only if its best p-value also passes among the families' best. So
    alike segments are told apart no more often, however many things a report compares.
    """
    if not all("differences" in part.tables for part in parts.values()):
        return parts
    first = next(iter(parts.values()))
    families = {
        name: [part.stored(name)[f"{prefix}p_value"].to_numpy() for part in parts.values()]
        for name, prefix in COMPARED.items()
        if name in first.tables and f"{prefix}p_value" in first.stored(name).columns
    }
    within = [benjamini_hochberg(np.concatenate(p_values)) for p_values in families.values()]
    floors = benjamini_hochberg(np.array([np.fmin.reduce(p, initial=np.nan) for p in within]))
    for (name, p_values), adjusted, floor in zip(families.items(), within, floors, strict=True):
        pieces = np.split(np.maximum(adjusted, floor), np.cumsum(list(map(len, p_values)))[:-1])
        for segment, own in zip(parts, pieces, strict=True):
            verdicts = [
                pl.Series(f"{COMPARED[name]}p_adjusted", own),
                pl.Series(f"{COMPARED[name]}clear", own < 1 - confidence),
            ]
            part = parts[segment]
            parts[segment] = part.with_table(name, part.stored(name).hstack(verdicts))
    return parts
