"""SPSS, Stata and SAS files, with their question text, value labels and declared gaps."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import polars as pl
import pyreadstat

from regprism.errors import Fix, InputError
from regprism.prose import counted, listed
from regprism.reading.files.file import File
from regprism.reading.frames import conformed, distinct_names
from regprism.reading.source import OnDemand, refuse_to_hold


@dataclass(frozen=True)
class _Table:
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
            column = pl.Series(values.pop(key), strict=False)
            codes = self.about.variable_value_labels.get(key, {})
            if ranges := self.about.missing_ranges.get(key):
                column, gaps = _without_gaps(column, ranges, self.declared.get(name, ()))
                if gaps:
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
    labels, value_labels, declared = {}, {}, {}
    for name, key in keys.items():
        if (label := (about.column_names_to_labels.get(key) or "").strip()) not in ("", name):
            labels[name] = label
        codes = about.variable_value_labels.get(key, {}).items()
        if numbered := {float(c): text.strip() for c, text in codes if not isinstance(c, str)}:
            value_labels[name] = numbered
        if missing := _declared_codes(about.missing_ranges.get(key, ()), numbered):
            declared[name] = missing
    return OnDemand(
        names=names,
        load=_Table(file, encoding, about, keys, declared, notes).read,
        labels=labels,
        value_labels=value_labels,
        declared=declared,
        notes=notes,
    )


def _read(file: File, encoding: str | None, **options: Any) -> Any:
    # Stata's and SAS's own kinds of gap are never numbers, so only SPSS's need to be seen.
    options |= {"user_missing": True} if file.kind == "sav" else {}
    read = getattr(pyreadstat, f"read_{file.kind}")
    try:
        with file.open() as stream:
            return read(stream, encoding=encoding, output_format="dict", **options)
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, UnicodeError) as error:
        recoded = (
            isinstance(error, UnicodeError) or "encod" in str(error) or "convert" in str(error)
        )
        raise InputError(
            f"{file} cannot be read ({error}). It may be cut short or damaged: export it again.",
            *([Fix("Its text is Western European", {"encoding": "cp1252"})] if recoded else []),
        ) from error


def _declared_codes(ranges: Iterable[Mapping[str, Any]], labelled: Iterable[float]) -> list[float]:
    """The codes that are declared missing one by one, or are labelled and in a declared range."""
    spans = [(span["lo"], span["hi"]) for span in ranges if isinstance(span["lo"], float)]
    single = {low for low, high in spans if low == high}
    return sorted(single | {c for c in labelled if any(low <= c <= high for low, high in spans)})


def _without_gaps(
    column: pl.Series, ranges: Iterable[Mapping[str, Any]], kept: Sequence[float]
) -> tuple[pl.Series, int]:
    """The column with its declared values blanked, but for those `kept`; and how many were."""
    if not (column.dtype.is_numeric() or column.dtype == pl.String):
        return column, 0
    cell = pl.first()
    gap = pl.any_horizontal(
        cell.is_between(pl.lit(span["lo"]), pl.lit(span["hi"])) for span in ranges
    )
    gaps = column.to_frame().select((gap & ~cell.is_in(kept) if kept else gap).fill_null(False))
    return column.set(gaps.to_series(), None), int(gaps.to_series().sum())
