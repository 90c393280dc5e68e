"""Doubtful values, in sentences and in one table across trials and traits."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import polars as pl

from regprism.document import Columns, Table
from regprism.prose import counted, named, set_off

IN_BODY = 8  # rows
SHOWN: Columns = {
    "entry": ("Entry", "text"),
    "trait": ("Trait", "text"),
    "trial": ("Trial", "text"),
    "place": ("Place", "text"),
    "record": ("Record", "text"),
    "written": ("Value", "text"),
    "about": ("Expected", "text"),
    "cause": ("Likely cause", "text"),
    "set_aside": ("Set aside", "text"),
    "changes_leader": ("Decides first place", "text"),
}


class SetAside(str):
    """A finding on values that were left out."""


@dataclass(frozen=True)
class SuspectsView:
    rows: pl.DataFrame  # the gravest first

    @classmethod
    def of(cls, tables: Iterable[tuple[str, str, pl.DataFrame]]) -> "SuspectsView":
        """From each table `suspects`, after the names of its trait and of any one trial."""
        parts = [
            table.with_columns(
                trait=pl.lit(trait),
                trial="trial" if "trial" in table.columns else pl.lit(trial or None, pl.String),
            )
            for trait, trial, table in tables
        ]
        rows = pl.concat(parts, how="diagonal_relaxed")
        gravest = [pl.col("changes_leader").fill_null(False), "impossible", "set_aside"]
        return cls(rows.sort(gravest, descending=True, maintain_order=True))

    def findings(self) -> Iterator[str]:
        """What was left out. It belongs among the first findings."""
        return map(SetAside, self._left_out())

    def _left_out(self) -> Iterator[str]:
        aside = self.rows.filter("set_aside", misplaced=False)
        if aside.height:
            kind = "impossible value" if aside["impossible"].all() else "doubtful value"
            verb = "was set aside:" if aside.height == 1 else "were set aside, such as"
            yield f"{counted(aside.height, kind)} {verb} {_named(aside.row(0, named=True))}."
        misplaced = self.rows.filter("misplaced")
        if count := misplaced["record"].n_unique():
            trials = misplaced["trial"].drop_nulls().unique(maintain_order=True)
            where = f" in {named(trials, 2)}" if len(trials) else ""
            entries = named(filter(None, misplaced["entry"].unique(maintain_order=True)), 3)
            said = "was left out: its" if count == 1 else "were left out: their"
            whose = f" ({entries})" if entries else ""
            plots = counted(count, "plot")
            yield f"{plots}{where}{whose} {said} place in the field cannot be right."

    def caveats(self) -> Iterator[str]:
        kept = self.rows.filter(~pl.col("set_aside"))
        if (deciding := kept.filter("changes_leader")).height:
            yield f"First place rests on a doubtful value: {_named(deciding.row(0, named=True))}."
        elif (impossible := kept.filter("impossible")).height:
            first = _named(impossible.row(0, named=True))
            count = counted(impossible.height, "impossible value")
            yield f"The results keep {count}, as asked: {first}."

    def further(self) -> Iterator[str]:
        kept = self.rows.filter(~pl.col("set_aside"))
        if kept.height:
            lead = ":" if kept.height == 1 else ", such as"
            first = _named(kept.row(0, named=True))
            count = counted(kept.height, "outlying value")
            yield f"Check the record of {count}, kept in the analysis{lead} {first}."

    def tables(self) -> Iterator[Table]:
        """The body shows those that were set aside or decide first place, if they are few."""
        if self.rows.is_empty():
            return
        rows = self.rows.with_columns(
            pl.col("record").cast(pl.String),
            pl.col("place", "entry").replace("", None),
            written=pl.Series([f"{value:g}" for value in self.rows["value"]]),
            about=pl.Series(list(map(_rounded, self.rows["expected"])), dtype=pl.String),
        )
        grave = (rows["set_aside"] | rows["changes_leader"].fill_null(False)).any()
        aside = int(rows["set_aside"].sum())
        title = f"{counted(rows.height, 'value')} to check in the field book"
        yield Table.of(
            f"{title}, {aside:,} of them set aside" if 0 < aside < rows.height else title,
            rows,
            SHOWN,
            "A record is a row of the data, counted from 1 below the names.",
            terminal_rows=IN_BODY,
            tidy="suspects",
            appendix=not grave or rows.height > IN_BODY,
        )


def _named(row: Mapping[str, Any]) -> str:
    """As in: 51.6 in “yield” for L03 at “Hill” (about 5.2 expected)."""
    said = f"{row['value']:g} in {set_off(row['trait'])}"
    said += f" for {set_off(row['entry'])}" if row["entry"] else ""
    if row["trial"] or row["place"]:
        said += f" at {set_off(row['trial'])}" if row["trial"] else f" in {row['place']}"
    about = _rounded(row["expected"])
    return f"{said} (about {about} expected)" if about else said


def _rounded(expected: float | None) -> str | None:
    return None if expected is None else f"{float(f'{expected:.3g}'):g}"
