"""The tables of a change. They are the report's appendix, and hold the tidy tables' own figures."""

from dataclasses import replace

import polars as pl

from regprism.analyses.change.report.labels import ChangeLabels, Comparison
from regprism.analyses.survey_report.parts import OutcomeParts
from regprism.analyses.survey_report.tables import interval
from regprism.document import Column, Columns, Table

MOST_DETAILED = 3  # changes whose contributions are listed
MOST_GAPS = 200  # between groups that are listed
MOST_IN_ORDER = 6  # rows, from the earliest wave on
BRIEF = 15
ABOUT = {
    "model": "The base.",
    "scores": "The score of each wave or group.",
    "changes": "Each change in the score, its test, and how much of it is explained.",
    "levels": "The share who gave each answer.",
    "contributions": "Each driver's part in each change.",
    "sources": "Each change, parted into the drivers, the sample's make-up and the unexplained.",
    "shifts": "The change in the share who gave each answer.",
    "differences": "Each segment's change against everyone else's.",
}
STAR = pl.when("clear").then(pl.lit("*")).alias("estimate_mark")


def tables(outcome: OutcomeParts[ChangeLabels]) -> list[Table]:
    labels, made = outcome.labels, []
    if part := outcome.everyone:
        latest, *earlier = Comparison.each(part)
        steps = [latest, *(step for step in earlier if step.row["clear"])][:MOST_DETAILED]
        made += [
            _scores(labels, "Scores", _latest_first(outcome, part.table("scores"))),
            _changes(labels, "Changes", part.table("changes")),
        ]
        made += [*(_contributions(step, printed=step is latest) for step in steps), _levels(latest)]
    if outcome.segments:
        made.append(_scores(labels, "Scores by segment", outcome.across("scores")))
        changes = _latest_first(outcome, outcome.across("changes"), "after")
        made.append(replace(_changes(labels, "Changes by segment", changes), printed=True))
    return made


def _latest_first(
    outcome: OutcomeParts[ChangeLabels], table: pl.DataFrame, wave: str = "wave"
) -> pl.DataFrame:
    """In a long tracker, whose table a terminal cuts short."""
    if not outcome.labels.in_time or table.height <= MOST_IN_ORDER:
        return table
    # Everyone's order comes first, since a segment may lack a wave.
    waves = pl.concat([outcome.first.table("scores")["wave"], table[wave]])
    waves = waves.unique(maintain_order=True)
    return table.sort(pl.col(wave).cast(pl.Enum(waves)), descending=True, maintain_order=True)


def _scores(labels: ChangeLabels, title: str, scores: pl.DataFrame) -> Table:
    columns: Columns = {
        "segment": ("Segment", "text"),
        "wave": (labels.between, "text"),
        "n": ("Responses", "integer"),
        "estimate": ("Score", "number"),
        **interval(labels),
    }
    return Table.of(title, scores, columns, terminal_rows=4 * BRIEF)


def _changes(labels: ChangeLabels, title: str, changes: pl.DataFrame) -> Table:
    columns: Columns = {
        "segment": ("Segment", "text"),
        "before": ("From", "text"),
        "after": ("To", "text"),
        "estimate": ("Change", "number"),
        **interval(labels),
        "p_value": ("p", "p_value"),
        "explained": ("Explained", "number"),
        "unexplained": ("Unexplained", "number"),
    }
    remark = "The tests allow for their number, but the latest change in time stands alone."
    caption = "* marks a clear change."
    if not labels.in_time:
        caption = "The clearest come first. * marks a clear gap."
        if changes.height > MOST_GAPS:
            caption += f" These are {MOST_GAPS} of {changes.height:,}."
        changes = changes.sort("p_value", nulls_last=True, maintain_order=True).head(MOST_GAPS)
    return Table.of(
        title,
        changes.with_columns(STAR),
        columns,
        caption,
        remark=remark,
        terminal_rows=4 * BRIEF,
        tidy="changes",
    )


def _contributions(step: Comparison, printed: bool) -> Table:
    (before, after), moved = step.headings, "net_change" if step.at_one_mix else "mean_after"
    rows = step.table("contributions").with_columns(
        pl.when(step.row["clear"]).then(STAR).alias("estimate_mark"),
        pl.when("moved").then(pl.lit("*")).alias(f"{moved}_mark"),
    )
    columns: Columns = {
        "label": ("Driver", "text"),
        "mean_before": (before, "number", "Mean"),
        "mean_after": (after, "number", "Mean"),
        "net_change": ("Like for like", "number"),
        "slope": ("Slope", "number"),
        "estimate": ("Contribution", "number"),
        **interval(step.part.labels),
    }
    caption = (
        "A contribution is the slope times the change in the mean. They add up to the change in "
        "the score. * marks a mean that clearly moved, or a clear contribution."
    )
    if step.at_one_mix:
        caption += " A driver's change is like for like: at the same mix of people."
    else:
        rows = rows.drop("net_change")
    if not step.row["clear"]:
        caption += " This change is not clear, so there may be nothing to explain."
    largest = rows.sort(pl.col("estimate").abs(), descending=True, maintain_order=True)
    return Table.of(
        f"Contributions, {before} to {after}",
        largest,
        columns,
        caption,
        terminal_rows=BRIEF,
        printed=printed and step.row["clear"],
        tidy="contributions",
    )


def _levels(step: Comparison) -> Table:
    labels, levels = step.part.labels, step.part.table("levels")
    shares = levels["share"].to_numpy().reshape(-1, len(labels.outline.levels))
    waves = Column(labels.between, levels["wave"].unique(maintain_order=True).to_list(), "text")
    columns = [
        Column(name, shares[:, k], "percent", group="Level")
        for k, name in enumerate(labels.outline.levels.names)
    ]
    return Table("Shares of the outcome's levels", [waves, *columns], terminal_rows=4 * BRIEF)
