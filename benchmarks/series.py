"""series beside lme4: the error of predicted cells in real series, and speed.

    python benchmarks/series.py [accuracy] [speed]

The real series are read from ../shared, and skipped if it is absent.
"""

import shutil
import subprocess
import sys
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


def speed():
    if (file := SHARED / "data" / "trials" / "george.wheat.csv").exists():
        ours = seconds(
            lambda: whole(file, "yield", entry="gen", site="loc", year="year", block="block"), 2
        )
        run = shutil.which("Rscript") and subprocess.run(
            ["Rscript", "-e", LME4, file], capture_output=True, text=True
        )
        theirs = float(run.stdout) if run and not run.returncode else None
        compare("series, 14,000 plots in 103 trials", ours, "lme4, one stage", theirs, 5)


if __name__ == "__main__":
    for name in sys.argv[1:] or ["accuracy", "speed"]:
        {"accuracy": accuracy, "speed": speed}[name]()
