"""Repeat an analysis over outcomes and segments: name what failed, stack tables, merge notes."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, Generic, TypeVar

import polars as pl

from regprism.document import Document
from regprism.errors import InputError, Problem
from regprism.parallel import on_all_cores
from regprism.progress import tracked, tracked_map
from regprism.prose import quoted
from regprism.reading.source import Source
from regprism.result import Result
from regprism.runner.parts import EVERYONE, Key, Labels, Part, Parts, Prepared
from regprism.runner.reporting import report

Out = TypeVar("Out")

MOST_FAILURES_TOLD = 3  # in an error; the notes name them all


@dataclass(frozen=True)
class Runner(Generic[Labels]):
    """`prepare(outcome, segmented)` is called once more, unsegmented, for `result.overall`."""

    analysis: str
    source: Source
    prepare: Callable[[str, bool], Prepared[Labels]]
    describe: Callable[[Parts[Labels]], Document]
    predict: Callable[..., pl.DataFrame] | None = None  # takes the Parts, then a Source
    outcome_column: str = "outcome"
    combine: Callable[[Parts[Labels]], Mapping[str, Part[Any]]] | None = None  # over the outcomes
    called: Mapping[str, str] = field(default_factory=dict)  # by outcome, in a report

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
            called=self.called,
        )
        if not done:
            raise _nothing_fitted(parts, errors)
        for name, each in analysed.items():
            compared = each.compare(parts.segments_of(name))
            done.update({Key(name, segment): part for segment, part in compared.items()})
        if self.combine:
            parts = replace(parts, combined=self.combine(parts))
        spelled = {"y": list(outcomes) if len(outcomes) > 1 else outcomes[0]}
        return parts, [{**spelled, **each.inferred} for each in analysed.values()]

    def _result(
        self, parts: Parts[Labels], inferred: Sequence[Mapping[str, Any]], last: Sequence[str] = ()
    ) -> Result:
        result = Result.of(
            self.analysis,
            self.source,
            parts.tables,
            [],
            partial(self.describe, parts),
            self.predict and partial(self.predict, parts),
        )
        reported = partial(report, self.describe, parts, self.source.notes, last)
        return replace(
            result,
            _notes=partial(_notes, self.source.notes, parts, last),
            _describe=reported,
            _scenario=parts.scenario,
            _inferred=tuple(inferred),
        )


def _notes(first: Sequence[str], parts: Parts[Labels], last: Sequence[str]) -> list[str]:
    return list(dict.fromkeys([*first, *parts.notes, *last]))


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
