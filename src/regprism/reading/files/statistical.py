"""SPSS, Stata and SAS files, with their question text, value labels and declared gaps."""

import re
import struct
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cache
from itertools import accumulate
from typing import Any

import polars as pl
import pyreadstat

from regprism.errors import Fix, InputError
from regprism.prose import counted, listed
from regprism.reading.dates import as_times_if_within_a_day
from regprism.reading.files.file import File
from regprism.reading.frames import conformed, distinct_names, labelling
from regprism.reading.source import OnDemand, refuse_to_hold

_SPSS, _1960 = datetime(1582, 10, 14), datetime(1960, 1, 1)
# By display format: what a number counts, and since when. Without a start it is a span of time.
_CLOCKS: dict[str, dict[str, tuple[str, datetime | None]]] = {
    "sav|por": {
        r"[AEJS]?DATE\d|QYR|MOYR|WKYR": ("day in seconds", _SPSS),
        "DATETIME|YMDHMS": ("second", _SPSS),
        "[DM]?TIME": ("second", None),
    },
    "dta": {
        "%-?t[cC][Hh][Hh]?:MM(:SS)?$": ("millisecond", None),
        "%-?t[cC]": ("millisecond", _1960),
        "%-?t?d": ("day", _1960),
        "%-?tm": ("mo", _1960),
        "%-?tq": ("q", _1960),
    },
    "sas7bdat|xport": {
        "DATETIME|DATEAMPM|DTDATE|MDYAMPM|(E|B|IS)8601D[TNZ]": ("second", _1960),
        "DATE|MMDDYY|DDMMYY|YYMM|YYQ|MONYY|W...DAT|JULIAN|(E|B|IS)8601DA": ("day", _1960),
        "TIME|HHMM|MMSS|TOD|(E|B|IS)8601TM": ("second", None),
    },
}
_MICROSECONDS = {"millisecond": 1e3, "second": 1e6, "day in seconds": 1e6, "day": 864e8}


@dataclass(frozen=True)
class _StatisticalFile:
    file: File
    encoding: str | None
    about: Any  # pyreadstat's metadata
    keys: Mapping[str, str]  # each column's name in the file
    declared: Mapping[str, Sequence[float]]
    notes: list[str]

    def read(self, columns: Sequence[str]) -> list[pl.Series]:
        refuse_to_hold(str(self.file), (self.about.number_rows or 0) * len(columns))
        keys = [self.keys[name] for name in columns]
        values, _ = _read(self.file, self.encoding, usecols=keys)
        read, blanked = [], []
        for name, key in zip(columns, keys, strict=True):
            stored = column = pl.Series(values.pop(key), strict=False)
            codes = self.about.variable_value_labels.get(key, {})
            if ranges := self.about.missing_ranges.get(key):
                column = _without_gaps(column, ranges, self.declared.get(name, ()))
            if clock := _clock(self.file, self.about, key):
                column = _as_times(column.cast(pl.Float64), *clock)
            if gaps := stored.count() - column.count():
                blanked.append(f'"{name}" ({counted(gaps, "row")})')
            if codes and column.dtype == pl.String:
                column = column.replace(codes)
            read.append(conformed(column))
        if blanked:
            self.notes.append(
                f"Values that the file declares missing are gaps: {listed(blanked, 4)}."
            )
        return read


def read_statistical(file: File, encoding: str | None) -> OnDemand:
    _, about = _read(file, encoding, metadataonly=True)
    names, notes = distinct_names(about.column_names)
    keys = dict(zip(names, about.column_names, strict=True))
    labels, value_labels = labelling(keys, vars(about))
    declared = {}
    for name, key in keys.items():
        if _clock(file, about, key):
            value_labels.pop(name, None)
        elif codes := _declared_codes(
            about.missing_ranges.get(key, ()), value_labels.get(name, ())
        ):
            declared[name] = codes
    return OnDemand(
        names=names,
        load=_StatisticalFile(file, encoding, about, keys, declared, notes).read,
        labels=labels,
        value_labels=value_labels,
        declared=declared,
        weight=_weight(file, about, keys) if file.kind == "sav" else None,
        notes=notes,
    )


