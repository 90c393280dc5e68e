"""What `drivers` takes beyond the options of every survey."""

from regprism.errors import Fix
from regprism.options.by_column import AmountsOption, GroupsOption
from regprism.options.scalars import NumberOption, WholeOption
from regprism.options.surveys import MetricOptions

LEAST_RESAMPLES, MAX_RESAMPLES = 2, 100_000
NO_INTERVALS = Fix("Do without the shares' intervals", {"bootstrap": 0})


class DriversOptions(MetricOptions):
    lift: AmountsOption = AmountsOption(
        "Scenario",
        "A scenario for the gains: points towards the good end.",
        example={"price": 0.5, "staff": 1},
    )
    groups: GroupsOption = GroupsOption(
        "Blocks of drivers",
        "Blocks of drivers that are scored as one.",
        example={"image": "IMAG*", "value": ["PERV1", "PERV2"]},
    )
    bootstrap: WholeOption[int] = WholeOption(
        "Resamples",
        "The resamples behind the intervals, or 0 for no intervals.",
        default=1000,
        allows=lambda count: count == 0 or LEAST_RESAMPLES <= count <= MAX_RESAMPLES,
        wanted=f"0 for no intervals, or from {LEAST_RESAMPLES} to {MAX_RESAMPLES:,} resamples",
        fixes=[Fix("Take the usual number", {"bootstrap": 1000}), NO_INTERVALS],
    )
    max_error: NumberOption[float] = NumberOption(
        "Error in a sampled share",
        "The error allowed in a Shapley value that is sampled, as they are past 30 drivers.",
        default=0.001,
        allows=lambda error: 0 < error < 1,
        wanted="between 0 and 1",
        fixes=[Fix("Allow the usual error", {"max_error": 0.001})],
    )
