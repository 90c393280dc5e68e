"""The pictures: the ranking; stability; entries x trials and x traits; the trials' agreement."""

from collections.abc import Iterator, Mapping

import numpy as np
import polars as pl

from regprism.analyses.series.report import findings
from regprism.analyses.series.report.labels import MARK, SeriesView
from regprism.document import Bars, Chart, HeatMap, Scatter, Series
from regprism.prose import counted, set_off

RANKED = 20
MAPPED = 14  # entries in a heat map
NUMBERED = 14  # columns whose cells have room for a figure
LABELLED_LEADERS = 13  # in the picture of stability
LABELLED = 5  # entries in the biplot
MOST_RAYS_LABELLED = 14
FEWEST_FOR_A_RECORD = 3  # trials, for a title to count an entry's wins
THIN = 1 / 3  # of the most trials that an entry in the ranking has; with no more, one is marked
LEAST_MEASURED = 0.5  # of the cells; with fewer, a biplot is mostly a picture of predictions
VARIED = 0.1  # correlations that differ by less make a picture of one colour


def charts(view: SeriesView) -> Iterator[Chart]:
    yield ranking(view)
    if title := findings.steadiness(view):
        yield _stability(view, title)
    yield _entries_by_trials(view)
    if view.trials.height > 2:
        yield _correlations(view)
        yield _biplot(view)


def ranking(view: SeriesView, segment: str = "") -> Bars:
    shown, labels = view.leaders(RANKED), view.labels
    low, high = shown["ci_lower"].to_numpy(), shown["ci_upper"].to_numpy()
    pale = (shown["standing"] != "ahead").to_list()
    return Bars(
        title=f"{set_off(segment)}: {findings.headline(view)}"
        if segment
        else findings.headline(view),
        caption=f"{view.part_shown(shown)}Expected in new trials like these, with "
        f"{100 * labels.confidence:g}% intervals. Pale ones do not clearly beat "
        f"{view.benchmark} (the line).",
        categories=shown["entry"].to_list(),
        series=[Series(labels.trait, shown["estimate"].to_numpy(), (), low, high, pale=pale)],
        axis=labels.trait,
        dots=True,
        marks=_ranking_marks(shown),
        guide=shown["estimate"][0] - shown["difference"][0],
    )


def _ranking_marks(shown: pl.DataFrame) -> list[str]:
    few = THIN * max(shown["n_trials"])
    return [
        "check" if check else f"({counted(trials, 'trial')})" if trials <= few else ""
        for check, trials in shown["check", "n_trials"].rows()
    ]


def entries_by_traits(views: Mapping[str, SeriesView]) -> HeatMap:
    first = next(iter(views.values()))
    shown = first.leaders(MAPPED)
    entries = shown.select("entry")
    columns = [
        entries.join(view.means, "entry", how="left", maintain_order="left").select(
            "advantage", MARK
        )
        for view in views.values()
    ]
    return HeatMap(
        title=f"How the leaders in {first.trait} fare in every trait",
        caption=f"{first.part_shown(shown)}Above 0 is better than {first.benchmark}; * marks a "
        "clear difference.",
        rows=_marked(shown),
        columns=[view.labels.trait for view in views.values()],
        values=np.column_stack([each["advantage"].to_numpy() for each in columns]),
        marks=np.column_stack([each["standing"].to_list() for each in columns]).tolist(),
        legend="Advantage, in standard deviations of the entries",
        diverging=True,
    )


def _marked(shown: pl.DataFrame) -> list[str]:
    return [f"{name} (check)" if check else name for name, check in shown["entry", "check"].rows()]


def _groups(view: SeriesView, points: pl.DataFrame, x: str, y: str, labelled: int) -> list[Series]:
    """`points`, a row of `means` each, parted by standing. The leaders are labelled."""
    named = pl.col("entry").is_in(view.leaders(labelled)["entry"].implode())
    points = points.with_columns(label=pl.when(named).then("entry").otherwise(pl.lit("")))
    groups = {
        "Other entries": points.filter(~pl.col("standing").is_in(["ahead", "check"])),
        "Clearly ahead": points.filter(standing="ahead"),
        "Checks": points.filter(standing="check"),
    }
    return [
        Series(
            name,
            each[y].to_numpy(),
            each[x].to_numpy(),
            labels=each["label"].to_list(),
            muted=not k,
        )
        for k, (name, each) in enumerate(groups.items())
        if each.height
    ]


