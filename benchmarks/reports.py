"""Each report format beside its floor: the library underneath, used plainly on the same content.

No peer writes these reports, so there is no target. A floor has no wrapping, label placement,
intervals, styles or phone layout. A ratio under 1 is the price of those. The data are synthetic.
"""

import io
import json
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl
import xlsxwriter
from matplotlib.figure import Figure
from pptx import Presentation
from pptx.chart.data import CategoryChartData
from pptx.enum.chart import XL_CHART_TYPE
from timing import compare, seconds

import regprism
from regprism.document import Bars, HeatMap, Lines, Scatter, Table
from regprism.report.outline import exhibits

BANK = Path(__file__).parent.parent / "examples" / "bank.csv"


def survey():
    random = np.random.default_rng(0)
    x = random.integers(1, 6, (3000, 30))
    y = np.clip((x - 3) @ random.uniform(0, 0.4, 30) + random.normal(6, 1.5, 3000), 0, 10).round()
    drivers = {f"Satisfaction with part {n} of the service": x[:, n] for n in range(30)}
    return regprism.split({"recommend": y, **drivers}, "recommend")


def curve(rows):
    random = np.random.default_rng(0)
    x = random.uniform(0, 10, rows)
    return regprism.poly({"x": x, "y": x**2 + random.normal(0, 9, rows)}, "y", "x", degree=2)


def plain_figures(result, format):
    for chart in result.document.charts:
        figure = Figure(layout="constrained")
        if isinstance(chart, Lines) and chart.panels:
            panels = figure.subplots(-(-len(chart.series) // 4), 4).flat
            for axes, series in zip(panels, chart.series, strict=False):
                axes.plot(series.values)
        elif isinstance(chart, HeatMap):
            figure.subplots().imshow(chart.values)
        else:
            axes = figure.subplots()
            for series in chart.series:
                if isinstance(chart, Scatter):
                    axes.plot(series.x, series.values, ".", rasterized=True)
                else:
                    axes.barh(chart.categories, series.values)
        figure.savefig(io.BytesIO(), format=format, dpi=150)


def plain_workbook(result):
    with xlsxwriter.Workbook(io.BytesIO(), {"in_memory": True}) as book:
        for table in result.tables.values():
            table.write_excel(book)


def plain_deck(result):
    deck = Presentation()
    body, _ = exhibits(result.document)
    for chart in body:
        if isinstance(chart, Bars | Lines):
            data = CategoryChartData()
            data.categories = chart.categories
            for series in chart.series:
                data.add_series(series.name, np.nan_to_num(series.values).tolist())
            shapes = deck.slides.add_slide(deck.slide_layouts[5]).shapes
            shapes.add_chart(XL_CHART_TYPE.BAR_CLUSTERED, 0, 0, 10**6, 10**6, data)
    for table in (each for each in body if isinstance(each, Table)):
        size = len(table.columns[0].values), len(table.columns)
        shapes = deck.slides.add_slide(deck.slide_layouts[5]).shapes
        grid = shapes.add_table(*size, 0, 0, 10**6, 10**6).table
        for place, column in enumerate(table.columns):
            for row, value in enumerate(column.values):
                grid.cell(row, place).text = str(value)
    deck.save(io.BytesIO())


def plain_text(result):
    with pl.Config(tbl_rows=-1, tbl_cols=-1):
        return [str(table) for table in result.tables.values()]


def plain_json(result):
    return json.dumps({name: table.to_dicts() for name, table in result.tables.items()})


def plain_csv(result):
    return [table.write_csv() for table in result.tables.values()]


FLOORS = {
    ".html": ("matplotlib SVGs", partial(plain_figures, format="svg")),
    ".png": ("matplotlib PNGs", partial(plain_figures, format="png")),
    ".xlsx": ("write_excel, no charts", plain_workbook),
    ".pptx": ("python-pptx", plain_deck),
    ".json": ("json.dumps", plain_json),
    "": ("polars write_csv", plain_csv),
}


def time_formats(job, result, folder, suffixes=FLOORS, repeats=3):
    for suffix in suffixes:
        name, floor = FLOORS[suffix]
        ours = seconds(partial(result.save, folder / f"report{suffix}"), repeats)
        compare(f"{job}: {suffix or 'CSVs'}", ours, name, seconds(partial(floor, result), repeats))


def time_shell(folder):
    def run(*flags):
        command = [sys.executable, "-m", "regprism", "split", BANK, "--y", "overall", *flags]
        subprocess.run(command, check=True, capture_output=True)

    printing = seconds(run)
    for suffix in (".html", ".xlsx", ".pptx"):
        ours = seconds(partial(run, "-o", folder / f"report{suffix}"))
        compare(f"shell, demo: -o {suffix}", ours, "the command without -o", printing)


def speed(folder):
    demo, large = regprism.split(BANK, "overall"), survey()
    for job, result in [("demo", demo), ("30 drivers, 11 levels", large)]:
        floor = seconds(partial(plain_text, result))
        compare(f"{job}: terminal", seconds(partial(repr, result)), "polars str", floor)
        time_formats(job, result, folder, repeats=2)
    time_formats("poly, 100,000 rows", curve(100_000), folder, [".xlsx", ".json"], repeats=1)
    time_shell(folder)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        speed(Path(scratch))
