"""The analysis with random parts: a shrunken trend, blocks within replicates, or entries.

Rotated into waves, a trend's covariance is diagonal. An empty cell is one fixed effect, and a
random effect is a column with one more row that says "this is 0", so all rows are independent.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy import special

from regprism.numerics import Bools, Floats, Ints
from regprism.numerics.field.absorption import Absorbed
from regprism.numerics.field.design import Design, Test, TrialFit, indicators
from regprism.numerics.field.grid import Term
from regprism.numerics.field.kenward_roger import Sensitivity, f_test
from regprism.numerics.field.least_squares import by_part, fixed_columns, standardize
from regprism.numerics.field.reml import Regression, Solution
from regprism.numerics.field.variances import (
    PRIOR_SD,
    Effects,
    Errors,
    Spectrum,
    Stacked,
    Variances,
    spans_of,
    trend_prior,
)

# Waves level off at the edges, so a field's overall slope and bowl get terms of their own.
BOWL = ((1, 0), (0, 1), (2, 0), (1, 1), (0, 2))
# Above the prior's centre, for the waves' nine parameters and the bowl's. A search that starts with
# too little of one kind of trend lets another take its place, and stays there.
HEAD_START = (2, 2, 2, 1, 1, 0, 0, 0, 0, 4)
SMALL_FIELD = 250  # cells: up to here, optima can differ enough to be worth a second search


@dataclass(frozen=True)
class MixedModel:
    """A trial's terms, each a named span of the columns of one regression."""

    design: Design
    shrink: bool  # has a random trend
    random: Bools  # by entry
    terms: Sequence[Term] = ()  # fixed ones

    @cached_property
    def group_of_entry(self) -> Ints:
        """Random entries share one fixed effect, which is the first."""
        return np.unique(np.cumsum(~self.random) * ~self.random, return_inverse=True)[1]

    @cached_property
    def fixed_parts(self) -> list[Floats]:
        """Replicates, covariates and terms."""
        return fixed_columns(replace(self.design, blocks=self.design.blocks[:1]), self.terms)

    @cached_property
    def fixed(self) -> Absorbed:
        return Absorbed.of(self.group_of_entry[self.design.entry], np.hstack(self.fixed_parts))

    @cached_property
    def bowl(self) -> list[Term]:
        return self.design.field.terms(BOWL if self.shrink else ())

    @cached_property
    def cells(self) -> Ints:
        """Each plot's row in the regression, before it is rotated."""
        return self.design.field.cells if self.shrink else np.arange(len(self.design.y))

    @property
    def size(self) -> int:
        return self.design.field.size if self.shrink else len(self.design.y)

    @property
    def tolerance(self) -> float:
        """In deviance. A trend's parameters lie in flat valleys, along which the means hardly
        move; a test of random entries compares deviances, and so needs them closer."""
        if not self.shrink:
            return 1e-5
        return 0.01 if self.random.any() else 0.1

    @cached_property
    def own_column(self) -> Ints:
        """The entries that have one: of fixed entries alone, the first is the constant."""
        return np.arange(0 if self.random.any() else 1, len(self.random))

    @cached_property
    def random_terms(self) -> dict[str, tuple[Floats, Effects]]:
        """By name: plots x effects, and the effects' variances. Entries are apart, and last."""
        field, terms = self.design.field, {}
        if self.shrink:
            degrees = np.array([i + j for i, j, _ in self.bowl], float)
            sizes = Effects(degrees**-2, trend_prior(self.size), PRIOR_SD)
            terms["bowl"] = field.columns(self.bowl)[field.cells], sizes
        for level, codes in enumerate(self.design.blocks[1:], 1):
            terms[f"block{level}"] = indicators(codes), Effects(np.ones(codes.max() + 1))
        return terms

    @cached_property
    def spans(self) -> dict[str, slice]:
        """Each term's columns."""
        widths = {"constant": 1, "empty": self.size - len(self.cells)}
        widths |= {name: columns.shape[1] for name, (columns, _) in self.random_terms.items()}
        widths |= {"fixed": int(self.fixed.kept.sum()), "entries": len(self.own_column)}
        return spans_of(widths)

    @cached_property
    def variances(self) -> Stacked:
        plots = Spectrum.of(self.design.field) if self.shrink else Errors(self.size)
        sets: dict[str, Variances] = {"plots": plots}
        sets |= {name: sizes for name, (_, sizes) in self.random_terms.items()}
        if self.random.any():
            sets["entries"] = Effects(np.ones(self.random.sum()))
        return Stacked.of(sets)

    def regression(self) -> Regression:
        design, spans, cells = self.design, self.spans, self.cells
        place = np.arange(spans["entries"].stop)
        table: Floats = np.zeros((self.size, len(place) + 1))
        table[cells, spans["constant"]] = 1
        table[np.setdiff1d(np.arange(self.size), cells), place[spans["empty"]]] = 1
        for name, (columns, _) in self.random_terms.items():
            table[cells, spans[name]] = columns
        table[cells, spans["fixed"]] = np.hstack(self.fixed_parts)[:, self.fixed.kept]
        column = design.entry - (len(self.random) - len(self.own_column))
        table[cells[column >= 0], spans["entries"].start + column[column >= 0]] = 1
        table[cells, -1] = design.y - design.y.mean()
        if self.shrink:
            table = design.field.to_waves(table)
        entries = place[spans["entries"]][self.random[self.own_column]]
        random = np.concatenate([*(place[spans[name]] for name in self.random_terms), entries])
        columns = np.zeros((self.size + len(random), len(place)))
        columns[: self.size] = table[:, :-1]
        columns[self.size + np.arange(len(random)), random] = 1
        return Regression(columns, np.append(table[:, -1], np.zeros(len(random))), self.variances)

    def maximize(self, tolerance: float | None = None) -> Solution:
        regression, starts = self.regression(), [self.variances.prior[:, 0]]
        if self.shrink:
            ample = starts[0] + np.pad(HEAD_START, (0, len(starts[0]) - len(HEAD_START)))
            starts = [ample, *starts] if self.size <= SMALL_FIELD else [ample]
        found = (regression.maximize(tolerance or self.tolerance, start) for start in starts)
        return min(found, key=lambda solution: solution.deviance)

    def fit(self, sensitivity: Sensitivity, uncertainty: Floats) -> TrialFit:
        """Read a solution back in the trial's own terms."""
        solution, count = sensitivity.solution, len(self.own_column)
        found = {name: solution.coefficients[span] for name, span in self.spans.items()}
        fixed, reported_from = found["fixed"], self.spans["fixed"].start
        inner = [found[f"block{level}"] for level in range(1, len(self.design.blocks))]
        replicates, slopes, terms = by_part(fixed, self.fixed, self.fixed_parts)
        reported = len(fixed) + count
        inflation = sensitivity.inflation(uncertainty, reported)
        inverse = solution.inverse[reported_from:, reported_from:]
        covariance = solution.variance * inverse @ inflation @ inverse.T
        errors = np.sqrt(covariance.diagonal()[: len(fixed)])
        comparable = self.fixed.comparable(self.group_of_entry)

        test, df = Test(), float(self.fixed.residual_df)
        if count:
            together, singly = sensitivity.moments(uncertainty, count)
            df = min(df, 2 / singly)
            if comparable.all() and not self.random.any():
                last = solution.coordinates[-count:]
                wald = last @ np.linalg.solve(inflation[-count:, -count:], last) / solution.variance
                test = f_test(float(wald), count, together, singly)

        residuals, shares, surface = self._by_plot(solution)
        surface += self.design.field.columns([*self.bowl, *self.terms]) @ np.append(
            found.get("bowl", []), np.nan_to_num(terms)
        )
        first = (len(self.random) - count, 0)
        return TrialFit(
            effects=np.pad(found["entries"], first),
            covariance=np.pad(covariance[len(fixed) :, len(fixed) :], first),
            comparable=comparable,
            df=df,
            test=test,
            block_effects=[np.nan_to_num(replicates), *inner],
            slopes=np.nan_to_num(slopes),
            slope_errors=by_part(errors, self.fixed, self.fixed_parts)[1],
            surface=surface,
            residuals=residuals,
            standardized=standardize(residuals, shares, solution.variance),
            residual_variance=solution.variance,
            residual_df=self.fixed.residual_df,
            terms={term: (value, np.nan) for term, value in zip(self.terms, terms, strict=True)},
        )

    def _by_plot(self, solution: Solution) -> tuple[Floats, Floats, Floats]:
        """Each plot's error, that estimate's variance over the error's, and the waves by cell."""
        field = self.design.field
        if not self.shrink:
            shares = 1 - solution.leverage[: self.size]
            return solution.residuals[: self.size], shares, np.zeros(field.size)
        weights, residuals = solution.weights[: self.size], solution.residuals[: self.size]
        errors = field.from_waves(residuals * weights)
        fitted = field.from_waves(solution.basis[: self.size] * weights[:, None])
        precision = [
            (grid.rows.waves**2 @ part @ grid.cols.waves.T**2).ravel()
            for grid, part in zip(field.grids, field.parts(weights**2), strict=True)
        ]
        shares = np.concatenate(precision) - np.einsum("ij,ij->i", fitted, fitted)
        surface = field.from_waves(residuals / weights) - errors
        return errors[self.cells], shares[self.cells], surface


