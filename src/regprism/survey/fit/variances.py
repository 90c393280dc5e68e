"""The third reduction: pooled estimates and variances, for segments and their differences."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

import numpy as np

from regprism.numerics import Floats, Ints, least_squares, sandwich
from regprism.numerics.imputation import Pooled, pool
from regprism.numerics.least_squares import Regression
from regprism.numerics.sandwich import Totals
from regprism.prose import counted, quoted
from regprism.survey.fit.scores import Scores, scored
from regprism.survey.fit.survey import Segment, Survey
from regprism.survey.plan.recipe import Batch, Design

# Past this, a pass over everyone else for each segment is spared for those that hold little.
MANY_SEGMENTS, LITTLE = 20, 0.1


@dataclass(frozen=True)
class FitScores:
    """One fit's scores: on a segment's rows, on everyone else's, or on everyone's."""

    imputation: int
    segment: int
    fit: Regression
    contrasts: Floats
    of: Literal["segment", "rest", "everyone"]

    @property
    def rows(self) -> int:
        return self.fit.moments.n

    def summed(self, design: Design | None, batch: Batch) -> Scores:
        span = batch.span(self.segment)
        spans = {
            "segment": [span],
            "rest": [slice(span.start), slice(span.stop, None)],
            "everyone": [slice(None)],
        }
        parts = (batch.take(some) for some in spans[self.of])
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
class DistinctContrasts:
    """Contrasts, each as a multiple of a distinct shape.

    A part is its level's indicator times a number, so its variance need not be summed again.
    """

    contrasts: Floats
    distinct: Floats
    shape_of: Ints
    scale: Floats

    @classmethod
    def of(cls, contrasts: Floats) -> "DistinctContrasts":
        centred = contrasts.copy()
        centred[:, :-1] -= contrasts[:, :1]  # the indicators add up to 1, which has no error
        scale = centred[np.arange(len(centred)), np.argmax(np.abs(centred), axis=1)]
        centred[scale == 0, -1] = 1
        shapes = centred / np.where(scale == 0, 1, scale)[:, None] + 0.0
        return cls(contrasts, *np.unique(shapes, axis=0, return_inverse=True), scale)

    @cached_property
    def y(self) -> int:
        """Which shape is y alone."""
        return int(np.flatnonzero(~self.distinct[:, :-1].any(axis=1))[0])


@dataclass
class CoefficientVariances:
    """Of one segment's coefficients, or of their differences from everyone else's."""

    by_imputation: list[Floats] = field(default_factory=list)
    seen: tuple[int, int] | None = None  # the sampling units that hold its rows, and their strata
    pinned: int = 0


def estimate(survey: Survey, contrasts: Floats) -> list[Estimates]:
    """For each segment, the coefficients of each combination of Z's columns."""
    shapes = DistinctContrasts.of(contrasts)
    variances = _variances(survey, shapes)
    return [
        _pooled(
            survey, segment, shapes, variances[segment.index, False], variances[segment.index, True]
        )
        for segment in survey.segments
    ]


def _small_segments(survey: Survey) -> dict[int, Floats]:
    """For each segment that holds little of what is known on any term: that share, by term."""
    everyone, small = survey.everyone.fits[0], {}
    for segment in survey.segments if len(survey.segments) > MANY_SEGMENTS else ():
        if segment.rest and len(segment.rest.fits[0].estimable) == len(everyone.estimable):
            held = 1 - np.diag(everyone.inverse + 1e-300) / np.diag(
                segment.rest.fits[0].inverse + 1e-300
            )
            if held.max() < LITTLE:
                small[segment.index] = np.append(0, held)[:, None]
    return small


def _jobs(survey: Survey, shapes: DistinctContrasts, small: Collection[int]) -> Iterator[FitScores]:
    only_y = survey.everyone.fits[0].only_y
    for m in range(len(survey.sample)):
        if small:
            yield FitScores(m, 0, survey.everyone.fits[m], only_y, "everyone")
        for segment in survey.segments:
            yield FitScores(m, segment.index, segment.sums.fits[m], shapes.distinct, "segment")
            if segment.rest and segment.index not in small:
                yield FitScores(m, segment.index, segment.rest.fits[m], only_y, "rest")


