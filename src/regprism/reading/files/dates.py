"""Dates and timestamps written as text."""

import re

import polars as pl

from regprism.reading import cells

_DAYS = {
    r"\d{4}-\d\d?-\d\d?": ["%Y-%m-%d"],
    r"\d{4}/\d\d?/\d\d?": ["%Y/%m/%d"],
    r"\d\d?/\d\d?/\d{4}": ["%d/%m/%Y", "%m/%d/%Y"],
    r"\d\d?/\d\d?/\d\d": ["%d/%m/%y", "%m/%d/%y"],
    r"\d\d?-\d\d?-\d{4}": ["%d-%m-%Y", "%m-%d-%Y"],
    r"\d\d?\.\d\d?\.\d{4}": ["%d.%m.%Y"],  # nobody puts the month first with points
    r"\d\d?-[A-Za-z]{3}-\d{4}": ["%d-%b-%Y"],
    r"\d\d?-[A-Za-z]{3}-\d\d": ["%d-%b-%y"],
    r"\d\d? [A-Za-z]{3,9} \d{4}": ["%d %B %Y"],
    r"[A-Za-z]{3,9} \d\d?, \d{4}": ["%B %d, %Y"],
}
_CLOCKS = ["", " %H:%M:%S%.f", "T%H:%M:%S%.f", " %H:%M", "T%H:%M", " %I:%M:%S %p", " %I:%M %p"]
_ZONED_CLOCKS = ["T%H:%M:%S%.f%#z", " %H:%M:%S%.f%#z", " %H:%M:%S%.f UTC"]
_THEN_CLOCK = r"(?:$|[ T]\d)"
_SAMPLE = 200


def day_formats(text: pl.Series) -> list[str]:
    """The ways to read a column as dates: none, one, or two if day and month could be swapped."""
    words = (word for word in text.drop_nulls().head(_SAMPLE) if not cells.is_no_answer(word))
    first = next(words, "")
    shapes = (days for shape, days in _DAYS.items() if re.match(shape + _THEN_CLOCK, first))
    readings = {
        day: dates for day in next(shapes, []) if (dates := as_dates(text, day)) is not None
    }
    if len(readings) == 2 and pl.Series.equals(*readings.values()):
        readings.popitem()
    return list(readings)


def as_dates(text: pl.Series, day: str) -> pl.Series | None:
    """The column as timestamps, or None if some cell is not one."""
    stamps = _stamps(text, day)
    unread = text.filter(stamps.is_null()).drop_nulls().unique()
    return stamps if all(map(cells.is_no_answer, unread)) else None


def in_any_form(text: pl.Series, month_first: bool) -> pl.Series:
    """Each cell as a timestamp by its own shape, null where it is none."""
    stamps = pl.repeat(None, len(text), dtype=pl.Datetime("us"), eager=True)
    for shape, days in _DAYS.items():
        rows = text.str.contains(rf"^{shape}{_THEN_CLOCK}").arg_true()
        stamps.scatter(rows, _stamps(text.gather(rows), days[-1 if month_first else 0]))
    return stamps


def _stamps(text: pl.Series, day: str) -> pl.Series:
    """Each cell by the first clock that fits it; in UTC if it names a zone."""
    stamps = pl.repeat(None, len(text), dtype=pl.Datetime("us"), eager=True)
    unread = text.is_not_null().arg_true()
    for clock in _CLOCKS + _ZONED_CLOCKS:
        rest = text.gather(unread)
        if rest.is_empty():
            break
        # A pass that fails is slow, so a few cells are tried first.
        few = rest if len(rest) <= _SAMPLE else rest.sample(_SAMPLE, seed=0)
        if len(rest) > 50 * _SAMPLE and _parsed(few, day + clock).is_null().all():
            continue
        read = _parsed(rest, day + clock)
        stamps, unread = stamps.scatter(unread, read), unread.filter(read.is_null())
    return stamps


def without_midnight(stamps: pl.Series) -> pl.Series:
    days = stamps.dt.date()
    return days if (days.cast(stamps.dtype) == stamps).all() else stamps


def _parsed(text: pl.Series, form: str) -> pl.Series:
    stamps = text.str.to_datetime(form, time_unit="us", strict=False).dt.replace_time_zone(None)
    return stamps.set((stamps.dt.year() < 1000).fill_null(False), None)  # %Y takes "24" too
