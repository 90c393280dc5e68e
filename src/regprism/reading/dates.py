"""Dates, times of day and durations that are written as text, or as numbers such as 20230131."""

import re
from dataclasses import dataclass, replace
from datetime import date, datetime
from itertools import pairwise

import polars as pl

from regprism import words
from regprism.errors import Fix, InputError, Problem
from regprism.reading import cells
from regprism.reading.source import unnamed

LAST_YEAR = 2035  # that two digits stand for, unless the years around it form one run

# Of several formats, the first has the day first and the last the month. %q is a quarter.
_SHAPES = {
    r"\d{4}-\d\d?-\d\d?": ["%Y-%m-%d"],
    r"\d{4}/\d\d?/\d\d?": ["%Y/%m/%d"],
    r"\d{4}\.\d\d\.\d\d": ["%Y.%m.%d"],
    r"(?:18|19|20|21)\d{6}": ["%Y%m%d"],
    r"\d\d?/\d\d?/\d{4}": ["%d/%m/%Y", "%m/%d/%Y"],
    r"\d\d?/\d\d?/\d\d": ["%d/%m/%y", "%y/%m/%d", "%m/%d/%y"],
    r"\d\d?-\d\d?-\d{4}": ["%d-%m-%Y", "%m-%d-%Y"],
    r"\d\d-\d\d-\d\d": ["%d-%m-%y", "%y-%m-%d", "%m-%d-%y"],
    r"\d\d?\.\d\d?\.\d{4}": ["%d.%m.%Y"],  # nobody puts the month first with points
    r"\d\d\.\d\d\.\d\d": ["%d.%m.%y"],
    r"\d\d?-[A-Za-z]{3}-\d{4}": ["%d-%b-%Y"],
    r"\d\d?-[A-Za-z]{3}-\d\d": ["%d-%b-%y"],
    r"\d\d[A-Za-z]{3}\d{4}": ["%d%b%Y"],
    r"\d\d? [A-Za-z]{3,9} \d{4}": ["%d %B %Y"],
    r"[A-Za-z]{3,9} \d\d?, \d{4}": ["%B %d, %Y"],
    r"(?:18|19|20|21)\d\d-\d\d": ["%Y-%m"],
    r"(?:18|19|20|21)\d\d/\d\d": ["%Y/%m"],
    r"\d{4}M\d\d": ["%YM%m"],
    r"\d\d?/(?:19|20)\d\d": ["%m/%Y"],
    r"[A-Za-z]{3}-\d\d": ["%b-%y"],
    r"[A-Za-z]{3}-\d{4}": ["%b-%Y"],
    r"[A-Za-z]{3,9} \d{4}": ["%B %Y"],
    r"\d{4}[ -]?[Qq][1-4]": ["%Y%q"],
    r"[Qq][1-4][ /-]\d{4}|[1-4]Q\d{4}": ["%q%Y"],
    r"[1-4]Q\d\d": ["%q%y"],
}
_CLOCKS = ["", " %H:%M:%S%.f", "T%H:%M:%S%.f", " %H:%M", "T%H:%M", " %I:%M:%S %p", " %I:%M %p"]
_ZONED_CLOCKS = ["T%H:%M:%S%.f%#z", " %H:%M:%S%.f%#z", " %H:%M:%S%.f UTC"]
_THEN_CLOCK = r"(?:$|[ T]\d)"
_TIME = (
    r"^(?P<minus>-)?(?:(?P<days>\d{1,5}) days?,? )?(?P<first>\d{1,5}):(?P<second>[0-5]\d)"
    r"(?::(?P<third>[0-5]\d(?:\.\d+)?))?(?: ?(?P<half>[AaPp])[Mm])?$"
)
_ANY_DAY = re.compile(f"(?:{'|'.join(_SHAPES)}){_THEN_CLOCK}")
_SAMPLE = 200
_SERIAL_DAYS = 30_000, 60_000
_DAY = 86_400 * 10**6  # microseconds


