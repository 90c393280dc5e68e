"""What is done on a card, as options. Each correction names its columns, and touches no other."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from regprism.app.controls import JSON
from regprism.app.proposals import check_marks
from regprism.app.review import END_OPTIONS, by_column, drivers_of, merged, roles_in, suspects_of
from regprism.app.study import Study
from regprism.errors import InputError

Values = dict[str, JSON]  # of controls, by option


def use(study: Study, columns: Sequence[str], value: bool) -> Values:
    drivers = set(drivers_of(study))
    drivers = (drivers | {*columns} if value else drivers - {*columns}) - {
        *(study.value("y") or ())
    }
    if not drivers:
        raise InputError("The analysis needs a driver. Tick another before you untick the last.")
    known = [column["name"] for column in study.codebook.columns]
    return {
        "x": [name for name in known if name in drivers],
        "exclude": [name for name in study.value("exclude") or () if name not in drivers],
    }


def turn(study: Study, columns: Sequence[str], value: str) -> Values:
    return {
        option: [name for name in study.value(option) or () if name not in columns]
        + list(columns if end == value else ())
        for end, option in END_OPTIONS.items()
    }


def rename(study: Study, columns: Sequence[str], value: str) -> Values:
    return _ruled(study, "labels", columns, value.strip())


def declare(study: Study, columns: Sequence[str], value: str | None) -> Values:
    categories = [name for name in study.value("categorical") or () if name not in columns]
    return _ruled(study, "kinds", columns, value) | {"categorical": categories}


def reorder(study: Study, columns: Sequence[str], value: Sequence[str]) -> Values:
    """The answers change places, and the scale keeps its numbers."""
    answers = _answers(study, columns)
    scores = [
        row["score"] for row in answers if row["answer"] in value and row["score"] is not None
    ]
    if len(scores) != len(value):
        raise InputError("The answers have changed meanwhile. Please put them in order again.")
    return _recoded(study, columns, dict(zip(value, scores, strict=True)))


def mark(study: Study, columns: Sequence[str], value: str) -> Values:
    """As no answer."""
    return {"na": [*(study.value("na") or ()), {"columns": list(columns), "value": [value]}]}


def unmark(study: Study, columns: Sequence[str], value: str) -> Values:
    """Take back a mark; or else overrule the codebook, and give the answer a score."""
    changes, marked = Values(), False
    for option in ("na", "not_applicable"):
        rules = [_spelled_out(study, rule) for rule in study.value(option) or ()]
        own = [rule for rule in rules if value in rule["value"] and {*columns} & {*rule["columns"]}]
        changes[option] = [rule for rule in rules if rule not in own]
        for rule in own:
            others = [name for name in rule["columns"] if name not in columns]
            rest = [code for code in rule["value"] if code != value]
            changes[option] += [rule | {"columns": others}, rule | {"value": rest}]
            marked = True
    recoded = by_column(study, "recode")
    if marked and not any([value, None] in recoded.get(name, ()) for name in columns):
        return changes
    answers = _answers(study, columns)
    scores = {row["answer"]: row["score"] for row in answers if row["score"] is not None}
    is_bare = all(map(_is_its_score, scores.items())) and not recoded.keys() & columns
    if is_bare and value.removeprefix("-").isdecimal():
        ends = [min([int(value), *scores.values()]), max([int(value), *scores.values()])]
        return changes | _ruled(study, "scale", columns, ends)
    scores.setdefault(value, max(scores.values(), default=0) + 1)
    return changes | _recoded(study, columns, scores) | _ruled(study, "scale", columns, None)


def assign(study: Study, columns: Sequence[str], value: str | None) -> Values:
    """Give columns a role in a trial or a curve, in place of any other."""
    changes = {}
    for role in roles_in(study):
        control, held = study.control(role), study.value(role) or []
        kept = control.without(held, columns)
        if role == value == "checks":
            changes[role] = [*kept, *(_marks(study, column) for column in columns)]
        elif role == value:
            changes[role] = [*(kept if control.option.many else ()), *columns]
        elif kept != held:
            changes[role] = kept
    return changes


def set_aside(study: Study, record: int, value: bool) -> Values:
    """To spare a value that the rule takes, the rule gives way to a list of records."""
    asked, suspects = study.value("set_aside"), suspects_of(study)
    if value or record in asked["records"]:
        records = {*asked["records"], record} if value else {*asked["records"]} - {record}
        return {"set_aside": asked | {"records": sorted(records)}}
    taken = {row["record"] for row in suspects if row["set_aside"] and not row["fixed"]}
    return {"set_aside": {"level": "none", "records": sorted(taken - {record})}}


def _marks(study: Study, column: str) -> JSON:
    if not (marks := check_marks(study.data, column)):
        raise InputError(f'No value of "{column}" says "check". Tick its marks under `checks`.')
    return {"column": column, "values": marks}


def _ruled(study: Study, option: str, columns: Sequence[str], value: JSON) -> Values:
    """An option of rules, with one in place of all that it said of those columns."""
    others = study.control(option).without(study.value(option) or [], columns)
    return {option: [*others, {"columns": list(columns), "value": value}]}


def _answers(study: Study, columns: Sequence[str]) -> list[dict[str, JSON]]:
    return merged([[row for row in study.codebook.answers if row["name"] in columns]])


def _recoded(study: Study, columns: Sequence[str], scores: Mapping[str, float]) -> Values:
    """What is no answer stays so. Stray text is counted under a name that no cell holds."""
    held = {value for name in columns for value in study.data.values(name)}
    gaps = [row["answer"] for row in _answers(study, columns) if row["answer"] in held]
    changes = dict.fromkeys(gaps) | dict(scores)
    return _ruled(study, "recode", columns, [list(pair) for pair in changes.items()])


def _spelled_out(study: Study, rule: JSON) -> JSON:
    """A bare rule, as from a job, with the ratings that it is for."""
    rated = dict.fromkeys(row["name"] for row in study.codebook.answers)
    return rule if rule["columns"] is not None else rule | {"columns": list(rated)}


def _is_its_score(scored: tuple[str, float]) -> bool:
    return scored[0] == f"{scored[1]:g}"


CORRECTIONS: dict[str, Callable[..., Mapping[str, Any]]] = {
    correction.__name__: correction
    for correction in (use, turn, rename, declare, reorder, mark, unmark, assign, set_aside)
}
