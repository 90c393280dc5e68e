"""The optimum dose, without assuming that the response falls as it rose.

Four curves a + b f(u; theta) are fitted, with u the dose scaled from 0 to 1 and b >= 0. Each is
profiled over a grid of theta. A fit is plausible if an F test does not tell it from the best one,
and the limits are the range of the optimum over all plausible fits.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from regprism.numerics import Floats
from regprism.numerics.inference import t_quantile
from regprism.numerics.polynomial.points import Points

PARAMETERS = 3
GRID = 128
ZOOMS = 3  # each narrows the grid to the plausible fits, and then to the best one
EDGE = 1e-7  # how near the grid comes to a curve's degenerate ends
UNBOUNDED = 1e4  # an optimum so many ranges away is none
RESOLUTION = 1e-10  # of the total sum of squares: fits that are closer than this tie


@dataclass(frozen=True)
class Shape:
    name: str
    theta: Callable[[Floats, Floats], Floats]  # at a place from 0 to 1 on its grid, given the doses
    f: Callable[[Floats, Floats], Floats]  # of u and theta: concave in u
    optimum: Callable[[Floats, Floats], Floats]  # the u at which f's slope passes a value
    levels_off: bool = True


def _among_doses(place: Floats, doses: Floats) -> Floats:
    """Evenly between each pair of doses, as they may double at each step."""
    return np.interp(place, np.linspace(0, 1, len(doses)), doses)


def _parabola(u: Floats, vertex: Floats) -> Floats:
    return u * (vertex - u / 2)


SHAPES = (
    Shape(
        "quadratic-plateau",
        _among_doses,
        lambda u, join: _parabola(np.minimum(u, join), join),
        lambda slope, join: join - slope,
    ),
    Shape(
        "linear-plateau",
        _among_doses,
        np.minimum,
        lambda slope, join: np.where(slope < 1, join, -np.inf),
    ),
    Shape(
        "Mitscherlich",
        lambda place, doses: doses[1] / 20 * (20 * UNBOUNDED / doses[1]) ** place,
        lambda u, scale: -scale * np.expm1(-u / scale),
        lambda slope, scale: -scale * np.log(slope),
    ),
    Shape(
        "quadratic",
        lambda place, doses: 0.5 + np.tan(np.pi * (place - 0.5)),
        _parabola,
        lambda slope, vertex: vertex - slope,
        levels_off=False,
    ),
)


@dataclass(frozen=True)
class DoseCurve:
    """The best fit of one shape, in the data's units."""

    shape: str
    low: float
    span: float
    a: float
    b: float
    theta: float

    def at(self, x: Floats) -> Floats:
        f = next(shape.f for shape in SHAPES if shape.name == self.shape)
        return self.a + self.b * f((x - self.low) / self.span, np.array(self.theta))


@dataclass(frozen=True)
class DoseResponse:
    """What all the plausible fits agree on. A gain is net of cost, and towards `sign`."""

    sign: int  # 1 if the optimum is a maximum, -1 if a minimum
    curve: DoseCurve
    x: float  # these three may lie beyond the doses, or be infinite
    lower: float
    upper: float
    first_step_loses: bool  # from the lowest dose to the next
    last_step_gains: bool
    bends: bool  # a straight line is rejected
    falls: bool  # and so is every curve that levels off
    rss: float  # the least of any shape
    plateau_rss: float  # the least of those that level off


@dataclass(frozen=True)
class _Profile:
    """One shape's least-squares fits, one for each theta."""

    shape: Shape
    theta: Floats
    a: Floats
    b: Floats
    unconstrained: Floats  # b, were it free to be negative
    information: Floats  # the sum of squares of f about its mean
    rss: Floats

    @cached_property
    def best(self) -> int:
        return int(self.rss.argmin())

    def plausible(self, bound: float) -> tuple[Floats, Floats]:
        """Each plausible theta twice, with its least and its greatest plausible b."""
        kept = self.rss <= bound
        free, information = self.unconstrained[kept], self.information[kept]
        reach = np.sqrt((bound - self.rss[kept]) / information + (self.b[kept] - free) ** 2)
        return np.tile(self.theta[kept], 2), np.hstack([free - reach, free + reach]).clip(min=0)

    def optima(self, theta: Floats, b: Floats, cost: float) -> Floats:
        with np.errstate(divide="ignore", invalid="ignore"):
            u = np.where(b > 0, self.shape.optimum(cost / b, theta), -np.inf)
        return np.where(np.abs(u) < UNBOUNDED, u, np.copysign(np.inf, u))


def rss_ratio(n: int, confidence: float) -> float:
    """How many times the least residual sum of squares a plausible fit may have."""
    df = n - PARAMETERS
    return float(1 + t_quantile(df, confidence) ** 2 / df)


