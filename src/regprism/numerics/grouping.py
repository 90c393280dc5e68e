"""Sums by group, as one sparse product."""

from typing import Any

import numpy as np

from regprism.numerics import Ints


def adding_matrix(member: Ints) -> Any:
    """(groups x rows): it adds up each group's rows. `member` numbers the groups from 0."""
    from scipy.sparse import csc_array

    return csc_array((np.ones(len(member)), member, np.arange(len(member) + 1)))
