"""SPSS, Stata and SAS files, with their question text, value labels and declared gaps."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import polars as pl
import pyreadstat

from regprism.data.files.file import File
from regprism.data.frames import conformed, distinct_names
from regprism.data.source import OnDemand, refuse_to_hold
from regprism.errors import InputError
from regprism.prose import counted, listed, plain


@dataclass(frozen=True)
class _Table:
    file: File
    encoding: str | None
    about: Any  # pyreadstat's metadata
    keys: Mapping[str, str]  # each column's name in the file
    notes: list[str]

    def read(self, columns: Sequence[str]) -> list[pl.Series]:
        refuse_to_hold(str(self.file), (self.about.number_rows or 0) * len(columns))
        values, _ = _read(self.file, self.encoding, usecols=[self.keys[name] for name in columns])
        read, declared = [], []
        for name in columns:
            key = self.keys[name]
            column = pl.Series(values.pop(key), strict=False)
            codes = self.about.variable_value_labels.get(key, {})
            if ranges := self.about.missing_ranges.get(key):
                column, gaps = _without_declared(column, ranges)
                if len(gaps):
                    declared.append(f'"{name}" ({_described(gaps, codes)})')
            if codes and column.dtype == pl.String:
                column = column.replace(codes)
            read.append(conformed(column))
        if declared:
            self.notes.append(
                f"Values that the file declares missing are gaps: {listed(declared, 4)}."
            )
        return read


def read_statistical(file: File, encoding: str | None) -> OnDemand:
    _, about = _read(file, encoding, metadataonly=True)
    names, notes = distinct_names(about.column_names)
    keys = dict(zip(names, about.column_names, strict=True))
    labels, value_labels = {}, {}
    for name, key in keys.items():
        if (label := (about.column_names_to_labels.get(key) or "").strip()) not in ("", name):
            labels[name] = label
        codes = about.variable_value_labels.get(key, {}).items()
        if numbered := {float(c): text.strip() for c, text in codes if not isinstance(c, str)}:
            value_labels[name] = numbered
    load = _Table(file, encoding, about, keys, notes).read
    return OnDemand(names=names, load=load, labels=labels, value_labels=value_labels, notes=notes)


def _read(file: File, encoding: str | None, **options: Any) -> Any:
    # Stata's and SAS's own kinds of gap are never numbers, so only SPSS's need to be seen.
    options |= {"user_missing": True} if file.kind == "sav" else {}
    read = getattr(pyreadstat, f"read_{file.kind}")
    try:
        with file.open() as stream:
            return read(stream, encoding=encoding, output_format="dict", **options)
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, UnicodeError) as error:
        raise InputError(
            f"{file} cannot be read ({error}). It may be cut short or damaged: export it again. "
            "If its text is in an older encoding, pass that, such as --encoding cp1252."
        ) from error


def _without_declared(
    column: pl.Series, ranges: list[Mapping[str, Any]]
) -> tuple[pl.Series, pl.Series]:
    """The column with its declared values blanked, and those values."""
    if not (column.dtype.is_numeric() or column.dtype == pl.String):
        return column, column.clear()
    inside = [pl.first().is_between(pl.lit(span["lo"]), pl.lit(span["hi"])) for span in ranges]
    declared = column.to_frame().select(pl.any_horizontal(inside).fill_null(False)).to_series()
    return column.set(declared, None), column.filter(declared)


def _described(gaps: pl.Series, codes: Mapping[Any, str]) -> str:
    values = [
        (value if isinstance(value, str) else plain(value))
        + (f" = {codes[value]}" if value in codes else "")
        for value in gaps.unique().sort()
    ]
    return f"{listed(values, 3)}, in {counted(len(gaps), 'row')}"
