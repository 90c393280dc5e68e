"""What `poly` takes."""

from regprism.errors import Fix, InputError
from regprism.numerics.polynomial import Form
from regprism.options.columns import ColumnOption
from regprism.options.declaring import positional, required
from regprism.options.scalars import ChoiceOption, PowersOption, RatioOption, WholeOption
from regprism.options.shared import AnalysisOptions


class PolyOptions(AnalysisOptions):
    y: ColumnOption[str] = required(
        ColumnOption("Response", "The column to explain."), kw_only=False
    )
    x: ColumnOption[str] = required(
        ColumnOption("Along", "The column that the curve runs along: numbers, dates or times."),
        kw_only=False,
    )
    degree: WholeOption[int | None] = positional(
        WholeOption(
            "Degree",
            "The highest power, up to 20. By default it is chosen from the data.",
            wanted="0 or more",
            fixes=[Fix("Leave the degree open", {"degree": None})],
        ),
        default=None,
        kw_only=False,
    )
    terms: PowersOption = PowersOption(
        "Only these powers",
        "Fit only these powers of the form. Without 0 there is no constant.",
        example=[0, 2, 4],
    )
    form: ChoiceOption[Form] = ChoiceOption(
        "Form",
        "The form that the terms refer to, and whose tests the report shows.",
        {
            "raw": "Powers of x",
            "centered": "Powers of x, centred",
            "orthogonal": "Orthogonal polynomials",
            "orthogonal_integer": "Orthogonal polynomials in whole numbers",
            "raw_demeaned": "Powers of x, each less its mean",
            "centered_demeaned": "Centred powers, each less its mean",
        },
        default="centered",
    )
    slope: RatioOption = RatioOption(
        "Price ratio",
        "The slope that marks the optimum: 0 for a peak, or the price of x over the price of y.",
        default=0.0,
    )
    weights: ColumnOption[str | None] = ColumnOption(
        "Weights",
        "The column of precision weights, such as 1 / variance, or the count behind a mean.",
    )

    def check(self) -> None:
        if self.degree is not None and self.degree < max(self.terms, default=0):
            raise InputError(
                f"`degree` must be {max(self.terms)}, the highest of the terms, or more, not "
                f"{self.degree}.",
                Fix("Leave the degree open", {"degree": None}),
            )
