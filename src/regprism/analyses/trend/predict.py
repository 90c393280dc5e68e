"""What a given entry would have yielded at a given place in the field."""

from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from regprism.numerics import Floats
from regprism.reading.names import find
from regprism.reading.source import Source
from regprism.rows.cleaning import Cleaning
from regprism.runner import Parts
from regprism.trials import BookRoles, TrialAnalysis, read_plots


def predict(roles: BookRoles, cleaning: Cleaning, parts: Parts[Any], new: Source) -> pl.DataFrame:
    """A column `prediction`, or one per trait. Null for a place, block or entry that is unknown."""
    roles = roles if "segment" in parts.keys else replace(roles, by=None)
    for name in [*roles.described.values(), *(roles.by.columns if roles.by else ())]:
        find(name, new.names)
    plots = read_plots(new, replace(cleaning, where=(), decimal=new.decimal), roles).frame
    predicted = {trait: np.full(plots.height, np.nan) for trait in roles.traits}
    segments = plots["segment"].str.to_lowercase()
    for (trait, segment), part in parts.done.items():
        here = segments.eq_missing(segment.lower())
        predicted[trait][here.to_numpy()] = _predict(part.model, plots.filter(here))
    if len(predicted) == 1:
        return pl.DataFrame({"prediction": predicted[roles.traits[0]]})
    return pl.DataFrame(predicted)


def _predict(analysis: TrialAnalysis, new: pl.DataFrame) -> Floats:
    trial, fit, roles = analysis.trial, analysis.fit, analysis.roles
    design, (ground, covariates) = trial.design, analysis.offset

    def looked_up(keys: list[str], by_plot: Floats) -> Floats:
        known = dict(zip(trial.plots.select(keys).iter_rows(), by_plot, strict=True))
        return np.array([known.get(each, np.nan) for each in new.select(keys).iter_rows()])

    means = analysis.combinations.estimates[design.entry]
    predicted = looked_up(roles.treatment_keys, means) - ground
    if not roles.blocks:
        predicted += fit.block_effects[0][0]
    for level, keys in enumerate(trial.block_keys if roles.blocks else ()):
        effects = fit.block_effects[level][design.blocks[level]]
        predicted += looked_up(keys, effects)
    centres = trial.covariate_means + covariates
    for key, centre, slope in zip(roles.covariate_keys, centres, fit.slopes, strict=True):
        predicted += slope * (new[key].to_numpy() - centre)
    return analysis.transformation.back(
        predicted + (_surface(analysis, new) if trial.located else 0)
    )


def _surface(analysis: TrialAnalysis, new: pl.DataFrame) -> Floats:
    """At empty cells too."""
    trial, field = analysis.trial, analysis.trial.design.field
    keys = ["block0"] if trial.restarts else []
    heights = {
        (*(trial.plots[key][int(grid.plots[0])] for key in keys), row, col): height
        for grid, surface in zip(field.grids, field.parts(analysis.fit.surface), strict=True)
        for row, along in zip(grid.rows.positions, surface, strict=True)
        for col, height in zip(grid.cols.positions, along, strict=True)
    }
    return np.array([heights.get(at, np.nan) for at in new.select(*keys, "row", "col").iter_rows()])
