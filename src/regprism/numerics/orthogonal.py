"""Polynomials that stay well conditioned on given points."""

from dataclasses import dataclass

import numpy as np

from regprism.numerics import Floats, Ints

BATCH_ROWS = 1 << 14  # a few columns of this length stay in the cache


def orthonormal_basis(x: Floats, degree: int, weights: Floats | None = None) -> Floats:
    """Values (points x degree + 1) of the polynomials that are orthonormal under `weights`.

    Newton's polynomials, orthogonalised twice. That holds up to full degree and, unlike a
    three-term or Arnoldi recurrence, loses no digits to a far outlier.
    """
    w = np.ones(len(x)) if weights is None else weights
    basis = Newton.on(x, degree, w).at(x)
    for k, values in enumerate(basis):
        for _ in range(2):
            values -= (basis[:k] @ (w * values)) @ basis[:k]
        values /= np.sqrt(w @ values**2)
    return basis.T


@dataclass(frozen=True)
class Newton:
    """Polynomials of rising degree, each zero at the nodes before its own, and largest there.

    Such nodes (Leja's points) are well spread.
    """

    rows: Ints  # of the nodes, among the points
    nodes: Floats
    scales: Floats  # of each one's new factor

    @classmethod
    def on(cls, x: Floats, degree: int, weights: Floats) -> "Newton":
        if len(x) > 2 * BATCH_ROWS:  # the nodes of each batch compete in a final
            heats = [
                rows.start + cls.on(x[rows], degree, weights[rows]).rows for rows in batches(len(x))
            ]
            rows = np.concatenate(heats)
            final = cls.on(x[rows], degree, weights[rows])
            return cls(rows[final.rows], final.nodes, final.scales)
        found, scales = [np.where(weights == weights.max(), x, np.inf).argmin()], [1.0]
        reach = np.sqrt(weights)
        sizes = reach.copy()
        for _ in range(degree):
            sizes *= np.abs(x - x[found[-1]])
            found.append(sizes.argmax())
            scales.append(reach[found[-1]] / (sizes[found[-1]] or 1.0))
            sizes *= scales[-1]
        return cls(np.array(found), x[found], np.array(scales))

    def at(self, x: Floats, factor: Floats | float = 1.0) -> Floats:
        """(degree + 1, points): their values, each times the factor."""
        basis = np.empty((len(self.nodes), len(x)))
        basis[0] = factor
        for k in range(1, len(basis)):
            np.subtract(x, self.nodes[k - 1], out=basis[k])
            basis[k] *= self.scales[k]
            basis[k] *= basis[k - 1]
        return basis

    def through(self, values: Floats) -> Floats:
        """The coefficients (..., degree + 1) of polynomials with these values at the nodes."""
        left, basis = values.copy(), self.at(self.nodes)
        for k in range(len(basis)):
            left[..., k] /= basis[k, k]
            left[..., k + 1 :] -= left[..., k, None] * basis[k, k + 1 :]
        return left


def batches(rows: int) -> list[slice]:
    return [slice(start, start + BATCH_ROWS) for start in range(0, rows, BATCH_ROWS)]
