"""Shapley values from sampled orderings of the players.

Orderings come in *blocks*: a random Latin square and its mirror image. In a block every player
takes every position equally often, and precedes each other player half the time, which removes
most of the variance. Blocks are independent and unbiased, so their spread gives the error.
"""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from regprism.numerics import Floats, Ints, ratio
from regprism.numerics.importance.game import SINGULAR, Game, diagonal, submatrices
from regprism.numerics.importance.pieces import (
    LEAST_WORK_A_PIECE,
    Advance,
    in_pieces,
    triangle,
    unwatched,
)
from regprism.numerics.inference import t_quantile

LEAST_BLOCKS = 12
ERROR_CONFIDENCE = 0.95
SKEW_ALLOWANCE = 1.1  # blocks are a little skewed, so Student's t alone falls just short
# The mirrored pairs of a sketch that go past so many columns. Set on a real survey's 145 ratings.
PAIRS_PAST = {8: 32, 20: 12, 48: 4}
LEAST_OPENING_PAIRS = 60
MOST_IN_ONE_WALK = 40  # columns; past that, two half walks save more than their inverse costs
RIDGE = 10 * SINGULAR  # lets copies through an inverse, and leaves them a pivot that counts


def block_work(game: Game) -> float:
    """The work of one block, over all the sets."""
    return 2 * game.players * _rounds(game) * float(_ordering_work(game, game.columns))


def sketch_work(game: Game) -> float:
    """The work of `sketch`, for one set."""
    return float(2 * _ordering_work(game, _sketch_depths(game)).sum())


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
    wanted, per_block = LEAST_BLOCKS, block_work(game)
    left = wanted * per_block

    def creep(work: float) -> None:
        """The bar allows for one round, so it slows towards its end in case there are more."""
        nonlocal left
        advance(part := left * min(2 * work / (wanted * per_block), 1))
        left -= part

    while True:
        means += sample_blocks(game, wanted - len(means), rng, creep)
        error = error_bound(means)
        if error.max() <= max_error or wanted >= most_blocks:
            advance(left)
            return np.maximum(np.mean(means, axis=0), 0.0), error
        # Overshoot, since stopping at the first lucky moment would understate the error.
        wanted = int(min(1.3 * wanted * (error.max() / max_error) ** 2, most_blocks))


def error_bound(estimates: Sequence[Floats]) -> Floats:
    """Of the mean of independent estimates."""
    quantile = SKEW_ALLOWANCE * t_quantile(len(estimates) - 1, ERROR_CONFIDENCE)
    return np.asarray(quantile * np.std(estimates, axis=0, ddof=1) / np.sqrt(len(estimates)))


def sample_blocks(
    game: Game, blocks: int, rng: np.random.Generator, advance: Advance = unwatched
) -> Iterator[Floats]:
    """Independent estimates (players, responses) of the mean over the sets. Each adds up to R^2.

    Imputations differ little, so a block's orderings are dealt among them, and not repeated.
    """
    game = Game(np.ascontiguousarray(game.correlations), game.widths)
    twins, rounds, columns = _twins(game), _rounds(game), game.columns
    forwards = columns if columns <= MOST_IN_ONE_WALK else columns // 2
    dual = _dual(game) if forwards < columns else None

    def block(seed: int) -> Floats:
        dealer = np.random.default_rng(seed)
        orderings = np.tile(_orders(game, dealer), (rounds, 1))
        seats = np.resize(dealer.permutation(game.sets), len(orderings))
        dealt = dealer.permutation(seats) == np.arange(game.sets)[:, None]
        gains = _gains(game, orderings, dealt * forwards)
        if dual:
            gains += _gains(dual, orderings[:, ::-1].copy(), dealt * (columns - forwards))
        # Some sets get one ordering more than others, which must not tilt the total.
        explained = np.mean(gains.sum(axis=1) / dealt.sum(axis=1, keepdims=True), axis=0)
        summed = _evened(gains, twins).sum(axis=0)
        return np.asarray(summed * ratio(explained, summed.sum(axis=0)))

    seeds = rng.integers(1 << 62, size=blocks).tolist()
    return in_pieces(block, seeds, blocks * block_work(game), advance)


