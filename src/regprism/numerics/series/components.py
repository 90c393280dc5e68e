"""REML for value = trial + entry + entry x each grouping + entry x trial + known error.

Trials are fixed, and given them the entries are independent. So each entry's few effects are
absorbed side by side, and only a trials x trials system is left.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np
from scipy import special

from regprism.numerics import Floats, Ints
from regprism.numerics.series import TwoWay
from regprism.progress import tracked

BATCH_NUMBERS = 1 << 21
MOST_STEPS = 60
SETTLED = 2e-5  # the rise in log-likelihood that the next step promises
LARGE = 0.1  # of the sum of the variances
FLOOR = 1e-6  # of the variance within trials: a component this small is zero


@dataclass(frozen=True)
class Components:
    sources: list[str]  # "entry", each grouping that can be told apart, and "trial"
    variances: Floats
    std_errors: Floats
    assumed: Floats  # the variances behind the effects, which are never zero
    trial_effects: Floats
    entry_effects: Floats
    # The errors of mean(trial_effects) + entry_effects: diag(own) + shared @ shared.T.
    own: Floats
    shared: Floats
    heritability: float  # Cullis's

    def contrast_variance(self, against: Floats) -> Floats:
        """The error variance of each entry less a weighted sum of the entries."""
        own = self.own * (1 - 2 * against) + against**2 @ self.own
        variance: Floats = own + ((self.shared - against @ self.shared) ** 2).sum(axis=1)
        return variance.clip(min=0)

    def pair_variance(self, first: Ints, second: Ints) -> Floats:
        """Of each difference. It is quick if few of the entries come `first`."""
        distinct, place = np.unique(first, return_inverse=True)
        centred = self.shared - self.shared.mean(axis=0)
        total = self.own + (centred**2).sum(axis=1)
        products = (centred[distinct] @ centred.T)[place, second]
        return np.where(first == second, 0, total[first] + total[second] - 2 * products)

    @property
    def mean_pair_variance(self) -> float:
        return _between(self.own, self.shared)


@dataclass(frozen=True)
class _Solution:
    likelihood: float
    observed: Floats  # y' P V_k P y, for each variance k
    expected: Floats  # and its expectation, tr(P V_k)
    information: Floats  # the average of observed and expected
    trial_effects: Floats
    entry_effects: Floats
    own: Floats
    shared: Floats

    @property
    def score(self) -> Floats:
        return (self.observed - self.expected) / 2


def estimate_components(means: TwoWay) -> Components:
    """Average information, with step halving. The entries must differ within some trial."""
    groupings = _separable(means)
    trials = means.values.shape[1]
    designs = [np.ones((trials, 1)), *(np.eye(g.max() + 1)[g] for g in groupings.values())]
    spread = float((means.centred**2).sum() / (means.sown.sum() - trials))
    floor = FLOOR * spread
    variances = np.full(len(designs) + 1, spread / (len(designs) + 1))
    at = _solve(means, designs, variances)
    for _ in range(MOST_STEPS):
        step = _step(at, variances, floor)
        if step @ at.score < SETTLED:
            break
        for length in 0.5 ** np.arange(12):
            tried = np.maximum(variances + length * step, floor)
            if (there := _solve(means, designs, tried)).likelihood > at.likelihood:
                break
        else:
            break
        variances, at = tried, there

    # At a variance of zero the data vary less than expected, and their information with them.
    shortfall = np.sqrt(at.expected.clip(min=0) / at.observed.clip(min=1e-300))
    std_errors = np.sqrt(
        _inverse(at.information * np.outer(shortfall, shortfall))
        .diagonal()
        .clip(floor**2, spread**2)
    )
    between = _between(at.own, at.shared) / 2
    heritability = max(1 - between / variances[0], 0) if variances[0] > floor else 0.0
    assumed = _if_positive(variances, std_errors)
    if (assumed > 1.001 * variances).any():
        at = _solve(means, designs, assumed)
    return Components(
        ["entry", *groupings, "trial"],
        np.where(variances > floor, variances, 0),
        std_errors,
        assumed,
        at.trial_effects + means.levels,
        at.entry_effects,
        at.own,
        at.shared,
        float(heritability),
    )


def _step(at: _Solution, variances: Floats, floor: float) -> Floats:
    """Newton's, within bounds. An early step may be wild, so a large variance falls by stages."""
    least = np.where(variances > LARGE * variances.sum(), variances / 10, floor) - variances
    best, gain = np.zeros(len(least)), 0.0
    for free in map(np.array, product([False, True], repeat=len(least))):
        step = np.where(free, 0, least)
        if free.any():
            pull = at.score - at.information @ step
            step[free] = _inverse(at.information[np.ix_(free, free)]) @ pull[free]
        own = float(step @ (at.score - at.information @ step / 2))
        if (step >= least).all() and own > gain:
            best, gain = step, own
    return best


