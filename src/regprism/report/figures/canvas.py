"""A figure that is filled from the top, in inches, and takes its height from what it holds.

Measuring text ourselves lets names be wrapped to their room, and spares matplotlib's layout passes.
"""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, cast

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.transforms import Affine2D, Transform, offset_copy

from regprism.report.figures.fonts import measure
from regprism.report.look import FAINT, INK, MUTED, WHITE, line_height
from regprism.report.scales import AxisScale
from regprism.report.text import fit, fit_apart, wrap

SIZE = 9.0  # of text, in points
SMALL = 8.0
LINE = line_height(SIZE)
GAP = 0.07  # between an axis and its labels
LONGEST_UPRIGHT = 2.6  # a label turned on end
_GRID: dict[str, Any] = {"lw": 0.8, "zorder": 1, "clip_on": False}


@dataclass
class Canvas:
    """One column of a figure. `y` is how far down it is filled."""

    figure: Figure
    left: float
    width: float
    y: float = 0.0
    # The columns of one figure share these two.
    _to_fractions: Affine2D = field(default_factory=Affine2D)
    _boxes: dict[Axes, tuple[float, float, float, float]] = field(default_factory=dict)

    def column(self, indent: float, width: float) -> "Canvas":
        return replace(self, left=self.left + indent, width=width)

    def finish(self, width: float, height: float) -> None:
        """Size the figure, and put everything in its place."""
        self.figure.set_size_inches(width, height)
        self._to_fractions.scale(1 / width, -1 / height).translate(0, 1)
        for axes, (x, y, across, down) in self._boxes.items():
            axes.set_position((x / width, 1 - (y + down) / height, across / width, down / height))

    @property
    def _inches(self) -> Transform:
        return self._to_fractions + self.figure.transFigure

    def axes(self, x: float, y: float, width: float, height: float) -> Axes:
        axes = self.figure.add_axes((0, 0, 1, 1), autoscale_on=False)
        self._boxes[axes] = (self.left + x, y, width, height)
        return axes

    def text(self, x: float, y: float, lines: Sequence[str], **style: Any) -> None:
        if any(lines):
            style = {"va": "top", **style}
            self.figure.text(self.left + x, y, "\n".join(lines), transform=self._inches, **style)

    def paragraph(
        self, text: str, size: float = SIZE, colour: str = MUTED, bold: bool = False
    ) -> None:
        if text:
            lines = wrap(text, self.width, measure(size, bold))
            self.text(0, self.y, lines, size=size, color=colour, weight="bold" if bold else None)
            self.y += len(lines) * line_height(size) + 0.07

    def axis_title(self, text: str, left: float, width: float) -> None:
        """Centred under a plotting area, or under the whole column if it needs that."""
        if text:
            if measure(SIZE)(text) > width:
                left, width = 0, self.width
            lines = fit(text, width, 3, measure(SIZE))
            self.text(left + width / 2, self.y, lines, ha="center", color=MUTED)
            self.y += len(lines) * LINE + 0.03

    def legend(self, entries: Sequence[tuple[str, str, str]]) -> None:
        """Rows of marker and name, from entries of name, colour and marker."""
        x, height = 0.0, 0.0
        for name, colour, marker in entries:
            lines = fit(name, self.width - 0.2, 2, measure(SIZE))
            needed = 0.17 + max(map(measure(SIZE), lines))
            if x and x + needed > self.width:
                x, self.y, height = 0.0, self.y + height + 0.04, 0.0
            where = [self.left + x + 0.06], [self.y + 0.055]
            swatch = Line2D(
                *where, color=colour, marker=marker, ms=7, mew=2 if marker == "_" else 0
            )
            if colour == WHITE:
                swatch.set(mec=INK, mew=1, ms=5)
            swatch.set_transform(self._inches)
            self.figure.add_artist(swatch)
            self.text(x + 0.17, self.y, lines, color=INK)
            x, height = x + needed + 0.18, max(height, len(lines) * LINE)
        self.y += height + 0.1


