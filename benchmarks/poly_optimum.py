"""How often the limits of poly's optimum cover the truth, on synthetic dose trials.

python benchmarks/poly_optimum.py [TRIALS]
"""

import sys

import numpy as np

import regprism

PRICE = 0.005  # of a unit of the dose, in units of yield
CURVES = {
    "linear-plateau": lambda x: 4 + 0.035 * np.minimum(x, 100),
    "quadratic-plateau": lambda x: 7.5 - 3.5 * (1 - np.minimum(x, 140) / 140) ** 2,
    "Mitscherlich": lambda x: 7.8 - 3.8 * np.exp(-x / 55),
    "quadratic": lambda x: 7.5 - 3.5 * (1 - x / 160) ** 2,
}
# Doses, replicates, the plots' standard deviation, and `slope`.
DESIGNS = [
    (4, 4, 0.3, PRICE),
    (6, 4, 0.3, PRICE),
    (6, 4, 0.7, PRICE),
    (9, 1, 0.2, PRICE),
    (6, 4, 0.3, 0),
]


def rates(curve, doses, replicates, sd, slope, trials):
    """The true optimum, the median estimate, and the shares covered and called clear.

    A trial without a row in `optimum` counts as covered only if the curve has no optimum.
    """
    rng = np.random.default_rng([doses, replicates, round(1000 * (sd + slope + curve(50.0)))])
    x = np.repeat(np.linspace(0, 240, doses), replicates)
    grid = np.linspace(0, 1000, 10_001)
    truth = grid[np.argmax(curve(grid) - slope * grid)]
    truth = np.inf if truth == grid[-1] else truth
    estimates, covered, clear = [], 0, 0
    for _ in range(trials):
        data = {"x": x, "y": curve(x) + sd * rng.normal(size=len(x))}
        table = regprism.poly(data, "y", "x", slope=slope).optimum
        covered += table.is_empty() and truth == np.inf
        for row in table.filter(kind="maximum").sort("local").head(1).to_dicts():
            lower, upper = row["x_lower"], row["x_upper"]
            estimates.append(row["x"])
            covered += (lower is None or lower <= truth) and (upper is None or truth <= upper)
            clear += row["clear"]
    return truth, np.median(estimates), covered / trials, clear / trials


if __name__ == "__main__":
    trials = int(sys.argv[1]) if sys.argv[1:] else 200
    print(f"{'Curve':<18} doses x reps   SD  slope   truth  median  covered  clear")
    for name, curve in CURVES.items():
        for doses, replicates, sd, slope in DESIGNS:
            truth, median, covered, clear = rates(curve, doses, replicates, sd, slope, trials)
            print(
                f"{name:<18} {doses:>5} x {replicates:<4} {sd:4} {slope:6} {truth:7.0f} "
                f"{median:7.0f} {covered:8.1%} {clear:6.1%}"
            )
