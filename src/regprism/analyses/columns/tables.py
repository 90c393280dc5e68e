"""The table `columns`."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import polars as pl

from regprism.analyses.columns.fit import MOST_COUNTED, Contents
from regprism.codebook.book import Codebook
from regprism.codebook.labels import short_labels
from regprism.codebook.meaning import NUMERIC, Meaning
from regprism.codebook.seen import Seen
from regprism.prose import counted, listed, plain, quoted
from regprism.reading import codes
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
}
_EVIDENCE = {
    "option": "good end as given",
    "labels": "good end by its answers",
    "wording": "good end by its wording",
    "assumed": "good end assumed",
}


def columns_table(source: Source, contents: Sequence[Contents], book: Codebook) -> pl.DataFrame:
    short = short_labels(book.labels)
    rows = [
        (
            name,
            source.labels.get(name),
            *_held(column, source.value_labels.get(name, {}), book.meanings[name], book.seen[name]),
            (entry := book.meanings[name]).kind,
            short[name],
            _scale(entry),
            entry.better,
            _why(entry, book.seen[name], book.composites.get(name)),
        )
        for name, column in zip(source.names, contents, strict=True)
    ]
    return pl.DataFrame(rows, schema=_SCHEMA, orient="row")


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


def _why(entry: Meaning, seen: Seen, parts: Sequence[str] | None) -> str:
    said = [entry.why]
    if outside := [code for code, new in entry.recode.items() if new is None]:
        told = [codes.shown(code) for code in outside if not _is_private(code, entry, seen)]
        said.append(f"no rating: {listed([*told, *_rare(len(outside) - len(told))])}")
    if parts:
        said.append(f"a sum or mean of {quoted(parts, most=3)}")
    if entry.better:
        said.append(_EVIDENCE[entry.evidence])
    if entry.doubt:
        said.append("its order is in doubt")
    return "; ".join(said)


def _held(
    contents: Contents, labels: Mapping[float, str], entry: Meaning, seen: Seen
) -> tuple[Any, ...]:
    answered = contents.kinds.total()
    kind = contents.kinds.most_common(1)[0][0] if answered else "empty"
    count = len(contents.values) if len(contents.values) <= MOST_COUNTED else None
    ends = contents.ends["number"] if kind == "number" else (None, None)
    if answered and (entry.kind in ABOUT_PEOPLE or _are_phone_numbers(seen)):
        values, ends = f"{counted(count or MOST_COUNTED, 'different value')}", (None, None)
        values = values if count else f"over {values}"
    else:
        private = {word for word in contents.words if _is_private(word, entry, seen)}
        values = _values(kind, contents, labels, private)
    return kind, values, answered, contents.rows - answered, count, *ends


def _are_phone_numbers(seen: Seen) -> bool:
    """Or account numbers: long, whole, unrounded and seldom repeated."""
    if not (len(seen.values) and seen.whole and seen.values[0] >= LEAST_PHONE_NUMBER):
        return False
    return bool((seen.values % 1000).any() and seen.counts.mean() < 2)


def _is_private(code: codes.Code, entry: Meaning, seen: Seen) -> bool:
    """Whether a cell is somebody's own words. A rating's answers never are, however rare."""
    if not isinstance(code, str) or entry.recode.get(code) is not None:
        return False
    judge = is_stray if entry.kind in NUMERIC else is_personal
    return judge(code, seen.words[code] + seen.unanswered[code])


def _rare(count: int) -> list[str]:
    return [counted(count, "rare text")] if count else []


def _values(kind: str, contents: Contents, labels: Mapping[float, str], private: set[str]) -> str:
    """A few values in full, with their labels; many as a range; the private ones as a count."""

    def shown(value: Any) -> str:
        if not isinstance(value, float | int) or isinstance(value, bool):
            return str(value) if len(str(value)) <= 40 else f"{str(value)[:37]}..."
        number = plain(value if float(value).is_integer() else float(f"{value:.6g}"))
        label = labels.get(value, number)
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
