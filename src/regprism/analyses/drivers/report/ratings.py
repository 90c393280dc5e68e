"""How the drivers are rated, overall and by segment: the findings, pictures and tables."""

from math import inf

import polars as pl

from regprism.analyses.drivers.report.labels import DriverLabels, best_rated, ranked
from regprism.analyses.survey_report.charts import MOST_ROWS, by_segment
from regprism.analyses.survey_report.findings import ARROW_KEY, MOST_LETTERS, clearest_first, named
from regprism.analyses.survey_report.parts import OutcomeParts, shown
from regprism.analyses.survey_report.tables import ARROW, abreast
from regprism.document import Bars, Columns, HeatMap, Series, Table
from regprism.prose import part_shown, set_off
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
    """A sentence on the two extremes. It claims no order, which was not tested."""
    rated = best_rated(part).drop_nulls("top2")
    return f"Good ratings run {_range(rated)}" if rated.height > 1 else ""


def _range(rated: pl.DataFrame, letters: float = inf) -> str:
    """With the two drivers' names, if they have no more letters than that."""
    (best, most), (worst, least) = (rated["label", "top2"].row(end) for end in (0, -1))
    if len(best + worst) > letters:
        return f"from {least:.0f}% to {most:.0f}%"
    return f"from {least:.0f}% for {set_off(worst)} to {most:.0f}% for {set_off(best)}"


def headline(outcome: OutcomeParts[DriverLabels]) -> str:
    """A sentence on the ratings that were shown to differ between the segments, or nothing."""
    said = differences(outcome)
    return "".join(said) if len(said) < 2 else f"{_differ(outcome)}."


def differences(outcome: OutcomeParts[DriverLabels]) -> list[str]:
    clear = _clear(outcome).head(MOST_TOLD)["segment", "label", "top2", "difference"]
    return [
        f"{set_off(label)} is rated {'better' if difference > 0 else 'worse'} in "
        f"{outcome.segment(segment)} than elsewhere, with {top2:.0f}% good ratings."
        for segment, label, top2, difference in clear.rows()
    ]


def chart(part: Part[DriverLabels]) -> list[Bars]:
    rated = best_rated(part).drop_nulls("top2").with_columns(value=SHARE)
    if rated.height < 2:
        return []
    count, foremost = rated.height, _by_importance(part).head(MOST_ROWS)
    rated = rated.filter(pl.col("term").is_in(foremost.implode()))
    some = part_shown(rated.height, count, "drivers")
    whose = "Among the top drivers, good" if some else "Good"
    return [
        Bars(
            title=f"{whose} ratings run {_range(rated, MOST_LETTERS)}",
            caption=f"Of those who rated it. {BOX}{some}",
            format="percent",
            categories=rated["label"].to_list(),
            series=[Series("Good ratings", rated["value"].to_numpy())],
            axis=WELL,
        )
    ]


def chart_by_segment(outcome: OutcomeParts[DriverLabels]) -> list[HeatMap]:
    if (order := _by_importance(outcome.first)).is_empty():
        return []
    tables, title = _by_segment(outcome), _differ(outcome)
    fields = {"title": title, "format": "percent", "legend": WELL}
    return [by_segment(outcome, tables, order, _clear(outcome), BOX, **fields)]


def table(part: Part[DriverLabels]) -> list[Table]:
    rated = best_rated(part).with_columns(value=SHARE)
    caption = f"Of those who rated it. {BOX}"
    return [Table.of("Ratings", rated, COLUMNS, caption, tidy="ratings")] if rated.height else []


def tables_by_segment(outcome: OutcomeParts[DriverLabels]) -> list[Table]:
    if (order := _by_importance(outcome.first)).is_empty():
        return []
    shares = _by_segment(outcome)
    means = {name: own.with_columns(value="mean", mark=pl.lit("")) for name, own in shares.items()}
    return [
        Table(
            "Good ratings by segment", abreast(shares, "percent", order), ARROW_KEY, printed=True
        ),
        Table("Mean ratings by segment", abreast(means, "number", order)),
    ]


def _by_importance(part: Part[DriverLabels]) -> pl.Series:
    """The ratings' terms. Those that were scored as a group come last."""
    ranks = ranked(part).select("term", "rank")
    rated = best_rated(part).join(ranks, "term", "left", maintain_order="left")
    return rated.drop_nulls("top2").sort("rank", nulls_last=True, maintain_order=True)["term"]


def _by_segment(outcome: OutcomeParts[DriverLabels]) -> dict[str, pl.DataFrame]:
    return {
        name: shown(part, "ratings")
        .rename({"difference": "estimate"})
        .with_columns(value=SHARE, mark=ARROW)
        for name, part in outcome.segments.items()
    }


def _clear(outcome: OutcomeParts[DriverLabels]) -> pl.DataFrame:
    return clearest_first(outcome, "ratings", -pl.col("difference"))


def _differ(outcome: OutcomeParts[DriverLabels]) -> str:
    labels = _clear(outcome)["label"].unique(maintain_order=True)
    if labels.is_empty():
        return f"No rating was shown to differ by {set_off(outcome.by)}"
    return f"Ratings of {named(labels)} differ by {set_off(outcome.by)}"
