"""The tables about the trial as a whole: `model` and `variances`."""

from typing import Any

import numpy as np
import polars as pl

from regprism.numerics.inference import t_quantile
from regprism.trials import TrialAnalysis

WORTH_HAVING = 1.1  # an efficiency; as far below 1, precision was lost


def model(analysis: TrialAnalysis) -> dict[str, Any]:
    trial, spec, fitted, means = analysis.trial, analysis.spec, analysis.fitted, analysis.means
    fit, y, (least, most) = fitted.fit, trial.design.y, means.sed_range()
    effective, transformation = analysis.effective_variance, analysis.transformation
    slope = transformation.slope
    row = {
        "n": len(y),
        "n_dropped": trial.n_sown - len(trial.samples),
        "n_entries": len(trial.entries),
        "method": fitted.method,
        "random_entries": bool(fitted.random.any()),
        "transform": None if transformation.kind == "none" else transformation.kind,
        "mean": trial.values.mean(),
        "r_squared": 1 - (fit.residuals**2).mean() / y.var(),
        "f_value": fit.test.f_value,
        "df": float(fit.test.df),
        "df_residual": float(np.nan_to_num(fit.test.denominator_df, nan=fit.residual_df)),
        "p_value": fit.test.p_value,
        "entries_differ": analysis.is_significant(fit.test.p_value),
        "sed": slope * means.sed,
        "sed_min": slope * least,
        "sed_max": slope * most,
        "lsd": slope * means.sed * t_quantile(fit.df, spec.confidence),
        "unshrunk_sed": slope * analysis.unshrunk.sed,
        "unshrunk_lsd": slope * analysis.unshrunk.sed * t_quantile(fit.df, spec.confidence),
        "cv": analysis.cv,
        "residual_variance": fit.residual_variance,
        "effective_variance": effective,
        "trend_variance": fit.surface[trial.design.field.cells].var(),
        "genetic_variance": analysis.shrunken.genetic_variance,
        "heritability": analysis.shrunken.heritability,
    }
    if fitted.selected:
        row["naive_p_value"] = fitted.selected.naive_p_value
        row["inflation"] = fitted.selected.inflation
    aside = sum(suspect.set_aside for suspect in analysis.suspects)
    counts = {"n_outliers": int(analysis.outliers.sum()), "n_set_aside": aside}
    return row | _gain(analysis, effective) | counts


def variances(analysis: TrialAnalysis) -> pl.DataFrame:
    roles, fit = analysis.roles, analysis.fit
    trial, family = analysis.trial, analysis.fitted.family_variance
    random_blocks = trial.block_keys[trial.design.fixed_blocks :]
    names = (":".join(roles.naming[key] for key in keys) for keys in random_blocks)
    found = dict(zip(names, fit.block_variances, strict=False))
    strata = (stratum.name for stratum in analysis.trial.strata if stratum.df > 0)
    rows = [*found.items(), *zip(strata, fit.stratum_variances, strict=True)]
    if not np.isnan(genetic := analysis.shrunken.genetic_variance):
        rows.insert(0, (roles.treatments[0], genetic - np.nan_to_num(family)))
    if not np.isnan(family):
        rows.insert(0, ("family", family))
    rows.append(("error", fit.residual_variance))
    return pl.DataFrame(rows, {"source": pl.String, "variance": pl.Float64}, orient="row")


def _gain(analysis: TrialAnalysis, effective: float) -> dict[str, Any]:
    """Both sides have fixed entries, or shrinking them would pass for precision."""
    before = after = p_value = variance = np.nan
    if analysis.baseline and analysis.blocks_only:
        before, after = analysis.blocks_only.sed, analysis.unshrunk.sed
        p_value, variance = analysis.baseline.test.p_value, analysis.baseline.residual_variance
    efficiency, precision = np.nan, None
    if after > 0 and before > 0:
        efficiency = 1.0 if analysis.fitted.method == "none" else (before / after) ** 2
        precision = "gained" if efficiency >= WORTH_HAVING else "same"
        precision = "lost" if efficiency <= 1 / WORTH_HAVING else precision
    plots_own = analysis.trial.design.strata or np.isnan(efficiency)
    return {
        "efficiency": efficiency,
        "precision": precision,
        "blocks_only_sed": analysis.transformation.slope * before,
        "blocks_only_p_value": p_value,
        "blocks_only_residual_variance": variance,
        "blocks_only_effective_variance": variance if plots_own else effective * efficiency,
    }
