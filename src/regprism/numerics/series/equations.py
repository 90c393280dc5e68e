"""The mixed-model equations of a series, solved at given variances.

    value = trial + x'b + family + entry + entry x each grouping + entry x trial + known error

Given the trials, b and the families, entries are independent. So each entry's few effects are
absorbed, on its own trials alone, and only the system of those outer effects is left.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from regprism.numerics import Bools, Floats, Ints
from regprism.numerics.series import TwoWay
from regprism.numerics.series.batches import EntryBatch, entry_batches, over_batches
from regprism.progress import tracked

MOST_HELD = 1 << 23  # cells x effects of an entry, kept from one pass for the next
UNINFORMED = 1e-12  # of the largest trace: what rounding leaves of none


@dataclass(frozen=True)
class EntryTerms:
    """What entries have in common, whatever the trial."""

    covariates: Floats  # entries x columns, with fixed effects
    families: Ints  # numbered from 0, with random effects; -1 for an entry that stands alone

    @classmethod
    def none(cls, entries: int) -> "EntryTerms":
        return cls(np.empty((entries, 0)), np.full(entries, -1))

    @property
    def n_families(self) -> int:
        return int(self.families.max()) + 1

    def design(self, family_sd: float) -> Any:
        """Entries x covariates; then, and sparse, families scaled to effects of variance 1."""
        if not self.n_families:
            return self.covariates
        from scipy import sparse

        members = np.flatnonzero(self.families >= 0)
        families = sparse.csr_array(
            (np.full(len(members), family_sd), (members, self.families[members])),
            shape=(len(self.families), self.n_families),
        )
        return sparse.hstack([sparse.csr_array(self.covariates), families], format="csr")


@dataclass(frozen=True)
class SeriesSolution:
    likelihood: float
    observed: Floats  # y' P V_k P y, for each variance k
    expected: Floats  # and its expectation, tr(P V_k)
    information: Floats  # the average of observed and expected
    outer: Floats  # the effects of the trials, and then of the design's columns
    root: Floats  # times its transpose, their errors' covariance
    design: Any
    own_effects: Floats  # by entry, beyond the design
    own: Floats  # their error variances, given the outer effects
    leanings: Floats  # entries x trials: how an entry's own effect moves with each of its values

    @property
    def score(self) -> Floats:
        return (self.observed - self.expected) / 2

    @property
    def is_estimable(self) -> Bools:
        """By variance. The fixed effects can take all of one, as with a check and one candidate."""
        return np.asarray(self.expected > UNINFORMED * self.expected.max())

    @cached_property
    def shared(self) -> Floats:
        """The errors of mean(trials) + design + own effect are diag(own) + shared shared'."""
        trials = self.leanings.shape[1]
        through_design = (1 - self.leanings.sum(axis=1))[:, None] * (
            self.design @ self.root[trials:]
        )
        return np.asarray((1 / trials - self.leanings) @ self.root[:trials] + through_design)


@dataclass(frozen=True)
class _Absorbed:
    """With Z scaled to unit effects and D the weights, an entry's effects are gain @ residuals."""

    batch: EntryBatch
    indicators: Floats  # entries x effects x places
    sd: Floats  # entries x effects
    z: Floats  # Z'
    weights: Floats
    inverse: Floats  # of I + Z' D Z
    gain: Floats  # that times Z' D

    def whiten(self, values: Floats) -> Floats:
        """The inverse of each entry's covariance times its values, entries x columns x places."""
        explained = values @ self.gain.transpose(0, 2, 1) @ self.z
        return self.weights[:, None] * (values - explained)


class _Normal(NamedTuple):
    """A batch's part in the normal equations, with W each entry's inverse covariance."""

    matrix: Floats  # the sum of W, trials x trials
    totals: Floats  # of W y, by trial
    log_determinant: float
    with_level: Floats  # W 1, entries x trials
    level_totals: Floats  # 1' W y, by entry


class _Derivatives(NamedTuple):
    """A batch's part in a `SeriesSolution`."""

    squares: float  # r' W r
    observed: Floats
    expected: Floats
    information: Floats
    by_trial: Floats  # W V_k P y, summed in each trial
    by_entry: Floats  # and for each entry
    own_effects: Floats
    own: Floats
    leanings: Floats


