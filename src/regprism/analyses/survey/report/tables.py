"""Display tables that the reports on surveys share."""

from typing import Any

import polars as pl

from regprism.analyses.survey.report import Labels, Outcome, shown
from regprism.analyses.survey.report.findings import ROLE_KEY
from regprism.document import Column, Columns, Table

SEGMENTS: Columns = {
    "segment": ("Segment", "text"),
    "n": ("Rows", "integer"),
    "mean": ("Mean outcome", "number"),
    "r_squared": ("R²", "percent"),
}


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
        "p_adjusted": ("p, adjusted", "p_value"),
    }
    return [Table.of("Roles", roles, columns, f"{ROLE_KEY} p tests whether the two links differ.")]


def segment_table(outcome: Outcome[Any]) -> Table:
    return Table.of("Segments", outcome.across("model"), SEGMENTS)


def roles_by_segment(outcome: Outcome[Any]) -> list[Table]:
    """The table, if some segment has a must-have or a delighter."""
    roles = {name: shown(part, "roles") for name, part in outcome.segments.items()}
    if not any(table["role"].is_in(["must-have", "delighter"]).any() for table in roles.values()):
        return []
    drivers = Column("Driver", next(iter(roles.values()))["label"].to_list(), "text")
    columns = [Column(name, table["role"].to_list(), "text") for name, table in roles.items()]
    return [Table("Roles by segment", [drivers, *columns], ROLE_KEY)]


def arrows(differences: pl.DataFrame) -> list[str]:
    """A mark for each row that differs clearly from everyone else."""
    return [
        ("▲" if apart > 0 else "▼") if clear else ""
        for apart, clear in differences["estimate", "clear"].rows()
    ]
