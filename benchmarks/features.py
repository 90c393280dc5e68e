"""Every feature through pandas, polars and the shell, at a usual size and at ten times it.

Each line ends with the growth over the first line of its group, and a floor: for Python, one
`numpy.linalg.lstsq` of the same rows; for the shell, a script that only reads the file with pandas.
Arguments choose groups by a part of their name.
"""

import sys
import tempfile
from pathlib import Path

import numpy as np
import polars as pl
from timing import python, seconds

import regprism


def survey(rows=2000, drivers=12, levels=5, segments=5, gaps=0.0):
    rng = np.random.default_rng([rows, drivers, levels])
    latent = 0.6 * rng.normal(size=rows) + 0.8 * rng.normal(size=(drivers, rows))
    outcome = rng.uniform(0, 3 / drivers, drivers) @ latent + rng.normal(size=rows)
    x = np.digitize(latent, [-1.5, -0.7, 0.1, 0.9]) + 1.0
    x[rng.random(x.shape) < gaps] = np.nan
    columns = {
        "y": np.digitize(outcome / outcome.std(), np.linspace(-1.8, 1.2, levels - 1)) + 1,
        **{f"x{j}": each for j, each in enumerate(x)},
        "w": rng.lognormal(0, 0.4, rows),
        "psu": rng.integers(0, rows // 10, rows),
        "stratum": rng.integers(0, 4, rows),
        "g": rng.integers(0, segments, rows),
    }
    return pl.DataFrame(columns, nan_to_null=True)


def curve(rows=1000, segments=5):
    rng = np.random.default_rng(rows)
    x = rng.uniform(1950, 2025, rows)
    y = np.sin(x / 15) + rng.normal(0, 0.3, rows)
    return pl.DataFrame({"x": x, "y": y, "g": rng.integers(0, segments, rows)})


def field(rows=20, cols=15, trials=1):
    rng = np.random.default_rng([rows, cols])
    row, col = np.divmod(np.arange(rows * cols), cols)
    frames = []
    for trial in range(trials):
        entry = np.concatenate([rng.permutation(rows * cols // 3) for _ in range(3)])
        trend = np.sin(row / 4 + trial) + np.cos(col / 5) * row / rows
        y = 10 + rng.normal(size=len(row))[entry] + trend + rng.normal(size=len(row))
        rep = np.arange(len(row)) * 3 // len(row)
        plots = {"row": row + 1, "col": col + 1, "rep": rep, "entry": entry, "y": y, "g": trial}
        frames.append(pl.DataFrame(plots))
    return pl.concat(frames)


def season(trials=10):
    """Trials whose entries keep part of their effect from one to the next."""
    return field(trials=trials).with_columns(pl.col("y") + pl.col("entry") % 7)


def survey_groups(analysis):
    design = {"weights": "w", "cluster": "psu", "strata": "stratum"}
    many = (2000, 20_000, 200_000)
    groups = {
        "rows": [({"rows": n}, {}) for n in (*many, 2_000_000)],
        "drivers": [({"drivers": p}, {}) for p in (12, 120)],
        "levels": [({"levels": k}, {"levels": k}) for k in (5, 50)],
        "drop": [({"rows": n, "gaps": 0.05}, {"missing": "drop"}) for n in many],
        "impute": [({"rows": n, "gaps": 0.1}, {"missing": "impute"}) for n in many],
        "design": [({"rows": n}, design) for n in many],
        "by": [({"rows": 20_000, "segments": s}, {"by": "g"}) for s in (5, 50, 500)],
        "all at once": [({"rows": n, "gaps": 0.1}, {"by": "g", **design}) for n in many[:2]],
    }
    return {
        f"{analysis} {name}": (analysis, survey, [(size, {"x": "x*", **o}) for size, o in runs])
        for name, runs in groups.items()
    }


LAYOUT = {"row": "row", "col": "col", "entry": "entry", "block": "rep"}
GROUPS = {
    **survey_groups("split"),
    **survey_groups("drivers"),
    "change rows": (
        "change",
        survey,
        [({"rows": n}, {"x": "x*", "between": "g"}) for n in (2000, 20_000, 200_000)],
    ),
    "series trials": (
        "series",
        season,
        [({"trials": t}, {**LAYOUT, "site": "g"}) for t in (4, 40)],
    ),
    "series selection": (
        "series",
        season,
        [({"trials": t}, {**LAYOUT, "site": "g", "keep": "10%", "versus": "0"}) for t in (4, 40)],
    ),
    "poly rows": ("poly", curve, [({"rows": n}, {"x": "x"}) for n in (1000, 10_000, 1_000_000)]),
    "poly by": (
        "poly",
        curve,
        [({"rows": 10_000, "segments": s}, {"x": "x", "by": "g"}) for s in (5, 50)],
    ),
    **{
        f"trend {method}": (
            "trend",
            field,
            [
                ({"rows": r, "cols": c}, {**LAYOUT, "method": method})
                for r, c in ((20, 15), (60, 50))
            ],
        )
        for method in ("shrink", "federer")
    },
    "trend by": ("trend", field, [({"trials": t}, {**LAYOUT, "by": "g"}) for t in (2, 20)]),
}


def shell(*arguments):
    return best(python(*arguments))


def best(job):
    first = seconds(job, 1)
    return first if first > 5 else min(first, seconds(job, 2))


def measure(analysis, data, options, file):
    function, as_pandas = getattr(regprism, analysis), data.to_pandas()
    data.write_csv(file)
    flags = [word for name, value in options.items() for word in (f"--{name}", value)]
    matrix = data.fill_null(0).to_numpy().astype(float)
    return (
        best(lambda: function(data, "y", **options)),
        best(lambda: dict(function(as_pandas, "y", **options).tables)),
        shell("-m", "regprism", analysis, file, "--y", "y", *flags),
        best(lambda: np.linalg.lstsq(matrix[:, 1:], matrix[:, 0])),
        shell("-c", "import sys, pandas; pandas.read_csv(sys.argv[1])", file),
    )


def main(wanted):
    print(f"{'seconds':<58}  polars  pandas   shell  growth   lstsq  read_csv")
    with tempfile.TemporaryDirectory() as folder:
        for group, (analysis, make, runs) in GROUPS.items():
            first = None
            for size, options in runs if not wanted or any(w in group for w in wanted) else ():
                times = measure(analysis, make(**size), options, Path(folder, "data.csv"))
                first = first or times[0]
                job = f"{group}: {', '.join(f'{k} {v:,}' for k, v in size.items())}"
                figures = [f"{t:8.3f}" for t in times]
                figures.insert(3, f"{times[0] / first:7.1f}x")
                print(f"{job:<58}{''.join(figures)}", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
