"""The base and the method, in plain words."""

from collections.abc import Iterator, Sequence

from regprism.analyses.trend.report.labels import TrialView
from regprism.prose import counted, listed

TRENDS = {
    "shrink": "A smooth surface over the field's rows and columns was estimated along with the "
    "entries, and taken out of their means.",
    "federer": "Polynomial terms in the field's rows and columns were selected by Federer's rule, "
    "and taken out of the means.",
    "fixed": "Polynomial terms in the field's rows and columns were taken out of the means.",
    "none": "No trend across the field was fitted.",
}
STRATA = {
    "declared": "The levels of {} were applied to whole plots, and are judged by how those vary.",
    "together": "The levels of {} lie on whole plots, and are judged by how those vary.",
    "sites": "Differences between levels of {} count only as far as they hold from site to site.",
    "unknown": "Plots of one level of {} in one block are not counted as replicates.",
    "suspected": "Differences between levels of {} count only as far as they hold across blocks.",
}


def scope(views: Sequence[TrialView], trials: int, plots: int) -> str:
    first = views[0]
    if len(views) > 1:
        traits = counted(len({view.trait for view in views}), "trait")
        return f"{traits} on {counted(plots, 'plot')} in {counted(trials, 'trial')}."
    said, field = counted(plots, "plot"), first.labels.field
    if first.is_factorial:
        treatments = zip(first.labels.treatments.values(), first.labels.levels, strict=True)
        said += f" with {listed(f'{len(levels)} levels of {name}' for name, levels in treatments)}"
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
    for why, sentence in STRATA.items():
        columns = (name for reason, names in labels.strata if reason == why for name in names)
        if names := dict.fromkeys(labels.treatments[name] for name in columns):
            yield sentence.format(listed(names))
    if len(views) == 1 and first.model["n_dropped"]:
        yield f"Left out: {counted(first.model['n_dropped'], 'plot')}, lost, incomplete or fillers."
    if not labels.unreplicated:
        level = 100 * (1 - labels.confidence)
        yield f"Differences are tested at the {level:.3g}% level."
