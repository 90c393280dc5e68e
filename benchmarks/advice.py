"""Does the advice on drivers hold, where the truth is planted in real ratings?

    python benchmarks/advice.py [RUNS] [fix] [gain] [halves]

People are drawn with replacement from two surveys in ../shared, with their ratings as they gave
them. The outcome is synthetic: it follows a few of the ratings, or many, and noise. Put another
version's source on PYTHONPATH to measure that one on the same draws.
"""

import sys
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import polars as pl
from scipy import special

import regprism

SURVEYS = Path(__file__).parents[2] / "shared/data/surveys"
SHARES = np.array([0.04, 0.08, 0.2, 0.38, 0.3])  # of the planted outcome's answers, 1 to 5
EXPLAINED = 0.5  # of what lies behind it
AUSTIN_ITEMS = 14  # the best answered


def real_surveys():
    """By name: the complete rows, their outcome first, and the ends of the scale."""
    austin = pl.read_csv(SURVEYS / "austin_airport.csv").select(pl.selectors.numeric())
    austin = austin.select(
        pl.col(n).replace(0, None) for n in austin.columns if austin[n].max() == 5
    )
    outcome = "Overall satisfaction"
    items = sorted(austin.drop(outcome).columns, key=lambda name: austin[name].null_count())
    ecsi = pl.read_csv(SURVEYS / "ecsi_mobi.csv").select("CUSA1", "^(IMAG|PERQ|PERV).*$")
    return {
        "Austin": (austin.select(outcome, *items[:AUSTIN_ITEMS]).drop_nulls(), (1, 5)),
        "ECSI": (ecsi, (1, 10)),
    }


@dataclass(frozen=True)
class Planted:
    """Real ratings, and an outcome that some of them cause."""

    ratings: np.ndarray
    scale: tuple
    slopes: np.ndarray

    @classmethod
    def of(cls, frame, scale, effects, rng):
        ratings = frame.to_numpy()[:, 1:].astype(float)
        slopes = np.zeros(ratings.shape[1])
        slopes[rng.permutation(len(slopes))[: len(effects)]] = effects
        slopes /= ratings.std(axis=0)
        spread = np.sqrt(EXPLAINED / (1 - EXPLAINED))
        return cls(ratings, scale, slopes * spread / (ratings @ slopes).std())

    @cached_property
    def cuts(self):
        signal = self.ratings @ self.slopes
        noise = special.ndtri(np.linspace(0.01, 0.99, 50))
        return np.quantile(np.add.outer(signal, noise), np.cumsum(SHARES)[:-1])

    def gains(self):
        """What one more point on each rating truly adds to the mean, short of the top."""
        before = (self.ratings @ self.slopes)[:, None, None] - self.cuts
        after = before + ((self.ratings < self.scale[1]) * self.slopes)[..., None]
        return (special.ndtr(after) - special.ndtr(before)).sum(axis=2).mean(axis=0)

    def analysed(self, rows, rng, **options):
        x = self.ratings[rng.integers(len(self.ratings), size=rows)]
        y = 1 + np.digitize(x @ self.slopes + rng.normal(size=rows), self.cuts)
        data = {"y": y} | {f"x{k}": column for k, column in enumerate(x.T)}
        scale = {"y": (1, 5), "x*": self.scale}
        return regprism.drivers(data, "y", "x*", scale=scale, higher_is_better="x*", **options)


EFFECTS = {
    "3 effects": np.array([1, 0.8, 0.6]),
    "14 similar effects": np.linspace(1, 0.5, 14),
    "14 graded effects": np.geomspace(1, 0.05, 14),
}


def fix_first(name, frame, scale, runs):
    for rows in (100, 300, 1000):
        false, true = [], []
        for run in range(runs):
            rng = np.random.default_rng([1, rows, run])
            world = Planted.of(frame, scale, EFFECTS["3 effects"], rng)
            table = world.analysed(rows, rng, bootstrap=200).importance
            firm = (table["priority_firm"] & table["priority"].eq_missing("fix first")).to_numpy()
            false.append(firm[world.slopes == 0].any())
            true.append(firm[world.slopes > 0].sum())
        print(
            f'{name}, {rows} rows: an item with no effect is firmly "fix first" in '
            f"{np.mean(false):.1%} of {runs} surveys; {np.mean(true):.2f} true ones are",
            flush=True,
        )


def largest_gain(name, frame, scale, runs):
    for kind, effects in EFFECTS.items():
        for rows in (100, 600):
            shown, truth, squares = [], [], np.zeros(2)
            for run in range(runs):
                rng = np.random.default_rng([2, rows, run])
                world = Planted.of(frame, scale, effects, rng)
                gains = world.analysed(rows, rng, bootstrap=0).gains.filter(metric="mean")
                values = gains["expected" if "expected" in gains.columns else "estimate"]
                shown.append(values.max())
                truth.append(world.gains()[values.arg_max()])
                squares += ((np.array([values, gains["estimate"]]) - world.gains()) ** 2).sum(1)
            ratio = np.sum(shown) / np.sum(truth)
            error = np.std(shown - ratio * np.array(truth)) / np.mean(truth) / np.sqrt(runs)
            print(
                f"{name}, {kind}, {rows} rows: the largest gain is {ratio:.2f} ± {error:.2f} of "
                f"its truth; squared errors are {squares[0] / squares[1]:.0%} of the estimates'",
                flush=True,
            )


def halves(name, frame, scale, runs):
    """The survey as it is, with its own outcome."""
    found = []
    for run in range(runs):
        half = np.random.default_rng([3, run]).permutation(frame.height) % 2
        result = regprism.drivers(
            frame.with_columns(half=half), frame.columns[0], by="half", scale=scale, bootstrap=200
        )
        verdicts = [result.model["topline_clear"], result.differences["clear"]]
        verdicts += [result.ratings["clear"]] if "ratings" in result.tables else []
        found.append([clear.any() for clear in verdicts])
    each = ", ".join(f"{share:.1%}" for share in np.mean(found, axis=0))
    print(
        f"{name}: random halves differ in {np.any(found, axis=1).mean():.1%} of {runs} reports "
        f"(score, importance, ratings: {each})",
        flush=True,
    )


if __name__ == "__main__":
    if not SURVEYS.is_dir():
        sys.exit(print("skipped: needs the surveys in ../shared"))
    parts = {"fix": fix_first, "gain": largest_gain, "halves": halves}
    runs = next((int(word) for word in sys.argv[1:] if word.isdecimal()), 200)
    for part in [word for word in sys.argv[1:] if word in parts] or parts:
        for name, (frame, scale) in real_surveys().items():
            parts[part](name, frame, scale, runs)
