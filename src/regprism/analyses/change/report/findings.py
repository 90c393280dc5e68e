"""The findings on a change. One that is within chance gets no story."""

from typing import Any

import polars as pl

from regprism.analyses.change.report.labels import ChangeLabels, Comparison
from regprism.analyses.survey_report.findings import SMALL_BASE, agreeing, named
from regprism.analyses.survey_report.metric import number
from regprism.analyses.survey_report.parts import OutcomeParts
from regprism.prose import listed, set_off

MOST_EARLIER = 5
OVER = 1.1  # of the change: a part past it is no longer "about all"


def answer(outcome: OutcomeParts[ChangeLabels]) -> list[str]:
    if not outcome.everyone:
        return [
            f"{outcome.segment(n)}: {verdict(Comparison.each(p)[0])}."
            for n, p in outcome.largest.items()
        ]
    latest, *earlier = Comparison.each(outcome.everyone)
    segments = f"{segments_differ(outcome, latest)}." if outcome.segments else ""
    if not latest.row["clear"]:
        last = [_earlier(step) for step in earlier if step.row["clear"]][:1]
        last = last if outcome.labels.in_time else [_among_groups(latest)]
        return [f"{verdict(latest)}.", _margin(latest), segments, *last]
    first = [f"{verdict(latest)}.", _make_up(latest), _sources(latest), _drivers(latest)]
    context = _context(latest) if outcome.labels.in_time else _among_groups(latest)
    return [*first, segments, f"{shift(latest)}.", context]


def further(outcome: OutcomeParts[ChangeLabels]) -> list[str]:
    if not outcome.everyone:
        return []
    latest, *earlier = Comparison.each(outcome.everyone)
    clear = [step for step in earlier if step.row["clear"]]
    said = [
        " ".join(filter(None, (f"{verdict(step)}.", _make_up(step), _sources(step))))
        for step in clear[:MOST_EARLIER]
    ]
    return [f"{ratings(latest)}.", *said]


def highlights(outcome: OutcomeParts[ChangeLabels]) -> list[tuple[str, str]]:
    if not outcome.everyone:
        return []
    step = Comparison.each(outcome.everyone)[0]
    wording, tiles = step.wording, []
    for wave, score in zip(step.headings, step.scores, strict=True):
        value, words = wording.highlight(score)
        tiles.append((value, f"{words}, {wave}" if wording.box or words == "NPS" else wave))
    judged = f"a clear {step.noun}" if step.row["clear"] else _unclear(step).removeprefix("is ")
    return [*tiles, (wording.signed(step.row["estimate"]), judged)]


def cautions(outcome: OutcomeParts[ChangeLabels]) -> list[str]:
    step, labels, said = Comparison.each(outcome.first)[0], outcome.labels, []
    if (least := min(_sizes(step))) < SMALL_BASE:
        said.append(f"With {least} responses on one side, only a large {labels.noun} can be seen.")
    if labels.newer:
        latest, (before, after) = labels.wave(labels.newer[-1]), step.waves
        said.append(f"This compares {before} with {after}, but the file has the newer {latest}.")
    return said


def bases(outcome: OutcomeParts[ChangeLabels]) -> list[str]:
    """The findings rest on two waves, which may be a small part of the file."""
    if not outcome.everyone:
        return []
    step = Comparison.each(outcome.everyone)[0]
    at = "in" if outcome.labels.in_time else "for"
    sides = (f"{n:,} {at} {wave}" for n, wave in zip(_sizes(step), step.waves, strict=True))
    return [f"The responses compared are {listed(sides)}."]


def _sizes(step: Comparison) -> tuple[int, int]:
    sizes = dict(step.part.table("scores")["wave", "n"].rows())
    return sizes[step.row["before"]], sizes[step.row["after"]]


def verdict(step: Comparison) -> str:
    wording, (before, after), in_time = step.wording, step.waves, step.part.labels.in_time
    old, new = wording.scores(*step.scores)
    if not step.row["clear"]:
        at = "in" if in_time else "for"
        both = f"{old} {at} {before}, {new} {at} {after}"
        return f"The {step.noun} in {wording.object} {_unclear(step)}: {both}"
    if in_time:
        way = "rose" if step.rose else "fell"
        return f"{wording.subject} {way} from {old} in {before} to {new} in {after}"
    way = "higher" if step.rose else "lower"
    return f"{wording.subject} is {way} for {after} ({new}) than for {before} ({old})"


