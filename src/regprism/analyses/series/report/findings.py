"""The decision, in sentences."""

import difflib
from collections.abc import Iterator, Mapping, Sequence

from regprism.analyses.series.report.labels import SeriesView
from regprism.prose import counted, grouped, listed

NAMED = 3  # entries or trials, in one sentence
CHECKS_NAMED = 12


def findings(view: SeriesView) -> list[str]:
    steps = (_decision, _in_places, _best, _progress, _steadiest, _trials, _no_progress)
    return [sentence for step in steps for sentence in step(view)]


def highlights(view: SeriesView) -> list[tuple[str, str]]:
    trait, ahead = view.labels.trait, view.standing("ahead").height
    return [
        (view.means["entry"][0], f"has the {view.best} {trait}"),
        (f"{ahead:,}", f"clearly ahead of {view.benchmark} in {trait}"),
        (f"{view.model['heritability']:.2f}", "heritability of an entry's mean"),
    ]


def caveats(views: Sequence[SeriesView]) -> Iterator[str]:
    """Each once, and with its traits unless it holds for them all."""
    found = grouped((said, view.labels.trait) for view in views for said in _caveats(view))
    for said, traits in found.items():
        whose = f"In {listed(dict.fromkeys(traits), NAMED)}: " if len(traits) < len(views) else ""
        yield f"{whose}{said}"


def _caveats(view: SeriesView) -> Iterator[str]:
    strays = view.trials.filter("out_of_scale")
    if strays.height:
        times = strays["times_usual"][0] if strays.height == 1 else None
        size = f"about {times:.2g} times" if times and times < 100 else "far from"
        yield (
            f"Values at {listed(strays['trial'], NAMED)} are {size} those elsewhere, as if in "
            "other units. They were used as they are."
        )
    if years := view.labels.missing_years:
        yield f"There are no results for {listed(years)}."
    if failed := view.labels.failed:
        yield f"The results leave out {listed(failed, NAMED)}, which could not be analysed."
    if alike := view.labels.look_alikes:
        twin = difflib.get_close_matches(alike[0], alike[1:], n=1, cutoff=0)[0]
        yield f"Names such as {alike[0]} and {twin} are kept apart, but may be one entry."
    if view.model["n_years"] == 1:
        yield "All the trials are from one year; another year may rank the entries differently."


def named_checks(view: SeriesView) -> str:
    if len(view.checks) == 1:
        return f"The check is {view.checks[0]}."
    return f"The checks are {listed(sorted(view.checks), CHECKS_NAMED)}." if view.checks else ""


def headline(view: SeriesView) -> str:
    ahead = view.standing("ahead")["entry"]
    trait = f"{view.labels.trait} ({view.better} is better)"
    if ahead.is_empty():
        return f"No entry is shown to beat {view.benchmark} in {trait}"
    if len(ahead) == 1:
        return f"Only {ahead[0]} clearly beats {view.benchmark} in {trait}"
    who = listed(ahead) if len(ahead) <= NAMED else f"{len(ahead):,} entries"
    return f"{who} clearly beat {view.benchmark} in {trait}"


def in_brief(view: SeriesView) -> str:
    """For a report on several traits or segments."""
    ahead = view.standing("ahead")["entry"]
    return f"{headline(view)}, led by {ahead[0]}." if len(ahead) > NAMED else f"{headline(view)}."


def across_traits(views: Mapping[str, SeriesView]) -> Iterator[str]:
    """Trait by trait: only the user can say what each is worth beside the others."""
    yield from map(in_brief, views.values())
    first = next(iter(views.values()))
    yield from (*_best(first), *_progress(first))
    yield from (f"In {first.labels.trait}, {sentence}" for sentence in _in_places(first))


def steadiness(view: SeriesView) -> str | None:
    varied = view.means.drop_nulls("varied").sort("varied")
    if varied.is_empty():
        return None
    least, most = varied["entry"]
    sentence = f"Among the best, {least} varied least between trials, and {most} most"
    return sentence if varied["varied_clear"][0] else f"{sentence}, which may be chance"


def _decision(view: SeriesView) -> Iterator[str]:
    ahead = view.standing("ahead")
    if ahead.is_empty():
        yield f"{headline(view)}."
        return
    shown = ahead.head(NAMED)
    if "percent_of_checks" in shown.columns and not shown["percent_of_checks"].has_nulls():
        leads = [f"{each - 100:+.0f}%" for each in shown["percent_of_checks"]]
    else:
        leads = [f"{'+' if each > 0 else ''}{view.number(each)}" for each in shown["difference"]]
    if ahead.height <= NAMED:
        yield f"{headline(view)}, by {listed(each.lstrip('+-') for each in leads)}."
    else:
        named = (f"{name} ({lead})" for name, lead in zip(shown["entry"], leads, strict=True))
        yield f"{headline(view)}, led by {listed(named)}."


def _in_places(view: SeriesView) -> Iterator[str]:
    local = view.standing("ahead in places")
    if local.height:
        first, sites = local["entry"][0], listed(local["ahead_at"][0].split("; "), 2)
        if local.height == 1:
            yield f"{first} is shown to beat {view.benchmark} only at {sites}."
        else:
            yield (
                f"{local.height:,} entries are shown to beat {view.benchmark} only in some places, "
                f"such as {first} at {sites}."
            )


def _best(view: SeriesView) -> Iterator[str]:
    best, close = view.means.row(0, named=True), view.means["near_best"].sum() - 1
    first = f"{best['entry']}{' (a check)' * best['check']} ranks first, with the {view.best} "
    first += f"{view.labels.trait} ({view.number(best['estimate'])})"
    if close:
        others = view.means.slice(1).filter("near_best")["entry"]
        who = listed(others, joiner="or") if close <= 2 else counted(int(close), "other")
        who = "any other entry" if close == view.means.height - 1 else who
        yield f"{first}, but is not clearly ahead of {who}."
    else:
        yield f"{first}, clearly ahead of every other entry."


def _progress(view: SeriesView) -> Iterator[str]:
    model, trait = view.model, view.labels.trait
    if not model["genetic_gain_clear"]:
        return
    gain = model["genetic_gain"]
    share = f" ({abs(gain) / model['mean']:.1%})" if model["mean"] > 0 else ""
    verdict = "better" if (gain < 0) == view.labels.lower_is_better else "worse"
    yield (
        f"Newer entries are {verdict}: {trait} {'rose' if gain > 0 else 'fell'} by "
        f"{view.number(abs(gain), model['genetic_gain_std_error'])}{share} with each year's intake."
    )


def _no_progress(view: SeriesView) -> Iterator[str]:
    if view.model["genetic_gain_clear"] is False:
        yield f"Newer entries are not shown to differ from older ones in {view.labels.trait}."


def _steadiest(view: SeriesView) -> Iterator[str]:
    if sentence := steadiness(view):
        yield f"{sentence}."


def _trials(view: SeriesView) -> Iterator[str]:
    said = []
    if noisy := view.trials.filter("noisy").sort("weight")["trial"].to_list():
        verb = "were" if len(noisy) > 1 else "was"
        said.append(f"{listed(noisy, 2)} {verb} too noisy to count for much")
    if contrary := view.trials.filter("contrary")["trial"].to_list():
        said.append(f"{listed(contrary, 2)} ranked the entries against the other trials")
    if said:
        yield f"{'; '.join(said)}."
