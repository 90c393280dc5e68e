"""Arrays in, frozen dataclasses out: no frames, no files, no printing."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Bools = NDArray[np.bool_]


def row_products(left: Floats, right: Floats) -> Floats:
    """`left @ right.T`, for a few long rows. With so small a result, `@` would keep the GIL."""
    return np.asarray(np.dot(left, right.T))


def ratio(top: Floats, bottom: Floats | Ints, otherwise: float = 0.0, above: float = 0.0) -> Floats:
    """top / bottom where bottom is `above` a floor, and `otherwise` elsewhere."""
    usable = bottom > above
    return np.where(usable, top / np.where(usable, bottom, 1.0), otherwise)
