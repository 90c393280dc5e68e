"""A chart cut down to what a picture can hold. Its caption says what was left out."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any, TypeVar

import numpy as np

from regprism.document import Bars, Chart, Document, HeatMap, Lines, Scatter, Series, Waterfall
from regprism.report.look import SERIES
from regprism.report.rounding import floats
from regprism.report.scales import Array, AxisScale
from regprism.report.text import visible

MOST_ROWS = 60  # bars, rows of a heat map, and names on a scatter
MOST_STEPS = 18  # of a waterfall
MOST_COLUMNS = 40
MOST_PANELS = 36
MOST_POINTS = 4_000
MOST_CURVE_POINTS = 1_000
OUTLINE_CELLS = 40  # a thinned scatter keeps a point in each occupied cell of a grid this fine

AnyChart = TypeVar("AnyChart", bound=Chart)
OfSeries = TypeVar("OfSeries", Bars, Lines, Scatter)


def pictures(document: Document) -> list[Chart]:
    """The charts that have anything to place, with safe text and NaN for every gap."""
    return [_trimmed(_cleaned(chart)) for chart in document.charts if not _is_empty(chart)]


def rows_of(chart: Bars, rows: slice) -> Bars:
    series = [_taken(one, rows) for one in chart.series]
    return replace(chart, categories=chart.categories[rows], marks=chart.marks[rows], series=series)


def cells_of(chart: HeatMap, rows: slice, columns: slice) -> HeatMap:
    return replace(
        chart,
        rows=chart.rows[rows],
        columns=chart.columns[columns],
        values=chart.values[rows, columns],
        marks=[row[columns] for row in chart.marks[rows]],
        predicted=np.asarray(chart.predicted)[rows, columns] if len(chart.predicted) else (),
    )


def _is_empty(chart: Chart) -> bool:
    if isinstance(chart, HeatMap):
        return not np.size(chart.values)
    if isinstance(chart, Waterfall):
        return not np.isfinite(floats([chart.start[1], chart.end[1]])).all()
    if isinstance(chart, Scatter):
        return not any(_is_known(series).any() for series in chart.series)
    assert isinstance(chart, Bars | Lines)
    return not any(len(series.values) for series in chart.series)


def _trimmed(chart: Chart) -> Chart:
    match chart:
        case Bars():
            chart = chart if chart.stacked else _first_series(chart, len(SERIES), "series")
            most = MOST_ROWS if chart.stacked or chart.dots else 2 * MOST_ROWS // len(chart.series)
            most = min(most, MOST_ROWS)
            return _noted(rows_of(chart, slice(most)), most, len(chart.categories), "rows")
        case Waterfall() if len(chart.categories) > MOST_STEPS:
            return _lumped(chart)
        case Lines() if chart.panels or len(chart.series) > len(SERIES):
            return _first_series(replace(chart, panels=True), MOST_PANELS, "panels")
        case Scatter():
            return _thinned(_first_series(chart, len(SERIES), "series"))
        case HeatMap() if not chart.numbers and np.any(chart.predicted):
            return _captioned(chart, "A full cell was measured, and a dot is only predicted.")
        case HeatMap() if chart.numbers:
            if np.any(chart.predicted):
                chart = _captioned(chart, "Figures in brackets are predicted, not measured.")
            narrow = cells_of(chart, slice(MOST_ROWS), slice(MOST_COLUMNS))
            narrow = _noted(narrow, MOST_ROWS, len(chart.rows), "rows")
            return _noted(narrow, MOST_COLUMNS, len(chart.columns), "columns")
    return chart


def _lumped(chart: Waterfall) -> Waterfall:
    """The last steps as one, so that they still lead to the end."""
    kept, steps = MOST_STEPS - 1, chart.steps
    values = np.append(floats(steps.values)[:kept], np.nansum(floats(steps.values)[kept:]))
    names = [*chart.categories[:kept], f"{len(chart.categories) - kept} others"]
    return replace(
        chart, categories=names, steps=Series(steps.name, values, pale=steps.pale[:kept])
    )


def _cleaned(item: Any) -> Any:
    """A chart or a series, field by field."""
    changes: dict[str, Any] = {}
    for name, value in vars(item).items():
        if name in ("values", "x", "lower", "upper"):
            changes[name] = floats(value)
        elif name in ("categories", "rows", "columns", "labels", "corners"):
            changes[name] = _lines(value)
        elif name == "marks":
            changes[name] = list(map(_lines, value)) if isinstance(item, HeatMap) else _lines(value)
        elif name in ("start", "end"):
            changes[name] = visible(value[0]), value[1]
        elif name.endswith("guide") and np.isnan(floats(value)):
            changes[name] = None
        elif name == "steps":
            changes[name] = _cleaned(value)
        elif name == "series":
            changes[name] = [_cleaned(series) for series in value]
        elif isinstance(value, str):
            changes[name] = visible(value)
    return replace(item, **changes)


def _lines(texts: Iterable[object]) -> list[str]:
    return [visible(text) for text in texts]


def _noted(chart: AnyChart, shown: int, count: int, things: str) -> AnyChart:
    if count <= shown:
        return chart
    return _captioned(chart, f"The first {shown} of {count:,} {things} are drawn.")


def _captioned(chart: AnyChart, sentence: str) -> AnyChart:
    return replace(chart, caption=f"{chart.caption} {sentence}".strip())


def _first_series(chart: OfSeries, most: int, things: str) -> OfSeries:
    count, kept = len(chart.series), chart.series[:most]
    if isinstance(chart, Scatter):  # series of one name count as one
        names = list(dict.fromkeys(series.name for series in chart.series))
        count, kept = len(names), [one for one in chart.series if one.name in names[:most]]
    return _noted(replace(chart, series=kept), most, count, things)


def _taken(series: Series, places: slice | Array) -> Series:
    def part(values: Any, dtype: type = float) -> Any:
        return np.asarray(values, dtype=dtype)[places] if len(values) else values

    numbers = {name: part(getattr(series, name)) for name in ("values", "x", "lower", "upper")}
    labels, pale = list(part(series.labels, object)), list(part(series.pale, bool))
    return replace(series, **numbers, labels=labels, pale=pale)


def _thinned(chart: Scatter) -> Chart:
    thinned = replace(chart, series=[_taken(series, _kept(series)) for series in chart.series])
    if sum(bool(label) for series in thinned.series for label in series.labels) > MOST_ROWS:
        thinned = _captioned(thinned, f"The first {MOST_ROWS} points are named.")
    shown, count = _points(thinned.series), _points(chart.series)
    if shown == count:
        return thinned
    sentence = f"{shown:,} of {count:,} points are drawn: a random sample, and the outlying ones."
    return _captioned(thinned, sentence)


def _points(series: Sequence[Series]) -> int:
    return sum(int(_is_known(one).sum()) for one in series if not one.line)


def _is_known(series: Series) -> Array:
    return np.asarray(~np.isnan(floats(series.x) + floats(series.values)))


def _kept(series: Series) -> Array:
    if series.line:
        count = len(series.values)
        return np.linspace(0, count - 1, min(count, MOST_CURVE_POINTS)).round().astype(int)
    known = np.flatnonzero(_is_known(series))
    if len(known) <= MOST_POINTS:
        return known
    across, up = (
        (AxisScale.around([values], "number").share(values) * OUTLINE_CELLS).astype(int)
        for values in (floats(series.x)[known], floats(series.values)[known])
    )
    outline = np.full(OUTLINE_CELLS**2, -1)
    outline[across * OUTLINE_CELLS + up] = known
    sample = np.random.default_rng(0).choice(known, MOST_POINTS, replace=False)
    named = np.intersect1d([at for at, label in enumerate(series.labels) if label], known)
    return np.unique(np.concatenate([outline[outline >= 0], sample, named[:MOST_ROWS].astype(int)]))
