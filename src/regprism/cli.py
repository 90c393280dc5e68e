"""Flags, derived from each function's signature and docstring; one call; print or save."""

import argparse
import inspect
import os
import re
import sys
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, Literal, NoReturn, get_args, get_origin

import regprism
from regprism.errors import InputError
from regprism.spelling import Flags, flag

COMMANDS = ("split", "drivers", "poly", "trend", "columns")
ANSWERS = {"yes": True, "true": True, "no": False, "false": False}


class Parser(argparse.ArgumentParser):
    def __init__(self, **settings: Any) -> None:
        super().__init__(
            allow_abbrev=False, formatter_class=argparse.RawDescriptionHelpFormatter, **settings
        )
        # So that -2..-1 and -9,-8 are values, not flags.
        self._negative_number_matcher = re.compile(r"-\.?\d")

    def error(self, message: str) -> NoReturn:
        raise InputError(f'{message[0].upper()}{message[1:]}. See "{self.prog} --help".')


def main(argv: Sequence[str] | None = None) -> int:
    """Run one command, and return the exit status: 2 for a mistake in the data or the call."""
    words = list(sys.argv[1:] if argv is None else argv)
    try:
        if words and words[0] in COMMANDS:
            _run(words[0], words[1:])
        else:
            _overview().parse_args(words or ["--help"])
    except InputError as error:
        from regprism.report.terminal import harmless

        print(f"regprism: {harmless(error.worded(_dialect(words)))}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:  # as under `head`; the interpreter must not try to flush again
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    return 0


def _run(command: str, words: list[str]) -> None:
    from regprism.analyses.entry import without_folders

    function = getattr(regprism, command)
    arguments = vars(_parser(command, function).parse_args(words))
    outputs, as_json, files = arguments.pop("output"), arguments.pop("json"), arguments["data"]
    if outputs:
        from regprism.report.saving import check_destination

        for path in outputs:
            check_destination(path, [Path(file) for file in files])
    # One word is one value: `--y yield` means the same as y="yield".
    for name, value in arguments.items():
        if isinstance(value, list) and len(value) == 1 and isinstance(value[0], str):
            arguments[name] = value[0]
    result = function(**arguments)
    typed = [without_folders(word) if word in (*files, *outputs) else word for word in words]
    dialect = _dialect([command])
    result = result.amended(call=dialect.joined(["regprism", command, *typed]), _dialect=dialect)
    for path in outputs:
        print(f"Saved {result.save(path)}", file=sys.stderr)
    text = result.to_json() if as_json else str(result)
    encoding = sys.stdout.encoding or "utf-8"
    print(text.encode(encoding, "backslashreplace").decode(encoding), flush=True)


def _dialect(words: Sequence[str]) -> Flags:
    known = words and words[0] in COMMANDS
    return Flags(frozenset(_options(getattr(regprism, words[0])) if known else ()))


def _options(function: Callable[..., Any]) -> dict[str, inspect.Parameter]:
    parameters = inspect.signature(function).parameters
    return {name: each for name, each in parameters.items() if name not in ("data", "progress")}


def _overview() -> Parser:
    from importlib.metadata import version

    parser = Parser(prog="regprism", description=regprism.__doc__)
    parser.add_argument("--version", action="version", version=f"regprism {version('regprism')}")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for command in COMMANDS:
        commands.add_parser(command, help=getattr(regprism, command).__doc__.partition("\n")[0])
    return parser


def _parser(command: str, function: Callable[..., Any]) -> Parser:
    manual = function.__doc__ or ""
    described = dict(re.findall(r"(?m)^(\w+) : .*\n((?: +.*\n?)+)", manual))
    examples = re.findall(r"(?m)^ *(regprism .*)", manual)
    parser = Parser(
        prog=f"regprism {command}",
        usage="%(prog)s FILE [options]",
        description=manual.partition("\nParameters\n")[0],
        epilog="example:\n  " + "\n  ".join(examples),
    )
    parser.add_argument(
        "data",
        nargs="+",
        metavar="FILE",
        help="The data: a file, several alike, or - for standard input.",
    )
    for name, parameter in _options(function).items():
        required = parameter.default is parameter.empty
        text = " ".join(described[name].split())
        if not required and parameter.default not in (None, (), False):
            text += f" (default: {parameter.default})"
        parser.add_argument(
            flag(name),
            required=required,
            default=argparse.SUPPRESS,
            help=(text + " (required)" * required).replace("%", "%%"),
            **_flag(parameter.annotation),
        )
    parser.add_argument(
        "-o",
        "--output",
        action="append",
        default=[],
        metavar="PATH",
        help="Save as .html, .xlsx, .pptx, .json, .png, .svg or a folder of CSVs. Repeatable.",
    )
    parser.add_argument("--json", action="store_true", help="Print JSON in place of the report.")
    return parser


def _flag(annotation: Any) -> dict[str, Any]:
    """How argparse should read a value of this type."""
    from regprism.analyses.entry import alternatives

    kinds = alternatives(annotation)
    lists = [kind for kind in kinds if get_origin(kind) in (Sequence, Mapping, list, tuple)]
    if lists:
        item = next((each for each in get_args(lists[0]) if each in (int, float)), str)
        return {"nargs": "+", "action": "extend", "type": item}
    if kinds == [bool]:
        return {"action": "store_true"}
    words = [word for kind in kinds if get_origin(kind) is Literal for word in get_args(kind)]
    if bool in kinds:
        return {
            "nargs": "?",
            "const": True,
            "type": lambda word: ANSWERS.get(word.lower(), word),
            "choices": [True, False, *words],
            "metavar": "{" + ",".join(["yes", "no", *words]) + "}",
        }
    if words:
        return {"choices": words}
    return {"type": kinds[0] if kinds in ([int], [float]) else str}
