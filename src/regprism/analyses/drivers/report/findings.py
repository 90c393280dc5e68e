"""The findings on key drivers. They state only what the tables call firm or clear."""

import polars as pl

from regprism.analyses.drivers.report import ratings
from regprism.analyses.drivers.report.labels import (
    SCENARIO,
    DriverLabels,
    advised,
    beats_chance,
    extremes,
    gains,
    many_unhappy,
    ranked,
    recommended,
)
from regprism.analyses.survey_report.findings import (
    ESTIMATES,
    MOST_LETTERS,
    MOST_NAMED,
    agreeing,
    caveats,
    clear_differences,
    explained,
    first_few,
    named,
    no_roles,
    role_findings,
    segments_differ,
)
from regprism.analyses.survey_report.metric import MetricWording, fits_a_tile
from regprism.analyses.survey_report.parts import OutcomeParts, roles_told
from regprism.prose import counted, listed, set_off
from regprism.runner import Part

CHANCE = "These drivers explain no more than chance would, so none can be said to matter most"
NO_FIX = "No driver was firmly shown to need fixing first"
NO_GAIN = "No single driver was shown to bring a gain by itself"
MOST_WORDS, LONG_NAME = 7, 40  # words, and letters, past which a name is not said again
FINDING_LETTERS = 130  # in a list of names, which may be longer in a finding than in a title
MOST_REPEATED = 20  # letters of a name that the sentence before has just given
IN_DOUBT = "direction in doubt"


def answer(outcome: OutcomeParts[DriverLabels]) -> list[str]:
    """The weightiest first: only five are in the body."""
    segments = [*_segments(outcome), ratings.headline(outcome)] if outcome.segments else []
    if not (part := outcome.everyone):
        return segments
    topline = MetricWording.of(part).stated(part.table("model")["topline"][0])
    if _nps_beside(part):
        topline = f"{topline.rstrip('.')}, and NPS is {round(part.table('model')['nps'][0])}."
    if not beats_chance(part):
        return [topline, f"{CHANCE}.", *segments]
    first = [_unsettled(part), topline, *_named_once(part, f"{leader(part)}.", *first_advice(part))]
    later = [*segments, *role_findings(roles_told(part)), advice(part, "keep up")]
    if recommended(part).is_empty() and gains(part).filter(term=SCENARIO).is_empty():
        unhappy = _extremes(part, "low") if many_unhappy(part) else ""
        return [*first, *later, unhappy, _no_fix(part), _no_gain(part)]
    return [*first, *later, _no_fix(part)]


def highlights(outcome: OutcomeParts[DriverLabels]) -> list[tuple[str, str]]:
    if not (part := outcome.everyone):
        return []
    wording = MetricWording.of(part)
    tiles = [wording.highlight(part.table("model")["topline"][0])]
    if beats_chance(part):
        for label, share in ranked(part).filter("leads")["label", "share"].rows():
            name = set_off(label) if fits_a_tile(label) else "the top driver"
            tiles.append((f"{share:.0%}", f"of what is explained goes with {name}"))
        best = pl.concat([gains(part).filter("clear", term=SCENARIO), recommended(part)]).head(1)
        for term, label, gain in best["term", "label", "expected"].rows():
            how = "is the largest gain from one driver"
            if term == SCENARIO:
                how = "in the scenario"
            elif fits_a_tile(label):
                how = f"with e{part.labels.lifting(term, label)[1:]}"
            tiles.append((wording.signed(gain, roughly=True), how))
    return tiles if len(tiles) > 1 else []  # alone, it would only repeat the first finding


def cautions(outcome: OutcomeParts[DriverLabels]) -> list[str]:
    part = outcome.first
    if outcome.everyone and not beats_chance(part):
        return caveats(outcome)[:1]
    said = caveats(outcome)
    if recommended(part).height:
        said.append(ESTIMATES)
    return said[:2]


def further(outcome: OutcomeParts[DriverLabels]) -> list[str]:
    said = [*_differences(outcome), *ratings.differences(outcome)] if outcome.segments else []
    if not (part := outcome.everyone):
        return said
    said += [f"{spread}." if (spread := ratings.spread(part)) else "", fit(part)]
    if beats_chance(part):
        said += [
            _harmful(part),
            _contradicted(part),
            _extremes(part, "low"),
            _extremes(part, "high"),
        ]
        said.append(no_roles(roles_told(part)))
    return said


