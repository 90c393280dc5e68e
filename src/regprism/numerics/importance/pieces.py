"""Long jobs in short pieces, so that every core works, progress shows and Ctrl-C is heard."""

from collections.abc import Callable, Iterator, Sequence
from math import prod
from typing import Any, TypeVar

import numpy as np

from regprism.numerics import Floats
from regprism.parallel import on_all_cores

Item = TypeVar("Item")
Out = TypeVar("Out")

# Work is counted in updates of one entry of one matrix. A core does about 2e9 a second.
Advance = Callable[[float], None]  # is told of work as it gets done
LEAST_WORK_A_PIECE = 1.5e7  # a few milliseconds; less is not worth a thread
MOST_STACK_ENTRIES = 1 << 23  # 64 MB for each core


def unwatched(work: float) -> None:
    """The `Advance` of a job that nobody follows."""


def triangle(size: Any) -> Any:
    """The entries in the lower triangle of a matrix."""
    return size * (size + 1) // 2


def lanes_that_fit(entries_a_lane: int, wanted: int) -> int:
    return max(1, min(wanted, MOST_STACK_ENTRIES // entries_a_lane))


def aligned_empty(shape: tuple[int, ...]) -> Floats:
    """An array that starts on a cache line, so that no vector of lanes straddles two."""
    size = prod(shape)
    memory = np.empty(size + 8)
    skip = -memory.ctypes.data % 64 // 8
    return memory[skip : skip + size].reshape(shape)


def in_pieces(
    job: Callable[[Item], Out], items: Sequence[Item], work: float, advance: Advance
) -> Iterator[Out]:
    """`map`, in order, on all cores. `work` is that of all the items."""
    size = max(1, int(len(items) * LEAST_WORK_A_PIECE / max(work, 1)))
    pieces = [items[start : start + size] for start in range(0, len(items), size)]
    for results in on_all_cores(lambda piece: [job(item) for item in piece], pieces):
        advance(work * len(results) / len(items))
        yield from results
