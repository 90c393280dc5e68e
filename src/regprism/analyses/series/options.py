"""What `series` takes beyond the options of every trial."""

from regprism.options.columns import ColumnOption, GroupersOption
from regprism.options.declaring import required
from regprism.options.scalars import SwitchOption
from regprism.options.trials import FieldOptions
from regprism.options.values import ValueOption, ValuesOption


class SeriesOptions(FieldOptions):
    entry: ColumnOption[str | None] = required(
        ColumnOption("Entries", "The column that names the variety.")
    )
    site: GroupersOption = GroupersOption(
        "Sites", "The column that names the site. With the year, it names a trial."
    )
    year: GroupersOption = GroupersOption(
        "Years", "The column that names the year or season, or a date's year.", example="sown:year"
    )
    trial: GroupersOption = GroupersOption(
        "Trials",
        "The column that tells trials apart, where a site has several in a year. One called trial, "
        "study or studyName is found unasked.",
    )
    weights: ColumnOption[str | None] = ColumnOption(
        "Precision of each mean",
        "In a table of means, the column that holds 1 / the error variance of each.",
    )
    leave_out: ValuesOption = ValuesOption(
        "Leave out trials",
        "Trials to leave out, by their names in the table of trials.",
        example=["Kern 2016"],
    )
    versus: ValueOption = ValueOption(
        "Head to head with",
        "An entry against which the others are set, in the trials that they shared.",
        of="entry",
    )
    same_units: SwitchOption = SwitchOption(
        "All in the same units",
        "Take a trial as it is, even if its values are many times those of the others.",
        default=False,
    )
