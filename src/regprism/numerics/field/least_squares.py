"""The analysis in which everything is fixed: entries, blocks, covariates and chosen terms."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import special

from regprism.numerics import Floats, Ints
from regprism.numerics.field.absorption import Absorbed
from regprism.numerics.field.design import Test, TrialDesign, TrialFit, indicators
from regprism.numerics.field.grid import Term

EXACT = 1e-8  # the least of its variance that a residual needs, to say anything about its plot


def standardize(residuals: Floats, share: Floats, variance: float) -> Floats:
    """Residuals over their errors, where each has that `share` of the error variance."""
    informative = (share > EXACT * share.max()) & (variance > 0)
    return np.asarray(residuals / np.sqrt(np.where(informative, share * variance, np.nan)))


@dataclass(frozen=True)
class FixedModel:
    design: TrialDesign
    terms: Sequence[Term] = ()

    @cached_property
    def surfaces(self) -> Floats:
        """Cells x terms."""
        return self.design.field.columns(self.terms)

    @cached_property
    def parts(self) -> list[Floats]:
        """Plots x columns: of each level of blocks, of the covariates, and of the terms."""
        design = self.design
        blocks = map(indicators, design.blocks)
        return [*blocks, design.covariates, self.surfaces[design.field.cells]]

    @cached_property
    def with_entries(self) -> Absorbed:
        return Absorbed.of(self.design.entry, np.hstack(self.parts))

    @cached_property
    def without_entries(self) -> Absorbed:
        return Absorbed.of(np.zeros_like(self.design.entry), np.hstack(self.parts))

    @property
    def residual_df(self) -> int:
        return self.with_entries.residual_df

    @property
    def entry_df(self) -> int:
        return self.without_entries.residual_df - self.residual_df

    def by_part(self, kept_values: Floats) -> list[Floats]:
        """Values of the kept columns, split as `parts` are. NaN for an aliased column."""
        values = np.full(len(self.with_entries.kept), np.nan)
        values[self.with_entries.kept] = kept_values
        return np.split(values, np.cumsum([part.shape[1] for part in self.parts])[:-1])

    def fit(self) -> TrialFit:
        """Needs a residual degree of freedom."""
        model, y, df = self.with_entries, self.design.y[:, None], self.residual_df
        effects, coordinates, residuals = (each[:, 0] for each in model.solve(y))
        variance = float(residuals @ residuals) / df
        *blocks, slopes, estimates = self.by_part(model.inverse @ coordinates)
        errors = np.sqrt(variance * (model.inverse**2).sum(axis=1))
        sums_of_squares = self.by_part(coordinates**2)[-1]

        test = Test()
        if self.entry_df and variance:
            explained = max(self.without_entries.left(self.design.y) - variance * df, 0)
            f_value = explained / self.entry_df / variance
            test = Test(f_value, self.entry_df, df, special.fdtrc(self.entry_df, df, f_value))
        return TrialFit(
            effects=effects,
            covariance=variance * model.covariance(),
            comparable=model.comparable(np.arange(len(effects))),
            df=df,
            test=test,
            block_effects=[np.nan_to_num(each) for each in blocks],
            slopes=np.nan_to_num(slopes),
            slope_errors=self.by_part(errors)[-2],
            surface=self.surfaces @ np.nan_to_num(estimates),
            residuals=residuals,
            standardized=standardize(residuals, 1 - model.leverage, variance),
            residual_variance=variance,
            residual_df=df,
            terms=dict(zip(self.terms, zip(estimates, sums_of_squares, strict=True), strict=True)),
        )


def units_p_value(design: TrialDesign, units: Ints) -> float:
    """That units within the innermost blocks differ by no more than the error, or NaN."""
    small, large = (
        Absorbed.of(design.entry, np.hstack([indicators(codes), design.covariates]))
        for codes in (design.blocks[-1], units)
    )
    before, after = small.left(design.y), large.left(design.y)
    df = small.residual_df - large.residual_df
    if not (df and large.residual_df and before):
        return np.nan
    return float(special.betainc(large.residual_df / 2, df / 2, min(after / before, 1)))
