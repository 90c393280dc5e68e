"""The stored curves at new values of x."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import polars as pl

from regprism.analyses.poly.model import Model
from regprism.analyses.poly.observations import WHOLE, read, weights_in, x_in
from regprism.analyses.poly.tables import along_curve
from regprism.analyses.segments import segment_rows
from regprism.errors import InputError
from regprism.reading.names import find
from regprism.reading.source import InMemory, Source

NUMBERS = ("fitted", "std_error", "ci_lower", "ci_upper", "pi_lower", "pi_upper")


def predict(
    models: Mapping[str, Model], new: Source, confidence: float | None = None
) -> pl.DataFrame:
    """A row for each new one. Where a value is missing, `note` says why."""
    first = next(iter(models.values()))
    recipe = first.recipe
    confidence = first.request.confidence if confidence is None else confidence
    if not 0 < confidence < 1:
        raise InputError(f"confidence must be between 0 and 1, such as 0.95, not {confidence!r}.")
    weighted = recipe.weights if recipe.weights in new.names else None
    found = {name: find(name, new.names) for name in (recipe.x, recipe.by, weighted) if name}
    given = new.collect(list(dict.fromkeys(found.values())))
    renamed = pl.DataFrame({name: given[column] for name, column in found.items()})
    recipe = replace(recipe, cleaning=replace(recipe.cleaning, where=(), decimal=new.decimal))
    frame, positions, _ = read(InMemory(names=tuple(found), frame=renamed), recipe, weighted)
    x = x_in(frame, recipe)
    weights = weights_in(frame, weighted) if weighted else np.full(len(x), np.nan)

    numbers = np.full((len(NUMBERS), len(x)), np.nan)
    outside = np.full(len(x), np.nan)
    segments = segment_rows(frame[recipe.by]) if recipe.by else {WHOLE: positions}
    for name in segments.keys() & models.keys():
        model, rows = models[name], np.asarray(segments[name])
        values, errors, reach = along_curve(model, x[rows], confidence)
        weight = np.where(weights[rows] > 0, weights[rows], model.points.weights.mean())
        near, far = reach * errors, reach * np.hypot(errors, np.sqrt(model.variance / weight))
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
        ({"segment": frame[recipe.by]} if recipe.by else {})
        | {"x": x, **dict(zip(NUMBERS, numbers, strict=True))}
        | {"extrapolated": pl.Series(outside, nan_to_null=True) > 0}
        | {"note": pl.Series([*reasons, None])[reason]}
    )
