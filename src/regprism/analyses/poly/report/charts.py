"""The pictures: data, curve and band; residuals; the forms side by side."""

from collections.abc import Iterator, Mapping

import numpy as np
import polars as pl

from regprism.analyses.poly import tables
from regprism.analyses.poly.model import Model
from regprism.analyses.poly.observations import WHOLE, Recipe
from regprism.analyses.poly.report import findings
from regprism.document import Bars, Chart, HeatMap, Scatter, Series
from regprism.numerics import Floats

CURVE_POINTS = 200
MOST_POINTS_DRAWN = 4000
MOST_SEGMENTS_DRAWN = 6


def charts(models: Mapping[str, Model]) -> Iterator[Chart]:
    drawn = dict(list(models.items())[:MOST_SEGMENTS_DRAWN])
    yield _curves(drawn, models)
    if not all(model.is_perfect for model in drawn.values()):
        yield _residuals(drawn)
    if any(model.fit.degree for model in drawn.values()):
        yield _terms_needed(drawn)
    if WHOLE in models and models[WHOLE].fit.degree:
        yield _forms(models[WHOLE])


def _curves(drawn: Mapping[str, Model], models: Mapping[str, Model]) -> Scatter:
    first = next(iter(drawn.values()))
    confidence, series = first.request.confidence, []
    for name, model in drawn.items():
        x, y = _shown(model, len(drawn))
        grid = np.linspace(*model.points.ends, CURVE_POINTS)
        values, errors, reach = tables.along_curve(model, grid, confidence)
        lower, upper = (
            ((), ()) if model.is_perfect else (values - reach * errors, values + reach * errors)
        )
        series.append(Series(name or "Observed", y, x))
        series.append(Series(name or "Fitted", values, grid, lower, upper, line=True))
    caption = []
    if not all(model.is_perfect for model in drawn.values()):
        caption.append(f"The band is the {100 * confidence:g}% confidence interval of the curve.")
    if len(drawn) < len(models):
        caption.append(f"The first {len(drawn)} of {len(models):,} segments are drawn.")
    if any(len(model.points) > MOST_POINTS_DRAWN // len(drawn) for model in drawn.values()):
        caption.append("The points are a sample of the rows.")
    return Scatter(
        title=findings.headline(first) if WHOLE in drawn else findings.segments_headline(models),
        caption=" ".join(caption),
        series=series,
        x_axis=_x_axis(first.recipe),
        y_axis=first.recipe.y_label,
    )


def _residuals(drawn: Mapping[str, Model]) -> Scatter:
    series = []
    for name, model in drawn.items():
        x, y = _shown(model, len(drawn))
        series.append(Series(name or "Residual", y - model.curve.at(x)[0], x))
    typical = np.sqrt(np.mean(np.concatenate([each.values for each in series]) ** 2))
    return Scatter(
        title=f"Points typically lie about {float(f'{typical:.2g}'):,g} from the curve",
        caption="A bend here means that the curve misses something; a funnel, that the scatter "
        "is uneven.",
        series=series,
        x_axis=_x_axis(model.recipe),
        y_axis="Observed less fitted",
        y_guide=0,
    )


def _terms_needed(drawn: Mapping[str, Model]) -> Bars:
    first = next(iter(drawn.values()))
    series = [
        Series(
            name or "Terms", [len(s.powers) for s in (*model.subsets.values(), model.hierarchical)]
        )
        for name, model in drawn.items()
    ]
    return Bars(
        title=findings.fewest_terms(first) if WHOLE in drawn else "The terms that each form needs",
        caption="The best subset of each form's powers, by BIC.",
        format="integer",
        categories=[*first.subsets, "any form, with every lower power kept"],
        series=series,
        axis="Terms besides the constant",
    )


def _forms(model: Model) -> HeatMap:
    slopes = tables.coefficients_to_show(model).filter(pl.col("power") > 0)
    forms, level = list(model.fit.estimates), 1 - model.request.confidence
    values = np.full((len(forms), model.fit.degree), np.nan)
    counts = np.zeros(values.shape, bool)
    for form, power, estimate, error, p_value, *_ in slopes.iter_rows():
        cell = forms.index(form), power - 1
        if model.is_perfect:
            values[cell], counts[cell] = np.sign(estimate), estimate != 0
        elif error:
            values[cell], counts[cell] = estimate / error, p_value < level
    key = (
        "A 0 is a power that the form does without."
        if model.is_perfect
        else f"* marks p < {level:.2g}."
    )
    return HeatMap(
        title="The same powers matter in every form"
        if (counts == counts[0]).all()
        else "Which powers seem to matter depends on the form",
        caption=f"The curve is the same in every row. {key}",
        rows=[form.replace("_", " ") for form in forms],
        columns=[str(power) for power in range(1, model.fit.degree + 1)],
        values=values,
        marks=np.where(counts & (not model.is_perfect), "*", "").tolist(),
        legend="Sign of the coefficient" if model.is_perfect else "Coefficient / standard error",
        x_axis="Power",
        diverging=True,
    )


def _shown(model: Model, segments: int) -> tuple[Floats, Floats]:
    """x and y of all the rows or, if they would blot the page, of a sample with the extremes."""
    x, y, most = model.points.x, model.points.y, MOST_POINTS_DRAWN // segments
    if len(x) <= most:
        return x, y
    sample = np.random.default_rng(0).choice(len(x), most, replace=False)
    rows = np.union1d(sample, [x.argmin(), x.argmax(), y.argmin(), y.argmax()])
    return x[rows], y[rows]


def _x_axis(recipe: Recipe) -> str:
    return f"{recipe.x_label} ({recipe.timeline})" if recipe.timeline else recipe.x_label
