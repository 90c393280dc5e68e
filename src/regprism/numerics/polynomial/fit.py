"""The least-squares polynomial, with every coefficient of every form right to the last digits."""

import math
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass, replace
from decimal import Decimal
from typing import Any

import numpy as np

from regprism.numerics import Floats
from regprism.numerics.polynomial import Exact, Form
from regprism.numerics.polynomial.expansion import Expansion, LostPrecision, expand, precision
from regprism.numerics.polynomial.points import Points
from regprism.numerics.polynomial.sums import exact_sums, rounded_sums

MAX_CHOSEN_DEGREE = 10
MOST_EXACT_WORK = 300_000  # rows x coefficients: less time than numba takes to load
FEW_ROWS = 512  # are summed exactly in less time than a twin takes
# How far a twin's fit may differ. The fit's own error is far less, as the twin's is overdone.
RAW_TOLERANCE = 1e-14
COEFFICIENT_TOLERANCE = 1e-12
ERROR_TOLERANCE = 1e-11  # of sums of squares and standard errors
UNSEEN = 1e-8  # or by this share of what the rounding of the data could do, as about a zero
FLOAT_DIGITS = 20
FLOAT_EXPONENT = 290


@dataclass(frozen=True)
class PolynomialFit:
    expansion: Expansion
    powers: tuple[int, ...]  # the model's terms, in the form that was asked for
    directions: Floats  # terms x effects: what each term adds to those before it, orthonormal
    effects: Exact  # the fitted curve as a series
    estimates: dict[Form, Floats]
    unit_errors: dict[Form, Floats]  # the standard errors, if the residual variance were 1
    sums_of_squares: Floats  # sequential, by term
    rss: float

    @property
    def degree(self) -> int:
        return self.expansion.degree

    @property
    def by_term(self) -> dict[int, float]:
        """The sequential sum of squares of each power but the constant."""
        pairs = zip(self.powers, self.sums_of_squares.tolist(), strict=True)
        return {power: squares for power, squares in pairs if power}

    @property
    def total(self) -> float:
        """The sum of squares about the mean or, without a constant, about zero."""
        return sum(self.by_term.values()) + self.rss

    def std_errors(self, form: Form, covariance: Floats) -> Floats:
        """The coefficients' standard errors, given the covariance of the orthonormal terms."""
        with precision(FLOAT_DIGITS):
            rows = self.expansion.conversions[form]
            leanings = (rows / _lengths(rows)[:, None]).astype(float) @ self.directions.T
        lengths = np.maximum((leanings**2).sum(axis=1), 1e-300)
        variances = (leanings @ covariance * leanings).sum(axis=1) / lengths
        errors: Floats = self.unit_errors[form] * np.sqrt(variances)
        return errors


def fit_polynomial(
    points: Points,
    degree: int | None,
    terms: Collection[int] = (),
    form: Form = "centered",
    other_rows: int = 0,
) -> PolynomialFit:
    """Fit all powers up to `degree` (None: chosen from the data), or only `terms` of `form`.

    `other_rows` counts the rows in the job's other fits, which share the cost of loading numba.
    Raises OverflowError if a coefficient is too large or too small for a float.
    """
    top = max(highest_degree_tried(points) if degree is None else degree, 1)

    def solved(sums: Exact, quick: bool = True) -> PolynomialFit:
        expansion = expand(sums, points, quick)
        with precision(expansion.digits):
            kept = _chosen_degree(expansion, points) if degree is None else degree
            return _fit(expansion.up_to(kept), terms, form)

    if len(points) > FEW_ROWS and (len(points) + other_rows) * (top + 1) > MOST_EXACT_WORK:
        with suppress(LostPrecision):
            fit, twin = map(solved, rounded_sums(points, top))
            if _agree(fit, twin, UNSEEN * math.sqrt(points.rounding)):
                return _with_zeros(fit, twin)
    sums = exact_sums(points, top)
    fit = solved(sums)
    has_zeros = not (fit.rss and all(each.all() for each in fit.estimates.values()))
    return solved(sums, quick=False) if has_zeros else fit


def highest_degree_tried(points: Points) -> int:
    """The highest degree that is tried when none is given. It leaves a residual."""
    return min(MAX_CHOSEN_DEGREE, len(points.levels) - 1, len(points) - 2)