@dataclass(frozen=True)
class Names:
    """Category names fitted along an axis: where they stand, and the room they take from it."""

    places: range
    texts: list[str]
    depth: float
    rotation: int = 0

    @classmethod
    def beside(cls, names: Sequence[str], width: float) -> "Names":
        """For rows, in a picture so wide."""
        room = 0.42 * width
        most = 4 if width >= 5 else 7
        stacks = fit_apart(names, room, most, measure(SIZE))
        depth = max(measure(SIZE)(line) for stack in stacks for line in stack)
        return cls(range(len(names)), ["\n".join(stack) for stack in stacks], depth + GAP + 0.03)

    @classmethod
    def under(cls, names: Sequence[str], width: float, size: float = SIZE) -> "Names":
        """For columns: wrapped if whole words fit, thinned if short, or else turned on end."""
        inches, each = measure(size), width / len(names)
        word = max((inches(word) for name in names for word in name.split()), default=0)
        if word <= each - 0.04:
            stacks = [wrap(name, each - 0.04, inches) for name in names]
            if (height := max(map(len, stacks))) <= 4:
                texts = ["\n".join(stack) for stack in stacks]
                return cls(range(len(names)), texts, height * line_height(size) + GAP)
        if all(name.replace(".", "").lstrip("-").isdigit() and len(name) < 7 for name in names):
            places = range(0, len(names), math.ceil((word + 0.08) / each))
            return cls(places, [names[at] for at in places], line_height(size) + GAP)
        places = range(0, len(names), math.ceil(line_height(size) / each))
        most = min(3, max(1, int((each - 0.04) / line_height(size))))
        stacks = fit_apart([names[at] for at in places], LONGEST_UPRIGHT, most, inches)
        depth = max(inches(line) for stack in stacks for line in stack)
        return cls(places, ["\n".join(stack) for stack in stacks], depth + GAP, 90)

    @property
    def row_height(self) -> float:
        return LINE * (1 + max(text.count("\n") for text in self.texts)) + 0.05


def write_beside(axes: Axes, places: Iterable[float], texts: Sequence[str], colour: str) -> None:
    """Labels left of the axes. As ticks, they would take matplotlib several times as long."""
    axes.yaxis.set_visible(False)
    edge = offset_copy(axes.get_yaxis_transform(), cast(Figure, axes.figure), -GAP)
    for place, text in zip(places, texts, strict=True):
        axes.text(0, place, text, transform=edge, color=colour, ha="right", va="center_baseline")


def write_across(
    axes: Axes, places: Iterable[float], texts: Sequence[str], top: bool = False, **style: Any
) -> None:
    """Labels under the axes, or over them."""
    axes.xaxis.set_visible(False)
    edge = offset_copy(
        axes.get_xaxis_transform(), cast(Figure, axes.figure), 0, GAP if top else -GAP
    )
    style = {"color": MUTED, "ha": "center", "va": "bottom" if top else "top", **style}
    for place, text in zip(places, texts, strict=True):
        axes.text(place, int(top), text, transform=edge, **style)


def scale_across(axes: Axes, scale: AxisScale, width: float, grid: bool = True) -> None:
    """Labels and grid lines along the bottom, as many as have room."""
    scale = scale.divided(width / 0.5)
    widest = max(map(measure(SIZE), scale.labels), default=0)
    scale = scale.divided(width / max(0.5, widest + 0.2))
    axes.set_xlim(scale.low, scale.high)
    write_across(axes, scale.ticks, scale.labels)
    if grid:
        axes.vlines(scale.ticks, 0, 1, FAINT, transform=axes.get_xaxis_transform(), **_GRID)


def scale_up(axes: Axes, scale: AxisScale, grid: bool = True) -> None:
    axes.set_ylim(scale.low, scale.high)
    write_beside(axes, scale.ticks, scale.labels, MUTED)
    if grid:
        axes.hlines(scale.ticks, 0, 1, FAINT, transform=axes.get_yaxis_transform(), **_GRID)


def label_room(labels: Sequence[str], size: float = SIZE) -> float:
    return max(map(measure(size), labels), default=0) + GAP + 0.03


def overhang(scale: AxisScale) -> float:
    """How far the last label of a horizontal scale may pass its end."""
    return label_room(scale.divided(10).labels) / 2
