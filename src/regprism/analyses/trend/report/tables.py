"""The tables that a report shows."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import polars as pl

from regprism.analyses.trend.report.findings import MOST_NAMED
from regprism.analyses.trend.report.labels import TrialView
from regprism.analyses.trials_report.wording import entries_in
from regprism.document import Column, Columns, Table
from regprism.prose import listed, named, part_shown

TERMINAL_ENTRIES = 15
BODY_ENTRIES, BODY_TRAITS = 12, 6
UNEVEN = 1.2  # the largest SED over the least, past which their average misleads
MOST_LISTED = 30  # entries, in one cell
IN_UNITS = ("Adjusted mean", "Unshrunk", "BLUP", "Raw mean", "Std. error", "SED", "LSD")
MEANS: Columns = {
    "entry": ("Entry", "text"),
    "rank": ("Rank", "integer"),
    "unshrunk": ("Adjusted mean", "number"),
    "letters": ("Letters", "text"),
    "std_error": ("Std. error", "number"),
    "blup": ("BLUP", "number"),
    "percent_of_checks": ("% of checks", "number"),
    "beats_checks": ("Beats checks", "text"),
    "n": ("Plots", "integer"),
    "raw_mean": ("Raw mean", "number"),
    "blocks_only_rank": ("Blocks-only rank", "integer"),
}
SELECTION: Columns = {
    name: MEANS[name] for name in ("unshrunk", "blup", "percent_of_checks", "letters", "rank")
}
AHEAD: Columns = {
    "entry": ("Entry", "text"),
    "estimate": ("Mean", "number"),
    "percent_of_checks": ("% of checks", "number"),
    "difference": ("Difference", "number"),
    "difference_ci_lower": ("At least", "number"),
    "difference_ci_upper": ("At most", "number"),
}
ANOVA: Columns = {
    "source": ("Source", "text"),
    "df": ("df", "integer"),
    "df_residual": ("Error df", "number"),
    "f_value": ("F", "ratio"),
    "p_value": ("p", "p_value"),
    "significant": ("Shown", "text"),
}
FACTOR_MEANS: Columns = {
    "level": ("Level", "text"),
    "source": ("Source", "text"),
    "estimate": ("Adjusted mean", "number"),
    "std_error": ("Std. error", "number"),
    "sed": ("SED", "number"),
    "lsd": ("LSD", "number"),
}
VARIANCES: Columns = {"source": ("Source", "text"), "variance": ("Variance", "number")}
OVERVIEW: Columns = {
    "name": ("Analysis", "text"),
    "n": ("Plots", "integer"),
    "mean": ("Mean", "precise"),
    "p_value": ("Entries' p", "p_value"),
    "lsd": ("LSD", "precise"),
    "cv": ("CV %", "number"),
    "heritability": ("Heritability", "ratio"),
    "efficiency": ("Efficiency", "ratio"),
    "n_outliers": ("Outliers", "integer"),
}
GAIN: Columns = {
    "name": ("Model", "text"),
    "sed": ("SED", "number"),
    "effective_variance": ("Error variance", "number"),
    "p_value": ("Entries' p", "p_value"),
    "efficiency": ("Efficiency", "ratio"),
    "lsd": ("LSD", "number"),
    "cv": ("CV %", "number"),
}
TERMS: Columns = {
    "term": ("Term", "text"),
    "block": ("Replicate", "text"),
    "estimate": ("Estimate", "number"),
    "sum_sq": ("Sum of squares", "number"),
}
COVARIATES: Columns = {
    "term": ("Covariate", "text"),
    "estimate": ("Slope", "number"),
    "std_error": ("Std. error", "number"),
    "p_value": ("p", "p_value"),
}
SED = (
    "SED is the standard error of a difference. The error variance is the effective one: what "
    "complete blocks would need to be as precise."
)
EFFICIENCY = "Efficiency is how many times the plots blocks alone would need to be as precise."
LSD_AND_CV = (
    "LSD is the least significant difference between entries, and CV the coefficient of variation."
)
GLOSSARY = f"{LSD_AND_CV} {EFFICIENCY}"
SINGLY = "Each entry is tested by itself, against the average of the checks."
DEGREES = {"1": "line", "2": "bend"}
NUGGET = "The error is only what is unrelated between neighbours. The trend is uncertain too."
LETTERS = "Two entries that share a letter are not shown to differ."


def means(view: TrialView) -> Iterator[Table]:
    if not view.has_entries:
        return
    shown, caption = dict(MEANS), LETTERS if view.ranked["letters"].count() else ""
    if view.model["random_entries"]:
        shown["unshrunk"], shown["blup"] = ("Unshrunk", "number"), ("BLUP", "number")
        order = ["entry", "rank", "blup", "letters", "std_error"]
        shown = {name: shown[name] for name in order} | shown
    if not view.has_trend:
        del shown["blocks_only_rank"]
    title = f"{'BLUPs' if view.model['random_entries'] else 'Adjusted means'} of {view.subject}"
    rows = view.ranked
    if view.has_checks:
        verdict = pl.col("beats_checks").replace_strict({True: "yes", False: "no"})
        rows = rows.with_columns(
            beats_checks=pl.when("check").then(pl.lit("check")).otherwise(verdict)
        )
    table = Table.of(
        f"{title}, {view.best_end} first",
        rows,
        shown,
        caption,
        terminal_rows=TERMINAL_ENTRIES,
        tidy="means",
    )
    yield _rounded(view, table)


def details(view: TrialView) -> Iterator[Table]:
    model, table = view.model, view.part.table
    if view.is_factorial:
        yield _anova(view)
        rows = _with_short_names(view, table("factor_means"))
        shown = Table.of(
            "Means of the factors",
            rows,
            FACTOR_MEANS,
            _uneven_seds(view, rows),
            printed=True,
            tidy="factor_means",
        )
        yield _rounded(view, shown)
    if view.has_verdicts_on_checks and view.candidates["beats_checks"].sum() > MOST_NAMED + 1:
        yield _ahead(view)
    yield _precision(view)
    if table("variances").height > 2 or view.labels.strata:
        caption = NUGGET if model["method"] == "shrink" else ""
        yield Table.of("Variances", table("variances"), VARIANCES, caption, tidy="variances")
    if "covariates" in view.part.tables:
        yield Table.of("Covariates", table("covariates"), COVARIATES, tidy="covariates")
    if model["method"] != "shrink" and table("terms").height:
        caption = "r2 is the quadratic in rows, c1 the line in columns, and r1c1 a product."
        yield Table.of("Trend terms", table("terms"), TERMS, caption, tidy="terms")


def overview(views: Sequence[TrialView]) -> Table:
    """Each row is rounded as its trait is. The LSDs are all of unshrunk means."""
    models = [
        view.model
        | {"name": view.name, "mean": view.number(view.model["mean"])}
        | {"lsd": (lsd := view.model["unshrunk_lsd"]) and view.number(lsd)}
        for view in views
    ]
    rows = pl.DataFrame(models, infer_schema_length=None)
    if not any(view.has_trend for view in views):
        rows = rows.drop("efficiency")
    if views[0].is_factorial:
        rows = rows.drop("p_value", "lsd")
    caption = "CV is the coefficient of variation." if views[0].is_factorial else LSD_AND_CV
    if "efficiency" in rows.columns:
        caption += f" {EFFICIENCY}"
    if "lsd" in rows.columns and any(view.model["random_entries"] for view in views):
        caption += " Every LSD is that of unshrunk means."
    table = Table.of(
        "How precise each analysis is",
        rows,
        {**OVERVIEW, "name": (_each(views), "text")},
        caption,
        appendix=False,
        tidy="model",
    )
    return table.rounded(1, "CV %")


def tests(views: Sequence[TrialView]) -> Table:
    """Traits or trials x sources."""
    found = [
        {row["source"]: row for row in _with_short_names(view, view.part.table("anova")).to_dicts()}
        for view in views
    ]
    columns = [Column(_each(views), [view.name for view in views], "text")]
    for source in dict.fromkeys(source for own in found for source in own):
        factor, _, degree = source.rpartition(": degree ")
        if factor and degree not in DEGREES:
            continue
        rows = [own.get(source, {}) for own in found]
        marks = ["*" if row.get("significant") else "" for row in rows]
        header = f"{factor}, {DEGREES[degree]}" if factor else source.replace(":", " x ")
        columns.append(Column(header, [row.get("p_value") for row in rows], "p_value", marks))
    caption = "Each figure is a p-value, and a star marks an effect that is shown."
    return Table("Which effects are shown", columns, caption, appendix=False)


def main_effects(views: Sequence[TrialView]) -> Table:
    """The factors' levels x traits or trials, each factor with its own LSD."""
    first, shown = views[0], views[:BODY_TRAITS]
    names, columns = [], list[list[float | None]]([] for _ in shown)
    for column, label in first.labels.treatments.items():
        means = [view.means_of(column) for view in shown]
        levels = list(dict.fromkeys(level for own in means for level in own["level"]))
        names += [*((label, level) for level in levels), (label, "LSD")]
        for values, own in zip(columns, means, strict=True):
            values += [*map(dict(own["level", "estimate"].iter_rows()).get, levels), own["lsd"][0]]
    naming = zip(("Treatment", "Level"), zip(*names, strict=True), strict=True)
    figures = zip(shown, columns, strict=True)
    return Table(
        "Adjusted means of each treatment",
        [
            *(Column(header, list(values), "text") for header, values in naming),
            *(Column(view.heading, values, decimals=view.decimals) for view, values in figures),
        ],
        "LSD is the least significant difference between two of its levels."
        + part_shown(len(shown), len(views), "analyses", "first"),
        appendix=False,
    )


