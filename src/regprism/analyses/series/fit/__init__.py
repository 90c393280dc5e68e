"""Both stages, for one trait."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from regprism.analyses.series.fit.guards import check_links, check_units
from regprism.analyses.series.fit.terms import entry_terms, first_years
from regprism.analyses.series.fit.trials import StageOne, error_variances
from regprism.analyses.series.recipe import Environment
from regprism.errors import InputError, Problem
from regprism.numerics import Bools, Floats, Ints
from regprism.numerics.inference import t_statistics
from regprism.numerics.series import TwoWay
from regprism.numerics.series.cells import CellPredictions, predict_cells
from regprism.numerics.series.components import Components, estimate_components
from regprism.numerics.series.equations import EntryTerms
from regprism.progress import progress
from regprism.prose import quoted
from regprism.runner import why_failed
from regprism.trials import Ranking, TrialMeans


@dataclass(frozen=True)
class SeriesFit:
    entries: list[str]
    checks: Bools
    trials: list[Environment]  # those that could be analysed
    results: list[TrialMeans]
    borrowed_errors: list[bool]  # by trial: it had no error of its own
    failed: dict[str, str]  # why, by trial
    n_rows: int
    table: TwoWay
    plots: Ints  # entries x trials
    raw_means: Floats  # by entry, of its plots
    first_years: Floats | None  # by entry, where the progress over years is fitted
    terms: EntryTerms
    components: Components
    cells: CellPredictions
    direction: int  # -1 where lower is better
    confidence: float
    ranking: Ranking

    @classmethod
    def of(
        cls, stage_one: StageOne, trait: str, trials: Sequence[Environment], same_units: bool
    ) -> "SeriesFit":
        book, spec = stage_one.season.book, stage_one.spec
        attempts = list(zip(trials, stage_one.of(trait, trials), strict=True))
        errors = {trial.name: each for trial, each in attempts if isinstance(each, InputError)}
        kept = [trial for trial, each in attempts if isinstance(each, TrialMeans)]
        results = [each for _, each in attempts if isinstance(each, TrialMeans)]
        if len(kept) < 2:
            raise _too_few(kept, errors)

        place = {name: k for k, name in enumerate(book.entries)}
        values = np.full((len(place), len(kept)), np.nan)
        variances, plots, totals = (
            np.zeros(values.shape),
            np.zeros(values.shape, int),
            np.zeros(len(place)),
        )
        own_errors, borrowed = error_variances(results)
        for trial, (each, own) in enumerate(zip(results, own_errors, strict=True)):
            known = np.isfinite(each.estimates)
            rows = np.array([place[name] for name in each.entries])[known]
            values[rows, trial], variances[rows, trial] = each.estimates[known], own[known]
            plots[rows, trial] = each.n[known]
            totals[rows] += (each.n * each.raw_means)[known]
        sown = plots.sum(axis=1) > 0
        groupings = {
            role: np.unique([getattr(trial, role) or "" for trial in kept], return_inverse=True)[1]
            for role in ("site", "year")
        }
        table, names = TwoWay(values[sown], variances[sown], groupings), [t.name for t in kept]
        if not same_units:
            check_units(table, names)
        check_links(table, names)
        entries = [name for name, has in zip(book.entries, sown, strict=True) if has]
        checks = np.isin(entries, book.checks)
        first = first_years(table, [trial.year for trial in kept], checks)
        terms = entry_terms(checks, first, [None for name in entries])
        with progress("Combining the trials"):
            components = estimate_components(table, terms, ~checks)
            cells = predict_cells(table, components, spec.seed)
        direction = -1 if book.is_lower_better(trait, kept[0].rows[0]) else 1
        ranking = Ranking(
            entries=entries,
            estimates=components.trial_effects.mean() + components.entry_effects,
            covariance=components,
            df=table.df,
            checks=checks,
            direction=direction,
            spread=float(np.nanstd(table.values)),
            spec=spec,
        )
        return cls(
            entries,
            ranking.checks,
            kept,
            results,
            borrowed,
            {name: why_failed(error) for name, error in errors.items()},
            sum(len(trial.rows) for trial in trials),
            table,
            plots[sown],
            totals[sown] / plots[sown].sum(axis=1),
            first,
            terms,
            components,
            cells,
            ranking.direction,
            spec.confidence,
            ranking,
        )

    @cached_property
    def without_progress(self) -> Components:
        """The usual model, whose variance among entries holds the progress too."""
        if self.first_years is None:
            return self.components
        terms = replace(self.terms, covariates=self.terms.covariates[:, :-1])
        with progress("Combining the trials"):
            return estimate_components(self.table, terms)

    @property
    def genetic_gain(self) -> dict[str, float]:
        """The statistics of the progress for each year of first entry; NaN if it is not fitted."""
        gain = error = np.nan
        if self.first_years is not None:
            gain, error = self.components.slopes[-1], self.components.slope_errors[-1]
        df = min(self.table.df, max(int((~self.checks).sum()) - 2, 1))
        return {k: float(v[0]) for k, v in t_statistics(gain, error, df, self.confidence).items()}


def _too_few(kept: Sequence[Environment], errors: dict[str, InputError]) -> InputError:
    usable = f'only "{kept[0].name}"' if kept else "none"
    problems = [
        Problem(
            f"A series needs two trials or more, and {usable} can be analysed. For one trial, "
            "use the analysis trend."
        )
    ]
    alike: dict[str, tuple[Problem, list[str]]] = {}
    for name, error in errors.items():
        alike.setdefault(error.problems[0].message, (error.problems[0], []))[1].append(name)
    for problem, names in list(alike.values())[:3]:
        problems.append(replace(problem, message=f"In {quoted(names, most=3)}: {problem.message}"))
    return InputError.of(problems)
