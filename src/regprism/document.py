"""What a report shows, as plain data. An analysis fills it in; every format renders it.

All text is the user's or ours, never markup. Numbers are unrounded; None or NaN is a gap.
A report's body is for the client. What is for the analyst goes in remarks, notes and the appendix.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal

import numpy as np
import polars as pl

MOST_FINDINGS = 5

Numbers = Sequence[float | None] | np.ndarray[Any, Any]
# "number" picks its decimals from the values shown; "percent" takes fractions;
# "precise" shows each value to six significant digits, whatever its size; "ratio" to two decimals.
Format = Literal["text", "integer", "number", "ratio", "precise", "percent", "p_value"]
# What to show of a tidy table: by each column's name, its header, format and any group.
Columns = Mapping[str, tuple[str, Format] | tuple[str, Format, str]]


@dataclass(frozen=True)
class Column:
    header: str
    values: Sequence[Any] | np.ndarray[Any, Any]
    format: Format = "number"
    marks: Sequence[str] = ()  # a short mark after each value, such as "*"; see the caption
    group: str = ""  # a heading shared with neighbouring columns
    decimals: int | None = None  # of a "number" whose precision is known


@dataclass(frozen=True)
class Table:
    """The first column names the rows, and is repeated when a wide table has to be folded."""

    title: str
    columns: Sequence[Column]
    caption: str = ""
    terminal_rows: int | None = None  # a terminal shows only the first so many
    appendix: bool = True
    remark: str = ""  # for the analyst
    printed: bool = False  # a terminal, which has no pictures, counts it to the body
    tidy: str = ""  # the tidy table that it shows, whose notes stand beside it

    def rounded(self, decimals: int, *headers: str) -> "Table":
        """With so many decimals in those columns."""
        columns = [
            replace(c, decimals=decimals) if c.header in headers else c for c in self.columns
        ]
        return replace(self, columns=columns)

    @classmethod
    def of(
        cls, title: str, tidy: pl.DataFrame, columns: Columns, /, caption: str = "", **fields: Any
    ) -> "Table":
        """Those columns of a tidy table that are there and hold a value.

        A boolean reads "yes" or "no". A column such as `mean_mark` holds the marks of `mean`.

        >>> tidy = pl.DataFrame({"term": ["Staff"], "clear": [True], "mean": [None]})
        >>> shown = {"term": ("Driver", "text"), "clear": ("Clear", "text"), "mean": ("", "number")}
        >>> [(each.header, each.values) for each in Table.of("Drivers", tidy, shown).columns]
        [('Driver', ['Staff']), ('Clear', ['yes'])]
        """
        worded = pl.col(pl.Boolean).replace_strict({True: "yes", False: "no"})
        values = tidy.fill_nan(None).with_columns(worded).to_dict()
        shown = []
        for name, (header, format, *group) in columns.items():
            if name in values and values[name].count():
                marks = [mark or "" for mark in values.get(f"{name}_mark", ())]
                shown.append(Column(header, values[name].to_list(), format, marks, "".join(group)))
        return cls(title, shown, caption, **fields)


@dataclass(frozen=True)
class Series:
    name: str
    values: Numbers
    x: Numbers = ()  # Scatter only; Bars and Lines place values by category
    lower: Numbers = ()  # an interval around each value
    upper: Numbers = ()
    labels: Sequence[str] = ()  # Scatter only: text beside each point, "" for none
    line: bool = False  # Scatter only: a curve, with its interval as a band
    muted: bool = False  # grey: a background for the other series, such as "the rest"
    pale: Sequence[bool] = ()  # Bars and Waterfall only: which values are drawn pale
    rays: bool = False  # Scatter only: a line from the origin to each point


@dataclass(frozen=True, kw_only=True)
class Chart:
    title: str  # a finding, in one short sentence: it heads the picture and its slide
    caption: str = ""  # how to read the picture
    format: Format = "number"  # of the values
    appendix: bool = False
    remark: str = ""  # for the analyst


@dataclass(frozen=True, kw_only=True)
class Bars(Chart):
    """Horizontal bars, first category on top."""

    categories: Sequence[str]
    series: Sequence[Series]
    axis: str
    stacked: bool = False  # series are ordered parts of a total, which is marked
    dots: bool = False  # dots for bars, on an axis that need not start at zero
    marks: Sequence[str] = ()  # a word after each row's figure
    guide: float | None = None  # a reference line


@dataclass(frozen=True, kw_only=True)
class Waterfall(Chart):
    """The steps that lead from one named value to another, first on top."""

    start: tuple[str, float]
    end: tuple[str, float]
    categories: Sequence[str]
    steps: Series
    axis: str


@dataclass(frozen=True, kw_only=True)
class Lines(Chart):
    """Values along ordered categories."""

    categories: Sequence[str]
    series: Sequence[Series]
    x_axis: str
    y_axis: str
    panels: bool = False  # a small panel per series, on one scale
    zero: bool = True  # the axis reaches zero


@dataclass(frozen=True, kw_only=True)
class Scatter(Chart):
    series: Sequence[Series]
    x_axis: str
    y_axis: str
    x_guide: float | None = None  # a faint reference line
    y_guide: float | None = None
    diagonal: bool = False  # the line y = x
    equal: bool = False  # a unit is as long on both axes
    corners: Sequence[str] = ()  # top left, top right, bottom left, bottom right


@dataclass(frozen=True, kw_only=True)
class HeatMap(Chart):
    rows: Sequence[str]  # first on top
    columns: Sequence[str]
    values: np.ndarray[Any, Any]  # rows x columns
    legend: str  # what the colour measures
    x_axis: str = ""
    y_axis: str = ""
    diverging: bool = False  # colours part at zero
    numbers: bool = True  # print the values in the cells; off for a field map
    marks: Sequence[Sequence[str]] = ()  # rows x columns, as in Column; stars on a field map
    predicted: Sequence[Sequence[bool]] | np.ndarray[Any, Any] = ()  # the cells not measured


@dataclass(frozen=True, kw_only=True)
class Document:
    title: str
    scope: str  # who or what was analysed, in a sentence or two
    findings: Sequence[str]  # the answer; any past `MOST_FINDINGS` move to `further`
    highlights: Sequence[tuple[str, str]] = ()  # up to three figures, each with what it is
    caveats: Sequence[str] = ()  # what changes what the client should believe
    further: Sequence[str] = ()  # findings for the terminal and the appendix only
    method: Sequence[str] = ()  # the base and the method, in plain words
    key: Mapping[str, str] = field(default_factory=dict)  # full questions, by short label
    charts: Sequence[Chart] = ()
    tables: Sequence[Table] = ()
    whole: bool = False  # its tables are the answer, so a terminal cuts none short
    main_table: str = ""  # the tidy table in a lone .csv; by default the first but "model"
    about: Mapping[str, str] = field(default_factory=dict)  # what each tidy table holds
    row_tables: Sequence[str] = ()  # the tidy tables that hold the data's own rows
    notes: Sequence[str] = ()  # for the analyst; filled in by Result
    # Likewise: the tidy tables that a workbook may hold.
    tidy: Callable[[], Mapping[str, pl.DataFrame]] = field(default=dict, repr=False, compare=False)
    call: str = ""  # likewise: the call that reproduces the report

    def __post_init__(self) -> None:
        object.__setattr__(self, "further", [*self.findings[MOST_FINDINGS:], *self.further])
        object.__setattr__(self, "findings", self.findings[:MOST_FINDINGS])
