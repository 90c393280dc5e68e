"""The waves: their order, which are set against which, and whether they can be."""

import difflib
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import polars as pl

from regprism.errors import Fix, InputError, Problem
from regprism.prose import counted, listed, plain, quoted
from regprism.reading.dates import dating_of
from regprism.reading.names import folded, in_natural_order
from regprism.rows.segments import Segmenting
from regprism.survey import Survey

_MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
# Words for a place in the year, or in a study. Only their order matters.
_PLACES = {
    **{month: place for place, month in enumerate(_MONTHS, 1)},
    "winter": 1,
    "spring": 4,
    "summer": 7,
    "autumn": 10,
    "fall": 10,
    "before": 0,
    "pre": 0,
    "baseline": 0,
    "previous": 0,
    "prior": 0,
    "old": 0,
    "midline": 1,
    "during": 1,
    "after": 2,
    "post": 2,
    "endline": 2,
    "current": 2,
    "new": 2,
    "follow": 3,
}
_PLACE = re.compile(
    r"^([1-4])[qh]|(?:q|h|w|quarter|half|wave) ?(\d\d?)(?!\d)|"
    rf"\b({'|'.join(_PLACES)})(?:r?uary|ch|il|e|y|ust|t|[a-z]*ber|.?up)?(?![a-z])"
)
_OF_TIME = re.compile(r"wave|year|quarter|month|week|period|date|round|time|^[wt]\d")
HEAPED = 0.05  # of a wave at its highest or lowest value: an end of its scale, and not a tail
BEYOND, LEAST_BEYOND = 0.10, 10  # the other wave's share past it, and the rows that would make


@dataclass(frozen=True)
class Waves:
    """One segment's waves that can be fitted, in order."""

    cells: Mapping[str, int]  # each one's index among the survey's segments
    small: Mapping[str, int]  # the others that have rows
    pairs: Sequence[tuple[str, str]]
    in_time: bool
    notes: Sequence[str]


@dataclass(frozen=True)
class Tracker:
    cells: Mapping[str, Mapping[str, int]]  # by segment and then by wave, small ones too
    waves: Sequence[str]  # in order
    in_time: bool  # they follow each other, and are not groups side by side
    compare: tuple[str, str] | None

    @classmethod
    def of(cls, survey: Survey, compare: Sequence[str]) -> "Tracker":
        by, groups = survey.recipe.reader.by, survey.recipe.segments
        assert by and groups
        spelled: dict[tuple[int, str], str] = {}
        cells: dict[str, dict[str, int]] = {}
        for index, name in enumerate(groups.names):
            both = enumerate(by.segment_and_wave(name))
            segment, wave = (spelled.setdefault((k, each.lower()), each) for k, each in both)
            cells.setdefault(segment, {})[wave] = index
        waves, dated = _ordered(survey, by, [name for (k, _), name in spelled.items() if k])
        if len(waves) < 2:
            raise InputError(
                f'"{by.typed[-1]}" has only one value, "{waves[0]}", so there is no change to '
                "explain. `between` takes a column with two waves or groups, or more.",
                column=by.columns[-1],
            )
        in_time = dated or any(_OF_TIME.search(folded(each)) for each in (by.labels[-1], *waves))
        return cls(cells, waves, in_time, _compared(survey, by, waves, compare))

    @property
    def notes(self) -> list[str]:
        if self.compare:
            return []
        return [
            f"Set each against the one before, in the order {quoted(self.waves, most=30)}. "
            "`compare` picks any two."
        ]

    def waves_of(self, survey: Survey, segment: str, min_n: int) -> Waves:
        own, terms = self.cells[segment], len(survey.recipe.terms)
        rows = {wave: survey.sums[own[wave]].n if wave in own else 0 for wave in self.waves}
        fewest = terms // 2 + 2  # so that any two waves outnumber their model's terms
        least = max(min_n, fewest)
        cells = {wave: own[wave] for wave, n in rows.items() if n >= least}
        small = [wave for wave in self.waves if wave not in cells]
        need = f"A wave needs {least:,} rows with an outcome" + (
            " (`min_n`)." if min_n >= fewest else f", for {counted(terms, 'term')}."
        )
        lacking = [wave for wave in self.compare or () if wave in small]
        if lacking or len(cells) < 2:
            enough = sorted(rows[wave] for wave in self.compare or self.waves)[-2]
            lower = [Fix(f"Take waves of {enough:,} rows", {"min_n": enough})]
            raise InputError(
                f"Too few rows to compare: {_with_rows(lacking or small, rows)}. {need}",
                *(lower if enough >= fewest else []),
            )
        notes = [f"Left out as too small: {_with_rows(small, rows)}. {need}"] if small else []
        pairs = [self.compare] if self.compare else list(pairwise(cells))
        return Waves(
            cells, {wave: own[wave] for wave in small if wave in own}, pairs, self.in_time, notes
        )


def in_order_of_time(names: Sequence[str]) -> list[str] | None:
    """For periods that are no dates. None unless every name reads as one.

    >>> in_order_of_time(["H1 2024", "H2 2023"]), in_order_of_time(["After", "Before"])
    (['H2 2023', 'H1 2024'], ['Before', 'After'])
    """
    keys = {name: key for name in names if (key := _period(name))}
    return sorted(keys, key=keys.__getitem__) if len(set(keys.values())) == len(names) else None


