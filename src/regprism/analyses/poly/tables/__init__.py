"""The tidy tables of one fit."""

import math
from collections.abc import Callable, Mapping
from functools import partial

import numpy as np
import polars as pl

from regprism.analyses.poly.fit import PolyModel
from regprism.analyses.poly.tables.equations import equations
from regprism.numerics import Floats, Ints
from regprism.numerics.inference import t_statistics
from regprism.result import Tables

CURVE_POINTS = 200
MOST_POINTS_DRAWN = 4000
KINDS = {True: "maximum", False: "minimum"}
OPTIMUM = {
    **dict.fromkeys(["x", "x_lower", "x_upper", "y"], float),
    "kind": str,
    "clear": bool,
    "local": bool,
    "curve": str,
}


def summary(model: PolyModel) -> pl.DataFrame:
    fit, timeline = model.fit, model.recipe.timeline
    regression, errors, total = model.regression_test, model.errors, fit.total or math.nan
    mean_square = fit.rss / (model.df or math.nan)
    row = {
        "n": len(model.points),
        "n_dropped": model.observations.n_dropped,
        "degree": fit.degree,
        "r_squared": regression.sum_sq / total,
        "adj_r_squared": 1 - mean_square * (model.df + regression.df) / total,
        "residual_sd": math.sqrt(mean_square),
        "df_residual": model.df,
        "f_value": regression.f_value,
        "p_value": regression.p_value,
        "x_mean": float(fit.expansion.mean),
        "x_min": model.points.levels[0],
        "x_max": model.points.levels[-1],
        "perfect": model.is_perfect,
        "autocorrelation": errors.autocorrelation or math.nan,
        "uneven_spread": errors.spread is not None,
        "df_tests": float(errors.df),
    }
    counted_in = {"x_unit": timeline.unit, "x_origin": timeline.start} if timeline else {}
    verdict = pl.lit(model.optimum.verdict, pl.String)
    outlier = {
        f"outlier_{name}": pl.lit(
            None if model.outlier is None else values[model.outlier], pl.Float64
        )
        for name, values in (("x", model.points.x), ("y", model.points.y))
    }
    return _judged(pl.DataFrame([row | counted_in]), model).with_columns(verdict=verdict, **outlier)


def coefficients(model: PolyModel) -> pl.DataFrame:
    fit, request = model.fit, model.recipe.request
    rows = [
        (form, power)
        for form in fit.estimates
        for power in (fit.powers if form == request.form else range(fit.degree + 1))
    ]
    forms, powers = zip(*rows, strict=True)
    estimates, units, errors = (
        np.array([by_form[form][power] for form, power in rows])
        for by_form in (fit.estimates, fit.unit_errors, model.std_errors)
    )
    stats = t_statistics(estimates, errors, model.errors.df, request.confidence)
    # The likes of 3e-17, which come of holding 0.1 as a float.
    dust = math.sqrt(model.points.rounding if fit.rss else 0) * units
    return _judged(pl.DataFrame({"form": forms, "power": powers, **stats}), model).with_columns(
        t_value=np.divide(estimates, errors, out=np.full(len(rows), np.nan), where=errors > 0),
        negligible=np.abs(estimates) <= dust,
    )


def anova(model: PolyModel) -> pl.DataFrame:
    return _judged(pl.DataFrame(model.anova, orient="row"), model)


def optimum(model: PolyModel) -> pl.DataFrame:
    found, timeline = model.optimum, model.recipe.timeline
    curve = found.curve.shape if found.curve else "polynomial"
    rows = [
        (t.x, t.lower, t.upper, t.y, KINDS[t.is_maximum], t.is_clear, bool(t.is_local), curve)
        for t in found.turns
    ]
    table = pl.DataFrame(rows, OPTIMUM, orient="row")
    if timeline is None:
        return table
    return table.with_columns(
        pl.Series(f"time{end}", [timeline.moment(x) for x in table[f"x{end}"]], pl.String)
        for end in ("", "_lower", "_upper")
    )


def selection(model: PolyModel) -> pl.DataFrame:
    fewest = min(len(subset.powers) for subset in model.subsets.values())
    return pl.DataFrame(
        {
            "form": form,
            "hierarchical": hierarchical,
            "powers": " ".join(map(str, subset.powers)),
            "n_terms": len(subset.powers),
            "rss": subset.rss,
            "criterion": subset.criterion,
            # The other forms measure from the mean, which moves with x.
            "shift_invariant": form != "raw" or not subset.has_gaps,
            "skips_powers": subset.has_gaps,
            "simplest": not hierarchical and len(subset.powers) == fewest,
        }
        for form, free in model.subsets.items()
        for hierarchical, subset in ((True, model.hierarchical), (False, free))
    )


def fitted(model: PolyModel, rows: Ints | slice = slice(None)) -> pl.DataFrame:
    x, y, times = model.points.x[rows], model.points.y[rows], model.observations.times
    along = _along(model, x)
    columns = {"x": x, "y": y, "fitted": along["fitted"], "residual": y - along["fitted"]} | along
    table = pl.DataFrame(columns).with_columns(row=model.observations.rows[rows])
    return table if times is None else table.with_columns(time=times[rows])


def curve(model: PolyModel) -> pl.DataFrame:
    x = np.linspace(*model.points.ends, CURVE_POINTS)
    dose_curve = model.optimum.curve
    other = {"dose_curve": dose_curve.at(x)} if dose_curve else {}
    return pl.DataFrame({"x": x, **_along(model, x), **other})


def points(model: PolyModel) -> pl.DataFrame:
    """`fitted` or, if so many rows would blot the page, a sample of it with the extremes."""
    x, y = model.points.x, model.points.y
    most = max(MOST_POINTS_DRAWN * len(x) // model.observations.job_rows, MOST_POINTS_DRAWN // 8)
    if len(x) <= most:
        return fitted(model)
    sample = np.random.default_rng(0).choice(len(x), most, replace=False)
    return fitted(model, np.union1d(sample, [x.argmin(), x.argmax(), y.argmin(), y.argmax()]))


def _along(model: PolyModel, x: Floats) -> dict[str, Floats]:
    values, errors, reach = model.along(x, model.recipe.request.confidence)
    return {
        "fitted": values,
        "ci_lower": values - reach * errors,
        "ci_upper": values + reach * errors,
    }


def _judged(table: pl.DataFrame, model: PolyModel) -> pl.DataFrame:
    level = 1 - model.recipe.request.confidence
    return table.with_columns(significant=table["p_value"].fill_nan(None) < level)


def lazily(builders: Mapping[str, Callable[[PolyModel], pl.DataFrame]], model: PolyModel) -> Tables:
    return Tables({name: partial(build, model) for name, build in builders.items()}, pandas=False)


TABLES: dict[str, Callable[[PolyModel], pl.DataFrame]] = {
    "model": summary,
    "coefficients": coefficients,
    "anova": anova,
    "optimum": optimum,
    "selection": selection,
    "equations": equations,
    "fitted": fitted,
}
DRAWN = {"curve": curve, "points": points}  # for the charts alone
