"""The compiled loops behind Shapley values.

Exact values work on many symmetric matrices at once, one in each *lane* of the last axis, so that
every innermost loop runs over lanes and vectorises. A matrix is its lower triangle, row by row,
with the responses first. Eliminating the last column then leaves a prefix of the same layout, and
a response's diagonal entry is its residual variance.
"""

import numpy as np

from regprism.numerics import Floats, Ints
from regprism.numerics.compiled import formula, kernel, step
from regprism.numerics.importance.game import SINGULAR

Three = tuple[float, float, float]


@formula
def inverse(pivot: float) -> float:
    return 1.0 / pivot if pivot > SINGULAR else 0.0


@step
def eliminate(
    stack: Floats, source: int, target: int, column: int, responses: int, active: Floats
) -> None:
    """Regress all that precedes `column` on it, from one slot of the stack into another.

    stack: (slots, entries, lanes). active: (lanes,), 1 to eliminate and 0 to copy.
    The target's copy of the eliminated row serves as scratch space.
    """
    pivot_row = column * (column + 1) // 2
    pivot = pivot_row + column
    lanes = range(stack.shape[2])
    for lane in lanes:
        stack[target, pivot, lane] = active[lane] * inverse(stack[source, pivot, lane])
    for i in range(column):
        row = i * (i + 1) // 2
        slope = pivot_row + i
        for lane in lanes:
            stack[target, slope, lane] = stack[source, slope, lane] * stack[target, pivot, lane]
        # Covariances between responses are never needed.
        for k in range(i if i < responses else 0, i + 1):
            for lane in lanes:
                stack[target, row + k, lane] = (
                    stack[source, row + k, lane]
                    - stack[target, slope, lane] * stack[source, pivot_row + k, lane]
                )


@formula
def pair(
    left: float, a: float, b: float, aa: float, ab: float, bb: float
) -> tuple[float, float, float]:
    """The residual variance after column a, after b, and after both.

    `left` is the response's variance, `a` its covariance with a, and `ab` that of a with b.
    """
    by_b = inverse(bb)
    after_b = left - b * b * by_b
    slope = ab * by_b
    a_given_b = a - slope * b
    after_both = after_b - a_given_b * a_given_b * inverse(aa - slope * ab)
    return left - a * a * inverse(aa), after_b, after_both


@formula
def triple(
    left: float, response: Three, variances: Three, covariances: Three, weights: Three
) -> tuple[float, float, float, float]:
    """Weighted residuals over the subsets of a, b and c that hold a, b, c, and any of them."""
    (a, b, c), (aa, bb, cc), (ab, ac, bc) = response, variances, covariances
    one, two, three = weights
    by_c = inverse(cc)
    on_a, on_b = ac * by_c, bc * by_c
    e_c = left - c * c * by_c
    e_a, e_b, e_ab = pair(left, a, b, aa, ab, bb)
    e_ac, e_bc, e_abc = pair(
        e_c, a - on_a * c, b - on_b * c, aa - on_a * ac, ab - on_a * bc, bb - on_b * bc
    )
    with_bc = two * e_bc + three * e_abc
    only_b, only_c = one * e_b, one * e_c
    with_a = one * e_a + two * (e_ab + e_ac) + three * e_abc
    any_of = with_a + only_b + only_c + two * e_bc
    return with_a, only_b + two * e_ab + with_bc, only_c + two * e_ac + with_bc, any_of