def dose_response(points: Points, slope: float, confidence: float) -> DoseResponse:
    """For three or more doses, more rows than that, and a y that varies."""
    means, (low, high) = points.by_level, points.ends
    u, weights, span = (means.x - low) / (high - low), means.weights, high - low
    mean = float(np.average(means.y, weights=weights))
    sign = int(np.sign(slope)) or _concavity(u, means.y - mean, weights)
    scaled, cost = Points(u, sign * (means.y - mean), weights), abs(slope) * span
    total = points.pure_error + float(weights @ scaled.y**2)
    floor = points.pure_error + RESOLUTION * total
    # The best of four shapes fits better than the true one, so the error rate is halved: left
    # whole, 95% limits covered 89% to 92% on a quadratic plateau.
    ratio = rss_ratio(len(points), (1 + confidence) / 2)
    profiles = [_profile(shape, scaled, floor, ratio) for shape in SHAPES]
    least = np.array([profile.rss[profile.best] for profile in profiles])
    bound = least.min() * ratio

    optima, first_steps, last_steps = [], [], []
    for profile in profiles:
        theta, b = profile.plausible(bound)
        optima.append(profile.optima(theta, b, cost))
        net = b * profile.shape.f(u[[0, 1, -2, -1], None], theta) - cost * u[[0, 1, -2, -1], None]
        first_steps.append(net[1] - net[0])
        last_steps.append(net[3] - net[2])

    # Mitscherlich's curve rises for ever, so without a cost it names no dose.
    passed_over = [shape.name == "Mitscherlich" and not cost for shape in SHAPES]
    ranked = np.where(passed_over, np.inf, least)
    ranked = ranked if ranked.min() <= bound else least
    # With few doses on the rise, several shapes fit alike, and the estimate is their median.
    tied = [profiles[k] for k in np.flatnonzero(ranked <= ranked.min() + RESOLUTION * total)]
    estimates = np.hstack([p.optima(p.theta[[p.best]], p.b[[p.best]], cost) for p in tied])
    drawn = tied[0]
    level, rate, bend = (float(values[drawn.best]) for values in (drawn.a, drawn.b, drawn.theta))
    plateau_rss = least[[shape.levels_off for shape in SHAPES]].min()
    rejected = least.min() * rss_ratio(len(points), confidence)
    return DoseResponse(
        sign,
        DoseCurve(drawn.shape.name, low, span, mean + sign * level, sign * rate, bend),
        x=low + span * float(np.median(estimates.clip(-UNBOUNDED, UNBOUNDED))),
        lower=low + span * np.hstack(optima).min(),
        upper=low + span * np.hstack(optima).max(),
        first_step_loses=bool(np.hstack(first_steps).max() < 0),
        last_step_gains=bool(np.hstack(last_steps).min() > 0),
        bends=bool(floor + _rss_of_line(scaled) > rejected),
        falls=bool(plateau_rss > rejected),
        rss=float(least.min()),
        plateau_rss=float(plateau_rss),
    )


def doses_show_turn(points: Points, x: float, slope: float, sign: int, confidence: float) -> bool:
    """Whether replicated doses on both sides do clearly worse than the better one beside x."""
    means = points.by_level
    net, df = sign * (means.y - slope * means.x), len(points) - len(means)
    after = int(np.searchsorted(means.x, x).clip(1, len(means) - 1))
    best = after if net[after] > net[after - 1] else after - 1
    errors = np.sqrt(points.pure_error / df * (1 / means.weights + 1 / means.weights[best]))

    def any_worse(side: slice) -> bool:
        gaps = net[best] - net[side]
        bonferroni = 1 - (1 - confidence) / max(2 * len(gaps), 1)  # the better of two was taken
        return bool((gaps > t_quantile(df, bonferroni) * errors[side]).any())

    return any_worse(slice(best)) and any_worse(slice(best + 1, None))


def _profile(shape: Shape, means: Points, floor: float, ratio: float) -> _Profile:
    """The fits on a grid that spans the shape's own plausible ones, and is finest at the best."""
    places = np.linspace(EDGE, 1 - EDGE, GRID)
    for _ in range(ZOOMS):
        fits = _fits(shape, places, means, floor)
        kept = np.flatnonzero(fits.rss <= fits.rss[fits.best] * ratio)
        around = [(kept[0], kept[-1]), (fits.best, fits.best)]
        ends = [
            places[[max(first - 1, 0), min(last + 1, len(places) - 1)]] for first, last in around
        ]
        places = np.unique([np.linspace(start, end, GRID) for start, end in ends])
    return _fits(shape, places, means, floor)


def _fits(shape: Shape, places: Floats, means: Points, floor: float) -> _Profile:
    """`means.y` is centred, and `floor` is the part of the residual that no curve can take."""
    theta, weights = shape.theta(places, means.x), means.weights
    f = shape.f(means.x, theta[:, None])
    centre = f @ weights / weights.sum()
    f = f - centre[:, None]
    information = f**2 @ weights
    unconstrained = f @ (weights * means.y) / information
    b = unconstrained.clip(min=0)
    rss = floor + (means.y - b[:, None] * f) ** 2 @ weights
    return _Profile(shape, theta, -b * centre, b, unconstrained, information, rss)


def _concavity(u: Floats, y: Floats, weights: Floats) -> int:
    root = np.sqrt(weights)
    return 1 if np.linalg.lstsq(np.vander(u, 3) * root[:, None], y * root)[0][0] <= 0 else -1


def _rss_of_line(means: Points) -> float:
    u = means.x - np.average(means.x, weights=means.weights)
    slope = means.weights @ (u * means.y) / (means.weights @ u**2)
    return float(means.weights @ (means.y - slope * u) ** 2)
