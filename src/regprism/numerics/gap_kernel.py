"""The compiled loop that fills rows with many gaps. It is apart, as numba is slow to import."""

import numpy as np

from regprism.numerics import Floats, Ints
from regprism.numerics.compiled import kernel


@kernel
def add_draws(
    precision: Floats,
    columns: Ints,
    starts: Ints,
    counts: Ints,
    pull: Floats,
    noise: Floats,
    drawn: Floats,
) -> None:
    """For each row, add a draw from Normal(P^-1 b, P^-1), where P is the precision of its gaps.

    `columns`, `pull` (b), `noise` (z) and `drawn` list every gap, and a row has `counts` of them
    from its start. With P = U'U a draw is U^-1 (U'^-1 b + z); b rides along as U's last column.
    """
    room = len(precision) + 4
    root, row, solved = np.zeros((room, room)), np.zeros(room), np.zeros(room)
    for at in range(len(starts)):
        start, count = starts[at], counts[at]
        for j in range(count):
            first, last = np.uintp(j), np.uintp(count + 1)  # unsigned, so that the loops vectorise
            source = precision[columns[start + j]]
            for i in range(j, count):
                row[i] = source[columns[start + i]]
            row[count] = pull[start + j]
            for k in range(0, j - 3, 4):
                a, b, c, d = root[k, j], root[k + 1, j], root[k + 2, j], root[k + 3, j]
                for i in range(first, last):
                    row[i] -= (a * root[k, i] + b * root[k + 1, i]) + (
                        c * root[k + 2, i] + d * root[k + 3, i]
                    )
            for k in range(j // 4 * 4, j):
                a = root[k, j]
                for i in range(first, last):
                    row[i] -= a * root[k, i]
            scale = 1 / np.sqrt(row[j])
            for i in range(first, last):
                root[j, i] = row[i] * scale
        for j in range(count - 1, -1, -1):
            left = root[j, count] + noise[start + j]
            for i in range(j + 1, count):
                left -= root[j, i] * solved[i]
            solved[j] = left / root[j, j]
            drawn[start + j] += solved[j]
