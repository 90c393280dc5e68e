"""Every decision made for the user, and the reason for every null."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import compress
from typing import Any

import numpy as np

from regprism.analyses.trend.fit import Analysis
from regprism.analyses.trend.recipe.plan import term_name
from regprism.analyses.trend.tables.entries import ALL_PAIRS_UP_TO
from regprism.numerics.field.federer import RESAMPLES
from regprism.prose import counted, listed, plain, quoted

WIDE_GAP = 10  # steps between lines: more than an alley, so perhaps a slip


def notes_on(analysis: Analysis, model: Mapping[str, Any], checks: Sequence[str]) -> list[str]:
    notes = [*_layout(analysis), *_entries(analysis), *_method(analysis)]
    notes += [*_undefined(analysis, model), *_outliers(analysis)]
    if absent := [name for name in checks if name not in analysis.trial.entries]:
        notes.append(f"There is no plot of the check {quoted(absent, joiner='or')}.")
    return notes


def notes_on_layout(analysis: Analysis) -> list[str]:
    return [*_layout(analysis), *_outliers(analysis)]


def _layout(analysis: Analysis) -> Iterator[str]:
    trial, roles = analysis.trial, analysis.roles
    for name, count in trial.dropped.items():
        yield f'Left out {counted(count, "plot")} without "{name}".'
    if trial.restarts:
        yield (
            f'Coordinates restart in each "{roles.blocks[0]}", so each has its own surface, with '
            "shared entries and variances."
        )
    for grid in trial.design.field.grids[:1]:
        for column, axis in ((roles.row, grid.rows), (roles.col, grid.cols)):
            gaps = np.diff(axis.positions)
            if len(gaps) and gaps.max() > WIDE_GAP * axis.step:
                low, high = axis.positions[gaps.argmax() :][:2]
                yield f'"{column}" jumps from {plain(low)} to {plain(high)}, taken as a distance.'
    if len(roles.blocks) > 1:
        least_squares = analysis.plan.method in ("fixed", "federer")
        kind = "fixed" if least_squares and not analysis.fitted.random.any() else "random"
        yield f'"{roles.blocks[0]}" is fixed, and {quoted(roles.blocks[1:])} within it is {kind}.'


def _entries(analysis: Analysis) -> Iterator[str]:
    trial, fitted = analysis.trial, analysis.fitted
    if fitted.unreplicated:
        yield (
            "No entry is replicated, so entries cannot be told from error. Each estimate is its "
            "plot less the trend; errors, tests, heritability and blocks-only figures are null."
        )
    if fitted.random.any():
        why = ", because most have a single plot" if analysis.plan.random_entries == "auto" else ""
        checks = (
            "The checks are fixed." if analysis.checks.any() else "`checks` keeps checks fixed."
        )
        yield (
            f"Entries are random{why}: their estimates are BLUPs, and the p-value is a likelihood "
            f"ratio test for genetic variance, without an F value. {checks}"
        )
    elif len(trial.entries) > 1 and not fitted.unreplicated:
        yield "Entries are fixed, so heritability and genetic variance are null (`random_entries`)."
    if trial.absent:
        yield f"The mean is null for {quoted(trial.absent)}: no plot has a usable value."
    if analysis.means.known.sum() > ALL_PAIRS_UP_TO and not analysis.plan.all_pairs:
        yield (
            f"With over {ALL_PAIRS_UP_TO} entries, comparisons are only with the best entry and "
            "any checks. `all_pairs` gives every pair."
        )


def _method(analysis: Analysis) -> Iterator[str]:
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
    if fitted.fit.terms and fitted.random.any():
        yield "With random entries, terms have no sums of squares."


def _undefined(analysis: Analysis, model: Mapping[str, Any]) -> Iterator[str]:
    trial, known = analysis.trial, analysis.means.known
    remedy = "Fit fewer blocks, covariates or terms, or use `random_entries`."
    if len(trial.entries) == 1:
        yield "There are no entries to compare, so the figures about entries are null."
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
            yield (
                "With fixed entries the design cannot estimate every mean, so some blocks-only "
                "means, unshrunk means and weights are null, as is the efficiency if all are."
            )
        if not model["residual_variance"]:
            yield "The model fits exactly, so there are no tests."
    if aliased := list(compress(analysis.roles.covariates, np.isnan(analysis.fit.slope_errors))):
        yield (
            f"The slope of {quoted(aliased)} is null: it is constant, or cannot be told from the "
            "entries, blocks and other covariates."
        )
    if np.isnan(model["cv"]):
        yield "The CV is null, because the mean is not positive."
    if np.isnan(analysis.fit.standardized).any():
        yield (
            "A plot that is fitted exactly, such as a fixed entry's only one, has no standardized "
            "residual. It cannot be flagged, and is not in the variogram."
        )
    if analysis.checks.sum() == 1:
        yield "The check's difference from itself has no p-value."


def _outliers(analysis: Analysis) -> Iterator[str]:
    trial, flagged = analysis.trial, np.flatnonzero(analysis.outliers)
    if len(flagged):
        places = (f"{trial.design.y[plot]:g} at {trial.place(int(plot))}" for plot in flagged[:8])
        yield (
            f"Flagged {counted(len(flagged), 'plot')} as outlying, and kept in the analysis: "
            f"{'; '.join(places)}{'; and more' if len(flagged) > 8 else ''}."
        )
