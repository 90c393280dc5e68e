"""One trait in one trial: which plots count, and how they lie."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import polars as pl

from regprism.errors import Fix, InputError
from regprism.numerics import Floats, Ints
from regprism.numerics.field.design import TrialDesign
from regprism.numerics.field.factorial import Factorial, combined
from regprism.numerics.field.grid import Axis, FieldGrids, PlotGrid
from regprism.prose import counted, listed, plain, quoted
from regprism.trials.book.fieldbook import FieldBook
from regprism.trials.book.roles import BookRoles
from regprism.trials.book.traits import Trait
from regprism.trials.layout.places import (
    MAX_BLOCKS,
    Numbers,
    Slip,
    block_slips,
    by_plot,
    field_of,
    placing_slips,
    unread_slips,
)
from regprism.trials.layout.strata import Randomisation, Stratum

MIN_PLOTS = 4
NO_LEVEL = "none"  # of a factor that is left blank for the control
LARGEST_VALUE = 1e100  # so that squares stay finite
MAX_CELLS = 20_000  # rows x columns, empty cells too
MAX_EFFECTS = 5_000  # entries, blocks, whole plots and empty cells together
MAX_COMBINATIONS = 2_000  # of the levels of `entry` and `factors`
MAX_LINES = 2_000  # rows, or columns
MAX_SPAN = 10_000  # from the first line to the last, in steps between neighbours


@dataclass(frozen=True, kw_only=True)
class Trial:
    roles: BookRoles
    book_plots: pl.DataFrame
    rows: Ints  # there, of the plots analysed, in the file's order
    values: Floats  # by plot, in the trait's units
    design: TrialDesign  # on the scale of the analysis
    located: bool  # otherwise the field is a line of plots in no order, and has no trend
    levels: list[list[str]]  # of each treatment, by code
    treatments: Sequence[Ints]  # each plot's level of each
    block_keys: list[list[str]]  # what names a block, for each of the design's `blocks`
    doses: dict[int, Floats]  # the crossed levels as numbers, of the treatments that have them
    factorial: Factorial | None  # with several treatments, or doses
    strata: list[Stratum]  # they are in `design` only after `with_strata`
    absent: list[str]  # entries that have no plot to analyse
    covariate_means: Floats
    n_sown: int  # rows
    dropped: dict[str, int]  # those with a gap, and fillers, by why
    slips: list[Slip]
    samples: Ints  # the rows of the book that these plots are the means of
    plot_of_sample: Ints

    @classmethod
    def of(cls, book: FieldBook, rows: Ints, trait: str, aside: Collection[int] = ()) -> "Trial":
        """From those rows of the book, less those that are set `aside`."""
        roles = book.roles
        sown = {key: values[rows] for key, values in book.numbers.items()}
        sown |= {"y": book.values(trait, rows), "rows": rows.astype(float)}
        sown |= _with_blank_controls(sown, book)
        measured = ~np.isnan(sown["y"])
        located = bool(roles.axes and np.isfinite(sown["row"] + sown["col"])[measured].any())
        slips = [*unread_slips(book, rows[measured]), *block_slips(book, rows)]
        usable, dropped = _usable(sown, book, trait, located, aside, slips)
        plots, plot_of_sample = by_plot(usable, book, located)
        if located and (found := list(placing_slips(plots, book, _blocks(plots, roles)[0][0]))):
            misplaced = np.isin(plots["rows"], np.concatenate([slip.rows for slip in found]))
            kept = ~misplaced[plot_of_sample]
            usable, slips = {key: own[kept] for key, own in usable.items()}, slips + found
            plots, plot_of_sample = by_plot(usable, book, located)
        _check_values(plots["y"], trait, dropped)

        levels, treatments, amounts = [], [], {}
        for number, key in enumerate(roles.treatment_keys):
            present, codes = np.unique(plots[key].astype(int), return_inverse=True)
            names = [*book.names[key], NO_LEVEL]
            levels.append([names[code] for code in present])
            treatments.append(codes)
            if key in book.doses:
                amounts[number] = np.append(book.doses[key], np.nan)[present]
        y = Trait.of(book, trait, int(rows[0])).transformation.forward(plots["y"])
        blocks, block_keys = _blocks(plots, roles)
        covariates = np.array([plots[key] for key in roles.covariate_keys]).reshape(-1, len(y)).T
        means = covariates.mean(axis=0)
        # Rounding must not leave a constant covariate with a spread.
        centred = np.where(np.ptp(covariates, axis=0) > 0, covariates - means, 0.0)
        line = PlotGrid.of(np.zeros(len(y)), np.arange(len(y), dtype=float), np.arange(len(y)))
        field = field_of(plots, blocks[0]) if located else FieldGrids([line])
        design = TrialDesign(y, combined(treatments), blocks, centred, field)
        if len(blocks) == 2 and len(block_keys[1]) == 1 and _are_complete(blocks[1], design.entry):
            design = replace(design, fixed_blocks=2)
        _check_size(design, roles, located)
        factorial, doses = None, {}
        if len(levels) > 1 or len(amounts.get(0, ())) > 2:
            factorial = _factorial(design, treatments, roles)
            crossed = ~factorial.controls[design.entry]
            doses = {k: own[np.unique(treatments[k][crossed])] for k, own in amounts.items()}
        elif book.families:
            design = replace(design, family=_families(levels[0], book.families))
        lost = np.setdiff1d(sown["entry"][~np.isnan(sown["entry"])], plots["entry"]).astype(int)
        return cls(
            roles=roles,
            book_plots=book.plots,
            rows=plots["rows"].astype(int),
            values=plots["y"],
            design=design,
            located=located,
            levels=levels,
            treatments=treatments,
            block_keys=block_keys,
            doses={k: own for k, own in doses.items() if len(own) > 2 and not np.isnan(own).any()},
            factorial=factorial,
            strata=Randomisation(roles, treatments, design, field if located else None).strata(),
            absent=[book.entries[k] for k in lost if book.entries[k] not in book.fillers],
            covariate_means=means,
            n_sown=len(rows),
            dropped=dropped,
            slips=slips,
            samples=usable["rows"].astype(int),
            plot_of_sample=plot_of_sample,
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
        return np.bincount(self.treatments[0], self.values) / self.replication

    @cached_property
    def crossed_levels(self) -> list[list[str]]:
        """`levels`, less those of a factorial's controls."""
        if not self.factorial:
            return self.levels
        crossed = ~self.factorial.controls[self.design.entry]
        both = zip(self.levels, self.treatments, strict=True)
        return [[names[code] for code in np.unique(codes[crossed])] for names, codes in both]

    @property
    def controls(self) -> list[str]:
        """The entries that stand outside a factorial's cross."""
        crossed = set(self.crossed_levels[0])
        return [name for name in self.entries if name not in crossed]

    @property
    def restarts(self) -> bool:
        """Whether each replicate has coordinates of its own."""
        return len(self.design.field.grids) > 1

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


