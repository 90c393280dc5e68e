"""Each entry against one named variety, in the trials that both were in."""

import numpy as np
import polars as pl

from regprism.analyses.series.fit import SeriesFit
from regprism.numerics import ratio
from regprism.numerics.inference import benjamini_hochberg, t_statistics


def head_to_head(fit: SeriesFit, versus: str) -> pl.DataFrame:
    """A paired t-test of the two entries' means over trials. The furthest ahead come first."""
    values = fit.ranking.transformation.back(fit.table.values)
    standard = values[fit.entries.index(versus)] if versus in fit.entries else np.nan
    differences = values - standard
    shared = (~np.isnan(differences)).sum(axis=1)
    mean = ratio(np.nansum(differences, axis=1), shared, np.nan)
    squares = np.nansum((differences - mean[:, None]) ** 2, axis=1)
    error = np.sqrt(ratio(squares, shared * (shared - 1), np.nan))
    statistics = t_statistics(mean, error, np.where(shared > 1, shared - 1, np.nan), fit.confidence)
    others = np.array(fit.entries) != versus
    adjusted = benjamini_hochberg(np.where(others, statistics["p_value"], np.nan))
    is_clear = adjusted < 1 - fit.confidence
    verdicts = np.where(
        is_clear, np.where(fit.direction * mean > 0, "ahead", "behind"), "not shown"
    )
    level = ratio(np.where(np.isnan(differences), 0, standard).sum(axis=1), shared, np.nan)
    table = pl.DataFrame(
        {
            "entry": fit.entries,
            "n_shared": shared,
            "wins": (fit.direction * differences > 0).sum(axis=1),
            **statistics,
            "p_adjusted": adjusted,
            "percent": 100 * ratio(mean, level, np.nan),
            "standing": pl.Series(verdicts).set(pl.Series(shared < 2), None),
        }
    )
    order = np.argsort(-fit.direction * mean, kind="stable")
    return table.select(pl.all().gather(order[others[order]]), versus=pl.lit(versus))
