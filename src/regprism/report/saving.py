"""Choose the format by suffix, and put a file in place only once it is whole."""

import os
import re
import shutil
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from os import PathLike
from pathlib import Path
from uuid import uuid4

from regprism.document import Document
from regprism.errors import InputError
from regprism.progress import progress, reporting_to, tracked
from regprism.prose import listed
from regprism.report import exports
from regprism.report.ownership import LEDGER, Folder, check_replaceable, ledger_of
from regprism.report.text import visible

SUFFIXES = (".html", ".xlsx", ".pptx", ".png", ".svg", ".json", ".csv", ".toml")
FOLDER = ""
ON_WINDOWS = os.name == "nt"
LONGEST_NAME = 255  # that Windows allows
# Windows takes these for devices, whatever their folder and suffix.
DEVICE = re.compile(r"(con(in\$|out\$)?|prn|aux|nul|(com|lpt)[0-9¹²³]) *(\.|$)", re.IGNORECASE)

Name = str | PathLike[str]
Writer = Callable[[Path], object]


def check_destination(
    path: Name, inputs: Sequence[Path] = (), *, template: Name | None = None
) -> None:
    """Refuse an unknown suffix, a path that cannot be written, an input, and a bad template."""
    target = Path(path).expanduser()
    if template is not None:
        check_template(template)
        inputs = [*inputs, Path(template).expanduser()]
    if ON_WINDOWS:
        _check_windows_name(target)
    with _explained(target):
        if _format(path) != FOLDER:
            _check_file(target, inputs)
        elif target.exists() and not target.is_dir():
            raise InputError(
                f'Cannot save a folder of CSVs as "{target}": a file has that name. '
                f"Choose another, or end the name in {listed(SUFFIXES, joiner='or')}."
            )
        with _draft(target / LEDGER if target.is_dir() else target):
            pass


def check_template(template: Name) -> None:
    """Refuse a file that is no presentation, or has no layout that a deck can use."""
    from regprism.report.slides.template import open_template

    open_template(Path(template).expanduser())


def save(
    path: Name,
    describe: Document | Callable[[], Document],
    export: exports.Export,
    inputs: Sequence[Path] = (),
    *,
    job: Callable[[], str] | None = None,
    template: Name | None = None,
    appendix: bool = False,
) -> Path:
    """Write the report in the format that the path's suffix names, and return the path.

    A report takes time to word, so it may be given as a function: tables alone need none.
    """
    check_destination(path, inputs, template=template)
    target, format = Path(path).expanduser(), _format(path)
    with _explained(target), reporting_to(None), progress(f"Saving {target.name}"):
        if format == FOLDER:
            _save_folder(target, export, inputs)
            return target
        check_replaceable(target, export)
        document = describe if callable(describe) else lambda: describe
        with _draft(target) as draft:
            if format == ".csv":
                exports.write_csv(export.table_for(target.stem, document().main_table), draft)
            elif format == ".json":
                _write_text(exports.to_json(export), draft)
            elif format == ".pptx":
                from regprism.report.slides import write_deck

                source = None if template is None else Path(template).expanduser()
                write_deck(document(), draft, source, appendix)
            elif format != ".toml":
                _write_report(document(), draft)
            elif job:
                _write_text(job(), draft)
            else:
                raise InputError(f'A "{export.analysis}" result cannot be saved as a job.')
            draft.replace(target.resolve())
    return target


def _save_folder(target: Path, export: exports.Export, inputs: Sequence[Path]) -> None:
    folder = Folder(target)
    writers: dict[Path, Writer] = {
        target / f"{name}.csv": partial(exports.write_csv, table)
        for name, table in export.every_table().items()
    }
    if export.notes:
        notes = "".join(f"{visible(note)}\n" for note in export.notes)
        writers[folder.notes] = partial(_write_text, notes)
    stale = folder.stale(writers)
    for file in [*writers, *stale]:
        _check_file(file, inputs)
    with ExitStack() as stack:
        stack.enter_context(_made(target))
        drafts = {file: stack.enter_context(_draft(file)) for file in writers}
        for file in tracked("Writing tables", list(writers)):
            writers[file](drafts[file])
        folder.check(drafts)
        ledger = stack.enter_context(_draft(target / LEDGER))
        _write_text(ledger_of(drafts), ledger)
        drafts[target / LEDGER] = ledger
        _replace_together({file.resolve(): draft for file, draft in drafts.items()}, stale)


