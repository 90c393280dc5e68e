"""What is fitted: the curve that was asked for, and the usable rows of x, y and weights."""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from regprism.analyses.poly.options import PolyOptions
from regprism.analyses.poly.recipe.timeline import Timeline
from regprism.errors import Fix, InputError
from regprism.numerics import Bools, Floats, Ints
from regprism.numerics.polynomial import Form
from regprism.numerics.polynomial.points import Points
from regprism.prose import counted, listed, plain
from regprism.reading.names import find
from regprism.reading.source import Source
from regprism.rows.cleaning import Cleaning
from regprism.rows.collecting import CleanRows, read_rows
from regprism.rows.segments import Segmenting
from regprism.runner import EVERYONE

LARGEST_VALUE = 1e60  # so that the product of a weight and two values is still a float


@dataclass(frozen=True)
class PolyRequest:
    degree: int | None
    terms: tuple[int, ...]
    form: Form
    slope: float
    confidence: float

    @classmethod
    def of(cls, options: PolyOptions) -> "PolyRequest":
        degree = max(options.terms, default=None) if options.degree is None else options.degree
        return cls(degree, options.terms, options.form, options.slope, options.confidence)


@dataclass(frozen=True)
class PolyRecipe:
    """Which columns play which part, and how they are read. `predict` replays it."""

    y: str
    x: str
    weights: str | None
    by: Segmenting | None
    request: PolyRequest
    cleaning: Cleaning
    y_label: str
    x_label: str
    timeline: Timeline | None = None


@dataclass(frozen=True)
class SegmentPoints:
    """One segment's usable rows."""

    recipe: PolyRecipe
    points: Points
    rows: Ints  # positions in the data
    times: pl.Series | None  # x as it was given, if it is a date or time
    n_dropped: int
    job_rows: int  # of all the segments


def recipe_for(source: Source, options: PolyOptions) -> PolyRecipe:
    y, x = find(options.y, source.names), find(options.x, source.names)
    weights = None if options.weights is None else find(options.weights, source.names)
    by = Segmenting.of(options.by, source)
    for name in (y, x, weights):
        if y == x or (by and name in by.typed):
            raise InputError(f'Column "{name}" has two roles. Give each its own.', column=name)
    y_label, x_label = (source.labels.get(name) or name for name in (y, x))
    return PolyRecipe(
        y,
        x,
        weights,
        by,
        PolyRequest.of(options),
        Cleaning.of(source, options, [y, x]),
        y_label,
        x_label,
    )


@dataclass(frozen=True)
class PolyData:
    """The rows that meet `where`, read once for the segments and for everyone together."""

    recipe: PolyRecipe
    rows: CleanRows
    weights: Floats
    usable: Bools
    segment_names: pl.Series | None

    @classmethod
    def of(cls, source: Source, recipe: PolyRecipe) -> "PolyData":
        rows, names = read(source, recipe, recipe.y, recipe.weights)
        frame, notes = rows.frame, rows.notes
        usable = np.ones(frame.height, bool)
        if gaps := {column.name: column.null_count() for column in frame if column.has_nulls()}:
            for name in gaps:
                usable &= frame[name].is_not_null().to_numpy()
            where = listed(f'"{name}" ({count:,})' for name, count in gaps.items())
            notes.append(f"Left out {counted(int((~usable).sum()), 'row')} with a gap in {where}.")
        weights = weights_in(frame, recipe.weights)
        if weightless := int(np.count_nonzero(usable & (weights == 0))):
            usable &= weights > 0
            notes.append(f'Left out {counted(weightless, "row")} where "{recipe.weights}" is 0.')
        if not usable.any():
            raise InputError(" ".join([f'No row has both "{recipe.y}" and "{recipe.x}".', *notes]))
        if frame[recipe.x].dtype.is_temporal():
            recipe = replace(recipe, timeline=Timeline.of(frame[recipe.x].filter(usable)))
            notes.append(f'"{recipe.x}" is counted in {recipe.timeline}.')
        return cls(recipe, rows, weights, usable, names)

    def segments(self, segmented: bool) -> tuple[dict[str, SegmentPoints], list[str]]:
        """Each segment's observations, and notes."""
        recipe, frame, names = self.recipe, self.rows.frame, self.segment_names
        x, y = x_in(frame, recipe), frame[recipe.y].to_numpy()

        def of_rows(rows: Ints | slice) -> SegmentPoints:
            kept = self.usable[rows]
            if not kept.all():
                rows = np.flatnonzero(kept) if isinstance(rows, slice) else rows[kept]
            # Copies, as tables are built later, when the caller's arrays may have changed.
            points = Points(x[rows].copy(), y[rows].copy(), self.weights[rows])
            times = frame[recipe.x][rows] if recipe.timeline else None
            positions = self.rows.positions[rows]
            return SegmentPoints(recipe, points, positions, times, len(kept) - len(points), len(x))

        notes = list(self.rows.notes)
        if not segmented or recipe.by is None or names is None:
            return {EVERYONE: of_rows(slice(None))}, notes
        if unnamed := names.null_count():
            notes.append(
                f'No segment has the {counted(unnamed, "row")} with a gap in "{recipe.by}".'
            )
        groups = recipe.by.rows(names)
        return {name: of_rows(rows.to_numpy()) for name, rows in groups.items()}, notes


