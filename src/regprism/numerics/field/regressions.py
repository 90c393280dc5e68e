"""Many small regressions side by side."""

from dataclasses import dataclass

import numpy as np

from regprism.numerics import Bools, Floats, Ints


@dataclass(frozen=True)
class ResponseSums:
    """The cross-products of some columns and of many responses."""

    gram: Floats  # columns x columns
    products: Floats  # responses x columns
    totals: Floats  # each response's sum of squares

    def __getitem__(self, responses: Ints) -> "ResponseSums":
        return ResponseSums(self.gram, self.products[responses], self.totals[responses])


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
    def of(cls, sums: ResponseSums, included: Bools) -> "Regressions":
        """`included` is responses x columns, or one row that holds for all."""
        packed = np.argsort(~included, axis=1, kind="stable")[:, : included.sum(axis=1).max()]
        used = np.take_along_axis(included, packed, 1)
        count, places = len(sums.gram), np.arange(packed.shape[1])
        # Unused places point into an identity matrix beside the cross-products.
        padded = np.eye(count + len(places))
        padded[:count, :count] = sums.gram
        factor = np.linalg.cholesky(among(padded, np.where(used, packed, count + places)))
        coordinates = np.take_along_axis(sums.products, packed, 1) * used
        for k in places:
            coordinates[:, k] -= np.vecdot(factor[:, k, :k], coordinates[:, :k])
            coordinates[:, k] /= factor[:, k, k]
        # Rounding must not pass for a residual where the fit is exact.
        left = np.maximum(sums.totals - np.vecdot(coordinates, coordinates), sums.totals * 1e-12)
        return cls(packed, used, factor, coordinates, left)

    def inverse(self) -> Floats:
        """Of `factor`, by forward substitution, and 0 in the unused places."""
        inverse: Floats = np.zeros(self.factor.shape)
        for k in range(inverse.shape[1]):
            inverse[:, k, k] = self.used[:, k]
            inverse[:, k, :k] = -(self.factor[:, k, None, :k] @ inverse[:, :k, :k])[:, 0]
            inverse[:, k, : k + 1] /= self.factor[:, k, k, None]
        return inverse

    def unpacked(self, values: Floats, count: int) -> Floats:
        """Responses x places as responses x all `count` columns."""
        spread = np.zeros((len(values), count))
        np.put_along_axis(spread, self.packed, values, 1)
        return spread


def among(square: Floats, chosen: Ints) -> Floats:
    """For each row of `chosen`, the part of `square` in those rows and columns."""
    return square.take((chosen * len(square))[:, :, None] + chosen[:, None])
