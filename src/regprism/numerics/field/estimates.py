"""A mixed model's solution, read back in the trial's own terms."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy import special

from regprism.numerics import Floats
from regprism.numerics.field.columns import row_squares
from regprism.numerics.field.design import Test, TrialFit
from regprism.numerics.field.kenward_roger import Correction, square_of
from regprism.numerics.field.least_squares import standardize
from regprism.numerics.field.mixed import MixedModel
from regprism.numerics.field.reml import Solution
from regprism.progress import progress


@dataclass(frozen=True)
class MixedFit:
    fit: TrialFit
    unshrunk: TrialFit  # with every entry fixed, at the same variances
    parameters: Floats
    genetic_variance: float = np.nan  # between and within families together
    family_variance: float = np.nan
    heritability: float = np.nan


def fit_mixed(model: MixedModel, contrasts: Mapping[str, Floats] | None = None) -> MixedFit:
    """`contrasts` are further tests of fixed entries by name, each of contrasts x entries."""
    solution, count = model.maximize(), len(model.own_column)
    with progress("Working out the errors"):
        correction, parameters = Correction.of(solution, count), solution.parameters
        if not model.random.any():
            fit = _with_fixed_entries(model, correction, contrasts or {})
            return MixedFit(fit, fit, parameters)
        fit, heritability = _with_random_entries(model, correction)
    field = len(parameters) - (1 if model.family is None else 2)  # the rest are genetic
    *between, within = solution.variance * np.exp(parameters[field:])
    deviance, penalty, variance = solution.deviance, solution.penalty, solution.variance
    uncertainty = correction.uncertainty[: field + 1, : field + 1]  # the error variance is first
    del correction, solution  # the next fits need the memory
    fit = replace(fit, test=_genetic_test(model, deviance, penalty))
    all_fixed = replace(model, random=np.zeros_like(model.random))
    unshrunk = replace(fit, comparable=np.zeros_like(fit.comparable))
    if all_fixed.fixed.residual_df:
        solution = replace(all_fixed.regression().solve(parameters[:field]), variance=variance)
        correction = Correction.of(solution, count - 1, uncertainty)
        unshrunk = replace(fit, **_entries(all_fixed, solution, correction.covariance()))
    family_variance = between[0] if between else np.nan
    return MixedFit(fit, unshrunk, parameters, within + sum(between), family_variance, heritability)


def _with_fixed_entries(
    model: MixedModel, correction: Correction, contrasts: Mapping[str, Floats]
) -> TrialFit:
    solution, start = correction.solution, model.spans["entries"].start
    fit = _read(model, correction, correction.covariance())
    if not correction.count:
        return fit
    test, inverse = correction.test(), solution.inverse[start:, start:]
    fit = replace(fit, df=min(fit.df, test.single_df))
    if not fit.comparable.all():
        return fit
    directions = {k: np.linalg.qr((each[:, 1:] @ inverse).T)[0] for k, each in contrasts.items()}
    return replace(fit, test=test, tests={k: correction.test(v) for k, v in directions.items()})


def _with_random_entries(model: MixedModel, correction: Correction) -> tuple[TrialFit, float]:
    """The fit, and Cullis's heritability.

    Plain prediction errors vanish with the estimated genetic variance, however unsure that is. So
    they gain the spread of the BLUPs over the parameters' uncertainty, and what a true variance
    above the estimate would leave unpredicted: one that cannot be negative is likelier above.
    """
    solution, start = correction.solution, model.spans["entries"].start
    inverse, ratio = solution.inverse[start:, start:], np.exp(solution.parameters[-1])
    covariance, random = square_of(inverse), np.flatnonzero(model.random)
    own, total = covariance.diagonal()[random], ratio
    if model.family is not None:
        start, span = model.spans["family"].start, model.spans["family"]
        inverse = (
            solution.inverse[span.stop :, start:] + solution.inverse[span, start:][model.family]
        )
        covariance, sizes = inverse @ inverse.T, np.bincount(model.family[random])
        unrelated = 1 - sizes @ (sizes - 1) / len(random) / (len(random) - 1)  # of the pairs
        total += unrelated * np.exp(solution.parameters[-2])
    shared = model.random @ covariance @ model.random / len(random)
    heritability = 1 - (covariance.diagonal()[random].sum() - shared) / (len(random) - 1) / total

    moves = inverse @ solution.shifts[:, start:].T
    covariance += moves @ correction.uncertainty @ moves.T
    z = correction.uncertainty[-1, -1] ** -0.5
    excess = ratio / z * np.exp(-z * z / 2) / np.sqrt(2 * np.pi) / special.ndtr(z)
    covariance[random, random] += excess * (own / ratio) ** 2
    return _read(model, correction, covariance), max(float(heritability), 0.0)


def _genetic_test(model: MixedModel, deviance: float, penalty: float) -> Test:
    """The likelihood ratio against no genetic variance, which lies on the boundary."""
    groups = model.group_of_entry
    alike = replace(model.design, entry=groups[model.design.entry])
    null = replace(model, design=alike, random=np.zeros(groups.max() + 1, bool))
    without = null.maximize(model.tolerance)
    # What genetic variance gains only by suiting the prior is no evidence.
    ratio = without.deviance - deviance - max(without.penalty - penalty, 0)
    # Student's t for its root, in place of the normal, allows for few repeated plots.
    units = min([len(model.design.y), *(codes.max() + 1 for codes in model.design.strata)])
    repeats = max(units - len(groups), 1)
    if ratio <= 0:
        return Test(p_value=1.0)
    p_value = special.stdtr(repeats, -np.sqrt(ratio))
    if model.family is not None:  # a quarter of the time, both variances are above 0
        p_value += special.fdtrc(2, repeats, ratio / 2) / 4
    return Test(p_value=float(p_value))


def _entries(model: MixedModel, solution: Solution, covariance: Floats) -> dict[str, Any]:
    """A fit's fields about entries. `covariance` is of their columns, over the error variance."""
    count = len(model.random)
    first, every = count - len(covariance), np.zeros((count, count))
    np.multiply(covariance, solution.variance, out=every[first:, first:])
    effects = np.append(np.zeros(first), solution.coefficients[model.spans["entries"]])
    if model.family is not None:
        effects += solution.coefficients[model.spans["family"]][model.family]
    return {
        "effects": effects,
        "covariance": every,
        "comparable": model.fixed.with_entries.comparable(model.group_of_entry),
    }


