"""Plain means of the answers, on everyone who gave the outcome: toplines, and their like.

A fit may do without the rows that have gaps. A score may not, or one file would give two.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from itertools import chain
from operator import add
from typing import Any

import numpy as np

from regprism.numerics import Floats, ratio
from regprism.numerics.inference import t_quantile, t_statistics
from regprism.outline import Metric
from regprism.survey.fit.gaps import Imputations
from regprism.survey.fit.scores import linearised
from regprism.survey.fit.survey import Survey
from regprism.survey.plan.metrics import metric_of
from regprism.survey.plan.recipe import Batch

# Gives some figures' values by row, with NaN for no answer. It must pickle.
Scoring = Callable[[Batch], Iterable[Floats]]


@dataclass(frozen=True)
class SegmentMeans:
    """Weighted means. Each array is (segments, figures), over every segment by its index."""

    n: Floats
    weight: Floats
    squared_weight: Floats
    mean: Floats  # NaN where nobody answered
    squares: Floats  # weighted, about the mean

    @classmethod
    def of(cls, survey: Survey, scoring: Scoring) -> "SegmentMeans":
        """One pass. Sums are taken about some row's values, so that large ones lose no digits."""
        origin = np.nan_to_num([values[0] for values in scoring(survey.rows_of().take(slice(1)))])
        per_batch = partial(_sums, scoring, origin, survey.recipe.segment_count)
        n, weight, squared_weight, total, squares = survey.base.reduce(per_batch, add)
        offset = ratio(total, weight)
        mean = np.where(n > 0, origin + offset, np.nan)
        return cls(n, weight, squared_weight, mean, np.maximum(squares - offset * total, 0))

    @property
    def effective_n(self) -> Floats:
        return ratio(self.weight**2, self.squared_weight, np.nan)

    @property
    def first(self) -> "SegmentMeans":
        """Of the first figure alone."""
        return SegmentMeans(*(values[:, :1] for values in vars(self).values()))

    def variances(self, survey: Survey, scoring: Scoring) -> tuple[Floats, Floats]:
        """Of the means, by the design, and their degrees of freedom. NaN in an unfitted segment."""
        recipe, fitted = survey.recipe, [segment.index for segment in survey.segments]
        variance, df = np.full((2, *self.n.shape), np.nan)
        if recipe.design or recipe.reader.weights:
            jobs = [_MeanScores((k,), scoring, self.mean[k], self.weight[k]) for k in fitted]
            for k, found in zip(fitted, linearised(survey, jobs, survey.base), strict=True):
                variance[k], df[k] = found
        else:
            variance[fitted], df[fitted] = ratio(self.squares, self.n**2)[fitted], np.inf
        df = np.minimum(df, self.n - 1)
        if not recipe.design:
            variance *= ratio(self.n, df, np.nan)
        return variance, np.where(df > 0, df, np.nan)

    def differences(self, variance: Floats, df: Floats) -> tuple[Floats, Floats]:
        """Each mean less that of everyone else, and its p-value.

        As if the segments were independent: shared clusters usually make that the safe side.
        """
        weight, total = self.weight, self.weight.sum(axis=0)
        deviation = self.mean - ratio(np.nansum(weight * self.mean, axis=0), total)
        spread = ratio(np.nansum(self.squares + weight * deviation**2, axis=0), total)
        others = np.where(weight < total * (1 - 1e-12), total - weight, np.nan)
        of_totals = np.where(np.isnan(variance), self.squared_weight * spread, weight**2 * variance)
        theirs = np.maximum(of_totals.sum(axis=0) - of_totals, 0) / others**2
        # A few people who all agree are no surer for that, on either side.
        own = np.maximum(variance, spread / self.effective_n)
        their_floor = (self.squared_weight.sum(axis=0) - self.squared_weight) / others**2 * spread
        theirs = np.where(others < weight, np.maximum(theirs, their_floor), theirs)
        difference = deviation * total / others
        tests = t_statistics(difference, np.sqrt(own + theirs), df, 0.95)
        return difference, tests["p_value"].reshape(difference.shape)


def _sums(scoring: Scoring, origin: Floats, segments: int, sets: Imputations) -> Floats:
    """(5, segments, figures)."""
    rows, sums = sets.base, np.zeros((5, segments, len(origin)))
    starts = np.flatnonzero(np.diff(rows.segment, prepend=-1))
    present = rows.segment[starts]
    for figure, values in enumerate(scoring(rows) if len(rows) else ()):
        given = ~np.isnan(values)
        weight, deviation = rows.weight * given, np.where(given, values - origin[figure], 0)
        weighted = weight * deviation
        for at, by_row in enumerate((given, weight, weight**2, weighted, weighted * deviation)):
            sums[at, present, figure] = np.add.reduceat(by_row, starts, dtype=float)
    return sums


