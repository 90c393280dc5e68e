"""The tables about entries: their means, and their differences."""

import numpy as np
import polars as pl

from regprism.numerics import Bools, Floats
from regprism.numerics.inference import t_quantile
from regprism.trials import TrialAnalysis

STATISTICS = ["estimate", "std_error", "p_value", "ci_lower", "ci_upper"]
MEANS = ["entry", "n", "raw_mean", *STATISTICS, "rank", "raw_rank", "blocks_only_mean"]
MEANS += ["blocks_only_rank", "weight", "unshrunk", "blup", "letters", "near_best"]
WITH_CHECKS = ["check", "^difference.*$", "percent_of_checks", "beats_checks"]


def means(analysis: TrialAnalysis) -> pl.DataFrame:
    """Best first. Entries without a plot come last, so that none goes missing unnoticed."""
    trial, ranking, estimates = analysis.trial, analysis.ranking, analysis.ranking.estimates
    plain = analysis.blocks_only.estimates if analysis.blocks_only else estimates * np.nan
    behind = np.abs(estimates - estimates[ranking.order[0]])
    lsd = analysis.means.sed * t_quantile(ranking.df, analysis.spec.confidence)
    back, unshrunk = analysis.transformation.back, analysis.unshrunk
    slopes = analysis.transformation.slope_at(unshrunk.estimates)
    table = ranking.means(
        n=trial.replication,
        raw_mean=trial.raw_means,
        raw_rank=ranking.ranks(analysis.transformation.forward(trial.raw_means)),
        blocks_only_mean=back(plain),
        blocks_only_rank=ranking.ranks(plain),
        weight=unshrunk.weights() / np.where(slopes > 0, slopes, np.nan) ** 2,
        unshrunk=back(unshrunk.estimates),
        blup=back(analysis.shrunken.blups),
        near_best=_unless_unknown(behind < lsd, behind + lsd),
        beats_checks=_unless_unknown(ranking.is_ahead, ranking.against_benchmark["ci_lower"]),
    ).select(*MEANS, *(WITH_CHECKS if analysis.checks.any() else ()))
    if not analysis.roles.treatments:
        return table.clear()
    if trial.absent:
        absent = pl.DataFrame({"entry": trial.absent, "n": 0})
        return pl.concat([table, absent], how="diagonal_relaxed")
    return table


def comparisons(analysis: TrialAnalysis) -> pl.DataFrame:
    return analysis.ranking.comparisons(better_first=True)


def suspects(analysis: TrialAnalysis) -> pl.DataFrame:
    return analysis.suspects_table()


def _unless_unknown(verdicts: Bools, figures: Floats) -> pl.Series:
    return pl.Series(np.where(np.isnan(figures), np.nan, verdicts), nan_to_null=True).cast(bool)
