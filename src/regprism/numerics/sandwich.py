"""Variances of contrasts of the coefficients: HC3 by rows, or linearised by a survey's design.

A row's score for term j and contrast c is T_ji e_ic, with T = (X'WX)^-1 X'W and e its residual.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from regprism.numerics import Bools, Floats, Ints, row_products
from regprism.numerics.grouping import adding_matrix
from regprism.numerics.least_squares import Regression
from regprism.numerics.moments import WeightedRows, blocks

PINNED = 1e-9  # a row this close to leverage 1 decides a coefficient alone
MANY_ROWS = 500_000


@dataclass(frozen=True)
class Totals:
    """Scores (groups x responses x terms) summed by group, in pieces that may share groups."""

    pieces: tuple[tuple[Ints, Floats], ...] = ()

    def __add__(self, other: "Totals") -> "Totals":
        joined = Totals(self.pieces + other.pieces)
        sizes = [len(groups) for groups, _ in joined.pieces]
        # Merging only when the size has doubled keeps the whole reduction linear.
        return Totals((joined.merged(),)) if sizes and sum(sizes) > 2 * max(sizes) else joined

    def __neg__(self) -> "Totals":
        return Totals(tuple((groups, -sums) for groups, sums in self.pieces))

    def merged(self) -> tuple[Ints, Floats]:
        return summed_by(*map(np.concatenate, zip(*self.pieces, strict=True)))


def summed_by(groups: Ints, sums: Floats) -> tuple[Ints, Floats]:
    present, member = np.unique(groups, return_inverse=True)
    return present, (adding_matrix(member) @ sums.reshape(len(sums), -1)).reshape(
        -1, *sums.shape[1:]
    )


def squared_scores(
    fit: Regression,
    rows: WeightedRows,
    contrasts: Floats,
    factor: Floats | None = None,
    precision: Any = None,
) -> tuple[Floats, int]:
    """Sum of squared scores (terms x contrasts), each row's times `factor` or else HC3's.

    Also counts the rows of leverage 1. Their residual is 0 whatever their error, so they are
    given the mean squared residual.
    """
    squares, pinned, n = np.zeros((len(contrasts), fit.predictors + 1)), 0, fit.moments.n
    used, precision = _used(contrasts), precision or _precision(fit)
    combine = contrasts[:, used].astype(precision)
    # Weights of about 1, as their shares' squares would be too small for single precision.
    weight = np.multiply(rows.weight, n / fit.moments.weight).astype(precision, copy=False)
    for span, transfer, residuals, leverage in _influences(fit, rows, used, precision):
        if factor is None:
            free = 1 - weight[span] * leverage / n
            if (least := free.min()) < 0.9 and precision is not float:  # an outlier needs digits
                return squared_scores(fit, rows, contrasts, precision=float)
            if least < PINNED:
                free[alone := free < PINNED] = np.inf
                explained, total = fit.sums_of_squares(contrasts)
                typical = np.maximum(total - explained, 0) / fit.moments.weight
                reach = np.sum((transfer[:, alone] * weight[span][alone]) ** 2, axis=1)
                squares += np.outer(typical * n / fit.df, reach)
                pinned += int(alone.sum())
            residuals *= weight[span] / free
        else:
            residuals *= weight[span] * np.sqrt(factor[span], dtype=precision)
        combined = combine @ residuals
        squares += row_products(
            np.square(combined, out=combined), np.square(transfer, out=transfer)
        )
    return squares.T / n**2, pinned


def _precision(fit: Regression) -> Any:
    """Single precision halves the work, and over very many tame rows it keeps six digits."""
    moments, columns = fit.moments, np.append(fit.estimable, -1)
    if moments.n < MANY_ROWS or len(fit.estimable) < fit.predictors:
        return float
    spread = np.sqrt(np.diag(moments.cross)[columns] / moments.weight)
    tame = (
        np.all((spread > 1e-4) & (spread < 1e6))
        and fit.vif.max() < 100
        and fit.r_squared(fit.only_y)[0] < 0.99
        and moments.effective_n > moments.n / 10
    )
    return np.float32 if tame else float


def score_totals(fit: Regression, rows: WeightedRows, contrasts: Floats, groups: Ints) -> Totals:
    """Scores of the responses that `contrasts` use, by group. Fastest on rows sorted by group."""
    from scipy.sparse import csr_array

    pieces = []
    for span, transfer, residuals, _ in _influences(fit, rows, _used(contrasts)):
        present, member = np.unique(groups[span], return_inverse=True)
        n, responses = len(member), len(residuals)
        # One sparse product sums T (x) e by group, without forming it for each row.
        slots = (member[:, None] * responses + np.arange(responses)).ravel()
        spread = csr_array(
            (
                (residuals * (rows.weight[span] / fit.moments.weight)).T.ravel(),
                slots,
                np.arange(n + 1) * responses,
            ),
            shape=(n, len(present) * responses),
        )
        sums = (spread.T @ transfer.T).reshape(len(present), responses, -1)
        pieces.append((present, sums))
    return Totals(tuple(pieces))


def stratum_factors(units: Ints) -> Floats:
    """n / (n - 1) for strata of n sampling units, and 1 for a lone unit."""
    return units / np.maximum(units - 1, 1)


def between_clusters(
    totals: Totals, contrasts: Floats, stratum_of: Ints, units: Ints
) -> tuple[Floats, Totals]:
    """The clusters' sum of squares, as `squared_scores` gives the rows', and totals by stratum."""
    clusters, sums = totals.merged()
    strata = stratum_of[clusters]
    squares = _weighted_squares(sums, contrasts, stratum_factors(units)[strata])
    return squares, Totals((summed_by(strata, sums),))


def centred_in_strata(
    squares: Floats, by_stratum: Totals, contrasts: Floats, units: Ints
) -> Floats:
    """The design variance. A lone unit stays centred on the grand mean, which is 0."""
    strata, sums = by_stratum.merged()
    share = np.where(units > 1, stratum_factors(units) / np.maximum(units, 1), 0)[strata]
    return np.maximum(squares - _weighted_squares(sums, contrasts, share), 0)


def _weighted_squares(sums: Floats, contrasts: Floats, weights: Floats) -> Floats:
    by_term = np.ascontiguousarray(sums.transpose(2, 1, 0))
    products = np.array([(term * weights) @ term.T for term in by_term])
    combine = contrasts[:, _used(contrasts)]
    return np.asarray(np.sum((combine @ products) * combine, axis=2))


def _used(contrasts: Floats) -> Bools:
    return np.asarray(contrasts.any(axis=0))


def _influences(
    fit: Regression, rows: WeightedRows, responses: Bools, precision: Any = float
) -> Iterator[tuple[slice, Floats, Floats, Floats]]:
    """For each block: T (terms x rows), the residuals, and the leverage.

    T and the leverage still want each row's share of the total weight.
    """
    moments, p = fit.moments, fit.predictors
    origin = moments.origin
    if precision is not float:  # subtracting is a good part of the work, and is needed only far off
        far = moments.mean**2 * moments.weight > 25 * np.diag(moments.cross)
        origin = np.where(far, origin, 0)
    offset = (moments.origin - origin) + moments.offset
    centre = np.column_stack([-offset[:p], np.eye(p)])  # of [1, x - origin]
    slopes, constant = moments.weight * fit.inverse @ centre, np.eye(1, p + 1)[0]
    predicted = fit.slopes.T @ centre
    predicted[:, 0] += offset[p:]
    # The intercept at the origin gives the leverage; the one at x = 0 is the one reported.
    at_origin, at_zero = (constant - point[:p] @ slopes for point in (offset, moments.mean))
    operator = np.vstack([at_origin, slopes, at_zero, -predicted]).astype(precision)
    first = np.argmax(responses)
    used = slice(first, None) if responses[first:].all() else responses  # a slice copies nothing
    for span, block in blocks(rows, origin, precision):
        products = operator @ block[: p + 1]
        transfer, residuals = products[: p + 1], products[p + 2 :]
        leverage = np.einsum("ji,ji->i", transfer, block[: p + 1])
        transfer[0] = products[p + 1]
        residuals += block[p + 1 :]
        yield span, transfer, residuals[used], leverage
