"""One trait in one trial, fitted by the chosen method and by blocks alone."""

from collections.abc import Sequence, Sized
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import polars as pl

from regprism.errors import InputError
from regprism.numerics import Bools, Floats
from regprism.numerics.field.design import TrialFit
from regprism.numerics.field.diagnostics import deletion_residuals, outliers
from regprism.numerics.field.heritability import Shrunken, with_shrunken_checks
from regprism.numerics.field.least_squares import units_p_value
from regprism.numerics.field.means import AdjustedMeans
from regprism.numerics.field.transformation import Transformation
from regprism.parallel import blas_threads
from regprism.progress import tracked
from regprism.trials.book.fieldbook import FieldBook
from regprism.trials.book.roles import BookRoles
from regprism.trials.book.spec import ModelSpec
from regprism.trials.book.traits import Trait
from regprism.trials.fit.methods import MethodFit, fit_trial
from regprism.trials.fit.suspects import Doubts, Suspect, notes_on_suspects, suspects_table
from regprism.trials.layout.notes import notes_on_plots
from regprism.trials.layout.strata import Stratum
from regprism.trials.layout.trial import Trial
from regprism.trials.ranking import Ranking

LARGE_TRIAL = 2_000  # plots: from here the algebra itself uses all cores, and memory counts
CONTROL = "control vs rest"  # the source that sets a factorial's controls against its cross
POOLED_ABOVE = (0.25, 0.01)  # p-values of block x entry, and of block x another factor


def _threads_for(plots: Sized) -> AbstractContextManager[None]:
    return blas_threads(worth_it=len(plots) >= LARGE_TRIAL)


@dataclass(frozen=True, kw_only=True)
class TrialAnalysis:
    roles: BookRoles
    spec: ModelSpec
    trial: Trial
    fitted: MethodFit
    checks: Bools  # by entry
    lower_is_better: bool
    combinations: AdjustedMeans  # of the treatments' levels
    means: AdjustedMeans  # of the entries
    check_luck: Floats  # by entry: what shrinking took from a check, which the fit kept fixed
    unshrunk: AdjustedMeans  # with fixed entries
    shrunken: Shrunken
    blocks_only: AdjustedMeans | None
    baseline: TrialFit | None  # by blocks alone
    transformation: Transformation  # from all of these back to the trait's units
    suspects: Sequence[Suspect] = ()

    @classmethod
    def of(
        cls,
        book: FieldBook,
        spec: ModelSpec,
        rows: pl.Series,
        trait: str,
        reversed_row: int | None = None,
    ) -> "TrialAnalysis":
        """`reversed_row` is treated the other way than `set_aside` says."""
        doubts = Doubts.before_fit(book, rows.to_numpy(), trait)
        reversal = set() if reversed_row is None else {reversed_row}
        with _threads_for(rows):
            analysis = cls._fitted(book, spec, doubts, doubts.aside ^ reversal)
            first, doubts = doubts.aside, doubts.adding(analysis._flagged())
            if doubts.aside != first and not reversal:
                analysis = cls._fitted(book, spec, doubts, first := doubts.aside)
                doubts = doubts.adding(analysis._flagged())
        return replace(analysis, suspects=doubts.suspects(first ^ reversal, analysis.trial.slips))

    @classmethod
    def _fitted(
        cls, book: FieldBook, spec: ModelSpec, doubts: Doubts, aside: set[int]
    ) -> "TrialAnalysis":
        trait = doubts.trait
        trial = _with_shown_strata(Trial.of(book, doubts.rows, trait, aside))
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
            if not factorial:
                return means
            entry = trial.treatments[0][np.unique(design.entry, return_index=True)[1]]
            return means.averaged(factorial.entry_shares(entry))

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
        as_fitted, means = (
            means,
            with_shrunken_checks(means, fitted.random, fitted.genetic_variance),
        )
        shrunken = Shrunken(means.estimates, fitted.genetic_variance, fitted.heritability)
        if not fitted.random.any():
            shrunken = Shrunken.of(means, ~checks & (factorial is None))
        transformation = Trait.of(book, trait, int(trial.rows[0])).transformation.restoring(
            combinations.estimates, design.replication, float(trial.values.mean())
        )
        return cls(
            roles=roles,
            spec=spec,
            trial=trial,
            fitted=replace(fitted, fit=light(fitted.fit), unshrunk=None),
            checks=checks,
            lower_is_better=book.is_lower_better(trait, int(trial.rows[0])),
            combinations=combinations if factorial else means,
            check_luck=np.nan_to_num(as_fitted.estimates - means.estimates),
            means=means,
            unshrunk=AdjustedMeans.of(design, fitted.unshrunk) if fitted.unshrunk else as_fitted,
            shrunken=shrunken,
            blocks_only=blocks_only,
            baseline=light(baseline) if baseline else None,
            transformation=transformation,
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
        random = self.fitted.random
        tested = random | ~random.any()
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
            transformation=self.transformation,
        )

    def suspects_table(self) -> pl.DataFrame:
        shares = np.where(self.fitted.random, self.shrunken.heritability, 1.0)
        return suspects_table(self.suspects, self.ranking, shares)

    def _flagged(self) -> dict[int, float]:
        """The outliers' rows of the book, with what the other plots predict for each."""
        trial, flagged = self.trial, self.outliers[self.trial.plot_of_sample]
        if not flagged.any():
            return {}
        misses = deletion_residuals(self.fit, own_errors=not trial.design.strata)
        expected = replace(self.transformation, constant=0.0).back(trial.design.y - misses)
        by_row = expected[trial.plot_of_sample[flagged]].tolist()
        return dict(zip(trial.samples[flagged].tolist(), by_row, strict=True))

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
        error = self.transformation.slope * np.sqrt(self.effective_variance)
        mean = self.trial.values.mean()
        return float(100 * error / mean) if mean > 0 else np.nan

    @property
    def notes(self) -> list[str]:
        """What was made of the plots."""
        return [*notes_on_plots(self.trial), *notes_on_suspects(self.suspects)]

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
    """A stratum that is only suspected stays if the trait shows it. A control has no subplots."""

    def is_shown(stratum: Stratum) -> bool:
        level = POOLED_ABOVE[bool(stratum.source[0])]
        return not trial.controls and units_p_value(trial.design, stratum.units) < level

    return trial.with_strata([s for s in trial.strata if s.why != "suspected" or is_shown(s)])


def degree_name(factor: str, degree: int) -> str:
    return f"{factor}: degree {degree}"


def _contrasts(trial: Trial, roles: BookRoles) -> dict[str, Floats]:
    """What is tested in a factorial, by source. A dose's degrees follow it."""
    contrasts, factorial = {}, trial.factorial
    if not factorial:
        return {}
    if factorial.controls.any():
        *controls, rest = factorial.control_shares
        contrasts[CONTROL] = np.array(controls) - rest
    for source in tracked("Setting up the tests", factorial.sources):
        name = roles.source_name(source)
        if len(found := factorial.contrasts(source)):
            contrasts[name] = found
        if len(source) == 1 and source[0] in trial.doses:
            for degree, row in enumerate(factorial.degrees(source[0], trial.doses[source[0]]), 1):
                contrasts[degree_name(name, degree)] = row[None]
    return contrasts
