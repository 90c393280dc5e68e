"""`by`: the segment that each row belongs to, named alike in every analysis."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce

import polars as pl

from regprism.errors import Fix, InputError
from regprism.options.columns import PERIODS, Grouper
from regprism.reading.names import find, in_natural_order
from regprism.reading.source import Source
from regprism.rows.cleaning import Cleaning
from regprism.rows.tallies import by_usual_spelling

MAX_SEGMENTS = 1000
MAX_SEGMENT_WAVES = 5000  # filling gaps takes memory as their square
TOGETHER = Fix("Analyse everyone together", {"by": None})
JOINER = " / "
BEFORE_WAVE = " \u25b8 "  # unlike JOINER, it is not met in people's own names


@dataclass(frozen=True)
class Segmenting:
    """Columns whose values, taken together, name a segment."""

    columns: tuple[str, ...]
    periods: tuple[str, ...]  # for each column: a key of PERIODS, or "" for its own values
    labels: tuple[str, ...]
    waves: bool = False  # the last column is `between`, which parts each segment into its waves

    @classmethod
    def of(
        cls, by: Sequence[Grouper], source: Source, between: Grouper | None = None
    ) -> "Segmenting | None":
        parts = list(dict.fromkeys(_found(each, source) for each in by))
        if between is not None:
            if (wave := _found(between, source)) in parts:
                raise InputError(
                    f'"{between}" cannot be both `between` and `by`.',
                    TOGETHER,
                    column=wave.column,
                )
            parts.append(wave)
        if not parts:
            return None
        labels = (
            f"{period} of {source.labels.get(name) or name}".removeprefix(" of ")
            for name, period in parts
        )
        columns, periods = zip(*parts, strict=True)
        return cls(columns, periods, tuple(labels), between is not None)

    @property
    def label(self) -> str:
        """Of the segments, without the waves."""
        return JOINER.join(self.labels[:-1] if self.waves else self.labels)

    @property
    def noun(self) -> str:
        if not self.waves:
            return "segment"
        return "segment or wave" if len(self.columns) > 1 else "wave"

    @property
    def together(self) -> "Segmenting | None":
        """For everyone together: just the waves, if there are any."""
        if not self.waves:
            return None
        return Segmenting(self.columns[-1:], self.periods[-1:], self.labels[-1:], waves=True)

    def segment_and_wave(self, name: str) -> tuple[str, str]:
        """One of `names`, taken apart."""
        segment, _, wave = name.rpartition(BEFORE_WAVE) if len(self.columns) > 1 else ("", "", name)
        return segment, wave

    @property
    def groupers(self) -> list[Grouper]:
        return list(map(Grouper, self.columns, self.periods))

    @property
    def typed(self) -> list[str]:
        """As the option gives it."""
        return list(map(str, self.groupers))

    def __str__(self) -> str:
        return JOINER.join(self.typed)

    def names(self, frame: pl.DataFrame, cleaning: Cleaning) -> pl.Series:
        """Each row's segment, as that row spells it. Null if any of the columns has a gap."""
        parts = [
            cleaning.dates(frame[name], yearly=period == "year").dt.to_string(PERIODS[period])
            if period
            else cleaning.text(frame[name])
            for name, period in zip(self.columns, self.periods, strict=True)
        ]
        if self.waves and len(parts) > 1:
            parts[-2:] = [parts[-2] + BEFORE_WAVE + parts[-1]]
        return reduce(lambda left, right: left + JOINER + right, parts).alias("segment")

    def read(self, source: Source, cleaning: Cleaning) -> pl.Series:
        """`names`, for every row of the source."""
        spelled = source.naming(name for name in self.columns if name in self.typed)
        return self.names(spelled.collect(list(dict.fromkeys(self.columns))), cleaning)

    def rows(self, names: pl.Series) -> dict[str, pl.Series]:
        """The row numbers of each segment in `names`, under its usual spelling."""
        table = pl.DataFrame({"name": names}).with_row_index().drop_nulls()
        groups = table.group_by(pl.col("name").str.to_lowercase()).agg("index")
        self.check_count(groups.height)
        found = dict(zip(groups["name"], groups["index"], strict=True))
        usual = by_usual_spelling(Counter(dict(table["name"].value_counts().iter_rows())))
        return {name: found[name.lower()] for name in in_natural_order(usual)}

    def check_count(self, count: int) -> None:
        if self.waves and len(self.columns) > 1:
            if count > MAX_SEGMENT_WAVES:
                raise InputError(
                    f'"{self}" makes more than {MAX_SEGMENT_WAVES:,} segments x waves, the most '
                    "that can be compared. Choose some with `where`, or take longer waves.",
                    TOGETHER,
                    column=self.columns[0],
                )
            return
        if count > MAX_SEGMENTS and self.waves:
            raise InputError(
                f'"{self}" has more than {MAX_SEGMENTS:,} different values, the most that can be '
                "compared. Give `between` a column that names waves, or a date's period, such as "
                "date:quarter.",
                column=self.columns[-1],
            )
        if count > MAX_SEGMENTS:
            raise InputError(
                f'"{self}" has more than {MAX_SEGMENTS:,} different values, the most that `by` '
                "takes. Is it an id? Choose a column that names groups, or a date's year.",
                TOGETHER,
                column=self.columns[0],
            )


def _found(grouper: Grouper, source: Source) -> Grouper:
    return Grouper(find(grouper.column, source.names), grouper.period)
