"""The fitted curve at any x, in floating point.

Sums of powers cancel, and a recurrence blows up at a far outlier. So the curve and its basis are
stored by their values at a few well-spread rows, and replayed by Lagrange's formula.
"""

from dataclasses import dataclass
from decimal import Decimal
from typing import Any

import numpy as np
from numpy.typing import NDArray

from regprism.numerics import Floats
from regprism.numerics.orthogonal import batches
from regprism.numerics.polynomial.expansion import precision
from regprism.numerics.polynomial.fit import PolynomialFit
from regprism.numerics.polynomial.points import Points


@dataclass(frozen=True)
class LagrangeCurve:
    nodes: Floats
    heights: Floats  # of the curve at the nodes
    basis: Floats  # nodes x terms, orthonormal over the data

    @classmethod
    def of(cls, fit: PolynomialFit, points: Points) -> "LagrangeCurve":
        nodes = points.newton(fit.degree).nodes
        with precision(fit.expansion.digits):
            exact = np.array([Decimal(node) for node in nodes])
            powers = np.vander(exact, increasing=True)
            basis = powers @ fit.expansion.conversions["raw"]
            heights = (basis @ fit.effects).astype(float)
        return cls(nodes, heights, basis.astype(float) @ fit.directions.T)

    def at(self, x: Floats, covariance: Floats) -> tuple[Floats, Floats]:
        """The curve's values, and their standard errors given the covariance of its terms."""
        values, errors = np.empty((2, len(x)))
        with np.errstate(all="ignore"):  # absurdly far out, they are NaN
            for rows in batches(len(x)):
                shares = self._lagrange(x[rows])
                heights, terms = self.heights @ shares, self.basis.T @ shares
                squares = (covariance @ terms * terms).sum(axis=0)
                known = np.isfinite(x[rows] + heights + (terms**2).sum(axis=0))
                values[rows], errors[rows] = np.where(known, [heights, np.sqrt(squares)], np.nan)
        return values, errors

    def slopes(self, x: Floats) -> tuple[Floats, Floats]:
        """Of the curve and of its terms. A tiny imaginary step loses no digits."""
        step = 1e-12 * np.diff(np.sort(self.nodes)).min()
        shares = self._lagrange(x + step * 1j).imag / step
        return (self.heights - self.heights[0]) @ shares, self.basis.T @ shares

    def _lagrange(self, x: NDArray[Any]) -> NDArray[Any]:
        """Each node's share (nodes x points) in the value at x."""
        unit = np.ptp(self.nodes) or 1.0
        gaps = np.subtract.outer(self.nodes, self.nodes) / unit + np.eye(len(self.nodes))
        offsets = (x - self.nodes[:, None]) / unit
        shares, after = np.ones(offsets.shape, x.dtype), np.ones(len(x), x.dtype)
        for k in range(1, len(shares)):
            np.multiply(shares[k - 1], offsets[k - 1], out=shares[k])
        for k in reversed(range(len(shares))):
            shares[k] *= after / gaps[k].prod()
            after *= offsets[k]
        return shares
