"""What a call on a survey asks: its outcomes, and how the rows are read for each."""

from dataclasses import dataclass, field, replace

from regprism.errors import InputError
from regprism.options.groups import SurveyOptions, labelled, source_of
from regprism.reading.names import Names, as_list, match
from regprism.reading.opening import Data
from regprism.reading.source import Source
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
    x: Names | None
    controls: Names | None
    options: SurveyOptions
    _chosen: dict[str, tuple[Source, Reader, list[str]]] = field(default_factory=dict)

    @classmethod
    def of(
        cls,
        data: Data,
        y: Names,
        x: Names | None,
        options: SurveyOptions,
        controls: Names | None = None,
    ) -> "Request":
        unlabelled = options.copy()
        unlabelled["labels"] = None  # a job may label a column that is gone
        source = source_of(data, unlabelled)
        if options["stack"] is None:
            refuse_lost_columns(source, x, options)
        source = labelled(source, options)
        if options["stack"] is None:
            outcomes = match(y, source.names, parts_played(source, options))
        else:
            outcomes = [str(pattern) for pattern in as_list(y)]
        if not 0 < len(outcomes) <= MAX_OUTCOMES:
            raise InputError(f"`y` takes from 1 to {MAX_OUTCOMES} outcomes, not {len(outcomes):,}.")
        return cls(source, outcomes, x, controls, options)

    @property
    def segmented(self) -> bool:
        return bool(as_list(self.options["by"]))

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
        if self.options["stack"] is not None:
            excluded = as_list(self.options["exclude"])
            grid, notes = find_grid(source, str(self.options["stack"]), outcome, excluded)
            source = stack(source, grid)
        reader, chosen = choose(source, outcome, self.x, self.controls, self.options, self.outcomes)
        names = reader.as_names
        return source.naming(names) if names else source, reader, notes + chosen
