"""Shapley values from sampled orderings of the players.

Orderings come in *blocks*: a random Latin square and its mirror image. In a block every player
takes every position equally often, and precedes each other player half the time, which removes
most of the variance. Blocks are independent and unbiased, so their spread gives the error.
"""

from collections.abc import Iterator

import numpy as np
from scipy import special

from regprism.numerics import Floats, Ints
from regprism.numerics.importance.game import SINGULAR, Advance, Game, part_of, unwatched
from regprism.numerics.importance.pieces import aligned_empty, in_pieces, lanes_that_fit, triangle

LANES = 64
LEAST_BLOCKS = 12
ERROR_CONFIDENCE = 0.95
WORK_A_CALL = 1.5e7


def block_work(game: Game) -> float:
    """The work of one block for one set, in the units of `exact_work`."""
    size = game.columns + game.responses
    return float(2 * game.players * triangle(size) * (size / 3 + 6))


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
    wanted, left = LEAST_BLOCKS, 1.0

    while True:
        part, left = 0.9 * left, 0.1 * left  # the first round is usually the last
        for block in sample_blocks(game, wanted - len(means), rng, part_of(advance, part)):
            means.append(block.mean(axis=0))
        quantile = special.stdtrit(wanted - 1, (1 + ERROR_CONFIDENCE) / 2)
        error = quantile * np.std(means, axis=0, ddof=1) / np.sqrt(wanted)
        if error.max() <= max_error or wanted >= most_blocks:
            advance(left)
            return np.maximum(np.mean(means, axis=0), 0.0), error
        # Overshoot, since stopping at the first lucky moment would understate the error.
        wanted = int(min(1.3 * wanted * (error.max() / max_error) ** 2, most_blocks))


def sample_blocks(
    game: Game, blocks: int, rng: np.random.Generator, advance: Advance = unwatched
) -> Iterator[Floats]:
    """Independent estimates (sets, players, responses), each of which adds up to R^2."""
    twins = _twins(game)
    calls = int(np.ceil(block_work(game) * game.sets / WORK_A_CALL))
    calls = max(1, min(calls, game.players, 2 * game.players * game.sets // LANES))

    def gains(job: tuple[int, int]) -> Floats:
        seed, call = job
        orderings = _latin_block(game.players, np.random.default_rng(seed))
        return _gains(game, orderings[call::calls])

    jobs = [(seed, call) for seed in rng.integers(1 << 62, size=blocks) for call in range(calls)]
    total = np.zeros((game.sets, game.players, game.responses))
    work = block_work(game) * game.sets / calls
    for done, part in enumerate(in_pieces(gains, jobs, work, advance), start=1):
        total += part
        if done % calls == 0:
            for same in twins:
                total[:, same] = total[:, same].mean(axis=1, keepdims=True)
            yield total / (2 * game.players)
            total[:] = 0


def _latin_block(players: int, rng: np.random.Generator) -> Ints:
    """(2 x players, players)."""
    square = (np.arange(players)[:, None] + rng.permutation(players)) % players
    orderings = rng.permutation(players)[square]
    return np.concatenate([orderings, orderings[:, ::-1]])


def _gains(game: Game, orderings: Ints) -> Floats:
    """(sets, players, responses): what each player adds as it enters, summed over orderings."""
    from regprism.numerics.importance.kernels import walk_orderings

    size = game.columns + game.responses
    orders = np.empty((len(orderings), size), np.intp)
    orders[:, : game.responses] = np.arange(game.columns, size)
    orders[:, game.responses :] = np.argsort(orderings[:, game.owners], axis=1)
    jobs = game.sets * len(orders)
    rounds = -(-jobs // lanes_that_fit(2 * triangle(size), LANES))
    lanes = -(-jobs // (rounds * 8)) * 8  # whole vectors
    stack = aligned_empty((2, triangle(size), lanes))
    stack[:] = 0.0  # lanes left unused must hold numbers too
    gains = np.zeros((game.sets, game.columns, game.responses))
    walk_orderings(np.ascontiguousarray(game.correlations), orders, stack, np.ones(lanes), gains)
    return np.add.reduceat(gains, game.starts, axis=1)


def _twins(game: Game) -> list[Ints]:
    """Sets of one-column players that are copies of each other, and so must score the same."""
    single = np.flatnonzero(game.widths == 1)
    columns = game.starts[single]
    covariance = game.correlations[:, columns[:, None], columns]
    variance = game.correlations[:, columns, columns]
    product = variance[:, :, None] * variance[:, None, :]
    same = np.logical_and.reduce(covariance**2 > product * (1 - SINGULAR))
    return [single[row] for row in np.unique(same[same.sum(axis=1) > 1], axis=0)]
