"""The tidy tables of one trait's series, and its notes."""

import math
from collections.abc import Callable, Iterator

import numpy as np
import polars as pl

from regprism.analyses.series.fit import SeriesFit
from regprism.analyses.series.tables.entries import cells, comparisons, means
from regprism.analyses.series.tables.trials import biplot, correlations, trials
from regprism.notes import aside
from regprism.numerics.inference import t_quantile
from regprism.prose import counted, grouped, listed, quoted

MOST_NAMED = 5  # values, in a note


def model(fit: SeriesFit) -> pl.DataFrame:
    scale, plots = fit.ranking.transformation, int(fit.plots.sum())
    sed = math.sqrt(fit.components.mean_pair_variance) * scale.slope
    row = {
        "n": plots,
        "n_dropped": fit.n_rows - plots,
        "n_entries": len(fit.entries),
        "n_trials": len(fit.trials),
        "n_sites": len({trial.site for trial in fit.trials} - {None}),
        "n_years": len({trial.year for trial in fit.trials} - {None}),
        "n_cells": int(fit.table.sown.sum()),
        "mean": float(scale.back(fit.components.trial_effects.mean())),
        "heritability": fit.components.heritability,
        "sed": sed,
        "lsd": sed * t_quantile(fit.table.df, fit.confidence),
        "df_residual": fit.table.df,
    }
    gain = fit.genetic_gain
    row |= {"genetic_gain": gain.pop("estimate")}
    row |= {f"genetic_gain_{name}": value for name, value in gain.items()}
    return pl.DataFrame([row]).with_columns(
        genetic_gain_clear=pl.col("genetic_gain_p_value").fill_nan(None) < 1 - fit.confidence
    )


def variances(fit: SeriesFit) -> pl.DataFrame:
    parts, table = fit.without_progress, fit.table
    sources = [name if name in ("entry", "family") else f"entry:{name}" for name in parts.sources]
    rows = list(
        zip(sources, parts.variances, parts.std_errors, fit.components.variances, strict=True)
    )
    if table.errors.any():
        error = (table.errors * fit.plots)[table.sown].mean()
        df = sum(result.df for result in fit.results if result.df > 0)
        rows.append(("error", error, error * math.sqrt(2 / df), error))
    found = pl.DataFrame(rows, ["source", "variance", "std_error", "given_progress"], orient="row")
    return found.drop("given_progress") if fit.first_years is None else found


def suspects(fit: SeriesFit) -> pl.DataFrame:
    return fit.suspects


def notes(fit: SeriesFit) -> Iterator[str]:
    for why, names in grouped((why, name) for name, why in fit.failed.items()).items():
        yield f"Trials left out: {quoted(names, most=50)}. {why}"
    yield from _on_suspects(fit)
    trial_names = np.array([trial.name for trial in fit.trials])
    if len(strays := trial_names[fit.scales.is_doubtful]):
        yield (
            f"The values in {quoted(strays)} are far from those of the other trials, as if in "
            "other units. They were used as they are: convert them in the file, or use `leave_out`."
        )
    if not fit.table.errors.any():
        yield (
            "The values are taken as means whose errors are not known, so no entry is called "
            "ahead or behind at a site. If the errors are known, give 1 / variance in `weights`."
        )
        yield aside("With errors unknown, entry:trial includes the error.", "variances")
        yield aside("With errors unknown, sed, cv and heritability are null.", "trials")
        yield aside("Half of what the other trials cannot predict is taken as error.", "cells")
    elif len(borrowed := trial_names[fit.borrowed_errors]):
        yield f"Nothing measures the error in {quoted(borrowed)}, so the usual trial's is assumed."
    yield from fit.about.notes
    if fit.is_skewed:
        yield aside("A skewed trait gets no verdict on places or on steadiness.", "means")
    yield from _asides(fit)


def _on_suspects(fit: SeriesFit) -> Iterator[str]:
    found = [
        f'{suspect} at "{trial.name}"' + f", {suspect.cause}" * (suspect.cause != "unknown")
        for trial, result in zip(fit.trials, fit.results, strict=True)
        for suspect in result.suspects
        if suspect.set_aside
    ]
    if found:
        more = "; and more" if len(found) > MOST_NAMED else ""
        yield (
            f"Set aside {counted(len(found), 'value')}: {'; '.join(found[:MOST_NAMED])}{more}. "
            "The table suspects has them, and `set_aside` decides on all but wrong positions."
        )


def _asides(fit: SeriesFit) -> Iterator[str]:
    if fit.first_years is not None:
        yield aside(
            "Entries joined in different years, so each is drawn towards what is expected of its "
            "first year. The table model has that progress, as genetic_gain.",
            "means",
        )
    pairs = zip(fit.trials, fit.results, strict=True)
    if remarked := [trial.name for trial, result in pairs if result.notes]:
        yield aside(f"The table trials has a note on {quoted(remarked, most=4)}.", "trials")
    merged = [f"entry:{role}" for role in fit.table.groupings if role not in fit.components.sources]
    if merged and fit.trials[0].site and fit.trials[0].year:
        yield aside(
            f"These trials cannot tell {listed(merged, joiner='or')} from the other variances, "
            "which include it.",
            "variances",
        )
    if few := int((fit.table.n_trials < 3).sum()):
        yield aside(
            "The slope and instability take three trials, so they are null for "
            f"{counted(few, 'entry', 'entries')}.",
            "means",
        )
    if fit.checks.sum() == 1:
        yield aside(
            "The one check does not differ from itself, so its difference has a null p-value.",
            "means",
        )


TABLES: dict[str, Callable[[SeriesFit], pl.DataFrame]] = {
    "model": model,
    "means": means,
    "comparisons": comparisons,
    "cells": cells,
    "trials": trials,
    "variances": variances,
    "correlations": correlations,
    "biplot": biplot,
    "suspects": suspects,
}