def _read(file: File, encoding: str | None, **options: Any) -> Any:
    # Stata's and SAS's own kinds of gap are never numbers, so only SPSS's need to be seen.
    options |= {"user_missing": True} if file.kind == "sav" else {}
    options |= {"encoding": encoding} if file.kind != "por" else {}
    read = getattr(pyreadstat, f"read_{file.kind}")
    try:
        with file.open() as stream:
            return read(stream, output_format="dict", disable_datetime_conversion=True, **options)
    except (
        pyreadstat.ReadstatError,
        pyreadstat.PyreadstatError,
        UnicodeError,
        IndexError,
    ) as error:
        if re.search("encoding|codec", str(error)) and file.kind != "por":
            raise InputError(
                f"The text in {file} is not in the encoding that the file gives ({error}).",
                Fix("It is Western European", {"encoding": "cp1252"}),
                Fix("It is Unicode", {"encoding": "utf-8"}),
            ) from error
        raise InputError(
            f"{file} cannot be read ({error}). It may be cut short or damaged: export it again."
        ) from error


def _weight(file: File, about: Any, keys: Mapping[str, str]) -> str | None:
    """pyreadstat does not give it. The header has its place in a row, counted from 1."""
    with file.open() as stream:
        header = stream.read(80)
    (place,) = struct.unpack("<i" if header[64] else ">i", header[76:])
    widths = (_slots(about.variable_storage_width[key]) for key in keys.values())
    return dict(zip(accumulate(widths, initial=1), keys, strict=False)).get(place)


def _slots(width: int) -> int:
    """The places of 8 bytes that a column takes in a row."""
    pieces = (width - 1) // 252 if width > 255 else 0  # of 256 bytes; each counts for 252
    return 32 * pieces + (width - 252 * pieces + 7) // 8


def _clock(file: File, about: Any, key: str) -> tuple[str, datetime | None] | None:
    if about.readstat_variable_types[key] == "string":
        return None
    return _clock_of(file.kind, about.original_variable_types.get(key) or "")


@cache
def _clock_of(kind: str, shown: str) -> tuple[str, datetime | None] | None:
    formats = next(each for kinds, each in _CLOCKS.items() if kind in kinds)
    return next((clock for pattern, clock in formats.items() if re.match(pattern, shown)), None)


def _as_times(counts: pl.Series, unit: str, start: datetime | None) -> pl.Series:
    """A date off the calendar, such as -99 or 999999999999, is a code for a gap."""
    if unit not in _MICROSECONDS:
        steps = counts.set((counts.abs() > 10_000).fill_null(False), None).cast(pl.Int64)
        return pl.Series([start]).dt.offset_by(steps.cast(pl.String) + unit).dt.date()
    spans = (counts * _MICROSECONDS[unit]).round().cast(pl.Duration("us"), strict=False)
    if start is None:
        return as_times_if_within_a_day(spans)
    first, last = datetime(1583, 1, 1) - start, datetime(9999, 1, 1) - start
    stamps = spans.set(~spans.is_between(first, last).fill_null(True), None) + start
    return stamps.dt.date() if unit.startswith("day") else stamps


def _declared_codes(ranges: Iterable[Mapping[str, Any]], labelled: Iterable[float]) -> list[float]:
    """The codes that are declared missing one by one, or are labelled and in a declared range."""
    spans = [(span["lo"], span["hi"]) for span in ranges if isinstance(span["lo"], float)]
    single = {low for low, high in spans if low == high}
    return sorted(single | {c for c in labelled if any(low <= c <= high for low, high in spans)})


def _without_gaps(
    column: pl.Series, ranges: Sequence[Mapping[str, Any]], kept: Sequence[float]
) -> pl.Series:
    """The column with its declared values blanked, but for those `kept`."""
    if not column.count() or all(span["lo"] == span["hi"] in kept for span in ranges):
        return column
    cell = pl.first()
    gap = pl.any_horizontal(
        cell.is_between(pl.lit(span["lo"]), pl.lit(span["hi"])) for span in ranges
    )
    gaps = column.to_frame().select((gap & ~cell.is_in(kept) if kept else gap).fill_null(False))
    return column.set(gaps.to_series(), None)
