"""`na`, `recode` and `where`, and cells as numbers or as names: the same for every analysis."""

import math
import operator
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import polars as pl

from regprism.codebook.tallies import Tally, shown
from regprism.errors import InputError
from regprism.prose import listed, quoted
from regprism.reading import cells
from regprism.reading.names import PerColumn, assignments, find, folded, items, match
from regprism.reading.source import Source, unnamed

Code = float | str  # a number, or a word, which matches whatever its case and spacing
MOST_WORDS_TALLIED = 50
COMPARISONS = {"<=": operator.le, ">=": operator.ge, "<": operator.lt, ">": operator.gt}
_PERIOD = re.compile(r"\d{4}(-\d\d(-\d\d( \d\d:\d\d(:\d\d)?)?)?)?")
_RUN_TOGETHER = re.compile(r"\d(\s|-|\.\.|;|/)+-?\d|=|^[<>]")


@dataclass(frozen=True)
class Numbers:
    values: np.ndarray[Any, Any]  # NaN for a gap; whole numbers keep their type if there is none
    blanked: Tally = field(default_factory=Counter)  # no-answer codes, now gaps
    strays: Tally = field(default_factory=Counter)  # words that nothing explains, now gaps too


@dataclass(frozen=True)
class Condition:
    column: str
    codes: tuple[Code, ...]
    sign: str  # =, != or one of COMPARISONS, which takes one code
    typed: str


