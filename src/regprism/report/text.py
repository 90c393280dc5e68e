"""Users' text made safe to show, measured, wrapped and shortened."""

import re
import unicodedata
from collections.abc import Callable, Iterator, Sequence
from os.path import commonprefix

from regprism.prose import grouped

Measure = Callable[[str], float]

_MOST_ROUNDS = 3  # of telling twins apart: names differ in one part, and then in another
_SHORT_START = 8  # letters
_BREAKS = re.compile(r"\r\n|[\t\n\r\u2028\u2029]")
# Control codes, the codes that reverse the text after them, and what XML cannot hold.
_UNSAFE = re.compile(r"[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")
# Where a line may end, best first: after a space, after a joint within a word, anywhere.
_PIECES = tuple(map(re.compile, [r".+?(?: +|$)", r".+?(?:[_/,]+|(?<=[^\W\d])-|$)", r"."]))


def visible(text: object) -> str:
    r"""One line of text, with each control character spelled out.

    >>> print(visible("red\x1b[31m\ntext"))
    red\x1b[31m text
    """
    line = str(text)
    if line.isprintable():
        return line
    return _UNSAFE.sub(lambda found: ascii(found[0])[1:-1], _BREAKS.sub(" ", line))


def width(text: str) -> int:
    """The columns that text takes on a terminal.

    >>> width("满意度 1")
    8
    """
    if text.isascii():
        return len(text)
    drawn = (char for char in text if unicodedata.category(char) not in ("Mn", "Me", "Cf"))
    return sum(1 + (unicodedata.east_asian_width(char) in "WF") for char in drawn)


def wrap(text: str, room: float, measure: Measure = width) -> list[str]:
    """Lines that fit the room. A word is broken only if it fits on no line.

    >>> wrap("Cleanliness of the restrooms", 14)
    ['Cleanliness of', 'the restrooms']
    """
    if measure(text) <= room:
        return [text]
    lines, used = [""], 0.0
    for piece, size in _pieces(text, room, measure):
        if lines[-1] and size and used + size > room:
            lines.append("")
            used = 0.0
        lines[-1] += piece
        used += measure(piece)
    return [line.rstrip() for line in lines]


def _pieces(text: str, room: float, measure: Measure, cut: int = 0) -> Iterator[tuple[str, float]]:
    for piece in _PIECES[cut].findall(text):
        size = measure(piece.rstrip())
        if size <= room or cut + 1 == len(_PIECES):
            yield piece, size
        else:
            yield from _pieces(piece, room, measure, cut + 1)


def fit(text: str, room: float, most: int, measure: Measure = width) -> list[str]:
    """`wrap` to at most so many lines. What is too long for them loses its end.

    >>> fit("How would you rate the wait at security", 24, 1)
    ['How would you rate the…']
    """
    lines = wrap(text, room, measure)
    if len(lines) <= most:
        return lines
    return [*lines[: most - 1], wrap(lines[most - 1], room - measure("…"), measure)[0] + "…"]


def fit_apart(names: Sequence[str], room: float, most: int, measure: Measure) -> list[list[str]]:
    """`fit` for each name, keeping the part in which it differs from the others.

    >>> fit_apart(["Cassava yield trial Ibadan", "Cassava yield trial Kano"], 12, 1, width)
    [['…Ibadan'], ['…Kano']]
    >>> fit_apart(["North field plot 1", "North field plot 2", "South"], 10, 1, width)
    [['North…1'], ['North…2'], ['South']]
    """
    stacks = [fit(name, room, most, measure) for name in names]
    cut = [at for at, name in enumerate(names) if len(wrap(name, room, measure)) > most]
    ends = _without_shared_start(names)
    if len(cut) == len(names) > 1 and measure(names[0]) - measure(ends[0]) > room / 3:
        stacks = [fit(end, room, most, measure) for end in ends]
    for _ in range(_MOST_ROUNDS):
        twins = grouped((tuple(stack), at) for at, stack in enumerate(stacks))
        for places in (
            places for places in twins.values() if len({names[at] for at in places}) > 1
        ):
            ends = _without_shared_start([names[at] for at in places])
            for at, end in zip(places, ends, strict=True):
                stacks[at] = _led(names[at], end, room, most, measure)
    return stacks


def _led(name: str, end: str, room: float, most: int, measure: Measure) -> list[str]:
    """The end of a name, after as many of its first words as there is room for."""
    starts = [name[: joint.start()] for joint in re.finditer("[ _]", name[: -len(end)])]
    whole = (wrap(start + end, room, measure) for start in reversed(starts))
    return next((lines for lines in whole if len(lines) <= most), fit(end, room, most, measure))


def _without_shared_start(names: Sequence[str]) -> list[str]:
    """Up to the last joint that they share, so that a word or a number stays whole if it can."""
    if len(set(names)) < 2:
        return list(names)
    shared = commonprefix([name[:-1] for name in names])  # noqa: RUF071 (names, not paths)
    joint = re.match(rf".*[\s_/-](?=.{{0,{_SHORT_START}}}$)", shared)
    start = joint.end() if joint else len(shared) if len(shared) > _SHORT_START else 0
    return [f"…{name[start:]}" if start else name for name in names]
