"""The observations, and what can be said of them before any curve is fitted."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from regprism.numerics import Floats
from regprism.numerics.orthogonal import Newton

EPSILON = float(np.finfo(float).eps)
Y_ROUNDING = 1e-15  # relative: a spreadsheet saves 15 digits
SAMPLE = 4096


@dataclass(frozen=True)
class Points:
    """Finite values, with positive weights."""

    x: Floats
    y: Floats
    weights: Floats
    _bases: dict[int, Newton] = field(default_factory=dict, init=False)

    def __len__(self) -> int:
        return len(self.x)

    @cached_property
    def levels(self) -> Floats:
        """The distinct values of x, in order."""
        if _rises(self.x):
            return self.x
        ordered = np.sort(self.x)
        new = ordered[1:] != ordered[:-1]
        return ordered if new.all() else ordered[np.append(True, new)]

    @property
    def ends(self) -> tuple[float, float]:
        return float(self.levels[0]), float(self.levels[-1])

    def spacing(self, degree: int) -> float:
        """The least gap between as many well-spread levels as a curve has coefficients."""
        ranks = np.arange(degree + 1) * (len(self.levels) - 1) // degree
        return float(np.diff(self.levels[ranks]).min())

    @cached_property
    def is_balanced(self) -> bool:
        """Whether the levels are equally spaced, as far as floats can be, and of equal weight."""
        levels, count = self.levels, len(self.levels)
        step = (levels[-1] - levels[0]) / (count - 1)
        slack = min(8 * EPSILON * max(-levels[0], levels[-1]), 1e-6 * step)
        if len(self) % count and (self.weights == self.weights[0]).all():
            return False
        for head in (levels[:SAMPLE], levels):  # most data fail on the first few
            if np.abs(head - levels[0] - step * np.arange(len(head))).max() > slack:
                return False
        totals: NDArray[Any] = self.weights
        if count < len(self):
            totals = np.bincount(np.rint((self.x - levels[0]) / step).astype(int), self.weights)
        return bool(np.ptp(totals) <= 1e-12 * totals[0])

    @property
    def is_series(self) -> bool:
        """Whether there is one row at each x, mostly a like step apart, as in monthly figures."""
        steps = np.diff(self.levels)
        return len(self.levels) == len(self) and bool(np.median(steps) < 1.25 * steps.min())

    @cached_property
    def rounding(self) -> float:
        """The residual sum of squares that storing x and y as floats could explain."""
        stride = len(self) // SAMPLE + 1
        x, y, w = self.x[::stride], self.y[::stride], self.weights[::stride]
        squares = w * y**2
        if not squares.any():
            return 0.0
        # A far outlier's own rounding is absorbed by the curve, and must not hide real noise.
        size = min(squares.mean(), 1e6 * np.quantile(squares[squares > 0], 0.5, method="lower"))
        relative = Y_ROUNDING**2
        if (x != np.rint(x)).any() and x.var() > 0:
            relative += EPSILON**2 * np.mean(x**2) / x.var() * y.var() / np.mean(y**2)
        return float(len(self) * size * relative)

    def newton(self, degree: int) -> Newton:
        if degree not in self._bases:
            self._bases[degree] = Newton.on(self.x, degree, self.weights)
        return self._bases[degree]

    @property
    def by_level(self) -> "Points":
        """The mean of y at each x, in order, with its total weight."""
        if _rises(self.x):
            return self
        levels, level = np.unique(self.x, return_inverse=True)
        weights = np.bincount(level, self.weights).astype(float)
        return Points(levels, np.bincount(level, self.weights * self.y) / weights, weights)

    @cached_property
    def pure_error(self) -> float:
        """The sum of squares among repeats of the same x."""
        level = np.unique(self.x, return_inverse=True)[1]
        anchor = np.empty(len(self.levels))
        anchor[level] = self.y  # measured from one of them, equal repeats give exactly zero
        y = self.y - anchor[level]
        means = np.bincount(level, self.weights * y) / np.bincount(level, self.weights)
        return float(self.weights @ (y - means[level]) ** 2)

    @property
    def repeats_agree(self) -> bool:
        """Whether x repeats, and always with the same y."""
        if len(self.levels) == len(self):
            return False
        head = Points(self.x[:SAMPLE], self.y[:SAMPLE], self.weights[:SAMPLE])
        return head.pure_error == 0 and self.pure_error == 0


def _rises(x: Floats) -> bool:
    return bool((x[1:] > x[:-1]).all())