def penalty(n: int, degree: int) -> float:
    """BIC's, made heavier: with few rows to spare, plain BIC finds a high degree in pure noise."""
    return (degree + 1) * math.log(n) * n / (n - degree - 1)


def _chosen_degree(expansion: Expansion, points: Points) -> int:
    """The lowest degree that is exact, or else the best after the penalty."""
    n, scores = len(points), []
    for degree, rss in enumerate(expansion.rss_after(expansion.effects)):
        if degree > highest_degree_tried(points):
            break
        if float(rss) <= points.rounding:
            return degree
        scores.append(n * math.log(rss) + penalty(n, degree))
    return scores.index(min(scores))


def _fit(expansion: Expansion, terms: Collection[int], form: Form) -> PolynomialFit:
    size = expansion.degree + 1
    powers = tuple(sorted(terms) or range(size))
    effects = by_term = expansion.effects
    conversions, directions = expansion.conversions, np.eye(size)
    greatest = errors = {name: _lengths(matrix) for name, matrix in conversions.items()}
    if len(powers) < size:
        directions = _directions(conversions[form], powers)
        by_term = directions @ effects
        effects = by_term @ directions
        errors = {name: _lengths(matrix @ directions.T) for name, matrix in conversions.items()}
    with precision(FLOAT_DIGITS):
        length = expansion.squares.sqrt()
    return PolynomialFit(
        expansion,
        powers,
        directions.astype(float),
        effects,
        estimates={
            name: _floats(expansion.cleared(matrix @ effects, greatest[name] * length))
            for name, matrix in conversions.items()
        },
        unit_errors={
            name: _floats(expansion.cleared(errors[name], greatest[name])) for name in conversions
        },
        sums_of_squares=expansion.cleared(by_term, length).astype(float) ** 2,
        rss=float(expansion.rss_after(by_term)[-1]),
    )


def _directions(conversion: Exact, powers: tuple[int, ...]) -> Exact:
    """An orthonormal direction for each kept power, in the space of the effects.

    Leaving a power out forbids the direction of its row of `conversion`. So Gram-Schmidt takes
    those rows first, and then the kept ones from the top down.
    """
    left_out = [power for power in range(len(conversion)) if power not in powers]
    rows = conversion[[*left_out, *reversed(powers)]]
    for k in range(len(rows)):
        rows[k] /= (rows[k] @ rows[k]).sqrt()
        rows[k + 1 :] -= np.outer(rows[k + 1 :] @ rows[k], rows[k])
    return rows[len(left_out) :][::-1]


def _lengths(rows: Exact) -> Exact:
    with precision(FLOAT_DIGITS):  # squares do not cancel
        lengths: Exact = np.sqrt(((+rows) ** 2).sum(axis=1))
    return lengths


def _floats(values: Exact) -> Floats:
    if any(value != Decimal(0) and abs(value.adjusted()) > FLOAT_EXPONENT for value in values):
        raise OverflowError
    return values.astype(float)


def _agree(fit: PolynomialFit, twin: PolynomialFit, unseen: float) -> bool:
    def close(ours: Any, theirs: Any, tolerance: float, floor: Any = 0.0) -> bool:
        return bool(np.all(np.abs(ours - theirs) <= np.maximum(tolerance * np.abs(ours), floor)))

    tolerances = dict.fromkeys(fit.estimates, COEFFICIENT_TOLERANCE) | {"raw": RAW_TOLERANCE}
    return (
        fit.degree == twin.degree
        and close(fit.rss, twin.rss, ERROR_TOLERANCE)
        and all(
            close(fit.estimates[form], twin.estimates[form], tolerances[form], unseen * errors)
            and close(errors, twin.unit_errors[form], ERROR_TOLERANCE)
            for form, errors in fit.unit_errors.items()
        )
    )


def _with_zeros(fit: PolynomialFit, twin: PolynomialFit) -> PolynomialFit:
    """What differs from its twin by more than its own size is a zero, as symmetry makes them."""

    def cleared(ours: Floats, theirs: Floats) -> Floats:
        return np.where(np.abs(ours) <= np.abs(ours - theirs), 0.0, ours)

    return replace(
        fit,
        estimates={form: cleared(own, twin.estimates[form]) for form, own in fit.estimates.items()},
        sums_of_squares=cleared(fit.sums_of_squares, twin.sums_of_squares),
    )
