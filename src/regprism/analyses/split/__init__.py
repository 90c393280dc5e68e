"""Lipovetsky's split of a regression's coefficients by the levels of its outcome."""

from functools import partial

import numpy as np

from regprism.analyses.columns import with_codebook
from regprism.analyses.entry import public
from regprism.analyses.split.fit import contrasts_for
from regprism.analyses.split.report import describe
from regprism.analyses.split.tables import SplitTables, part_names
from regprism.analyses.survey_report.labels import SurveyLabels
from regprism.options.surveys import SurveyOptions
from regprism.parallel import both
from regprism.reading.source import Source
from regprism.result import Frame, Result
from regprism.runner import Part, Prepared, Runner
from regprism.survey import (
    Predictor,
    Request,
    by_segment,
    estimate,
    fit_roles,
    fit_survey,
    metric_of,
    outcome_scores,
    outline_of,
    predict,
    prepared,
    role_cuts,
    roles_table,
)


class SplitResult(Result):
    """`nps` comes with `levels="nps"`, and `differences` with `by`."""

    model: Frame
    coefficients: Frame
    levels: Frame
    indicators: Frame
    parts: Frame
    cuts: Frame
    steps: Frame
    roles: Frame
    nps: Frame
    differences: Frame


@public(SurveyOptions, SplitResult)
def split(source: Source, options: SurveyOptions) -> Result:
    """Show where on the rating scale each driver acts.

    Each least-squares coefficient is split exactly into a part for each level of the outcome,
    and into a step for each cut between levels.

    Examples
    --------
    >>> import regprism
    >>> survey = {"overall": [1, 1, 2, 2, 3, 3, 3, 2], "service": [1, 2, 2, 3, 4, 5, 4, 3]}
    >>> result = regprism.split(survey, "overall")
    >>> round(result.coefficients["estimate"][1], 3)
    0.583
    >>> result.steps.filter(term="service")["estimate"].round(3).to_list()
    [0.25, 0.333]

    In the shell::

        regprism split survey.sav --y overall --x 'Q7*' --weights weight -o report.html
    """
    request = Request.of(source, options)
    runner = Runner("split", request.source, partial(_prepare, request), describe, predict)
    return with_codebook(runner.run(request.outcomes, request.segmented), request)


def _prepare(request: Request, outcome: str, segmented: bool) -> Prepared[SurveyLabels]:
    survey, confidence = fit_survey(request, outcome, segmented), request.options.confidence
    levels = survey.recipe.levels
    contrasts = contrasts_for(survey.level_values, survey.recipe)
    # The roles need only the sample, so they are found while the pass over the rows goes on.
    jobs = partial(estimate, survey, contrasts.matrix), partial(fit_roles, survey)
    estimates, judged = both(*jobs, at_once=not survey.whole)
    predicted = np.r_[contrasts.rows["total"], contrasts.rows["parts"]]
    names = ["fitted", *(f"part_{name}" for name in part_names(levels))]
    predictor = Predictor.of(survey, names, [each.own.estimate[:, predicted] for each in estimates])
    outline = outline_of(survey, metric_of("mean", survey.recipe))
    labels = SurveyLabels(outline, role_cuts(survey), confidence)
    scores = outcome_scores(survey)
    made = SplitTables(survey, contrasts, estimates, scores, confidence).by_segment()
    parts = [
        Part(
            tables | {"roles": roles_table(survey.recipe, roles)},
            labels,
            notes + roles.notes,
            predictor,
        )
        for (tables, notes), roles in zip(made, judged, strict=True)
    ]
    return prepared(survey, by_segment(survey, parts), confidence)
