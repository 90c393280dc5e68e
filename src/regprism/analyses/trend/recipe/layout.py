"""One trait in one trial: which plots count, and how they lie."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from regprism.analyses.trend.recipe.fieldbook import FieldBook, Roles
from regprism.analyses.trend.recipe.labels import FieldMap
from regprism.errors import InputError
from regprism.numerics import Floats, Ints
from regprism.numerics.field.design import Design
from regprism.numerics.field.grid import Axis, Field, Grid
from regprism.prose import counted, listed, plain
from regprism.reading.names import in_natural_order

MIN_PLOTS = 4
MAX_CELLS = 20_000  # rows x columns, empty cells too
MAX_EFFECTS = 5_000  # entries, blocks and empty cells together
MAX_BLOCKS = 1_000
MAX_LINES = 2_000  # rows, or columns
MAX_SPAN = 10_000  # from the first line to the last, in steps between neighbours
RESTART_SHARE = 0.25  # of the plots share a position, if coordinates restart rather than slip
LARGEST_VALUE = 1e100  # so that squares stay finite


@dataclass(frozen=True)
class Trial:
    plots: pl.DataFrame  # those analysed, in the file's order, with their trait in `y`
    design: Design
    entries: list[str]  # by code
    absent: list[str]  # entries that have no plot to analyse
    blocks: list[list[tuple[str, ...]]]  # for each level, by code: the labels down to that level
    covariate_means: Floats
    dropped: dict[str, int]  # plots, by the column that they lack

    @classmethod
    def of(cls, book: FieldBook, rows: pl.Series, trait: str) -> "Trial":
        roles, sown = book.roles, book.sown(rows, trait)
        plots, dropped = _complete(sown, {"y": trait, **roles.described})
        y = plots["y"].to_numpy()
        if np.abs(y).max() > LARGEST_VALUE or np.ptp(y) < 1 / LARGEST_VALUE:
            problem = "is the same in every plot" if np.ptp(y) == 0 else "is too large or too small"
            raise InputError(f'"{trait}" {problem} ({plain(y.max())}), so it cannot be analysed.')
        entries, entry = _coded(plots["entry"], book.entries)
        blocks, codes = _nested(plots, roles)
        covariates = np.array([plots[key] for key in roles.covariate_keys]).reshape(-1, len(y)).T
        field = _field(plots, roles, codes[0])
        _check_size(field, roles, len(entries), sum(map(len, blocks)))
        means = covariates.mean(axis=0)
        # Rounding must not leave a constant covariate with a spread.
        centred = np.where(np.ptp(covariates, axis=0) > 0, covariates - means, 0.0)
        lost = set(sown["entry"].unique()) - set(entries)
        absent = [name for name in book.entries if name in lost]
        design = Design(y, entry, codes, centred, field)
        return cls(plots, design, entries, absent, blocks, means, dropped)

    @property
    def restarts(self) -> bool:
        """Whether each replicate has coordinates of its own."""
        return len(self.design.field.grids) > 1

    def place(self, plot: int) -> str:
        """Where a plot is, in words."""
        found = self.plots.row(plot, named=True)
        replicate = f" of {found['block0']}" if self.restarts else ""
        return f"row {found['row_label']}, column {found['col_label']}{replicate}"

    def field_map(self, roles: Roles) -> FieldMap:
        plots = self.plots
        replicate = self.design.blocks[0] if self.restarts else np.zeros(plots.height)
        _, row = np.unique(plots["row"], return_inverse=True)
        _, in_row, i = np.unique(replicate * plots.height + row, True, True)
        _, in_col, j = np.unique(plots["col"], True, True)
        rows = [str(label) for label in plots["row_label"][in_row]]
        if self.restarts:
            rows = [f"{b}: {r}" for b, r in zip(plots["block0"][in_row], rows, strict=True)]
        cols = [str(label) for label in plots["col_label"][in_col]]
        cells, shape = (i * len(cols) + j).tolist(), self.design.field.grids[0].shape
        return FieldMap(roles.row or "", roles.col or "", rows, cols, cells, shape, self.restarts)


def _complete(plots: pl.DataFrame, needed: dict[str, str]) -> tuple[pl.DataFrame, dict[str, int]]:
    dropped = {}
    for key, name in needed.items():
        if count := plots[key].null_count():
            plots, dropped[name] = plots.drop_nulls(key), count
    if plots.height < MIN_PLOTS:
        gaps = listed(f'{count:,} lack "{name}"' for name, count in dropped.items())
        raise InputError(
            f"Only {counted(plots.height, 'plot')} can be used{f' ({gaps})' if gaps else ''}, "
            f"and a trial needs at least {MIN_PLOTS}."
        )
    return plots, dropped


def _coded(labels: pl.Series, order: list[str]) -> tuple[list[str], Ints]:
    """The names that occur, in that order, and each label's place among them."""
    present, codes = np.unique(labels.cast(pl.Enum(order)).to_physical(), return_inverse=True)
    return [order[k] for k in present], codes


