"""The tables that a report shows."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import polars as pl

from regprism.analyses.trend.report.labels import TrialView
from regprism.document import Column, Columns, Table
from regprism.prose import listed

TERMINAL_ENTRIES = 15
BODY_ENTRIES, BODY_TRAITS = 12, 6
MEANS: Columns = {
    "entry": ("Entry", "text"),
    "rank": ("Rank", "integer"),
    "unshrunk": ("Adjusted mean", "number"),
    "letters": ("Letters", "text"),
    "std_error": ("Std. error", "number"),
    "blup": ("BLUP", "number"),
    "percent_of_checks": ("% of checks", "number"),
    "difference": ("Against checks", "number"),
    "n": ("Plots", "integer"),
    "raw_mean": ("Raw mean", "number"),
    "blocks_only_rank": ("Blocks-only rank", "integer"),
}
SELECTION: Columns = {
    name: MEANS[name] for name in ("unshrunk", "blup", "percent_of_checks", "letters", "rank")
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
    "mean": ("Mean", "number"),
    "p_value": ("Entries' p", "p_value"),
    "lsd": ("LSD", "number"),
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
GLOSSARY = (
    "LSD is the least significant difference between entries, and CV the coefficient of variation. "
    "Efficiency is how many times the plots blocks alone would need to be as precise."
)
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
    title = f"{'BLUPs' if view.model['random_entries'] else 'Adjusted means'} of {view.trait}"
    yield Table.of(title, view.ranked, shown, caption, terminal_rows=TERMINAL_ENTRIES)


def details(view: TrialView) -> Iterator[Table]:
    model, table = view.model, view.part.table
    if view.is_factorial:
        said = ["A colon marks an interaction."] if view.factors else []
        if view.labels.doses:
            said.append("Degree 1 is a dose's straight line, and degree 2 its bend.")
        tests = _with_short_names(view, table("anova"))
        shown = tests.filter("significant", ~pl.col("source").str.contains(": degree"))["source"]
        found = f"an effect of {listed(shown, most=3)}" if len(shown) else "no effect"
        yield Table.of(
            f"The tests show {found}",
            tests,
            ANOVA,
            " ".join(said),
            appendix=view.labels.unreplicated,
        )
        means = _with_short_names(view, table("factor_means"))
        yield Table.of(
            "Means of the factors", means, FACTOR_MEANS, terminal_rows=2 * TERMINAL_ENTRIES
        )
    rows, remark = [{**model, "name": "Blocks alone"}], SED
    if view.has_trend:
        before = {"sed": model["blocks_only_sed"], "p_value": model["blocks_only_p_value"]}
        before["effective_variance"] = model["blocks_only_effective_variance"]
        rows = [{**model, "name": "With the trend"}, {**before, "name": "Blocks alone"}]
        if model["random_entries"]:
            remark += " The first is that of BLUPs, so efficiency compares unshrunk means."
    caption, remark = (GLOSSARY, remark) if view.has_entries else ("", "")
    title = "What the trend gained" if view.has_trend else "Precision"
    yield Table.of(title, pl.DataFrame(rows), GAIN, caption, remark=remark)
    if table("variances").height > 2 or view.labels.strata:
        caption = NUGGET if model["method"] == "shrink" else ""
        yield Table.of("Variances", table("variances"), VARIANCES, caption)
    if "covariates" in view.part.tables:
        yield Table.of("Covariates", table("covariates"), COVARIATES)
    if model["method"] != "shrink" and table("terms").height:
        caption = "r2 is the quadratic in rows, c1 the line in columns, and r1c1 a product."
        yield Table.of("Trend terms", table("terms"), TERMS, caption)


def overview(views: Sequence[TrialView]) -> Table:
    rows = pl.DataFrame(
        [{**view.model, "name": view.name} for view in views], infer_schema_length=None
    )
    if not any(view.has_trend for view in views):
        rows = rows.drop("efficiency")
    return Table.of("How precise each analysis is", rows, OVERVIEW, GLOSSARY, appendix=False)


def selection(title: str, views: Mapping[str, TrialView]) -> Table:
    """Entries x traits, in the order of the first."""
    entries, columns = _entries(views), []
    for name, view in views.items():
        group = f"{name} (lower is better)" if view.labels.lower_is_better else name
        own = entries.join(view.ranked, "entry", "left", maintain_order="left")
        columns += [replace(each, group=group) for each in Table.of("", own, SELECTION).columns]
    named = Column("Entry", entries["entry"].to_list(), "text")
    return Table(title, [named, *columns], f"Each rank follows its own direction. {LETTERS}", 0)


def leaders(views: Mapping[str, TrialView]) -> Table:
    """The top of the selection sheet."""
    entries = _entries(views).head(BODY_ENTRIES)
    columns = [Column("Entry", entries["entry"].to_list(), "text")]
    for name, view in list(views.items())[:BODY_TRAITS]:
        own = entries.join(view.ranked, "entry", "left", maintain_order="left")
        marks = ["*" if view.model["entries_differ"] and near else "" for near in own["near_best"]]
        header = f"{name} (lower is better)" if view.labels.lower_is_better else name
        columns.append(Column(header, own["estimate"].to_list(), marks=marks))
    caption = "A star: within the least significant difference of the best, where entries differ."
    return Table(f"The entries that lead in {next(iter(views))}", columns, caption, appendix=False)


def _entries(views: Mapping[str, TrialView]) -> pl.DataFrame:
    every = pl.concat(view.ranked.select("entry") for view in views.values())
    return every.unique(maintain_order=True)


def _with_short_names(view: TrialView, table: pl.DataFrame) -> pl.DataFrame:
    names = sorted(view.labels.treatments.items(), key=lambda each: -len(each[0]))
    return table.with_columns(pl.col("source").str.replace_many(dict(names), leftmost=True))
