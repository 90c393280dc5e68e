"""The errors above the plot's own: of main plots, of strips, and of entries at sites."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from regprism.errors import Fix, InputError
from regprism.numerics import Ints
from regprism.numerics.field.design import TrialDesign
from regprism.numerics.field.factorial import FactorSet, combined, subsets
from regprism.numerics.field.grid import FieldGrids
from regprism.prose import quoted
from regprism.trials.book.roles import BookRoles

SIDE_BY_SIDE = 0.75  # of a unit's plots have another of them as a neighbour
MOST_PIECES = 1.25  # for each unit, on average: a slip in the coordinates breaks a few
SHUFFLES, CHANCE = 100, 0.03


@dataclass(frozen=True)
class Stratum:
    name: str  # by its columns, such as block:gen
    source: FactorSet  # the treatments that its units received whole
    units: Ints  # by plot
    df: int
    why: str  # "declared", "together", "sites", "unknown" or "suspected"


@dataclass(frozen=True)
class Randomisation:
    roles: BookRoles
    treatments: Sequence[Ints]
    design: TrialDesign
    field: FieldGrids | None  # None without coordinates

    @property
    def blocks(self) -> Sequence[Ints]:
        return self.design.blocks

    def strata(self) -> list[Stratum]:
        """Each division of the plots once, and none that the blocks or the plots already are."""
        known, strata = [*self.blocks, np.arange(len(self.blocks[0]))], []
        for stratum in (*self._declared(), *self._shown(), *self._suspected()):
            if any(_same(stratum.units, units) for units in known):
                continue
            if stratum.df < 1 and stratum.why == "declared":
                raise InputError(
                    f"The stratum {stratum.name} has no degrees of freedom: each level was applied "
                    "to one whole plot, so there is no error to test it against. Name the column "
                    "of replicates in `block`."
                )
            known.append(stratum.units)
            strata.append(stratum)
        return strata

    def _declared(self) -> Iterator[Stratum]:
        roles = self.roles
        main, strips = roles.main_plot, roles.strips
        units = [main[: count + 1] for count in range(len(main))]
        if strips:
            units += [[*main, strips[0]], [*main, strips[1]], [*main, *strips]]
        for names in units:
            source = tuple(map(roles.treatments.index, names))
            if self.field and self._repeats(source) and not self._lie_together(source):
                raise InputError(
                    f"`{'main_plot' if names[-1] in main else 'strips'}` says that "
                    f"{quoted(names[-1:])} was applied to whole plots, but the plots of a level "
                    "do not lie together.",
                    Fix(
                        "Take the whole plots from the layout", {"main_plot": None, "strips": None}
                    ),
                    Fix("The coordinates are not the plots' places", {"row": None, "col": None}),
                    column=names[-1],
                )
            yield self._stratum(source, len(self.blocks) - 1, "declared")

    def _shown(self) -> Iterator[Stratum]:
        """Plots of one treatment in one block are no replicates, unless they lie apart."""
        if not self.roles.treatments:
            return
        sources, inner = list(subsets(len(self.treatments))), len(self.blocks) - 1
        together = [source for source in sources if self._were_sown_together(source)]
        yield from (self._stratum(source, inner, "together") for source in together)
        for level, blocks in enumerate(self.blocks):
            # Blocks within it, or coordinates of its own, make a block a trial by itself.
            is_site = level < inner or (self.field and len(self.field.grids) > 1 and not level)
            if blocks.max() and (is_site or not self.field) and self._repeats(sources[-1], level):
                why = "sites" if is_site else "unknown"
                found = (self._stratum(source, level, why) for source in sources)
                yield from (stratum for stratum in found if stratum.df > 0)

    def _suspected(self) -> Iterator[Stratum]:
        """Without coordinates or a declaration, only the trait can tell: the fit tests these."""
        roles, inner = self.roles, len(self.blocks) - 1
        if self.field or roles.main_plot or roles.strips or not self.blocks[-1].max():
            return
        for number in range(len(self.treatments)) if len(self.treatments) > 1 else ():
            if (stratum := self._stratum((number,), inner, "suspected")).df > 0:
                yield stratum

    def _stratum(self, source: FactorSet, level: int, why: str) -> Stratum:
        units, blocks = self._units(source, level), self.blocks[level]
        name = ":".join([*self.roles.blocks[: level + 1], self.roles.source_name(source)])
        if self.field and not blocks.max():
            units, name = self._pieces(units), f"whole plots of {self.roles.source_name(source)}"
        levels = combined([self.treatments[k] for k in source]).max() + 1
        return Stratum(name, source, units, int(units.max() + 1 - blocks.max() - levels), why)

    def _units(self, source: FactorSet, level: int = -1) -> Ints:
        return combined([self.blocks[level], *(self.treatments[k] for k in source)])

    def _repeats(self, source: FactorSet, level: int = -1) -> bool:
        """Whether most plots share their block with another of that treatment."""
        sizes = np.bincount(self._units(source, level))
        return bool(sizes[sizes > 1].sum() > sizes.sum() / 2)

    def _were_sown_together(self, source: FactorSet) -> bool:
        if not (self.field and self._repeats(source) and self._lie_together(source)):
            return False
        # A few levels often lie together by chance. One of entries alone is believed all the same.
        if len(self.treatments) == 1 and self.blocks[-1].max():
            return True
        units, blocks, random = self._units(source), self.blocks[-1], np.random.default_rng(0)
        order, shuffled = np.lexsort([self.field.cells, blocks]), np.empty_like(units)
        observed, as_few = self._pieces(units).max(), 0
        for _ in range(SHUFFLES):
            shuffled[order] = units[order][np.lexsort([random.random(len(units)), blocks[order]])]
            as_few += int(self._pieces(shuffled).max() <= observed)
            if as_few > CHANCE * SHUFFLES:
                return False
        return True

    def _lie_together(self, source: FactorSet) -> bool:
        units = self._units(source)
        shared = np.bincount(units)[units] > 1
        if len(np.unique(self._links(units))) < SIDE_BY_SIDE * shared.sum():
            return False
        if not self.blocks[-1].max():
            return True
        pieces, whole = (len(np.unique(each[shared])) for each in (self._pieces(units), units))
        return pieces <= MOST_PIECES * whole

    @cached_property
    def _neighbours(self) -> Ints:
        """2 x pairs: each plot and the next in its row or column, past any empty cells."""
        assert self.field
        pairs = []
        for grid in self.field.grids:
            row, col = np.divmod(grid.cells, len(grid.cols))
            for line, along in ((row, col), (col, row)):
                order = np.lexsort([along, line])
                pairs.append(grid.plots[[order[:-1], order[1:]]][:, np.diff(line[order]) == 0])
        return np.hstack(pairs)

    def _links(self, units: Ints) -> Ints:
        first, second = units[self._neighbours]
        return self._neighbours[:, first == second]

    def _pieces(self, units: Ints) -> Ints:
        """By plot: the unbroken patch of its unit that it lies in."""
        from scipy.sparse import coo_array, csgraph

        first, second = self._links(units)
        graph = coo_array((np.ones(len(first)), (first, second)), shape=(len(units), len(units)))
        return np.asarray(csgraph.connected_components(graph, directed=False)[1], int)


def _same(first: Ints, second: Ints) -> bool:
    return bool(first.max() == second.max() == combined([first, second]).max())
