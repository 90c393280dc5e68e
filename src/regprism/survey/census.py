"""How many people stand behind each figure: by segment, by wave and by category."""

from collections.abc import Iterator
from functools import partial
from operator import add

import numpy as np

from regprism.disclosure import Category, Census
from regprism.errors import Fix, InputError
from regprism.numerics import Bools, Ints
from regprism.prose import counted, listed
from regprism.rows.grid import Stacked
from regprism.survey.fit.gaps import Imputations
from regprism.survey.fit.survey import Survey
from regprism.survey.plan.recipe import Batch, Driver, Recipe


def census_of(survey: Survey) -> Census | None:
    """None where `min_group` is off. A `where` that keeps too few people is refused."""
    if not (least := survey.min_group):
        return None
    recipe = survey.recipe
    items = len(survey.source.grid.items) if isinstance(survey.source, Stacked) else 1
    fitted, answered = _counted(survey, items, least)
    _refuse_a_narrow_filter(recipe, int(fitted[:, 0].sum()), least)
    segments, waves, cells = _cells(recipe)
    crossed = np.zeros((2, len(segments), len(waves), fitted.shape[1]), np.int64)
    for base, counts in zip(crossed, (fitted, answered), strict=True):
        np.add.at(base, cells, counts)
    categories = [category for driver in recipe.drivers for category in _categories(recipe, driver)]
    return Census(least, segments, waves, crossed[..., 0], categories, crossed[..., 1:])


def _counted(survey: Survey, items: int, least: int) -> tuple[Ints, Ints]:
    """Among those who were fitted, and among all who gave the outcome."""
    count = partial(_count, survey.recipe, items)
    if not survey.whole and items == 1 and ((sampled := count(survey.sample)) >= least).all():
        sampled[:, 0] = [sums.n for sums in survey.sums]
        return sampled, sampled  # every group is large even in the sample, which spares a pass
    fitted = survey.reduce(count, add)
    same = survey.base.recipe.drops == survey.recipe.drops
    return fitted, fitted if same else survey.base.reduce(count, add)


def _refuse_a_narrow_filter(recipe: Recipe, people: int, least: int) -> None:
    if (where := recipe.reader.cleaning.where) and people < least:
        raise InputError(
            f"`where` keeps only {counted(people, 'person', 'people')} to analyse "
            f"({listed(condition.typed for condition in where)}). A report on fewer than "
            f"{least} would give their answers away (`min_group`).",
            Fix("Analyse everyone", {"where": None}, replaces=True),
        )


def _cells(recipe: Recipe) -> tuple[list[str], list[str], tuple[Ints, Ints]]:
    """The segments, the waves, and the place among those of each group of rows."""
    by, names = recipe.reader.by, recipe.segments.names if recipe.segments else [""]
    pairs = [by.segment_and_wave(name) if by and by.waves else (name, "") for name in names]
    (segments, down), (waves, across) = map(_distinct, zip(*pairs, strict=True))
    return segments, waves, (down, across)


def _distinct(names: tuple[str, ...]) -> tuple[list[str], Ints]:
    """Each under its first spelling, and every name's place among them."""
    _, first, places = np.unique([n.lower() for n in names], return_index=True, return_inverse=True)
    return [names[at] for at in first], places


def _categories(recipe: Recipe, driver: Driver) -> Iterator[Category]:
    """In the order of `_memberships`."""
    name, terms = driver.name, tuple(driver.term_names(driver.name))
    if driver.kind == "categorical" and driver.categories:
        for at, category in enumerate(driver.categories.names):
            yield Category(name, category, terms[at - 1 : at] if at else terms, name)
    elif driver.kind == "multi" or driver.meaning.kind == "yes/no":
        for term in terms[: None if driver.categories else 1]:
            yield from 2 * [Category(name, term.removeprefix(f"{name}: "), (term,), term)]
    elif recipe.segments:
        yield Category(name, "", terms, name)


def _memberships(recipe: Recipe, driver: Driver, rows: Batch) -> Iterator[Bools]:
    if driver.kind == "categorical" and driver.categories:
        dummies = [rows.x[term] for term in driver.terms]
        yield np.logical_and.reduce([dummy == 0 for dummy in dummies])
        yield from (dummy == 1 for dummy in dummies[: len(driver.categories.names) - 1])
    elif driver.kind == "multi":
        yield from (rows.x[term] == answer for term in driver.terms for answer in (0, 1))
    elif driver.meaning.kind == "yes/no":
        yield from (rows.x[driver.terms[0]] == answer for answer in (driver.low, driver.high))
    elif recipe.segments:
        yield ~np.isnan(driver.ratings(rows.x))


def _count(recipe: Recipe, items: int, sets: Imputations) -> Ints:
    """For each group of rows: its people, then those in each category."""
    rows, groups = sets.base, recipe.segment_count

    def people(among: Bools | slice) -> Ints:
        group = rows.segment[among]
        if items > 1:  # a person has a row for each item of a grid
            group = np.unique(rows.row[among] // items * groups + group) % groups
        return np.bincount(group, minlength=groups)

    members = (each for driver in recipe.drivers for each in _memberships(recipe, driver, rows))
    return np.column_stack([people(slice(None)), *map(people, members)])
