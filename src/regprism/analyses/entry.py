"""What every public function does on the way in and out."""

import inspect
import textwrap
from collections.abc import Callable, Mapping
from os import PathLike
from pathlib import Path
from typing import Any, ParamSpec, Protocol, TypeVar, cast

from regprism.errors import InputError
from regprism.options.columns import GrouperOption, GroupersOption
from regprism.options.declaring import Option, suggestion
from regprism.options.lists import as_list
from regprism.options.shared import ReadingOptions
from regprism.parallel import refuse_fork
from regprism.progress import progress, reporting_to
from regprism.reading.names import folded
from regprism.reading.opening import Data, open_source
from regprism.reading.source import Source
from regprism.result import Result

Arguments = ParamSpec("Arguments")
Parsed = TypeVar("Parsed", bound=ReadingOptions)
Returned = TypeVar("Returned", bound=Result, covariant=True)

NOT_OPTIONS = ("data", "progress")  # neither can be typed, or stored in a job
FILE = "file"  # as the column that groups the rows, it names each row's file
DATA = "A file or several alike, a pandas, polars or Dask frame, or a mapping of columns."


class PublicFunction(Protocol[Arguments, Returned]):
    __name__: str
    options: Mapping[str, Option[Any, Any]]  # those that can be typed, and stored in a job

    def __call__(self, data: Data, *args: Arguments.args, **kwargs: Arguments.kwargs) -> Returned:
        """The answer for that data."""


def public(
    options: Callable[Arguments, Parsed], returns: type[Returned]
) -> Callable[[Callable[[Source, Parsed], Result]], PublicFunction[Arguments, Returned]]:
    """Make a function of an opened source and parsed options into one of data and raw options.

    Its signature, and its docstring's parameters and tables, follow from the two classes. A line
    of the docstring that starts with `regprism ` is the example that `--help` shows.
    """
    parser = cast(type[Parsed], options)
    signature = _signature(parser.declared, returns)

    def decorate(analyse: Callable[[Source, Parsed], Result]) -> Any:
        def function(*args: Any, **kwargs: Any) -> Result:
            refuse_fork()
            for name in kwargs.keys() - signature.parameters.keys():
                hint = suggestion(name, signature.parameters)
                raise InputError(f'{analyse.__name__} has no option "{name}".{hint}')
            bound = signature.bind(*args, **kwargs)
            call = spelled_call(analyse.__name__, bound.arguments)
            bound.apply_defaults()
            given = {name: raw for name, raw in bound.arguments.items() if name != "data"}
            try:
                result = _analysed(analyse, parser, bound.arguments["data"], given)
            except InputError as error:
                error.within(given)
                raise
            stored = {name: raw for name, raw in given.items() if name not in NOT_OPTIONS}
            return result.amended(returns, call=call, _options=stored)

        described = {
            "__module__": analyse.__module__,
            "__name__": analyse.__name__,
            "__qualname__": analyse.__qualname__,
            "__doc__": _docstring(inspect.getdoc(analyse) or "", parser.declared, returns),
            "__signature__": signature,
            "options": {n: each for n, each in parser.declared.items() if n not in NOT_OPTIONS},
        }
        for name, value in described.items():
            setattr(function, name, value)
        return function

    return decorate


def _analysed(
    analyse: Callable[[Source, Parsed], Result],
    parser: type[Parsed],
    data: Data,
    given: Mapping[str, Any],
) -> Result:
    early = parser.parsed(given)  # a senseless value is refused before a long read
    by_file = any(
        folded(grouper) == FILE
        for name, option in parser.declared.items()
        if isinstance(option, GrouperOption | GroupersOption)
        for grouper in as_list(given[name])
    )
    with reporting_to(early.progress), progress(f"Running {analyse.__name__}"):
        source = open_source(
            data,
            early.decimal,
            early.encoding,
            early.sheet,
            early.header_row,
            early.date_format,
            file_column=FILE if by_file else None,
        )
        return analyse(source, parser.parsed(given, source.names))


def _signature(declared: Mapping[str, Option[Any, Any]], returns: type) -> inspect.Signature:
    Parameter = inspect.Parameter
    parameters = [
        Parameter(
            name,
            Parameter.POSITIONAL_OR_KEYWORD if option.positional else Parameter.KEYWORD_ONLY,
            default=Parameter.empty if option.required else option.default,
        )
        for name, option in declared.items()
    ]
    data = Parameter("data", Parameter.POSITIONAL_OR_KEYWORD)
    return inspect.Signature([data, *parameters], return_annotation=returns)


def _docstring(own: str, declared: Mapping[str, Option[Any, Any]], returns: type[Result]) -> str:
    def entry(heading: str, text: str) -> str:
        return f"{heading}\n{textwrap.indent(textwrap.fill(text, 88), '    ')}\n"

    parameters = [entry("data : path, frame or mapping", DATA)]
    for name, option in declared.items():
        need = ", optional" if option.default is None else f", default {option.default!r}"
        parameters.append(
            entry(f"{name} : {option.takes}{'' if option.required else need}", option.help)
        )
    tables = entry(returns.__name__, f"With the tables {', '.join(returns.table_names())}.")
    summary, heading, examples = own.partition("Examples\n")
    return (
        f"{summary}Parameters\n----------\n{''.join(parameters)}\n"
        f"Returns\n-------\n{tables}\n{heading}{examples}"
    )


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
