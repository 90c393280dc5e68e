"""Does the end of a rating scale behave like its end?

People's other answers should rise steadily with their rating. An end is broken if those who gave
it look, well beyond chance, less extreme than those who gave the ratings next to it.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

Array = np.ndarray[Any, Any]

RELATED_Z = 3.5  # another column is a witness if it is this clearly correlated
MOST_WITNESSES = 10
LEAST_REVERSAL = 0.15  # of the rise along the rest of the scale
SKIPPERS_Z = 8.0


@dataclass(frozen=True)
class End:
    column: int
    value: float
    z: float  # the evidence that it is out of order
    swaps_with: float | None  # its neighbour, if the two would be in order the other way round


def weigh_ends(
    values: Array, suspects: Sequence[Sequence[float]], scales: Mapping[int, Sequence[float]]
) -> list[End]:
    """Both ends of each column in `scales`, which gives its points. `values` is columns x rows.

    A column's `suspects` may be codes themselves, so they say nothing about other columns.
    """
    skipped = np.isnan(values)
    present = ~skipped
    for column, codes in enumerate(suspects):
        for code in codes:
            present[column] &= values[column] != code
    count = np.maximum(present.sum(axis=1, keepdims=True), 1)
    scores = np.where(present, values, 0)
    scores = np.where(present, scores - scores.sum(axis=1, keepdims=True) / count, 0)
    scores /= np.sqrt((scores**2).sum(axis=1, keepdims=True) / count) + 1e-300
    answered = present.astype(float)
    together = np.maximum(answered @ answered.T, 1)
    relation = scores @ scores.T / np.sqrt(together)  # each correlation, as a z
    np.fill_diagonal(relation, 0)
    skips = skipped.sum(axis=0) / max(len(values) - 1, 1)
    ends = []
    for column, points in scales.items():
        witnesses = np.argsort(-np.abs(relation[column]))[:MOST_WITNESSES]
        witnesses = witnesses[np.abs(relation[column, witnesses]) > RELATED_Z]
        gave = values[column] == np.array(points)[:, None]
        means, precisions = _by_point(
            gave.astype(float), scores[witnesses], answered[witnesses], relation[column, witnesses]
        )
        for sign in (1, -1):
            inward = slice(None, None, -sign)
            value, neighbour = points[inward][:2]
            rising = sign * means[inward]
            z = _reversal(rising, precisions[inward])
            if value in suspects[column] and _skips_the_rest(skips, gave[inward]):
                z = np.inf
            swaps = rising[1] > rising[0] > rising[2]
            ends.append(End(column, value, z, neighbour if swaps else None))
    return ends


def _by_point(gave: Array, scores: Array, answered: Array, weights: Array) -> tuple[Array, Array]:
    """How high the other answers are among those who gave each point, and that mean's precision.

    Every point weighs the witnesses alike, whichever of them its people happened to answer.
    """
    rows = gave @ answered.T  # points x witnesses
    means = gave @ scores.T / np.maximum(rows, 1)
    shares = weights * (rows > 0)
    shares /= np.abs(shares).sum(axis=1, keepdims=True) + 1e-300
    residuals = (scores - means.T @ gave) * answered
    influence = np.sum(residuals * ((shares / np.maximum(rows, 1)).T @ gave), axis=0)
    variances, people = gave @ influence**2, rows.max(axis=1, initial=0)
    # A handful of people can agree by luck, so none is taken to vary less than the average.
    typical = variances @ people**2 / max(people.sum(), 1) + 1e-9
    precisions = people / np.maximum(variances * people, typical)
    return np.sum(means * shares, axis=1), precisions


def _reversal(means: Array, precisions: Array) -> float:
    """The z of the first point's fall below its nearest neighbours, if that fall is sizeable."""
    if not precisions[0] or np.count_nonzero(precisions[1:]) < 2:
        return 0
    steps = np.arange(len(means) - 1)
    centred = steps - np.average(steps, weights=precisions[1:])
    spread = precisions[1:] @ centred**2
    slope = -(precisions[1:] * centred) @ means[1:] / spread
    if slope * np.sqrt(spread) < RELATED_Z:
        return 0
    pooled = np.cumsum(precisions[1:]) + 1e-300
    fall = np.cumsum(precisions[1:] * means[1:]) / pooled - means[0]
    z = fall / np.sqrt(1 / pooled + 1 / precisions[0])
    return float(z.max(where=fall > LEAST_REVERSAL * slope * steps[-1], initial=0))


def _skips_the_rest(skips: Array, gave: Array) -> bool:
    """Whether those at the first point left most other questions blank, as nobody else did."""
    theirs, others = skips[gave[0]], skips[gave[1:].any(axis=0)]
    if not (len(theirs) and len(others)):
        return False
    error = np.append(theirs, others).std() * np.sqrt(1 / len(theirs) + 1 / len(others))
    return bool(theirs.mean() - others.mean() > max((1 - others.mean()) / 2, SKIPPERS_Z * error))
