"""The waves of each segment: which are large enough, and which are set against which."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import polars as pl

from regprism.analyses.change.options import ChangeOptions
from regprism.analyses.change.recipe.order import Between, WaveOrder
from regprism.errors import Fix, InputError
from regprism.notes import left_out
from regprism.prose import counted, listed, quoted
from regprism.reading.source import Source
from regprism.rows.segments import TOGETHER
from regprism.survey import Survey

MAX_PAIRS = 500_000  # of groups, in all segments: those of 1,000 groups

Pair = tuple[str, str]


@dataclass(frozen=True)
class Waves:
    """One segment's waves that can be fitted, in order."""

    cells: Mapping[str, int]  # each one's index among the survey's segments
    small: Mapping[str, int]  # the others that have rows
    steps: Sequence[Pair]  # each with the next, or the two that were asked for
    notes: Sequence[str]


@dataclass(frozen=True)
class Tracker:
    cells: Mapping[str, Mapping[str, int]]  # by segment and then by wave, small ones too
    order: WaveOrder  # of those that are large enough in everyone together
    small: Sequence[str]  # the others, which may be slips of the pen
    compare: Pair | None
    min_n: int

    @classmethod
    def of(cls, survey: Survey, opened: Source, options: ChangeOptions) -> "Tracker":
        """`opened` has the file's own labels: those that the user gives change no result."""
        cells = _cells(survey)
        between, rows = _between(survey, opened, cells), dict[str, int]()
        for own in cells.values():
            for wave, cell in own.items():
                rows[wave] = rows.get(wave, 0) + survey.sums[cell].n
        if len(rows) < 2:
            raise InputError(
                f'"{between.titles[0]}" has only one value, {quoted(rows)}, so there is no change '
                "to explain. `between` needs two waves or groups, or more.",
                column=between.column,
            )
        pair = between.compared(options.compare)
        large = _large_enough(survey, rows, pair, options.min_n)
        order = between.ordered(large, options.order, pair)
        if order.in_time:
            pair = tuple(sorted(pair, key=order.names.index))
        small = [wave for wave in rows if wave not in large]
        tracker = cls(cells, order, small, (pair[0], pair[1]) if pair else None, options.min_n)
        tracker._check_pairs()
        return tracker

    @property
    def every_pair(self) -> bool:
        return not (self.order.in_time or self.compare)

    @property
    def newer(self) -> Sequence[str]:
        """The waves after those that `compare` names."""
        if not (self.compare and self.order.in_time):
            return ()
        return self.order.names[self.order.names.index(self.compare[1]) + 1 :]

    @property
    def notes(self) -> list[str]:
        absent = self.order.absent
        note = f"`order` names {quoted(absent, most=6)}, which no row has."
        return [*self._pairing(), *([left_out(note, absent, "no answers")] if absent else [])]

    def _pairing(self) -> list[str]:
        names = self.order.names
        if self.every_pair:
            return [
                "These were taken for groups, and every pair is compared. If they are waves, give "
                "them in `order`."
            ]
        if not self.compare:
            return [
                f"Set each against the one before, in the order {quoted(names, most=30)}. "
                "`compare` picks any two."
            ]
        if not self.order.sure:
            return [f'"{self.compare[0]}" is taken to be the earlier, as `compare` has it first.']
        if self.newer:
            return [
                f"`compare` names {quoted(self.compare)}, but the latest wave is "
                f'"{names[-1]}". Without `compare`, each is set against the one before.'
            ]
        return []

    def waves_of(self, survey: Survey, segment: str) -> Waves:
        own, names = self.cells[segment], [*self.order.names, *self.small]
        rows = {wave: survey.sums[own[wave]].n if wave in own else 0 for wave in names}
        cells = {w: own[w] for w in _large_enough(survey, rows, self.compare or (), self.min_n)}
        small = [wave for wave in names if wave not in cells]
        return Waves(
            cells,
            {wave: own[wave] for wave in small if wave in own},
            [self.compare] if self.compare else list(pairwise(cells)),
            [self._too_small(survey, {wave: rows[wave] for wave in small})] if small else [],
        )

    def _too_small(self, survey: Survey, rows: Mapping[str, int]) -> str:
        """A group of a few is counted: its name may be what somebody wrote in."""
        few = [name for name, n in rows.items() if 0 < n < survey.min_group]
        named = [name for name in rows if self.order.in_time or name not in few]
        others = counted(len(rows) - len(named), "group") + " of a few people"
        said = [_with_rows(named, rows), others if len(named) < len(rows) else ""]
        note = f"Left out as too small: {'; '.join(filter(None, said))}."
        return left_out(f"{note} {_need(survey, self.min_n)}", named, "too few answers")

    def _check_pairs(self) -> None:
        pairs = sum(len(own) * (len(own) - 1) // 2 for own in self.cells.values())
        if self.every_pair and pairs > MAX_PAIRS:
            raise InputError(
                f"The groups make {pairs:,} pairs in all the segments, and {MAX_PAIRS:,} can be "
                "compared. Choose some with `where` or `compare`.",
                TOGETHER,
            )


def _cells(survey: Survey) -> dict[str, dict[str, int]]:
    by, groups = survey.recipe.reader.by, survey.recipe.segments
    assert by and groups
    spelled: dict[tuple[int, str], str] = {}
    cells: dict[str, dict[str, int]] = {}
    for index, name in enumerate(groups.names):
        both = enumerate(by.segment_and_wave(name))
        segment, wave = (spelled.setdefault((k, each.lower()), each) for k, each in both)
        cells.setdefault(segment, {})[wave] = index
    return cells


def _between(survey: Survey, opened: Source, cells: Mapping[str, Mapping[str, int]]) -> Between:
    by, cleaning, sample = survey.recipe.reader.by, survey.recipe.reader.cleaning, survey.rows_of()
    assert by
    column, rows = by.columns[-1], dict[str, tuple[int, int]]()
    for own in cells.values():
        for wave, cell in own.items():
            first, last = rows.get(wave, (np.iinfo(np.int64).max, -1))
            numbers = sample.row[sample.span(cell)].astype(np.int64, copy=False)
            rows[wave] = int(numbers.min(initial=first)), int(numbers.max(initial=last))
    dtype = survey.source.peek([column])[column].dtype
    return Between(
        column,
        [by.typed[-1], *filter(None, [opened.labels.get(column)])],
        rows,
        cleaning.value_labels.get(column, {}),
        dtype.categories.to_list() if isinstance(dtype, pl.Enum) else (),
        cleaning.date_format,
        timed=bool(by.periods[-1] or (opened.files and column == opened.names[-1])),
    )


def _fewest(survey: Survey) -> int:
    """So that any two waves outnumber their model's terms."""
    return len(survey.recipe.terms) // 2 + 2


def _need(survey: Survey, min_n: int) -> str:
    if min_n >= (fewest := _fewest(survey)):
        return f"Each needs {min_n:,} rows with an outcome (`min_n`)."
    terms = counted(len(survey.recipe.terms), "term")
    return f"Each needs {fewest:,} rows with an outcome, for {terms}."


def _large_enough(
    survey: Survey, rows: Mapping[str, int], compare: Sequence[str], min_n: int
) -> list[str]:
    """Two or more, and among them those to compare."""
    fewest = _fewest(survey)
    large = [wave for wave, n in rows.items() if n >= max(min_n, fewest)]
    lacking = [wave for wave in compare if wave not in large]
    if lacking or len(large) < 2:
        small = lacking or [wave for wave in rows if wave not in large]
        enough = sorted(rows[wave] for wave in compare or rows)[-2]
        lower = [Fix(f"Make do with {enough:,} rows", {"min_n": enough})]
        raise InputError(
            f"Too few rows to compare: {_with_rows(small, rows)}. {_need(survey, min_n)}",
            *(lower if enough >= fewest else []),
        )
    return large


def _with_rows(waves: Sequence[str], rows: Mapping[str, int]) -> str:
    return listed((f'"{wave}" ({counted(rows[wave], "row")})' for wave in waves), most=12)
