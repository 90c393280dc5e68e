"""Names beside the points of a scatter, placed so that none covers another or a point.

Lengths are inches from the bottom left of the plotting area. A box is left, bottom, right, top.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from regprism.document import Scatter
from regprism.report.look import line_height
from regprism.report.scales import Array, AxisScale
from regprism.report.text import Measure, fit_apart
from regprism.report.trimming import MOST_ROWS

Point = tuple[int, int]  # its series, and its index there

DOT = 0.05  # the room that a point takes, each way
NAME_WIDTH = 18  # in font sizes
MOST_LINES, FEW_NAMES = 2, 4  # on a map with more names, a longer one goes to the key
MOST_DISTANT = 0.25  # the share of names that may need a long leader before numbers are clearer
_TURNS = np.radians([0, 180, 90, 270, 45, 135, 315, 225, 20, 160, 340, 200, 70, 110, 290, 250])
_DISTANCES = np.repeat([0.075, 0.16, 0.26, 0.38, 0.52, 0.7, 0.95], len(_TURNS))[:, None]
_DIRECTIONS = np.tile(np.column_stack([np.cos(_TURNS), np.sin(_TURNS)]), (7, 1))


@dataclass(frozen=True)
class Label:
    series: int
    index: int
    lines: list[str]
    point: Array
    centre: Array
    anchor: Array  # where a leader from the point meets the text
    boxes: Array  # that the text and the leader cover

    @property
    def distance(self) -> float:
        return float(np.hypot(*(self.anchor - self.point)))

    @property
    def alignment(self) -> str:
        """Lines are flush on the side of the point."""
        across = self.centre[0] - self.anchor[0]
        return "center" if abs(across) < 0.01 else "left" if across > 0 else "right"

    @property
    def needs_leader(self) -> bool:
        return self.distance > 0.1


@dataclass(frozen=True)
class Placed:
    labels: list[Label]
    corners: list[tuple[str, Array]]  # each name, and its centre
    key: list[str]  # where names are too crowded, points are numbered in their place


def place_labels(
    chart: Scatter,
    x: AxisScale,
    y: AxisScale,
    area: tuple[float, float],
    size: float,
    measure: Measure,
) -> Placed:
    named = [
        ((which, index), name)
        for which, series in enumerate(chart.series)
        for index, name in enumerate(series.labels)
        if name
    ]
    names = dict(named[:MOST_ROWS])
    if not names and not chart.corners:
        return Placed([], [], [])
    points = [np.column_stack([x.share(one.x), y.share(one.values)]) * area for one in chart.series]
    taken, words, corners = _around(np.vstack(points), DOT), np.empty((0, 4)), []
    guides = _guides(chart, x, y) * np.tile(area, 2)
    for index, name in enumerate(chart.corners):
        half = np.array([1.1 * measure(name), line_height(size)]) / 2 + 0.05
        if (centre := _corner(index, half, area, taken, guides)) is not None:
            corners.append((name, centre))
            words = np.vstack([words, _around(centre, half)])
    empty = _Map(points, taken, words, guides, area, size, measure, {})
    stacks = fit_apart(list(names.values()), NAME_WIDTH * size / 72, 5, measure)
    wrapped = {
        point: stack
        for point, stack in zip(names, stacks, strict=True)
        if len(stack) <= MOST_LINES or len(names) <= FEW_NAMES
    }

    labels = empty.with_texts(wrapped).labels
    distant = sum(label.distance > 0.3 for label in labels.values())
    if len(labels) == len(names) and distant <= MOST_DISTANT * len(names):
        return Placed(list(labels.values()), corners, [])

    # Every point gets room for a number first; then those with room beside them get their names.
    numbered = empty.with_texts({point: ["00"] for point in names})
    labels = numbered.with_texts(wrapped, near=True).labels
    key: list[str] = []
    for point, label in labels.items():
        if label.lines is not wrapped.get(point):
            key.append(f"{len(key) + 1}. {names[point]}")
            labels[point] = replace(label, lines=[str(len(key))])
    key += [f"No room to mark: {name}" for point, name in names.items() if point not in labels]
    return Placed(list(labels.values()), corners, key)


@dataclass(frozen=True)
class _Map:
    points: list[Array]  # of each series
    taken: Array  # boxes that no text may touch
    words: Array  # boxes that no text or leader may touch
    guides: Array  # boxes that it had better not
    area: tuple[float, float]
    size: float
    measure: Measure
    labels: dict[Point, Label]

    def with_texts(self, texts: Mapping[Point, list[str]], near: bool = False) -> "_Map":
        """Each text that finds room is added, in place of its point's earlier one."""
        grown = replace(self, labels=dict(self.labels))
        for point, lines in texts.items():
            if label := grown._label(point, lines, len(_TURNS) if near else len(_DIRECTIONS)):
                grown.labels[point] = label
        return grown

    def _label(self, point: Point, lines: list[str], tries: int) -> Label | None:
        """The nearest that touches nothing, and whose leader crosses no other label."""
        others = [label.boxes for other, label in self.labels.items() if other != point]
        texts = np.vstack([self.words, *others])
        half = np.array([max(map(self.measure, lines)), len(lines) * line_height(self.size)]) / 2
        dot = self.points[point[0]][point[1]]
        anchors = (dot + _DISTANCES * _DIRECTIONS)[:tries]
        centres = anchors + half * np.clip(3 * _DIRECTIONS[:tries], -1, 1)
        boxes = _around(centres, half)
        inside = (boxes[:, :2] >= 0).all(axis=1) & (boxes[:, 2:] <= self.area).all(axis=1)
        free = np.flatnonzero(inside & ~_touch(boxes, np.vstack([self.taken, texts])))
        costs = _DISTANCES[free, 0] + 0.1 * _touch(boxes[free], self.guides)
        for at in free[np.argsort(costs, kind="stable")]:
            if not _touch(_around(np.linspace(dot, anchors[at], 12)[3:], 0), texts).any():
                leader = _around(np.linspace(dot, anchors[at], 12)[2:], 0.004)
                covered = np.vstack([_around(centres[[at]], half + 0.025), leader])
                return Label(*point, lines, dot, centres[at], anchors[at], covered)
        return None


