"""What `drivers`, `split` and `change` share: the plan of a survey, its fits and their tables.

This is the only way in. A `Request` becomes a `Survey` by `fit_survey`, and the rest takes that.
"""

from regprism.survey.fit.gaps import Imputations
from regprism.survey.fit.joint import joint_p_values
from regprism.survey.fit.response import FittedResponse, ResponseModel
from regprism.survey.fit.roles import Roles, fit_roles, role_cuts
from regprism.survey.fit.scores import linearised
from regprism.survey.fit.sums import SegmentSums, add_pairwise
from regprism.survey.fit.survey import Segment, Survey, fit_survey
from regprism.survey.fit.toplines import Toplines, outcome_scores, toplines
from regprism.survey.fit.variances import Estimates, estimate
from regprism.survey.parts import by_segment, outline_of, prepared
from regprism.survey.plan.metrics import levels_for, metric_of, supported_metrics
from regprism.survey.plan.recipe import Batch, Driver, Recipe
from regprism.survey.prediction import Predictor, predict
from regprism.survey.request import Request
from regprism.survey.tables import model_row, rank_notes, roles_table

__all__ = [
    "Batch",
    "Driver",
    "Estimates",
    "FittedResponse",
    "Imputations",
    "Predictor",
    "Recipe",
    "Request",
    "ResponseModel",
    "Roles",
    "Segment",
    "SegmentSums",
    "Survey",
    "Toplines",
    "add_pairwise",
    "by_segment",
    "estimate",
    "fit_roles",
    "fit_survey",
    "joint_p_values",
    "levels_for",
    "linearised",
    "metric_of",
    "model_row",
    "outcome_scores",
    "outline_of",
    "predict",
    "prepared",
    "rank_notes",
    "role_cuts",
    "roles_table",
    "supported_metrics",
    "toplines",
]
