"""Every figure and every verdict of one trait in one trial."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import polars as pl

from regprism.analyses.trend.tables import entries, field, treatments
from regprism.analyses.trend.tables.model import variances
from regprism.result import TableOrRecipe
from regprism.trials import TrialAnalysis

VERDICTS = {"entries_differ": pl.Boolean, "precision": pl.String, "transform": pl.String}


def tables(analysis: TrialAnalysis, row: Mapping[str, Any]) -> dict[str, TableOrRecipe]:
    """`row` is that of `model`. The other tables are built on first use."""
    trial, wanted = analysis.trial, [entries.means, entries.comparisons, entries.suspects]
    wanted.append(treatments.anova)
    if trial.factorial:
        wanted.append(treatments.factor_means)
    if trial.doses:
        wanted.append(treatments.curves)
    if analysis.roles.covariates:
        wanted.append(field.covariates)
    wanted += [variances, field.terms, field.plots, field.variogram, field.distances]
    later = {tabulate.__name__: partial(_built, tabulate, analysis) for tabulate in wanted}
    return {"model": pl.DataFrame([row], schema_overrides=VERDICTS), **later}


def _built(
    tabulate: Callable[[TrialAnalysis], pl.DataFrame], analysis: TrialAnalysis
) -> pl.DataFrame:
    with analysis.threads():
        return tabulate(analysis)
