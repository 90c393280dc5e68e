"""The one error that users are meant to see. A refusal is data: problems, and their fixes.

A message or a note names an option in backticks, as in `max_missing` or `missing='drop'`, and
never as a flag: `spelling` words it for Python or for the shell.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from regprism.spelling import PYTHON, Dialect, mentioned

# A fix adds to these options. Any other it sets anew.
ACCUMULATING = frozenset(
    {"na", "recode", "where", "scale", "not_applicable", "labels", "kinds"}
    | {"exclude", "categorical", "leave_out"}
)


@dataclass(frozen=True)
class Fix:
    """One way on: a few words that stand by themselves, and the options that take it."""

    label: str
    options: Mapping[str, Any]
    replaces: bool = field(default=False, repr=False)  # what the call had in those options goes


@dataclass(frozen=True)
class Problem:
    """One thing that stopped a run. The likeliest fix comes first."""

    message: str
    column: str | None = None
    fixes: tuple[Fix, ...] = ()

    def as_note(self, most_fixes: int | None = None) -> str:
        """For a run that goes on in spite of it."""
        fixes = (f" {fix.label}: {mentioned(fix.options)}." for fix in self.fixes[:most_fixes])
        return self.message + "".join(fixes)


class InputError(ValueError):
    """A mistake in the data or the call.

    Examples
    --------
    >>> error = InputError('"q1" holds 99.', Fix("99 is no answer", {"na": {"q1": [99]}}))
    >>> print(error)
    "q1" holds 99.
      99 is no answer: na={'q1': [99]}
    >>> error.within({"na": {"q2": [0]}}).options
    {'na': {'q2': [0], 'q1': [99]}}
    """

    problems: tuple[Problem, ...]
    _given: Mapping[str, Any]

    def __init__(self, message: str, *fixes: Fix, column: str | None = None) -> None:
        super().__init__(message)
        self.problems, self._given = (Problem(message, column, fixes),), {}

    @classmethod
    def of(cls, problems: Iterable[Problem]) -> "InputError":
        """Everything that stopped the run, at once."""
        error = cls("")
        error.problems = tuple(problems)
        error.args = (" ".join(problem.message for problem in error.problems),)
        return error

    @property
    def options(self) -> dict[str, Any]:
        """The keyword arguments that take every first fix, with what the call already had."""
        return self.taking(problem.fixes[0] for problem in self.problems if problem.fixes)

    def taking(self, fixes: Iterable[Fix]) -> dict[str, Any]:
        """The keyword arguments that take these fixes together."""
        fixes, options = list(fixes), dict[str, Any]()
        dropped = {name for fix in fixes if fix.replaces for name in fix.options}
        for fix in fixes:
            for name, value in fix.options.items():
                if name in dropped and not fix.replaces:
                    value = _less(value, self._given.get(name))
                options[name] = _added(name, options.get(name), value)
        return options

    def within(self, given: Mapping[str, Any]) -> "InputError":
        """Complete each fix with what the call, whose options were `given`, already had."""

        def completed(fix: Fix) -> Fix:
            had = {} if fix.replaces else given
            return replace(
                fix, options={n: _added(n, had.get(n), v) for n, v in fix.options.items()}
            )

        self.problems = tuple(
            replace(each, fixes=tuple(map(completed, each.fixes))) for each in self.problems
        )
        self._given = {name: given[name] for name in ACCUMULATING & given.keys()}
        return self

    def worded(self, dialect: Dialect) -> str:
        """Each problem and its fixes, with options spelled for Python or for the shell."""
        lines = []
        for problem in self.problems:
            lines.append(dialect.text(problem.message))
            lines += [
                f"  {dialect.text(fix.label)}: {dialect.options(fix.options)}"
                for fix in problem.fixes
            ]
        if sum(bool(problem.fixes) for problem in self.problems) > 1:
            lines += ["To take every first fix:", f"  {dialect.options(self.options)}"]
        return "\n".join(lines)

    def __str__(self) -> str:
        return self.worded(PYTHON)


def _added(name: str, old: Any, new: Any) -> Any:
    if name == "min_n" and old is not None and new is not None:  # the lower suits both
        return min(old, new)
    return _joined(old, new, lists=name != "scale") if name in ACCUMULATING else new


def _joined(old: Any, new: Any, lists: bool) -> Any:
    """Mappings merge, and anything else makes one list. Joining twice adds nothing."""
    if old is None or new is None:
        return new
    if isinstance(old, Mapping) and isinstance(new, Mapping):
        both = {k: _joined(old.get(k), v, lists) for k, v in new.items() if _grows(v, lists)}
        return {**old, **new, **both}
    return _items(old) + [item for item in _items(new) if item not in _items(old)]


def _grows(value: Any, lists: bool) -> bool:
    return isinstance(value, Mapping) or (lists and isinstance(value, list))


def _less(value: Any, given: Any) -> Any:
    if isinstance(value, Mapping) and isinstance(given, Mapping):
        return {key: each for key, each in value.items() if given.get(key) != each}
    return [item for item in _items(value) if item not in _items(given)]


def _items(value: Any) -> list[Any]:
    single = isinstance(value, str | Mapping) or not isinstance(value, Iterable)
    return [value] if single else list(value)
