"""What the rows say of the order of answers: they propose one, and can veto that of the words.

Neither is ever acted on unasked. On 63 real scales the rows alone were right for only 57%.
"""

from collections.abc import Collection, Mapping, Sequence
from itertools import pairwise, starmap

import numpy as np

from regprism import words
from regprism.codebook import ratings
from regprism.codebook.batteries import LEAST_LINK, runs_of
from regprism.codebook.draft import Draft, standardised
from regprism.codebook.meaning import Doubt, KindReason, Meaning, amended
from regprism.codebook.profile import FEW
from regprism.codebook.scales import MOST_POINTS, WordedScale
from regprism.codebook.wording import are_bands
from regprism.prose import grouped
from regprism.reading.codes import Code
from regprism.reading.source import Array
from regprism.rows.free_text import is_personal

LEAST_WITNESSES, MOST_WITNESSES = 2, 40  # other ratings
CLEAR_Z = 3.0
VETO_Z = 3.5  # it stops none of 44 real exports
LEAST_PEOPLE = 10  # who gave an answer, before its place among the others means anything


def take_unknown_scales(draft: Draft) -> None:
    """Words that nobody knows are a scale if they must be, or if they behave like a battery."""
    unknown = [
        name
        for name in draft.of_kind("category")
        if name in draft.scales and draft.meanings[name].why is not KindReason.DECLARED
    ]
    in_runs = {name for run in runs_of(draft, unknown) for name in run}
    for scale, names in grouped((draft.scales[name], name) for name in unknown).items():
        needed = any(draft.columns[name].must_be_numbers for name in names)
        if scale.stock or not 2 < len(scale.unsure) <= (FEW if needed else MOST_POINTS):
            continue
        if all(starmap(is_personal, scale.cells.items())):
            continue
        if needed or (in_runs & {*names} and _is_a_battery(draft, scale, names)):
            for name in names:
                draft.put(ratings.in_words(draft.columns[name], scale))


def _is_a_battery(draft: Draft, scale: WordedScale, names: Sequence[str]) -> bool:
    """In their best order its columns agree, and go with the other ratings if there are any."""
    if are_bands(scale.unsure) or (len(scale.unsure) == 3 and _has_yes_and_no(scale.unsure)):
        return False
    means = _answer_means(draft, names, scale.unsure)
    scores = np.array([standardised(draft.columns[n].scores(dict(means.items()))) for n in names])
    total = scores.sum(axis=0)
    agreement = (total @ total - (scores**2).sum()) / (scores**2).sum() / (len(names) - 1)
    # Not those that `recode` scores, or each answer to this question would raise another.
    others = [name for name in _witnesses(draft) if not draft.columns[name].given]
    links = draft.scores(others) @ standardised(total) / np.sqrt(len(total)) if others else np.inf
    return bool(agreement > LEAST_LINK and np.max(np.abs(links)) > CLEAR_Z)


def _has_yes_and_no(answers: Sequence[str]) -> bool:
    said = {yes for answer in answers for yes in (words.yes_no([answer]) or {}).values()}
    return len(said) == 2


def propose_orders(draft: Draft) -> None:
    """Score each answer in doubt as the first fix will, once for all columns that share it."""
    doubtful = (each for each in draft.meanings.values() if each.doubt and each.doubted)
    alike = grouped(((draft.scales.get(e.name), e.doubt, e.doubted), e) for e in doubtful)
    for (scale, doubt, doubted), group in alike.items():
        first = group[0]
        placed = {code: at for code, at in first.recode.items() if isinstance(at, float)}
        names = scale.columns if scale and doubt is Doubt.ORDER else [each.name for each in group]
        names = [name for name in names if draft.meanings[name].kind == first.kind]
        if doubt is Doubt.NUMBERS and isinstance(doubted[0], float):
            continue
        means = _answer_means(draft, names, [*dict.fromkeys([*placed, *doubted])], placed)
        if doubt is Doubt.ORDER:
            scores = _inserted(placed, doubted, means | _plain_ends(doubted, placed))
        else:
            scores = placed | _in_free_points(draft, first, placed, means)
        moved = any(scores[code] != at for code, at in placed.items())
        for each in [draft.meanings[name] for name in names] if moved else group:
            draft.put(_rescored(amended(each, doubt=doubt, doubted=doubted), scores))


