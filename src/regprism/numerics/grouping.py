"""Rows in groups: sums as one sparse product, and keys that deal rows at random."""

from typing import Any

import numpy as np

from regprism.numerics import Ints


def adding_matrix(member: Ints) -> Any:
    """(groups x rows): it adds up each group's rows. `member` numbers the groups from 0."""
    from scipy.sparse import csc_array

    return csc_array((np.ones(len(member)), member, np.arange(len(member) + 1)))


def hashed(rows: Ints, seed: int) -> Any:
    """After SplitMix64: a bijection, so no two rows tie."""
    keys: Any = rows.astype(np.int64, copy=False).view(np.uint64) * np.uint64(0x9E3779B97F4A7C15)
    keys += np.uint64((int(seed) + 1) * 0xD1342543DE82EF95 % 2**64)
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        keys ^= keys >> np.uint64(shift)
        keys *= np.uint64(factor)
    return keys
