"""The variance of anything that is a sum of scores over the rows, by the survey's design."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import groupby
from typing import Any, Protocol, TypeVar

import numpy as np

from regprism.errors import InputError
from regprism.numerics import Floats, Ints, sandwich
from regprism.numerics.moments import BLOCK_ROWS
from regprism.numerics.sandwich import Totals
from regprism.progress import tracked
from regprism.prose import grouped
from regprism.survey.fit.gaps import Imputations
from regprism.survey.fit.sums import add_pairwise
from regprism.survey.fit.survey import Respondents, Survey
from regprism.survey.plan.recipe import Batch, Design

MAX_TOTAL_CELLS = 250_000_000  # clusters x terms x responses, 8 bytes each
CELLS_PER_PASS = 20_000_000


@dataclass(frozen=True)
class Scores:
    """Squared row by row unless there are clusters; totalled by cluster, or else by stratum."""

    squares: Floats | float = 0.0
    totals: Totals = Totals()  # noqa: RUF009 (frozen)
    pinned: int = 0  # rows of leverage 1
    rows: int = 0

    def __add__(self, other: "Scores") -> "Scores":
        return Scores(*(mine + vars(other)[name] for name, mine in vars(self).items()))

    def variance(self, design: Design | None, contrasts: Floats) -> Floats:
        squares, totals = np.asarray(self.squares), self.totals
        if design is None:
            return squares
        if design.clusters is not None:
            squares, totals = sandwich.between_clusters(
                totals, contrasts, design.stratum_of, design.units
            )
        return sandwich.centred_in_strata(squares, totals, contrasts, design.units)

    def units(self, design: Design) -> tuple[int, int]:
        """How many sampling units hold the rows, and in how many strata."""
        groups: Ints = np.unique(np.concatenate([groups for groups, _ in self.totals.pieces]))
        count = self.rows if design.clusters is None else len(groups)
        return count, len(np.unique(design.stratum_of[groups]))


class Summand(Protocol):
    """Something to sum over one imputation's rows. It must pickle."""

    @property
    def imputation(self) -> int: ...
    @property
    def rows(self) -> int: ...  # how many it sums over

    def summed(self, design: Design | None, batch: Batch) -> Any: ...


AnySummand = TypeVar("AnySummand", bound=Summand)


def scored(
    survey: Respondents, jobs: Sequence[AnySummand], width: int
) -> Iterator[tuple[AnySummand, Any]]:
    """In as few passes over the rows as memory allows, if a job totals `width` scores."""
    design = survey.recipe.design
    groups = len(design.stratum_of) if design else 1
    if groups * width > MAX_TOTAL_CELLS:
        raise InputError(
            f"{groups:,} clusters are more than can be held for this many drivers and levels; "
            f"{MAX_TOTAL_CELLS // width:,} can. Use larger clusters, fewer levels or fewer drivers."
        )
    cells = np.cumsum([min(groups, job.rows) * width for job in jobs])
    passes = grouped(zip(cells // CELLS_PER_PASS, jobs, strict=True))
    for some in tracked("Working out the errors", list(passes.values())):
        yield from zip(
            some, survey.reduce(partial(_summed, design, some), add_pairwise), strict=True
        )


def _summed(design: Design | None, jobs: Sequence[Summand], sets: Imputations) -> list[Any]:
    sums = []
    for imputation, some in groupby(
        tracked("Working out the errors", jobs), key=lambda job: job.imputation
    ):
        batch = sets[imputation]
        sums += [job.summed(design, batch) for job in some]
    return sums


class Linearised(Protocol):
    """Statistics of some segments in one imputation, by each row's share of their error."""

    @property
    def imputation(self) -> int: ...
    @property
    def segments(self) -> Sequence[int]: ...
    @property
    def size(self) -> int: ...  # how many statistics

    def scores(self, rows: Batch, segment: int) -> Floats:
        """Statistics x rows, already times the weights."""


@dataclass(frozen=True)
class _LinearisedSummand:
    of: Linearised
    rows: int

    @property
    def imputation(self) -> int:
        return self.of.imputation

    def summed(self, design: Design | None, batch: Batch) -> Scores:
        total = Scores()
        for segment in self.of.segments:
            own = batch.take(batch.span(segment))
            for start in range(0, len(own), BLOCK_ROWS):
                rows = own.take(slice(start, start + BLOCK_ROWS))
                total += _of_rows(design, rows, self.of.scores(rows, segment))
        return total


def _of_rows(design: Design | None, rows: Batch, scores: Floats) -> Scores:
    if design is None:
        return Scores(np.sum(scores**2, axis=1, keepdims=True), rows=len(rows))
    groups = rows.stratum if rows.cluster is None else rows.cluster
    totals = Totals((sandwich.summed_by(groups, scores.T[:, None]),))
    squares = scores**2 @ sandwich.stratum_factors(design.units)[rows.stratum, None]
    return Scores(squares, totals, rows=len(rows))


def linearised(
    survey: Survey, jobs: Sequence[Linearised], over: Respondents | None = None
) -> list[tuple[Floats, int]]:
    """Each job's variances, and the degrees of freedom before any slope is counted.

    Jobs come sorted by imputation, and each has rows. A cluster's totals are joined over a job's
    segments before they are squared, as a panel needs. `over` is other rows than the fit's.
    """
    design, found = survey.recipe.design, []
    width = max((job.size for job in jobs), default=1)
    sized = [_LinearisedSummand(job, sum(survey.sums[k].n for k in job.segments)) for job in jobs]
    for job, scores in scored(over or survey, sized, width):
        units, strata = scores.units(design) if design else (scores.rows, len(job.of.segments))
        found.append((scores.variance(design, np.ones((1, 1)))[:, 0], units - strata))
    return found
