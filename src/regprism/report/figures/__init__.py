"""Charts drawn with matplotlib: all on one sheet, or one at a time for another format."""

import io
import logging
import re
import sys
import threading
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import matplotlib.style
from matplotlib.figure import Figure

from regprism.document import Bars, Chart, Document, HeatMap, Lines, Scatter, Waterfall
from regprism.progress import tracked
from regprism.prose import quoted
from regprism.report.figures.bars import draw_bars, draw_waterfall
from regprism.report.figures.canvas import SIZE, Canvas
from regprism.report.figures.fonts import fonts_for
from regprism.report.figures.heatmap import draw_heat_map
from regprism.report.figures.lines import draw_lines
from regprism.report.figures.scatter import draw_scatter
from regprism.report.look import INK
from regprism.report.text import visible
from regprism.report.trimming import pictures

COLUMN = 7.0  # inches, on a sheet
MARGIN = 0.35
DPI = 150
MOST_PIXELS = 40e6  # a longer sheet is saved less finely

_SETTINGS = threading.RLock()  # matplotlib has one set of settings for all threads


class Sheet(Figure):
    """A figure that a notebook shows even if matplotlib has not been set up there."""

    def _repr_png_(self) -> bytes:
        with _our_style(""):
            return _saved(self, "png", dpi=100)


def sheet(document: Document) -> Figure:
    """Every picture on one figure. Outside a notebook, `pyplot.show()` opens it."""
    if "ipykernel" in sys.modules:  # a figure known to pyplot would be shown twice
        figure: Figure = Sheet(facecolor="white")
    else:
        from matplotlib import pyplot

        with _SETTINGS:
            figure = pyplot.figure(facecolor="white")
    with _our_style(_text_of(document)):
        figure.set_layout_engine("none")
        _fill(figure, document)
    if figure.canvas.required_interactive_framework:
        _zoom_with_window(figure)
    return figure


def _zoom_with_window(figure: Figure) -> None:
    """Text shrinks with the window, as it would otherwise collide in one smaller than the sheet."""
    size = figure.get_size_inches()

    def zoom(_: object) -> None:
        across, down = figure.bbox.size
        figure.set_dpi(max(min(across / size[0], down / size[1]), 20))
        figure.set_size_inches(across / figure.dpi, down / figure.dpi, forward=False)

    figure.canvas.mpl_connect("resize_event", zoom)


def write_sheet(document: Document, path: Path) -> None:
    """Save the sheet as .png or .svg."""
    with _our_style(_text_of(document), as_text=path.suffix == ".svg"):
        figure = Figure()
        _fill(figure, document)
        if path.suffix == ".svg":
            path.write_text(_svg(figure), encoding="utf-8")
        else:
            area = figure.get_figwidth() * figure.get_figheight()
            path.write_bytes(_saved(figure, "png", dpi=min(DPI, (MOST_PIXELS / area) ** 0.5)))


def to_svg(chart: Chart, width: float, salt: str) -> tuple[str, float]:
    """A trimmed chart to inline, and its height in inches. The salt keeps its ids its own."""
    with _our_style(repr(chart), as_text=True, salt=salt):
        figure = _alone(chart, width)
        svg = _svg(figure)
    svg = re.sub(r"<style.*?</style>", "", svg[svg.index("<svg") :], count=1, flags=re.DOTALL)
    svg = re.sub(r'<g id="[^"]*"', "<g", re.sub(r">\s*\n\s*<", "><", svg))
    return svg, figure.get_figheight()


def to_png(chart: Chart, width: float) -> tuple[bytes, float]:
    """A trimmed chart, and its height in inches."""
    with _our_style(repr(chart)):
        figure = _alone(chart, width)
        return _saved(figure, "png", dpi=DPI), figure.get_figheight()


def _text_of(document: Document) -> str:
    said = [document.title, document.scope, *document.findings, *document.caveats]
    return repr([*said, *document.charts])


