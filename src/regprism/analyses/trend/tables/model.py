"""The `model` table: one row for the trial."""

from typing import Any

import numpy as np

from regprism.analyses.trend.fit import Analysis
from regprism.numerics.inference import t_quantile

WORTH_HAVING = 1.1  # an efficiency


def model(analysis: Analysis) -> dict[str, Any]:
    trial, plan, fitted, means = analysis.trial, analysis.plan, analysis.fitted, analysis.means
    fit, y = fitted.fit, trial.design.y
    sed, least, most = means.sed()
    surface = fit.surface[trial.design.field.cells]
    row = {
        "n": len(y),
        "n_dropped": sum(trial.dropped.values()),
        "n_entries": len(trial.entries),
        "method": plan.method,
        "random_entries": bool(fitted.random.any()),
        "mean": y.mean(),
        "r_squared": 1 - (fit.residuals**2).mean() / y.var(),
        "f_value": fit.test.f_value,
        "df": float(fit.test.df),
        "df_residual": float(np.nan_to_num(fit.test.denominator_df, nan=fit.residual_df)),
        "p_value": fit.test.p_value,
        "entries_differ": _verdict(fit.test.p_value, fit.test.p_value <= 1 - plan.confidence),
        "sed": sed,
        "sed_min": least,
        "sed_max": most,
        "lsd": sed * t_quantile(fit.df, plan.confidence),
        "cv": 100 * np.sqrt(fit.residual_variance) / y.mean() if y.mean() > 0 else np.nan,
        "residual_variance": fit.residual_variance,
        "trend_variance": surface.var(),
        "genetic_variance": fitted.genetic_variance,
        "heritability": np.maximum(
            1 - means.sed(fitted.random)[0] ** 2 / (2 * fitted.genetic_variance), 0
        ),
    }
    if fitted.selected:
        row["naive_p_value"] = fitted.selected.naive_p_value
        row["inflation"] = fitted.selected.inflation
    return row | _gain(analysis) | {"n_outliers": int(analysis.outliers.sum())}


def _gain(analysis: Analysis) -> dict[str, Any]:
    """Both sides have fixed entries, or shrinking them would pass for precision."""
    before = after = p_value = variance = np.nan
    if analysis.baseline and analysis.blocks_only:
        before, after = analysis.blocks_only.sed()[0], analysis.unshrunk.sed()[0]
        p_value, variance = analysis.baseline.test.p_value, analysis.baseline.residual_variance
    efficiency = (before / after) ** 2 if after > 0 else np.nan
    return {
        "efficiency": efficiency,
        "precision": _verdict(efficiency, "gained" if efficiency >= WORTH_HAVING else "same"),
        "blocks_only_sed": before,
        "blocks_only_p_value": p_value,
        "blocks_only_residual_variance": variance,
    }


def _verdict(figure: float, verdict: object) -> object:
    return None if np.isnan(figure) else np.asarray(verdict).item()
