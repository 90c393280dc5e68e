"""An option's declaration, and a frozen set of parsed options."""

import difflib
from collections.abc import Collection, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from typing import Any, ClassVar, Generic, Literal, NoReturn, Self, TypeVar, dataclass_transform

from regprism.errors import Fix, InputError
from regprism.spelling import mentioned

Raw = TypeVar("Raw")
Parsed = TypeVar("Parsed")


@dataclass(eq=False)
class Option(Generic[Raw, Parsed]):
    """A field of `Options`: callers give it a `Raw`, and the code reads a `Parsed`."""

    title: str  # in the user's words
    description: str  # free of any syntax, so that it serves Python, the shell and the app
    _: KW_ONLY
    default: Any = None
    example: Any = None  # a raw value
    name: str = field(default="", init=False)
    required: bool = field(default=False, init=False)
    positional: bool = field(default=False, init=False)

    takes: ClassVar[str]  # the raw type, for the docstring
    words: ClassVar[Literal["none", "one or none", "one", "some or none", "some"]] = "one"
    empty: ClassVar[Any] = None  # the value of an option that is not given
    needs_columns: ClassVar[bool] = False  # its text cannot be taken apart without their names

    def parse(self, raw: Any, columns: Sequence[str]) -> Parsed:
        """The typed value of one that is given. A senseless one is refused."""
        raise NotImplementedError

    def read(self, words: Sequence[str]) -> Any:
        """The raw value that the shell's words stand for."""
        return words[0] if len(words) == 1 else list(words)

    def value_of(self, raw: Any, columns: Sequence[str]) -> Any:
        if raw is not None:
            return self.parse(raw, columns)
        if self.required:
            raise InputError(f"`{self.name}` is needed. {self.description}")
        return self.empty if self.default is None else self.parse(self.default, columns)

    def refuse(self, wanted: str, raw: object, *fixes: Fix) -> NoReturn:
        like = f", as in {self.exemplified}" if self.exemplified else ""
        raise InputError(f"`{self.name}` must be {wanted}{like}, not {raw!r}.", *fixes)

    @property
    def many(self) -> bool:
        return self.words in ("some", "some or none")

    @property
    def exemplified(self) -> str:
        return "" if self.example is None else mentioned({self.name: self.example})

    @property
    def help(self) -> str:
        """With its example in Python's syntax, which the shell respells."""
        return self.description + (f" For example {self.exemplified}." if self.exemplified else "")

    def __set_name__(self, owner: type, name: str) -> None:
        self.name = name

    def __get__(self, options: "Options | None", owner: type) -> Parsed:
        return self if options is None else vars(options)[self.name]  # type: ignore[return-value]

    def __set__(self, options: "Options", raw: Raw) -> None:
        raise AttributeError("Options are frozen: `but` makes a changed copy.")


Declared = TypeVar("Declared", bound=Option[Any, Any])


def required(option: Declared, *, kw_only: bool = True) -> Declared:
    option.required, option.positional = True, not kw_only
    return option


def positional(option: Declared, *, default: None, kw_only: Literal[False]) -> Declared:
    """An optional one that may follow the data without its name.

    The keywords are those of `dataclasses.field`, and are there for type checkers.
    """
    option.positional = True
    return option


@dataclass_transform(kw_only_default=True, field_specifiers=(required, positional))
class Options:
    """The parsed options of one call.

    To a type checker a subclass is a dataclass that is built from raw values. That gives each
    public function its signature.
    """

    declared: ClassVar[dict[str, Option[Any, Any]]] = {}  # the needed and particular first
    _raw: Mapping[str, Any]

    def __init_subclass__(cls) -> None:
        found: dict[str, Option[Any, Any]] = {}
        for base in cls.__mro__:
            for name, option in vars(base).items():
                if isinstance(option, Option):
                    found.setdefault(name, option)
        ordered = sorted(found.values(), key=lambda each: (not each.positional, not each.required))
        cls.declared = {option.name: option for option in ordered}

    @classmethod
    def parsed(cls, raw: Mapping[str, Any], columns: Sequence[str] | None = None) -> Self:
        """Until the data's `columns` are known, the options that need them stay empty."""
        options = object.__new__(cls)
        options._raw = raw
        for name, option in cls.declared.items():
            waits = option.needs_columns and columns is None
            value = option.empty if waits else option.value_of(raw.get(name), columns or ())
            vars(options)[name] = value
        options.check()
        return options

    def check(self) -> None:
        """Refuse options that contradict each other."""

    def but(self, **parsed: Any) -> Self:
        """A copy with other typed values."""
        changed = object.__new__(type(self))
        vars(changed).update(vars(self), **parsed)
        return changed

    def with_columns(self, renamed: Mapping[str, str | None]) -> dict[str, Any]:
        """For a fix: the options that list those columns, under their new names. None drops one."""

        def changed(raw: Any) -> Any:
            names = {old: new for old in raw if (new := renamed.get(old, old)) is not None}
            if isinstance(raw, Mapping):
                return {new: raw[old] for old, new in names.items()}
            return list(names.values())

        return {
            name: changed(raw)
            for name, raw in self._raw.items()
            if name != "where" and isinstance(raw, Mapping | list)
            if any(column in raw for column in renamed)
        }


def suggestion(name: str, known: Collection[str]) -> str:
    near = difflib.get_close_matches(name, known, n=1)
    return f' Did you mean "{near[0]}"?' if near else ""
