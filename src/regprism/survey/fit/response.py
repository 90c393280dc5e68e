"""The response model of a survey, from its sample of rows. Roles and gains are read from it."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from regprism.numerics import Floats, Ints
from regprism.numerics.imputation import Pooled, pool
from regprism.numerics.response import (
    HALO_PRIOR_SD,
    PRIOR_SDS,
    Halo,
    Marginal,
    Moves,
    Probit,
    Sampling,
    ScoreBasis,
)
from regprism.outline import Metric
from regprism.progress import tracked
from regprism.reading.source import Array
from regprism.survey.fit.survey import Segment, Survey
from regprism.survey.plan.recipe import Batch, Driver

# Coefficients for each rating: a bend takes two. In full there is a quartic, which frees all the
# points of a five-point scale, and a halo term. A square alone misses a kink's gain by a tenth.
BENT, FULL = 2, 5
ROWS_A_COEFFICIENT, MOST_COEFFICIENTS = 5, 400  # past these, each rating has fewer
MOST_POINTS = 11  # a driver with more answers has at most a square
FINE_LEVELS = 20
CELLS_AT_ONCE = 100_000
LEAST_SETS, ROOMY_WORK = 5, 5e8  # imputations; and for all of them, rows x columns squared


def thinned(rows: Batch, most: int) -> Batch:
    """At most so many rows, evenly spaced."""
    return rows if len(rows) <= most else rows.take(np.linspace(0, len(rows) - 1, most).astype(int))


@dataclass(frozen=True)
class ResponseModel:
    """An answer has the same score in every segment."""

    survey: Survey
    most_rows: int  # of a segment; under 2**15, so that an answer's code is small
    _bases: dict[tuple[int, bool], dict[int, ScoreBasis]] = field(default_factory=dict)

    @cached_property
    def drivers(self) -> dict[int, Driver]:
        """The numeric ones, by the term that holds their value."""
        return {d.terms[0]: d for d in self.survey.recipe.drivers if not d.categories}

    @cached_property
    def marginals(self) -> dict[int, Marginal]:
        rows, found = thinned(self.survey.rows_of(), self.most_rows), {}
        for term, driver in self.drivers.items():
            values = driver.ratings(rows.x)
            if (given := ~np.isnan(values)).any():
                found[term] = Marginal.of(values[given], rows.weight[given])
        return found

    def bases(self, degree: int, printed: bool) -> dict[int, ScoreBasis]:
        if (degree, printed) not in self._bases:
            self._bases[degree, printed] = {
                term: marginal.basis(
                    min(degree, BENT) if len(marginal.values) > MOST_POINTS else degree,
                    printed,
                    self.drivers[term].meaning.sign or 1,
                )
                for term, marginal in self.marginals.items()
                if len(marginal.values) > 1
            }
        return self._bases[degree, printed]

    def of(self, segment: Segment, width: int = FULL, printed: bool = False) -> "Response":
        """With so many coefficients a rating if the rows allow; on normal scores, or as printed."""
        rows = thinned(self.survey.rows_of(segment), self.most_rows)
        level, sampling = rows.level.astype(np.intp), Sampling.of(rows.weight, rows.cluster)
        if self.survey.recipe.levels.banded:  # a move within a band counts towards the mean
            steps = np.quantile(rows.y, np.arange(1, FINE_LEVELS) / FINE_LEVELS, method="lower")
            level += np.searchsorted(np.unique(steps), rows.y)
        level = np.cumsum(np.bincount(level) > 0)[level] - 1
        terms = segment.sums.fits[0].estimable.tolist()
        most = min(sampling.weight.sum() / ROWS_A_COEFFICIENT, MOST_COEFFICIENTS)
        width = int(np.clip(most / max(len(terms), 1), 1, width))
        bases = self.bases(min(width, len(PRIOR_SDS)), printed)
        columns, size = {}, 0
        for term in terms:
            own = len(bases[term].columns) if term in bases else 1
            columns[term], size = np.arange(size, size + own), size + own
        rated = [t for t in terms if t in bases and self.drivers[t].meaning.priority]
        haloed = rated if width == FULL and len(rated) > 2 else []
        size += len(haloed)
        answers = self._answers(segment, rows, terms, bases, size)
        return Response(answers, rows.y, level, sampling, bases, columns, haloed, size)

    def _answers(
        self, segment: Segment, rows: Batch, terms: list[int], coded: Collection[int], size: int
    ) -> list[dict[int, Array]]:
        """For as many imputations as can be afforded."""

        def codes(term: int, batch: Batch, at: Ints | slice, imputed: bool) -> Array:
            return self.marginals[term].codes(self.drivers[term].ratings(batch.x)[at], imputed)

        given = {
            t: codes(t, rows, slice(None), False).astype(np.int16) if t in coded else rows.x[t]
            for t in terms
        }
        sets, answers = self.survey.sample_of(segment), []
        gaps = {t: np.flatnonzero(np.isnan(rows.x[t])) for t, _, _ in sets.cells if t in given}
        affordable = int(ROOMY_WORK / len(rows) / max(size, 1) ** 2)
        for index in range(min(len(sets), max(affordable, LEAST_SETS))):
            batch, filled = thinned(sets[index], self.most_rows), dict(given)
            for term, at in gaps.items():
                filled[term] = given[term].copy()
                filled[term][at] = (
                    codes(term, batch, at, True) if term in coded else batch.x[term][at]
                )
            answers.append(filled)
        return answers


@dataclass(frozen=True)
class Response:
    """One segment's rows, ready to be fitted in each imputation."""

    answers: Sequence[Mapping[int, Array]]  # by imputation and term: codes, or a dummy's values
    y: Floats
    level: Ints
    sampling: Sampling
    bases: Mapping[int, ScoreBasis]  # by term; any other is a dummy, and enters as it is
    columns: Mapping[int, Ints]  # of the design, for each term that can be estimated
    haloed: list[int]  # the terms whose halo columns end the design
    size: int

    @property
    def df(self) -> int:
        return self.sampling.df(self.size + 1)

    @property
    def can_be_fitted(self) -> bool:
        return self.df > 0 and bool(self.level.any())

    def fits(self) -> Iterator[Probit]:
        """For each imputation."""
        precision, start = np.full(self.size, PRIOR_SDS[0] ** -2), None
        precision[self._halo] = HALO_PRIOR_SD**-2
        for term in self.bases.keys() & self.columns:
            precision[self.columns[term]] = self.bases[term].precision
        for answers in tracked("Fitting each imputation", self.answers):
            probit = Probit.fit(self.design(answers), precision, self.level, self.sampling, start)
            start = probit.parameters
            yield probit

    def fitted(self) -> "FittedResponse":
        parameters, covariances = [], np.zeros(())
        for probit in self.fits():
            parameters.append(probit.parameters)
            covariances = covariances + probit.covariances / len(self.answers)
        return FittedResponse(self, parameters, covariances)

    def design(self, answers: Mapping[int, Array]) -> Floats:
        """(columns, rows), of one imputation."""
        design = np.empty((self.size, len(self.y)))
        for term, columns in self.columns.items():
            basis = self.bases.get(term)
            design[columns] = basis.columns.take(answers[term], axis=1) if basis else answers[term]
        design[self._halo] = self.halo(design).columns()
        return design

    def halo(self, design: Floats) -> Halo:
        return Halo(design[self._slopes])

    def distance(self, term: int, points: float) -> float:
        """How far a lift moves a rating on average, as it stops at the scale's end."""
        values = self.bases[term].values
        moved = np.append((values + points).clip(values[0], values[-1]) - values, 0)
        return float(np.average(moved[self.answers[0][term]], weights=self.sampling.weight))

    def moves(
        self, halo: Halo, codes: Mapping[int, Array], lifts: Sequence[Mapping[int, float]]
    ) -> Moves:
        """For each lift: its ratings' own columns, then their halo columns, then padding."""
        width = max(sum(len(self.columns[t]) + bool(self.haloed) for t in lift) for lift in lifts)
        columns = np.zeros((len(lifts), width), np.intp)
        amounts = np.zeros((len(lifts), width, len(self.y)))
        common = np.zeros((len(lifts), len(self.y)))
        for at, lift in enumerate(lifts):
            own = [self.columns[term] for term in lift]
            by = [self.bases[t].moves(points).take(codes[t], axis=1) for t, points in lift.items()]
            if self.haloed:
                places = [self.haloed.index(term) for term in lift]
                common[at], more = halo.moves(places, np.array([move[0] for move in by]))
                own, by = [*own, self._halo[places]], [*by, more]
            used = sum(map(len, own))
            columns[at, :used], amounts[at, :used] = np.concatenate(own), np.concatenate(by)
        return Moves(columns, amounts, halo, common)

    @cached_property
    def _halo(self) -> Ints:
        return np.arange(self.size - len(self.haloed), self.size)

    @cached_property
    def _slopes(self) -> Ints:
        return np.array([self.columns[term][0] for term in self.haloed], np.intp)


