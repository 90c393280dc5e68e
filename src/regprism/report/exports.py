"""The tidy tables as JSON and CSV."""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import polars as pl

# A spreadsheet runs a cell that starts like this, unless it is only a signed number.
_FORMULA = r"^(\s*[=+\-@]|[\t\r])"
_NUMBER = r"^[+\-]([0-9]+\.?[0-9]*|\.[0-9]+)([eE][+\-]?[0-9]+)?$"


@dataclass(frozen=True)
class Export:
    """A result's figures, without its report."""

    analysis: str
    tables: Mapping[str, pl.DataFrame]
    notes: Sequence[str] = ()
    overall: "Export | None" = None

    def every_table(self) -> dict[str, pl.DataFrame]:
        """With those for everyone together, such as `overall_importance`."""
        everyone = self.overall.tables if self.overall else {}
        return {**self.tables, **{f"overall_{name}": table for name, table in everyone.items()}}

    def table_for(self, stem: str, main: str) -> pl.DataFrame:
        """The one table of a .csv file: the one that it is named after, or else the main one."""
        if self.overall and (name := stem.removeprefix("overall_")) != stem:
            return self.overall.table_for(name, main)
        main = main or next((name for name in self.tables if name != "model"), "model")
        return self.tables[stem if stem in self.tables else main]


def to_json(export: Export) -> str:
    """Strict JSON in ASCII, which any pipe or terminal carries unharmed."""
    rows = ", ".join(f"{json.dumps(n)}: {table.write_json()}" for n, table in export.tables.items())
    if not rows.isascii() or "\x7f" in rows:
        rows = re.sub(r"[^\x00-\x7e]+", lambda found: json.dumps(found[0])[1:-1], rows)
    parts = {
        "analysis": json.dumps(export.analysis),
        "tables": f"{{{rows}}}",
        "notes": json.dumps(list(export.notes)),
    }
    if export.overall:
        parts["overall"] = to_json(export.overall)
    return "{" + ", ".join(f'"{name}": {text}' for name, text in parts.items()) + "}"


def write_csv(table: pl.DataFrame, path: Path) -> None:
    """Text that a spreadsheet would run as a formula gains a leading apostrophe."""
    headers = _defused(pl.Series(table.columns, dtype=pl.String))
    columns = [_defused(column) if column.dtype == pl.String else column for column in flat(table)]
    texts = [headers, *(column for column in columns if column.dtype == pl.String)]
    # Excel needs the byte-order mark to read UTF-8; other programs are spared it where they can be.
    marked = any((text.str.len_bytes() != text.str.len_chars()).any() for text in texts)
    with path.open("wb") as file:
        pl.DataFrame(dict(zip(headers, columns, strict=True))).write_csv(file, include_bom=marked)


def flat(table: pl.DataFrame) -> list[pl.Series]:
    """The columns, each as numbers, booleans or text."""
    return [_flat(column) for column in table]


def _flat(column: pl.Series) -> pl.Series:
    if column.dtype.is_numeric() or column.dtype == pl.Boolean:
        return column
    if column.dtype.is_nested():
        return column.cast(pl.List(pl.String)).list.join(" ")
    return column.cast(pl.String)


def _defused(text: pl.Series) -> pl.Series:
    runs = text.str.contains(_FORMULA) & ~text.str.contains(_NUMBER)
    return ("'" + text).zip_with(runs, text) if runs.any() else text
