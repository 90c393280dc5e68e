"""The report: in full for one trait in one trial, and side by side for more."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any, TypeVar

from regprism.analyses.trend.report import charts, findings, tables
from regprism.analyses.trend.report.labels import TrendLabels, TrialView
from regprism.analyses.trend.report.method import method, scope
from regprism.analyses.trials_report.suspects import SuspectsView
from regprism.document import MOST_FINDINGS, Chart, Document, Table
from regprism.prose import listed
from regprism.runner import Key, Parts

Shown = TypeVar("Shown", Chart, Table)

IN_FULL, IN_BODY, PICTURED = 2, 3, 12  # of several analyses
LONGEST_TITLE = 45
WIDEST_SHEET = 60  # traits or trials
ABOUT = {
    "model": "Each analysis as a whole: its test, precision and heritability.",
    "means": "Each entry's adjusted mean, BLUP and rank, best first.",
    "comparisons": "The differences between pairs of entries.",
    "suspects": "Doubtful values: where each lies, and whether it was set aside.",
    "anova": "The test of each treatment and interaction.",
    "factor_means": "The mean of each level, and of each combination.",
    "curves": "Points along each entry's response to a dose.",
    "covariates": "The slope of each covariate.",
    "variances": "The variance of entries, blocks, whole plots and error.",
    "terms": "The field's trend, as polynomials in its rows and columns.",
    "plots": "Each plot: its value, trend, fitted value and residual.",
    "variogram": "How unlike the residuals are, by rows and columns apart.",
    "distances": "The same, by distance alone.",
}


def describe(parts: Parts[TrendLabels]) -> Document:
    views = {
        key: TrialView(part, parts.name(Key(part.labels.trait, key.segment)))
        for key, part in parts.done.items()
    }
    every = list(views.values())
    content = _side_by_side(views) if len(every) > 1 else _alone(every[0])
    if parts.overall and len(parts.overall.done) == 1 < len(every):
        together = TrialView(parts.overall.first, "All plots")
        content["findings"].insert(0, _led(together, findings.in_brief(together)))
    suspects = SuspectsView.of(
        (view.trait, key.segment, view.part.table("suspects")) for key, view in views.items()
    )
    content["findings"][1:1] = suspects.findings()
    content["caveats"][:0] = suspects.caveats()
    content["further"] += suspects.further()
    content["tables"] += suspects.tables()
    plots = {key.segment: 0 for key in views}
    for key, view in views.items():
        plots[key.segment] = max(plots[key.segment], view.model["n"])
    traits = dict.fromkeys(view.trait for view in every)
    named = (
        listed(traits)
        if len(listed(traits)) <= LONGEST_TITLE or len(traits) == 1
        else f"{len(traits)} traits"
    )
    return Document(
        title=f"Field trial: {named}",
        scope=scope(every, len(plots), sum(plots.values())),
        method=list(method(every)),
        main_table="means" if every[0].labels.treatments else "plots",
        about=ABOUT,
        row_tables=["plots", "suspects"],
        **content,
    )


def _alone(view: TrialView) -> dict[str, Any]:
    return {
        "findings": [_led(view, sentence) for sentence in findings.findings(view)],
        "highlights": list(findings.highlights(view))[:3],
        "caveats": list(findings.caveats([view])),
        "further": list(findings.further(view)),
        "charts": [*charts.leading(view), *charts.supporting(view)],
        "tables": [*tables.means(view), *tables.details(view)],
    }


def _side_by_side(views: Mapping[Key, TrialView]) -> dict[str, Any]:
    every = list(views.values())
    said = [_led(view, findings.in_brief(view)) for view in every]
    if len(every) > MOST_FINDINGS:
        trials, traits = ({key[side] for key in views} for side in (1, 0))
        noun = "traits" if len(trials) == 1 else "trials" if len(traits) == 1 else "analyses"
        said = [*findings.over_all(every, noun), *said]
    further = [_led(view, each) for view in every[:PICTURED] for each in findings.further(view)]
    drawn: list[Chart] = []
    shown = [*_sheets(views), *tables.against_checks(every), tables.overview(every)]
    if crossed := [view for view in every if view.is_factorial and view.has_entries]:
        shown[:0] = [tables.tests(crossed), tables.main_effects(crossed)]
    for place, view in enumerate(every[:PICTURED]):
        leading = list(charts.leading(view))
        drawn += _named(view, leading[:1], appendix=place >= IN_BODY)
        if len(every) <= IN_FULL:
            further += [_led(view, sentence) for sentence in findings.findings(view)[1:]]
            drawn += _named(view, [*leading[1:], *charts.supporting(view)])
            details = [*tables.means(view), *tables.details(view)]
            shown += _named(view, [replace(table, printed=False) for table in details])
        elif view.has_entries:
            drawn += _named(view, charts.trend(view))
            shown += _named(view, (replace(t, terminal_rows=3) for t in tables.means(view)))
    if len(every) > IN_FULL:
        drawn += charts.efficiencies(every)
    return {
        "findings": said,
        "caveats": list(findings.caveats(every)),
        "further": further,
        "charts": drawn,
        "tables": shown,
    }


def _sheets(views: Mapping[Key, TrialView]) -> list[Table]:
    """Entries x traits for each trial or, with one trait, entries x segments."""
    one_trait = len({key.outcome for key in views}) == 1
    sheets: dict[str, dict[str, TrialView]] = {}
    for key, view in views.items():
        sheet = sheets.setdefault("" if one_trait else key.segment, {})
        if view.has_entries and len(sheet) < WIDEST_SHEET:
            sheet[key.segment if one_trait else view.trait] = view
    shown = [
        tables.selection(f"Selection sheet: {name}".removesuffix(": "), sheet)
        for name, sheet in sheets.items()
        if len(sheet) > 1
    ]
    if len(sheets) == len(shown) == 1 and not any(view.is_factorial for view in views.values()):
        shown.insert(0, tables.leaders(*sheets.values()))
    return shown


def _led(view: TrialView, sentence: str) -> str:
    """A sentence that already tells its trait needs no more."""
    tells = view.name == view.trait and view.subject in sentence
    return f"{view.name}: {sentence}" if view.name and not tells else sentence


def _named(view: TrialView, shown: Iterable[Shown], appendix: bool = True) -> list[Shown]:
    return [replace(each, title=_led(view, each.title), appendix=appendix) for each in shown]
