"""The tables `selection` and `response`."""

from itertools import compress

import numpy as np
import polars as pl

from regprism.numerics import Bools, Floats, ratio
from regprism.options.values import BOUNDS_IN_WORDS
from regprism.prose import counted, listed, ordinal, plain
from regprism.trials.selection.choice import Selection

OWN_COLUMNS = ("entry", "index", "std_error", "rank", "chance", "decision", "reason")
MORE_COLUMNS = ("n_trials", "n_plots", "thinly_tested", "cause", "close_call", "lacks")
NOTABLE = 0.5  # genetic SDs from the average candidate, for a reason to name the trait
CLOSE_CHANCE, MOST_CLOSE = 0.2, 3  # a decision that is so likely to be wrong; on each side


def _trait_column(name: str) -> str:
    """That of a trait's estimates in `selection`."""
    return f"{name} (trait)" if name in (*OWN_COLUMNS, *MORE_COLUMNS, "segment") else name


def selection_table(selection: Selection) -> pl.DataFrame:
    """Those that advance, then those that are dropped, then the checks; each best first."""
    values, order = selection.values, selection.order
    has_index = selection.has_results & selection.weights.any()
    ranked = (values.candidates & has_index)[order]
    rank = np.full(len(order), np.nan)
    rank[order[ranked]] = np.arange(ranked.sum()) + 1
    causes = _causes(selection)
    place = np.where(selection.advances, 0, np.where(values.candidates, 1, 2))
    lacking = ~values.measured & selection.counted
    table = pl.DataFrame(
        {
            "entry": selection.entries,
            "index": np.where(has_index, selection.index, np.nan),
            "std_error": np.where(has_index, values.index(selection.weights)[1], np.nan),
            "rank": pl.Series(rank, nan_to_null=True).cast(pl.Int64),
            "chance": selection.chances,
            "decision": np.array(["advance", "drop", "check"])[place],
            "reason": _reasons(selection, causes, rank),
            **{_trait_column(t.name): values.blups[:, k] for k, t in enumerate(selection.traits)},
            "n_trials": selection.n_trials,
            "n_plots": selection.n_plots,
            "thinly_tested": selection.thinly_tested,
            "cause": causes,
            "close_call": _close_calls(selection),
            "lacks": pl.Series(
                [_labels(selection, row) or None for row in lacking], dtype=pl.String
            ),
        }
    )
    return table[order[np.argsort(place[order], kind="stable")]]


def response_table(selection: Selection) -> pl.DataFrame:
    """What those that advance are expected to gain over all candidates."""
    values, checks = selection.values, ~selection.values.candidates
    gain = values.deviations[selection.advances].mean(axis=0)
    of_checks = ratio(
        values.deviations[checks].sum(axis=0), values.measured[checks].sum(axis=0), np.nan
    )
    directions = np.array([trait.direction for trait in selection.traits])
    towards = np.where(selection.weights == 0, directions, np.sign(selection.weights))
    low, high = (np.where(np.isfinite(each), each, np.nan) for each in selection.bounds)
    return pl.DataFrame(
        {
            "trait": [trait.name for trait in selection.traits],
            "gain": gain,
            "percent": 100 * gain / np.where(values.means > 0, values.means, np.nan),
            "candidates": values.means,
            "advanced": values.means + gain,
            "checks": values.means + of_checks,
            "genetic_sd": values.genetic_sd,
            "weight": selection.weights * values.genetic_sd,
            "improvement": towards * ratio(gain, values.genetic_sd, 0.0),
            "lower_limit": low,
            "upper_limit": high,
            "label": [trait.label for trait in selection.traits],
        }
    )


def _causes(selection: Selection) -> list[str]:
    """What settles each decision: the first that applies."""
    causes = {
        "check": ~selection.values.candidates,
        "no results": ~selection.has_results,
        "limit": selection.failures.any(axis=1),
        "trials": ~selection.competing,
        "rank": np.full(len(selection.entries), selection.keep is not None),
        "within limits": selection.eligible,
    }
    return list(np.array(list(causes))[np.argmax(list(causes.values()), axis=0)].tolist())


