"""Variances of contrasts of the coefficients: HC3 by rows, or linearised by a survey's design.

A row's score for term j and contrast c is T_ji e_ic, with T = (X'WX)^-1 X'W and e its residual.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from regprism.numerics import Bools, Floats, Ints
from regprism.numerics.grouping import adding_matrix
from regprism.numerics.least_squares import Regression
from regprism.numerics.moments import Observations, add_responses, blocks

PINNED = 1e-9  # a row this close to leverage 1 decides a coefficient alone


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
    fit: Regression, rows: Observations, contrasts: Floats, factor: Floats | None = None
) -> tuple[Floats, int]:
    """Sum of squared scores (terms x contrasts), each row's times `factor` or else HC3's.

    Also counts the rows of leverage 1. Their residual is 0 whatever their error, so they are
    given the mean squared residual.
    """
    squares, pinned = np.zeros((fit.predictors + 1, len(contrasts))), 0
    used = _used(contrasts)
    combine = contrasts[:, used]
    for span, transfer, residuals, leverage in _influences(fit, rows, used):
        weight = rows.weight[span]
        if factor is None:
            free = 1 - weight * leverage
            if (alone := free < PINNED).any():
                free[alone] = np.inf
                explained, total = fit.sums_of_squares(contrasts)
                typical = np.maximum(total - explained, 0) / fit.moments.weight
                reach = np.sum((transfer[:, alone] * weight[alone]) ** 2, axis=1)
                squares += np.outer(reach, typical * fit.moments.n / fit.df)
                pinned += int(alone.sum())
            residuals *= weight / free
        else:
            residuals *= weight * np.sqrt(factor[span])
        combined = combine @ residuals
        combined *= combined
        transfer *= transfer
        squares += transfer @ combined.T
    return squares, pinned


def score_totals(fit: Regression, rows: Observations, contrasts: Floats, groups: Ints) -> Totals:
    """Scores of the responses that `contrasts` use, by group. Fastest on rows sorted by group."""
    from scipy.sparse import csr_array

    pieces = []
    for span, transfer, residuals, _ in _influences(fit, rows, _used(contrasts)):
        present, member = np.unique(groups[span], return_inverse=True)
        n, responses = len(member), len(residuals)
        # One sparse product sums T (x) e by group, without forming it for each row.
        slots = (member[:, None] * responses + np.arange(responses)).ravel()
        spread = csr_array(
            ((residuals * rows.weight[span]).T.ravel(), slots, np.arange(n + 1) * responses),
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
    products = np.array([(each * weights) @ each.T for each in by_term])
    combine = contrasts[:, _used(contrasts)]
    return np.asarray(np.sum((combine @ products) * combine, axis=2))


def _used(contrasts: Floats) -> Bools:
    return np.asarray(contrasts.any(axis=0))


def _influences(
    fit: Regression, rows: Observations, responses: Bools
) -> Iterator[tuple[slice, Floats, Floats, Floats]]:
    """For each block: T (terms x rows) and leverage, both before weighting, and the residuals."""
    moments, p = fit.moments, fit.predictors
    centre = np.column_stack([-moments.offset[:p], np.eye(p)])  # of [1, x - origin]
    slopes = fit.inverse @ centre
    constant = np.eye(1, p + 1)[0] / moments.weight
    predicted = fit.slopes.T @ centre
    predicted[:, 0] += moments.offset[p:]
    # The intercept at the origin gives the leverage; the one at x = 0 is the one reported.
    operator = np.vstack(
        [
            constant - moments.offset[:p] @ slopes,
            slopes,
            constant - moments.mean[:p] @ slopes,
            -predicted,
        ]
    )
    for span, block in blocks(rows, moments.origin, p + 1):
        products = operator @ block
        transfer, residuals = products[: p + 1], products[p + 2 :]
        leverage = np.einsum("ji,ji->i", transfer, block)
        transfer[0] = products[p + 1]
        add_responses(residuals, rows, span, moments.origin)
        yield span, transfer, residuals if responses.all() else residuals[responses], leverage
