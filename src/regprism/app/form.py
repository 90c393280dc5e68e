"""Options as the fields of a form, and corrections to the codebook as options."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from regprism.app.questions import Ask, Column
from regprism.errors import InputError
from regprism.options.columns import (
    ColumnOption,
    ColumnsOption,
    FlaggingOption,
    GrouperOption,
    GroupersOption,
    WeightsOption,
)
from regprism.options.declaring import Option
from regprism.options.scalars import ChoiceOption, SwitchOption
from regprism.spelling import typed_words

KINDS = ("rating", "yes/no", "quantity", "multi", "category")  # that a user can choose
ABOUT_COLUMNS = (
    ColumnOption,
    ColumnsOption,
    FlaggingOption,
    GrouperOption,
    GroupersOption,
    WeightsOption,
)
GOOD_ENDS = {"low": "lower_is_better", "high": "higher_is_better"}


@dataclass(frozen=True)
class Field:
    option: Option[Any, Any]
    ask: Ask | None
    value: Any

    @property
    def title(self) -> str:
        return self.ask.title if self.ask else self.option.title

    @property
    def hint(self) -> str:
        return self.ask.hint if self.ask else self.option.description

    @property
    def words(self) -> list[str]:
        return typed_words(self.value)

    @property
    def control(self) -> str:
        option = self.option
        if self.choices:
            return "select"
        if isinstance(option, ABOUT_COLUMNS):
            return "picker"
        return "lines" if option.many else "text"

    @property
    def choices(self) -> list[str]:
        if isinstance(self.option, SwitchOption):
            return ["yes", "no"]
        return (
            typed_words(list(self.option.choices)) if isinstance(self.option, ChoiceOption) else []
        )

    @property
    def default(self) -> str:
        return " ".join(typed_words(self.option.default))


def fields(
    options: Mapping[str, Option[Any, Any]], asks: Mapping[str, Ask], given: Mapping[str, Any]
) -> tuple[list[Field], list[Field]]:
    """Those that are asked for, and the rest."""
    asked = [Field(options[name], ask, given.get(name)) for name, ask in asks.items()]
    return asked, [Field(o, None, given.get(n)) for n, o in options.items() if n not in asks]


def corrected(
    given: Mapping[str, Any], column: str, what: str, words: Sequence[str]
) -> dict[str, Any]:
    """The options that make one correction to a column. No words take it back."""
    if what == "better":
        named = {name: _names(given, name) for name in GOOD_ENDS.values()}
        options = {name: [c for c in each if c != column] for name, each in named.items()}
        for end in GOOD_ENDS.keys() & words:
            options[GOOD_ENDS[end]].append(column)
        return options
    values: dict[str, Any] = {
        "kinds": " ".join(words),
        "labels": " ".join(words),
        "na": [code.strip() for word in words for code in word.split(",") if code.strip()],
        "recode": {answer: place for place, answer in enumerate(words, 1)},
    }
    if what not in values:
        raise InputError(f'"{what}" cannot be corrected here.')
    entries = [each for each in _entries(given.get(what)) if not _is_about(each, column)]
    if values[what]:
        entries.append({column: values[what]})
    if all(isinstance(each, Mapping) for each in entries):
        return {what: {name: value for each in entries for name, value in each.items()}}
    return {what: entries}


def answers(column: Column) -> list[str]:
    """A column's few words, which the user may put in order."""
    if column["type"] not in ("text", "ordered") or column["kind"] not in ("rating", "category"):
        return []
    listed = column["scale"] or column["values"]
    words = listed.split("; " if "; " in listed else ", ")
    whole = column["scale"] or (len(words) == column["n_distinct"] and "..." not in listed)
    return words if whole else []


def own_codes(given: Mapping[str, Any], column: str) -> str:
    """What `na` says of this column by name."""
    entries = [each for each in _entries(given.get("na")) if _is_about(each, column)]
    return ",".join(word.removeprefix(f"{column}=") for word in typed_words(entries))


def _names(given: Mapping[str, Any], option: str) -> list[str]:
    return typed_words(given.get("y" if given.get(option) is True else option) or None)


def _entries(value: Any) -> list[Any]:
    if isinstance(value, Mapping):
        return [{name: each} for name, each in value.items()]
    if isinstance(value, list):
        return [entry for each in value for entry in _entries(each)]
    return [] if value is None else [value]


def _is_about(entry: Any, column: str) -> bool:
    return column in entry if isinstance(entry, Mapping) else str(entry).startswith(f"{column}=")
