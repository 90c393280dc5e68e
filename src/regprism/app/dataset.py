"""Files that have been read, with what the codebook makes of them before anything is chosen."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from regprism.analyses.browsing import FileBrowser
from regprism.analyses.entry import FILE
from regprism.app.tasks import Call, new_key

Row = Mapping[str, Any]  # of a table

READING = ("sheet", "header_row", "encoding", "decimal", "date_format")  # they change the columns


@dataclass(frozen=True)
class CodebookTables:
    columns: Sequence[Row]
    answers: Sequence[Row]

    @classmethod
    def of(cls, call: Call) -> "CodebookTables":
        result = call.run()
        return cls(result.columns.to_dicts(), result.answers.to_dicts())


@dataclass(frozen=True, eq=False)
class Dataset:
    files: tuple[Path, ...]
    reading: Mapping[str, Any]
    codebook: CodebookTables
    key: str = field(default_factory=new_key)
    _values: dict[str, Mapping[str, int]] = field(default_factory=dict)

    @classmethod
    def read(cls, files: tuple[Path, ...], reading: Mapping[str, Any]) -> "Dataset":
        return cls(files, reading, CodebookTables.of(codebook_call(files, reading)))

    @property
    def columns(self) -> Sequence[Row]:
        return self.codebook.columns

    @cached_property
    def names(self) -> list[str]:
        return [column["name"] for column in self.columns]

    @cached_property
    def browser(self) -> FileBrowser:
        return FileBrowser(self.files, self.reading)

    def values(self, column: str) -> Mapping[str, int]:
        """The rows that hold each value. A column is counted only once."""
        if column not in self._values:
            self._values[column] = self.browser.values(column)
        return self._values[column]


def codebook_call(files: tuple[Path, ...], options: Mapping[str, Any]) -> Call:
    """Several files gain a column that names each row's file. They may then differ, as waves do."""
    if len(files) > 1 and "y" not in options:
        options = {**options, "by": FILE}
    return Call("columns", files, options)
