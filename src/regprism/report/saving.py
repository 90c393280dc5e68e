"""Choose the format by suffix, and put a file in place only once it is whole."""

import os
import shutil
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from os import PathLike
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl

from regprism.document import Document
from regprism.errors import InputError
from regprism.prose import listed
from regprism.report import exports
from regprism.report.text import visible

SUFFIXES = (".html", ".xlsx", ".pptx", ".png", ".svg", ".json", ".csv")
FOLDER = ""

Tables = Mapping[str, pl.DataFrame]


def check_destination(path: str | PathLike[str], inputs: Sequence[Path] = ()) -> None:
    """Refuse an unknown suffix, a path that cannot be written, and the input itself."""
    target = Path(path).expanduser()
    with _explained(target):
        if _format(path) != FOLDER:
            _check_file(target, inputs)
        elif target.exists() and not target.is_dir():
            raise InputError(
                f'Cannot save a folder of CSVs as "{target}": a file has that name. '
                f"Choose another, or end the name in {listed(SUFFIXES, joiner='or')}."
            )
        with _staging(target):
            pass


def save(
    path: str | PathLike[str],
    document: Document,
    export: exports.Export,
    inputs: Sequence[Path] = (),
) -> Path:
    """Write the report in the format that the path's suffix names, and return the path."""
    check_destination(path, inputs)
    target, format = Path(path).expanduser(), _format(path)
    tables = export.tables
    writers: dict[Path, Callable[[Path], object]] = {}
    if format == FOLDER:
        for name, table in tables.items():
            writers[target / f"{name}.csv"] = partial(exports.write_csv, table)
        if document.notes:
            notes = "".join(f"{visible(note)}\n" for note in document.notes)
            writers[target / "notes.txt"] = partial(_write_text, notes)
    elif format == ".csv":
        writers[target] = partial(exports.write_csv, tables[_chosen(target, document, tables)])
    else:
        writers[target] = partial(_write_report, format, document, export)
    with _explained(target), _staging(target) as staging:
        drafts = {file: staging / f"{index}{format}" for index, file in enumerate(writers)}
        for file, write in writers.items():
            _check_file(file, inputs)
            write(drafts[file])
        for file, draft in drafts.items():
            _put_in_place(draft, file.resolve())
    return target


def _format(path: str | PathLike[str]) -> str:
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


def _check_file(file: Path, inputs: Sequence[Path]) -> None:
    if not file.exists():
        return
    if any(source.exists() and file.samefile(source) for source in inputs):
        raise InputError(f'Saving to "{file}" would overwrite the input. Choose another name.')
    if not file.is_file():
        raise InputError(f'Cannot save to "{file}": it is a folder or a device. Choose another.')
    if not os.access(file, os.W_OK):
        raise InputError(f'Cannot save to "{file}": it is read-only. Choose another name.')


def _chosen(target: Path, document: Document, tables: Tables) -> str:
    """The one table of a .csv file: the one that it is named after, or else the main one."""
    main = document.main_table or next((name for name in tables if name != "model"), "model")
    return target.stem if target.stem in tables else main


@contextmanager
def _staging(target: Path) -> Iterator[Path]:
    """A scratch folder on the target's disk, from which a rename is all or nothing."""
    home = target if target.is_dir() else target.resolve().parent
    if not home.is_dir():
        raise InputError(
            f'Cannot save to "{target}": there is no folder "{home}". Create it first.'
        )
    with TemporaryDirectory(prefix=".regprism-", dir=home) as folder:
        yield Path(folder)


@contextmanager
def _explained(target: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(
            f'Cannot save to "{target}": {error.strerror or error}. '
            "Close the file if another program has it open, or choose another place."
        ) from error


def _put_in_place(draft: Path, file: Path) -> None:
    file.parent.mkdir(exist_ok=True)
    if file.exists():
        shutil.copymode(file, draft)
    draft.replace(file)


def _write_text(text: str, path: Path) -> None:
    path.write_text(text, encoding="utf-8")


def _write_report(format: str, document: Document, export: exports.Export, path: Path) -> None:
    # Each library takes a noticeable time to load, so only the one in use is imported.
    if format == ".json":
        _write_text(exports.to_json(export), path)
    elif format == ".html":
        from regprism.report.html import to_page

        _write_text(to_page(document), path)
    elif format == ".xlsx":
        from regprism.report.workbook import write_workbook

        write_workbook(document, export.tables, path)
    elif format == ".pptx":
        from regprism.report.slides import write_deck

        write_deck(document, path)
    else:
        from regprism.report.figures import write_sheet

        write_sheet(document, path)