def read(
    source: Source, recipe: PolyRecipe, *others: str | None
) -> tuple[CleanRows, pl.Series | None]:
    """x and other numeric columns, cleaned; and each row's segment."""
    given = source.collect([recipe.x])[recipe.x]
    dated = recipe.timeline is not None or recipe.cleaning.holds_dates(given)
    numeric = [name for name in dict.fromkeys([None if dated else recipe.x, *others]) if name]
    rows = read_rows(source, recipe.cleaning, numeric)
    columns = rows.frame.to_dict()
    for name in numeric:
        _check_numbers(columns[name])
    positions = rows.positions if columns else np.arange(len(given))
    if dated:
        columns[recipe.x] = recipe.cleaning.dates(given[positions])
    by = recipe.by
    names = by.read(source, recipe.cleaning)[positions] if by else None
    return CleanRows(pl.DataFrame(columns), positions, rows.notes), names


def x_in(frame: pl.DataFrame, recipe: PolyRecipe) -> Floats:
    column = frame[recipe.x]
    if recipe.timeline:
        return recipe.timeline.count(column)
    if column.dtype.is_temporal():
        raise InputError(f'Column "{recipe.x}" must hold numbers, as it did in the fit, not dates.')
    return column.to_numpy()


def weights_in(frame: pl.DataFrame, name: str | None) -> Floats:
    if name is None:
        return np.ones(frame.height)
    weights = frame[name].to_numpy(writable=True)
    if len(negative := weights[weights < 0]):
        raise InputError(
            f'Column "{name}" is negative in {counted(len(negative), "row")}, down to '
            f"{plain(negative.min())}. A weight must be 0 or more.",
            Fix("Those are codes for no value", {"na": {name: np.unique(negative)[:20].tolist()}}),
            Fix("Fit without weights", {"weights": None}),
            column=name,
        )
    if ((weights > 0) & (weights < 1 / LARGEST_VALUE)).any():
        raise InputError(
            f'Column "{name}" has weights under {1 / LARGEST_VALUE:g}. Set them to 0.', column=name
        )
    return weights


def _check_numbers(column: pl.Series) -> None:
    name = column.name
    if column.dtype.is_temporal():
        raise InputError(f'Column "{name}" holds dates or times, which only `x` may.', column=name)
    values = column.to_numpy()
    largest = float(np.nanmax(np.abs(values), initial=0))
    if largest and not 1 / LARGEST_VALUE <= largest <= LARGEST_VALUE:
        huge = np.unique(values[np.abs(values) > LARGEST_VALUE]).tolist()
        fixes = [Fix("That is a code for no value", {"na": {name: huge}})] if len(huge) == 1 else []
        raise InputError(
            f'The largest value in "{name}" has size {largest:.3g}, and must be between '
            f"{1 / LARGEST_VALUE:g} and {LARGEST_VALUE:g}. Change its unit.",
            *fixes,
            column=name,
        )
