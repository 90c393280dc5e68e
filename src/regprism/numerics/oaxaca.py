"""Differences of means, and the pooled Oaxaca-Blinder split of one, from the groups' moments.

`scores` gives each row's weighted influence on each statistic, as statistics x rows. Their sum of
squares is the variance, and their totals by cluster serve a design.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from regprism.numerics import Bools, Floats, Ints, least_squares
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
class RestContrast:
    """For some segments: the change in the segment's mean, less the change in everyone else's.

    A cell is one segment in one of two waves. Arrays are cells x those segments, and describe the
    side that the cell is on: that segment in its wave, or the rest.
    """

    signs: Floats
    weights: Floats
    means: Floats
    contrast: Floats
    estimates: Floats
    by_rows: bool

    @classmethod
    def of(
        cls, cells: Sequence[Moments], later: Bools, own: Bools, contrast: Floats, by_rows: bool
    ) -> "RestContrast":
        """`own` is cells x segments."""
        weight = np.array([cell.weight for cell in cells])
        mean = np.array([_means(cell, contrast[None])[0] for cell in cells])
        signs, weights, means = np.zeros((3, *own.shape))
        for wave in (later, ~later):
            for side in (own, ~own):
                among = wave[:, None] & side
                total = weight @ among
                weights += among * total
                means += among * (weight * mean @ among / total)
                signs += among * (1 if (wave is later) == (side is own) else -1)
        return cls(signs, weights, means, contrast, weight * mean @ (signs / weights), by_rows)

    def scores(self, rows: WeightedRows, group: int) -> Floats:
        share = rows.weight / self.weights[group, :, None]
        if self.by_rows:
            share = share / np.sqrt(_free(share))
        deviations = _values(rows, self.contrast[None]) - self.means[group, :, None]
        return np.asarray(self.signs[group, :, None] * share * deviations)


@dataclass(frozen=True)
class Decomposition:
    """The regression of one response on the terms and a mark for the later of two groups.

    The controls come first: one contributes its change of mean times its slope among the controls
    alone. Any other term contributes its slope among all terms, times the change in its mean that
    the controls do not predict. The statistics are those changes, the contributions, their sums
    over the other terms, the controls and all, and last the mark's coefficient.
    """

    groups: tuple[Moments, Moments]
    contrast: Floats
    within: Regression
    controls: Ints  # those that can be estimated
    inverse: Floats  # of their cross-products
    on_controls: Floats  # controls x terms: each other term's slopes on them, and 0 for their own
    by_rows: bool  # as in MeanContrast, but by HC3

    @classmethod
    def of(
        cls,
        groups: tuple[Moments, Moments],
        contrast: Floats,
        used: Bools,
        is_control: Bools,
        by_rows: bool,
    ) -> "Decomposition":
        before, after = groups
        pooled = replace(before + after, cross=before.cross + after.cross)
        terms: Ints = np.flatnonzero(used)
        if is_control.any():  # of a control and a term that copies it, the control stays
            first = np.argsort(~is_control[terms], kind="stable")
            terms = least_squares.independent(pooled, terms[first])
        kept = np.arange(len(pooled.cross)) >= len(used)
        kept[terms] = True  # the others pass for constants
        cross = pooled.cross * np.outer(kept, kept)
        within = least_squares.fit(replace(pooled, cross=cross), len(used))
        controls = within.estimable[is_control[within.estimable]]
        spread = np.sqrt(np.diag(cross)[controls])
        scales = np.outer(spread, spread)
        inverse = np.linalg.inv(cross[np.ix_(controls, controls)] / scales) / scales
        on_controls = inverse @ cross[controls, : len(used)] * ~is_control
        return cls(groups, contrast, within, controls, inverse, on_controls, by_rows)

    @cached_property
    def slopes(self) -> Floats:
        """A control's includes what goes with it through the other terms."""
        slopes = self._direct.copy()
        slopes[self.controls] += self.on_controls @ self._direct
        return slopes

    @cached_property
    def moves(self) -> Floats:
        """The change in each term's mean; unless it is a control, with the controls held equal."""
        raw = self._raw_moves[: self.within.predictors]
        return raw - raw[self.controls] @ self.on_controls

    @cached_property
    def estimates(self) -> Floats:
        parts = self.slopes * self.moves
        change = self._raw_moves[self.within.predictors :] @ self.contrast
        return np.concatenate([self.moves, parts, self._sums(parts), [change - parts.sum()]])

    def scores(self, rows: WeightedRows, group: int) -> Floats:
        """A contribution b d is moved through d by the row's x, and through b by its residual."""
        moments, p, controls = self.groups[group], self.within.predictors, self.controls
        x = np.array(rows.x, float) - moments.mean[:p, None]
        y = _centred(rows, moments, self.contrast[None])[0]
        share = rows.weight / moments.weight
        signed = share if group else -share
        transfer, residual = self._influence(self.within.inverse, self._direct, x, y, rows, share)
        unexplained = (signed - self._raw_moves[:p] @ transfer) * residual
        on_moves, on_slopes = x * signed, transfer * residual
        if len(controls):
            own, slopes = x[controls], self.slopes[controls]
            transfer, residual = self._influence(self.inverse, slopes, own, y, rows, share)
            lever = signed - self.moves[controls] @ transfer
            if self.by_rows:
                lever /= _free(np.einsum("ji,ji->i", transfer, own))
            on_moves = (x - self.on_controls.T @ own) * lever
            on_moves[controls], on_slopes[controls] = own * signed, transfer * residual
        parts = self.slopes[:, None] * on_moves + self.moves[:, None] * on_slopes
        return np.vstack([on_moves, parts, self._sums(parts), unexplained])

    def _influence(
        self,
        inverse: Floats,
        slopes: Floats,
        x: Floats,
        y: Floats,
        rows: WeightedRows,
        share: Floats,
    ) -> tuple[Floats, Floats]:
        """What a row's residual adds to each slope, and that residual."""
        transfer, residual = inverse @ x * rows.weight, y - slopes @ x
        if self.by_rows:
            residual /= _free(share + np.einsum("ji,ji->i", transfer, x))
        return transfer, residual

    def _sums(self, parts: Floats) -> Floats:
        total, make_up = parts.sum(axis=0), parts[self.controls].sum(axis=0)
        return np.array([total - make_up, make_up, total])

    @cached_property
    def _direct(self) -> Floats:
        return self.within.slopes @ self.contrast

    @cached_property
    def _raw_moves(self) -> Floats:
        """Of each term and response."""
        before, after = self.groups
        return (after.origin - before.origin) + (after.offset - before.offset)


def rough_means(groups: Sequence[Moments], contrast: Floats) -> tuple[Floats, Floats, Floats]:
    """Without a pass over the rows: each mean, its variance, and that at the usual spread."""
    z = slice(-len(contrast), None)
    squares = np.array([contrast @ group.cross[z, z] @ contrast for group in groups])
    weight, rows = np.array([(group.weight, group.effective_n) for group in groups]).T
    means = np.array([group.mean[z] @ contrast for group in groups])
    return means, squares / weight / rows, squares.sum() / weight.sum() / rows


def _means(moments: Moments, contrasts: Floats) -> Floats:
    return contrasts @ moments.mean[-contrasts.shape[1] :]


def _values(rows: WeightedRows, contrasts: Floats) -> Floats:
    return np.asarray(contrasts[:, rows.level] + contrasts[:, -1:] * rows.y)


def _centred(rows: WeightedRows, moments: Moments, contrasts: Floats) -> Floats:
    return _values(rows, contrasts) - _means(moments, contrasts)[:, None]


def _free(leverage: Floats) -> Floats:
    """1 - leverage. A row that is fitted exactly adds nothing."""
    return np.where(1 - leverage < PINNED, np.inf, 1 - leverage)
