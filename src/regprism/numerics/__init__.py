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
