"""poly beside numpy.polyfit: correct digits on NIST's sets, and speed on synthetic data.

    python benchmarks/poly.py [FOLDER]

FOLDER holds NIST's Statistical Reference Datasets for linear regression, such as Filip.dat.
"""

import re
import sys
import tempfile
import warnings
from fractions import Fraction
from pathlib import Path

import numpy as np
import polars as pl
from timing import compare, python, seconds

import regprism

NIST = ["Norris", "Pontius", "Filip", *(f"Wampler{k}" for k in range(1, 6))]
SCRIPT = (
    "import sys, numpy, pandas; d = pandas.read_csv(sys.argv[1]); print(numpy.polyfit(d.x, d.y, 3))"
)


def coefficients(data, degree):
    return regprism.poly(data, "y", "x", degree).coefficients


def digits(estimates, certified):
    """Of the worst coefficient, up to the 15 that are certified."""
    pairs = zip(estimates, certified, strict=True)
    worst = max(abs(Fraction(ours) / Fraction(theirs) - 1) for ours, theirs in pairs)
    return -np.log10(max(float(worst), 1e-15))


def accuracy(folder):
    print("Correct digits (target 13)  regprism  rows x 5,000  numpy.polyfit")
    for name in NIST:
        path = folder / f"{name}.dat"
        if not path.exists():
            print(f"{name:<26} skipped: no {path.name}")
            continue
        certified = re.findall(r"(?m)^ +B\d+ +(\S+)", path.read_text())
        degree, (y, x) = len(certified) - 1, np.loadtxt(path, skiprows=60).T
        # Repeating the rows keeps the answer, and takes the route of large inputs.
        once, repeated = (
            coefficients({"x": np.tile(x, times), "y": np.tile(y, times)}, degree).filter(
                form="raw"
            )["estimate"]
            for times in (1, 5000)
        )
        found = [
            digits(each, certified) for each in (once, repeated, np.polyfit(x, y, degree)[::-1])
        ]
        print(f"{name:<26} {found[0]:9.1f} {found[1]:13.1f} {found[2]:14.1f}")


def beside_polyfit(job, x, y, degree, target=None):
    data = {"x": x, "y": y}
    ours = seconds(lambda: coefficients(data, degree))
    compare(job, ours, "numpy.polyfit", seconds(lambda: np.polyfit(x, y, degree), 2), target)


def speed():
    rng, n = np.random.default_rng(0), 1_000_000
    designs = {
        "uniform x": rng.uniform(0, 10, n),
        "equally spaced x": np.linspace(-1, 1, n),
        "years, repeated": rng.integers(1950, 2025, n).astype(float),
        "Unix times": 1.7e9 + rng.uniform(0, 3e7, n),
        "doubling doses": 2.0 ** rng.integers(0, 16, n),
        "one far outlier": np.append(rng.uniform(0, 1, n - 1), 1e9),
    }
    for name, x in designs.items():
        y = np.sin((x - x.mean()) / x.std()) + rng.normal(size=n)
        beside_polyfit(f"poly, 1,000,000 rows, degree 10, {name}", x, y, 10, 4)
    x = designs["uniform x"]
    y = np.sin(x) + rng.normal(size=n)
    beside_polyfit("poly, 1,000,000 rows, degree 3", x, y, 3, 2)
    beside_polyfit("poly, 1,000,000 rows, degree 20", x, y, 20, 2)
    beside_polyfit("poly, 1,000,000 rows, degree 10, no noise", x, x**2, 10, 4)
    even = designs["equally spaced x"]
    beside_polyfit("poly, the same for a symmetric cosine", even, np.cos(even), 10, 1)
    fanning = np.sin(x) + (1 + x) * rng.normal(size=n)
    beside_polyfit("poly, 1,000,000 rows, degree 10, uneven spread", x, fanning, 10)
    drifting = np.sin(even) + np.convolve(rng.normal(size=n), np.ones(5), "same")
    beside_polyfit("poly, 1,000,000 rows, degree 10, a time series", even, drifting, 10)
    subset_search()
    beside_polyfit("poly, 100 rows, degree 3", x[:100], y[:100], 3)
    from_shell(x[:100], y[:100])
    from_shell(x, y)


def subset_search():
    rng, years = np.random.default_rng(0), np.arange(1950.0, 2025)
    for name, noise in {"noisy": 0.05, "no noise": 0}.items():
        data = {"x": years, "y": np.sin(years / 8) + noise * rng.normal(size=len(years))}
        took = seconds(lambda data=data: regprism.poly(data, "y", "x", 20).selection, 2)
        print(f"{f'poly, subsets of 20 powers of years, {name}':<58} {took:8.3f} s   target 1 s")


def from_shell(x, y):
    def run(*words):
        return seconds(python(*words), 2)

    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder) / "curve.csv"
        pl.DataFrame({"x": x, "y": y}).write_csv(file)
        ours = run("-m", "regprism", "poly", file, "--y", "y", "--x", "x", "--degree", "3")
        job = f"poly, shell, {len(x):,} rows, the whole report"
        compare(job, ours, "pandas + numpy.polyfit", run("-c", SCRIPT, file))


if __name__ == "__main__":
    warnings.simplefilter("ignore", np.exceptions.RankWarning)
    beside = Path(__file__).parents[2] / "shared" / "data" / "nist"
    accuracy(Path(sys.argv[1]) if sys.argv[1:] else beside)
    speed()