@dataclass(frozen=True)
class _MeanScores:
    segments: tuple[int]
    scoring: Scoring
    mean: Floats
    weight: Floats
    imputation: int = 0  # nothing is imputed

    @property
    def size(self) -> int:
        return len(self.mean)

    def scores(self, rows: Batch, segment: int) -> Floats:
        deviations = np.nan_to_num(np.array(list(self.scoring(rows))) - self.mean[:, None])
        return ratio(deviations * rows.weight, self.weight[:, None])


def _of_metrics(metrics: Iterable[Metric], rows: Batch) -> list[Floats]:
    return [metric.values(rows.y) for metric in metrics]


def outcome_scores(survey: Survey) -> list[dict[str, Any]]:
    """For each fitted segment: `n_topline`, the outcome's `mean` and, with its bands, `nps`."""
    names = ["mean", "nps"] if survey.recipe.levels.nps else ["mean"]
    metrics = [metric_of(name, survey.recipe) for name in names]
    if survey.base.recipe.drops == survey.recipe.drops:  # the sums are at hand, and spare a pass
        contrasts = np.array([metric.contrast for metric in metrics])
        n = [sums.n for sums in survey.sums]
        means = np.array([contrasts @ s.moments[0].mean[-len(contrasts.T) :] for s in survey.sums])
    else:
        found = SegmentMeans.of(survey, partial(_of_metrics, metrics))
        n, means = found.n[:, 0].astype(int).tolist(), found.mean
    return [
        {"n_topline": n[segment.index], **dict(zip(names, means[segment.index], strict=True))}
        for segment in survey.segments
    ]


@dataclass(frozen=True)
class Toplines:
    """Of some figures in one segment. Without `by`, a difference and its p-value are NaN."""

    n: Floats
    mean: Floats
    difference: Floats
    p_value: Floats


def toplines(
    survey: Survey, metric: Metric, others: Scoring, confidence: float
) -> list[tuple[dict[str, Any], Toplines]]:
    """For each fitted segment: the metric's columns of `model`, and from the same pass `others`."""
    of_metric = partial(_of_metrics, [metric])
    scoring = partial(_joined, of_metric, others)
    means = SegmentMeans.of(survey, scoring)
    if survey.recipe.segments:
        variance, df = means.variances(survey, scoring)
        difference, p_value = means.differences(variance, df)
    else:  # only the metric needs an error
        variance, df = means.first.variances(survey, of_metric)
        difference = p_value = np.full_like(means.mean, np.nan)
    columns = _with_limits(metric, means.first, variance[:, :1], df[:, :1], confidence)
    if survey.recipe.segments:
        columns |= {"topline_difference": difference, "topline_p_value": p_value}
    return [
        (
            {"metric": metric.name}
            | {name: figure[k, 0].item() for name, figure in columns.items()},
            Toplines(means.n[k, 1:], means.mean[k, 1:], difference[k, 1:], p_value[k, 1:]),
        )
        for k in (segment.index for segment in survey.segments)
    ]


def _joined(first: Scoring, second: Scoring, rows: Batch) -> Iterable[Floats]:
    return chain(first(rows), second(rows))


def _with_limits(
    metric: Metric, means: SegmentMeans, variance: Floats, df: Floats, confidence: float
) -> dict[str, Floats]:
    mean, quantile = means.mean, t_quantile(df, confidence)
    lower, upper = mean - quantile * np.sqrt(variance), mean + quantile * np.sqrt(variance)
    if metric.box:
        lower, upper = 100 * _wilson(mean / 100, variance / 100**2, means.effective_n, quantile)
    elif metric.name == "nps":
        lower, upper = np.clip([lower, upper], -100, 100)
    return {"topline": mean, "topline_lower": lower, "topline_upper": upper}


def _wilson(share: Floats, variance: Floats, rows: Floats, quantile: Floats) -> Floats:
    """Limits that stay inside 0 to 1, at the number of rows that the design is worth."""
    share = share.clip(0, 1)
    pull = quantile**2 * np.where(variance > 1e-20, ratio(variance, share * (1 - share)), 1 / rows)
    reach = np.sqrt(pull * share * (1 - share) + pull**2 / 4)
    return np.asarray(np.clip((share + pull / 2 + np.array([-reach, reach])) / (1 + pull), 0, 1))
