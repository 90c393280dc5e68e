"""The roles in a report."""

import polars as pl

from regprism.document import Column, Scatter, Series, Table
from regprism.prose import quoted
from regprism.recipe.survey import Recipe

ROLE_KEY = (
    "Compared with the other drivers, a must-have is tied more to avoiding low ratings and a "
    "delighter to earning top ones; steady is tied to both alike; unclear shows no link."
)
MEANINGS = {
    "must-have": "avoiding low ratings than to earning top ones",
    "delighter": "earning top ratings than to avoiding low ones",
}


def role_findings(roles: pl.DataFrame) -> list[str]:
    """What one segment's roles say."""
    if not roles["role"].count():
        return []
    findings = [
        f"{role.capitalize()}{'s' * (len(names) > 1)}, tied more to {meaning}: {quoted(names)}."
        for role, meaning in MEANINGS.items()
        if len(names := roles.filter(role=role)["label"])
    ]
    return findings or ["No driver stands out as a must-have or a delighter."]


def role_chart(recipe: Recipe, roles: pl.DataFrame, cuts: tuple[int, int] | None) -> list[Scatter]:
    """The chart, if there are roles."""
    if cuts is None or not roles["role"].count():
        return []
    low, high = _ends(recipe, cuts)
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
    sizes = {role: roles.filter(role=role)["label"] for role in MEANINGS}
    parts = [
        f'"{names[0]}" is a {role}' if len(names) == 1 else f"{len(names)} drivers are {role}s"
        for role, names in sizes.items()
        if len(names)
    ]
    return [
        Scatter(
            title=", and ".join(parts) or role_findings(roles)[0].rstrip("."),
            caption=f"A typical driver lies on the diagonal. {ROLE_KEY}",
            series=series,
            x_axis=f"Strength of the link to {low}",
            y_axis=f"Strength of the link to {high}",
            diagonal=True,
            corners=("Towards delighters", "", "", "Towards must-haves"),
        )
    ]


def role_table(recipe: Recipe, roles: pl.DataFrame, cuts: tuple[int, int] | None) -> list[Table]:
    """The table, if there are roles."""
    if cuts is None or not roles["role"].count():
        return []
    low, high = _ends(recipe, cuts)
    columns = [
        Column("Driver", roles["label"].to_list(), "text"),
        Column("Role", roles["role"].to_list(), "text"),
        Column(low, roles["effect_low"].to_numpy(), group="Strength of the link to"),
        Column(high, roles["effect_high"].to_numpy(), group="Strength of the link to"),
        Column("p, adjusted", roles["p_adjusted"].to_numpy(), "p_value"),
    ]
    return [Table("Roles", columns, f"{ROLE_KEY} p tests whether the two links differ.")]


def _ends(recipe: Recipe, cuts: tuple[int, int]) -> tuple[str, str]:
    return (
        f"avoiding {recipe.levels.span(0, cuts[0])}",
        f"reaching {recipe.levels.span(cuts[1] + 1, -1)}",
    )
