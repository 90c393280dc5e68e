"""How the outcome answers to each rating: an ordered probit in which a rating's line may bend."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from scipy import special

from regprism.numerics import Floats, Ints
from regprism.progress import progress

# Of a term's slope and its higher degrees, each at unit spread. A strong slope is 0.6, and a
# sharp bend 0.2.
PRIOR_SDS = np.array([1.5, 0.4, 0.1, 0.1])
HALO_PRIOR_SD = 0.2
FAR = 30.0  # stands for infinity, in standard deviations

# At some parameters: the loss, and a function that gives its descent and its curvature.
Evaluation = tuple[float, Callable[[], tuple[Floats, Floats]]]


def newton(evaluate: Callable[[Floats], Evaluation], start: Floats, within: float) -> Floats:
    """The minimum of a convex loss. The last step is `within` so many standard errors."""
    at, (loss, derivatives) = start, evaluate(start)
    for _ in range(100):
        with progress("Fitting"):
            descent, curvature = derivatives()
        step = np.linalg.solve(curvature, descent)
        if descent @ step < within**2:
            return at + step
        while (trial := evaluate(at + step))[0] > loss + 1e-9 * abs(loss):
            step /= 2
        at, (loss, derivatives) = at + step, trial
    return at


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
        totals = np.array([np.bincount(self.member, figure) for figure in scores])
        return np.asarray(totals * np.sqrt(clusters / max(clusters - 1, 1)))


@dataclass(frozen=True)
class Marginal:
    """The answers that were given to one question, in order, and the share who gave each."""

    values: Floats
    shares: Floats
    edges: Floats  # between them, on a standard normal
    mean: float
    spread: float

    @classmethod
    def of(cls, given: Floats, weight: Floats) -> "Marginal":
        values, places = np.unique(given, return_inverse=True)
        shares = np.bincount(places, weight) / weight.sum()
        edges = special.ndtri(np.cumsum(shares)[:-1].clip(1e-12, 1 - 1e-12))
        mean = values[0] + shares @ (values - values[0])
        spread = np.sqrt(shares @ (values - mean) ** 2) or 1
        return cls(values, shares, edges, mean, spread)

    @cached_property
    def normal(self) -> Floats:
        """Each answer's normal score: the mean of its part of a standard normal."""
        edges = np.concatenate([[-FAR], self.edges, [FAR]])
        means = -np.diff(_density(edges)) / np.maximum(self.shares, 1e-12)
        return np.asarray(means.clip(edges[:-1], edges[1:]))

    def codes(self, values: Floats, imputed: bool = False) -> Ints:
        """Each value's nearest answer, and for NaN one past the last.

        An imputed value is a normal draw, which plain rounding would keep from a crowded end.
        """
        if imputed:
            return np.searchsorted(
                np.append(self.edges, np.inf), (values - self.mean) / self.spread
            )
        return np.searchsorted(np.append((self.values[1:] + self.values[:-1]) / 2, np.inf), values)

    def basis(self, degree: int, printed: bool, way: int) -> "ScoreBasis":
        """`way` is -1 to count the scores from the high end."""
        scores = way * ((self.values - self.mean) / self.spread if printed else self.normal)
        size = min(degree + 1, len(scores))
        padded, squares = np.zeros((size, len(scores) + 1)), np.ones(size)
        columns = padded[:, :-1]
        columns[0] = 1
        for k in range(1, size):
            raised = columns[k - 1] * scores
            columns[k] = raised - columns[:k] @ (self.shares * raised) / squares[:k] @ columns[:k]
            squares[k] = self.shares @ columns[k] ** 2
        return ScoreBasis(self.values, padded[1:], squares[1:] / PRIOR_SDS[: size - 1] ** 2)


@dataclass(frozen=True)
class ScoreBasis:
    """Orthogonal polynomials of an answer's score, each of which leads with a plain power of it."""

    values: Floats
    columns: Floats  # (degrees, codes); 0 for no answer
    precision: Floats  # of each one's prior
    _moves: dict[float, Floats] = field(default_factory=dict)

    def moves(self, points: float) -> Floats:
        """Like `columns`: how far they move with the answer, which stops at the scale's end."""
        if points not in self._moves:
            self._moves[points] = moves = np.zeros_like(self.columns)
            for move, before in zip(moves, self.columns[:, :-1], strict=True):
                move[:-1] = np.interp(self.values + points, self.values, before) - before
        return self._moves[points]


@dataclass(frozen=True)
class Halo:
    """Columns of each rating's score times the mean of the others'.

    A rating is given with error, so a person's other ratings tell where on its curve they are.
    """

    scores: Floats  # (ratings, rows)

    @cached_property
    def total(self) -> Floats:
        return np.asarray(self.scores.sum(axis=0))

    @property
    def others(self) -> int:
        return max(len(self.scores) - 1, 1)

    def columns(self) -> Floats:
        return self.scores * (self.total - self.scores) / self.others

    def moves(self, ratings: list[int], by: Floats) -> tuple[Floats, Floats]:
        """Some ratings' scores move `by` (ratings, rows). Every column then moves by its score
        times a common factor, and theirs by something more.
        """
        together = by.sum(axis=0)
        more = by * (self.total + together - 2 * self.scores[ratings] - by)
        return together / self.others, more / self.others


