"""Stage one: each trial's means and their errors, gathered in a table of entries x trials."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from regprism.analyses.series.recipe import Season, Trial
from regprism.analyses.trend.tables import TrialMeans, trial_means
from regprism.errors import Fix, InputError
from regprism.numerics import Floats
from regprism.parallel import on_all_cores
from regprism.progress import tracked_map
from regprism.trials.book.plan import Plan

POOLED_DF = 2  # what the other trials' error is worth, beside a trial's own
FEWEST_DF = 4  # in all the trials together, for their errors to count as known


@dataclass(frozen=True)
class StageOne:
    season: Season
    plan: Plan
    done: dict[tuple[str, int], TrialMeans | InputError] = field(default_factory=dict)

    def of(self, trait: str, trials: Sequence[Trial]) -> list[TrialMeans | InputError]:
        """A trial is analysed once, for its segment and for the whole."""

        def analysed(trial: Trial) -> TrialMeans | InputError:
            key = trait, trial.rows[0]
            if key not in self.done:
                try:
                    self.done[key] = self._means(trait, trial)
                except InputError as error:
                    self.done[key] = error
            return self.done[key]

        # Without a trend, a trial is too little work for threads to share.
        over = on_all_cores if self.season.book.roles.axes else map
        return tracked_map("Analysing each trial", analysed, trials, over)

    def _means(self, trait: str, trial: Trial) -> TrialMeans:
        book, weights, rows = self.season.book, self.season.weights, trial.rows.to_numpy()
        y, entry = book.values(trait, rows), book.numbers["entry"][rows]
        usable = ~np.isnan(y + entry) & ~book.is_filler(entry)
        rows, y, entry = rows[usable], y[usable], entry[usable].astype(int)
        if not len(y):
            raise InputError("It has no value.")
        if not (np.ptp(y) and np.ptp(entry)):
            raise InputError("It has only one entry or one value, so it compares nothing.")
        repeated = len(np.unique(entry)) < len(entry)
        if weights is None:
            layout = (book.numbers[key][rows] for key in book.roles.described if key != "entry")
            if repeated or any(len(np.unique(each)) > 1 for each in layout):
                found = trial_means(book, self.plan, trial.rows, trait)
                if np.isfinite(found.estimates).sum() < 2:
                    raise InputError("Its design cannot separate the entries from the blocks.")
                return found
            variances, df = np.full(len(y), np.nan), 0.0
        elif repeated:
            raise InputError(
                "`weights` is for a table of means, but an entry has several rows in one trial.",
                Fix("Analyse the rows as plots", {"weights": None}),
            )
        elif ((given := weights[rows].to_numpy()) <= 0).any():
            raise InputError(
                f'"{weights.name}" must be positive: it is 1 / the variance of a mean.',
                Fix("Give every mean the same weight", {"weights": None}),
                column=weights.name,
            )
        else:
            variances, df = 1 / given, math.inf
        model = {"sed": math.sqrt(2 * variances.mean()), "cv": math.nan, "heritability": math.nan}
        names = [book.entries[each] for each in entry.tolist()]
        return TrialMeans(names, np.ones(len(y), int), y, y, variances, df, model, [])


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
