"""poly's choice of degree and its intervals, in simulated noise that is not independent and even.

python benchmarks/poly_noise.py [RUNS]
"""

import sys

import numpy as np

import regprism


def drifting(n, rho, slope=0.0, repeats=1):
    def world(rng):
        noise = [rng.normal() / np.sqrt(1 - rho**2)]
        for step in rng.normal(size=n - 1):
            noise.append(rho * noise[-1] + step)
        x = np.repeat(np.arange(n) / n, repeats)
        return x, slope * x, np.repeat(noise, repeats) + (repeats > 1) * rng.normal(size=len(x))

    return world


def fanning(n, spread=lambda x: x / 2, df=np.inf):
    def world(rng):
        x = rng.lognormal(size=n)
        noise = rng.standard_t(df, n) if np.isfinite(df) else rng.normal(size=n)
        return x, 1 + 2 * x, spread(x) * noise

    return world


def averaged(n):
    """Not AR(1): each value shares its noise with the next three."""

    def world(rng):
        noise = np.convolve(rng.normal(size=n + 3), np.ones(4), "valid")
        return np.arange(n) / n, np.zeros(n), noise

    return world


def doses(levels, repeats):
    def world(rng):
        x = np.repeat(np.linspace(0, 1, levels), repeats)
        return x, 12 * x - 8 * x**2, rng.normal(size=len(x))

    return world


def cubic(rng):
    x = rng.uniform(-1, 1, 40)
    return x, 5 * x**3 - 3 * x, 0.5 * rng.normal(size=40)


# The true degree, and a world: x, the true curve, and the noise.
WORLDS = {
    "60 trendless values, independent": (0, drifting(60, 0)),
    "the same, AR(1) 0.5": (0, drifting(60, 0.5)),
    "the same, AR(1) 0.8": (0, drifting(60, 0.8)),
    "24 trendless values, independent": (0, drifting(24, 0)),
    "24 trendless values, AR(1) 0.5": (0, drifting(24, 0.5)),
    "24 trendless values, a moving sum of four": (0, averaged(24)),
    "12 trendless values, AR(1) 0.5": (0, drifting(12, 0.5)),
    "a weak line in 24 values (t = 3), independent": (1, drifting(24, 0, 2.12)),
    "a quadratic in 24 doses": (2, doses(24, 1)),
    "a quadratic in 12 doses x 4 rows": (2, doses(12, 4)),
    "60 trendless levels x 4 rows, AR(1) 0.8": (0, drifting(60, 0.8, repeats=4)),
    "a line in 60 values, independent": (1, drifting(60, 0, 2)),
    "a line in 60 values, AR(1) 0.5": (1, drifting(60, 0.5, 4)),
    "a cubic in 40 values, independent": (3, cubic),
    "a line, spread proportional to lognormal x, 30 rows": (1, fanning(30)),
    "the same, 100 rows": (1, fanning(100)),
    "the same, 500 rows": (1, fanning(500)),
    "the same, 100 rows, t noise on 4 df": (1, fanning(100, df=4)),
    "the same, spread 1 + x": (1, fanning(100, lambda x: (1 + x) / 2)),
    "the same, even spread, t noise on 4 df": (1, fanning(100, np.ones_like, 4)),
}


def rates(degree, world, runs):
    """Shares of runs: the degree is right, too high, 4 or more; the interval at the largest x
    holds the truth."""
    rng, found = np.random.default_rng(0), []
    for _ in range(runs):
        x, truth, noise = world(rng)
        result = regprism.poly({"x": x, "y": truth + noise}, "y", "x")
        chosen, last = result.model["degree"][0], result.fitted.row(x.argmax(), named=True)
        covered = last["ci_lower"] <= truth[x.argmax()] <= last["ci_upper"]
        found.append((chosen == degree, chosen > degree, chosen >= 4, covered))
    return np.mean(found, axis=0)


if __name__ == "__main__":
    runs = int(sys.argv[1]) if sys.argv[1:] else 300
    print(f"{runs} runs each{'':<40}  right  too high  4 or more  covered")
    for name, (degree, world) in WORLDS.items():
        print(f"{name:<52}", *(f"{rate:8.1%}" for rate in rates(degree, world, runs)), flush=True)
