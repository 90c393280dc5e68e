"""What every public function does on the way in and out."""

import functools
import inspect
import re
from collections.abc import Callable, Mapping
from os import PathLike
from pathlib import Path
from typing import Any, ParamSpec, get_args, get_type_hints

from regprism.analyses.signature import NOT_OPTIONS, options_of, suggestion
from regprism.errors import InputError
from regprism.options.groups import DEFAULTS, GROUPS
from regprism.parallel import refuse_fork
from regprism.progress import progress, reporting_to
from regprism.result import Result

Arguments = ParamSpec("Arguments")


def public(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """Spell out `**options: Unpack[Group]` in the signature and docstring, and check each call.

    The function receives every option of its group, with defaults filled in. A line of its
    docstring that starts with `regprism ` is the example that `--help` shows.
    """
    hints = get_type_hints(function)
    (group,) = get_args(hints["options"])
    shared = get_type_hints(group)
    groups = [each for each in GROUPS if each.__annotations__.keys() <= shared.keys()]
    # The most particular options come first, and those that every group inherits last.
    names = sorted(shared, key=lambda name: sum(name in each.__annotations__ for each in groups))
    own = [
        parameter.replace(annotation=hints[name])
        for name, parameter in inspect.signature(function).parameters.items()
        if name != "options"
    ]
    keyword = inspect.Parameter.KEYWORD_ONLY
    signature = inspect.Signature(
        own
        + [
            inspect.Parameter(name, keyword, default=DEFAULTS.get(name), annotation=shared[name])
            for name in names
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
        for name, option in options_of(checked).items():
            if name in bound.arguments:
                option.check(bound.arguments[name])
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

    described = "\n".join(inspect.cleandoc(each.__doc__) for each in groups)
    checked.__doc__ = re.sub(
        r"(?s)(Parameters\n-+\n.*?)(\n\n\w[\w ]*\n-+\n|\Z)",
        lambda section: f"{section[1]}\n{described}{section[2]}",
        inspect.getdoc(function) or "",
        count=1,
    )
    checked.__signature__ = signature  # type: ignore[attr-defined]
    return checked


def spelled_call(name: str, arguments: Mapping[str, Any], *leading: str) -> str:
    data = arguments["data"]
    files = data if isinstance(data, list | tuple) and data else [data]
    names = [without_folders(each) for each in files if isinstance(each, str | PathLike)]
    file = "data" if len(names) < len(files) else repr(names if len(names) > 1 else names[0])
    rest = (f"{key}={value!r}" for key, value in arguments.items() if key not in NOT_OPTIONS)
    return f"regprism.{name}({', '.join([*leading, file, *rest])})"


def without_folders(path: str | PathLike[str]) -> str:
    """A report goes to other people, who need not learn the layout of the user's disk."""
    return Path(path).name or str(path)