class SeriesEquations:
    """The variances come in the order of `sources`."""

    def __init__(self, means: TwoWay, groupings: Mapping[str, Ints], terms: EntryTerms) -> None:
        self.means, self.terms = means, terms
        self.sources = ["entry", *["family"] * bool(terms.n_families), *groupings, "trial"]
        self._batches = list(entry_batches(means, np.arange(len(means.values))))
        # An entry has effects only for the sites and years that it was in.
        self._levels = {
            batch: [_own_levels(batch, group) for group in groupings.values()]
            for batch in self._batches
        }
        self._alone: Bools = (terms.families < 0) & bool(terms.n_families)
        effects = 1 + sum(int(group.max()) + 1 for group in groupings.values())
        self._holds = means.n_trials @ np.minimum(effects, 2 * means.n_trials) <= MOST_HELD

    def solve(self, variances: Floats) -> SeriesSolution:
        trials, terms = self.means.values.shape[1], self.terms
        family_variance = variances[1] if terms.n_families else 1.0
        design, held = terms.design(np.sqrt(family_variance)), dict[EntryBatch, _Absorbed]()
        is_family = np.arange(design.shape[1]) >= terms.covariates.shape[1]

        def absorb(batch: EntryBatch) -> _Normal:
            absorbed = self._absorbed(batch, variances)
            if self._holds:
                held[batch] = absorbed
            return _normal_equations(absorbed)

        normal = _Normal(*self._gathered(absorb, summed=3))
        crossed = design.T @ normal.with_level
        among = design.T @ (design * normal.with_level.sum(axis=1)[:, None])
        matrix = np.block([[normal.matrix, crossed.T], [crossed, among + np.diag(is_family)]])
        root = np.linalg.inv(np.linalg.cholesky(matrix)).T
        covariance = root @ root.T
        outer = covariance @ np.append(normal.totals, design.T @ normal.level_totals)
        families = outer[trials:] * is_family
        offsets, family_sums = design @ outer[trials:], design @ families / family_variance
        # The covariance of an entry's fitted values is that of its trials, plus u 1' + 1 u'.
        u = design @ covariance[trials:, :trials]
        u += np.asarray((design * (design @ covariance[trials:, trials:])).sum(axis=1))[:, None] / 2

        def differentiate(batch: EntryBatch) -> _Derivatives:
            absorbed = held.get(batch) or self._absorbed(batch, variances)
            residuals = batch.values - batch.own(outer[:trials]) - offsets[batch.entries, None]
            own_u = u[batch.entries[:, None], batch.trials % trials]
            gain, of_trials = absorbed.gain, covariance[:trials, :trials]
            through = batch.times(gain, of_trials) + gain @ own_u[..., None]
            through += gain.sum(axis=2, keepdims=True) * own_u[:, None]
            fitted = batch.own(of_trials.diagonal()) + 2 * own_u
            return self._derivatives(
                absorbed, residuals, through, fitted, family_sums[batch.entries]
            )

        sums = _Derivatives(*self._gathered(differentiate, summed=5))
        if terms.n_families:
            explained = 1 - covariance.diagonal()[trials:][is_family]
            sums.expected[1] += explained.sum() / family_variance
        crossed = np.vstack([sums.by_trial, design.T @ sums.by_entry])
        log_determinant = normal.log_determinant + 2 * np.log(root.diagonal()).sum()
        return SeriesSolution(
            likelihood=(log_determinant - sums.squares - families @ families) / 2,
            observed=sums.observed,
            expected=sums.expected,
            information=(sums.information - crossed.T @ covariance @ crossed) / 2,
            outer=outer,
            root=root,
            design=design,
            own_effects=sums.own_effects,
            own=sums.own,
            leanings=sums.leanings,
        )

    def _gathered(self, work: Callable[[EntryBatch], tuple[Any, ...]], summed: int) -> list[Any]:
        """Over the batches: the sums of the first so many results, and the others by entry."""
        done = over_batches(work, self._batches)
        sums, by_entry = [0] * summed, []
        for _, results in zip(
            tracked("Estimating the variances", self._batches), done, strict=True
        ):
            sums = [total + part for total, part in zip(sums, results, strict=False)]
            by_entry.append(results[summed:])
        order = np.argsort(np.concatenate([batch.entries for batch in self._batches]))
        return [*sums, *(np.concatenate(parts)[order] for parts in zip(*by_entry, strict=True))]

    def _absorbed(self, batch: EntryBatch, variances: Floats) -> _Absorbed:
        levels = self._levels[batch]
        blocks = [own[:, None] == np.arange(own.max() + 1)[:, None] for own in levels]
        indicators = np.concatenate([batch.sown[:, None], *blocks], axis=1, dtype=float)
        of_effects = np.tile(variances[self._sources_of(batch)], (len(batch.entries), 1))
        of_effects[self._alone[batch.entries], 0] += variances[1]  # it is its own family
        sd, weights = np.sqrt(of_effects), batch.sown / (variances[-1] + batch.errors)
        z = indicators * sd[..., None]
        weighted = z * weights[:, None]
        inverse = np.linalg.inv(weighted @ z.transpose(0, 2, 1) + np.eye(z.shape[1]))
        return _Absorbed(batch, indicators, sd, z, weights, inverse, inverse @ weighted)

    def _sources_of(self, batch: EntryBatch) -> Ints:
        """For each effect of an entry in a batch, the number of its variance."""
        sizes = [own.max() + 1 for own in self._levels[batch]]
        last = len(self.sources) - 1
        return np.append(0, np.repeat(np.arange(last - len(sizes), last), sizes)).astype(int)

    def _derivatives(
        self,
        absorbed: _Absorbed,
        residuals: Floats,
        through: Floats,
        fitted: Floats,
        family_sums: Floats,
    ) -> _Derivatives:
        """`family_sums` are of P y.

        With C the covariance of an entry's fitted values, `through` is gain @ C, and `fitted` is
        C's diagonal.
        """
        batch, z, gain, w = absorbed.batch, absorbed.z, absorbed.gain, absorbed.weights
        source = np.eye(len(self.sources))[self._sources_of(batch)].T
        whitened = absorbed.whiten(residuals[:, None])[:, 0]  # P y
        sums = (absorbed.indicators @ whitened[..., None])[..., 0]
        working = (source * sums[:, None]) @ absorbed.indicators  # V_k P y, for each variance k
        working[:, -1] = whitened
        # tr(P V_k) comes from the errors of prediction.
        errors = absorbed.inverse + through @ gain.transpose(0, 2, 1)
        traces = (1 - errors.diagonal(axis1=1, axis2=2)) / absorbed.sd**2
        expected = source @ traces.sum(axis=0)
        left = np.einsum("eqp,eqp->ep", errors @ z - 2 * through, z)
        expected[-1] = (w - w**2 * (left + fitted)).sum()
        if self.terms.n_families:
            alone = self._alone[batch.entries]
            working[:, 1] = (family_sums + alone * sums[:, 0])[:, None]
            expected[1] = traces[alone, 0].sum()
        both = absorbed.whiten(working)
        sd = absorbed.sd[:, 0]
        return _Derivatives(
            (whitened * residuals).sum(),
            np.einsum("ekp,ep->k", working, whitened),
            expected,
            np.tensordot(working, both, ([0, 2], [0, 2])),
            np.column_stack([batch.total(values) for values in both.transpose(1, 0, 2)]),
            both.sum(axis=2),
            sd**2 * sums[:, 0],
            sd**2 * absorbed.inverse[:, 0, 0],
            batch.by_trial(sd[:, None] * gain[:, 0]),
        )


def _normal_equations(absorbed: _Absorbed) -> _Normal:
    batch, weights = absorbed.batch, absorbed.weights
    explained = batch.total_of_products(absorbed.z * weights[:, None], absorbed.gain)
    of_y, of_ones = absorbed.whiten(np.stack([batch.values, batch.sown], axis=1)).transpose(1, 0, 2)
    return _Normal(
        np.diag(batch.total(weights)) - explained,
        batch.total(of_y),
        np.log(weights[batch.sown]).sum() + np.linalg.slogdet(absorbed.inverse)[1].sum(),
        batch.by_trial(of_ones),
        of_y.sum(axis=1),
    )


def _own_levels(batch: EntryBatch, group: Ints) -> Ints:
    """Entries x places: each entry's levels of a grouping, numbered from 0; -1 in a spare place."""
    levels = np.append(group, group.max() + 1)[batch.trials]
    seen = np.zeros((len(levels), group.max() + 2), bool)
    np.put_along_axis(seen, levels, True, axis=1)
    return np.where(batch.sown, np.take_along_axis(seen.cumsum(axis=1), levels, axis=1), 0) - 1
