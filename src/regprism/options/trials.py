"""The options that `trend` and `series` share."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal, TypeVar

from regprism.errors import Fix, InputError
from regprism.options.by_column import ChoiceByColumnOption
from regprism.options.columns import ColumnOption, ColumnsOption
from regprism.options.declaring import Option, required
from regprism.options.lists import Names, as_list, items
from regprism.options.scalars import ChoiceOption, SwitchOption
from regprism.options.selection import SelectionOptions
from regprism.options.shared import AnalysisOptions, DirectionOptions
from regprism.options.values import EntriesOption

Value = TypeVar("Value")

Degrees = tuple[int, int]  # in the rows, and in the columns

MAX_TREND_TERMS = 500
_TERM = r"(?=[rc])(?:r([0-9]{1,4}))?(?:c([0-9]{1,4}))?"


class TrendTermsOption(Option[Names | None, tuple[Degrees, ...]]):
    """Names, and ranges of names, as degrees.

    >>> FieldOptions.declared["terms"].parse(["r2, c1", "r1c1-r1c3"], ())
    ((2, 0), (0, 1), (1, 1), (1, 2), (1, 3))
    """

    takes, words, empty = "list of str", "some", ()

    def parse(self, raw: Any, columns: Sequence[str]) -> tuple[Degrees, ...]:
        degrees: dict[Degrees, None] = {}
        for word in " ".join(map(str, as_list(raw))).replace(",", " ").split():
            rows, cols = _degrees(word)
            if len(degrees) + len(rows) * len(cols) > MAX_TREND_TERMS:
                raise InputError(
                    f"`terms` takes at most {MAX_TREND_TERMS} terms.",
                    Fix("Keep every term, and shrink them", {"method": "shrink", "terms": None}),
                )
            degrees |= {(row, col): None for row in rows for col in cols}
        return tuple(degrees)


def _degrees(word: str) -> tuple[range, range]:
    found = re.fullmatch(f"{_TERM}(?:-{_TERM})?", word.lower())
    row, col, last_row, last_col = (int(n or 0) for n in found.groups()) if found else (0, 0, 0, 0)
    if "-" not in word:
        last_row, last_col = row, col
    if not (row or col) or last_row < row or last_col < col:
        raise InputError(
            f'"{word}" is not a trend term. Write r2 for the quadratic in rows, c1 for the '
            "line in columns, r1c3 for a product, or c1-c10 for a range."
        )
    return range(row, last_row + 1), range(col, last_col + 1)


class ChoiceByTraitOption(ChoiceByColumnOption[Value]):
    """A bare choice is for every trait that is not named."""

    takes = "str or mapping"

    def parse_one(self, name: str | None, raw: Any, columns: Sequence[str]) -> Value:
        return super().parse_one(name or "", raw, columns)


@dataclass(frozen=True)
class SetAsideRule:
    """Which doubtful values are kept out of the fit."""

    level: str = "none"  # or "impossible", or "suspect" for the milder ones too
    records: frozenset[int] = frozenset()  # rows of the data, from 1


class SetAsideOption(Option[str | int | Sequence[str | int], SetAsideRule]):
    takes, words = "str or list of int", "some"
    levels = ("none", "impossible", "suspect")

    def parse(self, raw: Any, columns: Sequence[str]) -> SetAsideRule:
        given = [str(item).lower() for each in as_list(raw) for item in items(each)]
        levels = {item for item in given if item in self.levels}
        records = [item for item in given if item not in self.levels]
        if len(levels) > 1 or not all(re.fullmatch("[1-9][0-9]{0,17}", each) for each in records):
            self.refuse('"impossible", "suspect", "none" or records of the table suspects', raw)
        return SetAsideRule(levels.pop() if levels else "none", frozenset(map(int, records)))


class FieldOptions(SelectionOptions, DirectionOptions, AnalysisOptions):
    y: ColumnsOption = required(
        ColumnsOption("Traits", "The trait, or several.", may_be_empty=False), kw_only=False
    )
    entry: ColumnOption[str | None] = ColumnOption(
        "Entries",
        "The column that names the variety or treatment. Without it, only the field is mapped.",
    )
    row: ColumnOption[str | None] = ColumnOption(
        "Each plot's row", "The column that gives each plot's row in the field."
    )
    col: ColumnOption[str | None] = ColumnOption(
        "Each plot's column",
        "The column that gives each plot's column. A single line of plots needs only one of the "
        "two, and without either, blocks alone are fitted.",
    )
    block: ColumnsOption = ColumnsOption(
        "Replicates",
        "The column of replicates, then any of blocks nested in them.",
        example=["rep", "iblock"],
    )
    checks: EntriesOption = EntriesOption(
        "Checks",
        "The entries that the others are measured against, by name or by a column.",
        example={"entryType": "check"},
    )
    family: ColumnOption[str | None] = ColumnOption(
        "Families",
        "The column of families, or of other groups of entries. What relatives share then counts "
        "as theirs, and not as the field's.",
    )
    covariates: ColumnsOption = ColumnsOption(
        "Covariates", "Numeric columns to adjust for, such as a plant count."
    )
    factors: ColumnsOption = ColumnsOption(
        "Other treatments",
        "Further treatment columns, crossed with the entries. An entry's mean is over their "
        "levels.",
    )
    main_plot: ColumnsOption = ColumnsOption(
        "Applied to whole plots",
        "Which of the treatments were applied to whole plots, outermost first.",
    )
    strips: ColumnsOption = ColumnsOption(
        "Applied in strips", "Two of the treatments that were applied in crossing strips."
    )
    method: ChoiceOption[Literal["shrink", "federer", "fixed", "none"]] = ChoiceOption(
        "Field trend",
        "How a field's trend is taken out. shrink keeps every term and shrinks it by REML; federer "
        "selects terms; fixed fits the terms that you name; none fits blocks alone.",
        {
            "shrink": "Keep every term, and shrink it",
            "federer": "Select terms, as Federer does",
            "fixed": "Fit the terms that I name",
            "none": "Fit blocks alone",
        },
        default="shrink",
    )
    terms: TrendTermsOption = TrendTermsOption(
        "Terms of the trend",
        "The terms to fit, or those among which Federer's method selects.",
        example=["r1", "c2", "r1c1", "c3-c10"],
    )
    set_aside: SetAsideOption = SetAsideOption(
        "Doubtful values to set aside",
        "impossible leaves out the values that cannot be right; suspect, the outliers too; none "
        "keeps all. Or give the records to leave out, from the table suspects.",
        default="impossible",
        example=[60, 114],
    )
    transform: ChoiceByTraitOption[Literal["none", "sqrt", "log", "logit"]] = ChoiceByTraitOption(
        "Scale of the analysis",
        "Analyse every trait, or those named, on another scale: sqrt, log or logit. Results come "
        "back in the trait's units.",
        {
            "none": "As recorded",
            "sqrt": "Square roots, for counts",
            "log": "Logarithms, for amounts that vary many times over",
            "logit": "Logits, for percentages",
        },
        example={"severity": "logit"},
    )
    blanks: ChoiceByTraitOption[Literal["zero", "missing"]] = ChoiceByTraitOption(
        "Blank cells",
        "Whether a blank is zero or missing, in every trait or in those named.",
        {"zero": "There was none", "missing": "It was not recorded"},
        example={"lodged": "zero"},
    )
    all_pairs: SwitchOption = SwitchOption(
        "Compare every pair",
        "Compare every pair of entries, even if there are more than 100 entries.",
        default=False,
    )

    def check(self) -> None:
        super().check()
        if self.selects and self.entry is None:
            raise InputError("A selection is among entries, so it needs `entry` too.")
        if self.method == "fixed" and not self.terms:
            raise InputError(
                "`method='fixed'` needs the `terms` to fit, such as r1 c2 r1c1.",
                Fix("Keep every term, and shrink them", {"method": "shrink"}),
                Fix("Fit a slope each way", {"terms": ["r1", "c1"]}),
            )
        if self.terms and self.method in ("shrink", "none"):
            raise InputError(
                f"`method={self.method!r}` takes no `terms`.",
                Fix("Fit just those terms", {"method": "fixed"}),
                Fix("Select among them", {"method": "federer"}),
            )
