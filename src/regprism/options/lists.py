"""The syntax that lists and mappings share: items with commas, and NAME=value."""

import csv
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from regprism.reading.names import named

Names = str | Sequence[str]
# A mapping of names or patterns to values, or the same as typed in a shell: ["Q7*=0,6"].
PerColumn = Mapping[str, Any] | Sequence[Any] | str | float


def as_list(raw: Any) -> list[Any]:
    """None as no items, and a single name, number or mapping as one."""
    if raw is None:
        return []
    return list(raw) if isinstance(raw, Iterable) and not isinstance(raw, str | Mapping) else [raw]


def items(raw: Any) -> list[Any]:
    """The items of a list, or of text with commas. Double quotes keep a comma in an item."""
    if not isinstance(raw, str):
        return as_list(raw)
    row = next(csv.reader([" ".join(raw.split())], skipinitialspace=True))
    return [item.strip() for item in row if item.strip()]


def assignments(raw: PerColumn, columns: Sequence[str] = ()) -> list[tuple[str | None, Any]]:
    """(name, value) pairs from a mapping or from `NAME=value` text; a bare value has name None.

    >>> assignments(["Q7*=0,6", 99, {"age": 0}])
    [('Q7*', '0,6'), (None, 99), ('age', 0)]
    """
    pairs: list[tuple[str | None, Any]] = []
    for item in as_list(raw):
        if isinstance(item, Mapping):
            pairs += [(str(name), value) for name, value in item.items()]
        else:
            pairs.append(_assignment(item, columns))
    return pairs


def _assignment(item: Any, columns: Sequence[str]) -> tuple[str | None, Any]:
    signs = [at for at, sign in enumerate(item) if sign == "="] if isinstance(item, str) else []
    if not signs:
        return None, item
    # A name may itself hold "=".
    at = next((at for at in signs if named(item[:at].rstrip("!<>"), columns)), signs[0])
    return item[:at], item[at + 1 :]
