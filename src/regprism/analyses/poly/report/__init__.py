"""The report of `poly`, as a Document."""

from collections.abc import Callable, Iterator, Mapping

import polars as pl

from regprism.analyses.poly import tables
from regprism.analyses.poly.equations import CELL
from regprism.analyses.poly.model import Model
from regprism.analyses.poly.observations import WHOLE
from regprism.analyses.poly.report.charts import charts
from regprism.analyses.poly.report.findings import findings, segment_findings
from regprism.document import Column, Document, Format, Table
from regprism.prose import counted, plain

TERMINAL_ROWS = 48
Shown = tuple[str, str, Format]  # a tidy table's column, its header and its format


def describe(models: Mapping[str, Model]) -> Document:
    first = next(iter(models.values()))
    recipe = first.recipe
    rows = counted(sum(len(model.points) for model in models.values()), "row")
    low = min(model.points.levels[0] for model in models.values())
    high = max(model.points.levels[-1] for model in models.values())
    scope = f"{rows}, with {recipe.x_label} from {low:.10g} to {high:.10g}"
    scope += f" {recipe.timeline}" if recipe.timeline else ""
    scope += f", weighted by {recipe.weights}" if recipe.weights else ""
    scope += f", in {counted(len(models), 'segment')} of {recipe.by}" if recipe.by else ""
    return Document(
        title=f"Polynomial of {recipe.y_label} on {recipe.x_label}",
        scope=f"{scope}.",
        findings=list(segment_findings(models) if recipe.by else findings(first)),
        charts=list(charts(models)),
        tables=list(_tables(models)),
        main_table="coefficients",
    )


def _tables(models: Mapping[str, Model]) -> Iterator[Table]:
    first = next(iter(models.values()))
    recipe, request = first.recipe, first.request

    def stacked(build: Callable[[Model], pl.DataFrame]) -> pl.DataFrame:
        return tables.of_segments(build, models)

    def table(title: str, frame: pl.DataFrame, *shown: Shown, caption: str = "") -> Table:
        columns = [Column(recipe.by, frame["segment"].to_list(), "text")] if recipe.by else []
        columns += [
            Column(header, frame[name].to_list(), format)
            for name, header, format in shown
            if _has_values(frame[name])
        ]
        return Table(title, columns, caption, TERMINAL_ROWS)

    if recipe.by:
        yield table(
            "The fit in each segment",
            stacked(tables.summary),
            ("n", "Rows", "integer"),
            ("degree", "Degree", "integer"),
            ("r_squared", "R-squared", "percent"),
            ("residual_sd", "Residual SD", "precise"),
            ("p_value", "p", "p_value"),
            ("x_mean", f"Mean of {recipe.x_label}", "precise"),
        )
    coefficients = stacked(tables.coefficients_to_show).cast({"power": pl.String})
    mean = f" ({float(first.fit.expansion.mean):.12g})" if WHOLE in models else ""
    forms = dict.fromkeys(form for model in models.values() for form in model.fit.estimates)
    by_form: list[Shown] = [(form, form.replace("_", " "), "precise") for form in forms]
    yield table(
        "One curve in every form: the coefficients",
        _side_by_side(coefficients, "estimate"),
        ("power", "Power", "text"),
        *by_form,
        caption=f"Raw terms are powers of {recipe.x_label}, and centered ones are powers of its "
        f"distance from its mean{mean}. Orthogonal terms are uncorrelated with each other. A "
        "demeaned term has its own mean taken away. To compute with, use the equations.",
    )
    if not all(model.is_perfect for model in models.values()):
        yield table(
            "Their standard errors",
            _side_by_side(coefficients, "std_error"),
            ("power", "Power", "text"),
            *by_form,
        )
        level = plain(round(100 * request.confidence, 8))
        if request.form in forms:
            yield table(
                f"Tests in the {request.form} form",
                coefficients.filter(form=request.form),
                ("power", "Power", "text"),
                ("estimate", "Coefficient", "precise"),
                ("ci_lower", f"{level}% from", "precise"),
                ("ci_upper", f"{level}% to", "precise"),
                ("p_value", "p", "p_value"),
            )
    yield table(
        "Analysis of variance",
        stacked(tables.anova).with_columns(pl.col("f_value").round_sig_figs(4)),
        ("source", "Source", "text"),
        ("df", "df", "integer"),
        ("sum_sq", "Sum of squares", "precise"),
        ("f_value", "F", "precise"),
        ("p_value", "p", "p_value"),
        caption="Each degree is what it adds to those before it.",
    )
    yield table(
        "The best subset of powers in each form",
        stacked(tables.selection).with_columns(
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
        stacked(tables.equations).drop_nulls("equation"),
        ("form", "Form", "text"),
        ("equation", "Equation", "text"),
        caption=f"With {recipe.x_label} in cell {CELL}, each gives the fitted value.",
    )


def _side_by_side(coefficients: pl.DataFrame, statistic: str) -> pl.DataFrame:
    rows = [name for name in ("segment", "power") if name in coefficients.columns]
    return coefficients.pivot("form", index=rows, values=statistic)


def _has_values(column: pl.Series) -> bool:
    return column.is_empty() or not column.dtype.is_float() or column.fill_nan(None).count() > 0
