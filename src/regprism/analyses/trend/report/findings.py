"""What one analysis found, in plain sentences."""

from collections.abc import Iterator

import numpy as np

from regprism.analyses.trend.report.charts import Pictures
from regprism.prose import counted, listed

WORTH_HAVING = 1.1  # an efficiency


def findings(view: Pictures) -> list[str]:
    steps = (_best, _test, _checks, _gain, _outliers) if view.has_entries else (_field, _outliers)
    return [sentence for step in steps for sentence in step(view)]


def in_brief(view: Pictures) -> str:
    """For a report on several trials or traits."""
    if not view.has_entries:
        return next(_field(view))
    best, model = view.ranked.row(0, named=True), view.analysis.model
    sentence = f"{best['entry']} ranks first, at {view.number(best['estimate'])}"
    if model["p_value"] > 1 - view.analysis.plan.confidence:
        return (
            f"{sentence}, but the {_tested(view)} are not shown to differ ({_p(model['p_value'])})."
        )
    margin = f" (least significant difference {view.number(model['lsd'])})"
    return sentence + margin * bool(model["lsd"] > 0) + "."


def _tested(view: Pictures) -> str:
    """The test of random entries leaves out the checks."""
    analysis = view.analysis
    return "new entries" if analysis.fitted.random.any() and analysis.checks.any() else "entries"


def _p(value: float) -> str:
    return "p < 0.001" if value < 0.001 else f"p = {value:.{3 if value < 0.1 else 2}f}"


def _best(view: Pictures) -> Iterator[str]:
    best, *next_best = view.ranked.head(3).iter_rows(named=True)
    others = listed(f"{each['entry']} ({view.number(each['estimate'])})" for each in next_best)
    side = "lowest" if view.analysis.plan.lower_is_better else "highest"
    sentence = (
        f"{best['entry']} has the {side} adjusted {view.trait} ({view.number(best['estimate'])}), "
        f"followed by {others}."
    )
    if best["blocks_only_rank"] not in (None, 1):
        sentence += f" Blocks alone would put it at rank {best['blocks_only_rank']}."
    yield sentence


def _test(view: Pictures) -> Iterator[str]:
    model = view.analysis.model
    if view.analysis.fitted.unreplicated:
        yield "Without replication, nothing shows how much of this ranking is chance."
    elif model["p_value"] > 1 - view.analysis.plan.confidence:
        yield (
            f"The {_tested(view)} are not shown to differ ({_p(model['p_value'])}), so this "
            "ranking may be chance."
        )
    elif not np.isnan(model["p_value"]):
        gaps = (view.ranked["estimate"] - view.ranked["estimate"][0]).abs()
        close = int((gaps < model["lsd"]).sum()) - 1
        yield (
            f"The {_tested(view)} differ ({_p(model['p_value'])}). The least significant "
            f"difference is {view.number(model['lsd'])}, with "
            f"{counted(close, 'other entry', 'other entries')} that close to the best."
        )
    if not np.isnan(model["heritability"]):
        yield f"Heritability is {model['heritability']:.2f}."


def _checks(view: Pictures) -> Iterator[str]:
    if "check" in view.ranked.columns and not view.analysis.fitted.unreplicated:
        plan, others = view.analysis.plan, view.ranked.filter(~view.ranked["check"])
        clear = others["difference_ci_upper"] < 0
        if not plan.lower_is_better:
            clear = others["difference_ci_lower"] > 0
        yield (
            f"Clearly better than the average check, each taken by itself: {clear.sum():,} of "
            f"{counted(others.height, 'entry', 'entries')}."
        )


def _gain(view: Pictures) -> Iterator[str]:
    efficiency = view.analysis.model["efficiency"]
    if view.analysis.plan.method == "none" or np.isnan(efficiency):
        return
    if efficiency >= WORTH_HAVING:
        yield (
            f"Taking out the trend makes comparisons {efficiency:.1f} times as efficient: blocks "
            f"alone would need {efficiency - 1:.0%} more plots to be as precise."
        )
    else:
        yield f"Fitting the trend gains little or nothing here (efficiency {efficiency:.2f})."


def _field(view: Pictures) -> Iterator[str]:
    analysis = view.analysis
    if len(analysis.trial.entries) > 1:
        yield "The design cannot separate the entries from the field, so they cannot be ranked."
    else:
        yield (
            f"The fitted model accounts for {analysis.model['r_squared']:.0%} of the variation in "
            f"{view.trait}. The best and worst ground differ by "
            f"{view.number(float(np.ptp(analysis.ground)))}."
        )


def _outliers(view: Pictures) -> Iterator[str]:
    analysis = view.analysis
    if count := analysis.model["n_outliers"]:
        worst = int(np.nanargmax(np.abs(analysis.fit.standardized)))
        yield (
            f"Check the record of {counted(count, 'outlying plot')}, kept in the analysis: "
            f"{'the worst is at ' * (count > 1)}{analysis.trial.place(worst)}."
        )
