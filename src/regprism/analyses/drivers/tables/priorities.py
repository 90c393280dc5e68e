"""What to do about each driver: its share against the average, its score against the middle."""

from typing import Any

import numpy as np
import polars as pl

from regprism.analyses.drivers.fit.importance import Importance
from regprism.analyses.drivers.fit.performance import Performance
from regprism.numerics import Bools, Floats, Ints
from regprism.numerics.importance.bootstrap import TIED
from regprism.numerics.inference import t_quantile

BOXES = np.array(["fine as it is", "fix later", "keep up", "fix first"])
FIRM = 0.8  # the share of resamples in which a priority must hold before a report states it


def priorities(
    fit: Importance,
    share: Floats,
    share_lower: Floats,
    performance: Performance,
    contradicted: Bools,
) -> tuple[dict[str, Any], dict[str, float]]:
    """The columns of `importance`, and for `model` the two lines that part the boxes.

    contradicted: for each term.
    """
    players, outcome = fit.players.each, fit.survey.recipe.outcome
    rated = np.array([all(d.meaning.priority for d in player.drivers) for player in players])
    doubted = np.array([any(d.meaning.conflict for d in player.drivers) for player in players])
    placed = rated & ~doubted & ~np.isnan(performance.score)
    box, lines = _boxes(share[None], performance.score[None], placed)
    important = box[0] >= 2
    rows = fit.segment.sums.moments[0].effective_n
    linked = np.abs(performance.correlation) * np.sqrt(rows) > t_quantile(rows, fit.confidence)
    backwards = performance.correlation * performance.better * outcome.sign < 0
    withheld = {
        "not a rating": ~rated,
        "direction in doubt": doubted | (outcome.sign == 0),
        "no score": ~placed,
        "nothing to compare with": placed & (placed.sum() < 2),
        "chance": placed & (not fit.beats_chance),
        "link runs against its good end": backwards & (important | linked),
        "coefficient contradicts correlation": np.array(
            [all(contradicted[driver.terms[0]] for driver in player.drivers) for player in players]
        ),
    }
    no_advice = np.select(list(withheld.values()), list(withheld), "")
    advised, chance = no_advice == "", np.full(len(share), np.nan)
    if fit.draws.own and fit.draws.mean_moves is not None:
        scores = (
            performance.score + fit.draws.mean_moves @ performance.score_slopes[fit.players.terms]
        )
        chance[advised] = np.mean(_boxes(fit.draws.own.draws, scores, placed)[0] == box, 0)[advised]
    uncertain = important & (share_lower == 0)
    priority = np.where(advised, np.where(uncertain, "uncertain", BOXES[box[0]]), "")
    on_the_map = advised | (no_advice == "chance")
    columns = {
        "room": np.where(on_the_map, share * (1 - performance.score), np.nan),
        "priority": _text(priority),
        "priority_chance": chance,
        "priority_firm": (chance >= FIRM) & ~uncertain & fit.can_be_firm,
        "no_advice": _text(no_advice),
    }
    return columns, {"average_share": lines[0, 0, 0], "middle_score": lines[1, 0, 0]}


def _boxes(shares: Floats, scores: Floats, placed: Bools) -> tuple[Ints, Floats]:
    """For (resamples, players): an index of BOXES, and the lines through those that are placed."""
    lines = np.full((2, len(shares), 1), np.nan)
    if placed.any():
        ordered = np.sort(scores[:, placed], axis=1)  # several times quicker than np.median
        middle = (ordered[:, (placed.sum() - 1) // 2] + ordered[:, placed.sum() // 2]) / 2
        lines[:, :, 0] = shares[:, placed].mean(axis=1), middle
    return 2 * (shares >= lines[0] - TIED) + (scores < lines[1] - TIED), lines


def _text(values: Any) -> pl.Series:
    return pl.Series("", [text or None for text in values.tolist()], pl.String)
