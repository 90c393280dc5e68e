"""Each form as a formula to paste into a spreadsheet."""

from collections.abc import Iterable

import polars as pl

from regprism.analyses.poly.fit import PolyModel

CELL = "A2"
LONGEST_FORMULA = 8192  # Excel's limit


def equations(model: PolyModel) -> pl.DataFrame:
    """An equation is null if a spreadsheet could not get the fitted values from it."""
    timeline = model.recipe.timeline
    x = timeline.formula(CELL) if timeline else CELL
    rows = []
    for form, formula in model.formulas.items():
        base = _term([(1, x), *((-part, "") for part in formula.origin)]).replace(" ", "")
        powers = ["", base, *(f"{base}^{power}" for power in range(2, model.fit.degree + 1))]
        spelled = [
            _term(zip(row[::-1], powers[len(row) - 1 :: -1], strict=True)) for row in formula.terms
        ]
        text = "=" + _sum(zip(formula.estimates, spelled, strict=True))
        works = formula.is_accurate and len(text) <= LONGEST_FORMULA
        rows.append((form, text, formula.max_error) if works else (form, None, None))
    return pl.DataFrame(rows, {"form": str, "equation": str, "max_error": float}, orient="row")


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
