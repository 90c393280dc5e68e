"""All that the user has chosen, and the work that is under way. It outlives any page."""

import secrets
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from importlib import import_module
from importlib.metadata import distribution
from pathlib import Path
from typing import Any
from zipfile import ZIP_DEFLATED, ZipFile

import regprism
from regprism.analyses.replay import opened
from regprism.app.questions import QUESTIONS, Column, likeliest
from regprism.errors import InputError
from regprism.options.declaring import Option
from regprism.options.surveys import CodebookOptions
from regprism.progress import reporting_to, tracked
from regprism.report.html import to_page
from regprism.report.saving import DEVICE
from regprism.result import Result

CODEBOOK = "columns"
CLOSING_SECONDS = 2  # Windows ends a process five seconds after its console is closed


class Cancelled(BaseException):
    """Not an Exception, so that nothing on the way out takes it for a failure."""


@dataclass(frozen=True)
class Call:
    analysis: str
    files: tuple[Path, ...]
    options: Mapping[str, Any]

    def run(self) -> Any:
        data = self.files[0] if len(self.files) == 1 else list(self.files)
        return getattr(regprism, self.analysis)(data, **self.options)


@dataclass(frozen=True)
class Report:
    result: Result
    page: str

    @classmethod
    def of(cls, call: Call) -> "Report":
        result = call.run()
        return cls(result, to_page(result.document, for_phones=False))


@dataclass(eq=False)
class Task:
    """Work for one call, on a thread of its own."""

    call: Call
    work: Callable[[Call], Any]
    key: str = field(default_factory=lambda: secrets.token_hex(8))
    step: tuple[str, float | None] = ("Starting", None)
    running: bool = True
    made: Any = None  # by the work, once it is done
    error: InputError | None = None

    def __post_init__(self) -> None:
        self.thread = threading.Thread(target=self._run, daemon=True)
        self.thread.start()

    def cancel(self) -> None:
        """The thread ends when it next reports its progress."""
        self.running = False

    def _run(self) -> None:
        try:
            with reporting_to(self._tell):
                made = self.work(self.call)
            self._tell("Done", 1)
            self.made = made
        except Cancelled:
            pass
        except InputError as error:
            self.error = error
        except BaseException as error:  # a fault of ours must not leave the page waiting
            self.error = InputError(f"regprism failed, through no fault of yours: {error!r}")
            raise
        finally:
            self.running = False

    def _tell(self, description: str, share: float | None) -> None:
        if not self.running:
            raise Cancelled
        self.step = description, share


