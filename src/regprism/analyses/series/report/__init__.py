"""The report of `series`, as a Document."""

from collections.abc import Iterator

from regprism.analyses.series.report import charts, findings, tables
from regprism.analyses.series.report.labels import SeriesLabels, SeriesView
from regprism.analyses.trials_report.suspects import SuspectsView
from regprism.analyses.trials_report.wording import named_checks
from regprism.document import Document
from regprism.prose import counted, listed, set_off
from regprism.runner import Parts

CHECKS_NAMED = 12
MOST_RANKINGS = 6  # of further traits and segments
ABOUT = {
    "model": "The size of the series, its precision, and the progress over years.",
    "means": "Each entry's mean, rank and standing, best first.",
    "comparisons": "The differences between pairs of entries.",
    "cells": "Each entry's value in each trial, measured and estimated.",
    "trials": "Each trial's mean, precision, weight and agreement with the others.",
    "variances": "How much entries differ overall, and by site, year and trial.",
    "correlations": "How alike each pair of trials ranks the entries.",
    "biplot": "The places of entries and trials on the two main patterns.",
    "suspects": "Values to check in the field book, and whether each was set aside.",
}


def describe(parts: Parts[SeriesLabels]) -> Document:
    """Everyone together comes first, and the first trait gets the pictures."""
    whole = parts.overall or parts
    views = _views(whole)
    segments = _views(parts) if parts.overall else {}
    first, *others = views.values()
    said, drawn = findings.findings(first), list(charts.charts(first))
    listings = [
        table for name, view in (views | segments).items() for table in tables.tables(view, name)
    ]
    if "segment" in whole.keys:  # there is no result for everyone
        said, drawn, segments = [], [], views
    elif others:
        said = list(findings.across_traits(views))
        drawn[1:1] = [charts.entries_by_traits(views), *map(charts.ranking, others[:MOST_RANKINGS])]
        listings[:0] = [tables.entries_by_traits(views), tables.traits(views)]
    if segments:
        said[2:2] = [
            f"{set_off(name)}: {findings.in_brief(view)}" for name, view in segments.items()
        ]
        drawn[2:2] = [
            charts.ranking(view, name) for name, view in [*segments.items()][:MOST_RANKINGS]
        ]
    ahead = [
        tables.ahead_of_checks(view, name)
        for name, view in views.items()
        if view.checks and view.standing("ahead").height > findings.NAMED
    ]
    suspects = SuspectsView.of(
        (view.labels.trait, "", view.part.table("suspects")) for view in views.values()
    )
    said[1:1] = suspects.findings()
    traits = dict.fromkeys(view.labels.trait for view in views.values())
    return Document(
        title=f"Series of trials: {listed(traits, 2)}",
        scope=_scope(first),
        findings=said,
        highlights=() if whole.keys else findings.highlights(first),
        caveats=[*suspects.caveats(), *findings.caveats(list(views.values()))],
        further=list(suspects.further()),
        method=list(_method(first)),
        charts=drawn,
        tables=[*listings, *suspects.tables(), *ahead],
        main_table="means",
        about=ABOUT,
        row_tables=["suspects"],
    )


def _views(parts: Parts[SeriesLabels]) -> dict[str, SeriesView]:
    """By name, with each trait as the report calls it, unless two are called alike."""
    labels = {key.outcome: part.labels.trait for key, part in parts.done.items()}
    if len(set(labels.values())) < len(labels):
        labels = {outcome: outcome for outcome in labels}
    return {
        parts.name(key._replace(outcome=labels[key.outcome])): SeriesView(part)
        for key, part in parts.done.items()
    }


def _scope(view: SeriesView) -> str:
    model = view.model
    scope = f"{counted(model['n_entries'], 'entry', 'entries')} in {model['n_trials']:,} trials"
    if model["n_years"]:
        scope += f", at {counted(model['n_sites'], 'site')}" if model["n_sites"] else ""
        scope += f" over {counted(model['n_years'], 'year')}"
    return f"{scope}. {named_checks(view.checks, CHECKS_NAMED)}".strip()


def _method(view: SeriesView) -> Iterator[str]:
    model = view.model
    if model["n"] > model["n_cells"] or view.labels.spatial:
        trend = ", with the field's trend taken out" if view.labels.spatial else ""
        base = f"{model['n']:,} plots with {view.trait}"
        yield f"The base is {base}. Each trial was analysed by itself{trend}."
    else:
        yield f"The base is {model['n']:,} means, one for each entry in each of its trials."
    if view.trials["sed"].count():
        yield "The trials were then combined, so that a precise one counts for more."
    yield (
        "An entry's mean is what to expect in new trials like these. It allows for which trials "
        "the entry was in, and is drawn towards the average where the evidence is thin."
    )
    if model["genetic_gain"] is not None:
        yield "That average allows for the year in which the entry joined the trials."
    if len(view.checks) > 1:
        yield (
            f"Entries are measured against the average of the {len(view.checks):,} checks, which "
            "are not drawn towards the other entries."
        )
    yield (
        f"A lead is called clear at {100 * view.labels.confidence:g}% confidence. Two entries "
        f"usually need to differ by {view.number(model['lsd'])} in {view.trait} for that."
    )
