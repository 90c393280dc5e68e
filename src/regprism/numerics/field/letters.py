"""Letters beside means: two that share one are not shown to differ."""

from itertools import chain, count
from string import ascii_letters

import numpy as np

from regprism.numerics import Bools


def letters(differs: Bools) -> list[str]:
    """From which pairs differ, best first. Two share a letter exactly if they do not differ.

    >>> letters(np.array([[0, 0, 1], [0, 0, 0], [1, 0, 0]], bool))
    ['a', 'ab', 'b']
    """
    # Each set of entries is the bits of a number.
    alike = [int.from_bytes(np.packbits(~row, bitorder="little"), "little") for row in differs]
    unshown, found = alike.copy(), [""] * len(alike)
    alphabet = chain(ascii_letters, filter(str.isalpha, map(chr, count(ord("à")))))
    for first in range(len(alike)):
        while unshown[first]:
            members, group, open_to = [], 0, alike[first]
            while open_to:
                choice = open_to & unshown[first] or open_to
                joining = choice & -choice
                members.append(joining.bit_length() - 1)
                group, open_to = group | joining, open_to & alike[members[-1]] & ~joining
            letter = next(alphabet)
            for member in members:
                unshown[member] &= ~group
                found[member] += letter
    return found
