"""series beside lme4: the error of predicted cells in real series, and speed.

    python benchmarks/series.py [accuracy] [speed] [programme]

The real series are read from ../shared, and skipped if it is absent.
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

SHARED = Path(__file__).parents[2] / "shared"
LME4 = (
    "library(lme4); d <- read.csv(commandArgs(TRUE)); d$trial <- paste(d$loc, d$year); "
    "cat(system.time(lmer(yield ~ trial + (1 | trial:block) + (1 | gen) + (1 | gen:loc) + "
    "(1 | gen:year) + (1 | gen:trial), d))[['elapsed']])"
)


def held_back_error(file):
    """The mean squared error of predicting each fold from the others."""
    table, misses = pl.read_csv(file, schema_overrides={"entry": str, "trial": str}), []
    for fold in table["fold"].unique():
        result = regprism.series(
            table.filter(pl.col("fold") != fold), "y", entry="entry", site="trial"
        )
        both = table.filter(fold=fold).join(result.cells, ["entry", "trial"])
        misses.append(both["y"] - both["estimate"])
    return (pl.concat(misses) ** 2).mean()


def accuracy():
    if not (reference := SHARED / "reference" / "series_lme4.csv").exists():
        return print("The real series are absent: skipped.")
    print("Squared error of predicted cells, over lme4's (target: at most 1.08 in each)")
    ratios = []
    for name, _, theirs in pl.read_csv(reference).iter_rows():
        ratios.append(held_back_error(SHARED / "data" / "series" / f"{name}.csv") / theirs)
        print(f"{name:<28} {ratios[-1]:.3f}", flush=True)
    print(f"{'Geometric mean':<28} {np.exp(np.log(ratios).mean()):.3f}  target 0.88")


def whole(*arguments, **options):
    return dict(regprism.series(*arguments, **options).tables)


def beside_lme4(job, file, target):
    ours = seconds(
        lambda: whole(file, "yield", entry="gen", site="loc", year="year", block="block"), 2
    )
    run = shutil.which("Rscript") and subprocess.run(
        ["Rscript", "-e", LME4, file], capture_output=True, text=True
    )
    theirs = float(run.stdout) if run and not run.returncode else None
    compare(job, ours, "lme4, one stage", theirs, target)


def speed():
    if (file := SHARED / "data" / "trials" / "george.wheat.csv").exists():
        beside_lme4("series, 14,000 plots in 103 trials", file, 5)


def synthetic_programme(entries=4000, sites=25, years=8):
    """Each entry stays up to three years, and is in about 18 trials, on one or two plots."""
    rng = np.random.default_rng(0)
    first = np.arange(entries) * years // entries
    age = np.arange(years) - first[:, None]
    stays = (age >= 0) & (age < rng.integers(1, 4, (entries, 1)))
    entry, site, year = np.nonzero(stays[:, None] & (rng.random((entries, sites, years)) < 0.39))
    y = 50 + 5 * rng.normal(size=(sites, years))[site, year] + 0.3 * first[entry]
    y += 2 * rng.normal(size=entries)[entry] + rng.normal(size=len(entry))
    y += rng.normal(size=(entries, sites))[entry, site] + rng.normal(size=age.shape)[entry, year]
    cells = pl.DataFrame({"gen": entry, "loc": site, "year": 2015 + year, "yield": y})
    second = cells.filter(rng.random(cells.height) < 2 / 3)
    plots = pl.concat([cells.with_columns(block=1), second.with_columns(block=2)])
    return plots.with_columns(pl.col("yield") + 2 * rng.normal(size=plots.height))


def programme():
    plots = synthetic_programme()
    with tempfile.TemporaryDirectory() as folder:
        plots.write_csv(file := Path(folder) / "programme.csv")
        beside_lme4(f"series, {plots.height:,} plots of 4,000 entries in 200 trials", file, 12)


if __name__ == "__main__":
    for name in sys.argv[1:] or ["accuracy", "speed", "programme"]:
        {"accuracy": accuracy, "speed": speed, "programme": programme}[name]()