def _variances(
    survey: Survey, shapes: DistinctContrasts
) -> dict[tuple[int, bool], CoefficientVariances]:
    """By a segment's index, and whether they are of its differences."""
    design, found = (
        survey.recipe.design,
        defaultdict[tuple[int, bool], CoefficientVariances](CoefficientVariances),
    )
    small, width = _small_segments(survey), survey.everyone.fits[0].coefficients.size
    for job, scores in scored(survey, list(_jobs(survey, shapes, small)), width):
        if job.of == "everyone":
            everyone = TotalScores.of(design, scores, job.contrasts)
            continue
        variances = found[job.segment, job.of == "rest"]
        if design and not job.imputation:
            variances.seen = scores.units(design)
        if job.of == "segment":
            variances.pinned = scores.pinned
            variances.by_imputation.append(scores.variance(design, job.contrasts))
            totals = Totals(tuple((groups, sums[:, -1:]) for groups, sums in scores.totals.pieces))
            squares = scores.squares[:, [shapes.y]] if np.ndim(scores.squares) else 0.0
            of_y = Scores(squares, totals)
            if job.segment in small:
                difference = everyone.of_difference(
                    of_y, variances.by_imputation[-1][:, [shapes.y]], small[job.segment]
                )
                found[job.segment, True].by_imputation.append(difference)
        else:  # follows its segment's job; a cluster's two totals are joined before squaring
            joined = of_y + Scores(scores.squares, -scores.totals)
            variances.by_imputation.append(joined.variance(design, job.contrasts))
    return found


@dataclass(frozen=True)
class TotalScores:
    """The scores of everyone's slopes, against which each small segment is set.

    A segment that holds a share s of the information differs from everyone else by 1 / (1 - s)
    times its difference from everyone, so one pass serves them all.
    """

    variance: Floats
    partners: Floats  # groups x terms: times a segment's totals, their part of the covariance

    @classmethod
    def of(cls, design: Design | None, scores: Scores, only_y: Floats) -> "TotalScores":
        variance = scores.variance(design, only_y)
        if design is None:
            return cls(variance, np.empty(0))
        groups, sums = scores.totals.merged()
        totals, units = np.zeros((len(design.stratum_of), len(variance))), design.units
        totals[groups] = sums[:, 0]
        by_stratum = sandwich.summed_by(design.stratum_of, totals)[1]
        means = (by_stratum * np.where(units > 1, 1 / units, 0)[:, None])[design.stratum_of]
        centred = -means if design.clusters is None else totals - means
        return cls(variance, centred * sandwich.stratum_factors(units)[design.stratum_of, None])

    def of_difference(self, scores: Scores, variance: Floats, share: Floats) -> Floats:
        """The variance of a segment's difference from everyone else."""
        covariance = share * scores.squares
        for groups, sums in scores.totals.pieces:
            covariance += np.sum(sums[:, 0] * self.partners[groups], axis=0)[:, None]
        return np.asarray(
            np.maximum(variance + self.variance - 2 * covariance, 0) / (1 - share) ** 2
        )


def _pooled(
    survey: Survey,
    segment: Segment,
    shapes: DistinctContrasts,
    own: CoefficientVariances,
    differences: CoefficientVariances,
) -> Estimates:
    fits = segment.sums.fits
    df, notes = _df(fits[0], own.seen)
    spread = np.array(
        [fit.shown(variance) for fit, variance in zip(fits, own.by_imputation, strict=True)]
    )
    if not df:
        spread *= np.nan
    coefficients = np.array([fit.coefficients for fit in fits]) @ shapes.contrasts.T
    pooled = pool(coefficients, spread[:, :, shapes.shape_of] * shapes.scale**2, max(df, 1))
    difference, unlike = _difference(segment, differences, df)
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
    segment: Segment, variances: CoefficientVariances, df: int
) -> tuple[Pooled | None, list[int]]:
    """From everyone else, and the terms that do not mean the same on both sides."""
    if segment.rest is None:
        return None, []
    fits, others = segment.sums.fits, segment.rest.fits
    difference = np.array(
        [a.coefficients - b.coefficients for a, b in zip(fits, others, strict=True)]
    )
    difference, unlike = difference[:, :, -1:], least_squares.meaning_otherwise(fits[0], others[0])
    difference[:, np.array(unlike, int) + 1] = np.nan
    df = min(df, _df(others[0], variances.seen)[0])
    known = np.where(np.isnan(difference) | (not df), np.nan, variances.by_imputation)
    return pool(difference, known, max(df, 1)), unlike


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