def sketch(game: Game, rng: np.random.Generator, advance: Advance = unwatched) -> Floats:
    """(sets, players, responses): cheap and unbiased, though it need not add up to R^2.

    Gains vary most at the opening of an ordering, which is also the cheap part. So whole blocks
    are followed that far, and ever fewer of their mirrored pairs further.
    """
    game = Game(np.ascontiguousarray(game.correlations), game.widths)
    depths = np.repeat(_sketch_depths(game), 2)
    blocks = [_orders(game, rng) for _ in range(len(depths) // (2 * game.players))]
    orderings = np.concatenate(blocks)
    weights = 1 / np.sum(depths > np.arange(game.columns)[:, None], axis=1)

    def gains(sets: slice) -> Floats:
        some = Game(game.correlations[sets], game.widths)
        return _gains(some, orderings, np.tile(depths, (some.sets, 1)), weights)

    at_once = int(LEAST_WORK_A_PIECE / sketch_work(game)) + 1
    spans = [slice(start, start + at_once) for start in range(0, game.sets, at_once)]
    parts = in_pieces(gains, spans, sketch_work(game) * game.sets, advance)
    return _evened(np.concatenate(list(parts)), _twins(game))


def _sketch_depths(game: Game) -> Ints:
    """How many columns enter in each mirrored pair."""
    depths = np.full(game.players * -(-LEAST_OPENING_PAIRS // game.players), game.columns)
    for depth, pairs in PAIRS_PAST.items():
        depths[pairs:] = np.minimum(depths[pairs:], depth)
    return depths


def _rounds(game: Game) -> int:
    """How often a block is repeated, so that every set gets an ordering."""
    return -(-game.sets // (2 * game.players))


def _ordering_work(game: Game, depth: Any) -> Any:
    size = depth + game.responses
    return triangle(size) * (size / 3 + 6)


def _latin_block(players: int, rng: np.random.Generator) -> Ints:
    """(2 x players, players): each player's position in each ordering. Mirrors are neighbours."""
    square = (np.arange(players)[:, None] + rng.permutation(players)) % players
    positions = rng.permutation(players)[square]
    return np.stack([positions, players - 1 - positions], axis=1).reshape(-1, players)


def _orders(game: Game, rng: np.random.Generator) -> Ints:
    """A block, as the order in which the columns enter."""
    return np.argsort(_latin_block(game.players, rng)[:, game.owners], axis=1, kind="stable")


def _dual(game: Game) -> Game:
    """The game in which columns leave the full model: it has their inverse, and their slopes.

    What a column adds late in an ordering, it loses early in the reverse. A walk's cost is cubic
    in its length, so half a walk in each game costs a quarter of a whole one.
    """
    size, matrices = game.columns, game.correlations
    # As products of one factor: a plain inverse rounds each column apart, which copies magnify.
    variances, axes = np.linalg.eigh(matrices[:, :size, :size])
    whitening = axes.mT / np.sqrt(variances.clip(min=0) + RIDGE)[..., None]
    unit = (whitening / np.linalg.norm(whitening, axis=1, keepdims=True)).mT
    dual = np.zeros(matrices.shape)  # the walk reads only the columns' rows
    dual[:, :size, :size] = unit @ unit.mT
    dual[:, :size, size:] = unit @ (whitening @ matrices[:, :size, size:])
    return Game(dual, game.widths)


def _gains(game: Game, orders: Ints, depths: Ints, weights: Floats | None = None) -> Floats:
    """(sets, players, responses): what players add in each order's first columns.

    depths: (sets, orders), how many enter. weights: by the place at which a column enters.
    """
    from regprism.numerics.importance.kernels import walk_orderings

    weights = np.ones(game.columns) if weights is None else weights
    gains = np.zeros((game.sets, game.columns, game.responses))
    walk_orderings(game.correlations, orders, depths, weights, gains)
    return np.add.reduceat(gains, game.starts, axis=1)


def _evened(gains: Floats, twins: list[Ints]) -> Floats:
    for same in twins:
        gains[:, same] = gains[:, same].mean(axis=1, keepdims=True)
    return gains


def _twins(game: Game) -> list[Ints]:
    """Sets of one-column players that are copies of each other, and so must score the same."""
    single = np.flatnonzero(game.widths == 1)
    for sets in (slice(1), slice(None)):  # the first set rules out nearly all
        columns = game.starts[single]
        covariance = submatrices(game.correlations[sets], columns)
        variance = diagonal(covariance)
        product = variance[:, :, None] * variance[:, None, :]
        same = np.logical_and.reduce(covariance**2 > product * (1 - SINGULAR))
        has_twin = same.sum(axis=1) > 1
        single, same = single[has_twin], same[np.ix_(has_twin, has_twin)]
    return [single[row] for row in np.unique(same, axis=0)] if len(single) else []