def against_checks(views: Sequence[TrialView]) -> Iterator[Table]:
    judged = [view for view in views if view.has_verdicts_on_checks]
    ahead = [view.candidates.filter("beats_checks")["entry"] for view in judged]
    counts = [
        f"{len(own):,} of {view.candidates.height:,}"
        for view, own in zip(judged, ahead, strict=True)
    ]
    if judged:
        columns = [
            Column(_each(views), [view.heading for view in judged], "text"),
            Column("How many", counts, "text"),
            Column("Entries, best first", [listed(own, MOST_LISTED) for own in ahead], "text"),
        ]
        yield Table("The entries that clearly beat the checks", columns, SINGLY, appendix=False)


def selection(title: str, views: Mapping[str, TrialView]) -> Table:
    """Entries x traits, in the order of the first."""
    entries, columns = entries_in(view.ranked for view in views.values()), []
    for name, view in views.items():
        own = entries.join(view.ranked, "entry", "left", maintain_order="left")
        shown = _rounded(view, Table.of("", own, SELECTION)).columns
        columns += [replace(column, group=replace(view, name=name).heading) for column in shown]
    names = Column("Entry", entries["entry"].to_list(), "text")
    return Table(title, [names, *columns], f"Each rank follows its own direction. {LETTERS}", 0)


