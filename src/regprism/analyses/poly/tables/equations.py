"""Each form as a formula to paste into a spreadsheet."""

import math
from collections.abc import Iterable
from decimal import Decimal

import numpy as np
import polars as pl

from regprism.analyses.poly.fit import Model
from regprism.numerics.polynomial.expansion import precision
from regprism.numerics.polynomial.terms import terms_of

CELL = "A2"
LONGEST_FORMULA = 8192  # Excel's limit
SPREADSHEET_ERROR = 1e-14  # Excel cuts each number that is typed to 15 digits
TOLERANCE = 1e-4  # in standard deviations of y


def equations(model: Model) -> pl.DataFrame:
    """An equation is null if a spreadsheet could not get the fitted values from it."""
    fit, points, timeline = model.fit, model.points, model.recipe.timeline
    x = timeline.formula(CELL) if timeline else CELL
    expansion = fit.expansion
    with precision(expansion.digits):
        variance = expansion.left_by(expansion.effects[:1])[0] / expansion.weight
        level = abs(float(expansion.effects[0])) / math.sqrt(expansion.weight)
    allowed = TOLERANCE * math.sqrt(variance) + 100 * SPREADSHEET_ERROR * level
    rows = []
    for form, estimates in fit.estimates.items():
        terms = terms_of(expansion, points, form)
        base = _less(x, terms.origin, float(points.levels[-1] - points.levels[0]))
        powers = ["", base, *(f"{base}^{power}" for power in range(2, fit.degree + 1))]
        spelled = [
            _term(zip(row[::-1], powers[len(row) - 1 :: -1], strict=True))
            for row in terms.coefficients
        ]
        formula = "=" + _sum(zip(estimates, spelled, strict=True))
        with np.errstate(over="ignore", invalid="ignore"):
            error = float(SPREADSHEET_ERROR * np.abs(estimates) @ terms.sizes)
        works = error <= allowed and len(formula) <= LONGEST_FORMULA
        rows.append((form, formula, error) if works else (form, None, None))
    return pl.DataFrame(rows, {"form": str, "equation": str, "max_error": float}, orient="row")


def _less(x: str, origin: Decimal, span: float) -> str:
    """x less the origin, which takes two numbers if it is far from zero, as Unix times are."""
    head, tail = float(origin), 0.0
    if abs(head) > 1000 * span:
        head = float(f"{head:.12g}")
        with precision(20):
            tail = float(origin - Decimal(head))
    return _term([(1, x), (-head, ""), (-tail, "")]).replace(" ", "")


def _term(parts: Iterable[tuple[float, str]]) -> str:
    """A sum that is ready to be multiplied; "" stands for 1."""
    text = _sum(parts)
    return "" if text == "1" else f"({text})" if " " in text else text


def _sum(parts: Iterable[tuple[float, str]]) -> str:
    """Numbers times factors. A minus never stands before a power: to Excel, -A2^2 is positive.

    >>> _sum([(-1, "A2^2"), (0, "A2"), (1, "A2^3"), (-0.5, "")])
    '-1*A2^2 + A2^3 - 0.5'
    """
    text = ""
    for number, factor in parts:
        if number:
            digits = repr(abs(float(number))).removesuffix(".0")
            minus, plus = (" - ", " + ") if text else ("-", "")
            sign = minus if number < 0 else plus
            implied = digits == "1" and factor and sign != "-"
            text += sign + (factor if implied else "*".join(filter(None, [digits, factor])))
    return text or "0"
