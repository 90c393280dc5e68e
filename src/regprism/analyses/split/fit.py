"""Every table of the split, as combinations of the responses Z = [level indicators, y]."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from regprism.numerics import Floats
from regprism.survey import Recipe, metric_of


@dataclass(frozen=True)
class Contrasts:
    matrix: Floats
    rows: Mapping[str, slice]  # by table


def contrasts_for(values: Floats, recipe: Recipe) -> Contrasts:
    """`values` are the paper's m_k: each level's value, or each band's mean."""
    levels = len(values)
    indicators, y = np.split(np.eye(levels + 1), [levels])
    parts = values[:, None] * indicators
    up_to = np.tri(levels - 1, levels)  # cuts x levels
    named = {
        "total": y,
        "indicators": indicators,
        "parts": np.vstack([parts, y - parts.sum(axis=0)]) if recipe.levels.banded else parts,
        "cuts": np.stack([up_to @ parts, (1 - up_to) @ parts], axis=1).reshape(-1, levels + 1),
        "steps": np.diff(values)[:, None] * ((1 - up_to) @ indicators),
    }
    named["between"] = parts.sum(axis=0, keepdims=True) if recipe.levels.banded else y
    if recipe.levels.nps:
        named["nps"] = np.array([metric_of("nps", recipe).contrast])
    ends = np.cumsum([len(rows) for rows in named.values()]).tolist()
    spans = {
        name: slice(end - len(named[name]), end) for name, end in zip(named, ends, strict=True)
    }
    return Contrasts(np.vstack(list(named.values())), spans)
