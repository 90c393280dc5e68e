"""One dataset, all that the user has chosen for it, and its report."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from typing import Any

from regprism.app.controls import JSON, Control, FlaggingControl, control_for
from regprism.app.dataset import READING, CodebookTables, Dataset, codebook_call
from regprism.app.proposals import proposed
from regprism.app.questions import QUESTIONS, SURVEYS
from regprism.app.tasks import Call, Task, new_key, options_for
from regprism.app.wording import Titles
from regprism.errors import InputError
from regprism.options.surveys import CodebookOptions
from regprism.report.html import to_page
from regprism.result import Result

# What the columns mean, and which rows count, holds for every question.
SHARED = frozenset({*CodebookOptions.declared, "where"})
MEANINGS = ("labels", "lower_is_better", "higher_is_better")  # all that a field book's review shows
NO_MEANING = ("title", "confidence", "seed")


@dataclass(frozen=True)
class Report:
    call: Call
    result: Result
    page: str
    key: str = field(default_factory=new_key)

    @classmethod
    def of(cls, call: Call) -> "Report":
        result = call.run().amended(_dialect=Titles(call.analysis))
        return cls(call, result, to_page(result.document, for_phones=False))

    def rows(self, table: str) -> list[dict[str, Any]]:
        tables = self.result.tables
        return tables[table].to_dicts() if table in tables else []


class Study:
    def __init__(self, data: Dataset, analysis: str, options: Mapping[str, Any]) -> None:
        self.data, self.analysis = data, analysis
        self.shared: dict[str, Any] = {}
        self.own: dict[str, dict[str, Any]] = {analysis: {}}  # by question
        self.job: str | None = None  # the name of the one that the choices came from
        self.edited = False
        self.codebook = data.codebook  # the latest that could be made
        self.review: Task[CodebookTables] | None = None
        self.answer: Task[Report] | None = None
        self.report: Report | None = None  # the latest that was finished
        self.played: dict[str, JSON] = {}  # where the sliders stand
        self._store(options)

    @property
    def domain(self) -> str:
        return QUESTIONS[self.analysis].domain

    @property
    def call(self) -> Call:
        chosen = {**self.data.reading, **self.shared, **self.own[self.analysis]}
        known = options_for(self.analysis)
        return Call(self.analysis, self.data.files, {n: chosen[n] for n in known if n in chosen})

    def control(self, name: str) -> Control:
        return control_for(options_for(self.analysis)[name], self.data.names)

    def value(self, name: str) -> JSON:
        """An option as its control shows it, or None if this question has no such option."""
        if name not in options_for(self.analysis):
            return None
        return self.control(name).value(self.call.options.get(name))

    def choose(self, values: Mapping[str, JSON]) -> None:
        """Set options as their controls give them: all of them or, if one is refused, none."""
        options = {name: self.control(name).checked(value) for name, value in values.items()}
        self.set(self._displaced(values) | options)

    def _displaced(self, values: Mapping[str, JSON]) -> dict[str, Any]:
        """A column's values go when another takes its place, and no outcome is its own driver."""
        known = options_for(self.analysis)
        gone = {n: None for n, option in known.items() if getattr(option, "of", None) in values}
        drivers, outcomes = self.value("x") or [], values.get("y") or []
        if set(drivers) & set(outcomes):
            return gone | {
                "x": self.control("x").checked([n for n in drivers if n not in outcomes])
            }
        return gone

    def set(self, options: Mapping[str, Any]) -> None:
        """Raw values. None takes an option away."""
        self._store(options)
        self.edited = True

    def _store(self, options: Mapping[str, Any]) -> None:
        known = options_for(self.analysis)
        for name, raw in options.items():
            home = self.shared if name in SHARED else self.own[self.analysis]
            home[name] = raw
            if raw in (None, [], {}) or raw == known[name].default or name in READING:
                del home[name]
        for name, raw in self.call.options.items():
            if raw is True and isinstance(self.control(name), FlaggingControl) and not self.stacked:
                self.shared[name] = self.value("y") or []

    @property
    def stacked(self) -> bool:
        """The outcome and the drivers are then no columns of the file."""
        return "stack" in self.own[self.analysis]

    def ask(self, analysis: str) -> None:
        """Kindred questions share their options, except that segments mean other things."""
        known, given = options_for(analysis), self.own[self.analysis]
        own = self.own.get(analysis) or proposed(self.data, analysis)
        if QUESTIONS[analysis].domain == self.domain:
            both = known.keys() & options_for(self.analysis).keys()
            both -= set() if self.domain == SURVEYS else {"by"}
            own = {n: raw for n, raw in own.items() if n not in both}
            own |= {n: raw for n, raw in given.items() if n in both}
        self.analysis, self.own[analysis], self.edited = analysis, own, True

    def columns_named(self, options: Collection[str] | None = None) -> list[str]:
        given = [name for name in self.call.options if options is None or name in options]
        return list(
            dict.fromkeys(c for n in given for c in self.control(n).columns_in(self.value(n)))
        )

    def without(self, gone: Collection[str]) -> dict[str, Any]:
        """The options that name some of those columns, with them taken out."""
        controls = {name: (self.control(name), self.value(name)) for name in self.call.options}
        return {
            name: control.checked(control.without(value, gone))
            for name, (control, value) in controls.items()
            if any(column in gone for column in control.columns_in(value))
        }

    def settle(self) -> None:
        """Take in what is finished, and keep the codebook up with the choices."""
        if self.answer and self.answer.made and self.report is not self.answer.made:
            self.report, self.played = self.answer.made, {}
        if self.review and self.review.made:
            self.codebook = self.review.made
        call = self._codebook_call()
        if self.review and self.review.call == call:
            return
        if self.review:
            self.review.cancel()
        if call == codebook_call(self.data.files, self.data.reading):
            self.review, self.codebook = None, self.data.codebook
        else:
            self.review = Task(call, CodebookTables.of)

    def _codebook_call(self) -> Call:
        given = self.call.options
        if self.domain != SURVEYS:  # a long field book's traits are no columns
            given = {**given, **self.without(set(self.columns_named()) - set(self.data.names))}
            wanted = {*READING, *MEANINGS}
        else:
            wanted = options_for("columns").keys() - NO_MEANING
            wanted &= wanted if "y" in given else CodebookOptions.declared.keys()
        options = {name: raw for name, raw in given.items() if name in wanted and raw is not None}
        if "between" in given and "y" in given:  # the waves are no driver, as segments are none
            options["by"] = list(dict.fromkeys([*(self.value("by") or ()), given["between"]]))
        return codebook_call(self.data.files, options)

    @property
    def current(self) -> Report | None:
        """The report, if it answers what is chosen now."""
        return self.report if self.report and self.report.call == self.call else None

    def run(self) -> None:
        call = self.call
        for name, option in options_for(call.analysis).items():
            if option.required and name not in call.options:
                raise InputError(f"First choose a column for `{name}`.")
        if self.answer:
            self.answer.cancel()
        self.answer = Task(call, Report.of)
