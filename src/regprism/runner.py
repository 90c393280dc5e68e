"""Repeat an analysis over outcomes and segments: name what failed, stack tables, merge notes."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, Generic, NamedTuple, TypeVar, cast

import numpy as np
import polars as pl

from regprism.disclosure import Census, Screen, Suppression, waves_in, without_the_rest
from regprism.document import Document
from regprism.errors import InputError, Problem
from regprism.parallel import on_all_cores
from regprism.progress import tracked, tracked_map
from regprism.prose import grouped, listed, quoted
from regprism.reading.source import Source
from regprism.result import Result, TableOrRecipe, Tables

Labels = TypeVar("Labels")
Out = TypeVar("Out")

EVERYONE = ""  # the one segment of a call without `by`
MOST_FAILURES_TOLD = 3  # in an error; the notes name them all


class Key(NamedTuple):
    outcome: str
    segment: str


@dataclass(frozen=True)
class Part(Generic[Labels]):
    """What was found for one outcome in one segment. It must pickle."""

    tables: Mapping[str, TableOrRecipe]
    labels: Labels  # plain data: what its report needs besides the tables
    notes: Sequence[str] = ()
    model: Any = None  # what `predict` needs

    def __post_init__(self) -> None:
        if not isinstance(self.tables, Tables):
            object.__setattr__(self, "tables", Tables(dict(self.tables), pandas=False))

    def table(self, name: str) -> pl.DataFrame:
        """One of its tables, with null for NaN."""
        return self.stored(name).fill_nan(None)

    def stored(self, name: str) -> pl.DataFrame:
        return cast(Tables, self.tables).stored(name)

    def with_table(self, name: str, table: TableOrRecipe) -> "Part[Labels]":
        return replace(self, tables=cast(Tables, self.tables).with_table(name, table))


@dataclass(frozen=True)
class Prepared(Generic[Labels]):
    """One outcome, ready to be fitted in each segment. A fit may raise InputError."""

    segments: Mapping[str, Callable[[], Part[Labels]]]
    notes: Sequence[str] = ()
    # For figures that need every segment's, such as p-values adjusted for their number.
    compare: Callable[[dict[str, Part[Labels]]], dict[str, Part[Labels]]] = dict
    parallel: bool = False  # the fits are small, and may run side by side
    inferred: Mapping[str, Any] = field(default_factory=dict)  # options that spell out a guess
    census: Census | None = None  # where small groups are to be kept out of reports


@dataclass(frozen=True)
class Parts(Generic[Labels]):
    """All that a report or a prediction is given."""

    done: Mapping[Key, Part[Labels]]
    failed: Mapping[Key, str]  # why; a whole outcome fails under EVERYONE
    keys: Mapping[str, str]  # the columns that tell the parts apart, by their field of Key
    common_notes: Mapping[str, Sequence[str]]  # by outcome, those that hold in every segment
    censuses: Mapping[str, Census]  # by outcome
    overall: "Parts[Labels] | None" = None  # with `by`, everyone together

    @property
    def first(self) -> Part[Labels]:
        return next(iter((self.done or cast(Parts[Labels], self.overall).done).values()))

    @property
    def outcomes(self) -> list[str]:
        return list(dict.fromkeys(key.outcome for key in self.done))

    @property
    def notes(self) -> list[str]:
        alike = grouped((why, self.name(key)) for key, why in self.failed.items())
        return [
            *_merged(self.common_notes),
            *_merged({self.name(key): part.notes for key, part in self.done.items()}),
            *(f"Not analysed: {quoted(names, most=50)}. {why}" for why, names in alike.items()),
        ]

    @property
    def tables(self) -> dict[str, TableOrRecipe]:
        names = dict.fromkeys(name for part in self.done.values() for name in part.tables)
        return {name: partial(self.stored, name) for name in names}

    def segments_of(self, outcome: str) -> dict[str, Part[Labels]]:
        return {key.segment: part for key, part in self.done.items() if key.outcome == outcome}

    def name(self, key: Key) -> str:
        """Empty if there is only one part."""
        return ", ".join(filter(None, (getattr(key, each) for each in self.keys)))

    def table(self, name: str) -> pl.DataFrame:
        """Every part's table of that name, end to end."""
        return self.stored(name).fill_nan(None)

    def stored(self, name: str) -> pl.DataFrame:
        having = [key for key, part in self.done.items() if name in part.tables]
        return self.stacked(
            {k: self.done[k].stored(name) for k in tracked("Making the tables", having)}
        )

    def stacked(self, tables: Mapping[Key, pl.DataFrame]) -> pl.DataFrame:
        """One table from each part's, led by the columns that tell them apart."""
        if not self.keys:
            return next(iter(tables.values()))
        named = pl.DataFrame(
            pl.Series(column, [getattr(key, each) for key in tables], pl.String)
            for each, column in self.keys.items()
        )
        part = np.repeat(np.arange(len(tables)), [table.height for table in tables.values()])
        return named[part].hstack(pl.concat(tables.values(), how="diagonal_relaxed"))


