"""The response model of a survey, from its sample of rows. Roles and gains are read from it."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from regprism.analyses.survey.fit.sums import Segment, Survey
from regprism.numerics import Floats, Ints
from regprism.numerics.response import Answers, Probit, Sampling
from regprism.recipe.metrics import Metric
from regprism.recipe.survey import Batch, Driver

ROWS_A_COEFFICIENT = 5  # with fewer, lines are not allowed to bend
FINE_LEVELS = 20
LEAST_SETS, ROOMY_WORK = 5, 1e8  # imputations; and for all of them, rows x terms squared


def ratings(driver: Driver, x: Sequence[Floats]) -> Floats:
    """A numeric driver's values, with NaN for those who did not use it."""
    values = np.asarray(x[driver.terms[0]], float)
    return np.where(x[driver.terms[1]] > 0.5, values, np.nan) if len(driver.terms) > 1 else values


def thinned(rows: Batch, most: int) -> Batch:
    """At most so many rows, evenly spaced."""
    return rows if len(rows) <= most else rows.take(np.linspace(0, len(rows) - 1, most).astype(int))


@dataclass(frozen=True)
class ResponseModel:
    """An answer has the same score in every segment."""

    survey: Survey
    most_rows: int  # of a segment

    @cached_property
    def drivers(self) -> dict[int, Driver]:
        """The numeric ones, by the term that holds their value."""
        return {d.terms[0]: d for d in self.survey.recipe.drivers if not d.categories}

    @cached_property
    def answers(self) -> dict[int, Answers]:
        rows, found = thinned(self.survey.rows_of(), self.most_rows), {}
        for term, driver in self.drivers.items():
            values = ratings(driver, rows.x)
            if (given := ~np.isnan(values)).any():
                found[term] = Answers.of(values[given], rows.weight[given])
        return found

    def of(self, segment: Segment) -> "Response":
        rows = thinned(self.survey.rows_of(segment), self.most_rows)
        terms, level = segment.sums.fits[0].estimable.tolist(), rows.level.astype(np.intp)
        if self.survey.recipe.levels.banded:  # a move within a band counts towards the mean
            steps = np.quantile(rows.y, np.arange(1, FINE_LEVELS) / FINE_LEVELS, method="lower")
            level += np.searchsorted(np.unique(steps), rows.y)
        level = np.cumsum(np.bincount(level) > 0)[level] - 1
        sampling = Sampling.of(rows.weight, rows.cluster)
        return Response(self, segment, rows, terms, level, sampling)


@dataclass(frozen=True)
class Response:
    """One segment's rows, ready to be fitted in each imputation."""

    model: ResponseModel
    segment: Segment
    rows: Batch
    terms: list[int]  # those that can be estimated
    level: Ints
    sampling: Sampling

    @cached_property
    def bent(self) -> Ints:
        """The places in `terms` of those that get a square."""
        answers = self.model.answers
        bent = [
            at for at, t in enumerate(self.terms) if t in answers and len(answers[t].values) > 2
        ]
        enough = self.sampling.weight.sum() >= ROWS_A_COEFFICIENT * (len(self.terms) + len(bent))
        return np.array(bent if enough else [], np.intp)

    @property
    def df(self) -> int:
        return self.sampling.df(len(self.terms) + len(self.bent) + 1)

    @property
    def can_be_fitted(self) -> bool:
        return self.df > 0 and bool(self.level.any())

    def fits(self, printed: bool = False) -> Iterator[tuple[Probit, Mapping[int, Floats]]]:
        """For each imputation, a fit on normal scores or on printed values, and its answers."""
        affordable = int(ROOMY_WORK / len(self.rows) / max(len(self.terms), 1) ** 2)
        sets, start = self.model.survey.sample_of(self.segment), None
        for index in range(min(len(sets), max(affordable, LEAST_SETS))):
            rows = thinned(sets[index], self.model.most_rows) if len(sets) > 1 else self.rows
            terms, values = np.empty((len(self.terms), len(rows))), {}
            for at, term in enumerate(self.terms):
                if (answers := self.model.answers.get(term)) is None:
                    terms[at] = rows.x[term]
                    continue
                own = ratings(self.model.drivers[term], rows.x)
                if len(sets) > 1:
                    imputed = np.isnan(self.rows.x[term]) & ~np.isnan(own)
                    own = own.copy()
                    own[imputed] = answers.like(own[imputed])
                values[term], terms[at] = own, answers.scores(own, printed)
            terms[np.isnan(terms)] = 0  # those who did not use it have a term of their own
            probit = Probit.fit(terms, self.bent, self.level, self.sampling, start)
            start = probit.parameters
            yield probit, values

    def moves(self, values: Mapping[int, Floats], lift: Mapping[int, float]) -> dict[int, Floats]:
        """By place in `terms`: how far a lift towards the good end moves each row's score."""
        moves = {}
        for term, points in lift.items():
            answers, way = self.model.answers[term], self.model.drivers[term].meaning.sign or 1
            move = answers.scores(values[term] + way * points) - answers.scores(values[term])
            moves[self.terms.index(term)] = np.where(np.isnan(move), 0, move)
        return moves

    def share_moved(self, moves: Mapping[int, Floats]) -> float:
        weight = self.sampling.weight
        return float(weight @ np.logical_or.reduce(list(moves.values())) / weight.sum())

    def level_means(self, metrics: Sequence[Metric]) -> Floats:
        """(metrics, levels): what each of the fitted levels counts for."""
        rows = self.rows
        totals = [
            np.bincount(self.level, m.values(rows.y, rows.level) * rows.weight) for m in metrics
        ]
        return np.array(totals) / np.bincount(self.level, rows.weight)
