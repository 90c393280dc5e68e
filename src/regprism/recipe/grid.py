"""`stack`: a wide grid of drivers by items, as a source with a row per respondent and item."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import polars as pl

from regprism.errors import InputError
from regprism.prose import counted, quoted
from regprism.reading.names import find, folded
from regprism.reading.source import Source, Sum, all_declared, unnamed
from regprism.reading.streams import end_to_end

ITEM, RESPONDENT = "item", "respondent number"
SUMMARIES = {"net", "none of these", "sum", "total"}


@dataclass(frozen=True)
class Grid:
    items: Sequence[str]
    outcome: str
    cells: Mapping[str, Sequence[str | None]]  # a stacked column's wide column for each item

    @property
    def drivers(self) -> list[str]:
        return [name for name in self.cells if name != self.outcome]


@dataclass(frozen=True, kw_only=True)
class Stacked(Source):
    wide: Source
    grid: Grid

    def peek(self, columns: Sequence[str]) -> pl.DataFrame:
        return self._stacker(columns)(self.wide.peek(self._wide(columns)), 0)

    def collect(self, columns: Sequence[str]) -> pl.DataFrame:
        return self._stacker(columns)(self.wide.collect(self._wide(columns)), 0)

    def reduce(
        self,
        columns: Sequence[str],
        per_batch: Callable[[pl.DataFrame, int], Sum],
        merge: Callable[[Sum, Sum], Sum],
    ) -> Sum:
        after = partial(_after_stacking, self._stacker(columns), len(self.grid.items), per_batch)
        return self.wide.reduce(self._wide(columns), after, merge)

    def _wide(self, columns: Sequence[str]) -> list[str]:
        own = [name for name in columns if name not in (ITEM, RESPONDENT)]
        cells = (cell for name in own for cell in self.grid.cells.get(name, [name]) if cell)
        return list(dict.fromkeys(cells)) or [self.wide.names[0]]

    def _stacker(self, columns: Sequence[str]) -> Callable[[pl.DataFrame, int], pl.DataFrame]:
        return partial(_stack, self.grid, list(columns))


def find_grid(names: Sequence[str], pattern: str, outcome: str) -> tuple[Grid, list[str]]:
    """The grid whose columns are named like `pattern`, and its notes."""
    if pattern.count("{driver}") != 1 or pattern.count("{item}") != 1 or "{item}" not in outcome:
        raise InputError(
            "`stack` needs {driver} and {item} once each, and `y` needs {item}, as in "
            "`stack='{driver}, {item}'` `y='{item}'`."
        )
    spelled = {folded(name): name for name in names}
    found: dict[str, dict[str, str]] = {}
    outcomes: dict[str, str] = {}
    left_out: dict[str, None] = {}
    for name in names:
        readings = _readings(pattern, name)
        for driver, item in readings:
            rating = spelled.get(folded(outcome.replace("{item}", item)))
            if rating and rating != name and not SUMMARIES & {folded(driver), folded(item)}:
                item = next((each for each, cell in outcomes.items() if cell == rating), item)
                outcomes[item], found.setdefault(driver, {})[item] = rating, name
                break
        else:
            left_out |= {d if folded(d) in SUMMARIES else i: None for d, i in readings[:1]}
    if not found:
        raise InputError(
            f'No column is named like "{pattern}" with an outcome column named like "{outcome}". '
            f"The columns are {quoted(names)}."
        )
    name = outcome.replace("{item}", "").strip(" ,:;_-.") or "outcome"
    items = list(outcomes)
    # Where the outcome is a row of the grid itself, it is no driver.
    found = {d: row for d, row in found.items() if not set(row.values()) & {*outcomes.values()}}
    cells = {d: [row.get(item) for item in items] for d, row in (found | {name: outcomes}).items()}
    notes = [
        f"Stacked {counted(len(items), 'item')} by {counted(len(found), 'driver')}: a row is one "
        "respondent's view of one item, and the errors allow for a respondent's rows being alike."
    ]
    if left_out := {part: None for part in left_out if part not in outcomes}:
        notes.append(f"Left out of the grid, as a summary or with no outcome: {quoted(left_out)}.")
    return Grid(items, name, cells), notes


def stack(wide: Source, grid: Grid) -> Stacked:
    cells = {
        name: [cell and find(cell, wide.names) for cell in row] for name, row in grid.cells.items()
    }
    first = {name: next(filter(None, row)) for name, row in cells.items()}
    used = {cell for row in cells.values() for cell in row}
    others = [name for name in wide.names if name not in used]
    return Stacked(
        names=tuple(dict.fromkeys([*cells, ITEM, RESPONDENT, *others])),
        labels={name: wide.labels[name] for name in others if name in wide.labels},
        value_labels={
            **wide.value_labels,
            **{name: wide.value_labels[c] for name, c in first.items() if c in wide.value_labels},
        },
        declared={
            **wide.declared,
            **{
                name: all_declared(wide.declared.get(cell, ()) for cell in row if cell)
                for name, row in cells.items()
            },
        },
        decimal=wide.decimal,
        notes=wide.notes,
        paths=wide.paths,
        pandas=wide.pandas,
        wide=wide,
        grid=Grid(grid.items, grid.outcome, cells),
    )


def _readings(pattern: str, name: str) -> list[tuple[str, str]]:
    """(driver, item), cut at the first and at the last separator: either may hold one."""
    readings = []
    for repeat in (".+", ".+?"):
        regex = re.escape(pattern)
        for part in ("driver", "item"):
            regex = regex.replace(re.escape(f"{{{part}}}"), f"(?P<{part}>{repeat})")
        if found := re.fullmatch(regex, name, re.IGNORECASE):
            readings.append((found["driver"].strip(), found["item"].strip()))
    return readings


def _stack(grid: Grid, columns: list[str], wide: pl.DataFrame, start: int) -> pl.DataFrame:
    respondent, item = np.divmod(np.arange(wide.height * len(grid.items)), len(grid.items))
    long = {}
    for name in columns:
        if name in grid.cells:
            gap = pl.Series([None] * wide.height)
            parts = [unnamed(wide[cell]) if cell else gap for cell in grid.cells[name]]
            long[name] = end_to_end(parts)[item * wide.height + respondent]
        elif name == ITEM:
            long[name] = pl.Series(grid.items)[item]
        elif name == RESPONDENT:
            long[name] = pl.Series(start + respondent + 1)
        else:
            long[name] = wide[name][respondent]
    return pl.DataFrame(long)


def _after_stacking(
    stacker: Callable[[pl.DataFrame, int], pl.DataFrame],
    items: int,
    per_batch: Callable[[pl.DataFrame, int], Sum],
    wide: pl.DataFrame,
    start: int,
) -> Sum:
    return per_batch(stacker(wide, start), start * items)
