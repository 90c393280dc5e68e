"""The optimum in words: where it is, or why there is none."""

import math
from collections.abc import Iterator
from typing import Any

import polars as pl

from regprism.analyses.poly.report.labels import PolyLabels
from regprism.prose import grouped, named, plain, set_off
from regprism.runner import Part, Parts

FOREMOST = (~pl.col("clear"), "local", "kind")  # the order in which turns are told
# Each verdict in a table's cell, with a cost and without one.
WITH_COST = {
    "optimum": "clear optimum",
    "still gains": "still pays at the top",
    "never gains": "never pays",
    "uncertain": "optimum uncertain",
}
WITHOUT_COST = {"optimum": "clear turn", "plateau": "levels off"}
NO_TURN = "no clear turn"


def in_a_cell(verdict: str | None, labels: PolyLabels) -> str:
    return (
        WITH_COST[verdict] if labels.slope and verdict else WITHOUT_COST.get(verdict or "", NO_TURN)
    )


def optima(part: Part[PolyLabels], limits: bool = True) -> list[str]:
    """The verdict on the optimum, as one or two sentences without their full stops."""
    labels, model = part.labels, part.table("model").row(0, named=True)
    turns = part.table("optimum").sort(*FOREMOST)
    low, high = (f"{model[end]:.10g} {labels.unit}".strip() for end in ("x_min", "x_max"))
    if labels.slope and model["verdict"] == "still gains":
        return [f"More {set_off(labels.x)} still pays at {high}, the most that was tried"]
    if labels.slope and model["verdict"] == "never gains":
        return [f"No level of {set_off(labels.x)} that was tried above {low} pays for itself"]
    if turns.is_empty():
        unknown = f"The data do not show which level of {set_off(labels.x)} pays best"
        return [unknown] if labels.slope else []
    first = turns.row(0, named=True)
    if first["curve"] != "polynomial" and not first["clear"]:
        return _without_turn(first, part, limits)
    others = turns.filter("clear", ~pl.col("local"), pl.col("kind") != first["kind"])
    told = [first, *others.head(0 if labels.slope else 1).to_dicts()]
    return [_turn(turn, part, limits) for turn in told]


def optima_by_segment(parts: Parts[PolyLabels]) -> Iterator[str]:
    labels, model = parts.first.labels, parts.table("model")
    if model["verdict"].count():
        pairs = model.select("verdict", "segment").iter_rows()
        for words, names in grouped((in_a_cell(v, labels), name) for v, name in pairs).items():
            where = (
                f"every {set_off(labels.by)}"
                if len(names) == model.height
                else named(names, most=5)
            )
            yield f"In {where}: {words}."


def places(turn: dict[str, Any], part: Part[PolyLabels]) -> list[str | None]:
    """A turn and its limits, to a hundredth of x's range, or finer if they lie closer."""
    if "time" in turn:
        return [turn["time"], turn["time_lower"], turn["time_upper"]]
    model, values = part.table("model"), [turn["x"], turn["x_lower"], turn["x_upper"]]
    size = (model["x_max"][0] - model["x_min"][0]) / 100
    if None not in values and values[2] > values[1]:
        size = min(size, (values[2] - values[1]) / 2)
    digits = -math.floor(math.log10(size))
    return [None if x is None else plain(round(x, digits)) for x in values]


def _turn(turn: dict[str, Any], part: Part[PolyLabels], limits: bool) -> str:
    labels, peak = part.labels, turn["kind"] == "maximum"
    where = _where(turn, part, limits and turn["clear"])
    if not turn["clear"]:
        return f"The fitted curve turns at {where}, but that turn may be chance"
    if labels.slope:
        point = "optimum" if peak or labels.slope < 0 else "least net return"
        change = "falls" if peak else "rises"
        return f"The {point} is at {where}, where the slope {change} to {labels.slope:g}"
    if turn["local"]:
        return f"The curve has a local {'peak' if peak else 'trough'} at {where}"
    return f"The curve of {set_off(labels.y)} {'peaks' if peak else 'is lowest'} at {where}"


def _without_turn(turn: dict[str, Any], part: Part[PolyLabels], limits: bool) -> list[str]:
    """A response that is not shown to turn back."""
    labels, model = part.labels, part.table("model").row(0, named=True)
    where = _where(turn, part, limits)
    if model["verdict"] == "plateau":
        back = "fall" if turn["kind"] == "maximum" else "rise"
        return [f"{set_off(labels.y)} levels off at about {where}, and is not shown to {back}"]
    if not labels.slope:
        return []
    if turn["x"] == model["x_max"]:
        return [f"The optimum may lie at or beyond the most that was tried, {where}"]
    if turn["x_lower"] is None or turn["x_lower"] <= model["x_min"]:
        return [f"No level is shown to pay; the likeliest optimum is {where}"]
    return [f"The optimum is at about {where}, but more may still pay"]


def _where(turn: dict[str, Any], part: Part[PolyLabels], limits: bool) -> str:
    at, lower, upper = places(turn, part)
    x = part.labels.x  # the sign of equality sets one word off well enough
    where, level = (
        f"{set_off(x) if ' ' in x else x} = {at}",
        f"{100 * part.labels.confidence:g}% limits",
    )
    if not limits or not (lower or upper):
        return where
    if lower and upper:
        return f"{where} ({level} {lower} to {upper})"
    return f"{where} ({level}: {lower} or more)" if lower else f"{where} ({level}: {upper} or less)"
