"""The entries: their ranking, their differences, and their value in each trial."""

import numpy as np
import polars as pl

from regprism.analyses.series.fit import Combined
from regprism.analyses.series.tables.trials import places
from regprism.numerics import Bools, Floats, Ints
from regprism.numerics.field.letters import letters
from regprism.numerics.field.means import percent_of
from regprism.numerics.inference import benjamini_hochberg, t_quantile, t_statistics
from regprism.numerics.series.patterns import stability

MOST_PAIRED = 100  # entries, unless all pairs are asked for


def means(fit: Combined) -> pl.DataFrame:
    parts, order, df = fit.components, _best_first(fit), fit.table.df
    estimates = parts.trial_effects.mean() + parts.entry_effects
    errors = np.sqrt(parts.contrast_variance(np.zeros(len(order))))
    benchmark = _benchmark(fit)
    difference = t_statistics(
        estimates - benchmark @ estimates,
        np.sqrt(parts.contrast_variance(benchmark)),
        df,
        fit.confidence,
    )
    clear = difference["p_value"] < 1 - fit.confidence
    better = fit.direction * difference["estimate"] > 0
    ahead_at, behind_at = _by_site(fit)
    standings: dict[str, Bools] = {
        "check": fit.checks,
        "ahead": clear & better,
        "ahead in places": np.array([bool(sites) for sites in ahead_at]),
        "behind": clear,
        "level": ~clear,
    }
    slope, instability = stability(fit.table, parts.trial_effects)
    table = pl.DataFrame(
        {
            "entry": fit.entries,
            "n_trials": fit.table.n_trials,
            "raw_mean": fit.raw_means,
            **t_statistics(estimates, errors, df, fit.confidence),
            "rank": np.argsort(order) + 1,
            "slope": slope,
            "instability": instability,
            "check": fit.checks,
            "difference": difference.pop("estimate"),
            **{f"difference_{name}": values for name, values in difference.items()},
            "advantage": fit.direction
            * (estimates - benchmark @ estimates)
            / np.sqrt(parts.assumed[0]),
            "standing": np.array(list(standings))[np.argmax(list(standings.values()), axis=0)],
            "trials_led": (
                fit.direction * (fit.table.values - benchmark @ fit.cells.estimates) > 0
            ).sum(axis=1),
            "ahead_at": ahead_at,
            "behind_at": behind_at,
            "near_best": ~_differ(fit, np.full(len(order), order[0]), np.arange(len(order))),
        }
    )
    if fit.checks.any():
        table = table.with_columns(percent_of_checks=percent_of(estimates, fit.checks))
    table = table[order]
    if len(order) <= MOST_PAIRED:
        first, second = np.meshgrid(order, order)
        differs = _differ(fit, first.ravel(), second.ravel()).reshape(first.shape)
        table = table.with_columns(letters=pl.Series(letters(differs)))
    return table


def comparisons(fit: Combined) -> pl.DataFrame:
    order = _best_first(fit)
    leading = fit.checks[order] | (np.arange(len(order)) == 0)
    if fit.all_pairs or len(order) <= MOST_PAIRED:
        leading[:] = True
    rows, others = np.nonzero(~leading | (np.arange(len(order)) > np.flatnonzero(leading)[:, None]))
    first, second = order[np.flatnonzero(leading)[rows]], order[others]
    stats, names = _differences(fit, first, second), pl.Series(fit.entries)
    adjusted = benjamini_hochberg(stats["p_value"])
    return pl.DataFrame(
        {"entry": names[first], "other": names[second], **stats, "p_adjusted": adjusted}
    )


def cells(fit: Combined) -> pl.DataFrame:
    order, trials = _best_first(fit), len(fit.trials)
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


def _best_first(fit: Combined) -> Ints:
    return np.argsort(-fit.direction * fit.components.entry_effects, kind="stable")


def _benchmark(fit: Combined) -> Floats:
    """Each entry's weight in what they are measured against: the checks, or else all of them."""
    members = fit.checks if fit.checks.any() else ~fit.checks
    weights: Floats = members / members.sum()
    return weights


def _differences(fit: Combined, first: Ints, second: Ints) -> dict[str, Floats]:
    effects, errors = (
        fit.components.entry_effects,
        np.sqrt(fit.components.pair_variance(first, second)),
    )
    return t_statistics(effects[first] - effects[second], errors, fit.table.df, fit.confidence)


def _differ(fit: Combined, first: Ints, second: Ints) -> Bools:
    return _differences(fit, first, second)["p_value"] < 1 - fit.confidence


def _cell_differences(fit: Combined) -> tuple[Floats, Floats]:
    """Each cell less the benchmark in its trial, and the standard error of that."""
    weights, estimates, variances = _benchmark(fit), fit.cells.estimates, fit.cells.variances
    own = variances * (1 - 2 * weights[:, None]) + weights**2 @ variances
    return estimates - weights @ estimates, np.sqrt(own.clip(min=0))


def _by_site(fit: Combined) -> list[list[str | None]]:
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
