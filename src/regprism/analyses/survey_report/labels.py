"""A report's material: the tables by outcome and segment, and the words for what they hold."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import wraps
from typing import Any, Generic, TypeVar, cast

import numpy as np
import polars as pl

from regprism.outline import Metric, Outline
from regprism.prose import listed, plain
from regprism.runner import EVERYONE, Key, Part, Parts

MOST_IN_DETAIL = 12  # segments that get tables of their own
MOST_LETTERS = 50  # of the outcome's own words
_YES, _NO = {"yes", "y", "true"}, {"no", "n", "false"}
_QUESTION = re.compile(
    r"(?i)(?:\w*\d\W+)?(?:(do|did|have|are|were|can|could) you|(would|will)(?: you)?) (.+?)\??"
)
_DEGREE = re.compile(r"(?i)^(very|extremely|completely|strongly|somewhat|fairly|quite|mostly) ")
_SATISFACTION = re.compile(r"(?i)\bsatisf")
_SATISFIED = ("dissatisfied", "dissatisfied", "", "satisfied", "satisfied")
_STATE = re.compile(r"(dis|un)?(satisfied|happy|likely|pleased|confident)")


@dataclass(frozen=True)
class Labels:
    """What a report needs besides the tables."""

    outline: Outline
    role_cuts: tuple[int, int] | None
    confidence: float

    @property
    def outcome(self) -> str:
        label = self.outline.outcome.label.rstrip("?")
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

    def named(self, column: str, *values: str) -> str:
        """Segments or waves in a sentence. A bare code, or a yes, says nothing by itself."""
        bare = all(v.lower() in _YES | _NO or re.fullmatch(r"-?\d{1,3}|\w", v) for v in values)
        return f"{column} {listed(values, 3)}" if bare else listed(values, 3)

    def answers(self, first: int, last: int) -> str:
        """The outcome's levels from one to another, in words if there are words and few."""
        some = self.outline.levels.each[first : last + 1]
        if len(some) <= 2 and all(level.label for level in some):
            return listed((level.label for level in some), joiner="or")
        if len(some) <= 2 and all(level.low == level.high for level in some):
            return listed((level.name for level in some), joiner="or")
        return self.outline.levels.span(first, last)

    def saying(self, first: int, last: int) -> str:
        """What people at those levels do, to follow "those who" or "69%"."""
        answers = self.answers(first, last)
        verb = "answer" if re.search(r"[^\W\d_]", answers.replace(" or ", "")) else "give"
        return self.own_words(first, last) or f"{verb} {answers}"

    def own_words(self, first: int, last: int) -> str:
        """Such as "would not return" or "are satisfied". Empty if the outcome has none."""
        levels = self.outline.levels
        stems = [_DEGREE.sub("", level.label).lower() for level in levels.each]
        if len(levels) == 2 and levels.names == ["0", "1"] and not any(stems):
            stems = ["no", "yes"]
        elif (
            levels.names == list("12345") and not any(stems) and _SATISFACTION.search(self.outcome)
        ):
            stems = list(_SATISFIED[:: -1 if self.outline.outcome.sign < 0 else 1])
        words = set(stems[first : last + 1])
        if levels.nps:
            return f"are {listed(sorted(words), joiner='or')}"
        # "Satisfied" takes in "very satisfied", so it can only stand for both.
        word = min(words) if len(words) == 1 and stems.count(min(words)) == last + 1 - first else ""
        if len(levels) == 2 and word in _YES | _NO:
            return _yes_or_no(self.outcome, self.outline.outcome.question, word in _YES)
        if _STATE.fullmatch(word):
            return f"are {word}"
        return word if word in ("agree", "disagree") else ""


def _yes_or_no(label: str, question: str, yes: bool) -> str:
    """
    >>> _yes_or_no("Return", "3. Would you return?", False), _yes_or_no("Churned", "", True)
    ('would not return', 'have churned')
    """
    for asked in filter(None, map(_QUESTION.fullmatch, (label, question))):
        verb, rest = (asked[1] or asked[2]).lower(), asked[3]
        if not re.search(r"\b(you|your|I|my)\b|[,?]", rest) and len(rest) <= MOST_LETTERS:
            return f"{verb} {rest}".removeprefix("do ") if yes else f"{verb} not {rest}"
    if re.fullmatch(r"[A-Za-z]{3,}[^e]ed", label):
        return f"have {label.lower()}" if yes else f"have not {label.lower()}"
    if re.fullmatch(r"[A-Za-z][a-z ]+(tion|ment|ness|ity|aint|blem)s?", label):
        return f"report {label.lower()}" if yes else f"report no {label.lower()}"
    return f"say {'yes' if yes else 'no'} to {label}".removesuffix(" to outcome")  # as in a grid


