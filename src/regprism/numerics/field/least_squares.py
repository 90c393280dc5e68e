"""The analysis in which everything is fixed: entries, blocks, covariates and chosen terms."""

from collections.abc import Sequence

import numpy as np
from scipy import special

from regprism.numerics import Floats, Ints
from regprism.numerics.field.absorption import Absorbed
from regprism.numerics.field.design import Design, Test, TrialFit, indicators
from regprism.numerics.field.grid import Term

EXACT = 1e-8  # the least of its variance that a residual needs, to say anything about its plot


def fixed_columns(design: Design, terms: Sequence[Term] = ()) -> list[Floats]:
    """Plots x columns: of each level of blocks, of the covariates, and of the terms."""
    surface = design.field.columns(terms)[design.field.cells]
    return [*map(indicators, design.blocks), design.covariates, surface]


def by_part(kept_values: Floats, model: Absorbed, parts: Sequence[Floats]) -> list[Floats]:
    """Values of the kept columns, split as `parts` are. NaN for an aliased column."""
    values = np.full(len(model.kept), np.nan)
    values[model.kept] = kept_values
    return np.split(values, np.cumsum([part.shape[1] for part in parts])[:-1])


def standardize(residuals: Floats, share: Floats, variance: float) -> Floats:
    """Residuals over their errors, where each has that `share` of the error variance."""
    informative = (share > EXACT * share.max()) & (variance > 0)
    return np.asarray(residuals / np.sqrt(np.where(informative, share * variance, np.nan)))


def fit_least_squares(design: Design, terms: Sequence[Term] = ()) -> TrialFit:
    """Needs a residual degree of freedom."""
    parts = fixed_columns(design, terms)
    columns, y = np.hstack(parts), design.y[:, None]
    model = Absorbed.of(design.entry, columns)
    effects, coordinates, residuals = (each[:, 0] for each in model.solve(y))
    variance = float(residuals @ residuals) / model.residual_df
    *blocks, slopes, estimates = by_part(model.inverse @ coordinates, model, parts)
    errors = np.sqrt(variance * (model.inverse**2).sum(axis=1))
    sums_of_squares = by_part(coordinates**2, model, parts)[-1]

    without_entries = Absorbed.of(np.zeros_like(design.entry), columns)
    test, df = Test(), without_entries.residual_df - model.residual_df
    if df and variance:
        explained = max((without_entries.solve(y)[2] ** 2).sum() - residuals @ residuals, 0)
        f_value = explained / df / variance
        test = Test(f_value, df, model.residual_df, special.fdtrc(df, model.residual_df, f_value))
    return TrialFit(
        effects=effects,
        covariance=variance * model.covariance(),
        comparable=model.comparable(np.arange(len(effects))),
        df=model.residual_df,
        test=test,
        block_effects=[np.nan_to_num(each) for each in blocks],
        slopes=np.nan_to_num(slopes),
        slope_errors=by_part(errors, model, parts)[-2],
        surface=design.field.columns(terms) @ np.nan_to_num(estimates),
        residuals=residuals,
        standardized=standardize(residuals, 1 - model.leverage, variance),
        residual_variance=variance,
        residual_df=model.residual_df,
        terms=dict(zip(terms, zip(estimates, sums_of_squares, strict=True), strict=True)),
    )


def units_p_value(design: Design, units: Ints) -> float:
    """That units within the innermost blocks differ by no more than the error, or NaN."""
    small, large = (
        Absorbed.of(design.entry, np.hstack([indicators(codes), design.covariates]))
        for codes in (design.blocks[-1], units)
    )
    before, after = ((model.solve(design.y[:, None])[2] ** 2).sum() for model in (small, large))
    df = small.residual_df - large.residual_df
    if not (df and large.residual_df and before):
        return np.nan
    return float(special.betainc(large.residual_df / 2, df / 2, min(after / before, 1)))
