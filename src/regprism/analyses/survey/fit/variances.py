"""The third reduction: pooled estimates and variances, for segments and their differences."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import groupby

import numpy as np

from regprism.analyses.survey.fit.gaps import Imputations
from regprism.analyses.survey.fit.sums import Segment, Survey, add_each
from regprism.errors import InputError
from regprism.numerics import Bools, Floats, least_squares, sandwich
from regprism.numerics.imputation import Pooled, pool
from regprism.numerics.least_squares import Regression
from regprism.numerics.sandwich import Totals
from regprism.prose import counted, quoted
from regprism.recipe.survey import Batch, Design

MAX_TOTAL_CELLS = 250_000_000  # clusters x terms x responses, 8 bytes each
CELLS_PER_PASS = 20_000_000
# Past this, everyone else adds little to a difference's variance, and one imputation measures it.
MANY_SEGMENTS = 20


@dataclass(frozen=True)
class Job:
    """One fit's scores: on its segment's rows or, if `rest`, on everyone else's."""

    imputation: int
    segment: int
    fit: Regression
    contrasts: Floats
    rest: bool


@dataclass(frozen=True)
class Scores:
    squares: Floats | float = 0.0
    totals: Totals = Totals()  # noqa: RUF009 (frozen)
    pinned: int = 0

    def __add__(self, other: "Scores") -> "Scores":
        return Scores(
            self.squares + other.squares, self.totals + other.totals, self.pinned + other.pinned
        )


@dataclass(frozen=True)
class Estimates:
    own: Pooled  # (1 + terms) x contrasts
    difference: Pooled | None  # of y's coefficients, less those of everyone else
    df: int  # before any imputation
    clusters: int | None
    notes: list[str]


def estimate(survey: Survey, contrasts: Floats) -> list[Estimates]:
    """For each segment, the coefficients of each combination of Z's columns."""
    design, sets = survey.recipe.design, len(survey.rows.sample)
    # A part is its level's indicator times a number, so its variance need not be summed again.
    scale = contrasts[np.arange(len(contrasts)), np.argmax(np.abs(contrasts), axis=1)]
    shapes = contrasts / np.where(scale == 0, 1, scale)[:, None] + 0.0
    shapes, shape_of = np.unique(shapes, axis=0, return_inverse=True)
    only_y = np.eye(contrasts.shape[1])[-1:]
    y_shape = int(np.flatnonzero((shapes == only_y).all(axis=1))[0])
    jobs = [
        Job(m, segment.index, sums.fits[m], only_y if rest else shapes, rest)
        for m in range(sets)
        for segment in survey.segments
        for sums, rest in ((segment.sums, False), (segment.rest, True))
        if sums is not None and not (rest and m and len(survey.segments) > MANY_SEGMENTS)
    ]
    variances: dict[tuple[int, bool], list[Floats]] = {}
    seen: dict[tuple[int, bool], Bools] = {}
    pinned: dict[int, int] = {}
    own = Scores()
    for job, scores in _scored(survey, jobs):
        key = job.segment, job.rest
        if design and not job.imputation:
            seen[key] = _units_seen(design, scores.totals)
        if job.rest:  # follows its segment's job; a cluster's two totals are joined before squaring
            of_y = Totals(tuple((groups, sums[:, -1:]) for groups, sums in own.totals.pieces))
            squares = own.squares if isinstance(own.squares, float) else own.squares[:, [y_shape]]
            scores = Scores(squares + scores.squares, of_y + -scores.totals)
        else:
            own, pinned[job.segment] = scores, scores.pinned
        variances.setdefault(key, []).append(_variance(design, scores, job.contrasts))

    def of(segment: Segment) -> Estimates:
        notes: list[str] = []
        fits, key = segment.sums.fits, (segment.index, False)
        df = _df(design, fits[0], seen.get(key), notes)
        coefficients = np.array([fit.coefficients for fit in fits])
        spread = np.array([f.shown(v) for f, v in zip(fits, variances[key], strict=True)])
        if not df:
            spread *= np.nan
        pooled = pool(coefficients @ contrasts.T, spread[:, :, shape_of] * scale**2, max(df, 1))
        difference = None
        if segment.rest:
            others = np.array([fit.coefficients for fit in segment.rest.fits])
            apart = (coefficients - others)[:, :, -1:]
            if unlike := least_squares.meaning_otherwise(fits[0], segment.rest.fits[0]):
                apart[:, np.add(unlike, 1)] = np.nan
                named = quoted(survey.recipe.terms[term] for term in unlike)
                notes.append(f"Differences are null for {named}: a term is lacking on one side.")
            least = min(df, _df(design, segment.rest.fits[0], seen.get((segment.index, True)), []))
            known = np.array(variances[segment.index, True])
            if len(known) < sets:
                of_y = spread[:, :, [y_shape]]
                known = known * np.divide(of_y, of_y[0], out=np.ones_like(of_y), where=of_y[0] > 0)
            known = np.where(np.isnan(apart) | (not least), np.nan, known)
            difference = pool(apart, known, max(least, 1))
        if alone := pinned[segment.index]:
            notes.append(
                f"A coefficient rests on a single row (leverage 1) in {counted(alone, 'case')}. "
                "Such a row's error cannot be seen, so it is taken to be the average."
            )
        clusters = int(seen[key].sum()) if design and design.clusters is not None else None
        return Estimates(pooled, difference, df, clusters, notes)

    return [of(segment) for segment in survey.segments]


