"""Why the score moved: each wave's score, the test of each change, and what accounts for it."""

from dataclasses import replace
from functools import partial

import numpy as np

from regprism.analyses.change.fit import fit
from regprism.analyses.change.options import ChangeOptions
from regprism.analyses.change.recipe import Tracker, Waves
from regprism.analyses.change.recipe.scales import check_scales
from regprism.analyses.change.report import describe
from regprism.analyses.change.report.labels import ChangeLabels
from regprism.analyses.change.tables import SegmentTables
from regprism.analyses.columns import with_codebook
from regprism.analyses.entry import public
from regprism.errors import InputError
from regprism.parallel import one_blas_thread
from regprism.reading.names import match
from regprism.reading.source import Source
from regprism.result import Frame, Result
from regprism.runner import Part, Prepared, Runner
from regprism.survey import Request, fit_survey, levels_for, metric_of, outline_of, prepared


class ChangeResult(Result):
    """`differences` comes with `by`."""

    model: Frame
    scores: Frame
    changes: Frame
    levels: Frame
    contributions: Frame
    sources: Frame
    shifts: Frame
    differences: Frame


@public(ChangeOptions, ChangeResult)
def change(source: Source, options: ChangeOptions) -> Result:
    """Test whether a score moved between waves, and show which drivers account for it.

    The sample's make-up, by `controls`, comes first. Then a driver contributes its slope times the
    change in its mean. With what is unexplained, the contributions add up to the change (a pooled
    Oaxaca-Blinder split).

    Examples
    --------
    >>> import regprism
    >>> tracker = {
    ...     "wave": ["4Q24"] * 4 + ["1Q25"] * 4,
    ...     "overall": [2, 3, 3, 4, 3, 4, 4, 5],
    ...     "service": [1, 2, 4, 5, 3, 4, 4, 5],
    ... }
    >>> result = regprism.change(tracker, "overall", between="wave", min_n=4)
    >>> result.changes["before", "after", "estimate"].row(0)
    ('4Q24', '1Q25', 1.0)
    >>> result.contributions["estimate"].round(2).to_list()
    [0.5, 0.5]

    In the shell::

        regprism change tracker.sav --y overall --between wave --metric top2 -o deck.pptx
    """
    with levels_for(options.metric, options.levels) as levels:
        request = Request.of(source, options.but(levels=levels), options.controls, options.between)
        prepare = partial(_prepare, request, source, options)
        runner = Runner("change", request.source, prepare, describe)
        return with_codebook(runner.run(request.outcomes, request.segmented), request)


def _prepare(
    request: Request, opened: Source, options: ChangeOptions, outcome: str, segmented: bool
) -> Prepared[ChangeLabels]:
    survey = fit_survey(request, outcome, segmented)
    metric, tracker = metric_of(options.metric, survey.recipe), Tracker.of(survey, opened, options)
    fitting: dict[str, Waves] = {}
    parts: dict[str, Part[ChangeLabels] | InputError] = {}
    for segment in tracker.cells:
        try:
            fitting[segment] = tracker.waves_of(survey, segment)
        except InputError as error:
            parts[segment] = error
    order, steps = tracker.order, {pair for each in fitting.values() for pair in each.steps}
    labels = ChangeLabels(
        outline_of(survey, metric), None, options.confidence, order.in_time, tracker.newer
    )
    with one_blas_thread():
        check_scales(survey, tracker, steps, match(options.unreversed, survey.source.names))
        for segment, fitted in fit(survey, tracker, fitting, np.array(metric.contrast)).items():
            made = SegmentTables(survey, tracker, fitted, metric.name, segmented, labels.confidence)
            tables = made.tables()
            parts[segment] = Part(tables, labels, made.notes(tables))
    in_order = {segment: parts[segment] for segment in tracker.cells}
    ready = prepared(survey, in_order, labels.confidence, tracker.notes)
    if not (order.in_time and order.sure):
        return ready
    return replace(ready, inferred={**ready.inferred, "order": list(order.names)})
