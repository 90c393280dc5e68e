"""`change` beside statsmodels' Oaxaca-Blinder. With `coverage`, its intervals in simulation."""

import sys
from pathlib import Path

import numpy as np
from statsmodels.stats.oaxaca import OaxacaBlinder
from timing import compare, seconds

import regprism

sys.path.insert(0, str(Path(__file__).parent.parent / "tests"))
from trackers import DRIVERS, coverage

SETTINGS = {
    "plain": {},
    "weights": {"weights": True},
    "gaps": {"gaps": True},
    "a panel": {"panel": True},
    "all three": {"weights": True, "gaps": True, "panel": True},
}


def speed(rows=100_000, drivers=20, resamples=200):
    rng = np.random.default_rng(0)
    wave = rng.integers(0, 2, rows)
    latent = 0.6 * rng.normal(size=(rows, 1)) + 0.8 * rng.normal(size=(rows, drivers))
    latent += np.outer(wave, rng.normal(0.05, 0.1, drivers))
    x = 1.0 + np.digitize(latent, [-1.5, -0.7, 0.1, 1])
    y = 1.0 + np.digitize(
        latent @ rng.uniform(0, 0.15, drivers) + rng.normal(size=rows), [-2, -1, 0, 1]
    )
    data = {"wave": wave, "y": y, **{f"x{k}": column for k, column in enumerate(x.T)}}
    found = {}

    def ours():
        found["ours"] = dict(regprism.change(data, "y", between="wave").tables)["changes"]

    def theirs():
        model = OaxacaBlinder(y, np.column_stack([wave, x]), 0, hasconst=False)
        found["theirs"] = model.two_fold(std=True, n=resamples).params

    job = f"change, {rows:,} rows x {drivers} drivers, with errors"
    compare(job, seconds(ours, 5), f"statsmodels, {resamples} resamples", seconds(theirs, 1), 100)
    apart = abs(found["ours"]["explained"][0]) - abs(found["theirs"][1])
    print(f"The explained totals differ by {abs(apart):.1e}.")


def intervals(runs):
    print(f"Coverage of 95% intervals in {runs} trackers of 600 rows a wave")
    print(" " * 10 + "".join(f"{name:>12}" for name in ("change", *DRIVERS, "unexplained")))
    for name, setting in SETTINGS.items():
        print(
            f"{name:<10}" + "".join(f"{each:12.1%}" for each in coverage(runs, **setting)),
            flush=True,
        )


if __name__ == "__main__":
    if sys.argv[1:2] == ["coverage"]:
        intervals(int(sys.argv[2]) if sys.argv[2:] else 400)
    else:
        speed()