def _scored(survey: Survey, jobs: list[Job]) -> Iterator[tuple[Job, Scores]]:
    """Every job's scores, in as few passes over the rows as memory for the totals allows."""
    design, per_pass = survey.recipe.design, len(jobs)
    if design:
        terms, responses = jobs[0].fit.coefficients.shape
        cells = len(design.stratum_of) * terms * responses
        if cells > MAX_TOTAL_CELLS:
            raise InputError(
                f"{len(design.stratum_of):,} clusters are more than can be held for this many "
                f"drivers and levels; {MAX_TOTAL_CELLS // (terms * responses):,} can. Use larger "
                "clusters, fewer levels or fewer drivers."
            )
        per_pass = max(CELLS_PER_PASS // cells, 2)
    for first in range(0, len(jobs), per_pass):
        some = jobs[first : first + per_pass]
        yield from zip(
            some, survey.rows.reduce(partial(_scores, design, some), add_each), strict=True
        )


def _scores(design: Design | None, jobs: Sequence[Job], sets: Imputations) -> list[Scores]:
    scores = []
    for imputation, some in groupby(jobs, key=lambda job: job.imputation):
        batch = sets[imputation]
        for job in some:
            span = batch.span(job.segment)
            spans = [slice(span.start), slice(span.stop, None)] if job.rest else [span]
            parts = (batch.take(each) for each in spans)
            scores.append(sum((_score(design, job, part) for part in parts if len(part)), Scores()))
    return scores


def _score(design: Design | None, job: Job, rows: Batch) -> Scores:
    if design is None:
        squares, pinned = sandwich.squared_scores(job.fit, rows, job.contrasts)
        return Scores(squares, pinned=pinned)
    if rows.cluster is not None:
        return Scores(totals=sandwich.score_totals(job.fit, rows, job.contrasts, rows.cluster))
    factor = sandwich.stratum_factors(design.units)[rows.stratum]
    return Scores(
        sandwich.squared_scores(job.fit, rows, job.contrasts, factor)[0],
        sandwich.score_totals(job.fit, rows, job.contrasts, rows.stratum),
    )


def _variance(design: Design | None, scores: Scores, contrasts: Floats) -> Floats:
    squares, totals = np.asarray(scores.squares), scores.totals
    if design is None:
        return squares
    if design.clusters is not None:
        squares, totals = sandwich.between_clusters(
            totals, contrasts, design.stratum_of, design.units
        )
    return sandwich.centred_in_strata(squares, totals, contrasts, design.units)


def _units_seen(design: Design, totals: Totals) -> Bools:
    seen = np.zeros(len(design.stratum_of), bool)
    for groups, _ in totals.pieces:
        seen[groups] = True
    return seen


def _df(design: Design | None, fit: Regression, seen: Bools | None, notes: list[str]) -> int:
    """Residual degrees of freedom; with a design, units less strata less slopes, as in svyglm."""
    if design is None or seen is None:
        return fit.df
    units = fit.moments.n if design.clusters is None else int(seen.sum())
    free = units - len(np.unique(design.stratum_of[seen]))
    if free > len(fit.estimable):
        return free - len(fit.estimable)
    notes.append(
        f"There are too few sampling units ({units:,}) for so many terms, so tests take the "
        f"design's {free:,} degrees of freedom, and are rough."
        if free
        else "No stratum has two sampling units, so errors and tests are null."
    )
    return free
