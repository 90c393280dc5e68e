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

SPLITS, DRAWS = 40, 500
# The columns that name a trial, and a breeder's weights.
BALANCED = {
    "australia.soybean": (["loc", "year"], {"yield": 2, "protein": 1, "lodging": -1}),
    "steptoe.morex.pheno": (["env"], {"yield": 2, "height": -1, "hddate": -1}),
    "ars.earlywhitecorn96": (["loc"], {"yield": 2, "moisture": -1, "earht": -1}),
    "ortiz.tomato.yield": (["env"], {"yield": 2, "weight": 1}),
    "crossa.wheat": (["loc"], {"yield": 1}),
}
CHANGING = {
    "barrero.maize": (["loc", "year"], {"yield": 2, "moisture": -1, "testweight": 1}),
    "edwards.oats": (["loc", "year"], {"yield": 2, "testwt": 1}),
    "george.wheat": (["loc", "year"], {"yield": 1}),
    "minnesota.barley.yield": (["site", "year"], {"yield": 1}),
}
MORE = {
    "acorsi.grayleafspot": (["env"], {"y": -1}),
    "belamkar.augmented": (["loc"], {"yield": 1}),
    "besag.met": (["county"], {"yield": 1}),
    "buntaran.wheat": (["loc"], {"yield": 1}),
    "dasilva.maize": (["env"], {"yield": 1}),
    "lavoranti.eucalyptus": (["loc"], {"height": 1}),
    "lillemo.wheat": (["env"], {"score": -1}),
    "lin.superiority": (["loc"], {"yield": 1}),
    "lin.unbalanced": (["loc"], {"yield": 1}),
    "omer.sorghum": (["env"], {"yield": 1}),
    "perry.springwheat": (["env"], {"yield": 1}),
    "vaneeuwijk.fusarium": (["strain", "year"], {"y": -1}),
}


def cell_means(file, trial, traits, with_years):
    plots = pl.read_csv(file, separator="\t", null_values="NA", infer_schema_length=None)
    plots = plots.with_columns(pl.col("gen").cast(str).str.replace("^CXO", "CX0"))  # two slips
    name = pl.concat_str(trial, separator=" ")
    where = {"site": trial[0], "year": "year"} if with_years and "year" in trial else {"site": name}
    cells = plots.group_by("gen", trial=name, **where, maintain_order=True)
    return cells.agg(pl.col(traits).mean()).drop_nulls()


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
    where = {name: name for name in ("site", "year") if name in cells.columns}
    return regprism.series(
        cells.drop("trial"), list(rule["index"]), entry="gen", same_units=True, **where, **rule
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
        "entry",
        "chance",
        implied=on_top(drawn, advances.sum()).mean(axis=0),
        observed=on_top(seen, advances.sum()),
    )
    return [*gains, response["gain"].to_numpy() @ yardstick], chances


def halvings(folder, series, with_years=True):
    """Prints the gains, and returns the chances."""
    every, chances = [], []
    for name, (trial, index) in series.items():
        cells = cell_means(folder / f"{name}.txt", trial, list(index), with_years)
        weights, rng = np.array(list(index.values())), np.random.default_rng(0)
        spread = selected(cells, index=index).response["genetic_sd"].to_numpy()
        yardstick = weights / spread / np.linalg.norm(weights)  # the same for every halving
        gains, found = zip(
            *(one_split(cells, index, yardstick, rng) for _ in range(SPLITS)), strict=True
        )
        every.append(np.mean(gains, axis=0))
        chances.append(pl.concat(found).with_columns(series=pl.lit(name)))
        print(f"{name:<24}", *(f"{gain:9.2f}" for gain in every[-1]), flush=True)
    raw, ours, predicted = np.mean(every, axis=0)
    print(f"{'mean':<24} {raw:9.2f} {ours:9.2f} {predicted:9.2f}  realised {ours / predicted:.2f}")
    return pl.concat(chances)


def calibration(chances):
    """An entry returns in every halving, so the errors take each entry as a cluster."""
    band = (pl.col("chance") * 5).floor().clip(0, 4)
    excess = pl.col("implied") - pl.col("observed")
    by_entry = (
        chances.with_columns(band=band)
        .with_columns(excess=excess, luck=excess - excess.mean().over("band"))
        .group_by("band", "series", "entry")
        .agg(pl.col("chance", "implied", "observed", "excess", "luck").sum(), n=pl.len())
    )
    n = pl.col("n").sum()
    bands = by_entry.group_by("band").agg(
        pl.col("chance", "implied", "observed", "excess").sum() / n,
        n,
        std_error=pl.col("luck").pow(2).sum().sqrt() / n,
    )
    return bands.sort("band").drop("band").with_columns(pl.selectors.float().round(3))


def accuracy(folder):
    print(f"Gain of the best tenth in the other half, in genetic SDs, over {SPLITS} halvings")
    print(f"{'':<24} raw means  regprism predicted")
    balanced, changing, more = (halvings(folder, series) for series in (BALANCED, CHANGING, MORE))
    print("Where entries come and go, but `year` is not given")
    undated = halvings(folder, CHANGING, with_years=False)
    print("Chances; what they imply for the best tenth of the other half; and what was observed")
    for name, chances in {
        "the first nine series": [balanced, changing],
        "the twelve more": [more],
        "all": [balanced, changing, more],
        "entries come and go": [changing],
        "likewise, without `year`": [undated],
    }.items():
        print(name, calibration(pl.concat(chances)))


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
