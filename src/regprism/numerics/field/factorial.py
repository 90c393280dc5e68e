"""Crossed treatments: the means of their levels, and the contrasts of each source."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, reduce
from itertools import combinations

import numpy as np

from regprism.numerics import Bools, Floats, Ints
from regprism.numerics.field.design import group_means, indicators
from regprism.numerics.orthogonal import orthonormal_basis

FactorSet = tuple[int, ...]  # factors, by number: one for a main effect, more for an interaction

ALIASED = 1e-8


@dataclass(frozen=True)
class Factorial:
    """Its shares and contrasts have a column for each treatment that was sown, controls too."""

    levels: Ints  # the crossed combinations that were sown x factors
    controls: Bools  # by treatment: it stands outside the cross

    @classmethod
    def of(cls, levels: Ints) -> "Factorial":
        """From treatments x factors. A control shares no level with any other treatment."""
        alone = np.all([np.bincount(codes)[codes] == 1 for codes in levels.T], axis=0)
        controls = alone & (not alone.all())
        crossed = [np.unique(codes, return_inverse=True)[1] for codes in levels[~controls].T]
        return cls(np.transpose(crossed), controls)

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple((self.levels.max(axis=0) + 1).tolist())

    @property
    def sources(self) -> list[FactorSet]:
        return list(subsets(len(self.shape)))

    @property
    def is_complete(self) -> bool:
        return len(self.levels) == int(np.prod(self.shape))

    @cached_property
    def is_connected(self) -> bool:
        """Whether the main effects can be told apart."""
        return self.is_complete or all(
            len(self.contrasts((k,))) == count - 1 for k, count in enumerate(self.shape)
        )

    @cached_property
    def _every(self) -> Ints:
        return np.indices(self.shape).reshape(len(self.shape), -1).T

    @cached_property
    def _sown(self) -> Ints:
        """Their places among every combination."""
        return np.asarray(np.ravel_multi_index(tuple(self.levels.T), self.shape))

    @cached_property
    def _filled(self) -> Floats:
        """Every combination x those sown. One that was not is the sum of its main effects."""
        sown = self._sown
        additive = self._columns([(k,) for k in range(len(self.shape))], self._every)
        filled = additive @ np.linalg.pinv(additive[sown], rcond=ALIASED)
        filled[sown] = np.eye(len(sown))
        return np.asarray(filled)

    def shares(self, source: FactorSet) -> Floats:
        """The source's levels x the combinations: means that weigh the other factors evenly."""
        return self._padded(group_means(self._filled, combined(self._every[:, source].T)))

    @property
    def control_shares(self) -> Floats:
        """Each control, and then the mean of all the combinations x the treatments."""
        own = np.flatnonzero(self.controls)[:, None] == np.arange(len(self.controls))
        return np.vstack([own, self.shares((0,)).mean(axis=0)])

    def entry_shares(self, entry: Ints) -> Floats:
        """Every level of the first factor x the treatments, given each treatment's level."""
        shares = np.zeros((entry.max() + 1, len(entry)))
        shares[np.unique(entry[~self.controls])] = self.shares((0,))
        shares[entry[self.controls], self.controls] = 1
        return shares

    def _padded(self, rows: Floats) -> Floats:
        padded = np.zeros((len(rows), len(self.controls)))
        padded[:, ~self.controls] = rows
        return padded

    def contrasts(self, source: FactorSet) -> Floats:
        """Contrasts x combinations: what the source adds to all that do not contain it."""
        if self.is_complete:
            parts = (
                _span(np.eye(count) - 1 / count).T
                if k in source
                else np.full((1, count), count**-0.5)
                for k, count in enumerate(self.shape)
            )
            return self._padded(reduce(np.kron, parts)[:, self._sown])
        # Whatever does not contain it lacks one of its factors.
        everything = range(len(self.shape))
        others = [tuple(k for k in everything if k != lacking) for lacking in source]
        explained = _span(self._columns(others, self.levels))
        own = self._columns([source], self.levels)
        return self._padded(_span(own - explained @ (explained.T @ own)).T)

    def degrees(self, factor: int, doses: Floats) -> Floats:
        """From degree 1 up x combinations: a numeric factor's orthogonal polynomials."""
        return polynomials(doses)[:, 1:].T @ self.shares((factor,))

    @staticmethod
    def _columns(sources: Sequence[FactorSet], levels: Ints) -> Floats:
        parts = (indicators(combined(levels[:, source].T)) for source in sources if source)
        return np.hstack([np.ones((len(levels), 1)), *parts])


def polynomials(doses: Floats) -> Floats:
    return orthonormal_basis((doses - doses.min()) / np.ptp(doses), len(doses) - 1)


def subsets(count: int) -> Iterator[FactorSet]:
    """Of that many factors, smallest first."""
    for size in range(1, count + 1):
        yield from combinations(range(count), size)


def combined(codes: Sequence[Ints] | Ints) -> Ints:
    """A code from 0 for each combination that occurs, sorted by the first, then the next."""
    joint = np.zeros(len(codes[0]), int)
    for each in codes:
        joint = np.unique(joint * (each.max() + 1) + each, return_inverse=True)[1]
    return joint


def _span(columns: Floats) -> Floats:
    vectors, sizes, _ = np.linalg.svd(columns, full_matrices=False)
    return vectors[:, sizes > ALIASED]
