"""A folder of CSVs. Its ledger tells the files that we wrote from everyone else's."""

import json
from collections.abc import Collection, Mapping
from hashlib import file_digest
from pathlib import Path

from regprism.errors import InputError
from regprism.prose import quoted

LEDGER = ".regprism.json"
NOTES, OTHER_NOTES = "notes.txt", "regprism-notes.txt"


class Folder:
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
    with path.open("rb") as file:
        return file_digest(file, "sha256").hexdigest()
