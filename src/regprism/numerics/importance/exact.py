"""Exact Shapley values, from every subset of the players.

With w(s) = s! (p - s - 1)! / p!, player j's value is a constant less the sum, over the subsets S
that hold j, of (w(|S| - 1) + w(|S|)) x the residual variance of S. The constant follows from
the values adding up to R^2.
"""

from math import comb

import numpy as np

from regprism.numerics import Floats, Ints
from regprism.numerics.importance.game import Advance, Game, unwatched
from regprism.numerics.importance.pieces import aligned_empty, in_pieces, lanes_that_fit, triangle

LANES = 64
# Work is counted in updates of one matrix entry in one lane; a core does about 3e9 a second.
MOST_WORK_A_CALL = 1.5e8


def exact_work(game: Game) -> float:
    """The work for one set."""
    return float(_work_below(np.sort(game.widths), game.responses)[-1])


def exact_shapley(game: Game, advance: Advance = unwatched) -> Floats:
    """(sets, players, responses).

    The last players are fixed in or out of the model, differently in each lane, and the kernel
    walks the subsets of the others. That fills the lanes, and keeps each call short.
    """
    order = np.argsort(game.widths, kind="stable")  # the first players are eliminated most often
    # The kernels read from the end: responses first, then the players' columns.
    ordered = game.with_players(order)
    rows, columns = np.tril_indices(game.columns + game.responses)
    layout = np.roll(np.arange(game.columns + game.responses), game.responses)
    packed = ordered.correlations[:, layout[rows], layout[columns]].T.copy()
    edges = game.responses + np.r_[0, np.cumsum(ordered.widths)]

    lanes = lanes_that_fit((game.players + 2) * len(packed), LANES)
    work = _work_below(ordered.widths, game.responses)
    short = int(np.sum(work * lanes <= MOST_WORK_A_CALL)) - 1
    filling = game.players - int(np.ceil(np.log2(max(lanes / game.sets, 1))))
    free = max(min(short, filling), min(game.players, 4))
    jobs = game.sets << (game.players - free)
    weights = _weights(game.players)

    def sums_from(start: int) -> tuple[Ints, Floats]:
        prefixes, sets = np.divmod(np.arange(start, min(start + lanes, jobs)), game.sets)
        return sets, _weighted_residuals(packed[:, sets], edges, free, prefixes, weights)

    sums = np.zeros((game.sets, game.players, game.responses))
    for sets, part in in_pieces(sums_from, range(0, jobs, lanes), work[free] * lanes, advance):
        np.add.at(sums, sets, part)
    values = sums.mean(axis=1, keepdims=True) - sums + game.explained()[:, None] / game.players
    values = values[:, np.argsort(order)]
    # Rounding can leave 1e-16 where the value is zero.
    return np.where(game.idle[..., None], 0.0, np.maximum(values, 0.0))


def _weighted_residuals(
    packed: Floats, edges: Ints, free: int, prefixes: Ints, weights: Floats
) -> Floats:
    """(lanes, players, responses): the sums over those subsets that share each lane's prefix."""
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
    return np.concatenate([credits, joined[free:, None] * totals[free]]).transpose(2, 0, 1)


def _weights(players: int) -> Floats:
    """w(s - 1) + w(s), by subset size s."""
    joining = [1 / (players * comb(players - 1, size)) for size in range(players)]
    return np.convolve(joining, [1.0, 1.0])


def _work_below(widths: Ints, responses: int) -> Floats:
    """The work of walking the subsets of the first 0, 1, 2, ... players."""
    ends = np.cumsum(widths)
    entering = widths * (triangle(ends - widths // 2) + responses * (ends - widths / 2 + 1))
    if len(widths) >= 4 and ends[3] == 4:
        entering[:4] = 2.5 * responses  # unrolled
    doubling = 2.0 ** np.arange(len(widths))
    return np.concatenate([[0.0], doubling * np.cumsum(entering / doubling)])
