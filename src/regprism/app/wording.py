"""Messages and notes as the app words them: an option goes by the title of its control."""

import ast
import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from regprism.app.tasks import options_for
from regprism.errors import InputError
from regprism.prose import listed
from regprism.spelling import typed_words

_OPTION_OR_QUOTATION = re.compile(r'"[^"]*"|“[^”]*”|(\b[Pp]ass )?`(\w+)(?:=([^`]*))?`')


@dataclass(frozen=True)
class Titles:
    """A dialect, as keywords and flags are.

    >>> Titles("drivers").text("Pass `missing='drop'`, or name fewer in `x`.")
    'Set “Gaps in the drivers” (Drop incomplete rows), or name fewer in “Drivers”.'
    """

    analysis: str

    def text(self, sentence: str) -> str:
        return _OPTION_OR_QUOTATION.sub(self._respelled, sentence)

    def options(self, options: Mapping[str, Any]) -> str:
        return listed(self._named(name, value) for name, value in options.items())

    def _respelled(self, found: re.Match[str]) -> str:
        verb, name, literal = found.groups()
        if name is None:
            return found[0]
        value = None
        with suppress(ValueError, SyntaxError, TypeError):
            value = ast.literal_eval(literal)
        return {"Pass ": "Set ", "pass ": "set "}.get(verb, "") + self._named(name, value)

    def _named(self, name: str, value: Any) -> str:
        option = options_for(self.analysis).get(name)
        title = f"“{option.title if option else name.replace('_', ' ')}”"
        choices = getattr(option, "choices", {})
        said = choices.get(value) if isinstance(value, str | bool) else None
        said = said or "; ".join(word.replace("=", ": ", 1) for word in typed_words(value))
        return f"{title} ({said})" if said else title


def problems_in(
    error: InputError, analysis: str, names: Mapping[Path, str]
) -> list[dict[str, Any]]:
    """For the page. A file goes by the name that the user knows, and not by where we keep it."""

    def worded(text: str) -> str:
        for path, name in names.items():
            text = text.replace(str(path), name).replace(f'"{path.name}"', f'"{name}"')
        return Titles(analysis).text(text)

    return [
        {"message": worded(problem.message), "fixes": [worded(fix.label) for fix in problem.fixes]}
        for problem in error.problems
    ]
