"""Which end of a column is the good one: by its words, and then by how columns go together."""

import math
from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from regprism.codebook.meaning import ENDS, NUMERIC, Meaning
from regprism.codebook.wording import news
from regprism.prose import quoted
from regprism.reading.source import Array

CLEAR_Z = 3.0
TELLING_ROWS = 900  # so that a correlation under 0.1 turns no scale round, however large the file
FIRM = ("option", "labels")


def oriented(entry: Meaning, rising: int, good: int = 0) -> Meaning:
    """With its good end. `rising` is 1 if higher numbers say more, and `good` if more is good."""
    if good:
        return replace(entry, better=ENDS[rising * good], evidence="labels")
    if said := news(entry.label) or news(entry.question):
        return replace(entry, better=ENDS[rising * said], evidence="wording")
    return replace(entry, better=ENDS[rising] if entry.kind == "rating" else None)


def link(driver: Array, outcome: Array) -> float:
    """Their correlation, as a z."""
    given = ~np.isnan(driver)
    x, y = driver[given], outcome[given]
    if len(x) < 3 or np.ptp(x) == 0 or np.ptp(y) == 0:
        return 0
    x, y = x - x.mean(), y - y.mean()
    r = float(x @ y / np.linalg.norm(x) / np.linalg.norm(y))
    return r * math.sqrt((min(len(x), TELLING_ROWS) - 2) / max(1 - r**2, 1e-12))


def settled(
    outcome: Meaning, drivers: Mapping[str, Meaning], links: Mapping[str, float]
) -> dict[str, Meaning]:
    """The outcome and the drivers, each with its good end or its conflict."""
    clear = {name: int(np.sign(z)) for name, z in links.items() if abs(z) > CLEAR_Z}
    outcome = _outcome(outcome, [drivers[name] for name in clear], clear)
    found = {name: _driver(each, outcome, links.get(name, 0)) for name, each in drivers.items()}
    return {outcome.name: outcome} | found


def _outcome(outcome: Meaning, linked: list[Meaning], links: Mapping[str, int]) -> Meaning:
    if outcome.evidence == "option":
        return outcome
    firm = [each for each in linked if each.evidence in FIRM and each.sign]
    bare = [each for each in linked if each.evidence not in FIRM and each.kind == "rating"]
    yields = not outcome.sign or (bool(firm) and outcome.evidence == "assumed")
    # Bare codes may all run the outcome's way, whichever that is. Words at least say "more".
    worded = [each for each in bare if each.worded]
    voters = firm if firm and yields else firm + (worded if len(worded) > 1 else bare)
    votes = {each.label: each.sign * links[each.name] for each in voters}
    lean = sum(votes.values())
    verdict = int(np.sign(lean)) if 2 * abs(lean) >= len(votes) else 0  # three in four agree
    if yields and verdict:
        return replace(outcome, better=ENDS[verdict], evidence="answers")
    if yields:
        return replace(outcome, better=outcome.better or "high")
    # Bare ratings may run either way, so it takes several of them, and they outweigh no labels.
    firmly = any(votes[each.label] == verdict for each in firm)
    if verdict != -outcome.sign or not (
        firmly or (len(votes) > 1 and outcome.evidence != "labels")
    ):
        return outcome
    against = quoted((label for label, vote in votes.items() if vote == verdict), most=2)
    better = "better" if firmly else "higher"
    return replace(
        outcome,
        better=None,
        conflict=f'There is no advice until it is settled which end of "{outcome.label}" is '
        "the good "
        f"one: it reads as if {'higher' if outcome.sign > 0 else 'lower'} is better, but {better} "
        f"ratings of {against} go with {'lower' if outcome.sign > 0 else 'higher'} values.",
    )


def _driver(driver: Meaning, outcome: Meaning, z: float) -> Meaning:
    if driver.kind not in NUMERIC or driver.evidence == "option" or not outcome.sign:
        return driver
    shown = int(np.sign(z)) * outcome.sign
    if abs(z) <= CLEAR_Z:
        return driver if driver.better else replace(driver, better=ENDS[shown])
    if driver.evidence != "labels":
        return replace(driver, better=ENDS[shown], evidence="answers")
    if shown == driver.sign:
        return driver
    conflict = (
        f'There is no advice on "{driver.label}": its better ratings go with a worse outcome.'
    )
    return replace(driver, better=None, conflict=conflict)
