"""Options that were probably meant for the drivers, and would quietly damage the outcome."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from regprism.codebook.tallies import by_column, flag
from regprism.errors import InputError
from regprism.prose import counted, plain
from regprism.reading.names import assignments, items
from regprism.recipe.profile import Profile
from regprism.recipe.reader import Reader, outside_of


def check_ambiguities(reader: Reader, profile: Profile, options: Mapping[str, Any]) -> None:
    _check_bare_codes(reader, profile, options["na"])
    _check_bare_scale(reader, profile, options["scale"])
    _check_nps(reader, profile, options["levels"])


def _check_bare_codes(reader: Reader, profile: Profile, na: Any) -> None:
    """`--na 0` is meant for drivers on 1-5, and must not take the zeros from an outcome on 0-10."""
    outcome = profile.ranges[reader.outcome]
    drivers = [profile.ranges[name] for name in reader.numeric[1:]]
    drivers = [each for each in drivers if each.low <= each.high]
    if not drivers or not outcome.low <= outcome.high <= 100:
        return
    low, high = np.median([[each.low, each.high] for each in drivers], axis=0)
    met = {value.split()[0] for value in by_column(profile.found.blanked).get(reader.outcome, ())}
    bare = [str(v) for name, values in assignments(na) if name is None for v in items(values)]
    for code in reader.cleaning.na.get(reader.outcome, ()):
        if (
            isinstance(code, str)
            or plain(code) not in met
            or not {plain(code), str(code)} & {*bare}
        ):
            continue
        inside = outcome.low < code < outcome.high and not low < code < high
        bottom = code == 0 and outcome.low > 0 and (outcome.high > high + 1 or outcome.high == 1)
        if inside or bottom:
            raise InputError(
                f'--na {plain(code)} is ambiguous: the outcome "{reader.outcome}" is on another '
                f"scale than the drivers, and {plain(code)} may be a real answer there. Name the "
                f"columns:\n  {flag('na', ((name, bare) for name in reader.numeric[1:]))}"
            )


def _check_bare_scale(reader: Reader, profile: Profile, scale: Any) -> None:
    """`--scale 1 5` must not take the top half from an outcome on 0-10."""
    if not any(name is None for name, _ in assignments(scale)):
        return
    past = by_column(profile.found.past_scale)
    if (
        len(past.get(reader.outcome, ())) == 3
        and sum(len(each) == 3 for each in past.values()) == 1
    ):
        ends = reader.scale[reader.outcome]
        named = flag("scale", ((name, ends) for name in reader.numeric[1:]))
        raise InputError(
            f'--scale is ambiguous: the outcome "{reader.outcome}" goes on well past '
            f"{plain(ends[1])}, so it has a scale of its own. Name the columns:\n  {named}"
        )


def _check_nps(reader: Reader, profile: Profile, levels: Any) -> None:
    """A 0-10 question is often stored as 1 to 11, and would lose its top answer."""
    lost = profile.found.blanked[reader.outcome, outside_of(0, 10)]
    no_zero = profile.ranges[reader.outcome].low > 0
    if str(levels).lower() == "nps" and no_zero and lost > 0.15 * profile.n:
        shifted = flag("recode", [(reader.outcome, (f"{k}:{k - 1}" for k in range(1, 12)))])
        raise InputError(
            f'"{reader.outcome}" has no 0, and {counted(lost, "value")} outside 0 to 10. If it is '
            f"stored as 1 to 11, add {shifted}. If those values mean no answer, pass them to --na."
        )
