"""Why the score moved: each wave's score, the test of each change, and what accounts for it."""

from dataclasses import replace
from functools import partial
from typing import Unpack, cast

import numpy as np

from regprism.analyses.change.fit import fit
from regprism.analyses.change.recipe import Tracker, Waves, check_scales
from regprism.analyses.change.report import describe
from regprism.analyses.change.report.labels import ChangeLabels
from regprism.analyses.change.tables import SegmentTables
from regprism.analyses.entry import public
from regprism.errors import InputError
from regprism.options.groups import SurveyOptions
from regprism.parallel import one_blas_thread
from regprism.reading.names import Names
from regprism.reading.opening import Data
from regprism.result import Result
from regprism.runner import Part, Prepared, Runner
from regprism.survey.fit.sums import fit_survey
from regprism.survey.plan.choice.replay import spelled_out
from regprism.survey.plan.metrics import Metric, MetricName, levels_for
from regprism.survey.request import Request
from regprism.survey.tables import found, with_adjusted_differences


@public
def change(
    data: Data,
    y: Names,
    x: Names | None = None,
    *,
    between: str,
    compare: Names | None = None,
    controls: Names | None = None,
    metric: MetricName = "mean",
    **options: Unpack[SurveyOptions],
) -> Result:
    """Test whether a score moved between waves, and show which drivers account for it.

    A driver contributes its slope times the change in its mean. With what is unexplained, the
    contributions add up to the change (a pooled Oaxaca-Blinder split).

    Parameters
    ----------
    data : path, glob, frame or mapping
        A file, a pandas, polars or Dask frame, or a mapping of columns.
    y : str or list of str
        The outcome: a rating, a two-valued answer or any number. Several, or a pattern, are
        analysed one by one.
    x : list of str, optional
        The drivers, as names, patterns such as 'Q7*' or ranges such as q6:q18. By default they
        are chosen as in drivers.
    between : str
        The column that names the waves, or any groups such as brands. A date's period is
        date:year, date:quarter or date:month.
    compare : list of str, optional
        Two of its values, the earlier first. By default each is set against the one before.
    controls : list of str, optional
        Columns that describe the sample's make-up, such as age or region.
    metric : {"mean", "top1", "top2", "bottom2", "nps"}, default "mean"
        The score: the outcome's mean, the share in its best or worst answers, or NPS.

    Returns
    -------
    Result
        The tables model, scores, changes, levels, contributions, sources and shifts; and
        differences with by.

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
    with levels_for(metric, options["levels"]) as levels:
        asked = cast(SurveyOptions, options | {"between": between, "levels": levels})
        request = Request.of(data, y, x, asked, controls)
        prepare = partial(_prepare, request, compare, metric)
        runner = Runner("change", request.source, prepare, describe)
        return runner.run(request.outcomes, request.segmented)


def _prepare(
    request: Request, compare: Names | None, metric: str, outcome: str, segmented: bool
) -> Prepared[ChangeLabels]:
    survey, options = fit_survey(request, outcome, segmented), request.options
    contrast, tracker = (
        np.array(Metric.of(metric, survey.recipe).contrast),
        Tracker.of(survey, compare),
    )
    fitting: dict[str, Waves] = {}
    parts: dict[str, Part[ChangeLabels] | InputError] = {}
    for segment in tracker.cells:
        try:
            fitting[segment] = tracker.waves_of(survey, segment, options["min_n"])
        except InputError as error:
            parts[segment] = error
    check_scales(survey, tracker, {pair for each in fitting.values() for pair in each.pairs})
    labels = ChangeLabels.of(survey.recipe, options["confidence"], tracker.in_time)
    with one_blas_thread():
        for segment, fitted in fit(survey, tracker, fitting, contrast).items():
            made = SegmentTables(survey, fitted, metric, segmented, labels.confidence)
            parts[segment] = Part(
                made.tables(), replace(labels, left_out=list(fitted.waves.small)), made.notes()
            )
    return Prepared(
        {segment: partial(found, parts[segment]) for segment in tracker.cells},
        [*survey.notes, *tracker.notes],
        partial(with_adjusted_differences, labels.confidence),
        inferred=spelled_out(survey.recipe, survey.source, imputed=survey.imputations > 0),
    )