@dataclass(frozen=True)
class FittedResponse:
    """All that any gain needs. It is small enough for a result to keep."""

    response: Response
    parameters: Sequence[Floats]  # for each imputation
    covariances: Floats  # as a Probit's, averaged over them

    def gains(
        self, lifts: Sequence[Mapping[int, float]], metrics: Sequence[Metric]
    ) -> tuple[Pooled, Floats]:
        """(lifts, metrics), and the share of rows that each moves. A lift is points by term."""
        response, sampling = self.response, self.response.sampling
        share = sampling.weight / sampling.weight.sum()
        totals = [np.bincount(response.level, m.values(response.y) * share) for m in metrics]
        scores = np.array(totals) / np.bincount(response.level, share)
        at_once = max(CELLS_AT_ONCE // (len(share) * len(scores.T)), 1)
        gains, lifted = [], []
        for answers, parameters in zip(response.answers, self.parameters, strict=True):
            probit = Probit(response.design(answers), sampling, parameters, self.covariances)
            halo = response.halo(probit.design)
            for start in tracked("Finding the gains", range(0, len(lifts), at_once)):
                moves = response.moves(halo, answers, lifts[start : start + at_once])
                gains.append(probit.gains(moves, scores))
                lifted.append(moves.amounts.any(axis=1) @ share)
        estimates, variances = np.hstack(gains).reshape(2, -1, len(lifts), len(metrics))
        moved = np.concatenate(lifted).reshape(-1, len(lifts)).mean(axis=0)
        return pool(estimates, variances, response.df), moved
