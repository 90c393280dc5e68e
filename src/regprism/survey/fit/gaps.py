"""The imputation model: fitted once on the sample, then used to fill any batch."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, overload

import numpy as np
from scipy import special

from regprism.numerics import Floats, Ints, least_squares
from regprism.numerics.grouping import hashed
from regprism.numerics.imputation import Draw, EmptyCells, posterior_draws
from regprism.numerics.moments import moments_of
from regprism.progress import tracked
from regprism.survey.plan.recipe import Batch

SETS = 20
MANY_ROWS, SETS_FOR_MANY = 200_000, 5
PRIOR_ANSWERS = 20  # of the usual spread, added to each level's
SPARE_ROWS = 20  # beyond the terms, before an exact relation among complete rows is believed


@dataclass(frozen=True)
class Imputations(Sequence[Batch]):
    """A batch once for each imputation. Only the filled cells are stored per set."""

    base: Batch  # NaN where imputed
    cells: tuple[tuple[int, Ints, Floats], ...] = ()  # a term, its rows, and sets x rows values
    size: int = 1

    def __len__(self) -> int:
        return self.size

    @overload
    def __getitem__(self, index: int) -> Batch: ...
    @overload
    def __getitem__(self, index: slice) -> Sequence[Batch]: ...
    def __getitem__(self, index: int | slice) -> Batch | Sequence[Batch]:
        if isinstance(index, slice):
            return [self[k] for k in range(self.size)[index]]
        index, x = range(self.size)[index], list(self.base.x)
        for term, rows, values in self.cells:
            x[term] = x[term].astype(float)
            x[term][rows] = values[index]
        return replace(self.base, x=x)

    def take(self, span: slice) -> "Imputations":
        """Neighbouring rows, such as a segment's."""
        cells = []
        for term, rows, values in self.cells:
            inside = slice(*np.searchsorted(rows, [span.start, span.stop]))
            cells.append((term, rows[inside] - span.start, values[:, inside]))
        return Imputations(self.base.take(span), tuple(cells), self.size)


@dataclass(frozen=True)
class Conditioning:
    """What the gaps are conditioned on, besides the other answers of their row."""

    dummies: Ints  # terms
    levels: int
    segments: int
    centre: Floats  # of y and of the weights
    spread: Floats
    widths: Floats  # of the answers at each level: under a ceiling, the unhappy vary far more

    def matrix(self, batch: Batch) -> Any:
        """Each row is divided by its level's width, as its answers must be."""
        from scipy import sparse

        n, rows, width = len(batch), np.arange(len(batch)), self.widths[batch.level]
        y, weight = (np.array([batch.y, batch.weight]).T - self.centre).T / self.spread[:, None]
        # Scaled up, so that the prior shrinks only the dummies.
        dense = np.column_stack(
            [np.full(n, 10.0), 10 * y, weight, *(batch.x[t] for t in self.dummies)]
        )
        columns = [sparse.csr_array(dense / width[:, None])]
        marks = [(np.ones(n), batch.level, self.levels)]
        if self.segments > 1:
            marks += [(values, batch.segment, self.segments) for values in (np.ones(n), y)]
        columns += [sparse.csr_array((v / width, (rows, at)), (n, size)) for v, at, size in marks]
        return sparse.hstack(columns, format="csr")


@dataclass(frozen=True)
class Imputer:
    known: Conditioning
    free: Ints  # the terms in the model
    centre: Floats
    spread: Floats
    tied: tuple[tuple[int, float, Floats], ...]  # a term that is a constant plus a sum of others
    draws: tuple[Draw, ...]
    seed: int

    def complete(self, batch: Batch) -> Imputations:
        values = np.array([batch.x[term] for term in self.free], float).reshape(
            len(self.free), len(batch)
        )
        rows = np.flatnonzero(np.isnan(values).any(axis=0))
        width = self.known.widths[batch.level[rows]]
        standard = (values[:, rows].T - self.centre) / self.spread / width[:, None]
        gaps, known = EmptyCells(np.isnan(standard)), self.known.matrix(batch.take(rows))
        row, column = gaps.rows, gaps.columns

        def noise(m: int, units: Ints, kind: int) -> Floats:
            cells = (units[rows[row]] * len(self.free) + column) * len(self.draws) + m
            return _normal(2 * cells + kind, self.seed)

        drawn = np.empty((len(self.draws), len(row)))
        for m, draw in enumerate(tracked("Filling the gaps", self.draws)):
            white = noise(m, batch.row, 0)
            if batch.cluster is not None:
                white = gaps.clustered(draw, white, noise(m, batch.cluster, 1))
            drawn[m] = gaps.drawn(standard, known, draw, white)
        drawn = drawn * width[row] * self.spread[column] + self.centre[column]
        cells = [
            (int(self.free[k]), rows[row[column == k]], drawn[:, column == k])
            for k in np.unique(column)
        ]
        sets = Imputations(batch, tuple(cells), len(self.draws))
        for term, constant, weights in self.tied:
            parts = np.flatnonzero(weights).tolist()
            redo = np.flatnonzero(np.isnan(sum(batch.x[t] for t in (term, *parts))))
            sums = [
                sum((imputed.x[t][redo] * weights[t] for t in parts), np.full(len(redo), constant))
                for imputed in sets
            ]
            cells.append((term, redo, np.array(sums)))
        return replace(sets, cells=tuple(cells))