@dataclass(frozen=True)
class Cleaning:
    """A frozen plan that treats every batch, and the rows given to `predict`, alike."""

    decimal: str
    na: Mapping[str, Sequence[Code]]
    recode: Mapping[str, Mapping[Code, Code | None]]
    where: Sequence[Condition]
    value_labels: Mapping[str, Mapping[float, str]]

    @classmethod
    def of(cls, source: Source, options: Mapping[str, Any], measured: Sequence[str]) -> "Cleaning":
        """Codes given without a column's name apply to the `measured` columns."""
        recode: dict[str, dict[Code, Code | None]] = {}
        changes = assignments(options.get("recode"), source.names)
        if len({name is None for name, _ in changes}) > 1:
            raise InputError("--recode takes no spaces between pairs: write q4=1:2,2:1.")
        for name, spec in changes:
            for column in measured if name is None else match(name, source.names):
                recode.setdefault(column, {}).update(_changes(spec, source, column))
        na = codes_by_column(options.get("na"), source, measured)
        for column, codes in source.declared.items():
            na.setdefault(column, []).extend(c for c in codes if c not in recode.get(column, ()))
        for column, labels in source.value_labels.items():
            declared = (code for code, label in labels.items() if cells.is_no_answer(label))
            na.setdefault(column, []).extend(c for c in declared if c not in recode.get(column, ()))
        where = [_condition(*each, source) for each in _conditions(options.get("where"), source)]
        return cls(source.decimal, na, recode, where, source.value_labels)

    @property
    def notes(self) -> list[str]:
        alike: dict[str, list[str]] = {}
        for name, changes in self.recode.items():
            pairs = (
                f"{shown(a)} as {'a gap' if b is None else shown(b)}" for a, b in changes.items()
            )
            alike.setdefault(listed(pairs, most=12), []).append(name)
        return [f"Read {pairs} in {quoted(names, most=4)}." for pairs, names in alike.items()]

    @property
    def filters(self) -> list[str]:
        return [condition.column for condition in self.where]

    def kept(self, frame: pl.DataFrame) -> np.ndarray[Any, Any]:
        """Which rows meet `where`."""
        kept = np.ones(frame.height, bool)
        for condition in self.where:
            column, codes, sign = frame[condition.column], condition.codes, condition.sign
            if sign in COMPARISONS:
                kept &= self._compared(column, sign, codes[0]).fill_null(False).to_numpy()
            else:
                kept &= self.holds(column, codes) == (sign == "=")
        return kept

    def _compared(self, column: pl.Series, sign: str, bound: Code) -> pl.Series:
        """A date is compared as finely as the bound is written, so <=2024 takes all of 2024."""
        period = shown(bound).replace("T", " ")
        if not column.dtype.is_temporal() and isinstance(bound, float):
            read = self.numbers(column)
            if not read.strays:
                values = pl.Series(read.values, nan_to_null=True)
                return pl.Series(COMPARISONS[sign](values, bound))
        if not _PERIOD.fullmatch(period):
            raise InputError(
                f'`where` cannot compare "{column.name}" with "{shown(bound)}". {sign} takes a '
                "column of numbers and a number, or a column of dates and one such as 2024-06-30.",
                column=column.name,
            )
        times = (
            self.dates(column).cast(pl.Datetime) if column.dtype == pl.Date else self.dates(column)
        )
        written = times.dt.to_string("%F %T").str.slice(0, len(period))
        return pl.Series(COMPARISONS[sign](written, period))

    def dates(self, column: pl.Series) -> pl.Series:
        """A column as dates or timestamps, unnamed."""
        if column.dtype in (pl.Date, pl.Datetime):
            return unnamed(column)
        text = self.text(column)
        dates = unnamed(text).str.slice(0, 10).str.to_date("%F", strict=False)
        if len(unread := unnamed(text).filter(dates.is_null()).drop_nulls()):
            raise InputError(
                f'Column "{column.name}" should hold dates, but has "{unread[0]}".',
                column=column.name,
            )
        return dates

    def unmet(self, frame: pl.DataFrame) -> set[tuple[str, Code]]:
        """The values named in `where` that no row holds."""
        matched = (each for each in self.where if each.sign not in COMPARISONS)
        asked = ((each.column, code) for each in matched for code in each.codes)
        return {(name, code) for name, code in asked if not self.holds(frame[name], [code]).any()}

    def refuse_unmet(self, unmet: set[tuple[str, Code]], source: Source) -> None:
        """Such a value is a slip, and would pass unnoticed."""
        for name, code in sorted(unmet, key=str):
            present = self.text(source.peek([name])[name]).drop_nulls().unique(maintain_order=True)
            raise InputError(
                f'--where names "{shown(code)}", but no row of "{name}" holds it. '
                f"That column holds {quoted(present)}."
            )

    def holds(self, column: pl.Series, codes: Sequence[Code]) -> np.ndarray[Any, Any]:
        """Which cells are one of `codes`, as a number or as a word."""
        as_numbers, as_words = self._readings(column, codes)
        found = as_numbers.is_in([code for code in codes if isinstance(code, float)])
        if as_words is not None:
            found |= as_words.is_in([folded(code) for code in codes if isinstance(code, str)])
        return found.fill_null(False).to_numpy()

    def numbers(self, column: pl.Series) -> Numbers:
        """A column as numbers: `na` applies to the codes as they are in the file, then `recode`."""
        name = column.name
        na, recode = self.na.get(name, ()), self.recode.get(name) or ranks(column, self.decimal)
        if (column.dtype.is_integer() or column.dtype.is_float()) and not (na or recode):
            return Numbers(column.to_numpy())
        as_numbers, as_words = self._readings(column, [*na, *recode])
        values = as_numbers.to_numpy(writable=True)
        unread = (
            np.isnan(values)
            & (not column.dtype.is_numeric())
            & unnamed(column).is_not_null().to_numpy()
        )

        def cells_with(code: Code) -> Any:
            if isinstance(code, float):
                return as_numbers.eq_missing(code).to_numpy()
            return False if as_words is None else as_words.eq_missing(folded(code)).to_numpy()

        blanked: Tally = Counter()
        for old, new in [*recode.items(), *((code, None) for code in dict.fromkeys(na))]:
            if isinstance(new, str):
                raise InputError(f'--recode turns "{name}" into "{new}", but a number is needed.')
            found = cells_with(old)
            np.putmask(values, np.broadcast_to(found, values.shape), np.nan if new is None else new)
            unread &= np.logical_not(found)
            if new is None and np.any(found):
                label = self.value_labels.get(name, {}).get(old)  # type: ignore[arg-type]
                blanked[name, shown(old) + (f" ({label})" if label else "")] = int(np.sum(found))
        strays: Tally = Counter()
        if unread.any():
            words = column.alias("word").filter(unread).cast(pl.String).value_counts(sort=True)
            for word, count in words.head(MOST_WORDS_TALLIED).iter_rows():
                if word.strip():
                    (blanked if cells.is_no_answer(word) else strays)[name, word.strip()] += count
        return Numbers(values, blanked, strays)

    def text(self, column: pl.Series) -> pl.Series:
        """A column as the names of its categories: value labels, or numbers as people type them."""
        name, column = column.name, unnamed(column)
        distinct = column.drop_nulls().unique()
        if distinct.is_empty():
            return pl.Series(name, [None] * len(column), pl.String)
        names = _spelled(distinct, name)
        labels: Mapping[Any, str] = self.value_labels.get(name, {})
        recoded = ((old, labels.get(new, new)) for old, new in self.recode.get(name, {}).items())
        renamed = [*labels.items(), *recoded]
        for old, new in [*renamed, *((code, None) for code in self.na.get(name, ()))]:
            found = np.flatnonzero(
                self.holds(distinct, [old if isinstance(old, str) else float(old)])
            )
            names.scatter(found, None if new is None else shown(new))
        return column.replace_strict(distinct, names.replace("", None), default=None)

    def _readings(
        self, column: pl.Series, codes: Sequence[Code]
    ) -> tuple[pl.Series, pl.Series | None]:
        """Each cell as a number and, if a word among `codes` needs that, as a folded word."""
        name, column = column.name, unnamed(column)
        if column.dtype.is_numeric() or column.dtype == pl.Null:
            return column.cast(pl.Float64), None
        text = _as_text(column, name)
        wanted = any(isinstance(code, str) for code in codes)
        words = _spelled(text, name).str.to_lowercase() if wanted else None
        if column.dtype == pl.Boolean:
            return column.cast(pl.Float64), words
        return cells.numbers(text, self.decimal), words


