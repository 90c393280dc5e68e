"""Flags, derived from each function's options; one call; print or save."""

import argparse
import gc
import inspect
import io
import os
import re
import sys
import warnings
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any, NoReturn, TypeGuard

import regprism
from regprism.errors import InputError
from regprism.job import ANALYSES
from regprism.spelling import Flags, flag, typed_words
from regprism.spelling.shells import Shell

if TYPE_CHECKING:
    from regprism.analyses.entry import PublicFunction
    from regprism.options.declaring import Option

COMMANDS = (*ANALYSES, "run", "app")
APP = "Do all of this in a browser, on this computer."
SINGLE_QUOTES = 'In cmd, single quotes are ordinary characters. Use double ones: "like this".'


class Parser(argparse.ArgumentParser):
    def __init__(self, **settings: Any) -> None:
        super().__init__(
            allow_abbrev=False, formatter_class=argparse.RawDescriptionHelpFormatter, **settings
        )
        # So that -2..-1 and -9,-8 are values, not flags.
        self._negative_number_matcher = re.compile(r"-\.?\d")

    def error(self, message: str) -> NoReturn:
        raise InputError(f'{message[0].upper()}{message[1:]}. See "{self.prog} --help".')

    def print_help(self, file: Any = None) -> None:
        _print(self.format_help().rstrip())


def console() -> NoReturn:
    """The whole process. Its imports make many lasting objects, which need no collecting."""
    gc.set_threshold(50_000)
    warnings.showwarning = lambda message, *_: _say(f"regprism: {message}")
    for stream in (sys.stdout, sys.stderr):
        if _is_redirected_on_windows(stream):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    status = main()
    gc.freeze()
    sys.exit(status)


def main(argv: Sequence[str] | None = None) -> int:
    """Run one command, and return the exit status: 2 for a mistake in the data or the call."""
    command, *words = list(sys.argv[1:] if argv is None else argv) or ["--help"]
    dialect = Flags()
    try:
        if command == "app":
            _serve(words)
        elif command in COMMANDS:
            from regprism.analyses.replay import opened

            job = [_job(words)] if command == "run" else []
            function, options = opened(*job) if job else (getattr(regprism, command), {})
            dialect = Flags(frozenset([*function.options, "template", "appendix"]))
            _run([command, *job], function, options, words[len(job) :], dialect)
        else:
            _overview().parse_args([command, *words])
    except InputError as error:
        from regprism.report.terminal import harmless

        _say(f"regprism: {harmless(error.worded(dialect))}")
        if Shell.CMD in dialect.shells and any(word.startswith("'") for word in words):
            _say(SINGLE_QUOTES)
        return 2
    except KeyboardInterrupt:
        return 130
    return 0


def _job(words: list[str]) -> str:
    """It comes first, as it decides what the other flags are."""
    parser = _described("run", "JOB FILE [options of the job's analysis]", regprism.run)
    parser.add_argument("job", metavar="JOB", help="A job, saved with -o job.toml.")
    return str(parser.parse_args(words[:1]).job)


def _run(
    command: list[str],
    function: "PublicFunction[..., Any]",
    options: dict[str, Any],
    words: list[str],
    dialect: Flags,
) -> None:
    from regprism.analyses.entry import without_folders

    arguments = vars(_parser(function, options, dialect).parse_args(words))
    outputs, as_json, files = (arguments.pop(name) for name in ("output", "json", "data"))
    saving = {name: arguments.pop(name) for name in ("template", "appendix") if name in arguments}
    if "template" in saving and not any(path.lower().endswith(".pptx") for path in outputs):
        raise InputError("`template` shapes a deck. Add one, as in -o deck.pptx.")
    if outputs:
        from regprism.report.saving import check_destination

        inputs = [Path(file).expanduser() for file in [*command[1:], *files]]
        for path in outputs:
            check_destination(path, inputs, template=saving.get("template"))
    given = {name: function.options[name].read(each) for name, each in arguments.items()}
    result = function(files if len(files) > 1 else files[0], **options | given)
    paths = {*command[1:], *files, *outputs, saving.get("template")}
    typed = [without_folders(word) if word in paths else word for word in [*command, *words]]
    result = result.amended(call=dialect.joined(["regprism", *typed]), _dialect=dialect)
    for path in outputs:
        _say(f"Saved {result.save(path, **saving)}")
    _print(result.to_json() if as_json else result.to_text(appendix="appendix" in saving))


