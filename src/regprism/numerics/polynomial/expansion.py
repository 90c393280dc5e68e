"""y as a series of orthonormal polynomials in x, and the way from there to each form."""

import decimal
import math
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from decimal import Decimal
from fractions import Fraction

import numpy as np

from regprism.numerics.polynomial import Exact, Form
from regprism.numerics.polynomial.points import Points
from regprism.numerics.polynomial.sums import unpacked

SPARE_DIGITS = 25


class LostPrecision(ArithmeticError):
    """Rounded sums gave a polynomial of no length, which exact ones never do."""


@dataclass(frozen=True)
class Expansion:
    """Arrays of Decimals, for use under `precision(digits)`."""

    effects: Exact  # the coefficients of the orthonormal polynomials
    conversions: dict[Form, Exact]  # times `effects`, a form's coefficients; upper triangular
    squares: Decimal  # the weighted sum of y^2
    weight: Decimal
    mean: Decimal  # of x
    digits: int
    negligible: Decimal  # a value below this share of its greatest possible size is zero

    @property
    def degree(self) -> int:
        return len(self.effects) - 1

    def up_to(self, degree: int) -> "Expansion":
        kept = slice(degree + 1)
        conversions = {form: matrix[kept, kept] for form, matrix in self.conversions.items()}
        return replace(self, effects=self.effects[kept], conversions=conversions)

    def rss_after(self, effects: Exact) -> Exact:
        """The residual sum of squares after each of these effects in turn."""
        return self.cleared(self.squares - np.cumsum(effects**2), self.squares)

    def cleared(self, values: Exact, greatest: Exact | Decimal) -> Exact:
        """The values, with true zeros made exact."""
        return np.where(np.abs(values) <= greatest * self.negligible, np.array(Decimal(0)), values)


def precision(digits: int) -> AbstractContextManager[decimal.Context]:
    """Arithmetic to so many digits, whatever the caller's own decimal settings."""
    traps: list[type[decimal.DecimalException]] = [decimal.InvalidOperation, decimal.DivisionByZero]
    return decimal.localcontext(
        decimal.Context(digits, decimal.ROUND_HALF_EVEN, -(10**8), 10**8, traps=traps)
    )


def expand(sums: Exact, points: Points, quick: bool) -> Expansion:
    """Stieltjes's recurrence on a row of power sums. If `quick`, a tiny value may come out 0."""
    of_x, _, of_yy = unpacked(sums)
    # In units that make every x whole, no orthogonal polynomial is much shorter than 1. So
    # cancellation can take as many digits as the greatest sum has, and little more.
    lost = _digits(of_x[-1]) + _digits(of_x[0]) + len(of_x)
    if quick:  # the same holds in units of the spacing
        gap = Fraction(points.spacing(len(of_x) // 2))
        greatest = (of_x[0] + of_x[-1] / gap ** (len(of_x) - 1)) / Fraction(points.weights.min())
        lost = min(lost, _digits(Fraction(math.ceil(greatest))) + len(of_x))
    kept = lost // 2 + _digits(of_yy[0]) + SPARE_DIGITS
    digits = 3 * lost // 2 + kept + SPARE_DIGITS
    with precision(digits):
        decimals = np.array([Decimal(each.numerator) / each.denominator for each in sums])
        moments, products, (squares,) = unpacked(decimals)
        raw, norms, steps = _monic(moments)
        mean = moments[1] / moments[0]
        centered = _identity(len(norms))
        for k, (alpha, beta) in enumerate(steps):
            _extend(centered, k, alpha - mean, beta)
        monic: dict[Form, Exact] = {"raw": raw, "centered": centered}
        monic["orthogonal"] = _identity(len(norms))
        if points.is_balanced:
            monic["orthogonal_integer"] = monic["orthogonal"] / _multipliers(points, len(steps))
        scales = 1 / np.sqrt(norms)
        conversions = {form: matrix * scales for form, matrix in monic.items()}
        # Taking each power's mean away leaves the slopes alone, and the mean of y as the constant.
        constant = conversions["orthogonal"][:1]
        conversions["raw_demeaned"] = np.vstack([constant, conversions["raw"][1:]])
        conversions["centered_demeaned"] = np.vstack([constant, conversions["centered"][1:]])
        effects = products @ conversions["raw"]
        negligible = Decimal(1).scaleb(-kept)
    return Expansion(effects, conversions, squares, moments[0], mean, digits, negligible)


def whole_number_multiplier(levels: int, degree: int) -> Fraction:
    """What turns the monic orthogonal polynomial on 1, 2... `levels` into smallest whole numbers.

    Chebyshev's discrete polynomial is a sum of whole multiples of the binomials C(x, j), and its
    values have the same common divisor as those multiples.

    >>> [str(whole_number_multiplier(7, degree)) for degree in (1, 2, 3, 4)]
    ['1', '1', '1/6', '7/12']
    """
    multiples = [
        math.comb(degree + j, degree) * math.comb(levels - 1 - j, degree - j)
        for j in range(degree + 1)
    ]
    return Fraction(multiples[-1], math.factorial(degree) * math.gcd(*multiples))


def _multipliers(points: Points, degree: int) -> Exact:
    levels = points.levels
    step = (Decimal(levels[-1]) - Decimal(levels[0])) / (len(levels) - 1)
    ratios = (whole_number_multiplier(len(levels), k) for k in range(degree + 1))
    return np.array([each.numerator / step**k / each.denominator for k, each in enumerate(ratios)])


def _monic(moments: Exact) -> tuple[Exact, Exact, list[tuple[Decimal, Decimal]]]:
    """The monic orthogonal polynomials as columns, their squared norms, and the recurrence."""
    degree = len(moments) // 2
    columns, norms, steps = _identity(degree + 1), [moments[0]], []
    for k in range(degree):
        alpha = columns[: k + 1, k] @ moments[k + 1 : 2 * k + 2] / norms[k]
        step = (alpha + columns[k - 1, k], norms[k] / norms[k - 1]) if k else (alpha, Decimal(0))
        _extend(columns, k, *step)
        steps.append(step)
        norms.append(columns[: k + 2, k + 1] @ moments[k + 1 : 2 * k + 3])
        if norms[-1] <= 0:
            raise LostPrecision
    return columns, np.array(norms), steps


def _extend(columns: Exact, k: int, alpha: Decimal, beta: Decimal) -> None:
    """P(k + 1) = (x - alpha) P(k) - beta P(k - 1)."""
    columns[1:, k + 1] = columns[:-1, k]
    columns[:, k + 1] -= alpha * columns[:, k] + beta * columns[:, k - 1]


def _identity(size: int) -> Exact:
    return np.where(np.eye(size, dtype=bool), np.array(Decimal(1)), np.array(Decimal(0)))


def _digits(value: Fraction) -> int:
    return math.ceil(value.numerator.bit_length() * math.log10(2))
