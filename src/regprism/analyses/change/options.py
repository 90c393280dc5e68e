"""What `change` takes beyond the options of every survey."""

from regprism.options.columns import ColumnsOption, GrouperOption
from regprism.options.declaring import required
from regprism.options.surveys import MetricOptions
from regprism.options.values import OrderOption, PairOption


class ChangeOptions(MetricOptions):
    between: GrouperOption = required(
        GrouperOption(
            "Waves",
            "The column that names the waves, or any groups such as brands; or the year, quarter "
            "or month of a date; or the word file, if each wave has its own.",
            example="date:quarter",
        )
    )
    compare: PairOption = PairOption(
        "Waves to compare",
        "Two of the waves or groups. By default each wave is set against the one before, and each "
        "group against every other.",
        of="between",
        commas=True,
    )
    order: OrderOption = OrderOption(
        "Order of the waves",
        "The waves' names, the earliest first, where the names do not show it.",
        of="between",
        commas=True,
    )
    unreversed: ColumnsOption = ColumnsOption(
        "Not reversed",
        "Ratings that run the same way round in every wave, though their rows suggest otherwise.",
    )
