"""REML for a regression whose rows are independent, with variances that follow a model."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.linalg import lapack

from regprism.numerics import Floats, Ints
from regprism.numerics.field.columns import Columns, row_squares
from regprism.numerics.field.variances import VarianceStructure
from regprism.progress import progress

MAX_STEPS = 60
LONGEST_STEP = 3.0
STEP_SHARE = 0.3  # of the search that remains, for the progress shown
# On a parameter. Only exact data reach a variance ratio of nine million; below the other bound a
# variance is in effect 0, and its information would be lost in rounding.
LEAST, MOST = -11.0, 16.0


@dataclass(frozen=True)
class MixedEquations:
    """The rows of `columns`, then one for each random column, which says "this is 0"."""

    columns: Columns
    y: Floats
    random: Ints  # columns
    variances: VarianceStructure

    def times(self, matrix: Floats) -> Floats:
        return np.concatenate([self.columns.times(matrix), matrix[self.random]])

    def against(self, matrix: Floats) -> Floats:
        sums = self.columns.against(matrix[: len(self.y)])
        sums[self.random] += matrix[len(self.y) :]
        return sums

    def solve(self, parameters: Floats) -> "Solution":
        logs, slopes = self.variances(parameters)
        weights, y = np.exp(-logs / 2), np.append(self.y, np.zeros(len(self.random)))
        gram = self.columns.gram(weights[: len(self.y)])
        gram[self.random, self.random] += weights[len(self.y) :] ** 2
        inverse = inverse_factor(gram)
        coordinates = self.against(y * weights**2) @ inverse
        coefficients = inverse @ coordinates
        residuals = (y - self.times(coefficients)) * weights
        df = len(y) - len(coordinates)
        variance = float(residuals @ residuals) / df
        penalty = self.variances.penalty(parameters)
        determinants = logs.sum() - 2 * np.log(inverse.diagonal()).sum()
        return Solution(
            regression=self,
            parameters=parameters,
            slopes=np.vstack([np.ones(len(y)), slopes]),
            weights=weights,
            inverse=inverse,
            coordinates=coordinates,
            coefficients=coefficients,
            residuals=residuals,
            variance=variance,
            deviance=determinants + df * np.log(variance) + penalty,
            penalty=penalty,
        )

    def maximize(self, tolerance: float, start: Floats) -> "Solution":
        """Newton steps on the average information, halved until they help.

        The search ends when a step promises to lower the deviance by less than `tolerance`. It
        takes under half the time of SciPy's L-BFGS-B, which has to learn that curvature.
        """
        with progress("Estimating the variances", 1) as advance:
            best = self.solve(start)
            for done in range(MAX_STEPS):
                advance(STEP_SHARE * (1 - STEP_SHARE) ** done)
                step, promise = newton_step(best)
                while promise > tolerance:
                    tried = self.solve(np.clip(best.parameters + step[1:], LEAST, MOST))
                    if tried.deviance < best.deviance:
                        break
                    step, promise = step / 2, promise / 2
                else:
                    break
                best = tried
        return best


@dataclass(frozen=True, kw_only=True)
class Solution:
    """Weighted least squares at given parameters. Rows are scaled to the error variance.

    The scaled columns times `inverse` are orthonormal. They are the basis, U.
    """

    regression: MixedEquations
    parameters: Floats
    slopes: Floats  # of the log variances: (the error variance, then parameters) x rows
    weights: Floats  # one over each row's relative standard deviation
    inverse: Floats  # upper triangular
    coordinates: Floats  # of the scaled response in the basis
    coefficients: Floats
    residuals: Floats  # scaled
    variance: float  # of the error
    deviance: float  # -2 log (restricted likelihood x prior), but for a constant
    penalty: float  # the prior's part of it

    @cached_property
    def chunks(self) -> list[Floats]:
        """U, without the rows of the random columns and before `weights`, a few columns each."""
        return self.regression.columns.in_chunks(self.inverse)

    @cached_property
    def leverage(self) -> Floats:
        return self.leverage_before(len(self.inverse))

    def basis(self) -> Floats:
        rows = [np.hstack(self.chunks), self.inverse[self.regression.random]]
        return np.vstack(rows) * self.weights[:, None]

    def leverage_before(self, column: int) -> Floats:
        """The rows' sums of squares in the columns of U before that one."""
        chunks, step = self.chunks, self.chunks[0].shape[1]
        first = [
            chunk[:, : column - k * step] for k, chunk in enumerate(chunks) if k * step < column
        ]
        own = row_squares([self.inverse[self.regression.random, :column]])
        return np.append(row_squares(first), own) * self.weights**2

    @cached_property
    def _working(self) -> Floats:
        return np.asarray(self.slopes * (self.residuals / np.sqrt(self.variance)))

    @cached_property
    def shifts(self) -> Floats:
        """Parameters x columns: how the coordinates fall with each, in standard errors."""
        return self.regression.against((self._working * self.weights).T).T @ self.inverse

    @cached_property
    def information(self) -> Floats:
        """On the parameters: the average of the observed and the expected."""
        return (self._working @ self._working.T - self.shifts @ self.shifts.T) / 2


def newton_step(at: Solution) -> tuple[Floats, float]:
    """For the error variance and the parameters, with the fall in deviance that it promises."""
    variances, parameters = at.regression.variances, at.parameters
    pull = at.slopes @ (at.residuals**2 / at.variance - 1 + at.leverage) / 2
    score = pull - variances.precision * np.append(0, parameters - variances.prior[:, 0])
    # On the log scale a fading variance has more curvature than the information shows.
    curvature = at.information + np.diag(variances.precision + np.clip(-pull, 0, 1))
    free = np.append(True, np.where(score[1:] > 0, parameters < MOST, parameters > LEAST))
    step = np.zeros(len(score))
    step[free] = np.linalg.solve(curvature[free][:, free], score[free])
    step /= max(1, np.abs(step).max() / LONGEST_STEP)
    return step, float(score @ step)


@progress("Solving the equations")
def inverse_factor(symmetric: Floats) -> Floats:
    """The upper triangle T for which T T' is the inverse of `symmetric`, which it overwrites."""
    factor, failed = lapack.dpotrf(symmetric.T, overwrite_a=True)
    if failed:
        raise np.linalg.LinAlgError("The matrix is not positive definite.")
    return np.asarray(lapack.dtrtri(factor, overwrite_c=True)[0])
