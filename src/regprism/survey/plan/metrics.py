"""The figure that a survey reports: the outcome's mean, a top or bottom box, or NPS."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import get_args

import numpy as np

from regprism.errors import Fix, InputError
from regprism.options.surveys import Banding, MetricName
from regprism.outline import MOST_UNBANDED, Levels, Metric
from regprism.prose import plain
from regprism.reading.source import Array
from regprism.survey.plan.recipe import Recipe

THE_MEAN = Fix("Explain the mean", {"metric": "mean"})
BOX_SIZES = {"top1": 1, "top2": 2, "bottom2": 2}
NPS_POINTS = np.array([-100.0] * 7 + [0.0] * 2 + [100.0] * 2)  # of the answers 0 to 10


def metric_of(name: str, recipe: Recipe) -> Metric:
    """Refuses a metric that the outcome cannot have."""
    levels, outcome, upright = recipe.levels, recipe.reader.outcome, recipe.outcome.sign >= 0
    if name == "mean":
        return Metric(name, (0.0,) * len(levels) + (1.0,), upright)
    points = _scale_points(levels, recipe.outcome.ends)
    scores = _scores(name, points, upright)
    if scores is None:
        needs = "answers from 0 to 10" if name == "nps" else "a rating scale with room for it"
        ends = f"{plain(levels.each[0].low)} to {plain(levels.each[-1].high)}"
        raise InputError(
            f'"{outcome}" runs from {ends}, and `metric={name!r}` needs {needs}.',
            THE_MEAN,
            column=outcome,
        )
    within = [scores[(each.low <= points) & (points <= each.high)] for each in levels.each]
    if any(np.ptp(each) for each in within):
        raise InputError(
            f'`metric={name!r}` cuts through one of the `levels` of "{outcome}".',
            Fix("Let the levels follow the metric", {"levels": None}),
            THE_MEAN,
            column=outcome,
        )
    contrast = np.array([each[0] for each in within])
    if not np.ptp(contrast):
        raise InputError(
            f'Everyone counts the same towards `metric={name!r}` of "{outcome}".',
            THE_MEAN,
            column=outcome,
        )
    first, last = np.flatnonzero(contrast == contrast.max())[[0, -1]].tolist()
    box = None if name == "nps" else (first, last)
    scale = tuple(zip(points.tolist(), scores.tolist(), strict=True))
    return Metric(name, (*contrast.tolist(), 0.0), name != "bottom2", box, scale)


def supported_metrics(recipe: Recipe) -> list[Metric]:
    metrics = []
    for name in get_args(MetricName):
        try:
            metrics.append(metric_of(name, recipe))
        except InputError:
            continue
    return metrics


@contextmanager
def levels_for(metric: str, levels: Banding | None) -> Iterator[Banding | None]:
    """NPS implies its own bands. If the outcome cannot have those, the metric must go."""
    if metric != "nps" or levels is not None:
        yield levels
        return
    try:
        yield "nps"
    except InputError as error:
        raise InputError.of(
            replace(p, fixes=tuple(THE_MEAN if "levels" in f.options else f for f in p.fixes))
            for p in error.problems
        ) from None


def _scale_points(levels: Levels, scale: tuple[float, float] | None) -> Array:
    """The scale's answers, chosen or not. Empty for a measurement."""
    ends = np.array([(each.low, each.high) for each in levels.each])
    low, high = min(ends.min(), (scale or ends[0])[0]), max(ends.max(), (scale or ends[-1])[1])
    if not np.any(np.append(ends, [low, high]) % 1) and high - low < MOST_UNBANDED:
        return np.arange(low, high + 1)
    return np.empty(0) if levels.banded else ends[:, 0]


def _scores(name: str, points: Array, upright: bool) -> Array | None:
    """What each answer counts for, or None if the scale cannot have that metric."""
    if name == "nps":
        if len(points) < 7 or np.any(points % 1) or points[0] < 0 or points[-1] not in (9, 10):
            return None
        return np.asarray(NPS_POINTS[(points if upright else 10 - points).astype(int)])
    if len(points) < 2 * BOX_SIZES[name]:
        return None
    scores = np.where(np.arange(len(points)) < BOX_SIZES[name], 100.0, 0.0)
    return scores if upright == (name == "bottom2") else scores[::-1]
