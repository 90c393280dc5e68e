"""Each stated limit at its edge: the time, the longest wait for word of progress, and the memory.

Arguments choose jobs by a part of their name. Each job has a process of its own, for its peak, and
an analysis is timed up to its printed report. The data are synthetic.
"""

import io
import multiprocessing
import resource
import sys
import tempfile
import time
from contextlib import chdir
from dataclasses import replace
from functools import partial

import numpy as np
import polars as pl
from features import curve, survey

import regprism
from regprism.document import Bars, Column, Document, HeatMap, Lines, Scatter, Series, Table
from regprism.progress import reporting_to
from regprism.report.exports import Export
from regprism.report.saving import save

random = np.random.default_rng(0)


def printed(analysis, data, y="y", **options):
    return lambda: str(getattr(regprism, analysis)(data, y, **options))


def of_survey(analysis, size, more=dict, **options):
    data = survey(**size)
    return printed(analysis, data.with_columns(**more()), **{"x": "x*", **options})


def towns():
    return {
        f"x{k}": np.char.add("T", random.integers(0, 200, 20_000).astype(str)) for k in range(4)
    }


def outcomes():
    return {f"y{k}": pl.col("y").shuffle(k) for k in range(199)}


def units(count):
    return lambda: {"psu": pl.int_range(pl.len()).shuffle(0) % count}


def of_field(rows, cols, entries, lost=0.0, blocks=1, **options):
    row, col = np.indices((rows, cols)).reshape(2, -1) + 1
    entry = random.permutation(len(row)) % entries
    y = random.normal(size=entries)[entry] + np.sin(row / 9) * np.cos(col / 7)
    plots = pl.DataFrame({"row": row, "col": col, "entry": entry}).with_columns(
        y=y + random.normal(size=len(y)), block=np.arange(len(y)) * blocks // len(y)
    )
    if "factors" in options:  # the entry's digits are its levels
        shape = (5, 5, 5, 4, 4)
        plots = plots.with_columns(
            **dict(zip(["entry", *"abcd"], np.unravel_index(entry, shape), strict=True))
        )
    kept = plots.filter(random.permutation(len(y)) >= lost * len(y))
    return printed("trend", kept, row="row", col="col", entry="entry", block="block", **options)


