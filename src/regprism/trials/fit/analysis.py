"""One trait in one trial, fitted by the chosen method and by blocks alone."""

from collections.abc import Sized
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import polars as pl

from regprism.errors import InputError
from regprism.numerics import Bools, Floats
from regprism.numerics.field.design import TrialFit
from regprism.numerics.field.diagnostics import outliers
from regprism.numerics.field.heritability import Shrunken
from regprism.numerics.field.least_squares import units_p_value
from regprism.numerics.field.means import AdjustedMeans
from regprism.parallel import blas_threads
from regprism.progress import tracked
from regprism.trials.book.fieldbook import FieldBook
from regprism.trials.book.roles import Roles
from regprism.trials.book.spec import ModelSpec
from regprism.trials.fit.methods import MethodFit, fit_trial
from regprism.trials.layout.notes import notes_on_plots
from regprism.trials.layout.trial import Trial
from regprism.trials.ranking import Ranking

LARGE_TRIAL = 2_000  # plots: from here the algebra itself uses all cores, and memory counts
POOLED_ABOVE = (0.25, 0.01)  # p-values of block x entry, and of block x another factor


def _threads_for(plots: Sized) -> AbstractContextManager[None]:
    return blas_threads(worth_it=len(plots) >= LARGE_TRIAL)


@dataclass(frozen=True, kw_only=True)
class TrialAnalysis:
    roles: Roles
    spec: ModelSpec
    trial: Trial
    fitted: MethodFit
    checks: Bools  # by entry
    lower_is_better: bool
    combinations: AdjustedMeans  # of the treatments' levels
    means: AdjustedMeans  # of the entries
    unshrunk: AdjustedMeans  # with fixed entries
    shrunken: Shrunken
    blocks_only: AdjustedMeans | None
    baseline: TrialFit | None  # by blocks alone

    @classmethod
    def of(cls, book: FieldBook, spec: ModelSpec, rows: pl.Series, trait: str) -> "TrialAnalysis":
        with _threads_for(rows):
            trial = _with_shown_strata(Trial.of(book, rows.to_numpy(), trait))
            return cls._fitted(book, spec, trial, trait)

    @classmethod
    def _fitted(cls, book: FieldBook, spec: ModelSpec, trial: Trial, trait: str) -> "TrialAnalysis":
        roles = book.roles
        design, factorial = trial.design, trial.factorial
        checks = np.array([name in book.checks for name in trial.entries])
        fitted, baseline = fit_trial(trial, spec, checks, _contrasts(trial, roles))
        if factorial and not fitted.fit.comparable.all():
            raise InputError(
                "Some combinations of the factors are confounded with the replicates, covariates "
                "or terms. Before incomplete blocks, name their replicates in `block`."
            )

        def of_entries(means: AdjustedMeans) -> AdjustedMeans:
            return means.averaged(factorial.shares((0,))) if factorial else means

        def light(fit: TrialFit) -> TrialFit:
            """The covariance is most of a result's size, and the means keep what is needed."""
            if factorial:
                test = fit.tests[roles.treatments[0]]
                fit = replace(fit, test=test, df=min(fit.residual_df, test.single_df))
            return replace(fit, covariance=np.empty((0, 0)))

        combinations = AdjustedMeans.of(design, fitted.fit)
        means = of_entries(combinations)
        blocks_only = means if baseline is fitted.fit else None
        if baseline and not blocks_only:
            blocks_only = of_entries(AdjustedMeans.of(design, baseline))
        shrunken = Shrunken(means.estimates, fitted.genetic_variance, fitted.heritability)
        if not fitted.random.any():
            shrunken = Shrunken.of(means, ~checks & (factorial is None))
        return cls(
            roles=roles,
            spec=spec,
            trial=trial,
            fitted=replace(fitted, fit=light(fitted.fit), unshrunk=None),
            checks=checks,
            lower_is_better=book.is_lower_better(trait, int(trial.rows[0])),
            combinations=combinations,
            means=means,
            unshrunk=AdjustedMeans.of(design, fitted.unshrunk) if fitted.unshrunk else means,
            shrunken=shrunken,
            blocks_only=blocks_only,
            baseline=light(baseline) if baseline else None,
        )

    @property
    def fit(self) -> TrialFit:
        return self.fitted.fit

    @cached_property
    def outliers(self) -> Bools:
        return outliers(self.fit)

    def threads(self) -> AbstractContextManager[None]:
        """For further algebra on this trial."""
        return _threads_for(self.trial.rows)

    def is_significant(self, p_value: float) -> bool | None:
        return None if np.isnan(p_value) else bool(p_value <= 1 - self.spec.confidence)

    @cached_property
    def ranking(self) -> Ranking:
        # The test of random entries says nothing of the checks.
        tested = self.fitted.random | ~self.fitted.random.any()
        return Ranking(
            entries=self.trial.entries,
            estimates=self.means.estimates,
            covariance=self.means,
            df=self.fit.df,
            checks=self.checks,
            direction=-1 if self.lower_is_better else 1,
            spread=float(self.trial.design.y.std()),
            spec=self.spec,
            alike=tested & (self.is_significant(self.fit.test.p_value) is False),
        )

    @cached_property
    def effective_variance(self) -> float:
        """The error variance that would give complete blocks this trial's precision.

        Where comparisons carry other errors than the plots' own, or none, it is the plots'.
        """
        design = self.trial.design
        means = self.combinations if self.trial.factorial else self.unshrunk
        if design.strata or np.isnan(means.sed):
            return self.fit.residual_variance
        return float(means.sed**2 / 2 / np.mean(1 / design.replication[means.known]))

    @property
    def cv(self) -> float:
        """In percent."""
        mean = self.trial.design.y.mean()
        return float(100 * np.sqrt(self.effective_variance) / mean) if mean > 0 else np.nan

    @property
    def notes(self) -> list[str]:
        """What was made of the plots."""
        return list(notes_on_plots(self.trial, self.outliers))

    @property
    def ground(self) -> Floats:
        """Each plot's surface and block effects, before `offset` is taken off."""
        design, fit = self.trial.design, self.fit
        blocks = zip(fit.block_effects, design.blocks, strict=True)
        return np.asarray(fit.surface[design.field.cells] + sum(e[codes] for e, codes in blocks))

    @property
    def offset(self) -> tuple[float, Floats]:
        """The ground and the centred covariates at which the means are given."""
        weights = self.means.plot_weights
        return float(weights @ self.ground), weights @ self.trial.design.covariates


def _with_shown_strata(trial: Trial) -> Trial:
    """A stratum that is only suspected stays if the trait shows it."""
    return trial.with_strata(
        [
            stratum
            for stratum in trial.strata
            if stratum.why != "suspected"
            or units_p_value(trial.design, stratum.units) < POOLED_ABOVE[bool(stratum.source[0])]
        ]
    )


def degree_name(factor: str, degree: int) -> str:
    return f"{factor}: degree {degree}"


def _contrasts(trial: Trial, roles: Roles) -> dict[str, Floats]:
    """What is tested in a factorial, by source. A dose's degrees follow it."""
    contrasts, factorial = {}, trial.factorial
    if not factorial:
        return {}
    for source in tracked("Setting up the tests", factorial.sources):
        name = roles.source_name(source)
        if len(found := factorial.contrasts(source)):
            contrasts[name] = found
        if len(source) == 1 and source[0] in trial.doses:
            for degree, row in enumerate(factorial.degrees(source[0], trial.doses[source[0]]), 1):
                contrasts[degree_name(name, degree)] = row[None]
    return contrasts
