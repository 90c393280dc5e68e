"""`labels`: the names that the user gives to columns."""

from dataclasses import replace

from regprism.options.by_column import ByColumn
from regprism.reading.names import find
from regprism.reading.source import Source


def given_labels(source: Source, labels: ByColumn[str], stacked: bool = False) -> dict[str, str]:
    """The drivers of a `stacked` grid are no columns of the file, so any name will do."""
    return {name if stacked else find(name, source.names): label for name, label in labels.named}


def labelled(source: Source, labels: ByColumn[str], stacked: bool = False) -> Source:
    if not (given := given_labels(source, labels, stacked)):
        return source
    return replace(source, labels={**source.labels, **given}, renamed=frozenset(given))
