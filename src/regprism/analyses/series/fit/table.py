"""The trials' means, gathered in a table of entries x trials for the second stage."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from regprism.analyses.series.fit.terms import entry_terms, first_years
from regprism.analyses.series.recipe import Environment
from regprism.numerics import Bools, Floats, Ints
from regprism.numerics.series import TwoWay
from regprism.numerics.series.equations import EntryTerms
from regprism.trials import FieldBook, TrialMeans

POOLED_DF = 2  # what the other trials' error is worth, beside a trial's own
FEWEST_DF = 4  # in all the trials together, for their errors to count as known


@dataclass(frozen=True)
class SeriesTable:
    entries: list[str]
    checks: Bools
    trials: list[Environment]
    results: list[TrialMeans]
    borrowed_errors: list[bool]  # by trial: it had no error of its own
    table: TwoWay  # on the scale of the analysis
    plots: Ints  # entries x trials
    raw_means: Floats  # by entry, of its plots
    first_years: Floats | None  # by entry, where the progress over years is fitted
    terms: EntryTerms

    @classmethod
    def gathered(
        cls, book: FieldBook, trials: list[Environment], results: list[TrialMeans]
    ) -> "SeriesTable":
        place = {name: k for k, name in enumerate(book.entries)}
        values = np.full((len(place), len(trials)), np.nan)
        variances, plots = np.zeros(values.shape), np.zeros(values.shape, int)
        totals = np.zeros(len(place))
        own_errors, borrowed = _error_variances(results)
        for trial, (result, own) in enumerate(zip(results, own_errors, strict=True)):
            known = np.isfinite(result.estimates)
            rows = np.array([place[name] for name in result.entries])[known]
            values[rows, trial], variances[rows, trial] = result.estimates[known], own[known]
            plots[rows, trial] = result.n[known]
            totals[rows] += (result.n * result.raw_means)[known]
        sown = plots.sum(axis=1) > 0
        groupings = {
            role: np.unique([getattr(t, role) or "" for t in trials], return_inverse=True)[1]
            for role in ("site", "year")
        }
        table = TwoWay(values[sown], variances[sown], groupings)
        entries = [name for name, has in zip(book.entries, sown, strict=True) if has]
        checks = np.isin(entries, book.checks)
        first = first_years(table, [trial.year for trial in trials], checks)
        return SeriesTable(
            entries=entries,
            checks=checks,
            trials=trials,
            results=results,
            borrowed_errors=borrowed,
            table=table,
            plots=plots[sown],
            raw_means=totals[sown] / plots[sown].sum(axis=1),
            first_years=first,
            terms=entry_terms(checks, first, [book.families.get(name) for name in entries]),
        )

    @property
    def raw_mean(self) -> float:
        return float(np.average(self.raw_means, weights=self.plots.sum(axis=1)))


def _error_variances(results: Sequence[TrialMeans]) -> tuple[list[Floats], list[bool]]:
    """Each trial's, steadied by the others', and whether it had none of its own.

    They are all 0 if the series says too little about its errors.
    """
    by_plot = [result.variances * result.n for result in results]
    known = [np.isfinite(own) & (r.df > 0) for own, r in zip(by_plot, results, strict=True)]
    measured = [k for k, own in enumerate(known) if own.any()]
    if sum(results[k].df for k in measured) < FEWEST_DF:
        return [np.zeros(len(result.n)) for result in results], [True] * len(results)
    typical = np.median([by_plot[k][known[k]].mean() for k in measured])
    errors = []
    for result, own, has in zip(results, by_plot, known, strict=True):
        trust = 1 - POOLED_DF / (result.df + POOLED_DF)
        errors.append(np.where(has, trust * own + (1 - trust) * typical, typical) / result.n)
    return errors, [not own.any() for own in known]