@dataclass(frozen=True)
class MixedFit:
    fit: TrialFit
    unshrunk: TrialFit  # with every entry fixed, at the same variances
    parameters: Floats
    genetic_variance: float = np.nan


def fit_mixed(model: MixedModel) -> MixedFit:
    solution = model.maximize()
    sensitivity = Sensitivity.of(solution)
    uncertainty = sensitivity.uncertainty(model.variances.precision)
    fit, parameters = model.fit(sensitivity, uncertainty), solution.parameters
    if not model.random.any():
        return MixedFit(fit, fit, parameters)
    deviance, penalty = solution.deviance, solution.penalty
    del sensitivity, solution  # the next fits need the memory
    fit = replace(fit, test=_genetic_test(model, deviance, penalty))
    unshrunk = _with_fixed_entries(model, parameters[:-1], uncertainty[:-1, :-1], fit)
    return MixedFit(fit, unshrunk, parameters, fit.residual_variance * np.exp(parameters[-1]))


def _genetic_test(model: MixedModel, deviance: float, penalty: float) -> Test:
    """The likelihood ratio against no genetic variance, which lies on the boundary."""
    groups = model.group_of_entry
    alike = replace(model.design, entry=groups[model.design.entry])
    null = replace(model, design=alike, random=np.zeros(groups.max() + 1, bool))
    without = null.maximize(model.tolerance)
    # What genetic variance gains only by suiting the prior is no evidence.
    ratio = without.deviance - deviance - max(without.penalty - penalty, 0)
    # Student's t for its root, in place of the normal, allows for few repeated plots.
    repeats = len(model.design.y) - len(groups)
    return Test(p_value=float(special.stdtr(repeats, -np.sqrt(ratio))) if ratio > 0 else 1.0)


def _with_fixed_entries(
    model: MixedModel, parameters: Floats, uncertainty: Floats, shrunk: TrialFit
) -> TrialFit:
    fixed = replace(model, random=np.zeros_like(model.random))
    if not fixed.fixed.residual_df:
        return replace(shrunk, comparable=fixed.random)
    solution = replace(fixed.regression().solve(parameters), variance=shrunk.residual_variance)
    return fixed.fit(Sensitivity.of(solution), uncertainty)
