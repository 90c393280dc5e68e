"""Field books with mistakes in them: typing errors and dead entries, planted in real trials.

    python benchmarks/fieldbooks.py [mistyped] [real] [dead] [tables] [families]

The trials are other people's data, read from ../shared; without that folder it is skipped.
`benchmarks/trend.py accuracy` has the error beside SpATS, under the same defaults.
"""

import sys
from pathlib import Path

import numpy as np
import polars as pl

import regprism

DATA = Path(__file__).parent.parent.parent / "shared" / "data"
MISTYPED, PLANTINGS = 0.025, 5
FIELD = {"entry": "gen", "row": "row", "col": "col"}
TRIALS = {
    "stroup.nin": FIELD | {"block": "rep"},
    "gilmour.slatehall": FIELD | {"block": "rep"},
    "kempton.rowcol": FIELD | {"block": "rep"},
    "john.alpha": {"entry": "gen", "block": ["rep", "block"]},
    "yates.oats": FIELD | {"block": "block", "factors": "nitro"},
    "gomez.stripplot": FIELD | {"block": "rep", "factors": "nitro"},
    "federer.diagcheck": FIELD,
    "cullis.earlygen": FIELD,
    "vsn.lupin3": FIELD | {"by": "site"},
    "belamkar.augmented": FIELD | {"by": "loc"},
    "besag.met": FIELD | {"block": "rep", "by": "county"},
    "damesa.maize": FIELD | {"block": "rep", "by": "site"},
}
LARGE = {"george.wheat": {"entry": "gen", "block": "block", "by": ["loc", "year"]}}
ERRORS = {
    "x 10": lambda y: y * 10,
    "/ 10": lambda y: y / 10,
    "0": lambda y: 0.0,
    "-9": lambda y: -9.0,
    "999": lambda y: 999.0,
    "digit": lambda y: y % 10 ** np.floor(np.log10(max(y, 1e-9))),
}


def read(name):
    plots = pl.read_csv(DATA / f"trials/{name}.csv", infer_schema_length=None, null_values="NA")
    return plots.with_columns(pl.col("yield").cast(float)).drop_nulls("yield")


def analysed(plots, options):
    """-9 is asked about, and the first answer is taken."""
    try:
        return regprism.trend(plots, "yield", **options)
    except regprism.InputError as asked:
        return regprism.trend(plots, "yield", **options | asked.options)


def gone(result):
    return result.suspects.filter("set_aside")["record"].to_numpy() - 1


def movement(clean, other):
    """For each trial, the root mean square change in the entries' differences, in SEDs."""
    keys = [name for name in ("segment", "entry") if name in clean.means.columns]
    both = clean.means.join(other.means, keys).with_columns(all=0)
    change = (pl.col("estimate") - pl.col("estimate_right")).std()
    moved = both.group_by(keys[:-1] or "all", maintain_order=True).agg(moved=change)["moved"]
    return (moved / clean.model["sed"]).to_list()


def mistyped():
    random, found, moved = np.random.default_rng(0), [], {"default": [], "none": [], "known": []}
    for name, options in TRIALS.items():
        plots = read(name)
        clean, y = analysed(plots, options), plots["yield"].to_numpy()
        for planting in range(PLANTINGS):
            wrong = random.choice(len(y), max(round(MISTYPED * len(y)), 1), replace=False)
            kinds, typed, lost = random.choice(list(ERRORS), len(wrong)), y.copy(), y.copy()
            typed[wrong] = [ERRORS[kind](y[k]) for kind, k in zip(kinds, wrong, strict=True)]
            lost[wrong] = np.nan
            book, asked = plots.with_columns(pl.Series("yield", typed)), options | {"na": [-9]}
            result = analysed(book, asked)
            caught = np.isin(wrong, gone(result)) | (typed[wrong] == -9)
            found += zip([name] * len(wrong), kinds, caught.tolist(), strict=True)
            moved["default"] += movement(clean, result)
            if not planting:
                known = plots.with_columns(pl.Series("yield", lost))
                moved["known"] += movement(clean, analysed(known, options))
                moved["none"] += movement(clean, analysed(book, asked | {"set_aside": "none"}))
    found = pl.DataFrame(found, ["file", "error", "caught"], orient="row")
    print(f"{found.height:,} mistyped plots: {found['caught'].mean():.1%} set aside")
    for key in ("error", "file"):
        shares = found.group_by(key).agg(pl.col("caught").mean()).sort(key)
        print("  " + ", ".join(f"{name} {share:.0%}" for name, share in shares.iter_rows()))
    for name, said in (("default", "by default"), ("none", "all kept"), ("known", "those removed")):
        print(f"  means move by a median of {np.median(moved[name]):.2f} SED, {said}")