@dataclass(frozen=True)
class DateForm:
    """One way to read a column. Each cell goes by `format` if it can, else by its own shape."""

    format: str
    kind: type[pl.DataType] = pl.Datetime  # or Date, Time or Duration
    last_year: int = LAST_YEAR

    def read(self, column: pl.Series) -> pl.Series:
        """Null where a cell cannot be read."""
        text = _text(column)
        if len(text) <= _SAMPLE or 2 * text.head(10 * _SAMPLE).n_unique() > 10 * _SAMPLE:
            return self._read(text)
        read = self._read(distinct := text.unique())
        return text.replace_strict(distinct, read, return_dtype=read.dtype)

    def _read(self, text: pl.Series) -> pl.Series:
        if self.kind in (pl.Time, pl.Duration):
            spans = _spans(text, self.format.startswith("%M"))
            return spans if self.kind == pl.Duration else as_times_if_within_a_day(spans)
        given = re.sub("(?:19|20)%y", "%y", self.format)
        month_first = given.find("%m") < given.find("%d") and not given.startswith("%Y")
        stamps = pl.repeat(None, len(text), dtype=pl.Datetime("us"), eager=True)
        own = [
            (shape, given if given in days else days[-1 if month_first else 0])
            for shape, days in _SHAPES.items()
        ]
        ordered = sorted(own, key=lambda each: each[1] != given)
        unread = text.is_not_null().arg_true()
        if ordered[0][1] != given:
            stamps = self._stamps(text, given)
            unread = unread.filter(stamps.gather(unread).is_null())
        for shape, day in ordered:
            if unread.is_empty():
                break
            fitting = text.gather(unread).str.contains(rf"^(?:{shape}){_THEN_CLOCK}")
            if fitting.any():
                rows, unread = unread.filter(fitting), unread.filter(~fitting)
                stamps.scatter(rows, self._stamps(text.gather(rows), day))
        return stamps.dt.date() if self.kind == pl.Date and _at_midnight(stamps) else stamps

    def _stamps(self, text: pl.Series, day: str) -> pl.Series:
        """Each cell by the first clock that fits it; in UTC if it names a zone."""
        if "%q" in day:
            months = {f"Q{q}": f"/{3 * q - 2}/" for q in range(1, 5)}
            text = text.str.replace("^([1-4])Q", "Q${1}").str.to_uppercase()
            text = text.str.replace_all("[ /-]", "").str.replace_many(months)
            day = day.replace("%q", "/%m/")
        if not re.search("%-?[dej]|%[FD]", day):
            text, day = "1 " + text, f"%d {day}"  # a period stands for its first day
        stamps = pl.repeat(None, len(text), dtype=pl.Datetime("us"), eager=True)
        unread = text.is_not_null().arg_true()
        for clock in [""] if re.search("%[HIRT]", day) else _CLOCKS + _ZONED_CLOCKS:
            if (rest := text.gather(unread)).is_empty():
                break
            # A pass that fails is slow, so a few cells are tried first.
            many = len(rest) > 50 * _SAMPLE
            if not many or _parsed(rest.sample(_SAMPLE, seed=0), day + clock).count():
                read = _parsed(rest, day + clock)
                stamps, unread = stamps.scatter(unread, read), unread.filter(read.is_null())
        if "%y" not in day:
            return stamps
        shift = (self.last_year - stamps.dt.year()) // 100 * 100
        return stamps.dt.offset_by(shift.cast(pl.String) + "y")


@dataclass(frozen=True)
class Dating:
    """What a column shows of its dates."""

    forms: list[DateForm]  # that read the most cells, likeliest first; several if it is in doubt
    readings: list[pl.Series]
    text: pl.Series

    @property
    def strays(self) -> pl.Series:
        return strays_in(self.text, self.readings[0])

    def doubt(self, name: str) -> Problem | None:
        if len(self.forms) < 2:
            return None
        at = self.readings[0].ne_missing(self.readings[-1]).arg_true()[0]
        fixes = (
            Fix(f"It is {_in_words(reading[at])}", {"date_format": form.format})
            for form, reading in zip(self.forms, self.readings, strict=True)
        )
        what = "the order of day, month and year"
        if self.forms[0].kind == pl.Duration:
            what = "whether these are hours or minutes"
        elif self.forms[0].last_year != self.forms[-1].last_year:
            what = "their century"
        message = f'Column "{name}" has cells such as "{self.text[at]}", and does not show {what}.'
        return Problem(message, name, tuple(fixes))


def dating_of(column: pl.Series, date_format: str | None = None) -> Dating | None:
    """None unless most cells that hold a digit are dates, or most are times."""
    first = _first_cells(column)
    clock = date_format if date_format and date_format.startswith(("%H", "%M")) else None
    given = None if clock else date_format
    if not first or not (given or 2 * sum(map(resembles_a_date, first)) > len(first)):
        return None
    text = _text(column)
    if 2 * sum(bool(re.match(_TIME, cell)) for cell in first) > len(first):
        forms = _clock_forms(text, clock)
    elif given and not DateForm(given).read(pl.Series(first)).count():
        return None
    else:
        forms = _calendar_forms(text, first, given)
    readings = [form.read(text) for form in forms]
    most = max((reading.count() for reading in readings), default=0)
    if 2 * most <= text.str.contains(r"\d").sum():
        return None
    best = [
        at
        for at, reading in enumerate(readings)
        if reading.count() == most and not any(map(reading.equals, readings[:at]))
    ]
    if len(best) > 1 and forms[0].kind == pl.Date:
        best.sort(key=lambda at: _oddness(readings[at], forms[at].last_year))
        # Few write 24/01/31, so that reading is a rival only if it looks the likeliest.
        rare = [at for at in best if forms[at].format.startswith("%y")]
        best = [at for at in best if at not in rare] + [at for at in best[:1] if at in rare]
    kinds = [replace(forms[at], kind=type(readings[at].dtype)) for at in best]
    return Dating(kinds, [readings[at] for at in best], text)