def _period(name: str) -> tuple[int, int] | None:
    """The year and the place in it. One of them may be left out."""
    text, place = folded(name), None
    if found := _PLACE.search(text):
        part = next(filter(None, found.groups()))
        place = int(part) if part.isdecimal() else _PLACES[part]
        text = text[: found.start()] + text[found.end() :]
    rest = re.fullmatch(r"[\W_]*(?:[fc]y)?\W*((?:19|20)?\d\d)?(?:[/-]\d\d)?[\W_]*", text)
    if not rest or (place is None and len(rest[1] or "") < 4):
        return None
    year = int(rest[1] or 0)
    return year + (0 if year > 99 else 1900 if year > 68 else 2000), place or 0


def _ordered(survey: Survey, by: Segmenting, names: list[str]) -> tuple[list[str], bool]:
    """By time, else as the file orders them, else as people would; and whether by time."""
    column, cleaning = by.columns[-1], survey.recipe.reader.cleaning
    dating = dating_of(pl.Series(names), cleaning.date_format)
    if dating and dating.strays.is_empty():
        first, *others = ([names[k] for k in days.arg_sort()] for days in dating.readings)
        if any(order != first for order in others) and (doubt := dating.doubt(column)):
            raise InputError.of([doubt])
        return first, True
    if dated := in_order_of_time(names):
        return dated, True
    declared = [label for _, label in sorted(cleaning.value_labels.get(column, {}).items())]
    if isinstance(dtype := survey.source.peek([column])[column].dtype, pl.Enum):
        declared = dtype.categories.to_list()
    place = {folded(name): k for k, name in enumerate(declared)}
    if all(folded(name) in place for name in names):
        return sorted(names, key=lambda name: place[folded(name)]), False
    return in_natural_order(names), False


def _compared(
    survey: Survey, by: Segmenting, waves: Sequence[str], compare: Sequence[str]
) -> tuple[str, str] | None:
    if not compare:
        return None
    column, latest = by.columns[-1], Fix("Compare the last two", {"compare": list(waves[-2:])})
    labels = survey.recipe.reader.cleaning.value_labels.get(column, {})
    known = {plain(code): w for code, label in labels.items() for w in waves if w == label}
    known |= {folded(wave).replace(" ", ""): wave for wave in waves}
    keys = [folded(each).replace(" ", "") for each in compare]
    if unknown := [each for each, key in zip(compare, keys, strict=True) if key not in known]:
        near = [difflib.get_close_matches(key, known, n=1) for key in keys]
        meant = list(dict.fromkeys(known[each[0]] for each in near if each))
        raise InputError(
            f'"{by.typed[-1]}" has no rows of {quoted(unknown, joiner="or")} to analyse. It has '
            f"{quoted(waves, most=12)}.",
            Fix(f"Compare {quoted(meant)}", {"compare": meant}) if len(meant) == 2 else latest,
            column=column,
        )
    if len(keys) != 2 or known[keys[0]] == known[keys[1]]:
        raise InputError(
            f"`compare` takes two different waves, the earlier first, not {quoted(compare)}.",
            latest,
        )
    return known[keys[0]], known[keys[1]]


def _with_rows(waves: Sequence[str], rows: Mapping[str, int]) -> str:
    return listed((f'"{wave}" ({counted(rows[wave], "row")})' for wave in waves), most=12)


def check_scales(survey: Survey, tracker: Tracker, pairs: set[tuple[str, str]]) -> None:
    """A 1-5 that became a 0-10 would pass for a great rise."""
    recipe, rows = survey.recipe, survey.rows_of()
    columns = {recipe.reader.outcome: rows.y} | {
        driver.name: rows.x[driver.terms[0]]
        for driver in recipe.drivers
        if driver.meaning.kind == "rating" and driver.kind == "numeric" and not driver.control
    }
    spans = {
        wave: [rows.span(own[wave]) for own in tracker.cells.values() if wave in own]
        for wave in tracker.waves
    }
    # Among many pairs of small waves, one would lack an answer by chance.
    problems, least = [], LEAST_BEYOND + np.log2(max(len(pairs), 1))
    for name in (name for name in columns if name not in recipe.reader.scale):
        answers = {w: _answered(columns[name], each) for w, each in spans.items()}
        for before, after in sorted(pairs):
            if any(_overruns(answers[before], answers[after], least)):
                problems.append(_scale_problem(survey, name, answers, before, after))
                break
    if problems:
        raise InputError.of(problems)


def _answered(values: np.ndarray, spans: Sequence[slice]) -> np.ndarray:
    joined = np.concatenate([values[span] for span in spans])
    return np.asarray(joined[~np.isnan(joined)])


def _overruns(one: np.ndarray, other: np.ndarray, least: float) -> Iterator[bool]:
    """For each end of each wave: is it heaped there, while the other runs well past?"""
    for own, theirs in ((one, other), (other, one)) if len(one) and len(other) else ():
        low, high = own.min(), own.max()
        for end, past in ((low, theirs < low), (high, theirs > high)):
            yield bool(
                past.mean() >= max(BEYOND, least / len(own))
                and np.mean(own == end) >= HEAPED
                and ((own > low) & (own < high)).any()
            )


def _scale_problem(
    survey: Survey, name: str, answers: Mapping[str, np.ndarray], before: str, after: str
) -> Problem:
    ranges = (
        f'{plain(answers[wave].min())} to {plain(answers[wave].max())} in "{wave}"'
        for wave in (before, after)
    )
    everyone = np.concatenate(list(answers.values()))
    ends = [float(everyone.min()), float(everyone.max())]
    fixes = [Fix("The scale is the same in every wave", {"scale": {name: ends}})]
    if name != survey.recipe.reader.outcome:
        fixes.insert(0, Fix("Leave it out", {"exclude": [name]}))
    return Problem(
        f'"{name}" runs from {listed(ranges, joiner="but from")}. If its scale changed, those '
        "waves cannot be compared on it: put them on one scale, or `compare` two others.",
        name,
        tuple(fixes),
    )