def _between(own: Floats, shared: Floats) -> float:
    """The mean error variance of a difference between two entries."""
    return 2 * float(own.mean() + shared.var(axis=0, ddof=1).sum())


def _separable(means: TwoWay) -> dict[str, Ints]:
    """The groupings whose covariance differs from those before, over the pairs of trials seen."""
    met = means.sown.T.astype(float) @ means.sown > 0
    patterns, kept = [np.ones(met.sum()), np.eye(len(met))[met]], {}
    for name, group in means.groupings.items():
        alike = np.equal.outer(group, group)[met]
        if np.linalg.matrix_rank(np.column_stack([*patterns, alike])) > len(patterns):
            patterns.append(alike)
            kept[name] = group
    return kept


def _if_positive(estimates: Floats, std_errors: Floats) -> Floats:
    """The mean of each variance, given that it is not negative: a clear one is left as it is."""
    ratio = estimates / std_errors
    density = np.exp(-(ratio**2) / 2) / math.sqrt(2 * math.pi)
    means: Floats = estimates + std_errors * density / special.ndtr(ratio)
    return means


def _inverse(information: Floats) -> Floats:
    scale = 1 / np.sqrt(information.diagonal().clip(min=1e-300))
    scales = np.outer(scale, scale)
    inverse: Floats = np.linalg.pinv(information * scales, rtol=1e-10, hermitian=True) * scales
    return inverse


def _solve(means: TwoWay, designs: Sequence[Floats], variances: Floats) -> _Solution:
    """With Z scaled to unit effects and D an entry's weights, its effects are M^-1 Z' D r."""
    (entries, trials), y, terms = means.values.shape, means.centred, len(variances)
    plain = np.hstack(designs)
    term = np.repeat(np.arange(len(designs)), [each.shape[1] for each in designs])
    z = plain * np.sqrt(variances[term])
    weights = means.sown / (variances[-1] + means.errors)
    size = max(BATCH_NUMBERS // z.size, 1)

    def absorbed() -> Iterator[tuple[slice, Floats, Floats, Floats]]:
        """For a batch of entries: Z' D, M^-1, and their product."""
        for start in tracked("Estimating the variances", range(0, entries, size)):
            rows = slice(start, start + size)
            weighted = z.T * weights[rows, None, :]
            inverse = np.linalg.inv(weighted @ z + np.eye(len(term)))
            yield rows, weighted, inverse, inverse @ weighted

    held = list(absorbed()) if entries <= 4 * size else None
    normal, totals = np.diag(weights.sum(axis=0)), (weights * y).sum(axis=0)
    likelihood = np.log(weights[means.sown]).sum()
    for rows, weighted, inverse, gain in held or absorbed():
        normal -= weighted.reshape(-1, trials).T @ gain.reshape(-1, trials)
        totals -= (gain @ y[rows, :, None]).ravel() @ weighted.reshape(-1, trials)
        likelihood += np.linalg.slogdet(inverse)[1].sum()
    root = np.linalg.inv(np.linalg.cholesky(normal)).T
    covariance = root @ root.T
    trial_effects = covariance @ totals
    likelihood += 2 * np.log(root.diagonal()).sum()

    observed, expected = np.zeros((2, terms))
    information, crossed = np.zeros((terms, terms)), np.zeros((trials, terms))
    effects, own = np.empty((2, entries))
    reach = np.empty((entries, trials))
    scale = math.sqrt(variances[0])
    for rows, _, inverse, gain in held or absorbed():
        w, residuals = weights[rows], y[rows] - trial_effects
        unit_effects = (gain @ residuals[..., None])[..., 0]
        whitened = w * (residuals - unit_effects @ z.T)  # P y
        likelihood -= (whitened * residuals).sum()
        # V_k P y, for each variance k.
        working = np.stack([*(whitened @ each @ each.T for each in designs), whitened], axis=2)
        left = w[..., None] * (working - z @ (gain @ working))
        information += working.reshape(-1, terms).T @ left.reshape(-1, terms)
        crossed += left.sum(axis=0)
        # tr(P V_k) comes from the errors of prediction.
        through = (gain.reshape(-1, trials) @ covariance).reshape(gain.shape)
        errors = inverse + through @ gain.transpose(0, 2, 1)
        explained = (1 - errors.diagonal(axis1=1, axis2=2)).sum(axis=0)
        fitted = np.einsum("eqt,tq->et", errors @ z.T - 2 * through, z) + covariance.diagonal()
        expected += [*np.bincount(term, explained) / variances[:-1], (w - w**2 * fitted).sum()]
        observed += np.einsum("et,etk->k", whitened, working)
        effects[rows], own[rows] = scale * unit_effects[:, 0], variances[0] * inverse[:, 0, 0]
        reach[rows] = 1 / trials - scale * gain[:, 0]
    information -= crossed.T @ covariance @ crossed
    return _Solution(
        likelihood / 2,
        observed,
        expected,
        information / 2,
        trial_effects,
        effects,
        own,
        reach @ root,
    )
