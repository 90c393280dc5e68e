"""What to do about each driver. The gains lead; its share and its score place it on the map."""

from itertools import compress
from typing import Any

import numpy as np
import polars as pl

from regprism.analyses.drivers.fit import DriversFit
from regprism.analyses.drivers.fit.gains import Gains
from regprism.analyses.drivers.tables.gains import clear_benefits
from regprism.numerics import Bools, Floats, Ints
from regprism.numerics.importance.bootstrap import TIED
from regprism.numerics.inference import t_quantile

BOXES = np.array(["fine as it is", "fix later", "keep up", "fix first"])
FIX_FIRST = 3
FIRM = 0.8  # the share of resamples in which a priority must hold before a report states it
GOOD_SCORE = 2 / 3  # below the top third of its scale, nothing is rated well, whatever the others


def priorities(
    fit: DriversFit, share: Floats, share_lower: Floats
) -> tuple[dict[str, Any], dict[str, float]]:
    """The columns of `importance`, and for `model` the lines that part the boxes."""
    importance, performance = fit.importance, fit.performance
    placed, no_advice = _withheld(fit, share)
    advised = no_advice == ""
    gain, gainful, beyond_search = _gains(fit, advised)
    leader = (gain > 0) & (gain >= gain.max() * (1 - TIED))
    (box,), lines = _boxes(share[None], performance.score[None], placed, leader)
    box = np.where(leader, FIX_FIRST, box)
    # A share can be borrowed from drivers that go with it. Only a gain is the driver's own.
    uncertain = ((box >= 2) & (share_lower == 0)) | ((box == FIX_FIRST) & ~gainful)
    chance = np.full(len(share), np.nan)
    if importance.draws.own and importance.draws.mean_moves is not None:
        moves = importance.draws.mean_moves @ performance.score_slopes[importance.players.terms]
        drawn, _ = _boxes(importance.draws.own.draws, performance.score + moves, placed, leader)
        chance[advised] = np.mean((drawn == box) | (leader & beyond_search), axis=0)[advised]
    uncertain &= ~(leader & beyond_search)
    on_the_map = advised | (no_advice == "chance")
    columns = {
        "room": np.where(on_the_map, share * (1 - performance.score), np.nan),
        "clear_gain": np.where(gain > 0, gain, np.nan),
        "priority": _text(np.where(advised, np.where(uncertain, "uncertain", BOXES[box]), "")),
        "priority_chance": chance,
        "priority_firm": (chance >= FIRM) & ~uncertain & importance.can_be_firm,
        "no_advice": _text(no_advice),
    }
    names = ("average_share", "middle_score", "good_score")
    return columns, dict(zip(names, lines.ravel(), strict=True))


def _withheld(fit: DriversFit, share: Floats) -> tuple[Bools, Any]:
    """Which players have a place on the map; and why each gets no advice, or else ""."""
    importance, performance = fit.importance, fit.performance
    players, outcome = importance.players.each, importance.survey.recipe.outcome
    rated = np.array([all(d.meaning.priority for d in player.drivers) for player in players])
    doubted = np.array([any(d.meaning.conflict for d in player.drivers) for player in players])
    placed = rated & ~doubted & ~np.isnan(performance.score)
    important = share >= (share[placed].mean() if placed.any() else np.nan) - TIED
    rows = importance.segment.sums.moments[0].effective_n
    linked = np.abs(performance.correlation) * rows**0.5 > t_quantile(rows, importance.confidence)
    backwards = performance.correlation * performance.better * outcome.sign < 0
    reasons = {
        "not a rating": ~rated,
        "direction in doubt": doubted | (outcome.sign == 0),
        "no score": ~placed,
        "nothing to compare with": placed & (placed.sum() < 2),
        "chance": placed & (not importance.beats_chance),
        "link runs against its good end": backwards & (important | linked),
        "coefficient contradicts correlation": np.array(
            [all(fit.contradicted[d.terms[0]] for d in player.drivers) for player in players]
        ),
    }
    return placed, np.select(list(reasons.values()), list(reasons), "")


def _gains(fit: DriversFit, advised: Bools) -> tuple[Floats, Bools, Bools]:
    """For each player: its ratings' largest clear gain, or 0; whether it has any clear gain, as a
    group may that lifts them all; and whether one stays clear after a search among all ratings.
    """
    players, level = fit.importance.players.each, 1 - fit.importance.confidence
    singles, groups = _benefits(fit, fit.gains, level), _benefits(fit, fit.group_gains, level)
    sure = _benefits(fit, fit.gains, level / max(len(fit.gains.lifts), 1))  # Bonferroni's
    gain = advised * np.array([max(singles.get(d.name, 0) for d in p.drivers) for p in players])
    return (
        gain,
        (gain > 0) | np.array([player.name in groups for player in players]),
        np.array([any(driver.name in sure for driver in player.drivers) for player in players]),
    )


def _benefits(fit: DriversFit, gains: Gains, level: float) -> dict[str, float]:
    """By name, the sizes of those that help the metric, at that level of significance."""
    at = list(gains.metrics).index(fit.metric)
    sizes = zip(gains.lifts, np.abs(gains.expected[:, at]), strict=True)
    return {
        lift.name: size for lift, size in compress(sizes, clear_benefits(gains, 1 - level)[:, at])
    }


def _boxes(shares: Floats, scores: Floats, placed: Bools, leader: Bools) -> tuple[Ints, Floats]:
    """For (resamples, players): an index of BOXES, and the lines through those that are placed.

    However well it is rated, the `leader` has room to gain.
    """
    average, middle = np.full((2, len(shares), 1), np.nan)
    if placed.any():
        ordered = np.sort(scores[:, placed], axis=1)  # several times quicker than np.median
        middle[:, 0] = (ordered[:, (placed.sum() - 1) // 2] + ordered[:, placed.sum() // 2]) / 2
        average[:, 0] = shares[:, placed].mean(axis=1)
    good = np.maximum(middle, GOOD_SCORE)
    box = 2 * (shares >= average - TIED) + ((scores < good - TIED) | leader)
    return box, np.array([average, middle, good])


def _text(values: Any) -> pl.Series:
    return pl.Series("", [text or None for text in values.tolist()], pl.String)
