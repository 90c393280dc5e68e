"""How the outcome answers to each rating: an ordered probit in which a rating's line may bend."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from scipy import special

from regprism.numerics import Floats, Ints
from regprism.numerics.importance.game import ratio
from regprism.numerics.imputation import Pooled

SLOPE_PRIOR_SD, BEND_PRIOR_SD = 1.5, 0.3  # weak: a strong driver has 0.6, and a sharp bend 0.15
FAR = 30.0  # stands for infinity, in standard deviations

# At some parameters: the loss, and a function that gives its descent and its curvature.
Evaluation = tuple[float, Callable[[], tuple[Floats, Floats]]]


def newton(evaluate: Callable[[Floats], Evaluation], start: Floats, within: float) -> Floats:
    """The minimum of a convex loss. The last step is `within` so many standard errors."""
    at, (loss, derivatives) = start, evaluate(start)
    for _ in range(100):
        descent, curvature = derivatives()
        step = np.linalg.solve(curvature, descent)
        if descent @ step < within**2:
            return at + step
        while (trial := evaluate(at + step))[0] > loss + 1e-9 * abs(loss):
            step /= 2
        at, (loss, derivatives) = at + step, trial
    return at


def two_sided(pooled: Pooled) -> Floats:
    """p-values, without the cost of intervals."""
    t = ratio(np.abs(pooled.estimate), np.sqrt(pooled.variance), np.nan)
    return np.asarray(2 * special.stdtr(pooled.df, -t))


@dataclass(frozen=True)
class Sampling:
    """The rows' weights, which add up to their effective number, and their clusters."""

    weight: Floats
    member: Ints | None

    @classmethod
    def of(cls, weight: Floats, cluster: Ints | None) -> "Sampling":
        member = None if cluster is None else np.unique(cluster, return_inverse=True)[1]
        return cls(weight * (weight.sum() / (weight @ weight)), member)

    def df(self, parameters: int) -> int:
        free = len(self.weight) - parameters
        return free if self.member is None else min(free, int(self.member.max()))

    def by_unit(self, scores: Floats) -> Floats:
        """(figures, rows) as (figures, independent units), whose squares add up to a variance."""
        if self.member is None:
            return scores
        clusters = int(self.member.max()) + 1
        totals = np.array([np.bincount(self.member, each) for each in scores])
        return np.asarray(totals * np.sqrt(clusters / max(clusters - 1, 1)))


@dataclass(frozen=True)
class Answers:
    """The answers that were given to one question, in order, and the share who gave each."""

    values: Floats
    shares: Floats
    edges: Floats  # between them, on a standard normal
    normal: Floats  # each one's mean on it
    mean: float
    spread: float

    @classmethod
    def of(cls, given: Floats, weight: Floats) -> "Answers":
        values = np.unique(given)
        shares = np.bincount(np.searchsorted(values, given), weight) / weight.sum()
        edges = special.ndtri(np.cumsum(shares)[:-1].clip(1e-12, 1 - 1e-12))
        normal = -np.diff(_density(np.r_[-FAR, edges, FAR])) / np.maximum(shares, 1e-12)
        normal = normal.clip(np.r_[-FAR, edges], np.r_[edges, FAR])  # against rounding
        mean = values[0] + shares @ (values - values[0])
        return cls(values, shares, edges, normal, mean, np.sqrt(shares @ (values - mean) ** 2) or 1)

    def like(self, imputed: Floats) -> Floats:
        """Normal draws as real answers. Plain rounding would thin out a crowded end."""
        return self.values[np.searchsorted(self.edges, (imputed - self.mean) / self.spread)]

    def scores(self, values: Floats, printed: bool = False) -> Floats:
        """Normal scores, in which a value beyond the scale counts as its end; or standard ones."""
        if printed:
            return (values - self.mean) / self.spread
        return np.asarray(np.interp(values, self.values, self.normal))


