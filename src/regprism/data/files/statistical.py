"""SPSS, Stata and SAS files, with their question text, value labels and declared gaps."""

from collections.abc import Mapping
from typing import Any

import polars as pl

from regprism.data.files.file import File
from regprism.data.frames import conformed, distinct_names
from regprism.data.source import InMemory, refuse_to_hold
from regprism.errors import InputError
from regprism.prose import counted, listed, plain


def read_statistical(file: File, encoding: str | None) -> InMemory:
    import pyreadstat

    read = getattr(pyreadstat, f"read_{file.kind}")
    # Stata's and SAS's own kinds of gap are never numbers, so only SPSS's need to be seen.
    options: dict[str, Any] = {"user_missing": True} if file.kind == "sav" else {}
    options |= {"encoding": encoding, "output_format": "dict"}
    try:
        with file.open() as stream:
            _, about = read(stream, metadataonly=True, **options)
        refuse_to_hold(str(file), (about.number_rows or 0) * about.number_columns)
        with file.open() as stream:
            values, about = read(stream, **options)
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, UnicodeError) as error:
        raise InputError(
            f"{file} cannot be read ({error}). It may be cut short or damaged: export it again. "
            "If its text is in an older encoding, pass that, such as --encoding cp1252."
        ) from error

    names, notes = distinct_names(list(values))
    columns, labels, value_labels, declared = {}, {}, {}, []
    for name, (key, cells) in zip(names, values.items(), strict=True):
        numeric = about.readstat_variable_types[key] != "string"
        column = pl.Series(cells, strict=False)
        codes = about.variable_value_labels.get(key, {})
        if ranges := about.missing_ranges.get(key):
            column, gaps = _without_declared(column, ranges)
            if len(gaps):
                declared.append(f'"{name}" ({_described(gaps, codes)})')
        if codes and numeric:
            value_labels[name] = {
                float(code): text.strip()
                for code, text in codes.items()
                if not isinstance(code, str)
            }
        elif codes:
            column = column.cast(pl.String).replace(codes)
        columns[name] = conformed(column)
        if (label := (about.column_names_to_labels.get(key) or "").strip()) not in ("", name):
            labels[name] = label
    if declared:
        notes.append(f"Values that the file declares missing are gaps: {listed(declared, 4)}.")
    return InMemory(
        names=names,
        frame=pl.DataFrame(columns),
        labels=labels,
        value_labels=value_labels,
        notes=tuple(notes),
    )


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
