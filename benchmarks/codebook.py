"""The codebook's time on wide files, and how often it stops or misjudges honest synthetic surveys.

python benchmarks/codebook.py
"""

import time

import numpy as np
import polars as pl

import regprism
from regprism.analyses.columns.options import ColumnsOptions
from regprism.codebook import Codebook, Wanted
from regprism.reading.opening import open_source

SCALES = [
    ["Strongly disagree", "Disagree", "Neutral", "Agree", "Strongly agree"],
    ["Very dissatisfied", "Dissatisfied", "Satisfied", "Very satisfied"],
    ["Poor", "Fair", "Good", "Very good", "Excellent"],
    ["Never", "Rarely", "Sometimes", "Often", "Always"],
    list(range(1, 6)),
    list(range(1, 8)),
    list(range(11)),
]
SURVEYS = 300


def rated(rng: np.random.Generator, mood: np.ndarray, scale: list) -> pl.Series:
    """Answers that lean to the top, by a different amount in each question."""
    latent = 0.7 * mood + 0.7 * rng.normal(size=len(mood)) + rng.uniform(0, 0.8)
    return pl.Series(scale)[np.digitize(latent, np.linspace(-1.5, 1.3, len(scale) - 1))]


def wide(kind: str, rows: int = 5000, columns: int = 1000) -> pl.DataFrame:
    rng = np.random.default_rng(0)
    mood, made = rng.normal(size=rows), {}
    for k in range(columns):
        name = f"Q{k // 10}. How would you rate these things? - Item {k}"
        if kind == "mixed" and k % 10 == 8:
            made[name] = pl.Series(rng.normal(3, 1, rows))
        elif kind == "mixed" and k % 50 == 9:
            made[name] = pl.Series([f"comment {each} on it" for each in rng.permutation(rows)])
        else:
            scales = {"numbers": SCALES[4:], "words": SCALES[:4], "mixed": SCALES}[kind]
            made[name] = rated(rng, mood, scales[k // 10 % len(scales)])
    return pl.DataFrame(made)


def honest(seed: int) -> tuple[pl.DataFrame, list[str]]:
    """A survey, and its ratings."""
    rng = np.random.default_rng(seed)
    rows = int(rng.choice([60, 200, 1000]))
    mood, scales = rng.normal(size=rows), rng.choice(len(SCALES), 3)
    ratings = {f"q{k}": rated(rng, mood, SCALES[scales[k // 4]]) for k in range(8)}
    facts = {
        "age": rng.integers(18, 90, rows),
        "f1": rng.poisson(rng.uniform(0.5, 2), rows),
        "f2": rng.lognormal(3, 1, rows).round(2),
        "member": rng.choice(["Yes", "No"], rows),
        "town": rng.choice(["Oslo", "Lima", "Pune"], rows),
    }
    return pl.DataFrame({"y": rated(rng, mood, SCALES[scales[2]]), **ratings, **facts}), [*ratings]


def main() -> None:
    print("5,000 rows x 1,000 columns    codebook    regprism.columns")
    for kind in ("numbers", "words", "mixed"):
        frame, start = wide(kind), time.perf_counter()
        source = open_source(frame)
        Codebook.of(source, ColumnsOptions.parsed({}, source.names), Wanted(source.names[0]))
        middle = time.perf_counter()
        regprism.columns(frame)
        print(f"{kind:28}{middle - start:8.2f} s{time.perf_counter() - middle:18.2f} s")
    stopped = misjudged = 0
    for seed in range(SURVEYS):
        frame, ratings = honest(seed)
        found = regprism.columns(frame).columns.filter(kind="rating")["name"].to_list()
        misjudged += found != ["y", *ratings]
        try:
            regprism.split(frame, "y")
        except regprism.InputError:
            stopped += 1
    print(f"Of {SURVEYS} honest surveys, {stopped} stopped; {misjudged} had a rating misjudged.")


if __name__ == "__main__":
    main()
