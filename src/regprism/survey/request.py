"""What a call on a survey asks: its outcomes, and how the rows are read for each."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from regprism.errors import InputError
from regprism.options.columns import Grouper
from regprism.options.surveys import SurveyOptions
from regprism.reading.names import match
from regprism.reading.source import Source
from regprism.rows.labelling import labelled
from regprism.survey.plan.choice import choose, parts_played
from regprism.survey.plan.choice.doubts import refuse_lost_columns, refuse_new_answers
from regprism.survey.plan.choice.notes import direction_notes
from regprism.survey.plan.choice.pairing import find_grid
from regprism.survey.plan.choice.settling import with_good_ends
from regprism.survey.plan.grid import stack
from regprism.survey.plan.planning import Plan, plan
from regprism.survey.plan.profile import Also
from regprism.survey.plan.reader import Reader

MAX_OUTCOMES = 200


@dataclass(frozen=True)
class Request:
    source: Source
    outcomes: list[str]  # with `stack`, patterns
    controls: Sequence[str]
    between: Grouper | None
    options: SurveyOptions
    _chosen: dict[str, tuple[Source, Reader, list[str]]] = field(default_factory=dict)

    @classmethod
    def of(
        cls,
        source: Source,
        options: SurveyOptions,
        controls: Sequence[str] = (),
        between: Grouper | None = None,
    ) -> "Request":
        if options.stack is None:
            refuse_lost_columns(source, options)
            outcomes = match(options.y, source.names, parts_played(source, options, between))
        else:
            outcomes = list(options.y)
        source = labelled(source, options.labels, stacked=options.stack is not None)
        if not 0 < len(outcomes) <= MAX_OUTCOMES:
            raise InputError(f"`y` takes from 1 to {MAX_OUTCOMES} outcomes, not {len(outcomes):,}.")
        return cls(source, outcomes, controls, between, options)

    @property
    def segmented(self) -> bool:
        return bool(self.options.by)

    def plan(self, outcome: str, segmented: bool, also: Also | None = None) -> tuple[Source, Plan]:
        """The rows' source, stacked if need be, and the plan. A `by` column is never a driver."""
        if outcome not in self._chosen:
            self._chosen[outcome] = self._choose(outcome)
        source, reader, notes = self._chosen[outcome]
        if reader.by and not segmented:
            reader = replace(reader, by=reader.by.together)
        planned = plan(source, reader, self.options, also)
        refuse_new_answers(source, reader, planned.profile.found.blanked)
        recipe = with_good_ends(planned.recipe, planned.profile, planned.sample)
        directions = direction_notes(recipe.outcome, (each.meaning for each in recipe.drivers))
        return source, replace(planned, recipe=recipe, notes=[*notes, *planned.notes, *directions])

    def _choose(self, outcome: str) -> tuple[Source, Reader, list[str]]:
        source, notes = self.source, list[str]()
        if self.options.stack is not None:
            grid, notes = find_grid(source, self.options.stack, outcome, self.options.exclude)
            source = stack(source, grid)
        reader, chosen = choose(
            source, outcome, self.options, self.controls, self.between, self.outcomes
        )
        names = reader.as_names
        return source.naming(names) if names else source, reader, notes + chosen
