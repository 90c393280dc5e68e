"""Sliders for a finished report, and what they do to it. Nothing is fitted again."""

from collections.abc import Mapping
from typing import Any

from regprism.app.controls import JSON, control_for
from regprism.app.review import by_column, traits_of
from regprism.app.study import Report, Study
from regprism.app.tasks import options_for
from regprism.app.traits import long_traits
from regprism.prose import grouped

LISTED = {"advance": 200, "drop": 5, "check": 0}  # entries of each segment, the best first
SELECTING = ("index", "require", "keep")


def sliders_of(study: Study) -> dict[str, JSON] | None:
    """None for a question that has nothing to play with."""
    known, report = options_for(study.analysis), study.current
    if "lift" in known:
        return {"kind": "lift", **(_lifts(study, report) if report else {})}
    if "index" in known:
        ready = report and "selection" in report.result.tables
        return {"kind": "selection", **(_weights(study, report) if report and ready else {})}
    return None


def _lifts(study: Study, report: Report) -> dict[str, JSON]:
    rows = (report.result.overall or report.result).tables["gains"].to_dicts()
    drivers = {row["term"]: row for row in rows if row["lift"] is not None}
    return {
        "drivers": [
            {"name": n, "label": r["label"], "unit": r["lift"]} for n, r in drivers.items()
        ],
        "metrics": dict(study.control("metric").settings()["choices"]),
        "metric": study.value("metric"),
        "values": {"lift": study.value("lift") or []} | study.played,
    }


def _weights(study: Study, report: Report) -> dict[str, JSON]:
    entries, traits = report.rows("selection"), []
    for name, row in {row["trait"]: row for row in report.rows("response")}.items():
        column = f"{name} (trait)" if f"{name} (trait)" in entries[0] else name
        estimates = [entry[column] for entry in entries if entry[column] is not None]
        ends = [min(estimates, default=0), max(estimates, default=0)]
        traits.append(
            {"name": name, "label": row["label"], "column": column, "ends": ends}
            | {"weight": by_column(study, "index").get(name)}
        )
    segment = [entry for entry in entries if entry.get("segment") == entries[0].get("segment")]
    return {
        "traits": traits,
        "is_long": bool(long_traits(study)),
        "candidates": sum(entry["decision"] != "check" for entry in segment),
        "advancing": sum(entry["decision"] == "advance" for entry in segment),
        "values": {name: study.value(name) for name in SELECTING} | study.played,
    }


def first_selection(study: Study) -> dict[str, JSON]:
    """To start from: a tenth advance, and each trait counts alike towards its good end."""
    weights = {trait["name"]: -1 if trait["better"] == "low" else 1 for trait in traits_of(study)}
    rules = [
        {"columns": [n], "value": w} for n, w in (by_column(study, "index") or weights).items()
    ]
    return {"index": rules, "keep": study.value("keep") or {"amount": 10, "percent": True}}


def played(report: Report, values: Mapping[str, JSON]) -> dict[str, JSON]:
    """The tables for those values of the controls."""
    known = options_for(report.call.analysis)
    options = {name: control_for(known[name], ()).checked(value) for name, value in values.items()}
    result: Any = report.result
    if "lift" in options:
        results = filter(None, [result.overall, result] if options["lift"] else [])
        return {"gains": [row for r in results for row in r.scenario(options["lift"]).to_dicts()]}
    tables = result.scenario(**options)
    places = grouped(
        ((row.get("segment"), row["decision"]), row) for row in tables["selection"].to_dicts()
    )
    return {
        "response": tables["response"].to_dicts(),
        "advancing": sum(len(rows) for (_, said), rows in places.items() if said == "advance"),
        "entries": [row for (_, said), rows in places.items() for row in rows[: LISTED[said]]],
    }
