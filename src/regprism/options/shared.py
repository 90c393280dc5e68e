"""The options of every analysis: how to read the data, and which of its rows count."""

from regprism.errors import Fix
from regprism.options.by_column import CodesOption, LabelsOption, RecodeOption
from regprism.options.columns import FlaggingOption, GroupersOption
from regprism.options.declaring import Options
from regprism.options.scalars import (
    ChoiceOption,
    DateFormatOption,
    EncodingOption,
    NumberOption,
    ProgressOption,
    SheetOption,
    TextOption,
    WholeOption,
)
from regprism.options.values import FiltersOption


class ReadingOptions(Options):
    decimal: ChoiceOption[str | None] = ChoiceOption(
        "Decimal mark",
        "The decimal mark, for a file that leaves it in doubt.",
        {".": "A point: 1.5", ",": "A comma: 1,5"},
    )
    encoding: EncodingOption = EncodingOption(
        "Encoding", "The encoding of a text file that is not Unicode.", example="cp1252"
    )
    sheet: SheetOption = SheetOption("Sheet", "The sheet of a workbook, by name or by number.")
    header_row: WholeOption[int | None] = WholeOption(
        "Row of names",
        "The row that names the columns, counted from 1. By default it is searched for.",
        allows=lambda row: row >= 1,
        wanted="1 or more, as it counts from 1",
        fixes=[Fix("The names are in the first row", {"header_row": 1})],
    )
    date_format: DateFormatOption = DateFormatOption(
        "Form of dates",
        "How the file writes its dates, where that is in doubt.",
        example="%d/%m/%Y",
    )
    labels: LabelsOption = LabelsOption(
        "Short names",
        "Short names for columns in the report.",
        example={"q1": "Staff", "q2": "Value for money"},
    )
    title: TextOption = TextOption("Title", "The report's title.")
    progress: ProgressOption = ProgressOption(
        "Progress",
        "Is called, from any thread, with what is being done and the share of it that is done, or "
        "None. Whatever it raises ends the work. By default a terminal shows a bar.",
    )


class CleaningOptions(ReadingOptions):
    na: CodesOption = CodesOption(
        "No answer",
        'Codes that mean "no answer". Without a column, they apply to the outcome and the '
        "predictors.",
        example={"Q7*": [0, 6], "NETPRO": 11},
    )
    recode: RecodeOption = RecodeOption(
        "Change values",
        "Values to change, all at once.",
        example={"rating": {"Poor": 1, "Good": 2}},
    )


class AnalysisOptions(CleaningOptions):
    where: FiltersOption = FiltersOption(
        "Only these rows",
        "Keep the rows that match.",
        example=["Quarter=1Q17,2Q17", "Q7!=6", "age>=18", "date<2024-07-01"],
    )
    by: GroupersOption = GroupersOption(
        "Segments",
        "Repeat the analysis for each value of these columns, or for each year, quarter or month "
        "of a date.",
        example=["region", "date:year"],
    )
    confidence: NumberOption[float] = NumberOption(
        "Confidence",
        "The coverage of the intervals.",
        default=0.95,
        allows=lambda value: 0 < value < 1,
        wanted="between 0 and 1, such as 0.95",
    )
    seed: WholeOption[int] = WholeOption(
        "Random seed",
        "The seed of whatever is random. The same call always gives the same numbers.",
        default=0,
    )


class DirectionOptions(CleaningOptions):
    lower_is_better: FlaggingOption = FlaggingOption(
        "Lower is better",
        "The columns whose low end is the good one. Alone, it means the outcome or every trait.",
    )
    higher_is_better: FlaggingOption = FlaggingOption(
        "Higher is better",
        "The columns whose high end is the good one. Alone, it means the outcome or every trait.",
    )
