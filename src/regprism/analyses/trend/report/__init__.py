"""The report: in full for one or two analyses, and as an overview for more."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

import numpy as np
import polars as pl

from regprism.analyses.trend import tables
from regprism.analyses.trend.report.charts import Pictures
from regprism.analyses.trend.report.findings import findings, in_brief
from regprism.analyses.trend.runs import Runs
from regprism.document import Bars, Chart, Column, Document, Format, Series, Table
from regprism.prose import counted, listed

IN_FULL = 2  # analyses
PICTURED = 12
TERMINAL_ENTRIES = 15
METHODS = {
    "shrink": "a polynomial trend shrunk by REML",
    "federer": "polynomial terms selected by Federer's rule",
    "fixed": "the given polynomial terms",
    "none": "blocks alone",
}
Columns = Mapping[str, tuple[str, Format]]  # header and format, by the tidy column's name
MEANS: Columns = {
    "entry": ("Entry", "text"),
    "rank": ("Rank", "integer"),
    "estimate": ("Adjusted mean", "number"),
    "std_error": ("Std. error", "number"),
    "difference": ("Against checks", "number"),
    "n": ("Plots", "integer"),
    "raw_mean": ("Raw mean", "number"),
    "blocks_only_mean": ("Blocks-only mean", "number"),
    "blocks_only_rank": ("Blocks-only rank", "integer"),
}
OVERVIEW: Columns = {
    "name": ("Analysis", "text"),
    "n": ("Plots", "integer"),
    "mean": ("Mean", "number"),
    "p_value": ("Entries' p", "p_value"),
    "sed": ("SED", "number"),
    "lsd": ("LSD", "number"),
    "cv": ("CV %", "number"),
    "heritability": ("Heritability", "number"),
    "efficiency": ("Efficiency", "number"),
    "n_outliers": ("Outliers", "integer"),
}
GAIN: Columns = {
    "name": ("Model", "text"),
    "sed": ("SED", "number"),
    "residual_variance": ("Residual variance", "number"),
    "p_value": ("Entries' p", "p_value"),
    "efficiency": ("Efficiency", "number"),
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
GLOSSARY = (
    "SED is the standard error of a difference between entries, and LSD the least significant "
    "difference. Efficiency is how many times the plots blocks alone would need to be as precise."
)


def describe(runs: Runs) -> Document:
    book = runs.book
    views = {
        runs.name(run): Pictures(analysis, book.labels.get(run.trait, run.trait))
        for run, analysis in runs.done.items()
    }
    said: list[str] = []
    charts: list[Chart] = []
    shown: list[Table] = []
    in_full = len(views) <= IN_FULL
    if not in_full:
        charts += _efficiencies(views)
        shown.append(_overview(views))
    most_gained = max(views, key=lambda n: np.nan_to_num(views[n].analysis.model["efficiency"]))
    for place, (name, view) in enumerate(views.items()):
        lead = f"{name}: " if name else ""
        said += [lead + each for each in (findings(view) if in_full else [in_brief(view)])]
        pictures: list[Chart | None] = [view.means(), view.trend()] if place < PICTURED else []
        if in_full or name == most_gained:
            pictures = [*view.every()]
        charts += [replace(each, title=lead + each.title) for each in pictures if each]
        if place < PICTURED:
            shown += [replace(each, title=lead + each.title) for each in _tables(view, in_full)]
    if runs.failed:
        said.append(f"Not analysed (see the notes): {listed(map(runs.name, runs.failed))}.")
    traits = dict.fromkeys(view.trait for view in views.values())
    return Document(
        title=f"Field trend analysis of {listed(traits, most=3)}",
        scope=_scope(runs),
        findings=said,
        charts=charts,
        tables=shown,
        main_table="means" if book.roles.entry else "plots",
    )


def _scope(runs: Runs) -> str:
    first = next(iter(runs.done.values()))
    trial, method = first.trial, METHODS[first.plan.method]
    if runs.keys:
        trials, traits = (len(set(names)) for names in zip(*runs.done, strict=True))
        return (
            f"{counted(traits, 'trait')} on {counted(runs.book.plots.height, 'plot')} in "
            f"{counted(trials, 'trial')}, each adjusted for {method}."
        )
    rows, cols = trial.design.field.grids[0].shape
    entries = f" of {counted(len(trial.entries), 'entry', 'entries')}" * bool(first.roles.entry)
    return (
        f"{counted(trial.plots.height, 'plot')}{entries}, in {counted(rows, 'row')} and "
        f"{counted(cols, 'column')}{' per replicate' * trial.restarts}, adjusted for {method}."
    )


def _tables(view: Pictures, in_full: bool) -> Iterator[Table]:
    analysis = view.analysis
    if view.has_entries:
        kind = "BLUPs" if analysis.fitted.random.any() else "Adjusted means"
        means = _table(f"{kind} of {view.trait}", view.ranked, MEANS)
        yield replace(means, terminal_rows=TERMINAL_ENTRIES if in_full else 3)
    if not in_full:
        return
    model = analysis.model
    rows = [{**model, "name": "With the trend"}] * (analysis.plan.method != "none")
    before = {key.removeprefix("blocks_only_"): model[key] for key in model if "blocks_only" in key}
    rows.append({**(before if rows else model), "name": "Blocks alone"})
    shrunk = " The first SED is that of BLUPs, so efficiency compares unshrunk means instead."
    caption = GLOSSARY * view.has_entries + shrunk * bool(
        analysis.fitted.random.any() and len(rows) > 1
    )
    yield _table("What the trend gained", pl.DataFrame(rows), GAIN, caption)
    if analysis.roles.covariates:
        yield _table("Covariates", tables.covariates(analysis), COVARIATES)
    if analysis.fit.terms:
        caption = "r2 is the quadratic in rows, c1 the line in columns, and r1c1 a product."
        yield _table("Trend terms", tables.terms(analysis), TERMS, caption)


def _overview(views: Mapping[str, Pictures]) -> Table:
    rows = [{**view.analysis.model, "name": name} for name, view in views.items()]
    return _table("Every analysis", pl.DataFrame(rows), OVERVIEW, GLOSSARY)


def _efficiencies(views: Mapping[str, Pictures]) -> list[Chart]:
    gains = np.array([view.analysis.model["efficiency"] for view in views.values()])
    if np.isnan(gains).all() or next(iter(views.values())).analysis.plan.method == "none":
        return []
    return [
        Bars(
            title=f"The trend matters most in {list(views)[int(np.nanargmax(gains))]}",
            caption="At 2, blocks alone would need twice the plots to be as precise. At 1 or less, "
            "taking out the trend gained nothing.",
            categories=list(views),
            series=[Series("Efficiency", gains)],
            axis="Efficiency over blocks alone",
        )
    ]


def _table(title: str, tidy: pl.DataFrame, columns: Columns, caption: str = "") -> Table:
    """A column that is absent or wholly null is left out."""
    tidy = tidy.fill_nan(None)
    present = [name for name in columns if name in tidy.columns and tidy[name].is_not_null().any()]
    shown = [Column(columns[name][0], tidy[name].to_list(), columns[name][1]) for name in present]
    return Table(title, shown, caption)
