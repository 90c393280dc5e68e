"""Shapley values from sampled orderings of the players.

Orderings come in *blocks*: a random Latin square and its mirror image. In a block every player
takes every position equally often, and precedes each other player half the time, which removes
most of the variance. Blocks are independent and unbiased, so their spread gives the error.
"""

from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from itertools import islice

import numpy as np

from regprism.numerics import Floats, Ints
from regprism.numerics.importance.game import SINGULAR, Game
from regprism.numerics.importance.pieces import (
    Advance,
    aligned_empty,
    in_pieces,
    lanes_that_fit,
    triangle,
    unwatched,
)
from regprism.numerics.inference import t_quantile

LANES = 64
LEAST_BLOCKS = 12
ERROR_CONFIDENCE = 0.95
SKEW_ALLOWANCE = 1.1  # blocks are a little skewed, so Student's t alone falls just short
WORK_A_CALL = 1.5e7
SKETCH_PAIRS = 12
LEAST_OPENING_PAIRS = 60
MOST_COLUMNS_IN_FULL = 40
MOST_COLUMNS_IN_LANES = 90


def block_work(game: Game) -> float:
    """The work of one block for one set."""
    return 2 * game.players * _ordering_work(game, game.columns)


def sketch_work(game: Game) -> float:
    """Likewise, of `sketch`."""
    if _opening(game) == game.columns:
        return _sketch_blocks(game) * block_work(game)
    pairs = _sketch_blocks(game) * game.players + SKETCH_PAIRS
    endings = SKETCH_PAIRS * _ordering_work(game, game.columns)
    return 2 * (pairs * _ordering_work(game, _opening(game)) + endings)


def sampled_shapley(
    game: Game,
    max_error: float,
    rng: np.random.Generator,
    most_blocks: int,
    advance: Advance = unwatched,
) -> tuple[Floats, Floats]:
    """Values (players, responses) averaged over the sets, and a 95% bound on each.

    Stops at `most_blocks`, even short of `max_error`.
    """
    means: list[Floats] = []
    wanted, per_block = LEAST_BLOCKS, block_work(game) * game.sets
    left = wanted * per_block

    def creep(work: float) -> None:
        """The bar allows for one round, so it slows towards its end in case there are more."""
        nonlocal left
        advance(part := left * min(2 * work / (wanted * per_block), 1))
        left -= part

    while True:
        means += [one.mean(axis=0) for one in sample_blocks(game, wanted - len(means), rng, creep)]
        quantile = t_quantile(wanted - 1, ERROR_CONFIDENCE)
        error = SKEW_ALLOWANCE * quantile * np.std(means, axis=0, ddof=1) / np.sqrt(wanted)
        if error.max() <= max_error or wanted >= most_blocks:
            advance(left)
            return np.maximum(np.mean(means, axis=0), 0.0), error
        # Overshoot, since stopping at the first lucky moment would understate the error.
        wanted = int(min(1.3 * wanted * (error.max() / max_error) ** 2, most_blocks))


def sample_blocks(
    game: Game, blocks: int, rng: np.random.Generator, advance: Advance = unwatched
) -> Iterator[Floats]:
    """Independent estimates (sets, players, responses), each of which adds up to R^2."""
    twins, calls = _twins(game), _calls(game, 2 * game.players, game.columns)

    def gains(job: tuple[int, int]) -> Floats:
        seed, call = job
        orderings = _latin_block(game.players, np.random.default_rng(seed))
        return _gains(game, orderings[call::calls], game.columns)

    jobs = [(seed, call) for seed in rng.integers(1 << 62, size=blocks) for call in range(calls)]
    parts = in_pieces(gains, jobs, blocks * block_work(game) * game.sets, advance)
    for first in parts:
        yield _evened(sum(islice(parts, calls - 1), first), twins) / (2 * game.players)


def sketch(game: Game, rng: np.random.Generator, advance: Advance = unwatched) -> Floats:
    """A cheaper unbiased estimate than a block's, which need not add up to R^2.

    Gains vary most at the opening of an ordering, which is also the cheap part. So a whole block
    is followed that far, and only a few of its mirrored pairs to the end.
    """
    game = Game(np.ascontiguousarray(game.correlations), game.widths)  # once, not in every call

    def mean_gains(orderings: Ints, depth: int) -> Floats:
        parts = np.array_split(orderings, _calls(game, len(orderings), depth))
        work = _ordering_work(game, depth) * game.sets * len(orderings)
        gains = in_pieces(partial(_gains, game, depth=depth), parts, work, advance)
        return np.asarray(sum(gains) / len(orderings))

    block = np.concatenate([_latin_block(game.players, rng) for _ in range(_sketch_blocks(game))])
    opening = _opening(game)
    gains = mean_gains(block, opening)
    if opening < game.columns:
        few = block[np.r_[:SKETCH_PAIRS, game.players : game.players + SKETCH_PAIRS]]
        gains += mean_gains(few, game.columns) - mean_gains(few, opening)
    return _evened(gains, _twins(game))


