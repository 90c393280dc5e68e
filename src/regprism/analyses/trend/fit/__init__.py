"""One trait in one trial, fitted by the chosen method and by blocks alone."""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from regprism.analyses.trend.fit.methods import Fitted, fit_trial
from regprism.analyses.trend.recipe.fieldbook import FieldBook, Roles
from regprism.analyses.trend.recipe.layout import Trial
from regprism.analyses.trend.recipe.plan import Plan
from regprism.numerics import Bools, Floats
from regprism.numerics.field.design import TrialFit
from regprism.numerics.field.diagnostics import outliers
from regprism.numerics.field.means import Means


@dataclass(frozen=True)
class Analysis:
    roles: Roles
    plan: Plan
    trial: Trial
    fitted: Fitted
    checks: Bools  # by entry
    lower_is_better: bool
    means: Means
    unshrunk: Means  # with fixed entries
    blocks_only: Means | None
    baseline: TrialFit | None  # by blocks alone
    outliers: Bools  # by plot

    @classmethod
    def of(cls, book: FieldBook, plan: Plan, rows: pl.Series, trait: str) -> "Analysis":
        trial = Trial.of(book, rows, trait)
        checks = np.array([name in book.checks for name in trial.entries])
        fitted, baseline = fit_trial(trial, plan, checks)
        means = Means.of(trial.design, fitted.fit)
        return cls(
            book.roles,
            plan,
            trial,
            replace(fitted, fit=_light(fitted.fit), unshrunk=None),
            checks,
            trait in book.lower_is_better,
            means,
            Means.of(trial.design, fitted.unshrunk) if fitted.unshrunk else means,
            Means.of(trial.design, baseline) if baseline else None,
            baseline and _light(baseline),
            outliers(fitted.fit),
        )

    @property
    def fit(self) -> TrialFit:
        return self.fitted.fit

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


def _light(fit: TrialFit) -> TrialFit:
    """`Means` has what is needed of the covariances, which are most of a result's size."""
    return replace(fit, covariance=np.empty((0, 0)))
