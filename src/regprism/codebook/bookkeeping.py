"""Columns that are no answer to a question: ids, weights, and a survey tool's own metadata."""

import re
from operator import or_

import numpy as np
import polars as pl

from regprism.codebook.meaning import Kind, KindReason
from regprism.codebook.profile import FEW, Frequencies
from regprism.codebook.wording import without_digits
from regprism.prose import grouped
from regprism.reading.codes import StoredCells
from regprism.reading.names import folded
from regprism.reading.source import Source
from regprism.words import ENGLISH, Lexicon

SHORT_LABEL = 3  # words; a longer one is a question, whatever it mentions
_FRAME_INDEX = re.compile(r"__index_level_\d+__|Unnamed: 0[.\d]*")
_TIMER = re.compile(r"(?i)q\w*time")  # as LimeSurvey names the seconds spent on a question


def metadata_in(source: Source, lexicon: Lexicon) -> set[str]:
    """Some names count only in a file that has several of the sure ones."""
    texts = [
        (name, text)
        for name in source.names
        for text in {without_digits(name), without_digits(source.labels.get(name, name))}
    ]
    sure = {
        name
        for name, text in texts
        if lexicon.says(text, "metadata") or lexicon.mentions(text, "tool_record")
    }
    if len(sure) < 2:
        return sure
    prefixes = tuple(f"{word} - " for word in lexicon.phrases("tool_prefix"))
    marks = {name for name in source.names if name.startswith(prefixes) or _TIMER.fullmatch(name)}
    return sure | marks | {name for name, text in texts if lexicon.says(text, "tool_column")}


def may_keep_books(name: str) -> bool:
    """Whether the name alone makes the column worth a look as a weight or an id."""
    return ENGLISH.mentions(name, "id", "weight", "weight_part")


def bookkeeping(
    seen: Frequencies, source: Source, lexicon: Lexicon
) -> tuple[Kind, KindReason] | None:
    """An id, a weight, a date or a part of the design, by its name or else its short label."""
    if seen.name == source.weight:
        return "weight", KindReason.FILE_WEIGHT
    if seen.name in source.index or _FRAME_INDEX.fullmatch(seen.name):
        return "id", KindReason.ROW_NUMBERS
    label = without_digits(source.labels.get(seen.name, ""))
    telling = 0 < len(label.split()) <= SHORT_LABEL and not lexicon.says(label, "weight")
    found = _by_name(seen, without_digits(seen.name) or seen.name, source, lexicon)
    return found or (_by_name(seen, label, source, lexicon) if telling else None)


def _by_name(
    seen: Frequencies, name: str, source: Source, lexicon: Lexicon
) -> tuple[Kind, KindReason] | None:
    parts, top = name.split() or [name], seen.values[-1] if len(seen.values) else 0
    varied = seen.many or len(seen.values) + len(seen.words) > FEW
    if top > 1900 and lexicon.says(parts[-1], "date", *(["year"] if top < 2100 else [])):
        return "date", KindReason.NAMED_DATE
    if varied and seen.whole and (lexicon.mentions(name, "id") or lexicon.says(name, "person_id")):
        return "id", KindReason.NAMED_ID
    if seen.words.total() > seen.counts.sum() or seen.name in source.value_labels:
        return None
    if all(ENGLISH.says(part, "id", "row_number") for part in parts):
        return "id", KindReason.NAMED_ID
    if varied and seen.whole and _counts_up(seen.cells):
        return "id", KindReason.ROW_NUMBERS
    if lexicon.says(name, "weight") or (not seen.whole and lexicon.mentions(name, "weight_part")):
        return "weight", KindReason.NAMED_WEIGHT
    design = [ENGLISH.says(part, "design") for part in parts]
    if design[-1] or (design[0] and all(ENGLISH.says(p, "id", "row_number") for p in parts[1:])):
        return "id", KindReason.NAMED_DESIGN
    return None


def previews(source: Source) -> dict[str, list[str]]:
    """By column, the values that mark a survey tool's previews. None, if every row is one."""
    if not any(ENGLISH.says(name, "beside_previews") for name in source.names):
        return {}
    marks = grouped(folded(each).partition(" = ")[::2] for each in ENGLISH.phrases("previews"))
    names = [name for name in source.names if folded(name) in marks]
    held = grouped(sorted(source.reduce(names, _values_in, or_))) if names else {}
    found = {n: [v for v in own if v.lower() in marks[folded(n)]] for n, own in held.items()}
    if any(found[name] == held[name] for name in held):
        return {}
    return next(({name: found[name]} for name in names if found.get(name)), {})


def _values_in(frame: pl.DataFrame, start: int) -> set[tuple[str, str]]:
    spelled = {each.name: StoredCells(each.unique(), ".").spelled.drop_nulls() for each in frame}
    return {(name, value) for name, own in spelled.items() for value in own.head(FEW)}


def _counts_up(cells: pl.Series) -> bool:
    if not cells.dtype.is_numeric():
        return False
    steps = np.diff(cells.drop_nulls().cast(pl.Float64).to_numpy())
    return bool((steps > 0).all() and np.median(steps) <= 2)
