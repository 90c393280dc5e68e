"""What one column means: an entry of the codebook. Plain data, which reports may read."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from regprism.errors import Problem
from regprism.reading.codes import Code

Kind = Literal[
    "rating",
    "yes/no",
    "quantity",
    "multi",
    "category",
    "weight",
    "id",
    "metadata",
    "date",
    "text",
    "empty",
]
End = Literal["high", "low"]
# What a good end rests on, strongest first.
Evidence = Literal["option", "labels", "wording", "answers", "assumed"]

ENDS: dict[int, End | None] = {1: "high", -1: "low", 0: None}
NUMERIC: tuple[Kind, ...] = ("rating", "yes/no", "quantity")


@dataclass(frozen=True, kw_only=True)
class Meaning:
    """Values, ends and `better` are all in the numbers that are analysed, after any recoding."""

    name: str
    kind: Kind
    declared: bool = False  # its kind was given as an option
    why: str = ""  # the evidence for its kind
    label: str = ""  # short
    question: str = ""  # in full
    better: End | None = None  # None where it is unknown, or in conflict
    evidence: Evidence = "assumed"
    conflict: str = ""  # a sentence, where the evidence on the good end disagrees
    ends: tuple[float, float] | None = None  # of its scale, also if nobody chose them
    answers: Mapping[float, str] = field(default_factory=dict)  # the words of its points
    worded: bool = False  # words vouch for every point of its scale
    options: tuple[str, ...] = ()  # what can be ticked, in a multi
    separator: str = ""  # between them
    recode: Mapping[Code, Code | None] = field(default_factory=dict)  # from the cells as stored
    doubt: Problem | None = None  # what stops a run that uses it
    priority: bool = False  # it is the kind of thing that one can advise to fix

    @property
    def sign(self) -> int:
        """1 if higher is better, -1 if lower is, and 0 if that is not known."""
        return {"high": 1, "low": -1, None: 0}[self.better]
