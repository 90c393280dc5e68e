"""One segment's fit, with what follows from it. Whatever is slow waits until it is asked for."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from regprism.analyses.poly.equations import Equation, equations
from regprism.analyses.poly.observations import Observations, Recipe
from regprism.errors import InputError
from regprism.numerics.polynomial import Form
from regprism.numerics.polynomial.curve import Curve
from regprism.numerics.polynomial.fit import (
    MAX_CHOSEN_DEGREE,
    PolynomialFit,
    fit_polynomial,
    highest_choice,
)
from regprism.numerics.polynomial.points import Points
from regprism.numerics.polynomial.subsets import Subset, best_hierarchical, best_subset
from regprism.progress import progress
from regprism.prose import counted, listed

MAX_DEGREE = 20
SEARCHED: tuple[Form, ...] = ("raw", "centered", "orthogonal")


@dataclass(frozen=True)
class Request:
    degree: int | None
    terms: tuple[int, ...]
    form: Form
    confidence: float


@dataclass(frozen=True)
class Model:
    recipe: Recipe
    request: Request
    observations: Observations
    fit: PolynomialFit

    @classmethod
    def of(cls, recipe: Recipe, request: Request, observations: Observations, rows: int) -> "Model":
        """`rows` counts those of all the segments."""
        points = observations.points
        _check(points, request, recipe.x)
        try:
            fit = fit_polynomial(
                points, request.degree, request.terms, request.form, rows - len(points)
            )
        except OverflowError:
            raise InputError(
                f'The coefficients of the higher powers of "{recipe.x}" are too large or too '
                "small to be held as numbers. Change its unit, or lower --degree."
            ) from None
        model = cls(recipe, request, observations, fit)
        if not model._can_be_drawn():
            raise InputError(
                f'Values of "{recipe.x}" lie too close together, beside its whole range, for a '
                f"curve of degree {fit.degree}. Round them, or lower --degree."
            )
        return model

    def _can_be_drawn(self) -> bool:
        (low, high), degree = self.points.ends, self.fit.degree
        if not degree or ((self.points.spacing(degree) / (high - low)) ** degree > 1e-250):
            return True  # no product of ratios of distances can leave the range of floats
        with np.errstate(all="ignore"):
            return bool(np.isfinite(self.curve.at(self.points.levels)).all())

    @property
    def points(self) -> Points:
        return self.observations.points

    @property
    def df(self) -> int:
        return len(self.points) - len(self.fit.powers)

    @property
    def is_perfect(self) -> bool:
        return self.fit.rss <= self.points.rounding

    @property
    def variance(self) -> float:
        """Of a residual with weight 1. NaN for a perfect fit, and so is every test."""
        return math.nan if self.is_perfect else self.fit.rss / self.df

    @property
    def by_term(self) -> dict[int, float]:
        """The sequential sum of squares of each power but the constant."""
        pairs = zip(self.fit.powers, self.fit.sums_of_squares.tolist(), strict=True)
        return {power: squares for power, squares in pairs if power}

    @property
    def total(self) -> float:
        """The sum of squares about the mean or, without a constant, about zero."""
        return sum(self.by_term.values()) + self.fit.rss

    @property
    def df_lack_of_fit(self) -> int:
        """0 unless x repeats and has levels to spare."""
        levels = len(self.points.levels)
        return levels - len(self.fit.powers) if levels < len(self.points) else 0

    @cached_property
    def curve(self) -> Curve:
        return Curve.of(self.fit, self.points)

    @cached_property
    def equations(self) -> dict[Form, Equation]:
        return equations(self.fit, self.points, self.recipe.timeline)

    @cached_property
    def hierarchical(self) -> Subset:
        return best_hierarchical(self.fit.expansion, self.points)

    @cached_property
    def subsets(self) -> dict[Form, Subset]:
        with progress("Searching the subsets of powers"):
            return {form: best_subset(self.fit.expansion, self.points, form) for form in SEARCHED}

    def notes(self) -> Iterator[str]:
        x, y, fit = self.recipe.x, self.recipe.y, self.fit
        if self.request.degree is None:
            yield (
                f"The degree was chosen from the data, out of 0 to {highest_choice(self.points)}. "
                "Tests and intervals after such a choice are optimistic; --degree fixes it."
            )
            if fit.degree == MAX_CHOSEN_DEGREE and not self.is_perfect:
                yield "The highest degree tried was the best, so a higher one may be better still."
        if self.total == 0:
            yield f'"{y}" does not vary, so R-squared is undefined.'
        if self.is_perfect:
            reason = "" if self.df else ", as it must with a coefficient for each"
            yield (
                f"The fit is perfect: the curve passes through every point{reason}. With no error "
                "to measure, the standard errors, tests, intervals and BIC are null."
            )
        elif self.df_lack_of_fit and self.points.repeats_agree:
            yield f'Rows with the same "{x}" have the same "{y}", so lack of fit has no test.'
        if "orthogonal_integer" not in fit.estimates:
            yield (
                f'There is no orthogonal_integer form: it needs values of "{x}" that are equally '
                f"spaced and equally {'weighted' if self.recipe.weights else 'replicated'}."
            )
        if unwritten := [form for form, each in self.equations.items() if each.formula is None]:
            yield (
                f"No equation is given in the {listed(unwritten, joiner='or')} form: a spreadsheet "
                "has too few digits, or too little room, to get the fitted values from it."
            )
        if len(fit.powers) <= fit.degree:
            yield (
                f"Of the {self.request.form} form, only {counted(len(fit.powers), 'power')} "
                f"({listed(fit.powers, most=20)}) went in. The other forms rewrite that curve, and "
                "a coefficient that this forces to be zero has no test. The best subsets are "
                f"drawn from all powers up to {fit.degree}; one that fits exactly has no BIC."
            )
        if 0 not in fit.powers:
            yield "There is no constant (power 0), so R-squared and the total are about zero."


def _check(points: Points, request: Request, x: str) -> None:
    if not len(points):
        raise InputError("No row is complete.")
    levels = len(points.levels)
    if levels == 1:
        raise InputError(
            f'Column "{x}" has the same value in every usable row ({len(points):,}), so the '
            "highest degree possible is 0. A curve needs an x that varies."
        )
    highest = min(levels - 1, MAX_DEGREE)
    if request.degree is not None and request.degree > highest:
        cause = (
            f'Column "{x}" has {levels} distinct values, so the' if highest < MAX_DEGREE else "The"
        )
        raise InputError(
            f"{cause} highest degree possible is {highest}, not {request.degree}. "
            f"Lower --{'terms' if request.degree in request.terms else 'degree'}."
        )
    if request.terms and request.form == "orthogonal_integer" and not points.is_balanced:
        raise InputError(
            f'The orthogonal_integer form needs values of "{x}" that are equally spaced, and '
            "equally replicated and weighted. Pass --form orthogonal: it fits the same curve."
        )
