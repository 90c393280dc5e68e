"""Exact Shapley values, from every subset of the players.

With w(s) = s! (p - s - 1)! / p!, player j's value is a constant less the sum, over the subsets S
that hold j, of (w(|S| - 1) + w(|S|)) x the residual variance of S. The constant follows from
the values adding up to R^2.
"""

from functools import lru_cache
from math import comb

import numpy as np

from regprism.numerics import Floats, Ints
from regprism.numerics.importance.game import Game, diagonal
from regprism.numerics.importance.pieces import (
    Advance,
    aligned_empty,
    in_pieces,
    lanes_that_fit,
    triangle,
    unwatched,
)

LANES = 256
SLIGHT_WORK, FEW_LANES = 1e6, 32  # a small job would spend longer on filling more lanes
MOST_WORK_A_CALL = 1.5e8


def exact_work(game: Game) -> float:
    """The work for one set."""
    return float(_work_below(tuple(sorted(game.widths.tolist())), game.responses)[-1])


def exact_shapley(game: Game, advance: Advance = unwatched) -> Floats:
    """(sets, players, responses).

    The last players are fixed in or out of the model, differently in each lane, and the kernel
    walks the subsets of the others. That fills the lanes, and keeps each call short.
    """
    order = np.argsort(game.widths, kind="stable")  # the first players are eliminated most often
    rows, columns, edges = _layout(tuple(game.widths.tolist()), game.responses)
    packed = game.correlations.transpose(1, 2, 0)[rows, columns]

    work = _work_below(tuple(sorted(game.widths.tolist())), game.responses)
    wanted = LANES if work[-1] * game.sets > SLIGHT_WORK else FEW_LANES
    lanes = lanes_that_fit((game.players + 2) * len(packed), wanted)
    short = int(np.sum(work * lanes <= MOST_WORK_A_CALL)) - 1
    filling = game.players - int(np.ceil(np.log2(max(lanes / game.sets, 1))))
    free = max(min(short, filling), min(game.players, 4))
    jobs = game.sets << (game.players - free)
    weights = _weights(game.players)

    def sums_from(start: int) -> tuple[Ints, Floats]:
        prefixes, sets = np.divmod(np.arange(start, min(start + lanes, jobs)), game.sets)
        return sets, _weighted_residuals(packed[:, sets], edges, free, prefixes, weights)

    sums = np.zeros((game.players + 1, game.responses, game.sets))
    for sets, part in in_pieces(sums_from, range(0, jobs, lanes), work[-1] * game.sets, advance):
        if free == game.players:
            sums[..., sets] = part
        else:
            np.add.at(sums.T, sets, part.T)
    explained = diagonal(game.correlations)[:, game.columns :].T - sums[-1]
    values = sums[:-1].mean(axis=0) - sums[:-1] + explained / game.players
    values = values[np.argsort(order)].transpose(2, 0, 1)
    # Rounding can leave 1e-16 where the value is zero.
    return np.where(game.idle[..., None], 0.0, np.maximum(values, 0.0))


@lru_cache
def _layout(widths: tuple[int, ...], responses: int) -> tuple[Ints, Ints, Ints]:
    """A packed matrix's entries, and its players' edges: the responses, then narrowest first."""
    size = sum(widths)
    order = np.append(
        size + np.arange(responses), np.argsort(np.repeat(widths, widths), stable=True)
    )
    rows, columns = np.tril_indices(len(order))
    return order[rows], order[columns], responses + np.cumsum([0, *sorted(widths)])


def _weighted_residuals(
    packed: Floats, edges: Ints, free: int, prefixes: Ints, weights: Floats
) -> Floats:
    """(players + 1, responses, lanes): the sums over the subsets that share each lane's prefix.

    Last comes the residual of all players together, in the lane that has them all.
    """
    from regprism.numerics.importance.kernels import walk_subsets

    players, responses, lanes = len(edges) - 1, edges[0], len(prefixes)
    joined = np.ones((players, lanes))
    joined[free:] = prefixes >> np.arange(players - free)[:, None] & 1
    sizes = np.arange(free + 1)[:, None] + np.bitwise_count(prefixes)
    stack = aligned_empty((players + 2, len(packed), lanes))
    stack[players] = packed
    credits = np.zeros((free, responses, lanes))
    totals = np.empty((free + 1, responses, lanes))
    walk_subsets(stack, edges, joined, weights[sizes], credits, totals)
    left = stack[0, triangle(np.arange(1, responses + 1)) - 1] * joined.all(axis=0)
    return np.concatenate([credits, joined[free:, None] * totals[free], left[None]])


@lru_cache
def _weights(players: int) -> Floats:
    """w(s - 1) + w(s), by subset size s."""
    joining = [1 / (players * comb(players - 1, size)) for size in range(players)]
    return np.convolve(joining, [1.0, 1.0])


@lru_cache
def _work_below(sorted_widths: tuple[int, ...], responses: int) -> Floats:
    """The work of walking the subsets of the first 0, 1, 2, ... players."""
    widths, ends = np.array(sorted_widths), np.cumsum(sorted_widths)
    entering = widths * (triangle(ends - widths // 2) + responses * (ends - widths / 2 + 1))
    if len(widths) >= 4 and ends[3] == 4:
        entering[:4] = 2.5 * responses  # unrolled
    doubling = 2.0 ** np.arange(len(widths))
    return np.concatenate([[0.0], doubling * np.cumsum(entering / doubling)])
