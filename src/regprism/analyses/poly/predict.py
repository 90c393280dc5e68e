"""The stored curves at new values of x."""

from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from regprism.analyses.poly.fit import PolyModel
from regprism.analyses.poly.recipe import read, weights_in, x_in
from regprism.errors import InputError
from regprism.reading.names import find
from regprism.reading.source import InMemory, Source
from regprism.runner import EVERYONE, Parts

NUMBERS = ("fitted", "std_error", "ci_lower", "ci_upper", "pi_lower", "pi_upper")


def predict(parts: Parts[Any], new: Source, confidence: float | None = None) -> pl.DataFrame:
    """A row for each new one. Where a value is missing, `note` says why."""
    models: dict[str, PolyModel] = {
        key.segment.lower(): part.model for key, part in parts.done.items()
    }
    recipe = parts.first.model.recipe
    by = recipe.by if parts.keys else None
    confidence = recipe.request.confidence if confidence is None else confidence
    if not 0 < confidence < 1:
        raise InputError(f"`confidence` must be between 0 and 1, such as 0.95, not {confidence!r}.")
    weighted = recipe.weights if recipe.weights in new.names else None
    needed = [recipe.x, weighted, *(by.columns if by else ())]
    found = {name: find(name, new.names) for name in needed if name}
    given = new.collect(list(dict.fromkeys(found.values())))
    renamed = pl.DataFrame({name: given[column] for name, column in found.items()})
    cleaning = replace(recipe.cleaning, where=(), decimal=new.decimal)
    recipe = replace(recipe, by=by, cleaning=cleaning)
    clean, names = read(InMemory(names=tuple(found), frame=renamed), recipe, weighted)
    frame = clean.frame
    x = x_in(frame, recipe)
    weights = weights_in(frame, weighted) if weighted else np.full(len(x), np.nan)

    numbers = np.full((len(NUMBERS), len(x)), np.nan)
    outside = np.full(len(x), np.nan)
    segments = by.rows(names) if by and names is not None else {EVERYONE: clean.positions}
    for name, members in segments.items():
        if (model := models.get(name.lower())) is None:
            continue
        rows = np.asarray(members)
        values, errors, reach = model.along(x[rows], confidence)
        weight = np.where(weights[rows] > 0, weights[rows], model.points.weights.mean())
        near, far = (
            reach * errors,
            reach * np.hypot(errors, np.sqrt(model.errors.variance_at(x[rows]) / weight)),
        )
        numbers[:, rows] = values, errors, values - near, values + near, values - far, values + far
        outside[rows] = np.maximum(
            model.points.levels[0] - x[rows], x[rows] - model.points.levels[-1]
        )

    reasons = {
        f'"{recipe.x}" is missing.': np.isnan(x),
        "No curve was fitted for this segment.": np.isnan(outside),
        f'"{recipe.x}" is too far outside the data.': np.isnan(numbers[0]),
        "A perfect fit has no intervals.": np.isnan(numbers[1]),
    }
    reason = np.select(list(reasons.values()), range(len(reasons)), len(reasons))
    return pl.DataFrame(
        ({"segment": names} if by else {})
        | {"x": x, **dict(zip(NUMBERS, numbers, strict=True))}
        | {"extrapolated": pl.Series(outside, nan_to_null=True) > 0}
        | {"note": pl.Series([*reasons, None])[reason]}
    )
