"""Cells of a "check all that apply" question, such as `Radio;Email` or `1,3`."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence

import polars as pl

from regprism.prose import grouped

RECURRING = 0.7  # of the parts of the lists must turn up in other cells too
RARE = 0.01  # an option ticked by fewer is taken for something written in
# Not inside brackets, as in "Social media (Facebook, Instagram)".
_COMMAS = re.compile(r",(?![^(]*\))")


def parts(cell: str, separator: str) -> list[str]:
    pieces = _COMMAS.split(cell) if separator == "," else cell.split(separator)
    return [piece.strip() for piece in pieces if piece.strip()]


def ticked(cells: pl.Series, options: Sequence[str], separator: str) -> list[pl.Series]:
    """For each option, which cells name it, in any case. A blank cell ticks nothing."""
    cells = cells.alias("")
    named = {cell: parts(cell.lower(), separator) for cell in cells.drop_nulls().unique()}
    holding = ([cell for cell, own in named.items() if each.lower() in own] for each in options)
    return [
        cells.is_in(pl.Series(each, dtype=pl.String).implode()).fill_null(False) for each in holding
    ]


def options_in(cells: Counter[str], surely: bool = False) -> tuple[tuple[str, ...], str]:
    """The options, commonest first, and their separator. None, if the cells are no lists.

    >>> options_in(Counter({"Radio;Email": 5, "Email": 4, "Radio": 2}))
    (('Email', 'Radio'), ';')
    """
    for separator in ";|,":
        lists = {cell: parts(cell, separator) for cell in cells if separator in cell}
        if not any(len(each) > 1 for each in lists.values()) or not _each_once(lists.values()):
            continue
        lists |= {cell: [cell] for cell in cells if cell not in lists}
        holding = grouped((one, cell) for cell, own in lists.items() for one in dict.fromkeys(own))
        rows = {option: sum(cells[cell] for cell in each) for option, each in holding.items()}
        # In "Austin, TX" only the state recurs, and in a sentence no part does.
        joined = [(cells[c], each) for c, own in lists.items() if len(own) > 1 for each in own]
        recurring = sum(count for count, option in joined if len(holding[option]) > 1)
        few = recurring < RECURRING * sum(count for count, _ in joined)
        if not surely and (few or _in_slots(lists.values())):
            continue
        least = max(2, RARE * cells.total())
        kept = (
            option for option in sorted(rows, key=lambda o: (-rows[o], o)) if rows[option] >= least
        )
        # Parts that always go together are one option with a separator in it.
        options = {tuple(holding[option]): option for option in reversed(list(kept))}
        if len(options) > 1:
            return tuple(sorted(options.values(), key=lambda o: (-rows[o], o))), separator
    return (tuple(sorted(cells)), ";") if surely else ((), "")


def _each_once(lists: Iterable[list[str]]) -> bool:
    """Codes are listed once each and are not 0, as the two halves of 3,0 and 4,4 are not."""
    coded = [[int(code) for code in each] for each in lists if all(map(str.isdecimal, each))]
    return all(len(set(each)) == len(each) and 0 not in each[1:] for each in coded)


def _in_slots(lists: Iterable[list[str]]) -> bool:
    """Whether every cell has the same number of parts, each from a list of its own."""
    lists = list(lists)
    if len({len(each) for each in lists}) > 1:
        return False
    slots = [set(slot) for slot in zip(*lists, strict=True)]
    return sum(map(len, slots)) == len(set().union(*slots))