def _close_calls(selection: Selection) -> Bools:
    """The least sure of those that advance, and the likeliest of those that are dropped."""
    close = np.zeros(len(selection.entries), bool)
    for side, doubt in (
        (selection.advances, 1 - selection.chances),
        (selection.competing & ~selection.advances, selection.chances),
    ):
        doubt = np.where(side, doubt, 0)
        most = np.argsort(-doubt, kind="stable")[:MOST_CLOSE]
        close[most] |= doubt[most] >= CLOSE_CHANCE
    return close


def _reasons(selection: Selection, causes: list[str], ranks: Floats) -> list[str]:
    values, count = selection.values, int(np.isfinite(ranks).sum())
    merit = np.sign(selection.weights) * ratio(values.deviations, values.genetic_sd, 0.0)
    worth = values.deviations * selection.weights
    several = np.count_nonzero(selection.weights) > 1
    labels = [trait.label for trait in selection.traits]
    basis = "on the index" if several else f"in {labels[np.abs(selection.weights).argmax()]}"
    # The trait that adds most to the index and the one that takes most, where they stand out.
    entries, best, worst = np.arange(len(ranks)), worth.argmax(axis=1), worth.argmin(axis=1)
    strong = several & (merit[entries, best] >= NOTABLE)
    weak = several & (merit[entries, worst] <= -NOTABLE)
    lacking = ~values.measured & selection.counted
    lacks_some = np.asarray(lacking.any(axis=1))

    def reason(entry: int, cause: str) -> str:
        if cause in ("check", "no results"):
            return "a check" if cause == "check" else "no result to judge it by"
        said = (
            [] if np.isnan(ranks[entry]) else [f"{ordinal(int(ranks[entry]))} of {count:,} {basis}"]
        )
        if cause == "limit":
            said.insert(0, _failed_limits(selection, entry))
        elif cause == "trials":
            trials = counted(int(selection.n_trials[entry]), "trial")
            said.insert(0, f"in only {trials}, of the {selection.min_trials:,} needed")
        elif cause == "within limits":
            said.insert(0, "meets every limit")
        if strong[entry]:
            said.append(f"strong in {labels[best[entry]]}")
        if weak[entry]:
            said.append(f"weak in {labels[worst[entry]]}")
        if selection.thinly_tested[entry] and cause != "trials":
            plots = counted(int(selection.n_plots[entry]), "plot")
            said.append(f"on only {plots}, where {selection.usual_plots:,} are usual")
        if lacks_some[entry]:
            said.append(
                f"no result for {_labels(selection, lacking[entry])}, which counts neither way"
            )
        return "; ".join(said)

    return [reason(entry, cause) for entry, cause in enumerate(causes)]


def _failed_limits(selection: Selection, entry: int) -> str:
    said = []
    for number in np.flatnonzero(selection.failures[entry]).tolist():
        place, limit = selection.limits[number]
        value = _beside(selection.values.blups[entry, place], limit.bound)
        allowed = f"{BOUNDS_IN_WORDS[limit.sign]} {plain(limit.bound)}"
        said.append(f"{selection.traits[place].label} is {value}, and must be {allowed}")
    return "; ".join(said)


def _beside(value: float, bound: float) -> str:
    """With the digits that tell it from the bound.

    >>> _beside(6.1234, 5), _beside(5.0004, 5), _beside(10432.1, 9000)
    ('6.12', '5.0004', '10400')
    """
    rounded = (float(f"{value:.{digits}g}") for digits in range(3, 8))
    return plain(next((each for each in rounded if (each - bound) * (value - bound) > 0), bound))


def _labels(selection: Selection, chosen: Bools) -> str:
    return listed(trait.label for trait in compress(selection.traits, chosen))
