"""Which end of a column is the good one: by its words, and then by how columns go together."""

import math
from collections.abc import Mapping, Sequence

import numpy as np
import polars as pl

from regprism.codebook.meaning import ENDS, NUMERIC, KindReason, Meaning, Responses, amended
from regprism.codebook.wording import news, unnumbered
from regprism.reading.source import Array
from regprism.words import Lexicon

CLEAR_Z = 3.0
TELLING_ROWS = 900  # so that a correlation under 0.1 turns no scale round, however large the file
EVIDENCE_ROWS = 5000
FIRM = ("option", "labels")


def oriented(entry: Meaning, lexicon: Lexicon, rising: int, good: int = 0) -> Meaning:
    """With its good end. `rising` is 1 if higher numbers say more, and `good` if more is good."""
    if good:
        return amended(entry, better=ENDS[rising * good], evidence="labels")
    if said := news(entry.label, lexicon) or news(entry.question, lexicon):
        return amended(entry, better=ENDS[rising * said], evidence="wording")
    return amended(entry, better=ENDS[rising] if entry.kind == "rating" else None)


def with_good_ends(
    meanings: Mapping[str, Meaning], outcome: str, controls: Sequence[str], responses: Responses
) -> dict[str, Meaning]:
    """The outcome and the drivers. An end in doubt is that of the first fix, but for a job."""
    step = max(len(responses.sample[outcome]) // EVIDENCE_ROWS, 1)
    rows = {name: _as_read(meanings[name], v[::step]) for name, v in responses.sample.items()}
    held = [term for name in controls if name in rows for term in rows.pop(name)]
    values = {name: terms[0] for name, terms in rows.items() if meanings[name].kind in NUMERIC}
    if outcome not in values:
        return {}
    y = _apart_from(held, values[outcome])
    people = TELLING_ROWS if responses.cluster is None else len(np.unique(responses.cluster))
    most = min(people, TELLING_ROWS)
    links = {n: _link(_apart_from(held, x), y, most) for n, x in values.items() if n != outcome}
    clear = {name: int(np.sign(z)) for name, z in links.items() if abs(z) > CLEAR_Z}
    leans = {name: _lean(meanings[name], values[name]) for name in (outcome, *clear)}
    target = _outcome(meanings[outcome], [meanings[name] for name in clear], clear, leans)
    drivers = {name: _driver(meanings[name], target, z) for name, z in links.items()}
    return {outcome: target} | drivers


def _as_read(entry: Meaning, cells: Array | pl.Series) -> list[Array]:
    """Without its doubted codes. Categories are a term each."""
    if isinstance(cells, pl.Series):
        return list(cells.alias("c").to_dummies().to_numpy().T.astype(float))
    values = cells.astype(float)
    blanked = [code for code in entry.doubted if entry.recode.get(code, code) is None]
    return [np.where(np.isin(values, [c for c in blanked if isinstance(c, float)]), np.nan, values)]


def _apart_from(controls: list[Array], values: Array) -> Array:
    """What the controls leave of the values. A gap in a control stands at its mean."""
    values, given = values.copy(), ~np.isnan(values)
    if controls and given.any():
        held = np.column_stack(controls)[given]
        means = np.nansum(held, axis=0) / np.maximum((~np.isnan(held)).sum(axis=0), 1)
        held = np.nan_to_num(held - means)
        values[given] -= held @ np.linalg.lstsq(held, values[given])[0]
    return values


def _link(driver: Array, outcome: Array, most_rows: int) -> float:
    """Their correlation, as a z."""
    given = ~np.isnan(driver + outcome)
    x, y = driver[given], outcome[given]
    if len(x) < 3 or np.ptp(x) == 0 or np.ptp(y) == 0:
        return 0
    x, y = x - x.mean(), y - y.mean()
    r = float(x @ y / np.linalg.norm(x) / np.linalg.norm(y))
    return r * math.sqrt(max(min(len(x), most_rows) - 2, 0) / max(1 - r**2, 1e-12))


def _lean(entry: Meaning, values: Array) -> float:
    """From -0.5 to 0.5. On 83% of real scales, answers lean to the good end."""
    low, high = entry.ends or (0, 0)
    given = values[~np.isnan(values)]
    return float(given.mean() - low) / (high - low) - 0.5 if low < high and len(given) else 0


def _outcome(
    outcome: Meaning, linked: list[Meaning], links: Mapping[str, int], leans: Mapping[str, float]
) -> Meaning:
    """The first of these that speaks decides."""
    if outcome.evidence == "option":
        return outcome
    firm = [each for each in linked if each.evidence in FIRM and each.sign]
    loose = [each for each in linked if each.evidence not in FIRM and each.kind == "rating"]
    loose = [each for each in loose if each.subject or each.sign > 0]  # not by a name alone
    # Bare codes may all run the outcome's way, whichever that is. Words at least say "more".
    worded = [each for each in loose if each.subject]
    by_firm = _vote(firm, links)
    by_all = _vote(firm + (worded if len(worded) > 1 else loose), links)
    if by_firm and (outcome.evidence == "assumed" or not outcome.sign):
        return amended(outcome, better=ENDS[by_firm], evidence="answers")
    if _is_in_unknown_words(outcome):
        likelier = by_all or (-1 if leans[outcome.name] < 0 else 1)
        return amended(outcome, better=ENDS[likelier], end_in_doubt=True)
    if not outcome.sign and by_all:
        return amended(outcome, better=ENDS[by_all], evidence="answers")
    if not outcome.sign:
        return amended(outcome, better="high", evidence="assumed")
    # Bare ratings may run either way, so it takes several of them, and they outweigh no labels.
    outvoted = by_firm == by_all or (len(loose) > 1 and outcome.evidence != "labels")
    if by_all != -outcome.sign or not outvoted:
        return outcome
    if outcome.pinned:
        return amended(outcome, better=None, end_in_doubt=True)
    theirs = np.mean([each.sign * leans[each.name] for each in firm + loose])
    ten_points = bool(outcome.ends and outcome.ends[1] >= 10)  # which seldom start at their best
    leans_away = theirs > outcome.sign * leans[outcome.name] and not ten_points
    if (by_firm and outcome.evidence != "labels") or (leans_away and outcome.evidence == "assumed"):
        return amended(outcome, better=ENDS[by_all], end_in_doubt=True)
    return amended(outcome, end_in_doubt=True)


def _vote(voters: Sequence[Meaning], links: Mapping[str, int]) -> int:
    """The outcome's good end, if three in four of them agree on it."""
    lean = sum(each.sign * links[each.name] for each in voters)
    return int(np.sign(lean)) if 2 * abs(lean) >= len(voters) else 0


def _is_in_unknown_words(outcome: Meaning) -> bool:
    """Not "1 star" to "5 stars". The question on an order also settles its good end."""
    said = {unnumbered(text)[:4].lower() for text in outcome.answers.values()} - {""}
    unknown = outcome.why in (KindReason.POINTS, KindReason.TWO_NUMBERS, KindReason.TWO_WORDS)
    return unknown and len(said) > 1 and not (outcome.subject or outcome.pinned)


def _driver(driver: Meaning, outcome: Meaning, z: float) -> Meaning:
    shown = int(np.sign(z)) * outcome.sign
    if driver.evidence == "option" or not outcome.sign:
        return driver
    if abs(z) <= CLEAR_Z:
        return driver if driver.better else amended(driver, better=ENDS[shown])
    if driver.evidence != "labels":
        return amended(driver, better=ENDS[shown], evidence="answers")
    if shown == driver.sign:
        return driver
    return amended(driver, better=None if driver.pinned else driver.better, end_in_doubt=True)
