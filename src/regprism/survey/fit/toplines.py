"""The metric's score in each segment, and whether it differs from everyone else's."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from regprism.numerics import Floats, ratio
from regprism.numerics.inference import benjamini_hochberg, t_quantile, t_statistics
from regprism.outline import Metric
from regprism.survey.fit.scores import linearised
from regprism.survey.fit.survey import Survey
from regprism.survey.plan.recipe import Batch


def toplines(survey: Survey, metric: Metric, confidence: float) -> list[dict[str, Any]]:
    """For each segment, columns of `model`. The survey's outcome is the metric."""
    mean, variance, df = np.array(_mean_estimates(survey), float).T
    quantile = t_quantile(np.where(df > 0, df, np.nan), confidence)
    lower, upper = mean - quantile * np.sqrt(variance), mean + quantile * np.sqrt(variance)
    if metric.box:
        rows = np.array([segment.sums.moments[0].effective_n for segment in survey.segments])
        lower, upper = 100 * _wilson(mean / 100, variance / 100**2, rows, quantile)
    elif metric.name == "nps":
        lower, upper = np.clip([lower, upper], -100, 100)
    columns: dict[str, Any] = {"topline": mean, "topline_lower": lower, "topline_upper": upper}
    if survey.recipe.segments:
        columns |= _differences(survey, mean, variance, np.where(df > 0, df, np.nan), confidence)
    by_segment = zip(*(values.tolist() for values in columns.values()), strict=True)
    return [{"metric": metric.name, **dict(zip(columns, row, strict=True))} for row in by_segment]


def _wilson(share: Floats, variance: Floats, rows: Floats, quantile: Floats) -> Floats:
    """Limits that stay inside 0 to 1, at the number of rows that the design is worth."""
    share = share.clip(0, 1)
    pull = quantile**2 * np.where(variance > 1e-20, ratio(variance, share * (1 - share)), 1 / rows)
    reach = np.sqrt(pull * share * (1 - share) + pull**2 / 4)
    return np.asarray(np.clip((share + pull / 2 + np.array([-reach, reach])) / (1 + pull), 0, 1))


def _differences(
    survey: Survey, mean: Floats, variance: Floats, df: Floats, confidence: float
) -> dict[str, Any]:
    """As if the segments were independent: shared clusters usually make that the safe side."""
    everyone = survey.everyone.moments[0]
    weight = np.array([segment.sums.moments[0].weight for segment in survey.segments])
    fitted = {segment.index for segment in survey.segments}
    unfit = sum(s.moments[0].squared_weight for k, s in enumerate(survey.sums) if k not in fitted)
    spread = everyone.cross[-1, -1] / everyone.weight
    others = np.where(weight < everyone.weight * (1 - 1e-12), everyone.weight - weight, np.nan)
    difference = (mean - everyone.mean[-1]) * everyone.weight / others
    theirs = np.maximum(weight**2 @ variance - weight**2 * variance + unfit * spread, 0) / others**2
    # A small segment in which everyone agrees is no surer for that.
    floor = spread / np.array([segment.sums.moments[0].effective_n for segment in survey.segments])
    error = np.sqrt(np.maximum(variance, floor) + theirs)
    adjusted = benjamini_hochberg(t_statistics(difference, error, df, confidence)["p_value"])
    return {"topline_difference": difference, "topline_clear": adjusted < 1 - confidence}


@dataclass(frozen=True)
class _Mean:
    segments: tuple[int]
    mean: float
    weight: float
    imputation: int = 0  # the outcome is the same in all
    size: int = 1

    def scores(self, rows: Batch, segment: int) -> Floats:
        return np.asarray((rows.y - self.mean) * rows.weight / self.weight)[None]


def _mean_estimates(survey: Survey) -> list[tuple[float, float, int]]:
    """For each segment: the outcome's mean, its variance and its degrees of freedom."""
    segments = [(segment.index, segment.sums.moments[0]) for segment in survey.segments]
    if not (survey.recipe.design or survey.recipe.reader.weights):
        return [(m.mean[-1], m.cross[-1, -1] / m.n / (m.n - 1), m.n - 1) for _, m in segments]
    jobs = [_Mean((index,), m.mean[-1], m.weight) for index, m in segments]
    return [
        (job.mean, variance[0] * (1 if survey.recipe.design else (df + 1) / df), df)
        for job, (variance, df) in zip(jobs, linearised(survey, jobs), strict=True)
    ]
