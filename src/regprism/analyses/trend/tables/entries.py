"""The tables about entries: their means, and their differences."""

import numpy as np
import polars as pl

from regprism.analyses.trend.fit import Analysis
from regprism.numerics import Floats, Ints
from regprism.numerics.inference import benjamini_hochberg, t_quantile, t_statistics

ALL_PAIRS_UP_TO = 100  # entries


def means(analysis: Analysis) -> pl.DataFrame:
    """Best first. Entries without a plot come last, so that none goes missing unnoticed."""
    design, adjusted, df = analysis.trial.design, analysis.means, analysis.fit.df
    confidence = analysis.plan.confidence
    raw = design.raw_means
    plain = analysis.blocks_only.estimates if analysis.blocks_only else np.full(len(raw), np.nan)
    columns = {
        "entry": analysis.trial.entries,
        "n": design.replication,
        "raw_mean": raw,
        **t_statistics(adjusted.estimates, adjusted.errors, df, confidence),
        "rank": _ranks(analysis, adjusted.estimates),
        "raw_rank": _ranks(analysis, raw),
        "blocks_only_mean": plain,
        "blocks_only_rank": _ranks(analysis, plain),
        "weight": analysis.unshrunk.weights(),
    }
    if analysis.fitted.random.any():
        columns["unshrunk"] = analysis.unshrunk.estimates
    if analysis.checks.any():
        against = t_statistics(*adjusted.against(analysis.checks), df, confidence)
        columns |= {"check": analysis.checks, "difference": against.pop("estimate")}
        columns |= {f"difference_{name}": values for name, values in against.items()}
    table = pl.DataFrame(columns).fill_nan(None).sort("rank", nulls_last=True, maintain_order=True)
    lsd = adjusted.sed()[0] * t_quantile(df, confidence)
    behind = (pl.col("estimate") - pl.col("estimate").first()).abs()
    table = table.with_columns(near_best=behind < pl.lit(lsd).fill_nan(None))
    if analysis.checks.any():
        above, below = pl.col("difference_ci_lower") > 0, pl.col("difference_ci_upper") < 0
        table = table.with_columns(beats_checks=below if analysis.lower_is_better else above)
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


def _best_first(analysis: Analysis) -> Ints:
    scores = analysis.means.estimates * (1 if analysis.lower_is_better else -1)
    return np.argsort(scores, kind="stable")[: analysis.means.known.sum()]


def _ranks(analysis: Analysis, values: Floats) -> pl.Series:
    """Means that differ only by rounding tie."""
    y = analysis.trial.design.y
    scores = pl.Series(np.round((values - y.mean()) / y.std(), 9), nan_to_null=True)
    return scores.rank("min", descending=not analysis.lower_is_better).cast(pl.Int64)
