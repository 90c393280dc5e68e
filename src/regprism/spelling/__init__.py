"""Options as Python's keywords and as the shell's flags."""

import ast
import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol

from regprism.prose import listed, plain
from regprism.spelling.shells import Shell, likely_shells, lines_for

_OPTION_OR_QUOTATION = re.compile(r'"[^"]*"|`(\w+)(?:=([^`]*))?`')


class Dialect(Protocol):
    def text(self, sentence: str) -> str:
        """A message or a note, with the options that it names in backticks respelled."""

    def options(self, options: Mapping[str, Any]) -> str:
        """Options as they would be typed."""


class Keywords:
    def text(self, sentence: str) -> str:
        return sentence

    def options(self, options: Mapping[str, Any]) -> str:
        return ", ".join(f"{name}={value!r}" for name, value in options.items())


@dataclass(frozen=True)
class Flags:
    """
    >>> print(Flags(shells=[Shell.POSIX]).options({"na": {"Q 1": [0, 6.0]}, "all_pairs": True}))
    --na 'Q 1=0,6' --all-pairs
    """

    known: Collection[str] = ()  # the command's options; a table's columns keep their backticks
    shells: Sequence[Shell] = field(default_factory=lambda: likely_shells())

    def text(self, sentence: str) -> str:
        return _OPTION_OR_QUOTATION.sub(self._respelled, sentence)

    def _respelled(self, found: re.Match[str]) -> str:
        name, value = found.groups()
        if name not in self.known:
            return found[0]
        if value is None:
            return flag(name)
        try:
            option = {name: ast.literal_eval(value)}
        except (ValueError, SyntaxError, TypeError):
            return found[0]
        lines = lines_for(self.shells, words_of(option))
        if len(lines) == 1:
            return self.options(option)
        return " or ".join(f"{line} (in {shells})" for shells, line in lines.items())

    def options(self, options: Mapping[str, Any]) -> str:
        """An option without a value has no flag: it is to be left out."""
        typed = self.joined(words_of(options), indent="\n    ")
        gone = listed(flag(name) for name in options if not words_of({name: options[name]}))
        return ", and with ".join(filter(None, [gone and f"without {gone}", typed]))

    def joined(self, words: Sequence[str], indent: str = "\n") -> str:
        """One line for all the shells or, where they differ, a line under the name of each."""
        lines = lines_for(self.shells, words)
        if len(lines) == 1:
            return "".join(lines.values())
        return indent.join(f"in {shells}:{indent}  {line}" for shells, line in lines.items())


PYTHON = Keywords()


def mentioned(options: Mapping[str, Any]) -> str:
    """Options with their values, for a message or a note. Each dialect respells them.

    >>> note = f"To keep it, pass {mentioned({'max_missing': 0.8})}."
    >>> note, Flags({"max_missing"}).text(note)
    ('To keep it, pass `max_missing=0.8`.', 'To keep it, pass --max-missing 0.8.')
    """
    literals = {name: repr(value).replace("`", r"\x60") for name, value in options.items()}
    return " ".join(f"`{name}={literal}`" for name, literal in literals.items())


def flag(name: str) -> str:
    return f"--{name.replace('_', '-')}"


def words_of(options: Mapping[str, Any]) -> list[str]:
    """The shell's words for keyword arguments, unquoted."""
    words = []
    for name, value in options.items():
        values = [] if value is True else typed_words(value)
        if any(re.match(r"-(?!\.?\d).", each) for each in values):  # would pass for a flag
            words += [f"{flag(name)}={each}" for each in values]
        elif values or value is True:
            words += [flag(name), *values]
    return words


def typed_words(value: Any) -> list[str]:
    """One option's value, as the words that follow its flag."""
    if isinstance(value, bool):
        return ["yes" if value else "no"]
    if isinstance(value, Mapping):
        return [f"{key}={_assigned(each)}" for key, each in value.items()]
    if isinstance(value, list | tuple):
        return [word for each in value for word in typed_words(each)]
    return [] if value is None else [_word(value)]


def _assigned(value: Any) -> str:
    if isinstance(value, Mapping):
        value = [f"{_word(old)}:{_word(new)}" for old, new in value.items()]
    if not isinstance(value, list | tuple):
        return _word(value)
    return ",".join(
        '"' + word.replace('"', '""') + '"' if "," in word or '"' in word else word
        for word in map(_word, value)
    )


def _word(value: Any) -> str:
    return plain(value) if isinstance(value, float) else "" if value is None else str(value)
