"""What the codebook asks: once for each battery, and only about columns that are used."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from typing import Any

from regprism import words
from regprism.codebook.book import Codebook
from regprism.codebook.meaning import Doubt, Meaning
from regprism.codebook.profile import FEW
from regprism.errors import Fix, Problem
from regprism.prose import counted, grouped, listed, plain, quoted
from regprism.reading.codes import Code, as_typed, shown
from regprism.rows.tallies import columns_named, stray_problems

Group = Sequence[Meaning]
Change = Callable[[Meaning, Code, float], float | None]  # to the score that is proposed


def problems_of(book: Codebook) -> list[Problem]:
    """Where the drivers are too many, the rest is asked about those of the first fix."""
    dropped = set(book.drivers) - set(book.fewer_drivers or book.drivers)
    used = [book.meanings[name] for name in book.used if name not in dropped]
    strays = Counter({key: cells for key, cells in book.strays.items() if key[0] not in dropped})
    alike = grouped(((each.doubt, _cause(each, used)), each) for each in used if each.doubt)
    return [
        *([_which_batteries(book)] if book.fewer_drivers else []),
        *stray_problems(strays, book.drivers + book.controls),
        *(_ASK[doubt](group, book) for (doubt, _), group in alike.items()),
        *_which_end(used, book),
    ]


def _cause(entry: Meaning, used: Group) -> Hashable:
    """Columns share a question if they share their answers in doubt, or a battery with codes."""
    if entry.doubt is Doubt.UNUSABLE:
        return entry.name
    if entry.doubt is not Doubt.CODE:
        return entry.doubted
    mates = [each for each in used if each.battery == entry.battery] if entry.battery else [entry]
    return frozenset(code for each in mates if each.doubt is Doubt.CODE for code in each.doubted)


def _which_batteries(book: Codebook) -> Problem:
    def batteries(names: Iterable[str]) -> list[str]:
        return list(filter(None, dict.fromkeys(book.meanings[name].battery for name in names)))

    every, some = batteries(book.drivers), list(book.fewer_drivers)
    nearest = f"The {len(some)} nearest the outcome: {quoted(batteries(some), most=3)}"
    return Problem(
        f"There are {len(book.drivers)} ratings in {len(every)} batteries, too many to rank "
        f"together: {quoted(every, most=8)}. Which are the drivers?",
        fixes=(Fix(nearest, {"x": some}), Fix("All of them", {"x": list(book.drivers)})),
    )


def _holding(group: Group) -> str:
    names = [each.name for each in group]
    return f"{columns_named(names)} {'holds' if len(names) == 1 else 'hold'}"


def _scored(group: Group, change: Change = lambda entry, code, score: score) -> dict[str, Any]:
    """`recode` for each column, from the lowest score up; and `na` for what gets no score."""
    recode, na = dict[str, Any](), dict[str, Any]()
    for each in group:
        scores = {
            code: change(each, code, at) if isinstance(at, float) else None
            for code, at in each.recode.items()
        }
        ranked = sorted((at, each.text_of(code)) for code, at in scores.items() if at is not None)
        recode[each.name] = {text: as_typed([at])[0] for at, text in ranked}
        na[each.name] = as_typed(code for code, at in scores.items() if at is None)
    na = {name: codes for name, codes in na.items() if codes}
    return {"recode": recode} | ({"na": na} if na else {})


def _turned(entry: Meaning, code: Code, score: float) -> float:
    return sum(entry.ends or ()) - score


def _without_doubted(entry: Meaning, code: Code, score: float) -> float | None:
    return None if code in entry.doubted else score


def _order(options: Mapping[str, Any]) -> str:
    scores = next(iter(options["recode"].values()))
    points = grouped((score, text) for text, score in scores.items())
    return " < ".join(map(" = ".join, points.values()))


def _left_out(group: Group, book: Codebook) -> list[Fix]:
    names = [each.name for each in group]
    if not {*names} < {*book.drivers}:
        return []
    return [Fix("Leave it out" if len(names) == 1 else "Leave them out", {"exclude": names})]


def _unknown_order(group: Group, book: Codebook) -> Problem:
    first, proposed = group[0], _scored(group)
    doubted = quoted((first.text_of(code) for code in first.doubted), most=FEW)
    fixes = [Fix(f"From worst to best: {_order(proposed)}", proposed)]
    if first.subject:
        message = f"{_holding(group)} {doubted}, whose place on the scale is not clear."
        fixes.append(Fix("That is no answer", _scored(group, _without_doubted)))
    else:
        ranked = quoted(proposed["recode"][first.name], most=FEW)
        message = f"{_holding(group)} {ranked}, whose order is not clear from their words."
        turned = _scored(group, _turned)
        fixes.append(Fix(f"From worst to best: {_order(turned)}", turned))
        if book.outcome not in (names := [each.name for each in group]):
            fixes.append(Fix("They are categories", {"categorical": names}))
    return Problem(message, first.name, (*fixes, *_left_out(group, book)))


def _vetoed_order(group: Group, book: Codebook) -> Problem:
    first = group[0]
    low, high = first.doubted[0], first.doubted[-1]
    stock = words.scale(word for word, score in first.recode.items() if score is not None)
    proposed = _scored(group)
    by_words = _scored(group, lambda each, word, at: stock.scores[str(word)] if stock else at)
    return Problem(
        f'{_holding(group)} "{low}", which reads as if it were below "{high}". By their other '
        "answers, its people are above.",
        first.name,
        (Fix(_order(proposed), proposed), Fix(_order(by_words), by_words), *_left_out(group, book)),
    )


def _words_and_numbers(group: Group, book: Codebook) -> Problem:
    first, proposed = group[0], _scored(group)
    said = [code for code, at in first.recode.items() if isinstance(code, str) and at is not None]
    numbers = [code for code in first.recode if isinstance(code, float)]
    if isinstance(first.doubted[0], str):
        other = _scored(group, lambda e, code, at: _turned(e, code, at) if code in said else at)
        fixes = [Fix(_order(each), each) for each in (proposed, other)[: len(said)]]
    elif first.recode[first.doubted[0]] is None:
        fixes = [Fix("The numbers are no answer", proposed)]
    else:
        fixes = [Fix("The numbers are points of the same scale", proposed)]
        fixes += [Fix("The numbers are no answer", _scored(group, _without_doubted))]
    message = f"{_holding(group)} {quoted(said)}, and also {listed(map(plain, numbers))}."
    return Problem(message, first.name, (*fixes, *_left_out(group, book)))


def _new_answers(group: Group, book: Codebook) -> Problem:
    first = group[0]
    new = quoted((first.text_of(code) for code in first.doubted), most=6)
    placed = {
        first.text_of(c): at for c in first.doubted if (at := first.recode.get(c)) is not None
    }
    gaps = [code for code in first.doubted if first.recode.get(code) is None]
    fixes = [Fix("No answer", {"na": {each.name: as_typed(each.doubted) for each in group}})]
    if placed:
        scores = dict(zip(placed, as_typed(placed.values()), strict=True))
        options: dict[str, Any] = {"recode": {each.name: scores for each in group}}
        options |= {"na": {each.name: as_typed(gaps) for each in group}} if gaps else {}
        fixes.insert(0, Fix(listed(f"{text} is {at}" for text, at in scores.items()), options))
    message = f"{_holding(group)} {new}, for which `recode` has no score."
    return Problem(message, first.name, (*fixes, *_left_out(group, book)))


def _new_values(group: Group, book: Codebook) -> Problem:
    new, (low, high) = [float(code) for code in group[0].doubted], book.scale[group[0].name]
    wider = {
        e.name: as_typed([min(*book.scale[e.name], *new), max(*book.scale[e.name], *new)])
        for e in group
    }
    fixes = [
        Fix("They are no answer", {"na": {each.name: as_typed(new) for each in group}}),
        Fix("The scale has changed", {"scale": wider}),
    ]
    # A code stands apart or alone. A longer scale goes on step by step.
    longer = len(new) > 1 and max(high, *new) - min(low, *new) <= high - low + len(new)
    return Problem(
        f"{_holding(group)} {listed(map(plain, new), most=5)}, outside the declared scale of "
        f"{plain(low)} to {plain(high)}.",
        group[0].name,
        tuple(fixes[::-1] if longer else fixes),
    )


def _kept(group: Group) -> Fix:
    """A `scale` that holds every value, so that none is doubted."""
    scale = {}
    for each in group:
        values = [*(each.ends or ()), *(code for code in each.doubted if isinstance(code, float))]
        scale[each.name] = as_typed([min(values), max(values)])
    return Fix("Keep the numbers as they are", {"scale": scale})


def _codes(group: Group, book: Codebook) -> Problem:
    codes = {each.name: as_typed(each.doubted) for each in group}
    every = list(dict.fromkeys(code for each in group for code in each.doubted))
    fixes = [Fix("No answer", {"na": codes}), _kept(group)]
    if [*codes] != [book.outcome]:
        own = {"na": {name: codes[name] for name in codes if name == book.outcome}}
        unused = {name: codes[name] for name in codes if name != book.outcome}
        fixes.append(Fix("Did not use it", {"not_applicable": unused} | (own if own["na"] else {})))
    if group[0].doubt is Doubt.ODD_END:
        fixes[:2] = fixes[1::-1]
    ends = [end for each in group for end in each.ends or ()]
    cells = counted(sum(each.doubted_cells for each in group), "cell")
    return Problem(
        f"{_holding(group)} {listed(map(shown, every))} in {cells}, which "
        f"{'does' if len(every) == 1 else 'do'} not behave like the rest of {plain(min(ends))} to "
        f"{plain(max(ends))}.",
        group[0].name,
        tuple(fixes),
    )


def _swapped(group: Group, book: Codebook) -> Problem:
    first = group[0]
    inner, outer = (f'"{first.text_of(code)}"' for code in first.doubted)
    pairs = dict(zip(as_typed(first.doubted), as_typed(first.doubted[::-1]), strict=True))
    return Problem(
        f"{_holding(group)} answers that look out of order. By their other answers, those who gave "
        f"{inner} belong at the end of the scale, not those who gave {outer}.",
        first.name,
        (Fix("Put it in order", {"recode": {each.name: pairs for each in group}}), _kept(group)),
    )


def _unusable(group: Group, book: Codebook) -> Problem:
    (entry,) = group
    noun = "The outcome" if entry.name == book.outcome else "Column"
    held = f"holds no numbers or ratings, but {entry.why.value}"
    if len(entry.doubted) == 1 and entry.kind != "text":
        held = f'has only one value, "{entry.doubted[0]}"'
    return Problem(f'{noun} "{entry.name}" {held}.', entry.name)


def _which_end(used: Group, book: Codebook) -> list[Problem]:
    """One question, as its fixes must each name every column whose good end is given."""
    outcome, torn = used[0], [each for each in used if each.end_in_doubt and not each.pinned]
    if not torn:
        return []
    if torn[0] is outcome:
        unknown = outcome.evidence == "assumed" and outcome.answers and not outcome.subject
        why = "Its words are not known" if unknown else "It runs against the ratings"
        message = f'Which end of "{outcome.name}" is the good one? {why}.'
        fixes = [_outcome_turned(used, way, book) for way in (1, -1)]
    else:
        names = quoted((each.name for each in torn), most=4)
        message = f"Better ratings of {names} go with a worse outcome. Which end is the good one?"
        fixes = [
            _good_ends(label, {each.name: way * each.sign for each in torn}, book)
            for label, way in (("The words are right", 1), ("They run the other way", -1))
        ]
    return [Problem(message, torn[0].name, tuple(fixes))]


def _outcome_turned(used: Group, way: int, book: Codebook) -> Fix:
    """As it stands, or with `way` -1 turned. Each rating's good end goes with the outcome's."""
    outcome, *drivers = used
    signs = {outcome.name: way * outcome.sign}
    for each in (each for each in drivers if each.kind == "rating"):
        if each.end_in_doubt or (each.evidence == "answers" and way * each.sign < 0):
            signs[each.name] = way * each.sign * (-1 if each.end_in_doubt else 1)
    high = signs[outcome.name] > 0
    word = outcome.answers.get((outcome.ends or (0, 0))[high])
    best = f'"{word}"' if word else ("lower", "higher")[high]
    low = [each.name for each in drivers if signs.get(each.name, 0) < 0]
    also = f", and lower in {quoted(low, most=3)}" if low else ""
    return _good_ends(f'In "{outcome.name}", {best} is better{also}', signs, book)


def _good_ends(label: str, signs: Mapping[str, int], book: Codebook) -> Fix:
    given = {each.name: each.sign for each in book.meanings.values() if each.evidence == "option"}
    ways = {1: "higher_is_better", -1: "lower_is_better"}
    return Fix(
        label, grouped((ways[sign], name) for name, sign in {**given, **signs}.items() if sign)
    )


_ASK: dict[Doubt, Callable[[Group, Codebook], Problem]] = {
    Doubt.UNUSABLE: _unusable,
    Doubt.ORDER: _unknown_order,
    Doubt.VETO: _vetoed_order,
    Doubt.NUMBERS: _words_and_numbers,
    Doubt.NEW_ANSWER: _new_answers,
    Doubt.NEW_VALUE: _new_values,
    Doubt.CODE: _codes,
    Doubt.ODD_END: _codes,
    Doubt.SWAPPED: _swapped,
}
