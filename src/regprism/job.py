"""A job file: an analysis and its options as TOML, for a person to read and edit."""

import json
import re
import tomllib
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import date, time
from numbers import Integral, Real
from os import PathLike
from pathlib import Path
from typing import Any

from regprism.errors import ACCUMULATING, InputError
from regprism.prose import quoted

FORMAT = 1
ANALYSES = ("drivers", "split", "change", "trend", "series", "poly", "columns")
MAX_BYTES = 10_000_000
GAP = ""  # TOML has no null
_NUMBERS = re.compile(r"\[\n((?: +-?[\d.]+,\n)+) *\]")
_HEADER = re.compile(r"(?m)^ *\[+ *(\w.*?) *\]+ *(#.*)?\r?$")
HEADING = "# A regprism job. To repeat it on another file: regprism run JOB FILE\n"


@dataclass(frozen=True)
class Job:
    analysis: str
    options: Mapping[str, Any]

    @classmethod
    def of(
        cls, analysis: str, given: Mapping[str, Any], inferred: Sequence[Mapping[str, Any]]
    ) -> "Job":
        """A call's options, and over them what was `inferred` for each of its outcomes."""
        options = dict(given)
        for name in dict.fromkeys(name for each in inferred for name in each):
            values = [each.get(name) for each in inferred]
            if all(value == values[0] for value in values):
                options[name] = values[0]
            elif name in ACCUMULATING or name.endswith("_is_better"):
                options[name] = _united([value for value in values if value])
        return cls(analysis, {name: value for name, value in options.items() if value is not None})

    @classmethod
    def read(cls, path: str | PathLike[str], options_of: Callable[[str], Collection[str]]) -> "Job":
        """`options_of` names the options of an analysis."""
        file = Path(path).expanduser()
        try:
            with file.open("rb") as stream:
                content = stream.read(MAX_BYTES + 1)
            if len(content) > MAX_BYTES:
                raise ValueError(f"it is larger than {MAX_BYTES // 10**6} MB")
            text = content.decode(json.detect_encoding(content))  # Notepad's "Unicode" is UTF-16
            options = tomllib.loads(text)
        except UnicodeError as error:
            raise InputError(
                f'"{file.name}" cannot be read as a job: it is not text in UTF-8. If it is a job, '
                "save it again with that encoding."
            ) from error
        except (OSError, ValueError, RecursionError) as error:
            why = error.strerror if isinstance(error, OSError) else error
            raise InputError(f'"{file.name}" cannot be read as a job: {why}.') from error
        format, analysis = options.pop("format", None), options.pop("analysis", None)
        if type(format) is not int or format != FORMAT:
            has = 'no line "format = 1"' if format is None else f"format {format!r}"
            raise InputError(
                f'The job "{file.name}" has {has}. This version of regprism reads format {FORMAT}.'
            )
        if analysis not in ANALYSES:
            raise InputError(
                f'The job "{file.name}" names the analysis "{analysis or ""}". It must be '
                f"{quoted(ANALYSES, joiner='or')}."
            )
        if key := _appended(text, options, options_of(analysis)):
            raise InputError(
                f'In the job "{file.name}", "{key}" must stand above the first table, which starts '
                "with a line in [brackets]. At the end, it falls into the last table. If it is "
                f'meant for that table, put it in quotation marks: "{key}".'
            )
        if "recode" in options:
            options["recode"] = _with_gaps(options["recode"])
        return cls(analysis, options)

    def to_toml(self) -> str:
        import tomli_w

        stored = {"format": FORMAT, "analysis": self.analysis, **self.options}
        return HEADING + _NUMBERS.sub(_on_one_line, tomli_w.dumps(_storable(stored)))


def _appended(text: str, options: Mapping[str, Any], known: Collection[str]) -> str | None:
    """An option that was added at the end, unless it is as likely a column's name or an answer."""
    headers = list(_HEADER.finditer(text))
    if not headers:
        return None
    before, last = text[: headers[-1].start()], text[headers[-1].end() :]
    try:
        table = tomllib.loads(last)
    except ValueError:  # what looked like a header was part of a value
        return None
    key = next(reversed(table), "")
    if key not in known or not re.search(rf"(?m)^\s*{key}\s*=", last):
        return None
    if headers[-1][1].startswith("recode."):
        return None if _is_score(table.pop(key), table.values()) else key
    is_column = f'"{key}"' in before or (headers[-1][1] == "kinds" and "y" not in options)
    return None if is_column else key


def _is_score(value: Any, others: Iterable[Any]) -> bool:
    """Whether it is a gap, or a whole number on the others' scale or next to it."""
    if type(value) is not int:
        return bool(value == GAP)
    scores = [score for score in others if isinstance(score, int | float)] or [value]
    return min(scores) - 1 <= value <= max(scores) + 1


def _on_one_line(numbers: re.Match[str]) -> str:
    return f"[{' '.join(numbers[1].split()).rstrip(',')}]"


def _united(values: list[Any]) -> Any:
    if all(isinstance(value, Mapping) for value in values):
        return {key: each for value in values for key, each in value.items()}
    return list(dict.fromkeys(item for value in values for item in value))


def _storable(value: Any) -> Any:
    if isinstance(value, Mapping):
        return {str(_storable(key)): _storable(each) for key, each in value.items()}
    if value is None or (isinstance(value, Real) and value != value):
        return GAP
    if isinstance(value, bool | date | time):
        return value
    if isinstance(value, Real):
        whole = isinstance(value, Integral) or (
            float(value).is_integer() and abs(float(value)) < 2**53
        )
        return int(value) if whole else float(value)  # type: ignore[call-overload]
    if isinstance(value, Iterable) and not isinstance(value, str):
        return [_storable(each) for each in value]
    return str(value)


def _with_gaps(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: None if each == GAP else _with_gaps(each) for key, each in value.items()}
    return [_with_gaps(each) for each in value] if isinstance(value, list) else value