def _with_blank_controls(sown: Numbers, book: FieldBook) -> Numbers:
    """An untreated control has no dose or timing. Its blank is a level, past those with names."""
    filled = {}
    for key in book.roles.treatment_keys[1:]:
        entry, blank = sown["entry"], np.isnan(sown[key])
        untreated = blank & ~np.isin(entry, entry[~blank]) & (not blank.all())
        if len(np.unique(entry[untreated & ~np.isnan(entry)])) == 1:
            filled[key] = np.where(untreated, len(book.names[key]), sown[key])
    return filled


def _usable(
    sown: Numbers,
    book: FieldBook,
    trait: str,
    located: bool,
    aside: Collection[int],
    slips: Sequence[Slip],
) -> tuple[Numbers, dict[str, int]]:
    needed = {"y": trait, **book.roles.described}
    unfit = {
        f'without "{name}"': np.isnan(sown[key])
        for key, name in needed.items()
        if located or key not in book.roles.axes
    }
    if book.fillers:
        unfit[f"of fillers ({quoted(book.fillers, most=3)})"] = book.is_filler(sown["entry"])
    # These have notes of their own.
    kept = ~np.isin(sown["rows"], [*aside, *(row for slip in slips for row in slip.rows)])
    dropped = {}
    for why, found in unfit.items():
        if count := int((kept & found).sum()):
            kept, dropped[why] = kept & ~found, count
    if kept.sum() < MIN_PLOTS:
        raise _too_few(int(kept.sum()), dropped)
    return {key: values[kept] for key, values in sown.items()}, dropped


