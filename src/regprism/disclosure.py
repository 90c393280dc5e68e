"""Disclosure control: which figures a report withholds, so that no small group is given away.

It knows no table by name. A row is about the groups that its `term`, `wave`, `before` and `after`
name, so any table that uses those columns is covered.
"""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import compress
from typing import Any

import numpy as np
import polars as pl

from regprism.prose import counted, grouped, named

Counts = np.ndarray[Any, np.dtype[np.int64]]
Mask = np.ndarray[Any, np.dtype[np.bool_]]

WAVE_COLUMNS = ("wave", "before", "after")
INTERCEPT = "Intercept"


@dataclass(frozen=True)
class Category:
    """The people who gave one answer to a driver that is no rating, or any to one that is."""

    driver: str
    name: str
    terms: tuple[str, ...]  # those that tell of it: for the reference category, all the driver's
    question: str  # shared by the categories that add up to everyone


@dataclass(frozen=True)
class Census:
    """The people in each group of one outcome. Without `by` or waves there is one, named "".

    They are counted on each base: a fit may do without people whom a topline counts.
    """

    least: int  # the fewest that a report may show
    segments: Sequence[str]
    waves: Sequence[str]
    people: Counts  # (bases, segments, waves)
    categories: Sequence[Category]
    members: Counts  # (bases, segments, waves, categories)

    @property
    def small_segments(self) -> set[str]:
        sizes = zip(self.segments, self.people.sum(axis=2).max(axis=0), strict=True)
        return {name for name, size in sizes if size < self.least}


@dataclass(frozen=True)
class Screen:
    """What is withheld from one segment's tables and notes."""

    waves: Collection[str] = ()
    categories: Collection[Category] = ()
    terms: Mapping[str, Collection[str]] = field(default_factory=dict)  # by wave

    def drivers_in(self, tables: Collection[pl.DataFrame]) -> list[str]:
        """Those of which it does withhold something there."""
        termed = (table for table in tables if self.categories and "term" in table.columns)
        terms = {term for table in termed for term in table.filter(self._withheld(table))["term"]}
        return [c.driver for c in self.categories if not terms.isdisjoint(c.terms)]

    def table(self, table: pl.DataFrame) -> pl.DataFrame:
        return table.remove(self._withheld(table))

    def _withheld(self, table: pl.DataFrame) -> pl.Expr:
        dated = [pl.col(name) for name in WAVE_COLUMNS if name in table.columns]
        withheld = [column.is_in(list(self.waves)) for column in dated if self.waves]
        for wave, terms in self.terms.items() if "term" in table.columns else ():
            then = pl.any_horizontal(column == wave for column in dated) if dated else True
            withheld.append(pl.col("term").is_in(list(terms)) & then)
        return pl.any_horizontal(withheld) if withheld else pl.lit(False)

    def notes(self, notes: Iterable[str]) -> list[str]:
        """Without those that name a withheld category: it may be what somebody wrote in."""

        def names(note: str, category: Category) -> bool:
            both = f'"{category.driver}"' in note and f'"{category.name}"' in note
            return both or f'"{category.driver}: {category.name}"' in note

        return [note for note in notes if not any(names(note, c) for c in self.categories)]


@dataclass(frozen=True)
class Suppression:
    """The verdict on one outcome: its small groups, and those that would give them away."""

    census: Census
    screens: Mapping[str, Screen]  # of the segments that were fitted, and of which some is shown
    hides_rest: bool  # a segment's distance from the rest would give away those who have none

    @classmethod
    def of(
        cls, census: Census, fitted: Mapping[str, Collection[str]], everyone: Census | None = None
    ) -> "Suppression":
        """`fitted` has the waves for which each segment has figures."""
        shown = np.array([[w in fitted.get(s, ()) for w in census.waves] for s in census.segments])
        hidden, unplaced = ~shown, _unplaced(census, everyone)
        for people, others in zip(census.people, unplaced, strict=True):
            hidden = _with_complement(
                people.T, hidden.T, census.least
            ).T  # known through "the rest"
            hidden = _with_complement(people.T, hidden.T, census.least, others).T
        categories = _hidden_categories(census, hidden) & ~hidden[..., None]
        screens = {
            name: _screen(census, at, hidden[at] & shown[at], categories[at])
            for at, name in enumerate(census.segments)
            if not hidden[at].all()
        }
        return cls(census, screens, bool(_too_few(unplaced, census.least).any()))

    def told(self, lost: Iterable[str], drivers: Sequence[str]) -> list[str]:
        """What is withheld, as nouns. `lost` are the fitted segments of which nothing is shown."""
        small, screens = self.census.small_segments, self.screens
        said = [counted(len(small), "small segment")] if small - {""} else []
        if larger := [name for name in lost if name and name not in small]:
            said.append(named(larger))
        for waves, names in grouped((named(s.waves), n) for n, s in screens.items()).items():
            if waves:
                said.append(f"{waves} in {named(names)}" if any(names) else waves)
        if drivers:
            where = " within segments" if any(screens) else ""
            said.append(f"some figures on {named(dict.fromkeys(drivers))}{where}")
        return said


