"""Pictures that the reports on surveys share."""

import polars as pl

from regprism.analyses.survey.report import Labels
from regprism.analyses.survey.report.findings import MEANINGS, ROLE_KEY, role_findings
from regprism.document import Scatter, Series


def role_chart(labels: Labels, roles: pl.DataFrame) -> list[Scatter]:
    """The chart, if there are roles."""
    if not roles["role"].count():
        return []
    low, high = labels.role_ends
    series = [
        Series(
            role,
            some["effect_high"].to_numpy(),
            some["effect_low"].to_numpy(),
            labels=some["label"].to_list(),
            muted=role == "unclear",
        )
        for role in (*MEANINGS, "steady", "unclear")
        if (some := roles.filter(role=role)).height
    ]
    found = [
        f'"{names[0]}" is a {role}' if len(names) == 1 else f"{len(names)} drivers are {role}s"
        for role in MEANINGS
        if len(names := roles.filter(role=role)["label"])
    ]
    return [
        Scatter(
            title=", and ".join(found) or role_findings(roles)[0].rstrip("."),
            caption=f"A typical driver lies on the diagonal. {ROLE_KEY}",
            series=series,
            x_axis=f"Strength of the link to {low}",
            y_axis=f"Strength of the link to {high}",
            diagonal=True,
            corners=("Towards delighters", "", "", "Towards must-haves"),
        )
    ]
