"""A trial with random parts: a shrunken trend, blocks within replicates, strata, or entries.

Rotated into waves, a trend's covariance is diagonal. An empty cell is one fixed effect, and a
random effect is a column with one more row that says "this is 0", so all rows are independent.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from regprism.numerics import Bools, Floats, Ints
from regprism.numerics.field.columns import Columns, Dense
from regprism.numerics.field.design import TrialDesign
from regprism.numerics.field.grid import Term
from regprism.numerics.field.least_squares import FixedModel
from regprism.numerics.field.reml import MixedEquations, Solution
from regprism.numerics.field.start import approach
from regprism.numerics.field.variances import (
    FLAT_SD,
    NO_PRIOR_SD,
    PRIOR_SD,
    Effects,
    Errors,
    Spectrum,
    VarianceFunction,
    VarianceStructure,
    spans_of,
    trend_prior,
)

# Waves level off at the edges, so a field's overall slope and bowl get terms of their own.
BOWL = ((1, 0), (0, 1), (2, 0), (1, 1), (0, 2))
# Above the prior's centre, for the waves' nine parameters and the bowl's. A search that starts with
# too little of one kind of trend lets another take its place, and stays there.
HEAD_START = (2, 2, 2, 1, 1, 0, 0, 0, 0, 4)
SMALL_FIELD = 250  # cells: up to here, optima can differ enough to be worth a second search
WORTH_APPROACHING = 1e7  # cells x columns^2
ENOUGH_REPEATS = 150  # plots beyond one for each entry, for an approach to be of use


@dataclass(frozen=True)
class MixedModel:
    """A trial's terms, each a named span of the columns of one regression."""

    design: TrialDesign
    shrink: bool  # has a random trend
    random: Bools  # by entry
    terms: Sequence[Term] = ()  # fixed ones

    @cached_property
    def group_of_entry(self) -> Ints:
        """Random entries share one fixed effect, which is the first."""
        numbers = np.where(self.random, 0, np.cumsum(~self.random))
        return np.asarray(numbers - numbers.min())

    @cached_property
    def fixed(self) -> FixedModel:
        """The fixed entries, replicates, covariates and terms."""
        design = self.design
        entry, replicates = self.group_of_entry[design.entry], design.blocks[: design.fixed_blocks]
        return FixedModel(replace(design, entry=entry, blocks=replicates), self.terms)

    @property
    def family(self) -> Ints | None:
        """By entry. Fixed entries take up their families' effects."""
        return self.design.family if self.random.any() else None

    @cached_property
    def bowl(self) -> list[Term]:
        return self.design.field.terms(BOWL if self.shrink else ())

    @cached_property
    def bowl_columns(self) -> Floats:
        return self.design.field.columns(self.bowl)

    @cached_property
    def groupings(self) -> dict[str, Ints]:
        """The random terms that give each plot one effect, but for the entries."""
        design = self.design
        groupings = {f"block{k}": c for k, c in enumerate(design.blocks[design.fixed_blocks :])}
        groupings |= {f"stratum{k}": codes for k, codes in enumerate(design.strata)}
        return groupings | ({} if self.family is None else {"family": self.family[design.entry]})

    @cached_property
    def cells(self) -> Ints:
        """Each plot's row in the regression, before it is rotated."""
        return self.design.field.cells if self.shrink else np.arange(len(self.design.y))

    @property
    def size(self) -> int:
        return self.design.field.size if self.shrink else len(self.design.y)

    @property
    def tolerance(self) -> float:
        """In deviance. A trend's parameters lie in flat valleys, along which the means hardly
        move; a test of random entries compares deviances, and so needs them closer."""
        if not self.shrink:
            return 1e-8 if len(self.design.y) < 1000 else 1e-5
        return 0.01 if self.random.any() else 0.1

    @cached_property
    def own_column(self) -> Ints:
        """The entries that have one: of fixed entries alone, the first is the constant."""
        return np.arange(0 if self.random.any() else 1, len(self.random))

    @cached_property
    def spans(self) -> dict[str, slice]:
        """Each term's columns. Entries come last, so that their test allows for all the rest."""
        fixed = int(self.fixed.with_entries.kept.sum())
        widths = {"constant": 1, "fixed": fixed, "bowl": len(self.bowl)}
        widths["empty"] = self.size - len(self.cells)
        widths |= {name: int(codes.max()) + 1 for name, codes in self.groupings.items()}
        return spans_of(widths | {"entries": len(self.own_column)})

    @cached_property
    def variances(self) -> VarianceStructure:
        sets: dict[str, VarianceFunction] = {"plots": Errors(self.size)}
        if self.shrink:
            degrees = np.array([i + j for i, j, _ in self.bowl], float)
            sets["plots"] = Spectrum.of(self.design.field)
            sets["bowl"] = Effects(degrees**-2, trend_prior(self.size), PRIOR_SD)
        counts = {name: codes.max() + 1 for name, codes in self.groupings.items()}
        if self.random.any():
            counts["entries"] = self.random.sum()
        spread = FLAT_SD if self.shrink else NO_PRIOR_SD
        sets |= {name: Effects(np.ones(count), prior_sd=spread) for name, count in counts.items()}
        return VarianceStructure.of(sets)

    @cached_property
    def values(self) -> Floats:
        """Cells x the columns that are more than marks: the constant, fixed ones and the bowl."""
        design, spans, cells = self.design, self.spans, self.cells
        values = np.zeros((self.size, spans["bowl"].stop))
        values[cells, spans["constant"]] = 1
        values[cells, spans["fixed"]] = np.hstack(self.fixed.parts)[:, self.fixed.with_entries.kept]
        values[cells, spans["bowl"]] = self.bowl_columns[design.field.cells]
        return values

    def regression(self) -> MixedEquations:
        design, spans, cells = self.design, self.spans, self.cells
        field = design.field if self.shrink else None
        place = {name: np.arange(span.start, span.stop) for name, span in spans.items()}
        y, values = np.zeros(self.size), self.values
        y[cells] = design.y - design.y.mean()

        entry = design.entry - (len(self.random) - len(self.own_column))
        ones: list[tuple[Ints, Ints]] = [(np.flatnonzero(values[:, 0] == 0), place["empty"])]
        ones += [(cells, place[name][codes]) for name, codes in self.groupings.items()]
        ones.append((cells[entry >= 0], place["entries"][entry[entry >= 0]]))
        rows, columns = np.hstack(ones)
        random = [place[name] for name in ("bowl", *self.groupings)]
        random.append(place["entries"][self.random[self.own_column]])
        return MixedEquations(
            Columns.of(values, (rows, columns), spans["entries"].stop, field),
            field.to_waves(y) if field else y,
            np.concatenate(random),
            self.variances,
        )

    def maximize(self, tolerance: float | None = None) -> Solution:
        regression, starts = self.regression(), [self.variances.prior[:, 0]]
        if self.shrink:
            ample = starts[0] + np.pad(HEAD_START, (0, len(starts[0]) - len(HEAD_START)))
            starts = [ample, *starts] if self.size <= SMALL_FIELD else [self._approached(ample)]
        found = (regression.maximize(tolerance or self.tolerance, start) for start in starts)
        return min(found, key=lambda solution: solution.deviance)

    def _approached(self, start: Floats) -> Floats:
        design, cost = self.design, self.size * self.spans["entries"].stop ** 2
        if cost < WORTH_APPROACHING or len(design.y) - len(self.random) < ENOUGH_REPEATS:
            return start
        field, bowl = design.field, self.spans["bowl"]
        variances = VarianceStructure.of(
            {name: self.variances.sets[name] for name in ("plots", "bowl")}
        )
        values = self.values.copy()
        values[:, 0], values[:, bowl] = 1, self.bowl_columns
        random, count = np.arange(bowl.start, bowl.stop), len(variances.prior)
        trend = MixedEquations(
            Dense(field.to_waves(values)), np.zeros(self.size), random, variances
        )
        found = approach(field, design.y - design.y.mean(), design.entry, trend, start[:count])
        return np.append(found, start[count:])
