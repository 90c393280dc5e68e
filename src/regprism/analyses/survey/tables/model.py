"""Table columns, notes and sentences that `split` and `drivers` have in common."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import polars as pl

from regprism.analyses.segments import stacked
from regprism.analyses.survey.fit.sums import Segment, Survey
from regprism.numerics import least_squares
from regprism.numerics.inference import benjamini_hochberg
from regprism.prose import counted, listed, quoted
from regprism.recipe.survey import Recipe


def model_row(survey: Survey, segment: Segment) -> dict[str, Any]:
    fits = segment.sums.fits
    only_y = np.eye(len(survey.recipe.levels) + 1)[-1:]
    r_squared = float(np.mean([fit.r_squared(only_y) for fit in fits]))
    return {
        "n": segment.sums.n,
        "n_dropped": segment.n_dropped,
        "n_effective": fits[0].moments.effective_n,
        "r_squared": r_squared,
        "adj_r_squared": 1 - (1 - r_squared) * (segment.sums.n - 1) / fits[0].df,
        "mean": fits[0].moments.mean[-1],
        "imputations": len(fits) if survey.rows.imputer else 0,
    }


def joined_tables(
    survey: Survey, each: Sequence[Mapping[str, pl.DataFrame]]
) -> dict[str, pl.DataFrame]:
    """With `by`, tables gain a `segment` column, and differences are corrected all together."""
    if not survey.recipe.segments:
        return dict(each[0])
    named = dict(zip((segment.name for segment in survey.segments), each, strict=True))
    tables = {name: stacked({s: own[name] for s, own in named.items()}) for name in each[0]}
    adjusted = benjamini_hochberg(tables["differences"]["p_value"].to_numpy())
    return tables | {"differences": tables["differences"].with_columns(p_adjusted=adjusted)}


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
    return notes + [f"Constant, so {consequence}: {quoted(constant, most=40)}."] * bool(constant)


def segment_notes(survey: Survey, by_segment: Iterable[Sequence[str]]) -> list[str]:
    """Each note once, led by the segments that it applies to unless that is all of them."""
    said: dict[str, list[str]] = {}
    for segment, notes in zip(survey.segments, by_segment, strict=True):
        for note in notes:
            said.setdefault(note, []).append(segment.name)
    alone = [s.name for s in survey.segments if s.rest is None and survey.recipe.segments]
    return [
        note if len(names) == len(survey.segments) else f"In {quoted(names, most=20)}: {note}"
        for note, names in said.items()
    ] + [f"Too few other rows can be fitted to compare {quoted(alone)} with."] * bool(alone)


def scope(recipe: Recipe, model: pl.DataFrame) -> str:
    """Who was analysed."""
    reader, n, dropped = recipe.reader, int(model["n"].sum()), int(model["n_dropped"].sum())
    drivers = sum(not driver.control for driver in recipe.drivers)
    details = [f'weighted by "{reader.weights}"'] if reader.weights else []
    details += [f'clustered by "{reader.cluster}"'] if reader.cluster else []
    details += [f'stratified by "{reader.strata}"'] if reader.strata else []
    details += (
        [f'in {counted(model.height, "segment")} of "{recipe.segments_label}"'] if reader.by else []
    )
    sentences = [
        counted(n, "row")
        + f" of {n + dropped:,}" * bool(dropped)
        + " analysed"
        + f", {listed(details)}" * bool(details)
        + ".",
        f'The outcome is "{recipe.outcome_label}", with {counted(drivers, "driver")}.',
    ]
    if model["imputations"][0]:
        sentences.append("Gaps in the drivers were imputed.")
    return " ".join(sentences)
