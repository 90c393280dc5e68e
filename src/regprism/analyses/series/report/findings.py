"""The decision, in sentences."""

import difflib
from collections.abc import Iterator, Mapping

import polars as pl

from regprism.analyses.series.report.labels import SeriesView
from regprism.prose import counted, listed

NAMED = 3  # entries or trials, in one sentence
LEADERS = 10


def findings(view: SeriesView) -> list[str]:
    steps = (_decision, _in_places, _best, _steadiest, _trials)
    return [sentence for step in steps for sentence in step(view)]


def highlights(view: SeriesView) -> list[tuple[str, str]]:
    trait, ahead = view.labels.trait, view.standing("ahead").height
    return [
        (view.means["entry"][0], f"ranks first in {trait}"),
        (f"{ahead:,}", f"clearly ahead of {view.benchmark} in {trait}"),
        (f"{view.model['heritability']:.2f}", "heritability of an entry's mean"),
    ]


def caveats(view: SeriesView) -> Iterator[str]:
    if strays := view.trials.filter("out_of_scale")["trial"].to_list():
        yield f"Values at {listed(strays, NAMED)} are many times the usual, and weigh heavily."
    if failed := view.labels.failed:
        yield f"The results leave out {listed(failed, NAMED)}, which could not be analysed."
    if alike := view.labels.look_alikes:
        twin = difflib.get_close_matches(alike[0], alike[1:], n=1, cutoff=0)[0]
        yield f"Names such as {alike[0]} and {twin} are kept apart, but may be one entry."
    if view.model["n_years"] == 1:
        yield "All the trials are from one year; another year may rank the entries differently."


def headline(view: SeriesView) -> str:
    ahead, trait = view.standing("ahead")["entry"], view.labels.trait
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
    standings = pl.concat([view.means.select("entry", "standing") for view in views.values()])
    counts = standings.group_by("entry", maintain_order=True).agg(
        ahead=(pl.col("standing") == "ahead").sum(), behind=(pl.col("standing") == "behind").sum()
    )
    benchmark = next(iter(views.values())).benchmark
    safe = counts.filter(pl.col("ahead") > 1, behind=0)
    if safe.height:
        most = max(safe["ahead"])
        names = safe.filter(ahead=most)["entry"]
        who = f"{listed(names, NAMED)} {'beat' if len(names) > 1 else 'beats'} {benchmark}"
        some = f"{most} of {len(views)} traits, without clearly falling behind in any"
        yield f"{who} in {'every trait' if most == len(views) else some}."
    yield from map(in_brief, views.values())
    first = next(iter(views.values()))
    for sentence in (*_in_places(first), *_best(first)):
        yield f"In {first.labels.trait}, {sentence}"


def steadiness(view: SeriesView) -> str | None:
    leaders = view.means.filter(~pl.col("check")).head(LEADERS).drop_nulls("instability")
    if leaders.height < 2:
        return None
    ordered = leaders.sort("instability")["entry"]
    return f"Among the best, {ordered[0]} varied least between trials, and {ordered[-1]} most"


def _decision(view: SeriesView) -> Iterator[str]:
    ahead = view.standing("ahead")
    if ahead.is_empty():
        yield f"{headline(view)} overall."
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
    first = f"{best['entry']} ranks first, at {view.number(best['estimate'])}"
    if close:
        others = view.means.slice(1).filter("near_best")["entry"]
        who = listed(others, joiner="or") if close <= 2 else counted(int(close), "other")
        who = "any other entry" if close == view.means.height - 1 else who
        yield f"{first}, but is not clearly ahead of {who}."
    else:
        yield f"{first}, clearly ahead of every other entry."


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
