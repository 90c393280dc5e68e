"""The third reduction: pooled estimates and variances, for segments and their differences."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from regprism.analyses.survey.fit.scores import Scores, scored
from regprism.analyses.survey.fit.sums import Segment, Survey
from regprism.numerics import Floats, Ints, least_squares, sandwich
from regprism.numerics.imputation import Pooled, pool
from regprism.numerics.least_squares import Regression
from regprism.numerics.sandwich import Totals
from regprism.prose import counted, quoted
from regprism.recipe.survey import Batch, Design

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

    def summed(self, design: Design | None, batch: Batch) -> Scores:
        span = batch.span(self.segment)
        spans = [slice(span.start), slice(span.stop, None)] if self.rest else [span]
        parts = (batch.take(each) for each in spans)
        return sum((self._of_rows(design, rows) for rows in parts if len(rows)), Scores())

    def _of_rows(self, design: Design | None, rows: Batch) -> Scores:
        what = self.fit, rows, self.contrasts
        if design is None:
            squares, pinned = sandwich.squared_scores(*what)
            return Scores(squares, pinned=pinned)
        if rows.cluster is not None:
            return Scores(totals=sandwich.score_totals(*what, rows.cluster))
        factor = sandwich.stratum_factors(design.units)[rows.stratum]
        squares = sandwich.squared_scores(*what, factor)[0]
        return Scores(squares, sandwich.score_totals(*what, rows.stratum), rows=len(rows))


@dataclass(frozen=True)
class Estimates:
    own: Pooled  # (1 + terms) x contrasts
    difference: Pooled | None  # of y's coefficients, less those of everyone else
    df: int  # before any imputation
    clusters: int | None
    notes: list[str]


@dataclass(frozen=True)
class Shapes:
    """Contrasts, each as a multiple of a distinct shape.

    A part is its level's indicator times a number, so its variance need not be summed again.
    """

    contrasts: Floats
    distinct: Floats
    shape_of: Ints
    scale: Floats

    @classmethod
    def of(cls, contrasts: Floats) -> "Shapes":
        scale = contrasts[np.arange(len(contrasts)), np.argmax(np.abs(contrasts), axis=1)]
        shapes = contrasts / np.where(scale == 0, 1, scale)[:, None] + 0.0
        return cls(contrasts, *np.unique(shapes, axis=0, return_inverse=True), scale)

    @cached_property
    def only_y(self) -> Floats:
        return np.eye(self.contrasts.shape[1])[-1:]

    @cached_property
    def y(self) -> int:
        """Which shape is y alone."""
        return int(np.flatnonzero((self.distinct == self.only_y).all(axis=1))[0])


@dataclass
class Variances:
    """Of one segment's coefficients, or of their differences from everyone else's."""

    each: list[Floats] = field(default_factory=list)  # imputation
    seen: tuple[int, int] | None = None  # the sampling units that hold its rows, and their strata
    pinned: int = 0


def estimate(survey: Survey, contrasts: Floats) -> list[Estimates]:
    """For each segment, the coefficients of each combination of Z's columns."""
    shapes = Shapes.of(contrasts)
    variances = _variances(survey, shapes)
    return [
        _pooled(survey, each, shapes, variances[each.index, False], variances[each.index, True])
        for each in survey.segments
    ]


def _jobs(survey: Survey, shapes: Shapes) -> Iterator[Job]:
    for m in range(len(survey.sample)):
        for segment in survey.segments:
            yield Job(m, segment.index, segment.sums.fits[m], shapes.distinct, rest=False)
            if segment.rest and (m == 0 or len(survey.segments) <= MANY_SEGMENTS):
                yield Job(m, segment.index, segment.rest.fits[m], shapes.only_y, rest=True)


def _variances(survey: Survey, shapes: Shapes) -> dict[tuple[int, bool], Variances]:
    """By a segment's index, and whether they are of its differences."""
    design, found = survey.recipe.design, defaultdict[tuple[int, bool], Variances](Variances)
    own = Scores()
    width = survey.everyone.fits[0].coefficients.size
    for job, scores in scored(survey, list(_jobs(survey, shapes)), width):
        variances = found[job.segment, job.rest]
        if design and not job.imputation:
            variances.seen = scores.units(design)
        if job.rest:  # follows its segment's job; a cluster's two totals are joined before squaring
            of_y = Totals(tuple((groups, sums[:, -1:]) for groups, sums in own.totals.pieces))
            squares = own.squares if isinstance(own.squares, float) else own.squares[:, [shapes.y]]
            scores = Scores(squares + scores.squares, of_y + -scores.totals)
        else:
            own, variances.pinned = scores, scores.pinned
        variances.each.append(scores.variance(design, job.contrasts))
    return found


def _pooled(
    survey: Survey, segment: Segment, shapes: Shapes, own: Variances, apart: Variances
) -> Estimates:
    fits = segment.sums.fits
    df, notes = _df(fits[0], own.seen)
    spread = np.array([fit.shown(each) for fit, each in zip(fits, own.each, strict=True)])
    if not df:
        spread *= np.nan
    coefficients = np.array([fit.coefficients for fit in fits]) @ shapes.contrasts.T
    pooled = pool(coefficients, spread[:, :, shapes.shape_of] * shapes.scale**2, max(df, 1))
    difference, unlike = _difference(segment, apart, spread[:, :, [shapes.y]], df)
    if unlike:
        named = quoted(survey.recipe.terms[term] for term in unlike)
        notes.append(f"Differences are null for {named}: a term is lacking on one side.")
    if own.pinned:
        notes.append(
            f"A coefficient rests on a single row (leverage 1) in {counted(own.pinned, 'case')}. "
            "Such a row's error cannot be seen, so it is taken to be the average."
        )
    clusters = own.seen[0] if own.seen and survey.recipe.reader.cluster else None
    return Estimates(pooled, difference, df, clusters, notes)


def _difference(
    segment: Segment, variances: Variances, own: Floats, df: int
) -> tuple[Pooled | None, list[int]]:
    """From everyone else, and the terms that do not mean the same on both sides."""
    if segment.rest is None:
        return None, []
    fits, others = segment.sums.fits, segment.rest.fits
    apart = np.array([a.coefficients - b.coefficients for a, b in zip(fits, others, strict=True)])
    apart, unlike = apart[:, :, -1:], least_squares.meaning_otherwise(fits[0], others[0])
    apart[:, np.array(unlike, int) + 1] = np.nan
    df = min(df, _df(others[0], variances.seen)[0])
    known = np.array(variances.each)
    if len(known) < len(fits):
        known = known * np.divide(own, own[0], out=np.ones_like(own), where=own[0] > 0)
    return pool(apart, np.where(np.isnan(apart) | (not df), np.nan, known), max(df, 1)), unlike


def _df(fit: Regression, seen: tuple[int, int] | None) -> tuple[int, list[str]]:
    """Residual degrees of freedom; with a design, units less strata less slopes, as in svyglm."""
    if seen is None:
        return fit.df, []
    units, free = seen[0], seen[0] - seen[1]
    if free > len(fit.estimable):
        return free - len(fit.estimable), []
    return free, [
        f"There are too few sampling units ({units:,}) for so many terms, so tests take the "
        f"design's {free:,} degrees of freedom, and are rough."
        if free
        else "No stratum has two sampling units, so errors and tests are null."
    ]
