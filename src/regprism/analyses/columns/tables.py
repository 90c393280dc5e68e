"""The tables `columns` and `answers`."""

from collections import Counter
from collections.abc import Mapping
from typing import Any

import numpy as np
import polars as pl

from regprism.analyses.columns.fit import MOST_COUNTED, Contents
from regprism.codebook import NUMERIC, Codebook, Meaning, explained
from regprism.prose import counted, listed, plain
from regprism.reading import codes
from regprism.reading.names import folded
from regprism.reading.source import Source
from regprism.rows.free_text import is_personal, is_stray

MOST_LISTED = 15
ABOUT_PEOPLE = ("id", "metadata", "text")  # kinds whose values are counted, and never shown
LEAST_PHONE_NUMBER = 1e6  # seven digits

_SCHEMA = {
    "name": pl.String,
    "label": pl.String,
    "type": pl.String,
    "values": pl.String,
    "n": pl.Int64,
    "n_missing": pl.Int64,
    "n_distinct": pl.Int64,
    "min": pl.Float64,
    "max": pl.Float64,
    **dict.fromkeys(["kind", "short_label", "scale", "better", "why"], pl.String),
    **dict.fromkeys(["battery", "role", "field_role"], pl.String),
    "in_doubt": pl.Boolean,
    "likely_outcome": pl.Boolean,
}
_ANSWERS = {
    "name": pl.String,
    "answer": pl.String,
    "score": pl.Float64,
    "n": pl.Int64,
    "in_doubt": pl.Boolean,
}
STRAY_TEXT = "(stray text)"  # the one answer that stands for all that people wrote in


def columns_table(source: Source, held: Mapping[str, Contents], book: Codebook) -> pl.DataFrame:
    rows = [
        (
            name,
            source.labels.get(name),
            *_held(held[name], source.value_labels.get(name, {}), entry),
            entry.kind,
            entry.label,
            _scale(entry),
            entry.better,
            explained(entry),
            entry.battery,
            entry.role,
            entry.field_role,
            bool(entry.doubt or entry.end_in_doubt),
            name == book.proposed_outcome,
        )
        for name, entry in book.meanings.items()
    ]
    return pl.DataFrame(rows, schema=_SCHEMA, orient="row")


def answers_table(
    held: Mapping[str, Contents], kept: Mapping[str, Contents], book: Codebook
) -> pl.DataFrame:
    """From the lowest score up, with any that nobody gave. What is no answer comes last.

    The answers are those of all rows, and their counts those of the rows that are `kept`.
    """
    rows = []
    for entry in (e for e in book.meanings.values() if e.kind in ("rating", "yes/no")):
        contents, doubted = held[entry.name], set(map(folded, entry.doubted))
        cells, counts = _cells(contents, kept[entry.name], entry)
        scores = book.scores_of(entry.name, list(cells))
        own = [
            (entry.name, entry.text_of(code), score, counts[code], folded(code) in doubted)
            for (code, count), score in zip(cells.items(), scores, strict=True)
            if score is not None or (count and code != codes.BLANK)
        ]
        rows += sorted(own, key=lambda row: np.inf if row[2] is None else row[2])
    return pl.DataFrame(rows, schema=_ANSWERS, orient="row")


def _cells(
    contents: Contents, kept: Contents, entry: Meaning
) -> tuple[Counter[codes.Code], Counter[codes.Code]]:
    """All rows by code, and those kept. Spellings of one word are one answer."""
    known: list[codes.Code] = [*entry.code_labels, *entry.recode]
    cells, spelling = Counter(dict.fromkeys(known, 0)), {folded(code): code for code in known}
    counts, kept_rows = Counter[codes.Code](), {**kept.values, **kept.gaps}
    for value, count in (*contents.values.items(), *contents.gaps.items()):
        code = " ".join(value.split()) if isinstance(value, str) else float(value)
        if folded(code) not in spelling and (number := codes.number_in(code)) is not None:
            code = number
        code = spelling.setdefault(folded(code), code)
        cells[code] += count
        counts[code] += kept_rows.get(value, 0)
    for code in [code for code, count in cells.items() if _is_private(code, count, entry)]:
        cells[STRAY_TEXT] += cells.pop(code)
        counts[STRAY_TEXT] += counts.pop(code, 0)
    return cells, counts


