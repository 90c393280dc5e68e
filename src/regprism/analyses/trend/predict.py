"""What a given entry would have yielded at a given place in the field."""

from dataclasses import replace

import numpy as np
import polars as pl

from regprism.analyses.runner import Parts
from regprism.analyses.trend.fit import Analysis
from regprism.analyses.trend.recipe.fieldbook import Roles, read_plots
from regprism.analyses.trend.recipe.labels import Labels
from regprism.codebook.cleaning import Cleaning
from regprism.numerics import Floats
from regprism.reading.names import find
from regprism.reading.source import Source


def predict(roles: Roles, cleaning: Cleaning, parts: Parts[Labels], new: Source) -> pl.DataFrame:
    """A column `prediction`, or one per trait. Null for a place, block or entry that is unknown."""
    roles = roles if "segment" in parts.keys else replace(roles, by=None)
    for name in [*roles.described.values(), *(roles.by.columns if roles.by else ())]:
        find(name, new.names)
    plots, _ = read_plots(new, replace(cleaning, where=(), decimal=new.decimal), roles)
    predicted = {trait: np.full(plots.height, np.nan) for trait in roles.traits}
    segments = plots["segment"].str.to_lowercase()
    for (trait, segment), part in parts.done.items():
        here = segments.eq_missing(segment.lower())
        predicted[trait][here.to_numpy()] = _predict(part.model, plots.filter(here))
    if len(predicted) == 1:
        return pl.DataFrame({"prediction": predicted[roles.traits[0]]})
    return pl.DataFrame(predicted)


def _predict(analysis: Analysis, plots: pl.DataFrame) -> Floats:
    trial, fit, roles = analysis.trial, analysis.fit, analysis.roles
    ground, covariates = analysis.offset
    means = dict(zip(trial.entries, analysis.means.estimates, strict=True))
    blocks = {
        labels: effect
        for level, effects in zip(trial.blocks, fit.block_effects, strict=True)
        for labels, effect in zip(level, effects, strict=True)
    }
    own = 1 if trial.restarts else 0  # labels that name the grid
    surface = {
        (replicate[:own], row, col): height
        for replicate, grid, heights in zip(
            trial.blocks[0],
            trial.design.field.grids,
            trial.design.field.parts(fit.surface),
            strict=False,
        )
        for row, along in zip(grid.rows.positions, heights, strict=True)
        for col, height in zip(grid.cols.positions, along, strict=True)
    }
    depths = range(1, len(roles.blocks) + 1) or [0]
    predicted = np.array(
        [
            means.get(entry, np.nan)
            + surface.get((tuple(labels[:own]), row, col), np.nan)
            + sum(blocks.get(tuple(labels[:depth]), np.nan) for depth in depths)
            for entry, row, col, *labels in plots.select(
                "entry", "row", "col", *roles.block_keys
            ).iter_rows()
        ]
    )
    centres = trial.covariate_means + covariates
    for key, centre, slope in zip(roles.covariate_keys, centres, fit.slopes, strict=True):
        predicted += slope * (plots[key].to_numpy() - centre)
    return np.asarray(predicted - ground)
