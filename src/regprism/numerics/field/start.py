"""Where to start the search on a large field, found without factorising the entries' matrix.

Randomised entries lie evenly among the waves, so estimating them is nearly the same as adding
white noise to each wave. This is vector approximate message passing: the entries and the waves
take turns, and each hands the other only what it did not get from it.
"""

import math
from dataclasses import dataclass, replace

import numpy as np

from regprism.numerics import Floats, Ints
from regprism.numerics.field.grid import FieldGrids
from regprism.numerics.field.reml import LEAST, MOST, MixedEquations, newton_step

MOST_TURNS = 20
SETTLED = 0.03  # in deviance


@dataclass(frozen=True)
class Blurred:
    """Waves with white noise added, at the parameters of one turn."""

    prior: Floats
    variances: Floats
    slopes: Floats  # of their logarithms
    noise: float

    def __call__(self, parameters: Floats) -> tuple[Floats, Floats]:
        total = self.variances + self.noise
        return np.log(total), self.slopes * (self.variances / total)


def approach(
    field: FieldGrids, y: Floats, entry: Ints, trend: MixedEquations, start: Floats
) -> Floats:
    """`trend` is the model without its entries or empty cells, and `start` its parameters."""
    plots, cells = np.bincount(entry), field.cells
    share = 1 - (len(y) - len(plots)) / field.size  # of the waves, that those two use up
    waves, span = trend.variances.sets["plots"], trend.variances.spans["plots"]
    ground, noise, parameters, prior = np.zeros(field.size), 1.0, start, waves.prior
    last, reach = np.zeros_like(start), np.ones_like(start)
    for _ in range(MOST_TURNS):
        left = y - ground[cells]
        ground[cells] += (left - (np.bincount(entry, left) / plots)[entry]) / (1 - share)
        logs, slopes = waves(parameters[span])
        noise = _noise(own := np.exp(logs), share, noise)
        blurred = {**trend.variances.sets, "plots": Blurred(prior, own, slopes, noise)}
        variances = replace(trend.variances, sets=blurred)
        found = replace(trend, y=field.to_waves(ground), variances=variances).solve(parameters)
        ground -= field.from_waves((found.residuals * found.weights)[: field.size]) * noise / share
        step, promise = newton_step(found)
        # A parameter that turns back has overshot.
        reach = np.where(step[1:] * last < 0, reach / 2, np.minimum(reach * 1.2, 1))
        last = step[1:]
        parameters = np.clip(parameters + reach * last, LEAST, MOST)
        if promise < SETTLED:
            break
    return parameters


def _noise(variances: Floats, share: float, noise: float) -> float:
    """The c at which c / (variance + c) averages `share`, by Newton's steps from a guess."""
    for _ in range(3):
        used = noise / (variances + noise)
        step = (share * len(used) - used.sum()) / (used @ (1 - used))
        noise *= math.exp(min(max(step, -2), 2))
    return noise
