"""An entry of the codebook: plain data, which reports may read."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import TYPE_CHECKING, Any, Literal

import polars as pl

from regprism.prose import plain
from regprism.reading.codes import Code
from regprism.reading.source import Array
from regprism.rows.tallies import Tally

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
Role = Literal["outcome", "driver", "offered", "left out"]
End = Literal["high", "low"]
# What a good end rests on, strongest first.
Evidence = Literal["option", "labels", "wording", "answers", "assumed"]
Recode = Mapping[Any, Code | None]  # by Code

ENDS: dict[int, End | None] = {1: "high", -1: "low", 0: None}
NUMERIC: tuple[Kind, ...] = ("rating", "yes/no", "quantity")


class KindReason(Enum):
    DECLARED = "declared"
    RECODED = "scored as `recode` gives it"
    DATES = "dates or times"
    NESTED = "neither numbers nor words"
    TOOL = "named as a survey tool names its own records"
    EMPTY = "no answers"
    FILE_WEIGHT = "the file is weighted by it"
    NAMED_WEIGHT = "named as a weight"
    NAMED_DATE = "named as a date"
    NAMED_ID = "named as an id"
    NAMED_DESIGN = "named as a part of the sample's design"
    NAMED_CATEGORY = "named as categories"
    NAMED_FACT = "named as a count or a fact"
    ROW_NUMBERS = "counts the rows"
    LISTS = "lists of options"
    TICK = "a tick or a blank"
    OPPOSITES = "two opposite answers"
    TWO_WORDS = "two answers that are no opposites"
    TWO_NUMBERS = "just {low} and {high}"
    STOCK_WORDS = "a scale of {subject} in words"
    STOCK_LABELS = "labelled as a scale of {subject}"
    RESCORED = "labelled as a scale of {subject}, and scored by those labels"
    ORDERED = "ordered categories"
    WORDS_AND_NUMBERS = "the words of a scale, and numbers"
    SHARED_WORDS = "a scale in words that are not known"
    UNKNOWN_WORDS = "words that are no known scale"
    UNKNOWN_LABELS = "its labels are no known scale"
    MANY_WORDS = "people's own words"
    BANDS = "bands of a quantity"
    CONSTANT = "the same number throughout"
    RANKS = "a place in a ranking, or a pick from a list"
    LONG_RANGE = "numbers that are no short scale"
    SLIDER = "a slider, like its neighbours"
    COUNT = "trails off as a count does"
    FEW_CODES = "a few codes, unlike the ratings beside it"
    FIELD = "a part of a field book"
    POINTS = "points from {low} to {high}"
    UNJUDGED = "numbers"  # until its neighbours have been read


class RoleReason(Enum):
    NAMED = "as named"
    BATTERY = "one of a battery"
    KNOWN_WORDS = "a rating in known words"
    OUTCOME_SCALE = "on the outcome's scale"
    NO_BATTERY = "there is no battery of ratings"
    YES_NO = "a yes or no"
    QUANTITY = "a quantity"
    HABIT = "a habit or a fact"
    BARE_CODES = "bare codes, in no battery"
    UNSURE_WORDS = "categories, or a scale whose order is not sure"
    NOT_NAMED = "not named in `x`"
    OTHER_PART = "it plays another part"
    EXCLUDED = "in `exclude`"
    FIXED = "fixed by `where`"
    GAPS = "too many gaps"
    # One for each kind that is no number, under its name.
    MULTI = "several answers in a cell"
    CATEGORY = "categories"
    WEIGHT = "a weight"
    ID = "an id or a part of the design"
    METADATA = "metadata"
    DATE = "dates"
    TEXT = "free text"
    EMPTY = "empty"
    FROM_OUTCOME = "follows from the outcome"
    FROM_TICKS = "follows from other ticks"
    COMPOSITE = "a sum or mean of other ratings"
    COARSER = "another rating, in fewer answers"
    VERDICT = "another overall verdict"


class Doubt(Enum):
    """What stops a run that uses the column. Until then it is read as the first fix has it."""

    UNUSABLE = auto()  # it must be numbers, and cannot be
    ORDER = auto()  # of words that are not known
    VETO = auto()  # the rows contradict the order of its words
    NUMBERS = auto()  # among words
    NEW_ANSWER = auto()  # that `recode` does not name
    NEW_VALUE = auto()  # outside the scale of a job
    CODE = auto()  # that may be no answer
    ODD_END = auto()  # the end of a usual scale, which does not behave like one
    SWAPPED = auto()  # an end and its neighbour


@dataclass(frozen=True, kw_only=True)
class Meaning:
    """Values, ends and `better` are all in the numbers that are analysed, after any recoding."""

    name: str
    kind: Kind
    why: KindReason
    declared: bool = False  # its kind was given as an option
    pinned: bool = False  # its scale too, as a job gives them: it may hold nothing else
    label: str = ""  # short
    question: str = ""  # in full
    battery: str | None = None
    role: Role | None = None
    field_role: str | None = None  # in a field book
    role_reason: RoleReason | None = None
    better: End | None = None  # None where it is unknown, or in conflict
    evidence: Evidence = "assumed"
    end_in_doubt: bool = False  # words and rows disagree on its good end, or neither speaks
    ends: tuple[float, float] | None = None  # of its scale, also if nobody chose them
    answers: Mapping[float, str] = field(default_factory=dict)  # the words of its points
    worded: bool = False  # words vouch for every point of its scale
    subject: str = ""  # of its words: agreement, quality...
    options: tuple[str, ...] = ()  # what can be ticked, in a multi
    separator: str = ""  # between them
    code_labels: Mapping[float, str] = field(default_factory=dict)  # of the numbers as stored
    recode: Recode = field(default_factory=dict)  # from the cells as stored
    doubt: Doubt | None = None
    doubted: tuple[Code, ...] = ()  # the answers that the doubt is about
    doubted_cells: int = 0  # that hold a doubted code, in the sample
    routed_by: str | None = None  # the closed question that decides who was asked it
    stray_cells: int = 0  # of text that is no answer, and is nowhere quoted
    priority: bool = False  # it is the kind of thing that one can advise to fix

    @property
    def sign(self) -> int:
        """1 if higher is better, -1 if lower is, and 0 if that is not known."""
        return {"high": 1, "low": -1, None: 0}[self.better]

    def text_of(self, code: Code) -> str:
        """An answer as stored, by its label if it has one."""
        return self.code_labels.get(code, plain(code)) if isinstance(code, float) else code

    @property
    def conflict(self) -> str:
        """For a report, where a job has left the good end open."""
        if not self.end_in_doubt:
            return ""
        return (
            f'There is no advice until it is settled which end of "{self.label}" is the good one: '
            "its words and the other ratings disagree."
        )


if TYPE_CHECKING:
    from dataclasses import replace as amended

    __all__ = ["amended"]  # for type checkers, which then check each change
else:

    def amended(entry, **changes):
        """`dataclasses.replace`, at a tenth of its cost: a wide file's entries change often."""
        copy = object.__new__(Meaning)
        object.__setattr__(copy, "__dict__", vars(entry) | changes)
        return copy


@dataclass(frozen=True)
class Responses:
    """The rows that are analysed, read as the codebook says."""

    sample: Mapping[
        str, Array | pl.Series
    ]  # of the outcome, and each driver and control that stays
    extremes: Mapping[str, Sequence[float]]  # of every row: each end, and the usual codes
    cluster: Array | None
    strays: Tally
    off_scale: Mapping[str, list[float]]  # the values that a pinned scale does not hold
    rows: int
