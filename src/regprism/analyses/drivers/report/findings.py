"""The findings on key drivers, in sentences."""

from typing import Any

import polars as pl

from regprism.analyses.drivers.report.view import Setting, View
from regprism.analyses.survey.report import Outcome
from regprism.analyses.survey.report.findings import clear_differences, role_findings
from regprism.prose import counted, listed, quoted

MOST_NAMED = 3
CHANCE = "The drivers explain no more than chance would, so their ranking means little"


def findings(view: View) -> list[str]:
    if not view.beats_chance:
        return [_fit(view), f"{CHANCE}."]
    said = [_leaders(view), _fix_first(view), _most_room(view), _keep_up(view), _harmful(view)]
    said += [_extremes(view, "low"), _extremes(view, "high")]
    said += [*role_findings(view.tables["roles"]), _fit(view)]
    return [sentence for sentence in said if sentence]


def segment_findings(outcome: Outcome[Setting]) -> list[str]:
    said = [f"{segment_headline(outcome)}."]
    clear = clear_differences(outcome.across("differences"))
    for segment, term, label, apart in clear.head(5)["segment", "term", "label", "estimate"].rows():
        share = outcome.segments[segment].table("importance").filter(term=term)["share"][0]
        said.append(
            f'"{label}" matters {"more" if apart > 0 else "less"} in "{segment}": {share:.0%}, '
            f"against {share - apart:.0%} for the rest."
        )
    return said


def segment_headline(outcome: Outcome[Setting]) -> str:
    differences = outcome.across("differences")
    if not differences["p_value"].count():
        return "The segments' shares were not tested against each other"
    if count := clear_differences(differences)["term"].n_unique():
        return f"The importance of {counted(count, 'driver')} differs clearly between the segments"
    return "No driver's importance differs clearly between the segments"


def leader_headline(view: View) -> str:
    if not view.beats_chance:
        return CHANCE
    top = view.ranked.filter(rank=1)
    if top.height > 1:
        return f"{quoted(top['label'], most=2)} matter most, with {top['share'][0]:.0%} each"
    leads = "ranks first" if (top["rank_upper"][0] or 1) > 1 else "matters most"
    return f'"{top["label"][0]}" {leads}, with {top["share"][0]:.0%} of what is explained'


def priority_headline(view: View) -> str:
    first = view.with_priority("fix first")
    if not view.beats_chance:
        return "Importance and current score"
    if first.is_empty():
        return "No driver is both clearly important and among the lower scorers"
    return f'Fix "{first["label"][0]}" first'


def extremes_headline(view: View, end: str) -> str:
    key = view.extremes(end).filter("key")
    kind, verb = ("dissatisfier", "poorly") if end == "low" else ("enhancer", "highly")
    if key.is_empty() or not view.beats_chance:
        return f"No driver stands out as a key {kind}"
    which = f'"{key["label"][0]}"' if key.height == 1 else f"at least one key {kind}"
    return f"{key['cumulative_reach'][-1]:.0%} of {view.setting.people(end)} rate {which} {verb}"


def _fit(view: View) -> str:
    model = view.tables["model"].row(0, named=True)
    controls = [driver for driver in view.setting.recipe.drivers if driver.control]
    added = model["r_squared_drivers"]
    said = f"Together the drivers account for {added:.0%} of the variation in the outcome"
    if controls:
        held = model["r_squared"] - added
        said += f", on top of the {held:.0%} for {quoted((d.label for d in controls), most=3)}"
    return f"{said} (R²). These are associations, not proof of cause."


def _leaders(view: View) -> str:
    rest = view.ranked.filter(pl.col("rank") > 1).head(MOST_NAMED - 1)
    followers = listed(f'"{label}" ({share:.0%})' for label, share in rest["label", "share"].rows())
    said = leader_headline(view) + (f", followed by {followers}." if followers else ".")
    if not (view.has_intervals and followers):
        return said
    rivals = view.ranked.filter(pl.col("rank") > 1, rank_lower=1)["label"]
    if len(rivals):
        return f"{said} The lead is not certain: {quoted(rivals, 2, 'or')} could also be first."
    return f"{said} The lead is clear." if view.ranked["rank_upper"][0] == 1 else said


def _fix_first(view: View) -> str:
    first = view.with_priority("fix first")
    if first.is_empty():
        return f"{priority_headline(view)}." if view.scored.height > 1 else ""
    named = listed((_standing(row) for row in first.iter_rows(named=True)), MOST_NAMED)
    return f"Fix first, as important and among the lower scorers: {named}."


def _most_room(view: View) -> str:
    """A driver can matter so much that it has the most to give despite a good score."""
    important = view.with_priority("fix first", "keep up")
    if view.scored.height < 2 or important.is_empty() or important["priority"][0] == "fix first":
        return ""
    most = _standing(important.row(0, named=True))
    return f"Though it is not among the lower scorers, {most} has the most room for gain."


def _keep_up(view: View) -> str:
    strong = view.with_priority("fix first", "keep up")[1:].filter(priority="keep up").sort("rank")
    if strong.is_empty():
        return ""
    return f"Keep up, as important and scoring well: {quoted(strong['label'], most=MOST_NAMED)}."


def _standing(row: dict[str, Any]) -> str:
    details = [f"{row['share']:.0%} share"]
    if row["mean"] is not None:
        digits = ".2f" if 0.1 <= abs(row["mean"]) < 1000 else ".4g"
        details.append(f"mean {row['mean']:{digits}}")
    details += ["lower is better"] * (row["sign"] == -1)
    return f'"{row["label"]}" ({", ".join(details)})'


def _harmful(view: View) -> str:
    notable = pl.col("share_lower") > 0 if view.has_intervals else pl.col("share") > 0.01
    harmful = view.scored.filter(notable, sign=-1)["label"]
    if harmful.is_empty():
        return ""
    return (
        f"Higher values of {quoted(harmful, most=4)} go with a lower outcome, so there a low mean "
        "counts as a good score."
    )


def _extremes(view: View, end: str) -> str:
    key = view.extremes(end).filter("key")
    if key.is_empty():
        return ""
    kind, verb = ("dissatisfier", "poorly") if end == "low" else ("enhancer", "highly")
    which = "it" if key.height == 1 else "at least one of them"
    return (
        f"Key {kind}{'s' * (key.height > 1)}: {quoted(key['label'], most=4)}. "
        f"{key['cumulative_reach'][-1]:.0%} of {view.setting.people(end)} rate {which} {verb}, "
        f"against {key['cumulative_noise'][-1]:.0%} of the rest."
    )
