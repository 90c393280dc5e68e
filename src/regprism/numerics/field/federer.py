"""Federer's selection of terms, with a test and errors from repeating it on simulated fields."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import compress

import numpy as np
from scipy import special

from regprism.numerics import Bools, Floats
from regprism.numerics.field.absorption import Absorbed
from regprism.numerics.field.design import Design, TrialFit
from regprism.numerics.field.grid import Term
from regprism.numerics.field.least_squares import fit_least_squares, fixed_columns
from regprism.numerics.field.regressions import Regressions
from regprism.numerics.field.surface import Trend

KEEP_BELOW = 0.25
RESAMPLES = 999
SINGLE_DEGREE = 24
PRODUCT_DEGREE = 4
BATCH_NUMBERS = 1 << 21


@dataclass(frozen=True)
class Selected:
    fit: TrialFit
    naive_p_value: float
    inflation: float  # of the variances, for the selection and the trend that it leaves


def default_candidates(design: Design) -> list[Term]:
    """The lowest degrees, in at most two thirds of the residual degrees of freedom."""
    singles, products = range(1, SINGLE_DEGREE + 1), range(1, PRODUCT_DEGREE + 1)
    degrees = [(0, k) for k in singles] + [(k, 0) for k in singles]
    degrees += [(i, j) for i in products for j in products]
    # A product counts double, so that it goes before a single term of its degree does.
    degrees.sort(key=lambda pair: sum(pair) * (1 + all(pair)))
    room = Absorbed.of(design.entry, np.hstack(fixed_columns(design))).residual_df * 2 // 3
    return design.field.terms(degrees)[:room]


def usable(design: Design, candidates: Sequence[Term]) -> list[Term]:
    """In the order of testing (columns, rows, products), less any that earlier ones explain."""
    ordered = sorted(candidates, key=lambda t: (t[0] > 0, t[0] * t[1] > 0, t[0] + t[1], t))
    kept = Absorbed.of(design.entry, np.hstack(fixed_columns(design, ordered))).kept
    return list(compress(ordered, kept[len(kept) - len(ordered) :]))


def fit_federer(design: Design, candidates: Sequence[Term], trend: Trend, seed: int) -> Selected:
    """`candidates` are `usable`, and leave a residual degree of freedom."""
    selection = Selection.of(design, candidates)
    kept = selection.choose(selection.with_entries.solve(design.y[:, None])[2])[0]
    fit = fit_least_squares(design, list(compress(candidates, kept)))
    if np.isnan(fit.test.p_value):
        return Selected(fit, np.nan, 1.0)
    random = np.random.default_rng(seed)
    batch = max(1, BATCH_NUMBERS // max(len(design.y), len(candidates) ** 2))
    counts = np.diff([*range(0, RESAMPLES, batch), RESAMPLES])
    p_values, actual, reported = np.hstack(
        [selection.repeat(trend.simulate(count, random), fit.comparable) for count in counts]
    )
    p_value = (1 + (p_values <= fit.test.p_value).sum()) / (1 + RESAMPLES)
    inflation = max(1.0, float(actual.mean() / reported.mean()))
    honest = replace(
        fit, covariance=fit.covariance * inflation, test=replace(fit.test, p_value=p_value)
    )
    return Selected(honest, fit.test.p_value, inflation)


@dataclass(frozen=True)
class Selection:
    """The selection for many responses at once. Blocks and covariates are always in the model."""

    with_entries: Absorbed
    without_entries: Absorbed
    columns: Floats  # plots x candidates, less what `with_entries` explains
    effects: Floats  # entries x candidates: what it explains them by
    columns_without: Floats  # less what `without_entries` explains
    single: Bools  # the candidates that are not products

    @classmethod
    def of(cls, design: Design, candidates: Sequence[Term]) -> "Selection":
        *always, terms = fixed_columns(design, candidates)
        with_entries = Absorbed.of(design.entry, np.hstack(always))
        without_entries = Absorbed.of(np.zeros_like(design.entry), np.hstack(always))
        effects, _, columns = with_entries.solve(terms)
        single = np.array([not (i and j) for i, j, _ in candidates], bool)
        return cls(
            with_entries, without_entries, columns, effects, without_entries.solve(terms)[2], single
        )

    def choose(self, residuals: Floats) -> Bools:
        """Responses x candidates, from the residuals of `with_entries`."""
        singles = self._passing(residuals, self.single[None]) & self.single
        return singles | self._passing(residuals, singles | ~self.single) & ~self.single

    def repeat(self, fields: Floats, comparable: Bools) -> Floats:
        """For each field without entry effects: the usual p-value, then the variance of the
        estimated effects, as it is and as least squares reports it."""
        effects, _, residuals = self.with_entries.solve(fields)
        kept = self.choose(residuals)
        fits = Regressions.of(self.columns, residuals, kept)
        df = self.with_entries.residual_df - kept.sum(axis=1)
        without = Regressions.of(self.columns_without, self.without_entries.solve(fields)[2], kept)
        entry_df = self.without_entries.residual_df - self.with_entries.residual_df
        f_values = np.maximum(without.left / fits.left - 1, 0) * df / entry_df

        among = comparable if comparable.sum() > 1 else np.ones_like(comparable)
        inverse = fits.inverse()
        coefficients = (fits.coordinates[:, None] @ inverse)[:, 0]
        errors = effects - self.effects @ fits.unpacked(coefficients, len(self.single)).T
        base = self.with_entries.covariance()[np.ix_(among, among)]
        shifts = self.effects[among] - self.effects[among].mean(axis=0)
        crossed = (shifts.T @ shifts)[fits.packed[:, :, None], fits.packed[:, None]]
        added = np.einsum("bij,bij->b", inverse @ crossed, inverse)
        reported = fits.left / df * (base.trace() - base.mean(axis=0).sum() + added) / len(base)
        return np.array([special.fdtrc(entry_df, df, f_values), errors[among].var(0), reported])

    def _passing(self, residuals: Floats, included: Bools) -> Bools:
        """Whose sequential F passes, against the residual of all the included terms."""
        fits = Regressions.of(self.columns, residuals, included)
        df = self.with_entries.residual_df - included.sum(axis=1)
        critical = special.fdtri(1, df, 1 - KEEP_BELOW) * fits.left / df
        return np.asarray(fits.unpacked(fits.coordinates**2, len(self.single)) > critical[:, None])
