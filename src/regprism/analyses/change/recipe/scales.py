"""A scale that was stretched or reversed between waves would pass for a great change."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import compress

import numpy as np

from regprism.analyses.change.recipe import Pair, Tracker
from regprism.errors import Fix, InputError, Problem
from regprism.numerics import Floats, Ints
from regprism.numerics.reversal import RatingSummary, against_the_rest, all_mirrored, mirrored_alone
from regprism.prose import listed, plain, quoted
from regprism.spelling import mentioned
from regprism.survey import Survey

HEAPED = 0.05  # of a wave at its highest or lowest value: an end of its scale, and not a tail
BEYOND, LEAST_BEYOND = 0.10, 10  # the other wave's share past it, and the rows that would make
ENOUGH_ROWS = 3000  # of a wave, to see a reversal


def check_scales(
    survey: Survey, tracker: Tracker, pairs: Collection[Pair], unreversed: Collection[str]
) -> None:
    recipe, sample = survey.recipe, survey.rows_of()
    drivers = [d for d in recipe.drivers if d.kind == "numeric" and not d.control]
    outcome = {recipe.reader.outcome: sample.y}
    ratings, yes_no = (
        {d.name: sample.x[d.terms[0]] for d in drivers if d.meaning.kind == kind}
        for kind in ("rating", "yes/no")
    )
    numbers = np.arange(len(sample))
    rows = {
        wave: np.concatenate(
            [numbers[sample.span(own[wave])] for own in tracker.cells.values() if wave in own]
        )
        for wave in tracker.order.names
    }
    steps = sorted(pairs, key=lambda pair: [tracker.order.names.index(wave) for wave in pair])
    columns = outcome | ratings | yes_no
    for names, pair in _reversed(columns, len(ratings) + 1, rows, steps, tracker.order.in_time):
        if doubted := [name for name in names if name not in unreversed]:
            raise _reversal(doubted, pair, recipe.reader.outcome, len(columns), unreversed)
    if problems := list(_stretched(survey, outcome | ratings, rows, steps)):
        raise InputError.of(problems)


def _stretched(
    survey: Survey, columns: Mapping[str, Floats], rows: Mapping[str, Ints], steps: Sequence[Pair]
) -> Iterator[Problem]:
    """As a 1-5 that became a 0-10."""
    # Among many pairs of small waves, one would lack an answer by chance.
    least = LEAST_BEYOND + np.log2(max(len(steps), 1))
    for name in (name for name in columns if name not in survey.recipe.reader.scale):
        answers = {wave: _answered(columns[name][own]) for wave, own in rows.items()}
        for before, after in steps:
            if any(_overruns(answers[before], answers[after], least)):
                yield _stretch(survey, name, answers, before, after)
                break


def _answered(values: Floats) -> Floats:
    return values[~np.isnan(values)]


def _overruns(one: Floats, other: Floats, least: float) -> Iterator[bool]:
    """For each end of each wave: is it heaped there, while the other runs well past?"""
    for own, theirs in ((one, other), (other, one)) if len(one) and len(other) else ():
        low, high = own.min(), own.max()
        for end, past in ((low, theirs < low), (high, theirs > high)):
            yield bool(
                past.mean() >= max(BEYOND, least / len(own))
                and np.mean(own == end) >= HEAPED
                and ((own > low) & (own < high)).any()
            )


def _stretch(
    survey: Survey, name: str, answers: Mapping[str, Floats], before: str, after: str
) -> Problem:
    ranges = (
        f'{plain(answers[wave].min())} to {plain(answers[wave].max())} in "{wave}"'
        for wave in (before, after)
    )
    everyone = np.concatenate(list(answers.values()))
    ends = [float(everyone.min()), float(everyone.max())]
    fixes = [Fix("The scale is the same throughout", {"scale": {name: ends}})]
    if name != survey.recipe.reader.outcome:
        fixes.insert(0, Fix("Leave it out", {"exclude": [name]}))
    return Problem(
        f'"{name}" runs from {listed(ranges, joiner="but from")}. If its scale changed, those '
        "two cannot be compared on it: put them on one scale, or `compare` two others.",
        name,
        tuple(fixes),
    )


def _reversed(
    columns: Mapping[str, Floats],
    ratings: int,
    rows: Mapping[str, Ints],
    steps: Sequence[Pair],
    in_time: bool,
) -> Iterator[tuple[list[str], Pair]]:
    """For each step, the columns that seem turned round. The first so many are ratings."""

    @lru_cache(maxsize=2)
    def summary(wave: str) -> RatingSummary:
        some = rows[wave][:: len(rows[wave]) // ENOUGH_ROWS + 1]
        return RatingSummary.of(np.array([values[some] for values in columns.values()], float))

    middles = np.full(len(columns), np.nan)
    for at, values in zip(range(ratings), columns.values(), strict=False):
        middles[at] = (float(np.fmin.reduce(values)) + float(np.fmax.reduce(values))) / 2
    for pair in steps:
        before, after = map(summary, pair)
        turned = against_the_rest(before, after, len(steps))
        if not turned.any():
            turned = mirrored_alone(before, after, middles)
        if turned.any():
            yield list(compress(columns, turned)), pair
        elif in_time and all_mirrored(before, after, middles):  # groups may well be opposites
            yield list(columns), pair


def _reversal(
    names: list[str], pair: Pair, outcome: str, columns: int, unreversed: Collection[str]
) -> InputError:
    waves, trusted = f'"{pair[0]}" and "{pair[1]}"', {"unreversed": [*unreversed, *names]}
    if len(names) == columns:
        seen = f"The scales seem reversed between {waves}: every rating's mean is mirrored"
        trusted = {"unreversed": ["*"]}
    else:
        scale, its = ("scale", "its") if len(names) == 1 else ("scales", "their")
        seen = (
            f"The {scale} of {quoted(names, most=6)} seem{'s' * (len(names) == 1)} reversed "
            f"between {waves}: {its} correlations with the other ratings change sign"
        )
    message = f"{seen}. Code both the same way round in the file, or `compare` two others."
    if outcome in names:  # no option mends it, and to go on is no first fix to stake a result on
        return InputError(
            f"{message} If nothing was reversed, pass {mentioned(trusted)}.", column=outcome
        )
    return InputError(
        message,
        Fix(f"Leave out {quoted(names, most=3)}", {"exclude": names}),
        Fix("Nothing was reversed", trusted),
        column=names[0],
    )