def _scale(entry: Meaning) -> str | None:
    """The answers from the lowest number up, or the options that can be ticked."""
    answers = list(entry.options)
    if entry.worded:
        answers = [word for _, word in sorted(entry.answers.items())]
    elif entry.ends and entry.ends[1] - entry.ends[0] > MOST_LISTED:
        return " to ".join(map(plain, entry.ends))
    elif entry.ends:
        points = np.arange(entry.ends[0], entry.ends[1] + 1).tolist()
        answers = [entry.answers.get(point, plain(point)) for point in points]
    return ("; " if any("," in each for each in answers) else ", ").join(answers) or None


def _held(contents: Contents, labels: Mapping[float, str], entry: Meaning) -> tuple[Any, ...]:
    answered = contents.kinds.total()
    kind = contents.kinds.most_common(1)[0][0] if answered else "empty"
    count = len(contents.values) if len(contents.values) <= MOST_COUNTED else None
    ends = contents.ends["number"] if kind == "number" else (None, None)
    if answered and (entry.kind in ABOUT_PEOPLE or _are_phone_numbers(contents)):
        values, ends = f"{counted(count or MOST_COUNTED, 'different value')}", (None, None)
        values = values if count else f"over {values}"
    else:
        private = {word for word, n in contents.words.items() if _is_private(word, n, entry)}
        values = _values(kind, contents, labels, private)
    return kind, values, answered, contents.rows - answered, count, *ends


def _are_phone_numbers(contents: Contents) -> bool:
    """Or account numbers: long, whole, unrounded and seldom repeated."""
    if contents.ends.get("number", [0])[0] < LEAST_PHONE_NUMBER:
        return False
    numbers = {value: n for value, n in contents.values.items() if isinstance(value, float | int)}
    unrounded = any(value % 1000 for value in numbers) and not any(value % 1 for value in numbers)
    return unrounded and sum(numbers.values()) < 2 * len(numbers)


def _is_private(code: codes.Code, count: int, entry: Meaning) -> bool:
    """Whether a cell is somebody's own words. A rating's answers never are, however rare."""
    if not isinstance(code, str) or code == codes.BLANK or entry.recode.get(code) is not None:
        return False
    if entry.field_role:  # a field book holds no people, and its slips are what users look for
        return False
    return (is_stray if entry.kind in NUMERIC else is_personal)(code, count)


def _rare(count: int) -> list[str]:
    return [counted(count, "rare text")] if count else []


def _values(kind: str, contents: Contents, labels: Mapping[float, str], private: set[str]) -> str:
    """A few values in full, with their labels; many as a range; the private ones as a count."""

    def shown(value: Any) -> str:
        if not isinstance(value, float | int) or isinstance(value, bool):
            return str(value) if len(str(value)) <= 40 else f"{str(value)[:37]}..."
        number = plain(value if float(value).is_integer() else float(f"{value:.6g}"))
        if value not in labels:
            return number
        label = labels[value]
        return label if label.split()[:1] == [number] else f"{number} = {label}"

    if kind not in contents.ends or kind in ("ordered", "true/false"):
        told = [shown(value) for value in contents.values if value not in private]
        told = [*told[:5], "..."] if len(told) > MOST_LISTED else told
        return ", ".join([*told, *_rare(len(private))])
    numbers = sorted(value for value in contents.values if isinstance(value, float | int))
    if kind == "number" and len(contents.values) <= MOST_LISTED:
        text = ", ".join(map(shown, numbers))
    else:
        text = " to ".join(map(shown, contents.ends[kind]))
    words = [*(shown(w) for w in contents.words if w not in private), *_rare(len(private))]
    return f"{text}; also {listed(words, 3)}" if words else text