def _guides(chart: Scatter, x: AxisScale, y: AxisScale) -> Array:
    """Thin boxes along the reference lines, in shares of the area."""
    across, up = x.share([chart.x_guide])[0], y.share([chart.y_guide])[0]
    steps = np.linspace(0, 1, 200 if chart.diagonal else 0)
    return np.vstack([[across, 0, across, 1], [0, up, 1, up], np.tile(steps[:, None], 4)])


def _around(centres: Array, half: Any) -> Array:
    return np.hstack([centres - half, centres + half])


def _corner(
    index: int, half: Array, area: tuple[float, float], taken: Array, guides: Array
) -> Array | None:
    """The centre of a corner's name: the nearest to the corner that is clear of points, if any."""
    corner = np.array([index % 2, index < 2])
    shifts = np.mgrid[0:0.25:12j, 0:0.2:10j].reshape(2, -1).T * area
    shifts = shifts[np.argsort(shifts @ [1, 2], kind="stable")]
    centres = corner * area + (1 - 2 * corner) * (half + shifts)
    strays = _touch(_around((centres + centres[0]) / 2, shifts / 2), guides)  # into another quarter
    free = centres[~(strays | _touch(_around(centres, half), taken))]
    return free[0] if len(free) else None


def _touch(boxes: Array, others: Array) -> Array:
    left, bottom, right, top = boxes.T[:, :, None]
    across = (left < others[:, 2]) & (right > others[:, 0])
    return np.asarray((across & (bottom < others[:, 3]) & (top > others[:, 1])).any(axis=1))