@dataclass(frozen=True)
class Runner(Generic[Labels]):
    """`prepare(outcome, segmented)` is called once more, unsegmented, for `result.overall`."""

    analysis: str
    source: Source
    prepare: Callable[[str, bool], Prepared[Labels]]
    describe: Callable[[Parts[Labels]], Document]
    predict: Callable[..., pl.DataFrame] | None = None  # takes the Parts, then a Source
    outcome_column: str = "outcome"

    def run(self, outcomes: Sequence[str], segmented: bool) -> Result:
        parts, inferred = self._fit(outcomes, segmented)
        if not segmented:
            return self._result(parts, inferred)
        together = _attempt(partial(self._fit, outcomes, False))
        if isinstance(together, InputError):
            note = f"There is no result for all segments together. {why_failed(together)}"
            return self._result(parts, inferred, [note])
        whole, whole_inferred = together
        result = self._result(replace(parts, overall=whole), inferred)
        unsegmented = [{**each, "by": None} for each in whole_inferred]
        return replace(result, _overall=self._result(whole, unsegmented))

    def _fit(
        self, outcomes: Sequence[str], segmented: bool
    ) -> tuple[Parts[Labels], list[Mapping[str, Any]]]:
        asked = {"segment": segmented, "outcome": len(outcomes) > 1}
        columns = {"segment": "segment", "outcome": self.outcome_column}
        keys = {each: column for each, column in columns.items() if asked[each]}
        attempts = {
            name: _attempt(partial(self.prepare, name, segmented))
            for name in tracked("Analysing each outcome", outcomes)
        }
        prepared = {name: each for name, each in attempts.items() if isinstance(each, Prepared)}
        fitted = _fit_all(prepared) | {
            Key(name, EVERYONE): each
            for name, each in attempts.items()
            if isinstance(each, InputError)
        }
        errors = {key: each for key, each in fitted.items() if isinstance(each, InputError)}
        done = {key: each for key, each in fitted.items() if isinstance(each, Part)}
        analysed = {key.outcome: prepared[key.outcome] for key in done}
        parts = Parts(
            done,
            {key: why_failed(error) for key, error in errors.items()},
            keys,
            {name: each.notes for name, each in analysed.items()},
            {name: each.census for name, each in analysed.items() if each.census},
        )
        if not done:
            raise _nothing_fitted(parts, errors)
        for name, each in analysed.items():
            compared = each.compare(parts.segments_of(name))
            done.update({Key(name, segment): part for segment, part in compared.items()})
        spelled = {"y": list(outcomes) if len(outcomes) > 1 else outcomes[0]}
        return parts, [{**spelled, **each.inferred} for each in analysed.values()]

    def _result(
        self, parts: Parts[Labels], inferred: Sequence[Mapping[str, Any]], last: Sequence[str] = ()
    ) -> Result:
        result = Result.of(
            self.analysis,
            self.source,
            parts.tables,
            [*parts.notes, *last],
            partial(self.describe, parts),
            self.predict and partial(self.predict, parts),
        )
        report = partial(_report, self.describe, parts, self.source.notes, last)
        return replace(result, _describe=report, _inferred=tuple(inferred))


def _report(
    describe: Callable[[Parts[Labels]], Document],
    parts: Parts[Labels],
    first_notes: Sequence[str],
    last_notes: Sequence[str],
) -> Document:
    """The one way from the tables to every report, on which small groups are withheld."""
    shown, withheld, hides_rest = _screened(parts)
    told = shown if shown.done else shown.overall
    if told and told.done:
        document, notes = describe(shown), [*first_notes, *told.notes, *last_notes]
    else:
        document, notes = Document(title="Too few people to report on", scope="", findings=()), []
    caveats = list(document.caveats)
    if withheld:
        least = next(iter(parts.censuses.values())).least
        caveats.append(
            f"So that no group of fewer than {least} people can be told or worked out, this "
            f"report withholds {listed(withheld)}."
        )
        notes.append(
            "`min_group` sets the fewest people that a report shows. The tables in Python, JSON "
            "and CSV withhold nothing."
        )
    tidy = partial(_workbook_tables, shown, hides_rest)
    return replace(document, caveats=caveats, notes=list(dict.fromkeys(notes)), tidy=tidy)


