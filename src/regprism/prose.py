"""Small pieces of English for notes, findings and messages."""

from collections.abc import Iterable
from typing import TypeVar

Shared = TypeVar("Shared")
Member = TypeVar("Member")


def listed(items: Iterable[object], most: int = 8, joiner: str = "and") -> str:
    """Join items as a sentence would, and count those past `most`.

    >>> listed("abcd", most=2)
    'a, b and 2 more'
    """
    words = [str(item) for item in items]
    if len(words) > most + 1:
        words = [*words[:most], f"{len(words) - most:,} more"]
    return f" {joiner} ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def quoted(names: Iterable[object], most: int = 8, joiner: str = "and") -> str:
    """`listed`, with each name in double quotes."""
    return listed((f'"{name}"' for name in names), most, joiner)


def set_off(name: object) -> str:
    """A name of the user's, for a report's sentence or title. A code cannot run into it.

    >>> set_off("Staff were kind"), set_off("L12"), set_off("2024 Q1")
    ('“Staff were kind”', 'L12', '2024 Q1')
    """
    words = str(name).split()
    is_code = words and all(any(map(str.isdecimal, word)) for word in words)
    return str(name) if is_code else f"“{name}”"


def named(names: Iterable[object], most: int = 8, joiner: str = "and") -> str:
    """`listed`, with each name set off."""
    return listed(map(set_off, names), most, joiner)


def part_shown(shown: int, count: int, things: str, which: str = "top") -> str:
    """For the caption of a chart that has room for only so many. Empty if that is all.

    >>> part_shown(13, 33, "drivers"), part_shown(13, 13, "drivers")
    (' The top 13 of 33 drivers are shown.', '')
    """
    return f" The {which} {shown:,} of {count:,} {things} are shown." if count > shown else ""


def counted(count: int, noun: str, plural: str | None = None) -> str:
    """A count with its noun.

    >>> counted(1200, "row"), counted(1, "entry", "entries")
    ('1,200 rows', '1 entry')
    """
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def ordinal(place: int) -> str:
    """
    >>> [ordinal(place) for place in (1, 12, 23, 1002)]
    ['1st', '12th', '23rd', '1,002nd']
    """
    endings = {} if place % 100 in (11, 12, 13) else {1: "st", 2: "nd", 3: "rd"}
    return f"{place:,}{endings.get(place % 10, 'th')}"


def plain(value: float) -> str:
    """A number as people type it: 5, not 5.0."""
    return f"{value + 0.0:.15g}"


def grouped(pairs: Iterable[tuple[Shared, Member]]) -> dict[Shared, list[Member]]:
    """Things by what they have in common, so that one sentence can name them all.

    >>> grouped([("empty", "q1"), ("dates", "q2"), ("empty", "q3")])
    {'empty': ['q1', 'q3'], 'dates': ['q2']}
    """
    groups: dict[Shared, list[Member]] = {}
    for shared, member in pairs:
        groups.setdefault(shared, []).append(member)
    return groups


def p_is(value: float) -> str:
    """
    >>> [p_is(value) for value in (0.0004, 0.049, 0.62)]
    ['p < 0.001', 'p = 0.049', 'p = 0.62']
    """
    return "p < 0.001" if value < 0.001 else f"p = {value:.{3 if value < 0.1 else 2}f}"
