"""Federer's selection of terms, with a test and errors from repeating it on simulated fields."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress

import numpy as np
from scipy import special

from regprism.numerics import Bools, Floats, Ints
from regprism.numerics.field.absorption import Absorbed
from regprism.numerics.field.design import TrialDesign, TrialFit
from regprism.numerics.field.grid import Term
from regprism.numerics.field.least_squares import FixedModel
from regprism.numerics.field.regressions import Regressions, ResponseSums, among
from regprism.numerics.field.surface import Trend
from regprism.parallel import on_all_cores
from regprism.progress import progress

KEEP_BELOW = 0.25
RESAMPLES = 999
SINGLE_DEGREE = 24
PRODUCT_DEGREE = 4
BATCH_NUMBERS = 1 << 21  # simulated at once
CACHED_NUMBERS = 1 << 19  # in the matrices of the regressions that are solved at once


@dataclass(frozen=True)
class Selected:
    fit: TrialFit
    naive_p_value: float
    inflation: float  # of the variances, for the selection and the trend that it leaves


def default_candidates(design: TrialDesign) -> list[Term]:
    """The lowest degrees, in at most two thirds of the residual degrees of freedom."""
    singles, products = range(1, SINGLE_DEGREE + 1), range(1, PRODUCT_DEGREE + 1)
    degrees = [(0, k) for k in singles] + [(k, 0) for k in singles]
    degrees += [(i, j) for i in products for j in products]
    # A product counts double, so that it goes before a single term of its degree does.
    degrees.sort(key=lambda pair: sum(pair) * (1 + all(pair)))
    room = FixedModel(design).residual_df * 2 // 3
    return design.field.terms(degrees)[:room]


def usable(design: TrialDesign, candidates: Sequence[Term]) -> list[Term]:
    """In the order of testing (columns, rows, products), less any that earlier ones explain."""
    ordered = sorted(candidates, key=lambda t: (t[0] > 0, t[0] * t[1] > 0, t[0] + t[1], t))
    kept = FixedModel(design, ordered).with_entries.kept
    return list(compress(ordered, kept[len(kept) - len(ordered) :]))


def fit_federer(
    design: TrialDesign, candidates: Sequence[Term], trend: Trend, seed: int
) -> Selected:
    """`candidates` are `usable`, and leave a residual degree of freedom."""
    selection = TermSelection(design, candidates)
    fit = FixedModel(design, list(compress(candidates, selection.choose(design.y)))).fit()
    if np.isnan(fit.test.p_value):
        return Selected(fit, np.nan, 1.0)
    random, found = np.random.default_rng(seed), []
    batch = max(1, BATCH_NUMBERS // max(len(design.y), len(candidates) ** 2))
    precision = Precision.of(selection.with_entries, fit.comparable)
    with progress("Repeating the selection on simulated fields", RESAMPLES) as advance:
        for count in np.diff([*range(0, RESAMPLES, batch), RESAMPLES]):
            found.append(selection.repeat(trend.simulate(count, random), precision))
            advance(count)
    p_values, actual, reported = np.hstack(found)
    p_value = (1 + (p_values <= fit.test.p_value).sum()) / (1 + RESAMPLES)
    inflation = max(1.0, float(actual.mean() / reported.mean()))
    honest = replace(
        fit, covariance=fit.covariance * inflation, test=replace(fit.test, p_value=p_value)
    )
    return Selected(honest, fit.test.p_value, inflation)


@dataclass(frozen=True)
class Adjusted:
    """The candidates, less what a model explains."""

    model: Absorbed
    columns: Floats  # plots x candidates
    effects: Floats  # entries x candidates: what it explains them by

    @classmethod
    def of(cls, model: Absorbed, terms: Floats) -> "Adjusted":
        effects, _, columns = model.solve(terms)
        return cls(model, columns, effects)

    @cached_property
    def gram(self) -> Floats:
        return self.columns.T @ self.columns

    def sums(self, fields: Floats) -> tuple[Floats, ResponseSums]:
        """The model's effects in plots x fields, and the sums of what it leaves."""
        effects, explained = self.model.explain(fields)
        left = np.einsum("pf,pf->f", fields, fields) - explained
        return effects, ResponseSums(self.gram, fields.T @ self.columns, left)


