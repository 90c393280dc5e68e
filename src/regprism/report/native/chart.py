"""A chart as Office stores it: a description, and the columns of cells behind it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any, Literal

from xlsxwriter.utility import xl_col_to_name

from regprism.document import Series
from regprism.report.cells import write_text
from regprism.report.look import INK, line_height
from regprism.report.rounding import floats, is_gap
from regprism.report.scales import AxisScale
from regprism.report.text import Measure, width

SIZE = 12  # of text, in points

# Near enough to Arial's widths, in font sizes.
_ADVANCES = (
    dict.fromkeys("ABCDEFGHKNOPQRSTUVXYZ&w", 0.72)
    | dict.fromkeys("MWm%@…", 0.92)
    | dict.fromkeys(" !'(),-./:;I[]fijlrt\"*", 0.31)
)


@dataclass(frozen=True)
class Box:
    left: float
    top: float
    width: float
    height: float

    @property
    def right(self) -> float:
        return self.left + self.width

    @property
    def bottom(self) -> float:
        return self.top + self.height

    def below(self, depth: float) -> "Box":
        """What is left under so much of it."""
        return Box(self.left, self.top + depth, self.width, self.height - depth)


@dataclass(frozen=True)
class CellRange:
    """One column of cells."""

    place: int
    header: str
    values: list[Any]

    @property
    def letter(self) -> str:
        return str(xl_col_to_name(self.place))

    @property
    def known(self) -> list[tuple[int, Any]]:
        return [(index, value) for index, value in enumerate(self.values) if not is_gap(value)]


@dataclass(frozen=True)
class Tag:
    """Text at one point of a series."""

    index: int
    lines: Sequence[str]
    position: Literal["ctr", "l", "r", "t", "b", "inBase", "outEnd"]
    colour: str = INK


@dataclass(frozen=True)
class NativeSeries:
    """One series. Without a colour it is unseen, and only carries its tags."""

    values: CellRange
    along: CellRange  # the categories, or x
    colour: str = ""
    errors: tuple[CellRange, CellRange] | None = None  # above and below
    marker: int = 0  # its size in points
    line: float = 0.0  # its width in points
    tags: Sequence[Tag] = ()
    in_legend: bool = True
    fills: Sequence[str] = ()  # a colour for each bar


@dataclass
class NativeChart:
    kind: Literal["bar", "line", "scatter"]
    frame: Box
    plot: Box  # the plotting area, within the frame
    size: float  # of text
    values: AxisScale
    values_title: str = ""
    along: AxisScale | None = None  # x, in a scatter
    along_title: str = ""
    title: str = ""
    stacked: bool = False
    legend: bool = False
    grid: bool = True
    values_hidden: bool = False
    traces: list[NativeSeries] = field(default_factory=list)
    columns: list[CellRange] = field(default_factory=list)

    @property
    def rows(self) -> int:
        """Every range is given this length: LibreOffice loses a series shorter than a later one."""
        return max(len(column.values) for column in self.columns)

    @property
    def overlap(self) -> int:
        """Of the bars of one category, in percent."""
        return 0 if self.legend and not self.stacked else 100

    def texts(self, header: str, values: Sequence[str]) -> CellRange:
        self.columns.append(CellRange(len(self.columns), header, list(values)))
        return self.columns[-1]

    def numbers(self, header: str, values: Any) -> CellRange:
        return self.texts(header, floats(values).tolist())

    def errors(self, series: Series) -> tuple[CellRange, CellRange] | None:
        if not len(series.lower):
            return None
        values, lower, upper = map(floats, (series.values, series.lower, series.upper))
        above = self.numbers(f"{series.name}: interval above", upper - values)
        return above, self.numbers(f"{series.name}: interval below", values - lower)

    def add_strokes(self, name: str, strokes: Any, colour: str, line: float) -> None:
        """Straight lines on a scatter, from strokes x 2 ends x (x, y), as one broken series."""
        points = [point for stroke in strokes for point in (*stroke, (None, None))]
        if points:
            x, y = (self.numbers(name, values) for values in zip(*points, strict=True))
            self.traces.append(NativeSeries(y, x, colour, line=line, in_legend=False))

    def add_tags(self, name: str, x: Any, y: Any, tags: Sequence[Tag]) -> None:
        """Text anywhere on a scatter, carried by unseen points."""
        if tags:
            along, values = self.numbers(name, x), self.numbers(name, y)
            self.traces.append(NativeSeries(values, along, tags=tags, in_legend=False))

    def write_cells(self, sheet: Any, top: int = 0) -> None:
        """We write them ourselves, as python-pptx would let a name become a formula."""
        for column in self.columns:
            write_text(sheet, top, column.place, column.header)
        for row in range(self.rows):
            for column in self.columns:
                value = column.values[row] if row < len(column.values) else None
                if isinstance(value, str):
                    write_text(sheet, top + row + 1, column.place, value)
                elif not is_gap(value):
                    sheet.write_number(top + row + 1, column.place, value)


@dataclass(frozen=True)
class Drawing:
    """What fills one slide: charts, and what no chart of Office's can hold."""

    charts: Sequence[NativeChart]
    rule: Box | None = None  # an upright reference line over bars
    key: Sequence[str] = ()  # to numbered points; it stands to the right of the chart
    reach: str = ""  # what has been shown by the end of it, as "24 of 33 rows"


def measure(size: float, bold: bool = False) -> Measure:
    """With room for a font as wide as Verdana, as a template or a viewer may bring its own."""
    inches = size / 72 * (1.25 if bold else 1.12)
    return lambda text: inches * _advance(text)


@lru_cache(maxsize=10_000)
def _advance(text: str) -> float:
    return sum(_ADVANCES.get(char) or 0.556 * width(char) for char in text)


def axis_room(size: float) -> float:
    """For tick labels and a title."""
    return 2 * line_height(size) + 0.28


def legend_room(names: Sequence[str], frame: Box) -> float:
    if len(names) < 2:
        return 0.15
    widest = max(map(measure(SIZE), names)) + 0.45
    abreast = max(1, int(0.87 * frame.width / widest))
    rows = math.ceil(len(names) / abreast)
    return min(0.25 + rows * (line_height(SIZE) + 0.06), frame.height / 3)


def scale_room(scale: AxisScale, size: float) -> float:
    return max(map(measure(size), scale.labels)) + 0.2


def rejoined(name: str, lines: list[str]) -> str:
    """The name for Office to wrap: as typed, unless it had to be shortened."""
    return " ".join(lines) if "".join(lines).count("…") > name.count("…") else name
