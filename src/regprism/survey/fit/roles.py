"""The fits behind each driver's role: its slopes at the outcome's two ends, and its bend."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from regprism.notes import aside
from regprism.numerics import Bools, Floats, roles
from regprism.numerics.imputation import pool
from regprism.numerics.response import Sampling
from regprism.parallel import one_blas_thread
from regprism.progress import tracked
from regprism.prose import quoted
from regprism.survey.fit.response import BENT, ResponseModel, thinned
from regprism.survey.fit.survey import Segment, Survey
from regprism.survey.plan.recipe import Batch

LEAST_DRIVERS = 3
LEAST_PER_SIDE = 5
MOST_ROWS, MOST_ROWS_FOR_BENDS = 20_000, 6000  # the largest at which error rates are measured
CROWDED = 1 / 3  # the share at one end of a scale past which a bend seldom shows


@dataclass(frozen=True)
class Roles:
    """Of one segment."""

    judged: list[int]  # the terms that have a role
    figures: dict[str, Any]  # arrays over those, by their column in `roles`
    notes: list[str]  # on what is null


def fit_roles(survey: Survey) -> list[Roles]:
    model, cuts = ResponseModel(survey, MOST_ROWS_FOR_BENDS), role_cuts(survey)
    with one_blas_thread():
        segments = tracked("Finding the roles", survey.segments)
        return [_roles(model, segment, cuts) for segment in segments]


def role_cuts(survey: Survey) -> tuple[int, int] | None:
    """The cut near the bad end and the one near the good end, each by the level just below it."""
    shares = survey.everyone.shares
    if len(shares) < 3:
        return None
    if survey.recipe.outcome.sign >= 0:
        return roles.end_cuts(shares)
    bad, good = roles.end_cuts(shares[::-1])
    return len(shares) - 2 - bad, len(shares) - 2 - good


def _roles(model: ResponseModel, segment: Segment, cuts: tuple[int, int] | None) -> Roles:
    survey, notes = model.survey, []
    drivers = [driver for driver in survey.recipe.drivers if not driver.control]
    estimable = segment.sums.fits[0].estimable.tolist()
    judged = [d.terms[0] for d in drivers if not d.categories and d.terms[0] in estimable]
    ends = _Ends.of(survey, segment, cuts)
    if len(judged) < LEAST_DRIVERS and cuts:
        ends = f"they compare drivers with each other, which takes {LEAST_DRIVERS} numeric ones"
    if isinstance(ends, str):
        return Roles([], {}, [f"Roles are null: {ends}."])
    places = [estimable.index(term) for term in judged]
    figures = roles.judge(
        partial(ends.slopes, model, places), partial(_bends, model, segment, judged)
    )
    figures["bend_visible"] = np.array(
        [
            None if np.isnan(bend) else bool(max(model.marginals[t].shares[[0, -1]]) < CROWDED)
            for t, bend in zip(judged, figures["bend"], strict=True)
        ]
    )
    if np.isnan(figures["bend"]).any():
        notes.append("A bend is null for a driver with two values, or with too few rows.")
    if categorical := [driver.name for driver in drivers if driver.categories]:
        notes.append(f"A categorical driver has no role: {quoted(categorical)}.")
    if not survey.whole:
        most = min(MOST_ROWS, len(survey.rows_of()))
        notes.append(f"Roles come from at most {most:,} rows, drawn at random.")
    return Roles(judged, figures, [aside(note, "roles") for note in notes])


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
        bases = {} if printed else model.bases(1, printed)

        def terms(rows: Batch) -> Floats:
            x = list(thinned(rows, MOST_ROWS).x)
            for term, basis in bases.items():
                x[term] = np.interp(x[term], basis.values, basis.columns[0, :-1])
            return np.array([x[term] for term in self.segment.sums.fits[0].estimable], float)

        sets = map(terms, tracked("Finding the roles", self.survey.sample_of(self.segment)))
        return roles.end_slopes(sets, self.better, self.sampling, judged)


def _bends(model: ResponseModel, segment: Segment, judged: list[int], printed: bool) -> roles.Bends:
    response = model.of(segment, BENT, printed)
    sets = np.full((1, 2, response.size + 1), np.nan)
    if response.size > len(response.columns) and response.can_be_fitted:
        way = model.survey.recipe.outcome.sign
        imputed = [(way * fit.parameters, fit.variances) for fit in response.fits()]
        sets = np.pad(imputed, [(0, 0), (0, 0), (0, 1)], constant_values=np.nan)
    # A term that has no square gets the NaN at the end.
    places = np.array([[*response.columns[term], -1][:2] for term in judged]).T
    return roles.Bends(*(pool(sets[:, 0, at], sets[:, 1, at], response.df) for at in places))
