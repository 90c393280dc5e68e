"""Synthetic documents: an ordinary one, one of awkward text, and one past every limit."""

import numpy as np
import pytest

from regprism.document import (
    Bars,
    Column,
    Document,
    HeatMap,
    Lines,
    Scatter,
    Series,
    Table,
    Waterfall,
)

AWKWARD = ["=1+1", "<script>alert(1)</script>", "$10_$20", "[/bold]", "_a & b_", "{=1+1}", "twin"]
LONG = (
    "Thinking about your most recent visit, how satisfied were you with the cleanliness, "
    "comfort and general upkeep of the seating near gate"
)


def document_of(names, levels, points=200):
    """Every kind of chart and column, for these drivers and levels."""
    random = np.random.default_rng(1)
    count = len(names)
    parts = random.normal(0.02, 0.03, (len(levels), count))
    shares = np.sort(random.dirichlet(np.ones(count)))[::-1]
    marks = np.where(parts > 0.04, "*", "").tolist()
    x, along = random.uniform(0, 10, points), np.linspace(0, 10, 50)
    field = random.normal(30, 5, (11, 22))
    field[0, :4] = np.nan
    share = Series(names[0], shares, lower=shares * 0.7, upper=shares * 1.3, pale=shares < 0.1)
    by_level = [Series(level, part) for level, part in zip(levels, parts, strict=True)]
    by_name = [
        Series(name, part, lower=part - 0.02, upper=part + 0.02)
        for name, part in zip(names, parts.T, strict=True)
    ]
    curve = Series("Curve", along**2, along, along**2 - 4, along**2 + 4, line=True)
    axes = {"x_axis": names[0], "y_axis": names[-1]}
    charts = [
        Bars(
            title=names[0],
            categories=names,
            series=[share],
            axis="Share",
            format="percent",
            marks=["fix first", *[""] * (count - 1)],
            guide=1 / count,
            remark="For the analyst.",
        ),
        Bars(title="Stacked", categories=names, series=by_level, axis=names[0], stacked=True),
        Bars(title="Grouped", categories=names, series=by_level[:3], axis="Part"),
        Bars(
            title="Dots",
            caption=LONG,
            categories=names,
            series=[share],
            axis="Mean",
            dots=True,
            marks=["ab"] * count,
            guide=0.1,
        ),
        Waterfall(
            title="Steps",
            start=(levels[0], 0.02),
            end=("After", 0.02 - parts[0].sum()),
            categories=names,
            steps=Series("Step", -parts[0], pale=parts[0] < 0),
            axis="Score",
        ),
        Scatter(
            title="Biplot",
            series=[
                Series("Entries", *random.normal(0, 1, (2, count))),
                Series(
                    "Trials", *random.normal(0, 1, (2, 3)), labels=["A", "B", "Wow!A1"], rays=True
                ),
            ],
            equal=True,
            x_guide=0,
            y_guide=0,
            **axes,
        ),
        Lines(title="Panels", categories=levels, series=by_name, panels=True, **axes),
        Lines(title="Lines", categories=levels, series=by_name[:3], **axes),
        Scatter(
            title="Map",
            series=[Series("Drivers", shares, random.normal(4, 0.3, count), labels=names)],
            x_guide=4,
            y_guide=1 / count,
            corners=["Fix first", "Keep up", "Low priority", "Maintain"],
            format="percent",
            **axes,
        ),
        Scatter(
            title="Curve",
            series=[Series("Data", x**2 + random.normal(0, 8, points), x), curve],
            **axes,
        ),
        HeatMap(
            title="Heat",
            rows=names,
            columns=levels,
            values=parts.T,
            marks=np.transpose(marks).tolist(),
            legend=names[0],
            x_axis="Level",
            diverging=True,
        ),
        HeatMap(
            title="Field",
            rows=[str(row) for row in range(11, 0, -1)],
            columns=[str(column) for column in range(1, 23)],
            values=field,
            legend="Yield",
            numbers=False,
            x_axis="Column",
            y_axis="Row",
        ),
    ]
    driver = Column("Driver", names, "text")
    ranking = [
        Column("Share", shares, "percent"),
        Column("Rank", range(1, count + 1), "integer"),
        Column("p", [0.0001, *[None] * (count - 1)], "p_value"),
    ]
    by_column = [
        Column(level, part, marks=mark, group="Level")
        for level, part, mark in zip(levels, parts, marks, strict=True)
    ]
    return Document(
        title=f"What goes with {names[0]}",
        scope="Synthetic data.",
        findings=[f"{name} matters." for name in names[:8]],
        highlights=[("69%", "satisfied"), (names[0], "fix first")],
        caveats=["The base is small."],
        further=["There is more to say."],
        method=["The data are synthetic."],
        key={names[0]: f"{LONG}?", "same": "same"},
        charts=charts,
        tables=[
            Table("Ranking", [driver, *ranking], "Shares add up to 100%.", appendix=False),
            Table("Parts", [driver, *by_column, Column("Total", parts.sum(axis=0))], "* p < 0.05"),
        ],
        notes=[f"{names[0]} was kept."],
        call=f"regprism.split(data, {names[0]!r})",
    )


@pytest.fixture(scope="session")
def make_document():
    return document_of


@pytest.fixture(scope="session")
def awkward():
    return document_of([*AWKWARD, "twin"], AWKWARD[:4])


@pytest.fixture(scope="session")
def crowded():
    names = [f"{LONG} {number}" for number in range(200)]
    return document_of(names, [str(level) for level in range(15)], points=100_000)
