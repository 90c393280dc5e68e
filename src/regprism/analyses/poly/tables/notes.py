"""What was decided for the user, and why a figure is null."""

from collections.abc import Iterator

import polars as pl

from regprism.analyses.poly.fit import PolyModel
from regprism.analyses.poly.tables.equations import equations
from regprism.notes import aside
from regprism.numerics.polynomial.anova import df_lack_of_fit
from regprism.numerics.polynomial.fit import MAX_CHOSEN_DEGREE, highest_degree_tried
from regprism.prose import counted, listed


def notes(model: PolyModel) -> Iterator[str]:
    x, y, fit = model.recipe.x, model.recipe.y, model.fit
    if model.recipe.request.degree is None:
        highest = highest_degree_tried(model.points)
        yield (
            f"The degree was chosen from the data, out of 0 to {highest}. "
            "Tests and intervals after such a choice are optimistic; `degree` fixes it."
        )
        if fit.degree == MAX_CHOSEN_DEGREE and not model.is_perfect:
            yield "The highest degree tried was the best, so a higher one may be better still."
    if model.errors.autocorrelation:
        yield (
            f'Neighbouring residuals along "{x}" are alike (correlation '
            f"{model.errors.autocorrelation:.2f}), as in a time series, or where a curve misses a "
            "bend. The standard errors, tests and intervals allow for that."
        )
    if model.errors.spread:
        yield (
            f'The scatter about the curve varies with "{x}". The standard errors, tests and '
            "intervals allow for that. Precision `weights` would give a more precise curve."
        )
    if fit.total == 0:
        yield f'"{y}" does not vary, so R-squared is undefined.'
    if model.is_perfect:
        reason = "" if model.df else ", as it must with a coefficient for each"
        yield (
            f"The fit is perfect: the curve passes through every point{reason}. With no error "
            "to measure, the standard errors, tests, intervals and BIC are null."
        )
    elif df_lack_of_fit(fit, model.points) and model.points.repeats_agree:
        yield aside(
            f'Rows with the same "{x}" have the same "{y}", so lack of fit has no test.', "anova"
        )
    if "orthogonal_integer" not in fit.estimates:
        yield aside(
            f'There is no orthogonal_integer form: it needs values of "{x}" that are equally '
            f"spaced and equally {'weighted' if model.recipe.weights else 'replicated'}.",
            "coefficients",
        )
    if unwritten := equations(model).filter(pl.col("equation").is_null())["form"].to_list():
        yield aside(
            f"No equation is given in the {listed(unwritten, joiner='or')} form: a spreadsheet "
            "has too few digits, or too little room, to get the fitted values from it.",
            "equations",
        )
    if model.recipe.timeline and model.recipe.timeline.is_too_old_for_excel:
        yield aside(
            "Excel keeps dates before 1900 as text. For the equations, type them as 1880-06-30.",
            "equations",
        )
    if len(fit.powers) <= fit.degree:
        yield (
            f"Of the {model.recipe.request.form} form, only {counted(len(fit.powers), 'power')} "
            f"({listed(fit.powers, most=20)}) went in. The other forms rewrite that curve, and "
            "a coefficient that this forces to be zero has no test. The best subsets are "
            f"drawn from all powers up to {fit.degree}; one that fits exactly has no BIC."
        )
    if 0 not in fit.powers:
        yield "There is no constant (power 0), so R-squared and the total are about zero."