def cause(step: Comparison) -> str:
    """A headline on the make-up where that is most of the change, or else on the drivers."""
    return _make_up(step).removesuffix(".") if step.mostly_make_up else _accounted(step)


def _accounted(step: Comparison) -> str:
    """A headline on the drivers as a whole."""
    drivers = step.source("drivers")
    if not drivers or not drivers["clear"]:
        more = "any more of " if step.mostly_make_up else ""
        return f"Together the drivers were not shown to account for {more}the {step.noun}"
    part = drivers["estimate"] / step.row["estimate"]
    if part < 0:
        return f"The drivers point the other way, and do not account for the {step.noun}"
    ratings, sign = "Differences in the drivers", step.part.labels.outline.outcome.sign
    if sign and all(
        d.meaning.kind == "rating" for d in step.part.labels.outline.drivers if not d.control
    ):
        better = drivers["estimate"] * step.wording.good > 0
        ratings = f"{'Better' if better else 'Worse'} ratings of the drivers"
    return f"{ratings} {_accounting(part, 'account')} the {step.noun}"


def _accounting(part: float, verb: str) -> str:
    if part > OVER:
        return f"more than {verb} for"
    size = "all" if part > 0.95 else f"{max(5 * round(20 * part), 1)}%"
    return f"{verb} for about {size} of"


def shift(step: Comparison) -> str:
    """Where on the scale people moved."""
    labels, moves = step.part.labels, step.table("shifts").with_row_index("k").filter("clear")
    shares = {(wave, level): share for wave, level, share in step.part.table("levels").rows()}
    said: list[str] = []
    for word, some in (
        ("fewer", moves.filter(pl.col("estimate") < 0)),
        ("more", moves.filter(pl.col("estimate") > 0)),
    ):
        for k, level in some.top_k(1, by=pl.col("estimate").abs())["k", "level"].rows():
            old, new = (shares[step.row[wave], level] for wave in ("before", "after"))
            said.append(
                f"{word}{'' if said else ' people'} {labels.saying(k, k)} ({old:.0%} to {new:.0%})"
            )
    if not said:
        return "No single answer's share differs clearly"
    text = ", and ".join(said[: len(labels.outline.levels) - 1])
    return text[0].upper() + text[1:] if labels.in_time else f"For {step.waves[1]}, {text}"


def ratings(step: Comparison) -> str:
    """A headline on the drivers whose own mean was shown to differ."""
    moved, in_time = step.drivers.filter("moved"), step.part.labels.in_time
    up = pl.col("net_change") > 0
    if moved.is_empty():
        return f"No single driver's rating {'changed' if in_time else 'differs'} clearly"
    said = []
    for way, verb, state in ((up, "rose", "higher"), (~up, "fell", "lower")):
        names = moved.filter(way)["label"]
        one, several = (verb, verb) if in_time else (f"is {state}", f"are {state}")
        if len(names) > 2:
            said.append(f"{len(names)} ratings {several}, among them {set_off(names[0])}")
        elif len(names):
            said.append(agreeing(names, one, several))
    return "; ".join(said) if in_time else f"For {step.waves[1]}, {'; '.join(said)}"


def differing(outcome: OutcomeParts[ChangeLabels], step: Comparison) -> pl.DataFrame:
    """Each segment's own change over the same two waves, and whether it is unlike the rest's."""
    changes = step.within(outcome.across("changes"))
    apart = step.within(outcome.across("differences"))
    return changes.join(
        apart.select("segment", apart="estimate", differs="clear"), "segment", maintain_order="left"
    )


def segments_differ(outcome: OutcomeParts[ChangeLabels], step: Comparison) -> str:
    rows, noun = differing(outcome, step), outcome.labels.noun
    by = set_off(outcome.by)
    if not rows["apart"].count():
        return f"The {noun} could not be compared by {by}"
    clear = rows.filter("differs").sort(pl.col("estimate").abs(), descending=True)
    if clear.is_empty():
        return f"The {noun} was not shown to differ by {by}"
    each = clear.head(3)["segment", "estimate"].rows()
    return f"The {noun} differs by {by}: " + listed(
        f"{step.wording.signed(size)} in {outcome.segment(name)}" for name, size in each
    )


