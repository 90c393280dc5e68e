"""How the variance of each independent piece of a trial depends on a few parameters.

All variances are multiples of the error variance, and all parameters are logarithms.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Protocol

import numpy as np

from regprism.numerics import Floats
from regprism.numerics.field.grid import Axis, FieldGrids

# Weak normal priors keep a small or thinly replicated trial away from a variance of zero. They
# expect little trend: a prior that insists on one finds false differences on an even field.
SIZE_PRIORS = (1.0, -2.0, -2.0, -1.0, -1.0)  # patches, streaks either way, rows, columns
REACH_PRIOR = 3.0
PRIOR_SD = 3.0
# For blocks, strata and entries. Beside a trend, next to no prior, but the search ends soon.
FLAT_SD, NO_PRIOR_SD = 10.0, 1000.0
ROUNDING = 1e-12  # of the information


def trend_prior(cells: int) -> float:
    """The smaller the field, the less it can overrule a prior, so the less trend that expects."""
    return -100 / (20 + cells)


class VarianceFunction(Protocol):
    @property
    def prior(self) -> Floats:
        """Parameters x (mean, standard deviation)."""

    def __call__(self, parameters: Floats) -> tuple[Floats, Floats]:
        """The log variances, and their derivatives (parameters x pieces)."""


@dataclass(frozen=True)
class Errors:
    """Plots that vary alike."""

    count: int

    @property
    def prior(self) -> Floats:
        return np.empty((0, 2))

    def __call__(self, parameters: Floats) -> tuple[Floats, Floats]:
        return np.zeros(self.count), np.empty((0, self.count))


@dataclass(frozen=True)
class Effects:
    """Random effects with variances in known proportions."""

    proportions: Floats
    prior_mean: float = 0.0
    prior_sd: float = FLAT_SD

    @property
    def prior(self) -> Floats:
        return np.array([[self.prior_mean, self.prior_sd]])

    def __call__(self, parameters: Floats) -> tuple[Floats, Floats]:
        return parameters + np.log(self.proportions), np.ones((1, len(self.proportions)))


@dataclass(frozen=True)
class Spectrum:
    """The waves of a field, error included. With a and b a wave's roughness down and across:

    1 + s1 / ((1 + p1 a)(1 + q1 b)) + s2 / (1 + p2 a) + s3 / (1 + q2 b) + [b = 0] s4 + [a = 0] s5
    """

    roughness: Floats  # (a, b, a, b) x waves
    present: Floats  # the five sources x waves, of 0 and 1

    @classmethod
    def of(cls, field: FieldGrids) -> "Spectrum":
        roughness, present = [], []
        for grid in field.grids:
            a = np.repeat(_roughness(grid.rows), len(grid.cols))
            b = np.tile(_roughness(grid.cols), len(grid.rows))
            # A single row has no streaks, and its columns are its plots.
            wide = np.full(grid.size, min(grid.shape) > 1)
            roughness.append([a, b, a, b])
            present.append([np.ones(grid.size), wide, wide, wide & (b == 0), wide & (a == 0)])
        return cls(np.hstack(roughness), np.hstack(present))

    @property
    def prior(self) -> Floats:
        sizes = np.add(SIZE_PRIORS, trend_prior(self.present.shape[1]))
        return np.array([(mean, PRIOR_SD) for mean in (*sizes, *[REACH_PRIOR] * 4)])

    def __call__(self, parameters: Floats) -> tuple[Floats, Floats]:
        scales = np.exp(parameters)[:, None]
        damping = 1 / (1 + scales[5:] * self.roughness)
        sources = scales[:5] * self.present
        sources[0] *= damping[0] * damping[1]
        sources[1:3] *= damping[2:]
        total = 1 + sources.sum(axis=0)
        slopes = np.concatenate([sources, sources[[0, 0, 1, 2]] * (damping - 1)])
        return np.log(total), slopes / total


@dataclass(frozen=True)
class VarianceStructure:
    """Several sets of pieces end to end, each with its own parameters."""

    sets: Mapping[str, VarianceFunction]
    prior: Floats
    spans: Mapping[str, slice]  # of each set's parameters

    @classmethod
    def of(cls, sets: Mapping[str, VarianceFunction]) -> "VarianceStructure":
        prior = np.concatenate([each.prior for each in sets.values()])
        return cls(sets, prior, spans_of({name: len(each.prior) for name, each in sets.items()}))

    @cached_property
    def precision(self) -> Floats:
        """Of the priors: first for the error variance, which has none, then the parameters."""
        return np.append(0, self.prior[:, 1] ** -2)

    def precision_at(self, parameters: Floats) -> Floats:
        """For errors. A flat prior is flat in the variance itself: one on its logarithm would
        make an estimate near 0 seem sure, and pool that stratum's degrees of freedom."""
        linear = ((1 + np.exp(-parameters)) * self.prior[:, 1]) ** -2 + ROUNDING
        return np.append(0, np.where(self.prior[:, 1] < FLAT_SD, self.precision[1:], linear))

    def penalty(self, parameters: Floats) -> float:
        return float(self.precision[1:] @ (parameters - self.prior[:, 0]) ** 2)

    def __call__(self, parameters: Floats) -> tuple[Floats, Floats]:
        spans = self.spans.values()
        found = [
            each(parameters[span]) for each, span in zip(self.sets.values(), spans, strict=True)
        ]
        logs = np.concatenate([own_logs for own_logs, _ in found])
        slopes, start = np.zeros((len(parameters), len(logs))), 0
        for span, (own_logs, own_slopes) in zip(spans, found, strict=True):
            slopes[span, start : start + len(own_logs)] = own_slopes
            start += len(own_logs)
        return logs, slopes


def spans_of(widths: Mapping[str, int]) -> dict[str, slice]:
    """Named runs of those lengths, end to end."""
    ends = np.cumsum([0, *widths.values()]).tolist()
    return dict(zip(widths, map(slice, ends, ends[1:]), strict=True))


def _roughness(axis: Axis) -> Floats:
    """From 0 for a constant to nearly 1 for a wave that turns at every plot."""
    return np.sin(np.pi / 2 * np.arange(len(axis)) / len(axis)) ** 2
