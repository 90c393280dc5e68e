"""Power sums in double-double arithmetic: each number is a pair of floats, high + low."""

from contextlib import suppress
from typing import Any

import numpy as np
from numba import njit, types
from numba.extending import intrinsic

from regprism.numerics import Floats

LANES = 128  # rows summed side by side, so that the inner loops vectorise


def _fused(_: Any, a: Any, b: Any, c: Any) -> Any:
    """a * b + c, rounded once."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.fma(*arguments)

    return types.float64(types.float64, types.float64, types.float64), emit


_fma: Any = intrinsic(_fused)


@njit(inline="always")
def _two_sum(a: float, b: float) -> tuple[float, float]:
    total = a + b
    part = total - a
    return total, (a - (total - part)) + (b - part)


@njit(inline="always")
def _plus(high: float, low: float, other_high: float, other_low: float) -> tuple[float, float]:
    rough, error = _two_sum(high, other_high)
    error += low + other_low
    total = rough + error
    return total, error - (total - rough)


@njit(inline="always")
def _times(high: float, low: float, other_high: float, other_low: float) -> tuple[float, float]:
    product = high * other_high
    return product, _fma(low, other_high, _fma(high, other_low, _fma(high, other_high, -product)))


@njit(inline="always")
def _add_powers(sums: Floats, first: int, last: int, term: Floats, u: Floats) -> None:
    """Add term, term * u, term * u^2... to the sums from `first` to `last`."""
    for k in range(first, last + 1):
        for i in range(LANES):
            high, low = term[0, i], term[1, i]
            sums[k, 0, i], sums[k, 1, i] = _plus(sums[k, 0, i], sums[k, 1, i], high, low)
            term[0, i], term[1, i] = _times(high, low, u[0, i], u[1, i])


@njit(nogil=True)  # and no fastmath: a fused or reordered step would lose the low half
def power_sums(x: Floats, y: Floats, w: Floats, origin: float, scale: float, degree: int) -> Floats:
    """With u = (x - origin) * scale: sums of w u^k to twice the degree, of w y u^k, and of w y^2.

    Returns (3 degree + 3) x 2, high and low. `scale` is a power of two, so that u is exact.
    """
    last = 3 * degree + 2
    sums = np.zeros((last + 1, 2, LANES))
    u, plain, with_y, square = (
        np.zeros((2, LANES)),
        np.zeros((2, LANES)),
        np.zeros((2, LANES)),
        np.zeros((2, LANES)),
    )
    for start in range(0, len(x), LANES):
        for i in range(LANES):
            row = min(start + i, len(x) - 1)
            weight = w[row] if row == start + i else 0.0
            high, low = _two_sum(x[row], -origin)
            u[0, i], u[1, i] = high * scale, low * scale
            plain[0, i], plain[1, i] = weight, 0.0
            high, low = _times(weight, 0.0, y[row], 0.0)
            with_y[0, i], with_y[1, i] = high, low
            square[0, i], square[1, i] = _times(high, low, y[row], 0.0)
        _add_powers(sums, 0, 2 * degree, plain, u)
        _add_powers(sums, 2 * degree + 1, last - 1, with_y, u)
        _add_powers(sums, last, last, square, u)
    totals = np.zeros((last + 1, 2))
    for k in range(last + 1):
        high = low = 0.0
        for i in range(LANES):
            high, low = _plus(high, low, sums[k, 0, i], sums[k, 1, i])
        totals[k, 0], totals[k, 1] = high, low
    return totals


with suppress(RuntimeError):  # there is nowhere to keep the machine code
    power_sums.enable_caching()
