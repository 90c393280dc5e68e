"""The tables about the field: its plots, its trend, and what the residuals still show."""

from typing import Any

import numpy as np
import polars as pl

from regprism.numerics.field.diagnostics import Variogram
from regprism.numerics.inference import t_statistics
from regprism.trials import TrialAnalysis

ALIKE_BELOW = 0.8  # neighbours' semivariance, over that of plots farther apart


def terms(analysis: TrialAnalysis) -> pl.DataFrame:
    """Coefficients of the orthonormal polynomials."""
    fit, trend = analysis.fit, analysis.fitted.trend
    if trend is None:
        row_degree, col_degree, grid = np.array(list(fit.terms), int).reshape(-1, 3).T
        estimate, sum_sq = np.array(list(fit.terms.values())).reshape(-1, 2).T
        shrinkage = np.zeros(len(grid))
    else:
        parts = [
            [*np.indices(sizes.shape), np.full(sizes.shape, which), sizes, shrunk]
            for which, (sizes, shrunk) in enumerate(trend.in_polynomials(fit.surface))
        ]
        # A surface's constant belongs with the replicates.
        every = np.hstack([np.reshape(part, (5, -1))[:, 1:] for part in parts])
        (row_degree, col_degree, grid), (estimate, shrinkage) = every[:3].astype(int), every[3:]
        sum_sq = estimate**2
    named = [
        pl.when(pl.col(degree) > 0).then(letter + pl.col(degree).cast(pl.String))
        for letter, degree in (("r", "row_degree"), ("c", "col_degree"))
    ]
    table = pl.DataFrame({"row_degree": row_degree, "col_degree": col_degree})
    table = table.select(pl.concat_str(named, ignore_nulls=True).alias("term"), pl.all())
    table = table.hstack(
        pl.DataFrame({"estimate": estimate, "sum_sq": sum_sq, "shrinkage": shrinkage})
    )
    if analysis.trial.restarts:
        firsts = np.array([each.plots[0] for each in analysis.trial.design.field.grids])
        return table.insert_column(0, analysis.trial.plots["block0"][firsts[grid]].alias("block"))
    return table


def plots(analysis: TrialAnalysis) -> pl.DataFrame:
    trial, fit, roles = analysis.trial, analysis.fit, analysis.roles
    design, (ground, covariates) = trial.design, analysis.offset
    surface = fit.surface[design.field.cells]
    columns: dict[str, Any] = {
        axis: pl.col(f"{axis}_label") if trial.located else pl.lit(None, pl.Int64)
        for axis in ("row", "col")
    }
    if roles.blocks:
        columns["block"] = pl.concat_str(roles.block_keys, separator=" / ")
    columns["entry"] = pl.col("entry") if roles.treatments else pl.lit(None, pl.String)
    if len(roles.treatments) > 1:
        columns["treatment"] = pl.concat_str(roles.treatment_keys, separator=":")
    slope, back = analysis.transformation.slope, analysis.transformation.inverse
    residuals = fit.residuals + analysis.check_luck[trial.treatments[0]]
    of_factors = analysis.combinations.estimates[design.entry]
    of_factors = of_factors - analysis.means.estimates[trial.treatments[0]]
    columns |= {
        "y": trial.values,
        "trend": slope * (analysis.ground - ground),
        "surface": slope * (surface - analysis.means.plot_weights @ surface),
        "covariate_effect": slope * (design.covariates - covariates) @ fit.slopes,
        "factor_effect": slope * of_factors,
        "fitted": back(design.y - residuals),
        "residual": slope * residuals,
        "standardized": fit.standardized,
        "outlier": analysis.outliers,
    }
    if not roles.covariates:
        del columns["covariate_effect"]
    if len(roles.treatments) < 2:
        del columns["factor_effect"]
    return trial.plots.select(**columns)


def covariates(analysis: TrialAnalysis) -> pl.DataFrame:
    fit = analysis.fit
    slopes = np.where(np.isnan(fit.slope_errors), np.nan, fit.slopes)
    slopes, errors = analysis.transformation.slope * np.array([slopes, fit.slope_errors])
    statistics = t_statistics(slopes, errors, fit.df, analysis.spec.confidence)
    return pl.DataFrame({"term": analysis.roles.covariates, **statistics})


def variogram(analysis: TrialAnalysis) -> pl.DataFrame:
    """Of the residuals, and of the residuals with the surface left in."""
    field, fit = analysis.trial.design.field, analysis.fit
    residuals = np.where(
        np.isnan(fit.standardized) | (not analysis.trial.located), np.nan, fit.residuals
    )
    after = Variogram.of(field, residuals)
    before = Variogram.of(field, residuals + fit.surface[field.cells])
    found = row_lag, col_lag = np.nonzero(after.pairs)
    return pl.DataFrame(
        {
            "row_lag": row_lag,
            "col_lag": col_lag,
            "n_pairs": after.pairs[found].astype(int),
            "semivariance": after.semivariance[found],
            "semivariance_with_trend": before.semivariance[found],
        }
    )


def distances(analysis: TrialAnalysis) -> pl.DataFrame:
    """The variogram by distance alone, and whether plots that far apart are still alike."""
    lag = pl.max_horizontal("row_lag", "col_lag").alias("lag")
    averages = (
        (pl.col(name) * pl.col("n_pairs")).sum() / pl.col("n_pairs").sum()
        for name in ("semivariance", "semivariance_with_trend")
    )
    table = variogram(analysis).group_by(lag).agg(*averages).sort("lag")
    left = pl.col("semivariance")
    return table.with_columns(alike=left < ALIKE_BELOW * left.slice(1).mean())
