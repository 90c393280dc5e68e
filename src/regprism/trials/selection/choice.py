"""The decision: who meets the limits, and who is among the best on the index."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from regprism.errors import Fix, InputError
from regprism.numerics import Bools, Floats, Ints
from regprism.numerics.selection import GeneticValues, chances
from regprism.options.selection import Limit, Quota, SelectionOptions
from regprism.options.values import BOUNDS
from regprism.prose import counted, listed, plain, quoted
from regprism.reading.names import in_natural_order
from regprism.trials.book.by_trait import traits_called
from regprism.trials.selection.values import TraitValues

THIN = 1 / 3  # of the usual candidate's plots
USUAL_QUOTA = Quota(0.1, is_share=True)


@dataclass(frozen=True, kw_only=True)
class Selection:
    """Arrays are by entry, or entries x traits."""

    traits: Sequence[TraitValues]
    entries: list[str]
    values: GeneticValues
    n_trials: Ints  # for the trait that has the most
    n_plots: Ints  # likewise
    weights: Floats  # by trait, per unit; all 0 where nothing ranks the entries
    limits: Sequence[tuple[int, Limit]]  # each with its trait's place
    min_trials: int
    keep: int | None  # None for all who meet the limits
    seed: int

    @classmethod
    def of(cls, traits: Sequence[TraitValues], options: SelectionOptions, seed: int) -> "Selection":
        names = [trait.name for trait in traits]
        entries, values, (n_trials, n_plots) = _side_by_side(traits)
        weights = _weights(traits, options)
        if options.index_units == "sd" or not options.index:
            weights = values.per_unit(weights)
        quota = options.keep or (USUAL_QUOTA if options.index else None)
        selection = cls(
            traits=traits,
            entries=entries,
            values=values,
            n_trials=n_trials,
            n_plots=n_plots,
            weights=weights,
            limits=[
                (names.index(name), replace(limit, trait=name))
                for limit in options.require
                for name in traits_called(limit.trait, names, "require")
            ],
            min_trials=options.min_trials or 0,
            keep=quota.of(int(values.candidates.sum())) if quota else None,
            seed=seed,
        )
        if not selection.eligible.any():
            raise _nobody_advances(selection)
        return selection

    @cached_property
    def index(self) -> Floats:
        return self.values.index(self.weights)[0]

    @cached_property
    def counted(self) -> Bools:
        """By trait: whether it has a weight or a limit."""
        limited = np.isin(np.arange(len(self.traits)), [place for place, _ in self.limits])
        return np.asarray((self.weights != 0) | limited)

    @cached_property
    def has_results(self) -> Bools:
        """In some trait that ranks the entries or, with none such, that has a limit."""
        deciding = self.weights != 0 if self.weights.any() else self.counted | ~self.counted.any()
        return np.asarray(self.values.measured[:, deciding].any(axis=1))

    @cached_property
    def failures(self) -> Bools:
        """Entries x limits. An entry that lacks the trait has not been shown to fail."""
        failed = np.zeros((len(self.entries), len(self.limits)), bool)
        for number, (place, limit) in enumerate(self.limits):
            meets = BOUNDS[limit.sign](self.values.blups[:, place], limit.bound)
            failed[:, number] = self.values.measured[:, place] & ~meets
        return failed

    @cached_property
    def competing(self) -> Bools:
        enough = self.n_trials >= self.min_trials
        return np.asarray(self.values.candidates & self.has_results & enough)

    @cached_property
    def eligible(self) -> Bools:
        return np.asarray(self.competing & ~self.failures.any(axis=1))

    @cached_property
    def usual_plots(self) -> int:
        return int(np.median(self.n_plots[self.competing]))

    @cached_property
    def thinly_tested(self) -> Bools:
        return np.asarray(self.has_results & (self.n_plots <= THIN * self.usual_plots))

    @cached_property
    def order(self) -> Ints:
        """Best first, and those without results last."""
        return np.lexsort([-self.index, ~self.has_results])

    @cached_property
    def advances(self) -> Bools:
        best = self.order[self.eligible[self.order]][: self.keep]
        return np.isin(np.arange(len(self.entries)), best)

    @cached_property
    def bounds(self) -> tuple[Floats, Floats]:
        """By trait, the lowest and the highest that the limits allow."""
        low, high = np.full((2, len(self.traits)), [[-np.inf], [np.inf]])
        for place, limit in self.limits:
            if limit.direction > 0:
                low[place] = max(low[place], limit.bound)
            else:
                high[place] = min(high[place], limit.bound)
        return low, high

    @cached_property
    def chances(self) -> Floats:
        found = chances(
            self.values, self.weights, self.bounds, self.competing, self.keep, self.seed
        )
        return np.where(self.values.candidates & self.has_results, found, np.nan)


def _side_by_side(traits: Sequence[TraitValues]) -> tuple[list[str], GeneticValues, Ints]:
    entries = list(traits[0].entries)
    if any(trait.entries != entries for trait in traits):
        entries = in_natural_order({name for trait in traits for name in trait.entries})
    places = {name: place for place, name in enumerate(entries)}
    blups, errors = np.full((2, len(entries), len(traits)), np.nan)
    checks, counts = np.zeros(len(entries), bool), np.zeros((2, len(entries)), int)
    for column, trait in enumerate(traits):
        rows = np.array([places[name] for name in trait.entries])
        blups[rows, column], errors[rows, column] = trait.blups, trait.errors
        checks[rows] |= trait.checks
        counts[:, rows] = np.maximum(counts[:, rows], [trait.n_trials, trait.n_plots])
    values = GeneticValues(blups, errors, ~checks)
    if empty := [t.name for t, mean in zip(traits, values.means, strict=True) if np.isnan(mean)]:
        raise InputError(f"Only checks have a result in {quoted(empty)}, and they do not compete.")
    return entries, values, counts


def _weights(traits: Sequence[TraitValues], options: SelectionOptions) -> Floats:
    names = [trait.name for trait in traits]
    if options.index:
        given = {
            name: weight
            for pattern, weight in options.index.named
            for name in traits_called(pattern, names, "index")
        }
        return np.array([given.get(name, 0.0) for name in names])
    if len(traits) == 1:
        return np.array([float(traits[0].direction)])
    if options.keep:
        raise InputError(
            f"To `keep` the best on {quoted(names)}, `index` must say what each trait is worth.",
            Fix(f'Rank on "{names[0]}" alone', {"index": {names[0]: traits[0].direction}}),
            Fix("Weigh them alike", {"index": {trait.name: trait.direction for trait in traits}}),
        )
    return np.zeros(len(traits))


def _nobody_advances(selection: Selection) -> InputError:
    values, most = selection.values, int(selection.n_trials[selection.values.candidates].max())
    if not selection.competing.any():
        return InputError(
            f"`min_trials` is {selection.min_trials:,}, but no candidate is in more than "
            f"{counted(most, 'trial')}.",
            Fix("Let every candidate compete", {"min_trials": None}),
        )
    spans = []
    for number, (place, limit) in enumerate(selection.limits):
        blups = values.blups[selection.competing, place]
        meeting = int((selection.competing & ~selection.failures[:, number]).sum())
        spans.append(
            f"{meeting:,} meet {spelled([limit])[0]}, where the estimates run from "
            f"{np.nanmin(blups):.4g} to {np.nanmax(blups):.4g}"
        )
    hardest = selection.failures[selection.competing].sum(axis=0).argmax()
    others = [limit for number, (_, limit) in enumerate(selection.limits) if number != hardest]
    return InputError(
        f"None of the {counted(int(selection.competing.sum()), 'candidate')} meets every limit in "
        f"`require`: {listed(spans)}.",
        Fix("Go without the hardest limit", {"require": spelled(others) or None}),
    )


def spelled(limits: Iterable[Limit]) -> list[str]:
    return [f"{limit.trait}{limit.sign}{plain(limit.bound)}" for limit in limits]
