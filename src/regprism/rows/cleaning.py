"""`na`, `recode` and `where`, and cells as numbers or as names: the same for every analysis."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from difflib import get_close_matches
from typing import Any

import numpy as np
import polars as pl

from regprism.errors import Fix, InputError, Problem
from regprism.options.by_column import ByColumn, Cell
from regprism.options.shared import AnalysisOptions, CleaningOptions
from regprism.options.values import BOUNDS
from regprism.prose import counted, quoted
from regprism.reading import cells
from regprism.reading.codes import BLANK, Code, StoredCells, code_of, date_form, number_in, shown
from regprism.reading.dates import DateForm, dating_of, resembles_a_date, with_years_as_dates
from regprism.reading.names import match
from regprism.reading.source import Array, Source, unnamed
from regprism.rows.tallies import Tally, reading_notes, stray_problems
from regprism.rows.where import Condition, condition_of

MOST_WORDS_TALLIED = 50
_RUN_TOGETHER = re.compile(r"\d(\s|-|\.\.|;|/)+-?\d|=|^[<>]")


@dataclass(frozen=True)
class Numbers:
    values: Array  # NaN for a gap; whole numbers keep their type if there is none
    blanked: Tally = field(default_factory=Counter)  # no-answer codes, now gaps
    strays: Tally = field(default_factory=Counter)  # words that nothing explains, now gaps too


@dataclass(frozen=True)
class Cleaning:
    """A frozen plan that treats every batch, and the rows given to `predict`, alike."""

    decimal: str
    na: Mapping[str, Sequence[Code]]
    recode: Mapping[str, Mapping[Code, Code | None]]
    where: Sequence[Condition]
    value_labels: Mapping[str, Mapping[float, str]]
    date_format: str | None = None
    date_forms: Mapping[str, DateForm] = field(default_factory=dict)  # for codes that are dates

    @classmethod
    def of(cls, source: Source, options: CleaningOptions, measured: Sequence[str]) -> "Cleaning":
        """Codes given without a column's name apply to the `measured` columns."""
        recode: dict[str, dict[Code, Code | None]] = {}
        for column, pairs in options.recode.among(source.names, measured):
            recode.setdefault(column, {}).update(_changes(pairs, source, column))
        na = codes_by_column(options.na, source, measured)
        filters = options.where if isinstance(options, AnalysisOptions) else ()
        where = [condition_of(asked, source) for asked in filters]
        typed = {name: [*na.get(name, ()), *recode.get(name, ())] for name in {*na, *recode}}
        for condition in where:
            typed.setdefault(condition.column, []).extend(condition.codes)
        forms = {n: form for n, codes in typed.items() if (form := date_form(source, n, codes))}
        for column, codes in source.declared.items():
            na.setdefault(column, []).extend(c for c in codes if c not in recode.get(column, ()))
        for column, labels in source.value_labels.items():
            declared = (code for code, label in labels.items() if cells.is_no_answer(label))
            na.setdefault(column, []).extend(c for c in declared if c not in recode.get(column, ()))
        return cls(
            source.decimal, na, recode, where, source.value_labels, source.date_format, forms
        )

    @property
    def notes(self) -> list[str]:
        return reading_notes({name: _in_words(each) for name, each in self.recode.items()})

    @property
    def filters(self) -> list[str]:
        return [condition.column for condition in self.where]

    def kept(self, frame: pl.DataFrame) -> Array:
        """Which rows meet `where`."""
        kept = np.ones(frame.height, bool)
        for condition in self.where:
            column, codes, sign = frame[condition.column], condition.codes, condition.sign
            if sign in BOUNDS:
                kept &= self._compared(column, condition).fill_null(False).to_numpy()
            else:
                kept &= self.holds(column, codes) == (sign == "=")
        return kept

    def _compared(self, column: pl.Series, condition: Condition) -> pl.Series:
        name, bound = column.name, condition.codes[0]
        if not column.count():
            return pl.repeat(False, len(column), eager=True)
        if self.holds_dates(column):
            dates = self.dates(column)
            if dates.dtype == pl.Duration:
                return condition.on_durations(dates)
            return condition.on_dates(dates, self.date_forms.get(name))
        read = self.numbers(column)
        if read.strays:
            raise InputError.of(stray_problems(read.strays))
        numbered = self.recode.get(name) or ranks(column, self.decimal)
        words = {word.lower(): rank for word, rank in numbered.items() if isinstance(word, str)}
        number = words.get(shown(bound).lower(), number_in(bound))
        return condition.on_numbers(pl.Series(read.values, nan_to_null=True), number)

    def holds_dates(self, column: pl.Series) -> bool:
        """Whether a column is mostly dates, times of day or durations."""
        if column.dtype.is_temporal():
            return True
        return dating_of(self._without_na(column), self.date_format) is not None

    def dates(self, column: pl.Series, yearly: bool = False) -> pl.Series:
        """A column as Date, Datetime, Time or Duration, unnamed, after `na` and `recode`."""
        name, zone = column.name, getattr(column.dtype, "time_zone", None)
        column = self.text(column) if name in self.recode else self._without_na(column)
        if column.dtype.is_temporal():
            return unnamed(column)
        dating = dating_of(with_years_as_dates(column) if yearly else column, self.date_format)
        if dating is None:
            words = self.text(column).drop_nulls().unique(maintain_order=True).head(99).to_list()
            words.sort(key=lambda word: resembles_a_date(word) or cells.is_no_answer(word))
            if all(map(cells.is_no_answer, words)):
                return pl.repeat(None, len(column), dtype=pl.Date, eager=True).alias("")
            raise InputError(
                f'Column "{name}" should hold dates such as 2024-03-31, but has '
                f"{quoted(words[:3])}. If those are dates, `date_format` can give their form.",
                column=name,
            )
        problems = [doubt] if (doubt := dating.doubt(name)) else []
        if len(strays := dating.strays):
            words = strays.unique(maintain_order=True).to_list()
            message = (
                f'Column "{name}" should hold dates such as 2024-03-31, but has '
                f"{quoted(words, most=4)} in {counted(len(strays), 'row')}."
            )
            fix = Fix("They are gaps", {"na": {name: words[:MOST_WORDS_TALLIED]}})
            problems.append(Problem(message, name, (fix,)))
        if problems:
            raise InputError.of(problems)
        dates = dating.readings[0]
        if zone:
            return dates.cast(pl.Datetime).dt.replace_time_zone(zone, ambiguous="earliest")
        return dates

    def _without_na(self, column: pl.Series) -> pl.Series:
        if not (codes := self.na.get(column.name)):
            return column
        return column.clone().scatter(np.flatnonzero(self.holds(column, codes)), None)

    def unmet(self, frame: pl.DataFrame) -> set[tuple[str, Code]]:
        """The values named in `where` that no row holds."""
        matched = (each for each in self.where if each.sign not in BOUNDS)
        asked = ((each.column, code) for each in matched for code in each.codes)
        return {(name, code) for name, code in asked if not self.holds(frame[name], [code]).any()}

    def refuse_unmet(self, unmet: set[tuple[str, Code]], source: Source) -> None:
        """Such a value is a slip, and would pass unnoticed."""
        for name, code in sorted(unmet, key=str):
            column = source.naming([name]).peek([name])[name]
            present = self.text(column).drop_nulls().unique(maintain_order=True)
            fixes = (
                Fix(f'It is "{near}"', {"where": self._where_with(name, code, near)}, replaces=True)
                for near in get_close_matches(shown(code), present.head(1000).to_list(), n=2)
            )
            raise InputError(
                f'`where` names "{shown(code)}", but no row of "{name}" holds it. '
                f"That column holds {quoted(present)}.",
                *fixes,
                column=name,
            )

    def _where_with(self, name: str, slip: Code, meant: str) -> list[Any]:
        return [
            {name + each.sign[:-1]: [meant if code == slip else code for code in each.codes]}
            if each.column == name and each.sign not in BOUNDS
            else each.typed
            for each in self.where
        ]

    def holds(self, column: pl.Series, codes: Sequence[Code]) -> Array:
        """Which cells are one of `codes`, as a number, as a word or as a date."""
        distinct, places = _factored(column)
        found = self._cells(distinct).are(codes)
        return found if places is None else np.asarray(found[places])

    def numbers(self, column: pl.Series) -> Numbers:
        """A column as numbers: `na` applies to the codes as they are in the file, then `recode`."""
        name = column.name
        na, recode = self.na.get(name, ()), self.recode.get(name) or ranks(column, self.decimal)
        if (column.dtype.is_integer() or column.dtype.is_float()) and not (na or recode):
            return Numbers(column.to_numpy())
        distinct, places = _factored(column)
        rows = None if places is None else np.bincount(places, minlength=len(distinct))
        read = self._cells(distinct)
        values = read.numbers.to_numpy(writable=True)
        unread = np.isnan(values) & unnamed(distinct).is_not_null().to_numpy()
        blanked: Tally = Counter()
        for old, new in [*recode.items(), *((code, None) for code in dict.fromkeys(na))]:
            if new is not None and number_in(new) is None:
                raise InputError(
                    f'`recode` turns "{name}" into "{new}", but a number is needed.', column=name
                )
            found = read.are([old])
            np.putmask(values, found, np.nan if new is None else float(new))
            unread &= ~found
            if new is None and old != BLANK and found.any():
                label = self.value_labels.get(name, {}).get(old)  # type: ignore[arg-type]
                count = np.count_nonzero(found) if rows is None else rows[found].sum()
                blanked[name, shown(old) + (f" ({label})" if label else "")] = int(count)
        strays: Tally = Counter()
        if not column.dtype.is_numeric() and unread.any():
            words = Counter[str]()
            counts = np.ones(unread.sum(), int) if rows is None else rows[unread]
            for word, count in zip(read.spelled.filter(unread), counts.tolist(), strict=True):
                words[word] += count
            for word, count in words.most_common(MOST_WORDS_TALLIED):
                if word:
                    (blanked if cells.is_no_answer(word) else strays)[name, word] += count
        return Numbers(values if places is None else values[places], blanked, strays)

    def text(self, column: pl.Series) -> pl.Series:
        """A column as the names of its categories: value labels, or numbers as people type them."""
        name, column = column.name, unnamed(column)
        changed = name in self.value_labels or self.recode.get(name) or self.na.get(name)
        if column.dtype.is_integer() and not changed:
            return column.cast(pl.String)
        distinct = self._cells(column.unique().alias(name))
        names = distinct.spelled.clone()
        labels: Mapping[Any, str] = self.value_labels.get(name, {})
        recoded = ((old, labels.get(new, new)) for old, new in self.recode.get(name, {}).items())
        for old, new in [*labels.items(), *recoded, *((c, None) for c in self.na.get(name, ()))]:
            code = distinct.as_name(old if isinstance(old, str) else float(old))
            found = np.flatnonzero(distinct.are([code]))
            names.scatter(found, None if new is None else shown(new) or None)
        if not column.count():
            return pl.repeat(names.first(), len(column), dtype=pl.String, eager=True).alias(name)
        return column.replace_strict(distinct.column, names, default=None, return_dtype=pl.String)

    def _cells(self, column: pl.Series) -> StoredCells:
        return StoredCells(column, self.decimal, self.date_forms.get(column.name))