def _check_values(y: Floats, trait: str, dropped: dict[str, int]) -> None:
    if len(y) < MIN_PLOTS:
        raise _too_few(len(y), dropped)
    if np.abs(y).max() > LARGEST_VALUE or np.ptp(y) < 1 / LARGEST_VALUE:
        problem = "is the same in every plot" if np.ptp(y) == 0 else "is too large or too small"
        raise InputError(f'"{trait}" {problem} ({plain(y.max())}), so it cannot be analysed.')


def _blocks(plots: Numbers, roles: BookRoles) -> tuple[list[Ints], list[list[str]]]:
    """Each level of blocks by plot, and the keys that name it.

    Block 1 of one replicate is not block 1 of the next. But where the last two columns meet in
    single plots, as rows and columns do, they are crossed.
    """

    def codes(keys: Sequence[str]) -> Ints:
        return combined([np.zeros(len(plots["y"]), int), *(plots[key].astype(int) for key in keys)])

    keys = roles.block_keys
    naming = [keys[: level + 1] for level in range(len(keys))] or [[]]
    if len(keys) > 1 and codes(keys).max() + 1 == len(plots["y"]):
        across = [*keys[:-2], keys[-1]]
        if 2 * (codes(across).max() + 1) <= len(plots["y"]):
            naming[-1] = across
    return [codes(own) for own in naming], naming


def _are_complete(blocks: Ints, treatment: Ints) -> bool:
    """Whether each block has room for every treatment: random effects would recover nothing."""
    return bool(np.median(np.bincount(blocks)) > treatment.max())


def _families(entries: Sequence[str], families: Mapping[str, str]) -> Ints | None:
    """An entry without a family is one by itself. None unless some are related, and some not."""
    names = [f"of {families[name]}" if name in families else f"is {name}" for name in entries]
    found, codes = np.unique(names, return_inverse=True)
    return codes if 1 < len(found) < len(entries) else None


def _too_few(count: int, dropped: dict[str, int]) -> InputError:
    gaps = listed(f"{count:,} {why}" for why, count in dropped.items())
    return InputError(
        f"Only {counted(count, 'plot')} can be used{f' (not {gaps})' if gaps else ''}, and a "
        f"trial needs at least {MIN_PLOTS}."
    )


def _factorial(design: TrialDesign, treatments: Sequence[Ints], roles: BookRoles) -> Factorial:
    def without(name: str) -> Fix:
        kept = [each for each in roles.treatments if each != name]
        options = {
            "factors": [each for each in roles.factors if each != name] or None,
        }
        if name in roles.main_plot:
            options["main_plot"] = [each for each in roles.main_plot if each != name] or None
        if name in roles.strips:
            options["strips"] = None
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
    factorial = Factorial.of(np.transpose(treatments)[first])
    if (count := int(np.prod(factorial.shape, dtype=float))) > MAX_COMBINATIONS:
        raise InputError(
            f"The levels of {quoted(roles.treatments)} make {count:,} combinations, and the limit "
            f"is {MAX_COMBINATIONS:,}. A measured amount belongs in `covariates`.",
            without(roles.treatments[-1]),
        )
    if min(factorial.shape) < 2 or not factorial.is_connected:
        raise InputError(
            f"{quoted(roles.treatments)} are not crossed: too few of their combinations have a "
            "plot for their effects to be told apart.",
            without(roles.treatments[-1]),
        )
    return factorial


def _check_size(design: TrialDesign, roles: BookRoles, located: bool) -> None:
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
