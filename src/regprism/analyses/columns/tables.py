"""The table `columns`."""

from collections.abc import Mapping, Sequence
from typing import Any

import polars as pl

from regprism.analyses.columns.fit import MOST_COUNTED, Contents
from regprism.prose import listed, plain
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
}


def columns_table(source: Source, contents: Sequence[Contents]) -> pl.DataFrame:
    rows = [
        _row(name, source.labels.get(name), column, source.value_labels.get(name, {}))
        for name, column in zip(source.names, contents, strict=True)
    ]
    return pl.DataFrame(rows, schema=_SCHEMA, orient="row")


def _row(
    name: str, label: str | None, seen: Contents, codes: Mapping[float, str]
) -> tuple[Any, ...]:
    answered = seen.kinds.total()
    kind = seen.kinds.most_common(1)[0][0] if answered else "empty"
    least, greatest = seen.ends["number"] if kind == "number" else (None, None)
    distinct = len(seen.values) if len(seen.values) <= MOST_COUNTED else None
    values = _values(kind, seen, codes)
    return name, label, kind, values, answered, seen.rows - answered, distinct, least, greatest


def _values(kind: str, seen: Contents, codes: Mapping[float, str]) -> str:
    """A few values in full, with their labels; many as a range."""

    def shown(value: Any) -> str:
        if not isinstance(value, float | int) or isinstance(value, bool):
            return str(value) if len(str(value)) <= 40 else f"{str(value)[:37]}..."
        number = plain(value if float(value).is_integer() else float(f"{value:.6g}"))
        label = codes.get(value, number)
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
