"""Selection on real series: choose in half of the trials, and measure in the other half.

    python benchmarks/selection.py FOLDER

FOLDER holds the data files of Kevin Wright's agridat. Without it, only the speed is measured.
"""

import sys
import time
from pathlib import Path

import numpy as np
import polars as pl

import regprism

SPLITS, DRAWS = 12, 500
# The columns that name a trial, and a breeder's weights. The first five are balanced.
SERIES = {
    "australia.soybean": (["env"], {"yield": 2, "protein": 1, "lodging": -1}),
    "steptoe.morex.pheno": (["env"], {"yield": 2, "height": -1, "hddate": -1}),
    "ars.earlywhitecorn96": (["loc"], {"yield": 2, "moisture": -1, "earht": -1}),
    "ortiz.tomato.yield": (["env"], {"yield": 2, "weight": 1}),
    "crossa.wheat": (["loc"], {"yield": 1}),
    "barrero.maize": (["env"], {"yield": 2, "moisture": -1, "testweight": 1}),
    "edwards.oats": (["eid"], {"yield": 2, "testwt": 1}),
    "george.wheat": (["loc", "year"], {"yield": 1}),
    "minnesota.barley.yield": (["site", "year"], {"yield": 1}),
}


def cell_means(file, trial, traits):
    plots = pl.read_csv(file, separator="\t", null_values="NA", infer_schema_length=None)
    plots = plots.with_columns(pl.col("gen").cast(str).str.replace("^CXO", "CX0"))  # two slips
    named = plots.with_columns(trial=pl.concat_str(trial, separator=" "))
    cells = named.group_by("gen", "trial", maintain_order=True).agg(pl.col(traits).mean())
    return cells.drop_nulls()


def fixed_effects(cells, entries, values, rng):
    """Each entry's effect by least squares, with a level for each trial; and draws of its error."""
    entry = cells["gen"].replace_strict(entries, range(len(entries))).to_numpy()
    trial = cells["trial"].rank("dense").to_numpy() - 1
    counts = np.zeros((len(entries), trial.max() + 1))
    counts[entry, trial] = 1
    n, by_entry, by_trial = (
        counts.sum(axis=1),
        np.bincount(entry, values),
        np.bincount(trial, values),
    )
    shares = counts / n[:, None]
    information = np.diag(counts.sum(axis=0)) - counts.T @ shares
    levels = np.linalg.lstsq(information, by_trial - shares.T @ by_entry)[0]
    effects = (by_entry - counts @ levels) / n
    residuals = values - effects[entry] - levels[trial]
    error = np.sqrt(residuals @ residuals / (len(values) - sum(counts.shape) + 1))
    # Where few entries link the years, the trials' levels are themselves uncertain.
    of_levels = rng.multivariate_normal(0 * levels, np.linalg.pinv(information, 1e-10), DRAWS)
    own = rng.standard_normal((DRAWS, len(n))) / np.sqrt(n)
    return effects, error * (own - of_levels @ shares.T)


def selected(cells, **rule):
    return regprism.series(
        cells, list(rule["index"]), entry="gen", site="trial", same_units=True, **rule
    )


def on_top(values, count):
    return np.argsort(np.argsort(-values)) < count


def one_split(cells, index, yardstick, rng):
    """The gains by raw means, by our index, and as we predicted; and the chances."""
    traits, weights = list(index), np.array(list(index.values()))
    trials = rng.permutation(cells["trial"].unique(maintain_order=True).to_numpy())
    is_first = pl.col("trial").is_in(trials[: len(trials) // 2].tolist())
    both = is_first.any().over("gen") & (~is_first).any().over("gen")
    first, second = (cells.filter(both).filter(half) for half in (is_first, ~is_first))
    result = selected(first, index=index, keep="10%")
    chosen, response = result.selection, result.response
    entries, advances = chosen["entry"].to_list(), (chosen["decision"] == "advance").to_numpy()
    later, _ = fixed_effects(second, entries, second[traits].to_numpy() @ yardstick, rng)
    means = first.group_by(entry="gen").agg(pl.col(traits).mean())
    raw = chosen.select("entry").join(means, "entry", maintain_order="left")[traits].to_numpy()
    by_raw = on_top((raw / raw.std(axis=0)) @ weights, advances.sum())
    gains = [later[kept].mean() - later.mean() for kept in (by_raw, advances)]

    # The other half is not the truth: its own error takes some true members off its top.
    own_weights = weights / response["genetic_sd"].to_numpy()
    seen, noise = fixed_effects(second, entries, second[traits].to_numpy() @ own_weights, rng)
    centre, error = chosen["index", "std_error"].to_numpy().T
    drawn = rng.normal(centre, error, noise.shape) + noise
    chances = chosen.select(
        "chance",
        implied=on_top(drawn, advances.sum()).mean(axis=0),
        observed=on_top(seen, advances.sum()),
    )
    return [*gains, response["gain"].to_numpy() @ yardstick], chances


def accuracy(folder):
    print(f"Gain of the best tenth in the other half, in genetic SDs, over {SPLITS} halvings")
    print(f"{'':<24} raw means  regprism predicted")
    every, chances = [], []
    for name, (trial, index) in SERIES.items():
        cells, rng = (
            cell_means(folder / f"{name}.txt", trial, list(index)),
            np.random.default_rng(0),
        )
        weights = np.array(list(index.values()))
        spread = selected(cells, index=index).response["genetic_sd"].to_numpy()
        yardstick = weights / spread / np.linalg.norm(weights)  # the same for every halving
        gains, found = zip(
            *(one_split(cells, index, yardstick, rng) for _ in range(SPLITS)), strict=True
        )
        every.append(np.mean(gains, axis=0))
        chances += found
        print(f"{name:<24}", *(f"{gain:9.2f}" for gain in every[-1]), flush=True)
    for name, rows in (("balanced", every[:5]), ("entries come and go", every[5:]), ("all", every)):
        raw, ours, predicted = np.mean(rows, axis=0)
        print(
            f"{name:<24} {raw:9.2f} {ours:9.2f} {predicted:9.2f}  realised {ours / predicted:.2f}"
        )
    print("Chances; what they imply for the best tenth of the other half; and what was observed")
    bands = ((pl.col("chance") * 5).floor().clip(0, 4) / 5).alias("from")
    means = pl.col("chance", "implied", "observed").mean().round(3)
    print(pl.concat(chances).group_by(bands).agg(means, pl.len()).sort("chance"))


def speed():
    print("The time of a selection, with both its tables, over that of the fits")
    rng, index = np.random.default_rng(0), {"a": 2, "b": -1, "c": 1}
    for entries, sites in ((60, 4), (200, 20), (500, 10)):
        site, rep, entry = np.indices((sites, 2, entries)).reshape(3, -1)
        traits = {
            name: rng.normal(20, 1, entries)[entry] + rng.normal(size=len(entry)) for name in index
        }
        plots = pl.DataFrame({"site": site, "rep": rep, "entry": entry, **traits})
        layout = {"entry": "entry", "site": "site", "block": "rep"}
        start = time.perf_counter()
        result = regprism.series(plots, list(index), **layout, index=index, require="b<21")
        fitted = time.perf_counter()
        result.scenario()
        share = (time.perf_counter() - fitted) / (fitted - start)
        print(
            f"{entries:>6,} entries x {sites} sites: {fitted - start:6.2f} s, and {share:.1%} more"
        )


if __name__ == "__main__":
    if sys.argv[1:]:
        accuracy(Path(sys.argv[1]))
    speed()
