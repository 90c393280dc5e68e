"""The analyses as questions in plain words, and the options that most users of each will need."""

from collections.abc import Mapping
from dataclasses import dataclass


@dataclass(frozen=True)
class Question:
    words: str
    domain: str
    asks: Mapping[str, str]  # options, each with a hint. The others are folded away.


@dataclass(frozen=True)
class Example:
    title: str
    description: str
    analysis: str


SURVEYS, TRIALS, CURVES = "Surveys", "Trials", "Curves"

_SURVEY = {
    "y": "What you want to explain, such as overall satisfaction.",
    "x": "Leave it empty for those that are ticked under Review.",
}
_GROUPS = {"by": "Such as region. Everyone together comes first.", "weights": "", "where": ""}
_TRIAL = {"y": "What was measured, such as yield.", "entry": "The variety, line or treatment."}
_FIELD = {
    "row": "Leave it empty if there is no map.",
    "col": "",
    "block": "Then any blocks within them.",
    "checks": "The entries that the others are measured against.",
}

QUESTIONS = {
    "drivers": Question(
        "What matters, and what do we fix?", SURVEYS, _SURVEY | {"metric": ""} | _GROUPS
    ),
    "change": Question(
        "Why did the score move?",
        SURVEYS,
        _SURVEY
        | {
            "between": "Or any groups, such as you and your rivals.",
            "compare": "By default each is set against the one before.",
            "metric": "",
        }
        | _GROUPS,
    ),
    "split": Question("Where on the scale do drivers act?", SURVEYS, _SURVEY | _GROUPS),
    "trend": Question(
        "Which entry is best in this trial?",
        TRIALS,
        _TRIAL
        | _FIELD
        | {
            "factors": "Such as a dose, crossed with the entries.",
            "by": "Such as sites. Each is analysed by itself.",
            "where": "",
        },
    ),
    "series": Question(
        "Which is best over sites and years?",
        TRIALS,
        _TRIAL
        | {"site": "", "year": "", "trial": "If a site has several in a year."}
        | _FIELD
        | {"where": ""},
    ),
    "poly": Question(
        "What curve fits, and where is its peak?",
        CURVES,
        {
            "y": "Such as yield.",
            "x": "Such as a dose or a date.",
            "by": "Each has a curve of its own.",
            "slope": "With prices, the optimum is where more stops paying.",
            "where": "",
        },
    ),
}
EXAMPLES = {
    "bank.csv": Example("A bank's survey", "What drives satisfaction? Synthetic.", "drivers"),
    "tracker.csv": Example("A tracker", "Why did the score move? Synthetic.", "change"),
    "trial.csv": Example("A field trial", "Which entry yields most? Synthetic.", "trend"),
    "series.csv": Example("A series of trials", "Which holds up everywhere? Synthetic.", "series"),
    "season.csv": Example("A breeder's season", "Which lines advance? Synthetic.", "series"),
    "federer.csv": Example("A curve", "Federer's polynomial, in every form.", "poly"),
}
