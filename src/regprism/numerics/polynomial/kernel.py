"""Power sums in double-double arithmetic: each number is a pair of floats, high + low."""

from typing import Any

import numpy as np
from numba import njit, types
from numba.extending import intrinsic

from regprism.numerics import Floats, Ints
from regprism.numerics.compiled import cached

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


@njit(inline="always")
def _residuals(x: Floats, y: Floats, pilot: Floats, r: Floats) -> None:
    """y less the pilot, into r[:2]. Horner's rule carries three floats, as the first may cancel."""
    for i in range(LANES):
        r[0, i] = r[1, i] = r[2, i] = 0.0
    for k in range(len(pilot) - 1, -1, -1):
        node, coefficient = pilot[k, 0], pilot[k, 1]
        for i in range(LANES):
            high, low = _two_sum(x[i], -node)
            first, second = _times(r[0, i], 0.0, high, 0.0)
            by_high, a = _times(r[1, i], 0.0, high, 0.0)
            by_low, b = _times(r[0, i], 0.0, low, 0.0)
            third = r[2, i] * high + r[1, i] * low + a + b
            first, carried = _two_sum(first, coefficient)
            second, a = _two_sum(second, by_high)
            second, b = _two_sum(second, by_low)
            second, c = _two_sum(second, carried)
            r[0, i], r[1, i], r[2, i] = first, second, third + a + b + c
    for i in range(LANES):
        high, low = _two_sum(y[i], -r[0, i])
        high, carried = _two_sum(high, -r[1, i])
        r[0, i], r[1, i] = _two_sum(high, low + carried - r[2, i])


@njit(nogil=True)
def _band_sums(
    x: Floats, y: Floats, w: Floats, rows: Ints, band: Floats, pilot: Floats, totals: Floats
) -> None:
    last, degree, origin, scale = len(totals) - 1, len(totals) // 3 - 1, band[1], 1 / band[2]
    sums = np.zeros((last + 1, 2, LANES))
    # Arrays of their own, or the compiler fears that they overlap and does not vectorise.
    given, r, u = np.zeros((2, LANES)), np.zeros((3, LANES)), np.zeros((2, LANES))
    plain, with_r, square = np.zeros((2, LANES)), np.zeros((2, LANES)), np.zeros((2, LANES))
    for start in range(0, len(rows), LANES):
        for i in range(LANES):
            row = rows[min(start + i, len(rows) - 1)]
            given[0, i], given[1, i] = x[row], y[row]
            plain[0, i], plain[1, i] = w[row] if start + i < len(rows) else 0.0, 0.0
        _residuals(given[0], given[1], pilot, r)
        for i in range(LANES):
            high, low = _two_sum(given[0, i], -origin)
            u[0, i], u[1, i] = high * scale, low * scale
            high, low = _times(plain[0, i], 0.0, r[0, i], r[1, i])
            with_r[0, i], with_r[1, i] = high, low
            square[0, i], square[1, i] = _times(high, low, r[0, i], r[1, i])
        _add_powers(sums, 0, 2 * degree, plain, u)
        _add_powers(sums, 2 * degree + 1, last - 1, with_r, u)
        _add_powers(sums, last, last, square, u)
    for i in range(LANES):
        for k in range(last + 1):
            total = _plus(totals[k, 0], totals[k, 1], sums[k, 0, i], sums[k, 1, i])
            totals[k, 0], totals[k, 1] = total


@njit(nogil=True)  # and no fastmath: a fused or reordered step would lose the low half
def power_sums(
    x: Floats, y: Floats, w: Floats, bands: Floats, pilot: Floats, degree: int
) -> Floats:
    """Sums of w u^k to twice the degree, of w r u^k and of w r^2: bands x sums x (high, low).

    A band is its least x, an origin and a unit, a power of two: u = (x - origin) / unit is exact.
    r is y less the pilot, a polynomial given as rows of Newton's nodes and coefficients.
    """
    totals = np.zeros((len(bands), 3 * degree + 3, 2))
    places, counts = np.zeros(len(x), np.uint16), np.zeros(len(bands), np.int64)
    for start in range(0, len(x), 8 * LANES):
        block, own = x[start : start + 8 * LANES], places[start : start + 8 * LANES]
        for least in bands[1:, 0]:
            for i in range(len(block)):
                own[i] += block[i] >= least
    for place in places:
        counts[place] += 1
    ends, order = np.cumsum(counts) - counts, np.empty(len(x), np.uint32)
    for row, place in enumerate(places):
        order[ends[place]] = row
        ends[place] += 1
    for band in range(len(bands)):
        rows = order[ends[band] - counts[band] : ends[band]]
        if len(rows):
            _band_sums(x, y, w, rows, bands[band], pilot, totals[band])
    return totals


cached(power_sums)