@step
def last_four(
    stack: Floats, slot: int, size: int, weights: Floats, credits: Floats, totals: Floats
) -> None:
    """The 15 subsets of the columns a, b, c and d that follow the responses, in one pass."""
    responses = totals.shape[1]
    # Where each column's row starts, and where it meets column a.
    a_row = responses * (responses + 1) // 2
    b_row = a_row + responses + 1
    c_row = b_row + responses + 2
    d_row = c_row + responses + 3
    a_a, b_a, c_a, d_a = a_row + responses, b_row + responses, c_row + responses, d_row + responses
    for k in range(responses):
        for lane in range(stack.shape[2]):
            left = stack[slot, k * (k + 3) // 2, lane]
            a, b = stack[slot, a_row + k, lane], stack[slot, b_row + k, lane]
            c, d = stack[slot, c_row + k, lane], stack[slot, d_row + k, lane]
            aa, ab, bb = stack[slot, a_a, lane], stack[slot, b_a, lane], stack[slot, b_a + 1, lane]
            ac, bc = stack[slot, c_a, lane], stack[slot, c_a + 1, lane]
            cc, ad = stack[slot, c_a + 2, lane], stack[slot, d_a, lane]
            bd, cd = stack[slot, d_a + 1, lane], stack[slot, d_a + 2, lane]
            by_d = inverse(stack[slot, d_a + 3, lane])
            on_a, on_b, on_c = ad * by_d, bd * by_d, cd * by_d
            e_d = left - d * d * by_d
            one, two = weights[size + 1, lane], weights[size + 2, lane]
            three, four = weights[size + 3, lane], weights[size + 4, lane]
            without_d = triple(left, (a, b, c), (aa, bb, cc), (ab, ac, bc), (one, two, three))
            with_d = triple(
                e_d,
                (a - on_a * d, b - on_b * d, c - on_c * d),
                (aa - on_a * ad, bb - on_b * bd, cc - on_c * cd),
                (ab - on_a * bd, ac - on_a * cd, bc - on_b * cd),
                (two, three, four),
            )
            credits[0, k, lane] += without_d[0] + with_d[0]
            credits[1, k, lane] += without_d[1] + with_d[1]
            credits[2, k, lane] += without_d[2] + with_d[2]
            credits[3, k, lane] += one * e_d + with_d[3]
            totals[slot, k, lane] += one * e_d + with_d[3] + without_d[3]


@step
def enter(stack: Floats, source: int, player: int, edges: Ints, active: Floats) -> None:
    """Eliminate a player's columns into the player's slot, by way of the spare last slot."""
    for column in range(edges[player + 1] - 1, edges[player] - 1, -1):
        target = len(stack) - 1 if (column - edges[player]) % 2 else player
        eliminate(stack, source, target, column, edges[0], active)
        source = target


@kernel
def walk_subsets(
    stack: Floats, edges: Ints, joined: Floats, weights: Floats, credits: Floats, totals: Floats
) -> None:
    """Add up weight x residual variance over the subsets that hold each player, depth first.

    Player j has columns edges[j] to edges[j + 1]. The first players are free to be in or out;
    `joined` (players, lanes) fixes the others in each lane, and is 1 for the free ones.
    stack: (players + 2, entries, lanes), with the whole matrix in slot `players`.
    weights: (free + 1, lanes), by the number of free players in the subset.
    credits: (free, responses, lanes), zeros that receive the sums.
    totals: (free + 1, responses, lanes), of which the last receives the sum over all subsets.
    Slot 0 ends with what is left once every free player is in.
    """
    free, responses, lanes = credits.shape
    for player in range(len(joined) - 1, free - 1, -1):
        enter(stack, player + 1, player, edges, joined[player])
    unrolled = 4 if free >= 4 and edges[4] == responses + 4 else 0
    slot = free
    size = free - slot  # not a literal 0, for which numba would compile `last_four` twice
    members = 1 << free  # a bit for each slot on the path
    while True:
        for k in range(responses):
            for lane in range(lanes):
                totals[slot, k, lane] = weights[size, lane] * stack[slot, k * (k + 3) // 2, lane]
        if unrolled:
            last_four(stack, slot, size, weights, credits, totals)
        player = unrolled
        while player == slot:  # no one is left to join: credit this subtree and go back up
            if slot == free:
                for player in range(free - 1, -1, -1):
                    enter(stack, player + 1, player, edges, joined[player])
                return
            members ^= 1 << slot
            parent = slot + 1
            while not members >> parent & 1:
                parent += 1
            for k in range(responses):
                for lane in range(lanes):
                    credits[slot, k, lane] += totals[slot, k, lane]
                    totals[parent, k, lane] += totals[slot, k, lane]
            player, slot, size = slot + 1, parent, size - 1
        enter(stack, slot, player, edges, joined[player])
        members |= 1 << player
        slot, size = player, size + 1


@kernel
def walk_orderings(
    correlations: Floats, orders: Ints, depths: Ints, weights: Floats, gains: Floats
) -> None:
    """Add up what each column gains as it enters, by a Cholesky factor for each set and order.

    correlations: (sets, n, n), unpacked, the responses last. orders: (orders, columns).
    depths: (sets, orders), how many columns enter. weights: (columns,), by the place of entry.
    gains: (sets, columns, responses), zeros that receive the sums.
    """
    sets, columns, responses = gains.shape
    room = columns + responses + 4
    entering, factor = np.empty(room, np.uintp), np.zeros((room, room))
    row, scales = np.zeros(room), np.zeros(room)  # a scale is 1 / pivot, or 0 before it is known
    for which in range(sets):
        for order in range(len(orders)):
            depth = depths[which, order]
            size = depth + responses
            for i in range(size):
                entering[i] = orders[order, i] if i < depth else columns + i - depth
            scales[: depth + 4] = 0.0
            for j in range(depth):
                # Unsigned indices cannot wrap round, and whole vectors leave no remainder.
                first, last = np.uintp(j // 4 * 4), np.uintp(-(-size // 4) * 4)
                source = correlations[which, entering[j]]
                for i in range(first, last):
                    row[i] = source[entering[i]] if i < size else 0.0
                for k in range(0, j, 4):
                    a, b = factor[k, j] * scales[k], factor[k + 1, j] * scales[k + 1]
                    c, d = factor[k + 2, j] * scales[k + 2], factor[k + 3, j] * scales[k + 3]
                    for i in range(first, last):
                        row[i] -= (a * factor[k, i] + b * factor[k + 1, i]) + (
                            c * factor[k + 2, i] + d * factor[k + 3, i]
                        )
                for i in range(first, last):
                    factor[j, i] = row[i]
                scales[j] = inverse(row[j])
                for k in range(responses):
                    gains[which, entering[j], k] += weights[j] * row[depth + k] ** 2 * scales[j]


@kernel
def add_products(values: Floats, weights: Floats, units: Ints, sums: Floats) -> None:
    """Add each row's weighted outer product, packed, to its unit's row of `sums`."""
    for row in range(len(values)):
        own, into = values[row], sums[units[row]]
        for i in range(len(own)):
            weighted = weights[row] * own[i]
            part = into[i * (i + 1) // 2 :]
            for k in range(i + 1):
                part[k] += weighted * own[k]
