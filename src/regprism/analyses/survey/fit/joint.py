"""The test of all drivers together, beyond the controls, as the design and the gaps allow.

The statistic is the sum of squares that the drivers explain. It is the squared length of a sum of
scores, whose covariance under the null gives its distribution (Rao and Scott's correction). A Wald
test would invert that covariance, and with few clusters it passes most noise.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy import special

from regprism.analyses.survey.fit.gaps import Imputations
from regprism.analyses.survey.fit.sums import Survey, add_each
from regprism.numerics import Floats, Ints, least_squares
from regprism.numerics.imputation import pool
from regprism.numerics.least_squares import Regression
from regprism.numerics.moments import blocks
from regprism.numerics.sandwich import Totals, stratum_factors, summed_by
from regprism.recipe.survey import Batch, Design

CELLS_PER_PASS = 20_000_000


@dataclass(frozen=True)
class Null:
    """One segment in one imputation, if only the controls mattered."""

    segment: int
    fit: Regression
    held: int  # how many terms are controls
    drivers: Floats  # from [1, x - origin] to the tested terms, orthonormal and free of controls
    fitted: Floats  # from the same to y - origin, by the controls alone
    total: Floats  # of the scores: its squared length is what the drivers explain

    @classmethod
    def of(cls, segment: int, fit: Regression, held: Ints, tested: Ints) -> "Null":
        moments, p, order = fit.moments, fit.predictors, np.append(held, tested)
        whiten = np.linalg.inv(np.linalg.cholesky(moments.cross[np.ix_(order, order)]))
        basis = whiten @ np.column_stack([-moments.offset[:p], np.eye(p)])[order]
        along, k = whiten @ moments.cross[order, -1], len(held)
        fitted = along[:k] @ basis[:k]
        fitted[0] += moments.offset[-1]
        return cls(segment, fit, k, basis[k:], fitted, along[k:])


@dataclass(frozen=True)
class Spread:
    """Scores summed by cluster; or, without clusters, squared by row and summed by stratum."""

    totals: Totals = Totals()  # noqa: RUF009 (frozen); each ends with a count of rows
    squares: Floats | float = 0.0
    fourths: float = 0.0  # of the rows' lengths

    def __add__(self, other: "Spread") -> "Spread":
        return Spread(
            self.totals + other.totals, self.squares + other.squares, self.fourths + other.fourths
        )


@dataclass(frozen=True)
class Covariance:
    """Of the scores' total."""

    matrix: Floats
    df: float
    own: float = 0.0  # what each unit's product with itself adds to the matrix's sum of squares


