"""The tables that a report shows."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

import polars as pl

from regprism.analyses.trend.report.view import TrialView
from regprism.document import Columns, Table

TERMINAL_ENTRIES = 15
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


def of_trial(view: TrialView, in_full: bool) -> Iterator[Table]:
    model = view.model
    if view.has_entries:
        kind = "BLUPs" if model["random_entries"] else "Adjusted means"
        means = Table.of(f"{kind} of {view.trait}", view.ranked, MEANS)
        yield replace(means, terminal_rows=TERMINAL_ENTRIES if in_full else 3)
    if not in_full:
        return
    rows = [{**model, "name": "Blocks alone"}]
    caption = GLOSSARY if view.has_entries else ""
    if model["method"] != "none":
        before = {k.removeprefix("blocks_only_"): model[k] for k in model if "blocks_only" in k}
        rows = [{**model, "name": "With the trend"}, {**before, "name": "Blocks alone"}]
        if model["random_entries"]:
            caption += " The first SED is that of BLUPs, so efficiency compares unshrunk means."
    yield Table.of("What the trend gained", pl.DataFrame(rows), GAIN, caption)
    if "covariates" in view.part.tables:
        yield Table.of("Covariates", view.part.table("covariates"), COVARIATES)
    if model["method"] != "shrink" and view.part.table("terms").height:
        caption = "r2 is the quadratic in rows, c1 the line in columns, and r1c1 a product."
        yield Table.of("Trend terms", view.part.table("terms"), TERMS, caption)


def overview(views: Mapping[str, TrialView]) -> Table:
    rows = [{**view.model, "name": name} for name, view in views.items()]
    return Table.of("Every analysis", pl.DataFrame(rows), OVERVIEW, GLOSSARY)