def leader(part: Part[DriverLabels]) -> str:
    if not beats_chance(part):
        return CHANCE
    players = ranked(part)
    top = players.row(0, named=True)
    if top["leads"] or players.height == 1:
        return f"{set_off(top['label'])} matters most, with {top['share']:.0%} of what is explained"
    if top["rank_lower"] is None:
        return f"{set_off(top['label'])} ranks first, though its lead was not tested"
    rivals = players.filter((pl.col("rank_lower") == 1) | (pl.int_range(pl.len()) < 2))["label"]
    if len(rivals) <= MOST_NAMED and len(listed(rivals)) <= MOST_LETTERS:
        return f"The top drivers are {listed(map(set_off, rivals))}, with no clear leader"
    return f"{set_off(top['label'])} ranks highest, but its lead is not clear"


def priority(part: Part[DriverLabels]) -> str:
    """A headline, which counts those that it has no room to name."""
    fix, keep = (advised(part, each)["label"] for each in ("fix first", "keep up"))
    if len(few := first_few(fix)) < len(fix):
        verb = "has" if len(few) == 1 else "have"
        return f"Of {len(fix)} drivers worth fixing, {listed(few)} {verb} the most to gain"
    if few:
        return f"Fix first: {listed(few)}"
    if len(few := first_few(keep)) < len(keep):
        return f"{len(keep)} drivers are worth keeping up, among them {listed(few)}"
    return f"Keep up: {listed(few)}" if few else NO_FIX


def first_advice(part: Part[DriverLabels]) -> list[str]:
    """What to fix and what that would gain. Whichever names the largest clear gain comes first."""
    fix, scenario = advice(part, "fix first"), _scenario(part)
    if recommended(part).is_empty():
        return [said for said in (fix, scenario) if said]
    term, label, size = recommended(part)["term", "label", "expected"].row(0)
    gain = _would(part, term, part.labels.lifting(term, label), size)
    if fix and advised(part, "fix first")["term"][0] == term:
        if advised(part, "fix first").height == 1 and len(label) > MOST_REPEATED:
            gain = gain.replace(set_off(label), "it", 1)
        return [fix, scenario or gain]
    if gains(part).remove(term=SCENARIO).height > 1:  # or it is not plain why this one is named
        gain = f"{gain.removesuffix('.')}: the largest clear gain."
    return [said for said in (gain, fix, scenario) if said]


def advice(part: Part[DriverLabels], priority: str) -> str:
    names = advised(part, priority)["label"]
    if names.is_empty():
        return ""
    few = first_few(names, FINDING_LETTERS)
    opening, rest = f"{priority.capitalize()}: {listed(few)}", len(names) - len(few)
    if not rest:
        return f"{opening}, which {_merit(priority, len(few))}."
    if priority == "fix first":
        opening += ", with the most to gain"
    return f"{opening}. {counted(rest, 'other driver')} also {_merit(priority, rest)}."


def _merit(priority: str, count: int) -> str:
    matter, be = ("matters", "is") if count == 1 else ("matter", "are")
    why = "would bring a clear gain" if priority == "fix first" else f"{be} rated well"
    return f"{matter} and {why}"


def _named_once(part: Part[DriverLabels], *sentences: str) -> list[str]:
    """A leader that is a whole question is spelled out once, until another driver is named."""
    top, *others = map(set_off, ranked(part)["label"])
    said = list(sentences)
    for at in range(1, len(said) if len(top) > LONG_NAME else 0):
        if any(name in sentence for name in others for sentence in sentences[: at + 1]):
            break
        said[at] = said[at].replace(top, "that same driver")
    return said


def best_gain(part: Part[DriverLabels]) -> str:
    for term, label, gain in recommended(part)["term", "label", "expected"].rows():
        size = MetricWording.of(part).signed(gain, roughly=True)
        return f"{part.labels.lifting(term, label)}: {size}"
    return NO_GAIN


def reach(part: Part[DriverLabels], end: str) -> str:
    key = extremes(part, end).filter("key")
    if key.is_empty() or not beats_chance(part):
        return f"No driver stands out as a key {'dissatisfier' if end == 'low' else 'enhancer'}"
    rated = {d.name for d in part.labels.outline.drivers if d.meaning.kind == "rating"}
    names = named(key["label"], "or")
    what = f"rate {names} {'poorly' if end == 'low' else 'highly'}"
    if not rated.issuperset(key["term"]):
        what = f"are at the {'bad' if end == 'low' else 'good'} end of {names}"
    return f"Of {part.labels.people(end)}, {key['cumulative_reach'][-1]:.0%} {what}"


