"""Fit one trial by the chosen method, and by blocks alone."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from regprism.errors import Fix, InputError
from regprism.numerics import Bools, Floats
from regprism.numerics.field import federer
from regprism.numerics.field.design import Test, TrialDesign, TrialFit
from regprism.numerics.field.estimates import fit_mixed
from regprism.numerics.field.grid import Term
from regprism.numerics.field.least_squares import FixedModel
from regprism.numerics.field.mixed import MixedModel
from regprism.numerics.field.surface import Trend
from regprism.prose import counted, listed
from regprism.trials.book.spec import ModelSpec, term_name
from regprism.trials.layout.trial import Trial

NO_ERROR = 1e-20  # of the trait's variance: what rounding leaves of an exact fit
LEAST_DF = 0.3  # an estimate, so a true 1 may come out a little below
SHRINK = {"method": "shrink", "terms": None}


@dataclass(frozen=True, kw_only=True)
class MethodFit:
    fit: TrialFit
    method: str
    random: Bools  # by entry
    unshrunk: TrialFit | None = None  # with random entries: the same model with them fixed
    genetic_variance: float = np.nan
    family_variance: float = np.nan  # part of it
    heritability: float = np.nan
    trend: Trend | None = None  # under shrink
    selected: federer.Selected | None = None
    skipped: Sequence[Term] = field(default_factory=list)  # candidates that could not be tested
    unreplicated: bool = False


def fit_trial(
    trial: Trial, spec: ModelSpec, checks: Bools, contrasts: Mapping[str, Floats]
) -> tuple[MethodFit, TrialFit | None]:
    """The chosen fit, and that of blocks alone with fixed entries, if there is one."""
    design, method = trial.design, _method(trial, spec)
    terms, fixed = _terms(design, spec), np.zeros(len(design.replication), bool)
    thin = 2 * (design.replication == 1).sum() > len(fixed)
    asked = spec.random_entries
    if asked == "auto":
        asked = thin and spec.method == "shrink" and not trial.factorial
        asked |= design.family is not None and spec.method != "federer"
    if design.replication.max() == 1:
        return _unreplicated(trial, method, terms, bool(asked)), None
    random = ~checks if asked and (~checks).sum() > 1 else fixed
    baseline = _blocks_only(design, contrasts, required=not random.any())
    if method == "federer":
        return _federer(design, spec, terms, thin), baseline
    fitted = (
        MethodFit(fit=baseline, method=method, random=random)
        if method == "none" and baseline and not random.any()
        else _fit(design, method, terms, random, contrasts)
    )
    if any(stratum.df < 1 for stratum in trial.strata):
        return _without_errors(fitted), None
    if _lacks_error(fitted.fit):
        simpler = [Fix("Fit blocks alone", {"method": "none", "terms": None})]
        raise InputError(
            "The plots cannot tell the blocks, whole plots and trend from the treatments, so a "
            "stratum has no degrees of freedom to test against. Name fewer blocks or factors.",
            *(simpler if baseline and not _lacks_error(baseline) else ()),
        )
    return fitted, None if baseline and _lacks_error(baseline) else baseline


def _lacks_error(fit: TrialFit) -> bool:
    return any(test.denominator_df < LEAST_DF for test in (fit.test, *fit.tests.values()))


def _method(trial: Trial, spec: ModelSpec) -> str:
    if spec.random_entries is True and trial.factorial:
        raise InputError(
            "Entries that are crossed with `factors`, or are doses, cannot be random.",
            Fix("Keep the entries fixed", {"random_entries": False}),
        )
    if not trial.located and spec.method in ("federer", "fixed"):
        raise InputError(
            f"`method={spec.method!r}` needs the plots' places, in `row` and `col`.",
            Fix("Fit blocks alone", {"method": "none", "terms": None}),
        )
    if spec.method == "federer" and (trial.strata or trial.factorial):
        raise InputError(
            "`method='federer'` tests one set of entries against one error, but this trial has "
            "factors, whole plots or sites.",
            Fix("Shrink the trend", SHRINK),
        )
    return spec.method if trial.located else "none"


def _terms(design: TrialDesign, spec: ModelSpec) -> list[Term]:
    terms = design.field.terms(spec.terms)
    fitting = {term[:2] for term in terms}
    if beyond := [term_name(*degrees) for degrees in spec.terms if degrees not in fitting]:
        rows, cols = np.max([grid.shape for grid in design.field.grids], axis=0)
        rest = [term_name(*degrees) for degrees in spec.terms if degrees in fitting]
        raise InputError(
            f"This field has {counted(rows, 'row')} and {counted(cols, 'column')}, too few for "
            f"{listed(beyond)}: a degree must be less than the number of rows or columns.",
            Fix("Take the other terms", {"terms": rest}) if rest else Fix("Shrink all", SHRINK),
        )
    return terms


def _fit(
    design: TrialDesign,
    method: str,
    terms: Sequence[Term],
    random: Bools,
    contrasts: Mapping[str, Floats],
) -> MethodFit:
    shrink = method == "shrink"
    if not (shrink or random.any() or design.strata or contrasts):
        fit = _with_error(FixedModel(design, terms)).fit()
        return MethodFit(fit=fit, method=method, random=random)
    model = MixedModel(design, shrink, random, terms)
    if random.any() or terms:
        _with_error(model.fixed)
    mixed = fit_mixed(model, contrasts)
    return MethodFit(
        fit=mixed.fit,
        method=method,
        random=random,
        unshrunk=mixed.unshrunk if random.any() else None,
        genetic_variance=mixed.genetic_variance,
        family_variance=mixed.family_variance,
        heritability=mixed.heritability,
        trend=Trend.of(model, mixed.parameters) if shrink else None,
    )


def _blocks_only(
    design: TrialDesign, contrasts: Mapping[str, Floats], required: bool
) -> TrialFit | None:
    model = MixedModel(design, False, np.zeros(len(design.replication), bool))
    if not (required or model.fixed.residual_df):
        return None
    _with_error(model.fixed)
    if len(design.blocks) == design.fixed_blocks and not (design.strata or contrasts):
        return model.fixed.fit()
    return fit_mixed(model, contrasts).fit


def _federer(design: TrialDesign, spec: ModelSpec, terms: Sequence[Term], thin: bool) -> MethodFit:
    candidates = federer.usable(design, terms or federer.default_candidates(design))
    _with_error(FixedModel(design, candidates))
    model = MixedModel(design, True, np.full(len(design.replication), thin))
    trend = Trend.of(model, model.maximize().parameters)
    selected = federer.fit_federer(design, candidates, trend, spec.seed)
    return MethodFit(
        fit=selected.fit,
        method="federer",
        random=np.zeros_like(model.random),
        selected=selected,
        skipped=[term for term in terms if term not in candidates],
    )


def _unreplicated(trial: Trial, method: str, terms: Sequence[Term], asked: bool) -> MethodFit:
    """Entry and error cannot be told apart, so each entry keeps its plot's whole residual."""
    design, count = trial.design, len(trial.design.y)
    if not (asked and trial.located):
        fixes = []
        if trial.located and not trial.factorial:
            fixes.append(Fix("Take the trend out anyway", SHRINK | {"random_entries": "auto"}))
        raise InputError(
            f"Each of the {count:,} {'treatments' if trial.factorial else 'entries'} has a single "
            "plot, so without replication there is no error to compare them against. Include the "
            "repeated checks, or check that `entry` names the variety and not the plot.",
            *fixes,
        )
    # Families are replicated, though their entries are not.
    family = np.zeros(count, int) if design.family is None else design.family
    field_only = replace(design, entry=np.zeros_like(design.entry), family=None)
    _with_error(FixedModel(replace(field_only, blocks=design.blocks[:1])))
    random = np.full(family.max() + 1, design.family is not None)
    fitted = _fit(replace(field_only, entry=family[design.entry]), method, terms, random, {})
    effects = fitted.fit.residuals[np.argsort(design.entry)] + fitted.fit.effects[family]
    fit = replace(fitted.fit, effects=effects, comparable=np.ones(count, bool))
    return _without_errors(replace(fitted, fit=fit))


def _without_errors(fitted: MethodFit) -> MethodFit:
    count, tests = len(fitted.fit.effects), dict.fromkeys(fitted.fit.tests, Test())
    fit = replace(fitted.fit, covariance=np.full((count, count), np.nan), test=Test(), tests=tests)
    return MethodFit(
        fit=fit,
        method=fitted.method,
        random=np.zeros(count, bool),
        trend=fitted.trend,
        unreplicated=True,
    )


def _with_error(model: FixedModel) -> FixedModel:
    """The model, if it leaves an error to measure."""
    design, terms, fitted = model.design, model.terms, "entries, blocks and covariates"
    if terms:
        fitted = f"entries, blocks, covariates and {counted(len(terms), 'term')}"
    if not model.residual_df:
        raise InputError(
            f"The {fitted} use up all {len(design.y):,} plots, so none is left to measure error. "
            "Fit fewer, or add replication."
        )
    centred = design.y - design.y.mean()
    if not terms and model.with_entries.left(centred) < NO_ERROR * (centred @ centred):
        raise InputError(
            f"The {fitted} explain the trait exactly, so there is no error or trend to measure. "
            "Check that it was recorded plot by plot."
        )
    return model
