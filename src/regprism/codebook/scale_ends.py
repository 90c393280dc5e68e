"""Does the end of a rating scale behave like its end?

People's other answers should rise steadily with their rating. An end is broken if those who gave
it look, well beyond chance, less extreme than those who gave the ratings next to it. An end that
is often a code is also weighed both ways: as the extreme that it claims to be, and as no opinion.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from regprism.reading.source import Array

RELATED_Z = 3.5  # of a rise along the scale, before a fall at its end means anything
WITNESS_Z = 2.5  # another column is a witness if it is this clearly correlated
MOST_WITNESSES = 10
LEAST_REVERSAL = 0.15  # of the rise along the rest of the scale
SKIPPERS_Z = 8.0
# How far a real end may miss the line through the other points, as a share of its step from its
# neighbour; and how far those with no opinion may be from the average, as a share of the slope.
END_LEEWAY, CODE_LEEWAY = 0.5, 0.3


@dataclass(frozen=True)
class WeighedEnd:
    column: int
    value: float
    z: float  # the evidence that it is out of order
    odds: float  # the log of how much better "no opinion" explains its people than "extreme"
    swaps_with: float | None  # its neighbour, if the two would be in order the other way round


def weigh_ends(
    values: Array,
    suspects: Sequence[Sequence[float]],
    scales: Mapping[int, Sequence[float]],
    cluster: Array | None = None,
) -> list[WeighedEnd]:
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
    answered, repeats = present.astype(float), _design_effect(scores, cluster)
    together = np.maximum(answered @ answered.T, 1)
    relation = scores @ scores.T / np.sqrt(together * repeats)  # each correlation, as a z
    np.fill_diagonal(relation, 0)
    skips = skipped.sum(axis=0) / max(len(values) - 1, 1)
    ends = []
    for column, points in scales.items():
        witnesses = np.argsort(-np.abs(relation[column]))[:MOST_WITNESSES]
        witnesses = witnesses[np.abs(relation[column, witnesses]) > WITNESS_Z]
        gave = values[column] == np.array(points)[:, None]
        means, precisions = _by_point(
            gave.astype(float), scores[witnesses], answered[witnesses], relation[column, witnesses]
        )
        for sign in (1, -1):
            inward = slice(None, None, -sign)
            value, neighbour = points[inward][:2]
            rising, sure = sign * means[inward], precisions[inward] / repeats
            z, odds = _reversal(rising, sure), 0.0
            if value in suspects[column]:
                odds = _odds_of_no_opinion(rising, sure, gave[inward].sum(axis=1))
                z = np.inf if _skips_the_rest(skips, gave[inward]) else z
            swaps = rising[1] > rising[0] > rising[2]
            ends.append(WeighedEnd(column, value, z, odds, neighbour if swaps else None))
    return ends


def _design_effect(scores: Array, cluster: Array | None) -> float:
    """How many rows are worth one, for a correlation, where rows come in clusters."""
    if cluster is None:
        return 1.0
    _, member, sizes = np.unique(cluster, return_inverse=True, return_counts=True)
    others = sizes @ sizes / len(member) - 1  # in the average row's cluster
    between = np.array([np.sum(np.bincount(member, each) ** 2) for each in scores])
    alike = (between / (np.sum(scores**2, axis=1) + 1e-300) - 1) / max(others, 1e-9)
    return float(1 + others * np.mean(np.clip(alike, 0, 1) ** 2))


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
    centred = steps - precisions[1:] @ steps / precisions[1:].sum()
    spread = precisions[1:] @ centred**2
    slope = -(precisions[1:] * centred) @ means[1:] / spread
    if slope * np.sqrt(spread) < RELATED_Z:
        return 0
    pooled = np.cumsum(precisions[1:]) + 1e-300
    fall = np.cumsum(precisions[1:] * means[1:]) / pooled - means[0]
    z = fall / np.sqrt(1 / pooled + 1 / precisions[0])
    return float(z.max(where=fall > LEAST_REVERSAL * slope * steps[-1], initial=0))


def _odds_of_no_opinion(means: Array, precisions: Array, rows: Array) -> float:
    """A real end lies on the line of the other points' means against their normal scores."""
    if not precisions[0] or np.count_nonzero(precisions[1:]) < 3:
        return 0
    shares = (rows + 0.5) / np.sum(rows + 0.5)
    scores = -np.array([*map(NormalDist().inv_cdf, np.cumsum(shares) - shares / 2)])
    scores -= np.average(scores[1:], weights=precisions[1:])
    spread, average = (
        precisions[1:] @ scores[1:] ** 2,
        np.average(means[1:], weights=precisions[1:]),
    )
    slope = max((precisions * scores)[1:] @ means[1:] / spread, 0)
    beyond, noise = means[0] - average, 1 / precisions[0] + 1 / precisions[1:].sum()
    misses = np.array([min(beyond - slope * scores[0], 0), max(beyond, 0)])
    as_end = scores[0] ** 2 / spread + (END_LEEWAY * slope * (scores[0] - scores[1])) ** 2
    squares = misses**2 / (noise + np.array([as_end, (CODE_LEEWAY * slope) ** 2]))
    odds = float(squares[0] - squares[1]) / 2
    # Witnesses are chosen for looking related, so a faint rise may be luck.
    return odds if slope * np.sqrt(spread) > RELATED_Z + 1 else min(odds, 0)


def _skips_the_rest(skips: Array, gave: Array) -> bool:
    """Whether those at the first point left most other questions blank, as nobody else did."""
    theirs, others = skips[gave[0]], skips[gave[1:].any(axis=0)]
    if not (len(theirs) and len(others)):
        return False
    error = np.append(theirs, others).std() * np.sqrt(1 / len(theirs) + 1 / len(others))
    return bool(theirs.mean() - others.mean() > max((1 - others.mean()) / 2, SKIPPERS_Z * error))