@dataclass(frozen=True)
class Moves:
    """How each of some lifts moves the design, which ends with the halo's columns."""

    columns: Ints  # (lifts, k)
    amounts: Floats  # (lifts, k, rows)
    halo: Halo
    common: Floats  # (lifts, rows): times each of the halo's scores

    def times(self, slopes: Floats) -> Floats:
        """(lifts, rows)."""
        by_halo = slopes[len(slopes) - len(self.halo.scores) :] @ self.halo.scores
        return np.asarray(
            (slopes[self.columns][:, None] @ self.amounts)[:, 0] + self.common * by_halo
        )

    def add_sums(self, weights: Floats, into: Floats) -> None:
        """Over the rows, from weights (lifts, metrics, rows) into (lifts, metrics, columns)."""
        own = np.arange(len(weights))[:, None], self.columns
        np.add.at(into.swapaxes(1, 2), own, self.amounts @ weights.mT)
        by_halo = _products(weights * self.common[:, None], self.halo.scores)
        into[..., into.shape[-1] - len(self.halo.scores) :] += by_halo


@dataclass(frozen=True)
class Probit:
    design: Floats  # (columns, rows)
    sampling: Sampling
    parameters: Floats  # a slope for each column, then the cuts
    covariances: Floats  # (2, parameters, parameters): the model's, and the sandwich

    @classmethod
    def fit(
        cls,
        design: Floats,
        precision: Floats,
        level: Ints,
        sampling: Sampling,
        start: Floats | None,
    ) -> "Probit":
        """`precision` is that of each slope's prior. Every level from 0 up has a row."""
        if start is None:
            start = _by_least_squares(design, precision, level, sampling.weight)
        prior = np.append(precision, np.full(level.max(), 1e-9))
        likelihood = _Likelihood(design, level, sampling.weight, prior)
        parameters = newton(likelihood.evaluate, start, within=0.3)
        inverse, scores = np.linalg.inv(likelihood.curvature), sampling.by_unit(likelihood.scores())
        both = np.array([inverse, inverse @ (scores @ scores.T) @ inverse])
        used = len(parameters) - prior @ np.diag(inverse)
        return cls(design, sampling, parameters, both * len(level) / max(len(level) - used, 1))

    @property
    def variances(self) -> Floats:
        """Of the parameters. The sandwich's collapse near separation, so the larger is taken."""
        return np.asarray(np.diagonal(self.covariances, axis1=1, axis2=2).max(axis=0))

    def gains(self, moves: Moves, scores: Floats) -> Floats:
        """The change in each metric under each lift, and its variance: (2, lifts, metrics).

        scores: (metrics, levels).
        """
        size, share = len(self.design), self.sampling.weight / self.sampling.weight.sum()
        (before, above, density), jumps = self._at_cuts, np.diff(scores)
        after = before + moves.times(self.parameters[:size])[:, None]  # (lifts, cuts, rows)
        by_row, steepness = jumps @ (special.ndtr(after) - above), _density(after) * share
        estimate, steeper = by_row @ share, steepness - density * share
        by_slope = _products(jumps @ steeper, self.design)
        moves.add_sums(jumps @ steepness, by_slope)
        gradient = np.concatenate([by_slope, -jumps * steeper.sum(axis=2)[:, None]], axis=2)
        variance = np.max(
            [np.vecdot(_products(gradient, c), gradient) for c in self.covariances], 0
        )
        # Who has room to move is a matter of chance too.
        deviations = self.sampling.by_unit(
            ((by_row - estimate[..., None]) * share).reshape(-1, len(share))
        )
        return np.array(
            [estimate, variance + np.vecdot(deviations, deviations).reshape(estimate.shape)]
        )

    @cached_property
    def _at_cuts(self) -> tuple[Floats, Floats, Floats]:
        """Each (cuts, rows): the distance above the cut, the chance of that, and its density."""
        slopes, cuts = np.split(self.parameters, [len(self.design)])
        distance = slopes @ self.design - cuts[:, None]
        return distance, special.ndtr(distance), _density(distance)


def _by_least_squares(design: Floats, precision: Floats, level: Ints, weight: Floats) -> Floats:
    """Parameters to start from, by the levels' normal scores. They save half of Newton's steps."""
    answers, root = Marginal.of(level.astype(float), weight), np.sqrt(weight)
    means, variance = design @ weight / weight.sum(), answers.shares @ answers.normal**2
    centred = (design - means[:, None]) * root
    # Cutting into levels takes variance from the scores, and as much from their slopes.
    links = centred @ (root * answers.normal[level]) / variance
    slopes = np.linalg.solve(centred @ centred.T + np.diag(precision), links)
    unexplained = max(1 - slopes @ links / weight.sum(), 0.1)
    return np.asarray(np.append(slopes, answers.edges + slopes @ means) / unexplained**0.5)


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
        sums = [
            np.bincount(self.level, values) for values in (lower, upper, both, self.down, self.up)
        ]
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


def _products(stack: Floats, rows: Floats) -> Floats:
    """`stack @ rows.T`, as one large product and not many small ones."""
    return (stack.reshape(-1, stack.shape[-1]) @ rows.T).reshape(*stack.shape[:-1], len(rows))


def _density(z: Floats) -> Floats:
    return np.asarray(np.exp(-0.5 * z * z) * (2 * np.pi) ** -0.5)
