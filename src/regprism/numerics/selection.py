"""A selection index of independent traits, with limits, and each entry's chance of belonging."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import special

from regprism.numerics import Bools, Floats, ratio

# Each draw gives a probability and not a hit, so a few hundred are right to about 0.01.
DRAWN_VALUES, FEWEST_DRAWS, MOST_DRAWS = 200_000, 100, 2_000


@dataclass(frozen=True)
class GeneticValues:
    """BLUPs and their errors, entries x traits. NaN where an entry lacks a trait."""

    blups: Floats
    errors: Floats
    candidates: Bools  # by entry: those that are no checks

    @cached_property
    def measured(self) -> Bools:
        return ~np.isnan(self.blups)

    @cached_property
    def means(self) -> Floats:
        """Of the candidates."""
        return self._average(self.blups)

    @cached_property
    def deviations(self) -> Floats:
        """An entry that lacks a trait is expected to be an average candidate in it."""
        return np.where(self.measured, self.blups - self.means, 0)

    @cached_property
    def genetic_sd(self) -> Floats:
        """The BLUPs' variance plus their mean squared error, since REML's own can be 0."""
        return np.sqrt(self._average(self.deviations**2 + np.nan_to_num(self.errors) ** 2))

    @cached_property
    def uncertainty(self) -> Floats:
        """Where a trait is lacking, it is as wide as the candidates' spread."""
        return np.where(self.measured, np.nan_to_num(self.errors), self.genetic_sd)

    def per_unit(self, weights_per_sd: Floats) -> Floats:
        return ratio(weights_per_sd, self.genetic_sd, 0.0)

    def index(self, weights: Floats) -> tuple[Floats, Floats]:
        """Each entry's index and its error, for weights per unit of each trait."""
        return self.deviations @ weights, np.sqrt(self.uncertainty**2 @ weights**2)

    def _average(self, values: Floats) -> Floats:
        counted = self.measured & self.candidates[:, None]
        return ratio(np.where(counted, values, 0).sum(axis=0), counted.sum(axis=0), np.nan)


def chances(
    values: GeneticValues,
    weights: Floats,
    bounds: tuple[Floats, Floats],
    competing: Bools,
    keep: int | None,
    seed: int,
) -> Floats:
    """That an entry's true values lie within the bounds, and its true index among the best `keep`.

    True values are drawn from independent normals. Each draw sets the line that an entry must
    reach to pass the others, and its chance of that is then taken exactly.
    """
    low, high = (bound - values.means for bound in bounds)
    bounded, entries = np.isfinite(low) | np.isfinite(high), len(competing)
    draws = int(np.clip(DRAWN_VALUES // entries, FEWEST_DRAWS, MOST_DRAWS))
    rng, spread = np.random.default_rng(seed), values.uncertainty
    if keep is None or keep >= competing.sum():
        spread = spread.clip(min=1e-300)
        with np.errstate(over="ignore"):
            under = [special.ndtr((end - values.deviations) / spread) for end in (low, high)]
        return np.asarray((under[1] - under[0]).prod(axis=1))
    centre = np.tile(values.deviations[:, ~bounded] @ weights[~bounded], (draws, 1))
    within = np.ones((draws, entries), bool)
    for trait in np.flatnonzero(bounded):
        true = values.deviations[:, trait] + spread[:, trait] * rng.standard_normal(centre.shape)
        within &= (low[trait] <= true) & (true <= high[trait])
        centre += weights[trait] * true
    rest = np.sqrt(spread[:, ~bounded] ** 2 @ weights[~bounded] ** 2)
    rest = rest.clip(min=1e-9 * (np.abs(centre).max() or 1))  # so that ties share their places
    index = centre + rest * rng.standard_normal(centre.shape)
    index[~(within & competing)] = -np.inf
    ordered = -np.partition(-index, [keep - 1, keep], axis=1)
    last_in, first_out = ordered[:, keep - 1 : keep], ordered[:, keep : keep + 1]
    line = np.where(index >= last_in, first_out, last_in)
    return np.asarray((within * special.ndtr((centre - line) / rest)).mean(axis=0))
