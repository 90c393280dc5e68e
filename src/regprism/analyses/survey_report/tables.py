"""Display tables that the reports on surveys share."""

from collections.abc import Mapping
from typing import Any

import polars as pl

from regprism.analyses.survey_report.findings import ARROW_KEY, ROLE_KEY, ROLES
from regprism.analyses.survey_report.labels import SurveyLabels
from regprism.analyses.survey_report.parts import OutcomeParts, shown
from regprism.document import Column, Columns, Format, Table

ARROW = (
    pl.when(pl.col("clear") & (pl.col("estimate") > 0))
    .then(pl.lit("▲"))
    .when("clear")
    .then(pl.lit("▼"))
    .otherwise(pl.lit(""))
)


def interval(
    labels: SurveyLabels,
    lower: str = "ci_lower",
    upper: str = "ci_upper",
    format: Format = "number",
) -> Columns:
    return {lower: ("from", format, labels.interval), upper: ("to", format, labels.interval)}


def role_table(labels: SurveyLabels, roles: pl.DataFrame) -> list[Table]:
    """The table, if there are roles."""
    if not roles["role"].count():
        return []
    low, high = labels.role_ends
    columns: Columns = {
        "label": ("Driver", "text"),
        "role": ("Role", "text"),
        "effect_low": (low, "number", "Strength of the link to"),
        "effect_high": (high, "number", "Strength of the link to"),
        "p_adjusted": ("ends", "p_value", "Adjusted p"),
        "bend_p_adjusted": ("bend", "p_value", "Adjusted p"),
    }
    remark = "The tests: whether the two links differ, and whether the driver's own effect bends."
    if "bend_visible" in roles.columns and not roles["bend_visible"].all():
        remark += " Where ratings crowd at one end, a bend is beyond telling."
    return [Table.of("Roles", roles, columns, ROLE_KEY, remark=remark, tidy="roles")]


def compared(outcome: OutcomeParts[Any], table: str, column: str) -> dict[str, pl.DataFrame]:
    """For each segment, its terms with that column as `value`, and a `mark` if they differ."""
    return {
        name: part.table("differences")
        .select("term", mark=ARROW)
        .join(shown(part, table).with_columns(value=column), "term", maintain_order="left")
        for name, part in outcome.segments.items()
    }


def across_segments(
    outcome: OutcomeParts[Any],
    title: str,
    tables: Mapping[str, pl.DataFrame],
    format: Format,
    order: pl.Series,
) -> list[Table]:
    """Their sizes, `compared` tables side by side, and their roles if any was shown."""
    sizes: Columns = {
        "segment": ("Segment", "text"),
        "n_topline": ("Responses", "integer"),
        "mean": ("Mean outcome", "number"),
        "r_squared": ("R²", "percent"),
    }
    remark = (
        "The tests allow for their number. Each segment's full results are in the saved tables."
    )
    made = [
        Table.of("Segments", outcome.across("model"), sizes),
        Table(
            title,
            abreast(tables, format, order),
            ARROW_KEY,
            remark=remark,
            printed=True,
            tidy="differences",
        ),
    ]
    if outcome.across("roles")["role"].is_in(list(ROLES)).any():
        roles = {
            name: shown(part, "roles").with_columns(value="role", mark=pl.lit(""))
            for name, part in outcome.segments.items()
        }
        made.append(Table("Roles by segment", abreast(roles, "text", order), ROLE_KEY))
    return made


def abreast(tables: Mapping[str, pl.DataFrame], format: Format, order: pl.Series) -> list[Column]:
    """A column for each table's `value` and `mark`. Terms in `order` come first."""
    named = pl.concat(table.select("term", "label") for table in tables.values())
    terms = pl.concat([order.to_frame("term").join(named, "term", maintain_order="left"), named])
    terms = terms.unique("term", keep="first", maintain_order=True)
    columns = [Column("Driver", terms["label"].to_list(), "text")]
    for name, table in tables.items():
        own = terms.join(table, "term", "left", maintain_order="left")
        columns.append(
            Column(name, own["value"].to_list(), format, own["mark"].fill_null("").to_list())
        )
    return columns
