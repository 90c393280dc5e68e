"""REML for a regression whose rows are independent, with variances that follow a model."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from regprism.numerics import Floats
from regprism.numerics.field.variances import Stacked

MAX_STEPS = 60
LONGEST_STEP = 3.0
PANEL = 64  # columns
BOUND = 16.0  # on a parameter: a variance ratio of nine million, which only exact data reach


@dataclass(frozen=True)
class Solution:
    """Weighted least squares at given parameters. Rows are scaled to the error variance."""

    parameters: Floats
    slopes: Floats  # of the log variances: (the error variance, then parameters) x rows
    weights: Floats  # one over each row's relative standard deviation
    basis: Floats  # rows x columns, orthonormal: the scaled columns are basis @ factor
    factor: Floats  # upper triangular
    coordinates: Floats  # of the scaled response in `basis`
    residuals: Floats  # scaled
    variance: float  # of the error
    deviance: float  # -2 log (restricted likelihood x prior), but for a constant
    penalty: float  # the prior's part of it

    @cached_property
    def inverse(self) -> Floats:
        return _divided(np.eye(len(self.factor)), self.factor)

    @cached_property
    def coefficients(self) -> Floats:
        return self.inverse @ self.coordinates

    @cached_property
    def leverage(self) -> Floats:
        return np.asarray(np.einsum("ij,ij->i", self.basis, self.basis))


@dataclass(frozen=True)
class Regression:
    columns: Floats  # of full rank
    y: Floats
    variances: Stacked

    def solve(self, parameters: Floats) -> Solution:
        logs, slopes = self.variances(parameters)
        weights = np.exp(-logs / 2)
        scaled, y = self.columns * weights[:, None], self.y * weights
        factor = np.linalg.cholesky(scaled.T @ scaled).T
        log_determinant = 2 * np.log(factor.diagonal()).sum()
        basis = _divided(scaled, factor)
        coordinates = y @ basis
        residuals = y - basis @ coordinates
        df = len(y) - len(coordinates)
        variance = float(residuals @ residuals) / df
        penalty = self.variances.precision[1:] @ (parameters - self.variances.prior[:, 0]) ** 2
        deviance = logs.sum() + log_determinant + df * np.log(variance) + penalty
        slopes = np.vstack([np.ones(len(y)), slopes])
        return Solution(
            parameters,
            slopes,
            weights,
            basis,
            factor,
            coordinates,
            residuals,
            variance,
            deviance,
            float(penalty),
        )

    def maximize(self, tolerance: float, start: Floats) -> Solution:
        """Newton steps on the average information, halved until they help.

        The search ends when a step promises to lower the deviance by less than `tolerance`.
        """
        best = self.solve(start)
        for _ in range(MAX_STEPS):
            step, promise = self._newton_step(best)
            while promise > tolerance:
                tried = self.solve(np.clip(best.parameters + step, -BOUND, BOUND))
                if tried.deviance < best.deviance:
                    break
                step, promise = step / 2, promise / 2
            else:
                break
            best = tried
        return best

    def _newton_step(self, at: Solution) -> tuple[Floats, float]:
        residuals = at.residuals / np.sqrt(at.variance)
        offsets = np.append(0, at.parameters - self.variances.prior[:, 0])
        pull = at.slopes @ (residuals**2 - 1 + at.leverage) / 2
        score = pull - self.variances.precision * offsets
        working = at.slopes * residuals
        explained = working @ at.basis
        information = (working @ working.T - explained @ explained.T) / 2
        # On the log scale a fading variance has more curvature than the information shows.
        information += np.diag(self.variances.precision + np.clip(-pull, 0, 1))
        free = np.append(True, np.sign(score[1:]) * at.parameters < BOUND)
        step = np.zeros(len(score))
        step[free] = np.linalg.solve(information[np.ix_(free, free)], score[free])
        step /= max(1, np.abs(step).max() / LONGEST_STEP)
        return step[1:], float(score @ step)


def _divided(matrix: Floats, factor: Floats) -> Floats:
    """`matrix` times the inverse of an upper triangular `factor`, in place.

    SciPy's routines for this hold the interpreter's lock, so trials could not run side by side.
    """
    if len(factor) <= PANEL:
        matrix[:] = matrix @ np.linalg.inv(factor)
        return matrix
    half = len(factor) // 2
    matrix[:, half:] -= _divided(matrix[:, :half], factor[:half, :half]) @ factor[:half, half:]
    _divided(matrix[:, half:], factor[half:, half:])
    return matrix
