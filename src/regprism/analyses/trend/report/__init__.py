"""The report: in full for one or two analyses, and as an overview for more."""

from dataclasses import replace

from regprism.analyses.runner import Parts
from regprism.analyses.trend.recipe.labels import Labels
from regprism.analyses.trend.report import charts, tables
from regprism.analyses.trend.report.findings import findings, in_brief
from regprism.analyses.trend.report.view import TrialView
from regprism.document import Chart, Document, Table
from regprism.prose import counted, listed

IN_FULL = 2  # analyses
PICTURED = 12
METHODS = {
    "shrink": "a polynomial trend shrunk by REML",
    "federer": "polynomial terms selected by Federer's rule",
    "fixed": "the given polynomial terms",
    "none": "blocks alone",
}


def describe(parts: Parts[Labels]) -> Document:
    views = {parts.name(key): TrialView(part) for key, part in parts.done.items()}
    said: list[str] = []
    drawn: list[Chart] = []
    shown: list[Table] = []
    in_full = len(views) <= IN_FULL
    if not in_full:
        drawn += charts.efficiencies(views)
        shown.append(tables.overview(views))
    most_gained = max(views, key=lambda n: views[n].model["efficiency"] or 0)
    for place, (name, view) in enumerate(views.items()):
        lead = f"{name}: " if name else ""
        said += [lead + each for each in (findings(view) if in_full else [in_brief(view)])]
        pictures: list[Chart | None] = (
            [charts.means(view), charts.trend(view)] if place < PICTURED else []
        )
        if in_full or name == most_gained:
            pictures = [*charts.every(view)]
        drawn += [replace(each, title=lead + each.title) for each in pictures if each]
        if place < PICTURED:
            shown += [
                replace(each, title=lead + each.title) for each in tables.of_trial(view, in_full)
            ]
    if parts.failed:
        said.append(f"Not analysed (see the notes): {listed(map(parts.name, parts.failed))}.")
    traits = dict.fromkeys(view.trait for view in views.values())
    return Document(
        title=f"Field trend analysis of {listed(traits, most=3)}",
        scope=_scope(parts),
        findings=said,
        charts=drawn,
        tables=shown,
        main_table="means" if parts.first.labels.names_entries else "plots",
    )


def _scope(parts: Parts[Labels]) -> str:
    labels, model = parts.first.labels, parts.table("model")
    method = METHODS[labels.plan.method]
    if parts.keys:
        plots = {key.segment: n for key, n in zip(parts.done, model["n"], strict=True)}
        return (
            f"{counted(len(parts.outcomes), 'trait')} on {counted(sum(plots.values()), 'plot')} in "
            f"{counted(len(plots), 'trial')}, each adjusted for {method}."
        )
    scope, (rows, cols) = counted(model["n"][0], "plot"), labels.field.shape
    if labels.names_entries:
        scope += f" of {counted(model['n_entries'][0], 'entry', 'entries')}"
    return (
        f"{scope}, in {counted(rows, 'row')} and {counted(cols, 'column')}"
        f"{' per replicate' if labels.field.restarts else ''}, adjusted for {method}."
    )
