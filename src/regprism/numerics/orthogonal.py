"""Orthonormal polynomials on given points."""

import numpy as np

from regprism.numerics import Floats


def orthonormal_basis(x: Floats, degree: int, weights: Floats | None = None) -> Floats:
    """Values (points x degree + 1) of the polynomials that are orthonormal under `weights`.

    Arnoldi's recurrence, orthogonalised twice so that it holds up to full degree.
    """
    w = np.ones(len(x)) if weights is None else weights
    shifted = x - np.average(x, weights=w)
    basis = np.empty((degree + 1, len(x)))
    basis[0] = 1 / np.sqrt(w.sum())
    for k in range(1, degree + 1):
        values = shifted * basis[k - 1]
        for _ in range(2):
            values -= (basis[:k] @ (w * values)) @ basis[:k]
        basis[k] = values / np.sqrt(w @ values**2)
    return basis.T
