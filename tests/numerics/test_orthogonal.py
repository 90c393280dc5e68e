import numpy as np
import pytest
from numpy.testing import assert_allclose

from regprism.numerics.orthogonal import orthonormal_basis


@pytest.mark.parametrize(
    "x", [np.arange(200.0), 2.0 ** np.arange(16), np.append(np.arange(20.0), 1e9)]
)
def test_stays_orthonormal_at_full_degree(x):
    weights = np.random.default_rng(0).uniform(0.5, 2, len(x))
    basis = orthonormal_basis(x, len(x) - 1, weights)
    assert_allclose(basis.T * weights @ basis, np.eye(len(x)), atol=1e-13)


def test_gives_the_tabled_contrasts():
    basis = orthonormal_basis(np.arange(2001.0, 2006), 3)
    tabled = np.array([[1, 1, 1, 1, 1], [-2, -1, 0, 1, 2], [2, -1, -2, -1, 2], [-1, 2, 0, -2, 1]])
    assert_allclose(basis, tabled.T / np.linalg.norm(tabled, axis=1), atol=1e-15)


def test_x_times_each_is_a_sum_of_it_and_its_neighbours():
    x = np.linspace(-1, 1, 200)
    basis = orthonormal_basis(x, 199)
    jacobi, k = basis.T * x @ basis, np.arange(1, 200)
    beside = k / 199 * np.sqrt((200**2 - k**2) / (4 * k**2 - 1))  # Chebyshev's discrete family
    assert_allclose(jacobi, np.diag(beside, 1) + np.diag(beside, -1), atol=1e-12)
