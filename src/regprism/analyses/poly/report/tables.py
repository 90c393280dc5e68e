"""The tables as people read them."""

from collections.abc import Iterator

import polars as pl

from regprism.analyses.poly.report.labels import PolyLabels
from regprism.analyses.poly.report.optimum import FOREMOST, in_a_cell
from regprism.document import Columns, Format, Table
from regprism.prose import set_off
from regprism.runner import Parts

TERMINAL_ROWS = 48
PRINTED = ("optimum", "coefficients", "anova")
ESTIMATE = pl.when("negligible").then(0.0).otherwise("estimate").alias("estimate")
MODEL: Columns = {
    "n": ("Rows", "integer"),
    "degree": ("Degree", "integer"),
    "r_squared": ("R-squared", "percent"),
    "residual_sd": ("Residual SD", "precise"),
    "p_value": ("p", "p_value"),
    "x_mean": ("Mean of x", "precise"),
}
OPTIMUM: Columns = {
    "kind": ("Turn", "text"),
    "x": ("x", "precise"),
    "x_lower": ("from", "precise"),
    "x_upper": ("to", "precise"),
    "time": ("Date or time", "text"),
    "y": ("y", "precise"),
    "clear": ("Clear", "text"),
    "curve": ("Curve", "text"),
}
ANOVA: Columns = {
    "source": ("Source", "text"),
    "df": ("df", "integer"),
    "sum_sq": ("Sum of squares", "precise"),
    "f_value": ("F", "precise"),
    "p_value": ("p", "p_value"),
}
SELECTION: Columns = {
    "form": ("Form", "text"),
    "hierarchical": ("Lower powers kept", "text"),
    "powers": ("Powers", "text"),
    "rss": ("Residual sum of squares", "precise"),
    "criterion": ("BIC", "number"),
    "shift_invariant": ("Survives a shift", "text"),
}


def tables(parts: Parts[PolyLabels]) -> Iterator[Table]:
    labels, model = parts.first.labels, parts.table("model")

    def table(
        title: str, tidy: pl.DataFrame, columns: Columns, caption: str = "", of: str = ""
    ) -> Table:
        shown: Columns = {"segment": (labels.by, "text"), **columns}
        return Table.of(
            title, tidy, shown, caption, terminal_rows=TERMINAL_ROWS, tidy=of, printed=of in PRINTED
        )

    if parts.keys:
        if model["verdict"].count():
            yield _optimum_by_segment(parts)
        yield table("The fit in each segment", model, MODEL, of="model")
    if (turns := parts.table("optimum")).height:
        if not parts.keys and model["verdict"][0] == "plateau":
            turns = turns.drop("clear").with_columns(kind=pl.lit("plateau"))
        turns = turns.drop("curve") if (turns["curve"] == "polynomial").all() else turns
        yield table(f"Where the slope is {labels.slope:g}", turns, OPTIMUM, of="optimum")
    coefficients = parts.table("coefficients").with_columns(ESTIMATE, pl.col("power").cast(str))
    mean = "" if parts.keys else f" ({model['x_mean'][0]:.12g})"
    forms: Columns = {form: (form.replace("_", " "), "precise") for form in coefficients["form"]}
    by_form: Columns = {"power": ("Power", "text"), **forms}
    rows = [*parts.keys, "power"]
    yield table(
        "One curve in every form: the coefficients",
        coefficients.pivot("form", index=rows, values="estimate"),
        by_form,
        f"Raw terms are powers of {set_off(labels.x)}, and centered ones are powers of its "
        f"distance from its mean{mean}. Orthogonal terms are uncorrelated with each other. A "
        "demeaned term has its own mean taken away. To compute with, use the equations.",
        of="coefficients",
    )
    if not model["perfect"].all():
        errors = coefficients.pivot("form", index=rows, values="std_error")
        yield table("Their standard errors", errors, by_form)
        tests: Columns = {
            "power": ("Power", "text"),
            "estimate": ("Coefficient", "precise"),
            "ci_lower": (f"{100 * labels.confidence:.10g}% from", "precise"),
            "ci_upper": (f"{100 * labels.confidence:.10g}% to", "precise"),
            "p_value": ("p", "p_value"),
        }
        if labels.form in forms:
            tested = coefficients.filter(form=labels.form)
            yield table(f"Tests in the {labels.form} form", tested, tests)
    yield table(
        "Analysis of variance",
        parts.table("anova").with_columns(pl.col("f_value").round_sig_figs(4)),
        ANOVA,
        "Each degree is what it adds to those before it.",
        of="anova",
    )
    yield table(
        "The best subset of powers in each form",
        parts.table("selection").with_columns(pl.col("powers").replace("", "none")),
        SELECTION,
        "The constant is always kept, and a lower BIC is better. Tests of a subset that was "
        "chosen from the same data are optimistic.",
        of="selection",
    )
    if (equations := parts.table("equations").drop_nulls("equation")).height:
        yield table(
            "Equations for a spreadsheet",
            equations,
            {"form": ("Form", "text"), "equation": ("Equation", "text")},
            f"With {set_off(labels.x)} in cell A2, each gives the fitted value.",
            of="equations",
        )


def _optimum_by_segment(parts: Parts[PolyLabels]) -> Table:
    labels, model = parts.first.labels, parts.table("model")
    turns = parts.table("optimum").filter(~pl.col("local")).sort(*FOREMOST)
    rows = model.select("segment", "verdict").join(
        turns.unique("segment", keep="first"), "segment", "left", maintain_order="left"
    )
    has_point = pl.col("verdict").is_in(["optimum", "plateau", "uncertain"])
    rows = rows.select(
        "segment",
        pl.when(has_point).then(pl.exclude("segment", "verdict")),
        finding=pl.Series([in_a_cell(verdict, labels) for verdict in rows["verdict"]]),
    )
    level = f"{100 * labels.confidence:g}%"
    at = "time" if "time" in rows.columns else "x"
    format: Format = "text" if at == "time" else "number"
    columns: Columns = {
        "segment": (labels.by, "text"),
        "finding": ("Finding", "text"),
        at: (labels.x, format),
        f"{at}_lower": (f"{level} from", format),
        f"{at}_upper": (f"{level} to", format),
        "y": (f"{labels.y} there", "number"),
    }
    title = f"The optimum of {set_off(labels.x)} in each {set_off(labels.by)}"
    caption = "A blank limit is one that the data do not set."
    return Table.of(title, rows, columns, caption, terminal_rows=TERMINAL_ROWS, appendix=False)
