"""Sentences that the reports on surveys share."""

import polars as pl

from regprism.prose import quoted

ROLE_KEY = (
    "Compared with the other drivers, a must-have is tied more to avoiding low ratings and a "
    "delighter to earning top ones; steady is tied to both alike; unclear shows no link."
)
MEANINGS = {
    "must-have": "avoiding low ratings than to earning top ones",
    "delighter": "earning top ratings than to avoiding low ones",
}
DIFFERENCE_KEY = (
    "▲ ▼ higher or lower than among everyone else, allowing for the number of comparisons."
)


def role_findings(roles: pl.DataFrame) -> list[str]:
    if not roles["role"].count():
        return []
    findings = [
        f"{role.capitalize()}{'s' if len(names) > 1 else ''}, tied more to {meaning}: "
        f"{quoted(names)}."
        for role, meaning in MEANINGS.items()
        if len(names := roles.filter(role=role)["label"])
    ]
    return findings or ["No driver stands out as a must-have or a delighter."]


def clear_differences(differences: pl.DataFrame) -> pl.DataFrame:
    """The clearest first."""
    clear = differences.filter("clear")
    if differences["segment"].n_unique() == 2:  # each is the other's rest: tell it once
        clear = clear.sort("estimate", descending=True).unique("term", keep="first")
    return clear.sort("p_value", "term", "segment")
