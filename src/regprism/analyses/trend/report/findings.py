"""What one analysis found, in plain sentences."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from regprism.analyses.trend.report.view import TrialView
from regprism.prose import counted, listed


def findings(view: TrialView) -> list[str]:
    steps = (_best, _test, _checks, _gain, _outliers) if view.has_entries else (_field, _outliers)
    return [sentence for step in steps for sentence in step(view)]


def in_brief(view: TrialView) -> str:
    """For a report on several trials or traits."""
    if not view.has_entries:
        return next(_field(view))
    best, model = view.ranked.row(0, named=True), view.model
    sentence = f"{best['entry']} ranks first, at {view.number(best['estimate'])}"
    if model["entries_differ"] is False:
        return (
            f"{sentence}, but the {_tested(view)} are not shown to differ ({_p(model['p_value'])})."
        )
    if model["lsd"]:
        return f"{sentence} (least significant difference {view.number(model['lsd'])})."
    return f"{sentence}."


def _tested(view: TrialView) -> str:
    """The test of random entries leaves out the checks."""
    return "new entries" if view.model["random_entries"] and view.has_checks else "entries"


def _p(value: float) -> str:
    return "p < 0.001" if value < 0.001 else f"p = {value:.{3 if value < 0.1 else 2}f}"


def _best(view: TrialView) -> Iterator[str]:
    best, *next_best = view.ranked.head(3).iter_rows(named=True)
    others = listed(f"{each['entry']} ({view.number(each['estimate'])})" for each in next_best)
    side = "lowest" if view.labels.lower_is_better else "highest"
    sentence = (
        f"{best['entry']} has the {side} adjusted {view.trait} ({view.number(best['estimate'])}), "
        f"followed by {others}."
    )
    if best["blocks_only_rank"] not in (None, 1):
        sentence += f" Blocks alone would put it at rank {best['blocks_only_rank']}."
    yield sentence


def _test(view: TrialView) -> Iterator[str]:
    model = view.model
    if view.labels.unreplicated:
        yield "Without replication, nothing shows how much of this ranking is chance."
    elif model["entries_differ"] is False:
        yield (
            f"The {_tested(view)} are not shown to differ ({_p(model['p_value'])}), so this "
            "ranking may be chance."
        )
    elif model["entries_differ"]:
        close = int(view.ranked["near_best"].sum()) - 1
        yield (
            f"The {_tested(view)} differ ({_p(model['p_value'])}). The least significant "
            f"difference is {view.number(model['lsd'])}, with "
            f"{counted(close, 'other entry', 'other entries')} that close to the best."
        )
    if model["heritability"] is not None:
        yield f"Heritability is {model['heritability']:.2f}."


def _checks(view: TrialView) -> Iterator[str]:
    if view.has_checks and not view.labels.unreplicated:
        others = view.ranked.filter(~pl.col("check"))
        clear = others["beats_checks"]
        yield (
            f"Clearly better than the average check, each taken by itself: {clear.sum():,} of "
            f"{counted(others.height, 'entry', 'entries')}."
        )


def _gain(view: TrialView) -> Iterator[str]:
    efficiency = view.model["efficiency"]
    if view.labels.plan.method == "none" or efficiency is None:
        return
    if view.model["precision"] == "gained":
        yield (
            f"Taking out the trend makes comparisons {efficiency:.1f} times as efficient: blocks "
            f"alone would need {efficiency - 1:.0%} more plots to be as precise."
        )
    else:
        yield f"Fitting the trend gains little or nothing here (efficiency {efficiency:.2f})."


def _field(view: TrialView) -> Iterator[str]:
    if view.model["n_entries"] > 1:
        yield "The design cannot separate the entries from the field, so they cannot be ranked."
    else:
        yield (
            f"The fitted model accounts for {view.model['r_squared']:.0%} of the variation in "
            f"{view.trait}. The best and worst ground differ by "
            f"{view.number(float(np.ptp(view.plots['trend'].to_numpy())))}."
        )


def _outliers(view: TrialView) -> Iterator[str]:
    if count := view.model["n_outliers"]:
        worst = view.plots.sort(pl.col("standardized").abs()).row(-1, named=True)
        place = f"row {worst['row']}, column {worst['col']}"
        if view.labels.field.restarts:
            place += f" of {worst['block']}"
        yield (
            f"Check the record of {counted(count, 'outlying plot')}, kept in the analysis: "
            f"{'the worst is at ' if count > 1 else ''}{place}."
        )
