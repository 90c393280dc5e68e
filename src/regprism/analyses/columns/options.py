"""The options of `columns`: those of a survey, of which none is needed."""

from regprism.analyses.entry import FILE
from regprism.errors import InputError
from regprism.options.columns import ColumnsOption, Grouper
from regprism.options.declaring import positional
from regprism.options.surveys import ControlOptions


class ColumnsOptions(ControlOptions):
    y: ColumnsOption = positional(
        ColumnsOption("Outcome", "An outcome, to see which part each column would play."),
        default=None,
        kw_only=False,
    )

    def check(self) -> None:
        super().check()
        for name in ("x", "exclude", "controls", "where", "by", "stack"):
            adds_files = name == "by" and self.by == (Grouper(FILE),)  # a column to be shown
            if getattr(self, name) and not (self.y or adds_files):
                raise InputError(f"`{name}` needs an outcome in `y`.")
