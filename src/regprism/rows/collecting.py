"""All the rows at once, cleaned, for the analyses that need more than sums."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from regprism.errors import InputError
from regprism.notes import filtered
from regprism.prose import counted, listed, set_off
from regprism.reading.codes import shown
from regprism.reading.source import Array, Source
from regprism.rows.cleaning import Cleaning
from regprism.rows.tallies import Tally, blanked_notes, stray_problems


@dataclass(frozen=True)
class CleanRows:
    frame: pl.DataFrame  # Float64 with null gaps (dates stay dates), and String
    positions: Array  # of its rows in the source, from 0
    notes: list[str]


def read_rows(
    source: Source, cleaning: Cleaning, numeric: Sequence[str], text: Sequence[str] = ()
) -> CleanRows:
    """The rows that meet `where`. Stray words and infinities in `numeric` columns are refused."""
    source = source.naming(name for name in text if name not in numeric)
    raw = source.collect(list(dict.fromkeys([*numeric, *text, *cleaning.filters])))
    cleaning.refuse_unmet(cleaning.unmet(raw), source)
    positions, notes = np.arange(raw.height), cleaning.notes
    if cleaning.where:
        positions = positions[cleaning.kept(raw)]
        notes.append(where_note(cleaning, len(positions), raw.height))
        raw = raw[positions]
    blanked: Tally = Counter()
    strays: Tally = Counter()
    columns = {name: cleaning.text(raw[name]) for name in text}
    for name in numeric:
        if raw[name].dtype in (pl.Date, pl.Datetime, pl.Time):
            columns[name] = raw[name]
            continue
        read = cleaning.numbers(raw[name])
        refuse_infinities({name: int(np.isinf(read.values).sum())})
        columns[name] = pl.Series(read.values, nan_to_null=True).cast(pl.Float64)
        blanked += read.blanked
        strays += read.strays
    refuse_strays(strays)
    return CleanRows(pl.DataFrame(columns), positions, notes + blanked_notes(blanked))


def where_note(cleaning: Cleaning, kept: int, total: int, of_people: bool = False) -> str:
    """If the rows are people, those picked by an id or a contact are not named."""
    if not kept:
        raise InputError(f"No row meets `where`: {listed(c.typed for c in cleaning.where)}.")
    typed, words, secret = [], [], list[str]()
    for condition in cleaning.where:
        if of_people and condition.singles_out:
            some = counted(len(condition.codes), "chosen value")
            chosen = f"{'not ' if condition.sign == '!=' else ''}among {some}"
            typed.append(f"{condition.column} is {chosen}")
            words.append(f"{set_off(condition.label)} is {chosen}")
            secret += map(shown, condition.codes)
        else:
            typed.append(condition.typed)
            words.append(condition.in_words(cleaning.value_labels.get(condition.column, {})))
    rows = f"{kept:,} of {counted(total, 'row')}"
    base = f"Only where {listed(words)} ({rows})."
    return filtered(f"Kept the {rows} where {listed(typed)}.", base, secret)


def refuse_infinities(counts: Mapping[str, int]) -> None:
    for name, count in counts.items():
        if count:
            raise InputError(
                f'Column "{name}" holds an infinite value in {counted(count, "row")}. '
                "Correct those cells, or leave them empty.",
                column=name,
            )


def refuse_strays(strays: Tally) -> None:
    if strays:
        raise InputError.of(stray_problems(strays))
