"""Pictures that the reports on surveys share."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import polars as pl

from regprism.analyses.survey_report.findings import ARROW_KEY, ROLES, agreeing, no_roles
from regprism.analyses.survey_report.labels import SurveyLabels
from regprism.analyses.survey_report.parts import MOST_IN_DETAIL, OutcomeParts
from regprism.document import HeatMap, Scatter, Series
from regprism.prose import part_shown

MOST_ROWS = 13  # of a picture in the body


def role_chart(labels: SurveyLabels, roles: pl.DataFrame) -> list[Scatter]:
    """The chart, if there are roles. It is in the body only if one was shown."""
    if not roles["role"].count():
        return []
    low, high = labels.role_ends
    series = [
        Series(
            role.capitalize(),
            some["effect_high"].to_numpy(),
            some["effect_low"].to_numpy(),
            labels=some["label"].to_list() if role in ROLES or roles.height <= MOST_ROWS else (),
            muted=role not in ROLES,
        )
        for role in (*ROLES, "steady", "unclear")
        if (some := roles.filter(role=role)).height
    ]
    found = (agreeing(roles.filter(role=r)["label"], f"is a {r}", f"are {r}s") for r in ROLES)
    return [
        Scatter(
            title="; ".join(filter(None, found)) or no_roles(roles).rstrip("."),
            caption="Below the diagonal, a driver is tied more to avoiding bad ratings; above it, "
            "to earning top ones. Grey drivers were not shown to lean either way. A bend in the "
            "driver's own scale can earn a role too, even near the diagonal.",
            appendix=bool(no_roles(roles)),
            series=series,
            x_axis=f"Strength of the link to {low}",
            y_axis=f"Strength of the link to {high}",
            diagonal=True,
            corners=("Delighters", "", "", "Must-haves"),
        )
    ]


def dots_key(labels: SurveyLabels) -> str:
    """For a picture of a figure in each segment."""
    return (
        f"Each dot has its {labels.interval}, and the upright line is everyone. Pale dots were not "
        "shown to differ from the rest."
    )


def side_by_side(
    tables: Mapping[str, pl.DataFrame], terms: Sequence[str] | pl.Series, **fields: Any
) -> HeatMap:
    """Those terms x the tables, each of which has a term's `label`, `value` and `mark`."""
    wanted = pl.DataFrame({"term": list(terms)}, {"term": pl.String})
    columns = [wanted.join(t, "term", "left", maintain_order="left") for t in tables.values()]
    labels = pl.select(pl.coalesce(column["label"] for column in columns)).to_series()
    columns = [column.filter(labels.is_not_null()) for column in columns]  # any withheld from all
    return HeatMap(
        rows=labels.drop_nulls().to_list(),
        columns=list(tables),
        values=np.column_stack([column["value"].cast(pl.Float64) for column in columns]),
        marks=np.transpose([column["mark"].fill_null("").to_list() for column in columns]).tolist(),
        **fields,
    )


def by_segment(
    outcome: OutcomeParts[Any],
    tables: Mapping[str, pl.DataFrame],
    order: pl.Series,
    clear: pl.DataFrame,
    caption: str = "",
    **fields: Any,
) -> HeatMap:
    """The terms, in that order, x the segments. Where not all fit, the `clear` differences do."""
    terms = _most(clear["term"].to_list(), order.to_list(), MOST_ROWS)
    segments = _most([*clear["segment"], *outcome.largest], list(tables), MOST_IN_DETAIL)
    sizes = dict(outcome.across("model")["segment", "n_topline"].rows())
    said = [
        ARROW_KEY if clear.height else "The differences shown are within chance.",
        caption,
        part_shown(len(terms), len(order), "drivers", "foremost"),
        part_shown(len(segments), len(tables), "segments", "foremost"),
    ]
    return side_by_side(
        {f"{name} (n={sizes[name]:,})": tables[name] for name in segments},
        terms,
        caption=" ".join(filter(None, map(str.strip, said))),
        x_axis=outcome.by,
        **fields,
    )


def _most(wanted: Sequence[str], every: Sequence[str], count: int) -> list[str]:
    """So many, the wanted before the rest, but in the order of them all."""
    kept = [name for name in dict.fromkeys([*wanted, *every]) if name in every][:count]
    return [name for name in every if name in kept]


def foremost(tables: Mapping[str, pl.DataFrame]) -> pl.Series:
    """As many terms as fit, from the top of the tables' `rank`."""
    ranks = pl.concat(table.select("term", "rank").drop_nulls() for table in tables.values())
    best = ranks.group_by("term").agg(best=pl.col("rank").min(), usual=pl.col("rank").mean())
    return best.sort("best", "usual", "term").head(MOST_ROWS).sort("usual", "term")["term"]