@dataclass(frozen=True)
class Figure:
    """How a report speaks of the metric. The mean of two answers is a share."""

    labels: Labels
    metric: Metric

    @classmethod
    def of(cls, part: "Part[Own]") -> "Figure":
        return cls(part.labels, part.labels.outline.metric)

    @property
    def box(self) -> tuple[int, int] | None:
        levels = self.labels.outline.levels
        if self.metric.name == "mean" and len(levels) == 2 and not levels.banded:
            counted = 0 if levels.each[0].label.lower() in _YES else 1
            return counted, counted
        return self.metric.box

    @property
    def name(self) -> str:
        """To head a column or an axis."""
        if self.box:
            return f"Share who {self.labels.saying(*self.box)}"
        return "NPS" if self.metric.name == "nps" else self.labels.outcome

    @property
    def subject(self) -> str:
        """To open a sentence."""
        return f"The share who {self.labels.saying(*self.box)}" if self.box else self.name

    @property
    def object(self) -> str:
        """To stand inside one."""
        return f"t{self.subject[1:]}" if self.box else self.name

    @property
    def unit(self) -> float:
        """Points, for a change of 1 in the tables."""
        if self.metric.name != "mean" or not self.box:
            return 1
        low, high = (level.low for level in self.labels.outline.levels.each)
        return (100 if self.box[0] else -100) / (high - low)

    @property
    def good(self) -> int:
        """The sign of an improvement in the tables."""
        return 1 if self.metric.higher_is_better else -1

    @property
    def defined(self) -> list[str]:
        """A sentence on what is counted, where the words do not say."""
        if self.metric.name == "nps":
            return ["NPS is the share of promoters less the share of detractors."]
        if self.box and self.box[0] < self.box[1] and (words := self.labels.own_words(*self.box)):
            return [f"Those who {words} answered {self.labels.answers(*self.box)}."]
        return []

    def points(self, value: Any) -> Any:
        """A score as it is shown."""
        if self.metric.name != "mean" or not self.box:
            return value
        return (value - self.labels.outline.levels.each[1 - self.box[0]].low) * self.unit

    @property
    def axis(self) -> str:
        if self.box:
            return f"{self.name} (%)"
        return self.name if self.metric.name == "nps" else f"{self.name} (mean)"

    @property
    def change(self) -> str:
        return f"Change in {self.object}" + (" (points)" if self.box else "")

    def score(self, value: float, more: int = 0) -> str:
        """With so many more decimals than usual."""
        if self.box or self.metric.name == "nps":
            return f"{round(self.points(value), more) + 0.0:.{more}f}" + ("%" if self.box else "")
        return f"{value:,.{2 + more}f}" if more else number(value)

    def scores(self, one: float, other: float) -> tuple[str, str]:
        """Two scores, with a decimal more if they would otherwise read alike."""
        more = int(self.score(one) == self.score(other) and one != other)
        return self.score(one, more), self.score(other, more)

    def signed(self, change: float, roughly: bool = False) -> str:
        return ("\u2212" if change * self.unit < 0 else "+") + self.amount(change, roughly)

    def amount(self, change: float, roughly: bool = False) -> str:
        """The size of a change, without its sign."""
        size = abs(change * self.unit)
        if self.metric.name == "mean" and not self.box:
            return number(size)
        return f"{size:.1f} points" if size < (2.95 if roughly else 9.95) else f"{size:.0f} points"

    def stated(self, value: float) -> str:
        if self.box:
            about = "" if self.labels.own_words(*self.box) else f" for {self.labels.outcome}"
            return f"{self.score(value)} {self.labels.saying(*self.box)}{about}."
        if self.metric.name == "nps":
            return f"NPS is {self.score(value)}."
        outcome, levels = self.labels.outline.outcome, self.labels.outline.levels.each
        known = outcome.worded or outcome.ends == (levels[0].low, levels[-1].high)
        ends = outcome.ends if known else None
        scale = f" on a scale of {plain(ends[0])} to {plain(ends[1])}" if ends else ""
        way = ", where lower is better" if self.good < 0 else ""
        return f"{self.name} averages {self.score(value)}{scale}{way}."

    def highlight(self, value: float) -> tuple[str, str]:
        if self.box:
            return self.score(value), self.labels.saying(*self.box).removeprefix("are ")
        return self.score(value), "NPS" if self.metric.name == "nps" else f"{self.name}, on average"


