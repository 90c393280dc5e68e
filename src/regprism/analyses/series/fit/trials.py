"""Stage one: each trial's means and their errors, gathered in a table of entries x trials."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from regprism.analyses.series.recipe import Environment, Season
from regprism.errors import InputError
from regprism.numerics import Floats
from regprism.parallel import on_all_cores
from regprism.progress import tracked_map
from regprism.trials import ModelSpec, TrialMeans

POOLED_DF = 2  # what the other trials' error is worth, beside a trial's own
FEWEST_SHARED_PLOTS = 400  # without a trend, a smaller trial is too little work for threads
FEWEST_DF = 4  # in all the trials together, for their errors to count as known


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


def error_variances(results: Sequence[TrialMeans]) -> tuple[list[Floats], list[bool]]:
    """Each trial's, steadied by the others', and whether it had none of its own.

    They are all 0 if the series says too little about its errors.
    """
    by_plot = [each.variances * each.n for each in results]
    known = [np.isfinite(own) & (each.df > 0) for own, each in zip(by_plot, results, strict=True)]
    measured = [k for k, own in enumerate(known) if own.any()]
    if sum(results[k].df for k in measured) < FEWEST_DF:
        return [np.zeros(len(each.n)) for each in results], [True] * len(results)
    typical = np.median([by_plot[k][known[k]].mean() for k in measured])
    errors = []
    for each, own, has in zip(results, by_plot, known, strict=True):
        trust = 1 - POOLED_DF / (each.df + POOLED_DF)
        errors.append(np.where(has, trust * own + (1 - trust) * typical, typical) / each.n)
    return errors, [not each.any() for each in known]