def ranks(column: pl.Series, decimal: str) -> dict[Code, Code | None]:
    """1, 2, 3... for ordered categories that do not carry their own numbers."""
    if not isinstance(column.dtype, pl.Enum):
        return {}
    answers = [word for word in column.dtype.categories if not cells.is_no_answer(word)]
    if not cells.numbers(pl.Series(answers, dtype=pl.String), decimal).has_nulls():
        return {}
    return {word: float(rank) for rank, word in enumerate(answers, 1)}


def codes_by_column(
    spec: PerColumn | None, source: Source, measured: Sequence[str]
) -> dict[str, list[Code]]:
    """An option such as `na`, resolved to columns. Bare codes apply to `measured`."""
    codes: dict[str, list[Code]] = {}
    for name, values in assignments(spec, source.names):
        columns = measured if name is None else match(name, source.names)
        for column in columns:
            codes.setdefault(column, []).extend(_code(v, source, column) for v in items(values))
        garbled = [v for v in items(values) if isinstance(v, str) and _RUN_TOGETHER.search(v)]
        if garbled and all(column.dtype.is_numeric() for column in source.peek(columns)):
            raise InputError(
                f'"{garbled[0]}" is not a code. List codes with commas, as in Q1=98,99.'
            )
    return codes


def _spelled(values: pl.Series, name: str) -> pl.Series:
    if not values.dtype.is_float():
        return _as_text(values, name).str.strip_chars().str.replace_all(r"\s+", " ")
    return values.fill_nan(None).replace(-0.0, 0.0).cast(pl.String).str.strip_suffix(".0")


def _as_text(column: pl.Series, name: str) -> pl.Series:
    if column.dtype.is_nested() or column.dtype in (pl.Object, pl.Binary, pl.Duration):
        raise InputError(f'Column "{name}" holds {column.dtype} values, not numbers or text.')
    if isinstance(column.dtype, pl.Datetime):
        return column.dt.to_string("%F %T%.f").str.strip_suffix(" 00:00:00")
    return column.cast(pl.String)


def _code(value: Any, source: Source, column: str) -> Code:
    """What was typed, as a number if it is one or is the label of one."""
    try:
        if math.isfinite(number := float(value)):
            return number
    except (TypeError, ValueError):
        pass
    labels = source.value_labels.get(column, {}).items()
    return next(
        (float(c) for c, label in labels if folded(label) == folded(value)),
        str(value).removesuffix(" 00:00:00"),
    )


def _changes(spec: Any, source: Source, column: str) -> dict[Code, Code | None]:
    if not isinstance(spec, Mapping):
        pairs = [str(item).rpartition(":") for item in items(spec)]
        if not pairs or not all(colon for _, colon, _ in pairs):
            raise InputError(f'--recode takes old:new pairs, as in q4=1:2,2:1, not "{spec}".')
        spec = {old: new.strip() or None for old, _, new in pairs}
    changes: dict[Code, Code | None] = {}
    for old, new in spec.items():
        target = None if new is None or new != new else _code(new, source, column)
        changes[_code(old, source, column)] = str(new) if isinstance(target, str) else target
    return changes


def _conditions(spec: PerColumn | None, source: Source) -> list[tuple[Any, str, Any]]:
    """(name, sign, values). A sign is part of the name's side, so "age=<25" matches a band."""
    found = []
    for name, values in assignments(spec, source.names):
        sign, typed = "=", isinstance(spec, Mapping) or name is None
        if name is None and (parts := re.fullmatch(r"(.+)([<>])(.+)", str(values))):
            name, sign, values = parts.groups()
        elif name not in source.names and (parts := re.fullmatch(r"(.+?)([<>!]=?)", str(name))):
            name, sign = parts.groups()
            sign = sign if typed and sign != "!" else f"{sign[0]}="
        found.append((name, sign, values))
    return found


def _condition(name: Any, sign: str, values: Any, source: Source) -> Condition:
    if name is None or not items(values) or (sign in COMPARISONS and len(items(values)) > 1):
        raise InputError(
            "`where` takes values, as in NAME=a,b or NAME!=a,b, or one bound, as in NAME>=18; "
            f'not "{name or values}".'
        )
    column = find(name, source.names)
    codes = tuple(_code(value, source, column) for value in items(values))
    return Condition(column, codes, sign, f"{name}{sign}{','.join(map(str, items(values)))}")
