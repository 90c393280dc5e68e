"""What was found, in plain sentences, the most important first."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations
from typing import Any

import numpy as np

from regprism.analyses.trend.report.labels import TrialView
from regprism.prose import counted, listed, named, p_is, plain, set_off

CONTROL = "control vs rest"  # its source in the tables
MOST_NAMED = 5  # of the entries that beat the checks


def findings(view: TrialView) -> list[str]:
    if not view.has_entries:
        return [_field(view)]
    if view.is_factorial:
        return [*_treatments(view), *against_checks(view), *_gain(view)]
    said = [_best(view), *_test(view)]
    if view.model["entries_differ"] is False:
        said.reverse()
    return [*said, *against_checks(view), *_gain(view), *_precision(view)]


def further(view: TrialView) -> Iterator[str]:
    best = view.ranked.head(1).to_dicts()
    if view.has_entries and (rank := best[0]["blocks_only_rank"]) not in (None, 1):
        yield f"Blocks alone would put {set_off(best[0]['entry'])} at rank {rank}."


def caveats(views: Sequence[TrialView]) -> Iterator[str]:
    ranked = [view for view in views if view.has_entries]
    if unreplicated := [view.name for view in ranked if view.labels.unreplicated]:
        where = f" in {named(unreplicated, 3)}" if len(unreplicated) < len(ranked) else ""
        yield f"Without replication{where}, nothing shows how much of the ranking is chance."
    if skewed := dict.fromkeys(view.trait for view in ranked if view.labels.offered):
        yield f"The values of {named(skewed, 3)} are skewed, so their tests and limits are rough."


def highlights(view: TrialView) -> Iterator[tuple[str, str]]:
    model = view.model
    if not view.has_entries:
        return
    if view.is_factorial:
        for column in view.labels.treatments:
            if view.tests[column]["significant"]:
                yield _tile(view, column)
    elif model["entries_differ"]:
        best = view.ranked.row(0, named=True)
        yield best["entry"], f"has the {view.best_end} mean, at {view.number(best['estimate'])}"
        if not model["transform"]:
            yield view.number(model["lsd"]), "least significant difference"
    if model["cv"] is not None and not view.labels.unreplicated:
        yield f"{model['cv']:.1f}%", "coefficient of variation"


def in_brief(view: TrialView) -> str:
    """One sentence, for a report on several trials or traits."""
    if not view.has_entries or (view.is_factorial and view.labels.unreplicated):
        return findings(view)[0]
    if view.is_factorial:
        return _treatments_in_brief(view)
    model = view.model
    sentence = f"{set_off(view.ranked['entry'][0])} ranks first, {first_place(view)}"
    if model["entries_differ"] is False:
        return f"{sentence}, but the {view.tested} are not shown to differ ({_p(model)})."
    if model["lsd"] and not model["transform"]:
        return f"{sentence}; the least significant difference is {view.number(model['lsd'])}."
    return f"{sentence}."


def first_place(view: TrialView) -> str:
    return f"with the {view.best_end} mean ({view.number(view.ranked['estimate'][0])})"


def over_all(views: Sequence[TrialView], noun: str) -> Iterator[str]:
    """What more trials or traits than can be told singly have in common."""
    first = views[0]
    for column in first.labels.treatments if first.has_entries else ():
        shown = sum(bool(view.tests[column]["significant"]) for view in views)
        yield f"The {first.levels_of(column)} differ in {shown} of {len(views)} {noun}."
    if gains := [view.model["precision"] for view in views if view.has_trend and view.has_entries]:
        lost = f", and cost precision in {gains.count('lost')}" if "lost" in gains else ""
        yield f"Taking out the trend gained precision in {gains.count('gained')} {noun}{lost}."


def against_checks(view: TrialView) -> Iterator[str]:
    if not view.has_verdicts_on_checks:
        return
    ahead, side = (
        view.candidates.filter("beats_checks")["entry"],
        "lower" if view.labels.lower_is_better else "higher",
    )
    who = f": {named(ahead, MOST_NAMED)}" if len(ahead) else ""
    yield (
        f"{len(ahead) or 'None'} of {counted(view.candidates.height, 'entry', 'entries')} "
        f"{'are' if len(ahead) > 1 else 'is'} clearly {side} than "
        f"{'the average check' if len(view.checks) > 1 else 'the check'}{who}."
    )


def effect(view: TrialView, column: str) -> str:
    """Of one treatment, without a full stop."""
    means = view.means_of(column)
    if not view.tests[column]["significant"]:
        return f"The {view.levels_of(column)} are not shown to differ in {view.subject}"
    if doses := view.labels.doses.get(column):
        steps = means["estimate"].diff().drop_nulls()
        if (steps > 0).all() or (steps < 0).all():
            first, last = (view.number(means["estimate"][end]) for end in (0, -1))
            better = " (lower is better)" if view.labels.lower_is_better else ""
            return (
                f"As {view.called(column)} goes from {plain(doses[0])} to {plain(doses[-1])}, "
                f"{view.subject}{better} {'rises' if steps[0] > 0 else 'falls'} from {first} to "
                f"{last}"
            )
    best = means.sort("rank").row(0, named=True)
    return (
        f"Of the {view.levels_of(column)}, {set_off(best['level'])} has the {view.best_end} "
        f"{view.subject}, at {view.number(best['estimate'])}"
    )


def _tile(view: TrialView, column: str) -> tuple[str, str]:
    """The best dose that was tried is no optimum, so a dose gives its whole effect."""
    means, name = view.means_of(column), view.called(column)
    if doses := view.labels.doses.get(column):
        change = means["estimate"][-1] - means["estimate"][0]
        span = f"{view.subject}, as {name} goes from {plain(doses[0])} to {plain(doses[-1])}"
        return f"{'+' if change > 0 else ''}{view.number(change)}", span
    return means.sort("rank")["level"][0], f"is the {name} with the {view.best_end} {view.subject}"


def _p(test: Mapping[str, Any]) -> str:
    return p_is(test["p_value"])


def _treatments(view: TrialView) -> list[str]:
    """What was shown comes first."""
    if view.labels.unreplicated:
        return [_best(view)]
    said = [*_control(view), *_effects(view), *_interactions(view), *_bends(view)]
    return [sentence for _, sentence in sorted(said, key=lambda found: not found[0])]


def _control(view: TrialView) -> Iterator[tuple[bool, str]]:
    if view.labels.controls:
        test, means = view.tests[CONTROL], view.means_of(CONTROL)
        *own, rest = map(view.number, means["estimate"])
        verb = "differs" if test["significant"] else "is not shown to differ"
        who = f"{named(view.labels.controls)}, at {listed(own)}"
        yield (
            test["significant"],
            f"The control, {who}, {verb} from the rest, at {rest} ({_p(test)}).",
        )


def _effects(view: TrialView) -> Iterator[tuple[bool, str]]:
    for column in view.labels.treatments:
        test = view.tests[column]
        yield test["significant"], f"{effect(view, column)} ({_p(test)})."


def _interactions(view: TrialView) -> Iterator[tuple[bool, str]]:
    names = view.labels.treatments
    for first, second in combinations(names, 2):
        if test := view.tests.get(f"{first}:{second}", {}):
            depends = "depends" if test["significant"] else "is not shown to depend"
            said = f"The effect of {view.called(second)} {depends} on {view.called(first)}"
            yield test["significant"], f"{said} ({_p(test)})."
    if view.factors and view.tests.get(":".join(names), {}).get("significant"):
        best = view.means_of(*names).sort("rank").row(0, named=True)
        said = f"The combination {set_off(best['level'])} has the {view.best_end} {view.subject}"
        yield True, f"{said}, at {view.number(best['estimate'])}."


def _bends(view: TrialView) -> Iterator[tuple[bool, str]]:
    for column in view.labels.doses:
        line, bend = (view.tests[f"{column}: degree {degree}"] for degree in (1, 2))
        if bend["significant"] or line["significant"]:
            shape = "is curved" if bend["significant"] else "is not shown to bend"
            yield (
                bend["significant"],
                f"The response to {view.called(column)} {shape} ({_p(bend)}).",
            )


def _treatments_in_brief(view: TrialView) -> str:
    """The clearest effect, and which others were shown."""
    columns, tests = list(view.labels.treatments), view.tests
    shown = sorted(
        (c for c in columns if tests[c]["significant"]), key=lambda c: tests[c]["p_value"]
    )
    others = list(map(view.called, shown[1:]))
    if any(tests.get(":".join(pair), {}).get("significant") for pair in combinations(columns, 2)):
        others.append("the combination")
    if not shown and (others or view.labels.controls):
        return _treatments(view)[0]
    if not shown:
        names = listed(map(view.called, columns), joiner="or")
        return f"No effect of {names} on {view.subject} is shown."
    too = f"; {listed(others)} {'matter' if len(others) > 1 else 'matters'} too" if others else ""
    unshown = listed((view.called(c) for c in columns if c not in shown), joiner="or")
    rest = f" No overall effect of {unshown} is shown." if unshown else ""
    return f"{effect(view, shown[0])} ({_p(tests[shown[0]])}){too}.{rest}"


def _best(view: TrialView) -> str:
    best, *next_best = view.ranked.head(3).iter_rows(named=True)
    others = listed(
        f"{set_off(row['entry'])} ({view.number(row['estimate'])})" for row in next_best
    )
    return (
        f"{set_off(best['entry'])} has the {view.best_end} adjusted {view.subject} "
        f"({view.number(best['estimate'])}), followed by {others}."
    )


def _test(view: TrialView) -> Iterator[str]:
    model = view.model
    if model["entries_differ"] is False:
        yield f"The {view.tested} are not shown to differ ({_p(model)}): their order may be chance."
    elif model["entries_differ"]:
        close = int(view.ranked["near_best"].sum()) - 1
        within = "1 other is" if close == 1 else f"{close:,} others are" if close else "no other is"
        # On another scale, its size in the trait's units changes with the mean.
        size = "" if model["transform"] else f" ({view.number(model['lsd'])})"
        yield (
            f"The {view.tested} differ ({_p(model)}), and {within} within the least significant "
            f"difference{size} of the {view.best_end}."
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
        f"The field accounts for {view.model['r_squared']:.0%} of the variation in "
        f"{view.subject}, and its best and worst ground differ by {reach}."
    )
