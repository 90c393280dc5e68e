"""The tidy tables of one analysis."""

import numpy as np
import polars as pl

from regprism.analyses.trend.analysis import Analysis
from regprism.numerics import Floats, Ints
from regprism.numerics.field.diagnostics import Variogram
from regprism.numerics.inference import benjamini_hochberg, t_statistics

ALL_PAIRS_UP_TO = 100  # entries


def model(analysis: Analysis) -> pl.DataFrame:
    return pl.DataFrame([analysis.model])


def means(analysis: Analysis) -> pl.DataFrame:
    """Best first. Entries without a plot come last, so that none goes missing unnoticed."""
    design, adjusted, df = analysis.trial.design, analysis.means, analysis.fit.df
    confidence = analysis.plan.confidence
    raw = np.bincount(design.entry, design.y) / design.replication
    columns = {
        "entry": analysis.trial.entries,
        "n": design.replication,
        "raw_mean": raw,
        **t_statistics(adjusted.estimates, adjusted.errors, df, confidence),
        "rank": _ranks(analysis, adjusted.estimates),
        "raw_rank": _ranks(analysis, raw),
        "blocks_only_mean": analysis.blocks_only,
        "blocks_only_rank": _ranks(analysis, analysis.blocks_only),
        "weight": analysis.weights,
    }
    if analysis.fitted.random.any():
        columns["unshrunk"] = analysis.unshrunk
    if analysis.checks.any():
        against = t_statistics(*adjusted.against(analysis.checks), df, confidence)
        columns |= {"check": analysis.checks, "difference": against.pop("estimate")}
        columns |= {f"difference_{name}": values for name, values in against.items()}
    table = pl.DataFrame(columns).sort("rank", nulls_last=True, maintain_order=True)
    if analysis.roles.entry is None:
        return table.clear()
    if absent := analysis.trial.absent:
        return pl.concat([table, pl.DataFrame({"entry": absent, "n": 0})], how="diagonal_relaxed")
    return table


def comparisons(analysis: Analysis) -> pl.DataFrame:
    """Each `entry` less an `other` of lower rank."""
    adjusted = analysis.means
    order = _best_first(analysis)
    compared = np.ones(len(order), bool)
    if len(order) > ALL_PAIRS_UP_TO and not analysis.plan.all_pairs:
        compared = analysis.checks[order] | (order == order[0])
    first, second = (order[side] for side in np.nonzero(np.triu(compared | compared[:, None], 1)))
    statistics = t_statistics(
        adjusted.estimates[first] - adjusted.estimates[second],
        adjusted.difference_errors(first, second),
        analysis.fit.df,
        analysis.plan.confidence,
    )
    names = pl.Series(analysis.trial.entries)
    adjusted_p = benjamini_hochberg(statistics["p_value"])
    return pl.DataFrame(
        {"entry": names[first], "other": names[second], **statistics, "p_adjusted": adjusted_p}
    )


def terms(analysis: Analysis) -> pl.DataFrame:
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
        replicates = pl.Series("block", [labels[0] for labels in analysis.trial.blocks[0]])
        return table.insert_column(0, replicates[grid])
    return table


def plots(analysis: Analysis) -> pl.DataFrame:
    trial, fit, roles = analysis.trial, analysis.fit, analysis.roles
    design, (ground, covariates) = trial.design, analysis.offset
    surface = fit.surface[design.field.cells]
    columns = {"row": trial.plots["row_label"], "col": trial.plots["col_label"]}
    if roles.blocks:
        columns["block"] = trial.plots.select(pl.concat_str(roles.block_keys, separator=" / "))[
            :, 0
        ]
    values = {
        "entry": trial.plots["entry"] if roles.entry else pl.lit(None, pl.String),
        "y": design.y,
        "trend": analysis.ground - ground,
        "surface": surface - analysis.means.plot_weights @ surface,
        "covariate_effect": (design.covariates - covariates) @ fit.slopes,
        "fitted": design.y - fit.residuals,
        "residual": fit.residuals,
        "standardized": fit.standardized,
        "outlier": analysis.outliers,
    }
    if not roles.covariates:
        del values["covariate_effect"]
    return pl.DataFrame(columns).with_columns(**values)


def covariates(analysis: Analysis) -> pl.DataFrame:
    fit = analysis.fit
    slopes = np.where(np.isnan(fit.slope_errors), np.nan, fit.slopes)
    statistics = t_statistics(slopes, fit.slope_errors, fit.df, analysis.plan.confidence)
    return pl.DataFrame({"term": analysis.roles.covariates, **statistics})


def variogram(analysis: Analysis) -> pl.DataFrame:
    """Of the residuals, and of the residuals with the surface left in."""
    field, fit = analysis.trial.design.field, analysis.fit
    residuals = np.where(np.isnan(fit.standardized), np.nan, fit.residuals)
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


def _best_first(analysis: Analysis) -> Ints:
    scores = analysis.means.estimates * (1 if analysis.plan.lower_is_better else -1)
    return np.argsort(scores, kind="stable")[: analysis.means.known.sum()]


def _ranks(analysis: Analysis, values: Floats) -> pl.Series:
    """Means that differ only by rounding tie."""
    y = analysis.trial.design.y
    scores = pl.Series(np.round((values - y.mean()) / y.std(), 9), nan_to_null=True)
    return scores.rank("min", descending=not analysis.plan.lower_is_better).cast(pl.Int64)
