"""The verdicts of `change` on real ratings, with the truth planted. Skipped without ../shared."""

import sys
from pathlib import Path

import numpy as np
import polars as pl

import regprism
from regprism import InputError

FOLDER = Path(__file__).parents[2] / "shared" / "data" / "surveys"
AUSTIN = [
    "Courtesy of security staff",
    "Feeling of safety and security",
    "Ease of finding your way through the airport",
    "Flight information screens",
    "Walking distance inside terminal",
    "Cleanliness of washrooms",
    "Comfort of waiting/gate areas",
    "Ambience of airport",
]
# The outcome, the ratings, and the ends of their scale. Other values are no answer.
SURVEYS = {
    "ecsi_mobi": ("CUSA1", ["^IMAG.$", "^PER[QV].$"], 1, 10),
    "austin_airport": ("Overall satisfaction", AUSTIN, 1, 5),
    "sfo_2018_weighted": ("Q7ALL", ["^Q7(FOOD|STORE|SIGN|WALKWAY|SCREENS|WIFI)$"], 1, 5),
    "ess7_spain_design": ("stflife", ["^(trst|stf[ehc]|ppl).*$"], 0, 10),
}
ROWS = 125  # a wave: half of the smallest survey


def complete_rows(name):
    outcome, ratings, low, high = SURVEYS[name]
    cells = pl.read_csv(FOLDER / f"{name}.csv", infer_schema=False).select(outcome, *ratings)
    values = cells.cast(pl.Float64, strict=False).to_numpy()
    return values[((values >= low) & (values <= high)).all(axis=1)]


def change(values, columns, **options):
    """If the codebook asks whether an end of a scale is no answer, it is told the scale."""
    data = {"y": values[:, 0], **{f"x{k}": x for k, x in enumerate(values.T[1:])}}
    try:
        return regprism.change(data | columns, "y", list(data)[1:], **options)
    except InputError as error:
        if not all(each.fixes and "na" in each.fixes[0].options for each in error.problems):
            raise
    scale = {name: [np.min(column), np.max(column)] for name, column in data.items()}
    return regprism.change(data | columns, "y", list(data)[1:], scale=scale, **options)


def shifted_mix(values, rng):
    """The outcome follows three ratings. People of a harsher kind go from 25% to 65% of 600."""
    standard = (values - values.mean(axis=0)) / values.std(axis=0)
    harsh = standard[:, 1:].mean(axis=1) + rng.normal(0, 0.5, len(values)) < 0
    chances = (np.where(harsh, s / harsh.sum(), (1 - s) / (~harsh).sum()) for s in (0.25, 0.65))
    rows = np.concatenate([rng.choice(len(values), 600, p=each) for each in chances])
    causes = 1 + rng.permutation(values.shape[1] - 1)[:3]
    latent = standard[rows][:, causes] @ [0.5, 0.3, 0.2] + rng.normal(0, 0.6, len(rows))
    planted = np.column_stack([1 + np.digitize(latent, [-1.8, -1.1, -0.3, 0.7]), values[rows, 1:]])
    columns = {"wave": np.repeat([1, 2], 600), "harsh": harsh[rows]}
    result = change(planted, columns=columns, between="wave", controls="harsh")
    sources = {row["source"]: row for row in result.sources.iter_rows(named=True)}
    total = result.changes["estimate"][0]
    return sources["make-up"]["estimate"], total, sources["drivers"]["clear"]


def is_stopped(values, rng, turned, ends):
    """Two random samples as waves, with some columns reversed in the later."""
    values = rng.permutation(values)[: 2 * ROWS]
    values[ROWS:, turned] = sum(ends) - values[ROWS:, turned]
    try:
        change(values, columns={"wave": np.repeat([1, 2], ROWS)}, between="wave")
    except InputError as error:
        return True, "reversed" in str(error)
    return False, False


def shows_a_difference(values, rng, groups):
    """In the score, or in any rating. None if the run stops."""
    shop = rng.permutation(len(values)) % groups
    try:
        result = change(values, columns={"shop": shop}, between="shop", min_n=20)
    except InputError:
        return None
    return result.changes["clear"].any() or result.contributions["moved"].any()


def main(runs):
    for name, (*_, low, high) in SURVEYS.items():
        values, rng = complete_rows(name), np.random.default_rng(1)
        count = values.shape[1]
        print(f"{name}: {len(values):,} complete rows, {count - 1} ratings")
        make_up, total, blamed = np.mean([shifted_mix(values, rng) for _ in range(runs // 4)], 0)
        print(f"  a shift in the mix: make-up {make_up / total:.0%}, drivers blamed {blamed:.0%}")
        cases = {
            "the outcome": lambda: [0],
            "a driver": lambda: [rng.integers(1, count)],  # noqa: B023
            "all": lambda: slice(None),
        }
        for case, turned in cases.items():
            stops = [is_stopped(values, rng, turned(), (low, high)) for _ in range(runs // 4)]
            stopped, named = np.sum(stops, axis=0)
            print(f"  {case} reversed: {stopped} of {len(stops)} stop, {named} as a reversal")
        stopped = sum(is_stopped(values, rng, [], (low, high))[0] for _ in range(runs // 2))
        print(f"  none reversed: {stopped} of {runs // 2} stop")
        for groups, times in ((2, runs), (8, runs // 2)):
            shown = [shows_a_difference(values[:400], rng, groups) for _ in range(times)]
            print(
                f"  {groups} random groups: {shown.count(True)} of {times} differ, "
                f"{shown.count(None)} stop",
                flush=True,
            )


if __name__ == "__main__":
    if FOLDER.exists():
        main(int(sys.argv[1]) if sys.argv[1:] else 100)
    else:
        print("Skipped: the real surveys are not in ../shared.")
