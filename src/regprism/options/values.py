"""Options that hold values of a column: a filter, some waves or trials, the checks."""

import operator
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from regprism.errors import InputError
from regprism.options.by_column import Cell
from regprism.options.declaring import Option
from regprism.options.lists import Names, PerColumn, as_list, assignments, items
from regprism.options.scalars import TextOption
from regprism.reading.codes import shown

BOUNDS = {"<=": operator.le, ">=": operator.ge, "<": operator.lt, ">": operator.gt}
BOUNDS_IN_WORDS = {"<=": "at most", ">=": "at least", "<": "under", ">": "over"}


@dataclass(frozen=True)
class Filter:
    column: str
    sign: str  # =, != or one of BOUNDS, which takes one value
    values: tuple[Cell, ...]


class FiltersOption(Option[PerColumn | None, tuple[Filter, ...]]):
    """A sign is part of the name's side, so "age=<25" matches a band of that name."""

    takes, words, empty, needs_columns = "mapping or list", "some", (), True

    def parse(self, raw: Any, columns: Sequence[str]) -> tuple[Filter, ...]:
        keys = {str(key) for each in as_list(raw) if isinstance(each, Mapping) for key in each}
        filters = []
        for name, values in assignments(raw, columns):
            sign = "="
            if name is None and (parts := re.fullmatch(r"(.+)([<>])(.+)", str(values))):
                name, sign, values = parts.groups()
            elif name and name not in columns and (parts := re.fullmatch(r"(.+?)([<>!])=?", name)):
                strict = name in keys and name[-1] in "<>"  # as in {"age>": 18}
                name, sign = parts[1], parts[2] if strict else f"{parts[2]}="
            filters.append(self._filter(name, sign, values))
        return tuple(filters)

    def _filter(self, name: str | None, sign: str, values: Any) -> Filter:
        given = items(values)
        if name is None or not given or (sign in BOUNDS and len(given) > 1):
            typed = values if name is None else f"{name}{sign}{values}"
            raise InputError(
                f"`{self.name}` takes values, as in NAME=a,b or NAME!=a,b, or one bound, as in "
                f'NAME>=18; not "{typed}".'
            )
        return Filter(name.strip(), sign, tuple(given))


@dataclass(eq=False, kw_only=True)
class ValuesOption(Option[Names | None, tuple[str, ...]]):
    of: str | None = None  # the option whose column holds them
    commas: bool = False  # lone text is a list

    takes, words, empty = "list of str", "some", ()

    def parse(self, raw: Any, columns: Sequence[str]) -> tuple[str, ...]:
        values = items(raw) if self.commas else as_list(raw)
        if any(isinstance(value, Mapping | list) for value in values):
            self.refuse("a list of names", raw)
        return tuple(map(shown, values))


class PairOption(ValuesOption):
    """Two values, from one to the other."""


class OrderOption(ValuesOption):
    """All the values, in their order."""


@dataclass(eq=False, kw_only=True)
class ValueOption(TextOption):
    of: str  # the option whose column holds it

    def parse(self, raw: Any, columns: Sequence[str]) -> str:
        super().parse(raw, columns)
        return shown(raw)


@dataclass(frozen=True)
class Mention:
    """Some entries: the one called `text` if there is one, or else those that `values` name.

    With a `column`, they are the entries that have one of `values` there.
    """

    text: str | None
    column: str | None
    values: tuple[Cell, ...]


class EntriesOption(Option[Names | Mapping[str, Any] | None, tuple[Mention, ...]]):
    takes, words, empty = "list of str, or mapping", "some", ()

    def parse(self, raw: Any, columns: Sequence[str]) -> tuple[Mention, ...]:
        return tuple(
            Mention(
                None if isinstance(given, Mapping) else shown(given),
                column,
                tuple(items(shown(values) if column is None else values)),
            )
            for given in as_list(raw)
            for column, values in assignments(given)
        )