def _read(model: MixedModel, correction: Correction, covariance: Floats) -> TrialFit:
    spans, solution = model.spans, correction.solution
    found = {name: solution.coefficients[span] for name, span in spans.items()}
    *replicates, slopes, terms = model.fixed.by_part(found["fixed"])
    errors = np.sqrt(solution.variance * correction.variances(spans["fixed"]))
    sizes = {
        name: solution.variance * float(np.exp(solution.parameters[span][0]))
        for name, span in model.variances.spans.items()
        if name in model.groupings
    }
    blocks = [name for name in sizes if name.startswith("block")]
    strata = [name for name in sizes if name.startswith("stratum")]

    residuals, standardized, surface, floor = _by_plot(model, solution)
    surface += model.bowl_columns @ found["bowl"]
    surface += model.fixed.surfaces @ np.nan_to_num(terms)
    return TrialFit(
        **_entries(model, solution, covariance),
        df=model.fixed.residual_df,
        test=Test(),
        block_effects=[*map(np.nan_to_num, replicates), *(found[name] for name in blocks)],
        slopes=np.nan_to_num(slopes),
        slope_errors=model.fixed.by_part(errors)[-2],
        surface=surface,
        residuals=residuals + sum(found[name][model.groupings[name]] for name in strata),
        standardized=standardized,
        residual_variance=solution.variance * floor,
        residual_df=model.fixed.residual_df,
        block_variances=[sizes[name] for name in blocks],
        stratum_variances=[sizes[name] for name in strata],
        terms={term: (value, np.nan) for term, value in zip(model.terms, terms, strict=True)},
    )


def _by_plot(model: MixedModel, solution: Solution) -> tuple[Floats, Floats, Floats, float]:
    """Each plot's error, the same standardized, the waves by cell, and the spectrum's floor.

    The floor is the variance that all waves share. It is white noise, so it counts as error.
    """
    field, size = model.design.field, model.size
    weights, residuals = solution.weights[:size], solution.residuals[:size]
    if not model.shrink:
        standardized = standardize(residuals, 1 - solution.leverage[:size], solution.variance)
        return residuals, standardized, np.zeros(field.size), 1.0
    precision = [
        (grid.rows.waves**2 @ part @ grid.cols.waves.T**2).ravel()
        for grid, part in zip(field.grids, field.parts(weights**2), strict=True)
    ]
    shares = np.concatenate(precision) - row_squares(
        solution.chunks, lambda waves: field.from_waves(waves * weights[:, None] ** 2)
    )
    errors, floor = field.from_waves(residuals * weights), float(weights.max() ** -2)
    surface = field.from_waves(residuals / weights) - errors * floor
    standardized = standardize(errors[model.cells], shares[model.cells], solution.variance)
    return errors[model.cells] * floor, standardized, surface, floor
