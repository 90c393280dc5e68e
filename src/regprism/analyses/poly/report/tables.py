"""The tables as people read them."""

from collections.abc import Iterator

import polars as pl

from regprism.analyses.poly.report.labels import Labels
from regprism.analyses.runner import Parts
from regprism.document import Column, Format, Table

TERMINAL_ROWS = 48
Shown = tuple[str, str, Format]  # a tidy table's column, its header and its format
ESTIMATE = pl.when("negligible").then(0.0).otherwise("estimate").alias("estimate")


def tables(parts: Parts[Labels]) -> Iterator[Table]:
    labels, model = parts.first.labels, parts.table("model")

    def table(title: str, frame: pl.DataFrame, *shown: Shown, caption: str = "") -> Table:
        columns = [Column(labels.by, frame["segment"].to_list(), "text")] if parts.keys else []
        columns += [
            Column(header, frame[name].to_list(), format)
            for name, header, format in shown
            if frame.is_empty() or frame[name].count()
        ]
        return Table(title, columns, caption, TERMINAL_ROWS)

    if parts.keys:
        yield table(
            "The fit in each segment",
            model,
            ("n", "Rows", "integer"),
            ("degree", "Degree", "integer"),
            ("r_squared", "R-squared", "percent"),
            ("residual_sd", "Residual SD", "precise"),
            ("p_value", "p", "p_value"),
            ("x_mean", f"Mean of {labels.x}", "precise"),
        )
    coefficients = parts.table("coefficients").with_columns(ESTIMATE, pl.col("power").cast(str))
    mean = "" if parts.keys else f" ({model['x_mean'][0]:.12g})"
    forms = dict.fromkeys(coefficients["form"])
    by_form: list[Shown] = [(form, form.replace("_", " "), "precise") for form in forms]
    rows = [*parts.keys, "power"]
    yield table(
        "One curve in every form: the coefficients",
        coefficients.pivot("form", index=rows, values="estimate"),
        ("power", "Power", "text"),
        *by_form,
        caption=f"Raw terms are powers of {labels.x}, and centered ones are powers of its "
        f"distance from its mean{mean}. Orthogonal terms are uncorrelated with each other. A "
        "demeaned term has its own mean taken away. To compute with, use the equations.",
    )
    if not model["perfect"].all():
        yield table(
            "Their standard errors",
            coefficients.pivot("form", index=rows, values="std_error"),
            ("power", "Power", "text"),
            *by_form,
        )
        if labels.form in forms:
            yield table(
                f"Tests in the {labels.form} form",
                coefficients.filter(form=labels.form),
                ("power", "Power", "text"),
                ("estimate", "Coefficient", "precise"),
                ("ci_lower", f"{100 * labels.confidence:.10g}% from", "precise"),
                ("ci_upper", f"{100 * labels.confidence:.10g}% to", "precise"),
                ("p_value", "p", "p_value"),
            )
    yield table(
        "Analysis of variance",
        parts.table("anova").with_columns(pl.col("f_value").round_sig_figs(4)),
        ("source", "Source", "text"),
        ("df", "df", "integer"),
        ("sum_sq", "Sum of squares", "precise"),
        ("f_value", "F", "precise"),
        ("p_value", "p", "p_value"),
        caption="Each degree is what it adds to those before it.",
    )
    yield table(
        "The best subset of powers in each form",
        parts.table("selection").with_columns(
            pl.col(pl.Boolean).replace_strict({True: "yes", False: "no"}),
            pl.col("powers").replace("", "none"),
        ),
        ("form", "Form", "text"),
        ("hierarchical", "Lower powers kept", "text"),
        ("powers", "Powers", "text"),
        ("rss", "Residual sum of squares", "precise"),
        ("criterion", "BIC", "number"),
        ("shift_invariant", "Survives a shift", "text"),
        caption="The constant is always kept, and a lower BIC is better. Tests of a subset that "
        "was chosen from the same data are optimistic.",
    )
    yield table(
        "Equations for a spreadsheet",
        parts.table("equations").drop_nulls("equation"),
        ("form", "Form", "text"),
        ("equation", "Equation", "text"),
        caption=f"With {labels.x} in cell A2, each gives the fitted value.",
    )
