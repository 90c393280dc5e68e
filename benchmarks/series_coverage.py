"""How often series' intervals hold the truth, in simulated series: unbalanced, with unequal errors.

python benchmarks/series_coverage.py [RUNS]
"""

import sys

import numpy as np
import polars as pl

from regprism import series


def simulated(rng, entries=30, sites=4, years=3, sown=0.6, genetic=1.0, reps=3, odd=False):
    """Plots, each entry's true worth, and its true value in each trial.

    The first two entries are in every trial. An `odd` world is unlike the model: heavy tails,
    sites that fall along a gradient, and entries that spread more in better trials.
    """

    def draw(*shape):
        return rng.standard_t(5, shape) * 0.6**0.5 if odd else rng.normal(size=shape)

    worth, at_site = genetic * draw(entries), 0.5 * draw(entries, sites)
    if odd:
        at_site = 0.35 * (draw(entries, sites) + np.outer(draw(entries), draw(sites)))
    in_year, level = 0.4 * draw(entries, years), rng.normal(size=(sites, years))
    cells = worth[:, None, None] + at_site[:, :, None] + in_year[:, None]
    cells += 0.5 * draw(entries, sites, years)
    cells = 20 + 3 * level + cells * (1 + 0.15 * level if odd else 1)
    present = rng.random(cells.shape) < sown
    present[:2] = True
    entry, site, year = (np.repeat(each, reps) for each in np.nonzero(present))
    rep = np.arange(len(entry)) % reps
    spread = rng.lognormal(0.3, 0.5, (sites, years))[site, year]
    y = cells[entry, site, year] + rng.normal(size=(sites, years, reps))[site, year, rep]
    y += spread * draw(len(y))
    plots = pl.DataFrame({"entry": entry, "site": site, "year": year, "rep": rep, "y": y})
    return plots, worth, cells


WORLDS = {
    "30 entries, 4 sites x 3 years, 60% sown": {},
    "the same, unlike the model": {"odd": True},
    "the same, a third of the entries' spread": {"genetic": 0.35},
    "12 entries, 3 sites x 2 years, 80% sown": {"entries": 12, "sites": 3, "years": 2, "sown": 0.8},
    "100 entries, 5 sites x 2 years, 30% sown": {
        "entries": 100,
        "sites": 5,
        "years": 2,
        "sown": 0.3,
    },
    "30 entries, one plot each: no known error": {"reps": 1},
}


def coverage(world, runs):
    """Of the differences between entries, and of the cells."""
    rng, found = np.random.default_rng(0), []
    for _ in range(runs):
        plots, worth, truth = simulated(rng, **world)
        block = "rep" if plots["rep"].max() else None
        result = series(plots, "y", entry="entry", site="site", year="year", block=block)
        pairs, cells = result.comparisons, result.cells
        difference = worth[pairs["entry"].cast(int)] - worth[pairs["other"].cast(int)]
        held = (pairs["ci_lower"].to_numpy() < difference) & (
            difference < pairs["ci_upper"].to_numpy()
        )
        # A trial's level includes the mean of its blocks, so cells are compared within trials.
        miss = (
            truth[tuple(cells.select("entry", "site", "year").cast(int).to_numpy().T)]
            - cells["estimate"].to_numpy()
        )
        off = cells.with_columns(miss=miss).select(
            (pl.col("miss") - pl.col("miss").mean().over("trial")).abs() / pl.col("std_error")
        )
        found.append((held.mean(), (off.to_series() < 1.96).mean()))
    return np.mean(found, axis=0)


if __name__ == "__main__":
    runs = int(sys.argv[1]) if sys.argv[1:] else 50
    print(f"95% intervals, {runs} runs each{'':<18} differences   cells")
    for name, world in WORLDS.items():
        print(f"{name:<46}", *(f"{rate:8.1%}" for rate in coverage(world, runs)), flush=True)