def of_series(entries, trials, filled):
    values = 10 + random.normal(size=(entries, 3)) @ random.normal(0.5, 0.5, (3, trials))
    entry, trial = np.nonzero(random.random(values.shape) < filled)
    y = values[entry, trial] + random.normal(size=len(entry))
    table = pl.DataFrame({"entry": entry, "site": trial // 10, "year": trial % 10, "y": y})
    return printed("series", table, entry="entry", site="site", year="year")


def of_curve(rows, segments, **options):
    return printed("poly", curve(rows, segments), x="x", **options)


def piped_in():
    """Nearly the gigabyte that standard input may hold."""
    rows = survey(100_000, 20).select("y", "^x.*$").cast(int)
    body = rows.write_csv(include_header=False).encode()
    whole = rows.clear().write_csv().encode() + body * (2**30 // len(body))
    sys.stdin = io.TextIOWrapper(io.BytesIO(whole))
    return printed("split", "-")


def fullest(suffix):
    """One report that is past every limit on pictures and tables at once."""
    normal = random.normal
    names = [f"Satisfaction with part {n} of the service" for n in range(50_001)]
    few, axes = names[:70], {"x_axis": "Across", "y_axis": "Up"}

    def series(count, length):
        drawn = zip(names, normal(size=(count, length)), strict=False)
        return [Series(name, y, normal(size=length), y - 1, y + 1) for name, y in drawn]

    def heat(title, down, across, **fields):
        values = normal(size=(down, across))
        rows, columns = names[:down], names[:across]
        return HeatMap(title=title, rows=rows, columns=columns, values=values, legend="", **fields)

    clouds = [replace(one, lower=(), upper=()) for one in series(9, 100_000)]
    charts = [
        Bars(title="Bars", categories=few, series=series(2, 70), axis="Share"),
        Lines(title="Panels", categories=few[:11], series=series(40, 11), panels=True, **axes),
        Scatter(title="Points", series=clouds, **axes),
        Scatter(title="Names", series=[replace(series(1, 70)[0], labels=few)], **axes),
        heat("Cells", 70, 50),
        heat("Field", 200, 100, numbers=False),
    ]
    columns = [Column(f"Figure {n}", normal(size=len(names))) for n in range(10)]
    table = Table("Rows", [Column("Name", names, "text"), *columns])
    document = Document(title="Limits", scope="", findings=[], charts=charts, tables=[table])
    return partial(save, f"report{suffix}", document, Export("limits", {}), appendix=True)


def long_table(suffix):
    return partial(regprism.poly(curve(1_100_000), "y", "x", 2).save, f"long{suffix}")


def heavy_template():
    from pptx import Presentation

    template = Presentation()
    film = io.BytesIO(random.bytes(495_000_000))
    template.slides.add_slide(template.slide_layouts[6]).shapes.add_movie(film, 0, 0, 1, 1)
    template.save("template.pptx")
    return partial(regprism.poly(curve(), "y", "x").save, "deck.pptx", template="template.pptx")


split, drivers, change = (
    partial(partial, of_survey, name) for name in ("split", "drivers", "change")
)
field, series = partial(partial, of_field), partial(partial, of_series)
WIDE = {"rows": 10_000, "drivers": 1000}
SEGMENTED = {"rows": 100_000, "segments": 1000}
JOBS = {
    "split, 1,000 drivers x 10,000 rows": split(WIDE),
    "split, the same with 101 levels": split(WIDE | {"levels": 101}, levels=101),
    "split, the same with 14% gaps": split(WIDE | {"gaps": 0.14}),
    "split, 4 drivers of 200 categories": split({"rows": 20_000}, towns),
    "split, 200 outcomes": split({}, outcomes, y="y*"),
    "split, 1,000 segments": split(SEGMENTED, by="g"),
    "split, 1,000 segments with 10% gaps": split(SEGMENTED | {"gaps": 0.1}, by="g"),
    "split, 1,000 segments x 300 drivers": split(
        SEGMENTED | {"rows": 400_000, "drivers": 300}, by="g"
    ),
    "split, 2,000,000 clusters": split({"rows": 4_000_000}, units(2_000_000), cluster="psu"),
    "split, 100,000 strata": split({"rows": 1_000_000}, units(100_000), strata="psu"),
    "split, 1 GB from standard input": piped_in,
    "change, 1,000 waves": change(SEGMENTED, lambda: {"wave": pl.col("g")}, between="wave"),
    "change, 1,000 groups": change(SEGMENTED, between="g"),
    "change, 1,000 drivers": change(WIDE | {"segments": 2}, between="g"),
    "drivers, 20,000 rows in 500 segments": drivers({"rows": 20_000, "segments": 500}, by="g"),
    "drivers, 300 drivers": drivers({"drivers": 300}),
    "drivers, the most work in one call": drivers({"drivers": 300}, bootstrap=16_500),
    "drivers, 100,000 resamples": drivers({}, bootstrap=100_000),
    "drivers, 1,000 segments x 16,000 resamples": drivers(SEGMENTED, by="g", bootstrap=16_000),
    "trend, 20,000 plots, 4,000 entries, 999 lost": field(200, 100, 4000, 0.0499),
    "trend, the same with random entries": field(200, 100, 4000, 0.0499, random_entries=True),
    "trend, 20,000 plots in 1,000 blocks": field(200, 100, 20, blocks=1000),
    "trend, 2,000 rows": field(2000, 10, 500),
    "trend, 5 factors in 2,000 combinations": field(80, 50, 2000, factors=[*"abcd"]),
    "trend, federer among 500 terms": field(100, 50, 500, method="federer", terms="r1c1-r25c20"),
    "series, 2,000 entries x 100 trials, a fifth filled": series(2000, 100, 0.2),
    "series, 20,000 entries x 125 trials, a fifth filled": series(20_000, 125, 0.2),
    "series, 5,000 entries x 500 trials, a fifth filled": series(5000, 500, 0.2),
    "series, 5,000 entries x 500 trials, all filled": series(5000, 500, 1),
    "poly, 1,000,000 rows, degree 20": partial(of_curve, 1_000_000, 1, degree=20),
    "poly, 1,000 segments": partial(of_curve, 100_000, 1000, by="g"),
    **{
        f"report past every limit, {s}": partial(fullest, s)
        for s in (".html", ".pptx", ".xlsx", ".png")
    },
    **{f"report with 1,100,000 rows, {s or 'CSVs'}": partial(long_table, s) for s in (".xlsx", "")},
    "report on a template of 495 MB": heavy_template,
}


def measure(name):
    with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
        job = JOBS[name]()
        moments = [time.perf_counter()]
        with reporting_to(lambda *_: moments.append(time.perf_counter())):
            job()
        waits = np.diff([*moments, time.perf_counter()])
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
    print(
        f"{name:<56} {waits.sum():6.1f} s, silent for {waits.max():4.1f} s, {peak:.2f} GB",
        flush=True,
    )


if __name__ == "__main__":
    for name in JOBS:
        if not sys.argv[1:] or any(word in name for word in sys.argv[1:]):
            child = multiprocessing.get_context("spawn").Process(target=measure, args=[name])
            child.start()
            child.join()