def _inserted(
    placed: Mapping[Code, float], unsure: Sequence[Code], means: Mapping[Code, float]
) -> dict[Code, float]:
    """Each unsure answer goes where its people do, among those that the words place."""
    points = sorted(set(placed.values()))
    at_point = _by_point(placed, means)
    keys: dict[Code, tuple[float, float]] = {c: (points.index(at), 0) for c, at in placed.items()}
    for code in unsure:
        below = sum(mean < means[code] for mean in at_point.values())
        keys[code] = below - 0.5, means[code]
    order = sorted(set(keys.values()))
    return {code: order.index(key) + 1.0 for code, key in keys.items()}


def _plain_ends(unsure: Sequence[Code], placed: Collection[Code]) -> dict[Code, float]:
    """The rows misplace rare ends most often, and one word of such an answer may show it."""
    lexicon = words.of(map(str, (*unsure, *placed)))
    ends = {-np.inf: ("not_at_all", "never"), np.inf: ("always", "daily")}
    said = [(c, end) for c in unsure for end in ends if lexicon.mentions(str(c), *ends[end])]
    return dict(said) if placed else {}


def _by_point(scores: Mapping[Code, float], means: Mapping[Code, float]) -> dict[float, float]:
    alike = grouped((point, means[code]) for code, point in scores.items())
    return {point: float(np.mean(own)) for point, own in alike.items()}


def _in_free_points(
    draft: Draft, entry: Meaning, placed: Mapping[Code, float], means: Mapping[Code, float]
) -> dict[Code, float]:
    """The points that nothing else in the column has, if there is one for each answer."""
    unsure = [c for c in entry.doubted if entry.doubt is Doubt.NUMBERS or c not in placed]
    held = draft.columns[entry.name].numbers[0].tolist()
    low, high = map(int, entry.ends or (1, 0))
    free = [float(point) for point in range(low, high + 1) if point not in held]
    if len(free) != len(unsure):
        return {}
    return dict(zip(sorted(unsure, key=means.__getitem__), free, strict=True))


def _rescored(entry: Meaning, scores: Mapping[Code, float]) -> Meaning:
    ranked = dict(sorted(scores.items(), key=lambda each: each[1]))
    texts = {c: c if isinstance(c, str) else entry.code_labels.get(c, "") for c in ranked}
    ends = [*scores.values(), *(entry.ends or ())]
    return amended(
        entry,
        recode={**{c: new for c, new in entry.recode.items() if c not in scores}, **ranked}
        | dict.fromkeys(code for code in entry.doubted if code not in scores),
        answers={at: texts[code] for code, at in reversed([*scores.items()]) if texts[code]},
        ends=(min(ends), max(ends)),
    )


def _answer_means(
    draft: Draft,
    names: Sequence[str],
    answers: Sequence[Code],
    placed: Mapping[Code, float] | None = None,
) -> dict[Code, float]:
    """For each answer, the mean of its people's other ratings, pooled over those columns.

    The columns' other answers count too, at the means found so far: reciprocal averaging.
    """
    index: dict[Code, Code | None] = {code: float(at) for at, code in enumerate(answers)}
    mood = _mood(draft, names)
    given = np.zeros((len(mood), len(answers)))
    for column in map(draft.columns.__getitem__, names):
        at = column.scores({**dict.fromkeys(column.stored.values[:100].tolist()), **index})
        given += at[:, None] == np.arange(len(answers))
    cells = np.maximum(given.sum(axis=0), 1)
    together, outside = given.T @ given - np.diag(given.sum(axis=0)), given.T @ mood
    means = outside / cells + 1e-6 * np.arange(len(answers))
    for _ in range(100 if len(names) > 1 else 0):
        means -= np.average(means, weights=cells)
        means /= np.sqrt(np.average(means**2, weights=cells)) or 1
        means = (together @ means + outside) / cells + means
    # Higher is the way of the known answers, or of the other ratings, or else of most people.
    centred = means - np.average(means, weights=cells)
    known = np.array([(placed or {}).get(code, np.nan) for code in answers])
    ranks = np.argsort(np.argsort(means)) - (len(answers) - 1) / 2
    ways = (standardised(known) * cells @ centred, outside @ centred, ranks @ cells, 1)
    way = next(np.sign(each) for each in ways if abs(each) > 1e-6)
    return dict(zip(answers, (way * centred).tolist(), strict=True))


