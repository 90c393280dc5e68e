"""What to do about each driver: its share against the average, its score against the middle."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import polars as pl

from regprism.numerics import Floats
from regprism.numerics.importance.bootstrap import TIED

BOXES = np.array([["fine as it is", "fix later"], ["keep up", "fix first"]])  # [important, weak]


def priorities(
    share: Floats, share_lower: Floats, standing: Mapping[str, Floats], beats_chance: bool
) -> dict[str, Any]:
    """A link that runs against its sign, in this segment or given the controls, gets no advice."""
    score = np.where(standing["correlation"] * standing["sign"] < 0, np.nan, standing["score"])
    advised = ~np.isnan(score)
    important = share >= 1 / len(share) - TIED
    weak = score < (np.median(score[advised]) if advised.any() else np.nan) - TIED
    priority = np.where(important & (share_lower == 0), "uncertain", BOXES[1 * important, 1 * weak])
    given = np.where(advised & beats_chance, priority, np.array(None))
    return {"room": share * (1 - score), "priority": pl.Series(given.tolist(), dtype=pl.String)}
