"""The split's report with `by`: the segments side by side, then each one's steps."""

from collections.abc import Mapping

import numpy as np
import polars as pl

from regprism.analyses.split.report import charts as display
from regprism.analyses.split.report.findings import clear_terms
from regprism.analyses.split.report.view import View
from regprism.analyses.survey.report.roles import ROLE_KEY
from regprism.analyses.survey.report.segments import MOST_IN_DETAIL, largest, segment_table
from regprism.document import Chart, Column, HeatMap, Lines, Series, Table
from regprism.prose import counted, quoted

MOST_DRIVERS_DRAWN = 3
Views = Mapping[str, View]


def findings(views: Views, differences: pl.DataFrame) -> list[str]:
    clear = _clear_differences(views, differences)
    said = [
        f'In "{row["segment"]}" the coefficient of "{row["label"]}" is {abs(row["estimate"]):.3g} '
        f"{'higher' if row['estimate'] > 0 else 'lower'} than among everyone else."
        for row in clear.head(5).iter_rows(named=True)
    ]
    said = [f"{_headline(clear)}, allowing for the number of comparisons.", *said]
    told = {name: _told(view) for name, view in largest(views).items()}
    said += [f'In "{name}", {sentence}.' for name, sentence in told.items() if sentence]
    if silent := [name for name, sentence in told.items() if not sentence]:
        said.append(f"No single driver stands out clearly in {quoted(silent, MOST_IN_DETAIL)}.")
    if len(views) > MOST_IN_DETAIL:
        said.append(f"Those are the largest {MOST_IN_DETAIL} of {len(views):,} segments.")
    return said


def _told(view: View) -> str:
    links = [view.labels[row] for row in clear_terms(view)[:3]]
    found = view.tables["roles"].filter(pl.col("role").is_in(["must-have", "delighter"]))
    parts = [f"the outcome is most clearly linked to {quoted(links)}"] * bool(links)
    return "; ".join(
        parts + [f'"{name}" is a {role}' for name, role in found["label", "role"].rows()]
    )


def charts(views: Views, differences: pl.DataFrame) -> list[Chart]:
    first, detailed = next(iter(views.values())), largest(views)
    drawn: list[Chart] = [
        HeatMap(
            title=_headline(_clear_differences(views, differences)),
            caption=f"The change in the outcome per unit of the driver. {_KEY}",
            rows=first.labels[1:],
            columns=list(views),
            values=np.column_stack([view.total[1:] for view in views.values()]),
            legend="Coefficient",
            diverging=True,
            marks=np.transpose([_marks(view) for view in views.values()]).tolist(),
        )
    ]
    votes = np.zeros(len(first.labels))
    for view in views.values():
        votes[view.strongest] += view.tables["model"]["n"][0] / np.arange(
            1, len(view.strongest) + 1
        )
    for row in (
        np.argsort(-votes)[: min(MOST_DRIVERS_DRAWN, np.count_nonzero(votes))]
        if len(first.steps) > 1
        else ()
    ):
        drawn.append(
            Lines(
                title=f'Where "{first.labels[row]}" acts on the scale, in each segment',
                caption="Each point is the part of the coefficient that comes from people crossing "
                f"that step, with its {100 * first.confidence:g}% interval.",
                categories=first.steps,
                series=[
                    Series(
                        name,
                        view.grid("steps")[row],
                        lower=view.grid("steps", "ci_lower")[row],
                        upper=view.grid("steps", "ci_upper")[row],
                    )
                    for name, view in detailed.items()
                ],
                x_axis=f"Step of {first.recipe.outcome_label}",
                y_axis="Change in the outcome per unit",
                panels=True,
            )
        )
    return drawn


def tables(views: Views) -> list[Table]:
    first, detailed = next(iter(views.values())), largest(views)
    columns = [
        Column(name, v.total[1:], marks=_marks(v), group="Segment") for name, v in views.items()
    ]
    shown = [
        segment_table(pl.concat([view.tables["model"] for view in views.values()])),
        Table(
            "Coefficients by segment",
            [Column("Driver", first.labels[1:], "text"), *columns],
            f"{_KEY} Each segment's full split is in the saved tables.",
        ),
    ]
    roles = {name: view.tables["roles"] for name, view in views.items()}
    if any(table["role"].count() for table in roles.values()):
        drivers = Column("Driver", first.tables["roles"]["label"].to_list(), "text")
        columns = [Column(name, table["role"].to_list(), "text") for name, table in roles.items()]
        shown.append(
            Table(
                "Roles by segment", [drivers, *columns], f"{ROLE_KEY} The notes explain any blank."
            )
        )
    return shown + [
        display.steps_table(view, f"Steps in {name}") for name, view in detailed.items()
    ]


_KEY = "▲ ▼ higher or lower than among everyone else, allowing for the number of comparisons."


def _clear_differences(views: Views, differences: pl.DataFrame) -> pl.DataFrame:
    level = 1 - next(iter(views.values())).confidence
    return differences.filter(pl.col("p_adjusted") < level).sort(
        "p_adjusted", "p_value", maintain_order=True
    )


def _headline(clear: pl.DataFrame) -> str:
    if clear.is_empty():
        return "No segment's coefficient differs clearly from everyone else's"
    verb = "differs" if clear.height == 1 else "differ"
    return (
        f"{counted(clear.height, 'coefficient')} {verb} clearly between a segment and everyone else"
    )


def _marks(view: View) -> list[str]:
    rows = view.tables["differences"]["estimate", "p_adjusted"].rows()
    return [
        ("▲" if apart > 0 else "▼") if p is not None and p < 1 - view.confidence else ""
        for apart, p in rows
    ]
