"""Options that were probably meant for the drivers, and would quietly damage the outcome."""

from typing import Any

import numpy as np

from regprism.errors import Fix, Problem
from regprism.options.by_column import ByColumn, Cell, Span
from regprism.options.surveys import SurveyOptions
from regprism.prose import counted, plain
from regprism.reading.codes import as_typed
from regprism.rows.tallies import by_column
from regprism.survey.plan.profile import Profile
from regprism.survey.plan.reader import Reader, outside_of


def ambiguities(reader: Reader, profile: Profile, options: SurveyOptions) -> list[Problem]:
    found = (
        _bare_codes(reader, profile, options.na),
        _bare_scale(reader, profile, options.scale),
        _shifted_nps(reader, profile, options.levels == "nps"),
    )
    return [problem for problem in found if problem]


def _bare_and_named(given: ByColumn[Any]) -> tuple[list[Any], dict[str, list[Any]]]:
    listed = dict[Any, list[Any]]()
    for name, values in given.pairs:
        listed.setdefault(name, []).extend(as_typed(values))
    return listed.pop(None, []), listed


def _bare_codes(reader: Reader, profile: Profile, na: ByColumn[tuple[Cell, ...]]) -> Problem | None:
    """`na=0` is meant for drivers on 1-5, and must not take the zeros from an outcome on 0-10."""
    outcome = profile.ranges[reader.outcome]
    drivers = [profile.ranges[name] for name in reader.numeric[1:]]
    drivers = [each for each in drivers if each.low <= each.high]
    if not drivers or not outcome.low <= outcome.high <= 100:
        return None
    low, high = np.median([[each.low, each.high] for each in drivers], axis=0)
    met = {value.split()[0] for value in by_column(profile.found.blanked).get(reader.outcome, ())}
    bare, named = _bare_and_named(na)
    for code in reader.cleaning.na.get(reader.outcome, ()):
        if (
            isinstance(code, str)
            or plain(code) not in met
            or not {plain(code), str(code)} & set(map(str, bare))
        ):
            continue
        inside = outcome.low < code < outcome.high and not low < code < high
        bottom = code == 0 and outcome.low > 0 and outcome.high > high + 1
        if inside or bottom:
            rated = [name for name in reader.drivers if reader.meanings[name].kind == "rating"]
            for_drivers, for_all = (
                named | {name: [*named.get(name, ()), *bare] for name in names}
                for names in (rated, (reader.outcome, *rated))
            )
            return Problem(
                f'{plain(code)} in `na` is ambiguous: the outcome "{reader.outcome}" is on another '
                f"scale than the drivers, and {plain(code)} may be a real answer there.",
                reader.outcome,
                (
                    Fix("No answer in the drivers alone", {"na": for_drivers}, replaces=True),
                    Fix("No answer in the outcome too", {"na": for_all}, replaces=True),
                ),
            )
    return None


def _bare_scale(reader: Reader, profile: Profile, scale: ByColumn[Span]) -> Problem | None:
    """`scale=(1, 5)` must not take the top half from an outcome on 0-10."""
    bare, named = _bare_and_named(scale)
    longer = [
        name
        for name, values in by_column(profile.found.outside).items()
        if {reader.scale[name][1] + step for step in (1, 2, 3)} <= set(map(float, values))
    ]
    if not bare or longer != [reader.outcome]:
        return None
    ends = as_typed(reader.scale[reader.outcome])
    rated = (name for name in reader.numeric[1:] if name in reader.scale)
    for_drivers = dict.fromkeys(rated, ends) | named
    for_all = for_drivers | {reader.outcome: ends}
    return Problem(
        f'`scale` is ambiguous: the outcome "{reader.outcome}" goes on well past {ends[1]}, so it '
        "has a scale of its own.",
        reader.outcome,
        (
            Fix("The drivers' scale alone", {"scale": for_drivers}, replaces=True),
            Fix("The outcome's too", {"scale": for_all}, replaces=True),
        ),
    )


def _shifted_nps(reader: Reader, profile: Profile, nps: bool) -> Problem | None:
    """A 0-10 question is often stored as 1 to 11, and would lose its top answer."""
    name = reader.outcome
    lost = profile.found.blanked[name, outside_of(0, 10)]
    if not nps or profile.ranges[name].low <= 0 or lost <= 0.15 * profile.n:
        return None
    return Problem(
        f'"{name}" has no 0, and {counted(lost, "value")} outside 0 to 10. It may be stored as 1 '
        "to 11. Codes for no answer belong in `na`.",
        name,
        (
            Fix("It is stored as 1 to 11", {"recode": {name: {k: k - 1 for k in range(1, 12)}}}),
            Fix("11 is no answer", {"na": {name: [11]}}),
        ),
    )
