"""One trait in one trial: which plots count, and how they lie."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import polars as pl

from regprism.errors import Fix, InputError
from regprism.numerics import Floats, Ints
from regprism.numerics.field.design import TrialDesign
from regprism.numerics.field.factorial import Factorial, combined
from regprism.numerics.field.grid import Axis, Field, PlotGrid
from regprism.prose import counted, listed, plain, quoted
from regprism.trials.book.fieldbook import FieldBook
from regprism.trials.book.roles import Roles
from regprism.trials.layout.places import MAX_BLOCKS, Numbers, by_plot, field_of
from regprism.trials.layout.strata import Randomisation, Stratum

MIN_PLOTS = 4
LARGEST_VALUE = 1e100  # so that squares stay finite
MAX_CELLS = 20_000  # rows x columns, empty cells too
MAX_EFFECTS = 5_000  # entries, blocks, whole plots and empty cells together
MAX_COMBINATIONS = 2_000  # of the levels of `entry` and `factors`
MAX_LINES = 2_000  # rows, or columns
MAX_SPAN = 10_000  # from the first line to the last, in steps between neighbours


@dataclass(frozen=True, kw_only=True)
class Trial:
    roles: Roles
    book_plots: pl.DataFrame
    rows: Ints  # there, of the plots analysed, in the file's order
    design: TrialDesign
    located: bool  # otherwise the field is a line of plots in no order, and has no trend
    levels: list[list[str]]  # of each treatment, by code
    treatments: Sequence[Ints]  # each plot's level of each
    doses: dict[int, Floats]  # the levels as numbers, of the treatments that have them
    factorial: Factorial | None  # with several treatments, or doses
    strata: list[Stratum]  # they are in `design` only after `with_strata`
    absent: list[str]  # entries that have no plot to analyse
    covariate_means: Floats
    dropped: dict[str, int]  # rows, by why
    samples: int  # the rows that these plots are the means of

    @classmethod
    def of(cls, book: FieldBook, rows: Ints, trait: str) -> "Trial":
        roles = book.roles
        sown = {key: values[rows] for key, values in book.numbers.items()}
        sown |= {"y": book.values(trait, rows), "rows": rows.astype(float)}
        measured = ~np.isnan(sown["y"])
        located = bool(roles.axes and np.isfinite(sown["row"] + sown["col"])[measured].any())
        usable, dropped = _usable(sown, book, trait, located)
        plots = by_plot(usable, book, located)
        y, kept = plots["y"], plots["rows"].astype(int)
        if len(y) < MIN_PLOTS:
            raise _too_few(len(y), dropped)
        if np.abs(y).max() > LARGEST_VALUE or np.ptp(y) < 1 / LARGEST_VALUE:
            problem = "is the same in every plot" if np.ptp(y) == 0 else "is too large or too small"
            raise InputError(f'"{trait}" {problem} ({plain(y.max())}), so it cannot be analysed.')

        levels, treatments, doses = [], [], {}
        for number, key in enumerate(roles.treatment_keys):
            present, codes = np.unique(plots[key].astype(int), return_inverse=True)
            levels.append([book.names[key][code] for code in present])
            treatments.append(codes)
            if key in book.doses and len(present) > 2:
                doses[number] = book.doses[key][present]
        blocks = [np.zeros(len(y), int)]
        for key in roles.block_keys:  # block 1 of one replicate is not block 1 of the next
            blocks.append(combined([blocks[-1], plots[key].astype(int)]))
        blocks = blocks[1:] or blocks
        covariates = np.array([plots[key] for key in roles.covariate_keys]).reshape(-1, len(y)).T
        means = covariates.mean(axis=0)
        # Rounding must not leave a constant covariate with a spread.
        centred = np.where(np.ptp(covariates, axis=0) > 0, covariates - means, 0.0)
        line = PlotGrid.of(np.zeros(len(y)), np.arange(len(y), dtype=float), np.arange(len(y)))
        field = field_of(plots, book, blocks[0]) if located else Field([line])
        design = TrialDesign(y, combined(treatments), blocks, centred, field)
        _check_size(design, roles, located)
        factorial = _factorial(design, treatments, roles) if len(levels) > 1 or doses else None
        strata = Randomisation(roles, treatments, design, field if located else None).strata()
        lost = np.setdiff1d(sown["entry"][~np.isnan(sown["entry"])], plots["entry"]).astype(int)
        return cls(
            roles=roles,
            book_plots=book.plots,
            rows=kept,
            design=design,
            located=located,
            levels=levels,
            treatments=treatments,
            doses=doses,
            factorial=factorial,
            strata=strata,
            absent=[book.entries[k] for k in lost if book.entries[k] not in book.fillers],
            covariate_means=means,
            dropped=dropped,
            samples=len(usable["y"]),
        )

    def with_strata(self, strata: list[Stratum]) -> "Trial":
        errors = [stratum.units for stratum in strata if stratum.df > 0]
        design = replace(self.design, strata=errors)
        _check_size(design, self.roles, self.located)
        return replace(self, design=design, strata=strata)

    @cached_property
    def plots(self) -> pl.DataFrame:
        return self.book_plots[self.rows]

    @property
    def entries(self) -> list[str]:
        return self.levels[0]

    @property
    def replication(self) -> Ints:
        return np.bincount(self.treatments[0])

    @property
    def raw_means(self) -> Floats:
        return np.bincount(self.treatments[0], self.design.y) / self.replication

    @property
    def restarts(self) -> bool:
        """Whether each replicate has coordinates of its own."""
        return len(self.design.field.grids) > 1

    def place(self, plot: int) -> str:
        """A plot in words: what it was given, and where it lies."""
        named, roles = self.plots.row(plot, named=True), self.roles
        blocks = " / ".join(named[key] for key in roles.block_keys)
        where = [f"block {blocks}"] if blocks and (self.restarts or not self.located) else []
        if self.located:
            where.append(f"row {named['row_label']}, column {named['col_label']}")
        treatment = ":".join(named[key] for key in roles.treatment_keys)
        return " in ".join(filter(None, [treatment, ", ".join(where)]))

    def lines(self) -> tuple[list[str], list[str], list[int]]:
        """The names of the field's rows and columns, and each plot's cell, counted row by row.

        Replicates with coordinates of their own lie one below another.
        """
        plots, kept = self.book_plots, self.rows

        def named(key: str, chosen: Ints) -> list[str]:
            return list(map(str, plots[key][kept[chosen]].to_list()))

        replicate = self.design.blocks[0] if self.restarts else 0
        _, row = np.unique(plots["row"].to_numpy()[kept], return_inverse=True)
        _, in_row, i = np.unique(replicate * len(kept) + row, True, True)
        _, in_col, j = np.unique(plots["col"].to_numpy()[kept], True, True)
        rows, cols = named("row_label", in_row), named("col_label", in_col)
        if self.restarts:
            rows = [f"{b}: {r}" for b, r in zip(named("block0", in_row), rows, strict=True)]
        return rows, cols, (i * len(cols) + j).tolist()


def _usable(
    sown: Numbers, book: FieldBook, trait: str, located: bool
) -> tuple[Numbers, dict[str, int]]:
    needed = {"y": trait, **book.roles.described}
    unfit = {
        f'without "{name}"': np.isnan(sown[key])
        for key, name in needed.items()
        if located or key not in book.roles.axes
    }
    if book.fillers:
        unfit[f"of fillers ({quoted(book.fillers, most=3)})"] = book.is_filler(sown["entry"])
    kept, dropped = np.ones(len(sown["y"]), bool), {}
    for why, found in unfit.items():
        if count := int((kept & found).sum()):
            kept, dropped[why] = kept & ~found, count
    if kept.sum() < MIN_PLOTS:
        raise _too_few(int(kept.sum()), dropped)
    return {key: values[kept] for key, values in sown.items()}, dropped


def _too_few(count: int, dropped: dict[str, int]) -> InputError:
    gaps = listed(f"{count:,} {why}" for why, count in dropped.items())
    return InputError(
        f"Only {counted(count, 'plot')} can be used{f' (not {gaps})' if gaps else ''}, and a "
        f"trial needs at least {MIN_PLOTS}."
    )


def _factorial(design: TrialDesign, treatments: Sequence[Ints], roles: Roles) -> Factorial:
    def without(name: str) -> Fix:
        kept = [each for each in roles.treatments if each != name]
        options = {
            "factors": [each for each in roles.factors if each != name],
            "main_plot": [each for each in roles.main_plot if each != name],
            "strips": [] if name in roles.strips else roles.strips,
        }
        entry = {"entry": kept[0] if kept else None} if name == roles.treatments[0] else {}
        return Fix(f'Leave "{name}" out', options | entry)

    replicates = design.blocks[0]
    for name, codes in zip(roles.treatments, treatments, strict=True):
        if combined([replicates, codes]).max() == replicates.max():
            why = "has a single level"
            if codes.max():
                why = f'never changes within a "{roles.blocks[0]}", so it is confounded with them'
            raise InputError(f'"{name}" {why}, and cannot be tested.', without(name), column=name)
    first = np.unique(design.entry, return_index=True)[1]
    factorial = Factorial(np.transpose(treatments)[first])
    if (count := int(np.prod(factorial.shape, dtype=float))) > MAX_COMBINATIONS:
        raise InputError(
            f"The levels of {quoted(roles.treatments)} make {count:,} combinations, and the limit "
            f"is {MAX_COMBINATIONS:,}. A measured amount belongs in `covariates`.",
            without(roles.treatments[-1]),
        )
    if not factorial.is_connected:
        raise InputError(
            f"{quoted(roles.treatments)} are not crossed: too few of their combinations have a "
            "plot for their effects to be told apart.",
            without(roles.treatments[-1]),
        )
    return factorial


def _check_size(design: TrialDesign, roles: Roles, located: bool) -> None:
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