def _workbook_tables(parts: Parts[Labels], hides_rest: bool) -> dict[str, pl.DataFrame]:
    own = {name: parts.table(name) for name in parts.tables}
    everyone = _workbook_tables(parts.overall, False) if parts.overall else {}
    own = without_the_rest(own) if hides_rest else own
    return own | {f"overall_{name}": table for name, table in everyone.items()}


def _screened(parts: Parts[Labels]) -> tuple[Parts[Labels], list[str], bool]:
    """What a report may show; what it withholds, as nouns; and `Suppression.hides_rest`."""
    overall, withheld, hides_rest = _screened(parts.overall) if parts.overall else (None, [], False)
    done, failed, common_notes = dict(parts.done), dict(parts.failed), dict(parts.common_notes)
    for outcome, census in parts.censuses.items():
        segments = parts.segments_of(outcome)
        fitted = {name: waves_in(map(part.stored, part.tables)) for name, part in segments.items()}
        found = Suppression.of(census, fitted, overall.censuses.get(outcome) if overall else None)
        for name, part in segments.items():
            if name in found.screens and (kept := _through(found.screens[name], part)):
                done[Key(outcome, name)] = kept
                common_notes[outcome] = found.screens[name].notes(common_notes[outcome])
            else:
                del done[Key(outcome, name)]
        for name in census.small_segments:  # even its name may be one person's words
            failed.pop(Key(outcome, name), None)
        lost = [name for name in segments if Key(outcome, name) not in done]
        withheld += [f'all on "{outcome}"'] if lost == [EVERYONE] else found.told(lost)
        hides_rest |= found.hides_rest
    shown = replace(parts, done=done, failed=failed, common_notes=common_notes, overall=overall)
    return shown, list(dict.fromkeys(withheld)), hides_rest


def _through(screen: Screen, part: Part[Labels]) -> Part[Labels] | None:
    """None if one of its tables would be left with nothing to tell."""
    if not (screen.waves or screen.categories):
        return part
    tables = {name: screen.table(part.stored(name)) for name in part.tables}
    if any(table.is_empty() and part.stored(name).height for name, table in tables.items()):
        return None
    return replace(part, tables=tables, notes=screen.notes(part.notes))


def _attempt(work: Callable[[], Out]) -> Out | InputError:
    try:
        return work()
    except InputError as error:
        return error


def _fit_all(prepared: Mapping[str, Prepared[Labels]]) -> dict[Key, Part[Labels] | InputError]:
    """Segment by segment, and within a segment outcome by outcome."""
    segments = dict.fromkeys(name for each in prepared.values() for name in each.segments)
    fits = {
        Key(outcome, segment): each.segments[segment]
        for segment in segments
        for outcome, each in prepared.items()
        if segment in each.segments
    }
    over = on_all_cores if all(each.parallel for each in prepared.values()) else map
    parts = tracked_map("Fitting", _attempt, list(fits.values()), over)
    return dict(zip(fits, parts, strict=True))


def why_failed(error: InputError) -> str:
    """An error as a note, with each first fix."""
    return " ".join(problem.as_note(most_fixes=1) for problem in error.problems)


def _merged(notes: Mapping[str, Iterable[str]]) -> list[str]:
    """Each note once, led by the parts that it applies to unless that is all of them."""
    about = grouped((note, name) for name, own in notes.items() for note in dict.fromkeys(own))
    return [
        note if len(names) == len(notes) else f"In {quoted(names, most=20)}: {note}"
        for note, names in about.items()
    ]


def _nothing_fitted(parts: Parts[Labels], errors: Mapping[Key, InputError]) -> InputError:
    """A problem that every part has stands as it is. Others say whose they are."""
    found: dict[str, tuple[Problem, list[str]]] = {}
    for key, error in errors.items():
        for problem in error.problems:
            found.setdefault(problem.message, (problem, []))[1].append(parts.name(key))
    problems = [
        problem
        if len(names) == len(errors)
        else replace(problem, message=f"In {quoted(names, most=3)}: {problem.message}")
        for problem, names in found.values()
    ]
    fixable = [problem for problem in problems if problem.fixes]
    others = [problem for problem in problems if not problem.fixes]
    return InputError.of(fixable + others[:MOST_FAILURES_TOLD])
