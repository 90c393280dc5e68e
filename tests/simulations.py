"""Seeded simulations with a known truth. The tests run few rounds, and the benchmarks many."""

from dataclasses import dataclass, field
from functools import cache, cached_property

import numpy as np
import polars as pl
from scipy import special

import regprism

# The share of people at each answer, from 1 up.
EVEN = (0.10, 0.20, 0.40, 0.20, 0.10)
CEILING = (0.03, 0.05, 0.14, 0.33, 0.45)
FLOOR = CEILING[::-1]
MIXED = (EVEN, CEILING, FLOOR, CEILING, EVEN, CEILING, EVEN, FLOOR)
ELEVEN = (0.01, 0.01, 0.01, 0.02, 0.03, 0.06, 0.07, 0.13, 0.21, 0.18, 0.27)  # 0 to 10: NPS 24
BENT = {"x1": "must-have", "x2": "delighter"}
BENT_SLOPE = 0.6


@dataclass(frozen=True)
class World:
    """A survey whose truth is none of our models: y, and ratings x1, x2... from 1 to 5.

    Normal qualities are rated with error and cut into answers. The outcome is linear in the
    qualities or, if `printed`, in the standardised ratings themselves. A driver in `bent`, such
    as {"x1": "must-have", "x2": "delighter"}, acts only below, or only above, its middle.
    """

    shares: tuple = EVEN  # of the ratings' answers; or one such tuple for each rating
    outcome: tuple | None = None  # its shares, by default the first rating's; ELEVEN starts at 0
    printed: bool = False
    bent: dict = field(default_factory=dict, hash=False)
    slopes: tuple = (0.3, 0.3, 0.25, 0.25, 0.2, 0.2, 0.1, 0.1)
    correlation: float = 0.35
    reliability: float = 0.75
    noise: float = 0.9

    def survey(self, n, seed=0):
        ratings, propensity = self._people(n, np.random.default_rng([seed, 7]))
        answers = {f"x{k + 1}": each for k, each in enumerate(ratings)}
        return pl.DataFrame({"y": self._answer(propensity), **answers})

    @cache  # noqa: B019 (worlds are few, and last as long as the run)
    def gain(self, term, metric, n=1_000_000):
        """What one more point on a rating adds to the mean of `metric(y)`, short of the top.

        People who are moved up come to be like those who gave that answer and their other answers.
        """
        ratings, propensity = self._people(n, np.random.default_rng(1))
        own = int(term[1:]) - 1
        score = metric(self._answer(propensity)).astype(float)
        # The other answers act through one index, so that like people can be found by bins.
        dummies = np.array([each == v for each in ratings for v in range(2, 6)], np.float32)
        dummies -= dummies.mean(axis=1, keepdims=True)
        effects = np.linalg.lstsq(dummies @ dummies.T, dummies @ propensity.astype(np.float32))[0]
        effects[4 * own : 4 * own + 4] = 0
        index = effects @ dummies
        alike = np.digitize(index, np.quantile(index, np.linspace(0, 1, 101)[1:-1]))
        cell = alike * 6 + ratings[own]
        means = np.bincount(cell, score, 600) / np.maximum(np.bincount(cell, minlength=600), 1)
        return float(np.mean(means[cell + (ratings[own] < 5)] - means[cell]))

    @property
    def _each_shares(self):
        return (
            self.shares if isinstance(self.shares[0], tuple) else [self.shares] * len(self.slopes)
        )

    def _people(self, n, rng):
        shape, r, true = (len(self.slopes), n), self.correlation, self.reliability
        qualities = r**0.5 * rng.normal(size=n) + (1 - r) ** 0.5 * rng.normal(size=shape)
        seen = true**0.5 * qualities + (1 - true) ** 0.5 * rng.normal(size=shape)
        ratings, propensity = [], self.noise * rng.normal(size=n)
        for k, shares in enumerate(self._each_shares[: len(self.slopes)]):
            ratings.append(1 + np.digitize(seen[k], special.ndtri(np.cumsum(shares)[:-1])))
            acting = qualities[k]
            if self.printed:
                points = np.arange(1, len(shares) + 1)
                mean = points @ shares
                acting = (ratings[k] - mean) / np.sqrt((points - mean) ** 2 @ shares)
            if role := self.bent.get(f"x{k + 1}"):
                side = {"must-have": np.minimum, "delighter": np.maximum}[role]
                propensity += BENT_SLOPE * side(acting, 0)
            else:
                propensity += self.slopes[k] * acting
        return ratings, propensity

    @cached_property
    def _cuts(self):
        """They belong to the world, not to one sample of it."""
        everyone = self._people(100_000, np.random.default_rng(0))[1]
        return np.quantile(everyone, np.cumsum(self.outcome or self._each_shares[0])[:-1])

    def _answer(self, propensity):
        return np.digitize(propensity, self._cuts) + (0 if self.outcome == ELEVEN else 1)