class Workspace:
    """Options that say what the columns mean are shared by every question."""

    def __init__(self, folder: Path, finished: threading.Event) -> None:
        self.folder = folder
        self.finished = finished
        self.uploads: dict[str, Path] = {}
        self.files: tuple[Path, ...] = ()
        self.analysis: str | None = None  # until it is chosen, or proposed
        self.chosen: dict[str, dict[str, Any]] = {CODEBOOK: {}}
        self.job: str | None = None  # the name of a job that waits for its data
        self.template: Path | None = None
        self.appendix = False
        self.codebook: Task | None = None
        self.columns: Sequence[Column] = ()
        self.answer: Task | None = None
        self.download: Task | None = None
        self.rehearsals: list[Task] = []

    def warm_up(self) -> None:
        """Compile the kernels and load the drawing library while the user is still choosing."""
        call = Call("drivers", (example("bank.csv"),), {"y": "overall", "bootstrap": 200})
        self.rehearsals = [
            Task(call, Call.run),
            Task(call, lambda _: import_module("regprism.report.figures")),
        ]

    def new_path(self, name: str) -> Path:
        """A place for an upload or a download, under a name that cannot lead out of it."""
        safe = "".join(c if c.isalnum() or c in " ._-()&+," else "_" for c in name[-100:])
        place = self.folder / secrets.token_hex(8)
        place.mkdir()
        safe = safe.strip(" .") or "file"
        return place / (f"_{safe}" if DEVICE.match(safe) else safe)

    def uploaded(self, keys: Sequence[str]) -> list[Path]:
        return [self.uploads[key] for key in keys]

    def open_data(self, files: Sequence[Path], analysis: str | None = None) -> None:
        self.cancel()
        if self.job is None:
            self.analysis, self.chosen = analysis, {CODEBOOK: {}}
        self.files, self.job, self.columns = tuple(files), None, ()
        self.codebook = self.answer = None
        self.read()

    def open_job(self, path: Path) -> None:
        function, options = opened(path)
        if function.__name__ not in QUESTIONS:
            raise InputError("That job only lists the columns, which the app does for every file.")
        self.analysis, self.job = function.__name__, path.name
        self.chosen = {CODEBOOK: {}, self.analysis: {}}
        self.set(options)

    def read(self) -> None:
        """Bring the codebook up to date."""
        given = {n: v for n, v in self.chosen[CODEBOOK].items() if v is not True and n != "title"}
        call = Call(CODEBOOK, self.files, given)
        if self.files and not (self.codebook and self.codebook.call == call):
            if self.codebook:
                self.codebook.cancel()
            self.codebook = Task(call, lambda call: call.run().columns.to_dicts())

    def settle(self) -> None:
        """Take in a codebook that is ready, and propose a question and its columns."""
        if self.codebook and self.codebook.made:
            self.columns = self.codebook.made
            self.ask(self.analysis or likeliest(self.columns))

    def ask(self, analysis: str) -> None:
        """A question that is new starts from what a kindred one was given."""
        question = QUESTIONS[analysis]
        if analysis not in self.chosen:
            kindred = self.analysis and QUESTIONS[self.analysis].domain == question.domain
            given = self.chosen.get(str(self.analysis), {}) if kindred else {}
            kept = {n: v for n, v in given.items() if n in options_for(analysis) and n != "by"}
            self.chosen[analysis] = question.proposals(self.columns) | kept
        self.analysis = analysis

    def set(self, options: Mapping[str, Any]) -> None:
        """None, or an option's default, takes it away."""
        for name, value in options.items():
            home = CODEBOOK if name in CodebookOptions.declared else str(self.analysis)
            self.chosen[home][name] = value
            if value in (None, [], {}) or value == options_for(home)[name].default:
                del self.chosen[home][name]
        self.read()

    @property
    def call(self) -> Call:
        analysis = self.analysis if self.columns and self.analysis else CODEBOOK
        chosen = self.chosen[CODEBOOK] | self.chosen[analysis]
        known = options_for(analysis)
        return Call(analysis, self.files, {name: chosen[name] for name in known if name in chosen})

    @property
    def current(self) -> Result | None:
        """The result, if it answers what is chosen now."""
        answer = self.answer
        return answer.made.result if answer and answer.made and answer.call == self.call else None

    @property
    def stopped(self) -> Task | None:
        """The task whose problems are to be shown."""
        answer, codebook = self.answer, self.codebook
        if answer and answer.error and answer.call == self.call:
            return answer
        return codebook if codebook and codebook.error and not self.current else None

    def run(self) -> None:
        call, question = self.call, QUESTIONS[str(self.analysis)]
        for name, option in options_for(call.analysis).items():
            if option.required and name not in call.options:
                raise InputError(f'First answer "{question.asks[name].title}"')
        if self.answer:
            self.answer.cancel()
        self.job = None
        self.answer = Task(call, Report.of)

    def save(self, suffix: str) -> Path:
        """The current result as a file, made by a task so that the page can show and cancel it."""
        if (result := self.current) is None:
            raise InputError("The report is out of date. Run the analysis again.")
        path = self.new_path(f"{self.files[0].stem}-{result.analysis}.{suffix}")

        def write(_: Call) -> Path:
            if suffix == "zip":
                return zipped(result.save(path.with_name("tables")), path)
            return result.save(path, template=self.template, appendix=self.appendix)

        task = self.download = Task(self.call, write)
        task.thread.join()
        if not task.made:
            raise task.error or InputError("The download was cancelled.")
        return path

    @property
    def tasks(self) -> list[Task]:
        return list(filter(None, (self.download, self.answer, self.codebook)))

    def cancel(self) -> None:
        for task in self.tasks:
            task.cancel()

    def close(self) -> None:
        """Give the work a moment to stop, so that it writes nothing into a folder that is gone."""
        tasks, deadline = [*self.tasks, *self.rehearsals], time.monotonic() + CLOSING_SECONDS
        for task in tasks:
            task.cancel()
        for task in tasks:
            task.thread.join(max(0, deadline - time.monotonic()))


def zipped(folder: Path, path: Path) -> Path:
    with ZipFile(path, "w", ZIP_DEFLATED, compresslevel=1) as archive:
        for file in tracked("Packing the tables", sorted(folder.iterdir())):
            archive.write(file, file.name)
    return path


def options_for(analysis: str) -> dict[str, Option[Any, Any]]:
    return dict(getattr(regprism, analysis).options)


def example(name: str) -> Path:
    return Path(str(distribution("regprism").locate_file(f"regprism/examples/{name}")))
