"""Whether series is fair to checks, keeps the progress of years, and finds nothing in noise.

    python benchmarks/series_verdicts.py [checks] [progress] [places] [units]

The real series are read from ../shared, and skipped if it is absent.
"""

import sys
from pathlib import Path

import numpy as np
import polars as pl

from regprism import series

DATA = Path(__file__).parents[2] / "shared" / "data"


def synthetic(rng, worth, sites=4, years=1, reps=2, at_site=0.0, in_trial=0.0):
    """Plots with an error of 1, of every entry in every trial."""
    shape = len(worth), sites, years, reps
    y = 20 + worth[:, None, None, None] + 3 * rng.normal(size=(sites, years, 1))
    y = y + at_site * rng.normal(size=(*shape[:2], 1, 1)) + rng.normal(size=shape)
    y = y + in_trial * rng.normal(size=(*shape[:3], 1))
    names = dict(
        zip(["entry", "site", "year", "rep"], np.indices(shape).reshape(4, -1), strict=True)
    )
    return pl.DataFrame(names | {"y": y.ravel()})


def analysed(plots, **options):
    block = "rep" if plots["rep"].max() else None
    return series(plots, "y", entry="entry", site="site", year="year", block=block, **options)


def against_elite_checks(runs, lead=2.0):
    """The bias of the differences from the checks, in genetic SDs, and their coverage."""
    rng, found = np.random.default_rng(0), []
    for _ in range(runs):
        worth = np.append([lead] * 3, rng.normal(size=30))
        plots = synthetic(rng, worth, sites=3, in_trial=1.2)
        means = analysed(plots, checks=["0", "1", "2"]).means.filter(~pl.col("check"))
        truth = pl.Series(worth[means["entry"].cast(int)] - lead)
        covered = (means["difference_ci_lower"] < truth) & (truth < means["difference_ci_upper"])
        found.append([(means["difference"] - truth).mean(), covered.mean()])
    return np.mean(found, axis=0)


def recovered(table, planted):
    """The share of a planted gain per year that shows in `genetic_gain`, and in the means."""
    table = table.with_columns(first=pl.col("year").min().over("entry"))
    first = table.select(pl.col("entry").cast(str), "first").unique()
    found = []
    for gain in (0, planted):
        lifted = table.with_columns(pl.col("y") + gain * (pl.col("first") - pl.col("first").mean()))
        result = series(lifted, "y", entry="entry", site="site", year="year")
        means = result.means.join(first, "entry")
        slope = np.polyfit(means["first"], means["estimate"], 1)[0]
        found.append([result.model["genetic_gain"][0], slope])
    return np.diff(found, axis=0)[0] / planted


def with_places(runs, genetic=0.0, **world):
    """The share of series in which some entry is ahead in places."""
    rng, found = np.random.default_rng(0), 0
    for _ in range(runs):
        means = analysed(synthetic(rng, genetic * rng.normal(size=30), **world)).means
        found += (means["standing"] == "ahead in places").any()
    return found / runs


def checks():
    bias, covered = against_elite_checks(100)
    print(f"Checks 2 SD better: bias {bias:+.2f} SD (target 0.2), coverage {covered:.1%}")


def progress():
    if not (file := DATA / "series" / "george.wheat.csv").exists():
        return print("George's wheat is absent: skipped.")
    table = pl.read_csv(file, infer_schema_length=None).with_columns(
        year=pl.col("trial").str.head(4).cast(int), site=pl.col("trial").str.slice(5)
    )
    reported, in_means = recovered(table.drop("trial"), 0.015 * table["y"].mean())
    print(
        f"1.5% a year, planted in George's wheat: {reported:.1%} reported, {in_means:.1%} in means"
    )


def places():
    print("Series with an entry ahead in places, where sites do not matter (target 10%)")
    for name, world in {
        "noise, errors unknown": {"reps": 1},
        "noise, errors known": {},
        "entries differ, alike everywhere": {"genetic": 0.7},
        "and by luck from trial to trial": {"genetic": 0.7, "years": 3, "in_trial": 0.7},
    }.items():
        print(f"  {name:<36} {with_places(50, **world):.0%}", flush=True)
    print(f"  {'where they do matter':<36} {with_places(50, 0.7, years=3, at_site=1):.0%}")


def units():
    """Each trial of the real series in turn is divided by 2.54."""
    from regprism.analyses.series.fit.guards import TrialScales

    named = total = 0
    for file in sorted(DATA.glob("series/*.csv")):
        table = pl.read_csv(file, infer_schema_length=None).pivot(
            "trial", index="entry", values="y"
        )
        values = table.drop("entry").to_numpy().astype(float)
        count = values.shape[1]
        caught = [
            TrialScales.of(values / (1 + 1.54 * row)).is_doubtful @ row for row in np.eye(count)
        ]
        named, total = named + TrialScales.of(values).is_doubtful.sum(), total + count
        print(f"{file.stem:<28} {np.mean(caught):.0%} of {count} converted trials are named")
    print(f"As they are, {named} of {total} real trials are named")


if __name__ == "__main__":
    for name in sys.argv[1:] or ["checks", "progress", "places", "units"]:
        {"checks": checks, "progress": progress, "places": places, "units": units}[name]()