def _nested(plots: pl.DataFrame, roles: Roles) -> tuple[list[list[tuple[str, ...]]], list[Ints]]:
    """Block 1 of one replicate is not block 1 of the next."""
    labels: list[list[tuple[str, ...]]] = [[()]]
    codes: list[Ints] = [np.zeros(plots.height, int)]
    for key in roles.block_keys:
        names, own = _coded(plots[key], in_natural_order(plots[key].unique()))
        pairs, nested = np.unique(codes[-1] * len(names) + own, return_inverse=True)
        labels.append([(*labels[-1][k // len(names)], names[k % len(names)]) for k in pairs])
        codes.append(nested)
    return labels[1:] or labels, codes[1:] or codes


def _field(plots: pl.DataFrame, roles: Roles, replicate: Ints) -> Field:
    row, col = plots["row"].to_numpy(), plots["col"].to_numpy()
    whole = Grid.of(row, col, np.arange(plots.height))
    shared = _sharing(whole)
    grids = [whole]
    if len(shared) > RESTART_SHARE * plots.height and replicate.max() < MAX_BLOCKS:
        grids = [
            Grid.of(row, col, np.flatnonzero(replicate == k)) for k in range(replicate.max() + 1)
        ]
    for grid in grids:
        if len(clashing := _sharing(grid)):
            raise InputError(_clash(plots[clashing], roles, len(grids) > 1, len(grid.plots)))
    return Field(grids)


def _sharing(grid: Grid) -> Ints:
    """The plots that are not alone in their cell."""
    _, cell, counts = np.unique(grid.cells, return_inverse=True, return_counts=True)
    return np.asarray(grid.plots[counts[cell] > 1])


def _clash(clashing: pl.DataFrame, roles: Roles, in_replicate: bool, total: int) -> str:
    places = clashing.group_by("row_label", "col_label", maintain_order=True).agg("entry")
    named = listed(
        (
            f"row {row}, column {col}" + (f" ({listed(entries, most=3)})" if roles.entry else "")
            for row, col, entries in places.head(50).iter_rows()
        ),
        most=3,
    )
    within = f' in "{roles.blocks[0]}" {clashing["block0"][0]}' if in_replicate else ""
    remedy = "Correct the coordinates, or remove the duplicate rows."
    if clashing.height > RESTART_SHARE * total:
        remedy = (
            "If the file holds several trials, name their column with `by`. If coordinates "
            "restart in each replicate, name that column first in `block`."
        )
    return f"{clashing.height:,} plots share a position with another{within}: {named}. {remedy}"


def _check_size(field: Field, roles: Roles, entries: int, blocks: int) -> None:
    for grid in field.grids:
        _check_axis(grid.rows, roles.row)
        _check_axis(grid.cols, roles.col)
    empty = field.size - len(field.cells)
    if blocks > MAX_BLOCKS:
        raise InputError(
            f"`block` gives {blocks:,} blocks, and the limit is {MAX_BLOCKS:,}. Is "
            f'"{roles.blocks[-1]}" a plot number?'
        )
    if field.size > MAX_CELLS or entries + blocks + empty > MAX_EFFECTS:
        raise InputError(
            f"This field has {counted(field.size, 'position')} (rows times columns), {empty:,} of "
            f"them empty, and {counted(entries, 'entry', 'entries')}. The limits are {MAX_CELLS:,} "
            f"positions, and {MAX_EFFECTS:,} entries, blocks and empty positions together. Check "
            "that `row` and `col` count rows and columns, and split separate trials with `by`."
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
