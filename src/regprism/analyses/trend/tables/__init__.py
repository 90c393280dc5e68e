"""Every figure and every verdict of one trait in one trial."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

import polars as pl

from regprism.analyses.trend.tables import entries, field, treatments
from regprism.analyses.trend.tables.model import model, variances
from regprism.analyses.trend.tables.notes import notes_on_plots
from regprism.numerics import Floats, Ints
from regprism.result import TableOrRecipe
from regprism.trials.book.fieldbook import FieldBook
from regprism.trials.book.plan import Plan
from regprism.trials.fit import Analysis, threads_for

VERDICTS = {"entries_differ": pl.Boolean, "precision": pl.String}


def tables(analysis: Analysis, row: Mapping[str, Any]) -> dict[str, TableOrRecipe]:
    """`row` is that of `model`. The other tables are built on first use."""
    trial, wanted = analysis.trial, [entries.means, entries.comparisons, treatments.anova]
    if trial.factorial:
        wanted.append(treatments.factor_means)
    if trial.doses:
        wanted.append(treatments.curves)
    if analysis.roles.covariates:
        wanted.append(field.covariates)
    wanted += [variances, field.terms, field.plots, field.variogram, field.distances]
    later = {tabulate.__name__: partial(_built, tabulate, analysis) for tabulate in wanted}
    return {"model": pl.DataFrame([row], schema_overrides=VERDICTS), **later}


def _built(tabulate: Callable[[Analysis], pl.DataFrame], analysis: Analysis) -> pl.DataFrame:
    with threads_for(analysis.trial.rows):
        return tabulate(analysis)


@dataclass(frozen=True)
class TrialMeans:
    """What one trial hands to an analysis of several. NaN where the design cannot tell."""

    entries: list[str]
    n: Ints  # plots
    raw_means: Floats
    estimates: Floats  # unshrunk
    variances: Floats  # that of a difference is about the sum of two
    df: float
    model: dict[str, Any]  # the row of the `model` table
    notes: list[str]


def trial_means(book: FieldBook, plan: Plan, rows: pl.Series, trait: str) -> TrialMeans:
    with threads_for(rows):
        analysis = Analysis.of(book, plan, rows, trait)
        row = model(analysis)
    trial, unshrunk = analysis.trial, analysis.unshrunk
    return TrialMeans(
        trial.entries,
        trial.replication,
        trial.raw_means,
        unshrunk.estimates,
        unshrunk.own_variances,
        analysis.fit.df,
        row,
        list(notes_on_plots(analysis)),
    )
