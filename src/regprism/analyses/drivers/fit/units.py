"""What the bootstrap draws (rows, clusters, or random blocks of them), and each unit's sums."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np

from regprism.analyses.drivers.options import NO_INTERVALS
from regprism.analyses.drivers.recipe import Players
from regprism.errors import InputError
from regprism.numerics import Floats, Ints
from regprism.numerics.grouping import hashed
from regprism.numerics.importance.bootstrap import deal_into_blocks, unit_sums
from regprism.numerics.importance.pieces import triangle
from regprism.prose import counted
from regprism.survey import Batch, Imputations, Survey, add_pairwise

MOST_UNITS = 5000  # that are drawn one by one
LEAST_BLOCKS, MOST_BLOCKS = 100, 1000
ROOMY_CELLS = 10_000_000  # sums, of 8 bytes each
MAX_CELLS = 100_000_000

# For each segment, the units that it has rows in, and their sums within it.
UnitSums = list[tuple[Ints, Floats]]


@dataclass(frozen=True)
class ResamplingUnits:
    strata: Ints  # of each unit
    unit_of: Ints | None  # each cluster, or else each row of the sample; None: blocks by hashing
    terms: Ints
    cuts: int  # how many follow the terms and the outcome, as indicators of being above them
    centre: Floats
    segments: int
    seed: int
    notes: list[str]

    def sums(self, survey: Survey) -> Iterator[UnitSums]:
        """For each imputation in turn. Each takes the memory of the one before."""
        if survey.whole:
            keys, places = np.unique(self._keys(survey.rows_of()), return_inverse=True)
            sums = self._room(len(keys))
            for batch in survey.sample:
                yield self._by_segment(keys, self._summed(batch, places, sums))
            return
        for sums in survey.reduce(partial(ResamplingUnits._in_every_unit, self), add_pairwise):
            keys = np.flatnonzero(sums[:, 0])
            yield self._by_segment(keys, sums[keys])

    def _in_every_unit(self, sets: Imputations) -> list[Floats]:
        keys = self._keys(sets.base)
        count = self.segments * len(self.strata)
        return [self._summed(batch, keys, self._room(count)) for batch in sets]

    def _room(self, count: int) -> Floats:
        return np.empty((count, triangle(len(self.centre) + 1)))

    def _keys(self, batch: Batch) -> Ints:
        """Each row's segment and unit, as one number."""
        unit: Ints
        if self.unit_of is None:
            unit = ((hashed(batch.row, self.seed) >> 32) % len(self.strata)).astype(np.intp)
        else:
            unit = self.unit_of if batch.cluster is None else self.unit_of[batch.cluster]
        return batch.segment.astype(np.intp) * len(self.strata) + unit

    def _summed(self, batch: Batch, places: Ints, sums: Floats) -> Floats:
        columns = [*(batch.x[term] for term in self.terms), batch.y]
        columns += [batch.level > cut for cut in range(self.cuts)]
        unit_sums(columns, self.centre, batch.weight, places, sums)
        return sums

    def _by_segment(self, keys: Ints, sums: Floats) -> UnitSums:
        segment, unit = np.divmod(keys, len(self.strata))
        edges = np.searchsorted(segment, np.arange(1, self.segments))
        return list(zip(np.split(unit, edges), np.split(sums, edges), strict=True))


def choose_units(survey: Survey, players: Players, cuts: bool, seed: int) -> ResamplingUnits:
    recipe = survey.recipe
    segments = recipe.segment_count
    entries = triangle(len(players.terms) + 2) * (1 if survey.whole else len(survey.sample))

    def cells(units: int) -> int:
        return int(
            entries * min(units * segments, len(survey.rows_of()) if survey.whole else np.inf)
        )

    strata, noun = (survey.rows_of().stratum if survey.whole else None), "rows"
    if recipe.design and recipe.design.clusters is not None:
        strata, noun = recipe.design.stratum_of, "clusters"
    blocks = int(np.clip(ROOMY_CELLS // (entries * segments), LEAST_BLOCKS, MOST_BLOCKS))
    count = np.inf if strata is None else len(strata)
    unit_of: Ints | None
    if strata is not None and (
        count <= blocks or (count <= MOST_UNITS and cells(len(strata)) <= ROOMY_CELLS)
    ):
        unit_of, notes = np.arange(len(strata)), []
    else:
        rng = np.random.default_rng(seed)
        unit_of = None if strata is None else deal_into_blocks(strata, blocks, rng)
        notes = [
            f"For the intervals, all the {noun} were dealt at random into {blocks:,} blocks, and "
            "the blocks' sums were resampled."
        ]
        if strata is None and recipe.reader.strata is not None:
            notes[0] += " That takes no credit for the strata, so they err on the wide side."
        strata = np.zeros(blocks, np.intp)
    if cells(len(strata)) > MAX_CELLS:
        raise InputError(
            f"Intervals for {counted(len(players.terms), 'term')} in "
            f"{counted(segments, 'segment')} need more memory than is allowed.",
            NO_INTERVALS,
        )
    centre = survey.everyone.moments[0].mean[np.append(players.terms, -1)]
    above = 1 - np.cumsum(survey.everyone.shares)[: -1 if cuts else 0]
    centre = np.append(centre, above)
    return ResamplingUnits(
        strata, unit_of, players.terms, len(above), centre, segments, seed + 1, notes
    )
