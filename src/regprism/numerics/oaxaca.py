"""Differences of means, and the pooled Oaxaca-Blinder split of one, from the groups' moments.

`scores` gives each row's weighted influence on each statistic, as statistics x rows. Their sum of
squares is the variance, and their totals by cluster serve a design.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from regprism.numerics import Bools, Floats, least_squares
from regprism.numerics.least_squares import Regression
from regprism.numerics.moments import Moments, WeightedRows
from regprism.numerics.sandwich import PINNED


@dataclass(frozen=True)
class MeanContrast:
    """A signed sum of groups' means, for each combination of the responses Z."""

    groups: Sequence[Moments]
    signs: Sequence[int]
    contrasts: Floats
    by_rows: bool  # there is no design, so residuals are enlarged for their leverage (HC2)

    @property
    def estimates(self) -> Floats:
        return np.asarray(np.dot(self.signs, [_means(g, self.contrasts) for g in self.groups]))

    def scores(self, rows: WeightedRows, group: int) -> Floats:
        moments = self.groups[group]
        share = rows.weight / moments.weight
        if self.by_rows:
            share = share / np.sqrt(_free(share))
        return np.asarray(self.signs[group] * share * _centred(rows, moments, self.contrasts))


@dataclass(frozen=True)
class Decomposition:
    """The regression of one response on the terms and a mark for the later of two groups.

    The statistics are each term's change of mean, each term's contribution (its slope times that
    change), the sums of contributions in `blocks`, and last the mark's coefficient.
    """

    groups: tuple[Moments, Moments]
    contrast: Floats
    within: Regression
    blocks: Floats  # sums x terms, of 0 and 1
    by_rows: bool  # as in MeanContrast, but by HC3

    @classmethod
    def of(
        cls,
        groups: tuple[Moments, Moments],
        contrast: Floats,
        used: Bools,
        blocks: Floats,
        by_rows: bool,
    ) -> "Decomposition":
        before, after = groups
        kept = np.append(used, np.ones(len(contrast), bool))  # the others pass for constants
        pooled = replace(before + after, cross=(before.cross + after.cross) * np.outer(kept, kept))
        return cls(groups, contrast, least_squares.fit(pooled, len(used)), blocks, by_rows)

    @property
    def slopes(self) -> Floats:
        return self.within.slopes @ self.contrast

    @property
    def moves(self) -> Floats:
        """The change in the mean of each term and response."""
        before, after = self.groups
        return (after.origin - before.origin) + (after.offset - before.offset)

    @property
    def estimates(self) -> Floats:
        of_terms, of_responses = np.split(self.moves, [self.within.predictors])
        parts = self.slopes * of_terms
        unexplained = of_responses @ self.contrast - parts.sum()
        return np.concatenate([of_terms, parts, self.blocks @ parts, [unexplained]])

    def scores(self, rows: WeightedRows, group: int) -> Floats:
        """A contribution b d is moved through d by the row's x, and through b by its residual."""
        moments, p, slopes = self.groups[group], self.within.predictors, self.slopes
        x = np.array(rows.x, float) - moments.mean[:p, None]
        transfer = self.within.inverse @ x
        residual = _centred(rows, moments, self.contrast[None])[0] - slopes @ x
        share = rows.weight / moments.weight
        if self.by_rows:
            residual /= _free(share + rows.weight * np.einsum("ji,ji->i", transfer, x))
        signed = share if group else -share
        on_moves = x * signed
        on_slopes = transfer * (rows.weight * residual) * self.moves[:p, None]
        parts = slopes[:, None] * on_moves + on_slopes
        unexplained = signed * residual - on_slopes.sum(axis=0)
        return np.vstack([on_moves, parts, self.blocks @ parts, unexplained])


def _means(moments: Moments, contrasts: Floats) -> Floats:
    return contrasts @ moments.mean[-contrasts.shape[1] :]


def _centred(rows: WeightedRows, moments: Moments, contrasts: Floats) -> Floats:
    values = contrasts[:, rows.level] + contrasts[:, -1:] * rows.y
    return np.asarray(values - _means(moments, contrasts)[:, None])


def _free(leverage: Floats) -> Floats:
    """1 - leverage. A row that is fitted exactly adds nothing."""
    return np.where(1 - leverage < PINNED, np.inf, 1 - leverage)
