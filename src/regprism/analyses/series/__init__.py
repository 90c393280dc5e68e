"""Which entry is best over sites and years?"""

from functools import partial

from regprism.analyses.entry import public
from regprism.analyses.selecting import SelectingResult
from regprism.analyses.series.fit import SeriesFit
from regprism.analyses.series.fit.trials import StageOne
from regprism.analyses.series.options import SeriesOptions
from regprism.analyses.series.predict import predict
from regprism.analyses.series.recipe import Environment, Season
from regprism.analyses.series.report import describe
from regprism.analyses.series.report.head_to_head import with_head_to_head
from regprism.analyses.series.report.labels import SeriesLabels
from regprism.analyses.series.tables import TABLES, notes
from regprism.analyses.series.tables.head_to_head import head_to_head
from regprism.analyses.trials_report.selection import led_by_selection
from regprism.errors import InputError
from regprism.parallel import blas_threads
from regprism.reading.source import Source
from regprism.result import Frame, Result
from regprism.rows.labelling import labelled
from regprism.runner import Part, Prepared, Runner
from regprism.trials import ModelSpec, TraitValues, entry_called, look_alikes, select

MANY_TRIALS = 200  # up to here the matrices are too small for BLAS's own threads


class SeriesResult(SelectingResult):
    """`selection`, `response` and `head_to_head` are there where they were asked for."""

    model: Frame
    means: Frame
    comparisons: Frame
    selection: Frame
    response: Frame
    head_to_head: Frame
    cells: Frame
    trials: Frame
    variances: Frame
    correlations: Frame
    biplot: Frame
    suspects: Frame


@public(SeriesOptions, SeriesResult)
def series(source: Source, options: SeriesOptions) -> Result:
    """Rank the entries over a series of trials, and show where each does well.

    Each trial is analysed as by trend. Their means are then combined, each by its precision. The
    data have a row for each plot, or for each entry's mean in each trial.

    Examples
    --------
    C has the highest plain mean only because it missed the poor site:

    >>> table = {
    ...     "site": ["Hill"] * 3 + ["Vale"] * 3 + ["Moor"] * 2,
    ...     "variety": list("ABCABCAB"),
    ...     "yield": [8.0, 6.9, 7.4, 9.1, 8.0, 8.3, 4.0, 3.1],
    ... }
    >>> series(table, "yield", entry="variety", site="site").means["entry"].to_list()
    ['A', 'C', 'B']

    In the shell::

        regprism series plots.csv --y yield --entry entry --site site --year year --block rep
    """
    spec, source = ModelSpec.of(options), labelled(source, options.labels)
    season = Season.read(source, options)
    stage_one, book = StageOne(season, spec), season.book
    versus = options.versus and entry_called(options.versus, book.entries)

    def part(trait: str, trials: list[Environment]) -> Part[SeriesLabels]:
        with blas_threads(worth_it=len(trials) > MANY_TRIALS):
            fit = SeriesFit.of(stage_one, trait, trials, options.same_units)
        labels = SeriesLabels(
            trait=book.labels[trait],
            lower_is_better=fit.direction < 0,
            confidence=spec.confidence,
            failed=[name for name in fit.failed if name not in fit.unrecorded],
            unrecorded=fit.unrecorded,
            is_skewed=fit.is_skewed,
            missing_years=sorted(
                {trial.year or "" for trial in trials} - {trial.year or "" for trial in fit.trials}
            ),
            look_alikes=look_alikes(fit.entries),
            spatial=spec.method != "none" and bool(book.roles.axes),
        )
        tables = {name: partial(build, fit) for name, build in TABLES.items()}
        if versus:
            tables["head_to_head"] = partial(head_to_head, fit, versus)
        row = fit.trials[0].rows[0]
        values = (
            TraitValues.of(book, trait, row, fit.ranking, fit.plots) if options.selects else None
        )
        keys = {each.key: each.name for each in fit.trials}
        return Part(tables, labels, list(notes(fit)), (season.naming, keys), contribution=values)

    def prepare(trait: str, segmented: bool) -> Prepared[SeriesLabels]:
        if isinstance(unread := book.traits[trait], InputError) and not segmented:
            raise unread
        segments = season.trials_by_segment(segmented)
        fits = {name: partial(part, trait, trials) for name, trials in segments.items()}
        return Prepared(fits, season.notes, inferred=book.inferred)

    combine = partial(select, options, spec.seed) if options.selects else None
    report = partial(led_by_selection, partial(with_head_to_head, describe))
    runner = Runner("series", source, prepare, report, predict, "trait", combine, book.labels)
    return runner.run(book.roles.traits, season.by is not None)