def _serve(words: list[str]) -> None:
    parser = Parser(
        prog="regprism app", description=APP, epilog="example:\n  regprism app data.sav"
    )
    parser.add_argument("file", nargs="?", metavar="FILE", help="A file to start with.")
    parser.add_argument("--port", type=int, default=0, help="By default, any that is free.")
    parser.add_argument("--no-browser", action="store_true", help="Only print the address.")
    arguments = parser.parse_args(words)
    try:
        from regprism.app import serve
    except ModuleNotFoundError as error:
        raise InputError(
            f'The app needs {error.name}. Install regprism with its extra: pip install ".[app]"'
        ) from error
    serve(arguments.file, arguments.port, browser=not arguments.no_browser)


def _print(text: str) -> None:
    if sys.stdout is None:
        raise InputError("Cannot print: standard output is closed. Save with -o instead.")
    encoding = sys.stdout.encoding or "utf-8"
    try:
        print(text.encode(encoding, "backslashreplace").decode(encoding), flush=True)
    except OSError as error:
        # The interpreter must not try to flush again.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if not isinstance(error, BrokenPipeError):  # a reader such as `head` has had enough
            raise InputError(f"Cannot print to standard output: {error.strerror}.") from error


def _is_redirected_on_windows(stream: object) -> TypeGuard[io.TextIOWrapper]:
    """There Python writes a file or a pipe in a code page, which lacks most letters."""
    if os.name != "nt" or "PYTHONIOENCODING" in os.environ:
        return False
    return type(stream) is io.TextIOWrapper and not stream.isatty()


def _say(text: str) -> None:
    if sys.stderr is not None:
        with suppress(OSError):
            print(text, file=sys.stderr)


def _overview() -> Parser:
    parser = Parser(prog="regprism", description=regprism.__doc__)
    parser.add_argument("--version", action="version", version=f"regprism {regprism.__version__}")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for command in COMMANDS:
        manual = APP if command == "app" else getattr(regprism, command).__doc__
        commands.add_parser(command, help=manual.partition("\n")[0])
    return parser


def _described(command: str, usage: str, function: Callable[..., Any]) -> Parser:
    manual = inspect.getdoc(function) or ""
    return Parser(
        prog=f"regprism {command}",
        usage=f"%(prog)s {usage}",
        description=manual.partition("\nParameters\n")[0],
        epilog="example:\n  " + "\n  ".join(re.findall(r"(?m)^ *(regprism .*)", manual)),
    )


def _parser(
    function: "PublicFunction[..., Any]", given: Mapping[str, Any], dialect: Flags
) -> Parser:
    parser = _described(function.__name__, "FILE [options]", function)
    parser.add_argument(
        "data",
        nargs="+",
        metavar="FILE",
        help="The data: a file, several alike, or - for standard input.",
    )
    for name, option in function.options.items():
        text = dialect.text(option.help)
        if option.required:
            text += " (required)"
        elif option.default not in (None, (), False):
            text += f" (default: {option.default})"
        parser.add_argument(
            flag(name),
            required=option.required and name not in given,
            default=argparse.SUPPRESS,
            help=text.replace("%", "%%"),
            **_flag(option),
        )
    parser.add_argument(
        "-o",
        "--output",
        action="append",
        default=[],
        metavar="PATH",
        help="Save as .html, .xlsx, .pptx, .json, .png, .svg, a job (.toml) or a folder of CSVs. "
        "Repeatable.",
    )
    parser.add_argument(
        "--template",
        default=argparse.SUPPRESS,
        metavar="PATH",
        help="A .pptx or .potx that gives a deck its size, layouts, fonts and colours.",
    )
    parser.add_argument(
        "--appendix",
        action="store_true",
        default=argparse.SUPPRESS,
        help="Also print every table and note, and put them in a deck.",
    )
    parser.add_argument("--json", action="store_true", help="Print JSON in place of the report.")
    return parser


def _flag(option: "Option[Any, Any]") -> dict[str, Any]:
    """How argparse should gather an option's words."""
    if option.words == "none":
        return {"action": "store_const", "const": []}
    if option.many:
        return {"nargs": "+" if option.words == "some" else "*", "action": "extend"}
    choices = typed_words(list(getattr(option, "choices", ())))
    shown = {"metavar": "{" + ",".join(choices) + "}"} if choices and "," not in choices else {}
    bare = {"nargs": "?", "const": []} if option.words == "one or none" else {}
    return {"type": lambda word: [word], **shown, **bare}