def screened(plots, options):
    """What is set aside does not depend on the trend, so none is fitted."""
    return gone(analysed(plots, options | {"method": "none", "random_entries": False}))


def real():
    lost = count = 0
    for name, options in (TRIALS | LARGE).items():
        plots = read(name)
        lost, count = lost + len(screened(plots, options)), count + plots.height
    for path in sorted(DATA.glob("uniformity/*.csv")):
        plots = pl.read_csv(path, infer_schema_length=None).drop_nulls("yield")
        options = FIELD | {"entry": "entry1", "block": "rep"}
        lost, count = lost + len(screened(plots, options)), count + plots.height
    print(f"{lost} of {count:,} real plots are set aside: {lost / count:.3%}")


def dead():
    random, lost, count = np.random.default_rng(0), 0, 0
    for name, options in TRIALS.items():
        plots = read(name)
        for factor in (0, 0.02, 0.2, 2):
            for entry in random.choice(plots["gen"].unique().sort(), PLANTINGS):
                own = plots["gen"] == entry
                planted = pl.when(own).then(factor * pl.col("yield")).otherwise("yield")
                aside = screened(plots.with_columns(planted.alias("yield")), options)
                lost, count = lost + own.to_numpy()[aside].any(), count + 1
    print(f"{lost} of {count} dead or outstanding entries lose a plot")


def tables():
    random, found, lost, count = np.random.default_rng(0), [], 0, 0

    def run(table, **options):
        return regprism.series(table, "y", entry="entry", trial="trial", same_units=True, **options)

    for path in sorted(DATA.glob("series/*.csv")):
        table = pl.read_csv(path, infer_schema_length=None)
        clean, y = run(table), table["y"].to_numpy().astype(float)
        lost, count = lost + len(gone(clean)), count + table.height
        for cell in random.choice(len(y), PLANTINGS):
            for factor in (10, 0.1):
                typed = table.with_columns(y=np.where(np.arange(len(y)) == cell, factor * y, y))
                result = run(typed)
                wins = (
                    result.means["entry"][0] == table["entry"][int(cell)] != clean.means["entry"][0]
                )
                found.append((cell in gone(result), wins))
    caught, wins = np.sum(found, axis=0)
    print(f"{caught} of {len(found)} slipped decimals in tables of means are set aside, and")
    print(f"  {wins} pick the winner; {lost} of {count:,} real means are set aside")


def families():
    """Families of 16 side by side on real fields, with checks on every sixth plot."""
    random, found = np.random.default_rng(0), []
    for path in sorted(DATA.glob("uniformity/*.csv")):
        plots = pl.read_csv(path, infer_schema_length=None).drop_nulls("yield").sort("row", "col")
        plots = plots.head(400)
        place, spread = np.arange(plots.height), 0.6 * plots["yield"].std()
        check, family = place % 6 == 0, place // 19
        truth = spread * (random.normal(size=len(place)) + random.normal(size=len(place))[family])
        plots = plots.with_columns(
            entry=np.where(check, -1 - place // 6 % 2, place),
            family=np.where(check, -1, family),
            truth=truth * ~check,
            y=plots["yield"] + truth * ~check,
        )
        new, options = plots.filter(~check), FIELD | {"entry": "entry", "checks": [-1, -2]}
        own = [new.select(pl.corr("y", "truth")).item()]
        for family in (None, "family"):
            means = regprism.trend(plots, "y", family=family, **options).means
            both = new.join(means.with_columns(pl.col("entry").cast(int)), "entry")
            own.append(both.select(pl.corr("estimate", "truth")).item())
        found.append(own)
    raw, without, with_family = np.nanmean(found, axis=0)
    print(f"Correlation with the truth: {raw:.2f} raw, {without:.2f} by default, ", end="")
    print(f"{with_family:.2f} with `family`")


if __name__ == "__main__":
    if not DATA.is_dir():
        print("Skipped: ../shared is absent.")
        sys.exit()
    parts = {part.__name__: part for part in (mistyped, real, dead, tables, families)}
    for word in sys.argv[1:] or parts:
        parts[word]()
