"""A form spelled out in powers of x, and how much of it a spreadsheet's digits would lose."""

import math
from dataclasses import dataclass
from decimal import Decimal

import numpy as np

from regprism.numerics import Floats
from regprism.numerics.polynomial import Form
from regprism.numerics.polynomial.expansion import Expansion, precision
from regprism.numerics.polynomial.fit import PolynomialFit
from regprism.numerics.polynomial.points import Points

UNSEEN = Decimal("1e-17")  # a part this small beside the rest of its term cannot change a float
SPREADSHEET_ERROR = 1e-14  # Excel cuts each number that is typed to 15 digits
TOLERANCE = 1e-4  # in standard deviations of y
FAR_ORIGIN = 1000  # ranges of x from zero, as Unix times are


@dataclass(frozen=True)
class Formula:
    origin: tuple[float, float]  # as a sum: one far from zero has more digits than a float
    estimates: Floats  # by term
    terms: Floats  # a row per term, a column per power of (x - origin)
    max_error: float
    is_accurate: bool


def formulas(fit: PolynomialFit, points: Points) -> dict[Form, Formula]:
    expansion, (low, high) = fit.expansion, points.ends
    with precision(expansion.digits):
        variance = expansion.rss_after(expansion.effects[:1])[0] / expansion.weight
        level = abs(float(expansion.effects[0])) / math.sqrt(expansion.weight)
    allowed = TOLERANCE * math.sqrt(variance) + 100 * SPREADSHEET_ERROR * level
    by_form = {}
    for form, estimates in fit.estimates.items():
        origin, terms, sizes = _terms(expansion, points, form)
        with np.errstate(over="ignore", invalid="ignore"):
            error = float(SPREADSHEET_ERROR * np.abs(estimates) @ sizes)
        typed = _as_typed(origin, high - low)
        by_form[form] = Formula(typed, estimates, terms, error, error <= allowed)
    return by_form


def _as_typed(origin: Decimal, span: float) -> tuple[float, float]:
    if abs(float(origin)) <= FAR_ORIGIN * span:
        return float(origin), 0.0
    head = float(f"{float(origin):.12g}")
    with precision(20):
        return head, float(origin - Decimal(head))


def _terms(expansion: Expansion, points: Points, form: Form) -> tuple[Decimal, Floats, Floats]:
    """The origin, the terms, and the most that each could reach were nothing to cancel."""
    is_raw = form.startswith("raw")
    origin = Decimal(0) if is_raw else expansion.mean
    orthonormal = expansion.conversions["raw" if is_raw else "centered"]
    rows = np.eye(len(orthonormal), dtype=int).astype(object)
    with precision(expansion.digits):
        if form.startswith("orthogonal"):
            rows = (orthonormal / expansion.conversions[form].diagonal()).T
        elif form.endswith("demeaned"):
            means = [Decimal(1)]
            for k in range(1, len(rows)):  # each orthonormal polynomial has a mean of zero
                means.append(-(orthonormal[:k, k] @ means) / orthonormal[k, k])
            rows[1:, 0] = -np.array(means[1:])
    with precision(20):
        reach = max(abs(Decimal(end) - origin) for end in points.ends)
        parts = np.abs(rows) * [reach**power for power in range(len(rows))]
        sizes = parts.sum(axis=1)
        rows[parts < UNSEEN * sizes[:, None]] = 0
    return origin, rows.astype(float), sizes.astype(float)
