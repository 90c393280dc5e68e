"""One segment's tidy tables, reshaped for reading."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from regprism.numerics import Floats, Ints
from regprism.recipe.survey import Recipe


@dataclass(frozen=True)
class Setting:
    """What a report needs besides the tables."""

    recipe: Recipe
    role_cuts: tuple[int, int] | None
    confidence: float


@dataclass(frozen=True)
class View:
    recipe: Recipe
    tables: Mapping[str, pl.DataFrame]
    role_cuts: tuple[int, int] | None
    confidence: float

    def grid(self, table: str, column: str = "estimate") -> Floats:
        """One column as (1 + terms) x that table's levels, cuts or sides."""
        values = self.tables[table][column].cast(pl.Float64).to_numpy()
        return values.reshape(len(self.labels), -1)

    @cached_property
    def labels(self) -> list[str]:
        """Of the intercept and the terms."""
        return self.tables["coefficients"]["label"].to_list()

    @cached_property
    def total(self) -> Floats:
        return self.grid("coefficients")[:, 0]

    @cached_property
    def strongest(self) -> Ints:
        """Rows of the estimable terms, by their distance from 0 in standard errors."""
        order = np.argsort(self.grid("coefficients", "p_value")[1:, 0], kind="stable")
        error = self.grid("coefficients", "std_error")[1:, 0]
        if (error[~np.isnan(self.total[1:])] > 0).all():
            order = np.argsort(-np.abs(self.total[1:]) / error, kind="stable")
        return np.asarray(order[~np.isnan(self.total[1:][order])] + 1)

    def clear(self, table: str, column: str = "p_value") -> np.ndarray:
        """Which estimates differ from 0 at the report's confidence."""
        return np.asarray(self.grid(table, column) < 1 - self.confidence)

    @property
    def levels(self) -> list[str]:
        return self.recipe.levels.names

    @property
    def steps(self) -> list[str]:
        return [f"{low} to {high}" for low, high in zip(self.levels, self.levels[1:], strict=False)]

    def sides(self, cut: int) -> tuple[str, str]:
        """The levels below and above a cut, as in "1-2" and "3-5"."""
        return self.recipe.levels.span(0, cut), self.recipe.levels.span(cut + 1, -1)

    @property
    def star_key(self) -> str:
        return f"* differs from 0 with {100 * self.confidence:g}% confidence."
