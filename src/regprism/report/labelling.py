"""Names beside the points of a scatter, placed so that none covers another or a point.

Lengths are inches from the bottom left of the plotting area. A box is left, bottom, right, top.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from regprism.document import Scatter
from regprism.report.look import line_height
from regprism.report.scales import Scale
from regprism.report.text import Measure, fit
from regprism.report.trimming import MOST_ROWS

Array = np.ndarray[Any, Any]

DOT = 0.05  # the room that a point takes, each way
NAME_WIDTH = 1.7
MOST_DISTANT = 0.25  # the share of names that may need a long leader before numbers are clearer
_TURNS = np.radians([0, 180, 90, 270, 45, 135, 315, 225, 20, 160, 340, 200, 70, 110, 290, 250])
_DISTANCES = np.repeat([0.075, 0.16, 0.26, 0.38, 0.52, 0.7], len(_TURNS))[:, None]
_DIRECTIONS = np.tile(np.column_stack([np.cos(_TURNS), np.sin(_TURNS)]), (6, 1))


@dataclass(frozen=True)
class Label:
    series: int
    index: int
    lines: list[str]
    point: Array
    centre: Array
    anchor: Array  # where a leader from the point meets the text

    @property
    def distance(self) -> float:
        return float(np.hypot(*(self.anchor - self.point)))

    @property
    def needs_leader(self) -> bool:
        return self.distance > 0.1


def place_labels(
    chart: Scatter, x: Scale, y: Scale, area: tuple[float, float], size: float, measure: Measure
) -> tuple[list[Label], list[str]]:
    """The labels, and a key: where names are too crowded, points are numbered in their place."""
    points = [
        np.column_stack([x.share(series.x), y.share(series.values)]) * area
        for series in chart.series
    ]
    names = {
        (which, index): name
        for which, series in enumerate(chart.series)
        for index, name in enumerate(series.labels)
        if name
    }
    names = dict(list(names.items())[:MOST_ROWS])
    if not names:
        return [], []
    taken = np.vstack([_around(np.vstack(points), DOT), *_corners(chart, area, size, measure)])

    def placed(texts: Sequence[list[str]]) -> list[Label]:
        labels, boxes = [], taken
        for (which, index), lines in zip(names, texts, strict=True):
            half = np.array([max(map(measure, lines)), len(lines) * line_height(size)]) / 2
            point = points[which][index]
            if spot := _free_spot(point, half, boxes, boxes[len(taken) :], area):
                centre, anchor = spot
                labels.append(Label(which, index, lines, point, centre, anchor))
                leader = _around(np.linspace(point, anchor, 12)[2:], 0.004)
                boxes = np.vstack([boxes, _around(centre[None], half + 0.025), leader])
        return labels

    wrapped = [fit(name, NAME_WIDTH, 3, measure) for name in names.values()]
    labels = placed(wrapped)
    distant = sum(label.distance > 0.3 for label in labels)
    clear = len(labels) == len(names) and distant <= MOST_DISTANT * len(names)
    if clear or max(map(len, names.values())) <= 3:
        return labels, []
    numbers = [str(number) for number in range(1, len(names) + 1)]
    key = [f"{number}  {name}" for number, name in zip(numbers, names.values(), strict=True)]
    return placed([[number] for number in numbers]), key


def _around(centres: Array, half: Any) -> Array:
    return np.hstack([centres - half, centres + half])


def _corners(
    chart: Scatter, area: tuple[float, float], size: float, measure: Measure
) -> list[Array]:
    boxes = []
    for index, name in enumerate(chart.corners):
        corner = np.array([[index % 2, index < 2]]) * area
        boxes.append(_around(corner, [1.2 * measure(name) + 0.1, line_height(size) + 0.08]))
    return boxes


def _free_spot(
    point: Array, half: Array, taken: Array, texts: Array, area: tuple[float, float]
) -> tuple[Array, Array] | None:
    """The nearest centre and anchor where text touches nothing and its leader crosses no text."""
    anchors = point + _DISTANCES * _DIRECTIONS
    centres = anchors + half * np.clip(3 * _DIRECTIONS, -1, 1)
    boxes = _around(centres, half)
    free = (boxes[:, :2] >= 0).all(axis=1) & (boxes[:, 2:] <= area).all(axis=1)
    for candidate in np.flatnonzero(free & ~_touch(boxes, taken)):
        leader = _around(np.linspace(point, anchors[candidate], 12)[3:], 0)
        if not _touch(leader, texts).any():
            return centres[candidate], anchors[candidate]
    return None


def _touch(boxes: Array, others: Array) -> Array:
    left, bottom, right, top = boxes.T[:, :, None]
    across = (left < others[:, 2]) & (right > others[:, 0])
    return np.asarray((across & (bottom < others[:, 3]) & (top > others[:, 1])).any(axis=1))
