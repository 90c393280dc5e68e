"""Options that hold one thing: a switch, a choice, a number or some text."""

import math
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any, ClassVar, TypeVar, cast

import numpy as np

from regprism.errors import Fix, InputError
from regprism.options.declaring import Option
from regprism.options.lists import as_list
from regprism.progress import Progress
from regprism.prose import quoted

Value = TypeVar("Value")

YES_OR_NO = {"yes": True, "true": True, "no": False, "false": False}


def switch_in(words: Sequence[str]) -> bool | None:
    """What the shell's words say, if that is yes or no. A bare flag says yes."""
    return YES_OR_NO.get("".join(words).lower() or "yes") if len(words) < 2 else None


def is_switch(raw: object) -> bool:
    return isinstance(raw, bool | np.bool_)


def is_word(raw: object) -> bool:
    """Text, or a number that stands for its text."""
    return isinstance(raw, str | Real) and not is_switch(raw)


class SwitchOption(Option[bool, bool]):
    takes, words, empty = "bool", "none", False

    def parse(self, raw: Any, columns: Sequence[str]) -> bool:
        if not (is_switch(raw) or (isinstance(raw, Integral) and raw in (0, 1))):
            self.refuse("True or False", raw)
        return bool(raw)

    def read(self, words: Sequence[str]) -> Any:
        return super().read(words) if (said := switch_in(words)) is None else said


@dataclass(eq=False)
class ChoiceOption(Option[Value, Value]):
    choices: Mapping[Any, str]  # each in the user's words; True and False may be among them

    @property
    def takes(self) -> str:  # type: ignore[override]
        return "{" + ", ".join(map(repr, self.choices)) + "}"

    @property
    def words(self) -> Any:  # type: ignore[override]
        return "one or none" if True in self.choices else "one"

    def parse(self, raw: Any, columns: Sequence[str]) -> Value:
        if not (is_word(raw) or is_switch(raw)) or raw not in self.choices:
            self.refuse(quoted(self.choices, joiner="or"), raw)
        return cast(Value, next(choice for choice in self.choices if choice == raw))

    def read(self, words: Sequence[str]) -> Any:
        said = switch_in(words)
        return said if said in self.choices else super().read(words)


@dataclass(eq=False, kw_only=True)
class NumberOption(Option[Value, Value]):
    allows: Callable[[Any], bool] = math.isfinite
    wanted: str = "a finite number"  # what `allows` allows
    fixes: Sequence[Fix] = ()

    takes = "float"
    accepted: ClassVar[type] = Real
    number: ClassVar[type] = float

    def parse(self, raw: Any, columns: Sequence[str]) -> Value:
        if is_switch(raw) or not isinstance(raw, self.accepted):
            self.refuse("a whole number" if self.number is int else "a number", raw)
        if not self.allows(raw):
            self.refuse(self.wanted, raw, *self.fixes)
        return cast(Value, self.number(raw))

    def read(self, words: Sequence[str]) -> Any:
        try:
            return self.number(" ".join(words))
        except ValueError:
            return super().read(words)  # for `parse` to refuse


@dataclass(eq=False, kw_only=True)
class WholeOption(NumberOption[Value]):
    allows: Callable[[Any], bool] = lambda value: 0 <= value < 2**63
    wanted: str = "a whole number, 0 or more"

    takes, accepted, number = "int", Integral, int


class RatioOption(NumberOption[float]):
    """One price over another."""


class PowersOption(Option[Sequence[int] | None, tuple[int, ...]]):
    takes, words, empty = "list of int", "some", ()

    def parse(self, raw: Any, columns: Sequence[str]) -> tuple[int, ...]:
        powers = as_list(raw)
        if not (powers and all(isinstance(each, Integral) and int(each) >= 0 for each in powers)):
            self.refuse("powers", raw)
        return tuple(sorted(set(map(int, powers))))

    def read(self, words: Sequence[str]) -> Any:
        with suppress(ValueError):  # `parse` names it
            return [int(word) for word in words]
        return list(words)


class TextOption(Option[str | None, str | None]):
    takes = "str"

    def parse(self, raw: Any, columns: Sequence[str]) -> str:
        if not is_word(raw):
            self.refuse("text", raw)
        return str(raw)


class DateFormatOption(TextOption):
    """In the codes of strftime."""


class GridOption(TextOption):
    """The name of a grid's column, with {driver} and {item} for its parts."""


class EncodingOption(TextOption):
    def parse(self, raw: Any, columns: Sequence[str]) -> str:
        encoding = super().parse(raw, columns)
        try:
            "a".encode(encoding or "utf-8")
        except (LookupError, ValueError):
            raise InputError(
                f'There is no encoding "{encoding}". Usual ones are utf-8, cp1252 and utf-16.'
            ) from None
        return encoding


class SheetOption(Option[str | int | None, str | int | None]):
    takes = "str or int"

    def parse(self, raw: Any, columns: Sequence[str]) -> str | int:
        if not is_word(raw):
            self.refuse("a sheet's name or number", raw)
        return int(raw) if isinstance(raw, Integral) else str(raw)


class ProgressOption(Option[Progress | None, Progress | None]):
    """For Python alone: it cannot be typed, or stored in a job."""

    takes = "function"

    def parse(self, raw: Any, columns: Sequence[str]) -> Progress:
        if not callable(raw):
            self.refuse("a function", raw)
        return cast(Progress, raw)
