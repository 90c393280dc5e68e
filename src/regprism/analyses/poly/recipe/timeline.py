"""Dates and times as x: a count of some unit since an origin."""

from dataclasses import dataclass
from datetime import datetime, timedelta

import polars as pl

from regprism.codebook.cleaning import Cleaning
from regprism.errors import Fix, InputError
from regprism.numerics import Floats
from regprism.prose import counted, plain, quoted
from regprism.reading.cells import is_no_answer
from regprism.reading.files import dates
from regprism.reading.source import unnamed

DAY = 86_400
SECONDS_IN = {"years": 365.25 * DAY, "days": DAY, "hours": 3600, "minutes": 60, "seconds": 1}
FEWEST_UNITS = 3  # the unit is the longest that fits into the data's span so many times
SAMPLE = 1000  # cells that show whether text holds dates


@dataclass(frozen=True)
class Timeline:
    unit: str
    origin: datetime | None  # None for times of day, which count from midnight

    @classmethod
    def of(cls, times: pl.Series) -> "Timeline":
        first, last = times.min(), times.max()
        span = (last - first).total_seconds()  # type: ignore[operator, union-attr]
        unit = next((u for u, size in SECONDS_IN.items() if span >= FEWEST_UNITS * size), "seconds")
        return cls(unit, first if isinstance(first, datetime) else None)

    def __str__(self) -> str:
        return f"{self.unit} since {self.start}"

    @property
    def start(self) -> str:
        return self.origin.isoformat(" ").removesuffix(" 00:00:00") if self.origin else "midnight"

    def count(self, times: pl.Series) -> Floats:
        """The times in units since the origin, NaN for a gap."""
        if isinstance(times.dtype, pl.Datetime) != bool(self.origin):
            wanted = "dates" if self.origin else "times of day"
            raise InputError(f'Column "{times.name}" must hold {wanted}, as it did in the fit.')
        start, times = 0, unnamed(times)
        if self.origin:
            origin = pl.Series([self.origin])
            zone = origin.dtype.time_zone  # type: ignore[attr-defined]
            if not (zone and times.dtype.time_zone):  # type: ignore[attr-defined]
                times, origin = times.dt.replace_time_zone(None), origin.dt.replace_time_zone(None)
            start = origin.to_physical()[0]
        microseconds: Floats = (times.to_physical() - start).to_numpy()
        return microseconds / (1e6 * SECONDS_IN[self.unit])

    def formula(self, cell: str) -> str:
        """The count, from a spreadsheet's cell, which holds days."""
        if start := self.origin:
            clock = timedelta(0, start.second, start.microsecond, 0, start.minute, start.hour)
            since_midnight = f"-{plain(clock.total_seconds())}/{DAY}" if clock else ""
            cell = f"({cell}-DATE({start.year},{start.month},{start.day}){since_midnight})"
        days = SECONDS_IN[self.unit] / DAY
        if days == 1:
            return cell
        return f"({cell}/{days})" if days > 1 else f"({cell}*{round(1 / days)})"


def holds_times(column: pl.Series) -> bool:
    """Whether the column is of dates or times, or is text that is mostly dates."""
    if column.dtype not in (pl.String, pl.Categorical, pl.Enum):
        return column.dtype.is_temporal()
    words = unnamed(column).drop_nulls().head(SAMPLE).cast(pl.String)
    words = words.filter(words.str.contains(r"\d"))
    return 2 * max(times.count() for times in _either_way(words)) > len(words)


def read_times(column: pl.Series, cleaning: Cleaning) -> pl.Series:
    """The column as microsecond Datetimes, or Durations since midnight, after `na` and `recode`."""
    name, zone = column.name, getattr(column.dtype, "time_zone", None)
    if name in cleaning.recode:
        times = _from_text(cleaning.text(column))
        return times.dt.replace_time_zone(zone, ambiguous="earliest") if zone else times
    if codes := cleaning.na.get(name):
        column = column.clone().scatter(cleaning.holds(column, codes).nonzero()[0], None)
    if column.dtype == pl.Time:
        return (unnamed(column).to_physical() // 1000).cast(pl.Duration("us"))
    if column.dtype.is_temporal():
        return column.cast(pl.Datetime("us", zone))
    return _from_text(column)


def _from_text(column: pl.Series) -> pl.Series:
    words = unnamed(column).cast(pl.String)
    day_first, month_first = _either_way(words)
    times = max(day_first, month_first, key=pl.Series.count)
    if day_first.count() == month_first.count() and not day_first.equals(month_first):
        example = words.filter(day_first.ne_missing(month_first))[0]
        raise InputError(
            f'Column "{column.name}" has dates such as "{example}", and does not show whether '
            "the day or the month comes first. Write them year first, as in 2024-03-31."
        )
    unread = words.filter(times.is_null()).drop_nulls()
    strays = [word for word in unread.unique(maintain_order=True) if not is_no_answer(word)]
    if strays:
        raise InputError(
            f'Column "{column.name}" should hold dates such as 2024-03-31, but has '
            f"{quoted(strays, most=4)} in {counted(int(unread.is_in(strays).sum()), 'row')}.",
            Fix("Treat as missing", {"na": {column.name: strays[:50]}}),
            column=column.name,
        )
    return times


def _either_way(words: pl.Series) -> list[pl.Series]:
    """As dates with the day first, and with the month first. A month stands for its first day."""
    words = words.str.strip_chars().str.replace(r"^(\d{4}-\d\d)$", "$1-01")
    return [dates.in_any_form(words, month_first) for month_first in (False, True)]
