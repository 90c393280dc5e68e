"""The `roles` table, which `split` and `drivers` share."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import polars as pl

from regprism.numerics import Bools, Floats, roles
from regprism.numerics.imputation import pool
from regprism.numerics.response import Sampling
from regprism.parallel import one_blas_thread
from regprism.progress import tracked
from regprism.prose import quoted
from regprism.survey.fit.sums import Segment, Survey
from regprism.survey.plan.recipe import Batch
from regprism.survey.tables.response import BENT, ResponseModel, thinned

LEAST_DRIVERS = 3
LEAST_PER_SIDE = 5
MOST_ROWS, MOST_ROWS_FOR_BENDS = 20_000, 6000  # the largest at which error rates are measured
CROWDED = 1 / 3  # the share at one end of a scale past which a bend seldom shows
FIGURES = ("effect_low", "effect_high", "difference", "std_error", "p_value", "p_adjusted")
COLUMNS = {
    **dict.fromkeys(FIGURES, pl.Float64),
    "role": pl.String,
    "route": pl.String,
    "linked": pl.Boolean,
    **dict.fromkeys(("bend", "bend_std_error", "bend_p_adjusted"), pl.Float64),
    "bend_visible": pl.Boolean,
}


def role_tables(survey: Survey) -> list[tuple[pl.DataFrame, list[str]]]:
    """For each segment: a row for each driver but the controls, and notes on what is null."""
    model, cuts = ResponseModel(survey, MOST_ROWS_FOR_BENDS), role_cuts(survey)
    with one_blas_thread():
        return [_table(model, each, cuts) for each in tracked("Finding the roles", survey.segments)]


def role_cuts(survey: Survey) -> tuple[int, int] | None:
    """The cut near the bad end and the one near the good end, each by the level just below it."""
    shares = survey.everyone.shares
    if len(shares) < 3:
        return None
    if survey.recipe.outcome.sign >= 0:
        return roles.end_cuts(shares)
    bad, good = roles.end_cuts(shares[::-1])
    return len(shares) - 2 - bad, len(shares) - 2 - good


def _table(
    model: ResponseModel, segment: Segment, cuts: tuple[int, int] | None
) -> tuple[pl.DataFrame, list[str]]:
    survey, notes = model.survey, []
    drivers = [driver for driver in survey.recipe.drivers if not driver.control]
    estimable = segment.sums.fits[0].estimable.tolist()
    judged = [d.terms[0] for d in drivers if not d.categories and d.terms[0] in estimable]
    places = [estimable.index(term) for term in judged]
    ends = _Ends.of(survey, segment, cuts)
    if len(judged) < LEAST_DRIVERS and cuts:
        ends = f"they compare drivers with each other, which takes {LEAST_DRIVERS} numeric ones"
    found: dict[str, Any] = {}
    if isinstance(ends, str):
        notes.append(f"Roles are null: {ends}.")
    else:
        found = roles.judge(
            partial(ends.slopes, model, places), partial(_bends, model, segment, judged)
        )
        if np.isnan(found["bend"]).any():
            notes.append("A bend is null for a driver with two values, or with too few rows.")
        found["bend_visible"] = np.array(
            [
                None if np.isnan(bend) else bool(max(model.answers[t].shares[[0, -1]]) < CROWDED)
                for t, bend in zip(judged, found["bend"], strict=True)
            ]
        )
        if categorical := [driver.name for driver in drivers if driver.categories]:
            notes.append(f"A categorical driver has no role: {quoted(categorical)}.")
        if not survey.whole:
            most = min(MOST_ROWS, len(survey.rows_of()))
            notes.append(f"Roles come from at most {most:,} rows, drawn at random.")
    rows = [judged.index(d.terms[0]) if found and d.terms[0] in judged else -1 for d in drivers]
    table: dict[str, Any] = {"term": [d.name for d in drivers], "label": [d.label for d in drivers]}
    for name, kind in COLUMNS.items():
        values = [*found[name].tolist(), None] if found else [None]
        table[name] = pl.Series(name, [values[row] for row in rows], kind)
    return pl.DataFrame(table), notes


@dataclass(frozen=True)
class _Ends:
    """Who in a segment is on the better side of each cut."""

    survey: Survey
    segment: Segment
    better: Bools
    sampling: Sampling

    @classmethod
    def of(cls, survey: Survey, segment: Segment, cuts: tuple[int, int] | None) -> "_Ends | str":
        """Or why the ends cannot be compared."""
        if cuts is None:
            return "an outcome with two levels has no separate ends"
        if not survey.recipe.outcome.sign:
            return "the outcome's good end is in doubt"
        rows = thinned(replace(survey.rows_of(segment), x=()), MOST_ROWS)
        better = (rows.level > np.array(cuts)[:, None]) == (survey.recipe.outcome.sign > 0)
        worst, middle, best = np.bincount(better.sum(axis=0), minlength=3)
        if min(worst, best) < LEAST_PER_SIDE or not middle:
            return f"an end of the scale has under {LEAST_PER_SIDE} people, or its middle has none"
        sampling = Sampling.of(rows.weight, rows.cluster)
        if sampling.df(len(segment.sums.fits[0].estimable) + 1) < 1:
            return "there are too few rows or clusters to test them"
        return cls(survey, segment, better, sampling)

    def slopes(self, model: ResponseModel, judged: list[int], printed: bool) -> roles.EndSlopes:
        curves = {} if printed else model.curves(1, printed)

        def terms(rows: Batch) -> Floats:
            x = list(thinned(rows, MOST_ROWS).x)
            for term, curve in curves.items():
                x[term] = np.interp(x[term], curve.values, curve.columns[0, :-1])
            return np.array([x[term] for term in self.segment.sums.fits[0].estimable], float)

        sets = map(terms, tracked("Finding the roles", self.survey.sample_of(self.segment)))
        return roles.end_slopes(sets, self.better, self.sampling, judged)


def _bends(model: ResponseModel, segment: Segment, judged: list[int], printed: bool) -> roles.Bends:
    response = model.of(segment, BENT, printed)
    sets = np.full((1, 2, response.size + 1), np.nan)
    if response.size > len(response.columns) and response.can_be_fitted:
        way = model.survey.recipe.outcome.sign
        each = [(way * fit.parameters, fit.variances) for fit, _ in response.fits()]
        sets = np.pad(each, [(0, 0), (0, 0), (0, 1)], constant_values=np.nan)
    # A term that has no square gets the NaN at the end.
    places = np.array([[*response.columns[term], -1][:2] for term in judged]).T
    return roles.Bends(*(pool(sets[:, 0, at], sets[:, 1, at], response.df) for at in places))
