"""Rows that share a place: samples of one plot, coordinates that restart, or a mistake."""

import numpy as np
import polars as pl
from scipy import special

from regprism.errors import Fix, InputError
from regprism.numerics import Floats, Ints
from regprism.numerics.field.factorial import combined
from regprism.numerics.field.grid import Field, PlotGrid
from regprism.prose import listed
from regprism.trials.book.fieldbook import FieldBook
from regprism.trials.book.roles import Roles

MAX_BLOCKS = 1_000
RESTART_SHARE = 0.25  # of the plots share a position, if coordinates restart rather than slip
UNLIKE_SAMPLES = 1e-4  # a p-value

Numbers = dict[str, Floats]  # as FieldBook.numbers, with `y` and the book's `rows`


def by_plot(rows: Numbers, book: FieldBook, located: bool) -> Numbers:
    """Several plants or samples of one plot become their mean.

    Without coordinates a plot is known only if blocks and factors say all that was done to it.
    """
    roles, y = book.roles, rows["y"]
    if not (located or (roles.factors and roles.blocks and np.ptp(rows[roles.block_keys[-1]]))):
        return rows
    keys = [*(roles.axes if located else ()), *roles.naming]
    plot = combined([np.unique(rows[key], return_inverse=True)[1] for key in keys])
    sizes = np.bincount(plot)
    if len(sizes) == len(y) or not (located or sizes[sizes > 1].sum() > len(y) / 2):
        return rows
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
    return {key: means[key][plot[first]] if key in means else rows[key][first] for key in rows}


def field_of(plots: Numbers, book: FieldBook, replicate: Ints) -> Field:
    row, col = plots["row"], plots["col"]
    grids = [whole := PlotGrid.of(row, col, np.arange(len(row)))]
    if len(_sharing(whole)) > RESTART_SHARE * len(row) and replicate.max() < MAX_BLOCKS:
        grids = [
            PlotGrid.of(row, col, np.flatnonzero(replicate == k))
            for k in range(replicate.max() + 1)
        ]
    for grid in grids:
        if len(clashing := _sharing(grid)):
            rows, roles = plots["rows"].astype(int), book.roles
            said = _clash(book.plots[rows[clashing]], roles, len(grids) > 1)
            if len(clashing) <= RESTART_SHARE * len(grid.plots):
                raise InputError(f"{said} Correct the coordinates.")
            places = combined([whole.cells, replicate]) if len(grids) > 1 else whole.cells
            restarting = [
                Fix(f'Coordinates restart in each "{name}"', {"block": [name, *roles.blocks]})
                for name in book.separating(rows, whole.cells)[:1]
            ]
            fixes = [*_apart(book, rows, places), *restarting]
            # Separate trials repeat their entries. Replicates hold each once.
            if 2 * len(np.unique(plots["entry"])) > whole.size:
                fixes.reverse()
            raise InputError(
                f"{said} If the file holds several trials, name their column in `by`. If "
                "coordinates restart in each replicate, name that column first in `block`.",
                *fixes,
            )
    return Field(grids)


def _sharing(grid: PlotGrid) -> Ints:
    """The plots that are not alone in their cell."""
    _, cell, counts = np.unique(grid.cells, return_inverse=True, return_counts=True)
    return np.asarray(grid.plots[counts[cell] > 1])


def _clash(clashing: pl.DataFrame, roles: Roles, in_replicate: bool) -> str:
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
