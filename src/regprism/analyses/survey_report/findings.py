"""Sentences that the reports on surveys share."""

from collections.abc import Iterable
from typing import Any

import polars as pl

from regprism.analyses.survey_report.parts import OutcomeParts
from regprism.prose import counted, listed, set_off

ROLES = {
    "must-have": "avoiding bad ratings than to earning top ones",
    "delighter": "earning top ratings than to avoiding bad ones",
}
ROLE_KEY = (
    "A must-have is tied more to avoiding bad ratings, and a delighter to earning top ones. Steady "
    "means that neither was shown; unclear, that the link is too weak to place."
)
ARROW_KEY = "▲ ▼ clearly higher or lower than among everyone else."
ESTIMATES = "Gains are estimates from how answers go together, not promises."
NO_PROOF = "The results show how answers go together. They do not prove cause."
MOST_NAMED, MOST_LETTERS = 3, 70  # in one sentence's list of names
MOST_OFFERED, OFFERED_LETTERS = 20, 180  # in the base, which must fit a slide
SMALL_BASE, LITTLE_EXPLAINED = 150, 0.15


def named(labels: Iterable[str], joiner: str = "and") -> str:
    """As many as keep a sentence short, and a count of the rest."""
    return _within(labels, MOST_NAMED, MOST_LETTERS, joiner)


def _within(labels: Iterable[str], most: int, letters: int, joiner: str = "and") -> str:
    names = list(map(set_off, labels))
    while most > 1 and len(listed(names, most)) > letters:
        most -= 1
    return listed(names, most, joiner)


def first_few(labels: Iterable[str], letters: int = MOST_LETTERS) -> list[str]:
    """As many as keep a sentence short, set off, for one that counts the rest in its own way."""
    names = list(map(set_off, labels))
    names = names[: MOST_NAMED + (len(names) == MOST_NAMED + 1)]
    while len(names) > 1 and len(listed(names)) > letters:
        names.pop()
    return names


def agreeing(names: pl.Series, one: str, several: str) -> str:
    """The names with their verb, or nothing if there are none."""
    return f"{named(names)} {one if len(names) == 1 else several}" if len(names) else ""


def scope(outcome: OutcomeParts[Any], of_outcomes: int = 1) -> str:
    outline = outcome.labels.outline
    drivers = counted(sum(not driver.control for driver in outline.drivers), "driver")
    said = counted(_on_the_topline(outcome.model), "response")
    said += f", weighted, on {drivers}" if outline.weighted else f" on {drivers}"
    if of_outcomes > 1:
        said += f" and {of_outcomes} outcomes"
    if outcome.segments:
        said += f", {'overall and ' if outcome.everyone else ''}by {set_off(outcome.by)}"
    return f"{said}."


def base(outcome: OutcomeParts[Any]) -> list[str]:
    """Who counts, and how."""
    model, outline = outcome.model, outcome.labels.outline
    n, fitted = _on_the_topline(model), int(model["n"].sum())
    dropped = fitted + int(model["n_dropped"].sum()) - n
    said = f"The base is {counted(n, 'response')}"
    if dropped:
        said = f"The base is the {n:,} of {n + dropped:,} responses that have the answers needed"
    if fitted < n:
        said += f". What drives the score is found among the {fitted:,} who answered every driver"
    if outline.weighted and "n_effective" in model.columns:
        said += f"; weighted, they count for about {model['n_effective'].sum():,.0f}"
    sentences = [f"{said}."]
    if model["imputations"][0]:
        sentences.append("Skipped answers were estimated from the same person's other answers.")
    if outline.offered:
        others = _within(outline.offered, MOST_OFFERED, OFFERED_LETTERS)
        sentences.append(f"Questions that were not analysed include {others}.")
    design = ", allowing for the sample's design" if outline.has_design else ""
    sure = f"{100 * outcome.labels.confidence:g}%"
    return [*sentences, f"A result is called clear when it holds with {sure} confidence{design}."]


def _on_the_topline(model: pl.DataFrame) -> int:
    return int(model["n_topline" if "n_topline" in model.columns else "n"].sum())


def caveats(outcome: OutcomeParts[Any]) -> list[str]:
    if not outcome.everyone:
        return ["The segments could not be analysed together, so there is no overall result."]
    model, said = outcome.model.row(0, named=True), []
    if model["n_effective"] < SMALL_BASE:
        said.append(f"With {counted(model['n'], 'response')}, only large differences can be seen.")
    if (model["r_squared"] or 0) < LITTLE_EXPLAINED:
        said.append(
            f"These drivers explain only {model['r_squared'] or 0:.0%} of why people's answers "
            "differ. Most of it lies elsewhere."
        )
    return said


def explained(share: float | None) -> str:
    return f"Together the drivers explain {share or 0:.0%} of why people's answers differ."


def role_findings(roles: pl.DataFrame) -> list[str]:
    """Only those that were shown."""
    return [
        f"{agreeing(names, f'is a {role}', f'are {role}s')}: tied more to {meaning}."
        for role, meaning in ROLES.items()
        if len(names := roles.filter(role=role)["label"])
    ]


def no_roles(roles: pl.DataFrame) -> str:
    if not roles["role"].count() or role_findings(roles):
        return ""
    return "No driver was shown to be a must-have or a delighter."


def clear_differences(outcome: OutcomeParts[Any]) -> pl.DataFrame:
    return clearest_first(outcome, "differences", pl.col("estimate"))


def clearest_first(outcome: OutcomeParts[Any], table: str, preferred: pl.Expr) -> pl.DataFrame:
    """The segments' clear rows. Of just two segments, the one where `preferred` is higher."""
    clear = outcome.across(table).filter("clear")
    if len(outcome.segments) == 2:  # each is the other's rest: tell it once
        clear = clear.sort(preferred, descending=True).unique("term", keep="first")
    return clear.sort("p_value", "term", "segment")


def segments_differ(outcome: OutcomeParts[Any]) -> str:
    """A headline on whether drivers matter more in some segments than in others."""
    by, clear = set_off(outcome.by), clear_differences(outcome)
    if not outcome.across("differences")["p_value"].count():
        return f"What matters was not tested for differences by {by}"
    if clear.is_empty():
        return f"What matters was not shown to differ by {by}"
    labels = clear["label"].unique(maintain_order=True)
    return f"How much {agreeing(labels, 'matters', 'matter')} differs by {by}"
