"""The test of all drivers together, beyond the controls, as the design and the gaps allow.

The statistic is the sum of squares that the drivers explain. It is the squared length of a sum of
scores, whose covariance under the null gives its distribution (Rao and Scott's correction). A Wald
test would invert that covariance, and with few clusters it passes most noise.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import special

from regprism.numerics import Floats, Ints, least_squares, row_products
from regprism.numerics.imputation import pool
from regprism.numerics.least_squares import Regression
from regprism.numerics.moments import blocks
from regprism.numerics.sandwich import Totals, stratum_factors, summed_by
from regprism.survey.fit.scores import scored
from regprism.survey.fit.survey import Survey
from regprism.survey.plan.recipe import Batch, Design


@dataclass(frozen=True)
class NullModel:
    """One segment in one imputation, if only the controls mattered."""

    segment: int
    imputation: int
    fit: Regression
    held: int  # how many terms are controls
    drivers: Floats  # from [1, x - origin] to the tested terms, orthonormal and free of controls
    fitted: Floats  # from the same to y - origin, by the controls alone
    total: Floats  # of the scores: its squared length is what the drivers explain

    @classmethod
    def of(
        cls, segment: int, imputation: int, fit: Regression, terms: Ints, held: int
    ) -> "NullModel":
        """The controls come first in `terms`."""
        moments, p = fit.moments, fit.predictors
        whiten = np.linalg.inv(np.linalg.cholesky(moments.cross[np.ix_(terms, terms)]))
        basis = whiten @ np.column_stack([-moments.offset[:p], np.eye(p)])[terms]
        along = whiten @ moments.cross[terms, -1]
        fitted = along[:held] @ basis[:held]
        fitted[0] += moments.offset[-1]
        return cls(segment, imputation, fit, held, basis[held:], fitted, along[held:])

    @property
    def rows(self) -> int:
        return self.fit.moments.n

    def summed(self, design: Design | None, batch: Batch) -> "NullScores":
        rows, spread = batch.take(batch.span(self.segment)), NullScores()
        for span, block in blocks(rows, self.fit.moments.origin):
            terms = block[: self.fit.predictors + 1]
            residuals = block[-1] - self.fitted @ terms
            scores = (self.drivers @ terms) * (residuals * rows.weight[span])
            groups = rows.stratum if rows.cluster is None else rows.cluster
            counted = np.vstack([scores, np.ones(len(residuals))]).T
            spread += NullScores(Totals((summed_by(groups[span], counted),)))
            if rows.cluster is None:
                scores *= np.sqrt(stratum_factors(design.units)[groups[span]]) if design else 1
                lengths = np.sum(scores**2, axis=0)
                spread += NullScores(
                    squares=row_products(scores, scores), fourths=lengths @ lengths
                )
        return spread


@dataclass(frozen=True)
class NullScores:
    """Scores summed by cluster; or, without clusters, squared by row and summed by stratum."""

    totals: Totals = Totals()  # noqa: RUF009 (frozen); each ends with a count of rows
    squares: Floats | float = 0.0
    fourths: float = 0.0  # of the rows' lengths

    def __add__(self, other: "NullScores") -> "NullScores":
        return NullScores(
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
    recipe, nulls = survey.recipe, list[list[NullModel]]()
    controls = recipe.control_terms
    order = np.array([*controls, *(t for t in range(len(recipe.terms)) if t not in controls)])
    for segment in survey.segments:
        kept = least_squares.independent(segment.sums.moments[0], order)
        held, fits = len(np.intersect1d(kept, controls)), enumerate(segment.sums.fits)
        nulls.append([NullModel.of(segment.index, m, fit, kept, held) for m, fit in fits])
    if recipe.design is None and recipe.reader.weights is None:
        return [_p_value(own, [_classical(null) for null in own], False) for own in nulls]
    jobs = [null for imputed in zip(*nulls, strict=True) for null in imputed]
    within = [_by_design(recipe.design, *summed) for summed in scored(survey, jobs, len(order))]
    return [_p_value(own, within[k :: len(nulls)], True) for k, own in enumerate(nulls)]


def _classical(null: NullModel) -> Covariance:
    explained, total = null.fit.sums_of_squares(null.fit.only_y)
    error = max(total[0] - explained[0], 0) / null.fit.df
    return Covariance(np.eye(len(null.total)) * error, null.fit.df)


def _by_design(design: Design | None, null: NullModel, spread: NullScores) -> Covariance:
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
        if design is None:  # one stratum, whose factor was not known row by row
            matrix = matrix * stratum_factors(units)[0]
    free = float(units.sum() - len(units))
    df = max(free - null.held, min(free, 1))
    lost_to_controls = free / max(df, 1)
    return Covariance(matrix * lost_to_controls, df, own * lost_to_controls**2)


def _p_value(nulls: Sequence[NullModel], within: Sequence[Covariance], by_design: bool) -> float:
    totals, df = np.array([null.total for null in nulls]), within[0].df
    if not (df and totals.size):
        return np.nan
    matrix = np.mean([covariance.matrix for covariance in within], axis=0)
    if not np.trace(matrix) > 0:
        return 0.0 if totals.any() else np.nan
    if len(nulls) > 1:
        deviations = totals - totals.mean(axis=0)
        matrix += (1 + 1 / len(nulls)) * deviations.T @ deviations / (len(nulls) - 1)
        df = float(np.mean(pool(totals, np.array([np.diag(v.matrix) for v in within]), df).df))
    # Satterthwaite's count of the directions in which the scores vary. A unit's product with
    # itself is in the statistic and in the trace alike, so it adds no spread to their ratio.
    trace, own = np.trace(matrix), min(covariance.own for covariance in within)
    directions = trace**2 / max(np.sum(matrix**2) - own, trace**2 / (4 * len(matrix)))
    f_value = np.sum(totals.mean(axis=0) ** 2) / trace
    return float(special.fdtrc(directions, df * directions if by_design else df, f_value))
