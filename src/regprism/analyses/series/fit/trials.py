"""Stage one: each trial's means and their errors."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from regprism.analyses.series.recipe import Environment, Season
from regprism.errors import InputError
from regprism.parallel import on_all_cores
from regprism.progress import tracked_map
from regprism.trials import ModelSpec, TrialMeans

FEWEST_SHARED_PLOTS = 400  # without a trend, a smaller trial is too little work for threads


@dataclass(frozen=True)
class StageOne:
    season: Season
    spec: ModelSpec
    done: dict[tuple[str, int], TrialMeans | InputError] = field(default_factory=dict)

    def of(self, trait: str, trials: Sequence[Environment]) -> list[TrialMeans | InputError]:
        """A trial is analysed once, for its segment and for the whole."""
        book, weights = self.season.book, self.season.weights

        def analysed(trial: Environment) -> TrialMeans | InputError:
            key = trait, trial.rows[0]
            if key not in self.done:
                try:
                    self.done[key] = TrialMeans.of(book, self.spec, trial.rows, trait, weights)
                except InputError as error:
                    self.done[key] = error
            return self.done[key]

        is_large = sum(len(trial.rows) for trial in trials) >= FEWEST_SHARED_PLOTS * len(trials)
        over = on_all_cores if book.roles.axes or is_large else map
        return tracked_map("Analysing each trial", analysed, trials, over)

    def with_reversed(self, trait: str, trial: Environment, row: int) -> TrialMeans:
        """With that row of the book kept if it was set aside, and set aside if it was kept."""
        season = self.season
        return TrialMeans.of(season.book, self.spec, trial.rows, trait, season.weights, row)
