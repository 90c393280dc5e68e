"""The tables as people read them."""

from collections.abc import Iterator, Mapping

from regprism.analyses.series.report.labels import MARK, SeriesView
from regprism.analyses.trials_report.wording import entries_in
from regprism.document import Column, Columns, Table
from regprism.prose import listed, set_off

TERMINAL_ROWS = 15
MOST_AHEAD = 12  # as many as a slide holds
MEANS: Columns = {
    "entry": ("Entry", "text"),
    "rank": ("Rank", "integer"),
    "n_trials": ("Trials", "integer"),
    "estimate": ("Mean", "number"),
    "std_error": ("SE", "number"),
    "percent_of_checks": ("% of checks", "number"),
    "standing": ("Standing", "text"),
    "slope": ("Slope", "number"),
    "instability": ("Instability", "number"),
}
TRIALS: Columns = {
    "trial": ("Trial", "text"),
    "n_entries": ("Entries", "integer"),
    "mean": ("Mean", "number"),
    "sed": ("SED", "number"),
    "cv": ("CV %", "number"),
    "heritability": ("Heritability", "number"),
    "agreement": ("Agreement", "number"),
    "weight": ("Weight", "number"),
}
VARIANCES: Columns = {
    "source": ("Source", "text"),
    "variance": ("Variance", "number"),
    "std_error": ("SE", "number"),
    "given_progress": ("Given the progress over years", "number"),
}


def tables(view: SeriesView, name: str) -> Iterator[Table]:
    """`name` tells this trait or segment from any others."""
    suffix, decimals = f", {name}" if name else "", view.decimals()
    yield Table.of(
        f"Entries{suffix}",
        view.means,
        MEANS,
        f"The standing is against {view.benchmark}. A slope above 1 gains more than most from a "
        "high-scoring trial. Instability is the entry's swing from trial to trial.",
        tidy="means",
        terminal_rows=TERMINAL_ROWS,
    ).rounded(decimals, "Mean", "SE", "Instability")
    yield Table.of(
        f"Trials{suffix}",
        view.trials,
        TRIALS,
        "Agreement is the correlation with the other trials. A usual trial has a weight of 1.",
        tidy="trials",
        terminal_rows=TERMINAL_ROWS,
    ).rounded(decimals, "Mean", "SED")
    yield Table.of(f"Variances{suffix}", view.part.table("variances"), VARIANCES, tidy="variances")
    trials, entries = view.trials["trial"], view.means["entry"].to_list()
    values = view.part.table("cells")["estimate"].to_numpy().reshape(len(entries), len(trials))
    yield Table(
        f"Entries x trials{suffix}",
        [Column("Entry", entries, "text"), *map(Column, trials, values.T)],
        "Each entry's estimated value in each trial, whether it was sown there or not.",
        terminal_rows=0,
        tidy="cells",
    )


def ahead_of_checks(view: SeriesView, name: str) -> Table:
    """For the body: those that the findings can only count."""
    ahead, level = view.standing("ahead"), f"{100 * view.labels.confidence:g}%"
    columns: Columns = {
        **{key: MEANS[key] for key in ("entry", "n_trials", "estimate", "percent_of_checks")},
        "difference": ("Difference", "number"),
        "difference_ci_lower": (f"{level} from", "number"),
        "difference_ci_upper": (f"{level} to", "number"),
    }
    part = f"The best {MOST_AHEAD} of {ahead.height:,}; the table of entries has them all. "
    return Table.of(
        f"Entries that clearly beat {view.benchmark} in {set_off(name or view.labels.trait)}",
        ahead.head(MOST_AHEAD),
        columns,
        f"{part * (ahead.height > MOST_AHEAD)}{view.better.capitalize()} is better.",
        appendix=False,
    ).rounded(view.decimals(), "Mean", "Difference", f"{level} from", f"{level} to")


def traits(views: Mapping[str, SeriesView]) -> Table:
    """For the body, whose findings may have no room for every trait."""
    shown = list(views.values())
    ahead = [listed(view.standing("ahead")["entry"], 2) or "none" for view in shown]
    columns = [
        Column("Trait", list(views), "text"),
        Column("Better", [view.better for view in shown], "text"),
        Column("Trials", [view.model["n_trials"] for view in shown], "integer"),
        Column("Heritability", [view.model["heritability"] for view in shown], "ratio"),
        Column("Ranks first", [view.means["entry"][0] for view in shown], "text"),
        Column("Clearly ahead", ahead, "text"),
    ]
    return Table(f"Who beats {shown[0].benchmark}, trait by trait", columns, appendix=False)


def entries_by_traits(views: Mapping[str, SeriesView]) -> Table:
    entries = entries_in(view.means for view in views.values())
    columns = [Column("Entry", entries["entry"].to_list(), "text")]
    for view in views.values():
        own = entries.join(view.means, "entry", how="left", maintain_order="left")
        marks = own.select(MARK).to_series()
        header = view.labels.trait + " (lower is better)" * view.labels.lower_is_better
        values = own["estimate"].to_list()
        columns.append(Column(header, values, marks=marks.to_list(), decimals=view.decimals()))
    benchmark = next(iter(views.values())).benchmark
    caption = f"In the order of the first trait. * marks a clear difference from {benchmark}."
    return Table("Entries x traits", columns, caption, terminal_rows=TERMINAL_ROWS)
