"""The trials: how much each counts, and which agree."""

import numpy as np
import polars as pl

from regprism.analyses.series.fit import SeriesFit
from regprism.numerics.series import patterns

LITTLE_WEIGHT = 0.5  # of the usual trial's


def places(fit: SeriesFit) -> pl.DataFrame:
    rows = [(trial.site, trial.year, trial.name) for trial in fit.trials]
    return pl.DataFrame(rows, dict.fromkeys(["site", "year", "trial"], pl.String), orient="row")


def trials(fit: SeriesFit) -> pl.DataFrame:
    table, where = fit.table, places(fit)
    entries = table.sown.sum(axis=0)
    weight = (table.sown / (fit.components.assumed[-1] + table.errors)).sum(axis=0) / entries
    weight /= np.median(weight)
    agreement, p_value = patterns.agreement(table, fit.components.trial_effects)
    own = {
        name: np.array([getattr(each, name) for each in fit.results], float)
        for name in ("sed", "cv", "heritability")
    }
    return pl.DataFrame(
        {
            "site": where["site"],
            "year": where["year"],
            "n": fit.plots.sum(axis=0),
            "mean": np.nanmean(fit.cell_scale.back(table.values), axis=0),
            **own,
            "agreement": agreement,
            "trial": where["trial"],
            "n_entries": entries,
            "effect": fit.cell_scale.back(fit.components.trial_effects),
            "weight": weight,
            "noisy": weight < LITTLE_WEIGHT,
            "contrary": (agreement < 0) & (p_value < (1 - fit.confidence) / len(fit.trials)),
            "out_of_scale": fit.scales.is_doubtful,
            "note": pl.Series(
                [" ".join(each.notes) or None for each in fit.results], dtype=pl.String
            ),
            "times_usual": fit.scales.times_usual,
        }
    )


def correlations(fit: SeriesFit) -> pl.DataFrame:
    names, covariance = places(fit)["trial"], fit.cells.covariance
    first, second = pairs = np.triu_indices(len(names), 1)
    shared, observed = patterns.observed_correlations(fit.table)
    spreads = np.sqrt(covariance.diagonal())
    return pl.DataFrame(
        {
            "trial": names[first],
            "other": names[second],
            "n_shared": shared[pairs],
            "correlation": covariance[pairs] / spreads[first] / spreads[second],
            "observed": observed[pairs],
        }
    )


def biplot(fit: SeriesFit) -> pl.DataFrame:
    points, shares = patterns.biplot(fit.direction * fit.cells.estimates)
    return pl.DataFrame(
        {
            "kind": ["entry"] * len(fit.entries) + ["trial"] * len(fit.trials),
            "name": [*fit.entries, *(trial.name for trial in fit.trials)],
            "first": points[:, 0],
            "second": points[:, 1],
        }
    ).with_columns(first_share=shares[0], second_share=shares[1])
