"""The entries: their ranking, their differences, and their value in each trial."""

import numpy as np
import polars as pl

from regprism.analyses.series.fit import SeriesFit
from regprism.analyses.series.tables.trials import places
from regprism.numerics import Bools, Floats
from regprism.numerics.inference import t_quantile
from regprism.numerics.series.patterns import stability

STATISTICS = ["estimate", "std_error", "p_value", "ci_lower", "ci_upper"]
MEANS = ["entry", "n_trials", "raw_mean", *STATISTICS, "rank", "slope", "instability", "check"]
MEANS += ["^difference.*$", "advantage", "standing", "trials_led", "ahead_at", "behind_at"]


def means(fit: SeriesFit) -> pl.DataFrame:
    ranking, parts, everyone = fit.ranking, fit.components, np.arange(len(fit.entries))
    difference = ranking.against_benchmark
    clear = difference["p_value"] < 1 - fit.confidence
    ahead_at, behind_at = _by_site(fit)
    standings: dict[str, Bools] = {
        "check": fit.checks,
        "ahead": ranking.is_ahead,
        "ahead in places": np.array([bool(sites) for sites in ahead_at]),
        "behind": clear,
        "level": ~clear,
    }
    slope, instability = stability(fit.table, parts.trial_effects)
    leads = fit.direction * (fit.table.values - ranking.benchmark @ fit.cells.estimates)
    table = ranking.means(
        n_trials=fit.table.n_trials,
        raw_mean=fit.raw_means,
        slope=slope,
        instability=instability,
        advantage=fit.direction * difference["estimate"] / np.sqrt(parts.assumed[0]),
        standing=np.array(list(standings))[np.argmax(list(standings.values()), axis=0)],
        trials_led=(leads > 0).sum(axis=1),
        ahead_at=ahead_at,
        behind_at=behind_at,
        near_best=~ranking.differ(np.full(len(everyone), ranking.order[0]), everyone),
    )
    optional = {"percent_of_checks": fit.checks.any(), "letters": table["letters"].count()}
    return table.select(*MEANS, "near_best", *(name for name, has in optional.items() if has))


def comparisons(fit: SeriesFit) -> pl.DataFrame:
    return fit.ranking.comparisons()


def cells(fit: SeriesFit) -> pl.DataFrame:
    order, trials = fit.ranking.order, len(fit.trials)
    where = places(fit)[np.tile(np.arange(trials), len(order))]
    return pl.DataFrame(
        {
            "entry": pl.Series(fit.entries)[np.repeat(order, trials)],
            "site": where["site"],
            "year": where["year"],
            "observed": fit.table.values[order].ravel(),
            "estimate": fit.cells.estimates[order].ravel(),
            "std_error": np.sqrt(fit.cells.variances[order]).ravel(),
            "trial": where["trial"],
            "difference": _cell_differences(fit)[0][order].ravel(),
        }
    )


def _cell_differences(fit: SeriesFit) -> tuple[Floats, Floats]:
    """Each cell less the benchmark in its trial, and the standard error of that."""
    weights, estimates, variances = fit.ranking.benchmark, fit.cells.estimates, fit.cells.variances
    own = variances * (1 - 2 * weights[:, None]) + weights**2 @ variances
    return estimates - weights @ estimates, np.sqrt(own.clip(min=0))


def _by_site(fit: SeriesFit) -> list[list[str | None]]:
    """For each entry, the sites at which it is clearly ahead, and those at which it is behind.

    The error rate is shared among the entry's sites. Errors within a site are taken to move
    together, which is the cautious side.
    """
    sites, site = np.unique([trial.site or trial.name for trial in fit.trials], return_inverse=True)
    adding = np.eye(len(sites))[site]
    lead, error = ((each * fit.table.sown) @ adding for each in _cell_differences(fit))
    tried = (fit.table.sown @ adding > 0).sum(axis=1, keepdims=True)
    reach = error * t_quantile(fit.table.df, 1 - (1 - fit.confidence) / tried)
    return [
        [
            "; ".join(sites[row]) or None
            for row in (side * fit.direction * lead > reach) & ~fit.checks[:, None]
        ]
        for side in (1, -1)
    ]
