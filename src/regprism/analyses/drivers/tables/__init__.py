"""All the tidy tables of one segment, and the notes that go with them."""

import numpy as np
import polars as pl

from regprism.analyses.drivers.fit import DriversFit
from regprism.analyses.drivers.fit.coefficients import METHODS
from regprism.analyses.drivers.fit.dissatisfiers import ENDS, Dissatisfiers
from regprism.analyses.drivers.fit.gains import Gains
from regprism.analyses.drivers.fit.importance import Importance
from regprism.analyses.drivers.tables.importance import (
    by_cut_table,
    differences_table,
    importance_table,
)
from regprism.numerics.inference import t_statistics
from regprism.survey import model_row, rank_notes, roles_table

INTERCEPT = "Intercept"


def tabulate(fit: DriversFit) -> tuple[dict[str, pl.DataFrame], list[str]]:
    shared, recipe = fit.importance, fit.importance.survey.recipe
    importance, notes, lines = importance_table(fit)
    model = model_row(shared.survey, shared.segment) | {
        "mean": fit.segment.sums.moments[0].mean[-1],
        "r_squared_drivers": shared.shapley.outcome.values.sum(),
        "ridge_k": fit.coefficients.ridge_k,
        "p_value": shared.p_value,
        "clear": shared.beats_chance,
    }
    made = {
        "model": (pl.DataFrame([model | fit.topline | lines]), _rank_notes(shared)),
        "importance": (importance, notes),
        "gains": (_gains(fit.gains, shared.confidence), fit.gains.notes),
        "importance_by_cut": by_cut_table(shared),
        "coefficients": _coefficients(fit),
        "dissatisfiers": (_dissatisfiers(fit.dissatisfiers), fit.dissatisfiers.notes),
        "roles": (roles_table(recipe, fit.roles), fit.roles.notes),
    }
    if recipe.segments:
        made["differences"] = differences_table(shared)
    tables = {name: table for name, (table, _) in made.items()}
    return tables, [note for _, own in made.values() for note in own]


def _rank_notes(fit: Importance) -> list[str]:
    notes = rank_notes(fit.survey.recipe, fit.segment, "its ols coefficient and role are null")
    if notes:
        notes.append(
            "Copies of a driver share its importance equally. A constant has none, and its other "
            "figures are null."
        )
    return notes


def _gains(gains: Gains, confidence: float) -> pl.DataFrame:
    pooled, metrics = gains.pooled, [metric.name for metric in gains.metrics]
    tests = t_statistics(pooled.estimate, np.sqrt(pooled.variance), pooled.df, confidence)
    lifts = [lift for lift in gains.lifts for _ in metrics]
    return pl.DataFrame(
        {
            "term": pl.Series("", [lift.name for lift in lifts], pl.String),
            "label": pl.Series("", [lift.label for lift in lifts], pl.String),
            "metric": pl.Series("", metrics * len(gains.lifts), pl.String),
            "lift": np.array([lift.size for lift in lifts]),
            **tests,
            "clear": tests["p_value"] < 1 - confidence,
            "share_lifted": np.repeat(gains.share_lifted, len(metrics)),
        }
    )


def _coefficients(fit: DriversFit) -> tuple[pl.DataFrame, list[str]]:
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


def _dissatisfiers(found: Dissatisfiers) -> pl.DataFrame:
    tails = found.tails
    table = {
        "term": [driver.name for driver in tails.drivers for _ in ENDS],
        "label": [driver.label for driver in tails.drivers for _ in ENDS],
        "end": ENDS * len(tails.drivers),
        **{name: values.ravel() for name, values in found.figures.items()},
        "threshold": tails.edges[..., 0].T.ravel(),
        "direction": np.where(tails.upward, "or more", "or less").T.ravel().tolist(),
    }
    return pl.DataFrame(table).with_columns(pl.col("key").fill_nan(None).cast(pl.Boolean))
