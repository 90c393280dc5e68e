"""One trait in one trial: which plots count, and how they lie."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import polars as pl

from regprism.errors import Fix, InputError
from regprism.numerics import Floats, Ints
from regprism.numerics.field.design import Design
from regprism.numerics.field.factorial import Factorial, combined
from regprism.numerics.field.grid import Field, Grid
from regprism.prose import counted, listed, plain, quoted
from regprism.trials.book.fieldbook import FieldBook
from regprism.trials.book.limits import MAX_COMBINATIONS, check_size
from regprism.trials.book.places import Numbers, by_plot, field_of
from regprism.trials.book.roles import Roles
from regprism.trials.book.strata import Layout, Stratum
from regprism.trials.book.wording import FieldMap

MIN_PLOTS = 4
LARGEST_VALUE = 1e100  # so that squares stay finite


@dataclass(frozen=True, kw_only=True)
class Trial:
    book_plots: pl.DataFrame
    rows: Ints  # there, of the plots analysed, in the file's order
    design: Design
    located: bool  # otherwise the field is a line of plots in no order, and has no trend
    levels: list[list[str]]  # of each treatment, by code
    treatments: Sequence[Ints]  # each plot's level of each
    doses: dict[int, Floats]  # the levels as numbers, of the treatments that have them
    factorial: Factorial | None  # with several treatments, or doses
    strata: list[Stratum]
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
        line = Grid.of(np.zeros(len(y)), np.arange(len(y), dtype=float), np.arange(len(y)))
        field = field_of(plots, book, blocks[0]) if located else Field([line])
        design = Design(y, combined(treatments), blocks, centred, field)
        check_size(design, roles, located)
        factorial = _factorial(design, treatments, roles) if len(levels) > 1 or doses else None
        strata = Layout(roles, treatments, design, field if located else None).strata()
        if errors := [stratum.units for stratum in strata if stratum.df > 0]:
            design = replace(design, strata=errors)
            check_size(design, roles, located)
        lost = np.setdiff1d(sown["entry"][~np.isnan(sown["entry"])], plots["entry"]).astype(int)
        return cls(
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

    def field_map(self, roles: Roles) -> FieldMap | None:
        if not self.located:
            return None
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
        cells, shape = (i * len(cols) + j).tolist(), self.design.field.grids[0].shape
        down, across = roles.axes.get("row", ""), roles.axes.get("col", "")
        return FieldMap(down, across, rows, cols, cells, shape, self.restarts)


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


def _factorial(design: Design, treatments: Sequence[Ints], roles: Roles) -> Factorial:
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
