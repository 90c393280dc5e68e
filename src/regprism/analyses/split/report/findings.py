"""The split's findings, in sentences."""

import math
from collections.abc import Mapping
from itertools import pairwise
from typing import Any

import polars as pl

from regprism.analyses.survey_report.findings import (
    agreeing,
    clear_differences,
    explained,
    first_few,
    named,
    no_roles,
    segments_differ,
)
from regprism.analyses.survey_report.labels import SurveyLabels
from regprism.analyses.survey_report.metric import MetricWording, number
from regprism.analyses.survey_report.parts import OutcomeParts, grid, once, roles_told, shown
from regprism.prose import listed, set_off
from regprism.runner import Part

MOST_PLACED = 3  # drivers, in the answer
MOST_REPEATED = 30  # letters of the outcome's name, which the title has given
NO_GAIN = "That compares people; it is not what a fix would gain."
FRACTIONS = {
    1 / 10: "About a tenth",
    1 / 5: "About a fifth",
    1 / 4: "About a quarter",
    1 / 3: "About a third",
    2 / 5: "About two fifths",
    1 / 2: "About half",
    2 / 3: "About two thirds",
    3 / 4: "About three quarters",
    9 / 10: "Nearly all",
    1: "About all",
}


@once
def ranked(part: Part[SurveyLabels]) -> pl.DataFrame:
    """The estimable terms, clearest first. `row` is each one's place in a grid."""
    return shown(part, "coefficients").with_row_index("row").drop_nulls("rank").sort("rank")


def step_names(labels: SurveyLabels) -> list[str]:
    levels = labels.outline.levels.names
    return [f"{low} to {high}" for low, high in pairwise(levels)]


def sides(labels: SurveyLabels) -> list[str]:
    """The levels below and above each cut in turn, as in "1", "2-5", "1-2", "3-5"..."""
    levels = labels.outline.levels
    cuts = range(len(levels) - 1)
    return [side for cut in cuts for side in (levels.span(0, cut), levels.span(cut + 1, -1))]


def topline(part: Part[SurveyLabels]) -> str:
    model = part.table("model")
    if "nps" in model.columns:
        return f"NPS is {round(model['nps'][0])}."
    return MetricWording.of(part).stated(model["mean"][0])


def clearest(part: Part[SurveyLabels]) -> str:
    terms = ranked(part)
    names = terms.filter("clear")["label"]
    if len(few := first_few(names)) < len(names):
        return f"{len(names)} drivers have clear links of their own, among them {listed(few)}."
    if len(names):
        return f"{agreeing(names, 'has a clear link of its', 'have clear links of their')} own."
    if len(names := terms.filter("significant")["label"]):
        return f"{named(names)} may matter, but among so many drivers that could be chance."
    return "With the other drivers held equal, none was shown to have a link of its own."


def comparing(part: Part[SurveyLabels], term: str, label: str) -> str:
    """The people whom a term's coefficient sets against the others."""
    driver = next((d for d in part.labels.outline.drivers if d.name == term), None)
    if driver is None or driver.categories:
        return f"People in {set_off(label)}"
    if driver.meaning.kind == "rating":
        return f"People who rate {set_off(label)} one point higher"
    if answers := driver.meaning.answers:
        return f"People who answer {set_off(answers[max(answers)])} to {set_off(label)}"
    return f"People with one unit more of {set_off(label)}"


def effect(part: Part[SurveyLabels]) -> str:
    """Of the clearest driver. It compares people, unlike the gains of `drivers`, and says so."""
    for term, label, estimate in ranked(part).filter("clear")["term", "label", "estimate"].rows():
        wording = MetricWording.of(part)
        size, higher = wording.amount(estimate), estimate * wording.unit > 0
        result = f"score {size} {'higher' if higher else 'lower'}"
        if len(part.labels.outcome) <= MOST_REPEATED:
            result += f" on {set_off(part.labels.outcome)}"
        if wording.box:
            answer = part.labels.saying(*wording.box)
            result = f"are {size} {'more' if higher else 'less'} often among those who {answer}"
        return f"{comparing(part, term, label)} {result}, all else equal. {NO_GAIN}"
    return ""


@once
def placed(part: Part[SurveyLabels]) -> pl.DataFrame:
    """The largest step of each driver that has one, clearest driver first. `step` is its place."""
    steps = part.table("steps").with_columns(step=pl.int_range(pl.len()).over("term"))
    own = steps.filter("largest").select("term", "step", "share", "share_at_least", "leads")
    return ranked(part).join(own, "term", maintain_order="left")