class TermSelection:
    """The selection for many responses at once. Blocks and covariates are always in the model."""

    def __init__(self, design: TrialDesign, candidates: Sequence[Term]) -> None:
        self.fixed = FixedModel(design)
        terms = design.field.columns(candidates)[design.field.cells]
        self.with_entries = Adjusted.of(self.fixed.with_entries, terms)
        self.without_entries = Adjusted.of(self.fixed.without_entries, terms)
        self.single = np.array([not (i and j) for i, j, _ in candidates], bool)

    def choose(self, y: Floats) -> Bools:
        _, sums = self.with_entries.sums(self.fixed.with_entries.solve(y[:, None])[2])
        return np.asarray(self._with_products(sums, self._singles(sums))[0])

    def repeat(self, fields: Floats, precision: "Precision") -> Floats:
        """For each field without entry effects: the usual p-value, then the variance of the
        estimated effects, as it is and as least squares reports it."""
        effects, sums = self.with_entries.sums(fields)
        _, without = self.without_entries.sums(fields)
        singles, entry_df = self._singles(sums), self.fixed.entry_df

        def of_some(some: Ints) -> Floats:
            kept = self._with_products(sums[some], singles[some])
            fits, df = Regressions.of(sums[some], kept), self.fixed.residual_df - kept.sum(axis=1)
            explained = np.maximum(Regressions.of(without[some], kept).left - fits.left, 0)
            p_values = special.fdtrc(entry_df, df, explained / entry_df / (fits.left / df))
            inverse = fits.inverse()
            coefficients = fits.unpacked((fits.coordinates[:, None] @ inverse)[:, 0], len(kept.T))
            errors = effects[:, some] - self.with_entries.effects @ coefficients.T
            added = np.einsum("fij,fij->f", inverse @ among(precision.added, fits.packed), inverse)
            reported = fits.left / df * (precision.base + added)
            return np.array([p_values, errors[precision.entries].var(axis=0), reported])

        # Fields that keep about as many terms go together, as all are padded to the most.
        order = np.argsort(singles.sum(axis=1), kind="stable")
        batches = min(1 + len(order) * len(self.single) ** 2 // CACHED_NUMBERS, len(order))
        return np.hstack(list(on_all_cores(of_some, np.array_split(order, batches))))

    def _singles(self, sums: ResponseSums) -> Bools:
        return np.asarray(self._passing(sums, self.single[None]) & self.single)

    def _with_products(self, sums: ResponseSums, singles: Bools) -> Bools:
        return np.where(self.single, singles, self._passing(sums, singles | ~self.single))

    def _passing(self, sums: ResponseSums, included: Bools) -> Bools:
        """Whose sequential F passes, against the residual of all the included terms."""
        fits, df = Regressions.of(sums, included), self.fixed.residual_df - included.sum(axis=1)
        distinct, place = np.unique(df, return_inverse=True)  # a quantile is slow to find
        critical = special.fdtri(1, distinct, 1 - KEEP_BELOW)[place] * fits.left / df
        return np.asarray(fits.unpacked(fits.coordinates**2, len(self.single)) > critical[:, None])


@dataclass(frozen=True)
class Precision:
    """The variance of an entry's effect about their mean, over the error variance."""

    entries: Bools  # those that count
    base: float  # without any term
    added: Floats  # candidates x candidates: terms add its trace with their inverse gram

    @classmethod
    def of(cls, adjusted: Adjusted, comparable: Bools) -> "Precision":
        entries = comparable if comparable.sum() > 1 else np.ones_like(comparable)
        base = adjusted.model.covariance()[entries][:, entries]
        shifts = adjusted.effects[entries] - adjusted.effects[entries].mean(axis=0)
        return cls(entries, base.diagonal().mean() - base.mean(), shifts.T @ shifts / len(base))
