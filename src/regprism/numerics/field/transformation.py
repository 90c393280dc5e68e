"""The scale on which a trait is analysed, and the way back to its own units."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from regprism.numerics import Floats
from regprism.numerics.inference import t_statistics

Kind = Literal["none", "sqrt", "log", "logit"]

USUAL_TOPS = (1, 5, 9, 10, 100)  # of shares, scores and percentages
AT_AN_END, FEWEST_AT_AN_END = 0.05, 3  # of the values, for it to be the end of the scale
# With less, 0% against 0.1% outweighs 5% against 15%, and real disease trials agree less.
LOGIT_MARGIN = 0.01
NEWTON_STEPS = 30


@dataclass(frozen=True)
class Transformation:
    kind: Kind = "none"
    low: float = -np.inf  # what the trait can take
    high: float = np.inf
    margin: float = 0.0  # keeps a value at an end finite
    constant: float = 0.0  # restores the mean, which the way back loses
    centre: float = 0.0  # the mean on the analysis scale

    @classmethod
    def of(cls, kind: Kind, y: Floats, is_percentage: bool = False) -> "Transformation":
        """Any kind but `none` needs values from 0, and `logit` needs them up to 100."""
        low, high = _ends(y, is_percentage)
        if kind == "logit":
            high = 1.0 if y.max() <= 1 and not is_percentage else 100.0
        margin = 0.0
        if kind == "logit" and (y.min() == 0 or y.max() == high):
            margin = LOGIT_MARGIN * high
        elif kind == "log" and y.min() == 0:
            margin = float(y[y > 0].min()) / 2 if y.any() else 1.0
        return cls(kind, low, high, margin)

    def forward(self, y: ArrayLike) -> Floats:
        y = np.asarray(y, float)
        if self.kind == "sqrt":
            return np.asarray(np.sqrt(y.clip(min=0)))
        if self.kind == "none":
            return y
        top = self.high if self.kind == "logit" else np.inf
        above = (y + self.margin).clip(min=1e-300)
        below = (top + self.margin - y).clip(min=1e-300) if self.kind == "logit" else 1
        return np.asarray(np.log(above) - np.log(below))

    def restoring(self, estimates: Floats, counts: ArrayLike, mean: float) -> "Transformation":
        """Such that those estimates, each for so many plots, come back with that mean."""
        known = ~np.isnan(estimates)
        if self.kind == "none" or not known.any():
            return self
        levels, weights = estimates[known], np.asarray(counts, float)[known]
        weights = weights / weights.sum()
        found = replace(self, constant=0.0, centre=float(weights @ levels))
        if self.kind == "sqrt":
            return replace(found, constant=mean - float(weights @ found.inverse(levels)))
        for _ in range(NEWTON_STEPS):
            step = (mean - weights @ found.inverse(levels)) / (weights @ found.slope_at(levels))
            found = replace(found, constant=found.constant + float(np.clip(step, -1, 1)))
        return found

    def inverse(self, levels: ArrayLike) -> Floats:
        """It always rises, so it keeps the order."""
        levels = np.asarray(levels, float)
        if self.kind == "sqrt":
            return np.asarray(levels * np.abs(levels) + self.constant)
        if self.kind == "log":
            return np.asarray(np.exp(levels + self.constant) - self.margin)
        if self.kind == "logit":
            width = self.high + 2 * self.margin
            return np.asarray(width * special.expit(levels + self.constant) - self.margin)
        return levels

    def back(self, levels: ArrayLike) -> Floats:
        """Means or their limits in the trait's units, within what it can take."""
        return self.inverse(levels).clip(self.low, self.high)

    def statistics(
        self, levels: Floats, errors: Floats, df: float, confidence: float
    ) -> dict[str, Floats]:
        """The five columns of a table of means, in the trait's units."""
        found = t_statistics(levels, errors, df, confidence)
        limits = {name: self.back(found[name]) for name in ("estimate", "ci_lower", "ci_upper")}
        if self.kind != "none":
            found = t_statistics(
                self.inverse(levels), self.slope_at(levels) * errors, df, confidence
            )
        return found | limits

    def slope_at(self, levels: ArrayLike) -> Floats:
        levels = np.asarray(levels, float)
        if self.kind == "none":
            return np.ones(levels.shape)
        if self.kind == "sqrt":
            return np.asarray(2 * np.abs(levels))
        above = self.inverse(levels) + self.margin
        return above * special.expit(-levels - self.constant) if self.kind == "logit" else above

    def slope_between(self, first: ArrayLike, second: ArrayLike) -> Floats:
        """What turns the difference of two levels, and its error, into the trait's units."""
        run = np.subtract(first, second)
        slopes = self.slope_at(np.add(first, second) / 2)
        if self.kind == "none":
            return slopes
        rise = self.inverse(first) - self.inverse(second)
        return np.divide(rise, run, out=np.array(slopes), where=np.abs(run) > 1e-6)

    @property
    def slope(self) -> float:
        """The same, for an effect or an error that belongs to no level: it is taken at the mean."""
        return float(self.slope_at(self.centre))


def _ends(y: Floats, is_percentage: bool) -> tuple[float, float]:
    """The least and the most that the trait can take, as far as its values show."""

    def ends_at(value: float) -> bool:
        return bool((y == value).sum() >= max(AT_AN_END * len(y), FEWEST_AT_AN_END))

    least, most = float(y.min()), float(y.max())
    if least < 0:
        return -np.inf, np.inf
    high = most if most in USUAL_TOPS and ends_at(most) else np.inf
    if is_percentage and most <= 100:
        high = 100.0
    is_score = least == 1 and most <= 10 and ends_at(1)
    return float(is_score), high