@contextmanager
def _our_style(text: str, as_text: bool = False, salt: str = "regprism") -> Iterator[None]:
    """Our settings in place of the user's, which come back afterwards, with fonts for that text.

    What is kept `as_text` is drawn with the reader's fonts, not with this machine's.
    """
    families, lacking = fonts_for(frozenset("" if as_text else text))
    if lacking:
        warnings.warn(
            f"No font on this computer has {quoted(lacking, 3)}, so pictures show boxes there. "
            "Install a font for that script, or save a web page.",
            stacklevel=1,
        )
    ours = {
        "font.family": families,
        "font.size": SIZE,
        "text.color": INK,
        "text.hinting": "no_hinting",  # hinted text is wider than it measures
        "text.parse_math": False,
        "axes.linewidth": 0.6,
        "hatch.linewidth": 0.5,
        "lines.linewidth": 0.9,
        "svg.fonttype": "none",
        "svg.hashsalt": salt,
        **{f"axes.spines.{side}": False for side in ("left", "right", "top", "bottom")},
        # A position that is given need not be searched for at each drawing.
        "axes.titley": 1.0,
    }
    with _SETTINGS, matplotlib.style.context(["default", ours]), _without_remarks_on_fonts():
        yield


@contextmanager
def _without_remarks_on_fonts() -> Iterator[None]:
    """matplotlib remarks on each missing glyph, and on each font that has no bold."""
    log = logging.getLogger("matplotlib.font_manager")
    with warnings.catch_warnings(), ExitStack() as undo:
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        undo.callback(log.setLevel, log.level)
        log.setLevel(logging.ERROR)
        yield


def _fill(figure: Figure, document: Document) -> None:
    charts = pictures(document)
    count = 1 if len(charts) < 2 else 2
    width = count * (COLUMN + MARGIN) + MARGIN
    head = Canvas(figure, MARGIN, width - 2 * MARGIN, y=MARGIN)
    head.paragraph(visible(document.title), 16, INK, bold=True)
    head.paragraph(visible(document.scope), 10)
    for sentence in [*document.findings, *document.caveats]:
        head.paragraph(f"\N{BULLET} {visible(sentence)}", 11, INK)
    columns = [head.column(index * (COLUMN + MARGIN), COLUMN) for index in range(count)]
    for chart in tracked("Drawing the pictures", charts):
        shortest = min(columns, key=lambda column: column.y)
        shortest.y += 0.25
        shortest.paragraph(chart.title, 11.5, INK, bold=True)
        shortest.paragraph(chart.caption)
        shortest.y += 0.06
        _draw(shortest, chart)
    head.finish(width, max(column.y for column in columns) + MARGIN / 2)


def _alone(chart: Chart, width: float) -> Figure:
    canvas = Canvas(Figure(), 0.02, width - 0.04, y=0.05)
    _draw(canvas, chart)
    canvas.finish(width, canvas.y + 0.02)
    return canvas.figure


def _draw(canvas: Canvas, chart: Chart) -> None:
    match chart:
        case Bars():
            draw_bars(canvas, chart)
        case Waterfall():
            draw_waterfall(canvas, chart)
        case Lines():
            draw_lines(canvas, chart)
        case Scatter():
            draw_scatter(canvas, chart)
        case HeatMap():
            draw_heat_map(canvas, chart)


def _svg(figure: Figure) -> str:
    blank = dict.fromkeys(["Creator", "Date", "Format", "Type"])
    svg = _saved(figure, "svg", dpi=DPI, metadata=blank).decode()
    ours = ", ".join(f"'{family}'" for family in matplotlib.rcParams["font.family"])
    return svg.replace(ours, "Arial, Helvetica, sans-serif")


def _saved(figure: Figure, format: str, **options: Any) -> bytes:
    buffer = io.BytesIO()
    if format == "png":
        options["pil_kwargs"] = {"compress_level": 3}  # hardly larger than at 6, and much quicker
    figure.savefig(buffer, format=format, **options)
    return buffer.getvalue()
