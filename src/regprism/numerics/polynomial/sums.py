"""Power sums: all that a polynomial fit needs to know about the rows.

They are exact for small inputs. For large ones they have about 30 digits, and come with a twin
that is off by more than they can be. Whatever the two agree on is right.
A row holds the sums of w x^k up to twice the degree, of w y x^k up to the degree, and of w y^2.
"""

from fractions import Fraction
from itertools import accumulate, pairwise, repeat
from operator import mul

import numpy as np

from regprism.numerics import Floats
from regprism.numerics.orthogonal import Newton
from regprism.numerics.polynomial import Exact
from regprism.numerics.polynomial.points import SAMPLE, Points
from regprism.parallel import on_all_cores
from regprism.progress import tracked

BATCH_ROWS = 1 << 17
MOST_LONE_LEVELS = 200  # that get a band each
PILOT_ROWS = 256
NOISE_FREE = 1e-6  # residuals this small beside y call for a pilot
KERNEL_ERROR = 2.0**-96  # relative, with a wide margin


def unpacked(sums: Exact) -> tuple[Exact, Exact, Exact]:
    """A row's sums of w x^k, of w y x^k, and of w y^2."""
    degree = len(sums) // 3 - 1
    return sums[: 2 * degree + 1], sums[2 * degree + 1 : -1], sums[-1:]


def exact_sums(points: Points, degree: int) -> Exact:
    """A row of sums, by whole-number arithmetic."""
    total = np.zeros(3 * degree + 3, object)
    order = np.argsort(points.x)
    for start in tracked("Summing the powers", range(0, len(points), SAMPLE)):
        rows = order[start : start + SAMPLE]
        levels, starts = np.unique(points.x[rows], return_index=True)
        columns = levels, points.y[rows], points.weights[rows]
        (x, x_unit), (y, y_unit), (w, w_unit) = map(_whole, columns)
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
    bands, pilot = _bands(points, degree), _pilot(points, degree)

    def of_batch(start: int) -> Floats:
        rows = slice(start, start + BATCH_ROWS)
        return power_sums(x[rows], y[rows], w[rows], bands, pilot, degree)

    pieces = np.dstack(list(on_all_cores(of_batch, range(0, len(x), BATCH_ROWS)))).T
    errors = KERNEL_ERROR * _sizes(pieces.sum(axis=0))
    noise = np.random.default_rng(0).uniform(-1, 1, (len(errors), 1))  # alike in every band
    whole, grain = _whole(np.array([*pieces, errors * (np.sign(noise) + noise)]))
    sums = whole[:-1].sum(axis=0)
    both = _about_zero(sums, grain, bands), _about_zero(sums + whole[-1], grain, bands)
    return np.array([_with_pilot(row, pilot) for row in both])


def _bands(points: Points, degree: int) -> Floats:
    """Ranges of x, each twice as far from the median as the last: its least x, origin and unit.

    Summed about its own centre, a tight cluster keeps the digits that a far outlier would take.
    Evenly spread values make one band.
    A band with too few levels to hold a curve is cut into single ones, whose powers are exact.
    """
    levels = points.levels
    reach = np.ldexp(5 * points.spacing(min(8, len(levels) - 1)), np.arange(800))
    cuts = np.searchsorted(levels, levels[len(levels) // 2] + np.hstack([-reach, reach]))
    cuts = np.union1d(cuts, [0, len(levels)])
    lone = [
        at for start, end in pairwise(cuts) if end - start <= degree for at in range(start, end)
    ]
    cuts = np.union1d(cuts, np.array(lone[-MOST_LONE_LEVELS:], int))
    low, high = levels[cuts[:-1]], levels[cuts[1:] - 1]
    unit = np.ldexp(1.0, np.frexp(high - low)[1].clip(min=-1000))
    middle = np.round((low + high) / unit * 8) * unit / 16  # in few bits, for short fractions
    return np.column_stack([low, np.where(high > low, middle, low), unit])


def _pilot(points: Points, degree: int) -> Floats:
    """A polynomial through a few rows, as Newton's nodes and coefficients; none for noisy data.

    Where a curve all but passes through the rows, only the residuals from one have enough digits.
    """
    rows = np.r_[
        : len(points) : len(points) // PILOT_ROWS + 1, points.x.argmin(), points.x.argmax()
    ]
    x, first = np.unique(points.x[rows], return_index=True)
    with np.errstate(all="ignore"):  # what overflows is not chosen
        nodes = Newton.on(x, min(degree, len(x) - 1), np.ones(len(x))).rows
        pilot = np.column_stack([x[nodes], points.y[rows][first][nodes]])
        for k in range(1, len(pilot)):
            pilot[k:, 1] = (pilot[k:, 1] - pilot[k - 1, 1]) / (pilot[k:, 0] - pilot[k - 1, 0])
        residuals, term, sizes = points.y[rows], 1.0, [np.abs(points.y[rows]).max()]
        for node, coefficient in pilot:
            residuals, term = residuals - coefficient * term, term * (points.x[rows] - node)
            sizes.append(np.abs(residuals).max())
    least = np.nanmin(sizes)
    terms = np.argmax(sizes <= 30 * least)  # the fewest that do about as well as any
    return pilot[: terms if least < NOISE_FREE * sizes[0] else 0]


def _sizes(sums: Floats) -> Floats:
    """A bound on each sum, were none of its terms to cancel."""
    of_x, _, of_yy = unpacked(sums)
    norms, powers = np.sqrt(of_x[::2]), np.arange(len(of_x))
    return np.vstack([norms[powers // 2] * norms[(powers + 1) // 2], norms * of_yy**0.5, of_yy])


def _about_zero(whole: Exact, grain: Fraction, bands: Floats) -> Exact:
    """From each band's sums in u, as whole multiples of `grain`, to sums in x = origin + unit u."""
    of_x, of_xy, of_yy = unpacked(whole)
    (start, step), scale = _whole(bands[:, 1:].T)
    moved = []
    for sums in (of_x, of_xy):
        for factor in accumulate(repeat(scale, len(sums) - 1), mul, initial=grain):
            moved.append(sums[0].sum() * factor)
            sums = sums[:-1] * start + sums[1:] * step
    return np.array([*moved, of_yy.sum() * grain])


def _with_pilot(sums: Exact, pilot: Floats) -> Exact:
    """From sums of the residuals to sums of y."""
    of_x, of_xr, of_rr = unpacked(sums)

    def times_pilot(moments: Exact) -> Exact:
        """From the sums of anything times x^k to those of it times the pilot times x^k."""
        total = np.zeros(len(moments) - len(of_xr) + 1, object)
        for node, coefficient in pilot:
            total += Fraction(coefficient) * moments[: len(total)]
            moments = moments[1:] - Fraction(node) * moments[:-1]
        return total

    of_xy = of_xr + times_pilot(of_x)
    return np.hstack([of_x, of_xy, of_rr + times_pilot(of_xr + of_xy)])


def _whole(values: Floats) -> tuple[Exact, Fraction]:
    """Floats as whole multiples of one unit, a power of two."""
    mantissas, exponents = np.frexp(values)
    whole = np.ldexp(mantissas, 53).astype(np.int64)
    spare = np.maximum(np.frexp(whole & -whole)[1] - 1, 0)  # trailing zero bits
    exponents += spare - 53
    least = int(exponents[whole != 0].min()) if whole.any() else 0
    shifts = np.maximum(exponents - least, 0).astype(object)
    return (whole >> spare).astype(object) << shifts, Fraction(2) ** least
