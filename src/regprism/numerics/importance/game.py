"""The game in which players of one or more columns share out R^2."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from regprism.numerics import Bools, Floats, Ints, ratio

# A column with less than this share of its variance left adds nothing new.
SINGULAR = 1e-10


@dataclass(frozen=True)
class Game:
    """Several sets of data (imputations, resamples) with the same players and responses."""

    # (sets, n, n) over the players' columns, then the responses, with controls partialled out.
    correlations: Floats
    widths: Ints  # the columns of each player

    @classmethod
    def of(cls, cross: Floats, widths: Sequence[int] | Ints, controls: int = 0) -> "Game":
        """From centred cross-products (sets, n, n) of the controls, players and responses."""
        return cls(partial_out(standardised(cross), controls), np.asarray(widths, dtype=np.intp))

    @property
    def sets(self) -> int:
        return len(self.correlations)

    @property
    def players(self) -> int:
        return len(self.widths)

    @cached_property
    def columns(self) -> int:
        return int(self.widths.sum())

    @property
    def responses(self) -> int:
        return int(self.correlations.shape[1]) - self.columns

    @property
    def starts(self) -> Ints:
        """Each player's first column."""
        return np.cumsum(self.widths) - self.widths

    @property
    def owners(self) -> Ints:
        """Each column's player."""
        return np.repeat(np.arange(self.players), self.widths)

    @property
    def idle(self) -> Bools:
        """(sets, players): constant, or wholly explained by the controls."""
        left = diagonal(self.correlations)[:, : self.columns]
        return np.asarray(np.maximum.reduceat(left, self.starts, axis=1) <= SINGULAR)

    @cached_property
    def spectrum(self) -> tuple[Floats, Floats]:
        """Eigenvalues and eigenvectors of the players' correlations."""
        return np.linalg.eigh(self.correlations[:, : self.columns, : self.columns])

    def explained(self) -> Floats:
        """(sets, responses): the R^2 that all the players add to the controls."""
        before = diagonal(self.correlations)[:, self.columns :]
        return np.asarray(before - diagonal(partial_out(self.correlations, self.columns)))

    def with_players(self, players: Ints) -> "Game":
        """Only these players, in this order."""
        starts = self.starts
        columns = [starts[player] + np.arange(self.widths[player]) for player in players]
        kept = np.concatenate([*columns, self.columns + np.arange(self.responses)])
        return Game(submatrices(self.correlations, kept), self.widths[players])

    def with_responses(self, responses: Sequence[int] | Ints) -> "Game":
        kept = np.r_[: self.columns, self.columns + np.asarray(responses, dtype=np.intp)]
        return Game(submatrices(self.correlations, kept), self.widths)

    def given(self, players: int) -> "Game":
        """The game of the others, once the first so many players are in every model."""
        columns = int(self.widths[:players].sum())
        return Game(partial_out(self.correlations, columns), self.widths[players:])


def diagonal(matrices: Floats) -> Floats:
    return matrices.diagonal(0, -2, -1)


def submatrices(matrices: Floats, kept: Ints) -> Floats:
    return matrices[..., kept[:, None], kept]


def standardised(cross: Floats) -> Floats:
    """Cross-products as correlations. A constant's row and column are zero."""
    scale = ratio(np.ones(1), np.sqrt(np.maximum(diagonal(cross), 0)))
    return cross * scale[..., :, None] * scale[..., None, :]


def partial_out(correlations: Floats, columns: int) -> Floats:
    """What is left of the other columns after regressing them on the first so many."""
    for _ in range(columns):
        row = correlations[..., :1, 1:]
        slopes = ratio(row, correlations[..., :1, :1], above=SINGULAR)
        correlations = correlations[..., 1:, 1:] - np.swapaxes(slopes, -1, -2) * row
    return correlations
