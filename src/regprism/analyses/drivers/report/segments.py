"""The report on key drivers with `by`: the segments side by side, then the largest in detail."""

from collections.abc import Mapping

import numpy as np
import polars as pl

from regprism.analyses.drivers.report import charts as display
from regprism.analyses.drivers.report.view import View
from regprism.analyses.survey.report.roles import ROLE_KEY
from regprism.analyses.survey.report.segments import MOST_IN_DETAIL, largest, segment_table
from regprism.document import Chart, Column, HeatMap, Table
from regprism.prose import counted

MOST_DRAWN = 4
MOST_DIFFERENCES = 5
KEY = "▲ ▼ higher or lower than among everyone else, allowing for the number of comparisons."
Views = Mapping[str, View]


def findings(views: Views) -> list[str]:
    said = [f"{_headline(views)}."]
    for row in _clear(views).head(MOST_DIFFERENCES).iter_rows(named=True):
        share = views[row["segment"]].ranked.filter(term=row["term"])["share"][0]
        said.append(
            f'"{row["label"]}" matters {"more" if row["estimate"] > 0 else "less"} in '
            f'"{row["segment"]}": {share:.0%}, against {share - row["estimate"]:.0%} for the rest.'
        )
    for name, view in largest(views).items():
        model, first = view.tables["model"].row(0, named=True), view.with_priority("fix first")
        found = "the drivers explain no more than chance would"
        if view.beats_chance:
            found = f'"{view.ranked["label"][0]}" ranks first ({view.ranked["share"][0]:.0%})'
            found += ", but not clearly" * ((view.ranked["rank_upper"][0] or 1) > 1)
            if first.height:
                same = first["term"][0] == view.ranked["term"][0]
                found += "; fix it first" if same else f'; fix "{first["label"][0]}" first'
                found += " (lower is better)" * (first["sign"][0] == -1)
        said.append(
            f'"{name}" ({counted(model["n"], "row")}, R² {model["r_squared"]:.0%}): {found}.'
        )
    if len(views) > MOST_IN_DETAIL:
        said.append(f"Those are the {MOST_IN_DETAIL} largest; the tables hold all {len(views):,}.")
    return said


def charts(views: Views) -> list[Chart]:
    labels, shares, marks = _grid(views)
    follow = f" The {MOST_DRAWN} largest segments follow in detail." * (len(views) > MOST_DRAWN)
    drawn: list[Chart] = [
        HeatMap(
            title=_headline(views),
            caption=f"Each column adds up to 100%. {_key(views)}".strip() + follow,
            format="percent",
            rows=labels,
            columns=list(views),
            values=shares,
            legend=display.SHARE,
            marks=marks.tolist(),
        )
    ]
    for name, view in largest(views, MOST_DRAWN).items():
        if view.ranked["share"].count():
            drawn += [display.importance_chart(view, f"{name}: ")]
            drawn += display.priority_map(view, f"{name}: ") if view.beats_chance else []
    return drawn


def tables(views: Views) -> list[Table]:
    labels, shares, marks = _grid(views)
    columns = [
        Column(name, shares[:, k], "percent", marks[:, k].tolist(), "Share in")
        for k, name in enumerate(views)
    ]
    shown = [
        segment_table(pl.concat([view.tables["model"] for view in views.values()])),
        Table(
            "Importance by segment",
            [Column("Driver", labels, "text"), *columns],
            f"{_key(views)} Each segment's full results are in the saved tables.".strip(),
        ),
    ]
    roles = {name: view.tables["roles"] for name, view in views.items()}
    if any(table["role"].is_in(["must-have", "delighter"]).any() for table in roles.values()):
        drivers = Column("Driver", next(iter(roles.values()))["label"].to_list(), "text")
        columns = [Column(name, table["role"].to_list(), "text") for name, table in roles.items()]
        shown.append(Table("Roles by segment", [drivers, *columns], ROLE_KEY))
    detail = largest(views).items()
    return shown + [display.importance_table(v, f"Importance in {name}", 5) for name, v in detail]


def _grid(views: Views) -> tuple[list[str], np.ndarray, np.ndarray]:
    """Labels, shares and marks as players x segments, the most important overall first."""
    shares = np.column_stack([v.tables["importance"]["share"].to_numpy() for v in views.values()])
    marks = np.column_stack([_marks(view) for view in views.values()])
    sizes = [view.tables["model"]["n"][0] for view in views.values()]
    order = np.argsort(-np.nan_to_num(shares) @ sizes, kind="stable")
    labels = next(iter(views.values())).tables["importance"]["label"]
    return labels[order].to_list(), shares[order], marks[order]


def _marks(view: View) -> list[str]:
    return [
        "" if not clear else "▲" if apart > 0 else "▼"
        for apart, clear in view.tables["differences"]["estimate", "clear"].rows()
    ]


def _tested(views: Views) -> bool:
    return any(view.tables["differences"]["p_adjusted"].count() for view in views.values())


def _key(views: Views) -> str:
    return KEY * _tested(views)


def _clear(views: Views) -> pl.DataFrame:
    differences = pl.concat([view.tables["differences"] for view in views.values()])
    clear = differences.filter("clear")
    if len(views) == 2:  # each is the other's rest, so a difference would be told twice
        clear = clear.sort("estimate", descending=True).unique("term", keep="first")
    return clear.sort("p_value", "term", "segment")


def _headline(views: Views) -> str:
    if not _tested(views):
        return "The segments' shares were not tested against each other"
    count = _clear(views)["term"].n_unique()
    if not count:
        return "No driver's importance differs clearly between the segments"
    return f"The importance of {counted(count, 'driver')} differs clearly between the segments"