def _witnesses(draft: Draft, first: Sequence[str] = ()) -> list[str]:
    sure = [name for name in draft.of_kind("rating") if not draft.meanings[name].doubt]
    outcomes = [
        n for n in (*sure, *draft.of_kind("yes/no", "quantity")) if draft.columns[n].numeric
    ]
    spread = sure[:: len(sure) // MOST_WITNESSES + 1]
    return list(dict.fromkeys([*first[:MOST_WITNESSES], *spread, *outcomes[:1]]))


def _mood(draft: Draft, apart_from: Sequence[str]) -> Array:
    """How well each person rates everything else, weighed as at most three columns."""
    others = [name for name in _witnesses(draft) if name not in apart_from]
    if not others:
        return np.zeros(len(draft.values(apart_from[0])))
    signs = np.array([draft.meanings[name].sign or 1 for name in others])
    return np.asarray(signs @ draft.scores(others) * min(1, 3 / len(others)))


def veto_orders(draft: Draft) -> None:
    """Doubt a scale in words if the people of one answer clearly belong above those of the next."""
    worded = (
        name
        for name, each in draft.meanings.items()
        if each.why is KindReason.STOCK_WORDS and name in draft.scales and not each.doubt
    )
    for scale, names in grouped((draft.scales[name], name) for name in worded).items():
        points, witnesses = sorted(set(scale.scores.values())), _witnesses(draft, names)
        if len(witnesses) <= LEAST_WITNESSES:
            continue
        weights, _ = draft.correlations(names, witnesses)
        weights[np.array(names)[:, None] == np.array(witnesses)] = 0
        others, values = weights @ draft.scores(witnesses), np.array([*map(draft.values, names)])
        swaps = [pair for pair in pairwise(points) if _reversal(values, others, *pair) > VETO_Z]
        if not swaps:
            continue
        if np.mean(standardised(values.ravel()) * standardised(others.ravel())) < LEAST_LINK:
            continue
        scores: dict[Code, float] = dict(scale.scores.items())
        means = _answer_means(draft, names, [*scores], scores)
        moved = dict(
            zip(sorted(points, key=_by_point(scores, means).__getitem__), points, strict=True)
        )
        doubted = tuple(word for word, point in scores.items() if point in swaps[0])
        for name in names:
            entry = amended(draft.meanings[name], doubt=Doubt.VETO, doubted=doubted)
            draft.put(_rescored(entry, {word: moved[point] for word, point in scores.items()}))


def _reversal(values: Array, others: Array, low: float, high: float) -> float:
    """As a z, how far those who gave `low` are above those who gave `high` in their other answers.

    Both arrays are columns x rows. A person's answers to a battery count as one.
    """
    means, influence = [], np.zeros(values.shape[1])
    for point, sign in ((low, 1), (high, -1)):
        gave = values == point
        cells = gave.sum(axis=0)
        if np.count_nonzero(cells) < LEAST_PEOPLE:
            return 0
        sums = (others * gave).sum(axis=0)
        means.append(sums.sum() / cells.sum())
        influence += sign * (sums - cells * means[-1]) / cells.sum()
    return float((means[0] - means[1]) / (np.linalg.norm(influence) or np.inf))
