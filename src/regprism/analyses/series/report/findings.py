"""The decision, in sentences."""

import difflib
from collections.abc import Iterator, Mapping, Sequence

from regprism.analyses.series.report.labels import SeriesView
from regprism.prose import counted, grouped, listed, named, set_off

NAMED = 3  # entries or trials, in one sentence


def findings(view: SeriesView) -> list[str]:
    steps = (_decision, _in_places, _best, _progress, _trials, _steadiest, _no_progress)
    return [sentence for step in steps for sentence in step(view)]


def highlights(view: SeriesView) -> list[tuple[str, str]]:
    trait, ahead = view.labels.trait, view.standing("ahead").height
    first, is_check = view.means["entry", "check"].row(0)
    found = [
        (first, f"{'(a check) ' * is_check}has the {view.best} {trait}"),
        (f"{ahead:,}", f"clearly ahead of {view.benchmark} in {trait}"),
    ]
    if (heritability := view.model["heritability"]) is not None:
        found.append((f"{heritability:.2f}", "heritability of an entry's mean"))
    return found


def caveats(views: Sequence[SeriesView]) -> Iterator[str]:
    """Each once, and with its traits unless it holds for them all."""
    found = grouped((said, view.labels.trait) for view in views for said in _caveats(view))
    for said, traits in found.items():
        is_of_all = len(traits) == len(views)
        yield said if is_of_all else f"{named(dict.fromkeys(traits), NAMED)}: {said}"


def _caveats(view: SeriesView) -> Iterator[str]:
    strays = view.trials.filter("out_of_scale")
    if strays.height:
        times = strays["times_usual"][0] if strays.height == 1 else None
        size = f"about {times:.2g} times" if times and times < 100 else "far from"
        yield (
            f"Values at {named(strays['trial'], NAMED)} are {size} those elsewhere, as if in "
            "other units. They were used as they are."
        )
    if view.labels.is_skewed:
        yield "The values are skewed, so the tests and limits are rough."
    unrecorded, failed, years = (
        view.labels.unrecorded,
        view.labels.failed,
        view.labels.missing_years,
    )
    no_year = f", which leaves no result for {named(years)}" if years else ""
    if unrecorded:
        trials = view.model["n_trials"] + len(unrecorded) + len(failed)
        where = (
            named(unrecorded)
            if len(unrecorded) < NAMED
            else f"{len(unrecorded)} of {trials} trials"
        )
        yield f"Nothing was recorded in {where}{'' if failed else no_year}."
    if failed:
        yield f"{named(failed, NAMED)} could not be analysed{no_year}."
    if alike := view.labels.look_alikes:
        twin = difflib.get_close_matches(alike[0], alike[1:], n=1, cutoff=0)[0]
        yield f"Names such as {named([alike[0], twin])} are kept apart, but may be one entry."
    if view.model["n_years"] == 1:
        yield "All the trials are from one year; another year may rank the entries differently."


def headline(view: SeriesView) -> str:
    ahead = view.standing("ahead")["entry"]
    trait = f"{view.trait} ({view.better} is better)"
    if ahead.is_empty():
        return _none_ahead([view])
    if len(ahead) == 1:
        return f"Only {set_off(ahead[0])} clearly beats {view.benchmark} in {trait}"
    who = named(ahead) if len(ahead) <= NAMED else f"{len(ahead):,} entries"
    return f"{who} clearly beat {view.benchmark} in {trait}"


def _none_ahead(views: Sequence[SeriesView]) -> str:
    """For traits with one benchmark and one good end."""
    traits, first = named((view.labels.trait for view in views), NAMED, "or"), views[0]
    return f"No entry is shown to beat {first.benchmark} in {traits} ({first.better} is better)"


def in_brief(view: SeriesView) -> str:
    """For a report on several traits or segments."""
    ahead = view.standing("ahead")["entry"]
    return (
        f"{headline(view)}, led by {set_off(ahead[0])}."
        if len(ahead) > NAMED
        else f"{headline(view)}."
    )


def across_traits(views: Mapping[str, SeriesView]) -> Iterator[str]:
    """Trait by trait: only the user can say what each is worth beside the others."""
    without = grouped(
        ((view.benchmark, view.better), view)
        for view in views.values()
        if view.standing("ahead").is_empty()
    )
    for view in views.values():
        alike = without.get((view.benchmark, view.better), [])
        if view.standing("ahead").height:
            yield in_brief(view)
        elif view is alike[0]:
            yield f"{_none_ahead(alike)}."
    first = next(iter(views.values()))
    yield from (*_best(first), *_progress(first))
    yield from (f"In {first.trait}, {sentence}" for sentence in _in_places(first))


def steadiness(view: SeriesView) -> str | None:
    varied = view.means.drop_nulls("varied").sort("varied")
    if varied.is_empty():
        return None
    least, most = map(set_off, varied["entry"])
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
        leaders = (
            f"{set_off(name)} ({lead})" for name, lead in zip(shown["entry"], leads, strict=True)
        )
        yield f"{headline(view)}, led by {listed(leaders)}."


def _in_places(view: SeriesView) -> Iterator[str]:
    local = view.standing("ahead in places")
    if local.height:
        first, sites = set_off(local["entry"][0]), named(local["ahead_at"][0].split("; "), 2)
        if local.height == 1:
            yield f"{first} is shown to beat {view.benchmark} only at {sites}."
        else:
            yield (
                f"{local.height:,} entries are shown to beat {view.benchmark} only in some places, "
                f"such as {first} at {sites}."
            )


def _best(view: SeriesView) -> Iterator[str]:
    best, close = view.means.row(0, named=True), view.means["near_best"].sum() - 1
    first = (
        f"{set_off(best['entry'])}{' (a check)' * best['check']} ranks first, with the {view.best} "
    )
    first += f"{view.trait} ({view.number(best['estimate'])})"
    if close:
        others = view.means.slice(1).filter("near_best")["entry"]
        who = named(others, joiner="or") if close <= 2 else counted(int(close), "other")
        who = "any other entry" if close == view.means.height - 1 else who
        yield f"{first}, but is not clearly ahead of {who}."
    else:
        yield f"{first}, clearly ahead of every other entry."


def _progress(view: SeriesView) -> Iterator[str]:
    model, trait = view.model, view.trait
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
        yield f"Newer entries are not shown to differ from older ones in {view.trait}."


def _steadiest(view: SeriesView) -> Iterator[str]:
    if sentence := steadiness(view):
        yield f"{sentence}."


def _trials(view: SeriesView) -> Iterator[str]:
    said = []
    if noisy := view.trials.filter("noisy").sort("weight")["trial"].to_list():
        noun, verb = ("trials", "were") if len(noisy) > 1 else ("trial", "was")
        said.append(f"The {noun} {named(noisy, 2)} {verb} too noisy to count for much")
    if contrary := view.trials.filter("contrary")["trial"].to_list():
        said.append(f"{named(contrary, 2)} ranked the entries against the other trials")
    if said:
        yield f"{'; '.join(said)}."
