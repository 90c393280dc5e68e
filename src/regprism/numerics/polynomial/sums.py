"""Power sums: all that a polynomial fit needs to know about the rows.

They are exact for small inputs. For large ones they have about 30 digits, and come with a twin
that is off by more than they can be. Whatever the two agree on is right.
"""

import math
from collections.abc import Iterator
from fractions import Fraction
from itertools import accumulate, repeat
from operator import mul

import numpy as np

from regprism.numerics import Floats, Ints
from regprism.numerics.polynomial import Exact
from regprism.numerics.polynomial.points import SAMPLE, Points
from regprism.parallel import on_all_cores

MOST_EXACT_WORK = 300_000  # rows x coefficients: less time than numba takes to load
FEW_ROWS = 256  # are summed exactly in less time than a twin takes
BATCH_ROWS = 1 << 17
KERNEL_ERROR = 2.0**-96  # relative, with a wide margin


def attempts(points: Points, degree: int, other_rows: int) -> Iterator[Exact]:
    """Ever slower and more accurate sums: a row of Fractions, and its twin unless it is exact.

    A row holds the sums of w x^k up to twice the degree, of w y x^k up to the degree, and of w y^2.
    """
    if len(points) > FEW_ROWS and (len(points) + other_rows) * (degree + 1) > MOST_EXACT_WORK:
        yield rounded_sums(points, degree)
        yield sum(
            rounded_sums(part, degree) if len(part) > FEW_ROWS else exact_sums(part, degree)
            for part in _shells(points)
        )  # type: ignore[misc]
    yield exact_sums(points, degree)


def unpacked(sums: Exact) -> tuple[Exact, Exact, Exact]:
    """A row's sums of w x^k, of w y x^k, and of w y^2."""
    degree = len(sums) // 3 - 1
    return sums[: 2 * degree + 1], sums[2 * degree + 1 : -1], sums[-1:]


def exact_sums(points: Points, degree: int) -> Exact:
    """One row of sums, by whole-number arithmetic."""
    total = np.zeros((1, 3 * degree + 3), object)
    order = np.argsort(points.x)
    for start in range(0, len(points), SAMPLE):
        batch = _rows(points, order[start : start + SAMPLE])
        levels, starts = np.unique(batch.x, return_index=True)
        (x, x_unit), (y, y_unit), (w, w_unit) = map(_whole, (levels, batch.y, batch.weights))
        wy, sums = w * y, []
        for values, unit, top in ((w, w_unit, 2 * degree), (wy, w_unit * y_unit, degree)):
            term = np.add.reduceat(values, starts)
            for power in range(top + 1):
                term = term * x if power else term
                sums.append(term.sum() * unit * x_unit**power)
        total += np.array([*sums, wy @ y * w_unit * y_unit**2])
    return total


def rounded_sums(points: Points, degree: int) -> Exact:
    """A row of sums by the fast kernel, and its twin."""
    from regprism.numerics.polynomial.kernel import power_sums

    x, y, w = points.x, points.y, points.weights
    low, high = float(x.min()), float(x.max())
    unit = math.ldexp(1, max(math.frexp(high - low)[1], -1000))
    origin = low  # near the mean, in few bits so that the fractions stay short
    if high > low:
        origin = round(float(x.mean()) / unit * 1024) * unit / 1024

    def of_batch(start: int) -> Floats:
        rows = slice(start, start + BATCH_ROWS)
        return power_sums(x[rows], y[rows], w[rows], origin, 1 / unit, degree)

    pieces = np.hstack(list(on_all_cores(of_batch, range(0, len(x), BATCH_ROWS))))
    errors = KERNEL_ERROR * _sizes(pieces.sum(axis=1))
    errors *= np.random.default_rng(0).choice([-1, 1], len(errors)) * np.linspace(1, 2, len(errors))
    whole, grain = _whole(np.column_stack([pieces, errors]))
    sums = whole[:, :-1].sum(axis=1)
    return np.array([_about_zero(row, grain, origin, unit) for row in (sums, sums + whole[:, -1])])


def _sizes(sums: Floats) -> Floats:
    """A bound on each sum, were none of its terms to cancel."""
    of_x, _, of_yy = unpacked(sums)
    norms, powers = np.sqrt(of_x[::2]), np.arange(len(of_x))
    return np.hstack([norms[powers // 2] * norms[(powers + 1) // 2], norms * of_yy**0.5, of_yy])


def _about_zero(whole: Exact, grain: Fraction, origin: float, unit: float) -> Exact:
    """From sums in u, as whole multiples of `grain`, to sums in x = origin + unit u."""
    of_x, of_xy, (of_yy,) = unpacked(whole)
    (start, step), scale = _whole(np.array([origin, unit]))
    moved = []
    for row in (of_x, of_xy):
        for factor in accumulate(repeat(scale, len(row) - 1), mul, initial=grain):
            moved.append(row[0] * factor)
            row = row[:-1] * start + row[1:] * step
    return np.array([*moved, of_yy * grain])


def _shells(points: Points) -> Iterator[Points]:
    """The rows in parts, each twice as far from the median as the last.

    Summed about its own centre, a tight cluster keeps the digits that a far outlier would take.
    """
    middle = len(points.levels) // 2
    offsets = points.x - points.levels[middle]
    core = (points.levels[3 * middle // 2] - points.levels[middle // 2]) / 4
    shell = (np.frexp(1 + np.abs(offsets) / (core or 1))[1] * np.sign(offsets)).astype(np.int16)
    order = np.argsort(shell, kind="stable")
    for rows in np.split(order, np.flatnonzero(np.diff(shell[order])) + 1):
        yield _rows(points, rows)


def _rows(points: Points, rows: Ints) -> Points:
    return Points(points.x[rows], points.y[rows], points.weights[rows])


def _whole(values: Floats) -> tuple[Exact, Fraction]:
    """Floats as whole multiples of one unit, a power of two."""
    mantissas, exponents = np.frexp(values)
    whole = np.ldexp(mantissas, 53).astype(np.int64)
    spare = np.maximum(np.frexp(whole & -whole)[1] - 1, 0)  # trailing zero bits
    exponents += spare - 53
    least = int(exponents[whole != 0].min()) if whole.any() else 0
    shifts = np.maximum(exponents - least, 0).astype(object)
    return (whole >> spare).astype(object) << shifts, Fraction(2) ** least