def waves_in(tables: Iterable[pl.DataFrame]) -> set[str]:
    """The waves for which the tables have figures; "" if there are no waves."""
    columns = (table[name] for table in tables for name in WAVE_COLUMNS if name in table.columns)
    return {wave for column in columns for wave in column.unique()} or {""}


def without_the_rest(tables: Mapping[str, pl.DataFrame]) -> dict[str, pl.DataFrame]:
    """Without any segment's exact distance from the other segments, or its exact test."""

    def exact(table: pl.DataFrame) -> list[str]:
        starts = (name.removesuffix("difference") for name in table.columns)
        ends = ("difference", "p_value", "p_adjusted")
        return [start + end for start in starts if start not in table.columns for end in ends]

    kept = {name: table for name, table in tables.items() if name != "differences"}
    return {name: table.drop(exact(table), strict=False) for name, table in kept.items()}


def _too_few(people: Counts, least: int) -> Mask:
    return (people > 0) & (people < least)


def _with_complement(people: Counts, hidden: Mask, least: int, others: Counts | int = 0) -> Mask:
    """Hide the small groups and, where the total would give them away, the next smallest.

    The groups along the last axis, and some `others` who are never shown, make up a known total.
    One more is always enough, since whatever is still shown has `least` people.
    """
    hidden = hidden | _too_few(people, least)
    exposed = _too_few((people * hidden).sum(axis=-1) + others, least)
    spare = np.where(hidden | (people == 0), np.inf, people)
    smallest = np.arange(people.shape[-1]) == spare.argmin(axis=-1)[..., None]
    return np.asarray(hidden | (smallest & np.isfinite(spare) & exposed[..., None]))


def _unplaced(census: Census, everyone: Census | None) -> Counts:
    """(bases, waves): the people who count for everyone and have no segment."""
    placed = census.people.sum(axis=1)
    totals = dict(zip(everyone.waves, everyone.people[:, 0].T, strict=True)) if everyone else {}
    whole = [totals.get(wave, own) for wave, own in zip(census.waves, placed.T, strict=True)]
    return np.asarray(np.maximum(np.transpose(whole) - placed, 0))


def _hidden_categories(census: Census, hidden_cells: Mask) -> Mask:
    """A question's categories add up to a segment, and a category's segments to everyone."""
    least = census.least
    questions = grouped((each.question, at) for at, each in enumerate(census.categories))
    # Even where nobody is in it, a rare category's name would be told: it may be somebody's words.
    rare = _too_few(census.members.sum(axis=(1, 2)), least).any(axis=0)
    hidden, settled = (hidden_cells[..., None] & census.members.any(axis=0)) | rare, False
    while questions and not settled:
        before = hidden.sum()
        for members in census.members:
            for own in questions.values():
                hidden[..., own] = _with_complement(members[..., own], hidden[..., own], least)
            hidden = _with_complement(members.T, hidden.T, least).T
        settled = hidden.sum() == before
    return hidden


def _screen(census: Census, segment: int, waves: Mask, categories: Mask) -> Screen:
    """`categories` is (waves, categories)."""
    terms: dict[str, set[str]] = {}
    drivers = np.array([category.driver for category in census.categories])
    for wave, at in np.argwhere(categories):
        category = census.categories[at]
        # With the others' coefficients and the means, the intercept would give it back.
        own = terms.setdefault(census.waves[wave], {INTERCEPT})
        own.update(category.terms)
        if np.count_nonzero(census.members[0, segment, wave, drivers == category.driver]) <= 2:
            own.add(category.driver)  # the driver is nothing but this group against the rest
    return Screen(
        list(compress(census.waves, waves)),
        list(compress(census.categories, categories.sum(axis=0))),
        terms,
    )