def told(part: Part[SurveyLabels], most: int = MOST_PLACED) -> list[dict[str, Any]]:
    """The clearest few, led by the one that acts most in one place."""
    return placed(part).head(most).sort("share", descending=True, maintain_order=True).to_dicts()


def where(labels: SurveyLabels, step: Mapping[str, Any]) -> str:
    """A headline on one row of `placed`."""
    size = FRACTIONS[min(FRACTIONS, key=lambda fraction: abs(fraction - step["share"]))]
    move = _move(labels, step["step"], upward=step["estimate"] > 0)
    return f"{size} of the effect of {set_off(step['label'])} comes from {move}"


def places(part: Part[SurveyLabels], most: int = MOST_PLACED) -> list[str]:
    """Where the clearest drivers act, each with the least that the errors allow."""
    said = []
    for step in told(part, most):
        least = math.floor(100 * min(step["share_at_least"], 1))
        clearly = ", clearly more than from any other step" if step["leads"] else ""
        said.append(f"{where(part.labels, step)} (at least {least}%){clearly}.")
    return said


def unplaced(part: Part[SurveyLabels]) -> str:
    """Why the answer is not about steps, if it is not."""
    if placed(part).height or not ranked(part)["clear"].any():
        return ""
    if len(part.labels.outline.levels) < 3:
        return "With only two answers to the outcome, there is one step on which to act."
    return "The answers are too few to show where on the scale any driver acts."


def close_calls(part: Part[SurveyLabels]) -> list[str]:
    if all(step["leads"] for step in told(part)):
        return []
    return ["The step named is the driver's largest in this sample; another may be as large."]


def _move(labels: SurveyLabels, step: int, upward: bool) -> str:
    levels = labels.outline.levels
    start, end = levels.each[step : step + 2][:: 1 if upward else -1]
    if levels.nps:
        return f"turning {start.label.lower()} into {end.label.lower()}"
    if start.label and end.label:
        return f"turning {set_off(start.label)} into {set_off(end.label)}"
    if start.name.isdecimal() and end.name.isdecimal():
        return f"turning {start.name}s into {end.name}s"
    return f"moving people from {start.name} to {end.name}"


def further(part: Part[SurveyLabels]) -> list[str]:
    fit = explained(part.table("model")["r_squared"][0])
    return [clearest(part), fit, no_roles(roles_told(part)), _signs(part)]


def by_segment(outcome: OutcomeParts[SurveyLabels]) -> list[str]:
    return [f"{segments_differ(outcome)}."] + [
        f"In {outcome.segment(row['segment'])}, the effect of {set_off(row['label'])} is "
        f"{number(abs(row['estimate']))} {'higher' if row['estimate'] > 0 else 'lower'} than "
        "elsewhere."
        for row in clear_differences(outcome).head(5).iter_rows(named=True)
    ]


def overlap(outcome: OutcomeParts[SurveyLabels]) -> list[str]:
    tangled = ranked(outcome.first).filter("unstable")["label"]
    if tangled.is_empty():
        return []
    return [f"The separate effect of {named(tangled, 'or')} is hard to tell from other drivers'."]


def _signs(part: Part[SurveyLabels]) -> str:
    """The paper's question: where on the scale can all the coefficients be believed?"""
    terms, levels = ranked(part), part.labels.outline.levels.names
    if terms.is_empty():
        return ""
    at_level, at_side = (
        (grid(part, table, "sign_agrees")[terms["row"].to_numpy()] == 1).all(axis=0)
        for table in ("parts", "cuts")
    )
    agreeing = [
        *zip(levels, at_level, strict=False),
        *zip(sides(part.labels), at_side, strict=True),
    ]
    places = list(dict.fromkeys(name for name, agrees in agreeing if agrees))
    opening = "Every coefficient has the sign of its driver's own correlation with the outcome."
    if len(against := terms.filter(sign_agrees=False)["label"]):
        opening = (
            f"For {named(against)} the coefficient has the opposite sign to the driver's "
            "own correlation with the outcome, as happens when drivers overlap or add little."
        )
    if not places:
        return f"{opening} At no level or side of a cut do all the parts have those signs."
    where = f"{'levels' if len(places) > 1 else 'level'} {listed(places, most=5)}"
    return f"{opening} At {where} all the parts have the sign of those correlations."
