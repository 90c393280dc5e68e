"""What was found, in plain sentences, the most important first."""

from collections.abc import Iterator, Sequence
from itertools import combinations

import numpy as np
import polars as pl

from regprism.analyses.trend.report.labels import TrialView
from regprism.prose import counted, listed, p_is, plain

CONTROL = "control vs rest"


def findings(view: TrialView) -> list[str]:
    if not view.has_entries:
        return [_field(view)]
    if view.is_factorial:
        return [*_treatments(view), *_gain(view)]
    said = [_best(view), *_test(view)]
    if view.model["entries_differ"] is False:
        said.reverse()
    return [*said, *_checks(view), *_gain(view), *_precision(view)]


def further(view: TrialView) -> Iterator[str]:
    best = view.ranked.head(1).to_dicts()
    if view.has_entries and best[0]["blocks_only_rank"] not in (None, 1):
        yield f"Blocks alone would put {best[0]['entry']} at rank {best[0]['blocks_only_rank']}."


def caveats(view: TrialView) -> Iterator[str]:
    if not view.has_entries:
        return
    if view.labels.unreplicated:
        yield "Without replication, nothing shows how much of this ranking is chance."
    if view.labels.offered:
        yield f"The values of {view.trait} are skewed, so these tests and limits are rough."


def highlights(view: TrialView) -> Iterator[tuple[str, str]]:
    model = view.model
    if not view.has_entries:
        return
    if view.is_factorial:
        for column, name in view.labels.treatments.items():
            if view.tests[column]["significant"]:
                yield _tile(view, column, name)
    elif model["entries_differ"]:
        yield view.ranked["entry"][0], f"ranks first, at {view.number(view.ranked['estimate'][0])}"
        yield view.number(model["lsd"]), "least significant difference"
    if model["cv"] is not None and not view.labels.unreplicated:
        yield f"{model['cv']:.1f}%", "coefficient of variation"


def in_brief(view: TrialView) -> str:
    """One sentence, for a report on several trials or traits."""
    if not view.has_entries or view.is_factorial:
        return findings(view)[0]
    best, model = view.ranked.row(0, named=True), view.model
    sentence = f"{best['entry']} ranks first, at {view.number(best['estimate'])}"
    if model["entries_differ"] is False:
        return f"{sentence}, but the {view.tested} are not shown to differ ({_p(model)})."
    if model["lsd"]:
        return f"{sentence} (least significant difference {view.number(model['lsd'])})."
    return f"{sentence}."


def over_all(views: Sequence[TrialView], noun: str) -> Iterator[str]:
    """What more trials or traits than can be told singly have in common."""
    verdicts = [view.model["entries_differ"] for view in views]
    if views[0].has_entries:
        yield f"The entries differ in {verdicts.count(True)} of {len(views)} {noun}."
    if gains := [view.model["precision"] for view in views if view.has_trend and view.has_entries]:
        lost = f", and cost precision in {gains.count('lost')}" if "lost" in gains else ""
        yield f"Taking out the trend gained precision in {gains.count('gained')} {noun}{lost}."


def effect(view: TrialView, column: str) -> str:
    """Of one treatment, without a full stop."""
    name, means = view.labels.treatments[column], view.means_of(column)
    if not view.tests[column]["significant"]:
        return f"The {view.levels_of(column)} are not shown to differ in {view.trait}"
    if doses := view.labels.doses.get(column):
        steps = means["estimate"].diff().drop_nulls()
        if (steps > 0).all() or (steps < 0).all():
            first, last = (view.number(means["estimate"][end]) for end in (0, -1))
            return (
                f"As {name} goes from {plain(doses[0])} to {plain(doses[-1])}, {view.trait} "
                f"{'rises' if steps[0] > 0 else 'falls'} from {first} to {last}"
            )
    best = means.sort("rank").row(0, named=True)
    return (
        f"Of the {view.levels_of(column)}, {best['level']} has the {_side(view)} {view.trait}, at "
        f"{view.number(best['estimate'])}"
    )


def _tile(view: TrialView, column: str, name: str) -> tuple[str, str]:
    """The best dose that was tried is no optimum, so a dose gives its whole effect."""
    means = view.means_of(column)
    if doses := view.labels.doses.get(column):
        change = means["estimate"][-1] - means["estimate"][0]
        span = f"{view.trait}, from {name} {plain(doses[0])} to {plain(doses[-1])}"
        return f"{'+' if change > 0 else ''}{view.number(change)}", span
    return means.sort("rank")["level"][0], f"has the {_side(view)} {view.trait}"


