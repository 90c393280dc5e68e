"""`stack`: a wide grid of drivers by items, as a source with a row per respondent and item."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import polars as pl

from regprism.reading.names import find
from regprism.reading.source import Source, Sum, all_declared, unnamed
from regprism.reading.streams import end_to_end

ITEM, RESPONDENT = "item", "respondent number"


@dataclass(frozen=True)
class Grid:
    items: Sequence[str]
    outcome: str
    cells: Mapping[str, Sequence[str | None]]  # a stacked column's wide column for each item
    labels: Mapping[str, str]  # of the stacked columns

    @property
    def drivers(self) -> list[str]:
        return [name for name in self.cells if name != self.outcome]


@dataclass(frozen=True, kw_only=True)
class Stacked(Source):
    wide: Source
    grid: Grid

    def naming(self, columns: Iterable[str]) -> "Stacked":
        return replace(self, wide=self.wide.naming(self._wide(list(columns))))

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
        wide = self.wide if self.doubts else replace(self.wide, doubts={})
        return wide.reduce(self._wide(columns), after, merge)

    def _wide(self, columns: Sequence[str]) -> list[str]:
        own = [name for name in columns if name not in (ITEM, RESPONDENT)]
        cells = (cell for name in own for cell in self.grid.cells.get(name, [name]) if cell)
        return list(dict.fromkeys(cells)) or [self.wide.names[0]]

    def _stacker(self, columns: Sequence[str]) -> Callable[[pl.DataFrame, int], pl.DataFrame]:
        return partial(_stack, self.grid, list(columns))


def stack(wide: Source, grid: Grid) -> Stacked:
    cells = {
        name: [cell and find(cell, wide.names) for cell in row] for name, row in grid.cells.items()
    }
    rows = {name: list(filter(None, row)) for name, row in cells.items()}
    used = {cell for row in rows.values() for cell in row}
    names = tuple(
        dict.fromkeys([*cells, ITEM, RESPONDENT, *(n for n in wide.names if n not in used)])
    )
    given = {name: wide.labels[name] for name in wide.renamed if name not in used}
    codes = {
        name: {
            code: text
            for cell in row[::-1]
            for code, text in wide.value_labels.get(cell, {}).items()
        }
        for name, row in rows.items()
    }
    changed: dict[str, Any] = {
        "names": names,
        "labels": {n: t for n, t in wide.labels.items() if n not in {*used, *cells}}
        | {**grid.labels, **given},
        "renamed": frozenset(given),
        "value_labels": {**wide.value_labels, **{name: own for name, own in codes.items() if own}},
        "declared": {
            **wide.declared,
            **{
                n: all_declared(wide.declared.get(cell, ()) for cell in row)
                for n, row in rows.items()
            },
        },
    }
    return Stacked(**wide.described | changed, wide=wide, grid=replace(grid, cells=cells))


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
