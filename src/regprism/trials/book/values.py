"""A trait's cells as numbers, and what to ask where they are written as something else."""

import re
from collections.abc import Sequence

import numpy as np

from regprism import words
from regprism.errors import Fix, InputError
from regprism.numerics import Floats, Ints
from regprism.prose import counted, listed, plain, quoted
from regprism.reading.codes import number_in
from regprism.reading.source import Source, unnamed
from regprism.rows.cleaning import Cleaning
from regprism.rows.collecting import read_rows
from regprism.trials.book.plots import refusing_times

LOST_PLOT_CODES = frozenset({-9, -99, -999, -9999})
MOST_BLANKED = 0.5  # of the cells: a fix that takes more leaves no trait
_NUMBER = r"([0-9]{1,15}(?:[.,][0-9]{1,15})?)"
RANGE = re.compile(rf"{_NUMBER} ?[-/] ?{_NUMBER}")
LEADING = re.compile(rf"[<>~]? ?{_NUMBER}[^0-9]{{0,4}}")  # as in 6,71 or 7.1? or 20MS


def read_trait(
    source: Source, cleaning: Cleaning, name: str, records: Ints | None = None
) -> tuple[Floats, list[str]]:
    """`records` numbers the source's rows, if it is only a part of the data."""
    try:
        read = read_rows(source, cleaning, [name])
    except InputError:
        _ask_about_words(source, cleaning, name, records)
        raise
    values = refusing_times(read.frame[name]).to_numpy()
    refuse_lost_plot_codes(name, values, cleaning)
    return values, read.notes


def refuse_lost_plot_codes(name: str, values: Floats, cleaning: Cleaning) -> None:
    """Field books mark a lost plot with -9, which must not be averaged in."""
    negative = set(values[values < 0].tolist())
    if negative and negative <= LOST_PLOT_CODES and negative - vouched_for(name, cleaning):
        codes = sorted(map(int, negative))
        raise InputError(
            f'"{name}" is {listed(codes, joiner="or")} in '
            f"{counted(int(np.sum(values < 0)), 'plot')}, and never negative otherwise.",
            Fix("That marks a lost plot", {"na": {name: codes}}),
            Fix("That is a real value", {"recode": {name: {code: code for code in codes}}}),
            column=name,
        )


def vouched_for(name: str, cleaning: Cleaning) -> set[float]:
    """The codes for a lost plot that `recode` calls real values."""
    return {
        code for code in LOST_PLOT_CODES if code in map(number_in, cleaning.recode.get(name, {}))
    }


def number_meant(cell: str) -> float | None:
    """
    >>> [number_meant(cell) for cell in ("6,71", "7.1?", "20MS", "2-3", "dead", "1,200")]
    [6.71, 7.1, 20.0, 2.5, None, None]
    """
    found = RANGE.fullmatch(cell) or LEADING.fullmatch(cell)
    if not found or re.search(r",[0-9]{3}(?![0-9])", cell):  # that comma may mark thousands
        return None
    return float(np.mean([float(number.replace(",", ".")) for number in found.groups()]))


def _ask_about_words(source: Source, cleaning: Cleaning, name: str, records: Ints | None) -> None:
    """If some of them hold a number, it is offered. Other faults are left to the caller."""
    rows = read_rows(source, cleaning, [], [name]).positions
    raw = source.collect([name])[name][rows]
    read = cleaning.numbers(raw)
    odd = [word for _, word in read.strays]
    meant = _numbers_meant(odd, read.values)
    if all(number is None for number in meant.values()):
        return
    is_odd = unnamed(cleaning.text(raw)).is_in(odd).fill_null(False).to_numpy()
    found = rows[is_odd] + 1 if records is None else records[rows[is_odd]]
    said = (f'"{word}" as {"a gap" if n is None else plain(n)}' for word, n in meant.items())
    fixes = [Fix(f"Take {listed(said, most=6)}", {"recode": {name: meant}})]
    if is_odd.sum() <= MOST_BLANKED * unnamed(raw).count():
        fixes.append(Fix("They are lost plots", {"na": {name: odd}}))
    raise InputError(
        f'"{name}" should hold numbers, but has {quoted(odd, most=4)} in '
        f"{counted(len(found), 'row')} (record {listed(found.tolist(), most=4)}).",
        *fixes,
        column=name,
    )


def _numbers_meant(cells: Sequence[str], numbers: Floats) -> dict[str, float | None]:
    """A trace is half of the least that was scored."""
    meant = {cell: number_meant(cell) for cell in cells}
    scored = [n for n in (*np.unique(numbers).tolist(), *meant.values()) if n and n > 0]
    traces = [cell for cell in cells if words.ENGLISH.says(cell, "trace")] if scored else []
    return meant | {cell: min(scored) / 2 for cell in traces}
