"""A selection in each segment, as the runner takes it."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
import polars as pl

from regprism.errors import InputError, Problem
from regprism.notes import aside
from regprism.options.selection import SelectionOptions
from regprism.prose import counted, grouped, quoted
from regprism.runner import Part, Parts, why_failed
from regprism.trials.selection.choice import Selection
from regprism.trials.selection.tables import response_table, selection_table
from regprism.trials.selection.values import TraitValues

TABLES = {"selection": selection_table, "response": response_table}


def select(options: SelectionOptions, seed: int, parts: Parts[Any]) -> dict[str, Part[None]]:
    """A selection in each segment. One in which there is none says why, and the rest go on."""
    groups: Mapping[str, list[TraitValues]] = grouped(
        (part.contribution.group_in(key.segment), part.contribution)
        for key, part in parts.done.items()
    )
    made, errors = dict[str, Part[None]](), list[InputError]()
    for segment, traits in groups.items():
        try:
            made[segment] = _part(Selection.of(traits, options, seed), options)
        except InputError as error:
            errors.append(_with_failures(error, parts))
            made[segment] = Part({}, None, [f"There is no selection. {why_failed(error)}"])
    if len(errors) == len(groups):
        raise errors[0]
    return made


def _with_failures(error: InputError, parts: Parts[Any]) -> InputError:
    """A trait that is lacking has its own cause."""
    why = next(iter(parts.failed.items()), None)
    failed = [Problem(f'Not analysed: "{parts.name(why[0])}". {why[1]}')] if why else []
    return InputError.of([*failed, *error.problems])


def _part(selection: Selection, options: SelectionOptions) -> Part[None]:
    tables = {name: partial(tabulate, selection) for name, tabulate in TABLES.items()}
    again = partial(_table_again, selection.traits, selection.seed)
    return Part(tables, None, list(_notes(selection, options)), scenario=again)


def _table_again(
    traits: Sequence[TraitValues], seed: int, asked: tuple[str, SelectionOptions]
) -> pl.DataFrame:
    name, options = asked
    return TABLES[name](Selection.of(traits, options, seed))


def _notes(selection: Selection, options: SelectionOptions) -> Iterator[str]:
    advancing = int(selection.advances.sum())
    if options.index and not options.keep:
        yield "A tenth of the candidates advance; `keep` sets another number."
    if selection.keep and advancing < selection.keep:
        can = counted(advancing, "candidate")
        yield f"There is room for {selection.keep:,} to advance, but only {can} can."
    if shown := [
        t.name for t, counts in zip(selection.traits, selection.counted, strict=True) if not counts
    ]:
        yield aside(f"Shown, but with no weight and no limit: {quoted(shown)}.", "selection")
    if not np.any(selection.weights):
        yield aside("Nothing ranks the entries, so the index and the rank are null.", "selection")
    yield aside("Checks do not compete, so they have no rank and no chance.", "selection")
