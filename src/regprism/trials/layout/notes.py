"""What was made of a trial's plots, in words."""

from collections.abc import Iterator

import numpy as np

from regprism.prose import counted, listed, plain, quoted
from regprism.trials.layout.places import WIDE_GAP
from regprism.trials.layout.trial import Trial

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


def notes_on_plots(trial: Trial) -> Iterator[str]:
    roles = trial.roles
    for why, count in trial.dropped.items():
        yield f"Left out {counted(count, 'plot')} {why}."
    yield from (slip.note for slip in trial.slips)
    if len(trial.samples) > len(trial.rows):
        same = "position and entry" if trial.located else "block and treatments"
        yield (
            f"Averaged {len(trial.samples):,} rows into {counted(len(trial.rows), 'plot')}: rows "
            f"with the same {same} are samples of one plot, not replicates."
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
