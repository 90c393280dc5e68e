"""All that the user has chosen, and the work that is under way. It outlives any page."""

import re
import threading
import time
from collections.abc import Mapping, Sequence
from importlib import import_module
from importlib.metadata import distribution
from pathlib import Path
from typing import Any
from zipfile import ZIP_DEFLATED, ZipFile

from regprism.analyses.replay import opened
from regprism.app.opening import (
    Opening,
    OpenJob,
    afresh,
    carried_over,
    from_job,
    portable,
    reading_in,
    readings_after,
)
from regprism.app.questions import QUESTIONS
from regprism.app.study import Study
from regprism.app.tasks import Call, Task, new_key
from regprism.errors import InputError
from regprism.progress import tracked
from regprism.report.saving import DEVICE

CLOSING_SECONDS = 2  # Windows ends a process five seconds after its console is closed
LONGEST_NAME = 200  # bytes, of the 255 that a file's name may have
_FORBIDDEN = re.compile(r'[<>:"/\\|?*\x00-\x1f]')  # in a name, on Windows


class Workspace:
    def __init__(self, folder: Path, finished: threading.Event) -> None:
        self.folder = folder
        self.finished = finished
        self.version = 0  # counts the changes, so that a page that has missed one can be told
        self.uploads: dict[str, Path] = {}
        self.names: dict[Path, str] = {}  # of the uploads, as the user has them
        self.study: Study | None = None
        self.earlier: Study | None = None  # that it replaced, to go back to
        self.opening: Opening | None = None
        self.job: OpenJob | None = None  # that waits for a file which fits it
        self.notice = ""
        self.template: Path | None = None
        self.appendix = False
        self.download: Task[Path] | None = None
        self.rehearsals: list[Task[Any]] = []

    def warm_up(self) -> None:
        """Compile the kernels and load the drawing library while the user is still choosing."""
        call = Call("drivers", (example("bank.csv"),), {"y": "overall", "bootstrap": 200})
        self.rehearsals = [
            Task(call, Call.run),
            Task(call, lambda _: import_module("regprism.report.figures")),
        ]

    def new_path(self, name: str) -> Path:
        """A place for an upload or a download, under a name that cannot lead out of it."""
        place = self.folder / new_key()
        place.mkdir()
        short = name.encode(errors="replace")[-LONGEST_NAME:].decode(errors="ignore")
        safe = _FORBIDDEN.sub("_", short).strip(" .") or "file"
        return place / (f"_{safe}" if DEVICE.match(safe) else safe)

    def uploaded(self, keys: Sequence[str]) -> list[Path]:
        """Several move into one folder, lest the names of ours become part of the waves' names."""
        files = [self.uploads.pop(key) for key in keys]
        for place, file in enumerate(files[1:], 1):
            beside = files[0].with_name(file.name)
            if beside.exists():
                beside = beside.with_stem(f"{file.stem} ({place + 1})")
            files[place] = file.rename(beside)
            self.names[beside] = self.names.pop(file)
        return files

    def name_of(self, file: Path) -> str:
        return self.names.get(file, file.name)

    @property
    def open(self) -> Study:
        if self.study is None:
            raise InputError("First open a file.")
        return self.study

    def open_data(self, files: Sequence[Path]) -> None:
        if self.job:
            self._begin(Opening(tuple(files), [reading_in(self.job.options)]))
        elif self.study:
            expected = self.study.columns_named(["y"])
            self._begin(Opening(tuple(files), readings_after(self.study.data.reading), expected))
        else:
            self._begin(Opening(tuple(files), [{}]))

    def open_example(self, name: str, analysis: str) -> None:
        self.job = None
        self._begin(Opening((example(name),), [{}], example=analysis))

    def open_job(self, path: Path) -> None:
        function, options = opened(path)
        if function.__name__ not in QUESTIONS:
            raise InputError("That job only lists the columns, which the app does for every file.")
        for name, raw in options.items():
            function.options[name].value_of(raw, ())
        self.job = OpenJob(self.name_of(path), function.__name__, options)
        if self.opening or self.study:
            self.open_data(self.opening.files if self.opening else self.open.data.files)

    def close_job(self) -> None:
        """One that waits is dropped. Otherwise the choices start afresh."""
        if self.job:
            self.job = None
            self.give_up()
        else:
            self._replace(afresh(self.open.data), "The choices have started afresh.")

    def read_again(self, options: Mapping[str, Any], then_run: bool = False) -> None:
        """The file that is coming in, or else the open one, read in another way."""
        call = self.opening.task.call if self.opening else self.open.call
        new_sheet = {"header_row": None} if "sheet" in options else {}
        reading = reading_in({**call.options, **new_sheet, **options})
        self._begin(Opening(call.files, [reading], then_run=then_run))

    def _begin(self, opening: Opening) -> None:
        self.give_up()
        self.opening = opening

    def give_up(self) -> None:
        """On the file that is coming in."""
        if self.opening:
            self.opening.task.cancel()
        self.opening = None

    def settle(self) -> None:
        """Take in whatever work has finished."""
        opening = self.opening
        if opening and opening.task.made and not opening.question:
            try:
                self.take_in(leniently=False)
            except InputError as error:
                opening.question = error
        if self.study:
            self.study.settle()

    def take_in(self, leniently: bool) -> None:
        """Make the study of the file that has been read."""
        opening, old, notice = self.opening, self.study, ""
        assert opening
        assert opening.task.made
        data = opening.task.made
        if self.job:
            study = from_job(data, self.job, leniently)
        elif opening.example or not old:
            study = afresh(data, opening.example)
        elif old.job and old.data.files != data.files:
            study = from_job(data, OpenJob(old.job, old.analysis, portable(old, data)), leniently)
        elif old.edited:
            study, notice = carried_over(old, data)
        else:
            study = afresh(data)
        self.opening = self.job = None
        self._replace(study, notice)
        if opening.then_run:
            study.run()

    def _replace(self, study: Study, notice: str) -> None:
        old = self.study
        if old and old.answer:
            old.answer.cancel()
        if old and old.data.files == study.data.files:
            study.report = old.report
        if old and (old.edited or old.report):
            self.earlier = old
            is_other = old.data.files != study.data.files or old.job != study.job
            notice = notice or "This has replaced your earlier work." * is_other
        self.study, self.notice = study, notice
        self.version += 1

    def go_back(self) -> None:
        if self.earlier:
            self.study, self.earlier, self.notice = self.earlier, self.study, ""

    def run(self) -> None:
        if self.opening and self.opening.task.running:
            raise InputError("The file is still being read.")
        self.open.run()
        self.opening, self.job, self.notice = None, None, ""

    def save(self, suffix: str, key: str | None) -> Path:
        """The current result as a file, made by a task so that the page can show and cancel it."""
        report = self.study.current if self.study else None
        if report is None or key not in (None, report.key):
            raise InputError("The report is out of date. Run the analysis again.")
        call, result = report.call, report.result
        path = self.new_path(f"{call.files[0].stem}-{call.analysis}.{suffix}")

        def write(_: Call) -> Path:
            if suffix == "zip":
                return zipped(result.save(path.with_name("tables")), path)
            return result.save(path, template=self.template, appendix=self.appendix)

        task = self.download = Task(call, write)
        task.thread.join()
        if not task.made:
            raise task.error or InputError("The download was cancelled.")
        return path

    @property
    def tasks(self) -> list[Task[Any]]:
        """Those whose progress is shown come first."""
        study, reading = self.study, self.opening.task if self.opening else None
        own = [study.answer, study.review] if study else []
        return [task for task in (reading, self.download, *own) if task]

    def cancel(self) -> None:
        """All but the review, which nobody waits for."""
        for task in (self.download, self.study.answer if self.study else None):
            if task:
                task.cancel()
        if self.opening and self.opening.task.running:
            self.give_up()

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


def example(name: str) -> Path:
    return Path(str(distribution("regprism").locate_file(f"regprism/examples/{name}")))
