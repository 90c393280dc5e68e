"""Empirical Bayes for a family of effects that are mostly positive, and few of them large.

The largest of many estimates is partly luck. A normal prior would take that out, but would also
shrink a true leader by a quarter or more. A gamma prior's shape can say "a few large ones".

The errors are correlated: what one effect has by luck, those like it lack. Expectation propagation
allows for that. Each effect meets its own prior exactly, while normals stand in for the others'.
"""

import numpy as np
from scipy import special

from regprism.numerics import Floats

# From one effect that is nearly all, to all alike; each is as likely beforehand. They were set on
# real ratings with few, graded and similar planted effects.
SHAPES = np.array([0.1, 0.3, 1, 100])
HARMFUL = 0.02  # the prior chance of a negative effect, so that a plain one keeps its sign
LEAST_NARROWING = 0.05  # a stand-in's precision over the data's; a prior can also widen
NODES = np.linspace(0, 1, 33)
REACH = 8.0  # standard deviations, past which a posterior has nothing left


def posterior_means(estimates: Floats, errors: Floats, correlation: Floats) -> Floats:
    """For (effects, families): each effect's mean under a gamma prior with its family's mean.

    The prior's shapes are averaged by their likelihood. Every error must be above 0, and their
    `correlation`, (effects, effects), is the same in each family.
    """
    least = np.sqrt(np.mean(errors**2, axis=0) / len(errors)) / 4  # a mean that is as good as 0
    z, shape = (estimates / errors).T, SHAPES[:, None, None]
    # (shapes, families, effects), in units of the errors, as is all that follows.
    rate = shape * (errors / np.maximum(estimates.mean(axis=0), least)).T

    # A stand-in does to its own estimate what the prior does. Further rounds add little.
    _, mean, variance = _posterior(z, np.ones_like(z), rate)
    narrowing = np.maximum(1 / variance - 1, LEAST_NARROWING)
    stand_ins = mean + (mean - z) / narrowing, 1 / narrowing

    seen, noise, of_others = _given_others(z, correlation, *stand_ins)
    of_own, mean, _ = _posterior(seen, noise, rate)
    weights = special.softmax(of_others + of_own.sum(axis=-1), axis=0)[..., None]
    return np.asarray(np.sum(weights * mean, axis=0).T * errors)


def _given_others(
    z: Floats, correlation: Floats, means: Floats, variances: Floats
) -> tuple[Floats, Floats, Floats]:
    """Each estimate less the error that the others betray, and the variance of what is left.

    The effects have independent normal priors. Last comes the log density of all the estimates,
    less that of each one given the others.
    """
    covariance = correlation + variances[..., None] * np.eye(len(correlation))
    precision = np.linalg.inv(covariance)
    own, pull = precision.diagonal(axis1=-2, axis2=-1), (precision @ (z - means)[..., None])[..., 0]
    by_effect = pull**2 / own - np.log(own) - pull * (z - means)
    density = (by_effect.sum(axis=-1) - np.linalg.slogdet(covariance)[1]) / 2
    return means + pull / own, np.clip(1 / own - variances, 1e-6, 1), density


def _posterior(seen: Floats, noise: Floats, rate: Floats) -> tuple[Floats, Floats, Floats]:
    """As `_if_positive`, for an effect of either sign that is seen with that variance."""
    error = np.sqrt(noise)
    up, mean_up, square_up = _if_positive(seen / error, rate * error)
    down, mean_down, square_down = _if_positive(-seen / error, rate * error)
    up, down = up + np.log1p(-HARMFUL), down + np.log(HARMFUL)
    harmful = special.expit(down - up)
    mean = (1 - harmful) * mean_up - harmful * mean_down
    variance = (1 - harmful) * square_up + harmful * square_down - mean**2
    return np.logaddexp(up, down) - np.log(error), mean * error, variance.clip(min=1e-5) * noise


def _if_positive(z: Floats, rate: Floats) -> tuple[Floats, Floats, Floats]:
    """For z ~ Normal(u, 1), u ~ Gamma(shape, rate): z's log density; u's and u²'s posterior means.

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
    return density, np.vecdot(weights, u) / total, np.vecdot(weights, u**2) / total
