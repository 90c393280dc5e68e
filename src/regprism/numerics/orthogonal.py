"""Orthonormal polynomials on given points."""

import numpy as np

from regprism.numerics import Floats


def orthonormal_basis(x: Floats, degree: int, weights: Floats | None = None) -> Floats:
    """Values (points x degree + 1) of the polynomials that are orthonormal under `weights`.

    Newton's polynomials, orthogonalised twice. That holds up to full degree and, unlike a
    three-term or Arnoldi recurrence, loses no digits to a far outlier.
    """
    w = np.ones(len(x)) if weights is None else weights
    basis = newton_basis(x, degree, w)[0]
    for k, values in enumerate(basis):
        for _ in range(2):
            values -= (basis[:k] @ (w * values)) @ basis[:k]
        values /= np.sqrt(w @ values**2)
    return basis.T


def newton_basis(x: Floats, degree: int, weights: Floats) -> tuple[Floats, list[int]]:
    """Polynomials (degree + 1 x points), and the point where each is largest (Leja's points).

    Each is zero at the points of those before it, so the points are well spread.
    """
    basis, peaks, reach = np.ones((degree + 1, len(x))), [int(np.argmin(x))], np.sqrt(weights)
    for k in range(1, degree + 1):
        values = basis[k - 1] * (x - x[peaks[-1]])
        peaks.append(int(np.argmax(np.abs(values) * reach)))
        basis[k] = values / abs(values[peaks[-1]])
    return basis, peaks