def _sketch_blocks(game: Game) -> int:
    return -(-LEAST_OPENING_PAIRS // game.players)


def _opening(game: Game) -> int:
    """In columns: all of them, where a sketch would save little."""
    small = game.columns <= MOST_COLUMNS_IN_FULL or game.players <= SKETCH_PAIRS
    return game.columns if small else game.columns // 4


def _ordering_work(game: Game, depth: int) -> float:
    size = depth + game.responses
    return float(triangle(size) * (size / 3 + 6))


def _calls(game: Game, orderings: int, depth: int) -> int:
    """Into how many short calls to cut the orderings, each of which still fills its lanes."""
    short = int(_ordering_work(game, depth) * orderings * game.sets / WORK_A_CALL) + 1
    return max(1, min(short, orderings, orderings * game.sets // LANES))


def _latin_block(players: int, rng: np.random.Generator) -> Ints:
    """(2 x players, players): each player's position in each ordering."""
    square = (np.arange(players)[:, None] + rng.permutation(players)) % players
    positions = rng.permutation(players)[square]
    return np.concatenate([positions, players - 1 - positions])


def _gains(game: Game, orderings: Ints, depth: int) -> Floats:
    """(sets, players, responses): what players add in the first `depth` columns of orderings."""
    entering = np.argsort(orderings[:, game.owners], axis=1, kind="stable")[:, :depth]
    responses = np.tile(game.columns + np.arange(game.responses), (len(entering), 1))
    orders = np.hstack([entering, responses])
    if depth > MOST_COLUMNS_IN_LANES:
        with suppress(np.linalg.LinAlgError):  # rounding has left a variance below zero
            return np.add.reduceat(_by_cholesky(game, orders), game.starts, axis=1)
    return np.add.reduceat(_in_lanes(game, orders), game.starts, axis=1)


def _by_cholesky(game: Game, orders: Ints) -> Floats:
    """(sets, columns, responses). The responses' rows of the factor are the gains' roots."""
    depth = orders.shape[1] - game.responses
    # With a trace of ridge a copy adds nothing. The responses' own variances do not matter.
    ridge = np.diag(np.repeat([SINGULAR, 1.0], [game.columns, game.responses]))
    gains = np.zeros((game.sets, game.columns, game.responses))
    for own, matrix in zip(gains, game.correlations, strict=True):
        ridged = matrix + ridge
        for order in orders:
            factor = np.linalg.cholesky(ridged.take(order, axis=0).take(order, axis=1))
            own[order[:depth]] += factor[depth:, :depth].T ** 2
    return gains


def _in_lanes(game: Game, orders: Ints) -> Floats:
    """The same, by a kernel that is several times quicker while its matrices fit in the cache."""
    from regprism.numerics.importance.kernels import walk_orderings

    depth, entries = orders.shape[1] - game.responses, triangle(orders.shape[1])
    jobs = game.sets * len(orders)
    rounds = -(-jobs // lanes_that_fit(2 * entries, LANES))
    lanes = -(-jobs // (rounds * 8)) * 8  # whole vectors
    stack = aligned_empty((2, entries, lanes))
    stack[:] = 0.0  # lanes left unused must hold numbers too
    gains = np.zeros((game.sets, game.columns, game.responses))
    backwards = np.hstack([orders[:, depth:], orders[:, depth - 1 :: -1]])
    walk_orderings(np.ascontiguousarray(game.correlations), backwards, stack, np.ones(lanes), gains)
    return gains


def _evened(gains: Floats, twins: list[Ints]) -> Floats:
    for same in twins:
        gains[:, same] = gains[:, same].mean(axis=1, keepdims=True)
    return gains


def _twins(game: Game) -> list[Ints]:
    """Sets of one-column players that are copies of each other, and so must score the same."""
    single = np.flatnonzero(game.widths == 1)
    columns = game.starts[single]
    covariance = game.correlations[:, columns[:, None], columns]
    variance = game.correlations[:, columns, columns]
    product = variance[:, :, None] * variance[:, None, :]
    same = np.logical_and.reduce(covariance**2 > product * (1 - SINGULAR))
    return [single[row] for row in np.unique(same[same.sum(axis=1) > 1], axis=0)]
