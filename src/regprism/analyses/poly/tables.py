"""The tidy tables of one fit."""

import math
from collections.abc import Callable, Mapping

import numpy as np
import polars as pl
from scipy import special

from regprism.analyses.poly.model import Model
from regprism.analyses.poly.observations import WHOLE
from regprism.analyses.segments import stacked
from regprism.numerics import Floats
from regprism.numerics.inference import t_quantile, t_statistics


def of_segments(
    build: Callable[[Model], pl.DataFrame], models: Mapping[str, Model]
) -> pl.DataFrame:
    if WHOLE in models:
        return build(models[WHOLE])
    return stacked({name: build(model) for name, model in models.items()})


def summary(model: Model) -> pl.DataFrame:
    fit, timeline, terms = model.fit, model.recipe.timeline, len(model.by_term)
    explained, total = sum(model.by_term.values()), model.total or math.nan
    f_value, p_value = _f_test(explained, terms, model.variance, model.df)
    mean_square = fit.rss / (model.df or math.nan)
    row = {
        "n": len(model.points),
        "n_dropped": model.observations.n_dropped,
        "degree": fit.degree,
        "r_squared": explained / total,
        "adj_r_squared": 1 - mean_square * (model.df + terms) / total,
        "residual_sd": math.sqrt(mean_square),
        "df_residual": model.df,
        "f_value": f_value,
        "p_value": p_value,
        "x_mean": float(fit.expansion.mean),
        "x_min": model.points.levels[0],
        "x_max": model.points.levels[-1],
    }
    counted_in = {"x_unit": timeline.unit, "x_origin": timeline.start} if timeline else {}
    return pl.DataFrame([row | counted_in])


def coefficients(model: Model, noise: float = 0) -> pl.DataFrame:
    """An estimate is given as 0 if residuals of length `noise` could explain it."""
    fit = model.fit
    rows = [
        (form, power)
        for form in fit.estimates
        for power in (fit.powers if form == model.request.form else range(fit.degree + 1))
    ]
    estimates = np.array([fit.estimates[form][power] for form, power in rows])
    units = np.array([fit.unit_errors[form][power] for form, power in rows])
    forms, powers = zip(*rows, strict=True)
    errors = math.sqrt(model.variance) * units
    stats = t_statistics(estimates, errors, model.df, model.request.confidence)
    stats["estimate"] = np.where(np.abs(estimates) > noise * units, estimates, 0)
    return pl.DataFrame({"form": forms, "power": powers, **stats})


def coefficients_to_show(model: Model) -> pl.DataFrame:
    """`coefficients`, with 0 for the likes of 3e-17 that come of holding 0.1 as a float."""
    return coefficients(model, math.sqrt(model.points.rounding if model.fit.rss else 0))


def anova(model: Model) -> pl.DataFrame:
    """Each power after those below it; then the residual, and its two parts if x repeats."""
    rss, df, untested = model.fit.rss, model.df, (math.nan, math.nan)
    rows = [
        (f"degree {power}", 1, squares, *_f_test(squares, 1, model.variance, df))
        for power, squares in model.by_term.items()
    ]
    rows.append(("residual", df, rss, *untested))
    if df_lack := model.df_lack_of_fit:
        pure, df_pure = min(model.points.pure_error, rss), df - df_lack
        variance = math.nan if model.is_perfect else pure / df_pure
        rows.append(
            ("lack of fit", df_lack, rss - pure, *_f_test(rss - pure, df_lack, variance, df_pure))
        )
        rows.append(("pure error", df_pure, pure, *untested))
    rows.append(("total", df + len(model.by_term), model.total, *untested))
    return pl.DataFrame(rows, ["source", "df", "sum_sq", "f_value", "p_value"], orient="row")


def selection(model: Model) -> pl.DataFrame:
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
        }
        for form, free in model.subsets.items()
        for hierarchical, subset in ((True, model.hierarchical), (False, free))
    )


def equations(model: Model) -> pl.DataFrame:
    rows = [(form, each.formula, each.max_error) for form, each in model.equations.items()]
    return pl.DataFrame(rows, {"form": str, "equation": str, "max_error": float}, orient="row")


def fitted(model: Model) -> pl.DataFrame:
    points, times = model.points, model.observations.times
    values, errors, reach = along_curve(model, points.x, model.request.confidence)
    return pl.DataFrame(
        {
            "x": points.x,
            "y": points.y,
            "fitted": values,
            "residual": points.y - values,
            "ci_lower": values - reach * errors,
            "ci_upper": values + reach * errors,
            "row": model.observations.rows,
        }
        | ({} if times is None else {"time": times})
    )


def along_curve(model: Model, x: Floats, confidence: float) -> tuple[Floats, Floats, float]:
    """The curve at x, its standard errors, and how many of them an interval reaches."""
    values, unit_errors = model.curve.at(x)
    reach = float(t_quantile(model.df, confidence))
    return values, math.sqrt(model.variance) * unit_errors, reach


def _f_test(squares: float, df: int, variance: float, df_error: int) -> tuple[float, float]:
    if not (df and variance > 0):
        return math.nan, math.nan
    f_value = squares / df / variance
    return f_value, float(special.fdtrc(df, df_error, f_value))


TABLES: dict[str, Callable[[Model], pl.DataFrame]] = {
    "model": summary,
    "coefficients": coefficients,
    "anova": anova,
    "selection": selection,
    "equations": equations,
    "fitted": fitted,
}
