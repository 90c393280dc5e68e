"""What a fit says, in sentences."""

from collections.abc import Iterator

import polars as pl

from regprism.analyses.poly.report.labels import PolyLabels
from regprism.analyses.poly.report.optimum import optima, optima_by_segment, places
from regprism.prose import counted, listed, named, p_is, set_off
from regprism.runner import Part, Parts

SHAPES = {1: "straight line", 2: "quadratic", 3: "cubic", 4: "quartic"}
MOST_SEGMENTS_TOLD = 4


def findings(part: Part[PolyLabels]) -> Iterator[str]:
    yield from _outlier(part)
    told = optima(part)
    yield from (f"{sentence}." for sentence in told)
    if told and (
        shapes := [name for name in part.table("optimum")["curve"] if name != "polynomial"]
    ):
        yield (
            f"That comes from a {shapes[0]} curve, the best of four for a response to a dose. "
            "The coefficients and equations are those of the polynomial."
        )
    yield _tested_headline(part)
    for row in part.table("anova").filter(source="lack of fit").drop_nulls().iter_rows(named=True):
        verdict = "shows a lack of fit" if row["significant"] else "shows no lack of fit"
        yield f"Judged by the scatter among repeats, the curve {verdict} ({p_is(row['p_value'])})."
    if part.table("model")["degree"][0]:
        yield from _simplest(part)


def segment_findings(parts: Parts[PolyLabels]) -> Iterator[str]:
    if parts.overall:
        yield f"Overall: {_in_brief(parts.overall.first)}"
    if len(parts.done) <= MOST_SEGMENTS_TOLD:
        yield from (
            f"{set_off(key.segment)}: {_in_brief(part)}" for key, part in parts.done.items()
        )
    else:
        doubted = parts.table("model").drop_nulls("outlier_y")["segment"]
        if len(doubted):
            yield f"In {named(doubted, 5)}, check one value that lies far from the rest."
        yield from optima_by_segment(parts)
        yield f"{segments_headline(parts)}."


def highlights(part: Part[PolyLabels]) -> Iterator[tuple[str, str]]:
    labels, model = part.labels, part.table("model").row(0, named=True)
    for turn in part.table("optimum").filter("clear", ~pl.col("local")).head(1).to_dicts():
        point = "optimum" if labels.slope and model["verdict"] == "optimum" else turn["kind"]
        yield str(places(turn, part)[0]), f"{labels.x} at the {point}"
    if model["degree"] and model["r_squared"] is not None:
        yield _percent(model["r_squared"]), "of the variation explained"


def caveats(parts: Parts[PolyLabels]) -> Iterator[str]:
    if parts.table("model")["autocorrelation"].count():
        yield "Neighbouring values move together, so the curve is less certain than it may look."


def headline(part: Part[PolyLabels]) -> str:
    labels, model = part.labels, part.table("model").row(0, named=True)
    y, x, highest, share = (
        set_off(labels.y),
        set_off(labels.x),
        max(labels.powers),
        model["r_squared"],
    )
    if share is None:
        return f"There is no variation in {y}"
    if not highest:
        return (
            f"There is no clear trend in {y} along {x}"
            if labels.chosen
            else f"Only the mean of {y} is fitted"
        )
    shape = SHAPES.get(highest, f"polynomial of degree {highest}")
    if model["perfect"]:
        caveat = "" if model["df_residual"] else ", as it would any values"
        return f"A {shape} in {x} fits {y} exactly{caveat}"
    about = "" if 0 in labels.powers else " about zero"
    return f"A {shape} in {x} accounts for {_percent(share)} of the variation in {y}{about}"


def segments_headline(parts: Parts[PolyLabels]) -> str:
    labels = parts.first.labels
    degrees = listed(sorted(set(parts.table("model")["degree"])), joiner="or")
    by, y = set_off(labels.by), set_off(labels.y)
    return f"For each {by}, {y} is fitted by a curve of degree {degrees}"


def fewest_terms(part: Part[PolyLabels]) -> str:
    free = part.table("selection").filter(hierarchical=False)
    simplest = free.filter("simplest")
    forms, count = simplest["form"].to_list(), simplest["n_terms"][0]
    if len(forms) == free.height:
        return f"No form is simplest: each needs {counted(count, 'term')} and the constant"
    subject = f"{listed(forms)} forms tell" if len(forms) > 1 else f"{forms[0]} form tells"
    return f"The {subject} the story in the fewest terms: {count} and the constant"


def _outlier(part: Part[PolyLabels]) -> Iterator[str]:
    labels, model = part.labels, part.table("model").row(0, named=True)
    if model["outlier_y"] is not None:
        at = f"{model['outlier_x']:.10g} {labels.unit}".strip()
        yield (
            f"Check one value first: {set_off(labels.y)} is {model['outlier_y']:.10g} where "
            f"{set_off(labels.x)} is {at}. It lies far from the rest, and weighs on every result."
        )


def _simplest(part: Part[PolyLabels]) -> Iterator[str]:
    # Among equals: what survives a shift, and then what is easier to read.
    simplest = part.table("selection").filter("simplest")
    best = simplest.sort(pl.col("form") == "raw", pl.col("form") != "centered").row(0, named=True)
    if not best["n_terms"]:
        yield "No power earns its place: the constant alone is the simplest account."
        return
    if simplest.height < part.table("selection")["form"].n_unique():
        yield f"{fewest_terms(part)}."
    if not best["shift_invariant"]:
        yield f"The simplest model does not survive a shift of {set_off(part.labels.x)}."
    elif best["skips_powers"]:
        yield f"The simplest model survives a shift of {set_off(part.labels.x)}, over a like range."


def _in_brief(part: Part[PolyLabels]) -> str:
    told = optima(part)
    return " ".join([f"{told[0]}." if told else _tested_headline(part), *_outlier(part)])


def _tested_headline(part: Part[PolyLabels]) -> str:
    p_value = part.table("model")["p_value"][0]
    return f"{headline(part)}." if p_value is None else f"{headline(part)} ({p_is(p_value)})."


def _percent(share: float) -> str:
    return "over 99.9%" if share > 0.999 else f"{share:.1%}"
