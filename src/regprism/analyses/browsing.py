"""What there is to choose from in a file: its sheets, its columns, and each column's values."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

from regprism.analyses.entry import FILE
from regprism.errors import InputError
from regprism.options.columns import Grouper
from regprism.reading.codes import BLANK
from regprism.reading.codes import shown as as_text
from regprism.reading.files.text import ENCODINGS
from regprism.reading.names import in_natural_order, match
from regprism.reading.opening import open_source, preview_sheets
from regprism.reading.source import Source
from regprism.rows.cleaning import Cleaning
from regprism.rows.segments import Segmenting

__all__ = ["ENCODINGS", "FileBrowser", "as_text", "columns_meant", "preview_sheets"]

MOST_VALUES = 20_000  # more than the entries of any breeding programme


def columns_meant(pattern: str, columns: Sequence[str]) -> list[str]:
    """As in a call, except that a name which finds no column stands for itself.

    >>> columns_meant("q*", ["q1", "q2", "z"]), columns_meant("y", ["z"])
    (['q1', 'q2'], ['y'])
    """
    try:
        return match(pattern, columns)
    except InputError:
        return [pattern]


class FileBrowser:
    """Data that is opened once, when it is first asked about."""

    def __init__(self, files: Sequence[Path], reading: Mapping[str, Any]) -> None:
        self._files, self._reading = list(files), reading

    @cached_property
    def _source(self) -> Source:
        return open_source(self._files, **self._reading, file_column=FILE)

    @property
    def sheet(self) -> str | None:
        """The one that is read, if there are several."""
        return self._source.sheet

    def values(self, column: str) -> dict[str, int]:
        """The rows that hold each value of a column, or each period of its dates.

        Values are spelled as options take them, and no code is yet a gap. Blanks come last.

        >>> FileBrowser([Path("examples/federer.csv")], {}).values("Y")
        {'1': 3, '3': 4, '5': 2}
        """
        source = self._source
        by = Segmenting.of([Grouper.of(column, source.names)], source)
        assert by
        as_stored = Cleaning(source.decimal, {}, {}, (), source.value_labels, source.date_format)
        values = by.read(source, as_stored)
        rows = dict(values.drop_nulls().value_counts(sort=True).head(MOST_VALUES).iter_rows())
        labelled = source.value_labels.get(by.columns[0], {})
        by_code = [labelled[code] for code in sorted(labelled) if labelled[code] in rows]
        found = {value: rows[value] for value in [*by_code, *in_natural_order(rows)]}
        return found | ({BLANK: values.null_count()} if values.has_nulls() else {})
