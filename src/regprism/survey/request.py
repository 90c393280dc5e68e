"""What a call on a survey asks: its outcomes, and how the rows are read for each."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace

from regprism.codebook import Codebook, Wanted, find_grid
from regprism.errors import InputError
from regprism.options.columns import Grouper
from regprism.options.surveys import SurveyOptions
from regprism.reading.names import find, match
from regprism.reading.source import Source
from regprism.rows.grid import Stacked, stack
from regprism.rows.labelling import labelled
from regprism.survey.plan import choice
from regprism.survey.plan.planning import Plan, first_pass, plan
from regprism.survey.plan.profile import Also
from regprism.survey.plan.reader import Reader

MAX_OUTCOMES = 200


@dataclass(frozen=True)
class Chosen:
    """For one outcome, before any pass over the rows."""

    source: Source  # stacked if need be, and with the file's own labels
    wanted: Wanted
    codebook: Codebook
    reader: Reader
    notes: list[str]


@dataclass(frozen=True)
class Request:
    unlabelled: Source  # so that a label which the user gives changes no number
    outcomes: list[str]  # with `stack`, patterns
    controls: Sequence[str]
    between: Grouper | None
    options: SurveyOptions
    _chosen: dict[str, Chosen] = field(default_factory=dict)
    _codebooks: dict[str, Codebook] = field(default_factory=dict)  # as the first plan used them

    @classmethod
    def of(
        cls,
        source: Source,
        options: SurveyOptions,
        controls: Sequence[str] = (),
        between: Grouper | None = None,
    ) -> "Request":
        outcomes = list(options.y)
        if options.stack is None:
            choice.refuse_lost_columns(source, options)
            outcomes = match(options.y, source.names, choice.parts_played(source, options, between))
        if not 0 < len(outcomes) <= MAX_OUTCOMES:
            raise InputError(f"`y` takes from 1 to {MAX_OUTCOMES} outcomes, not {len(outcomes):,}.")
        return cls(source, outcomes, controls, between, options)

    @property
    def source(self) -> Source:
        return self._labelled(self.unlabelled)

    @property
    def segmented(self) -> bool:
        return bool(self.options.by)

    def plan(self, outcome: str, segmented: bool, also: Also | None = None) -> tuple[Source, Plan]:
        """The rows' source, stacked if need be, and the plan. A `by` column is never a driver."""
        chosen = self.chosen(outcome)
        reader = chosen.reader
        if reader.by and not segmented:
            reader = replace(reader, by=reader.by.together)
        source = self._labelled(chosen.source).naming(reader.as_names)
        first = first_pass(source, chosen.codebook, reader, self.options, also)
        self._codebooks.setdefault(outcome, first.codebook)
        planned = plan(source, first, self.options)
        if segmented == self.segmented:
            self._codebooks[outcome] = planned.codebook
        return source, replace(planned, notes=[*chosen.notes, *planned.notes])

    def codebook(self, outcome: str) -> Codebook:
        """The one that a run uses; or, if the run would stop, as far as it gets."""
        chosen = self.chosen(outcome)
        if outcome not in self._codebooks:
            with suppress(InputError):
                self.plan(outcome, self.segmented)
        return self._codebooks.get(outcome, chosen.codebook)

    def chosen(self, outcome: str) -> Chosen:
        if outcome not in self._chosen:
            self._chosen[outcome] = self._choose(outcome)
        return self._chosen[outcome]

    def _choose(self, y: str) -> Chosen:
        source, notes = self.unlabelled, list[str]()
        if self.options.stack is not None:
            grid, notes = find_grid(self.source, self.options.stack, y, self.options.exclude)
            source = stack(source, grid)
        outcome = source.grid.outcome if isinstance(source, Stacked) else find(y, source.names)
        options, own = choice.with_the_files_own(source, self.options, [outcome, *self.options.x])
        parts = self.controls, self.between
        wanted = choice.wanted_in(source, outcome, options, *parts, self.outcomes)
        book = Codebook.of(source, options, wanted)
        reader = choice.reader_of(book, self._labelled(source), options, *parts)
        return Chosen(source, wanted, book, reader, notes + own)

    def _labelled(self, source: Source) -> Source:
        return labelled(source, self.options.labels, stacked=self.options.stack is not None)
