"""Tell the files that we wrote from everyone else's: by their shape, or by a folder's ledger."""

import csv
import json
import re
from collections.abc import Collection, Mapping
from hashlib import file_digest
from pathlib import Path
from zipfile import BadZipFile, ZipFile

from regprism.errors import InputError
from regprism.prose import quoted
from regprism.report.exports import Export

LEDGER = ".regprism.json"
NOTES, OTHER_NOTES = "notes.txt", "regprism-notes.txt"

STACKING = {"outcome", "segment"}  # columns that a table has in one call and lacks in the next
HEAD_BYTES = 100_000
MARKS = {  # what the start of one of ours holds
    ".json": r'\A\{"analysis": "\w+", "tables": ',
    ".toml": r"(?m)^analysis *=",
    ".html": r"\.regprism \{",
    ".svg": r'<g id="figure_1">',
    ".png": r"Software\x00Matplotlib",
}


def check_replaceable(file: Path, export: Export) -> None:
    """Refuse to replace a file, unless it is empty or one of ours."""
    if file.exists() and file.stat().st_size and not _is_ours(file, export):
        raise InputError(
            f'Nothing was saved to "{file}": the file that is there may be your own, or edited, as '
            "regprism saves none like it for this analysis. Choose another name, or delete it."
        )


def _is_ours(file: Path, export: Export) -> bool:
    match file.suffix.lower():
        case ".csv":
            return _is_table(file, export)
        case ".xlsx":
            return _is_unedited(file) and _is_workbook(file, export)
        case ".pptx":
            return _is_unedited(file)
        case suffix:
            return bool(re.search(MARKS[suffix], _head(file)))


def _is_table(file: Path, export: Export) -> bool:
    header = set(next(csv.reader(_head(file).splitlines()[:1]), ())) - STACKING
    return any(header == set(table.columns) - STACKING for table in export.tables.values())


def _is_workbook(file: Path, export: Export) -> bool:
    sheets = re.findall(r'<sheet name="([^"]*)"', _part(file, "xl/workbook.xml"))
    all_withheld = len(sheets) == 1
    return sheets[:1] == ["Summary"] and (all_withheld or bool(export.tables.keys() & sheets))


def _is_unedited(file: Path) -> bool:
    """Ours have a title and no author, and an office program records who saves one, or when."""
    said = dict(re.findall(r"<\w+:(\w+)[^<>]*>([^<]+)</", _part(file, "docProps/core.xml")))
    signed = said.keys() & {"creator", "lastModifiedBy"}
    return "title" in said and not signed and said.get("created") == said.get("modified")


def _part(file: Path, name: str) -> str:
    """The start of one part of an office file, or nothing if it has none."""
    try:
        with ZipFile(file) as package, package.open(name) as part:
            return part.read(HEAD_BYTES).decode("latin-1")
    except (BadZipFile, KeyError):
        return ""


def _head(file: Path) -> str:
    with file.open("rb") as stream:
        return stream.read(HEAD_BYTES).decode("utf-8-sig", "replace")


class Folder:
    """A folder of CSVs."""

    def __init__(self, path: Path) -> None:
        self.path = path
        ledger = _read_ledger(path / LEDGER)
        # Only a file that is really there counts, so no name in a ledger leads outside.
        listed = [file for file in path.glob("*") if file.name in ledger and file.is_file()]
        self._ours = {file for file in listed if _digest(file) == ledger[file.name]}
        self._edited = {file for file in listed if file.suffix == ".csv"} - self._ours

    @property
    def notes(self) -> Path:
        """Where our notes go: beside a user's own, never over them."""
        usual = self.path / NOTES
        return usual if usual in self._ours or not usual.exists() else self.path / OTHER_NOTES

    def check(self, drafts: Mapping[Path, Path]) -> None:
        """Refuse to replace what we did not write, or to leave an old table among the new."""
        foreign = {
            file
            for file, draft in drafts.items()
            if file.exists() and file not in self._ours and _digest(file) != _digest(draft)
        }
        if in_the_way := foreign | (self._edited - drafts.keys()):
            raise InputError(
                f'Nothing was saved to "{self.path}", as it holds what regprism did not write, or '
                f"what was changed since: {quoted(sorted(file.name for file in in_the_way))}. "
                "Move that away, or choose another folder."
            )

    def stale(self, written: Collection[Path]) -> set[Path]:
        return self._ours - set(written)


def ledger_of(drafts: Mapping[Path, Path]) -> str:
    return json.dumps({file.name: _digest(draft) for file, draft in drafts.items()}, indent=1)


def _read_ledger(path: Path) -> dict[str, str]:
    try:
        return dict(json.loads(path.read_bytes()))
    except (FileNotFoundError, ValueError, TypeError):
        return {}


def _digest(path: Path) -> str:
    try:
        with path.open("rb") as file:
            return file_digest(file, "sha256").hexdigest()
    except PermissionError as error:
        raise InputError(
            f'Nothing was saved, as "{path}" cannot be read. Close it if another program has it.'
        ) from error
