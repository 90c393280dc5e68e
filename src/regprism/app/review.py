"""The codebook as the page shows it: a card for each battery, or a field book's roles."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from regprism import words
from regprism.app.controls import JSON, ColumnsControl, EntriesControl
from regprism.app.dataset import Row
from regprism.app.questions import QUESTIONS, SURVEYS, TRIALS
from regprism.app.study import Study
from regprism.app.tasks import options_for
from regprism.app.traits import long_traits
from regprism.app.wording import Titles
from regprism.prose import grouped

ROLE_CONTROLS = (ColumnsControl, EntriesControl)
RARER_ROLES = ("family", "covariates", "factors", "weights", "by")
END_OPTIONS = {"low": "lower_is_better", "high": "higher_is_better"}
SHOWN = ("name", "label", "short_label", "kind", "values", "role", "in_doubt")


def review_of(study: Study) -> dict[str, JSON]:
    if study.domain == SURVEYS:
        return _batteries(study)
    return {
        "roles": [(name, options_for(study.analysis)[name].title) for name in roles_in(study)],
        "columns": list(_field_columns(study)),
        "traits": traits_of(study) if study.domain == TRIALS else None,
        "suspects": suspects_of(study) if study.report else None,
    }


def by_column(study: Study, option: str) -> dict[str, JSON]:
    """What an option of rules says of each column that it names."""
    rules = study.value(option) or ()
    return {name: rule["value"] for rule in rules for name in rule["columns"] or ()}


def drivers_of(study: Study) -> list[str]:
    found = [column["name"] for column in study.codebook.columns if column["role"] == "driver"]
    return study.value("x") or found


def _ends_given(study: Study) -> dict[str, str]:
    return {name: end for end, option in END_OPTIONS.items() for name in study.value(option) or ()}


def _described(study: Study) -> Iterator[dict[str, JSON]]:
    """Each column. What the user has said of it shows at once, before the codebook has it."""
    labels, kinds, ends = by_column(study, "labels"), by_column(study, "kinds"), _ends_given(study)
    for column in study.codebook.columns:
        name = column["name"]
        yield {key: column[key] for key in SHOWN} | {
            "short_label": labels.get(name, column["short_label"]),
            "better": ends.get(name, column["better"]),
            "why": Titles(study.analysis).text(column["why"] or ""),
            "declared": kinds.get(name),
            "refusal": _refusal(column, kinds.get(name)),
        }


def _refusal(column: Row, declared: str | None) -> str | None:
    """Why a column is not of the kind that the user says."""
    if declared in (None, column["kind"]):
        return None
    return f"Its values do not allow that, so its kind is: {column['kind']}."


def _batteries(study: Study) -> dict[str, JSON]:
    drivers, outcomes = set(drivers_of(study)), study.value("y") or ()
    answers = grouped((row["name"], row) for row in study.codebook.answers)
    battery = {column["name"]: column["battery"] for column in study.codebook.columns}
    columns = [
        column
        | {
            "used": column["name"] in drivers,
            "outcome": column["name"] in outcomes
            or (study.stacked and column["role"] == "outcome"),
        }
        for column in _described(study)
    ]
    rated = grouped(
        ((battery[name], None if battery[name] else name), column)
        for column in columns
        if (name := column["name"]) in answers
    )
    cards = [
        {
            "title": title or items[0]["short_label"],
            "items": items,
            "answers": merged([answers[item["name"]] for item in items]),
        }
        for (title, _), items in rated.items()
    ]
    return {
        "cards": sorted(cards, key=lambda card: not any(item["outcome"] for item in card["items"])),
        "columns": [column for column in columns if column["name"] not in answers],
        "kinds": study.control("kinds").settings()["choices"],
    }


def merged(items: Sequence[Sequence[Row]]) -> list[dict[str, JSON]]:
    """The answers of several columns as one list, from the lowest score up, then no answer."""
    answers = []
    for answer, rows in grouped((row["answer"], row) for own in items for row in own).items():
        scores = [row["score"] for row in rows]
        answers.append(
            {
                "answer": answer,
                "score": next((score for score in scores if score is not None), None),
                "n": sum(row["n"] for row in rows),
                "mixed": len(set(scores)) > 1,
                "in_doubt": any(row["in_doubt"] for row in rows),
            }
        )
    return sorted(answers, key=lambda row: (row["score"] is None, row["score"]))


def roles_in(study: Study) -> list[str]:
    """The options that give a column its part in a trial or a curve."""
    known = options_for(study.analysis)
    names = dict.fromkeys([*QUESTIONS[study.analysis].asks, *RARER_ROLES])
    return [n for n in names if n in known and isinstance(study.control(n), ROLE_CONTROLS)]


def _field_columns(study: Study) -> Iterator[dict[str, JSON]]:
    roles = {c: role for role in reversed(roles_in(study)) for c in study.columns_named([role])}
    return (column | {"role": roles.get(column["name"])} for column in _described(study))


def traits_of(study: Study) -> list[dict[str, JSON]]:
    """Each with its good end, which the sign of a weight settles."""
    columns = {column["name"]: column for column in _described(study)}
    measured = [columns[name] for name in study.value("y") or () if name in columns]
    ends, weights = _ends_given(study), by_column(study, "index")
    of_all = next((ends[c["name"]] for c in measured if c["name"] in ends), None)
    long: list[Row] = [
        {"name": n, "short_label": n, "better": ends.get(n, of_all or words.good_end(n))}
        for n in long_traits(study)
    ]
    return [
        {
            "name": trait["name"],
            "label": trait["short_label"],
            "better": ("high" if weight > 0 else "low") if weight else trait["better"] or "high",
            "weighted": bool(weight),
        }
        for trait in long or measured
        for weight in [weights.get(trait["name"])]
    ]


def suspects_of(study: Study) -> list[dict[str, Any]]:
    """Those of the last report, each ticked as the next run would take it."""
    asked = study.value("set_aside")
    rows = study.report.rows("suspects") if study.report and asked else []
    return [
        row | {"fixed": fixed, "set_aside": fixed or _sets_aside(asked, row)}
        for row in rows
        for fixed in [row["cause"].endswith("position")]  # a plot with no place cannot be fitted
    ]


def _sets_aside(asked: Mapping[str, Any], suspect: Row) -> bool:
    by_level = {"suspect": True, "impossible": suspect["impossible"], "none": False}
    return bool(by_level[asked["level"]] or suspect["record"] in asked["records"])
