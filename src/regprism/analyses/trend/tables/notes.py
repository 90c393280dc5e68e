"""Every decision made for the user, and the reason for every null."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import compress
from typing import Any

import numpy as np

from regprism.notes import aside
from regprism.numerics.field.federer import RESAMPLES
from regprism.prose import listed, quoted
from regprism.trials import MOST_PAIRED, TrialAnalysis, term_name


def notes_on(analysis: TrialAnalysis, model: Mapping[str, Any], checks: Sequence[str]) -> list[str]:
    trial = analysis.trial
    notes = [*analysis.notes, *_design(analysis), *_entries(analysis)]
    notes += [*_method(analysis, model), *_undefined(analysis, model)]
    if absent := [name for name in checks if name not in trial.entries]:
        notes.append(f"There is no plot of the check {quoted(absent, joiner='or')}.")
    return notes


def _design(analysis: TrialAnalysis) -> Iterator[str]:
    trial, roles = analysis.trial, analysis.roles
    if not trial.located:
        yield aside(
            "Without `row` and `col` there is no trend to take out, and positions are null.",
            "plots",
        )
    if len(roles.blocks) > 1:
        kind = "random" if analysis.fit.block_variances else "fixed"
        first, *inner = roles.blocks
        if len(trial.block_keys[-1]) < len(roles.blocks):
            yield (
                f"{quoted(roles.blocks[-2:])} meet in single plots, so they are crossed, as in a "
                f"Latin square. The second is {kind}."
            )
        else:
            yield aside(
                f'"{first}" is fixed, and {quoted(inner)} within it is {kind}.', "variances"
            )
    if trial.controls:
        yield aside(
            f"{quoted(trial.controls)} shares no level with the other treatments, so it is a "
            "control: it is tested against them, and left out of the factors' tests.",
            "anova",
        )
    if len(roles.treatments) > 1 and not (trial.located or trial.strata):
        yield (
            "Every combination is taken as randomised to its own plot. If a factor was applied to "
            "whole plots, name it in `main_plot`."
        )
    if trial.factorial and not trial.factorial.is_complete:
        yield (
            "Some combinations of the factors have no plot. In the means, each is taken as the sum "
            "of its main effects."
        )


def _entries(analysis: TrialAnalysis) -> Iterator[str]:
    trial, fitted = analysis.trial, analysis.fitted
    if fitted.unreplicated:
        why = "No entry is replicated"
        if trial.strata:
            why = "The plots of each level lie in one patch, which is no replication"
        yield (
            f"{why}, so entries cannot be told from error. Errors, tests, letters, heritability "
            "and blocks-only figures are null."
        )
    elif fitted.random.any():
        why = "they have families" if trial.design.family is not None else "most have a single plot"
        why = f", because {why}" if analysis.spec.random_entries == "auto" else ""
        yield aside(
            f"Entries are random{why}: their estimates are BLUPs, and the p-value is a likelihood "
            f"ratio test for genetic variance, without an F value.",
            "means",
        )
        if analysis.checks.any():
            yield aside(
                "The checks are shrunk too, but towards their own mean where that stands apart.",
                "means",
            )
    elif trial.factorial:
        yield aside("With factors, BLUPs, heritability and genetic variance are null.", "model")
    if trial.absent:
        yield f"The mean is null for {quoted(trial.absent)}: no plot has a usable value."
    if analysis.means.known.sum() > MOST_PAIRED:
        yield aside(f"With over {MOST_PAIRED} entries, letters are null.", "means")
        if not analysis.spec.all_pairs:
            yield aside(
                "Comparisons are with the best entry and any checks. `all_pairs` gives them all.",
                "comparisons",
            )


def _method(analysis: TrialAnalysis, model: Mapping[str, Any]) -> Iterator[str]:
    fitted = analysis.fitted
    if fitted.selected and len(analysis.trial.entries) > 1:
        yield (
            f"The usual tests are false after a selection, so it was repeated on {RESAMPLES} "
            "simulated fields. The p-value comes from those, and standard errors are "
            f"{np.sqrt(fitted.selected.inflation):.2f} times those of least squares."
        )
    aliased = [term for term, (estimate, _) in fitted.fit.terms.items() if np.isnan(estimate)]
    for terms, fate in ((fitted.skipped, "were not candidates"), (aliased, "are null")):
        if names := dict.fromkeys(term_name(i, j) for i, j, _ in terms):
            yield (
                f"These terms {fate}, as they cannot be told from the entries, blocks and earlier "
                f"terms: {listed(names)}."
            )
    if fitted.fit.terms and np.isnan([sum_sq for _, sum_sq in fitted.fit.terms.values()]).all():
        yield aside(
            "With random entries, factors or whole plots, terms have no sums of squares.", "terms"
        )
    if model["precision"] == "lost":
        yield "Estimating the trend cost more than it gained. `method='none'` fits blocks alone."


def _undefined(analysis: TrialAnalysis, model: Mapping[str, Any]) -> Iterator[str]:
    trial, known = analysis.trial, analysis.means.known
    remedy = "Fit fewer blocks, covariates or terms, or use `random_entries`."
    if len(trial.entries) == 1:
        yield aside(
            "There are no entries to compare, so the figures about entries are null.", "model"
        )
    elif not known.any():
        yield (
            "The design is disconnected: entries cannot be told from the blocks, covariates or "
            f"trend terms, so no adjusted mean can be estimated. {remedy}"
        )
    elif not known.all():
        yield (
            f"The mean of {quoted(compress(trial.entries, ~known))} cannot be estimated, as the "
            "design does not connect it with the other entries. Figures that need it are null. "
            + remedy
        )
    elif not analysis.fitted.unreplicated:
        if not (
            analysis.blocks_only and (analysis.blocks_only.known & analysis.unshrunk.known).all()
        ):
            yield aside(
                "With fixed entries the design cannot estimate every mean, so some blocks-only "
                "means, unshrunk means and weights are null, as is the efficiency if all are.",
                "means",
            )
        if np.isnan(model["heritability"]) and not trial.factorial:
            yield aside(
                "With under two entries besides the checks, BLUPs and heritability are null.",
                "model",
            )
        if not model["residual_variance"]:
            yield "The model fits exactly, so there are no tests."
    if aliased := list(compress(analysis.roles.covariates, np.isnan(analysis.fit.slope_errors))):
        yield (
            f"The slope of {quoted(aliased)} is null: it is constant, or cannot be told from the "
            "entries, blocks and other covariates."
        )
    if np.isnan(model["cv"]):
        yield aside("The CV is null, because the mean is not positive.", "model")
    if np.isnan(analysis.fit.standardized).any():
        yield aside(
            "A plot that is fitted exactly, such as a fixed entry's only one, has no standardized "
            "residual. It cannot be flagged, and is not in the variogram.",
            "plots",
        )
    if analysis.checks.any() and not analysis.means.estimates[analysis.checks].mean() > 0:
        yield aside(
            "Percentages of the checks are null, because their mean is not positive.", "means"
        )
    if analysis.checks.sum() == 1:
        yield aside("The check's difference from itself has no p-value.", "means")
