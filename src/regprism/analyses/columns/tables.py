"""The table `columns`."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import polars as pl

from regprism.analyses.columns.fit import MOST_COUNTED, Contents
from regprism.codebook.book import Codebook
from regprism.codebook.labels import short_labels
from regprism.codebook.meaning import Meaning
from regprism.prose import listed, plain, quoted
from regprism.reading import codes
from regprism.reading.source import Source

MOST_LISTED = 15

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
            *_row(name, source.labels.get(name), column, source.value_labels.get(name, {})),
            (entry := book.meanings[name]).kind,
            short[name],
            _scale(entry),
            entry.better,
            _why(entry, book.composites.get(name)),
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


def _why(entry: Meaning, parts: Sequence[str] | None) -> str:
    said = [entry.why]
    if outside := [codes.shown(code) for code, new in entry.recode.items() if new is None]:
        said.append(f"no rating: {listed(outside)}")
    if parts:
        said.append(f"a sum or mean of {quoted(parts, most=3)}")
    if entry.better:
        said.append(_EVIDENCE[entry.evidence])
    if entry.doubt:
        said.append("its order is in doubt")
    return "; ".join(said)


def _row(
    name: str, label: str | None, seen: Contents, labels: Mapping[float, str]
) -> tuple[Any, ...]:
    answered = seen.kinds.total()
    kind = seen.kinds.most_common(1)[0][0] if answered else "empty"
    least, greatest = seen.ends["number"] if kind == "number" else (None, None)
    count = len(seen.values) if len(seen.values) <= MOST_COUNTED else None
    values = _values(kind, seen, labels)
    return name, label, kind, values, answered, seen.rows - answered, count, least, greatest


def _values(kind: str, seen: Contents, labels: Mapping[float, str]) -> str:
    """A few values in full, with their labels; many as a range."""

    def shown(value: Any) -> str:
        if not isinstance(value, float | int) or isinstance(value, bool):
            return str(value) if len(str(value)) <= 40 else f"{str(value)[:37]}..."
        number = plain(value if float(value).is_integer() else float(f"{value:.6g}"))
        label = labels.get(value, number)
        return label if label.split()[:1] == [number] else f"{number} = {label}"

    if kind not in seen.ends or kind in ("ordered", "true/false"):
        more = ", ..." if len(seen.values) > MOST_LISTED else ""
        return ", ".join(map(shown, list(seen.values)[: 5 if more else MOST_LISTED])) + more
    numbers = sorted(value for value in seen.values if isinstance(value, float | int))
    if kind == "number" and len(seen.values) <= MOST_LISTED:
        text = ", ".join(map(shown, numbers))
    else:
        text = " to ".join(map(shown, seen.ends[kind]))
    return f"{text}; also {listed(map(shown, seen.words), 3)}" if seen.words else text
