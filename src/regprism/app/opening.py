"""A file on its way in. It replaces nothing until it is read, and keeps what still applies."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

from regprism.app.dataset import READING, Dataset
from regprism.app.proposals import likeliest_question, proposed
from regprism.app.questions import TRIALS
from regprism.app.study import Study
from regprism.app.tasks import Call, Task, options_for
from regprism.app.traits import BY_TRAIT
from regprism.errors import Fix, InputError
from regprism.prose import listed, quoted


@dataclass(frozen=True)
class OpenJob:
    name: str
    analysis: str
    options: Mapping[str, Any]


@dataclass(eq=False)
class Opening:
    files: tuple[Path, ...]
    readings: Sequence[Mapping[str, Any]]  # to try in turn
    expected: Sequence[str] = ()  # columns, by which to know the right reading
    example: str | None = None  # its question
    then_run: bool = False
    question: InputError | None = None  # about a file that could be read
    task: Task[Dataset] = field(init=False)

    def __post_init__(self) -> None:
        call = Call("columns", self.files, self.readings[-1])
        self.task = Task(call, partial(_read, self.readings, self.expected))

    @property
    def error(self) -> InputError | None:
        return self.task.error or self.question


def reading_in(options: Mapping[str, Any]) -> dict[str, Any]:
    return {name: options[name] for name in READING if options.get(name) is not None}


def readings_after(last: Mapping[str, Any]) -> list[Mapping[str, Any]]:
    """The last file's, or none. Its encoding comes second, as it would garble Unicode unnoticed."""
    tries = [{name: raw for name, raw in last.items() if name != "encoding"}, last, {}]
    return [each for place, each in enumerate(tries) if each not in tries[:place]]


def _read(readings: Sequence[Mapping[str, Any]], expected: Sequence[str], call: Call) -> Dataset:
    for reading in readings[:-1]:
        try:
            data = Dataset.read(call.files, reading)
        except InputError:
            continue
        if set(expected) <= set(data.names):
            return data
    return Dataset.read(call.files, readings[-1])


def afresh(data: Dataset, analysis: str | None = None) -> Study:
    analysis = analysis or likeliest_question(data)
    return Study(data, analysis, proposed(data, analysis))


def from_job(data: Dataset, job: OpenJob, leniently: bool) -> Study:
    """A column that the file lacks is asked about, unless `leniently`."""
    study = Study(data, job.analysis, job.options)
    checked = [n for n in job.options if study.domain != TRIALS or n not in BY_TRAIT]
    named = [] if study.stacked else study.columns_named(checked)
    lacking = [column for column in named if column not in data.names]
    if lacking and not leniently:
        raise InputError(
            f'The job "{job.name}" uses {quoted(lacking)}, which "{data.files[0].name}" lacks.',
            Fix(f"Go on without {'it' if len(lacking) == 1 else 'them'}", {}),
        )
    study.set(study.without(lacking))
    study.job = job.name
    return study


def portable(old: Study, data: Dataset) -> dict[str, Any]:
    """Its options, less the numbers of records, which mean nothing among other rows."""
    aside, sheet = old.value("set_aside"), old.data.reading.get("sheet")
    same_rows = data.files == old.data.files and data.reading.get("sheet") == sheet
    return {
        **old.call.options,
        **({"set_aside": aside["level"]} if aside and not same_rows else {}),
    }


def carried_over(old: Study, data: Dataset) -> tuple[Study, str]:
    """The study of the next file, and what to tell of the choices that were made for the last."""
    gone = set(old.data.names) - set(data.names)
    needed = [name for name, option in options_for(old.analysis).items() if option.required]
    has_needed = bool(named := old.columns_named(needed)) and not gone.intersection(named)
    if not (has_needed or 2 * len(gone) <= len(old.data.names)):
        return afresh(data), "This file has other columns, so it starts with new choices."
    options = portable(old, data) | old.without(gone)
    wanted = {n: raw for n, raw in proposed(data, old.analysis).items() if n in needed}
    study = Study(data, old.analysis, wanted | {n: v for n, v in options.items() if v is not None})
    study.edited, study.job = True, old.job
    if lost := [column for column in old.columns_named() if column in gone]:
        changed = listed(f"`{name}`" for name in old.without(gone))
        return study, f"Your choices are kept, but this file lacks {quoted(lost)}: see {changed}."
    return study, "" if data.files == old.data.files else "Your choices are kept for this file."
