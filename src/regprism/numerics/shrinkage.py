"""Empirical Bayes for a family of effects that are mostly positive, and few of them large.

The largest of many estimates is partly luck. A normal prior would take that out, but would also
shrink a true leader by a quarter or more. A gamma prior's shape can say "a few large ones".
"""

import numpy as np
from scipy import special

from regprism.numerics import Floats

# From one effect that is nearly all, to all alike. A small sample cannot tell those apart, so their
# chances were set on real ratings with few, graded and similar planted effects.
SHAPES = np.array([0.1, 0.5, 1.5, 100])
CHANCES = np.array([0.35, 0.3, 0.05, 0.3])
HARMFUL = 0.02  # the prior chance of a negative effect, so that a plain one keeps its sign
NODES = np.linspace(0, 1, 33)
REACH = 8.0  # standard deviations, past which a posterior has nothing left


def posterior_means(estimates: Floats, errors: Floats) -> Floats:
    """For (effects, families): each effect's mean under a gamma prior with its family's mean.

    The prior's shapes are averaged by their posterior chances. Every error must be above 0.
    """
    least = np.sqrt(np.mean(errors**2, axis=0) / len(errors)) / 4  # a mean that is as good as 0
    rate = SHAPES[:, None, None] / np.maximum(estimates.mean(axis=0), least) * errors
    z = estimates / errors
    (up, if_up), (down, if_down) = _evidence(z, rate), _evidence(-z, rate)
    up, down = up + np.log1p(-HARMFUL), down + np.log(HARMFUL)
    evidence = np.logaddexp(up, down)  # (shapes, effects, families)
    means = np.exp(up - evidence) * if_up - np.exp(down - evidence) * if_down
    weights = special.softmax(evidence.sum(axis=1) + np.log(CHANCES)[:, None], axis=0)[:, None]
    return np.asarray(np.sum(weights * means, axis=0) * errors)


def _evidence(z: Floats, rate: Floats) -> tuple[Floats, Floats]:
    """For z ~ Normal(u, 1) and u ~ Gamma(shape, rate): z's log density, and u's posterior mean.

    The posterior is u^(shape - 1) times a normal about z - rate. A negative power has a pole at 0,
    so it is integrated exactly over each of some steps, and the rest is taken at their centroids.
    """
    shape, centre = SHAPES[:, None, None], z - rate
    middle = (centre + np.sqrt(centre**2 + 4 * (shape + 1))) / 2  # the mode of u^2 x the posterior
    reach = REACH / np.sqrt(1 + (shape + 1) / middle**2)
    low = np.maximum(middle - reach, 0)
    edges = low[..., None] + (middle + reach - low)[..., None] * NODES
    power = np.minimum(shape, 1)[..., None]
    raised = edges**power
    mass = np.diff(raised) / power
    u = np.diff(raised * edges) / (power + 1) / mass
    logs = np.log(mass) + (shape[..., None] - power) * np.log(u)
    logs -= (u - z[..., None]) ** 2 / 2 + rate[..., None] * u
    peak = logs.max(axis=-1)
    weights = np.exp(logs - peak[..., None])
    total = weights.sum(axis=-1)
    density = peak + np.log(total) + shape * np.log(rate) - special.gammaln(shape)
    return density, np.vecdot(weights, u) / total