def joint_p_values(survey: Survey) -> list[float]:
    """For each segment: could noise explain this much? NaN where nothing can be tested.

    With no weights, design or imputation it is the classical F test.
    """
    recipe = survey.recipe
    controls = [term for driver in recipe.drivers if driver.control for term in driver.terms]
    nulls = []
    for segment in survey.segments:
        order = [*controls, *(t for t in range(len(recipe.terms)) if t not in controls)]
        kept = least_squares.independent(segment.sums.moments[0], np.array(order))
        held, tested = kept[np.isin(kept, controls)], kept[~np.isin(kept, controls)]
        nulls.append([Null.of(segment.index, fit, held, tested) for fit in segment.sums.fits])
    if recipe.design is None and recipe.reader.weights is None:
        return [_p_value(own, [_classical(null) for null in own], False) for own in nulls]
    units = len(recipe.design.stratum_of) if recipe.design else 1
    cells = (min(units, survey.everyone.n) + len(recipe.terms)) * len(recipe.terms)
    per_pass = max(CELLS_PER_PASS // (cells * len(survey.sample)), 1)
    p_values = []
    for first in range(0, len(nulls), per_pass):
        some = nulls[first : first + per_pass]
        spreads = survey.reduce(partial(_spreads, recipe.design, some), add_each)
        for k, own in enumerate(some):
            pairs = zip(own, spreads[k :: len(some)], strict=True)
            within = [_by_design(recipe.design, *pair) for pair in pairs]
            p_values.append(_p_value(own, within, True))
    return p_values


def _spreads(
    design: Design | None, nulls: Sequence[Sequence[Null]], sets: Imputations
) -> list[Spread]:
    return [
        _spread(design, own[m], batch.take(batch.span(own[m].segment)))
        for m, batch in enumerate(sets)
        for own in nulls
    ]


def _spread(design: Design | None, null: Null, rows: Batch) -> Spread:
    spread, origin = Spread(), null.fit.moments.origin
    for span, block in blocks(rows, origin, null.fit.predictors + 1):
        residuals = rows.y[span] - origin[-1] - null.fitted @ block
        scores = (null.drivers @ block) * (residuals * rows.weight[span])
        counted = np.vstack([scores, np.ones(len(residuals))]).T
        if rows.cluster is not None:
            spread += Spread(Totals((summed_by(rows.cluster[span], counted),)))
            continue
        if design:
            scores *= np.sqrt(stratum_factors(design.units)[rows.stratum[span]])
        totals, lengths = Totals((summed_by(rows.stratum[span], counted),)), np.sum(scores**2, 0)
        spread += Spread(totals, scores @ scores.T, lengths @ lengths)
    return spread


def _classical(null: Null) -> Covariance:
    explained, total = null.fit.sums_of_squares(np.eye(null.fit.slopes.shape[1])[-1:])
    error = max(total[0] - explained[0], 0) / null.fit.df
    return Covariance(np.eye(len(null.total)) * error, null.fit.df)


def _by_design(design: Design | None, null: Null, spread: Spread) -> Covariance:
    groups, counted = spread.totals.merged()
    sums, units = counted[:, :-1], counted[:, -1].astype(int)
    if design and design.clusters is not None:
        _, member, units = np.unique(
            design.stratum_of[groups], return_inverse=True, return_counts=True
        )
        means = summed_by(member, sums)[1] * np.where(units > 1, 1 / units, 0)[:, None]
        centred = (sums - means[member]) * np.sqrt(stratum_factors(units))[member, None]
        matrix, own = centred.T @ centred, float(np.sum(np.sum(centred**2, axis=1) ** 2))
    else:
        factors = stratum_factors(design.units)[groups] if design else 1
        matrix = spread.squares - (sums.T * np.where(units > 1, factors / units, 0)) @ sums
        own = spread.fourths
    free = float(units.sum() - len(units))
    df = max(free - null.held, min(free, 1))
    lost_to_controls = free / max(df, 1)
    return Covariance(matrix * lost_to_controls, df, own * lost_to_controls**2)


def _p_value(nulls: Sequence[Null], within: Sequence[Covariance], by_design: bool) -> float:
    totals, df = np.array([null.total for null in nulls]), within[0].df
    if not (df and totals.size):
        return np.nan
    matrix = np.mean([each.matrix for each in within], axis=0)
    if not np.trace(matrix) > 0:
        return 0.0 if totals.any() else np.nan
    if len(nulls) > 1:
        apart = totals - totals.mean(axis=0)
        matrix += (1 + 1 / len(nulls)) * apart.T @ apart / (len(nulls) - 1)
        df = float(np.mean(pool(totals, np.array([np.diag(v.matrix) for v in within]), df).df))
    # Satterthwaite's count of the directions in which the scores vary. A unit's product with
    # itself is in the statistic and in the trace alike, so it adds no spread to their ratio.
    trace, own = np.trace(matrix), min(each.own for each in within)
    directions = trace**2 / max(np.sum(matrix**2) - own, trace**2 / (4 * len(matrix)))
    f_value = np.sum(totals.mean(axis=0) ** 2) / trace
    return float(special.fdtrc(directions, df * directions if by_design else df, f_value))
