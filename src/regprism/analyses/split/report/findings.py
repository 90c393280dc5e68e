"""The split's findings, in sentences."""

from itertools import pairwise

import polars as pl

from regprism.analyses.survey_report.findings import (
    agreeing,
    clear_differences,
    explained,
    named,
    no_roles,
    role_findings,
    segments_differ,
)
from regprism.analyses.survey_report.labels import SurveyLabels
from regprism.analyses.survey_report.metric import MetricWording, number
from regprism.analyses.survey_report.parts import OutcomeParts, grid, once, roles_told, shown
from regprism.prose import listed
from regprism.runner import Part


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
    if len(names := terms.filter("clear")["label"]):
        return f"{agreeing(names, 'has a clear link of its', 'have clear links of their')} own."
    if len(names := terms.filter("significant")["label"]):
        return f"{named(names)} may matter, but among so many drivers that could be chance."
    return "With the other drivers held equal, none was shown to have a link of its own."


def more_of(part: Part[SurveyLabels], term: str, label: str) -> str:
    """A term's unit, as the start of a sentence."""
    kinds = {d.name: d.meaning.kind for d in part.labels.outline.drivers if not d.categories}
    if kinds.get(term) in ("rating", "quantity"):
        return f"One {'point' if kinds[term] == 'rating' else 'unit'} more on {label}"
    answers = next((d.meaning.answers for d in part.labels.outline.drivers if d.name == term), {})
    return f"{answers[max(answers)]} on {label}" if answers else label


def effect(part: Part[SurveyLabels]) -> str:
    """Of the clearest driver."""
    for term, label, estimate in ranked(part).filter("clear")["term", "label", "estimate"].rows():
        wording = MetricWording.of(part)
        way = "rise" if estimate * wording.unit > 0 else "fall"
        size = f"a {way} of {wording.amount(estimate)} in {wording.object}"
        return f"{more_of(part, term, label)} goes with {size}, other things equal."
    return ""


def leading_step(part: Part[SurveyLabels]) -> str:
    """A headline on where one of the clearest drivers acts, or nothing if that was not shown."""
    names, leads = step_names(part.labels), grid(part, "steps", "leads") == 1
    for row, label in ranked(part).filter("clear")["row", "label"].rows():
        if leads[row].any():
            return f"{label} acts most on the step from {names[leads[row].argmax()]}"
    return ""


def closing(part: Part[SurveyLabels]) -> list[str]:
    """What fills the answer, if there is room."""
    step = leading_step(part)
    return [
        *role_findings(roles_told(part)),
        f"{step}." if step else "",
        explained(part.table("model")["r_squared"][0]),
    ]


def further(part: Part[SurveyLabels]) -> list[str]:
    return [no_roles(roles_told(part)), _signs(part)]


def by_segment(outcome: OutcomeParts[SurveyLabels]) -> list[str]:
    return [f"{segments_differ(outcome)}."] + [
        f"In {outcome.segment(row['segment'])}, the coefficient of {row['label']} is "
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
