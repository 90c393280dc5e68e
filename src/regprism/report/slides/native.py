"""A chart as PowerPoint stores it: a description, and the workbook behind "Edit Data".

We write both ourselves, as python-pptx has no error bars, and lets a name become a formula.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from io import BytesIO
from typing import Any, Literal

from pptx.enum.chart import XL_CHART_TYPE
from xlsxwriter import Workbook
from xlsxwriter.utility import xl_col_to_name

from regprism.document import Series
from regprism.report.cells import write_text
from regprism.report.rounding import floats, is_gap
from regprism.report.scales import Scale
from regprism.report.slides.deck import Box
from regprism.report.templating import render


@dataclass(frozen=True)
class Range:
    """One column of the workbook."""

    letter: str
    header: str
    values: list[Any]

    @property
    def known(self) -> list[tuple[int, Any]]:
        return [(index, value) for index, value in enumerate(self.values) if not is_gap(value)]


@dataclass(frozen=True)
class Tag:
    """Text at one point of a series, moved by fractions of the chart's size."""

    index: int
    lines: Sequence[str]
    position: Literal["ctr", "l", "r", "t", "b", "inBase", "outEnd"]
    shift: tuple[float, float] = (0, 0)


@dataclass(frozen=True)
class Trace:
    """One series. Without a colour it is unseen, and only carries its tags."""

    values: Range
    along: Range  # the categories, or x
    colour: str = ""
    errors: tuple[Range, Range] | None = None  # above and below
    marker: int = 0  # its size in points
    line: float = 0.0  # its width in points
    tags: Sequence[Tag] = ()
    in_legend: bool = True


@dataclass
class NativeChart:
    kind: Literal["bar", "line", "scatter"]
    frame: Box
    plot: Box  # the plotting area, in inches within the frame
    size: float  # of text
    values: Scale
    values_title: str = ""
    along: Scale | None = None  # x, in a scatter
    along_title: str = ""
    title: str = ""
    stacked: bool = False
    legend: bool = False
    grid: bool = True
    values_hidden: bool = False
    traces: list[Trace] = field(default_factory=list)
    columns: list[Range] = field(default_factory=list)

    @property
    def rows(self) -> int:
        """Every range is given this length: LibreOffice loses a series shorter than a later one."""
        return max(len(column.values) for column in self.columns)

    def texts(self, header: str, values: Sequence[str]) -> Range:
        self.columns.append(Range(xl_col_to_name(len(self.columns)), header, list(values)))
        return self.columns[-1]

    def numbers(self, header: str, values: Any) -> Range:
        return self.texts(header, floats(values).tolist())

    def errors(self, series: Series) -> tuple[Range, Range] | None:
        if not len(series.lower):
            return None
        values, lower, upper = map(floats, (series.values, series.lower, series.upper))
        above = self.numbers(f"{series.name}: interval above", upper - values)
        return above, self.numbers(f"{series.name}: interval below", values - lower)

    def add_to(self, slide: Any, description: str) -> None:
        shape = slide.shapes.add_chart(XL_CHART_TYPE.BAR_CLUSTERED, *self.frame.emu, self)
        shape.element.xpath(".//p:cNvPr")[0].set("descr", description)

    # These two are all that python-pptx asks of a chart's data.

    def xml_bytes(self, _: XL_CHART_TYPE) -> bytes:
        return render("chart.xml", chart=self).encode()

    @property
    def xlsx_blob(self) -> bytes:
        blob = BytesIO()
        with Workbook(blob, {"in_memory": True}) as book:
            sheet = book.add_worksheet("Sheet1")
            sheet.set_column(0, len(self.columns), 18)
            for place, column in enumerate(self.columns):
                write_text(sheet, 0, place, column.header)
                for index, value in column.known:
                    if isinstance(value, str):
                        write_text(sheet, index + 1, place, value)
                    else:
                        sheet.write_number(index + 1, place, value)
        return blob.getvalue()
