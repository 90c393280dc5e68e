"""One segment's tables of Shapley values: importance, importance_by_cut and differences."""

import numpy as np
import polars as pl

from regprism.analyses.drivers.fit import DriversFit
from regprism.analyses.drivers.fit.importance import Importance
from regprism.analyses.drivers.fit.shapley import smaller_sides
from regprism.analyses.drivers.tables.priorities import priorities
from regprism.numerics import Bools, Floats
from regprism.numerics.importance import bootstrap
from regprism.numerics.importance.comparing import compare
from regprism.numerics.importance.shapley import shares
from regprism.numerics.inference import t_statistics
from regprism.prose import listed, quoted

ENDS = {1.0: "high", -1.0: "low"}


def importance_table(drivers: DriversFit) -> tuple[pl.DataFrame, list[str], dict[str, float]]:
    """Also the lines that part the priorities."""
    fit, performance = drivers.importance, drivers.performance
    values, others = fit.shapley.outcome.values[:, 0], fit.measures()
    share, notes = shares(values), []
    share_limits, rank_limits = _intervals(fit, share)
    if np.isnan(share).all():
        notes.append("The drivers explain nothing at all, so their shares are null.")
    if fit.players.controls or fit.players.has_blocks:
        notes.append(
            "Johnson's weights are null: they are not defined with controls, groups, or a "
            "driver of several terms."
        )
    advice, lines = priorities(drivers, share, share_limits[0])
    first_chance, leads = _leading(fit, values, fit.draws.own.draws if fit.draws.own else None)
    if advice["no_advice"].count():
        notes.append("Where the priority is null, `no_advice` says why.")
    table = {
        **_names(fit),
        "shapley": values,
        "share": share,
        "share_lower": share_limits[0],
        "share_upper": share_limits[1],
        "rank": bootstrap.ranks(values),
        "rank_lower": _whole(rank_limits[0]),
        "rank_upper": _whole(rank_limits[1]),
        "error": fit.shapley.outcome.error[:, 0],
        "sign": _whole(performance.sign),
        **others,
        "mean": performance.mean,
        "n_answered": _whole(performance.n_answered),
        "correlation": performance.correlation,
        "score": performance.score,
        "better": pl.Series("", [ENDS.get(end) for end in performance.better], pl.String),
        "first_chance": first_chance,
        "leads": leads,
        **advice,
    }
    lacking: dict[str, list[str]] = {}
    for figure in ("sign", "correlation", "mean", "score"):
        if terms := quoted(np.array(_names(fit)["term"])[np.isnan(getattr(performance, figure))]):
            lacking.setdefault(terms, []).append(figure)
    notes += [
        f"There is no one {listed(figures, joiner='or')} for {terms}, so that is null."
        for terms, figures in lacking.items()
    ]
    return pl.DataFrame(table), notes, lines


def by_cut_table(fit: Importance) -> tuple[pl.DataFrame, list[str]]:
    cuts, names = fit.shapley.cuts, fit.survey.recipe.levels.names[:-1]
    sides, share, notes = smaller_sides(fit.segment.sums), shares(cuts.values), []
    if not sides.all():
        notes.append("Importance is null at a cut where nobody is on one side.")
    if np.isnan(share[0, sides > 0]).any():
        notes.append("Shares are null at a cut where the drivers explain nothing.")
    chance, leads = _leading(fit, cuts.values, fit.draws.cut_values)
    if fit.draws.own and fit.draws.cut_values is None:
        notes.append(
            "The chance of leading at a cut is null: it is found for everyone together, with "
            "from 3 to 15 levels."
        )
    table = {
        **_names(fit, len(names)),
        "cut": names * len(share),
        "shapley": np.where(sides > 0, cuts.values, np.nan).ravel(),
        "share": share.ravel(),
        "error": np.where(sides > 0, cuts.error, np.nan).ravel(),
        "n_smaller_side": np.tile(sides, len(share)),
        "lead_chance": np.where(sides > 0, chance, np.nan).ravel(),
        "leads": leads.ravel(),
    }
    return pl.DataFrame(table), notes


def differences_table(fit: Importance) -> tuple[pl.DataFrame, list[str]]:
    """Each share less that of everyone else."""
    notes = []
    if fit.draws.own and fit.draws.rest:
        tests = compare(fit.draws.own, fit.draws.rest, fit.confidence)
        if np.isnan(tests["p_value"]).any():
            notes.append("A share that is the same in every resample has a null test.")
    else:
        theirs = shares(fit.shapley.rest.values[:, 0]) if fit.shapley.rest else np.nan
        difference = shares(fit.shapley.outcome.values[:, 0]) - theirs
        tests = t_statistics(difference, np.nan, np.inf, fit.confidence)
    return pl.DataFrame(_names(fit) | tests), notes


def _names(fit: Importance, repeats: int = 1) -> dict[str, list[str]]:
    players = [player for player in fit.players.each for _ in range(repeats)]
    return {"term": [p.name for p in players], "label": [p.label for p in players]}


def _intervals(fit: Importance, share: Floats) -> tuple[Floats, Floats]:
    """Of the shares and of the ranks, each (2, players)."""
    draws = (
        fit.draws.own.draws[~np.isnan(fit.draws.own.draws[:, 0])] if fit.draws.own else np.empty(0)
    )
    draws = np.asfortranarray(draws)  # each player's draws lie together
    if not len(draws) or np.isnan(share).all():
        return np.full((2, len(share)), np.nan), np.full((2, len(share)), np.nan)
    rank, ranks = bootstrap.ranks(share).astype(float), bootstrap.ranks(draws).astype(float)
    return (
        bootstrap.percentile_interval(share, draws, fit.confidence),
        bootstrap.percentile_interval(rank, ranks, fit.confidence),
    )


def _leading(fit: Importance, values: Floats, draws: Floats | None) -> tuple[Floats, Bools]:
    """For players x any cuts: the share of resamples in which each is first, and a firm lead."""
    chance = np.full(values.shape, np.nan)
    if draws is not None:
        first = draws >= draws.max(axis=1, keepdims=True) - bootstrap.TIED
        chance = np.mean(first / np.maximum(first.sum(axis=1, keepdims=True), 1), axis=0)
    return chance, (chance >= (1 + fit.confidence) / 2) & fit.can_be_firm


def _whole(values: Floats) -> pl.Series:
    return pl.Series(values, nan_to_null=True).cast(pl.Int64)
