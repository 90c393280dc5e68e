"""The fitted curve at any x, in floating point.

Sums of powers cancel, and a recurrence blows up at a far outlier. So the curve and its basis are
stored by their values at a few well-spread rows, and replayed by Lagrange's formula.
"""

from dataclasses import dataclass
from decimal import Decimal

import numpy as np

from regprism.numerics import Floats
from regprism.numerics.orthogonal import newton_basis, orthonormal_basis
from regprism.numerics.polynomial.expansion import precision
from regprism.numerics.polynomial.fit import PolynomialFit
from regprism.numerics.polynomial.points import Points

BATCH_ROWS = 1 << 14


@dataclass(frozen=True)
class Curve:
    nodes: Floats
    heights: Floats  # of the curve at the nodes
    basis: Floats  # nodes x terms, orthonormal over the data

    @classmethod
    def of(cls, fit: PolynomialFit, points: Points) -> "Curve":
        rows = newton_basis(points.x, fit.degree, points.weights)[1]
        with precision(fit.expansion.digits):
            raw = fit.expansion.conversions["raw"] @ fit.effects
            nodes = np.array([Decimal(node) for node in points.x[rows]])
            heights = np.polyval(raw[::-1], nodes).astype(float)
        basis = orthonormal_basis(points.x, fit.degree, points.weights)[rows]
        return cls(points.x[rows], heights, basis @ fit.directions.T)

    def at(self, x: Floats) -> tuple[Floats, Floats]:
        """The curve's values, and their standard errors if the residual variance were 1."""
        values, errors = np.empty((2, len(x)))
        with np.errstate(over="ignore", invalid="ignore"):  # absurdly far out, they are NaN
            for start in range(0, len(x), BATCH_ROWS):
                rows = slice(start, start + BATCH_ROWS)
                shares = self._lagrange(x[rows])
                values[rows] = self.heights @ shares
                errors[rows] = np.linalg.norm(self.basis.T @ shares, axis=0)
        unknown = ~np.isfinite(x + values + errors)
        values[unknown] = errors[unknown] = np.nan
        return values, errors

    def _lagrange(self, x: Floats) -> Floats:
        """Each node's share (nodes x points) in the value at x."""
        shares = np.ones((len(self.nodes), len(x)))
        for j, node in enumerate(self.nodes):
            offsets = x - node
            for i, other in enumerate(self.nodes):
                if i != j:
                    shares[i] *= offsets / (other - node)
        return shares
