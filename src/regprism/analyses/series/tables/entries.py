"""The entries: their ranking, their differences, and their value in each trial."""

import numpy as np
import polars as pl

from regprism.analyses.series.fit import SeriesFit
from regprism.analyses.series.tables.trials import places
from regprism.numerics import Bools, Floats
from regprism.numerics.inference import t_quantile
from regprism.numerics.series.patterns import equal_swings, stability

STATISTICS = ["estimate", "std_error", "p_value", "ci_lower", "ci_upper"]
MEANS = ["entry", "n_trials", "raw_mean", *STATISTICS, "rank", "slope", "instability", "check"]
MEANS += ["^difference.*$", "advantage", "standing", "trials_led", "ahead_at", "behind_at"]
MEANS += ["near_best"]
LEADERS = 10  # candidates, among which the steadiest is named
ENOUGH_TRIALS = 5  # for a swing to be compared, if any leader has so many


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
    varied, swings_differ = _steadiness(fit, instability)
    lead = ranking.estimates - ranking.benchmark @ ranking.estimates
    leads = fit.direction * (fit.table.values - ranking.benchmark @ fit.cells.estimates)
    table = ranking.means(
        n_trials=fit.table.n_trials,
        raw_mean=fit.raw_means,
        slope=slope,
        instability=instability * ranking.transformation.slope_at(ranking.estimates),
        advantage=fit.direction * lead / np.sqrt(parts.genetic_variance),
        standing=np.array(list(standings))[np.argmax(list(standings.values()), axis=0)],
        trials_led=(leads > 0).sum(axis=1),
        ahead_at=ahead_at,
        behind_at=behind_at,
        near_best=~ranking.differ(np.full(len(everyone), ranking.order[0]), everyone),
        varied=varied,
        varied_clear=varied.is_not_null() & swings_differ,
        first_year=np.nan if fit.first_years is None else fit.first_years,
    )
    optional = {"percent_of_checks": fit.checks.any(), "letters": table["letters"].count()}
    optional["first_year"] = fit.first_years is not None
    return table.select(*MEANS, *(name for name, has in optional.items() if has), "^varied.*$")


def comparisons(fit: SeriesFit) -> pl.DataFrame:
    return fit.ranking.comparisons()


def cells(fit: SeriesFit) -> pl.DataFrame:
    order, trials = fit.ranking.order, len(fit.trials)
    scale, estimates = fit.cell_scale, fit.cells.estimates[order]
    benchmark = fit.ranking.benchmark @ fit.cells.estimates
    errors = np.sqrt(fit.cells.variances[order]) * scale.slope_at(estimates)
    where = places(fit)[np.tile(np.arange(trials), len(order))]
    return pl.DataFrame(
        {
            "entry": pl.Series(fit.entries)[np.repeat(order, trials)],
            "site": where["site"],
            "year": where["year"],
            "observed": scale.back(fit.table.values[order]).ravel(),
            "estimate": scale.back(estimates).ravel(),
            "std_error": errors.ravel(),
            "trial": where["trial"],
            "difference": (scale.back(estimates) - scale.back(benchmark)).ravel(),
        }
    )


def _steadiness(fit: SeriesFit, instability: Floats) -> tuple[pl.Series, bool]:
    """Which leader varied least and which most, and whether they differ beyond chance.

    A swing over few trials is often the least or the greatest by luck, so those do not compete.
    """
    order, counts = fit.ranking.order, fit.table.n_trials
    leaders, verdicts = (
        order[~fit.checks[order]][:LEADERS],
        pl.Series([None] * len(order), dtype=pl.String),
    )
    # Beside the others, an entry that stays at the end of its scale seems to swing most.
    if not len(leaders) or fit.is_skewed or fit.ranking.transformation.margin:
        return verdicts, False
    fewest = max(min(ENOUGH_TRIALS, counts[leaders].max()), np.median(counts[leaders]) / 2)
    rivals = leaders[(counts[leaders] >= fewest) & np.isfinite(instability[leaders])]
    if len(rivals) < 2 or not np.ptp(instability[rivals]):
        return verdicts, False
    is_clear = equal_swings(instability[rivals], counts[rivals] - 1) < 1 - fit.confidence
    least, most = rivals[instability[rivals].argmin()], rivals[instability[rivals].argmax()]
    return verdicts.scatter(int(least), "least").scatter(int(most), "most"), bool(is_clear)


def _cell_differences(fit: SeriesFit) -> tuple[Floats, Floats]:
    """Each cell less the benchmark in its trial, and the standard error of that."""
    weights, estimates, variances = fit.ranking.benchmark, fit.cells.estimates, fit.cells.variances
    own = variances * (1 - 2 * weights[:, None]) + weights**2 @ variances
    return estimates - weights @ estimates, np.sqrt(own.clip(min=0))


def _by_site(fit: SeriesFit) -> list[list[str | None]]:
    """For each entry, the sites at which it is clearly ahead, and those at which it is behind.

    Only trials that measured their own error can show that. The error rate is shared among the
    entry's sites. Errors within a site are taken to move together, which is the cautious side.
    """
    measured = fit.table.sown & ~np.array(fit.borrowed_errors) & (not fit.is_skewed)
    sites, site = np.unique([trial.site or trial.name for trial in fit.trials], return_inverse=True)
    adding = np.eye(len(sites))[site]
    lead, error = ((each * measured) @ adding for each in _cell_differences(fit))
    if "site" in fit.components.sources:  # years repeat, so a site's lead must outlast their luck
        error = np.sqrt(error**2 + fit.components.variances[-1] * (measured @ adding))
    tried = (measured @ adding > 0).sum(axis=1, keepdims=True).clip(min=1)
    reach = error * t_quantile(fit.table.df, 1 - (1 - fit.confidence) / tried)
    return [
        [
            "; ".join(sites[row]) or None
            for row in (side * fit.direction * lead > reach) & ~fit.checks[:, None]
        ]
        for side in (1, -1)
    ]