def leaders(views: Mapping[str, TrialView]) -> Table:
    """The top of the selection sheet."""
    everyone = entries_in(view.ranked for view in views.values())
    shown = list(views.items())[:BODY_TRAITS]
    entries, (leading, first) = everyone.head(BODY_ENTRIES), shown[0]
    checks = {name for view in views.values() for name in view.checks}
    names = [f"{name} (check)" if name in checks else name for name in entries["entry"]]
    columns = [Column("Entry", names, "text")]
    for name, view in shown:
        own = entries.join(view.ranked, "entry", "left", maintain_order="left")
        marks = ["*" if view.model["entries_differ"] and near else "" for near in own["near_best"]]
        header, values = replace(view, name=name).heading, own["estimate"].to_list()
        columns.append(Column(header, values, marks=marks, decimals=view.decimals))
    caption = "A star: within the least significant difference of the best, where entries differ."
    caption += part_shown(entries.height, everyone.height, "entries")
    caption += part_shown(len(shown), len(views), "analyses", "first")
    title = f"The entries that are {first.best_end} in {named([leading])}"
    return Table(title, columns, caption, appendix=False)


def _anova(view: TrialView) -> Table:
    said = ["A colon marks an interaction."] if view.factors else []
    if view.labels.doses:
        said.append("Degree 1 is a dose's straight line, and degree 2 its bend.")
    rows = _with_short_names(view, view.part.table("anova"))
    shown = rows.filter("significant", ~pl.col("source").str.contains(": degree"))["source"]
    title = f"The tests show {f'an effect of {named(shown, 3)}' if len(shown) else 'no effect'}"
    table = Table.of(
        title, rows, ANOVA, " ".join(said), appendix=view.labels.unreplicated, tidy="anova"
    )
    return table.rounded(int(((rows["df_residual"].round(1) % 1) > 0).any()), "Error df")


