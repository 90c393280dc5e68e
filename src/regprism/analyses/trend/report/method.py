"""The base and the method, in plain words."""

from collections.abc import Iterator, Sequence

from regprism.analyses.trend.report.labels import TrialView
from regprism.analyses.trials_report.wording import named_checks
from regprism.prose import counted, listed, named, set_off

TRENDS = {
    "shrink": "A smooth surface over the field's rows and columns was estimated along with the "
    "entries, and taken out of their means.",
    "federer": "Polynomial terms in the field's rows and columns were selected by Federer's rule, "
    "and taken out of the means.",
    "fixed": "Polynomial terms in the field's rows and columns were taken out of the means.",
    "none": "No trend across the field was fitted.",
}
MOST_CHECKS = 40
SCALES = {"sqrt": "square roots", "log": "logarithms", "logit": "logits"}
STRATA = {
    "declared": "The levels of {} were applied to whole plots, and are judged by how those vary.",
    "together": "The levels of {} lie on whole plots, and are judged by how those vary.",
    "sites": "Differences between levels of {} count only as far as they hold from site to site.",
    "unknown": "Plots of one level of {} in one block are not counted as replicates.",
    "suspected": "Differences between levels of {} count only as far as they hold across blocks.",
}


def scope(views: Sequence[TrialView], trials: int, plots: int) -> str:
    return f"{_extent(views, trials, plots)} {named_checks(_checks(views), 3)}".strip()


def _checks(views: Sequence[TrialView]) -> list[str]:
    return sorted({name for view in views for name in view.checks})


def _extent(views: Sequence[TrialView], trials: int, plots: int) -> str:
    first, said = views[0], counted(plots, "plot")
    traits = len({view.trait for view in views})
    if traits > 1:
        said = f"{traits:,} traits on {said}"
    if trials > 1 or len({tuple(map(len, view.labels.levels)) for view in views}) > 1:
        return f"{said} in {trials:,} trials." if trials > 1 else f"{said}."
    field = first.labels.field
    if first.is_factorial:
        treatments = zip(first.labels.treatments.values(), first.labels.levels, strict=True)
        sizes = (f"{len(levels)} levels of {set_off(name)}" for name, levels in treatments)
        said += f" with {listed(sizes)}"
        said += ", and a control" if first.labels.controls else ""
    elif first.labels.treatments:
        said += f" of {counted(first.model['n_entries'], 'entry', 'entries')}"
    if field:
        said += f", in {counted(field.shape[0], 'row')} and {counted(field.shape[1], 'column')}"
        said += " per block" if field.restarts else ""
    return f"{said}."


def method(views: Sequence[TrialView]) -> Iterator[str]:
    first = views[0]
    labels = next((view.labels for view in views if view.labels.strata), first.labels)
    yield TRENDS[next((view.model["method"] for view in views if view.has_trend), "none")]
    if not first.has_entries:
        return
    if any(view.model["random_entries"] for view in views):
        yield (
            "A BLUP is a mean drawn towards the average, by as much as the evidence for it is "
            "weak. It predicts a new season better."
        )
    else:
        yield "An adjusted mean is what an entry would have given, had it been sown on every plot."
    if any(view.labels.has_families and view.model["random_entries"] for view in views):
        yield "An entry's BLUP includes what it shares with its family."
    for kind, scale in SCALES.items():
        if traits := dict.fromkeys(view.trait for view in views if view.model["transform"] == kind):
            yield f"The tests of {named(traits)} are on {scale}. Means are in the recorded units."
    if len(checks := _checks(views)) > 4:
        yield named_checks(checks, MOST_CHECKS)
    for why, sentence in STRATA.items():
        columns = (name for reason, names in labels.strata if reason == why for name in names)
        if names := dict.fromkeys(labels.treatments[name] for name in columns):
            yield sentence.format(named(names))
    if len(views) == 1 and first.model["n_dropped"]:
        count = counted(first.model["n_dropped"], "plot")
        yield f"Left out as lost, incomplete, mistyped or fillers: {count}."
    if not labels.unreplicated:
        level = 100 * (1 - labels.confidence)
        yield f"Differences are tested at the {level:.3g}% level."