def scores_differ(outcome: OutcomeParts[DriverLabels]) -> str:
    """A headline on the segments whose score was shown to differ, or nothing."""
    wording, clear = (
        MetricWording.of(outcome.first),
        outcome.across("model").filter("topline_clear"),
    )
    apart = clear.with_columns(up=pl.col("topline_difference") * wording.unit).sort("up")
    ends = {
        "higher": apart.filter(pl.col("up") > 0).reverse(),
        "lower": apart.filter(pl.col("up") < 0),
    }
    places = [
        f"{way} in {outcome.segment(*some['segment'])}" for way, some in ends.items() if some.height
    ]
    if len(outcome.segments) == 2 and len(places) == 2:
        return f"{wording.subject} is {places[0]} than in {outcome.segment(apart['segment'][0])}"
    return f"{wording.subject} is {', and '.join(places)} than elsewhere" if places else ""


def _segments(outcome: OutcomeParts[DriverLabels]) -> list[str]:
    differences, scores = _differences(outcome), scores_differ(outcome)
    if len(differences) == 1:
        return [differences[0], f"{scores}." if scores else ""]
    if scores and not differences:
        return [f"{scores}; what matters was not shown to differ."]
    return [f"{segments_differ(outcome)}.", f"{scores}." if scores else ""]


def _differences(outcome: OutcomeParts[DriverLabels]) -> list[str]:
    said, clear = [], clear_differences(outcome).head(5)
    for segment, term, label, apart in clear["segment", "term", "label", "estimate"].rows():
        share = outcome.segments[segment].table("importance").filter(term=term)["share"][0]
        way = "more" if apart > 0 else "less"
        said.append(
            f"{set_off(label)} matters {way} in {outcome.segment(segment)}: "
            f"{share:.0%}, against {share - apart:.0%} elsewhere."
        )
    return said


def _unsettled(part: Part[DriverLabels]) -> str:
    """Why advice is withheld, and what would settle it."""
    doubted = ranked(part).filter(no_advice=IN_DOUBT)["label"]
    if conflict := part.labels.outline.outcome.conflict:
        return conflict
    if doubted.is_empty():
        return ""
    return f"Advice on {named(doubted)} waits until it is settled which end of the scale is good."


def _no_fix(part: Part[DriverLabels]) -> str:
    judged = ranked(part)["priority_chance"].count() > 1
    return f"{NO_FIX}." if judged and advised(part, "fix first").is_empty() else ""


def _nps_beside(part: Part[DriverLabels]) -> bool:
    """Whoever bands the outcome as NPS wants to hear of it, whichever figure is explained."""
    return part.labels.outline.levels.nps and MetricWording.of(part).metric.name != "nps"


def _scenario(part: Part[DriverLabels]) -> str:
    for clear, size in gains(part).filter(term=SCENARIO)["clear", "expected"].rows():
        if clear:
            return _would(part, SCENARIO, "The scenario", size)
        return f"The scenario was not shown to move {MetricWording.of(part).object}."
    return ""


def _would(part: Part[DriverLabels], term: str, lift: str, gain: float) -> str:
    wording = MetricWording.of(part)
    score, way = wording.object, "raise" if gain * wording.unit > 0 else "lower"
    if len(score.split()) > MOST_WORDS or (len(score) > LONG_NAME and not wording.box):
        now = wording.score(part.table("model")["topline"][0])
        score = f"the {'share' if wording.box else 'score'}, now {now},"
    said = f"{lift} would {way} {score} by about {wording.amount(gain, roughly=True)}"
    in_nps = part.table("gains").filter("clear", term=term, metric="nps")["expected"]
    if _nps_beside(part) and len(in_nps):
        return f"{said} ({in_nps[0]:+.0f} points of NPS)."
    return f"{said}."


def _no_gain(part: Part[DriverLabels]) -> str:
    judged = gains(part).height and part.table("importance")["priority"].count()
    return f"{NO_GAIN}." if judged else ""


def fit(part: Part[DriverLabels]) -> str:
    said = explained(part.table("model")["r_squared_drivers"][0])
    controls = [driver.label for driver in part.labels.outline.drivers if driver.control]
    return f"{said[:-1]}, beyond what {named(controls)} can." if controls else said


def _harmful(part: Part[DriverLabels]) -> str:
    harmful = ranked(part).drop_nulls("priority").filter(better="low")["label"]
    return f"For {named(harmful)}, a lower value counts as better." if len(harmful) else ""


def _contradicted(part: Part[DriverLabels]) -> str:
    names = ranked(part).filter(no_advice="coefficient contradicts correlation")["label"]
    if names.is_empty():
        return ""
    return (
        f"{agreeing(names, 'gets', 'get')} no advice: with the other drivers held equal, the link "
        "turns round."
    )


def _extremes(part: Part[DriverLabels], end: str) -> str:
    key = extremes(part, end).filter("key")
    if key.is_empty():
        return ""
    return f"{reach(part, end)}, against {key['cumulative_noise'][-1]:.0%} of the rest."
