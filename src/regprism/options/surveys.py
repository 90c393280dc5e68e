"""The options that `drivers`, `split` and `change` share, and those of the codebook."""

import re
from collections.abc import Sequence
from itertools import pairwise
from typing import Any, Literal

from regprism.errors import Fix, InputError
from regprism.options.by_column import ChoiceByColumnOption, CodesOption, ScaleOption, Span
from regprism.options.columns import ColumnOption, ColumnsOption, WeightsOption
from regprism.options.declaring import Option, positional, required
from regprism.options.lists import items
from regprism.options.scalars import ChoiceOption, GridOption, NumberOption, WholeOption
from regprism.options.shared import AnalysisOptions, DirectionOptions
from regprism.prose import plain
from regprism.reading.codes import shown

Banding = int | Literal["nps"] | tuple[Span, ...]  # a number of bands, or the bands in order
DeclaredKind = Literal["rating", "yes/no", "quantity", "multi", "category"]
MetricName = Literal["mean", "top1", "top2", "bottom2", "nps"]

MAX_LEVELS = 101
_NUMBER = r"-?(?:\d+(?:\.\d+)?|\.\d+)"


def band_name(low: str, high: str) -> str:
    return low if low == high else f"{low}{'..' if '-' in low + high else '-'}{high}"


class LevelsOption(Option[str | int | None, Banding | None]):
    takes = "str or int"

    def parse(self, raw: Any, columns: Sequence[str]) -> Banding | None:
        text = ",".join(map(shown, items(raw))).lower()
        if text in ("", "nps"):
            return "nps" if text else None
        if text.isdecimal():
            return _band_count(int(text))
        bands = sorted(map(_band, text.split(",")))
        _band_count(len(bands))
        for below, above in pairwise(bands):
            if above[0] <= below[1]:
                first, second = (band_name(*map(plain, band)) for band in (below, above))
                raise InputError(f"The bands {first} and {second} in `levels` overlap.")
        return tuple(bands)


def _band_count(count: int) -> int:
    if not 2 <= count <= MAX_LEVELS:
        raise InputError(f"`levels` takes from 2 to {MAX_LEVELS} bands, not {count}.")
    return count


def _band(text: str) -> Span:
    ends = re.fullmatch(rf"({_NUMBER})(?:\s*(?:\.\.|-|\u2013|to)\s*({_NUMBER}))?", text)
    if not ends or float(ends[1]) > float(ends[2] or ends[1]):
        raise InputError(
            f'"{text}" is not a band. `levels` takes a number of bands, nps, or bands such as '
            "1-2,3,4-5 or -2..-1,0,1..2."
        )
    return float(ends[1]), float(ends[2] or ends[1])


class CodebookOptions(DirectionOptions):
    categorical: ColumnsOption = ColumnsOption(
        "Codes for categories", "Columns whose numbers are codes for categories."
    )
    kinds: ChoiceByColumnOption[DeclaredKind] = ChoiceByColumnOption(
        "Kinds of column",
        "What a column is, where the codebook is wrong: rating, yes/no, quantity, multi or "
        "category.",
        {
            "rating": "A rating",
            "yes/no": "Yes or no",
            "quantity": "A quantity",
            "multi": "Several answers in a cell",
            "category": "Categories",
        },
        example={"age": "quantity"},
    )
    scale: ScaleOption = ScaleOption(
        "Ends of the scale",
        "The ends of the rating scale, for every rating or by column. Values outside it are "
        "missing, and values inside it are never doubted.",
        example={"Q7*": [1, 5]},
    )


class SurveyOptions(CodebookOptions, AnalysisOptions):
    y: ColumnsOption = required(
        ColumnsOption(
            "Outcome",
            "The outcome: a rating, a two-valued answer or any number. Several are analysed one "
            "by one.",
            may_be_empty=False,
        ),
        kw_only=False,
    )
    x: ColumnsOption = positional(
        ColumnsOption(
            "Drivers",
            "The drivers. By default the codebook chooses them.",
            example=["price", "Q7*", "q6:q18"],
            may_be_empty=False,
        ),
        default=None,
        kw_only=False,
    )
    weights: WeightsOption = WeightsOption(
        "Weights", "The column of sampling weights. By default that which an SPSS file names."
    )
    probability: ColumnOption[str | None] = ColumnOption(
        "Selection probabilities", "The column of selection probabilities, in place of weights."
    )
    cluster: ColumnOption[str | None] = ColumnOption(
        "Clusters",
        "The column that names each row's cluster: a sampling unit, or a repeated respondent.",
    )
    strata: ColumnOption[str | None] = ColumnOption(
        "Strata", "The column that names each row's stratum."
    )
    exclude: ColumnsOption = ColumnsOption("Leave out", "Columns to leave out of the drivers.")
    levels: LevelsOption = LevelsOption(
        "Levels of the outcome",
        "The outcome's levels: a number of bands of equal count, the bands themselves, or nps. By "
        "default each value is a level if there are at most 15, and otherwise there are 5 bands.",
        example="1-2,3,4-5",
    )
    missing: ChoiceOption[Literal["auto", "drop", "impute"]] = ChoiceOption(
        "Gaps in the drivers",
        "What to do about gaps in the drivers. By default incomplete rows are dropped if they are "
        "at most 10% and like the rest in their outcome, and otherwise the gaps are imputed.",
        {"auto": "Decide for me", "drop": "Drop incomplete rows", "impute": "Fill the gaps"},
        default="auto",
    )
    max_missing: NumberOption[float | None] = NumberOption(
        "Most gaps in a driver",
        "Leave out a driver that has a larger share of gaps than this. By default 0.5, except "
        "that drivers named in full all stay if incomplete rows are to be dropped.",
        allows=lambda share: 0 <= share <= 1,
        wanted="a share from 0 to 1",
    )
    not_applicable: CodesOption = CodesOption(
        "Did not use it",
        'Codes that mean "did not use it", or blank for empty cells. They are never imputed.',
        example={"Q7*": 6},
    )
    stack: GridOption = GridOption(
        "Stack a grid",
        "How the columns of a wide grid are named. The grid becomes a row for each respondent and "
        "item, and the outcome is a pattern too, such as {item}.",
        example="{driver}, {item}",
    )
    min_n: WholeOption[int] = WholeOption(
        "Smallest segment", "The fewest rows that a segment or a wave needs.", default=30
    )
    min_group: WholeOption[int] = WholeOption(
        "Smallest group shown",
        "No report shows fewer people than this, as a filter, a segment or a category. 0 turns "
        "that off.",
        default=5,
    )

    def check(self) -> None:
        if isinstance(self.weights, str) and self.probability is not None:
            raise InputError(
                "Pass `weights` or `probability`, not both: one is 1 / the other.",
                Fix("Use the weights", {"probability": None}),
                Fix("Use the probabilities", {"weights": None}),
            )


class ControlOptions(SurveyOptions):
    controls: ColumnsOption = ColumnsOption(
        "Controls",
        "Columns that describe the sample's make-up, such as age or region. They are held in "
        "every model, and are no drivers.",
    )


class MetricOptions(ControlOptions):
    """Of the analyses that explain one figure."""

    metric: ChoiceOption[MetricName] = ChoiceOption(
        "Score",
        "The figure that is explained: the outcome's mean, the share in its best one or two "
        "answers or in its worst two, or the Net Promoter Score.",
        {
            "mean": "The average",
            "top1": "The share who give the best answer",
            "top2": "The share in the two best answers",
            "bottom2": "The share in the two worst answers",
            "nps": "Net Promoter Score",
        },
        default="mean",
    )
