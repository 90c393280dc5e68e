"""From a source's columns to the usable rows of x, y and weights."""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from regprism.analyses.options import Options
from regprism.analyses.poly.timeline import Timeline, holds_times, read_times
from regprism.analyses.segments import segment_rows
from regprism.codebook.cleaning import Cleaning
from regprism.errors import InputError
from regprism.numerics import Floats, Ints
from regprism.numerics.polynomial.points import Points
from regprism.prose import counted, listed, plain
from regprism.reading.names import find
from regprism.reading.source import Source
from regprism.recipe.rows import read_rows

LARGEST_VALUE = 1e60  # so that the product of a weight and two values is still a float
WHOLE = ""  # the name of the only segment, without `by`


@dataclass(frozen=True)
class Recipe:
    """Which columns play which part, and how they are read. `predict` replays it."""

    y: str
    x: str
    weights: str | None
    by: str | None
    cleaning: Cleaning
    y_label: str
    x_label: str
    timeline: Timeline | None = None


@dataclass(frozen=True)
class Observations:
    points: Points
    rows: Ints  # positions in the data
    times: pl.Series | None  # x as it was given, if it is a date or time
    n_dropped: int


def recipe_for(source: Source, y: str, x: str, weights: str | None, options: Options) -> Recipe:
    y, x = find(y, source.names), find(x, source.names)
    weights, by = (
        None if name is None else find(name, source.names) for name in (weights, options["by"])
    )
    if y == x or (by and by in (y, x, weights)):
        raise InputError(f'Column "{by if y != x else x}" has two roles. Give each its own column.')
    y_label, x_label = (source.labels.get(name) or name for name in (y, x))
    return Recipe(y, x, weights, by, Cleaning.of(source, options, [y, x]), y_label, x_label)


def observe(source: Source, recipe: Recipe) -> tuple[Recipe, dict[str, Observations], list[str]]:
    """The recipe with its timeline, each segment's observations, and notes."""
    frame, positions, notes = read(source, recipe, recipe.y, recipe.weights)
    times = frame[recipe.x] if frame[recipe.x].dtype.is_temporal() else None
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
    if times is not None:
        recipe = replace(recipe, timeline=Timeline.of(times.filter(usable)))
        notes.append(f'"{recipe.x}" is counted in {recipe.timeline}.')
    x, y = x_in(frame, recipe), frame[recipe.y].to_numpy()

    def of_rows(rows: Ints | slice) -> Observations:
        kept = usable[rows]
        if not kept.all():
            rows = np.flatnonzero(kept) if isinstance(rows, slice) else rows[kept]
        # Copies, as tables are built later, when the caller's arrays may have changed.
        points = Points(x[rows].copy(), y[rows].copy(), weights[rows])
        given = None if times is None else times[rows]
        return Observations(points, positions[rows], given, len(kept) - len(points))

    if recipe.by is None:
        return recipe, {WHOLE: of_rows(slice(None))}, notes
    segments = segment_rows(frame[recipe.by])
    return recipe, {name: of_rows(rows.to_numpy()) for name, rows in segments.items()}, notes


def read(
    source: Source, recipe: Recipe, *others: str | None
) -> tuple[pl.DataFrame, Ints, list[str]]:
    """x, the segment and other numeric columns, cleaned; the rows' positions; and notes."""
    given = source.collect([recipe.x])[recipe.x]
    dated = recipe.timeline is not None or holds_times(given)
    numeric = [name for name in dict.fromkeys([None if dated else recipe.x, *others]) if name]
    rows = read_rows(source, recipe.cleaning, numeric, [recipe.by] if recipe.by else [])
    columns = rows.frame.to_dict()
    for name in numeric:
        _check_numbers(columns[name])
    positions = rows.positions if columns else np.arange(len(given))
    if dated:
        columns[recipe.x] = read_times(given[positions], recipe.cleaning)
    return pl.DataFrame(columns), positions, rows.notes


def x_in(frame: pl.DataFrame, recipe: Recipe) -> Floats:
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
    if negative := int(np.count_nonzero(weights < 0)):
        raise InputError(
            f'Column "{name}" is negative in {counted(negative, "row")}, down to '
            f"{plain(np.nanmin(weights))}. A weight must be 0 or more; if that is a code for "
            "no value, pass it to --na."
        )
    if ((weights > 0) & (weights < 1 / LARGEST_VALUE)).any():
        raise InputError(f'Column "{name}" has weights under {1 / LARGEST_VALUE:g}. Set them to 0.')
    return weights


def _check_numbers(column: pl.Series) -> None:
    if column.dtype.is_temporal():
        raise InputError(f'Column "{column.name}" holds dates or times, which only x may.')
    largest = float(np.nanmax(np.abs(column.to_numpy()), initial=0))
    if largest and not 1 / LARGEST_VALUE <= largest <= LARGEST_VALUE:
        raise InputError(
            f'The largest value in "{column.name}" has size {largest:.3g}, and must be between '
            f"{1 / LARGEST_VALUE:g} and {LARGEST_VALUE:g}. Change its unit or, if that value "
            "means no answer, pass it to --na."
        )
