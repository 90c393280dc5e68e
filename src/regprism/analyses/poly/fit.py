"""One segment's fit, with what follows from it. Whatever is slow waits until it is asked for."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from regprism.analyses.poly.recipe import PolyRecipe, PolyRequest, SegmentPoints
from regprism.errors import Fix, InputError
from regprism.numerics import Floats
from regprism.numerics.inference import t_quantile
from regprism.numerics.polynomial import Form
from regprism.numerics.polynomial.anova import AnovaRow, regression_test, sequential_anova
from regprism.numerics.polynomial.curve import LagrangeCurve
from regprism.numerics.polynomial.error_model import (
    ErrorModel,
    degree_given_errors,
    dominant_row,
    error_model,
)
from regprism.numerics.polynomial.fit import PolynomialFit, fit_polynomial
from regprism.numerics.polynomial.formulas import Formula, formulas
from regprism.numerics.polynomial.optimum import Optimum, optimum_of_any_shape, polynomial_optimum
from regprism.numerics.polynomial.points import Points
from regprism.numerics.polynomial.subsets import Subset, best_hierarchical, best_subset
from regprism.progress import progress

MAX_DEGREE = 20
SEARCHED: tuple[Form, ...] = ("raw", "centered", "orthogonal")
STRAIGHT_LINE = Fix("Fit a straight line", {"degree": 1, "terms": None})


@dataclass(frozen=True)
class PolyModel:
    observations: SegmentPoints
    fit: PolynomialFit
    degree_revised: bool  # the residuals called for another degree than plain BIC

    @classmethod
    def of(cls, observations: SegmentPoints) -> "PolyModel":
        points, request, x = observations.points, observations.recipe.request, observations.recipe.x
        _check(points, request, x)
        others = observations.job_rows - len(points)
        try:
            fit = fit_polynomial(points, request.degree, request.terms, request.form, others)
            degree = degree_given_errors(fit, points) if request.degree is None else fit.degree
            if degree_revised := degree != fit.degree:
                fit = fit_polynomial(points, degree, other_rows=others)
        except OverflowError:
            raise InputError(
                f'The coefficients of the higher powers of "{x}" are too large or too small to be '
                "held as numbers. Change its unit, or lower `degree`.",
                STRAIGHT_LINE,
                column=x,
            ) from None
        model = cls(observations, fit, degree_revised)
        if not model._can_be_drawn():
            raise InputError(
                f'Values of "{x}" lie too close together, beside its whole range, for a curve of '
                f"degree {fit.degree}. Round them, or lower `degree`.",
                STRAIGHT_LINE,
                column=x,
            )
        return model

    def _can_be_drawn(self) -> bool:
        (low, high), degree = self.points.ends, self.fit.degree
        if not degree or ((self.points.spacing(degree) / (high - low)) ** degree > 1e-250):
            return True  # no product of ratios of distances can leave the range of floats
        with np.errstate(all="ignore"):
            return bool(
                np.isfinite(self.curve.at(self.points.levels, np.eye(len(self.fit.powers)))).all()
            )

    @property
    def recipe(self) -> PolyRecipe:
        return self.observations.recipe

    @property
    def points(self) -> Points:
        return self.observations.points

    @property
    def df(self) -> int:
        return len(self.points) - len(self.fit.powers)

    @property
    def is_perfect(self) -> bool:
        return self.fit.rss <= self.points.rounding

    @cached_property
    def errors(self) -> ErrorModel:
        """Its variances are NaN for a perfect fit, and so is every test."""
        return error_model(self.fit, self.points, self.degree_revised)

    @property
    def regression_test(self) -> AnovaRow:
        return regression_test(self.fit, self.errors)

    @property
    def anova(self) -> list[AnovaRow]:
        return sequential_anova(self.fit, self.points, self.errors)

    @property
    def std_errors(self) -> dict[Form, Floats]:
        """Of each form's coefficients."""
        fit, errors = self.fit, self.errors
        if errors.is_classical:
            sd = math.sqrt(errors.variance)
            return {form: sd * units for form, units in fit.unit_errors.items()}
        return {form: fit.std_errors(form, errors.covariance) for form in fit.estimates}

    @cached_property
    def formulas(self) -> dict[Form, Formula]:
        return formulas(self.fit, self.points)

    @cached_property
    def curve(self) -> LagrangeCurve:
        return LagrangeCurve.of(self.fit, self.points)

    def along(self, x: Floats, confidence: float) -> tuple[Floats, Floats, float]:
        """The curve at x, its standard errors, and how many of them an interval reaches."""
        return *self.curve.at(x, self.errors.covariance), t_quantile(self.errors.df, confidence)

    @cached_property
    def outlier(self) -> int | None:
        return None if self.is_perfect else dominant_row(self.curve, self.points)

    @cached_property
    def optimum(self) -> Optimum:
        request = self.recipe.request
        given = self.curve, self.points, self.errors, request.slope, request.confidence
        by_polynomial = polynomial_optimum(*given)
        if request.degree is not None or self.recipe.timeline:
            return by_polynomial
        return optimum_of_any_shape(by_polynomial, self.fit, *given)

    @cached_property
    def hierarchical(self) -> Subset:
        return best_hierarchical(self.fit.expansion, self.points)

    @cached_property
    def subsets(self) -> dict[Form, Subset]:
        with progress("Searching the subsets of powers"):
            return {form: best_subset(self.fit.expansion, self.points, form) for form in SEARCHED}


def _check(points: Points, request: PolyRequest, x: str) -> None:
    if not len(points):
        raise InputError("No row is complete.")
    levels = len(points.levels)
    if levels == 1:
        raise InputError(
            f'Column "{x}" has the same value in every usable row ({len(points):,}), so the '
            "highest degree possible is 0. A curve needs an x that varies.",
            column=x,
        )
    highest = min(levels - 1, MAX_DEGREE)
    if request.degree is not None and request.degree > highest:
        cause = (
            f'Column "{x}" has {levels} distinct values, so the' if highest < MAX_DEGREE else "The"
        )
        possible = [power for power in request.terms if power <= highest] or None
        # The highest degree of all passes through every point, and leaves nothing to test.
        fixes = [Fix("Choose the degree from the data", {"degree": None, "terms": None})]
        if possible:
            fixes.insert(0, Fix("Keep the lower terms", {"degree": None, "terms": possible}))
        raise InputError(
            f"{cause} highest degree possible is {highest}, not {request.degree}.", *fixes, column=x
        )
    if request.terms and request.form == "orthogonal_integer" and not points.is_balanced:
        raise InputError(
            f'The orthogonal_integer form needs values of "{x}" that are equally spaced, and '
            "equally replicated and weighted.",
            Fix("Fit the same curve in the orthogonal form", {"form": "orthogonal"}),
            column=x,
        )
