"""Words as each shell needs them quoted, so that a pasted line arrives as it was meant."""

import os
import re
import shlex
from collections.abc import Sequence
from enum import Enum

from regprism.prose import grouped

_BARE = re.compile(r"\w[\w./:=+-]*|--?[a-z][a-z-]*|-\d+(\.\d+)?")  # in PowerShell and cmd alike
_ACTIVE_IN_QUOTES = re.compile('[$`"\u201c-\u201e\r\n]|\\\\$')  # in PowerShell's double ones
_SINGLE_QUOTES = re.compile("['\u2018-\u201b]")  # PowerShell takes curly ones too


class Shell(Enum):
    WINDOWS_POWERSHELL = "Windows PowerShell"
    POWERSHELL = "PowerShell 7"
    CMD = "cmd"
    POSIX = "bash or zsh"

    def quoted(self, word: str) -> str:
        """Where it can be, a word is spelled the same for all of Windows' shells."""
        if self is Shell.POSIX:
            return shlex.quote(word)
        if _BARE.fullmatch(word):
            return word
        if self is Shell.CMD:
            return _for_cmd(word)
        if word and not _ACTIVE_IN_QUOTES.search(word):
            return f'"{word}"'
        if self is Shell.WINDOWS_POWERSHELL and re.search(r'"|\\$|^$', word):
            word = _for_a_program(word)  # which it would otherwise hand on unescaped
        return "'" + _SINGLE_QUOTES.sub(r"\g<0>\g<0>", word) + "'"


def likely_shells() -> tuple[Shell, ...]:
    """Those that the user may be typing in. On Windows nothing tells PowerShell from cmd."""
    if os.name == "nt":
        git_bash = (Shell.POSIX,) if "MSYSTEM" in os.environ else ()
        return (*git_bash, Shell.WINDOWS_POWERSHELL, Shell.POWERSHELL, Shell.CMD)
    return (Shell.POWERSHELL, Shell.POSIX) if "PSModulePath" in os.environ else (Shell.POSIX,)


def lines_for(shells: Sequence[Shell], words: Sequence[str]) -> dict[str, str]:
    """Each spelling of a line, by the shells that it is for.

    >>> lines_for(list(Shell), ["--na", "$5"])
    {'Windows PowerShell, PowerShell 7, bash or zsh': "--na '$5'", 'cmd': '--na "$5"'}
    """
    spelled = grouped((" ".join(map(shell.quoted, words)), shell.value) for shell in shells)
    return {", ".join(names): line for line, names in spelled.items()}


def _for_cmd(word: str) -> str:
    """cmd knows only double quotes. Even inside them it expands %name%, and a line break ends."""
    parts = re.sub(r"[\r\n]+", " ", word).split("%")
    return "^%".join(_for_a_program(part) if part or not word else "" for part in parts)


def _for_a_program(word: str) -> str:
    """As a Windows program splits its command line."""
    return '"' + re.sub(r'(\\*)("|\Z)', lambda found: found[1] * 2 + found[2] * 2, word) + '"'
