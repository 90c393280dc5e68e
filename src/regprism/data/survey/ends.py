"""Does the end of a rating scale behave like its end?

People's other answers should rise steadily with their rating. An end is broken if those who gave
it look, well beyond chance, less extreme than those who gave the ratings next to it.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from regprism.data.survey.reader import Array

RELATED_Z = 3.5  # another column is a witness if it is this clearly correlated
BROKEN_Z = 4.0
LEAST_REVERSAL = 0.15  # of the rise along the rest of the scale
SKIPPERS_Z = 8.0


@dataclass(frozen=True)
class Broken:
    column: int
    value: float
    swaps_with: float | None  # its neighbour, if the two would be in order the other way round


def broken_ends(
    values: Array, suspects: Sequence[Sequence[float]], scales: Mapping[int, Sequence[float]]
) -> list[Broken]:
    """`values` is columns x rows. `scales` has the points of each column to be tested."""
    skipped = np.isnan(values)
    answered = ~(skipped | np.array([np.isin(v, s) for v, s in zip(values, suspects, strict=True)]))
    count = np.maximum(answered.sum(axis=1, keepdims=True), 1)
    scores = np.where(answered, values, 0)
    scores = np.where(answered, scores - scores.sum(axis=1, keepdims=True) / count, 0)
    scores /= np.sqrt((scores**2).sum(axis=1, keepdims=True) / count) + 1e-300
    present = answered.astype(float)
    together = present @ present.T
    correlation = scores @ scores.T / np.maximum(together, 1)
    witnesses = np.where(np.abs(correlation) * np.sqrt(together) > RELATED_Z, correlation, 0)
    np.fill_diagonal(witnesses, 0)
    heard = np.abs(witnesses) @ present
    anchors = witnesses @ scores / np.where(heard > 0, heard, np.nan)
    skips = skipped.sum(axis=0) / max(len(values) - 1, 1)
    broken = []
    for column, points in scales.items():
        rated = ~skipped[column]
        ratings, anchor = values[column, rated], anchors[column, rated]
        for sign, inward in ((1, points[::-1]), (-1, points)):
            means, errors = _by_point(ratings, sign * anchor, inward)
            if _reverses(means, errors):
                swaps = means[1] > means[0] > means[2]
                broken.append(Broken(column, inward[0], inward[1] if swaps else None))
            elif inward[0] in suspects[column] and _skips_the_rest(
                skips[rated], ratings == inward[0]
            ):
                broken.append(Broken(column, inward[0], None))
    return broken


def _by_point(ratings: Array, anchor: Array, points: Sequence[float]) -> tuple[Array, Array]:
    """The mean anchor of those who gave each point, and its precision."""
    known = ~np.isnan(anchor)
    order = np.argsort(points)
    point = order[np.searchsorted(points, ratings[known], sorter=order).clip(max=len(points) - 1)]
    rows = np.bincount(point, minlength=len(points))
    means = np.bincount(point, anchor[known], len(points)) / np.maximum(rows, 1)
    variance = np.sum((anchor[known] - means[point]) ** 2) / max(len(point) - len(points), 1)
    return means, rows / (variance + 1e-9)


def _reverses(means: Array, precisions: Array) -> bool:
    """Whether the first point falls below its nearest neighbours, pooled."""
    if not precisions[0] or np.count_nonzero(precisions[1:]) < 2:
        return False
    pooled = np.cumsum(precisions[1:]) + 1e-300
    shortfall = np.cumsum(precisions[1:] * means[1:]) / pooled - means[0]
    z = shortfall / np.sqrt(1 / pooled + 1 / precisions[0])
    steps = np.arange(len(means) - 1)
    centred = steps - np.average(steps, weights=precisions[1:])
    spread = precisions[1:] @ centred**2
    slope = -(precisions[1:] * centred) @ means[1:] / spread
    rises = slope * np.sqrt(spread) > RELATED_Z
    return bool(rises and np.any((z > BROKEN_Z) & (shortfall > LEAST_REVERSAL * slope * steps[-1])))


def _skips_the_rest(skips: Array, at_end: Array) -> bool:
    """Whether those at this end left most other questions blank, as nobody else did."""
    if at_end.all() or not at_end.any():
        return False
    theirs, others = skips[at_end].mean(), skips[~at_end].mean()
    error = skips.std() * np.sqrt(1 / at_end.sum() + 1 / (~at_end).sum())
    return bool(theirs - others > max(0.5 * (1 - others), SKIPPERS_Z * error))
