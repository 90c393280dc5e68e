"""The analyses as questions in plain words, and the columns that are proposed for each."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

Column = Mapping[str, Any]  # a row of the codebook


@dataclass(frozen=True)
class Ask:
    """An option that most calls need. The rest come from the function's signature."""

    title: str
    hint: str = ""
    names: Sequence[str] = ()  # patterns for the column to propose, likeliest first
    kinds: Sequence[str] = ()  # that it must be of
    choices: Mapping[str, str] = field(default_factory=dict)  # in plain words
    columns: bool = True  # it is answered by picking columns

    def proposal(self, columns: Sequence[Column]) -> str | None:
        fitting = [each for each in columns if not self.kinds or each["kind"] in self.kinds]
        found = (
            each["name"]
            for pattern in self.names
            for each in fitting
            if each["n"]
            and any(re.search(pattern, each[text] or "", re.I) for text in ("name", "label"))
        )
        return next(found, None)


@dataclass(frozen=True)
class Question:
    words: str
    domain: str
    asks: Mapping[str, Ask]

    def proposals(self, columns: Sequence[Column]) -> dict[str, Any]:
        proposed: dict[str, Any] = {}
        for name, ask in self.asks.items():
            if found := ask.proposal([c for c in columns if c["name"] not in proposed.values()]):
                proposed[name] = found
        return proposed


@dataclass(frozen=True)
class Example:
    title: str
    description: str
    analysis: str


_VERDICTS = (
    r"^overall\b|overall sat|sat\w* .*overall",
    "recommend|nps|netpro",
    "overall|churn",
    "satisf",
    r"\b(again|continue|return)\b",
)
_SURVEY = {
    "y": Ask(
        "What do you want to explain?",
        "Such as overall satisfaction.",
        _VERDICTS,
        ("rating", "yes/no"),
    ),
    "x": Ask("What might drive it?", "Leave empty for every question that can be a driver."),
}
_GROUPS = {
    "by": Ask("Compare segments?", "Such as region. Everyone together comes first."),
    "weights": Ask("Are there weights?", "", ("weight|wgt|wt",), ("weight",)),
}
_METRICS = {
    "mean": "The average",
    "top1": "The share who give the best answer",
    "top2": "The share in the two best answers",
    "bottom2": "The share in the two worst answers",
    "nps": "Net Promoter Score",
}
_METRIC = {"metric": Ask("Which score do you report?", choices=_METRICS)}
_YEARS = (r"^(study ?)?year$",)
_TRIAL = {
    "y": Ask("Which traits were measured?", "Such as yield.", (r"^(yield|yld)$", "yield|yld")),
    "entry": Ask(
        "Which column names the entry?",
        "The variety, line or treatment.",
        (r"^(gen|geno|genotype|germplasm ?name|variety|cultivar|line|hybrid)$", "^(entry|trt)$"),
    ),
}
_FIELD = {
    "row": Ask("Each plot's row", "Leave empty if there is no map.", (r"^row ?(number|no)?$",)),
    "col": Ask("Each plot's column", "", (r"^(col|column|range) ?(number|no)?$",)),
    "block": Ask("Replicates", "Then any blocks within them.", ("^rep(licate)?$", "^block$")),
}
_SITES = (r"^(site|loc|location( ?name)?|county|env|environment)$",)
_STUDIES = (r"^(trial|study ?name)$",)
_CHECKS = {
    "checks": Ask(
        "Which entries are checks?", "Their names, or a column's, as in type=check.", columns=False
    )
}

QUESTIONS = {
    "drivers": Question(
        "What matters, and what do we fix?", "Surveys", _SURVEY | _METRIC | _GROUPS
    ),
    "change": Question(
        "Why did the score move?",
        "Surveys",
        _SURVEY
        | {
            "between": Ask(
                "Which column holds the waves?",
                "Or any two groups, such as you and a rival.",
                (r"^(wave|quarter|period|round|month)$", *_YEARS, r"\bwave\b"),
            )
        }
        | _METRIC
        | _GROUPS,
    ),
    "split": Question("Where on the scale do drivers act?", "Surveys", _SURVEY | _GROUPS),
    "trend": Question(
        "Which entry is best in this trial?",
        "Trials",
        _TRIAL
        | _FIELD
        | _CHECKS
        | {
            "factors": Ask("Other treatments?", "Such as a dose, crossed with the entries."),
            "by": Ask("Several trials?", "Each is analysed by itself.", _STUDIES + _SITES),
        },
    ),
    "series": Question(
        "Which is best over sites and years?",
        "Trials",
        _TRIAL
        | {
            "site": Ask("Which column names the site?", "", _SITES + _STUDIES),
            "year": Ask("And the year?", "", _YEARS),
            "trial": Ask("And the trial?", "If a site has several in a year.", _STUDIES),
        }
        | _FIELD
        | _CHECKS,
    ),
    "poly": Question(
        "What curve fits, and where is its peak?",
        "Curves",
        {
            "y": Ask("What responds?", "Such as yield.", ("^y$", "yield|response")),
            "x": Ask("To what?", "Such as a dose or a date.", ("^x$", "dose|nitro|^rate$|^date$")),
            "by": Ask("A curve for each group?"),
        },
    ),
}
EXAMPLES = {
    "bank.csv": Example("A bank's survey", "What drives satisfaction? Synthetic.", "drivers"),
    "tracker.csv": Example("A tracker", "Why did the score move? Synthetic.", "change"),
    "trial.csv": Example("A field trial", "Which entry yields most? Synthetic.", "trend"),
    "series.csv": Example("A series of trials", "What should be selected? Synthetic.", "series"),
    "federer.csv": Example("A curve", "Federer's polynomial, in every form.", "poly"),
}


def likeliest(columns: Sequence[Column]) -> str:
    """The question that a file's columns suggest."""
    proposed = QUESTIONS["series"].proposals(columns)
    if "entry" not in proposed:
        return "drivers"
    site = next((each for each in columns if each["name"] == proposed.get("site")), None)
    return "series" if site and site["n_distinct"] != 1 else "trend"
