"""REML for the variances of a series, and the entries' effects that follow from them."""

import math
from dataclasses import dataclass
from itertools import product

import numpy as np
from scipy import special

from regprism.numerics import Bools, Floats, Ints
from regprism.numerics.series import TwoWay
from regprism.numerics.series.equations import EntryTerms, SeriesEquations, SeriesSolution

MOST_STEPS = 60
SETTLED = 2e-5  # the rise in log-likelihood that the next step promises
LARGE = 0.1  # of the sum of the variances
FLOOR = 1e-6  # of the variance within trials: a component this small is zero


@dataclass(frozen=True)
class Components:
    sources: list[str]  # "entry", any "family", each grouping that can be told apart, and "trial"
    variances: Floats
    std_errors: Floats
    assumed: Floats  # the variances behind the effects, which are never zero
    trial_effects: Floats
    entry_effects: Floats
    expectations: Floats  # the part of those that comes of the covariates and the family
    slopes: Floats  # of the covariates
    slope_errors: Floats
    # The errors of mean(trial_effects) + entry_effects: diag(own) + shared @ shared.T.
    own: Floats
    shared: Floats
    heritability: float  # Cullis's

    @property
    def genetic_variance(self) -> float:
        return float(self.assumed[np.isin(self.sources, ["entry", "family"])].sum())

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


def estimate_components(
    means: TwoWay, terms: EntryTerms | None = None, candidates: Bools | None = None
) -> Components:
    """The entries must differ within some trial. The heritability is among the `candidates`."""
    entries, trials = means.values.shape
    terms = terms or EntryTerms.none(entries)
    equations = SeriesEquations(means, _separable(means), terms)
    variances, std_errors, at, floor = _reml(equations)
    fixed = slice(trials, trials + terms.covariates.shape[1])
    genetic = variances[: 2 if terms.n_families else 1]
    among = candidates if candidates is not None and candidates.sum() > 1 else slice(None)
    of_random = at.shared - terms.covariates @ at.root[fixed]
    unexplained = _between(at.own[among], of_random[among]) / 2 / genetic.sum()
    heritability = max(1 - unexplained, 0) if genetic.max() > floor else 0.0
    is_estimable = at.is_estimable
    assumed = _if_positive(variances, std_errors)
    if (assumed > 1.001 * variances).any():
        at = equations.solve(assumed)
    expectations = at.design @ at.outer[trials:]
    return Components(
        sources=equations.sources,
        variances=np.where(is_estimable, variances * (variances > floor), np.nan),
        std_errors=np.where(is_estimable, std_errors, np.nan),
        assumed=assumed,
        trial_effects=at.outer[:trials] + means.levels,
        entry_effects=expectations + at.own_effects,
        expectations=expectations,
        slopes=at.outer[fixed],
        slope_errors=np.linalg.norm(at.root[fixed], axis=1),
        own=at.own,
        shared=at.shared,
        heritability=float(heritability) if is_estimable[0] else math.nan,
    )


def _reml(equations: SeriesEquations) -> tuple[Floats, Floats, SeriesSolution, float]:
    """The variances, their errors, the solution there, and the variance that counts as zero.

    By average information, with step halving.
    """
    means, count = equations.means, len(equations.sources)
    spread = float((means.centred**2).sum() / (means.sown.sum() - means.values.shape[1]))
    floor, variances = FLOOR * spread, np.full(count, spread / count)
    at = equations.solve(variances)
    for _ in range(MOST_STEPS):
        step = _step(at, variances, floor)
        if step @ at.score < SETTLED:
            break
        for length in 0.5 ** np.arange(12):
            tried = np.maximum(variances + length * step, floor)
            if (there := equations.solve(tried)).likelihood > at.likelihood:
                break
        else:
            break
        variances, at = tried, there

    # At a variance of zero the data vary less than expected, and their information with them.
    shortfall = np.sqrt(at.expected.clip(min=0) / at.observed.clip(min=1e-300))
    known, squares = at.is_estimable, np.zeros(count)
    information = at.information * np.outer(shortfall, shortfall)
    squares[known] = _inverse(information[np.ix_(known, known)]).diagonal()
    return variances, np.sqrt(squares.clip(floor**2, spread**2)), at, floor


def _step(at: SeriesSolution, variances: Floats, floor: float) -> Floats:
    """Newton's, within bounds. An early step may be wild, so a large variance falls by stages."""
    least = np.where(variances > LARGE * variances.sum(), variances / 10, floor) - variances
    least[~at.is_estimable] = 0
    best, gain = np.zeros(len(least)), 0.0
    choices = ([False, True] if known else [False] for known in at.is_estimable)
    for free in map(np.array, product(*choices)):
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