def _in_words(changes: Mapping[Code, Code | None]) -> list[tuple[str, str]]:
    return [
        (shown(old) or "a blank", "a gap" if new is None else shown(new))
        for old, new in changes.items()
    ]


def _factored(column: pl.Series) -> tuple[pl.Series, Array | None]:
    """Words that repeat are read once: the distinct cells, and each row's place among them."""
    words = unnamed(column)
    first = words.head(1000)
    if column.dtype not in (pl.String, pl.Enum) or 4 * first.n_unique() >= len(first):
        return column, None
    distinct = words.unique(maintain_order=True)
    places = words.replace_strict(distinct, pl.int_range(len(distinct), eager=True))
    return distinct.alias(column.name), places.to_numpy()


def ranks(column: pl.Series, decimal: str) -> dict[Code, Code | None]:
    """1, 2, 3... for ordered categories that do not carry their own numbers."""
    if not isinstance(column.dtype, pl.Enum):
        return {}
    answers = [word for word in column.dtype.categories if not cells.is_no_answer(word)]
    if not cells.numbers(pl.Series(answers, dtype=pl.String), decimal).has_nulls():
        return {}
    return {word: float(rank) for rank, word in enumerate(answers, 1)}


def codes_by_column(
    given: ByColumn[tuple[Cell, ...]], source: Source, measured: Sequence[str]
) -> dict[str, list[Code]]:
    """An option such as `na`, resolved to columns. Bare codes apply to `measured`."""
    codes: dict[str, list[Code]] = {}
    for name, values in given.pairs:
        columns = measured if name is None else match(name, source.names)
        for column in columns:
            codes.setdefault(column, []).extend(code_of(v, source, column) for v in values)
        garbled = [v for v in values if isinstance(v, str) and _RUN_TOGETHER.search(v)]
        if garbled and all(column.dtype.is_numeric() for column in source.peek(columns)):
            raise InputError(
                f'"{garbled[0]}" is not a code. List codes with commas, as in Q1=98,99.'
            )
    return codes


def _changes(
    pairs: Sequence[tuple[Cell, Cell | None]], source: Source, column: str
) -> dict[Code, Code | None]:
    changes: dict[Code, Code | None] = {}
    for old, new in pairs:
        target = None if new is None else code_of(new, source, column)
        changes[code_of(old, source, column)] = str(new) if isinstance(target, str) else target
    return changes
