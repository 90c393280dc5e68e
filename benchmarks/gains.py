"""How near the gains in NPS come to the truth, and how often their intervals hold it.

    python benchmarks/gains.py [RUNS]

The three figures in each line are for a must-have, a delighter and a straight driver.
"""

import sys
from pathlib import Path

import numpy as np
import polars as pl

sys.path.insert(0, str(Path(__file__).parent.parent / "tests"))
from simulations import BENT, CEILING, ELEVEN, EVEN, World, gain_errors
from surveys import blanked

RUNS = int(sys.argv[1]) if len(sys.argv) > 1 else 100


def weighted(frame, rng):
    """The satisfied are likelier to answer."""
    chance = (frame["y"].to_numpy() + 3) / 13
    return frame.with_columns(w=1 / chance).filter(rng.random(len(frame)) < chance), {
        "weights": "w"
    }


def clustered(frame, rng):
    """Each person gives one to three identical rows."""
    people = np.repeat(np.arange(len(frame)), rng.integers(1, 4, len(frame)))
    return frame[people].with_columns(person=pl.Series(people)), {"cluster": "person"}


def with_gaps(frame, rng):
    return blanked(frame, frame.columns[1:], 0.1, seed=rng.integers(1 << 30)), {}


def report(setting, errors, covered):
    bias = ", ".join(f"{each:+.2f}" for each in errors.mean(axis=0))
    doubt = errors.std(axis=0).max() / np.sqrt(len(errors))
    held = ", ".join(f"{each:.0%}" for each in covered.mean(axis=0))
    print(f"{setting:<30} mean error {bias} (± {doubt:.2f}); covered {held}", flush=True)


for printed, kind in ((False, "latent"), (True, "printed")):
    for name, shares in (("ceiling", CEILING), ("even", EVEN)):
        world = World(shares, ELEVEN, printed=printed, bent=BENT)
        report(f"{kind}, {name}, 1,500 rows", *gain_errors(world, 1500, RUNS))
world = World(CEILING, ELEVEN, bent=BENT)
for design in (weighted, clustered, with_gaps):
    report(f"latent, ceiling, {design.__name__}", *gain_errors(world, 1500, RUNS // 2, design))
for rows in (50, 300):
    report(f"latent, ceiling, {rows} rows", *gain_errors(world, rows, RUNS))
