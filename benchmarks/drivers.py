"""Key drivers: speed beside ls-spa and R's relaimpo, and how often the intervals hold.

    python benchmarks/drivers.py [speed] [coverage]

The City of Austin's airport survey is timed if it is in ../shared. All other data are synthetic.
"""

import argparse
import shutil
import subprocess
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl
from timing import compare, python, seconds

import regprism
from regprism.numerics.importance.game import Game
from regprism.numerics.importance.shapley import shapley
from regprism.parallel import CORES, one_blas_thread

ROWS = 2000
RELAIMPO = """
if (!requireNamespace("relaimpo", quietly = TRUE)) quit()
fit <- lm(y ~ ., read.csv("{path}"))
cat(system.time(relaimpo::{call})[["elapsed"]])
"""


def survey(rows, drivers, rng, halo=0.4, explained=0.5):
    """Ratings from 1 to 5 that share a halo. A third of the drivers have no effect of their own."""
    latent = np.sqrt(1 - halo) * rng.normal(size=(rows, drivers))
    latent += np.sqrt(halo) * rng.normal(size=(rows, 1))
    x = np.clip(np.round(3.5 + latent), 1, 5)
    signal = x[:, : drivers - drivers // 3] @ np.geomspace(1, 0.2, drivers - drivers // 3)
    signal = (signal - signal.mean()) / signal.std()
    y = np.sqrt(explained) * signal + np.sqrt(1 - explained) * rng.normal(size=rows)
    return pl.DataFrame(x).with_columns(y=np.clip(np.round(3.5 + y), 1, 5))


def ours(frame, **options):
    def job():
        return regprism.drivers(frame, "y", **options)

    job()  # loads the compiled kernels
    return seconds(job, 5)


def ls_spa_seconds(frame):
    try:
        from ls_spa import ls_spa
    except ImportError:
        return None
    centred = frame.to_numpy() - frame.to_numpy().mean(axis=0)
    x, y = centred[:, :-1], centred[:, -1]
    # Its matrices are small, so BLAS's threads only slow it. It gets the cores as processes.
    with one_blas_thread():
        return min(
            seconds(partial(ls_spa, x, x, y, y, tolerance=0.001, n_jobs=jobs), 2)
            for jobs in (1, CORES)
        )


def relaimpo_seconds(frame, call):
    if not shutil.which("Rscript"):
        return None
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "survey.csv")
        frame.write_csv(path)
        script = RELAIMPO.format(path=path.as_posix(), call=call)
        ran = subprocess.run(["Rscript", "-e", script], capture_output=True, text=True, check=True)
    return float(ran.stdout) if ran.stdout else None


def speed():
    rng = np.random.default_rng(0)
    for drivers, kind, target in ((30, "exact", 2), (60, "sampled", 20)):
        frame = survey(ROWS, drivers, rng)
        mine, theirs = ours(frame, bootstrap=0), ls_spa_seconds(frame)
        compare(f"{drivers} drivers, {kind}", mine, "ls-spa at 0.001", theirs, target)
    for drivers, resamples, call in (
        (17, 0, 'calc.relimp(fit, type = "lmg")'),
        (10, 1000, 'boot.relimp(fit, b = 1000, type = "lmg")'),
    ):
        frame = survey(ROWS, drivers, rng)
        mine, theirs = ours(frame, bootstrap=resamples), relaimpo_seconds(frame, call)
        compare(f"{drivers} drivers, {resamples:,} resamples", mine, "relaimpo", theirs, 200)


def austin(path):
    command = ["-m", "regprism", "drivers", path, "--y", "Overall satisfaction"]
    taken = seconds(python(*command, "--na", "0"), 2)
    print(
        f"Austin airport, whole command: {taken:.1f} s, {'met' if taken < 15 else 'UNMET'} (15 s)"
    )


def simple(population, rows, rng):
    return population[rng.integers(population.height, size=rows)], {}


