"""Dates, times of day and durations as x: a count of some unit since an origin."""

import math
from dataclasses import dataclass
from datetime import datetime, timedelta

import numpy as np
import polars as pl

from regprism.errors import InputError
from regprism.numerics import Floats
from regprism.prose import plain
from regprism.reading.source import unnamed

DAY = 86_400
SECONDS_IN = {"years": 365.25 * DAY, "days": DAY, "hours": 3600, "minutes": 60, "seconds": 1}
FEWEST_UNITS = 3  # the unit is the longest that fits into the data's span so many times
EXCEL_BEGINS = (1900, 3)  # it has no earlier year, and takes 1900 for a leap year
SHIFT_YEARS, SHIFT_DAYS = 2000, 730_485  # after which the calendar repeats


@dataclass(frozen=True)
class Timeline:
    unit: str
    origin: datetime | None  # None for times of day and durations
    start: str
    has_clock: bool

    @classmethod
    def of(cls, times: pl.Series) -> "Timeline":
        times = unnamed(times)
        span = np.ptp(_microseconds(times).to_numpy()) / 1e6
        unit = next((u for u, size in SECONDS_IN.items() if span >= FEWEST_UNITS * size), "seconds")
        if times.dtype in (pl.Time, pl.Duration):
            return cls(unit, None, "midnight" if times.dtype == pl.Time else "zero", True)
        times = _as_datetimes(times)
        first: datetime = times.min()  # type: ignore[assignment]
        has_clock = (times.dt.time().to_physical() > 0).any()
        return cls(unit, first, first.isoformat(" ").removesuffix(" 00:00:00"), has_clock)

    def __str__(self) -> str:
        return f"{self.unit} since {self.start}"

    @property
    def is_too_old_for_excel(self) -> bool:
        return self.origin is not None and (self.origin.year, self.origin.month) < EXCEL_BEGINS

    def count(self, times: pl.Series) -> Floats:
        """The times in units since the origin, NaN for a gap."""
        if times.count() and (times.dtype in (pl.Date, pl.Datetime)) != bool(self.origin):
            wanted = "dates" if self.origin else "times"
            raise InputError(
                f'Column "{times.name}" must hold {wanted}, as it did in the fit.',
                column=times.name,
            )
        start, times = 0, unnamed(times)
        if self.origin:
            times, origin = _as_datetimes(times), pl.Series([self.origin])
            if not (self.origin.tzinfo and getattr(times.dtype, "time_zone", None)):
                times, origin = times.dt.replace_time_zone(None), origin.dt.replace_time_zone(None)
            start = origin.to_physical()[0]
        microseconds: Floats = (_microseconds(times) - start).to_numpy()
        return microseconds / (1e6 * SECONDS_IN[self.unit])

    def moment(self, count: float) -> str | None:
        """A count as people write it, to the day or the second. None if there is no such date."""
        if math.isnan(count):
            return None
        seconds = round(count * SECONDS_IN[self.unit])
        if self.origin is None:
            minutes, second = divmod(abs(seconds), 60)
            return f"{'-' if seconds < 0 else ''}{minutes // 60:02}:{minutes % 60:02}:{second:02}"
        try:
            if self.has_clock or SECONDS_IN[self.unit] < DAY:
                return (self.origin + timedelta(seconds=seconds)).isoformat(" ", "seconds")
            return (self.origin + timedelta(round(seconds / DAY))).date().isoformat()
        except OverflowError:
            return None

    def formula(self, cell: str) -> str:
        """The count, from a spreadsheet's cell, which holds days."""
        if start := self.origin:
            clock = timedelta(0, start.second, start.microsecond, 0, start.minute, start.hour)
            year = start.year
            if self.is_too_old_for_excel:
                cell, year = self._shifted(cell), year + SHIFT_YEARS
            since_midnight = f"-{plain(clock.total_seconds())}/{DAY}" if clock else ""
            cell = f"({cell}-DATE({year},{start.month},{start.day}){since_midnight})"
        days = SECONDS_IN[self.unit] / DAY
        if days == 1:
            return cell
        return f"({cell}/{days})" if days > 1 else f"({cell}*{round(1 / days)})"

    def _shifted(self, cell: str) -> str:
        """Excel keeps an old date as text, so it is read, year first, in a later millennium."""
        text = f"DATE(LEFT({cell},4)+{SHIFT_YEARS},MID({cell},6,2),MID({cell},9,2))"
        if self.has_clock:
            text += f"+IFERROR(TIMEVALUE(MID({cell},12,12)),0)"
        return f"IF(ISTEXT({cell}),{text},{cell}+{SHIFT_DAYS})"


def _as_datetimes(times: pl.Series) -> pl.Series:
    return times.cast(pl.Datetime("us", getattr(times.dtype, "time_zone", None)))


def _microseconds(times: pl.Series) -> pl.Series:
    if times.dtype == pl.Time:
        return times.to_physical() // 1000
    exact = times.cast(pl.Duration("us")) if times.dtype == pl.Duration else _as_datetimes(times)
    return exact.to_physical()
