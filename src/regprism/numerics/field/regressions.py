"""Many small regressions side by side."""

from dataclasses import dataclass

import numpy as np

from regprism.numerics import Bools, Floats, Ints


@dataclass(frozen=True)
class Regressions:
    """Each response on its own columns, which are packed to the left so that the algebra is small.

    Past a response's last column, `factor` is the identity and `coordinates` are 0.
    """

    packed: Ints  # responses x places: the column in each place
    used: Bools
    factor: Floats  # responses x places x places: Cholesky's
    coordinates: Floats  # their squares are the sequential sums of squares
    left: Floats  # the residual sums of squares

    @classmethod
    def of(cls, columns: Floats, responses: Floats, included: Bools) -> "Regressions":
        """`included` is responses x columns, or one row that holds for all."""
        packed = np.argsort(~included, axis=1, kind="stable")[:, : included.sum(axis=1).max()]
        used = np.take_along_axis(included, packed, 1)
        places = np.arange(packed.shape[1])
        # Unused places point into an identity matrix beside the cross-products.
        count = columns.shape[1]
        padded = np.eye(count + len(places))
        padded[:count, :count] = columns.T @ columns
        index = np.where(used, packed, count + places)
        factor = np.linalg.cholesky(padded.take(index[:, :, None] * len(padded) + index[:, None]))
        coordinates = np.take_along_axis(responses.T @ columns, packed, 1) * used
        for k in places:
            coordinates[:, k] -= np.vecdot(factor[:, k, :k], coordinates[:, :k])
            coordinates[:, k] /= factor[:, k, k]
        total = np.vecdot(responses.T, responses.T)
        # Rounding must not pass for a residual where the fit is exact.
        left = np.maximum(total - np.vecdot(coordinates, coordinates), total * 1e-12)
        return cls(packed, used, factor, coordinates, left)

    def inverse(self) -> Floats:
        """Of `factor`, by forward substitution, and 0 in the unused places."""
        inverse: Floats = np.zeros(self.factor.shape)
        for k in range(inverse.shape[1]):
            inverse[:, k, k] = self.used[:, k]
            inverse[:, k, :k] = -(self.factor[:, k, None, :k] @ inverse[:, :k, :k])[:, 0]
            inverse[:, k] /= self.factor[:, k, k, None]
        return inverse

    def unpacked(self, values: Floats, count: int) -> Floats:
        """Responses x places as responses x all `count` columns."""
        spread = np.zeros((len(values), count))
        np.put_along_axis(spread, self.packed, values, 1)
        return spread