def false_roles(world, rows, runs, weighted=False):
    """The share of surveys in which some driver gets a role, in a world that has none."""

    def any_role(run):
        weights = np.random.default_rng(run).lognormal(0, 0.7 if weighted else 0, rows)
        roles = _roles(world.survey(rows, run).with_columns(w=weights))
        return bool({"must-have", "delighter"} & set(roles.values()))

    return np.mean([any_role(run) for run in range(runs)])


def found_roles(world, rows, runs):
    """The share of its bent drivers that get their role."""
    each = (_roles(world.survey(rows, run).with_columns(w=1)) for run in range(runs))
    return np.mean([[roles[term] == role for term, role in world.bent.items()] for roles in each])


def planted_roles(rows, runs):
    """Two drivers are four times as steep at one end of the outcome as at the other.

    Gives how often they are found, and how often the least lucky of the others is steady.
    """
    rng, found = np.random.default_rng(rows), []
    for _ in range(runs):
        latent = 0.5 * rng.normal(size=(rows, 1)) + 0.87 * rng.normal(size=(rows, 7))
        x = {
            "x1": np.digitize(latent[:, 4], [-1.3, -0.5, 0.3, 1.2]) + 1,
            "x2": np.digitize(latent[:, 5], [-1.3, -0.5, 0.3, 1.2]) + 1,
            "left_skewed": np.digitize(latent[:, 0], [-2.2, -1.7, -1.1, -0.3]) + 1,
            "right_skewed": np.digitize(latent[:, 1], [0.2, 0.9, 1.5, 2.1]) + 1,
            "binary": (latent[:, 2] > 0.8) * 1,
            "negative": 5 - np.digitize(latent[:, 3], [-1.3, -0.5, 0.3, 1.2]),
            "continuous": latent[:, 6],
        }
        z = np.array([(each - each.mean()) / each.std() for each in x.values()])
        slopes = np.tile([0, 0, 0.5, 0.45, 0.4, -0.4, 0.35], (4, 1))  # cuts x drivers
        slopes[:, 0], slopes[:, 1] = [0.8, 0.8, 0.5, 0.2], [0.2, 0.2, 0.5, 0.8]
        above = slopes @ z + rng.logistic(size=rows) > np.array([[-4.2], [-2.7], [-0.8], [1.4]])
        roles = _roles(pl.DataFrame({"y": 1 + above.sum(axis=0), **x}).with_columns(w=1))
        found.append([role == BENT.get(term, "steady") for term, role in roles.items()])
    rates = np.mean(found, axis=0)
    return rates[:2].mean(), rates[2:].min()


def _roles(frame):
    roles = regprism.split(frame, "y", weights="w", scale={"x*": (1, 5)}).roles
    return dict(roles["term", "role"].rows())


def net_promoter(y):
    return 100.0 * (y >= 9) - 100.0 * (y <= 6)


def gain_errors(world, rows, runs, design=lambda frame, rng: (frame, {}), terms=("x1", "x2", "x3")):
    """Each run's errors in the gains of NPS, and whether their intervals hold the truth."""
    truth = np.array([world.gain(term, net_promoter) for term in terms])
    errors, covered = [], []
    for run in range(runs):
        frame, options = design(world.survey(rows, run), np.random.default_rng(run))
        gains = regprism.drivers(frame, "y", "x*", metric="nps", bootstrap=0, **options).gains
        own = gains.filter(pl.col("term").is_in(terms), metric="nps")
        errors.append(own["estimate"].to_numpy() - truth)
        covered.append(
            (own["ci_lower"].to_numpy() <= truth) & (truth <= own["ci_upper"].to_numpy())
        )
    return np.array(errors), np.array(covered)
