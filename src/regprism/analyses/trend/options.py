"""What `trend` takes beyond the options of every trial."""

from typing import Literal

from regprism.errors import Fix, InputError
from regprism.options.scalars import ChoiceOption
from regprism.options.trials import FieldOptions


class TrendOptions(FieldOptions):
    random_entries: ChoiceOption[bool | Literal["auto"]] = ChoiceOption(
        "Rank by BLUPs",
        "Rank the entries by their BLUPs. By default that is done if most entries have one plot "
        "and the trend is shrunk.",
        {"auto": "If most entries have one plot", True: "Yes", False: "No"},
        default="auto",
    )

    def check(self) -> None:
        super().check()
        if self.method == "federer" and self.random_entries is True:
            raise InputError(
                "`method='federer'` selects its terms with the entries fixed.",
                Fix("BLUPs, with a shrunken trend", {"method": "shrink", "terms": None}),
                Fix("Keep the entries fixed", {"random_entries": False}),
            )
