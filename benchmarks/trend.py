"""`trend`: accuracy on uniformity trials, false positives on simulated ones, and speed.

    python benchmarks/trend.py [accuracy] [null] [speed] [large]

Uniformity trials are real fields sown to one variety, with dummy entries: every true difference
is 0, so the variance of the estimated means is their error. They and the published layouts are
other people's data, read from ../shared; without that folder those parts are skipped.
"""

import resource
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import polars as pl
from timing import compare, seconds

import regprism

SHARED = Path(__file__).parent.parent.parent / "shared"
NULL_TRIALS = 500
SPATS = """
suppressMessages(library(SpATS))
for (path in commandArgs(TRUE)) {
  d <- read.csv(path)
  d <- transform(d, R = factor(row), C = factor(col), rep = factor(rep), entry = factor(entry1))
  segments <- pmin(c(nlevels(d$C), nlevels(d$R)) %/% 2 * 2, 40)
  cat(system.time(SpATS("yield", "entry",
    spatial = ~ PSANOVA(col, row, nseg = segments, nest.div = 2),
    fixed = ~ rep, random = ~ R + C, data = d, control = list(monitoring = 0)))[["elapsed"]], "")
}
"""


def uniformity_fields():
    paths = sorted((SHARED / "data/uniformity").glob("*.csv"))
    return {path: pl.read_csv(path, infer_schema_length=None) for path in paths}


def analyse(plots, entry="entry", y="yield", **options):
    result = regprism.trend(plots, y, row="row", col="col", entry=entry, **options)
    return result.model, result.means


def accuracy():
    reference = pl.read_csv(SHARED / "reference/uniformity_spats.csv")
    spats = {(field, design): variance for field, design, _, variance in reference.iter_rows()}
    print("110 dummy trials   variance / SpATS's   false positives   actual / reported variance")
    for method in ("none", "federer", "shrink"):
        found = []
        for path, plots in uniformity_fields().items():
            for design in range(1, 6):
                model, means = analyse(plots, f"entry{design}", block="rep", method=method)
                error, reported = means["estimate"].var(), model["sed"][0] ** 2 / 2
                found.append(
                    (error / spats[path.stem, design], error / reported, model["p_value"][0])
                )
        ratios, p_values = np.array(found)[:, :2], np.array(found)[:, 2]
        relative, honesty = np.exp(np.log(ratios).mean(axis=0))
        print(f"{method:<18} {relative:18.3f} {np.mean(p_values < 0.05):17.1%} {honesty:28.3f}")


def patches(row, col, random, count, likeness=(0.8, 0.8)):
    """Plots x fields of unit variance, with correlations that fall by `likeness` with each step."""
    down, across = (
        np.linalg.cholesky(each ** np.abs(np.subtract.outer(lines, lines)))
        for each, lines in zip(likeness, map(np.arange, (row.max(), col.max())), strict=True)
    )
    fields = down @ random.standard_normal((count, len(down), len(across))) @ across.T
    return fields[:, row - 1, col - 1].T


def null():
    print(f"False positives at 5% in {NULL_TRIALS} simulated trials (and undefined p-values)")
    for name, entry, options in (
        ("cochran.crd", "trt", {}),
        ("cochran.crd", "trt", {"method": "federer"}),
        ("federer.diagcheck", "gen", {}),
        ("federer.diagcheck", "gen", {"checks": ["G121", "G122"]}),
        ("federer.diagcheck", "gen", {"random_entries": False}),
        ("federer.diagcheck", "gen", {"method": "federer"}),
    ):
        plots = pl.read_csv(SHARED / f"data/trials/{name}.csv").select("row", "col", entry)
        row, col = plots["row"].to_numpy(), plots["col"].to_numpy()
        random = np.random.default_rng(0)
        soils = {
            "flat": np.zeros((len(row), 1)),
            "patchy": 1.5 * patches(row, col, random, NULL_TRIALS),
            "sloping": (1.5 * row / row.std() + ((col - col.mean()) / col.std()) ** 2)[:, None],
        }
        line = f"{name:<18} {options or 'default'!s:<29}"
        for soil, ground in soils.items():
            y = pl.DataFrame(ground + random.standard_normal((len(row), NULL_TRIALS)))
            result = regprism.trend(
                plots.hstack(y), y.columns, row="row", col="col", entry=entry, **options
            )
            p_values = result.model["p_value"].drop_nulls()
            line += f" {soil} {(p_values < 0.05).mean():5.1%} ({NULL_TRIALS - len(p_values)})"
        print(line, flush=True)


def spats_seconds(paths):
    if not shutil.which("Rscript"):
        return None
    with tempfile.TemporaryDirectory() as folder:
        script = Path(folder) / "spats.R"
        script.write_text(SPATS)
        run = subprocess.run(["Rscript", script, *paths], capture_output=True, text=True)
    return None if run.returncode else np.mean([float(each) for each in run.stdout.split()])


def speed():
    fields = uniformity_fields()
    theirs = spats_seconds(fields)
    for method, target in (("shrink", 5), ("federer", None)):
        ours = seconds(
            lambda method=method: [
                analyse(plots, "entry1", block="rep", method=method) for plots in fields.values()
            ],
            repeats=2,
        )
        compare(f"trend {method}: mean of 22 fields", ours / len(fields), "SpATS", theirs, target)


def large():
    random = np.random.default_rng(0)
    row, col = np.indices((100, 50)).reshape(2, -1) + 1
    entry = random.permutation(np.arange(5000) % 2000)
    y = random.normal(size=2000)[entry] + 1.5 * patches(row, col, random, 1)[:, 0]
    y += random.normal(size=5000)
    y[random.choice(5000, 150, replace=False)] = np.nan
    plots = {"row": row, "col": col, "entry": entry, "yield": y}
    for label, options in (("fixed", {}), ("random", {"random_entries": True})):
        start = time.perf_counter()
        analyse(plots, **options)
        taken = time.perf_counter() - start
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
        verdict = "met" if taken < 60 and peak < 2 else "UNMET"
        print(
            f"trend: 5,000 plots, 2,000 {label} entries, 3% missing: {taken:.1f} s, {peak:.2f} GB"
            f"  target 60 s and 2 GB {verdict}",
            flush=True,
        )


if __name__ == "__main__":
    parts = {part.__name__: part for part in (accuracy, null, speed, large)}
    for name in sys.argv[1:] or parts:
        if name == "large" or (SHARED / "data").is_dir():
            parts[name]()
        else:
            print(f"trend {name}: skipped, as ../shared is absent")