def with_years_as_dates(column: pl.Series) -> pl.Series:
    """Where only the year is wanted, a bare 2012 may stand among dates such as 08/2012."""
    if column.dtype.is_temporal():
        return column
    return _text(column).str.replace(r"^(?:18|19|20|21)\d\d$", "${0}-01-01").alias(column.name)


def resembles_a_date(cell: str) -> bool:
    return bool(_ANY_DAY.match(cell) or re.match(_TIME, cell))


def period_of(cell: str) -> str:
    """How finely a date is written, as an interval of polars."""
    day = next((days[0] for shape, days in _SHAPES.items() if re.fullmatch(shape, cell)), None)
    if day is None:
        return "1m" if cell.count(":") == 1 else "1s"
    return "1q" if "%q" in day else "1d" if "%d" in day else "1mo"


def strays_in(column: pl.Series, read: pl.Series) -> pl.Series:
    """The cells that were not read, and do not say that there is no answer."""
    unread = _text(unnamed(column).filter(read.is_null())).drop_nulls()
    blank = [word for word in unread.unique().head(_SAMPLE) if cells.is_no_answer(word)]
    return unread.filter(~unread.is_in(blank))


def holds_serial_dates(column: pl.Series) -> bool:
    """Whether it is named as a date, and holds a spreadsheet's counts of days from 1982 to 2064."""
    if not column.dtype.is_numeric():
        return False
    days = unnamed(column).cast(pl.Float64).fill_nan(None)
    if not (days.count() and days.head(_SAMPLE).is_between(*_SERIAL_DAYS).all()):
        return False
    lexicon = words.of([column.name])  # "data" is a date only in some languages
    named = lexicon.mentions(column.name, "date") or lexicon.says(column.name, "day")
    return named and days.is_between(*_SERIAL_DAYS).all()


def from_serial_dates(column: pl.Series) -> pl.Series:
    if not column.dtype.is_numeric():
        return column
    seconds = (unnamed(column).cast(pl.Float64) * 86_400).round()
    stamps = (seconds * 1e6).cast(pl.Duration("us"), strict=False) + datetime(1899, 12, 30)
    return stamps.dt.date() if _at_midnight(stamps) else stamps


def as_times_if_within_a_day(spans: pl.Series) -> pl.Series:
    microseconds = spans.to_physical()
    within = microseconds.is_between(0, _DAY, "left").all()
    return (microseconds * 1000).cast(pl.Time) if within else spans


def check_format(date_format: str) -> None:
    known = re.fullmatch(r"(?:[^%]|%-?[dembBhYyjFDHIMSTRpqaA]|%\.?f)*", date_format)
    dated = re.search("%[Yy]", date_format) and re.search("%-?[mbBhjq]", date_format)
    if not (known and (dated or re.match("%[FDHM]", date_format))):
        raise InputError(
            f'`date_format` takes a pattern such as "%d/%m/%Y", not "{date_format}": %d is the '
            "day, %m the month, %b its name, %Y the year and %y its last two digits."
        )


def _first_cells(column: pl.Series) -> list[str]:
    """Some cells that hold a digit. This is asked of every column, so it must be quick."""
    numeric = column.dtype.is_numeric()
    if not (numeric or column.dtype in (pl.String, pl.Enum)) or column.is_empty():
        return []
    if numeric:
        first = column[0]
        first = first if first and first == first else unnamed(column).cast(pl.Float64).max()
        if not (isinstance(first, int | float) and 1e5 <= first < 1e8 and first % 1 == 0):
            return []
    head = (unnamed(column).drop_nulls() if column.has_nulls() else column).head(_SAMPLE)
    distinct = dict.fromkeys((_text(head) if numeric else head).to_list())
    return [cell for cell in distinct if cell and re.search(r"\d", cell)]


