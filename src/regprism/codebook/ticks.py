"""Cells of a "check all that apply" question, such as `Radio;Email` or `1,3`."""

import re
from collections.abc import Sequence

import polars as pl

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
