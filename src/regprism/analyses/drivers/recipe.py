"""Who shares out R^2: each driver, or the group that it belongs to."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from regprism.errors import Fix, InputError
from regprism.numerics import Ints
from regprism.options.by_column import ByColumn
from regprism.prose import quoted
from regprism.reading.names import match
from regprism.survey import Driver, Survey

Blocks = Sequence[tuple[str, Sequence[str]]]  # each group's name, and its columns' patterns

MAX_PLAYERS = 300


@dataclass(frozen=True)
class Player:
    name: str
    label: str
    drivers: tuple[Driver, ...]

    @property
    def terms(self) -> list[int]:
        return [term for driver in self.drivers for term in driver.terms]


@dataclass(frozen=True)
class Players:
    """Those that share out R^2, and the controls that are held in every model."""

    each: tuple[Player, ...]
    controls: tuple[Driver, ...]

    @cached_property
    def control_terms(self) -> list[int]:
        return [term for driver in self.controls for term in driver.terms]

    @cached_property
    def terms(self) -> Ints:
        """In a game's order: the controls', then each player's."""
        return np.array(self.control_terms + [t for player in self.each for t in player.terms])

    @cached_property
    def widths(self) -> list[int]:
        return [len(player.terms) for player in self.each]

    @property
    def has_blocks(self) -> bool:
        """Whether some player has several columns."""
        return max(self.widths) > 1


def choose_players(survey: Survey, groups: Blocks) -> tuple[Players, list[str]]:
    """The players in the order of the drivers, a group standing where its first member does."""
    drivers = [driver for driver in survey.recipe.drivers if not driver.control]
    group_of, notes = _groups(groups, survey.source.names, [d.name for d in drivers])
    members: dict[str, list[Driver]] = {}
    for driver in drivers:
        members.setdefault(group_of.get(driver.name, driver.name), []).append(driver)
    if len(members) > MAX_PLAYERS:
        strength = np.nan_to_num(np.abs(survey.everyone.correlations))
        ranked = sorted(drivers, key=lambda driver: -strength[driver.terms].max())
        raise InputError(
            f"There are {len(members):,} drivers; at most {MAX_PLAYERS} can be scored. "
            "Choose fewer with `x`, or score blocks of them as one with `groups`.",
            Fix(
                "Leave out those that go least with the outcome",
                {"exclude": [driver.name for driver in ranked[MAX_PLAYERS:]]},
            ),
        )
    players = tuple(
        Player(name, name if each[0].name in group_of else each[0].label, tuple(each))
        for name, each in members.items()
    )
    return Players(players, tuple(d for d in survey.recipe.drivers if d.control)), notes


def _groups(
    groups: Blocks, columns: Sequence[str], drivers: Sequence[str]
) -> tuple[dict[str, str], list[str]]:
    group_of: dict[str, str] = {}
    notes = []
    for group, patterns in groups:
        named = match(patterns, columns)
        members = [name for name in named if name in drivers]
        if not members:
            raise InputError(f'The group "{group}" holds none of the drivers: {quoted(drivers)}.')
        if others := [name for name in named if name not in members]:
            notes.append(f'Left out of the group "{group}", as no driver: {quoted(others)}.')
        for name in members:
            if group_of.setdefault(name, group) != group:
                raise InputError(
                    f'"{name}" is in the groups "{group_of[name]}" and "{group}". Keep it in one.',
                    column=name,
                )
    if clashes := [g for g in dict.fromkeys(group_of.values()) if g in {*drivers} - {*group_of}]:
        raise InputError(f"A driver outside the group is also called {quoted(clashes)}. Rename it.")
    return group_of, notes


def rated_drivers(drivers: Sequence[Driver]) -> list[Driver]:
    """Those that one can advise on, and lift."""
    return [driver for driver in drivers if driver.meaning.priority and not driver.control]


def scenario_of(
    lift: ByColumn[float], ratings: Sequence[Driver], columns: Sequence[str]
) -> list[tuple[Driver, float]]:
    """The `ratings` that `lift` names among the data's `columns`, each with its points."""
    rated = {driver.name: driver for driver in ratings}
    points: dict[str, float] = {}
    for key, size in lift.pairs:
        named = list(rated) if key is None else match([key], columns)
        points |= dict.fromkeys([name for name in named if name in rated] or named, size)
    if others := [name for name in points if name not in rated]:
        kept = {name: size for name, size in points.items() if name in rated}
        raise InputError(
            f"Only a rating among the drivers can be lifted, and not {quoted(others)}. "
            "`scale` makes a rating of a quantity.",
            Fix("Leave that out of the scenario", {"lift": kept or None}),
            column=others[0],
        )
    return [(rated[name], size) for name, size in points.items()]
