"""Display tables that the reports on surveys share."""

from collections.abc import Mapping
from typing import Any

import polars as pl

from regprism.analyses.survey_report.findings import ARROW_KEY, ROLE_KEY, ROLES
from regprism.analyses.survey_report.labels import Labels, Outcome, shown
from regprism.document import Column, Columns, Format, Table

ARROW = (
    pl.when(pl.col("clear") & (pl.col("estimate") > 0))
    .then(pl.lit("▲"))
    .when("clear")
    .then(pl.lit("▼"))
    .otherwise(pl.lit(""))
)


def interval(
    labels: Labels, lower: str = "ci_lower", upper: str = "ci_upper", format: Format = "number"
) -> Columns:
    return {lower: ("from", format, labels.interval), upper: ("to", format, labels.interval)}


def role_table(labels: Labels, roles: pl.DataFrame) -> list[Table]:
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
    return [Table.of("Roles", roles, columns, ROLE_KEY, remark=remark)]


def compared(outcome: Outcome[Any], table: str, column: str) -> dict[str, pl.DataFrame]:
    """For each segment, its terms with that column as `value`, and a `mark` if they differ."""
    return {
        name: part.table("differences")
        .select("term", mark=ARROW)
        .join(shown(part, table).with_columns(value=column), "term", maintain_order="left")
        for name, part in outcome.segments.items()
    }


def across_segments(
    outcome: Outcome[Any], title: str, tables: Mapping[str, pl.DataFrame], format: Format
) -> list[Table]:
    """Their sizes, `compared` tables side by side, and their roles if any was shown."""
    sizes: Columns = {
        "segment": ("Segment", "text"),
        "n": ("Responses", "integer"),
        "mean": ("Mean outcome", "number"),
        "r_squared": ("R²", "percent"),
    }
    drivers = Column("Driver", next(iter(tables.values()))["label"].to_list(), "text")
    columns = [
        Column(n, t["value"].to_list(), format, t["mark"].to_list()) for n, t in tables.items()
    ]
    remark = (
        "The tests allow for their number. Each segment's full results are in the saved tables."
    )
    made = [
        Table.of("Segments", outcome.across("model"), sizes),
        Table(title, [drivers, *columns], ARROW_KEY, remark=remark),
    ]
    if outcome.across("roles")["role"].is_in(list(ROLES)).any():
        roles = {name: shown(part, "roles") for name, part in outcome.segments.items()}
        drivers = Column("Driver", next(iter(roles.values()))["label"].to_list(), "text")
        columns = [Column(name, table["role"].to_list(), "text") for name, table in roles.items()]
        made.append(Table("Roles by segment", [drivers, *columns], ROLE_KEY))
    return made
