"""Fit one trial by the chosen method, and by blocks alone."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from regprism.analyses.trend.recipe.layout import Trial
from regprism.analyses.trend.recipe.plan import Plan, term_name
from regprism.errors import Fix, InputError
from regprism.numerics import Bools
from regprism.numerics.field import federer
from regprism.numerics.field.absorption import Absorbed
from regprism.numerics.field.design import Design, Test, TrialFit
from regprism.numerics.field.grid import Term
from regprism.numerics.field.least_squares import fit_least_squares, fixed_columns
from regprism.numerics.field.mixed import MixedModel, fit_mixed
from regprism.numerics.field.surface import Trend
from regprism.prose import counted, listed

NO_ERROR = 1e-20  # of the trait's variance: what rounding leaves of an exact fit


@dataclass(frozen=True, kw_only=True)
class Fitted:
    fit: TrialFit
    random: Bools  # by entry
    unshrunk: TrialFit | None = None  # with random entries: the same model with them fixed
    genetic_variance: float = np.nan
    trend: Trend | None = None  # under shrink
    selected: federer.Selected | None = None
    skipped: Sequence[Term] = field(default_factory=list)  # candidates that could not be tested
    unreplicated: bool = False


def fit_trial(trial: Trial, plan: Plan, checks: Bools) -> tuple[Fitted, TrialFit | None]:
    """The chosen fit, and that of blocks alone with fixed entries, if there is one."""
    design = trial.design
    terms = _terms(design, plan)
    thin = 2 * (design.replication == 1).sum() > len(trial.entries)
    asked = (
        thin and plan.method == "shrink" if plan.random_entries == "auto" else plan.random_entries
    )
    random = ~checks & bool(asked) & ((~checks).sum() > 1)
    if design.replication.max() == 1:
        if not asked:
            raise InputError(
                f"Each of the {len(trial.entries):,} entries has a single plot, so without "
                "replication there is no error to compare them against. Include the repeated "
                "checks, or check that `entry` names the variety and not the plot.",
                Fix(
                    "Take the trend out all the same",
                    {"method": "shrink", "terms": None, "random_entries": "auto"},
                ),
            )
        return _unreplicated(design, plan, terms), None
    baseline = _blocks_only(design, required=not random.any())
    if plan.method == "federer":
        return _federer(design, plan, terms, thin), baseline
    if plan.method == "none" and baseline and not random.any():
        return Fitted(fit=baseline, random=random), baseline
    return _fit(design, plan, terms, random), baseline


def _terms(design: Design, plan: Plan) -> list[Term]:
    terms = design.field.terms(plan.terms)
    fitting = {term[:2] for term in terms}
    if beyond := [term_name(*degrees) for degrees in plan.terms if degrees not in fitting]:
        rows, cols = np.max([grid.shape for grid in design.field.grids], axis=0)
        raise InputError(
            f"This field has {counted(rows, 'row')} and {counted(cols, 'column')}, too few for "
            f"{listed(beyond)}: a degree must be less than the number of rows or columns."
        )
    return terms


def _fit(design: Design, plan: Plan, terms: Sequence[Term], random: Bools) -> Fitted:
    shrink = plan.method == "shrink"
    if not (shrink or random.any()):
        _require_error(design, terms)
        return Fitted(fit=fit_least_squares(design, terms), random=random)
    model = MixedModel(design, shrink, random, terms)
    if random.any():
        grouped = replace(design, entry=model.group_of_entry[design.entry])
        _require_error(replace(grouped, blocks=design.blocks[:1]), terms)
    mixed = fit_mixed(model)
    return Fitted(
        fit=mixed.fit,
        random=random,
        unshrunk=mixed.unshrunk if random.any() else None,
        genetic_variance=mixed.genetic_variance,
        trend=Trend.of(model, mixed.parameters) if shrink else None,
    )


def _blocks_only(design: Design, required: bool) -> TrialFit | None:
    replicates = replace(design, blocks=design.blocks[:1])
    try:
        _require_error(replicates)
    except InputError:
        if required or _residual_df(replicates):
            raise
        return None
    if len(design.blocks) == 1:
        return fit_least_squares(design)
    return fit_mixed(MixedModel(design, False, np.zeros(len(design.replication), bool))).fit


def _federer(design: Design, plan: Plan, terms: Sequence[Term], thin: bool) -> Fitted:
    candidates = federer.usable(design, terms or federer.default_candidates(design))
    _require_error(design, candidates)
    model = MixedModel(design, True, np.full(len(design.replication), thin))
    trend = Trend.of(model, model.maximize().parameters)
    selected = federer.fit_federer(design, candidates, trend, plan.seed)
    return Fitted(
        fit=selected.fit,
        random=np.zeros_like(model.random),
        selected=selected,
        skipped=[term for term in terms if term not in candidates],
    )


def _unreplicated(design: Design, plan: Plan, terms: Sequence[Term]) -> Fitted:
    """Entry and error cannot be told apart, so each entry keeps its plot's whole residual."""
    field_only = replace(design, entry=np.zeros_like(design.entry))
    _require_error(replace(field_only, blocks=design.blocks[:1]))
    fitted = _fit(field_only, plan, terms, np.zeros(1, bool))
    count = len(design.y)
    fit = replace(
        fitted.fit,
        effects=fitted.fit.residuals[np.argsort(design.entry)],
        covariance=np.full((count, count), np.nan),
        comparable=np.ones(count, bool),
        test=Test(),
    )
    return replace(fitted, fit=fit, random=np.zeros(count, bool), unreplicated=True)


def _residual_df(design: Design) -> int:
    return Absorbed.of(design.entry, np.hstack(fixed_columns(design))).residual_df


def _require_error(design: Design, terms: Sequence[Term] = ()) -> None:
    model = Absorbed.of(design.entry, np.hstack(fixed_columns(design, terms)))
    fitted = "entries, blocks and covariates"
    if terms:
        fitted = f"entries, blocks, covariates and {counted(len(terms), 'term')}"
    if not model.residual_df:
        raise InputError(
            f"The {fitted} use up all {len(design.y):,} plots, so none is left to measure error. "
            "Fit fewer, or add replication."
        )
    centred = design.y - design.y.mean()
    if not terms and (model.solve(centred[:, None])[2] ** 2).sum() < NO_ERROR * (centred @ centred):
        raise InputError(
            f"The {fitted} explain the trait exactly, so there is no error or trend to measure. "
            "Check that it was recorded plot by plot."
        )
