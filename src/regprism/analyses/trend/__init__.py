"""Which entry is best once the field's trend is taken out?"""

from functools import partial

import polars as pl

from regprism.analyses.entry import public
from regprism.analyses.selecting import SelectingResult
from regprism.analyses.trend.options import TrendOptions
from regprism.analyses.trend.predict import predict
from regprism.analyses.trend.recipe import refuse_several_trials
from regprism.analyses.trend.report import describe
from regprism.analyses.trend.report.labels import FieldMap, TrendLabels
from regprism.analyses.trend.tables import tables
from regprism.analyses.trend.tables.model import model
from regprism.analyses.trend.tables.notes import notes_on
from regprism.analyses.trials_report.selection import led_by_selection
from regprism.errors import InputError
from regprism.reading.source import Source
from regprism.result import Frame, Result
from regprism.rows.labelling import labelled
from regprism.runner import EVERYONE, Part, Prepared, Runner
from regprism.trials import (
    LARGE_TRIAL,
    FieldBook,
    ModelSpec,
    Trait,
    TraitValues,
    TrialAnalysis,
    read_field_book,
    select,
)


class TrendResult(SelectingResult):
    """The tables of a selection, of factors and of covariates are there where they apply."""

    model: Frame
    means: Frame
    comparisons: Frame
    suspects: Frame
    selection: Frame
    response: Frame
    anova: Frame
    variances: Frame
    terms: Frame
    plots: Frame
    variogram: Frame
    distances: Frame
    factor_means: Frame
    curves: Frame
    covariates: Frame


@public(TrendOptions, TrendResult)
def trend(source: Source, options: TrendOptions) -> Result:
    """Compare the entries of a field trial, with the field's trend taken out.

    The trend is a surface of orthogonal polynomials in the rows and columns. The analysis by
    blocks alone is always shown beside it. A numeric factor is split into polynomials too.

    Examples
    --------
    B's plots lie on better ground, but A is the better variety:

    >>> book = {
    ...     "plot": [1, 2, 3, 4, 5, 6, 7, 8],
    ...     "variety": list("AABABABB"),
    ...     "yield": [3.0, 4.1, 3.9, 6.0, 6.1, 7.9, 8.0, 9.0],
    ... }
    >>> means = trend(book, "yield", col="plot", entry="variety").means
    >>> means.select("entry", "raw_rank", "rank").rows()
    [('A', 2, 1), ('B', 1, 2)]

    In the shell::

        regprism trend trial.csv --y yield --row row --col col --entry entry --block rep
    """
    spec, source = ModelSpec.of(options, options.random_entries), labelled(source, options.labels)
    book = read_field_book(source, options)
    refuse_several_trials(book)
    small = max(map(len, book.trials.values())) < LARGE_TRIAL

    def prepare(trait: str, segmented: bool) -> Prepared[TrendLabels]:
        trials = book.trials if segmented else {EVERYONE: book.every_row}
        if book.roles.by and not segmented and not _may_be_pooled(book):
            raise InputError("They are taken as separate trials.")
        fits = {name: partial(_part, book, spec, rows, trait) for name, rows in trials.items()}
        return Prepared(fits, book.notes, parallel=small, inferred=book.inferred)

    replay = partial(predict, book.roles, book.cleaning)
    combine = partial(select, options, spec.seed) if options.selects else None
    report = partial(led_by_selection, describe)
    runner = Runner("trend", source, prepare, report, replay, "trait", combine, book.labels)
    return runner.run(book.roles.traits, segmented=book.roles.by is not None)


def _part(book: FieldBook, spec: ModelSpec, rows: pl.Series, trait: str) -> Part[TrendLabels]:
    analysis = TrialAnalysis.of(book, spec, rows, trait)
    row, about = model(analysis), Trait.of(book, trait, rows[0])
    trial, columns = analysis.trial, book.roles.treatments
    labels = TrendLabels(
        trait=book.labels[trait],
        treatments={name: book.labels[name] for name in columns},
        levels=trial.crossed_levels,
        controls=trial.controls,
        doses={columns[k]: doses.tolist() for k, doses in trial.doses.items()},
        strata=[(each.why, [columns[k] for k in each.source]) for each in trial.strata],
        confidence=spec.confidence,
        lower_is_better=analysis.lower_is_better,
        unreplicated=analysis.fitted.unreplicated,
        field=_field_map(analysis) if trial.located else None,
        offered=about.offered,
        has_families=trial.design.family is not None,
    )
    notes = [*notes_on(analysis, row, book.checks), *about.notes]
    values = TraitValues.of_trial(book, trait, analysis) if book.options.selects else None
    return Part(tables(analysis, row), labels, notes, analysis, contribution=values)


def _field_map(analysis: TrialAnalysis) -> FieldMap:
    trial, axes = analysis.trial, analysis.roles.axes
    shape = trial.design.field.grids[0].shape
    return FieldMap(axes.get("row", ""), axes.get("col", ""), *trial.lines(), shape, trial.restarts)


def _may_be_pooled(book: FieldBook) -> bool:
    return book.plots.height < LARGE_TRIAL and book.is_one_field and not book.is_long
