"""The tables about entries: their means, and their differences."""

import numpy as np
import polars as pl

from regprism.analyses.trend.tables.model import differs
from regprism.numerics import Bools, Floats, Ints
from regprism.numerics.field.letters import letters
from regprism.numerics.field.means import percent_of
from regprism.numerics.inference import benjamini_hochberg, t_quantile, t_statistics
from regprism.trials.fit import Analysis

ALL_PAIRS_UP_TO = 100  # entries


def means(analysis: Analysis) -> pl.DataFrame:
    """Best first. Entries without a plot come last, so that none goes missing unnoticed."""
    trial, adjusted, df = analysis.trial, analysis.means, analysis.fit.df
    confidence, estimates = analysis.plan.confidence, adjusted.estimates
    plain = analysis.blocks_only.estimates if analysis.blocks_only else estimates * np.nan
    order = _best_first(analysis)
    behind, lsd = np.abs(estimates - estimates[order[0]]), adjusted.sed * t_quantile(df, confidence)
    columns = {
        "entry": trial.entries,
        "n": trial.replication,
        "raw_mean": trial.raw_means,
        **t_statistics(estimates, adjusted.errors, df, confidence),
        "rank": _ranks(analysis, estimates),
        "raw_rank": _ranks(analysis, trial.raw_means),
        "blocks_only_mean": plain,
        "blocks_only_rank": _ranks(analysis, plain),
        "weight": analysis.unshrunk.weights(),
        "unshrunk": analysis.unshrunk.estimates,
        "blup": analysis.shrunken.blups,
        "letters": _letters(analysis, order[: adjusted.known.sum()]),
        "near_best": _unless_unknown(behind < lsd, behind + lsd),
    }
    if analysis.checks.any():
        against = t_statistics(*adjusted.against(analysis.checks), df, confidence)
        lead = -against["ci_upper"] if analysis.lower_is_better else against["ci_lower"]
        columns |= {"check": analysis.checks, "difference": against.pop("estimate")}
        columns |= {f"difference_{name}": values for name, values in against.items()}
        columns["percent_of_checks"] = percent_of(estimates, analysis.checks)
        columns["beats_checks"] = _unless_unknown(lead > 0, lead)
    table = pl.DataFrame(columns)[order]
    if not analysis.roles.treatments:
        return table.clear()
    if trial.absent:
        absent = pl.DataFrame({"entry": trial.absent, "n": 0})
        return pl.concat([table, absent], how="diagonal_relaxed")
    return table


def comparisons(analysis: Analysis) -> pl.DataFrame:
    """Each `entry` less an `other` of lower rank."""
    adjusted = analysis.means
    order = _best_first(analysis)[: adjusted.known.sum()]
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


def _letters(analysis: Analysis, order: Ints) -> pl.Series:
    """By the protected LSD: no pair differs unless the entries' test is passed."""
    adjusted, passed = analysis.means, differs(analysis, analysis.fit.test.p_value)
    found: dict[int, str] = {}
    if len(order) <= ALL_PAIRS_UP_TO and not np.isnan(adjusted.sed):
        gaps = np.abs(adjusted.estimates[order] - adjusted.estimates[order, None])
        reach = t_quantile(analysis.fit.df, analysis.plan.confidence)
        apart = gaps > reach * adjusted.difference_errors(order, order[:, None])
        # The test of random entries says nothing of the checks.
        tested = analysis.fitted.random[order] if analysis.fitted.random.any() else order >= 0
        if passed is False:
            apart &= ~np.outer(tested, tested)
        found = dict(zip(order.tolist(), letters(apart), strict=True))
    return pl.Series([found.get(code) for code in range(len(adjusted.known))], dtype=pl.String)


def _unless_unknown(verdicts: Bools, figures: Floats) -> pl.Series:
    return pl.Series(np.where(np.isnan(figures), np.nan, verdicts), nan_to_null=True).cast(bool)


def _scores(analysis: Analysis, values: Floats) -> Floats:
    """Least is best. Means that differ only by rounding tie."""
    y = analysis.trial.design.y
    scores = np.round((values - y.mean()) / y.std(), 9)
    return np.asarray(scores if analysis.lower_is_better else -scores)


def _best_first(analysis: Analysis) -> Ints:
    return np.argsort(_scores(analysis, analysis.means.estimates), kind="stable")


def _ranks(analysis: Analysis, values: Floats) -> pl.Series:
    scores = _scores(analysis, values)
    ranks = np.where(np.isnan(scores), np.nan, np.searchsorted(np.sort(scores), scores) + 1)
    return pl.Series(ranks, nan_to_null=True).cast(pl.Int64)