def _normal(cells: Ints, seed: int) -> Floats:
    """A standard normal that belongs to each cell, so that batching changes nothing."""
    uniform = ((hashed(~cells, seed) >> np.uint64(12)) + 0.5) / 2.0**52
    return np.asarray(special.ndtri(uniform))


def fit_imputer(
    sample: Batch, dummies: Sequence[int], levels: int, segments: int, rows: int, seed: int
) -> Imputer:
    x = np.array(sample.x, float)
    tied = _tied(sample, x, levels)
    free = np.setdiff1d(np.arange(len(x)), [*dummies, *(term for term, _, _ in tied)])
    centre, spread = np.nanmean(x[free], axis=1), np.nanstd(x[free], axis=1)
    given = np.array([sample.y, sample.weight])
    scales = np.where(np.ptp(given, axis=1) > 0, given.std(axis=1), np.inf)
    standard = (x[free].T - centre) / spread
    widths = _widths(standard, sample.level, levels)
    known = Conditioning(
        np.array(dummies, int), levels, segments, given.mean(axis=1), scales, widths
    )
    count = SETS if rows <= MANY_ROWS else SETS_FOR_MANY
    draws = posterior_draws(
        standard / widths[sample.level, None], known.matrix(sample), sample.cluster, count, seed
    )
    return Imputer(known, free, centre, spread, tied, tuple(draws), seed)


def _widths(values: Floats, level: Ints, levels: int) -> Floats:
    """The spread of the answers within each level, against their usual spread."""
    at = (level == np.arange(levels)[:, None]).astype(float)
    counts, given = at @ ~np.isnan(values), np.nan_to_num(values)
    squares = np.sum(at @ given**2 - (at @ given) ** 2 / np.maximum(counts, 1), axis=1)
    free = np.maximum(counts - 1, 0).sum(axis=1)
    relative = squares * free.sum() / max(squares.sum(), 1e-9)
    return np.asarray(np.sqrt((relative + PRIOR_ANSWERS) / (free + PRIOR_ANSWERS)))


def _tied(sample: Batch, x: Floats, levels: int) -> tuple[tuple[int, float, Floats], ...]:
    """Constants, copies and totals. Drawn on their own they would stop being exact."""
    missing = np.isnan(x)
    answered = [term[~gaps] for term, gaps in zip(x, missing, strict=True)]
    means = np.array(
        [given[0] + np.mean(given - given[0]) if len(given) else 0 for given in answered]
    )
    # Copies share their gaps, so they stay copies when those are filled with the mean.
    views = [replace(sample, x=list(np.where(missing, means[:, None], x)))]
    complete = np.flatnonzero(~missing.any(axis=0))
    if len(complete) > len(x) + SPARE_ROWS:
        views.append(sample.take(complete))
    tied: dict[int, tuple[int, float, Floats]] = {}
    for view in views:
        fit = least_squares.fit(moments_of(view, levels), len(x))
        for term in np.setdiff1d(np.arange(len(x)), [*fit.estimable, *tied]).tolist():
            parts, weights = least_squares.made_of(fit, term), np.zeros(len(x))
            weights[parts] = (fit.inverse @ fit.moments.cross[: len(x), term])[parts]
            constant = fit.moments.mean[term] - weights @ fit.moments.mean[: len(x)]
            error = np.abs(constant + weights[parts] @ x[parts] - x[term])
            spread = np.ptp(answered[term]) if len(answered[term]) else 0
            if not (error > 1e-6 * spread + 1e-14 * abs(means[term])).any():
                tied[term] = (term, float(constant), weights)
    return tuple(tied.values())
