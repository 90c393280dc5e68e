"""Options that hold columns, as names and patterns that are yet to be found in the data."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeVar, cast

from regprism.errors import InputError
from regprism.options.declaring import Option
from regprism.options.lists import Names, as_list
from regprism.options.scalars import is_switch, switch_in
from regprism.prose import quoted
from regprism.reading.names import folded, named

Value = TypeVar("Value")

PERIODS = {"year": "%Y", "quarter": "%Y Q%q", "month": "%Y-%m"}


def names_in(option: Option[Any, Any], raw: Any) -> tuple[str, ...]:
    """A frame may call a column by a number or a date, so any single thing is a name."""
    names = as_list(raw)
    if any(is_switch(name) or isinstance(name, Mapping | list | None) for name in names):
        option.refuse("a name, or a list of names", raw)
    return tuple(map(str, names))


def name_in(option: Option[Any, Any], raw: Any) -> str:
    names = names_in(option, raw)
    if len(names) != 1:
        raise InputError(f"`{option.name}` takes one column, not {len(names)}: {quoted(names)}.")
    return names[0]


class ColumnOption(Option[Value, Value]):
    takes = "str"

    def parse(self, raw: Any, columns: Sequence[str]) -> Value:
        return cast(Value, name_in(self, raw))


@dataclass(eq=False, kw_only=True)
class ColumnsOption(Option[Names | None, tuple[str, ...]]):
    """Names, patterns such as Q7*, and ranges such as q6:q18."""

    may_be_empty: bool = True  # not where an empty list would pass for the default

    takes, words, empty = "str or list of str", "some", ()

    def parse(self, raw: Any, columns: Sequence[str]) -> tuple[str, ...]:
        if not (names := names_in(self, raw)) and not self.may_be_empty:
            self.refuse("one column or more", raw)
        return names


class WeightsOption(Option[str | bool | None, str | bool | None]):
    """A column; or whether to take the one that the file names."""

    takes = "str or False"

    def parse(self, raw: Any, columns: Sequence[str]) -> str | bool:
        return bool(raw) if is_switch(raw) else name_in(self, raw)

    def read(self, words: Sequence[str]) -> Any:
        return super().read(words) if (said := switch_in(words)) is None else said


@dataclass(frozen=True)
class Flagged:
    """What a switch that may name columns is about."""

    outcomes: bool = False  # it stands alone
    columns: tuple[str, ...] = ()


class FlaggingOption(Option[bool | Names | None, Flagged]):
    takes, words, empty = "bool or list of str", "some or none", Flagged()

    def parse(self, raw: Any, columns: Sequence[str]) -> Flagged:
        return Flagged(bool(raw)) if is_switch(raw) else Flagged(columns=names_in(self, raw))

    def read(self, words: Sequence[str]) -> Any:
        return super().read(words) if (said := switch_in(words)) is None else said


class Grouper(NamedTuple):
    """A column whose values, or whose dates' periods, name groups of rows."""

    column: str
    period: str = ""  # a key of PERIODS

    @classmethod
    def of(cls, typed: str, columns: Sequence[str]) -> "Grouper":
        name, _, period = typed.rpartition(":")
        if name and folded(period) in PERIODS and not named(typed, columns):
            return cls(name, folded(period))
        return cls(typed)

    def __str__(self) -> str:
        return f"{self.column}:{self.period}" if self.period else self.column


class GrouperOption(Option[str | None, Grouper | None]):
    takes, needs_columns = "str", True

    def parse(self, raw: Any, columns: Sequence[str]) -> Grouper:
        return Grouper.of(name_in(self, raw), columns)


class GroupersOption(Option[Names | None, tuple[Grouper, ...]]):
    takes, words, empty, needs_columns = "str or list of str", "some", (), True

    def parse(self, raw: Any, columns: Sequence[str]) -> tuple[Grouper, ...]:
        return tuple(Grouper.of(name, columns) for name in names_in(self, raw))