def weighted(population, rows, rng):
    """The satisfied are likelier to answer."""
    chance = population["y"].to_numpy() + 1
    picks = rng.choice(population.height, rows, p=chance / chance.sum())
    return population[picks].with_columns(w=1 / chance[picks]), {"weights": "w"}


def clustered(population, rows, rng):
    """Each person gives one to four identical rows."""
    people = np.repeat(np.arange(rows), rng.integers(1, 5, rows))
    frame = simple(population, rows, rng)[0][people]
    return frame.with_columns(person=people), {"cluster": "person"}


def with_gaps(population, rows, rng):
    frame = simple(population, rows, rng)[0]
    blanked = (
        frame[name].set(pl.Series(rng.random(rows) < 0.15), None) for name in frame.columns[:-1]
    )
    return frame.with_columns(blanked), {}


def share_coverage(draw, rows, drivers, runs=300, **shape):
    rng = np.random.default_rng(1)
    population = survey(1_000_000, drivers, rng, **shape)
    real = drivers - drivers // 3
    truth = regprism.drivers(population, "y", bootstrap=0).importance.select("term", true="share")
    held = []
    for run in range(runs):
        frame, options = draw(population, rows, rng)
        found = regprism.drivers(frame, "y", "column_*", scale=(1, 5), seed=run, **options)
        both = truth.filter(pl.col("term").is_in(population.columns[:real])).join(
            found.importance, on="term", maintain_order="left"
        )
        held.append(both["true"].is_between(both["share_lower"], both["share_upper"]).to_numpy())
    rates = np.mean(held, axis=0)
    print(
        f"95% share intervals, {draw.__name__:<10} {rows:>5} rows, {drivers} drivers: "
        f"{rates.mean():.1%} (by driver {rates.min():.1%} to {rates.max():.1%}, {runs} runs)",
        flush=True,
    )


def error_bound_coverage(runs=300):
    rng = np.random.default_rng(2)
    held = []
    for _ in range(runs):
        frame = survey(500, 22, rng, halo=rng.uniform(0, 0.9))
        game = Game.of(np.cov(frame.to_numpy().T)[None], [1] * 22)
        exact, sampled = (shapley(game, exactly, 0.001, rng) for exactly in (True, False))
        held.append(np.abs(sampled.values - exact.values) <= sampled.error)
    print(f"95% bound on sampled Shapley values, 22 drivers: {np.mean(held):.1%} ({runs} runs)")


def false_differences(sizes, drivers=12, runs=200):
    rng = np.random.default_rng(3)
    alarms, tests = [], []
    for run in range(runs):
        frame = survey(sum(sizes), drivers, rng).with_columns(
            part=np.repeat(range(len(sizes)), sizes)
        )
        found = regprism.drivers(frame, "y", by="part", scale=(1, 5), seed=run).differences
        alarms.append(found["p_adjusted"].min() < 0.05)
        tests.append((found["p_value"] < 0.05).mean())
    print(
        f"Alike segments of {sizes} rows: p < 0.05 in {np.mean(tests):.1%} of tests, and any "
        f"difference marked in {np.mean(alarms):.1%} of {runs} runs",
        flush=True,
    )


def coverage():
    error_bound_coverage()
    false_differences((40, 100, 400, 1500))
    false_differences((300, 300, 300))
    false_differences((60,) * 10, drivers=6)
    share_coverage(simple, 200, 9)
    share_coverage(simple, 1000, 9)
    share_coverage(simple, 1000, 24, runs=150)
    share_coverage(simple, 2000, 45, runs=60)
    share_coverage(simple, 20_000, 9, runs=150)
    share_coverage(weighted, 500, 9)
    share_coverage(clustered, 400, 9)
    share_coverage(with_gaps, 500, 9, runs=150)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=["speed"])
    arguments = parser.parse_args()
    file = Path(__file__).parents[2] / "shared/data/surveys/austin_airport.csv"
    if "speed" in arguments.parts and file.exists():
        austin(str(file))
    for part in arguments.parts:
        {"speed": speed, "coverage": coverage}[part]()