def _unclear(step: Comparison) -> str:
    return "could not be tested" if step.row["p_value"] is None else "is within chance"


def _margin(step: Comparison) -> str:
    if step.row["p_value"] is None:
        return ""
    low, high = sorted(
        (step.row["ci_lower"], step.row["ci_upper"]), key=lambda end: end * step.wording.unit
    )
    signed = step.wording.signed
    return f"The true {step.noun} could be anything from {signed(low)} to {signed(high)}."


def _earlier(step: Comparison) -> str:
    size, (before, after) = step.wording.amount(step.row["estimate"]), step.waves
    return f"The last clear change was a {step.noun} of {size}, from {before} to {after}."


def _context(step: Comparison) -> str:
    """A fall that only undoes a rise is another story than a second fall."""
    _, *earlier = Comparison.each(step.part)
    if not (earlier and earlier[0].row["clear"]):
        return ""
    last = earlier[0]
    kind = "another" if last.rose == step.rose else "a"
    size, (before, after) = last.wording.amount(last.row["estimate"]), last.waves
    return f"It follows {kind} {last.noun} of {size}, from {before} to {after}."


def _among_groups(step: Comparison) -> str:
    clear = step.part.table("changes")["clear"]
    if len(clear) == 1:
        return ""
    tally = f"{clear.sum():,} {'is' if clear.sum() == 1 else 'are'}" if clear.any() else "none is"
    return f"Of the gaps between all {len(clear):,} pairs this is the clearest, and {tally} clear."


def _sources(step: Comparison) -> str:
    rest = step.source("unexplained")
    if rest and rest["clear"] and rest["estimate"] / step.row["estimate"] > 0:
        size = step.wording.amount(rest["estimate"])
        return f"{_accounted(step)}; {size} is clearly unexplained."
    if rest and _overshoots(step) and rest["estimate"] / step.row["estimate"] < 0:
        size = step.wording.amount(rest["estimate"])
        return f"{_accounted(step)}; what is unexplained, {size}, goes the other way."
    return f"{_accounted(step)}."


def _overshoots(step: Comparison) -> bool:
    drivers = step.source("drivers")
    return bool(drivers and drivers["clear"] and drivers["estimate"] / step.row["estimate"] > OVER)


def _drivers(step: Comparison) -> str:
    along = step.drivers.filter(pl.col("along") > 0)
    clear = along.filter("clear")
    if clear.is_empty():
        together = step.source("drivers")
        if not (along.height and together and together["clear"]):
            return ""
        largest = _moved(step, along.row(0, named=True))
        if (count := step.drivers["moved"].sum()) > 2:
            verb = "moved" if step.part.labels.in_time else "differ"
            return f"{count} ratings clearly {verb}; the largest part goes with {largest}."
        return f"No one driver stands out firmly; the largest part goes with {largest}."
    top = clear.row(0, named=True)
    said = f"{_moved(step, top)} accounts for {step.wording.amount(top['estimate'])}"
    if clear.height > 1:
        said += f", with more from {named(clear['label'][1:])}"
    against = step.drivers.filter("clear", pl.col("along") < 0)["label"]
    return f"{said}; {named(against)} pulled the other way." if len(against) else f"{said}."


def _moved(step: Comparison, driver: dict[str, Any]) -> str:
    name = set_off(driver["label"])
    if step.at_one_mix:
        way = "higher" if driver["net_change"] > 0 else "lower"
        return f"{name} ({number(abs(driver['net_change']))} {way}, like for like)"
    old, new = number(driver["mean_before"]), number(driver["mean_after"])
    if not step.part.labels.in_time:
        return f"{name} ({new} against {old})"
    way = "up" if driver["mean_after"] > driver["mean_before"] else "down"
    return f"{name} ({way} from {old} to {new})"


def _make_up(step: Comparison) -> str:
    if not (own := step.source("make-up")):
        return ""
    if not own["clear"]:
        return "The sample's make-up was not shown to play a part."
    mix, part = "A different mix of people in the sample", own["estimate"] / step.row["estimate"]
    if part > 0:
        return f"{mix} {_accounting(part, 'accounts')} the {step.noun}."
    return f"{mix} hides a further {step.wording.amount(own['estimate'])}."