@dataclass(frozen=True)
class Probit:
    """Its parameters are a slope for each term, a square's for each that is `bent`, then cuts."""

    design: Floats  # (slopes and squares, rows)
    bent: Ints
    sampling: Sampling
    parameters: Floats
    covariances: Floats  # (2, parameters, parameters): the model's, and the sandwich

    @classmethod
    def fit(
        cls, terms: Floats, bent: Ints, level: Ints, sampling: Sampling, start: Floats | None = None
    ) -> "Probit":
        """terms: (terms, rows), each of about unit spread. Every level from 0 up has a row."""
        weight, size = sampling.weight, len(terms) + len(bent)
        design = np.empty((size, len(level)))
        centred = np.subtract(terms, terms @ weight[:, None] / weight.sum(), design[: len(terms)])
        np.square(centred[bent], out=design[len(terms) :])
        totals = np.bincount(level, weight)
        if start is None:
            below = np.cumsum(totals)[:-1] / weight.sum()
            start = np.r_[np.zeros(size), special.ndtri(below.clip(1e-12, 1 - 1e-12))]
        prior = np.repeat(
            [SLOPE_PRIOR_SD**-2, BEND_PRIOR_SD**-2, 1e-9], [len(terms), len(bent), len(totals) - 1]
        )
        likelihood = _Likelihood(design, level, weight, prior)
        parameters = newton(likelihood.evaluate, start, within=0.1)
        inverse, scores = np.linalg.inv(likelihood.curvature), sampling.by_unit(likelihood.scores())
        both = np.array([inverse, inverse @ (scores @ scores.T) @ inverse])
        used = len(parameters) - prior @ np.diag(inverse)
        return cls(
            design, bent, sampling, parameters, both * len(level) / max(len(level) - used, 1)
        )

    @property
    def variances(self) -> Floats:
        """Of the parameters. The sandwich's collapse near separation, so the larger is taken."""
        return np.asarray(np.diagonal(self.covariances, axis1=1, axis2=2).max(axis=0))

    def gains(self, lifts: Sequence[Mapping[int, Floats]], scores: Floats) -> Floats:
        """The change in each metric under each lift, and its variance: (2, lifts, metrics).

        A lift gives, for some terms, how far each row moves. scores: (metrics, levels).
        """
        size, share = len(self.design), self.sampling.weight / self.sampling.weight.sum()
        slopes, jumps = self.parameters[:size], np.diff(scores)
        square_of = {term: size - len(self.bent) + k for k, term in enumerate(self.bent.tolist())}
        before = slopes @ self.design - self.parameters[size:, None]  # (cuts, rows)
        above, density = special.ndtr(before), _density(before)
        estimates, own, gradients = [], [], []
        for lift in lifts:
            moves = dict(lift) | {
                square_of[term]: move * (2 * self.design[term] + move)
                for term, move in lift.items()
                if term in square_of
            }
            columns, moved = list(moves), np.array(list(moves.values()))
            after = before + slopes[columns] @ moved
            each, steepness = jumps @ (special.ndtr(after) - above), _density(after)
            steeper = (steepness - density) * share
            by_slope = jumps @ steeper @ self.design.T
            by_slope[:, columns] += jumps @ (steepness @ (moved * share).T)
            gradients.append(np.hstack([by_slope, -jumps * steeper.sum(axis=1)]))
            estimates.append(each @ share)
            # Who has room to move is a matter of chance too.
            apart = self.sampling.by_unit((each - estimates[-1][:, None]) * share)
            own.append(np.einsum("ji,ji->j", apart, apart))
        gradient = np.array(gradients)
        variance = np.sum(gradient @ self.covariances[:, None] * gradient, axis=-1).max(axis=0)
        return np.array([estimates, variance + own])


class _Likelihood:
    """Keeps what its last derivatives were made of, for the errors."""

    def __init__(self, design: Floats, level: Ints, weight: Floats, prior: Floats) -> None:
        self.design, self.level, self.weight, self.prior = design, level, weight, prior
        self.size, self.rows = len(design), np.arange(len(level))

    def evaluate(self, parameters: Floats) -> Evaluation:
        cuts = np.concatenate([[-FAR], parameters[self.size :], [FAR]])
        if (cuts[1:] <= cuts[:-1]).any():
            return np.inf, lambda: (parameters, parameters)
        index = parameters[: self.size] @ self.design
        low, high = cuts[self.level] - index, cuts[1:][self.level] - index
        side = np.where(low > 0, -1.0, 1.0)  # the tail in which the difference keeps its digits
        chance = np.maximum(side * (special.ndtr(side * high) - special.ndtr(side * low)), 1e-150)
        loss = self.prior @ parameters**2 / 2 - self.weight @ np.log(chance)
        return float(loss), lambda: self._derivatives(parameters, low, high, chance)

    def _derivatives(
        self, parameters: Floats, low: Floats, high: Floats, chance: Floats
    ) -> tuple[Floats, Floats]:
        size, weight = self.size, self.weight
        down, up = _density(low) / chance, _density(high) / chance
        self.down, self.up = weight * down, weight * up
        lower, upper, both = self.down * (down - low), self.up * (up + high), -self.up * down
        scaled = self.design * np.sqrt(np.maximum(lower + upper + 2 * both, 0))
        self.curvature = curvature = np.diag(self.prior)
        curvature[:size, :size] += scaled @ scaled.T
        curvature[size:, :size] = -self._by_cut(lower + both, upper + both) @ self.design.T
        curvature[:size, size:] = curvature[size:, :size].T
        sums = [np.bincount(self.level, each) for each in (lower, upper, both, self.down, self.up)]
        cuts = np.arange(size, len(parameters))
        curvature[cuts, cuts] += sums[0][1:] + sums[1][:-1]
        curvature[cuts[1:], cuts[:-1]] = curvature[cuts[:-1], cuts[1:]] = sums[2][1:-1]
        pull = np.concatenate([self.design @ (self.down - self.up), sums[4][:-1] - sums[3][1:]])
        return np.asarray(pull - self.prior * parameters), curvature

    def scores(self) -> Floats:
        """(parameters, rows)."""
        return np.vstack([self.design * (self.down - self.up), self._by_cut(-self.down, self.up)])

    def _by_cut(self, below: Floats, above: Floats) -> Floats:
        """(cuts, rows), with each row's two values at the cuts below and above its level."""
        placed = np.zeros((len(self.prior) - self.size + 2, len(self.level)))
        placed[self.level, self.rows], placed[self.level + 1, self.rows] = below, above
        return placed[1:-1]


def _density(z: Floats) -> Floats:
    return np.asarray(np.exp(-0.5 * z * z) * (2 * np.pi) ** -0.5)
