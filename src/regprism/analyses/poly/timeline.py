"""Dates and times as x: a count of some unit since an origin."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import product

import polars as pl

from regprism.data.cells import is_no_answer
from regprism.data.cleaning import Cleaning, flag
from regprism.errors import InputError
from regprism.numerics import Floats
from regprism.prose import counted, plain, quoted

DAY = 86_400
SECONDS_IN = {"years": 365.25 * DAY, "days": DAY, "hours": 3600, "minutes": 60, "seconds": 1}
FEWEST_UNITS = 3  # the unit is the longest that fits into the data's span so many times
SAMPLE = 1000  # cells that a layout is tried on, before it is used on all

_PLAIN_DATES = ("%Y-%m-%d", "%Y/%m/%d", "%d.%m.%Y", "%d %B %Y", "%B %d, %Y", "%d-%b-%Y")
_DAY_FIRST = ("%d/%m/%Y", "%d-%m-%Y")
_MONTH_FIRST = ("%m/%d/%Y", "%m-%d-%Y")
_CLOCKS = ("", " %H:%M:%S%.f", " %H:%M", " %I:%M:%S %p", " %I:%M %p", " %H:%M:%S%.f%#z")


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
        start = 0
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
    words = column.drop_nulls().head(SAMPLE).cast(pl.String)
    words = words.filter(words.str.contains(r"\d"))
    return 2 * _parsed(words, _PLAIN_DATES + _DAY_FIRST + _MONTH_FIRST).count() > len(words)


def read_times(column: pl.Series, cleaning: Cleaning) -> pl.Series:
    """The column as microsecond Datetimes, or Durations since midnight, after `na` and `recode`."""
    name = column.name
    if name in cleaning.recode:
        zone = getattr(column.dtype, "time_zone", None)
        times = _from_text(cleaning.text(column))
        return times.dt.replace_time_zone(zone, ambiguous="earliest") if zone else times
    if cleaning.na.get(name):
        column = column.clone().scatter(
            cleaning.holds(column, cleaning.na[name]).nonzero()[0], None
        )
    if column.dtype == pl.Time:
        return (column.to_physical() // 1000).cast(pl.Duration("us"))
    if column.dtype.is_temporal():
        return column.cast(pl.Datetime("us", getattr(column.dtype, "time_zone", None)))
    return _from_text(column)


def _from_text(column: pl.Series) -> pl.Series:
    words = column.cast(pl.String)
    day_first, month_first = (
        _parsed(words, _PLAIN_DATES + order) for order in (_DAY_FIRST, _MONTH_FIRST)
    )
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
            f"{quoted(strays, most=4)} in {counted(int(unread.is_in(strays).sum()), 'row')}. "
            f"To treat as missing, pass {flag('na', [(column.name, strays[:4])])}."
        )
    return times


def _parsed(words: pl.Series, dates: tuple[str, ...]) -> pl.Series:
    """Each word by the first layout that fits it. A time with an offset becomes UTC."""
    words = words.str.strip_chars().str.replace(r"(\d)T(\d)", "$1 $2")
    words = words.str.replace(r"^(\d{4}-\d\d)$", "$1-01")  # a month stands for its first day
    times = pl.repeat(None, len(words), dtype=pl.Datetime("us"), eager=True).alias(words.name)
    left = words.str.contains(r"\d{4}").arg_true()  # a year of two digits has no sure century
    layouts = [date + clock for date, clock in product(dates, _CLOCKS)]

    def read(rows: pl.Series, layout: str) -> pl.Series:
        found = words[rows].str.to_datetime(layout, time_unit="us", strict=False)
        return found.dt.replace_time_zone(None)

    while len(left) and (
        layout := next((each for each in layouts if read(left[:SAMPLE], each).count()), None)
    ):
        found = read(left, layout)
        times, left = times.scatter(left, found), left.filter(found.is_null())
    return times
