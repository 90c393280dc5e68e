"""Columns that are no answer to a question: ids, weights, and a survey tool's own metadata."""

import re

import numpy as np
import polars as pl

from regprism.codebook import vocabulary
from regprism.codebook.meaning import Kind
from regprism.codebook.seen import FEW, Seen
from regprism.codebook.wording import words_of
from regprism.reading.codes import StoredCells
from regprism.reading.names import folded
from regprism.reading.source import Source

_IDS = {*vocabulary.IDS.split()} | {
    who + what for who in vocabulary.PEOPLE.split() for what in ("id", "no", "nr", "num", "number")
}
AN_ID = "named as an id"
_ROW_NUMBERS = {*vocabulary.ROW_NUMBERS.split()}
_DESIGN = {*vocabulary.DESIGN.split()}
_WEIGHT = re.compile(vocabulary.WEIGHTS)
# How Qualtrics marks a response that was made while trying the survey out.
_PREVIEWS = {
    "status": {"survey preview", "survey test", "offline survey preview", "1", "2", "9", "17"},
    "distributionchannel": {"preview", "test"},
}


def metadata_in(source: Source) -> set[str]:
    letters = {
        name: {"".join(words_of(text)) for text in (name, source.labels.get(name, name))}
        for name in source.names
    }

    def named(pattern: str) -> set[str]:
        return {n for n, texts in letters.items() if any(re.fullmatch(pattern, t) for t in texts)}

    sure = named(vocabulary.METADATA)
    if len(sure) < 2:
        return sure
    marks = {name for name in source.names if name.startswith(("Points - ", "Feedback - "))}
    return sure | marks | named(vocabulary.METADATA_IN_EXPORTS)


def may_keep_books(name: str) -> bool:
    """Whether the name alone makes the column worth a look as a weight or an id."""
    return any(word in _IDS or _WEIGHT.fullmatch(word) for word in words_of(name))


def bookkeeping(seen: Seen, source: Source) -> tuple[Kind, str] | None:
    """An id, a weight, a date or a part of the design, and why."""
    label = words_of(source.labels.get(seen.name, ""))
    found = _bookkeeping(seen, source, words_of(seen.name) or (seen.name,))
    return found or (
        _bookkeeping(seen, source, label) if 0 < len(label) < 4 and label != ("weight",) else None
    )


def _bookkeeping(seen: Seen, source: Source, words: tuple[str, ...]) -> tuple[Kind, str] | None:
    name, values = seen.name, seen.values
    if name == source.weight:
        return "weight", "the file is weighted by it"
    if name in source.index or re.fullmatch(r"__index_level_\d+__|Unnamed: 0[.\d]*", name):
        return "id", "the index of a data frame"
    if (
        words[-1] in ("date", "year")
        and ((values[-1:] > 1900) & ((values[-1:] < 2100) | (words[-1] == "date"))).any()
    ):
        return "date", "named as a date"
    varied = seen.many or len(values) + len(seen.words) > FEW
    if _IDS & {*words, "".join(words)} and varied and seen.whole:
        return "id", AN_ID
    if seen.words.total() > seen.counts.sum() or name in source.value_labels:
        return None
    if {*words} <= _IDS | _ROW_NUMBERS and words != ("level",):
        return "id", AN_ID
    if varied and seen.whole and _counts_up(seen.cells):
        return "id", "counts the rows"
    plainly_a_weight = words in (("weight",), ("wt",), ("wgt",))
    if plainly_a_weight or (any(map(_WEIGHT.fullmatch, words)) and not seen.whole):
        return "weight", "named as a weight"
    if words[-1] in _DESIGN or (words[0] in _DESIGN and {*words} <= _DESIGN | _IDS | _ROW_NUMBERS):
        return "id", "named as a part of the sample's design"
    return None


def previews(source: Source) -> dict[str, list[str]]:
    """By column, the values that mark Qualtrics' previews. None, if every row is one."""
    marks = {name: _PREVIEWS[folded(name)] for name in source.names if folded(name) in _PREVIEWS}
    if not marks or not {"responseid", "recordeddate"} & {*map(folded, source.names)}:
        return {}
    held = source.reduce(list(marks), _values_in, _together)
    found = {name: sorted(v for v in held[name] if v.lower() in marks[name]) for name in marks}
    if any(values and len(values) == len(held[name]) for name, values in found.items()):
        return {}
    return next(({name: values} for name, values in found.items() if values), {})


def _values_in(frame: pl.DataFrame, start: int) -> dict[str, set[str]]:
    return {
        each.name: {*StoredCells(each.unique(), ".").spelled.drop_nulls().head(FEW)}
        for each in frame
    }


def _together(earlier: dict[str, set[str]], later: dict[str, set[str]]) -> dict[str, set[str]]:
    return {name: values | later[name] for name, values in earlier.items()}


def _counts_up(cells: pl.Series) -> bool:
    if not cells.dtype.is_numeric():
        return False
    steps = np.diff(cells.drop_nulls().cast(pl.Float64).to_numpy())
    return bool((steps > 0).all() and np.median(steps) <= 2)
