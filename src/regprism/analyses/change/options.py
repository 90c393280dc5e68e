"""What `change` takes beyond the options of every survey."""

from regprism.options.columns import GrouperOption
from regprism.options.declaring import required
from regprism.options.surveys import MetricOptions
from regprism.options.values import ValuesOption


class ChangeOptions(MetricOptions):
    between: GrouperOption = required(
        GrouperOption(
            "Waves",
            "The column that names the waves, or any groups such as brands; or the year, quarter "
            "or month of a date.",
            example="date:quarter",
        )
    )
    compare: ValuesOption = ValuesOption(
        "Waves to compare",
        "Two of the waves, the earlier first. By default each is set against the one before.",
        of="between",
        commas=True,
    )
