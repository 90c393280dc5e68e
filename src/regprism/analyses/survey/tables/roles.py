"""The `roles` table, which `split` and `drivers` share."""

from dataclasses import replace

import numpy as np
import polars as pl

from regprism.analyses.survey.fit.sums import Segment, Survey
from regprism.numerics import roles
from regprism.parallel import one_blas_thread
from regprism.prose import quoted

LEAST_DRIVERS = 3
LEAST_PER_SIDE = 5
MOST_ROWS = 20_000  # of a sample: the largest size at which the test's error rates are measured
FIGURES = ("effect_low", "effect_high", "difference", "std_error", "p_value", "p_adjusted")


def roles_table(survey: Survey, segment: Segment) -> tuple[pl.DataFrame, list[str]]:
    """A row for each driver but the controls, and notes on those that have no role."""
    drivers = [driver for driver in survey.recipe.drivers if not driver.control]
    estimable = segment.sums.fits[0].estimable.tolist()
    judged = [k for k, d in enumerate(drivers) if not d.categories and d.terms[0] in estimable]
    figures = {name: np.full(len(drivers), np.nan) for name in FIGURES}
    role: list[str | None] = [None] * len(drivers)
    notes = []
    found = _judge(survey, segment, [estimable.index(drivers[k].terms[0]) for k in judged])
    if isinstance(found, str):
        notes.append(f"Roles are null: {found}.")
    else:
        for name, values in figures.items():
            values[judged] = getattr(found, name)
        for k, name in zip(judged, found.role, strict=True):
            role[k] = name
        if categorical := [driver.name for driver in drivers if driver.categories]:
            notes.append(f"A categorical driver has no role: {quoted(categorical)}.")
        if not survey.whole:
            most = min(MOST_ROWS, len(survey.rows_of()))
            notes.append(f"Roles come from at most {most:,} rows, drawn at random.")
    names = {"term": [d.name for d in drivers], "label": [d.label for d in drivers]}
    return pl.DataFrame({**names, **figures, "role": pl.Series(role, dtype=pl.String)}), notes


def role_cuts(survey: Survey) -> tuple[int, int] | None:
    """The levels just below the low cut and just below the high one, if there are two cuts."""
    return roles.end_cuts(survey.everyone.shares) if len(survey.recipe.levels) > 2 else None


def _rows_used(survey: Survey, segment: Segment) -> int:
    span = survey.rows_of().span(segment.index)
    return int(span.stop - span.start if survey.whole else min(span.stop - span.start, MOST_ROWS))


def _judge(survey: Survey, segment: Segment, judged: list[int]) -> roles.Roles | str:
    if (cuts := role_cuts(survey)) is None:
        return "an outcome with two levels has no separate ends"
    if len(judged) < LEAST_DRIVERS:
        return f"they compare drivers with each other, which takes {LEAST_DRIVERS} numeric ones"
    sets = survey.sample_of(segment)
    chosen = np.linspace(0, len(sets.base) - 1, _rows_used(survey, segment)).astype(int)
    rows, estimable = replace(sets.base, x=()).take(chosen), segment.sums.fits[0].estimable
    above = rows.level > np.array(cuts)[:, None]
    if min((~above[0]).sum(), above[1].sum()) < LEAST_PER_SIDE or (above[0] == above[1]).all():
        return f"an end of the scale has under {LEAST_PER_SIDE} people, or its middle has none"
    df = len(rows) - len(estimable) - 1
    if rows.cluster is not None:
        df = min(df, len(np.unique(rows.cluster)) - 1)
    if df < 1:
        return "there are too few rows or clusters to test them"
    each = (np.array([batch.x[term][chosen] for term in estimable], float) for batch in sets)
    with one_blas_thread():
        ends = roles.end_slopes(each, above, rows.weight, rows.cluster)
    return roles.judge(roles.EndSlopes(ends.slopes[judged], ends.covariance[judged]), df)
