"""Notes that say where a report puts them.

A plain string is a note that could change the result, and is always printed. These are strings
too, so they pass through whatever gathers notes.
"""

import re
from collections.abc import Iterable


class Note(str):
    aside = False  # only the appendix has it
    table = ""  # the tidy table beside which it stands
    missing: tuple[str, ...] = ()  # what was asked for, and is not in the results
    why = ""  # in a few words, for the client
    secret: tuple[str, ...] = ()  # what the user typed, and a report must not repeat in the call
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


def filtered(text: str, base: str, secret: Iterable[str] = ()) -> Note:
    """A note on which rows were kept. The cover and the base repeat `base`."""
    note = Note(text)
    note.aside, note.base, note.secret = True, base, tuple(secret)
    return note


def discreet(text: str, secret: Iterable[str]) -> Note:
    """A note that counts what an option names, since that is one person's id or words."""
    note = Note(text)
    note.secret = tuple(secret)
    return note


def masked(call: str, notes: Iterable[str]) -> str:
    """
    >>> masked("--where id!=17 --seed 170", [discreet("Left out 1 row.", ["17"])])
    '--where id!=... --seed 170'
    """
    for word in (word for note in notes for word in marked(note).secret if word):
        call = re.sub(rf"(?<![\w.]){re.escape(word)}(?![\w.])", "...", call, flags=re.IGNORECASE)
    return call


def marked(note: str) -> Note:
    """Any note, with the marks that it has."""
    return note if isinstance(note, Note) else Note(note)


def reworded(note: str, text: str) -> Note:
    """Other words, with the same marks."""
    new = Note(text)
    vars(new).update(vars(marked(note)))
    return new