def _calendar_forms(text: pl.Series, first: list[str], given: str | None) -> list[DateForm]:
    def formats(cell: str) -> list[str]:
        fitting = (d for shape, d in _SHAPES.items() if re.match(f"(?:{shape}){_THEN_CLOCK}", cell))
        return next(fitting, [])

    found = [given] if given else max(map(formats, first[:5]), key=len)
    if not given and len(found) == 1 and not text.str.contains(r"^\d{4}").all():
        either = "|".join(shape for shape, days in _SHAPES.items() if len(days) > 1)
        unsure = text.filter(text.str.contains(f"^(?:{either}){_THEN_CLOCK}"))
        found = formats(unsure[0]) if len(unsure) else found
    if all(_is_season(cell) for cell in first) and not given:
        return []
    if century := re.search("(19|20)%y", given or ""):
        return [DateForm(found[0], pl.Date, int(century[1]) * 100 + 99)]
    if last_year := _last_year(text):
        return [DateForm(each, pl.Date, last_year) for each in found]
    return [
        DateForm(each.replace("%y", f"{century}%y"), pl.Date, 100 * century + 99)
        for each in found
        for century in (20, 19)
    ]


def _is_season(cell: str) -> bool:
    """2010-11 and 2011-12 are no months."""
    years = re.fullmatch(r"\d\d(\d\d)[-/](\d\d)", cell)
    return bool(years and (int(years[1]) + 1) % 100 == int(years[2]))


def _last_year(text: pl.Series) -> int | None:
    """The latest year that two digits stand for. None if it could be in either century."""
    short = "|".join(shape for shape, days in _SHAPES.items() if days[0].endswith("%y"))
    days = text.str.extract(f"^({short}){_THEN_CLOCK}").drop_nulls().unique()
    years = sorted(2000 + int(year) for year in days.str.slice(-2).unique())
    gaps = [(after - before, before) for before, after in pairwise(years)]
    if not any(size <= 10 and before <= LAST_YEAR < before + size for size, before in gaps):
        return LAST_YEAR
    size, before = max(gaps)
    return before if size > max(10, years[0] + 100 - years[-1]) else None


def _oddness(dates: pl.Series, last_year: int) -> tuple[bool, float, int]:
    """Firsts of the month are likeliest, and then the dates that lie closest together."""
    days = dates.cast(pl.Date).to_physical().to_numpy()
    days = days[days == days]
    return not (dates.dt.day() == 1).all(), round(float(days.max() - days.min()), -1), -last_year


def _clock_forms(text: pl.Series, given: str | None) -> list[DateForm]:
    if given:
        return [DateForm(given, pl.Duration if given.startswith("%M") else pl.Time)]
    if text.str.contains(r"^\d:\d\d$").all():
        return []  # dilutions: 1:10, 1:20
    if text.str.contains(r"^(?:2[5-9]|[3-5]\d):\d\d$").any():
        return [DateForm("%M:%S", pl.Duration), DateForm("%H:%M", pl.Duration)]
    return [DateForm("%H:%M", pl.Duration if text.str.contains("day").any() else pl.Time)]


def _spans(text: pl.Series, minutes_first: bool) -> pl.Series:
    def part(name: str) -> pl.Expr:
        return pl.col(name).cast(pl.Float64, strict=False)

    noon = pl.col("half").str.to_lowercase() == "p"
    hours = pl.coalesce(part("first") % 12 + 12 * noon, part("first"))
    seconds = 3600 * hours + 60 * part("second")
    seconds = pl.coalesce(seconds + part("third"), seconds / (60 if minutes_first else 1))
    sign, days = 1 - 2 * pl.col("minus").is_not_null(), part("days")
    seconds = pl.coalesce(sign * 86_400 * days + seconds, sign * seconds)
    parts = text.str.extract_groups(_TIME).struct.unnest()
    return parts.select((seconds * 1e6).round().cast(pl.Duration("us")).alias("")).to_series()


def _at_midnight(stamps: pl.Series) -> bool:
    return (stamps.to_physical() % _DAY == 0).all()


def _in_words(time: object) -> str:
    return f"{time.day} {time:%B} {time.year}" if isinstance(time, date) else str(time)


def _text(column: pl.Series) -> pl.Series:
    column = unnamed(column)
    if column.dtype.is_float():
        return column.fill_nan(None).cast(pl.String).str.strip_suffix(".0")
    return column.cast(pl.String)


def _parsed(text: pl.Series, form: str) -> pl.Series:
    try:
        stamps = text.str.to_datetime(form, time_unit="us", strict=False).dt.replace_time_zone(None)
    except pl.exceptions.ComputeError as error:  # such as an hour without its minutes
        raise InputError(f"`date_format` cannot be used: {str(error).splitlines()[0]}") from error
    return stamps.set((stamps.dt.year() < 1000).fill_null(False), None)  # %Y takes "24" too
