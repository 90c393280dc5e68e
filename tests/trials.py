"""Simulated field trials."""

import numpy as np
import polars as pl

import regprism


def trial(rows=12, cols=8, entries=24, seed=0, effect=1.0, soil=1.0):
    """Replicates are bands of rows, and each row is an incomplete block."""
    random = np.random.default_rng(seed)
    row, col = np.indices((rows, cols)).reshape(2, -1) + 1
    entry = np.concatenate([random.permutation(entries) for _ in range(rows * cols // entries)])
    truth = effect * random.normal(size=entries)[entry]
    ground = soil * (2 * np.sin(col / 2) + 0.3 * row + np.cos(row / 2 + col / 3))
    return pl.DataFrame(
        {
            "row": row,
            "col": col,
            "rep": np.arange(rows * cols) // entries + 1,
            "iblock": (row - 1) % max(entries // cols, 1),
            "entry": [f"G{code + 1}" for code in entry],
            "stand": random.normal(100, 5, rows * cols),
            "truth": truth,
            "ground": ground,
            "y": 20 + truth + ground + random.normal(0, 0.5, rows * cols),
        }
    )


def augmented(rows=12, cols=9, seed=0, effect=1.0, soil=1.0):
    """Two checks on every third diagonal, and a single plot of each other entry."""
    plots = trial(rows, cols, rows * cols, seed, effect, soil)
    check = (pl.col("row") + pl.col("col")) % 3 == 0
    return plots.with_columns(
        entry=pl.when(check).then(pl.format("C{}", pl.col("row") % 2)).otherwise("entry"),
        y=pl.col("y") - pl.col("truth") * check,
        truth=pl.col("truth") * ~check,
    )


def split_plot(blocks=4, entries=3, doses=(0, 30, 60, 120), seed=0, whole=1.0):
    """Each row is an entry's whole plot, with the doses along it. Only the ground differs."""
    random = np.random.default_rng(seed)
    mains = np.concatenate([random.permutation(entries) for _ in range(blocks)])
    row, col = np.indices((len(mains), len(doses))).reshape(2, -1)
    return pl.DataFrame(
        {
            "row": row + 1,
            "col": col + 1,
            "rep": row // entries + 1,
            "entry": [f"G{code + 1}" for code in mains[row]],
            "dose": np.concatenate([random.permutation(doses) for _ in mains]),
            "y": 20 + whole * random.normal(size=len(mains))[row] + random.normal(size=len(row)),
        }
    )


def network(sites=4, entries=24, reps=3, seed=0, effect=1.0, local=0.0):
    """A series in complete blocks, each a row. `local` is the spread of entry x site."""
    random = np.random.default_rng(seed)
    site, rep, col = np.indices((sites, reps, entries)).reshape(3, -1)
    entry = np.concatenate([random.permutation(entries) for _ in range(sites * reps)])
    truth = effect * random.normal(size=entries)[entry]
    place = (
        random.normal(size=sites)[site] + local * random.normal(size=(sites, entries))[site, entry]
    )
    return pl.DataFrame(
        {
            "site": [chr(ord("A") + code % 26) * (code // 26 + 1) for code in site],
            "rep": rep + 1,
            "row": rep + 1,
            "col": col + 1,
            "entry": [f"G{code + 1}" for code in entry],
            "truth": truth,
            "y": 20 + truth + place + random.normal(size=len(site)),
        }
    )


def without(plots, *numbers):
    """Those plots with no yield."""
    lost = pl.int_range(pl.len()).is_in(numbers)
    return plots.with_columns(y=pl.when(~lost).then("y"))


def analyse(plots, y="y", **options):
    return regprism.trend(plots, y, **{"row": "row", "col": "col", "entry": "entry", **options})


def by_entry(result, column="estimate"):
    return result.means.sort("entry")[column].to_numpy()
