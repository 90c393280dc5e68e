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
from regprism.numerics.field.means import Means
from regprism.parallel import blas_threads
from regprism.progress import tracked
from regprism.trials.book.fieldbook import FieldBook
from regprism.trials.book.layout import Trial
from regprism.trials.book.plan import Plan
from regprism.trials.book.roles import Roles
from regprism.trials.fit.methods import Fitted, fit_trial

LARGE_TRIAL = 2_000  # plots: from here the algebra itself uses all cores, and memory counts


def threads_for(plots: Sized) -> AbstractContextManager[None]:
    return blas_threads(worth_it=len(plots) >= LARGE_TRIAL)


@dataclass(frozen=True, kw_only=True)
class Analysis:
    roles: Roles
    plan: Plan
    trial: Trial
    fitted: Fitted
    checks: Bools  # by entry
    lower_is_better: bool
    combinations: Means  # of the treatments' levels
    means: Means  # of the entries
    unshrunk: Means  # with fixed entries
    blocks_only: Means | None
    baseline: TrialFit | None  # by blocks alone

    @classmethod
    def of(cls, book: FieldBook, plan: Plan, rows: pl.Series, trait: str) -> "Analysis":
        trial, roles = Trial.of(book, rows.to_numpy(), trait), book.roles
        design, factorial = trial.design, trial.factorial
        checks = np.array([name in book.checks for name in trial.entries])
        fitted, baseline = fit_trial(trial, plan, checks, _contrasts(trial, roles))
        if factorial and not fitted.fit.comparable.all():
            raise InputError(
                "Some combinations of the factors are confounded with the replicates, covariates "
                "or terms. Before incomplete blocks, name their replicates in `block`."
            )

        def of_entries(means: Means) -> Means:
            return means.averaged(factorial.shares((0,))) if factorial else means

        def light(fit: TrialFit) -> TrialFit:
            """The covariance is most of a result's size, and `Means` has what is needed of it."""
            if factorial:
                test = fit.tests[roles.treatments[0]]
                fit = replace(fit, test=test, df=min(fit.residual_df, test.single_df))
            return replace(fit, covariance=np.empty((0, 0)))

        combinations = Means.of(design, fitted.fit)
        means = of_entries(combinations)
        blocks_only = means if baseline is fitted.fit else None
        if baseline and not blocks_only:
            blocks_only = of_entries(Means.of(design, baseline))
        return cls(
            roles=roles,
            plan=plan,
            trial=trial,
            fitted=replace(fitted, fit=light(fitted.fit), unshrunk=None),
            checks=checks,
            lower_is_better=book.is_lower_better(trait, int(trial.rows[0])),
            combinations=combinations,
            means=means,
            unshrunk=Means.of(design, fitted.unshrunk) if fitted.unshrunk else means,
            blocks_only=blocks_only,
            baseline=light(baseline) if baseline else None,
        )

    @property
    def fit(self) -> TrialFit:
        return self.fitted.fit

    @cached_property
    def outliers(self) -> Bools:
        return outliers(self.fit)

    @cached_property
    def shrunken(self) -> Shrunken:
        fitted = self.fitted
        if fitted.random.any():
            return Shrunken(self.means.estimates, fitted.genetic_variance, fitted.heritability)
        return Shrunken.of(self.means, ~self.checks & (self.trial.factorial is None))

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
