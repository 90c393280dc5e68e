"""Key drivers: which matter most, and which to fix first."""

from functools import partial

import numpy as np

from regprism.analyses.drivers.fit import fit_drivers
from regprism.analyses.drivers.options import DriversOptions
from regprism.analyses.drivers.recipe import choose_players, scenario_of
from regprism.analyses.drivers.report import describe
from regprism.analyses.drivers.report.labels import DriverLabels
from regprism.analyses.drivers.tables import tabulate
from regprism.analyses.drivers.tables.coefficients import METHODS
from regprism.analyses.drivers.tables.dissatisfiers import Extremes
from regprism.analyses.drivers.tables.gains import Gains
from regprism.analyses.drivers.tables.performance import scale_of
from regprism.analyses.entry import public
from regprism.parallel import one_blas_thread
from regprism.reading.source import Source
from regprism.result import Frame, Result
from regprism.runner import Part, Prepared, Runner
from regprism.survey.fit.sums import fit_survey
from regprism.survey.plan.metrics import Metric, levels_for
from regprism.survey.predict import Predictor, predict
from regprism.survey.request import Request
from regprism.survey.tables import prepared
from regprism.survey.tables.roles import role_cuts


class DriversResult(Result):
    """`differences` comes with `by`."""

    model: Frame
    importance: Frame
    gains: Frame
    importance_by_cut: Frame
    coefficients: Frame
    dissatisfiers: Frame
    roles: Frame
    differences: Frame


@public(DriversOptions, DriversResult)
def drivers(source: Source, options: DriversOptions) -> Result:
    """Rank the drivers of an outcome, and show which to fix first and what that would gain.

    A driver's importance is its Shapley value: what it adds to R^2, averaged over every order
    in which the drivers could enter the model.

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
    with levels_for(options.metric, options.levels) as levels:
        request = Request.of(source, options.but(levels=levels), options.controls)
        prepare = partial(_prepare, request, options)
        runner = Runner("drivers", request.source, prepare, describe, predict)
        return runner.run(request.outcomes, request.segmented)


def _prepare(
    request: Request, options: DriversOptions, outcome: str, segmented: bool
) -> Prepared[DriverLabels]:
    survey, confidence = fit_survey(request, outcome, segmented), options.confidence
    players, notes = choose_players(survey, options.groups)
    metric = Metric.of(options.metric, survey.recipe)
    explained = survey if metric.name == "mean" else survey.explaining(np.array(metric.contrast))
    gains = Gains.of(survey, scenario_of(options.lift, survey), confidence)
    with one_blas_thread():
        fits, fit_notes = fit_drivers(explained, players, options)
        extremes = Extremes.of(survey)
        made = list(tabulate(fits, metric, extremes, gains))
    names = ["fitted", *METHODS[1 : -1 if players.has_blocks else None]]
    predictor = Predictor.of(survey, names, [each.estimates[:, : len(names)] for *_, each in made])
    scales = {player.name: set(map(scale_of, player.drivers)) for player in players.each}
    labels = DriverLabels(predictor.recipe, role_cuts(survey), confidence, extremes.levels, scales)
    parts = [Part(tables, labels, own, predictor) for tables, own, _ in made]
    return prepared(survey, parts, confidence, [*notes, *fit_notes, *gains.notes])
