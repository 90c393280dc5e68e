"""Every figure and every verdict of one trait in one trial."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import polars as pl

from regprism.analyses.runner import Part
from regprism.analyses.trend.fit import Analysis
from regprism.analyses.trend.recipe.fieldbook import FieldBook
from regprism.analyses.trend.recipe.labels import Labels
from regprism.analyses.trend.recipe.plan import Plan
from regprism.analyses.trend.tables import entries, field, treatments
from regprism.analyses.trend.tables.model import model, variances
from regprism.analyses.trend.tables.notes import notes_on, notes_on_plots
from regprism.numerics import Floats, Ints
from regprism.result import TableOrRecipe

VERDICTS = {"entries_differ": pl.Boolean, "precision": pl.String}


def part(book: FieldBook, plan: Plan, rows: pl.Series, trait: str) -> Part[Labels]:
    """All tables but `model` are built on first use."""
    analysis, roles = Analysis.of(book, plan, rows, trait), book.roles
    row = model(analysis)
    trial, wanted = analysis.trial, [entries.means, entries.comparisons, treatments.anova]
    if trial.factorial:
        wanted.append(treatments.factor_means)
    if trial.doses:
        wanted.append(treatments.curves)
    if roles.covariates:
        wanted.append(field.covariates)
    wanted += [variances, field.terms, field.plots, field.variogram, field.distances]
    tables: dict[str, TableOrRecipe] = {"model": pl.DataFrame([row], schema_overrides=VERDICTS)}
    tables |= {tabulate.__name__: partial(tabulate, analysis) for tabulate in wanted}
    labels = Labels(
        trait=book.labels[trait],
        treatments={name: book.labels[name] for name in roles.treatments},
        levels=trial.levels,
        doses={roles.treatments[k]: doses.tolist() for k, doses in trial.doses.items()},
        strata=[(each.why, [roles.treatments[k] for k in each.source]) for each in trial.strata],
        plan=plan,
        lower_is_better=analysis.lower_is_better,
        unreplicated=analysis.fitted.unreplicated,
        field=trial.field_map(roles),
    )
    return Part(tables, labels, notes_on(analysis, row, book.checks), analysis)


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
    analysis = Analysis.of(book, plan, rows, trait)
    trial, unshrunk = analysis.trial, analysis.unshrunk
    return TrialMeans(
        trial.entries,
        trial.replication,
        trial.raw_means,
        unshrunk.estimates,
        unshrunk.own_variances,
        analysis.fit.df,
        model(analysis),
        list(notes_on_plots(analysis)),
    )
