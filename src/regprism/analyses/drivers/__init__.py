"""Key drivers: which matter most, and which to fix first."""

from functools import partial
from typing import Unpack

import numpy as np

from regprism.analyses.drivers.fit import fit_drivers
from regprism.analyses.drivers.recipe import check_options, choose_players, scenario_of
from regprism.analyses.drivers.report import describe
from regprism.analyses.drivers.report.labels import DriverLabels
from regprism.analyses.drivers.tables import tabulate
from regprism.analyses.drivers.tables.coefficients import METHODS
from regprism.analyses.drivers.tables.dissatisfiers import Extremes
from regprism.analyses.drivers.tables.gains import Gains
from regprism.analyses.drivers.tables.performance import scale_of
from regprism.analyses.entry import public
from regprism.options.groups import SurveyOptions
from regprism.parallel import one_blas_thread
from regprism.reading.names import Names, PerColumn
from regprism.reading.opening import Data
from regprism.result import Result
from regprism.runner import Part, Prepared, Runner
from regprism.survey.fit.sums import fit_survey
from regprism.survey.plan.metrics import Metric, MetricName, levels_for
from regprism.survey.predict import Predictor, predict
from regprism.survey.request import Request
from regprism.survey.tables import prepared
from regprism.survey.tables.roles import role_cuts


@public
def drivers(
    data: Data,
    y: Names,
    x: Names | None = None,
    *,
    metric: MetricName = "mean",
    lift: PerColumn | None = None,
    groups: PerColumn | None = None,
    controls: Names | None = None,
    bootstrap: int = 1000,
    max_error: float = 0.001,
    **options: Unpack[SurveyOptions],
) -> Result:
    """Rank the drivers of an outcome, and show which to fix first and what that would gain.

    A driver's importance is its Shapley value: what it adds to R^2, averaged over every order
    in which the drivers could enter the model.

    Parameters
    ----------
    data : path, glob, frame or mapping
        A file, a pandas, polars or Dask frame, or a mapping of columns.
    y : str or list of str
        The outcome: a rating, a two-valued answer or any number. Several, or a pattern, are
        analysed one by one.
    x : list of str, optional
        The drivers, as names, patterns such as 'Q7*' or ranges such as q6:q18. By default every
        other numeric column, except ids, weights, design columns and codes for categories.
    metric : {"mean", "top1", "top2", "bottom2", "nps"}, default "mean"
        The figure that is explained: the outcome's mean, the share in its best one or two answers
        or in its worst two, or the Net Promoter Score.
    lift : mapping, optional
        A scenario for the gains: points towards the good end, as in price=0.5 staff=1.
    groups : mapping, optional
        Blocks of drivers that are scored as one, as in 'image=IMAG*' value=PERV1,PERV2.
    controls : list of str, optional
        Columns that are held in every model, and get no share.
    bootstrap : int, default 1000
        The resamples behind the intervals, or 0 for no intervals.
    max_error : float, default 0.001
        The error allowed in a Shapley value that is sampled, as they are past 30 drivers.

    Returns
    -------
    Result
        The tables model, importance, gains, importance_by_cut, coefficients, dissatisfiers and
        roles; and differences with by.

    Examples
    --------
    >>> import regprism
    >>> survey = {
    ...     "overall": [1, 1, 2, 2, 3, 3, 3, 2],
    ...     "service": [1, 2, 2, 3, 4, 5, 4, 3],
    ...     "price": [2, 1, 4, 1, 3, 2, 5, 3],
    ... }
    >>> result = regprism.drivers(survey, "overall")
    >>> result.importance["share"].round(2).to_list()
    [0.79, 0.21]

    In the shell::

        regprism drivers survey.sav --y overall --x 'Q7*' --weights weight -o report.pptx
    """
    check_options(bootstrap, max_error)
    with levels_for(metric, options["levels"]) as options["levels"]:
        request = Request.of(data, y, x, options, controls)
        prepare = partial(_prepare, request, metric, lift, groups, bootstrap, max_error)
        runner = Runner("drivers", request.source, prepare, describe, predict)
        return runner.run(request.outcomes, request.segmented)


def _prepare(
    request: Request,
    metric_name: str,
    lift: PerColumn | None,
    groups: PerColumn | None,
    bootstrap: int,
    max_error: float,
    outcome: str,
    segmented: bool,
) -> Prepared[DriverLabels]:
    survey, confidence = fit_survey(request, outcome, segmented), request.options["confidence"]
    players, notes = choose_players(survey, groups)
    metric = Metric.of(metric_name, survey.recipe)
    explained = survey if metric.name == "mean" else survey.explaining(np.array(metric.contrast))
    gains = Gains.of(survey, scenario_of(lift, survey), confidence)
    with one_blas_thread():
        fits, fit_notes = fit_drivers(explained, players, bootstrap, max_error, request.options)
        extremes = Extremes.of(survey)
        made = list(tabulate(fits, metric, extremes, gains))
    names = ["fitted", *METHODS[1 : -1 if players.has_blocks else None]]
    predictor = Predictor.of(survey, names, [each.estimates[:, : len(names)] for *_, each in made])
    scales = {player.name: set(map(scale_of, player.drivers)) for player in players.each}
    labels = DriverLabels(predictor.recipe, role_cuts(survey), confidence, extremes.levels, scales)
    parts = [Part(tables, labels, own, predictor) for tables, own, _ in made]
    return prepared(survey, parts, confidence, [*notes, *fit_notes, *gains.notes])
