"""Both stages, for one trait."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import polars as pl

from regprism.analyses.series.fit.guards import TrialScales, check_links, check_spread, check_units
from regprism.analyses.series.fit.table import SeriesTable
from regprism.analyses.series.fit.trials import StageOne
from regprism.analyses.series.recipe import Environment
from regprism.errors import InputError, Problem
from regprism.numerics.field.transformation import Transformation
from regprism.numerics.inference import t_statistics
from regprism.numerics.series.cells import CellPredictions, predict_cells
from regprism.numerics.series.components import Components, estimate_components
from regprism.progress import progress
from regprism.prose import quoted
from regprism.runner import why_failed
from regprism.trials import FieldBook, Ranking, Trait, TrialMeans, suspects_table

MOST_CELLS_REFITTED = 20_000  # past it, a suspect's weight is judged without a new fit


@dataclass(frozen=True)
class SeriesFit(SeriesTable):
    failed: dict[str, str]  # why, by trial
    unrecorded: list[str]  # those of them without any value
    n_rows: int
    components: Components
    cells: CellPredictions
    ranking: Ranking
    cell_scale: Transformation  # from a value in one trial to the trait's units
    scales: TrialScales
    about: Trait
    suspects: pl.DataFrame

    @classmethod
    def of(
        cls, stage_one: StageOne, trait: str, trials: Sequence[Environment], same_units: bool
    ) -> "SeriesFit":
        book, spec = stage_one.season.book, stage_one.spec
        attempts = list(zip(trials, stage_one.of(trait, trials), strict=True))
        errors = {trial.name: found for trial, found in attempts if isinstance(found, InputError)}
        kept = [trial for trial, found in attempts if isinstance(found, TrialMeans)]
        if len(kept) < 2:
            raise _too_few(kept, errors)
        results = [found for _, found in attempts if isinstance(found, TrialMeans)]
        gathered = SeriesTable.gathered(book, kept, results)
        table, names = gathered.table, [trial.name for trial in kept]
        check_spread(table)
        about = Trait.of(book, trait, kept[0].rows[0])
        is_skewed = about.offered is not None or about.transformation.kind != "none"
        scales = TrialScales.of(about.transformation.inverse(table.values), is_skewed)
        if not same_units:
            check_units(scales, names)
        check_links(table, names)
        with progress("Combining the trials"):
            components = estimate_components(table, gathered.terms, ~gathered.checks)
            cells = predict_cells(table, components, spec.seed)
        estimates = components.trial_effects.mean() + components.entry_effects
        restoring, plots = about.transformation.restoring, gathered.plots
        ranking = Ranking(
            entries=gathered.entries,
            estimates=estimates,
            covariance=components,
            df=table.df,
            checks=gathered.checks,
            direction=-1 if book.is_lower_better(trait, kept[0].rows[0]) else 1,
            spread=float(np.nanstd(table.values)),
            spec=spec,
            transformation=restoring(estimates, plots.sum(axis=1), gathered.raw_mean),
        )
        return cls(
            **vars(gathered),
            failed={name: why_failed(error) for name, error in errors.items()},
            unrecorded=[t.name for t in trials if t.name in errors and _is_blank(book, trait, t)],
            n_rows=sum(len(trial.rows) for trial in trials),
            components=components,
            cells=cells,
            ranking=ranking,
            cell_scale=restoring(table.values, plots, gathered.raw_mean),
            scales=scales,
            about=about,
            suspects=_suspects(stage_one, trait, gathered, components, ranking),
        )

    @property
    def direction(self) -> int:
        """-1 where lower is better."""
        return self.ranking.direction

    @property
    def is_skewed(self) -> bool:
        """And not transformed. Then entries differ most where values are high, as a rule."""
        return self.about.offered is not None

    @property
    def confidence(self) -> float:
        return self.ranking.spec.confidence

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
            slope, parts = self.ranking.transformation.slope, self.components
            gain, error = slope * parts.slopes[-1], slope * parts.slope_errors[-1]
        df = min(self.table.df, max(int((~self.checks).sum()) - 2, 1))
        return {k: float(v[0]) for k, v in t_statistics(gain, error, df, self.confidence).items()}


def _suspects(
    stage_one: StageOne, trait: str, series: SeriesTable, components: Components, ranking: Ranking
) -> pl.DataFrame:
    found = [(k, suspect) for k, result in enumerate(series.results) for suspect in result.suspects]

    def leader_if_reversed(place: int) -> str:
        (k, suspect), results = found[place], list(series.results)
        try:
            results[k] = stage_one.with_reversed(trait, series.trials[k], suspect.book_row)
            other = SeriesTable.gathered(stage_one.season.book, series.trials, results)
            check_links(other.table, [trial.name for trial in other.trials])
        except InputError:
            return ""  # nobody leads without that value
        effects = estimate_components(other.table, other.terms).entry_effects
        return other.entries[int(np.argmax(ranking.direction * effects))]

    reliability = (1 - components.own / components.assumed[0]).clip(min=0)
    table = suspects_table(
        [suspect for _, suspect in found],
        ranking,
        reliability / series.table.n_trials,
        leader_if_reversed if series.table.n_trials.sum() <= MOST_CELLS_REFITTED else None,
    )
    return table.with_columns(
        pl.Series(column, [getattr(series.trials[k], name) for k, _ in found], pl.String)
        for column, name in (("trial", "name"), ("site", "site"), ("year", "year"))
    )


def _is_blank(book: FieldBook, trait: str, trial: Environment) -> bool:
    try:
        return bool(np.isnan(book.values(trait, trial.rows.to_numpy())).all())
    except InputError:
        return False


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
