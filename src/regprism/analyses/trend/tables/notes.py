"""Every decision made for the user, and the reason for every null."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import compress
from typing import Any

import numpy as np

from regprism.analyses.trend.tables.entries import ALL_PAIRS_UP_TO
from regprism.analyses.trend.tables.field import plots
from regprism.numerics.field.federer import RESAMPLES
from regprism.prose import counted, listed, plain, quoted
from regprism.trials.book.plan import term_name
from regprism.trials.book.wording import place_of
from regprism.trials.fit import Analysis

WIDE_GAP = 10  # steps between lines: more than an alley, so perhaps a slip
MOST_OUTLIERS_NAMED = 8
STRATA = {
    "together": "The plots of a level of {} lie together, as in a split plot, so they count as one "
    "whole plot.",
    "sites": "Each level of {} is repeated within blocks that are trials by themselves, such as "
    "sites, so its differences must hold from one to the next.",
    "unknown": "Each level of {} has several plots in a block, and without coordinates nothing "
    "shows that they were randomised apart.",
    "suspected": "The effect of {} varies from block to block as if it had been applied to whole "
    "plots. `main_plot` or coordinates would settle that.",
}


def notes_on(analysis: Analysis, model: Mapping[str, Any], checks: Sequence[str]) -> list[str]:
    notes = [*notes_on_plots(analysis), *_design(analysis), *_entries(analysis)]
    notes += [*_method(analysis, model), *_undefined(analysis, model)]
    if absent := [name for name in checks if name not in analysis.trial.entries]:
        notes.append(f"There is no plot of the check {quoted(absent, joiner='or')}.")
    return notes


def notes_on_plots(analysis: Analysis) -> Iterator[str]:
    trial, roles = analysis.trial, analysis.roles
    for why, count in trial.dropped.items():
        yield f"Left out {counted(count, 'plot')} {why}."
    if trial.samples > len(trial.rows):
        same = "position and entry" if trial.located else "block and treatments"
        yield (
            f"Averaged {trial.samples:,} rows into {counted(len(trial.rows), 'plot')}: rows with "
            f"the same {same} are samples of one plot, not replicates."
        )
    if roles.axes and not trial.located:
        yield "No plot has a position, so no trend is taken out."
    if trial.restarts:
        yield (
            f'Coordinates restart in each "{roles.blocks[0]}", so each has its own surface, with '
            "shared entries and variances."
        )
    grid = trial.design.field.grids[0]
    for key, column in roles.axes.items():
        axis = grid.rows if key == "row" else grid.cols
        gaps = np.diff(axis.positions)
        if len(gaps) and gaps.max() > WIDE_GAP * axis.step:
            low, high = axis.positions[gaps.argmax() :][:2]
            yield f'"{column}" jumps from {plain(low)} to {plain(high)}, taken as a distance.'
    for why, sentence in STRATA.items():
        if strata := [each for each in trial.strata if each.why == why and each.df > 0]:
            sources = quoted(dict.fromkeys(roles.source_name(each.source) for each in strata))
            yield f"{sentence.format(sources)} The error includes {listed(s.name for s in strata)}."
    if count := int(analysis.outliers.sum()):
        flagged = plots(analysis).filter("outlier").head(MOST_OUTLIERS_NAMED)
        named = [f"{p['y']:g} ({place_of(p, trial.restarts)})" for p in flagged.to_dicts()]
        yield (
            f"Flagged {counted(count, 'plot')} as outlying, and kept in the analysis: "
            f"{'; '.join(named)}{'; and more' if count > len(named) else ''}."
        )


def _design(analysis: Analysis) -> Iterator[str]:
    trial, roles = analysis.trial, analysis.roles
    if not trial.located:
        yield "Without `row` and `col` there is no trend to take out, and positions are null."
    if len(roles.blocks) > 1:
        kind = "random" if analysis.fit.block_variances else "fixed"
        yield f'"{roles.blocks[0]}" is fixed, and {quoted(roles.blocks[1:])} within it is {kind}.'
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


def _entries(analysis: Analysis) -> Iterator[str]:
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
        why = ", because most have a single plot" if analysis.plan.random_entries == "auto" else ""
        checks = "The checks are" if analysis.checks.any() else "`checks` keeps checks"
        yield (
            f"Entries are random{why}: their estimates are BLUPs, and the p-value is a likelihood "
            f"ratio test for genetic variance, without an F value. {checks} fixed."
        )
    elif trial.factorial:
        yield "With factors, BLUPs, heritability and genetic variance are null."
    if trial.absent:
        yield f"The mean is null for {quoted(trial.absent)}: no plot has a usable value."
    if analysis.means.known.sum() > ALL_PAIRS_UP_TO:
        yield f"With over {ALL_PAIRS_UP_TO} entries, letters are null."
        if not analysis.plan.all_pairs:
            yield "Comparisons are with the best entry and any checks. `all_pairs` gives them all."


def _method(analysis: Analysis, model: Mapping[str, Any]) -> Iterator[str]:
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
        yield "With random entries, factors or whole plots, terms have no sums of squares."
    if model["precision"] == "lost":
        yield "Estimating the trend cost more than it gained. `method='none'` fits blocks alone."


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
        if np.isnan(model["heritability"]) and not trial.factorial:
            yield "With under two entries besides the checks, BLUPs and heritability are null."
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
    if analysis.checks.any() and not analysis.means.estimates[analysis.checks].mean() > 0:
        yield "Percentages of the checks are null, because their mean is not positive."
    if analysis.checks.sum() == 1:
        yield "The check's difference from itself has no p-value."