def _p(test: dict[str, float]) -> str:
    return p_is(test["p_value"])


def _side(view: TrialView) -> str:
    return "lowest" if view.labels.lower_is_better else "highest"


def _treatments(view: TrialView) -> list[str]:
    """What was shown comes first."""
    if view.labels.unreplicated:
        return [_best(view)]
    names, said = view.labels.treatments, []
    if view.labels.controls:
        test, means = view.tests[CONTROL], view.means_of(CONTROL)
        *controls, rest = (
            f"{name} ({view.number(mean)})" for name, mean in means["level", "estimate"].iter_rows()
        )
        verb = "differs" if test["significant"] else "is not shown to differ"
        said.append(
            (
                test["significant"],
                f"The control, {listed(controls)}, {verb} from {rest} ({_p(test)}).",
            )
        )
    for column in names:
        test = view.tests[column]
        said.append((test["significant"], f"{effect(view, column)} ({_p(test)})."))
    for first, second in combinations(names, 2):
        if test := view.tests.get(f"{first}:{second}", {}):
            depends = "depends" if test["significant"] else "is not shown to depend"
            sentence = f"The effect of {names[second]} {depends} on {names[first]} ({_p(test)})."
            said.append((test["significant"], sentence))
    if view.factors and view.tests.get(":".join(names), {}).get("significant"):
        best = view.means_of(*names).sort("rank").row(0, named=True)
        said.append(
            (True, f"The best combination is {best['level']}, at {view.number(best['estimate'])}.")
        )
    for column in view.labels.doses:
        line, bend = (view.tests[f"{column}: degree {degree}"] for degree in (1, 2))
        if bend["significant"]:
            said.append((True, f"The response to {names[column]} is curved ({_p(bend)})."))
        elif line["significant"]:
            said.append(
                (False, f"The response to {names[column]} is not shown to bend ({_p(bend)}).")
            )
    return [sentence for _, sentence in sorted(said, key=lambda each: not each[0])]


def _best(view: TrialView) -> str:
    best, *next_best = view.ranked.head(3).iter_rows(named=True)
    others = listed(f"{each['entry']} ({view.number(each['estimate'])})" for each in next_best)
    return (
        f"{best['entry']} has the {_side(view)} adjusted {view.trait} "
        f"({view.number(best['estimate'])}), followed by {others}."
    )


def _test(view: TrialView) -> Iterator[str]:
    model = view.model
    if model["entries_differ"] is False:
        yield f"The {view.tested} are not shown to differ ({_p(model)}): their order may be chance."
    elif model["entries_differ"]:
        close = int(view.ranked["near_best"].sum()) - 1
        within = "1 other is" if close == 1 else f"{close:,} others are" if close else "no other is"
        yield (
            f"The {view.tested} differ ({_p(model)}), and {within} within the least significant "
            f"difference ({view.number(model['lsd'])}) of the best."
        )


def _checks(view: TrialView) -> Iterator[str]:
    if view.has_checks and not view.labels.unreplicated:
        others = view.ranked.filter(~pl.col("check"))
        clear = int(others["beats_checks"].sum())
        yield (
            f"{clear or 'None'} of {counted(others.height, 'entry', 'entries')}, each taken by "
            f"itself, {'are' if clear > 1 else 'is'} clearly better than the average check."
        )


def _gain(view: TrialView) -> Iterator[str]:
    efficiency, precision = view.model["efficiency"], view.model["precision"]
    if not view.has_trend:
        return
    if precision == "gained":
        yield (
            f"Taking out the field's trend is worth {efficiency - 1:.0%} more plots "
            f"(efficiency {efficiency:.2f})."
        )
    elif precision == "lost":
        yield (
            f"Fitting the trend cost precision here: blocks alone would be as precise with "
            f"{1 - efficiency:.0%} fewer plots (efficiency {efficiency:.2f})."
        )
    elif precision:
        yield f"Fitting the trend makes little difference here (efficiency {efficiency:.2f})."


def _precision(view: TrialView) -> Iterator[str]:
    if (heritability := view.model["heritability"]) is not None:
        yield f"The heritability of an entry's mean is {heritability:.2f}."


def _field(view: TrialView) -> str:
    if view.model["n_entries"] > 1:
        return "The design cannot separate the entries from the field, so they cannot be ranked."
    reach = view.number(np.ptp(view.plots["trend"].to_numpy()))
    return (
        f"The field accounts for {view.model['r_squared']:.0%} of the variation in {view.trait}, "
        f"and its best and worst ground differ by {reach}."
    )
