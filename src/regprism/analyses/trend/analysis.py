"""One trait in one trial, from its fits to its tables."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import polars as pl

from regprism.analyses.trend.fieldbook import FieldBook, Roles
from regprism.analyses.trend.fitting import Fitted, fit_trial
from regprism.analyses.trend.layout import Trial
from regprism.analyses.trend.plan import Plan
from regprism.numerics import Bools, Floats
from regprism.numerics.field.design import TrialFit
from regprism.numerics.field.diagnostics import outliers
from regprism.numerics.field.means import Means
from regprism.numerics.inference import t_quantile


@dataclass(frozen=True)
class Analysis:
    roles: Roles
    plan: Plan
    trial: Trial
    fitted: Fitted
    checks: Bools  # by entry
    means: Means
    unshrunk: Floats  # the means with fixed entries
    weights: Floats  # of those, for combining trials
    blocks_only: Floats  # the means by blocks alone
    outliers: Bools  # by plot
    model: dict[str, Any]  # the row of the `model` table

    @classmethod
    def of(cls, book: FieldBook, plan: Plan, sown: pl.DataFrame, trait: str) -> "Analysis":
        trial = Trial.of(sown, book, trait)
        checks = np.array([name in book.checks for name in trial.entries])
        fitted, baseline = fit_trial(trial, plan, checks)
        means = Means.of(trial.design, fitted.fit)
        unshrunk = Means.of(trial.design, fitted.unshrunk) if fitted.unshrunk else means
        blocks_only = Means.of(trial.design, baseline) if baseline else None
        flagged = outliers(fitted.fit)
        model = _summary(trial, plan, fitted, means) | _gain(unshrunk, baseline, blocks_only)
        model["n_outliers"] = int(flagged.sum())
        plain = blocks_only.estimates if blocks_only else np.full(len(checks), np.nan)
        # `means` now has what is needed of the covariances, which are most of a result's size.
        light = replace(fitted, fit=replace(fitted.fit, covariance=np.empty((0, 0))), unshrunk=None)
        return cls(
            book.roles,
            plan,
            trial,
            light,
            checks,
            means,
            unshrunk.estimates,
            unshrunk.weights(),
            plain,
            flagged,
            model,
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


def _summary(trial: Trial, plan: Plan, fitted: Fitted, means: Means) -> dict[str, Any]:
    fit, y = fitted.fit, trial.design.y
    sed, least, most = means.sed()
    surface = fit.surface[trial.design.field.cells]
    row = {
        "n": len(y),
        "n_dropped": sum(trial.dropped.values()),
        "n_entries": len(trial.entries),
        "method": plan.method,
        "random_entries": bool(fitted.random.any()),
        "mean": y.mean(),
        "r_squared": 1 - (fit.residuals**2).mean() / y.var(),
        "f_value": fit.test.f_value,
        "df": float(fit.test.df),
        "df_residual": float(np.nan_to_num(fit.test.denominator_df, nan=fit.residual_df)),
        "p_value": fit.test.p_value,
        "sed": sed,
        "sed_min": least,
        "sed_max": most,
        "lsd": sed * t_quantile(fit.df, plan.confidence),
        "cv": 100 * np.sqrt(fit.residual_variance) / y.mean() if y.mean() > 0 else np.nan,
        "residual_variance": fit.residual_variance,
        "trend_variance": surface.var(),
        "genetic_variance": fitted.genetic_variance,
        "heritability": np.maximum(
            1 - means.sed(fitted.random)[0] ** 2 / (2 * fitted.genetic_variance), 0
        ),
    }
    if fitted.selected:
        row["naive_p_value"] = fitted.selected.naive_p_value
        row["inflation"] = fitted.selected.inflation
    return row


def _gain(
    unshrunk: Means, baseline: TrialFit | None, blocks_only: Means | None
) -> dict[str, float]:
    """Both sides have fixed entries, or shrinking them would pass for precision."""
    before = after = p_value = variance = np.nan
    if baseline and blocks_only:
        before, after = blocks_only.sed()[0], unshrunk.sed()[0]
        p_value, variance = baseline.test.p_value, baseline.residual_variance
    return {
        "efficiency": (before / after) ** 2 if after > 0 else np.nan,
        "blocks_only_sed": before,
        "blocks_only_p_value": p_value,
        "blocks_only_residual_variance": variance,
    }
