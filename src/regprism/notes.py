"""Notes that say where a report puts them.

A plain string is a note that could change the result, and is always printed. These are strings
too, so they pass through whatever gathers notes.
"""

from collections.abc import Iterable


class Note(str):
    aside = False  # only the appendix has it
    table = ""  # the tidy table beside which it stands
    missing: tuple[str, ...] = ()  # what was asked for, and is not in the results
    why = ""  # in a few words, for the client
    base = ""  # a sentence for the cover, on who is in


def aside(text: str, table: str = "") -> Note:
    """A note that changes no result. Given a tidy table's name, it stands beside that table."""
    note = Note(text)
    note.aside, note.table = True, table
    return note


def left_out(text: str, names: Iterable[str], why: str) -> Note:
    """A note on drivers, traits, waves or trials that were asked for. The body names them.

    >>> left_out('"q4" has gaps in 80% of rows.', ["Parking"], "too few answers").missing
    ('Parking',)
    """
    note = Note(text)
    note.missing, note.why = tuple(names), why
    return note


def filtered(text: str, base: str) -> Note:
    """A note on which rows were kept. The cover and the base repeat `base`."""
    note = Note(text)
    note.aside, note.base = True, base
    return note


def marked(note: str) -> Note:
    """Any note, with the marks that it has."""
    return note if isinstance(note, Note) else Note(note)


def reworded(note: str, text: str) -> Note:
    """Other words, with the same marks."""
    new = Note(text)
    vars(new).update(vars(marked(note)))
    return new
