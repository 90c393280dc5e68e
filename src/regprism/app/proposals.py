"""The question and the columns to start from, as the codebook's findings suggest them."""

from collections.abc import Callable, Iterator
from typing import Any

from regprism import words
from regprism.analyses.entry import FILE
from regprism.app.dataset import Dataset, Row
from regprism.app.questions import CURVES, QUESTIONS, SURVEYS, TRIALS
from regprism.app.tasks import options_for

PLACES = ("site", "year", "trial")
MOST_WAVES = 120  # ten years of months
LONGEST_NAME = 4  # words: a longer one is a question, which may mention a rate or a year in passing


def likeliest_question(data: Dataset) -> str:
    if _in_role(data, "entry", "row"):
        several = any(column["n_distinct"] != 1 for column in _in_role(data, *PLACES))
        return "series" if several and _in_role(data, "entry") else "trend"
    if any(column["battery"] for column in data.columns):
        return "change" if len(data.files) > 1 else "drivers"
    is_pair = len(_measured(data)) == len(data.columns) == 2
    return "poly" if _doses(data) or (is_pair and not _survey(data)["y"]) else "drivers"


def proposed(data: Dataset, analysis: str) -> dict[str, Any]:
    found = _BY_DOMAIN[QUESTIONS[analysis].domain](data)
    if analysis == "series":
        found |= {"by": _naming_traits(data), "factors": None}
    known = options_for(analysis)
    return {
        name: value[0] if isinstance(value, list) and len(value) == 1 else value
        for name, value in found.items()
        if value and name in known
    }


def _survey(data: Dataset) -> dict[str, Any]:
    return {
        "y": [column["name"] for column in data.columns if column["likely_outcome"]],
        "weights": [column["name"] for column in data.columns if column["kind"] == "weight"][:1],
        "between": next(_waves(data), None),
    }


def _waves(data: Dataset) -> Iterator[str]:
    """The likeliest first."""
    timed = _mentioning(data, "time")
    few = (
        c["name"] for c in timed if 1 < (c["n_distinct"] or 0) <= MOST_WAVES and not c["battery"]
    )
    lexicon = words.of(data.names)
    yield from sorted(few, key=lambda name: not lexicon.says(name, "time"))
    if len(data.files) > 1:
        yield FILE
    yield from (f"{c['name']}:quarter" for c in data.columns if c["kind"] == "date")


def _trial(data: Dataset) -> dict[str, Any]:
    def named(*roles: str) -> list[str]:
        return [column["name"] for column in _in_role(data, *roles)]

    blocks = sorted(_in_role(data, "block"), key=lambda column: not _is_replicate(data, column))
    return {role: named(role) for role in ("entry", "row", "col", *PLACES)} | {
        "y": _produce_first(data, named("trait"))[:1],
        "block": [column["name"] for column in blocks],
        "factors": named("factor", "dose"),
        "checks": {name: marks for name in named("check") if (marks := check_marks(data, name))},
        "by": [c["name"] for c in _in_role(data, *PLACES) if c["n_distinct"] != 1]
        + _naming_traits(data),
    }


def _naming_traits(data: Dataset) -> list[str]:
    """The column that does so, if the field book is long."""
    if not any(column["field_role"] == "trait" for column in _mentioning(data, "value")):
        return []
    return [c["name"] for c in _mentioning(data, "trait") if c["type"] == "text"][:1]


def _is_replicate(data: Dataset, column: Row) -> bool:
    return words.of(data.names).mentions(column["name"], "replicate")


def check_marks(data: Dataset, column: str) -> list[str]:
    values = list(data.values(column))
    lexicon = words.of([*data.names, *values])
    named = [value for value in values if lexicon.says(value, "check")]
    return named or [v for v in values if v == "1" or lexicon.says(v, "yes", "ticked")]


def _curve(data: Dataset) -> dict[str, Any]:
    measured = [column["name"] for column in _measured(data)]
    dates = [column["name"] for column in data.columns if column["kind"] == "date"]
    along = [*_doses(data), *dates, *measured][:1]
    responses = [name for name in measured if name not in (*along, *dates)]
    return {"x": along, "y": _produce_first(data, responses[::-1])[:1], "by": _trial(data)["by"]}


def _doses(data: Dataset) -> list[str]:
    named = (column for column in _mentioning(data, "dose") if column["type"] == "number")
    return [column["name"] for column in _in_role(data, "dose") or named]


def _measured(data: Dataset) -> list[Row]:
    return [
        column
        for column in data.columns
        if column["type"] in ("number", "date", "timestamp")
        and column["field_role"] in (None, "trait", "dose")
    ]


def _produce_first(data: Dataset, names: list[str]) -> list[str]:
    lexicon = words.of(data.names)
    return sorted(names, key=lambda name: not lexicon.mentions(name, "produce"))


def _mentioning(data: Dataset, key: str) -> list[Row]:
    lexicon = words.of(data.names)
    return [
        column
        for column in data.columns
        for text in [column["label"] or column["name"]]
        if len(words.fold(text).split()) <= LONGEST_NAME and lexicon.mentions(text, key)
    ]


def _in_role(data: Dataset, *roles: str) -> list[Row]:
    return [column for column in data.columns if column["field_role"] in roles]


_BY_DOMAIN: dict[str, Callable[[Dataset], dict[str, Any]]] = {
    SURVEYS: _survey,
    TRIALS: _trial,
    CURVES: _curve,
}
