"""What to do about each driver: its share against the average, its score against the middle."""

from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from regprism.analyses.drivers.fit import Fitted
from regprism.analyses.drivers.tables.performance import Standing, held_equal
from regprism.numerics import Bools, Floats, Ints
from regprism.numerics.importance.bootstrap import TIED
from regprism.numerics.inference import t_quantile
from regprism.numerics.response import two_sided
from regprism.survey.fit.sums import Survey
from regprism.survey.fit.variances import estimate

BOXES = np.array(["fine as it is", "fix later", "keep up", "fix first"])
FIRM = 0.8  # the share of resamples in which a priority must hold before a report states it


def priorities(
    fit: Fitted, share: Floats, share_lower: Floats, standing: Standing, contradicted: Bools
) -> tuple[dict[str, Any], dict[str, float]]:
    """The columns of `importance`, and for `model` the two lines that part the boxes.

    contradicted: for each term.
    """
    players, outcome = fit.players.each, fit.survey.recipe.outcome
    rated = np.array([all(d.meaning.priority for d in each.drivers) for each in players])
    doubted = np.array([any(d.meaning.conflict for d in each.drivers) for each in players])
    placed = rated & ~doubted & ~np.isnan(standing.score)
    box, lines = _boxes(share[None], standing.score[None], placed)
    important = box[0] >= 2
    rows = fit.segment.sums.moments[0].effective_n
    linked = np.abs(standing.correlation) * np.sqrt(rows) > t_quantile(rows, fit.confidence)
    backwards = standing.correlation * standing.better * outcome.sign < 0
    withheld = {
        "not a rating": ~rated,
        "direction in doubt": doubted | (outcome.sign == 0),
        "no score": ~placed,
        "nothing to compare with": placed & (placed.sum() < 2),
        "chance": placed & (not fit.beats_chance),
        "link runs against its good end": backwards & (important | linked),
        "coefficient contradicts correlation": np.array(
            [all(contradicted[driver.terms[0]] for driver in each.drivers) for each in players]
        ),
    }
    no_advice = np.select(list(withheld.values()), list(withheld), "")
    advised, chance = no_advice == "", np.full(len(share), np.nan)
    if fit.draws.own and fit.draws.mean_moves is not None:
        scores = standing.score + fit.draws.mean_moves @ standing.score_slopes[fit.players.terms]
        chance[advised] = np.mean(_boxes(fit.draws.own.draws, scores, placed)[0] == box, 0)[advised]
    uncertain = important & (share_lower == 0)
    priority = np.where(advised, np.where(uncertain, "uncertain", BOXES[box[0]]), "")
    on_the_map = advised | (no_advice == "chance")
    columns = {
        "room": np.where(on_the_map, share * (1 - standing.score), np.nan),
        "priority": _text(priority),
        "priority_chance": chance,
        "priority_firm": (chance >= FIRM) & ~uncertain & fit.can_be_firm,
        "no_advice": _text(no_advice),
    }
    return columns, {"average_share": lines[0, 0, 0], "middle_score": lines[1, 0, 0]}


def contradictions(survey: Survey, confidence: float) -> list[Bools]:
    """For each segment and term: its coefficient is clearly on the other side of zero from its
    correlation, as when it only corrects for a stronger driver.
    """
    against, suspects = {}, []
    for segment in survey.segments:
        fit, correlations = segment.sums.fits[0], held_equal(survey, segment)
        slopes = np.mean([each.slopes[:, -1] for each in segment.sums.fits], axis=0)
        against[segment.index] = np.zeros(len(slopes), bool)
        # Errors by the design take a pass over the rows, which only a near case is worth.
        noise = (
            fit.moments.cross[-1, -1] - fit.slopes[:, -1] @ fit.moments.cross[: len(slopes), -1]
        ) / fit.df
        if np.any((slopes * correlations < 0) & (slopes**2 > noise * np.diag(fit.inverse))):
            suspects.append(replace(segment, rest=None))
    if suspects:
        only_y = np.eye(len(survey.recipe.levels) + 1)[-1:]
        found = estimate(replace(survey, segments=tuple(suspects)), only_y)
        for segment, each in zip(suspects, found, strict=True):
            opposed = each.own.estimate[1:, 0] * held_equal(survey, segment) < 0
            against[segment.index] = opposed & (two_sided(each.own)[1:, 0] < 1 - confidence)
    return list(against.values())


def _boxes(shares: Floats, scores: Floats, placed: Bools) -> tuple[Ints, Floats]:
    """For (resamples, players): an index of BOXES, and the lines through those that are placed."""
    lines = np.full((2, len(shares), 1), np.nan)
    if placed.any():
        ordered = np.sort(scores[:, placed], axis=1)  # several times quicker than np.median
        middle = (ordered[:, (placed.sum() - 1) // 2] + ordered[:, placed.sum() // 2]) / 2
        lines[:, :, 0] = shares[:, placed].mean(axis=1), middle
    return 2 * (shares >= lines[0] - TIED) + (scores < lines[1] - TIED), lines


def _text(values: Any) -> pl.Series:
    return pl.Series("", [each or None for each in values.tolist()], pl.String)
