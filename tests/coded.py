"""Synthetic surveys with a code for "don't know", and honest ones that look like them."""

import numpy as np
import polars as pl
from simulations import CEILING, ELEVEN, EVEN, FLOOR, World
from surveys import blanked, request

from regprism import InputError

SIX = {
    "even": (0.05, 0.15, 0.30, 0.30, 0.15, 0.05),
    "ceiling": (0.02, 0.03, 0.08, 0.17, 0.35, 0.35),
    "rare top": (0.03, 0.06, 0.13, 0.28, 0.39, 0.11),
    "floor": (0.40, 0.27, 0.16, 0.10, 0.05, 0.02),
}
SEVEN = (0.02, 0.03, 0.05, 0.12, 0.23, 0.40, 0.15)
HONEST = {
    "1-5, ceiling": {"shares": CEILING},
    **{f"1-6, {name}": {"shares": shares} for name, shares in SIX.items()},
    "1-6, rare top, weakly related": {"shares": SIX["rare top"], "correlation": 0.15},
    "1-7": {"shares": SEVEN},
    "one 1-6 among 1-5": {"shares": (*[CEILING] * 7, SIX["rare top"])},
    "one 1-6 and one 1-7 among 1-5": {"shares": (*[EVEN] * 6, SIX["even"], SEVEN)},
    "1-5 and 0-10": {"shares": FLOOR, "outcome": ELEVEN},
}


def doubted(data, **options):
    """The columns that stop the run, by the first column of each problem."""
    try:
        request(data, **options).plan("y", False)
    except InputError as error:
        return [problem.column for problem in error.problems]
    return []


def caught(n, runs, columns, code=6, share=0.05, **world):
    """The share of surveys that stop, when some of the answers in `columns` are the code."""
    world = World(**{"shares": CEILING} | world)
    surveys = (blanked(world.survey(n, s), columns, share, s, code) for s in range(runs))
    return np.mean([bool(doubted(each)) for each in surveys])


def falsely_stopped(name, n, runs, printed=False):
    """With an age band and a count beside the ratings."""
    world, stops = World(**HONEST[name], printed=printed), 0
    for seed in range(runs):
        rng = np.random.default_rng([seed, n])
        band = rng.choice(6, n, p=[0.1, 0.2, 0.25, 0.22, 0.17, 0.06]) + 1
        others = pl.DataFrame({"xa": band, "xb": rng.poisson(1.5, n)})
        stops += bool(doubted(world.survey(n, seed + n).hstack(others)))
    return stops / runs
