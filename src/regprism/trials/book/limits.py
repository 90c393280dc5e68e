"""What is too large, or too odd in shape, to be one field."""

import numpy as np

from regprism.errors import InputError
from regprism.numerics.field.design import Design
from regprism.numerics.field.grid import Axis
from regprism.prose import counted, plain
from regprism.trials.book.roles import Roles

MAX_CELLS = 20_000  # rows x columns, empty cells too
MAX_EFFECTS = 5_000  # entries, blocks, whole plots and empty cells together
MAX_BLOCKS = 1_000
MAX_COMBINATIONS = 2_000  # of the levels of `entry` and `factors`
MAX_LINES = 2_000  # rows, or columns
MAX_SPAN = 10_000  # from the first line to the last, in steps between neighbours


def check_size(design: Design, roles: Roles, located: bool) -> None:
    field, blocks = design.field, sum(int(codes.max()) + 1 for codes in design.blocks)
    for grid in field.grids if located else ():
        _check_axis(grid.rows, roles.axes.get("row"))
        _check_axis(grid.cols, roles.axes.get("col"))
    if blocks > MAX_BLOCKS:
        raise InputError(
            f"`block` gives {blocks:,} blocks, and the limit is {MAX_BLOCKS:,}. Is "
            f'"{roles.blocks[-1]}" a plot number?'
        )
    empty, entries = field.size - len(design.y), len(design.replication)
    if field.size > MAX_CELLS or entries + blocks + empty > MAX_EFFECTS:
        raise InputError(
            f"This field has {counted(field.size, 'position')} (rows times columns), {empty:,} of "
            f"them empty, and {counted(entries, 'entry', 'entries')}. The limits are {MAX_CELLS:,} "
            f"positions, and {MAX_EFFECTS:,} entries, blocks and empty positions together. Check "
            "that `row` and `col` count rows and columns, and split separate trials with `by`."
        )
    units = sum(int(codes.max()) + 1 for codes in design.strata)
    if units + entries + blocks + empty > MAX_EFFECTS:
        raise InputError(
            f"This trial has {units:,} whole plots, or entries at sites. With its entries, blocks "
            f"and empty positions they pass the limit of {MAX_EFFECTS:,}. If the blocks are "
            "sites, use series."
        )


def _check_axis(axis: Axis, name: str | None) -> None:
    positions = axis.positions
    # Between two lines alone, any distance would pass for one step.
    step = axis.step if len(axis) > 2 else min(axis.step, 1)
    if len(axis) <= MAX_LINES and positions[-1] / step - positions[0] / step > MAX_SPAN:
        jump = int(np.diff(positions).argmax())
        raise InputError(
            f'Column "{name}" jumps from {plain(positions[jump])} to {plain(positions[jump + 1])}, '
            f"and a field may span at most {MAX_SPAN:,} plots. Correct the coordinate, or split "
            "separate trials with `by`."
        )
    if len(axis) > MAX_LINES:
        raise InputError(
            f'Column "{name}" has {len(axis):,} different values, and a field may have at most '
            f"{MAX_LINES:,} rows or columns. Is it a plot number?"
        )
