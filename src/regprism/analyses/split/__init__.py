"""Lipovetsky's split of a regression's coefficients by the levels of its outcome."""

from functools import partial
from typing import Unpack

import numpy as np

from regprism.analyses.entry import public
from regprism.analyses.options import SurveyOptions
from regprism.analyses.split.fit import contrasts_for
from regprism.analyses.split.report import describe
from regprism.analyses.split.tables import SegmentTables
from regprism.analyses.survey.fit.sums import prepare
from regprism.analyses.survey.fit.variances import estimate
from regprism.analyses.survey.predict import Predictor
from regprism.analyses.survey.tables.model import joined_tables, segment_notes
from regprism.analyses.survey.tables.roles import role_cuts, roles_table
from regprism.reading.names import Names
from regprism.reading.opening import Data
from regprism.result import Result


@public
def split(data: Data, y: str, x: Names | None = None, **options: Unpack[SurveyOptions]) -> Result:
    """Show where on the rating scale each driver acts.

    Each least-squares coefficient is split exactly into a part for each level of the outcome,
    and into a step for each cut between levels.

    Parameters
    ----------
    data : path, glob, frame or mapping
        A file, a pandas, polars or Dask frame, or a mapping of columns.
    y : str
        The outcome: a rating, a two-valued answer or any number.
    x : list of str, optional
        The drivers, as names or patterns such as 'Q7*'. By default every other numeric column,
        except ids, weights, design columns and codes for categories.

    Returns
    -------
    Result
        The tables model, coefficients, levels, indicators, parts, cuts, steps and roles; nps with
        levels="nps"; and differences with by.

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
    survey = prepare(data, y, x, options)
    recipe = survey.recipe
    contrasts = contrasts_for(survey.level_values, recipe.levels.banded, recipe.levels.nps)
    estimates = estimate(survey, contrasts.matrix)
    by_segment, notes = [], []
    for segment, estimated in zip(survey.segments, estimates, strict=True):
        made = SegmentTables(survey, segment, contrasts, estimated, options["confidence"])
        roles, role_notes = roles_table(survey, segment)
        by_segment.append(made.tables() | {"roles": roles})
        notes.append([*made.notes(), *role_notes])
    tables = joined_tables(survey, by_segment)
    predicted = np.r_[contrasts.rows["total"], contrasts.rows["parts"]]
    names = [
        "fitted",
        *(f"part_{level}" for level in tables["parts"]["level"].unique(maintain_order=True)),
    ]
    predictor = Predictor.of(survey, names, [each.own.estimate[:, predicted] for each in estimates])
    return Result.of(
        "split",
        survey.rows.source,
        tables,
        survey.notes + segment_notes(survey, notes),
        partial(describe, predictor.recipe, tables, role_cuts(survey), options["confidence"]),
        predictor,
    )
