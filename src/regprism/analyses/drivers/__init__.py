"""Key drivers: which matter most, and which to fix first."""

from functools import partial
from typing import cast

from regprism.analyses.columns import with_codebook
from regprism.analyses.drivers.fit import fit_drivers
from regprism.analyses.drivers.fit.coefficients import METHODS
from regprism.analyses.drivers.fit.performance import scale_of
from regprism.analyses.drivers.options import DriversOptions
from regprism.analyses.drivers.recipe import choose_players, rated_drivers, scenario_of
from regprism.analyses.drivers.report import describe
from regprism.analyses.drivers.report.labels import DriverLabels
from regprism.analyses.drivers.tables import tabulate
from regprism.analyses.drivers.tables.gains import scenario_table
from regprism.analyses.entry import public
from regprism.options.lists import PerColumn
from regprism.progress import tracked
from regprism.reading.source import Source
from regprism.result import Frame, Result
from regprism.runner import Part, Prepared, Runner
from regprism.survey import (
    Predictor,
    Request,
    by_segment,
    fit_survey,
    levels_for,
    metric_of,
    outline_of,
    predict,
    prepared,
    role_cuts,
)


class DriversResult(Result):
    """`differences` comes with `by`."""

    model: Frame
    importance: Frame
    gains: Frame
    ratings: Frame
    importance_by_cut: Frame
    coefficients: Frame
    dissatisfiers: Frame
    roles: Frame
    differences: Frame

    def scenario(self, lift: PerColumn) -> Frame:
        """The rows that `gains` would have for that `lift`, without fitting again.

        >>> import regprism
        >>> result = regprism.drivers("examples/bank.csv", "overall")
        >>> result.scenario({"service": 0.5, "atms": 1})["metric"].to_list()
        ['mean', 'top1', 'top2', 'bottom2']
        """
        assert self._scenario
        return cast(Frame, self.tables.like_these(self._scenario(lift)))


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
        return with_codebook(runner.run(request.outcomes, request.segmented), request)


def _prepare(
    request: Request, options: DriversOptions, outcome: str, segmented: bool
) -> Prepared[DriverLabels]:
    survey, confidence = fit_survey(request, outcome, segmented), options.confidence
    players, notes = choose_players(survey, options.groups)
    metric, ratings = metric_of(options.metric, survey.recipe), rated_drivers(survey.recipe.drivers)
    columns = list(survey.source.names)
    scenario = scenario_of(options.lift, ratings, columns)
    fits, fit_notes = fit_drivers(survey, metric, players, scenario, options)
    names = ["fitted", *METHODS[1 : -1 if players.has_blocks else None]]
    slopes = [fit.coefficients.estimates[:, : len(names)] for fit in fits]
    predictor = Predictor.of(survey, names, slopes)
    scales = {player.name: set(map(scale_of, player.drivers)) for player in players.each}
    ends = fits[0].tails.levels
    labels = DriverLabels(outline_of(survey, metric), role_cuts(survey), confidence, ends, scales)
    parts = []
    for fit in tracked("Making the tables", fits):
        tables, own, late = tabulate(fit)
        another = partial(scenario_table, fit.gain_model, ratings, columns)
        parts.append(Part(tables, labels, own, predictor, scenario=another, late_notes=late))
    return prepared(survey, by_segment(survey, parts), confidence, [*notes, *fit_notes])
