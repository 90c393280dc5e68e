"""`trend`: accuracy on uniformity trials, false positives on simulated ones, and speed.

    python benchmarks/trend.py [speed] [large] [accuracy] [blups] [null] [split]

Without a word it runs the first two, which time it beside SpATS.

Uniformity trials are real fields sown to one variety, with dummy entries: every true difference
is 0, so the variance of the estimated means is their error. They and the published layouts are
other people's data, read from ../shared; without that folder those parts are skipped.
"""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import polars as pl
from timing import compare, seconds

import regprism

SHARED = Path(__file__).parent.parent.parent / "shared"
NULL_TRIALS, PLANTINGS = 500, 5
PLANTED = (0.3, 1.0)  # genetic variances, over the field's effective error variance
SPATS = """
suppressMessages(library(SpATS))
for (path in commandArgs(TRUE)) {
  d <- read.csv(path)
  d <- transform(d, R = factor(row), C = factor(col), rep = factor(rep), entry = factor(entry1))
  segments <- pmin(c(nlevels(d$C), nlevels(d$R)) %/% 2 * 2, 40)
  cat(system.time(SpATS("yield", "entry",
    spatial = ~ PSANOVA(col, row, nseg = segments, nest.div = 2),
    fixed = if (nlevels(d$rep) > 1) ~ rep,
    random = ~ R + C, data = d, control = list(monitoring = 0)))[["elapsed"]], "")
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


def planted(plots, ratio, random):
    """Four checks on a sixth of the plots, and a single plot of each other entry."""
    model, means = analyse(plots, "entry1", block="rep")
    error = means["n"].mean() * model["sed"][0] ** 2 / 2
    place = random.permutation(plots.height)
    entry = np.where(place < plots.height // 6, place % 4, place)
    effects = random.normal(0, np.sqrt(ratio * error), plots.height)
    sown = plots.select("row", "col", entry=entry, y=plots["yield"] + effects[entry])
    return sown, effects + plots["yield"].mean()


def blups():
    print("Planted   heritability   BLUPs' r^2   most LSD / SED   coverage: means, against checks")
    random, fields = np.random.default_rng(0), list(uniformity_fields().values())
    for ratio in PLANTED:
        found = []
        for plots in fields * PLANTINGS:
            sown, truth = planted(plots.drop_nulls("yield"), ratio, random)
            model, means = analyse(sown, y="y", checks=[0, 1, 2, 3])
            new = means.filter(~pl.col("check"))
            new = new.with_columns(truth=truth[new["entry"].cast(int)])
            lead = pl.col("truth") - truth[:4].mean()
            figures = new.select(
                r2=pl.corr("estimate", "truth") ** 2,
                means=pl.col("truth").is_between("ci_lower", "ci_upper").mean(),
                leads=lead.is_between("difference_ci_lower", "difference_ci_upper").mean(),
            )
            found.append(
                (
                    *model.select("heritability", pl.col("lsd") / pl.col("sed")).row(0),
                    *figures.row(0),
                )
            )
        heritability, _, accuracy, of_means, of_leads = np.mean(found, axis=0)
        print(
            f"{ratio:7} {heritability:14.3f} {accuracy:12.3f} {np.max(found, axis=0)[1]:16.2f} "
            f"{of_means:17.1%} {of_leads:15.1%}",
            flush=True,
        )


def split():
    """Yates's oats as the layout, with no effect of the varieties."""
    print(f"Split plots: false positives at 5% in {NULL_TRIALS} simulated trials")
    plots = pl.read_csv(SHARED / "data/trials/yates.oats.csv").drop("yield")
    row, col, random = plots["row"].to_numpy(), plots["col"].to_numpy(), np.random.default_rng(0)
    whole = plots.select(pl.struct("block", "gen").rank("dense"))[:, 0].to_numpy() - 1
    soils = {
        "whole plots": random.standard_normal((whole.max() + 1, NULL_TRIALS))[whole],
        "patchy": 1.5 * patches(row, col, random, NULL_TRIALS),
    }
    places = {"row": "row", "col": "col"}
    for name, options in {
        "declared": {"factors": "nitro", "main_plot": "gen", **places},
        "entries alone": places,
        "factors, no coordinates": {"factors": "nitro"},
    }.items():
        line = f"{name:<24}"
        for soil, ground in soils.items():
            y = pl.DataFrame(ground + random.standard_normal(ground.shape))
            result = regprism.trend(
                plots.hstack(y), y.columns, entry="gen", block="block", **options
            )
            line += f" {soil} {(result.model['p_value'] < 0.05).mean():5.1%}"
        print(line, flush=True)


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
    for method, target in (("shrink", 10), ("federer", None)):
        ours = seconds(
            lambda method=method: [
                analyse(plots, "entry1", block="rep", method=method) for plots in fields.values()
            ],
            repeats=2,
        )
        compare(f"trend {method}: mean of 22 fields", ours / len(fields), "SpATS", theirs, target)


def simulated(rows, cols, entries, lost):
    random, count = np.random.default_rng(0), rows * cols
    row, col = np.indices((rows, cols)).reshape(2, -1) + 1
    entry = random.permutation(np.arange(count) % entries)
    y = random.normal(size=entries)[entry] + 1.5 * patches(row, col, random, 1)[:, 0]
    plots = pl.DataFrame({"row": row, "col": col, "rep": 1, "entry1": entry})
    plots = plots.with_columns(pl.Series("yield", y + random.normal(size=count)))
    return plots.filter(random.permutation(count) >= lost * count)


def large():
    plots = simulated(100, 50, 2500, 0.05)
    with tempfile.TemporaryDirectory() as folder:
        plots.write_csv(path := Path(folder) / "large.csv")
        theirs = spats_seconds([path])
    ours = seconds(lambda: analyse(plots, "entry1"), repeats=2)
    compare("trend: 5,000 plots, 2,500 entries, 5% lost", ours, "SpATS", theirs, 5)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (speed, large, accuracy, blups, null, split)}
    for name in sys.argv[1:] or ("speed", "large"):
        if name == "large" or (SHARED / "data").is_dir():
            parts[name]()
        else:
            print(f"trend {name}: skipped, as ../shared is absent")
