"""What was found, by outcome and segment: tables that stack, and notes that merge."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, Generic, NamedTuple, TypeVar, cast

import numpy as np
import polars as pl

from regprism.disclosure import Census
from regprism.notes import left_out, reworded
from regprism.progress import tracked
from regprism.prose import grouped, named, quoted
from regprism.result import TableOrRecipe, Tables

Labels = TypeVar("Labels")

EVERYONE = ""  # the one segment of a call without `by`
UNFIT = "could not be analysed"


class Key(NamedTuple):
    outcome: str
    segment: str


@dataclass(frozen=True)
class Part(Generic[Labels]):
    """What was found for one outcome in one segment. It must pickle."""

    tables: Mapping[str, TableOrRecipe]
    labels: Labels  # plain data: what its report needs besides the tables
    notes: Sequence[str] = ()
    model: Any = None  # what `predict` needs
    scenario: Callable[[Any], pl.DataFrame] | None = None  # a table for another supposition
    contribution: Any = None  # what `Runner.combine` needs
    late_notes: Callable[[], Sequence[str]] = tuple  # on tables that are made when asked for

    def __post_init__(self) -> None:
        if not isinstance(self.tables, Tables):
            object.__setattr__(self, "tables", Tables(dict(self.tables), pandas=False))

    @property
    def all_notes(self) -> list[str]:
        return [*self.notes, *self.late_notes()]

    def table(self, name: str) -> pl.DataFrame:
        """One of its tables, with null for NaN."""
        return self.stored(name).fill_nan(None)

    def stored(self, name: str) -> pl.DataFrame:
        return cast(Tables, self.tables).stored(name)

    def with_table(self, name: str, table: TableOrRecipe) -> "Part[Labels]":
        return replace(self, tables=cast(Tables, self.tables).with_table(name, table))


@dataclass(frozen=True)
class Prepared(Generic[Labels]):
    """One outcome, ready to be fitted in each segment. A fit may raise InputError."""

    segments: Mapping[str, Callable[[], Part[Labels]]]
    notes: Sequence[str] = ()
    # For figures that need every segment's, such as p-values adjusted for their number.
    compare: Callable[[dict[str, Part[Labels]]], dict[str, Part[Labels]]] = dict
    parallel: bool = False  # the fits are small, and may run side by side
    inferred: Mapping[str, Any] = field(default_factory=dict)  # options that spell out a guess
    census: Census | None = None  # where small groups are to be kept out of reports


@dataclass(frozen=True)
class Parts(Generic[Labels]):
    """All that a report or a prediction is given."""

    done: Mapping[Key, Part[Labels]]
    failed: Mapping[Key, str]  # why; a whole outcome fails under EVERYONE
    keys: Mapping[str, str]  # the columns that tell the parts apart, by their field of Key
    common_notes: Mapping[str, Sequence[str]]  # by outcome, those that hold in every segment
    censuses: Mapping[str, Census]  # by outcome
    overall: "Parts[Labels] | None" = None  # with `by`, everyone together
    combined: Mapping[str, Part[Any]] = field(default_factory=dict)  # all outcomes', by segment
    called: Mapping[str, str] = field(default_factory=dict)  # by outcome, in a report

    @property
    def first(self) -> Part[Labels]:
        return next(iter((self.done or cast(Parts[Labels], self.overall).done).values()))

    @property
    def outcomes(self) -> list[str]:
        return list(dict.fromkeys(key.outcome for key in self.done))

    @property
    def notes(self) -> list[str]:
        alike = grouped((why, key) for key, why in self.failed.items())
        return [
            *_merged(self.common_notes),
            *_merged({self.name(key): part.all_notes for key, part in self.done.items()}),
            *_merged({name: part.notes for name, part in self.combined.items()}),
            *(self._not_analysed(keys, why) for why, keys in alike.items()),
        ]

    def _not_analysed(self, keys: Sequence[Key], why: str) -> str:
        """The note names the columns, for the analyst. The body has their labels."""
        shown = (key._replace(outcome=self.called.get(key.outcome, key.outcome)) for key in keys)
        said = f"Not analysed: {quoted(map(self.name, keys), most=50)}. {why}"
        return left_out(said, map(self.name, shown), UNFIT)

    @property
    def tables(self) -> dict[str, TableOrRecipe]:
        names = dict.fromkeys(name for part in self.done.values() for name in part.tables)
        joint = self._joint.tables if self.combined else {}
        return {**joint, **{name: partial(self.stored, name) for name in names}}

    @property
    def _joint(self) -> "Parts[Any]":
        done = {Key("", segment): part for segment, part in self.combined.items()}
        return Parts(done, {}, {"segment": "segment"} if any(self.combined) else {}, {}, {})

    def segments_of(self, outcome: str) -> dict[str, Part[Labels]]:
        return {key.segment: part for key, part in self.done.items() if key.outcome == outcome}

    def name(self, key: Key) -> str:
        """Empty if there is only one part."""
        return ", ".join(filter(None, (getattr(key, each) for each in self.keys)))

    def table(self, name: str) -> pl.DataFrame:
        """Every part's table of that name, end to end."""
        return self.stored(name).fill_nan(None)

    def stored(self, name: str) -> pl.DataFrame:
        having = [key for key, part in self.done.items() if name in part.tables]
        if self.combined and not having:
            return self._joint.stored(name)
        return self.stacked(
            {k: self.done[k].stored(name) for k in tracked("Making the tables", having)}
        )

    def scenario(self, supposed: Any) -> pl.DataFrame:
        """Every part's, end to end."""
        if self.combined:
            return self._joint.scenario(supposed)
        return self.stacked({k: p.scenario(supposed) for k, p in self.done.items() if p.scenario})

    def stacked(self, tables: Mapping[Key, pl.DataFrame]) -> pl.DataFrame:
        """One table from each part's, led by the columns that tell them apart."""
        if not self.keys:
            return next(iter(tables.values()))
        named = pl.DataFrame(
            pl.Series(column, [getattr(key, each) for key in tables], pl.String)
            for each, column in self.keys.items()
        )
        part = np.repeat(np.arange(len(tables)), [table.height for table in tables.values()])
        return named[part].hstack(pl.concat(tables.values(), how="diagonal_relaxed"))


def _merged(notes: Mapping[str, Iterable[str]]) -> list[str]:
    """Each note once, led by the parts that it applies to unless that is all of them."""
    about = grouped((note, name) for name, own in notes.items() for note in dict.fromkeys(own))
    return [
        note if len(names) == len(notes) else _only_in(names, note) for note, names in about.items()
    ]


def _only_in(parts: Sequence[str], note: str) -> str:
    led = reworded(note, f"In {quoted(parts, most=20)}: {note}")
    led.why = f"in {named(parts, 3)}: {led.why}"
    return led
