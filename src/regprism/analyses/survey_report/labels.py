"""The words for a survey's outcome, its answers and its segments."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar

from regprism import words
from regprism.outline import Outline
from regprism.prose import listed, set_off

Spelling = Callable[[str], str]  # `set_off` in a sentence, and `str` in a table or on an axis

_DEGREES = ("somewhat", "moderately", "quite", "very", "extremely")  # keys of `words`
_STATES = ("dissatisfied", "satisfied", "unlikely", "likely")  # likewise: what people can be
_SATISFIED = ("dissatisfied", "dissatisfied", "", "satisfied", "satisfied")  # said of a bare 1 to 5


@dataclass(frozen=True)
class SurveyLabels:
    """What a report needs besides the tables."""

    outline: Outline
    role_cuts: tuple[int, int] | None
    confidence: float

    @property
    def outcome(self) -> str:
        label = self.outline.outcome.label.rstrip("?.: \N{NO-BREAK SPACE}")
        nameless = label == "outcome" and self.outline.outcome.kind == "rating"  # as in a grid
        return "Overall rating" if nameless else label

    @property
    def key(self) -> dict[str, str]:
        """The full questions, by their short labels."""
        meanings = [self.outline.outcome, *(driver.meaning for driver in self.outline.drivers)]
        return {each.label: each.question or each.label for each in meanings}

    @property
    def interval(self) -> str:
        return f"{100 * self.confidence:g}% interval"

    @property
    def role_ends(self) -> tuple[str, str]:
        assert self.role_cuts
        bad, good = self.role_cuts
        return (
            f"avoiding {self.answers(*self.beyond(bad, 'low'))}",
            f"reaching {self.answers(*self.beyond(good, 'high'))}",
        )

    def beyond(self, cut: int, end: str) -> tuple[int, int]:
        """The first and last level from a cut to the bad ("low") or the good ("high") end."""
        below = (end == "low") == (self.outline.outcome.sign >= 0)
        return (0, cut) if below else (cut + 1, len(self.outline.levels) - 1)

    def named(self, column: str, *values: str, spell: Spelling = set_off) -> str:
        """Segments or waves. A bare code, or a yes, says nothing by itself."""
        if all(re.fullmatch(r"-?\d{1,3}|[A-Za-z]", v) or words.yes_no([v]) for v in values):
            return f"{spell(column)} {listed(values, 3)}"
        return listed(map(spell, values), 3)

    def answers(self, first: int, last: int, spell: Spelling = str) -> str:
        """The outcome's levels from one to another, in words if there are words and few."""
        some = self.outline.levels.each[first : last + 1]
        if len(some) <= 2 and all(level.label for level in some):
            return listed((spell(level.label) for level in some), joiner="or")
        if len(some) <= 2 and all(level.low == level.high for level in some):
            return listed((level.name for level in some), joiner="or")
        return self.outline.levels.span(first, last)

    def saying(self, first: int, last: int) -> str:
        """What people at those levels do, to follow "those who" or "69%"."""
        answers = self.answers(first, last, set_off)
        verb = "answer" if re.search(r"[^\W\d_]", answers.replace(" or ", "")) else "give"
        return self.own_words(first, last) or f"{verb} {answers}"

    def own_words(self, first: int, last: int) -> str:
        """Such as "have churned" or "are satisfied". Empty if the outcome has none."""
        levels = self.outline.levels
        stems = [_without_degree(level.label.lower()) for level in levels.each]
        if levels.names == ["0", "1"] and not any(stems):
            stems = ["no", "yes"]
        elif levels.names == list("12345") and not any(stems) and self._is_satisfaction:
            stems = list(_SATISFIED[:: -1 if self.outline.outcome.sign < 0 else 1])
        own = set(stems[first : last + 1])
        if levels.nps:
            return f"are {listed(sorted(own), joiner='or')}"
        # "Satisfied" takes in "very satisfied", so it can only stand for both.
        word = min(own) if len(own) == 1 and stems.count(min(own)) == last + 1 - first else ""
        if len(levels) == 2 and words.ENGLISH.says(word, "yes", "no"):
            return _yes_or_no(self.outcome, words.ENGLISH.says(word, "yes"))
        if words.ENGLISH.says(word, *_STATES) and word.endswith(("ed", "py", "ly")):  # no noun
            return f"are {word}"
        verbs = (words.ENGLISH.phrases(key)[0] for key in ("agree", "disagree"))
        return word if word in verbs else ""

    @property
    def _is_satisfaction(self) -> bool:
        return words.ENGLISH.mentions(self.outcome, "satisfaction")


Own = TypeVar("Own", bound=SurveyLabels)


def _without_degree(answer: str) -> str:
    degree, _, rest = answer.partition(" ")
    return rest if rest and words.ENGLISH.says(degree, *_DEGREES) else answer


def _yes_or_no(label: str, yes: bool) -> str:
    """
    >>> _yes_or_no("Churned", True), _yes_or_no("Would you return", False)
    ('have churned', 'say no to “Would you return”')
    """
    if re.fullmatch(r"[A-Za-z]{3,}[^e]ed", label):
        return f"have {label.lower()}" if yes else f"have not {label.lower()}"
    if re.fullmatch(r"([A-Za-z]+ )?[A-Za-z]+(tion|ment|ness|ity|aint|blem)s?", label):
        return f"report {label.lower()}" if yes else f"report no {label.lower()}"
    answer = f"say {'yes' if yes else 'no'}"
    return answer if label == "outcome" else f"{answer} to {set_off(label)}"  # a grid's has no name
