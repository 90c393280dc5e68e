"""What to do about each driver. The gains lead; its share and its score place it on the map."""

from itertools import compress
from typing import Any

import numpy as np
import polars as pl

from regprism.analyses.drivers.fit import DriversFit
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
    clear, sure = _gains(fit, adjusted=False), _gains(fit, adjusted=True).any(axis=0)
    gain = advised * clear[0]
    leader = (gain > 0) & (gain >= gain.max() * (1 - TIED))
    (box,), lines = _boxes(share[None], performance.score[None], placed, leader)
    box = np.where(leader, FIX_FIRST, box)
    chance = np.full(len(share), np.nan)
    if importance.draws.own and importance.draws.mean_moves is not None:
        moves = importance.draws.mean_moves @ performance.score_slopes[importance.players.terms]
        drawn, _ = _boxes(importance.draws.own.draws, performance.score + moves, placed, leader)
        chance[advised] = np.mean((drawn == box) | (leader & sure), axis=0)[advised]
    # A share can be borrowed from drivers that go with it. Only a gain is the driver's own.
    to_fix, maybe_nothing = box == FIX_FIRST, (box >= 2) & (share_lower == 0) & ~leader
    uncertain = maybe_nothing | (to_fix & ~clear.any(axis=0))
    firm = (chance >= FIRM) & ~uncertain & (sure | ~to_fix) & importance.can_be_firm
    fixes = pl.Series(np.where(to_fix & advised & ~uncertain, gain, np.nan), nan_to_null=True)
    on_the_map = advised | (no_advice == "chance")
    columns = {
        "room": np.where(on_the_map, share * (1 - performance.score), np.nan),
        "fix_order": fixes.rank("ordinal", descending=True).cast(pl.Int64),
        "priority": _text(np.where(advised, np.where(uncertain, "uncertain", BOXES[box]), "")),
        "priority_chance": chance,
        "priority_firm": firm,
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


def _gains(fit: DriversFit, adjusted: bool) -> Floats:
    """For each player, the largest clear gain of one of its ratings, or 0; and then of them all.

    If `adjusted`, a gain must stay clear after the search among all the ratings.
    """
    sizes = []
    for gains in (fit.gains, fit.group_gains):
        at = list(gains.metrics).index(fit.metric)
        clear = clear_benefits(gains, fit.importance.confidence, adjusted)[:, at]
        names = (lift.name for lift in gains.lifts)
        sizes.append(dict(compress(zip(names, abs(gains.expected[:, at]), strict=True), clear)))
    singles, groups = sizes
    players = fit.importance.players.each
    best = [max(singles.get(driver.name, 0) for driver in player.drivers) for player in players]
    return np.array([best, [groups.get(player.name, 0) for player in players]])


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