def number(value: float) -> str:
    """
    >>> [number(value) for value in (4.321, 0.0042, 12345.6)]
    ['4.32', '0.0042', '12,346']
    """
    size = abs(value)
    return f"{value:,.0f}" if size >= 100 else f"{value:.2g}" if 0 < size < 0.01 else f"{value:.2f}"


Own = TypeVar("Own", bound=Labels)
View = TypeVar("View", bound=Callable[..., Any])


@dataclass(frozen=True)
class Outcome(Generic[Own]):
    """All that was found for one outcome."""

    labels: Own
    everyone: Part[Own] | None  # None if only the segments could be fitted
    segments: Mapping[str, Part[Own]]  # empty without `by`

    @classmethod
    def each(cls, parts: Parts[Own]) -> "list[Outcome[Own]]":
        outcomes = []
        whole = parts.overall if "segment" in parts.keys else parts
        for name in dict.fromkeys([*(whole.outcomes if whole else ()), *parts.outcomes]):
            everyone = whole.done.get(Key(name, EVERYONE)) if whole else None
            segments = {} if whole is parts else parts.segments_of(name)
            first = next(filter(None, [*segments.values(), everyone]))
            outcomes.append(cls(first.labels, everyone, segments))
        return outcomes

    @property
    def first(self) -> Part[Own]:
        return self.everyone or next(iter(self.segments.values()))

    @property
    def model(self) -> pl.DataFrame:
        """Of everyone, or else of each segment."""
        return self.everyone.table("model") if self.everyone else self.across("model")

    def across(self, table: str) -> pl.DataFrame:
        """The segments' tables of that name, end to end."""
        named = (
            shown(part, table).with_columns(segment=pl.lit(name))
            for name, part in self.segments.items()
        )
        return pl.concat(named, how="diagonal_relaxed")

    @property
    def largest(self) -> dict[str, Part[Own]]:
        """The segments with the most rows, in their usual order."""
        by_size = sorted(self.segments, key=lambda n: -self.segments[n].table("model")["n"][0])
        return {n: part for n, part in self.segments.items() if n in by_size[:MOST_IN_DETAIL]}

    @property
    def by(self) -> str:
        return self.labels.outline.by

    def segment(self, *names: str) -> str:
        return self.labels.named(self.by, *names)


def once(view: View) -> View:
    """Keep a view of a part with the part, as cached_property would: a report asks many times."""

    @wraps(view)
    def kept(part: Part[Any], *arguments: str) -> Any:
        views, key = vars(part).setdefault("views", {}), (view.__module__, view.__name__, arguments)
        if key not in views:
            views[key] = view(part, *arguments)
        return views[key]

    return cast(View, kept)


@once
def shown(part: Part[Own], name: str) -> pl.DataFrame:
    """One of its tables, with names added where two terms share their label."""
    table = part.table(name)
    if "term" not in table.columns or table["term"].n_unique() == table["label"].n_unique():
        return table
    shared = pl.col("term").n_unique().over("label") > 1
    return table.with_columns(
        label=pl.when(shared).then(pl.format("{} ({})", "label", "term")).otherwise("label")
    )


@once
def roles_told(part: Part[Own]) -> pl.DataFrame:
    """The roles of what can be advised on: a trip's length is nobody's must-have."""
    rated = [driver.name for driver in part.labels.outline.drivers if driver.meaning.priority]
    roles = shown(part, "roles")
    return roles.filter(pl.col("term").is_in(rated)) if rated else roles


@once
def grid(part: Part[Own], table: str, column: str = "estimate") -> np.ndarray:
    """One column as terms x that table's levels, cuts or sides."""
    tidy = part.table(table)
    return tidy[column].cast(pl.Float64).to_numpy().reshape(tidy["term"].n_unique(), -1)