@contextmanager
def _made(folder: Path) -> Iterator[None]:
    """A folder that is new does not outlast a failure."""
    with ExitStack() as undo:
        if not folder.exists():
            folder.mkdir()
            undo.callback(folder.rmdir)
        yield
        undo.pop_all()


def _replace_together(drafts: Mapping[Path, Path], stale: Collection[Path]) -> None:
    """All or nothing. The old files first step aside, which one that is open in Excel cannot."""
    aside = {file: _hidden_beside(file) for file in [*drafts, *stale] if file.exists()}
    with ExitStack() as undo:
        for file, hidden in aside.items():
            with _explained(file):
                file.replace(hidden)
            undo.callback(hidden.replace, file)
        for file, draft in drafts.items():
            with _explained(file):
                draft.replace(file)
            undo.callback(file.unlink)
        undo.pop_all()
    for hidden in aside.values():
        with suppress(OSError):  # the save is whole, whoever still reads the old file
            hidden.unlink()


def _format(path: Name) -> str:
    target = Path(path).expanduser()
    suffix = target.suffix.lower()
    if not os.fspath(path).strip():
        raise InputError('The name to save to is empty. Give one such as "report.html".')
    if suffix in SUFFIXES:
        return suffix
    if target.is_dir() or os.fspath(path).endswith(("/", os.sep)):
        return FOLDER
    if not suffix and target.name.lower() not in SUFFIXES:
        return FOLDER
    raise InputError(
        f'Cannot tell a format from "{target}". Give a name that ends in '
        f"{listed(SUFFIXES, joiner='or')}, or one without a suffix for a folder of CSVs."
    )


def _check_windows_name(target: Path) -> None:
    if found := re.search(r'[<>:"|?*]', target.name):
        raise InputError(
            f'Cannot save to "{target}": on Windows, a name cannot hold {found[0]}. Choose another.'
        )
    if len(target.name) > LONGEST_NAME:
        raise InputError(f'Cannot save to "{target}": the name is too long. Choose a shorter one.')
    if DEVICE.match(target.name):
        raise InputError(
            f'Cannot save to "{target}": Windows keeps that name for a device. Choose another.'
        )


def _check_file(file: Path, inputs: Sequence[Path]) -> None:
    if not file.exists():
        return
    if any(source.exists() and file.samefile(source) for source in inputs) or _is_piped_in(file):
        raise InputError(f'Saving to "{file}" would overwrite the input. Choose another name.')
    if not file.is_file():
        raise InputError(f'Cannot save to "{file}": it is a folder or a device. Choose another.')
    if not os.access(file, os.W_OK):
        raise InputError(f'Cannot save to "{file}": it is read-only. Choose another name.')


def _is_piped_in(file: Path) -> bool:
    """As by `regprism split - < file`, where the input has no path."""
    try:
        return os.path.samestat(file.stat(), os.fstat(0))
    except OSError:  # standard input is closed
        return False


@contextmanager
def _draft(target: Path) -> Iterator[Path]:
    """An empty file beside the target, from which a rename is all or nothing.

    Not one of `tempfile`'s: on Windows those keep owner-only permissions when moved, and making
    one all but hangs in a folder that denies writing.
    """
    home = target.resolve().parent
    if not home.is_dir():
        raise InputError(
            f'Cannot save to "{target}": there is no folder "{home}". Create it first.'
        )
    draft = _hidden_beside(home / target.name)
    draft.touch(exist_ok=False)
    try:
        if target.is_file():
            shutil.copymode(target, draft)
        yield draft
    finally:
        draft.unlink(missing_ok=True)


def _hidden_beside(file: Path) -> Path:
    return file.with_name(f".regprism-{uuid4().hex[:12]}{file.suffix.lower()}")


@contextmanager
def _explained(target: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        advice = (
            "Close the file if another program has it open, or choose another place."
            if isinstance(error, PermissionError)
            else "Choose another name or place."
        )
        why = str(error.strerror or error).rstrip(".")
        raise InputError(f'Cannot save to "{target}": {why}. {advice}') from error


def _write_text(text: str, path: Path) -> None:
    path.write_text(text, encoding="utf-8")


def _write_report(document: Document, path: Path) -> None:
    # Each library takes a noticeable time to load, so only the one in use is imported.
    if path.suffix == ".html":
        from regprism.report.html import to_page

        _write_text(to_page(document), path)
    elif path.suffix == ".xlsx":
        from regprism.report.workbook import write_workbook

        write_workbook(document, document.tidy(), path)
    else:
        from regprism.report.figures import write_sheet

        write_sheet(document, path)
