"""Whether a comma or a point marks the decimals, from what a file's numbers show."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

import polars as pl

from regprism.errors import Fix, Problem
from regprism.prose import quoted

_MARK = "[.,][0-9]"
_AMOUNT = r"^[^0-9\p{L}]{0,3}([0-9.,][0-9.,'\s]*?)[^0-9\p{L}.,]{0,3}$"
_EITHER = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")
_SHOWS = {
    ".": re.compile(r"\d*\.\d+|[1-9]\d{0,2}(?:,\d\d\d?)*,\d{3}(?:\.\d+)?"),
    ",": re.compile(r"\d*,\d+|\d{1,3}(?:\.\d{3})+(?:,\d+)?"),
}
_SAMPLE = 2000


@dataclass(frozen=True)
class DecimalEvidence:
    shown: frozenset[str] = frozenset()  # the marks that some cell of a column must be using
    open: str = ""  # a cell such as 1,234, which could be read either way
    lists: bool = False  # the commas part ticked boxes


@dataclass(frozen=True)
class DecimalMarks:
    of_file: str
    of_columns: Mapping[str, str]
    doubts: Mapping[str, Problem]
    notes: tuple[str, ...] = ()


def evidence(text: pl.Series, separator: str) -> DecimalEvidence:
    few = text.gather_every(len(text) // _SAMPLE + 1)
    if few.str.contains(_MARK).all(ignore_nulls=False):
        text = few
    elif 10 * few.n_unique() < len(few):  # as with most words, and then quicker than a search
        text = text.unique().sort()
    marked = text.filter(text.str.contains(_MARK))
    if marked.is_empty():
        return DecimalEvidence()
    spread = marked.gather_every(len(marked) // _SAMPLE + 1).unique(maintain_order=True)
    amounts = spread.str.extract(_AMOUNT).drop_nulls()
    if 2 * len(amounts) < len(spread):
        return DecimalEvidence()
    digits = [re.sub(r"[\s']", "", amount) for amount in amounts]
    undecided = [amount for amount in digits if _EITHER.fullmatch(amount)]
    shown = [
        next((mark for mark, shape in _SHOWS.items() if shape.fullmatch(amount)), None)
        for amount in digits
        if not _EITHER.fullmatch(amount)
    ]
    if _are_choices(digits, text, separator):
        return DecimalEvidence(lists=True)
    if 10 * shown.count(None) > len(digits):
        return DecimalEvidence()  # dates or addresses
    return DecimalEvidence(frozenset(filter(None, shown)), next(iter(undecided), ""))


def settle(seen: Mapping[str, DecimalEvidence], separator: str, file: str) -> DecimalMarks:
    """Each column's own cells decide for it; failing that, the rest of the file does."""
    commas = [name for name, column in seen.items() if "," in column.shown]
    points = [name for name, column in seen.items() if column.shown == {"."}]
    if separator == "," and len(points) >= len(commas):
        # Beside decimal points, a quoted "1,3" is two answers, unless it sits among fractions.
        commas = [name for name in commas if "." in seen[name].shown]
    of_file = "," if len(commas) > len(points) else "."
    marks = dict.fromkeys(points, ".") | dict.fromkeys(commas, ",")
    doubts = {}
    for name, column in seen.items():
        customary = separator == "," or ("." in column.open and separator not in (";", ""))
        undecided = bool(commas) == bool(points) and (bool(commas) or not customary)
        if column.open and (len(column.shown) == 2 or (undecided and not column.shown)):
            doubts[name] = doubt(name, column.open, file)
    notes = [f"Commas are read as decimal marks in {quoted(commas, 4)}."] if commas else []
    return DecimalMarks(of_file, marks, doubts, tuple(notes))


def doubt(name: str, cell: str, file: str) -> Problem:
    fraction, whole = cell.replace(",", "."), re.sub("[.,]", "", cell)
    mark, other = (",", ".") if "," in cell else (".", ",")
    return Problem(
        f'Column "{name}" of {file} holds {cell}, which could be {fraction} or {whole}.',
        name,
        (Fix(f"It is {fraction}", {"decimal": mark}), Fix(f"It is {whole}", {"decimal": other})),
    )


def _are_choices(digits: list[str], column: pl.Series, separator: str) -> bool:
    """Whether cells such as 1,3 and 2,4 list ticked boxes, which ascend and are numbered from 1."""
    if not digits or not all(re.fullmatch(r"[1-9]\d?(?:,[1-9]\d?)+", each) for each in digits):
        return False
    lists = [list(map(int, each.split(","))) for each in digits]
    if any(len(ticks) > 2 for ticks in lists):
        return True
    alone = set(column.cast(pl.Int64, strict=False).drop_nulls().unique())
    listed = {tick for ticks in lists for tick in ticks}
    halves = all(second == 5 for _, second in lists)
    if halves or any(first >= second for first, second in lists):
        return False
    return listed <= alone or (separator == "," and 3 * len(listed | alone) > 2 * max(listed))
