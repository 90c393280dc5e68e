"""How the drivers are rated, overall and by segment: the findings, pictures and tables."""

import polars as pl

from regprism.analyses.drivers.report.labels import DriverLabels, best_rated
from regprism.analyses.survey_report.charts import MOST_ROWS, side_by_side
from regprism.analyses.survey_report.findings import ARROW_KEY, named
from regprism.analyses.survey_report.parts import OutcomeParts, shown
from regprism.analyses.survey_report.tables import ARROW
from regprism.document import Bars, Column, Columns, HeatMap, Series, Table
from regprism.prose import part_shown
from regprism.runner import Part

MOST_TOLD = 5  # differences, in sentences
WELL = "Share who give a good rating"
BOX = "A good rating is one of the best two answers; on a scale of two or three, the best."
COLUMNS: Columns = {
    "label": ("Driver", "text"),
    "n": ("Answers", "integer"),
    "mean": ("Mean", "number"),
    "value": ("Good ratings", "percent"),
}
SHARE = pl.col("top2") / 100


def spread(part: Part[DriverLabels]) -> str:
    """A headline on the two extremes. It claims no order, which was not tested."""
    rated = best_rated(part).drop_nulls("top2")["label", "top2"].rows()
    if len(rated) < 2:
        return ""
    (best, most), (worst, least) = rated[0], rated[-1]
    return f"Good ratings run from {least:.0f}% for {worst} to {most:.0f}% for {best}"


def headline(outcome: OutcomeParts[DriverLabels]) -> str:
    """A sentence on the ratings that were shown to differ between the segments, or nothing."""
    said = differences(outcome)
    return "".join(said) if len(said) < 2 else f"{_differ(outcome)}."


def differences(outcome: OutcomeParts[DriverLabels]) -> list[str]:
    clear = _clear(outcome).head(MOST_TOLD)["segment", "label", "top2", "difference"]
    return [
        f"{label} is rated {'better' if difference > 0 else 'worse'} in "
        f"{outcome.segment(segment)} than elsewhere, with {top2:.0f}% good ratings."
        for segment, label, top2, difference in clear.rows()
    ]


def chart(part: Part[DriverLabels]) -> list[Bars]:
    rated = best_rated(part).drop_nulls("top2").with_columns(value=SHARE)
    if rated.height < 2:
        return []
    count, half = rated.height, MOST_ROWS // 2
    if count > MOST_ROWS:
        rated = pl.concat([rated.head(half), rated.tail(half)])
    some = part_shown(rated.height, count, "drivers", "highest and lowest")
    return [
        Bars(
            title=spread(part),
            caption=f"Of those who rated it. {BOX}{some}",
            format="percent",
            categories=rated["label"].to_list(),
            series=[Series("Good ratings", rated["value"].to_numpy())],
            axis=WELL,
        )
    ]


def chart_by_segment(outcome: OutcomeParts[DriverLabels]) -> list[HeatMap]:
    """Only the ratings that were shown to differ."""
    terms = _clear(outcome)["term"].unique(maintain_order=True)
    if terms.is_empty():
        return []
    return [
        side_by_side(
            _by_segment(outcome),
            terms.head(MOST_ROWS),
            title=_differ(outcome),
            caption=f"{ARROW_KEY} Drivers with no clear difference are left out. {BOX}",
            format="percent",
            legend=WELL,
        )
    ]


def table(part: Part[DriverLabels]) -> list[Table]:
    rated = best_rated(part).with_columns(value=SHARE)
    caption = f"Of those who rated it. {BOX}"
    return (
        [Table.of("Ratings", rated, COLUMNS, caption, printed=True, tidy="ratings")]
        if rated.height
        else []
    )


def tables_by_segment(outcome: OutcomeParts[DriverLabels]) -> list[Table]:
    ratings = best_rated(outcome.first)
    if ratings.is_empty():
        return []
    drivers = Column("Driver", ratings["label"].to_list(), "text")
    segments = {
        name: ratings.select("term").join(own, "term", "left", maintain_order="left")
        for name, own in _by_segment(outcome).items()
    }
    shares = [
        Column(name, own["value"].to_list(), "percent", own["mark"].fill_null("").to_list())
        for name, own in segments.items()
    ]
    means = [Column(name, own["mean"].to_list()) for name, own in segments.items()]
    return [
        Table("Ratings by segment", [drivers, *shares], f"{WELL}. {ARROW_KEY} {BOX}"),
        Table("Mean ratings by segment", [drivers, *means]),
    ]


def _by_segment(outcome: OutcomeParts[DriverLabels]) -> dict[str, pl.DataFrame]:
    return {
        name: shown(part, "ratings")
        .rename({"difference": "estimate"})
        .with_columns(value=SHARE, mark=ARROW)
        for name, part in outcome.segments.items()
    }


def _clear(outcome: OutcomeParts[DriverLabels]) -> pl.DataFrame:
    """The clearest first."""
    clear = outcome.across("ratings").filter("clear")
    if len(outcome.segments) == 2:  # each is the other's rest: tell it once
        clear = clear.sort("difference").unique("term", keep="first")
    return clear.sort("p_value", "term", "segment")


def _differ(outcome: OutcomeParts[DriverLabels]) -> str:
    labels = _clear(outcome)["label"].unique(maintain_order=True)
    return f"Ratings of {named(labels)} differ by {outcome.by}"
