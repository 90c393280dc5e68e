"""Where the plots lie: samples of one plot, coordinates that restart, and slips."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import polars as pl
from scipy import special

from regprism.errors import Fix, InputError, Problem
from regprism.numerics import Bools, Floats, Ints
from regprism.numerics.field.factorial import combined
from regprism.numerics.field.grid import Axis, FieldGrids, PlotGrid
from regprism.prose import counted, listed, plain, quoted
from regprism.trials.book.fieldbook import FieldBook
from regprism.trials.book.plots import unreadable
from regprism.trials.book.roles import BookRoles

MAX_BLOCKS = 1_000
MOST_SLIPS = 0.25  # of the plots: more wrong coordinates than this are no slips
WIDE_GAP = 10  # steps between lines: more than an alley
FULL_BLOCK = 5  # plots, in the smallest of the others
MOST_STRAYS = 2  # plots past such a gap: more are a field of their own
UNLIKE_SAMPLES = 1e-4  # a p-value

Numbers = dict[str, Floats]  # as FieldBook.numbers, with `y` and the book's `rows`


class Slip(NamedTuple):
    """Plots that are left out because their coordinates or their block are wrong."""

    rows: Ints  # of the book
    cause: str
    note: str


def unread_slips(book: FieldBook, rows: Ints) -> Iterator[Slip]:
    for key, name in book.roles.axes.items():
        if f"{key}_unread" in book.plots.columns:
            unread = book.plots[f"{key}_unread"][rows]
            if unread.count() > max(MOST_SLIPS * len(rows), MOST_STRAYS):
                raise unreadable(name, unread)
            if len(found := rows[unread.is_not_null().to_numpy()]):
                cells = quoted(unread.drop_nulls().unique(maintain_order=True), most=4)
                entries = _entries(book, found)
                said = f'Left out {counted(len(found), "plot")} whose "{name}" is {cells}{entries}.'
                yield Slip(found, "unreadable position", said)


def block_slips(book: FieldBook, rows: Ints) -> Iterator[Slip]:
    """A replicate of one plot, among full ones, is a mistyped name. It would count as a whole."""
    if not book.roles.blocks:
        return
    block, entry = book.numbers["block0"][rows], book.numbers["entry"][rows]
    codes, sizes = np.unique(block[~np.isnan(block)], return_counts=True)
    lone, full = codes[sizes == 1], codes[sizes > 1]
    if not (0 < len(lone) <= MOST_STRAYS and len(full) and sizes[sizes > 1].min() >= FULL_BLOCK):
        return
    column, names = book.roles.blocks[0], book.names["block0"]
    for code in lone:
        own, name = block == code, names[int(code)]
        said = f'Left out the one plot whose "{column}" is "{name}"{_entries(book, rows[own])}.'
        lacking = [other for other in full if entry[own][0] not in entry[block == other]]
        if len(lacking) == 1:
            meant = names[int(lacking[0])]
            fix = Fix(f'If it belongs in "{meant}"', {"recode": {column: {name: meant}}})
            said = Problem(said, fixes=(fix,)).as_note()
        yield Slip(rows[own], "block of one plot", said)


def by_plot(rows: Numbers, book: FieldBook, located: bool) -> tuple[Numbers, Ints]:
    """Several plants or samples of one plot become their mean. With them, each row's plot.

    Without coordinates a plot is known only if blocks and factors say all that was done to it.
    """
    roles, y, own = book.roles, rows["y"], np.arange(len(rows["y"]))
    if not (located or (roles.factors and roles.blocks and np.ptp(rows[roles.block_keys[-1]]))):
        return rows, own
    keys = [*(roles.axes if located else ()), *roles.naming]
    plot = combined([np.unique(rows[key], return_inverse=True)[1] for key in keys])
    sizes = np.bincount(plot)
    if len(sizes) == len(y) or not (located or sizes[sizes > 1].sum() > len(y) / 2):
        return rows, own
    means = {key: np.bincount(plot, rows[key]) / sizes for key in ("y", *roles.covariate_keys)}
    # Samples differ no more within plots than between them. Different traits or dates do.
    between, within = sizes @ (means["y"] - y.mean()) ** 2, ((y - means["y"][plot]) ** 2).sum()
    share = between / (between + within) if within else 1.0
    if special.betainc((len(sizes) - 1) / 2, (len(y) - len(sizes)) / 2, share) < UNLIKE_SAMPLES:
        raise InputError(
            "A plot has several rows, and they differ too much to be samples of it. If they are "
            "different traits, dates or trials, name that column in `by`.",
            *_apart(book, rows["rows"].astype(int), plot),
        )
    first = np.sort(np.unique(plot, return_index=True)[1])
    plots = {key: means[key][plot[first]] if key in means else rows[key][first] for key in rows}
    return plots, np.argsort(plot[first])[plot]


def field_of(plots: Numbers, replicate: Ints) -> FieldGrids:
    """Coordinates restart in each replicate if too many plots share a position for slips."""
    row, col = plots["row"], plots["col"]
    whole = PlotGrid.of(row, col, np.arange(len(row)))
    if _are_slips(_sharing(whole), whole) or replicate.max() >= MAX_BLOCKS:
        return FieldGrids([whole])
    members = (np.flatnonzero(replicate == code) for code in range(replicate.max() + 1))
    return FieldGrids([PlotGrid.of(row, col, own) for own in members])


def placing_slips(plots: Numbers, book: FieldBook, replicate: Ints) -> Iterator[Slip]:
    """Plots that share a position, of which nothing says which is right, or lie far off."""
    grids, rows = field_of(plots, replicate).grids, plots["rows"].astype(int)
    for grid in grids:
        if len(clashing := _sharing(grid)):
            said = _clash(book.plots[rows[clashing]], book.roles, len(grids) > 1)
            if not _are_slips(clashing, grid):
                raise _not_one_field(said, plots, book, replicate if len(grids) > 1 else None)
            yield Slip(rows[clashing], "shared position", f"{said} They are left out.")
    for key, name in book.roles.axes.items():
        if (far := _strays(plots[key])).any():
            at = listed(map(plain, np.unique(plots[key][far])))
            said = f'Left out {counted(far.sum(), "plot")} whose "{name}" is {at}'
            said += f"{_entries(book, rows[far])}, far from all the others."
            yield Slip(rows[far], "distant position", said)


def _are_slips(clashing: Ints, grid: PlotGrid) -> bool:
    return len(clashing) <= max(MOST_SLIPS * len(grid.plots), MOST_STRAYS)


def _strays(positions: Floats) -> Bools:
    """The one or two plots that lie beyond a wide gap, at either end."""
    axis, ordered = Axis(np.unique(positions)), np.sort(positions)
    if len(axis) < 3 or len(positions) * MOST_SLIPS < MOST_STRAYS:
        return np.zeros(len(positions), bool)
    low, high = ordered[MOST_STRAYS], ordered[-1 - MOST_STRAYS]
    gaps = np.flatnonzero(np.diff(axis.positions) > WIDE_GAP * axis.step)
    before, after = axis.positions[gaps], axis.positions[gaps + 1]
    below, above = before[after <= low].max(initial=-np.inf), after[before >= high]
    return np.asarray((positions <= below) | (positions >= above.min(initial=np.inf)))


def _entries(book: FieldBook, rows: Ints) -> str:
    return f" ({listed(book.plots['entry'][rows], most=3)})" if book.roles.treatments else ""


def _not_one_field(
    said: str, plots: Numbers, book: FieldBook, replicate: Ints | None
) -> InputError:
    rows = plots["rows"].astype(int)
    whole = PlotGrid.of(plots["row"], plots["col"], np.arange(len(rows)))
    places = whole.cells if replicate is None else combined([whole.cells, replicate])
    restarting = [
        Fix(f'Coordinates restart in each "{name}"', {"block": [name, *book.roles.blocks]})
        for name in book.separating(rows, whole.cells)[:1]
    ]
    fixes = [*_apart(book, rows, places), *restarting]
    # Separate trials repeat their entries. Replicates hold each once.
    if 2 * len(np.unique(plots["entry"])) > whole.size:
        fixes.reverse()
    return InputError(
        f"{said} If the file holds several trials, name their column in `by`. If coordinates "
        "restart in each replicate, name that column first in `block`.",
        *fixes,
    )


def _sharing(grid: PlotGrid) -> Ints:
    """The plots that are not alone in their cell."""
    _, cell, counts = np.unique(grid.cells, return_inverse=True, return_counts=True)
    return np.asarray(grid.plots[counts[cell] > 1])


def _clash(clashing: pl.DataFrame, roles: BookRoles, in_replicate: bool) -> str:
    places = clashing.group_by("row_label", "col_label", maintain_order=True).agg("entry")
    named = listed(
        (
            f"row {row}, column {col}" + (f" ({listed(names, most=3)})" if roles.treatments else "")
            for row, col, names in places.head(50).iter_rows()
        ),
        most=3,
    )
    within = f' in "{roles.blocks[0]}" {clashing["block0"][0]}' if in_replicate else ""
    return f"{clashing.height:,} plots share a position with another{within}: {named}."


def _apart(book: FieldBook, rows: Ints, places: Ints) -> list[Fix]:
    by = book.roles.by.typed if book.roles.by else []
    return [
        Fix(f'Analyse each "{name}" by itself', {"by": [*by, name]})
        for name in book.separating(rows, places)[:2]
    ]
