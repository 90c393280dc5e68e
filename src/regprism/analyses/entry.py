"""What every public function does on the way in and out."""

import difflib
import functools
import inspect
import numbers
import re
from collections.abc import Callable, Collection, Mapping
from os import PathLike
from pathlib import Path
from types import UnionType
from typing import Any, Literal, ParamSpec, Union, get_args, get_origin, get_type_hints

from regprism.analyses.options import DEFAULTS, GROUPS
from regprism.errors import InputError
from regprism.parallel import refuse_fork
from regprism.progress import progress, reporting_to
from regprism.prose import quoted
from regprism.result import Result

Arguments = ParamSpec("Arguments")

NOT_OPTIONS = ("data", "progress")
RANGES: dict[str, tuple[Callable[[Any], bool], str]] = {
    "confidence": (lambda value: 0 < value < 1, "between 0 and 1, such as 0.95"),
    "max_missing": (lambda value: 0 <= value <= 1, "a share from 0 to 1"),
    "seed": (lambda value: 0 <= value < 2**63, "a whole number, 0 or more"),
    "min_n": (lambda value: value >= 0, "a whole number, 0 or more"),
}


def public(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """Spell out `**options: Unpack[Group]` in the signature and docstring, and check each call.

    The function receives every option of its group, with defaults filled in. A line of its
    docstring that starts with `regprism ` is the example that `--help` shows.
    """
    hints = get_type_hints(function)
    (group,) = get_args(hints["options"])
    shared = get_type_hints(group)
    own = [
        parameter.replace(annotation=hints[name])
        for name, parameter in inspect.signature(function).parameters.items()
        if name != "options"
    ]
    signature = inspect.Signature(
        own
        + [
            inspect.Parameter(
                name, inspect.Parameter.KEYWORD_ONLY, default=DEFAULTS.get(name), annotation=hint
            )
            for name, hint in shared.items()
        ],
        return_annotation=Result,
    )

    @functools.wraps(function)
    def checked(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
        refuse_fork()
        for name in kwargs.keys() - signature.parameters.keys():
            hint = suggestion(name, signature.parameters)
            raise InputError(f'{function.__name__} has no option "{name}".{hint}')
        bound = signature.bind(*args, **kwargs)
        for name, value in bound.arguments.items():
            _check(name, value, signature.parameters[name].annotation)
        call = spelled_call(function.__name__, bound.arguments)
        bound.apply_defaults()
        given = bound.arguments
        try:
            with reporting_to(given["progress"]), progress(f"Running {function.__name__}"):
                result = function(*bound.args, **bound.kwargs)
        except InputError as error:
            error.within(given)
            raise
        return result.amended(call=call, _options={n: given[n] for n in options_of(checked)})

    described = "\n".join(inspect.cleandoc(each.__doc__) for each in GROUPS[GROUPS.index(group) :])
    checked.__doc__ = re.sub(
        r"(?s)(Parameters\n-+\n.*?)(\n\n\w[\w ]*\n-+\n|\Z)",
        lambda section: f"{section[1]}\n{described}{section[2]}",
        inspect.getdoc(function) or "",
        count=1,
    )
    checked.__signature__ = signature  # type: ignore[attr-defined]
    return checked


def options_of(function: Callable[..., Result]) -> dict[str, inspect.Parameter]:
    """The parameters that can be typed, stored in a job or set in the app."""
    parameters = inspect.signature(function).parameters
    return {name: each for name, each in parameters.items() if name not in NOT_OPTIONS}


def descriptions_of(function: Callable[..., Result]) -> dict[str, str]:
    """What the docstring says of each parameter."""
    found = re.findall(r"(?m)^(\w+) : .*\n((?: +.*\n?)+)", function.__doc__ or "")
    return {name: " ".join(text.split()) for name, text in found}


def suggestion(name: str, known: Collection[str]) -> str:
    near = difflib.get_close_matches(name, known, n=1)
    return f' Did you mean "{near[0]}"?' if near else ""


def alternatives(annotation: Any) -> list[Any]:
    """The members of a union, without None."""
    if get_origin(annotation) in (Union, UnionType):
        return [each for each in get_args(annotation) if each is not type(None)]
    return [annotation]


def _check(name: str, value: Any, annotation: Any) -> None:
    kinds = alternatives(annotation)
    if value is None and type(None) in get_args(annotation):
        return
    wanted = ""
    if all(get_origin(kind) is Literal for kind in kinds):
        choices = [choice for kind in kinds for choice in get_args(kind)]
        wanted = "" if value in choices else quoted(choices, joiner="or")
    elif kinds == [bool] and value not in (True, False):
        wanted = "true or false"
    elif kinds == [int] and not isinstance(value, numbers.Integral):
        wanted = "a whole number"
    elif kinds == [float] and not isinstance(value, numbers.Real):
        wanted = "a number"
    elif name in RANGES and not RANGES[name][0](value):
        wanted = RANGES[name][1]
    if wanted:
        raise InputError(f"`{name}` must be {wanted}, not {value!r}.")


def spelled_call(name: str, arguments: Mapping[str, Any], *leading: str) -> str:
    data = arguments["data"]
    file = repr(without_folders(data)) if isinstance(data, str | PathLike) else "data"
    rest = (f"{key}={value!r}" for key, value in arguments.items() if key not in NOT_OPTIONS)
    return f"regprism.{name}({', '.join([*leading, file, *rest])})"


def without_folders(path: str | PathLike[str]) -> str:
    """A report goes to other people, who need not learn the layout of the user's disk."""
    return Path(path).name or str(path)