def _stability(view: SeriesView, title: str) -> Scatter:
    means, side = view.means, "low" if view.labels.lower_is_better else "high"
    return Scatter(
        title=title,
        caption=f"Best is {side} and to the left. The line marks {view.benchmark}. Entries in "
        "fewer than three trials are not shown.",
        series=_groups(
            view, means.drop_nulls("instability"), "instability", "estimate", LABELLED_LEADERS
        ),
        x_axis="Swing from trial to trial (standard deviation)",
        y_axis=view.labels.trait,
        y_guide=means["estimate"][0] - means["difference"][0],
    )


def _entries_by_trials(view: SeriesView) -> HeatMap:
    shown, trials = view.leaders(MAPPED), view.trials["trial"].to_list()
    cells = view.part.table("cells").filter(pl.col("entry").is_in(shown["entry"].implode()))
    shape, numbers = (shown.height, len(trials)), len(trials) <= NUMBERED
    unsown = cells["observed"].is_null().to_numpy().reshape(shape)
    values = cells["difference"].to_numpy().reshape(shape)
    return HeatMap(
        title=_record(view, shown),
        caption=f"{view.part_shown(shown)}{view.better.capitalize()} {view.trait} is better. Each "
        "cell draws on the entry's other trials too, so it may differ from what was measured.",
        rows=_marked(shown),
        columns=trials,
        values=values,
        predicted=unsown,
        numbers=numbers,
        legend=f"Difference from {view.benchmark}",
        diverging=True,
    )


def _record(view: SeriesView, shown: pl.DataFrame) -> str:
    """A headline on the best candidate that was in trials enough to have a record."""
    tried = shown.filter(~pl.col("check"), pl.col("n_trials") >= FEWEST_FOR_A_RECORD)
    for entry, led, trials in tried["entry", "trials_led", "n_trials"].rows():
        record = f"all {trials} trials" if led == trials else f"{led} of {trials} trials"
        return f"As measured, {set_off(entry)} did better than {view.benchmark} in {record}"
    return f"How the best entries compare with {view.benchmark}, trial by trial"


def _correlations(view: SeriesView) -> HeatMap:
    names, pairs = view.trials["trial"].to_list(), view.part.table("correlations")
    values = np.full((len(names), len(names)), np.nan)
    first, second = np.triu_indices(len(names), 1)
    values[first, second] = values[second, first] = pairs["correlation"].to_numpy()
    low, high = min(pairs["correlation"]), max(pairs["correlation"])
    varied = high - low >= VARIED
    return HeatMap(
        title=f"In {view.trait}, correlations between trials run from {low:.2f} to {high:.2f}"
        if varied
        else f"All the trials agree about equally, with correlations near {(low + high) / 2:.1f}",
        appendix=not varied,
        caption="Near 1, two trials rank the entries alike; near 0, they are unrelated.",
        rows=names,
        columns=names,
        values=values,
        numbers=len(names) <= NUMBERED,
        legend="Estimated correlation",
        diverging=True,
    )


def _biplot(view: SeriesView) -> Scatter:
    points = view.part.table("biplot")
    share, observed = points["first_share"][0], view.part.table("cells")["observed"]
    measured = observed.count() / len(observed)
    trials = points.filter(kind="trial")
    entries = view.means.join(points.filter(kind="entry"), left_on="entry", right_on="name")
    names = trials["name"].to_list() if trials.height <= MOST_RAYS_LABELLED else []
    rays = Series(
        "Trials", trials["second"].to_numpy(), trials["first"].to_numpy(), labels=names, rays=True
    )
    return Scatter(
        title=f"The main pattern holds {share:.0%} of the differences in {view.trait}",
        caption="An entry does well in the trials whose lines point its way. Trials whose lines "
        "lie close together rank the entries alike.",
        appendix=measured < LEAST_MEASURED,
        remark=f"{measured:.0%} of the cells were measured, and the rest predicted."
        * (measured < 1),
        series=[*_groups(view, entries, "first", "second", LABELLED), rays],
        x_axis=f"Main pattern ({share:.0%})",
        y_axis=f"Second pattern ({points['second_share'][0]:.0%})",
        x_guide=0,
        y_guide=0,
        equal=True,
    )