def _ahead(view: TrialView) -> Table:
    rows = view.candidates.filter("beats_checks")
    table = Table.of(
        f"{rows.height:,} entries clearly beat the checks in {view.subject}",
        rows.head(MOST_LISTED),
        AHEAD,
        SINGLY + part_shown(MOST_LISTED, rows.height, "entries"),
        appendix=False,
    )
    return table.rounded(view.decimals, "Mean", "Difference", "At least", "At most").rounded(
        0, "% of checks"
    )


def _precision(view: TrialView) -> Table:
    """Every SED is of unshrunk means, or shrinking would pass for precision."""
    model = view.model | {"sed": view.model["unshrunk_sed"], "lsd": view.model["unshrunk_lsd"]}
    rows, remark = [model | {"name": "Blocks alone"}], SED
    if view.has_trend:
        before = {"sed": model["blocks_only_sed"], "p_value": model["blocks_only_p_value"]}
        before["effective_variance"] = model["blocks_only_effective_variance"]
        rows = [model | {"name": "With the trend"}, {**before, "name": "Blocks alone"}]
    if model["random_entries"]:
        remark += " The SED and LSD are those of unshrunk means."
    caption, remark = (GLOSSARY, remark) if view.has_entries else ("", "")
    title = "What the trend gained" if view.has_trend else "Precision"
    table = Table.of(title, pl.DataFrame(rows), GAIN, caption, remark=remark, tidy="model")
    return _rounded(view, table).rounded(1, "CV %")


def _each(views: Sequence[TrialView]) -> str:
    """What one of them is."""
    if all(view.name == view.trait for view in views):
        return "Trait"
    return "Trial" if len({view.trait for view in views}) == 1 else "Analysis"


def _uneven_seds(view: TrialView, means: pl.DataFrame) -> str:
    """Combinations that share whole plots are compared more precisely than those that do not."""
    uneven = means.filter(pl.col("sed_max") > UNEVEN * pl.col("sed_min"))
    ranges = uneven.select("source", "sed_min", "sed_max").unique(maintain_order=True)
    said = (
        f"from {view.number(least)} to {view.number(most)} for {source}"
        for source, least, most in ranges.iter_rows()
    )
    return f"Each SED is an average over pairs, and runs {listed(said)}." if ranges.height else ""


def _rounded(view: TrialView, table: Table) -> Table:
    return table.rounded(view.decimals, *IN_UNITS).rounded(0, "% of checks")


def _with_short_names(view: TrialView, table: pl.DataFrame) -> pl.DataFrame:
    names = sorted(view.labels.treatments.items(), key=lambda each: -len(each[0]))
    return table.with_columns(pl.col("source").str.replace_many(dict(names), leftmost=True))
