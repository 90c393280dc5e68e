"""From the names and patterns that users type to the columns that they mean."""

import difflib
import math
import re
from collections.abc import Collection, Iterable, Sequence
from fnmatch import translate

from regprism.errors import InputError
from regprism.prose import quoted

_DIGITS, _NUMBER = re.compile(r"(\d+)"), re.compile(r"-?\d+(\.\d+)?")


def folded(text: object) -> str:
    """Text without the differences that people do not mean: case and spacing."""
    return " ".join(str(text).split()).lower()


def find(name: object, columns: Sequence[str]) -> str:
    """The one column of that name, whatever its case and padding."""
    found = named(name, columns)
    if len(found) > 1:
        raise InputError(f'"{name}" could be {quoted(found, joiner="or")}. Type it exactly.')
    if not found:
        raise _unknown(name, columns)
    return found[0]


def match(
    patterns: str | Iterable[str], columns: Sequence[str], taken: Collection[str] = ()
) -> list[str]:
    """Columns for names, patterns (`*`, `?`) and ranges, in order. Only a name takes `taken`.

    >>> match(["q2:q4", "z*"], ["q1", "q2", "q3", "q4", "z1"], taken={"q3"})
    ['q2', 'q4', 'z1']
    """
    chosen: list[str] = []
    for pattern in [patterns] if isinstance(patterns, str) else patterns:
        if named(pattern, columns):
            chosen.append(find(pattern, columns))
            continue
        like = _range(pattern, columns) or _like(pattern, columns)
        if not like:
            ends = [end.strip() for end in str(pattern).split(":")]
            unknown = [end for end in ends if not named(end, columns)]
            raise _unknown(unknown[0] if len(unknown) == 1 < len(ends) else pattern, columns)
        chosen += [column for column in like if column not in taken]
    return list(dict.fromkeys(chosen))


def in_natural_order(names: Iterable[str]) -> list[str]:
    """Sorted as people would: -1, 2, 10, then G2, G10.

    >>> in_natural_order(["G10", "10", "G2", "2", "-1"])
    ['-1', '2', '10', 'G2', 'G10']
    """

    def key(name: str) -> tuple[float, list[str], str]:
        parts = _DIGITS.split(name.lower())
        parts[1::2] = [digits.zfill(20) for digits in parts[1::2]]
        return float(name) if _NUMBER.fullmatch(name) else math.inf, parts, name

    return sorted(names, key=key)


def named(name: object, columns: Sequence[str]) -> list[str]:
    """The column of just that name, or else those that differ from it in case and spacing."""
    exact = str(name).strip()
    return [exact] if exact in columns else [c for c in columns if folded(c) == folded(name)]


def _range(pattern: object, columns: Sequence[str]) -> list[str]:
    """From one column to another, as the file has them. A name may itself hold a colon."""
    text = str(pattern)
    for colon in re.finditer(":", text):
        ends = [named(side, columns) for side in (text[: colon.start()], text[colon.end() :])]
        if all(len(end) == 1 for end in ends):
            first, last = sorted(columns.index(name) for (name,) in ends)
            return list(columns[first : last + 1])
    return []


def _like(pattern: object, columns: Sequence[str]) -> list[str]:
    # Brackets are common in real names, so they are not a character class here.
    regex = re.compile(translate(folded(pattern).replace("[", "[[]")))
    return [column for column in columns if regex.match(folded(column))]


def _unknown(name: object, columns: Sequence[str]) -> InputError:
    spelled = {folded(column): column for column in columns}
    near = difflib.get_close_matches(folded(name), spelled, n=1, cutoff=0.5)
    if near:
        return InputError(f'There is no column "{name}". Did you mean "{spelled[near[0]]}"?')
    return InputError(
        f'There is no column "{name}". The columns are {quoted(columns)}. If the names stand in '
        "another row of the file, `header_row` can say which."
    )
