"""A public function's options, read from its signature and docstring, for the shell and the app."""

import difflib
import inspect
import re
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from numbers import Integral, Real
from types import UnionType
from typing import Any, Literal, Union, get_args, get_origin

from regprism.errors import InputError
from regprism.prose import quoted

NOT_OPTIONS = ("data", "progress")  # neither can be typed, or stored in a job
ANSWERS = {"yes": True, "true": True, "no": False, "false": False}
RANGES: dict[str, tuple[Callable[[Any], bool], str]] = {
    "confidence": (lambda value: 0 < value < 1, "between 0 and 1, such as 0.95"),
    "max_missing": (lambda value: 0 <= value <= 1, "a share from 0 to 1"),
    "seed": (lambda value: 0 <= value < 2**63, "a whole number, 0 or more"),
    "min_n": (lambda value: value >= 0, "a whole number, 0 or more"),
}


@dataclass(frozen=True)
class Option:
    name: str
    description: str
    required: bool
    default: Any
    types: tuple[Any, ...]  # the members of its annotation, but None

    @property
    def choices(self) -> list[str]:
        return [
            word for each in self.types if get_origin(each) is Literal for word in get_args(each)
        ]

    @property
    def many(self) -> bool:
        """Whether it takes a list or a mapping."""
        return any(get_origin(each) in (Sequence, Mapping) for each in self.types)

    @property
    def per_column(self) -> bool:
        return any(get_origin(each) is Mapping for each in self.types)

    @property
    def switch(self) -> bool:
        return bool in self.types

    @property
    def closed(self) -> bool:
        """Whether it takes nothing but its `choices` and, as a switch, yes or no."""
        return all(each is bool or get_origin(each) is Literal for each in self.types)

    @property
    def number(self) -> type | None:
        """The type of its value or its items, if they can only be numbers."""
        only = self.types[0] if len(self.types) == 1 else None
        only = get_args(only)[0] if get_origin(only) is Sequence else only
        return only if only in (int, float) else None

    def read(self, words: Sequence[str]) -> Any:
        """Its value, from typed words. One word is one value, and none is a bare switch."""
        if self.switch and len(words) < 2 and (word := "".join(words).lower() or "yes") in ANSWERS:
            return ANSWERS[word]
        values: list[Any] = list(words)
        if self.number:
            with suppress(ValueError):  # `check` names it
                values = [self.number(word) for word in words]
        return values[0] if len(values) == 1 and not (self.many and self.number) else values

    def check(self, value: Any) -> None:
        if value is None and self.default is None and not self.required:
            return
        wanted = ""
        if self.closed:
            allowed = [*self.choices, *((True, False) if self.switch else ())]
            if isinstance(value, list | tuple | Mapping) or value not in allowed:
                wanted = quoted(allowed, joiner="or")
        elif self.types == (int,) and not isinstance(value, Integral):
            wanted = "a whole number"
        elif self.types == (float,) and not isinstance(value, Real):
            wanted = "a number"
        elif self.name in RANGES and not RANGES[self.name][0](value):
            wanted = RANGES[self.name][1]
        if wanted:
            raise InputError(f"`{self.name}` must be {wanted}, not {value!r}.")


@cache
def options_of(function: Callable[..., Any]) -> dict[str, Option]:
    described = dict(re.findall(r"(?m)^(\w+) : .*\n((?: +.*\n?)+)", function.__doc__ or ""))
    return {
        name: Option(
            name,
            " ".join(described[name].split()),
            required=parameter.default is parameter.empty,
            default=None if parameter.default is parameter.empty else parameter.default,
            types=_members(parameter.annotation),
        )
        for name, parameter in inspect.signature(function).parameters.items()
        if name not in NOT_OPTIONS
    }


def suggestion(name: str, known: Collection[str]) -> str:
    near = difflib.get_close_matches(name, known, n=1)
    return f' Did you mean "{near[0]}"?' if near else ""


def _members(annotation: Any) -> tuple[Any, ...]:
    if get_origin(annotation) in (Union, UnionType):
        return tuple(each for each in get_args(annotation) if each is not type(None))
    return (annotation,)
