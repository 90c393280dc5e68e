"""Doubtful values: where each lies, its likely cause, and whether the leader depends on it."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import polars as pl

from regprism.numerics import Floats, Ints
from regprism.prose import counted
from regprism.trials.book.fieldbook import FieldBook
from regprism.trials.book.traits import Trait
from regprism.trials.layout.places import Slip
from regprism.trials.ranking import Ranking

MOST_NAMED = 8  # in a note
MOST_REFITS = 3  # to settle whether the leader depends on a value
NEAR = 1.6  # a corrected value is within this factor of the expected: under half a decade
COLUMNS = {
    "record": pl.Int64,
    "entry": pl.String,
    "value": pl.Float64,
    "expected": pl.Float64,
    "cause": pl.String,
    "impossible": pl.Boolean,
    "set_aside": pl.Boolean,
    "misplaced": pl.Boolean,
    "place": pl.String,
    "block": pl.String,
}


@dataclass(frozen=True, kw_only=True)
class Suspect:
    book_row: int
    record: int  # the row of the data, from 1
    entry: str
    value: float
    expected: float  # NaN where it is the position that is in doubt
    cause: str
    impossible: bool
    misplaced: bool  # it is its coordinates or its block that are wrong
    set_aside: bool
    place: str  # in words
    block: str | None
    row: Any
    col: Any
    shift: float  # of its entry's mean, were it treated the other way; on the analysis scale

    def __str__(self) -> str:
        return f"{self.value:g} ({' in '.join(filter(None, [self.entry, self.place]))})"


@dataclass(frozen=True)
class Doubts:
    """Of one trait in one trial, by row of the book."""

    book: FieldBook
    trait: str
    rows: Ints  # all of the trial's
    expected: Mapping[int, float]  # in the trait's units
    impossible: frozenset[int]

    @classmethod
    def before_fit(cls, book: FieldBook, rows: Ints, trait: str) -> "Doubts":
        outliers = Trait.of(book, trait, int(rows[0])).outliers
        own = rows[np.isin(rows, list(outliers))].tolist() if outliers else []
        impossible = frozenset(row for row in own if outliers[row].impossible)
        return cls(book, trait, rows, {row: outliers[row].expected for row in own}, impossible)

    def adding(self, expected: Mapping[int, float]) -> "Doubts":
        """With the outliers of a fit."""
        return replace(self, expected={**expected, **self.expected})

    @property
    def aside(self) -> set[int]:
        """As `set_aside` asks. Of several traits, a record goes only where it is in doubt."""
        book, records = self.book, self.book.options.set_aside.records
        doubtful = list(self.expected)
        if records and len(book.roles.traits) == 1:
            doubtful += self.rows[np.isin(book.positions[self.rows] + 1, list(records))].tolist()
        return {row for row in doubtful if book.sets_aside(row, row in self.impossible)}

    def suspects(self, aside: set[int], slips: Sequence[Slip] = ()) -> list[Suspect]:
        causes = {row: slip.cause for slip in slips for row in slip.rows.tolist()}
        listed = sorted({*self.expected, *aside, *causes})
        if not listed:
            return []
        book, y = self.book, self.book.values(self.trait, self.rows)
        entries, found = book.numbers["entry"][self.rows], []
        counts = np.bincount(
            entries[~np.isnan(y + entries)].astype(int), minlength=len(book.entries)
        )
        trait = Trait.of(book, self.trait, listed[0])
        forward = trait.transformation.forward
        values = y[np.searchsorted(self.rows, listed)].tolist()
        for row, value, plot in zip(listed, values, book.plots[listed].to_dicts(), strict=True):
            expected = math.nan if row in causes else self.expected.get(row, math.nan)
            if math.isnan(value) or plot["entry"] is None:
                continue
            miss = (
                float(forward(value) - forward(expected)) / counts[int(book.numbers["entry"][row])]
            )
            cause = causes.get(row) or cause_of(value, expected)
            if trait.offered and row in self.expected and row not in {*causes, *self.impossible}:
                cause = "skewed trait"
            found.append(
                Suspect(
                    book_row=row,
                    record=int(book.positions[row]) + 1,
                    entry=plot["entry"],
                    value=value,
                    expected=expected,
                    cause=cause,
                    impossible=row in self.impossible,
                    misplaced=row in causes,
                    set_aside=row in aside or row in causes,
                    shift=miss if row in aside else -miss,
                    **_position(plot, book),
                )
            )
        return found


def cause_of(value: float, expected: float) -> str:
    """The likeliest slip of the hand.

    >>> [cause_of(value, 5200) for value in (51600, 0, 9999, 160, 8100)]
    ['slipped decimal', 'lost plot written as 0', 'code for no value', 'dropped digit', 'unknown']
    """
    if math.isnan(expected):
        return "as asked"
    if value == 0:
        return "lost plot written as 0"
    if set(f"{abs(value):g}") <= {"9", "."} and (abs(value) >= 99 or value < 0):
        return "code for no value"
    if value < 0 < expected:
        return "wrong sign" if 1 / NEAR < -value / expected < NEAR else "code for no value"
    if value < 0 or expected <= 0:
        return "unknown"
    decades = math.log10(value / expected)
    if round(decades) and abs(decades - round(decades)) < math.log10(NEAR):
        return "slipped decimal"
    return (
        "dropped digit"
        if value < 10 ** math.floor(math.log10(expected)) < expected / 1.5
        else "unknown"
    )


def notes_on_suspects(suspects: Sequence[Suspect]) -> Iterator[str]:
    """Slips in the coordinates have notes of their own."""
    doubted = [suspect for suspect in suspects if not suspect.misplaced]
    for aside, fate in ((True, "Set aside {}"), (False, "Flagged {} as outlying, and kept")):
        if own := [suspect for suspect in doubted if suspect.set_aside == aside]:
            named = "; ".join(map(str, own[:MOST_NAMED]))
            more = "; and more" if len(own) > MOST_NAMED else ""
            yield f"{fate.format(counted(len(own), 'value'))}: {named}{more}."


def suspects_table(
    suspects: Sequence[Suspect],
    ranking: Ranking,
    shares: Floats,
    leader_if_reversed: Callable[[int], str] | None = None,
) -> pl.DataFrame:
    """`shares` has, by entry, how much of a shift in its mean in one trial reaches its estimate.

    That holds the variances as they are. Where it gives another leader, `leader_if_reversed` may
    settle it by a new fit: it takes a suspect's place among them.
    """
    changes = [ranking.changes_leader(s.entry, s.shift, shares) for s in suspects]
    if leader_if_reversed:
        for place in [k for k, change in enumerate(changes) if change][:MOST_REFITS]:
            changes[place] = leader_if_reversed(place) != ranking.entries[ranking.order[0]]
    columns = {name: [getattr(suspect, name) for suspect in suspects] for name in COLUMNS}
    table = pl.DataFrame(columns, COLUMNS)
    table = table.insert_column(7, pl.Series("changes_leader", changes, pl.Boolean))
    for axis in ("row", "col"):
        labels = pl.Series(axis, [getattr(suspect, axis) for suspect in suspects])
        table = table.with_columns(labels.cast(pl.Int64) if labels.dtype == pl.Null else labels)
    return table


def _position(plot: Mapping[str, Any], book: FieldBook) -> dict[str, Any]:
    roles = book.roles
    block = " / ".join(filter(None, (plot[key] for key in roles.block_keys))) or None
    at = {key: plot[f"{key}_label"] if key in roles.axes else None for key in ("row", "col")}
    where = [f"block {block}"] if block else []
    for key, word in (("row", "row"), ("col", "column")):
        if (label := plot.get(f"{key}_unread") or at[key]) is not None:
            where.append(f"{word} {label}")
    factors = zip(roles.treatments[1:], roles.treatment_keys[1:], strict=True)
    where += [f"{book.labels[name]} {plot[key]}" for name, key in factors if plot[key]]
    return {"place": ", ".join(where), "block": block, **at}
