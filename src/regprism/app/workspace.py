"""All that the user has chosen, and the work that is under way. It outlives any page."""

import secrets
import threading
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from importlib.metadata import distribution
from pathlib import Path
from typing import Any

import regprism
from regprism.analyses.replay import opened
from regprism.analyses.signature import Option, options_of
from regprism.app.questions import QUESTIONS, Column, likeliest
from regprism.errors import InputError
from regprism.result import Result

CODEBOOK = "columns"


class Cancelled(BaseException):
    """Not an Exception, so that nothing on the way out takes it for a failure."""


@dataclass(frozen=True)
class Call:
    analysis: str
    files: tuple[Path, ...]
    options: Mapping[str, Any]


@dataclass(eq=False)
class Task:
    """One call, on a thread of its own. `finish` turns its result into what is shown."""

    call: Call
    finish: Callable[[Result], Any]
    key: str = field(default_factory=lambda: secrets.token_hex(8))
    step: tuple[str, float | None] = ("Starting", None)
    running: bool = True
    result: Result | None = None
    shown: Any = None
    error: InputError | None = None

    def __post_init__(self) -> None:
        self.thread = threading.Thread(target=self._run, daemon=True)
        self.thread.start()

    def cancel(self) -> None:
        """The thread ends when it next reports its progress."""
        self.running = False

    def _run(self) -> None:
        files = self.call.files
        try:
            function = getattr(regprism, self.call.analysis)
            data = files[0] if len(files) == 1 else list(files)
            result = function(data, **self.call.options, progress=self._tell)
            self._tell("Drawing the report", None)
            shown = self.finish(result)
            self._tell("Done", 1)
            self.shown, self.result = shown, result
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

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.finished = threading.Event()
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
        self.rehearsal: Task | None = None

    def warm_up(self) -> None:
        """Load the libraries and compile the kernels while the user is still choosing."""
        call = Call("drivers", (example("bank.csv"),), {"y": "overall", "bootstrap": 200})
        self.rehearsal = Task(call, self._page)

    def new_path(self, name: str) -> Path:
        """A place for an upload or a download, under a name that cannot lead out of it."""
        safe = "".join(c if c.isalnum() or c in " ._-()&+," else "_" for c in name[-100:])
        place = self.folder / secrets.token_hex(8)
        place.mkdir()
        return place / (safe.strip(" .") or "file")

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
            self.codebook = Task(call, lambda result: result.columns.to_dicts())

    def settle(self) -> None:
        """Take in a codebook that is ready, and propose a question and its columns."""
        if self.codebook and self.codebook.result:
            self.columns = self.codebook.shown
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
            home = CODEBOOK if name in options_for(CODEBOOK) else str(self.analysis)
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
        return self.answer.result if self.answer and self.answer.call == self.call else None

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
        self.answer = Task(call, self._page)

    def _page(self, result: Result) -> Path:
        return result.save(self.new_path("report.html"))

    def cancel(self) -> None:
        for task in filter(None, (self.codebook, self.answer)):
            task.cancel()

    def close(self) -> None:
        """Give the work a moment to stop, so that it writes nothing into a folder that is gone."""
        for task in filter(None, (self.codebook, self.answer, self.rehearsal)):
            task.cancel()
            task.thread.join(2)


def options_for(analysis: str) -> dict[str, Option]:
    return options_of(getattr(regprism, analysis))


def example(name: str) -> Path:
    return Path(str(distribution("regprism").locate_file(f"regprism/examples/{name}")))
