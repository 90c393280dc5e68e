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
            "by": "Such as sites, or a column that names traits. Each is analysed by itself.",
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
        "What curve fits? Where is its peak?",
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
# In place of descriptions that say what to type in a command.
HINTS = {
    "levels": "By default each value is a level if there are at most 15; else there are 5 bands.",
    "not_applicable": "Answers that mean “did not use it”. They are never filled in.",
    "stack": "Such as brands. The grid becomes a row for each respondent and item.",
    "kinds": "What a column is, where Review has it wrong.",
    "scale": "Values outside them are gaps, and values inside them are never doubted.",
    "lower_is_better": "Those whose low end is the good one.",
    "higher_is_better": "Those whose high end is the good one.",
    "na": "Codes or words that mean “no answer”.",
    "seed": "The same seed and the same choices always give the same numbers.",
    "sheet": "Under Sheets you can see what each one holds.",
    "method": "How a field's trend is taken out.",
    "set_aside": "After a run, you can tick them one by one under Review.",
    "transform": "Results come back in the trait's units.",
    "blanks": "Whether a blank is zero or missing.",
    "leave_out": "",
}
EXAMPLES = {
    "bank.csv": Example("A bank's survey", "What drives satisfaction? Synthetic.", "drivers"),
    "tracker.csv": Example("A tracker", "Why did the score move? Synthetic.", "change"),
    "trial.csv": Example("A field trial", "Which entry yields most? Synthetic.", "trend"),
    "series.csv": Example("A series of trials", "Which holds up everywhere? Synthetic.", "series"),
    "season.csv": Example("A breeder's season", "Which lines advance? Synthetic.", "series"),
    "federer.csv": Example("A curve", "Federer's polynomial, in every form.", "poly"),
}
