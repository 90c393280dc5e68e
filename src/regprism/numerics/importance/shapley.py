"""Shapley values, exact or sampled. The choice follows from the job's size, never the clock."""

from dataclasses import dataclass

import numpy as np

from regprism.numerics import Floats, ratio
from regprism.numerics.importance.exact import exact_shapley, exact_work
from regprism.numerics.importance.game import Game
from regprism.numerics.importance.pieces import Advance, unwatched
from regprism.numerics.importance.sampled import (
    LEAST_BLOCKS,
    block_work,
    error_bound,
    sampled_shapley,
    sketch,
    sketch_work,
)

MOST_EXACT_PLAYERS = 30
MOST_SAMPLING_WORK = 4e11  # a minute or two
MOST_BLOCKS = 100_000
MOST_REPEATED_WORK = 1.4e10  # of exact values in every imputation: a second or two


@dataclass(frozen=True)
class Shapley:
    values: Floats  # (players, responses), the mean over the sets
    error: Floats  # a 95% bound on each value, 0 where they are exact

    def of_responses(self, responses: slice) -> "Shapley":
        return Shapley(self.values[:, responses], self.error[:, responses])


def shares(values: Floats, axis: int = 0) -> Floats:
    """Each player's part of the total. NaN where nothing is explained."""
    return ratio(values, values.sum(axis=axis, keepdims=True), np.nan, above=1e-14)


def is_exact(game: Game, budget: float, nearby: bool = False) -> bool:
    """Whether exact values for one set are within the budget, or cheaper than sampled ones."""
    if game.players > MOST_EXACT_PLAYERS:
        return False
    return exact_work(game) <= max(budget, work(game, False, nearby))


def work(game: Game, exact: bool, nearby: bool = False) -> float:
    """Roughly what one set takes in `shapley`, or in `shapley_nearby`."""
    if exact:
        return exact_work(game)
    return sketch_work(game) if nearby else LEAST_BLOCKS * block_work(game) / game.sets


def shapley(
    game: Game,
    exact: bool,
    max_error: float,
    rng: np.random.Generator,
    advance: Advance = unwatched,
) -> Shapley:
    if exact and game.sets > 1 and exact_work(game) * game.sets > MOST_REPEATED_WORK:
        near = _from_an_anchor(game, rng, advance)
        if near.error.max() <= max_error:
            advance(exact_work(game) * (game.sets - 1))
            return near
    if exact:
        values = exact_shapley(game, advance).mean(axis=0)
        return Shapley(values, np.zeros_like(values))
    affordable = MOST_SAMPLING_WORK / block_work(game)
    most_blocks = int(np.clip(affordable, LEAST_BLOCKS, MOST_BLOCKS))
    return Shapley(*sampled_shapley(game, max_error, rng, most_blocks, advance))


def _from_an_anchor(game: Game, rng: np.random.Generator, advance: Advance) -> Shapley:
    """Exact values of the sets' mean, and sketches of how little the sets differ from it."""
    anchor = Game(game.correlations.mean(axis=0, keepdims=True), game.widths)
    moves = [shapley_nearby(game, anchor, False, rng).mean(axis=0) for _ in range(LEAST_BLOCKS)]
    values = np.maximum(exact_shapley(anchor, advance)[0] + np.mean(moves, axis=0), 0)
    adding_up = ratio(game.explained().mean(axis=0), values.sum(axis=0))
    return Shapley(values * adding_up, error_bound(moves))


def shapley_nearby(
    game: Game, anchor: Game, exact: bool, rng: np.random.Generator, advance: Advance = unwatched
) -> Floats:
    """(sets, players, responses): how far the values of resamples lie from those of one anchor.

    Sampling uses the same orderings for both. Its noise thus shrinks with the resamples' own
    spread, and a sketch is enough.
    """
    side_by_side = np.concatenate([anchor.correlations.T, game.correlations.T], axis=-1)
    both = Game(side_by_side.T, game.widths)
    values = exact_shapley(both, advance) if exact else sketch(both, rng, advance)
    return values[1:] - values[:1]
