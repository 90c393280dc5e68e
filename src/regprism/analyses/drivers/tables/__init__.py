"""All the tidy tables of one segment, and the notes that go with them."""

from collections.abc import Callable, Mapping
from functools import partial

import numpy as np
import polars as pl

from regprism.analyses.drivers.fit import DriversFit
from regprism.analyses.drivers.fit.coefficients import METHODS
from regprism.analyses.drivers.fit.dissatisfiers import ENDS
from regprism.analyses.drivers.fit.importance import Importance
from regprism.analyses.drivers.fit.ratings import box_size, tabulated
from regprism.analyses.drivers.tables.gains import gains_table
from regprism.analyses.drivers.tables.importance import (
    by_cut_table,
    differences_table,
    importance_table,
)
from regprism.disclosure import INTERCEPT
from regprism.lazy import Lazy
from regprism.notes import aside
from regprism.parallel import one_blas_thread
from regprism.prose import quoted
from regprism.result import TableOrRecipe
from regprism.survey import model_row, rank_notes, roles_table

Noted = tuple[pl.DataFrame, list[str]]  # a table, and the notes on it


def tabulate(
    fit: DriversFit,
) -> tuple[dict[str, TableOrRecipe], list[str], Callable[[], list[str]]]:
    """The tables, the notes on the model, and the notes on the other tables."""
    shared, recipe = fit.importance, fit.importance.survey.recipe
    importance, notes, lines = importance_table(fit)
    withheld = importance["no_advice"].is_not_null()
    players = zip(shared.players.each, withheld, strict=True)
    advised = {driver.name for player, no in players if not no for driver in player.drivers}
    model = model_row(shared.survey, shared.segment, fit.scores) | {
        "r_squared_drivers": shared.shapley.outcome.values.sum(),
        "ridge_k": fit.coefficients.ridge_k,
        "p_value": shared.p_value,
        "clear": shared.beats_chance,
    }
    made: dict[str, Callable[[], Noted]] = {
        "importance": Lazy(None, (importance, notes)),
        "gains": Lazy(partial(gains_table, fit, advised)),
        "ratings": Lazy(partial(_ratings, fit)),
        "importance_by_cut": Lazy(partial(by_cut_table, shared)),
        "coefficients": Lazy(partial(_coefficients, fit)),
        "dissatisfiers": Lazy(partial(_dissatisfiers, fit)),
        "roles": Lazy(partial(_roles, fit)),
    }
    if recipe.segments:
        made["differences"] = Lazy(partial(differences_table, shared))
    tables: dict[str, TableOrRecipe] = {"model": pl.DataFrame([model | fit.topline | lines])}
    tables |= {name: partial(_table, noted) for name, noted in made.items()}
    return tables, _rank_notes(shared), partial(_beside, made)


def _table(noted: Callable[[], Noted]) -> pl.DataFrame:
    return noted()[0]


def _beside(made: Mapping[str, Callable[[], Noted]]) -> list[str]:
    """Only what is said of the model could change the result. These explain a table's gaps."""
    return [aside(note, name) for name, noted in made.items() for note in noted()[1]]


def _roles(fit: DriversFit) -> Noted:
    roles = fit.roles()
    return roles_table(fit.importance.survey.recipe, roles), roles.notes


def _rank_notes(fit: Importance) -> list[str]:
    notes = rank_notes(fit.survey.recipe, fit.segment, "its ols coefficient and role are null")
    if notes:
        notes.append(
            "Copies of a driver share its importance equally. A constant has none, and its other "
            "figures are null."
        )
    return notes


def _ratings(fit: DriversFit) -> Noted:
    recipe, found = fit.importance.survey.recipe, fit.ratings
    drivers, means, boxes = tabulated(recipe.drivers), slice(0, None, 2), slice(1, None, 2)
    table = {
        "term": pl.Series("", [driver.name for driver in drivers], pl.String),
        "label": pl.Series("", [driver.label for driver in drivers], pl.String),
        "n": found.n[means].astype(int),
        "mean": found.mean[means],
        "top2": found.mean[boxes],
    }
    if recipe.segments:
        table |= {"difference": found.difference[boxes], "p_value": found.p_value[boxes]}
    notes: list[str] = []
    if short := [driver.name for driver in drivers if box_size(driver) == 1]:
        notes.append(f"On so short a scale, top2 is the best answer: {quoted(short)}.")
    if measured := [driver.name for driver in drivers if not box_size(driver)]:
        notes.append(f"A measurement has a null top2: {quoted(measured)}.")
    return pl.DataFrame(table), notes


def _coefficients(fit: DriversFit) -> Noted:
    recipe, estimates, notes = fit.importance.survey.recipe, fit.coefficients.estimates, []
    if fit.importance.players.has_blocks:
        notes.append(
            "The shapley coefficients are null: they need a Shapley value for each term, and "
            "some terms are scored together."
        )
    table = {
        "term": [term for term in (INTERCEPT, *recipe.terms) for _ in METHODS],
        "label": [label for label in (INTERCEPT, *recipe.term_labels) for _ in METHODS],
        "method": METHODS * len(estimates),
        "estimate": estimates.ravel(),
        "r_squared": np.tile(fit.coefficients.r_squared, len(estimates)),
    }
    return pl.DataFrame(table), notes


def _dissatisfiers(fit: DriversFit) -> Noted:
    with one_blas_thread():
        found, tails = fit.dissatisfiers(), fit.tails
    table = {
        "term": [driver.name for driver in tails.drivers for _ in ENDS],
        "label": [driver.label for driver in tails.drivers for _ in ENDS],
        "end": ENDS * len(tails.drivers),
        **{name: values.ravel() for name, values in found.figures.items()},
        "threshold": tails.edges[..., 0].T.ravel(),
        "direction": np.where(tails.upward, "or more", "or less").T.ravel().tolist(),
    }
    key = pl.col("key").fill_nan(None).cast(pl.Boolean)
    return pl.DataFrame(table).with_columns(key), found.notes
